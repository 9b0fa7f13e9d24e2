"""A layered drawing of a small acyclic graph, after Sugiyama, Tagawa and Toda (1981).

Nodes go in layers so that edges are short, each layer is ordered so that few edges cross, and each
node then moves as near to its neighbours as its layer allows. Positions are (along, across):
edges run along, and a layer lies across.
"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import fmean

from posverify.graphs.drawing import Edge

Point = tuple[float, float]
#: A node's name, or the place where a numbered edge passes through a numbered layer.
Stop = str | tuple[int, int]

_NODE_GAP, _EDGE_GAP = 22.0, 13.0
#: The work to spend on fresh starts, counted in stops.
_EFFORT = 1_500


@dataclass(frozen=True)
class Layout:
    centres: Mapping[str, Point]
    #: For each edge, points from its tail to its head. It runs straight from the first to the
    #: second, bends to the third, runs straight to the fourth, and so on.
    routes: Sequence[Sequence[Point]]
    size: Point


class Layers:
    """`nodes` are in a topological order of `edges`, which may repeat."""

    def __init__(self, nodes: Sequence[str], edges: Sequence[Edge]) -> None:
        self._rank = rank = _ranks(nodes, edges)
        self._paths: list[list[Stop]] = [
            [a, *((number, layer) for layer in range(rank[a] + 1, rank[b])), b]
            for number, (a, b) in enumerate(edges)
        ]
        stops = dict.fromkeys([*nodes, *(stop for path in self._paths for stop in path)])
        self._before: dict[Stop, list[Stop]] = {stop: [] for stop in stops}
        self._after: dict[Stop, list[Stop]] = {stop: [] for stop in stops}
        for path in self._paths:
            for a, b in pairwise(path):
                self._after[a].append(b)
                self._before[b].append(a)
        self.layers: list[list[Stop]] = [[] for _ in range(max(rank.values()) + 1)]
        for stop in stops:
            self.layers[self._layer(stop)].append(stop)
        self.crossings = self._untangle(max(2, min(24, _EFFORT // len(stops))))

    def _layer(self, stop: Stop) -> int:
        return self._rank[stop] if isinstance(stop, str) else stop[1]

    def _untangle(self, starts: int) -> int:
        """Keep the order with the fewest crossings, from several seeded starts."""
        rng = random.Random(0)
        best: tuple[int, list[list[Stop]]] | None = None
        for _ in range(starts):
            for neighbours in (self._before, self._after) * 2:
                place = self._sweep(neighbours)
                self._swap_neighbours(place)
                count = sum(
                    _crossed(place, self._after[a], self._after[b])
                    for layer in self.layers
                    for a, b in combinations(layer, 2)
                )
                if best is None or count < best[0]:
                    best = count, [list(layer) for layer in self.layers]
            for layer in self.layers:
                layer.sort(key=lambda _: rng.random())
        assert best
        self.layers = best[1]
        return best[0]

    def _sweep(self, neighbours: Mapping[Stop, list[Stop]]) -> dict[Stop, float]:
        """Sort each layer in turn by where its neighbours lie in the last one."""
        place = {s: (n + 0.5) / len(layer) for layer in self.layers for n, s in enumerate(layer)}
        for layer in self.layers if neighbours is self._before else self.layers[::-1]:
            layer.sort(key=lambda stop: fmean([place[s] for s in neighbours[stop] or [stop]]))
            place.update((stop, (n + 0.5) / len(layer)) for n, stop in enumerate(layer))
        return place

    def _swap_neighbours(self, place: dict[Stop, float]) -> None:
        def crossed(a: Stop, b: Stop) -> int:
            return sum(_crossed(place, side[a], side[b]) for side in (self._before, self._after))

        swapped = True
        while swapped:
            swapped = False
            for layer in self.layers:
                for n in range(len(layer) - 1):
                    a, b = layer[n : n + 2]
                    if crossed(b, a) < crossed(a, b):
                        layer[n : n + 2] = b, a
                        place[a], place[b], swapped = place[b], place[a], True

    def place(self, sizes: Mapping[str, Point], gap: float) -> Layout:
        """Positions for nodes of these sizes, with at least `gap` between layers."""
        across = self._across(sizes)
        bands: list[Point] = []
        start = 0.0
        for layer in self.layers:
            depth = max((sizes[stop][0] for stop in layer if isinstance(stop, str)), default=0)
            bands.append((start, start + depth))
            # Edges that swing far need more room, or they run together.
            swings = [abs(across[a] - across[b]) for a in layer for b in self._after[a]]
            start += depth + max(gap, min(1.7 * gap, max(swings, default=0) / 4))
        centres = {name: (fmean(bands[n]), across[name]) for name, n in self._rank.items()}
        tails, heads = (self._ports(across, sizes, end) for end in (0, -1))
        routes = []
        for number, path in enumerate(self._paths):
            offsets = [tails[number], *(across[stop] for stop in path[1:-1]), heads[number]]
            route = [
                (along, offset)
                for stop, offset in zip(path, offsets, strict=True)
                for along in bands[self._layer(stop)]
            ]
            tail, head = str(path[0]), str(path[-1])
            route[0] = centres[tail][0] + sizes[tail][0] / 2, offsets[0]
            route[-1] = centres[head][0] - sizes[head][0] / 2, offsets[-1]
            routes.append(route)
        width = max(at + _half(stop, sizes) for stop, at in across.items())
        return Layout(centres, routes, (bands[-1][1], width))

    def _across(self, sizes: Mapping[str, Point]) -> dict[Stop, float]:
        """Pull each stop towards its neighbours. Long edges pull hardest, so they run straight."""
        at: dict[Stop, float] = dict.fromkeys(self._before, 0.0)
        for turn in range(40):
            for layer in self.layers[:: -1 if turn % 2 else 1]:
                targets = []
                for stop in layer:
                    others = self._before[stop] + self._after[stop] or [stop]
                    pulls = [
                        (1, 2, 8)[isinstance(stop, tuple) + isinstance(o, tuple)] for o in others
                    ]
                    targets.append((fmean([at[other] for other in others], pulls), sum(pulls)))
                offsets = [0.0]
                for a, b in pairwise(layer):
                    gap = _NODE_GAP if str in (type(a), type(b)) else _EDGE_GAP
                    offsets.append(offsets[-1] + _half(a, sizes) + gap + _half(b, sizes))
                at.update(zip(layer, _nearest(targets, offsets), strict=False))
        least = min(value - _half(stop, sizes) for stop, value in at.items())
        return {stop: value - least for stop, value in at.items()}

    def _ports(
        self, across: Mapping[Stop, float], sizes: Mapping[str, Point], end: int
    ) -> dict[int, float]:
        """Spread the edges over one side of each node, in the order in which they leave it."""
        meeting: dict[str, list[tuple[float, int]]] = {}
        for number, path in enumerate(self._paths):
            beside = path[1 if end == 0 else -2]
            meeting.setdefault(str(path[end]), []).append((across[beside], number))
        ports = {}
        for name, edges in meeting.items():
            step = min(16.0, (sizes[name][1] - 8) / len(edges))
            for n, (_, number) in enumerate(sorted(edges)):
                ports[number] = across[name] + (n - (len(edges) - 1) / 2) * step
        return ports


def _half(stop: Stop, sizes: Mapping[str, Point]) -> float:
    return sizes[stop][1] / 2 if isinstance(stop, str) else 0.0


def _crossed(place: Mapping[Stop, float], first: list[Stop], second: list[Stop]) -> int:
    """Crossings between the edges of two stops in one layer, given the ends that they lead to."""
    return sum([place[a] > place[b] for a in first for b in second])


def _ranks(nodes: Sequence[str], edges: Sequence[Edge]) -> dict[str, int]:
    """Each node as early as it can be, and then later where that shortens more edges."""
    parents = {node: [a for a, b in edges if b == node] for node in nodes}
    children = {node: [b for a, b in edges if a == node] for node in nodes}
    rank: dict[str, int] = {}
    for node in nodes:
        rank[node] = max((rank[parent] + 1 for parent in parents[node]), default=0)
    for node in reversed(nodes):
        if len(children[node]) > len(parents[node]):
            rank[node] = min(rank[child] for child in children[node]) - 1
    return rank


def _nearest(targets: Sequence[tuple[float, float]], offsets: Sequence[float]) -> list[float]:
    """Places as far apart as the offsets, nearest to the weighted targets: isotonic regression."""
    pools: list[tuple[float, float, int]] = []
    for (target, weight), offset in zip(targets, offsets, strict=False):
        mean, count = target - offset, 1
        while pools and pools[-1][0] > mean:
            other, more, size = pools.pop()
            mean = (mean * weight + other * more) / (weight + more)
            weight, count = weight + more, count + size
        pools.append((mean, weight, count))
    shifts = (mean for mean, _, count in pools for _ in range(count))
    return [shift + offset for shift, offset in zip(shifts, offsets, strict=False)]
