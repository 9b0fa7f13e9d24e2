"""Chance or structure: the groups of people who never or hardly ever have a level."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import log, prod, sqrt
from typing import NamedTuple

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.sampled import LEVEL, Group, Propensities, Where
from posverify.decide.violations import Setting
from posverify.estimate.boxes import Axis, Box, BoxSearch, inside
from posverify.estimate.design import Design
from posverify.estimate.regimes import Need
from posverify.models.sample import Sample
from posverify.models.table import Array, group

MOST_GROUPS = 5
HISTOGRAM_BINS = 20
#: A group whose chance of the level is surely under this is rare, however small it is.
SURELY_RARE = 0.1
#: Any other must hold this share of those at risk, unless there were few boxes to choose from.
LEAST_SHARE = 0.05
_FEW_BOXES = 10_000
#: A smooth trend that falls this low is itself a lack of the level.
_VANISHING = 0.02
#: A box on one more covariate must explain this many times as much, unless it alone has nobody
#: with the level.
_PRICE_OF_A_COVARIATE = 1.25
#: A range of one covariate runs on for as long as under this share of those it adds have the level.
_EDGE = 0.05
#: A part of a simpler group is listed too, if it stands out as chance would not so often.
_BY_CHANCE = 1e-4
#: The choice of where to cut a fitted score is charged as so many looks.
_PREFIXES = 100


def hardly_ever(people: float) -> float:
    """The share with a level under which a group hardly ever has it: 5 / (sqrt(n) ln n)."""
    return min(0.05, 5 / (sqrt(people) * log(max(people, 2))))


class Found(NamedTuple):
    groups: Sequence[Group]
    #: The covariates, and how many of them every box was tried on.
    given: tuple[str, ...]
    depth: int
    propensities: Propensities | None
    #: Whether some stratum has nobody with the level.
    empty: bool = False


def histogram(need: Need, chances: Array, people: Array, fitted: bool) -> Propensities:
    bins = np.minimum((chances * HISTOGRAM_BINS).astype(int), HISTOGRAM_BINS - 1)
    counts = np.bincount(bins + HISTOGRAM_BINS * need.has, people, 2 * HISTOGRAM_BINS)
    without, with_level = (tuple(map(round, half)) for half in counts.reshape(2, -1).tolist())
    return Propensities(dict([need.treatment]), with_level, without, fitted)


@dataclass(frozen=True, eq=False)
class Finder:
    sample: Sample
    impossible: Sequence[Setting]
    deadline: Deadline
    #: How many requirements share the chance of a false alarm.
    needs: int = 1
    _axes: dict[str, Axis] = field(default_factory=dict)
    _strata: dict[tuple[str, ...], Array] = field(default_factory=dict)

    def axes(self, names: Sequence[str]) -> list[Axis]:
        return [self._axes.setdefault(name, Axis(name, self.sample)) for name in names]

    def strata(self, need: Need) -> Array | None:
        """The number of each stratum of those at risk, if the covariates are all discrete."""
        sample, names = self.sample, need.given
        if not sample.codes.keys() >= set(names):
            return None
        if names not in self._strata:
            sizes = [len(sample.domains[name]) + 1 for name in names]
            self._strata[names] = group(sample.columns(names) + np.int32(1), sizes)[1]
        return np.unique(self._strata[names][need.rows], return_inverse=True)[1]

    def find(self, need: Need) -> Found:
        return _Inquiry(self, need).run()


class _Inquiry:
    """The groups for one requirement."""

    def __init__(self, finder: Finder, need: Need) -> None:
        self.finder, self.need = finder, need
        self.people, self.has = finder.sample.people[need.rows], need.has
        self.total, self.with_level = float(self.people.sum()), float(self.people @ self.has)
        self.surprise = log(finder.needs / (1 - LEVEL))
        self.covered = np.zeros(len(need.rows), dtype=bool)
        self.groups: list[tuple[Group, Array]] = []

    @cached_property
    def threshold(self) -> float:
        """Where the level is rare in everyone, a group must be far rarer still."""
        return min(hardly_ever(self.total), _EDGE * self.with_level / self.total)

    def run(self) -> Found:
        need, depth = self.need, min(len(self.need.given), 3)
        if not self.total:
            return Found((), need.given, depth, None)
        for where in self._declared():
            if (mask := inside(where, self.finder.sample, need.rows)).any():
                self._add(where, mask, 0.0, declared=True)
        rate = self.with_level / self.total
        price = 1 / (self.threshold or 1)
        scores = self.people * (1 - price * self.has)
        drawn, most, empty = None, self.total - self.with_level, True
        if (strata := self.finder.strata(need)) is not None:
            chances = np.bincount(strata, self.people * self.has) / np.bincount(strata, self.people)
            drawn = histogram(need, chances[strata], self.people, fitted=False)
            most, empty = float(self.people @ (chances < 1 / price)[strata]), not chances.all()
        if not rate and not self.covered.all():
            everyone = np.ones_like(self.covered)
            limit = _upper_limit(0, self.total / self._design_effect(everyone), self.surprise)
            if limit <= SURELY_RARE:
                self._add({}, everyone, limit)
        elif 0 < rate < 1 and most and self._evidence(most, 0) >= self.surprise:
            depth = self._search(scores, strata)
        return Found(list(self._distinct()), need.given, depth, drawn, empty)

    def _distinct(self) -> Iterator[Group]:
        """The groups from the largest down, less any that a simpler one says as well."""
        found = sorted(self.groups, key=lambda x: -x[0].people)
        for one, mask in found:
            wider = (other for other, around in found if not (mask & ~around).any())
            if one.declared or not any(_says_as_much(other, one) for other in wider):
                yield one

    def _declared(self) -> Iterator[Where]:
        need = self.need
        known = {n: v for n, v in need.among.items() if n not in need.given}
        known.update([need.treatment])
        for pattern in self.finder.impossible:
            rest = {name: value for name, value in pattern.items() if known.get(name) != value}
            if need.treatment.name in pattern and set(rest) <= set(need.given).difference(known):
                yield {name: {"in": [value]} for name, value in rest.items()}

    def _search(self, scores: Array, strata: Array | None) -> int:
        search = BoxSearch(self.finder.axes(self.need.given), self.need.rows, self.finder.deadline)
        # No smaller group would surprise, even if it were the only one that was looked at.
        least = self.surprise / -log(1 - self.with_level / self.total) / 4
        singles = list(self._singles(search, scores))
        while len(self.groups) < MOST_GROUPS and search.axes:
            left = np.where(self.covered, np.minimum(scores, 0), scores)
            boxes = list(search.leading(left, self.people, least))
            if strata is not None and len(search.axes) > search.depth:
                row = int((strata == np.bincount(strata, left).argmax()).argmax())
                boxes.append({axis: axis.only(search.codes[axis][row]) for axis in search.axes})
            options = []
            for box, own in [*singles, *((box, left) for box in boxes)]:
                mask = search.holds(box)
                gain = own @ (mask & ~self.covered) if len(box) == 1 else own @ mask
                terms = len(box) + bool(self.has[mask].any())
                options.append((gain / _PRICE_OF_A_COVARIATE**terms, box, mask))
            for _, box, mask in sorted(options, key=lambda option: -option[0]):
                if limit := self._judge(search, box, mask):
                    where = {axis.name: axis.condition(side) for axis, side in box.items()}
                    self._add(dict(sorted(where.items())), mask, limit)
                    break
            else:
                break
        return search.depth

    def _singles(self, search: BoxSearch, strict: Array) -> Iterator[tuple[Box, Array]]:
        """The rare boxes on one covariate, each with the scores that it is best for."""
        lenient = self.people * (1 - max(1 / _EDGE, 4 * self.total / self.with_level) * self.has)
        for axis in (axis for axis in search.axes if axis.name not in axis.sample.domains):
            lacking: Box = {axis: axis.only(axis.size)}
            if (mask := search.holds(lacking)).any() and self._judge(search, lacking, mask):
                yield lacking, strict
        for axis in search.axes:
            for side, scores in _sides(axis, search.codes[axis], strict, lenient):
                box, partial = {axis: side}, side.any() and not side[:-1].all()
                if partial and self._judge(search, box, search.holds(box)):
                    yield box, scores
                    break

    def _judge(self, search: BoxSearch, box: Box, mask: Array) -> float | None:
        """The upper limit on the box's chance of the level, if it is rare and no accident."""
        size, count = float(self.people @ mask), float(self.people @ (mask & self.has))
        new = float(self.people @ (mask & ~self.covered))
        if not new or count > self.threshold * size or not box:
            return None
        boxes, effect = search.log_boxes(box), self._design_effect(mask)
        surprise = (self.surprise + boxes) * effect
        # A box that is nearly an earlier one says nothing new, unless it is simpler to state.
        if len(box) == 1:
            new = size
        if self._evidence(new, count * new / size) < surprise:
            return None
        if len(box) > 1 and not all(self._tells(search, box, axis, size, count) for axis in box):
            return None
        limit = _upper_limit(count, size, surprise)
        if (limit_of_new := _upper_limit(count * new / size, new, surprise)) <= SURELY_RARE:
            return limit
        if new < LEAST_SHARE * self.total and boxes > log(_FEW_BOXES):
            return None
        return None if _VANISHING < self._trend(search, box, mask) <= limit_of_new else limit

    def _tells(self, search: BoxSearch, box: Box, axis: Axis, size: float, count: float) -> bool:
        """Whether one side of a box leaves out more of the level than a lucky cut would."""
        wider = search.holds({other: side for other, side in box.items() if other is not axis})
        rate = float(self.people @ (wider & self.has)) / float(self.people @ wider)
        luck = axis.log_sides(box[axis]) + log(len(search.axes))
        return count < rate * size and size * _divergence(count / size, rate) >= luck

    def _evidence(self, size: float, count: float) -> float:
        """The log of the likelihood ratio against one chance for everyone."""
        rate, rest = self.with_level / self.total, self.total - size
        outside = min(1.0, (self.with_level - count) / rest) if rest > 0 else rate
        return size * _divergence(count / size, rate) + rest * _divergence(outside, rate)

    def _trend(self, search: BoxSearch, box: Box, mask: Array) -> float:
        """The chance that the people outside the box would lead one to expect inside it.

        It can only explain a box away, as the low end of chances that are nowhere rare.
        """
        step = 1 + len(mask) // 20_000
        rows = np.flatnonzero(mask | (np.arange(len(mask)) % step == 0))
        ranks = {axis: _ranks(search.codes[axis][rows]) for axis in search.axes}
        curves = [ranks[axis] ** 2 for axis in box] + [prod(ranks[axis] for axis in box)]
        terms = np.array([np.ones(len(rows)), *ranks.values(), *curves]).T
        weights, has = (self.people * ~(mask | self.covered))[rows], self.has[rows]
        slopes, penalty = np.zeros(terms.shape[1]), np.eye(terms.shape[1]) / 2
        for _ in range(7):
            chances = 1 / (1 + np.exp(-(terms @ slopes).clip(-30, 30)))
            curvature = (terms.T * (weights * chances * (1 - chances))) @ terms + penalty
            gradient = terms.T @ (weights * (has - chances)) - penalty @ slopes
            slopes += np.linalg.solve(curvature, gradient)
        return float(np.average(chances, weights=(self.people * mask)[rows]))

    @cached_property
    def _correlation(self) -> float:
        """How alike two people of one cluster are in having the level."""
        assert self.finder.sample.clusters is not None
        clusters, rate = self.finder.sample.clusters[self.need.rows], self.with_level / self.total
        pairs = (np.bincount(clusters, self.people) ** 2).sum() - self.total
        spread = rate * (1 - rate)
        together = (np.bincount(clusters, self.people * (self.has - rate)) ** 2).sum()
        alike = (together - self.total * spread) / (pairs * spread) if pairs * spread else 1.0
        return float(np.clip(alike, 0, 1))

    def _design_effect(self, mask: Array) -> float:
        """How many of a box's people tell as much as one independent person."""
        if (clusters := self.finder.sample.clusters) is None:
            return 1.0
        sizes = np.bincount(clusters[self.need.rows], self.people * mask)
        return 1 + (float(sizes @ sizes / sizes.sum()) - 1) * self._correlation

    def _add(self, where: Where, mask: Array, limit: float, declared: bool = False) -> None:
        need, shares = self.need, self.finder.sample.shares[self.need.rows]
        counts = (round(self.people[mask].sum()), round(self.people[mask & self.has].sum()))
        share, treatment = float(shares @ mask / shares.sum()), dict([need.treatment])
        self.groups.append(
            (Group(where, treatment, *counts, limit, share, need.among, declared), mask)
        )
        self.covered |= mask


