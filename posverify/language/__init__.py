"""Formulas, conditions and queries: terms, parser, printers and evaluation."""
