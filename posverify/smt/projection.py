"""A graph as seen from the few variables that a condition mentions.

The other variables are hidden, and may have any number of values. The projection then has exactly
the graph's marginal distributions, provided that each hidden cause keeps its whole reach.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from posverify.graphs.graph import Graph, reachable


@dataclass(frozen=True)
class Cause:
    """A latent of the projection."""

    name: str
    #: The kept variables that it reaches.
    members: tuple[str, ...]
    #: The variables of the whole graph that it feeds directly.
    origin: tuple[str, ...]


class Projection:
    def __init__(self, graph: Graph, kept: Collection[str]) -> None:
        self.graph = graph
        self.nodes = graph.sort(kept)
        self.hidden = graph.ancestors(kept).difference(kept)
        reach = {node: frozenset([node]) for node in kept}

        def reached(nodes: Iterable[str]) -> frozenset[str]:
            return frozenset().union(*[reach.get(node, ()) for node in nodes])

        for node in reversed(graph.sort(self.hidden)):
            reach[node] = reached(graph.children[node])
        below = {node: reached(graph.children[node]) for node in self.nodes}
        self.parents = {v: tuple(p for p in self.nodes if v in below[p]) for v in self.nodes}
        origins: dict[frozenset[str], tuple[str, ...]] = {}
        for origin in (*graph.confounders, *((node,) for node in graph.sort(self.hidden))):
            origins.setdefault(reached(origin), origin)
        largest = [g for g in origins if len(g) > 1 and not any(g < other for other in origins)]
        stem = "U"
        while any(node.startswith(stem) and node[len(stem) :].isdigit() for node in graph.nodes):
            stem += "_"
        self.causes = tuple(
            Cause(f"{stem}{number}", graph.sort(group), origins[group])
            for number, group in enumerate(largest, 1)
        )
        self.latents = {
            node: tuple(cause.name for cause in self.causes if node in cause.members)
            for node in self.nodes
        }
        self.inputs = {node: self.parents[node] + self.latents[node] for node in self.nodes}

    def ancestors(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return self.graph.sort(reachable(nodes, self.parents.__getitem__))

    def districts(self, within: Collection[str] | None = None) -> list[tuple[str, ...]]:
        def joined(node: str) -> list[str]:
            return [v for cause in self.causes if node in cause.members for v in cause.members]

        nodes = self.nodes if within is None else within
        return list(dict.fromkeys(self.graph.sort(reachable([v], joined, nodes)) for v in nodes))

    def latents_of(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(latent for node in nodes for latent in self.latents[node]))

    def with_parents(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return self.graph.sort({other for v in nodes for other in (v, *self.parents[v])})