def _sides(
    axis: Axis, codes: Array, strict: Array, lenient: Array
) -> Iterator[tuple[Array, Array]]:
    """The best sides on one covariate, widest first, each with the scores that it is best for."""
    loose, tight = (np.bincount(codes, scores, axis.size + 1) for scores in (lenient, strict))
    # A column of a few levels has no edge to move: each level is rare or is not.
    for gains, scores in [(tight, strict)] if axis.values else [(loose, lenient), (tight, strict)]:
        wider = (side := axis.best_side(gains)).copy()
        if side.any() and not axis.values:
            # A range takes in the tails beyond it that gain too, so no model is left to guess them.
            first, last = np.flatnonzero(side)[[0, -1]]
            for tail in (slice(0, first), slice(last + 1, axis.size)):
                wider[tail] = loose[tail].sum() > 0
        if (wider != side).any():
            yield wider, lenient
        yield side, scores


def least_likely(need: Need, chances: Array, design: Design) -> Need | None:
    """Those whose cross-fitted chances are lowest, if they are a rare group.

    This finds a lack that follows a score of many covariates, which no box can describe. A model
    blurs its edge, so a few more may have the level where the model expects far more than that.
    """
    order = np.argsort(chances, kind="stable")
    people = design.people[need.rows]
    sizes, counts, expected = (np.cumsum((people * own)[order]) for own in (1, need.has, chances))
    rate = counts[-1] / sizes[-1]
    strict = min(hardly_ever(sizes[-1]), _EDGE * rate)
    for edge in (min(2 * _EDGE, rate / 5), strict):
        last = int((sizes * edge - counts).argmax())
        found = need.where(order[: last + 1])
        size = design.effective(found.rows, np.zeros_like(found.rows), 1).units[0]
        surprise = log(_PREFIXES / (1 - LEVEL))
        limit = _upper_limit(counts[last] / sizes[last] * size, size, surprise)
        most = _EDGE if edge == strict else min(SURELY_RARE, expected[last] / sizes[last] / 2)
        if sizes[last] >= LEAST_SHARE * sizes[-1] and limit <= min(most, rate / 4):
            return found
    return None


def _says_as_much(wider: Group, part: Group) -> bool:
    """Whether chance alone could leave the few who have the level outside this part."""
    rest, outside = 1 - part.people / wider.people, wider.with_level - part.with_level
    return len(wider.where) < len(part.where) and bool(rest**outside > _BY_CHANCE)


def _ranks(codes: Array) -> Array:
    """From -1 to 1."""
    sizes = np.bincount(codes)
    ranks: Array = ((2 * sizes.cumsum() - sizes) / len(codes) - 1)[codes]
    return ranks


def _divergence(rate: float, chance: float) -> float:
    """Kullback and Leibler's, between two coins."""
    return sum(p * log(p / q) for p, q in ((rate, chance), (1 - rate, 1 - chance)) if p > 0)


def _upper_limit(count: float, people: float, surprise: float) -> float:
    """The mean chance above which so few has a probability under exp(-surprise).

    This is Chernoff's bound, which holds though the people's chances differ. With a count of 0 it
    is the exact binomial limit.
    """
    low, high = count / people, 1.0
    for _ in range(50):
        middle = (low + high) / 2
        likely = people * _divergence(count / people, middle) < surprise
        low, high = (middle, high) if likely else (low, middle)
    return high
