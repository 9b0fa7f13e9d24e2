"""How people were drawn, and so how far an estimate may lie from the truth.

An estimate is a value with an influence function, whose moments give a score interval: the limit
is the point from which the estimate lies z standard errors away, where the variance is the one
that would hold at that point. For one proportion, this is close to Wilson's interval.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np

from posverify.decide.sampled import LEVEL, Bounds, Estimate, Interval
from posverify.decide.violations import tidy
from posverify.models.sample import Sample
from posverify.models.table import Array

#: The normal quantile for `LEVEL`.
Z = 1.959963984540054


class Sizes(NamedTuple):
    """For each stratum, Kish's effective number of people, and that of independent units."""

    people: Array
    units: Array


class Unseen(NamedTuple):
    """What a sample's own spread does not show. It adds up over the strata of a formula."""

    #: The variance within strata of one person, or of one cluster.
    variance: float = 0.0
    #: One more person in a stratum could raise or lower the estimate by some step. These are the
    #: sums of the steps' squares and cubes.
    rise2: float = 0.0
    rise3: float = 0.0
    fall2: float = 0.0
    fall3: float = 0.0

    @classmethod
    def of(cls, sizes: Sizes, rises: Array, falls: Array, variances: Array) -> Unseen:
        """For strata of these sizes, which can move the estimate by at most so much each."""
        people, units = sizes
        room = (people > 0) / (people + Z * Z)
        up, down = rises * room, falls * room
        alone = variances @ ((people > 0) * (2 - units).clip(0, 1) / people.clip(1))
        return cls(*map(float, (alone, up @ up, (up * up) @ up, down @ down, (down * down) @ down)))

    @classmethod
    def of_one(cls, people: float, rise: float, fall: float) -> Unseen:
        up, down = (max(0.0, step) / (people + Z * Z) for step in (rise, fall))
        return cls(0.0, up**2, up**3, down**2, down**3)

    def plus(self, other: Unseen) -> Unseen:
        return Unseen(*[ours + theirs for ours, theirs in zip(self, other, strict=True)])

    def inflated(self, effect: float) -> Unseen:
        """The same where so many people count as one."""
        powers = zip(self, (0, 2, 3, 2, 3), strict=True)
        return Unseen(*[part * effect**power for part, power in powers])

    def negated(self) -> Unseen:
        return Unseen(self.variance, self.fall2, self.fall3, self.rise2, self.rise3)


class End(NamedTuple):
    """An estimate, or one end of some bounds."""

    value: float
    #: For each row, the derivative of the value by that row's share of the population.
    influence: Array
    unseen: Unseen

    def minus(self, other: End) -> End:
        unseen = self.unseen.plus(other.unseen.negated())
        return End(self.value - other.value, self.influence - other.influence, unseen)


#: The lower end and the upper. They are one object where the value is identified.
Ends = tuple[End, End]


def contrasted(parts: Sequence[Ends]) -> Ends:
    """The first less the second, if there are two."""
    if len(parts) == 1:
        return parts[0]
    (low, high), (least, most) = parts
    lowest = low.minus(most)
    return lowest, lowest if low is high and least is most else high.minus(least)


def unbiased(people: Array) -> Array:
    """Residuals from the mean of so few people are too small by this factor."""
    return np.asarray(np.sqrt(1 + 1 / np.maximum(people - 1, 1)))


def _kish(totals: Array, squares: Array) -> Array:
    return np.asarray(totals * totals / np.where(squares > 0, squares, 1))


@dataclass(frozen=True, eq=False)
class Units:
    """Independent units that spread over rows: clusters, or people who are split in two."""

    unit: Array
    row: Array
    share: Array
    #: How many units each number stands for.
    times: Array


