"""The cross-fitted doubly robust estimate of what follows a regime.

One treatment is a sequence of one. Going backwards, each step regresses what the next expects on
its own history, among those who have the level that it gives. Their residuals, weighted by how many
people each stands for under the regime, correct the first step's regression. Whoever comes into a
rare group leaves there with an open outcome, so no model speaks for them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log, sqrt
from typing import Any, NamedTuple

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.sampled import Bounds, Group, Propensities
from posverify.estimate.boxes import inside
from posverify.estimate.design import Design, End, Ends, Unseen
from posverify.estimate.groups import Need, hardly_ever, histogram, least_likely
from posverify.estimate.learners import Learner
from posverify.estimate.regimes import Period, Regime
from posverify.estimate.rules import meeting
from posverify.estimate.terms import Predictor, Terms
from posverify.models.sample import Sample
from posverify.models.table import Array

FOLDS = 5
#: With more rows than this there are two folds, and each model learns from at most so many.
_TRAINING_ROWS = 20_000
#: With fewer people than this who follow a regime to its end, nothing is modelled.
LEAST_FOLLOWERS = 5
#: The folds' fits share rows, which the influence function leaves out. They are charged as much
#: variance as so many parameters would add.
_FITTING_COST = 10


class _Part(NamedTuple):
    """At one step, those who are given one level or have it, outside the rare groups."""

    need: Need
    chance: float
    gets: Array
    has: Array
    terms: Terms
    #: These people, and those in the rare groups.
    at_risk: Array


@dataclass(frozen=True, eq=False)
class _Stage:
    """One step, with arrays over all the rows."""

    parts: list[_Part]
    #: The chance of being given one's own level; the part of it for which no model is needed; and
    #: the chance of being given a level that nobody comparable has.
    kept: Array
    alone: Array
    lost: Array
    #: For each rare group, the chance of coming into it.
    entering: list[tuple[Group, Array]]
    #: These two are filled fold by fold: the chance of having the level, which is 0 in a rare
    #: group, and how many people a row stands for on arriving.
    chances: Array
    weights: Array


@dataclass(frozen=True, eq=False)
class Fitted:
    """Arrays over the rows. A row of outcomes has a column for each target, and last "open"."""

    population: Array
    followers: Array
    outcomes: Array
    #: Their total, for each person of the population, is the estimate.
    corrected: Array
    #: At the first step: the regression, and the chance of the level.
    expected: Array
    chances: Array
    propensities: tuple[Propensities, ...]
    #: The rare groups of later steps, and the share that would reach each under the regime.
    shares: list[tuple[Group, float]]
    #: The rare groups that only the fitted chances show.
    scored: Sequence[Need]


@dataclass(frozen=True, eq=False)
class Estimator:
    """`sample` has no row whose people lie in different folds."""

    sample: Sample
    folds: Array
    #: A random number for each row. Where rows are too many to learn from, the lowest are taken.
    lots: Array
    learner: Learner
    deadline: Deadline
    _terms: dict[object, Terms] = field(default_factory=dict)
    _classifiers: dict[object, Predictor] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, learner: Learner, deadline: Deadline) -> Estimator:
        rng = np.random.default_rng(learner.seed)
        sample = _whole_people(sample)
        count, rows = FOLDS if len(sample) <= _TRAINING_ROWS else 2, np.arange(len(sample))
        if sample.clusters is not None:
            names, cluster = np.unique(sample.clusters, return_inverse=True)
            folds = (rng.permutation(len(names)) % count)[cluster]
        elif (sample.rows == 1).all():
            folds = rng.permutation(rows) % count
        else:
            split = rng.multinomial(sample.rows, np.full(count, 1 / count))
            rows, folds = np.nonzero(split)
            sample = replace(sample.where(rows), rows=split[rows, folds])
        return cls(
            sample, folds, rng.random(len(rows)), replace(learner, deadline=deadline), deadline
        )

    @cached_property
    def design(self) -> Design:
        return Design.of(self.sample)

    @cached_property
    def _weights(self) -> Array:
        """Each row's weight, scaled so that a person has 1 on average."""
        return self.design.shares * float(self.design.people.sum())

    def fit(
        self, regime: Regime, groups: Sequence[Group], targets: Array, scored: Sequence[Need] = ()
    ) -> Fitted | None:
        """`targets` has a column for each outcome that is asked about, and NaN if it is missing."""
        population, stages = regime.population(self.sample), list[_Stage]()
        followers = meeting(regime.conditions, self.sample)
        for step in regime.steps:
            if step.again:
                followers = meeting(regime.conditions, self.sample) & (stages[-1].lost == 0)
            stage, followers = self._stage(step, np.flatnonzero(followers), groups, scored)
            stages.append(stage)
        few = self.design.people @ followers < LEAST_FOLLOWERS or self.design.clusters == 1
        if few or not population.any():
            return None
        unknown: Any = np.isnan(targets).any(axis=1)
        outcomes = np.column_stack([np.where(unknown[:, None], 0, targets), unknown])
        limits = outcomes.min(axis=0), outcomes.max(axis=0)
        if some_open := unknown[followers].any() or any(stage.lost.any() for stage in stages):
            limits = np.minimum(limits[0], 0), np.maximum(limits[1], 0)
        limits[0][-1], limits[1][-1] = 0, some_open
        corrected, first = np.zeros_like(outcomes), np.zeros_like(outcomes)
        for fold in np.unique(self.folds):
            held, expected, fits = self.folds == fold, outcomes, []
            for stage in stages[::-1]:
                later, expected = expected, expected * stage.alone[:, None]
                expected[:, -1] += stage.lost
                # The step before learns from the rows outside the fold, so it needs those too.
                wanted = held if stage is stages[0] else np.ones_like(held)
                arrays = held, wanted, later, expected
                fits.append([self._regress(part, *arrays, limits) for part in stage.parts])
            first[held] = corrected[held] = expected[held] * (population[held, None] | bool(stages))
            self._correct(corrected, held, regime, stages, fits[::-1])
        if not (groups or scored) and (scored := list(self._scored(stages))):
            return self.fit(regime, groups, targets, scored)
        drawn = (self._histogram(part, stage.chances) for stage in stages for part in stage.parts)
        chances = stages[0].chances if stages else np.ones(len(population))
        shares = (
            [] if any(step.again for step in regime.steps) else self._shares(stages, population)
        )
        return Fitted(
            population, followers, outcomes, corrected, first, chances, (*drawn,), shares, scored
        )

    def _scored(self, stages: Sequence[_Stage]) -> Iterator[Need]:
        for stage in stages:
            for need, _, _, has, *_ in stage.parts:
                rows = least_likely(stage.chances[need.rows], has, need.rows, self.design)
                if rows is not None:
                    yield replace(need, rows=rows)

    def _correct(
        self,
        corrected: Array,
        held: Array,
        regime: Regime,
        stages: Sequence[_Stage],
        fits: Sequence[Sequence[tuple[Array, Array]]],
    ) -> None:
        """Go forwards through one fold, and add each step's residuals with their weights."""
        weights = held.astype(float)
        for step, stage, found in zip(regime.steps, stages, fits, strict=True):
            if step.again:
                # Anyone may speak for those who had the other level, and so takes their weight.
                weights = held / stages[0].chances.clip(self._least(held))
            stage.weights[held], onward = weights[held], weights * stage.kept
            for part, (chances, residuals) in zip(stage.parts, found, strict=True):
                tested = held[part.need.rows]
                stage.chances[part.need.rows[tested]] = chances
                rows, own = part.need.rows[tested & part.has], chances[part.has[tested]].clip(1e-9)
                onward[rows] += weights[rows] * part.chance * (1 - own) / own
                onward[rows] = onward[rows].clip(0, 1 / self._least(part.need.rows[part.has]))
                corrected[rows] += residuals * onward[rows, None]
            weights = onward

    def _shares(self, stages: Sequence[_Stage], population: Array) -> list[tuple[Group, float]]:
        found, left = [], 1.0
        for stage in stages:
            reach = self.design.shares * (population if stage is stages[0] else stage.weights)
            reach *= left / (reach.sum() or 1)
            found += [(group, float(reach @ chance)) for group, chance in stage.entering]
            left -= float(reach @ stage.lost)
        return found

    def _histogram(self, part: _Part, chances: Array) -> Propensities:
        need, rows = part.need, part.at_risk
        has = self.sample.having(need.variable, need.level)[rows]
        return histogram(need, chances[rows], has, self.design.people[rows], fitted=True)

    def _stage(
        self, step: Period, rows: Array, groups: Sequence[Group], scored: Sequence[Need]
    ) -> tuple[_Stage, Array]:
        """One step for these rows, and a mask of those that go on to the next."""
        sample, parts, entering = self.sample, [], []
        kept, alone, lost, chances, weights = np.zeros((5, len(sample)))
        going_on = np.zeros(len(sample), dtype=bool)
        moves, kept[rows] = step.assignment(sample, rows, self.deadline)
        alone[rows] = kept[rows]
        for level, chance, gets, has in moves:
            usual = gets | has
            for group in (group for group in groups if group.treatment == {step.variable: level}):
                rare = inside(group.where, sample, rows)
                entering.append((group, np.bincount(rows, chance * (gets & rare), len(sample))))
                usual &= ~rare
            for need in (n for n in scored if (n.variable, n.level) == (step.variable, level)):
                usual &= ~np.isin(rows, need.rows)
            # With nobody to learn from, the other outcomes stay open too.
            usual &= (has & usual).any()
            modelled = usual & (gets & ~has & usual).any()
            lost[rows] += chance * (gets & ~usual)
            kept[rows] -= chance * (gets & has & ~usual)
            alone[rows] -= chance * (gets & has & (modelled | ~usual))
            chances[rows[usual & ~modelled]] = 1
            if modelled.any():
                if (key := (step.variable, step.given)) not in self._terms:
                    few = self._taught(rows)
                    self._terms[key] = Terms(sample, *key, few, self.learner.is_default)
                need, terms = (
                    Need(step.variable, level, step.given, rows[usual]),
                    self._terms[key],
                )
                parts.append(_Part(need, chance, gets[usual], has[usual], terms, rows[gets | has]))
                going_on[rows[has & usual]] = True
        return _Stage(parts, kept, alone, lost, entering, chances, weights), going_on | (
            kept > 1e-12
        )

    def _taught(self, rows: Array) -> Array:
        return rows[self.lots[rows] * len(rows) < _TRAINING_ROWS]

    def _regress(
        self,
        part: _Part,
        held: Array,
        wanted: Array,
        later: Array,
        expected: Array,
        limits: tuple[Array, Array],
    ) -> tuple[Array, Array]:
        """Fit outside one fold, and add what is `later` expected to the `wanted` rows that get it.

        Returns the fold's chances of the level, and the residuals of those in it who have it.
        """
        self.deadline.check()
        rows, has = part.need.rows, part.has
        sides = [rows[side & ~held[rows]] for side in (has, ~has)]
        chance = self._classifier(part.terms, sides)
        # If the fold holds all the followers, their plain mean must do.
        teachers = self._taught(sides[0] if len(sides[0]) else rows[has])
        terms = part.terms.of(teachers) if len(sides[0]) else np.zeros((0, 0))
        mean = self.learner.means(
            terms, part.terms.blocks, later[teachers], self._weights[teachers]
        )
        tested, others = held[rows], (wanted & ~held)[rows] & part.gets
        means = np.zeros((len(rows), later.shape[1]))
        chances, means[tested] = part.terms.predict(rows[tested], [chance, mean], self.deadline)
        means[others] = part.terms.predict(rows[others], [mean], self.deadline)[0]
        given = (tested | others) & part.gets
        expected[rows[given]] += part.chance * means[given].clip(*limits)
        return chances, later[rows[tested & has]] - means[tested & has].clip(*limits)

    def _classifier(self, terms: Terms, sides: Sequence[Array]) -> Predictor:
        """The chance of being on the first side. Two levels of a treatment share one fit."""
        first, second = (hash(side.tobytes()) for side in sides)
        if other := self._classifiers.get((terms, second, first)):
            return lambda at: 1 - other(at)
        if (key := (terms, first, second)) not in self._classifiers:
            # A level that is rare keeps all its people when the other is thinned.
            taught = [self._taught(side) for side in sides]
            thinning = [len(a) / max(1, len(b)) for a, b in zip(sides, taught, strict=True)]
            train = np.concatenate(taught)
            has = np.arange(len(train)) < len(taught[0])
            weights = self._weights[train] * np.where(has, *thinning)
            self._classifiers[key] = self.learner.chances(
                terms.of(train), terms.blocks, has, weights
            )
        return self._classifiers[key]

    def _least(self, followers: Array) -> float:
        """Chances are held above this, so that no one person decides the estimate."""
        everyone, some = (float(self.design.people[rows].sum()) for rows in (..., followers))
        return min(hardly_ever(everyone), some / everyone / min(20, _heaviest(some)))

    def on_treated(self, treated: Array, ours: Fitted, theirs: Fitted, target: int) -> Array:
        """Values whose mean is the outcome under `theirs` of those who have the level of `ours`."""
        odds = ours.chances / theirs.chances.clip(self._least(np.flatnonzero(theirs.followers)))
        ones, others = (float(self.design.people @ part) for part in (treated, theirs.followers))
        odds = odds.clip(0, max(_heaviest(ones), ones / others * _heaviest(others)))
        expected, outcomes = theirs.expected[:, [target, -1]], theirs.outcomes[:, [target, -1]]
        corrections = (outcomes - expected) * (odds * theirs.followers)[:, None]
        return np.asarray(expected * treated[:, None] + corrections)


def _heaviest(people: float) -> float:
    """How many times the mean weight one of so many people may have."""
    return max(3.0, sqrt(people) * log(max(people, 2)) / 5)


def mean_of(design: Design, values: Array, among: Array, possible: Bounds, informed: Array) -> Ends:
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


def _whole_people(sample: Sample) -> Sample:
    """Those who were split among the values of a treatment that does not apply, joined again."""
    for name, exempt in sample.exempt.items():
        codes = sample.codes[name]
        if exempt.any() and (others := exempt & (codes != codes[exempt].min())).any():
            parts = sample.rows[exempt].sum() / sample.rows[exempt & ~others].sum()
            sample = replace(sample, rows=sample.rows * np.where(exempt, parts, 1)).where(~others)
            return _whole_people(sample)
    return replace(sample, rows=np.rint(sample.rows).clip(1).astype(np.int64))
