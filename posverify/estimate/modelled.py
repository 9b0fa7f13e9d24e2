"""Answers that rest on a model, where the strata are too sparse for one that does not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import sqrt
from typing import cast

import numpy as np

from posverify.decide.adjusting import Adjustment
from posverify.decide.sampled import Bounds, Modelled
from posverify.decide.violations import spelled, tidy
from posverify.estimate.boxes import in_any
from posverify.estimate.design import Chance, Design, End, Ends, Unseen, contrasted, ratios
from posverify.estimate.doubly_robust import Fit, Folds, TooFew
from posverify.estimate.influence import Influences
from posverify.estimate.planning import Arm
from posverify.estimate.quantities import Population, Quantity, Side, difference, stratifier
from posverify.estimate.rules import meeting
from posverify.language.terms import Fixed
from posverify.models.sample import Sample
from posverify.models.table import Array

#: The folds' fits share rows, which the influence function leaves out. They are charged as much
#: variance as so many parameters would add.
_FITTING_COST = 10


@dataclass(frozen=True, eq=False)
class StratumMeans:
    """Where only the rare groups lack a level, the other strata need no smoothing."""

    sample: Sample
    arms: Mapping[object, Arm]
    influences: Influences

    def _rare(self, side: Side) -> Array:
        return in_any(self.arms[side.setting].groups, self.sample, self.influences.cells.rows)

    def serves(self, side: Side) -> bool:
        if not isinstance(route := side.effects[0].source, Adjustment):
            return False
        served = self.influences.supported(side, route) | self._rare(side)
        given = {name: side.cell.values[name] for name in route.query.covariates}
        return bool(served[self.influences.cells.having(given)].all())

    def answer(self, sides: Sequence[Side], population: Population) -> Modelled | None:
        adjusted, last = self.influences.adjusted, sides[-1].effects[0]
        if population == "everyone":
            routes = [cast(Adjustment, side.effects[0].source) for side in sides]
            parts = [
                adjusted(s, r, known=~self._rare(s)) for s, r in zip(sides, routes, strict=True)
            ]
        elif (
            population == "treated"
            and (both := stratifier(sides))
            and both.adjust == last.adjustment
        ):
            (ours, theirs), do = sides, sides[0].effects[0].do
            parts = [
                adjusted(ours, both, do),
                adjusted(theirs, both, do, known=~self._rare(theirs)),
            ]
        else:
            return None
        method = "the adjustment formula outside the rare groups, with one mean for each stratum"
        return summed_up(self.influences.cells.design, sides, parts, method)


@dataclass(frozen=True, eq=False)
class DoublyRobust:
    folds: Folds
    arms: Mapping[object, Arm]
    #: One fit serves all the sides of an arm.
    _fits: dict[Arm, Fit | None] = field(default_factory=dict)

    def _fit(self, side: Side) -> Fit | None:
        if (arm := self.arms[side.setting]) not in self._fits and arm.regime:
            self._fits[arm] = None
            with suppress(TooFew), self.folds.learner.threads():
                fit = Fit(self.folds, arm)
                fit = Fit(self.folds, arm, fit.least_likely) if fit.least_likely else fit
                self._fits[arm], arm.positivity = fit, fit.positivity
        return self._fits.get(arm)

    def notes(self) -> Iterator[str]:
        for need in (need for fit in self._fits.values() if fit for need in fit.scored):
            level, people = spelled(dict([need.treatment])), self.folds.sample.people[need.rows]
            yield (
                f"{level} {'is rare' if need.has.any() else 'never occurs'} among the "
                f"{people.sum():,.0f} people whom the model finds least likely to have it. They "
                "form no simple group, and their outcomes are left open."
            )

    def answer(self, sides: Sequence[Side], population: Population) -> Modelled | None:
        fits = [fit for side in sides if (fit := self._fit(side))]
        if len(fits) < len(sides) or not (mask := self._people(sides, population)).any():
            return None
        design, possible = self.folds.design, sides[0].possible
        columns = [[self.arms[side.setting].place(side), -1] for side in sides]
        parts = []
        if population == "treated":
            values = fits[0].on_treated(mask, fits[1])[:, columns[1]]
            parts.append(self._as_seen(sides[0], mask))
            parts.append(_mean_of(design, values, mask, possible, fits[1].followers))
        else:
            for fit, own in zip(fits, columns, strict=True):
                values, among = fit.corrected[:, own] * mask[:, None], fit.population & mask
                parts.append(_mean_of(design, values, among, possible, fit.followers & mask))
        return summed_up(design, sides, parts, self.folds.learner.method)

    def _people(self, sides: Sequence[Side], population: Population) -> Array:
        """A mask of a population. Only a plain contrast has the treated and the overlap."""
        sample, cell = self.folds.sample, sides[0].cell
        if population == "everyone" or not all(map(self._is_plain, sides)):
            return np.full(len(sample), population == "everyone")
        if population == "treated":
            return meeting(cell.given + cell.do, sample)
        rare = [mask for fit in map(self._fit, sides) if fit for mask in fit.rare.values()]
        return np.asarray(meeting(cell.given, sample) & ~np.any(rare, axis=0))

    def _is_plain(self, side: Side) -> bool:
        """Whether one treatment is set to one level, within the query's own conditions."""
        regime, cell = self.arms[side.setting].regime, side.cell
        return (
            regime is not None
            and [step.term for step in regime.steps] == [*cell.do]
            and [type(term) for term in cell.do] == [Fixed]
            and set(regime.conditions) == set(cell.given)
        )

    def _as_seen(self, side: Side, among: Array) -> Ends:
        sample, arm = self.folds.sample, self.arms[side.setting]
        followed = meeting(side.cell.do, sample) | sample.exempt.get(side.cell.do[0].name, False)
        outcomes = arm.outcomes(side, sample)
        return as_followed(self.folds.design, side, outcomes, followed & among, among)

    def in_population(self, contrast: Quantity, population: Population) -> Quantity | None:
        """The contrast in a population for which no formula on the table gave one."""
        if not (found := self.answer(sides := contrast.sides, population)):
            return None
        sample, people = self.folds.sample, self._people(sides, population)
        sure = summed_up(self.folds.design, sides, [self._as_seen(side, people) for side in sides])
        share = sample.shares @ people / (sample.shares @ meeting(sides[0].cell.given, sample))
        own = Quantity(sides, "unknown", sure.bounds, interval=sure.interval, modelled=found)
        own = replace(own, verdict=contrast.verdict) if contrast.verdict == "needs a model" else own
        return replace(own, population=population, share=tidy(share))


