"""Graphs of other libraries, and GML, which networkx reads."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from posverify.errors import InputError
from posverify.graphs.drawing import Drawing
from posverify.graphs.marks import Attributes, Link, assemble

_PGMPY_ROLES = {"latents": "latent", "exposures": "exposure", "outcomes": "outcome"}


def from_networkx(graph: Any, names: Mapping[Any, str] | None = None) -> Drawing:
    if not graph.is_directed():
        raise InputError(
            "the graph is undirected. Use a networkx DiGraph, or in GML write `directed 1`."
        )
    names = _distinct(names or {node: _name(node) for node in graph})
    nodes = {names[node]: _stated(data) for node, data in graph.nodes(data=True)}
    for holder, role in _PGMPY_ROLES.items():
        for node in getattr(graph, holder, ()):
            nodes[names[node]][role] = None
    edges = graph.edges(data=True)
    return assemble(nodes, [(names[a], "->", names[b], _stated(data)) for a, b, data in edges])


def from_y0(graph: Any) -> Drawing:
    """y0 keeps its bidirected edges in an undirected networkx graph."""
    names = _distinct({node: _name(node) for node in (*graph.directed, *graph.undirected)})
    nodes: dict[str, Attributes] = {name: {} for name in names.values()}
    nodes.update({names[node]: _stated(data) for node, data in graph.directed.nodes(data=True)})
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
        drawn = data.get("graphics")  # Where yEd keeps an edge's arrowheads.
        if isinstance(drawn, dict):
            tail = drawn.get("sourceArrow", "none") != "none"
            both = drawn.get("arrow") == "both" or (tail and "targetArrow" in drawn)
            data.setdefault("dir", "both" if both else "back" if tail else "forward")
    labels = graph.nodes(data=True)
    return from_networkx(
        graph, {node: str(data.get("label", data.get("name", node))) for node, data in labels}
    )


def _name(node: object) -> str:
    return str(getattr(node, "name", node))


def _stated(data: Mapping[object, object]) -> dict[str, object]:
    return {str(key): value for key, value in data.items() if value is not None}


def _distinct(names: Mapping[Any, str]) -> Mapping[Any, str]:
    for name, count in Counter(names.values()).items():
        if count > 1:
            raise InputError(f"{count} different nodes are named {name}")
    return names
