"""Finding and shrinking pairs of models."""
