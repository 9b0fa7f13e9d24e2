"""Terminal and HTML views of results. They compute nothing."""
