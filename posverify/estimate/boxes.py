"""The search for a box of covariates that holds many people and hardly any with a level.

Each row has a score: its people, less a price for each who has the level. The best box on a coarse
grid is found exactly, for every pair or triple of covariates, by Kadane's maximum-sum method on
cumulative sums. The edges of the leading boxes are then moved on a fine grid.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, islice
from math import comb, floor, log, log10
from typing import Any

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.sampled import Group, Where
from posverify.models.sample import Sample
from posverify.models.table import Array

#: The steps of the coarse grid, for boxes on two covariates and on three.
_COARSE = {2: 20, 3: 8}
#: Every triple is tried if that takes no more steps than this.
_WORK_ON_TRIPLES = 4_000_000
#: With more rows, the coarse grid is filled from an even part of them.
_COARSE_ROWS = 60_000
#: A column with this few values has them named, and any set of them may be a side of a box.
_FEW_VALUES = 5
_REFINED = 6
MISSING = "missing"

#: For each of some covariates, a mask over its fine grid.
Box = Mapping["Axis", Array]


@dataclass(frozen=True, eq=False)
class Axis:
    """One covariate on its fine grid, which depends on no other column."""

    name: str
    sample: Sample

    @cached_property
    def values(self) -> tuple[str, ...] | None:
        """The levels of a column that is not searched by ranges."""
        domain = self.sample.domains.get(self.name)
        return None if domain is None or is_scale(domain) else domain

    @cached_property
    def cuts(self) -> Array:
        """Round numbers near the quantiles. More people allow more of them."""
        sample, few = self.sample, slice(None, None, 1 + len(self.sample) // _COARSE_ROWS)
        order = np.argsort(numbers := sample.numbers[self.name][few])
        order = order[np.isfinite(numbers[order])]
        ordered, below = numbers[order], sample.rows[few][order].cumsum()
        count = int(np.clip(sample.rows.sum() // 20, 40, 500))
        if len(distinct := np.unique(ordered)) <= count:
            return distinct[1:]
        places = np.searchsorted(below, np.linspace(0, below[-1], count + 1)).clip(
            0, len(below) - 1
        )
        marks, times = np.unique(ordered[places], return_counts=True)
        # A value that many share, such as earnings of 0, is cut off from the very next one.
        after = np.searchsorted(distinct, marks[times > 1], "right")
        marks = np.union1d(marks, distinct[after[after < len(distinct)]])
        return np.array(list(map(_roundest, marks[:-1].tolist(), marks[1:].tolist())))

    @cached_property
    def size(self) -> int:
        return len(self.cuts) + 1 if self.values is None else len(self.values)

    @cached_property
    def codes(self) -> Array:
        """The place of each row on the grid. A missing value is past the end, and in no range."""
        if self.values is not None:
            codes = self.sample.codes[self.name].astype(np.int32)
        else:
            codes = _placed(self.cuts, self.sample.numbers[self.name])
        return np.where(self.sample.missing(self.name), self.size, codes)

    def only(self, place: int) -> Array:
        """The side that holds one place of the grid."""
        return np.asarray(np.arange(self.size + 1) == place)

    def best_side(self, gains: Array) -> Array:
        """The set of levels, or the range, with the largest total. Ties go to the wider one."""
        if self.values is not None:
            return np.append(gains[:-1] > 0, False)
        totals = np.append(0, gains[:-1].cumsum())
        rises = totals - np.minimum.accumulate(totals)
        stop = len(rises) - 1 - int(rises[::-1].argmax())
        side = np.zeros(self.size + 1, dtype=bool)
        side[int(totals[: stop + 1].argmin()) : stop] = True
        return side

    def log_sides(self, side: Array) -> float:
        """The log of how many sides are like this one. Simple kinds are few, and so cost less."""
        if self.size == 2:
            return log(2)
        if self.values is not None:
            return log(2 * self.size) if side.sum() == 1 else (self.size + 1) * log(2)
        return log(4 * self.size) if side[0] or side[-2] else 2 * log(self.size)

    def condition(self, side: Array) -> dict[str, Any]:
        places = np.flatnonzero(side).tolist()
        if self.values is not None:
            return {"in": [self.values[place] for place in places]}
        if side[-1]:
            return {"in": [MISSING]}
        edges = {"from": places[0] - 1, "below": places[-1]}
        cuts = {key: float(self.cuts[n]) for key, n in edges.items() if 0 <= n < len(self.cuts)}
        return {key: int(cut) if cut.is_integer() else cut for key, cut in cuts.items()}


def is_scale(domain: Sequence[str]) -> bool:
    """Whether these levels are numbers, and too many to be taken one by one."""
    try:
        return len(domain) > _FEW_VALUES and bool(np.isfinite(list(map(float, domain))).all())
    except ValueError:
        return False


def _placed(cuts: Array, numbers: Array) -> Array:
    """How many cuts each number has reached. Only those in an even step with a cut are searched."""
    steps, low, high = len(numbers) // 16, cuts[0], cuts[-1]
    own, theirs = (
        ((np.fmin(np.fmax(x, low), high) - low) / (high - low or 1) * steps).astype(np.int32)
        for x in (cuts, numbers)
    )
    reached = np.searchsorted(own, np.arange(steps + 1)).astype(np.int16)
    reached[own] = -1
    near = (places := reached.take(theirs)) < 0
    places[near] = np.searchsorted(cuts, numbers[near], "right")
    return np.asarray(places)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits in (low, high]."""
    coarsest = -floor(log10(max(abs(low), abs(high)))) - 1
    nearest = (round((low + high) / 2, digits) + 0.0 for digits in range(coarsest, coarsest + 18))
    return next((number for number in nearest if low < number <= high), high)


