"""The assumption that raising a parent never lowers its child, and the compliers it defines."""

from collections.abc import Mapping, Sequence, Set

from posverify.bounds.objective import Objective
from posverify.errors import InputError, kind_of
from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains


def monotone_edges(source: object, graph: Graph) -> tuple[Edge, ...]:
    """The user's `monotone`: edges of the graph, written as in `"Z -> X"`."""
    texts = [source] if isinstance(source, str) else [] if source is None else source
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise InputError(f'monotone must list edges such as "Z -> X", not {kind_of(source)}')
    edges: set[Edge] = set()
    for text in texts:
        try:
            drawn = Graph.parse(text) if "->" in text else None
        except InputError:
            drawn = None
        if not drawn or drawn.bidirected or not drawn.directed:
            raise InputError(f'monotone must list edges such as "Z -> X", not {text[:60]!r}')
        graph.require(drawn.nodes, "monotone")
        edges.update(drawn.directed)
    for parent, child in edges:
        if parent not in graph.parents[child]:
            raise InputError(f"monotone names {parent} -> {child}, which is no edge of the graph")
    return tuple(sorted(edges))


def require_direct(monotone: Sequence[Edge], graph: Graph, hidden: Set[str]) -> None:
    """An edge is monotone with the other parents held fixed. Hiding one on a path lets it move."""
    for parent, child in monotone:
        reached = graph.descendants([parent], {parent, *hidden})
        if through := sorted(reached.intersection(graph.parents[child], hidden)):
            raise InputError(
                f"monotone cannot be used on {parent} -> {child} without the exact value of "
                f"{through[0]}, which is continuous. Leave that edge out."
            )


def compliers(
    graph: Graph,
    domains: Domains,
    monotone: Sequence[Edge],
    levels: Sequence[Mapping[str, str]],
    outcomes: Sequence[str],
) -> Objective | None:
    """The people whom the monotone instruments, from lowest to highest, move between two levels."""
    (treatment, *others) = levels[0]
    reaching = graph.ancestors(outcomes, graph.position.keys() - {treatment})
    instruments = [z for z, child in monotone if child == treatment and z not in reaching]
    if others or not instruments:
        return None
    ordered = sorted((level[treatment] for level in levels), key=domains[treatment].index)
    settings = ({name: domains[name][end] for name in instruments} for end in (0, -1))
    return Objective.chance(*zip(settings, ({treatment: v} for v in ordered), strict=True))