@dataclass(frozen=True, eq=False)
class Design:
    """Arrays over the rows of a sample, or over the cells that they are merged into."""

    shares: Array
    people: Array
    #: The sums of the squares and the cubes of single people's shares.
    squares: Array
    cubes: Array
    units: Units | None = None
    clusters: int | None = None

    @classmethod
    def of(cls, sample: Sample) -> Design:
        shares, people = sample.shares, sample.people
        each = shares / people
        design = cls(shares, people, shares * each, shares * each * each)
        if sample.clusters is None:
            return design
        names, unit = np.unique(sample.clusters, return_inverse=True)
        units = Units(unit, np.arange(len(unit)), shares, np.ones(len(names)))
        return replace(design, units=units, clusters=len(names))

    def split(self, upper: Array) -> Design:
        """Each row as two, all the lower parts first. `upper` is the part for the second."""
        parts, rows = np.concatenate([1 - upper, upper]), np.arange(len(upper))
        whole = self.units or Units(rows, rows, self.shares / self.people, self.people)
        row = np.concatenate([whole.row, whole.row + len(upper)])
        units = Units(
            np.tile(whole.unit, 2), row, np.tile(whole.share, 2) * parts[row], whole.times
        )
        shares, people, squares, cubes = np.tile(self.sums, 2) * parts
        return Design(shares, people, squares, cubes, units, self.clusters)

    def merged(self, cells: Array) -> Design:
        """The design of the cells into which the rows are numbered."""
        units = self.units and replace(self.units, row=cells[self.units.row])
        shares, people, squares, cubes = (np.bincount(cells, column) for column in self.sums)
        return Design(shares, people, squares, cubes, units, self.clusters)

    @property
    def sums(self) -> tuple[Array, ...]:
        return self.shares, self.people, self.squares, self.cubes

    def effective(self, rows: Array, strata: Array, count: int) -> Sizes:
        """The sizes of the strata of some rows."""
        totals = np.bincount(strata, self.shares[rows], count)
        people = _kish(totals, np.bincount(strata, self.squares[rows], count))
        if not (self.clusters and (units := self.units)):
            return Sizes(people, people)
        stratum = np.full(len(self.shares), -1)
        stratum[rows] = strata
        inside = (stratum := stratum[units.row]) >= 0
        pairs, pair = np.unique(units.unit[inside] * count + stratum[inside], return_inverse=True)
        squares = np.bincount(pairs % count, np.bincount(pair, units.share[inside]) ** 2, count)
        return Sizes(people, _kish(totals, squares))

    def size(self, rows: Array) -> float:
        """The effective number of people in the rows at these positions."""
        return float(_kish(self.shares[rows].sum(), self.squares[rows].sum()))

    def anything(self, possible: Bounds) -> Ends:
        """The ends of a value of which nothing is known."""
        low, high = (End(end, np.zeros(len(self.shares)), Unseen()) for end in possible)
        return low, high

    def _independent(self, influence: Array) -> tuple[Array, Array, Array]:
        """The influence of each independent unit, and the weights of its square and its cube."""
        if not (units := self.units):
            return influence, self.squares, self.cubes
        totals = np.bincount(units.unit, units.share * influence[units.row], len(units.times))
        return totals, units.times, units.times

    def moments(self, influence: Array) -> tuple[float, float]:
        """The variance and the third cumulant of an estimate."""
        own, squares, cubes = self._independent(influence)
        second = own * own
        return float(squares @ second), float(cubes @ (second * own))

    def correlation(self, *ends: End) -> float:
        (ours, squares, _), (theirs, _, _) = (self._independent(end.influence) for end in ends)
        first, second = (end.unseen.variance + end.unseen.rise2 for end in ends)
        scale = (squares @ (ours * ours) + first) * (squares @ (theirs * theirs) + second)
        return float(squares @ (ours * theirs) / sqrt(scale)) if scale > 0 else 0.0

    @cached_property
    def _quantile(self) -> float:
        if not self.clusters:
            return Z
        from scipy.special import stdtrit

        freedom = self.clusters - 1
        return float(stdtrit(freedom, (1 + LEVEL) / 2)) * sqrt(self.clusters / freedom)

    def interval(self, ends: Ends, possible: Bounds) -> Interval:
        """From below the lower end to above the upper, within what is possible."""
        if self.clusters == 1:
            return Interval(*possible)
        low, high = ends
        below, above = self._margin(-low.influence, low.unseen.negated()), self._margin(*high[1:])
        least, most = possible
        # A plug-in value can lie outside what is possible. Its margin then starts from the edge.
        start, stop = (min(most, max(least, end.value)) for end in ends)
        return Interval(tidy(max(least, start - below)), tidy(min(most, stop + above)))

    def _margin(self, influence: Array, unseen: Unseen) -> float:
        """The d for which d² = z² (variance + d growth), as the variance grows on the way up."""
        variance, third = self.moments(influence)
        if self.clusters:
            # People count for less by the design effect that the clusters show, never for more.
            alone, skew = replace(self, units=None).moments(influence)
            effect = max(1.0, variance / alone) if alone else 1.0
            third, unseen = max(third, skew * effect**2), unseen.inflated(effect)
        variance, square = variance + unseen.variance, self._quantile**2
        growth = max(0.0, third + unseen.rise3) / (variance + unseen.rise2 or 1)
        half = square * growth / 2
        return half + sqrt(half * half + square * variance)


class Chance(NamedTuple):
    """One side of a ratio."""

    bounds: Bounds
    interval: Interval
    ends: Ends


def ratios(design: Design, sides: Iterable[Chance], point: bool) -> dict[str, Any]:
    """The risk ratio and the odds ratio, with limits from those of the two chances (MOVER)."""
    top, bottom = sides
    down = design.correlation(top.ends[0], bottom.ends[1])
    same = top.ends[0] is top.ends[1] and bottom.ends[0] is bottom.ends[1]
    up = down if same else design.correlation(top.ends[1], bottom.ends[0])
    found, wide = {}, [side.interval.around(side.bounds) for side in (top, bottom)]
    for name, scale in (("ratio", float), ("odds_ratio", _odds)):
        (a, b), (c, d) = (map(scale, side.bounds) for side in (top, bottom))
        (a0, b0), (c0, d0) = (map(scale, (interval.low, interval.high)) for interval in wide)
        low, high = _over(a, d, 0.0), _over(b, c, inf)
        limits = _least_ratio(a, a0, d, d0, down), _over(1, _least_ratio(c, c0, b, b0, up), inf)
        interval = Interval(tidy(min(low, limits[0])), tidy(max(high, limits[1])))
        estimate = tidy(low) if point and low == high < inf else None
        found[name] = Estimate(estimate, (tidy(low), tidy(high)), interval)
    return found


def _odds(chance: float) -> float:
    return _over(chance, 1 - chance, inf)


def _over(top: float, bottom: float, undefined: float) -> float:
    if top == bottom and top in (0, inf):
        return undefined
    return top / bottom if bottom > 0 else inf


def _least_ratio(top: float, least: float, bottom: float, most: float, correlation: float) -> float:
    """The R at which the lower limit of top - R bottom is 0."""
    if least <= 0 or most == inf or top == inf:
        return _over(least, most, 0.0)
    middle = top * bottom - correlation * (top - least) * (most - bottom)
    first, last = most * (2 * bottom - most), least * (2 * top - least)
    return _over(last, middle + sqrt(max(0.0, middle * middle - first * last)), 0.0)
