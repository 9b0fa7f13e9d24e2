"""Formulas and their positivity conditions, derived from a graph."""
