"""Models, tables and distributions in exact arithmetic. No solver and no search."""
