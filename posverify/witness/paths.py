"""Shortest ways through a graph, along which a difference is carried to the outcomes."""

from collections import deque
from collections.abc import Collection, Iterable, Mapping

from posverify.graphs.graph import Graph, reachable
from posverify.language.query import Query


def shortest_paths(
    roots: Iterable[str], step: Mapping[str, tuple[str, ...]], within: Collection[str]
) -> dict[str, str]:
    """For each node reached, nearest first, the one that it was reached from."""
    source = {root: root for root in roots}
    queue = deque(source)
    while queue:
        name = queue.popleft()
        for other in step[name]:
            if other in within and other not in source:
                source[other] = name
                queue.append(other)
    return source


def towards_targets(graph: Graph, query: Query) -> dict[str, str]:
    """Each node's next step to an outcome or a condition, avoiding the treatments."""
    uncut = set(graph.nodes).difference(query.treatments)
    return shortest_paths(query.outcomes + query.covariates, graph.parents, uncut)


def along(steps: Mapping[str, str], starts: Iterable[str]) -> set[str]:
    """These nodes, and all that their steps pass through."""
    return reachable(starts, lambda name: [steps.get(name, name)])
