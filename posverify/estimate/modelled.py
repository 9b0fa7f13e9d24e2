"""Answers that rest on a model, where the strata are too sparse for one that does not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.adjusting import Adjustment
from posverify.decide.sampled import Bounds, Modelled, Positivity
from posverify.decide.violations import spelled, tidy
from posverify.estimate.design import Chance, Design, Ends, difference, ratios
from posverify.estimate.doubly_robust import Estimator, Fitted, mean_of
from posverify.estimate.influence import Influences
from posverify.estimate.intervals import around, possible
from posverify.estimate.positivity import Arm
from posverify.estimate.quantities import Population, Side, stratifier
from posverify.estimate.regimes import Regime
from posverify.estimate.rules import meeting
from posverify.language.terms import Fixed
from posverify.models.sample import Sample
from posverify.models.table import Array


class OutcomeModel(Protocol):
    @property
    def method(self) -> str: ...

    @property
    def design(self) -> Design: ...

    def ends(self, sides: Sequence[Side], population: Population) -> list[Ends] | None:
        """Each side's ends in this population, or None if there is nothing to go on."""


@dataclass(frozen=True, eq=False)
class StratumMeans:
    """Where only the rare groups lack a level, the other strata need no smoothing."""

    influences: Influences
    rare: Callable[[Side], Array]
    method = "the adjustment formula outside the rare groups, with one mean for each stratum"

    @property
    def design(self) -> Design:
        return self.influences.cells.design

    def serves(self, side: Side) -> bool:
        effect, cells = side.effects[0], self.influences.cells
        if not isinstance(route := effect.source, Adjustment):
            return False
        served = self.influences.supported(side, route) | self.rare(side)
        return bool(
            served[cells.having({n: effect.cell.values[n] for n in route.query.covariates})].all()
        )

    def ends(self, sides: Sequence[Side], population: Population) -> list[Ends] | None:
        routes = [side.effects[0].source for side in sides]
        known: list[Array | None] = [~self.rare(side) for side in sides]
        treated = None
        if population == "treated":
            if (route := stratifier(sides)) is None or route.adjust != sides[1].effects[
                0
            ].adjustment:
                return None
            routes, treated, known[0] = [route, route], sides[0].effects[0].do, None
        elif population != "everyone":
            return None
        return [
            self.influences.adjusted(side, route, treated, known=mask)
            for side, route, mask in zip(sides, routes, known, strict=True)
            if isinstance(route, Adjustment)
        ]


@dataclass(frozen=True, eq=False)
class DoublyRobust:
    estimator: Estimator
    arm: Callable[[Side], Arm]
    #: The sides of each arm, which one fit serves together.
    sides: Mapping[Arm, Sequence[Side]]
    #: For an outcome that is missing in some rows, the variable that is 0 there.
    recorded: Mapping[str, str]
    _fits: dict[Arm, Fitted | None] = field(default_factory=dict)

    @property
    def method(self) -> str:
        return self.estimator.learner.method

    @property
    def design(self) -> Design:
        return self.estimator.design

    def positivity(self, arm: Arm) -> Positivity:
        """The arm's finding, with the chances and the shares that its fit gives."""
        if not (fitted := self._fits.get(arm)):
            return arm.positivity
        shares = {id(group): share for group, share in fitted.shares}
        groups = (replace(g, share=shares.get(id(g), g.share)) for g in arm.positivity.groups)
        found = replace(arm.positivity, groups=tuple(groups), propensities=fitted.propensities)
        return replace(found, finding="rare") if fitted.scored else found

    def notes(self) -> Iterator[str]:
        sample, people = self.estimator.sample, self.design.people
        for need in (need for fit in self._fits.values() if fit for need in fit.scored):
            having = people[need.rows] @ sample.having(need.variable, need.level)[need.rows]
            yield (
                f"{spelled({need.variable: need.level})} {'is rare' if having else 'never occurs'} "
                f"among the {people[need.rows].sum():,.0f} people whom the model finds least "
                "likely to have it. They form no simple group, and their outcomes are left open."
            )

    def _fit(self, side: Side) -> tuple[Fitted, int] | None:
        arm = self.arm(side)
        if arm not in self._fits and arm.regime:
            targets = np.column_stack([self._outcomes(one) for one in self.sides[arm]])
            with self.estimator.learner.threads():
                self._fits[arm] = self.estimator.fit(arm.regime, arm.positivity.groups, targets)
        if not (fitted := self._fits.get(arm)):
            return None
        keys = [(one.effects[0].cell, one.scores is None) for one in self.sides[arm]]
        return fitted, keys.index((side.effects[0].cell, side.scores is None))

    def ends(self, sides: Sequence[Side], population: Population) -> list[Ends] | None:
        fits = [fit for side in sides if (fit := self._fit(side))]
        if len(fits) < len(sides):
            return None
        estimator, limits = self.estimator, sides[0].possible
        if population != "everyone" and not all(self._is_simple(side) for side in sides):
            return None
        if population == "treated":
            (ours, _), (theirs, target) = fits
            treated = self.people(sides, population)
            own = self._outcomes(sides[0])
            seen = np.column_stack([np.nan_to_num(own), np.isnan(own)]) * treated[:, None]
            other = estimator.on_treated(treated, ours, theirs, target)
            return [
                mean_of(self.design, seen, treated, limits, treated),
                mean_of(self.design, other, treated, limits, theirs.followers),
            ]
        if not (mask := self.people(sides, population)).any():
            return None
        return [
            mean_of(
                self.design,
                fit.corrected[:, [target, -1]] * mask[:, None],
                fit.population & mask,
                limits,
                fit.followers & mask,
            )
            for fit, target in fits
        ]

    def _is_simple(self, side: Side) -> bool:
        """Whether one treatment is set to one level, within the query's own conditions."""
        regime, cell = self.arm(side).regime, side.effects[0].cell
        return (
            regime is not None
            and [step.term for step in regime.steps] == [*cell.do]
            and [type(term) for term in cell.do] == [Fixed]
            and set(regime.conditions) == set(cell.given)
        )

    def people(self, sides: Sequence[Side], population: Population) -> Array:
        sample, effect = self.estimator.sample, sides[0].effects[0]
        if population == "everyone":
            return np.ones(len(sample), dtype=bool)
        mask = meeting(effect.cell.given, sample)
        if population == "treated":
            return mask & meeting(effect.cell.do, sample)
        for side in sides:
            mask &= ~self.arm(side).rare(sample, np.arange(len(sample)))
            for need in fit.scored if (fit := self._fits.get(self.arm(side))) else ():
                mask[need.rows] = False
        return mask

    def share(self, sides: Sequence[Side], population: Population) -> float:
        everyone = meeting(sides[0].effects[0].cell.given, self.estimator.sample)
        shares = self.design.shares
        return tidy(shares @ self.people(sides, population) / (shares @ everyone))

    def _outcomes(self, side: Side) -> Array:
        return _outcomes(side, self.estimator.sample, self.recorded)


