"""A confidence interval for each effect, mean and contrast, around its estimate or its bounds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from posverify.bounds import Bounds as Programs
from posverify.deadline import Deadline
from posverify.decide.choice import Choices
from posverify.decide.routes import BY_CELLS, Route
from posverify.decide.sampled import Estimate, Interval
from posverify.decide.violations import Setting
from posverify.derive.reduce import without_values
from posverify.estimate.design import Chance, Ends, contrasted, ratios
from posverify.estimate.influence import Influences
from posverify.estimate.quantities import Answer, Quantity, Side, difference, sides_of, stratifier
from posverify.estimate.tightest import objective_for
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.language.terms import Symbol
from posverify.models.table import Table

#: The influence functions of at most this many numbers are kept for later contrasts.
_REMEMBERED = 20_000_000
_FORCED_RATIO = Estimate(1.0, (1.0, 1.0), Interval(1.0, 1.0))


class Sturdy:
    """Bounds that hold whichever empty cells are so by chance.

    A formula that is made cell by cell takes them all for impossible, so it can give no interval.
    """

    def __init__(
        self,
        graph: Graph,
        table: Table,
        deadline: Deadline,
        monotone: Sequence[tuple[str, str]],
        impossible: Sequence[Setting],
    ) -> None:
        def programs(query: Query) -> Programs:
            # They only narrow an interval, so they must leave time for the rest.
            short = Deadline(min(1.0, deadline.remaining / 4))
            return Programs(graph, query, table, short, monotone, impossible)

        self._choices, self._programs = Choices(graph, table, deadline), cache(programs)

    def routes(self, side: Side) -> Sequence[Route]:
        cell = side.cell
        if side.scores is not None:
            # The cells of a treatment's natural value each have their own formulas.
            cell = replace(cell, outcome=tuple(map(Symbol, cell.outcomes)))
        choice = self._choices[cell]
        return [*choice.adjustments[:1], *choice.formulas[:1], choice.consistency]

    def ends(self, side: Side) -> Any:
        programs = self._programs(without_values(side.cell.ordinary))
        objective = objective_for([side], programs)
        return None if objective is None else programs.ends(objective)


@dataclass(frozen=True, eq=False)
class Intervals:
    influences: Influences
    sturdy: Sturdy
    _sides: dict[object, tuple[Ends, Interval]] = field(default_factory=dict)
    _contrasts: dict[tuple[Side, ...], Interval] = field(default_factory=dict)

    def fields(self, answer: Answer) -> dict[str, Any]:
        """The fields to set."""
        if isinstance(answer, Quantity) and answer.versus is not None:
            return self._of_contrast(answer)
        return {"interval": self._side(sides_of(answer)[0], answer)[1].around(answer.bounds)}

    def _side(self, side: Side, answer: Answer | None = None) -> tuple[Ends, Interval]:
        if side.key not in self._sides:
            if len(self._sides) * len(self.influences.cells) > _REMEMBERED:
                # Levels past the first dozen are contrasted with the first alone, so keep those.
                for old in list(self._sides)[len(self._sides) // 2 :]:
                    del self._sides[old]
            own = answer or (side.effects[0] if side.scores is None else None)
            options = [self._tightened(ends, own, side) for ends in self._options(side, own)]
            design = self.influences.cells.design
            found = [(ends, design.interval(ends, side.possible)) for ends in options]
            self._sides[side.key] = min(found, key=lambda one: one[1].high - one[1].low)
        return self._sides[side.key]

    def _options(self, side: Side, answer: Answer | None) -> Iterator[Ends]:
        first, *others = {effect.source for effect in side.effects}
        if not others and not (first and first.name in BY_CELLS):
            yield self.influences.ends(side, first)
            return
        yield from (self.influences.ends(side, route) for route in self.sturdy.routes(side))
        ends = None if answer and answer.ends else self.sturdy.ends(side)
        if ends and ends.limits and (slopes := ends.slopes()):
            yield self.influences.sloped(side, ends.limits, slopes)

    def _tightened(self, ends: Ends, answer: Answer | None, side: Side) -> Ends:
        """Where a linear program moved an end inwards, that end follows its dual solution."""
        if not (answer and answer.ends):
            return ends
        (low, high), rounding = answer.bounds, 1e-9 * (side.possible[1] - side.possible[0])
        raised, lowered = low > ends[0].value + rounding, high < ends[1].value - rounding
        if not (slopes := (raised or lowered) and answer.ends.slopes()):
            return ends
        sloped = self.influences.sloped(side, answer.bounds, slopes)
        return sloped[0] if raised else ends[0], sloped[1] if lowered else ends[1]

    def _of_difference(self, contrast: Quantity, parts: Sequence[Ends]) -> Interval:
        ends = self._tightened(contrasted(parts), contrast, contrast.sides[0])
        possible = difference([side.possible for side in contrast.sides])
        return self.influences.cells.design.interval(ends, possible).around(contrast.bounds)

    def _of_contrast(self, contrast: Quantity) -> dict[str, Any]:
        sides = contrast.sides
        parts, intervals = zip(*map(self._side, sides), strict=True)
        if contrast.forced:
            whole = Interval(0.0, 0.0)
        elif reverse := self._contrasts.get(sides[::-1]):
            whole = Interval(0.0 - reverse.high, 0.0 - reverse.low).around(contrast.bounds)
        else:
            whole = self._contrasts[sides] = self._of_difference(contrast, parts)
        found: dict[str, Any] = {"interval": whole}
        if sides[0].scores is None:
            chances = map(Chance, [side.effects[0].bounds for side in sides], intervals, parts)
            point = all(side.effects[0].verdict == "identified" for side in sides)
            both = ratios(self.influences.cells.design, chances, point)
            found |= dict.fromkeys(both, _FORCED_RATIO) if contrast.forced else both
        for part in filter(None, (contrast.treated, contrast.overlap, contrast.compliers)):
            same = part is contrast.overlap and part.share == 1 and part.bounds == contrast.bounds
            interval = whole if same else self._of_difference(part, self._in_part(part))
            found[part.population] = replace(part, interval=interval)
        return found

    def _in_part(self, part: Quantity) -> list[Ends]:
        """Each side among the treated, or in the strata in which the sample has both levels."""
        influences, sides = self.influences, part.sides
        if part.population == "compliers" or not (route := stratifier(sides)):
            return [influences.ends(side, None) for side in sides]
        if part.population == "treated":
            return [influences.adjusted(side, route, part.do) for side in sides]
        both = np.logical_and(*(influences.supported(side, route) for side in sides))
        return [influences.adjusted(side, route, among=both) for side in sides]
