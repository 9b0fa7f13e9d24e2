"""A graph as seen from the few variables that a condition mentions.

The other variables are hidden, and may have any number of values. The projection then has exactly
the graph's marginal distributions, provided that each hidden cause keeps its whole reach.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from posverify.graphs.graph import Graph, largest_groups, reachable
from posverify.graphs.groups import connected_groups
from posverify.models.mechanism import latent_names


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
        self.parents = self._sources((p, reached(graph.children[p])) for p in self.nodes)
        origins: dict[frozenset[str], tuple[str, ...]] = {}
        for origin in (*graph.confounders, *((node,) for node in graph.sort(self.hidden))):
            origins.setdefault(reached(origin), origin)
        self.causes = tuple(
            Cause(name, graph.sort(group), origins[group])
            for group, name in zip(
                largest_groups(origins), latent_names(graph.position), strict=False
            )
        )
        self.latents = self._sources((cause.name, cause.members) for cause in self.causes)
        self.inputs = {node: self.parents[node] + self.latents[node] for node in self.nodes}

    def _sources(self, feeds: Iterable[tuple[str, Iterable[str]]]) -> dict[str, tuple[str, ...]]:
        """For each node, those that feed it, in the order given."""
        sources: dict[str, list[str]] = {node: [] for node in self.nodes}
        for source, targets in feeds:
            for target in targets:
                sources[target].append(source)
        return {node: tuple(found) for node, found in sources.items()}

    def ancestors(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return self.graph.sort(reachable(nodes, self.parents.__getitem__))

    def districts(self, within: Collection[str] | None = None) -> list[tuple[str, ...]]:
        nodes = self.nodes if within is None else self.graph.sort(within)
        groups = connected_groups([self.latents[node] for node in nodes])
        return [tuple([nodes[index] for index in group]) for group in groups]

    def latents_of(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(latent for node in nodes for latent in self.latents[node]))

    def with_parents(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return self.graph.sort({other for v in nodes for other in (v, *self.parents[v])})
