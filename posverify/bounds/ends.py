"""Both ends of an objective, each with a dual solution and, where one is found, a model."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from flint import fmpq

from posverify.bounds.absorb import Absorbed
from posverify.bounds.diagram import Event
from posverify.bounds.expansion import Expansion, combined
from posverify.bounds.fit import FittedTable
from posverify.bounds.objective import Objective
from posverify.bounds.program import ALWAYS, Constraint, Mixture, Polynomial
from posverify.bounds.search import EndSearch, Point, value_at
from posverify.bounds.simplex import ONE, ZERO
from posverify.deadline import Deadline
from posverify.decide.sampled import Slope
from posverify.errors import TooLarge
from posverify.remembering import remembered

_MOST_ROUNDS = 40
_CERTAIN = {ALWAYS: ONE}


@dataclass(frozen=True, eq=False)
class ProvedEnd:
    """The upper end of an objective. The lower end is that of its negative."""

    limit: fmpq | None = None
    multipliers: Mapping[Constraint, fmpq] | None = None
    #: The solution that goes with the multipliers. With several districts it is no model.
    mixture: Mixture | None = None
    reached: fmpq | None = None
    point: Point | None = None


class Programs:
    """The linear programs of one graph and one distribution."""

    def __init__(self, fitted: FittedTable, absorbed: Absorbed, deadline: Deadline) -> None:
        self.fitted, self.absorbed = fitted, absorbed
        self.expansion = Expansion(fitted.known, deadline)
        #: For the slopes, which are asked for once the searches are over.
        self.paths = Expansion(fitted.known, Deadline(), substitute=False)
        self.search = EndSearch(fitted.known, fitted.base, deadline)

    def to_dict(self) -> dict[str, Any]:
        """What the evidence for all the ends has in common."""
        responses = self.fitted.known.responses
        return {
            "order": list(responses.order),
            "absorbed": list(map(list, self.absorbed)),
            "responses": [[name, responses.setting(r)] for r, name in enumerate(responses.names)],
            "fit": [[str(p), _written(event)] for event, p in self.fitted.moved.items()],
        }

    @remembered
    def ratio(self, objective: Objective) -> tuple[Polynomial, Polynomial]:
        """The objective as one polynomial over another."""
        if any(objective.treatments.intersection(first) for first in self.absorbed):
            raise TooLarge("the effect sets a variable that stands for a latent in the programs")
        tops, bottoms = [], []
        for top, bottom in (map(self.expansion.polynomial, ratio) for ratio in objective.ratios):
            known = bottom.keys() == {ALWAYS}
            tops.append((1 / bottom[ALWAYS] if known else ONE, top))
            bottoms.append(_CERTAIN if known else bottom)
        if any(bottom != bottoms[0] for bottom in bottoms):
            raise TooLarge("the conditioning events differ, and their chances are not known")
        return combined(tops), bottoms[0]

    def value(self, objective: Objective, point: Point) -> fmpq | None:
        """The objective in a point's model. Raises `TooLarge` if only that model can tell."""
        top, bottom = self.ratio(objective)
        for event in (event for event in (*top, *bottom) if len(event) > 1):
            for district, part in self.fitted.known.parts(event).items():
                if point[district].spans_blocks(part):
                    raise TooLarge("the model couples blocks that the point keeps apart")
        return ratio_at(point, top, bottom)

    def greatest(self, sign: int, objective: Objective, with_model: bool) -> ProvedEnd:
        """The upper end of the objective times `sign`."""
        top, bottom = self.ratio(objective)
        top, point = combined([(sign * ONE, top)]), self.search.base
        moving = self.fitted.known.moving([*top, *bottom])
        try:
            end = self._limit(top, bottom)
        except TooLarge:
            if not with_model or len(moving) < 2:
                raise
            end = ProvedEnd()
        if end.mixture and with_model:
            point = {**point, **{own: self.search.share(end.mixture, own) for own in moving}}
            if len(moving) < 2:
                return replace(end, reached=end.limit, point=point)
        return self._reached(end, top, bottom, point) if with_model else end

    def _limit(self, top: Polynomial, bottom: Polynomial) -> ProvedEnd:
        """A ratio is at most t if `top - t * bottom` is never positive (Dinkelbach's method)."""
        if bottom is _CERTAIN:
            best = self.search.limit(top)
            return ProvedEnd(best.value, best.multipliers, best.mixture)
        mixture = self.search.limit(dict.fromkeys(top, ZERO) | bottom).mixture
        for _ in range(_MOST_ROUNDS):
            if (below := mixture.value(bottom)) <= 0:
                break
            value = mixture.value(top) / below
            if (best := self.search.limit(_gap(top, bottom, value))).value <= 0:
                return ProvedEnd(value, best.multipliers, mixture)
            mixture = best.mixture
        raise TooLarge("the conditioning event may be impossible")

    def _reached(
        self, end: ProvedEnd, top: Polynomial, bottom: Polynomial, point: Point
    ) -> ProvedEnd:
        """The end with a model, improved from `point` until it reaches the limit or stalls."""
        if not value_at(point, bottom):
            point = self.search.improved(dict.fromkeys(top, ZERO) | bottom, self.search.base)
        for _ in range(_MOST_ROUNDS):
            value = ratio_at(point, top, bottom)
            if value is None or (end.reached is not None and value <= end.reached):
                break
            end = replace(end, reached=value, point=point)
            if value == end.limit:
                break
            point = self.search.improved(_gap(top, bottom, value), point)
        return end


