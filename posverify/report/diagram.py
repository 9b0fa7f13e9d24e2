"""The causal graph, drawn in SVG."""

import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import networkx
from markupsafe import Markup

from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph, topological_order
from posverify.language.query import Query
from posverify.report.elements import figure, tag
from posverify.report.layout import Layers, Point

MOST_NODES = 40
MOST_EDGES = 120
_PAGE_WIDTH = 860
_FEWEST_MERGED = 5
_MARGIN = 6
_LINE, _LINE_HEIGHT = 26, 16
_ARROW = 8

_ROLES = {
    "treatment": "treatment",
    "outcome": "outcome",
    "given": "conditioned on",
    "adjusted": "adjusted for",
    "latent": "unobserved",
}
_KINDS = {"causal": "causal path", "confounded": "hidden common cause"}


def diagram(graph: Graph, query: Query, adjusted: Collection[str] = ()) -> Markup:
    """The graph, or if it is large the part nearest to the query."""
    roles = dict.fromkeys(graph.nodes, "other") | dict.fromkeys(graph.latent, "latent")
    roles |= dict.fromkeys(adjusted, "adjusted") | dict.fromkeys(query.covariates, "given")
    roles |= dict.fromkeys(query.treatments, "treatment") | dict.fromkeys(query.outcomes, "outcome")
    kept = _part_that_matters(graph, query, adjusted)
    boxes = _boxes(graph, kept, roles)
    directed = [(a, b) for a, b in graph.drawn_directed if a in boxes and b in boxes]
    order = topological_order({n: [b for a, b in directed if a == n] for n in boxes})
    confounded = [
        (a, b) if order.index(a) < order.index(b) else (b, a)
        for a, b in graph.drawn_bidirected
        if kept.issuperset((a, b))
    ]
    reached = _steps(query.treatments, graph.drawn_directed)
    # A path that runs into a treatment is cut by the intervention.
    uncut = ((b, a) for a, b in graph.drawn_directed if b not in query.treatments)
    leading = _steps(query.outcomes, uncut).keys() - query.treatments
    edges = [((a, b), "causal" if a in reached and b in leading else "") for a, b in directed]
    edges += [(edge, "confounded") for edge in confounded]
    keys = {role: words for role, words in _ROLES.items() if role in map(roles.get, kept)}
    keys |= {kind: _KINDS[kind] for kind in _KINDS if any(kind == own for _, own in edges)}
    caption = "The causal graph that every verdict assumes."
    if len(kept) < len(roles):
        caption = (
            f"The {len(kept)} of the graph's {len(roles):,} nodes that bear most on the query, "
            "and the edges among them. The verdicts use the whole graph."
        )
        if not kept.issuperset(graph.ancestors(query.variables)):
            caption += " Some paths run on through nodes that are left out."
    if len(boxes) < len(kept):
        caption += " A box with many names stands for nodes that have the same edges."
    picture = _picture({name: boxes[name] for name in order}, roles, edges)
    return figure(tag("div", picture, class_="wide"), keys, caption)


