"""The best response types in a whole diagram, for a program that holds only a part of it."""

from collections.abc import Sequence
from math import lcm

import numpy as np
from flint import fmpq

from posverify.bounds.diagram import Diagram
from posverify.models.table import Array

_NODES_AT_A_TIME = 150
_NOISE, _WORTH_ADDING = 1e-10, 1e-7


class Pricing:
    """Dynamic programming on a diagram, level by level, given a weight for each event."""

    def __init__(self, diagram: Diagram) -> None:
        arcs, heights = diagram.arcs, [0] * len(diagram.nodes)
        for arc in arcs:
            for child in arc.children:
                heights[arc.node] = max(heights[arc.node], heights[child] + 1)
        self.roots, self._count = diagram.roots, len(heights)
        self._node = np.array([arc.node for arc in arcs])
        self._completes = _pairs([arc.events for arc in arcs])
        self._children = _pairs([arc.children for arc in arcs])
        height = np.array(heights)[self._node]
        self._levels = [
            (np.flatnonzero(height == h), *self._children[:, height[self._children[0]] == h])
            for h in range(max(heights) + 1)
        ]
        self._noise = np.random.default_rng(0).random(len(arcs)) * _NOISE

    def arcs_among(self, nodes: Array) -> list[int]:
        """The arcs that stay among the nodes of a mask."""
        inside = nodes[self._node]
        inside[self._children[0, ~nodes[self._children[1]]]] = False
        return list(np.flatnonzero(inside).tolist())

    def greatest(self, weights: Sequence[fmpq]) -> fmpq:
        """The greatest sum of the weights of the events that one type completes."""
        scale = lcm(*{int(weight.q) for weight in weights})
        whole = [int(weight * scale) for weight in weights]
        kind = np.int64 if sum(map(abs, whole)) < 2**62 else object
        below, _ = self._below(np.array(whole, dtype=kind), np.zeros(len(self._node), dtype=kind))
        return fmpq(sum(below[self.roots].tolist()), scale)

    def promising(self, weights: Array, so_far: Array, nodes: Array) -> Array:
        """A mask of further nodes, on types that beat what each root has `so_far`."""
        unit = np.abs(weights).max() or 1.0
        below, through = self._below(weights / unit, self._noise.copy())
        gain = np.full(self._count, -np.inf)
        gain[self.roots] = below[self.roots] - so_far / unit
        for arcs, parents, children in reversed(self._levels):
            through[arcs] += (gain - below)[self._node[arcs]]
            np.maximum.at(gain, children, through[parents])
        best = np.sort(gain[~nodes & (gain > _WORTH_ADDING)])[-_NODES_AT_A_TIME * len(self.roots) :]
        found: Array = ~nodes & (gain >= best.min(initial=np.inf) - _NOISE / 1000)
        return found

    def _below(self, weights: Array, values: Array) -> tuple[Array, Array]:
        """The best sum below each node, and below each arc."""
        np.add.at(values, self._completes[0], weights[self._completes[1]])
        below = np.zeros(self._count, dtype=values.dtype)
        for arcs, parents, children in self._levels:
            np.add.at(values, parents, below[children])
            below[self._node[arcs]] = values[arcs]
            np.maximum.at(below, self._node[arcs], values[arcs])
        return below, values


def _pairs(lists: Sequence[Sequence[int]]) -> Array:
    """Each item beside the position of its list."""
    places = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    return np.array([places, [item for own in lists for item in own]], dtype=np.int64)