@dataclass(frozen=True, eq=False)
class AsFollowed:
    """No model at all: whoever follows a regime anyway shows its outcome, and the rest is open."""

    sample: Sample
    design: Design
    regime: Callable[[Side], Regime | None]
    recorded: Mapping[str, str]
    deadline: Deadline
    #: A mask of the only rows that count.
    part: Array | None = None
    _followed: dict[Regime, tuple[Array, Array]] = field(default_factory=dict, init=False)
    method = "consistency"

    def ends(self, sides: Sequence[Side], population: Population) -> list[Ends]:
        return list(map(self._ends, sides))

    def _ends(self, side: Side) -> Ends:
        if (regime := self.regime(side)) and regime not in self._followed:
            among = regime.population(self.sample) & (True if self.part is None else self.part)
            self._followed[regime] = among, regime.followed(self.sample, self.deadline) * among
        if not regime or not self._followed[regime][0].any():
            return self.design.anything(side.possible)
        among, followed = self._followed[regime]
        outcomes = _outcomes(side, self.sample, self.recorded)
        known = followed * ~np.isnan(outcomes)
        values = np.column_stack([known * np.nan_to_num(outcomes), among - known])
        return mean_of(self.design, values, among, side.possible, among)


def _outcomes(side: Side, sample: Sample, recorded: Mapping[str, str]) -> Array:
    """What each row adds to this chance or mean, or NaN if its outcome is missing."""
    (name, *_) = names = side.effects[0].cell.outcomes
    if side.scores is None:
        scores = meeting(side.effects[0].cell.outcome, sample)
    elif name in sample.codes:
        scores = np.array(list(map(float, sample.domains[name])))[sample.codes[name]]
    else:
        scores = sample.numbers[name]
    return np.where(
        meeting([(recorded[n], "1") for n in names if n in recorded], sample), scores, np.nan
    )


def modelled(model: OutcomeModel, sides: Sequence[Side], population: Population) -> Modelled | None:
    if not (parts := model.ends(sides, population)):
        return None
    design, (least, most) = model.design, sides[0].possible
    ends = parts[0] if len(parts) == 1 else difference(*parts)
    each = [_within(part, (least, most)) for part in parts]
    bounds = (
        each[0]
        if len(each) == 1
        else (tidy(each[0][0] - each[1][1]), tidy(each[0][1] - each[1][0]))
    )
    point = ends[0] is ends[1]
    interval = around(design.interval(ends, possible(sides)), bounds)
    left_open = min(1.0, sum(high - low for low, high in each) / (most - least or 1))
    found = Modelled(bounds[0] if point else None, bounds, interval, model.method, left_open)
    if len(sides) == 1 or sides[0].scores is not None:
        return found
    top, bottom = (
        Chance(own, around(design.interval(part, (least, most)), own), part)
        for own, part in zip(each, parts, strict=True)
    )
    ratio, odds_ratio = ratios(design, top, bottom, point)
    return replace(found, ratio=ratio, odds_ratio=odds_ratio)


def _within(ends: Ends, limits: Bounds) -> Bounds:
    low, high = sorted(tidy(min(limits[1], max(limits[0], end.value))) for end in ends)
    return low, high
