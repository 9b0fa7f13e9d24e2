"""Deciding whether an effect is identified on a given support, and how."""
