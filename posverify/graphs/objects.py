"""Graphs of other libraries, and GML, which networkx reads."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from posverify.errors import InputError
from posverify.graphs.drawing import Drawing
from posverify.graphs.marks import Link, assemble

_GML_ARROWS = {"last": "forward", "first": "back", "both": "both"}


def from_networkx(graph: Any, names: Mapping[Any, str] | None = None) -> Drawing:
    if not graph.is_directed():
        raise InputError(
            "the graph is undirected. Use a networkx DiGraph, or in GML write `directed 1`."
        )
    names = _distinct(names or {node: _name(node) for node in graph})
    nodes = {names[node]: _stated(data) for node, data in graph.nodes(data=True)}
    for role in ("latents", "exposures", "outcomes"):  # pgmpy's
        for node in getattr(graph, role, ()):
            nodes[names[node]][role] = None
    edges = graph.edges(data=True)
    return assemble(nodes, [(names[a], "->", names[b], _stated(data)) for a, b, data in edges])


def from_y0(graph: Any) -> Drawing:
    """y0 keeps its bidirected edges in an undirected networkx graph."""
    names = _distinct({node: _name(node) for node in (*graph.directed, *graph.undirected)})
    nodes = {name: _stated(graph.directed.nodes.get(node, {})) for node, name in names.items()}
    links: list[Link] = [(names[a], "->", names[b], {}) for a, b in graph.directed.edges()]
    links += [(names[a], "<->", names[b], {}) for a, b in graph.undirected.edges()]
    return assemble(nodes, links)


def parse_gml(text: str) -> Drawing:
    import networkx

    # A directed and a bidirected edge may join one pair, which networkx allows in multigraphs only.
    if "multigraph" not in text:
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    try:
        graph = networkx.parse_gml(text.replace("][", "] ["), label="id")
    except networkx.NetworkXError as error:
        raise InputError(f"this GML is malformed: {str(error)[:200]}") from None
    except (RecursionError, TypeError, AttributeError, ValueError, IndexError):
        raise InputError("this GML is malformed: expected graph [ node [ ] edge [ ] ]") from None
    for *_, data in graph.edges(data=True):
        if isinstance(drawn := data.get("graphics"), dict):  # Where yEd keeps arrowheads.
            tail = drawn.get("sourceArrow", "none") != "none"
            head = drawn.get("targetArrow", "none" if tail else "standard") != "none"
            way = ("none", "last", "first", "both")[2 * tail + head]
            data.setdefault("dir", _GML_ARROWS.get(str(drawn.get("arrow", way)), "none"))
    labels = {}
    for node, data in graph.nodes(data=True):
        labels[node] = str(data.get("label", data.get("name", node)))
        if isinstance(drawn := data.get("graphics"), dict):
            data.setdefault("style", drawn.get("outlineStyle"))
    return from_networkx(graph, labels)


def _name(node: object) -> str:
    return str(getattr(node, "name", node))


def _stated(data: Mapping[object, object]) -> dict[str, object]:
    """The attributes that may be marks. Only in dagitty is one letter a mark."""
    return {str(key): value for key, value in data.items() if value is not None and str(key)[1:]}


def _distinct(names: Mapping[Any, str]) -> Mapping[Any, str]:
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(f"{count} different nodes are named {name}")
    return names
