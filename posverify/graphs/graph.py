"""The causal graph: directed edges, bidirected edges, and latent nodes projected away."""

from __future__ import annotations

import heapq
import re
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from functools import cached_property
from itertools import chain, combinations, islice, takewhile
from math import comb
from pathlib import Path

from posverify import limits
from posverify.errors import InputError, TooLarge, listing, nearest
from posverify.files import as_path
from posverify.graphs.drawing import Edge

Neighbours = Mapping[str, tuple[str, ...]]


class Graph:
    """A causal diagram: an acyclic directed mixed graph (ADMG), perhaps with latent nodes drawn.

    It is immutable, and the same whatever order its edges came in. `nodes`, `directed` and
    `bidirected` describe the latent projection onto the observed nodes. The latent nodes are
    remembered, since they limit what one hidden cause may reach. Most graphs come from `parse` or
    `read`.

    Args:
        directed, bidirected: Edges, as pairs of names.
        nodes: Any nodes that have no edge.
        latent: The unobserved nodes.
        exposure, outcome: The query that a call asks when it is given none.
        adjusted: The nodes that the diagram's author marked as adjusted for.

    A district, or c-component, is a set of nodes that bidirected edges join:

    >>> graph = Graph.parse("U [latent]; U -> {X Y}; X -> Z -> Y")
    >>> graph.bidirected, graph.districts()
    ((('X', 'Y'),), [('X', 'Y'), ('Z',)])
    """

    def __init__(
        self,
        directed: Iterable[Edge] = (),
        bidirected: Iterable[Edge] = (),
        nodes: Iterable[str] = (),
        *,
        latent: Iterable[str] = (),
        exposure: Iterable[str] = (),
        outcome: Iterable[str] = (),
        adjusted: Iterable[str] = (),
    ) -> None:
        if isinstance(directed, str):
            raise InputError("the edges must be pairs of names; for text, use Graph.parse")
        try:
            self.drawn_directed = tuple(sorted({(a, b) for a, b in directed}))
            self.drawn_bidirected = tuple(
                sorted({(a, b) if a < b else (b, a) for a, b in bidirected})
            )
            self.latent = tuple(sorted(set(latent)))
            self.exposure = tuple(sorted(set(exposure)))
            self.outcome = tuple(sorted(set(outcome)))
            self.adjusted = tuple(sorted(set(adjusted)))
            edges = self.drawn_directed + self.drawn_bidirected
            marked = self.latent + self.exposure + self.outcome + self.adjusted
            drawn = sorted({*nodes, *marked, *chain.from_iterable(edges)})
            if drawn and not isinstance(drawn[0], str):
                raise TypeError
        except (TypeError, ValueError):
            raise InputError("each node must be a name in text, and each edge a pair") from None
        _check_size(len(drawn), len(edges))
        for a, b in self.drawn_bidirected:
            if a == b:
                raise InputError(f"the edge {a} <-> {a} joins a node to itself")

        hidden = set(self.latent)
        self.nodes = tuple([node for node in drawn if node not in hidden])
        self.directed, self.bidirected = self.drawn_directed, self.drawn_bidirected
        self._reach: dict[str, frozenset[str]] = {}
        if hidden:
            self._project(drawn)
        self.children = _neighbours(self.nodes, self.directed)
        self.parents = _neighbours(self.nodes, [(b, a) for a, b in self.directed])
        self.siblings = _neighbours(
            self.nodes, [*[(b, a) for a, b in self.bidirected], *self.bidirected]
        )
        #: A topological order, with ties broken by name.
        self.order = topological_order(self.children)
        self.position = {node: index for index, node in enumerate(self.order)}

    @classmethod
    def parse(cls, text: str, which: int | str | None = None) -> Graph:
        """Read graph text or a built-in name. `which` picks one of several graphs."""
        from posverify.graphs.reading import parse_drawing

        return cls(**vars(parse_drawing(text, which)))

    @classmethod
    def read(cls, path: Path | str, which: int | str | None = None) -> Graph:
        """Read a graph file. `which` picks one of several graphs."""
        from posverify.graphs.reading import read_drawing

        drawing = read_drawing(as_path(path), which)
        try:
            return cls(**vars(drawing))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def _project(self, drawn: list[str]) -> None:
        children = _neighbours(drawn, self.drawn_directed)
        hidden = set(self.latent)
        # The projection can be far larger than the drawing, so it is counted as it grows.
        distinct: dict[frozenset[str], frozenset[str]] = {}
        members = 0
        for node in reversed(topological_order(children)):
            if node in hidden:
                group = self._reached(children[node])
                members += 0 if group in distinct else len(group)
                _check_projection(max(members, comb(len(group), 2)))
                self._reach[node] = distinct.setdefault(group, group)
        directed: list[Edge] = []
        for node in self.nodes:
            directed += [(node, end) for end in self._reached(children[node])]
            _check_projection(len(directed))
        # What a latent feeds, its latent parent feeds too.
        tops = hidden.difference(*[children[node] for node in hidden])
        groups, edges = set[frozenset[str]](), len(directed)
        for group in chain(
            map(self._reach.__getitem__, tops), map(self._reached, self.drawn_bidirected)
        ):
            edges += 0 if group in groups else comb(len(group), 2)
            _check_projection(edges)
            groups.add(group)
        self.directed = tuple(sorted(directed))
        self.bidirected = tuple(sorted({e for g in groups for e in combinations(sorted(g), 2)}))

    def _reached(self, nodes: Iterable[str]) -> frozenset[str]:
        """The observed nodes among these, and those that the latent ones feed."""
        return frozenset().union(*(self._reach.get(node, (node,)) for node in nodes))

    @cached_property
    def confounders(self) -> tuple[tuple[str, ...], ...]:
        """The largest sets of nodes that one hidden cause may feed."""
        cliques: Iterable[Iterable[str]] = self.drawn_bidirected
        joined = {node: set(others) for node, others in self._drawn_siblings.items()}
        if any(joined[a] & joined[b] for a, b in self.drawn_bidirected):
            import networkx

            found = networkx.find_cliques(networkx.Graph(self.drawn_bidirected))
            # Their number can grow exponentially with the number of nodes.
            most = limits.CLIQUES + len(self.drawn_bidirected)
            if len(cliques := list(islice(found, most + 1))) > most:
                raise TooLarge(
                    f"the bidirected edges form more maximal cliques than the limit of {most:,}; "
                    "draw the hidden causes as latent nodes"
                )
        groups = {*self._reach.values(), *map(self._reached, cliques)}
        return tuple(sorted(tuple(sorted(group)) for group in largest_groups(groups)))

    @cached_property
    def _drawn_siblings(self) -> Neighbours:
        edges = self.drawn_bidirected
        return _neighbours(self.nodes + self.latent, [*edges, *((b, a) for a, b in edges)])

    def may_confound(self, nodes: Collection[str]) -> bool:
        """Whether one hidden cause may feed all these nodes."""
        if all(b in self._drawn_siblings[a] for a, b in combinations(nodes, 2)):
            return True
        return bool(self.latent) and any(set(nodes) <= set(g) for g in self.confounders)

    def require(self, names: Iterable[str], place: str) -> None:
        """Raise `InputError` unless every name is an observed node."""
        for name in names:
            if name in self.position:
                continue
            if name in self.latent:
                raise InputError(f"{place} names {name}, which the graph marks as latent")
            close = nearest(name, self.nodes)
            hint = f"Did you mean {close}?" if close else f"It has {listing(self.nodes)}."
            raise InputError(f"{place} names {name}, which is not in the graph. {hint}")

    def sort(self, nodes: Iterable[str]) -> tuple[str, ...]:
        """These nodes in the graph's topological order."""
        return tuple(sorted(nodes, key=self.position.__getitem__))

    def ancestors(self, nodes: Iterable[str], within: Container[str] | None = None) -> set[str]:
        """These nodes and their ancestors, along paths that stay `within` a set."""
        return reachable(nodes, self.parents.__getitem__, within)

    def descendants(self, nodes: Iterable[str], within: Container[str] | None = None) -> set[str]:
        """These nodes and their descendants, along paths that stay `within` a set."""
        return reachable(nodes, self.children.__getitem__, within)

    def district(self, nodes: Iterable[str], within: Container[str] | None = None) -> set[str]:
        """These nodes and all that bidirected edges join to them, `within` a set."""
        return reachable(nodes, self.siblings.__getitem__, within)

    def districts(self, within: Iterable[str] | None = None) -> list[tuple[str, ...]]:
        """The bidirected components of the subgraph on `within`, in topological order."""
        ordered = self.order if within is None else self.sort(within)
        left = set(ordered)
        found = []
        for node in ordered:
            if node in left:
                members = self.sort(self.district([node], left)) if self.siblings[node] else (node,)
                left.difference_update(members)
                found.append(members)
        return found

    def connected_subsets(self, within: Collection[str], most: int) -> list[frozenset[str]]:
        """The sets that bidirected edges connect, smallest first. Past `most`, `TooLarge`."""
        found = [frozenset([node]) for node in self.sort(within)]
        seen = set(found)
        for nodes in found:
            for other in self.sort(
                {s for node in nodes for s in self.siblings[node] if s in within}
            ):
                if (larger := nodes | {other}) not in seen:
                    seen.add(larger)
                    found.append(larger)
            if len(found) > most:
                raise TooLarge(f"the districts have more than {most:,} connected subsets")
        return found

    def with_parents(self, nodes: Iterable[str]) -> tuple[str, ...]:
        """These nodes and their parents, in topological order: all that Q[nodes] depends on."""
        return self.sort({other for node in nodes for other in (node, *self.parents[node])})

    def hide(self, nodes: Iterable[str]) -> Graph:
        """The latent projection that leaves these nodes unobserved."""
        hidden = set(nodes)
        return Graph(
            self.drawn_directed,
            self.drawn_bidirected,
            self.nodes,
            latent=hidden.union(self.latent),
            exposure=set(self.exposure) - hidden,
            outcome=set(self.outcome) - hidden,
            adjusted=set(self.adjusted) - hidden,
        )

    def subgraph(self, nodes: Iterable[str]) -> Graph:
        """The graph on these nodes alone. Each of its models extends to a model of this graph."""
        kept = set(nodes)
        drawn = kept.union(self.latent)
        return Graph(
            (edge for edge in self.drawn_directed if drawn.issuperset(edge)),
            (edge for edge in self.drawn_bidirected if drawn.issuperset(edge)),
            kept,
            latent=self.latent,
        )

    def __str__(self) -> str:
        """dagitty text that parses back to this graph."""
        return self._text

    @cached_property
    def _text(self) -> str:
        marks: dict[str, list[str]] = {}
        for mark in ("latent", "exposure", "outcome", "adjusted"):
            for node in getattr(self, mark):
                marks.setdefault(node, []).append(mark)
        joined = {end for edge in self.drawn_directed + self.drawn_bidirected for end in edge}
        parts = [f"{_quote(node)} [{','.join(marks[node])}]" for node in sorted(marks)]
        alone = [node for node in self.nodes if node not in joined and node not in marks]
        # In quotes, so that a lone node is never taken for a built-in graph's name.
        parts += [_quote(node, always=len(self.nodes) == 1) for node in alone]
        parts += [f"{_quote(a)} -> {_quote(b)}" for a, b in self.drawn_directed]
        parts += [f"{_quote(a)} <-> {_quote(b)}" for a, b in self.drawn_bidirected]
        return "; ".join(parts) or "dag {}"

    def __repr__(self) -> str:
        return f"Graph.parse({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash((self.nodes, self.directed, self.bidirected))


