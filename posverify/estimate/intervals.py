"""A confidence interval for each effect, mean and contrast, around its estimate or its bounds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from posverify.decide.effect import Effect
from posverify.decide.routes import Route
from posverify.decide.sampled import Bounds, Estimate, Interval
from posverify.errors import TooLarge
from posverify.estimate.design import Chance, Ends, difference, ratios
from posverify.estimate.influence import Influences
from posverify.estimate.quantities import Quantity, Side, stratifier

#: The influence functions of at most this many numbers are kept for later contrasts.
_REMEMBERED = 20_000_000
FORCED_RATIO = Estimate(1.0, (1.0, 1.0), Interval(1.0, 1.0))


def possible(sides: Sequence[Side]) -> Bounds:
    least, most = sides[0].possible
    return (least, most) if len(sides) == 1 else (least - most, most - least)


def around(interval: Interval, bounds: Bounds) -> Interval:
    return Interval(min(interval.low, bounds[0]), max(interval.high, bounds[1]))


def negated(interval: Interval) -> Interval:
    return Interval(-interval.high + 0.0, -interval.low + 0.0)


@dataclass(frozen=True, eq=False)
class Intervals:
    influences: Influences
    #: The routes that hold whatever cells are empty, for an effect whose own does not.
    sturdy: Callable[[Effect], Sequence[Route]]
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
            sloped = own and self._sloped(own, (side,))
            options = [sloped] if sloped else [self._ends(side, r) for r in self._routes(side)]
            design = self.influences.cells.design
            found = [(ends, design.interval(ends, side.possible)) for ends in options]
            self._sides[key] = min(found, key=lambda one: one[1].high - one[1].low)
        return self._sides[key]

    def _routes(self, side: Side) -> Sequence[Route | None]:
        first, *others = {effect.source for effect in side.effects}
        if first is None and not others:
            return [None]
        # A formula made cell by cell takes what was not seen for impossible.
        if first and not others and first.name != "cell-by-cell":
            return [first]
        return self.sturdy(side.effects[0])

    def _ends(self, side: Side, route: Route | None) -> Ends:
        try:
            return self.influences.ends(side, route) if route else self.influences.anything(side)
        except TooLarge:
            return self.influences.anything(side)

    def _sloped(self, answer: Effect | Quantity, sides: Sequence[Side]) -> Ends | None:
        """The ends of bounds that came from a linear program."""
        if not (slopes := answer.ends and answer.ends.slopes()):
            return None
        least, most = sides[0].possible
        low, high = (
            self.influences.sloped(end, own, most - least)
            for end, own in zip(answer.bounds, slopes, strict=True)
        )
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
            ends = self._sloped(contrast, sides) or difference(ours, theirs)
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
                ends = self._sloped(part, sides) or self._in_part(part)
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
