"""Models and their certificates in exact arithmetic. No solver and no search."""
