"""The encodings, and the only place that imports a solver."""
