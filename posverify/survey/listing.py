"""Graphs up to isomorphism, and the questions that the census asks of each."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, permutations, product
from typing import Literal, NamedTuple, TypeVar

from posverify.graphs.graph import Graph

_LETTERS = "ABCDEF"

T = TypeVar("T")
Subject = Literal["effects", "c-factors"]
Edges = tuple[tuple[int, int], ...]


class Shape(NamedTuple):
    """A graph on the nodes 0, 1 and so on."""

    size: int
    directed: Edges
    bidirected: Edges

    def in_order(self, order: Sequence[int]) -> "Shape":
        """The subgraph on these nodes, renumbered by their places."""
        new = {node: place for place, node in enumerate(order)}
        directed, bidirected = (
            [(new[a], new[b]) for a, b in edges if a in new and b in new] for edges in self[1:]
        )
        joined = sorted((min(edge), max(edge)) for edge in bidirected)
        return Shape(len(order), tuple(sorted(directed)), tuple(joined))

    def graph(self, names: Sequence[str] = _LETTERS) -> Graph:
        directed, bidirected = ([(names[a], names[b]) for a, b in edges] for edges in self[1:])
        return Graph(directed, bidirected, names[: self.size])


class Question(NamedTuple):
    """One job. Isomorphic questions have the same text."""

    graph: str
    query: str


def all_shapes(size: int) -> Iterator[Shape]:
    """One graph of each isomorphism class, with every directed edge pointing forward."""
    pairs = list(combinations(range(size), 2))
    subsets = [edges for count in range(len(pairs) + 1) for edges in combinations(pairs, count)]
    shapes = (Shape(size, *edges) for edges in product(subsets, repeat=2))
    return filter(_stands_for_its_class, shapes)


def sampled_shapes(size: int, count: int, seed: int) -> list[Shape]:
    """Different classes, each as likely as any other. All of them, if there are no more.

    With one seed, a larger sample begins with the smaller one.
    """
    pairs, rng = list(combinations(range(size), 2)), random.Random(seed)
    drawn: set[int] = set()
    shapes: list[Shape] = []
    while len(shapes) < count and len(drawn) < 4 ** len(pairs):
        if (bits := rng.getrandbits(2 * len(pairs))) not in drawn:
            drawn.add(bits)
            edges = (tuple(p for i, p in enumerate(pairs) if bits >> 2 * i + k & 1) for k in (0, 1))
            shapes += filter(_stands_for_its_class, [Shape(size, *edges)])
    return shapes


def _stands_for_its_class(shape: Shape) -> bool:
    return all(shape <= shape.in_order(order) for order in _orders(shape.size, shape.directed))


@lru_cache(maxsize=2**15)
def _orders(size: int, directed: Edges) -> list[tuple[int, ...]]:
    return list(topological_orders(range(size), directed))


def topological_orders(nodes: Iterable[T], edges: Sequence[tuple[T, T]]) -> Iterator[tuple[T, ...]]:
    for order in permutations(nodes):
        if all(order.index(a) < order.index(b) for a, b in edges):
            yield order


def questions_of(shape: Shape, subject: Subject) -> Iterator[tuple[str, Question]]:
    """Each query on the graph, up to its symmetries, with the question that it comes down to."""
    orders = _orders(shape.size, shape.directed)
    symmetries = [order for order in orders if shape.in_order(order) == shape]
    if subject == "effects":
        for x, y in permutations(range(shape.size), 2):
            if all((x, y) <= (order[x], order[y]) for order in symmetries):
                yield f"P({_LETTERS[y]} | do({_LETTERS[x]}))", _effect(shape, x, y)
        return
    graph = shape.graph()
    for district in graph.districts():
        members = sorted(map(_LETTERS.index, district))
        if all(members <= sorted(order[node] for node in members) for order in symmetries):
            parents = sorted(set(graph.with_parents(district)).difference(district))
            do = f" | do({', '.join(parents)})" if parents else ""
            query = f"P({', '.join(sorted(district))}{do})"
            yield query, Question(str(graph), query)


def _effect(shape: Shape, x: int, y: int) -> Question:
    """No approach reads a node that is not an ancestor of the treatment or the outcome."""
    kept = {x, y}
    for a, b in reversed(shape.directed):
        if b in kept:
            kept.add(a)
    rest = permutations(kept - {x, y})
    return _named(min(shape.in_order((x, y, *others)) for others in rest))


@lru_cache(maxsize=2**15)
def _named(shape: Shape) -> Question:
    return Question(str(shape.graph("XY" + _LETTERS)), "P(Y | do(X))")