@dataclass(frozen=True, eq=False)
class Ends:
    """The evidence for an objective's bounds. `posverify.kernel.bounds` checks it."""

    programs: Programs
    objective: Objective
    #: The upper ends of the objective's negative, and of the objective.
    low: ProvedEnd
    high: ProvedEnd
    #: The upper end of the negated chance of the condition, if that is below zero.
    possible: ProvedEnd | None

    @property
    def limits(self) -> tuple[fmpq, fmpq] | None:
        low, high = self.low.limit, self.high.limit
        return None if low is None or high is None else (-low, high)

    @property
    def reached(self) -> tuple[fmpq, fmpq] | None:
        low, high = self.low.reached, self.high.reached
        return None if low is None or high is None else (min(-low, high), max(-low, high))

    def within(self, bounds: tuple[float, float]) -> Ends | None:
        """These ends, with a model that lies outside a range moved to its edge."""
        assert self.reached
        least, most = (fmpq(*Fraction(str(end)).as_integer_ratio()) for end in bounds)
        low, high = self.low, self.high
        if least >= self.reached[1] or most <= self.reached[0]:
            return None
        if self.reached[0] < least:
            low = replace(low, reached=-least, point=self._between(least))
        if most < self.reached[1]:
            high = replace(high, reached=most, point=self._between(most))
        return replace(self, low=low, high=high) if low.point and high.point else None

    def _between(self, value: fmpq) -> Point | None:
        """A blend of the two models that has this value, if they differ in one district."""
        first, second = self.low.point, self.high.point
        assert first and second
        district, *others = [own for own in first if first[own] is not second[own]]
        top, bottom = self.programs.ratio(self.objective)
        below, above = (value_at(p, _gap(top, bottom, value)) for p in (first, second))
        blend = first[district].blended(second[district], below / (below - above))
        return {**first, district: blend} if blend and not others else None

    def slopes(self) -> tuple[list[Slope], list[Slope]] | None:
        """How each end moves with the table's conditionals."""
        from posverify.bounds.slopes import slopes

        with suppress(TooLarge):
            return slopes(self, -1), slopes(self, 1)
        return None

    def to_dict(self, limits: bool = True) -> dict[str, Any]:
        """Responses are numbered as in `programs.to_dict()`. Without `limits`, only the models."""
        count = len(self.programs.fitted.known.responses.names)

        def model(point: Point) -> list[Any]:
            latents = [block for mixture in point.values() for block in mixture.written]
            unread = set(range(count)).difference(*(mixture.block_of for mixture in point.values()))
            return [*latents, [["1", [[response, 0] for response in sorted(unread)]]]]

        def end(own: ProvedEnd) -> dict[str, Any]:
            own = own if limits else ProvedEnd(point=own.point)
            dual = (own.multipliers or {}).items()
            return {
                "limit": None if own.limit is None else str(own.limit),
                "dual": [[str(y), _written(event), _written(side)] for (event, side), y in dual],
                "model": own.point and model(own.point),
            }

        possible = end(self.possible) if self.possible and limits else None
        return {"low": end(self.low), "high": end(self.high), "possible": possible}


def _gap(top: Polynomial, bottom: Polynomial, value: fmpq) -> Polynomial:
    """`top - value * bottom`. Zero weights keep the events of both in every program."""
    return dict.fromkeys([*top, *bottom], ZERO) | combined([(ONE, top), (-value, bottom)])


def ratio_at(point: Point, top: Polynomial, bottom: Polynomial) -> fmpq | None:
    return value_at(point, top) / below if (below := value_at(point, bottom)) else None


def _written(event: Event) -> list[list[int]]:
    return [list(literal) for literal in sorted(event)]