def _part_that_matters(graph: Graph, query: Query, adjusted: Collection[str]) -> set[str]:
    """The query's variables, the adjusted ones, the causal paths, then the nearest ancestors."""
    everything = {*graph.nodes, *graph.latent}
    edges = graph.drawn_directed + graph.drawn_bidirected
    if len(everything) <= MOST_NODES and len(edges) <= MOST_EDGES:
        return everything
    parents, children = [(b, a) for a, b in graph.drawn_directed], graph.drawn_directed
    above, below = _steps(query.variables, parents), _steps(query.treatments, children)
    to_outcome = _steps(query.outcomes, parents)
    paths = sorted(below.keys() & to_outcome, key=lambda n: (below[n] + to_outcome[n], below[n], n))
    ranked = [*query.variables, *sorted(adjusted), *paths[: MOST_NODES // 2]]
    ranked += _steps(ranked, parents)
    ranked = [name for name in dict.fromkeys(ranked) if name in above][:MOST_NODES]
    kept = set(ranked)
    while len(edges := tuple(edge for edge in edges if kept.issuperset(edge))) > MOST_EDGES:
        kept.remove(ranked.pop())
    return kept


def _boxes(graph: Graph, kept: set[str], roles: Mapping[str, str]) -> dict[str, list[str]]:
    """The nodes in each box, under the first one's name. Many nodes that are alike share one."""
    directed = [edge for edge in graph.drawn_directed if kept.issuperset(edge)]
    confounded = {end for edge in graph.drawn_bidirected for end in edge}
    alike: dict[object, list[str]] = {}
    for name in sorted(kept):
        ends = frozenset((a, "") if b == name else ("", b) for a, b in directed if name in (a, b))
        alike.setdefault(name if name in confounded else (roles[name], ends), []).append(name)
    shared = [names for names in alike.values() if len(names) >= _FEWEST_MERGED]
    boxes = shared + [[name] for name in sorted(kept.difference(*shared))]
    return {names[0]: names for names in boxes}


def _steps(start: Iterable[str], edges: Iterable[Edge]) -> dict[str, int]:
    """How far each node lies from these, nearest first."""
    graph, first = networkx.DiGraph(list(edges)), list(start)
    graph.add_nodes_from(first)
    layers = enumerate(networkx.bfs_layers(graph, first))
    return {node: steps for steps, layer in layers for node in sorted(layer)}


def _picture(
    boxes: Mapping[str, list[str]], roles: Mapping[str, str], kinds: list[tuple[Edge, str]]
) -> Markup:
    labels = {name: _label(names) for name, names in boxes.items()}
    edges = [edge for edge, _ in kinds]
    layers = Layers(list(boxes), edges)
    sizes = {
        name: (max(map(_width, lines)) + 22, len(lines) * _LINE_HEIGHT + 14.0)
        for name, lines in labels.items()
    }
    # Left to right reads best. Top to bottom is for graphs that it would make too small.
    tails, heads = Counter(a for a, _ in edges), Counter(b for _, b in edges)
    tall = {n: (w, max(h, 8.0 * max(tails[n], heads[n]) + 8)) for n, (w, h) in sizes.items()}
    spare = _PAGE_WIDTH - layers.place(tall, 0).size[0]
    layout = layers.place(tall, min(90, max(48, spare / len(layers.layers) / 1.3)))
    turned = layers.place({name: (h, w) for name, (w, h) in sizes.items()}, 40)
    down = layout.size[0] > max(_PAGE_WIDTH, turned.size[1])
    layout, sizes = (turned, sizes) if down else (layout, tall)

    def on_page(along: float, across: float) -> Point:
        return (across, along) if down else (along, across)

    def at(along: float, across: float) -> str:
        return "{:.1f},{:.1f}".format(*on_page(along, across))

    drawn = [_edge(route, kind, at) for route, (_, kind) in zip(layout.routes, kinds, strict=True)]
    drawn += [
        _node(", ".join(names), roles[n], labels[n], on_page(*layout.centres[n]), sizes[n])
        for n, names in boxes.items()
    ]
    width, height = (round(extent) + 2 * _MARGIN for extent in on_page(*layout.size))
    spoken = [f"{a} {'<->' if kind == 'confounded' else '->'} {b}" for (a, b), kind in kinds]
    return tag(
        "svg",
        tag("desc", "; ".join(spoken)),
        *drawn,
        viewBox=f"{-_MARGIN} {-_MARGIN} {width} {height}",
        width=width,
        style=f"min-width:{round(width * 0.55)}px",
        class_="graph",
        role="img",
        aria_label="The causal graph",
    )


def _label(names: Sequence[str]) -> list[str]:
    """A long name breaks between its words, however they are joined."""
    if len(names) > 1:
        text = ", ".join(name if len(name) < _LINE else f"{name[: _LINE - 1]}…" for name in names)
        return textwrap.wrap(text, _LINE + 4, break_on_hyphens=False)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[_.-])", "\t", names[0][: 4 * _LINE])
    lines = textwrap.wrap(spaced, 20, expand_tabs=False, replace_whitespace=False, max_lines=3)
    return [line.replace("\t", "").replace(" [...]", "…") for line in lines] or [""]


def _width(text: str) -> float:
    """About how wide the text is in a 13-pixel sans-serif, erring wide."""

    def of(letter: str) -> float:
        if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF":
            return 13
        return 4.4 if letter in "fijlrtI.,:;'|! " else 9.6 if letter.isupper() else 8

    return max(14, sum(map(of, text)))


def _node(name: str, role: str, lines: Sequence[str], centre: Point, size: Point) -> Markup:
    (x, y), (width, height) = centre, size
    corner = 2 if role in ("adjusted", "given") else 9
    box = tag("rect", x=x - width / 2, y=y - height / 2, width=width, height=height, rx=corner)
    top = y + 4.5 - (len(lines) - 1) * _LINE_HEIGHT / 2
    text = (
        tag("text", line.strip(), x=x, y=top + n * _LINE_HEIGHT) for n, line in enumerate(lines)
    )
    title = name if role == "other" else f"{name} ({_ROLES[role]})"
    return tag("g", tag("title", title), box, *text, class_=f"node {role}")


def _edge(route: Sequence[Point], kind: str, at: Callable[[float, float], str]) -> Markup:
    """`at` writes a point, which is given as (along, across)."""

    def arrow(along: float, across: float, length: float) -> str:
        corners = (at(along - length, across + side) for side in (-3.4, 3.4))
        return f"M{at(along, across)}L{'L'.join(corners)}Z"

    confounded = kind == "confounded"
    heads = arrow(*route[-1], _ARROW) + (arrow(*route[0], -_ARROW) if confounded else "")
    first, last = route[0][0] + _ARROW * confounded, route[-1][0] - _ARROW
    points = [(min(max(along, first), last), across) for along, across in route]
    path = f"M{at(*points[0])}"
    for (start, here), (end, there) in zip(points[1:-1:2], points[2::2], strict=True):
        pull = (end - start) * 0.45
        path += f"L{at(start, here)}C{at(start + pull, here)} {at(end - pull, there)} "
        path += at(end, there)
    line = tag("path", d=f"{path}L{at(*points[-1])}", class_="line")
    return tag("g", line, tag("path", d=heads), class_=f"edge {kind}")
