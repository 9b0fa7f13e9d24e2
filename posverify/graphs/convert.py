"""Taking a graph in whatever form a caller has it."""

import os
import sys
from pathlib import Path

from posverify.errors import InputError
from posverify.graphs.graph import Graph


def as_graph(source: object, which: int | str | None = None) -> Graph:
    """A `Graph` from itself, text, a built-in name, a path, or a networkx or y0 graph."""
    if isinstance(source, Graph):
        return source
    if isinstance(source, str):
        return Graph.parse(source, which)
    if isinstance(source, os.PathLike):
        return Graph.read(Path(source), which)
    # Whoever holds a graph of networkx or y0 has loaded networkx already.
    if networkx := sys.modules.get("networkx"):
        from posverify.graphs.objects import from_networkx, from_y0

        if isinstance(source, networkx.Graph):
            return Graph(**vars(from_networkx(source)))
        parts = getattr(source, "directed", None), getattr(source, "undirected", None)
        if all(isinstance(part, networkx.Graph) for part in parts):
            return Graph(**vars(from_y0(source)))
    raise InputError(
        "a graph must be text, a pathlib.Path, a Graph, or a networkx or y0 graph, "
        f"not {type(source).__name__}"
    )
