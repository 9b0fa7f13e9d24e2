"""The cross-fitted doubly robust estimate of what follows a regime.

One treatment is a sequence of one. Going backwards, each step regresses what the next expects on
its own history, among those who followed the regime. Their residuals, weighted by the inverse of
the chance of having followed so far, correct the first step's regression. Whoever comes into a rare
group leaves there with an open outcome, so no model speaks for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.sampled import Bounds, Group, Propensities
from posverify.estimate.boxes import inside
from posverify.estimate.design import Design, End, Ends, Unseen
from posverify.estimate.groups import Need, hardly_ever, histogram
from posverify.estimate.learners import Learner
from posverify.estimate.regimes import Regime, Step, meeting
from posverify.estimate.terms import Terms
from posverify.models.sample import Sample
from posverify.models.table import Array

FOLDS = 5
#: With more rows than this there are two folds, and each model learns from at most so many.
_TRAINING_ROWS = 30_000
#: With fewer people than this who follow a regime to its end, nothing is modelled.
LEAST_FOLLOWERS = 5
#: The folds' fits share rows, which the influence function leaves out. They are charged as much
#: variance as so many parameters would add.
_FITTING_COST = 10


class _Part(NamedTuple):
    """The people at one step to whom the regime gives one level, outside the rare groups."""

    need: Need
    has: Array
    terms: Terms
    #: These people, and those in the rare groups.
    at_risk: Array


@dataclass(frozen=True, eq=False)
class Fitted:
    """Arrays over the rows. A row of outcomes has a column for each target, and last "open"."""

    population: Array
    followers: Array
    #: Those who come into a rare group.
    left_open: Array
    outcomes: Array
    #: Their mean over the population is the estimate.
    corrected: Array
    #: At the first step: the regression, and the chance of the level, which is 0 in a rare group.
    expected: Array
    chances: Array
    propensities: tuple[Propensities, ...]


@dataclass(frozen=True, eq=False)
class Estimator:
    """`sample` has no row whose people lie in different folds."""

    sample: Sample
    folds: Array
    #: A random number for each row. Where rows are too many to learn from, the lowest are taken.
    lots: Array
    learner: Learner
    deadline: Deadline
    _terms: dict[tuple[str, ...], Terms] = field(default_factory=dict)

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
        return cls(sample, folds, rng.random(len(rows)), learner, deadline)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.sample)

    @cached_property
    def _weights(self) -> Array:
        """Each row's weight, scaled so that a person has 1 on average."""
        return self.design.shares * float(self.design.people.sum())

    def fit(self, regime: Regime, groups: Sequence[Group], targets: Array) -> Fitted | None:
        """`targets` has a column for each outcome that is asked about, and NaN if it is missing."""
        population = meeting(regime.conditions, self.sample)
        left_open, rows = np.zeros_like(population), np.flatnonzero(population)
        steps = []
        for step in regime.steps:
            parts, rows = self._split(step, rows, groups, left_open)
            steps.append(parts)
        if self.design.people[rows].sum() < LEAST_FOLLOWERS:
            return None
        unknown = left_open | np.isnan(targets).any(axis=1)
        outcomes = np.column_stack([np.where(unknown[:, None], 0, targets), unknown])
        followers = np.zeros_like(population)
        followers[rows] = True
        limits = outcomes.min(axis=0), outcomes.max(axis=0)
        limits[1][-1] = unknown[followers | left_open].any()
        corrected, first = np.zeros_like(outcomes), np.zeros_like(outcomes)
        chances = [np.zeros(len(population)) for _ in steps]
        for fold in np.unique(self.folds):
            held = self.folds == fold
            expected, residuals = outcomes.copy(), []
            for parts, chance in zip(steps[::-1], chances[::-1], strict=True):
                more = parts is not steps[0]
                residuals.append(
                    [self._regress(p, held, expected, chance, limits, more) for p in parts]
                )
            first[held] = corrected[held] = expected[held]
            following = np.ones(len(population))
            for chance, found in zip(chances, residuals[::-1], strict=True):
                for places, residual, least in found:
                    following[places] *= chance[places]
                    corrected[places] += residual / following[places, None].clip(least)
        drawn = tuple(
            self._histogram(part, chance)
            for parts, chance in zip(steps, chances, strict=True)
            for part in parts
        )
        first_chances = chances[0] if chances else np.ones(len(population))
        return Fitted(
            population, followers, left_open, outcomes, corrected, first, first_chances, drawn
        )

    def _histogram(self, part: _Part, chances: Array) -> Propensities:
        need, rows = part.need, part.at_risk
        has = self.sample.having(need.variable, need.level)[rows]
        return histogram(need, chances[rows], has, self.design.people[rows], fitted=True)

    def _split(
        self, step: Step, rows: Array, groups: Sequence[Group], left_open: Array
    ) -> tuple[list[_Part], Array]:
        """The parts of one step, and the rows that go on to the next."""
        sample, parts = self.sample, []
        assigned, actual = step.assigned(sample, rows), sample.codes[step.variable][rows]
        going_on = (assigned < 0) | (assigned == actual)
        for code in np.unique(assigned[assigned >= 0]).tolist():
            level, kept = sample.domains[step.variable][code], assigned == code
            for rare in (group for group in groups if group.treatment == {step.variable: level}):
                lost = kept & inside(rare.where, sample, rows)
                left_open[rows[lost]], going_on[lost], kept[lost] = True, False, False
            has = actual[kept] == code
            if not has.any():
                # With nobody to learn from, these outcomes stay open too.
                left_open[rows[kept]] = True
                continue
            if step.given not in self._terms:
                few = self._taught(rows)
                self._terms[step.given] = Terms(sample, step.given, few, self.learner.is_default)
            need = Need(step.variable, level, step.given, rows[kept])
            parts.append(
                _Part(
                    need,
                    has,
                    self._terms[step.given],
                    rows[assigned == code],
                )
            )
        return parts, rows[going_on]

    def _taught(self, rows: Array) -> Array:
        return rows[self.lots[rows] * len(rows) < _TRAINING_ROWS]

    def _regress(
        self,
        part: _Part,
        held: Array,
        expected: Array,
        chances: Array,
        limits: tuple[Array, Array],
        more: bool,
    ) -> tuple[Array, Array, float]:
        """Fit outside one fold, and go one step back in `expected`.

        Returns the fold's followers, their residuals, and the least chance to weight them by.
        """
        self.deadline.check()
        rows, has = part.need.rows, part.has
        # A level that is rare keeps all its people when the other is thinned.
        sides = [rows[side & ~held[rows]] for side in (has, ~has)]
        taught = [self._taught(side) for side in sides]
        thinning = np.repeat(
            [len(a) / max(1, len(b)) for a, b in zip(sides, taught, strict=True)],
            list(map(len, taught)),
        )
        train, count = np.concatenate(taught), len(taught[0])
        terms, weights = part.terms.of(train), self._weights[train]
        learner, blocks = self.learner, part.terms.blocks
        chance = learner.chances(terms, blocks, np.arange(len(train)) < count, weights * thinning)
        # If the fold holds all the followers, their plain mean must do.
        teachers, terms = (taught[0], terms[:count]) if count else (rows[has], terms[:0, :0])
        mean = learner.means(terms, blocks, expected[teachers], self._weights[teachers])
        tested = rows[held[rows]]
        chances[tested], means = part.terms.predict(tested, [chance, mean])
        means, followed = means.clip(*limits), has[held[rows]]
        residuals = expected[tested[followed]] - means[followed]
        if more:
            # The step before this one learns from the rows outside the fold.
            others = rows[~held[rows]]
            expected[others] = part.terms.predict(others, [mean])[0].clip(*limits)
        expected[tested] = means
        return tested[followed], residuals, self._least(rows[has])

    def _least(self, followers: Array) -> float:
        """Chances are held above this, so that no one person decides the estimate."""
        people = self.design.people
        return min(hardly_ever(people.sum()), float(people[followers].sum() / people.sum()) / 20)

    def mean(self, values: Array, among: Array, possible: Bounds, informed: Array) -> Ends:
        """The total of `values` for each person of `among`. Their last column is the open share."""
        design, (least, most) = self.design, possible
        total, size = design.shares @ among, design.size(np.flatnonzero(informed))
        allowance, ends = sqrt(1 + _FITTING_COST / max(1, size)), []
        for fill in possible if values[:, 1].any() else possible[:1]:
            filled = values[:, 0] + fill * values[:, 1]
            value = float(design.shares @ filled / total)
            unseen = Unseen.of_one(size, most - value, value - least)
            ends.append(End(value, (filled - value * among) * (allowance / total), unseen))
        return ends[0], ends[-1]

    def on_treated(self, treated: Array, ours: Fitted, theirs: Fitted, target: int) -> Array:
        """Values whose mean is the outcome under `theirs` of those who have the level of `ours`."""
        odds = ours.chances / theirs.chances.clip(self._least(np.flatnonzero(theirs.followers)))
        expected, outcomes = theirs.expected[:, [target, -1]], theirs.outcomes[:, [target, -1]]
        corrections = (outcomes - expected) * (odds * theirs.followers)[:, None]
        return np.asarray(expected * treated[:, None] + corrections)


def _whole_people(sample: Sample) -> Sample:
    """Those who were split among the values of a treatment that does not apply, joined again."""
    for name, exempt in sample.exempt.items():
        codes = sample.codes[name]
        if exempt.any() and (others := exempt & (codes != codes[exempt].min())).any():
            parts = sample.rows[exempt].sum() / sample.rows[exempt & ~others].sum()
            sample = replace(sample, rows=sample.rows * np.where(exempt, parts, 1)).where(~others)
            return _whole_people(sample)
    return replace(sample, rows=np.rint(sample.rows).clip(1).astype(np.int64))
