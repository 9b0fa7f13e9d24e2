"""What a sample says: contrasts, intervals, groups and fitted models."""
