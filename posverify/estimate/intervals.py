"""A confidence interval for each effect, mean and contrast, around its estimate or its bounds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from posverify.bounds import Bounds as Programs
from posverify.deadline import Deadline
from posverify.decide.choice import Choices
from posverify.decide.effect import Effect
from posverify.decide.routes import Route
from posverify.decide.sampled import Bounds, Estimate, Interval, Slope
from posverify.decide.violations import Setting
from posverify.decide.weighted import WeightedRoute, arm_of, as_followed, routes_for
from posverify.derive.reduce import without_values
from posverify.errors import TooLarge
from posverify.estimate.design import Chance, Ends, difference, ratios
from posverify.estimate.influence import Influences
from posverify.estimate.quantities import Quantity, Side, stratifier
from posverify.estimate.tightest import objective_for
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.language.split import split
from posverify.models.table import Table

#: The influence functions of at most this many numbers are kept for later contrasts.
_REMEMBERED = 20_000_000
_BY_CELLS = ("cell-by-cell", "term by term")
FORCED_RATIO = Estimate(1.0, (1.0, 1.0), Interval(1.0, 1.0))


def possible(sides: Sequence[Side]) -> Bounds:
    least, most = sides[0].possible
    return (least, most) if len(sides) == 1 else (least - most, most - least)


def around(interval: Interval, bounds: Bounds) -> Interval:
    return Interval(min(interval.low, bounds[0]), max(interval.high, bounds[1]))


def negated(interval: Interval) -> Interval:
    return Interval(-interval.high + 0.0, -interval.low + 0.0)


@dataclass(frozen=True, eq=False)
class Sturdy:
    """Bounds that hold whichever empty cells are so by chance.

    A formula that is made cell by cell takes them all for impossible, so it can give no interval.
    """

    graph: Graph
    table: Table
    deadline: Deadline
    monotone: Sequence[tuple[str, str]]
    impossible: Sequence[Setting]

    _known: dict[Query, tuple[list[Route], Programs]] = field(default_factory=dict)

    def routes(self, cell: Query) -> Sequence[Route]:
        if type(cell) is Query:
            return self._ordinary(cell)[0]
        followed = WeightedRoute.of(
            self.table, self.deadline, as_followed(split(self.graph, arm_of(cell)))
        )
        return [*islice(routes_for(self.graph, cell, self.table, self.deadline), 1), followed]

    def programs(self, side: Side) -> tuple[Bounds, Sequence[Sequence[Slope]]] | None:
        programs = self._ordinary(side.effects[0].cell.ordinary)[1]
        objective = objective_for([side], programs)
        ends = None if objective is None else programs.ends(objective)
        if not (ends and ends.limits and (slopes := ends.slopes())):
            return None
        return (float(ends.limits[0]), float(ends.limits[1])), slopes

    def _ordinary(self, cell: Query) -> tuple[list[Route], Programs]:
        if (query := without_values(cell)) not in self._known:
            choice = Choices(self.graph, self.table, self.deadline)[query]
            # The programs only narrow an interval, so they must leave time for the rest.
            short = Deadline(min(1.0, self.deadline.remaining / 4))
            programs = Programs(
                self.graph, query, self.table, short, self.monotone, self.impossible
            )
            routes = [*choice.adjustments[:1], *choice.formulas[:1], choice.consistency]
            self._known[query] = routes, programs
        return self._known[query]


@dataclass(frozen=True, eq=False)
class Intervals:
    influences: Influences
    sturdy: Sturdy
    _sides: dict[object, tuple[Ends, Interval]] = field(default_factory=dict)
    _contrasts: dict[tuple[Side, ...], Interval] = field(default_factory=dict)

    def of_side(self, side: Side, answer: Effect | Quantity) -> Interval:
        return around(self._side(side, answer)[1], answer.bounds)

    def _side(self, side: Side, answer: Effect | Quantity | None = None) -> tuple[Ends, Interval]:
        first = side.effects[0]
        if (key := (first, side.scores is None)) not in self._sides:
            if len(self._sides) * len(self.influences.cells) > _REMEMBERED:
                # Levels past the first dozen are contrasted with the first alone, so keep those.
                for old in list(self._sides)[len(self._sides) // 2 :]:
                    del self._sides[old]
            own = answer or (first if side.scores is None else None)
            options = [self._tightened(ends, own, side) for ends in self._options(side, own)]
            design = self.influences.cells.design
            found = [(ends, design.interval(ends, side.possible)) for ends in options]
            self._sides[key] = min(found, key=lambda one: one[1].high - one[1].low)
        return self._sides[key]

    def _options(self, side: Side, answer: Effect | Quantity | None) -> Iterator[Ends]:
        first, *others = {effect.source for effect in side.effects}
        if not others and not (first and first.name in _BY_CELLS):
            yield self._ends(side, first)
            return
        yield from (self._ends(side, route) for route in self.sturdy.routes(side.effects[0].cell))
        if not (answer and answer.ends) and (found := self.sturdy.programs(side)):
            yield self._sloped(*found, side)

    def _ends(self, side: Side, route: Route | None) -> Ends:
        try:
            return self.influences.ends(side, route) if route else self.influences.anything(side)
        except TooLarge:
            return self.influences.anything(side)

    def _tightened(self, ends: Ends, answer: Effect | Quantity | None, side: Side) -> Ends:
        """Where a linear program moved an end inwards, that end follows its dual solution."""
        if not (answer and answer.ends):
            return ends
        (low, high), rounding = answer.bounds, 1e-9 * (side.possible[1] - side.possible[0])
        raised, lowered = low > ends[0].value + rounding, high < ends[1].value - rounding
        if not (slopes := (raised or lowered) and answer.ends.slopes()):
            return ends
        sloped = self._sloped(answer.bounds, slopes, side)
        return sloped[0] if raised else ends[0], sloped[1] if lowered else ends[1]

    def _sloped(self, bounds: Bounds, slopes: Sequence[Sequence[Slope]], side: Side) -> Ends:
        width = side.possible[1] - side.possible[0]
        low, high = map(self.influences.sloped, bounds, slopes, (width, width))
        return low, high

    def of_contrast(self, contrast: Quantity) -> dict[str, Any]:
        """The fields to set."""
        design, sides = self.influences.cells.design, contrast.sides
        found: dict[str, Any] = {}
        (ours, first), (theirs, second) = map(self._side, sides)
        if contrast.forced:
            found["interval"] = Interval(0.0, 0.0)
        elif reverse := self._contrasts.get(sides[::-1]):
            found["interval"] = around(negated(reverse), contrast.bounds)
        else:
            ends = self._tightened(difference(ours, theirs), contrast, sides[0])
            found["interval"] = around(design.interval(ends, possible(sides)), contrast.bounds)
        self._contrasts[sides] = found["interval"]
        if sides[0].scores is None:
            top, bottom = (
                Chance(side.effects[0].bounds, around(interval, side.effects[0].bounds), ends)
                for side, interval, ends in zip(sides, (first, second), (ours, theirs), strict=True)
            )
            point = all(side.effects[0].verdict == "identified" for side in sides)
            both = ratios(design, top, bottom, point)
            if contrast.forced:
                both = (FORCED_RATIO, FORCED_RATIO)
            found["ratio"], found["odds_ratio"] = both
        for name in ("treated", "overlap", "compliers"):
            if not (part := getattr(contrast, name)):
                continue
            if name == "overlap" and part.share == 1 and part.bounds == contrast.bounds:
                interval = found["interval"]
            else:
                ends = self._tightened(self._in_part(part), part, sides[0])
                interval = around(design.interval(ends, possible(sides)), part.bounds)
            found[name] = replace(part, interval=interval)
        return found

    def _in_part(self, part: Quantity) -> Ends:
        """A contrast among the treated, or in the strata in which the sample has both levels."""
        influences, sides = self.influences, part.sides
        if part.population == "compliers" or not (route := stratifier(sides)):
            return difference(*map(influences.anything, sides))
        if part.population == "treated":
            return difference(*(influences.adjusted(side, route, part.do) for side in sides))
        both = np.logical_and(*(influences.supported(side, route) for side in sides))
        return difference(*(influences.adjusted(side, route, among=both) for side in sides))
