"""m-separation in linear time, in a graph that may have some edges cut."""

from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph, reachable

#: A node on a path, and whether the path came in by an arrowhead.
_Visit = tuple[str, bool]


class Cut(NamedTuple):
    """Edges to leave out: arrowheads `into` nodes, arrows `out_of` nodes, and single `edges`."""

    into: Container[str] = ()
    out_of: Container[str] = ()
    edges: Container[Edge] = ()

    def parents(self, graph: Graph, node: str) -> Sequence[str]:
        into, out_of, edges = self
        if node in into:
            return ()
        if not (out_of or edges):
            return graph.parents[node]
        return [p for p in graph.parents[node] if p not in out_of and (p, node) not in edges]

    def children(self, graph: Graph, node: str) -> Sequence[str]:
        into, out_of, edges = self
        if node in out_of:
            return ()
        if not (into or edges):
            return graph.children[node]
        return [c for c in graph.children[node] if c not in into and (node, c) not in edges]

    def siblings(self, graph: Graph, node: str) -> Sequence[str]:
        if not self.into:
            return graph.siblings[node]
        return [] if node in self.into else [s for s in graph.siblings[node] if s not in self.into]

    def ancestors(self, graph: Graph, nodes: Iterable[str]) -> set[str]:
        return reachable(nodes, partial(self.parents, graph))


UNCUT = Cut()


def separated(
    graph: Graph,
    first: Iterable[str],
    second: Iterable[str],
    given: Iterable[str] = (),
    cut: Cut = UNCUT,
) -> bool:
    """Whether `given` blocks every path between two sets of nodes. The three are disjoint."""
    sources, targets, known = set(first), set(second), set(given)
    # An open path keeps to the ancestors of the three sets, so it never gets past their last node.
    last = max(map(graph.position.__getitem__, sources | targets | known), default=0)
    visits = _visits(graph, sources, known, known, cut, last)
    return not any(node in targets for (node, _), _, _ in visits)


def connected(
    graph: Graph, sources: Iterable[str], given: Iterable[str] = (), cut: Cut = UNCUT
) -> set[str]:
    """The sources, and each node that a path from them reaches with `given` blocking no step."""
    known = set(given)
    visits = _visits(graph, sources, known, known, cut, len(graph.nodes))
    return {node for (node, _), _, _ in visits}


def open_path(
    graph: Graph,
    first: Iterable[str],
    second: Iterable[str],
    given: Iterable[str] = (),
    cut: Cut = UNCUT,
) -> str | None:
    """A shortest path that `given` leaves open, such as `X <- Z -> Y`, or `None`."""
    targets, known = set(second), set(given)
    visits = _visits(graph, first, known, cut.ancestors(graph, known), cut, len(graph.nodes))
    trail: dict[_Visit, tuple[_Visit | None, str]] = {}
    for visit, before, arrow in visits:
        trail[visit] = before, arrow
        if visit[0] in targets:
            words = [visit[0]]
            while before:
                words += [arrow, before[0]]
                before, arrow = trail[before]
            return " ".join(reversed(words))
    return None


def _visits(
    graph: Graph,
    sources: Iterable[str],
    given: Container[str],
    opened: Container[str],
    cut: Cut,
    last: int,
) -> Iterator[tuple[_Visit, _Visit | None, str]]:
    """Breadth first along open walks. Each visit comes with the one before and the arrow taken.

    A walk passes a collider in `opened`. If that is just `given`, it goes down to there and back.
    """
    queue = deque((node, False) for node in sorted(sources))
    seen = set(queue)
    for visit in queue:
        yield visit, None, ""
    while queue:
        node, by_head = visit = queue.popleft()
        moves: list[tuple[str, bool, Sequence[str]]] = []
        if node not in given:
            moves.append(("->", True, cut.children(graph, node)))
        if node in opened if by_head else node not in given:
            moves.append(("<-", False, cut.parents(graph, node)))
            moves.append(("<->", True, cut.siblings(graph, node)))
        for arrow, head, others in moves:
            for other in others:
                if (step := (other, head)) not in seen and graph.position[other] <= last:
                    seen.add(step)
                    queue.append(step)
                    yield step, visit, arrow
