"""The causal graph, and readers of graph files."""