def as_followed(design: Design, side: Side, outcomes: Array, followed: Array, among: Array) -> Ends:
    """No model at all: whoever follows a regime anyway shows its outcome, and the rest is open."""
    known = followed * ~np.isnan(outcomes) * 1.0
    values = np.column_stack([known * np.nan_to_num(outcomes), among - known])
    return _mean_of(design, values, among, side.possible, among)


def _mean_of(
    design: Design, values: Array, among: Array, possible: Bounds, informed: Array
) -> Ends:
    """The total of `values` for each person of `among`. Their last column is the open share."""
    (least, most), total = possible, design.shares @ among
    size = design.size(np.flatnonzero(informed))
    allowance, ends = sqrt(1 + _FITTING_COST / max(1, size)), []
    for fill in possible if values[:, 1].any() else possible[:1]:
        filled = values[:, 0] + fill * values[:, 1]
        value = float(design.shares @ filled / total)
        unseen = Unseen.of_one(size, most - value, value - least)
        ends.append(End(value, (filled - value * among) * (allowance / total), unseen))
    return ends[0], ends[-1]


def summed_up(
    design: Design, sides: Sequence[Side], parts: Sequence[Ends], method: str = ""
) -> Modelled:
    """The answer that the ends of each side make."""
    least, most = possible = sides[0].possible
    clipped = (sorted(tidy(min(most, max(least, end.value))) for end in ends) for ends in parts)
    each = [(low, high) for low, high in clipped]
    ends, bounds = contrasted(parts), difference(each)
    interval = design.interval(ends, difference([possible] * len(sides))).around(bounds)
    point = ends[0] is ends[1]
    left_open = min(1.0, sum(high - low for low, high in each) / (most - least or 1))
    found = Modelled(bounds[0] if point else None, bounds, interval, method, left_open)
    if len(sides) == 1 or sides[0].scores is not None:
        return found
    chances = map(Chance, each, [design.interval(part, possible) for part in parts], parts)
    return replace(found, **ratios(design, chances, point))