def reachable(
    start: Iterable[str],
    step: Callable[[str], Iterable[str]],
    within: Container[str] | None = None,
) -> set[str]:
    """`start` and all that repeated steps lead to, stepping only onto nodes `within` a set."""
    seen = set(start)
    queue = list(seen)
    for reached in queue:
        for node in step(reached):
            if node not in seen and (within is None or node in within):
                seen.add(node)
                queue.append(node)
    return seen


def largest_groups(groups: Collection[frozenset[str]]) -> list[frozenset[str]]:
    """The sets of two or more that no other contains, in the order given."""
    holding: dict[str, list[frozenset[str]]] = {}
    for group in sorted(groups, key=len, reverse=True):
        for node in group:
            holding.setdefault(node, []).append(group)

    def is_largest(group: frozenset[str]) -> bool:
        rivals = min([holding[node] for node in group], key=len)
        return not any(group < other for other in takewhile(lambda g: len(g) > len(group), rivals))

    return [group for group in groups if len(group) > 1 and is_largest(group)]


def topological_order(children: Mapping[str, Collection[str]]) -> tuple[str, ...]:
    """The first topological order by name. A cycle raises `InputError`, which spells it out."""
    waiting = dict.fromkeys(children, 0)
    for ends in children.values():
        for end in ends:
            waiting[end] += 1
    ready = sorted([node for node, count in waiting.items() if not count])
    order = []
    while ready:
        order.append(heapq.heappop(ready))
        for end in children[order[-1]]:
            waiting[end] -= 1
            if not waiting[end]:
                heapq.heappush(ready, end)
    if len(order) < len(waiting):
        import networkx

        edges = [(node, end) for node in children if waiting[node] for end in children[node]]
        cycle = [edge[0] for edge in networkx.find_cycle(networkx.DiGraph(edges))]
        shown = cycle if len(cycle) <= 12 else [*cycle[:11], "...", cycle[-1]]
        raise InputError(f"the graph has a cycle: {' -> '.join([*shown, cycle[0]])}")
    return tuple(order)


def _neighbours(nodes: Iterable[str], edges: Iterable[Edge]) -> Neighbours:
    ends: dict[str, list[str]] = {node: [] for node in nodes}
    for a, b in edges:
        ends[a].append(b)
    return {node: tuple(others) for node, others in ends.items()}


def _check_size(nodes: int, edges: int) -> None:
    if nodes > limits.GRAPH_NODES or edges > limits.GRAPH_EDGES:
        raise InputError(
            f"the graph has {nodes:,} nodes and {edges:,} edges; "
            f"the limits are {limits.GRAPH_NODES:,} and {limits.GRAPH_EDGES:,}"
        )


def _check_projection(edges: int) -> None:
    if edges > limits.GRAPH_EDGES:
        raise InputError(
            "with its latent nodes projected away, the graph has more than the limit of "
            f"{limits.GRAPH_EDGES:,} edges"
        )


_KEYWORDS = {"dag", "digraph", "edge", "graph", "mag", "node", "pag", "pdag", "strict", "subgraph"}


def _quote(name: str, always: bool = False) -> str:
    if not always and re.fullmatch(r"[A-Za-z_]\w*", name, re.A) and name.lower() not in _KEYWORDS:
        return name
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