def inside(where: Where, sample: Sample, rows: Array | slice = slice(None)) -> Array:
    """Which of these rows meet a group's conditions."""
    mask = np.ones_like(sample.rows[rows], dtype=bool)
    for name, condition in where.items():
        if "in" not in condition:
            numbers = sample.numbers[name][rows]
            mask &= (condition.get("from", -np.inf) <= numbers) & (
                numbers < condition.get("below", np.inf)
            )
        elif name in sample.domains:
            named = np.array([*(value in condition["in"] for value in sample.domains[name]), False])
            mask &= named[sample.codes[name][rows]]
        else:
            mask &= sample.missing(name)[rows]
    return mask


def in_any(groups: Iterable[Group], sample: Sample, rows: Array | slice = slice(None)) -> Array:
    nobody = np.zeros_like(sample.rows[rows], dtype=bool)
    return reduce(np.logical_or, (inside(group.where, sample, rows) for group in groups), nobody)


class BoxSearch:
    """Boxes among some rows of a sample."""

    def __init__(self, axes: Sequence[Axis], rows: Array, deadline: Deadline) -> None:
        self.axes = [axis for axis in axes if axis.size > 1]
        self.rows, self.deadline = rows, deadline
        self._step = 1 + len(rows) // _COARSE_ROWS
        self.codes = {axis: axis.codes[rows] for axis in self.axes}
        self._few = {axis: codes[:: self._step].copy() for axis, codes in self.codes.items()}
        triples = comb(len(self.axes), 3) * (len(rows) // self._step + 12_000)
        #: Every box on this many covariates is tried.
        self.depth = min(len(self.axes), 3 if triples <= _WORK_ON_TRIPLES else 2)

    def holds(self, box: Box) -> Array:
        mask = np.ones(len(self.rows), dtype=bool)
        for axis, side in box.items():
            mask &= side.take(self.codes[axis])
        return mask

    def log_boxes(self, box: Box) -> float:
        """The log of a box's Bonferroni factor. Over all boxes, the inverses add up to under 1."""
        kinds = 3 if len(box) < 3 else 3 * 2 ** (len(box) - 2)
        sides = sum(axis.log_sides(side) for axis, side in box.items())
        return log(kinds * comb(len(self.axes), len(box))) + sides

    def leading(self, scores: Array, people: Array, least: float) -> Iterator[Box]:
        """Boxes whose score may reach `least`: the few best on two covariates or more."""
        few, people = scores[:: self._step], people[:: self._step]
        starts = (box for n in range(2, self.depth + 1) for box in self._coarse(n, few, people))
        found = [self._refined(box, few, self._few) for box in starts]
        if len(self.axes) > self.depth:
            found += [self._with_one_more(box, few) for _, box in _best(found, 2) if len(box) == 2]
        for score, box in _best(found, len(found)):
            if len(box) > 1 and score * self._step >= least / (1 if self._step == 1 else 2):
                yield box if self._step == 1 else self._refined(box, scores, self.codes)[1]

    def _with_one_more(self, box: Box, scores: Array) -> tuple[float, Box]:
        """The best box that one more covariate makes of this one, or of a looser one."""
        wider = [{axis: ~axis.only(axis.size), **box} for axis in self.axes if axis not in box]
        return _best([self._refined(start, scores, self._few) for start in wider], 1)[0]

    def _refined(self, box: Box, scores: Array, codes: Mapping[Axis, Array]) -> tuple[float, Box]:
        """Move one side at a time to its best place, until none gains."""
        self.deadline.check()
        box, best = dict(box), -np.inf
        masks = {axis: side.take(codes[axis]) for axis, side in box.items()}
        while True:
            for axis in box:
                others = [mask for other, mask in masks.items() if other is not axis]
                rows = np.flatnonzero(np.logical_and.reduce(others))
                gains = np.bincount(codes[axis][rows], scores[rows], axis.size + 1)
                box[axis] = axis.best_side(gains)
                masks[axis] = box[axis].take(codes[axis])
                score = float(gains[box[axis]].sum())
            if score <= best:
                return score, {axis: side for axis, side in box.items() if not side[:-1].all()}
            best = score

    def _coarse(self, count: int, scores: Array, people: Array) -> list[Box]:
        """The best box for each set of so many covariates, and of those the best few."""
        steps = _COARSE[count]
        maps = {axis: self._coarse_map(axis, steps, scores, people) for axis in self.axes}
        steps = max(int(places.max()) + 1 for places in maps.values())
        codes = {axis: places[self._few[axis]] for axis, places in maps.items()}
        starts, stops = np.triu_indices(steps + 1, 1)
        sets = combinations(self.axes, count)
        found: list[tuple[float, int, tuple[Axis, ...]]] = []
        while batch := list(islice(sets, 64)):
            self.deadline.check()
            sums = np.zeros((*[steps + 1] * count, len(batch)), dtype=np.float32)
            for place, axes in enumerate(batch):
                keys = codes[axes[0]]
                for axis in axes[1:]:
                    keys = keys * steps + codes[axis]
                cells = np.bincount(keys, scores, steps**count).reshape([steps] * count)
                sums[..., place][(slice(1, None),) * count] = cells
            for along in range(count):
                sums = sums.cumsum(along)
            for along in range(1, count):
                sums = sums.take(stops, along) - sums.take(starts, along)
            lowest, best = sums[0].copy(), np.zeros_like(sums[0])
            for layer in sums[1:]:
                np.minimum(lowest, layer, out=lowest)
                np.maximum(best, layer - lowest, out=best)
            best = best.reshape(-1, len(batch))
            found += zip(best.max(0).tolist(), best.argmax(0).tolist(), batch, strict=True)
        boxes: list[Box] = []
        for _, place, axes in sorted(found, key=lambda one: -one[0])[:_REFINED]:
            # The first side is left open, since refining begins by finding it.
            ranges = np.unravel_index(place, [len(starts)] * (count - 1))
            limits = [(0, steps), *((starts[n], stops[n]) for n in ranges)]
            sides = zip(axes, limits, strict=True)
            boxes.append({a: (maps[a] >= low) & (maps[a] < high) for a, (low, high) in sides})
        return boxes

    def _coarse_map(self, axis: Axis, steps: int, scores: Array, people: Array) -> Array:
        """Each fine step's coarse one. Levels are put in order of their mean score."""
        sizes, gains = (np.bincount(self._few[axis], x, axis.size + 1) for x in (people, scores))
        order = np.arange(len(sizes))
        if axis.values is not None:
            order[:-1] = np.argsort(-(gains / sizes.clip(1))[:-1], kind="stable")
        ranks = np.minimum(np.arange(len(sizes)), axis.size - 1)
        if axis.size > steps:
            middles = (sizes[order].cumsum() - sizes[order] / 2) / sizes.sum()
            ranks = np.minimum((middles * steps).astype(int), steps - 1)
        places = np.empty(len(sizes), dtype=np.intp)
        places[order] = ranks
        return places


def _best(found: Sequence[tuple[float, Box]], count: int) -> list[tuple[float, Box]]:
    return sorted(found, key=lambda one: -one[0])[:count]
