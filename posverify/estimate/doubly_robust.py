"""The cross-fitted doubly robust estimate of what follows a regime.

One treatment is a sequence of one. Going backwards, each step regresses what the next expects on
its own history, among those who have the level that it gives. Their residuals, weighted by how many
people each stands for under the regime, correct the first step's regression. Whoever comes into a
rare group leaves there with an open outcome, so no model speaks for them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log, sqrt

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.sampled import Positivity
from posverify.estimate.boxes import inside
from posverify.estimate.design import Design
from posverify.estimate.groups import hardly_ever, histogram, least_likely
from posverify.estimate.learners import Learner, Predictor
from posverify.estimate.planning import Arm
from posverify.estimate.regimes import Need, Period
from posverify.estimate.rules import meeting
from posverify.estimate.terms import Terms
from posverify.language.terms import Fixed
from posverify.models.sample import Sample
from posverify.models.table import Array

FOLDS = 5
#: With more rows than this there are two folds, and each model learns from at most so many.
_TRAINING_ROWS = 20_000
#: With fewer people than this who follow a regime to its end, nothing is modelled.
LEAST_FOLLOWERS = 5


class TooFew(Exception):
    """Too few people follow a regime for a model to learn from."""


class Folds:
    """A sample whose people are dealt into folds, and the regressions that leave one fold out."""

    def __init__(self, sample: Sample, learner: Learner, deadline: Deadline) -> None:
        rng, sample = np.random.default_rng(learner.seed), _whole_people(sample)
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
        self.sample, self.design, self.deadline = sample, Design.of(sample), deadline
        self.learner = replace(learner, deadline=deadline)
        self.masks = [folds == fold for fold in np.unique(folds)]
        #: A random number for each row. Where rows are too many to learn from, the lowest serve.
        self._lots = rng.random(len(sample))
        #: Each row's weight, scaled so that a person has 1 on average.
        self._weights = sample.shares * float(sample.people.sum())
        self._terms: dict[object, Terms] = {}
        self._classifiers: dict[object, Predictor] = {}

    def predict(
        self, terms: Terms, need: Need, held: Array, others: Array, targets: Array
    ) -> tuple[Array, Array]:
        """Fit outside the `held` rows, and predict in them.

        Returns their chances of the level, and a mean of the targets for them and the `others`.
        """
        self.deadline.check()
        tested = need.rows[held[need.rows]]
        sides = [need.rows[side & ~held[need.rows]] for side in (need.has, ~need.has)]
        chance, rows = self._classifier(terms, sides), self._taught(sides[0])
        # If the fold holds all the followers, their plain mean must do.
        table, rows = terms.of(rows), rows if len(rows) else need.rows[need.has]
        mean = self.learner.means(table, terms.blocks, targets[rows], self._weights[rows])
        means = np.zeros_like(targets)
        chances, means[tested] = terms.predict(tested, [chance, mean], self.deadline)
        (means[others],) = terms.predict(others, [mean], self.deadline)
        return chances, means

    def terms(self, step: Period, rows: Array) -> Terms:
        if (key := (step.term.name, step.given)) not in self._terms:
            self._terms[key] = Terms(self.sample, *key, self._taught(rows), self.learner.is_default)
        return self._terms[key]

    def _taught(self, rows: Array) -> Array:
        return rows[self._lots[rows] * len(rows) < _TRAINING_ROWS]

    def _classifier(self, terms: Terms, sides: Sequence[Array]) -> Predictor:
        """The chance of being on the first side. Two levels of a treatment share one fit."""
        first, second = (hash(side.tobytes()) for side in sides)
        if other := self._classifiers.get((terms, second, first)):
            return lambda at: 1 - other(at)
        if (key := (terms, first, second)) not in self._classifiers:
            # A level that is rare keeps all its people when the other is thinned.
            taught = [self._taught(side) for side in sides]
            thinning = [len(a) / max(1, len(b)) for a, b in zip(sides, taught, strict=True)]
            rows = np.concatenate(taught)
            has = np.arange(len(rows)) < len(taught[0])
            weights = self._weights[rows] * np.where(has, *thinning)
            fit = self.learner.chances(terms.of(rows), terms.blocks, has, weights)
            self._classifiers[key] = fit
        return self._classifiers[key]

    def least_chance(self, followers: Array) -> float:
        """Chances are held above this, so that no one person decides the estimate."""
        everyone, some = (float(self.sample.people[rows].sum()) for rows in (..., followers))
        return min(hardly_ever(everyone), some / everyone / min(20, _heaviest(some)))


class _Stage:
    """One step, for those who have followed the regime so far. Arrays run over all the rows."""

    def __init__(self, fit: Fit, step: Period, rows: Array) -> None:
        self.folds, self.step, self.rows = fit.folds, step, rows
        self.residuals = np.zeros_like(fit.outcomes)
        #: `kept` is the chance of being given one's own level, outside the rare groups.
        self.needs, self.kept = step.assign(self.folds.sample, rows, self.folds.deadline)
        #: The part of that for which no model is needed, and the chance of being given a level
        #: that nobody comparable has.
        self.alone, self.lost = self.kept.copy(), np.zeros_like(self.kept)
        #: For each level, the chance of having it, which is 0 in a rare group.
        self.chances = {need.treatment: np.zeros_like(self.kept) for need in self.needs}
        #: The needs for which a model must speak, less the rare groups.
        self.modelled: list[Need] = []
        for need in self.needs:
            usual = ~fit.rare[need.treatment][need.rows]
            # With nobody to learn from, the other outcomes stay open too.
            usual &= (need.has & usual).any()
            modelled, given = (usual & ~need.has).any(), need.chance * need.gets
            self.lost[need.rows] += given * ~usual
            self.kept[need.rows] -= given * (need.has & ~usual)
            self.alone[need.rows] -= given * (need.has & (modelled | ~usual))
            self.chances[need.treatment][need.rows] = usual
            self.modelled += [need.where(usual)] if modelled else []
        self.followers = self.kept > 1e-12
        for need in self.modelled:
            self.followers[need.rows] |= need.has

    def expected(self, later: Array, held: Array, wanted: Array, limits: Array) -> Array:
        """What the `wanted` rows expect, by fits outside one fold. Keeps that fold's residuals."""
        expected = later * self.alone[:, None]
        expected[:, -1] += self.lost
        for need in self.modelled:
            terms, gets = self.folds.terms(self.step, self.rows), need.rows[need.gets]
            tested, others = need.where(held[need.rows]), gets[(wanted & ~held)[gets]]
            chances, means = self.folds.predict(terms, need, held, others, later)
            self.chances[need.treatment][tested.rows] = chances
            expected[gets] += need.chance * means[gets].clip(*limits)
            having = tested.rows[tested.has]
            self.residuals[having] = later[having] - means[having].clip(*limits)
        return expected

    def onward(self, weights: Array) -> Array:
        """From how many people each row stands for on arriving, to how many on leaving."""
        onward = weights * self.kept
        for need in self.modelled:
            own = self.chances[need.treatment][rows := need.rows[need.has]].clip(1e-9)
            onward[rows] += weights[rows] * need.chance * (1 - own) / own
            onward[rows] = onward[rows].clip(0, 1 / self.folds.least_chance(rows))
        return onward

    def least_likely(self) -> Iterator[Need]:
        for need in self.modelled:
            chances = self.chances[need.treatment][need.rows]
            if found := least_likely(need, chances, self.folds.design):
                yield found


class Fit:
    """The models of one arm. Arrays run over the rows of `folds`.

    Where the search found no group, the fitted chances may show some: those that are `scored`.
    """

    def __init__(self, folds: Folds, arm: Arm, scored: Sequence[Need] = ()) -> None:
        assert arm.regime and arm.positivity
        self.folds, self.scored, sample = folds, scored, folds.sample
        targets = np.column_stack([arm.outcomes(side, sample) for side in arm.sides])
        unknown = np.asarray(np.isnan(targets).any(axis=1))
        #: A column for each side of the arm, and last one for the share that is left open.
        self.outcomes = np.column_stack([np.where(unknown[:, None], 0, targets), unknown])
        #: For each level, those who lack it.
        self.rare: dict[Fixed, Array] = defaultdict(lambda: np.zeros(len(sample), dtype=bool))
        for group in arm.groups:
            self.rare[Fixed(*min(group.treatment.items()))] |= inside(group.where, sample)
        for need in scored:
            self.rare[need.treatment][need.rows] = True
        self.population, stages = arm.regime.population(sample), list[_Stage]()
        self.followers = start = meeting(arm.regime.conditions, sample)
        for step in arm.regime.steps:
            rows = start & (stages[-1].lost == 0) if step.again else self.followers
            stages.append(_Stage(self, step, np.flatnonzero(rows)))
            self.followers = stages[-1].followers
        few = sample.people @ self.followers < LEAST_FOLLOWERS or folds.design.clusters == 1
        if few or not self.population.any():
            raise TooFew
        #: The first step's regression.
        self.expected = self._backwards(stages)
        #: At the first step, the chance of the one level that it gives.
        self.chances = sum(stages[0].chances.values() if stages else [], np.zeros(len(sample)))
        #: Their total, for each person of the population, is the estimate.
        self.corrected = self.expected.copy()
        # How many people each row stands for, before each step and after the last.
        weights = [np.ones(len(sample))]
        for stage in stages:
            if stage.step.again:
                # Anyone may speak for those who had the other level, and so takes their weight.
                weights[-1] = 1 / self.chances.clip(folds.least_chance(stages[0].followers))
            weights.append(stage.onward(weights[-1]))
            self.corrected += stage.residuals * weights[-1][:, None]
        self.positivity = self._finding(arm.positivity, stages, [self.population, *weights[1:]])
        unsearched = [] if arm.groups or scored else stages
        self.least_likely = [need for stage in unsearched for need in stage.least_likely()]

    def _backwards(self, stages: Sequence[_Stage]) -> Array:
        outcomes, first = self.outcomes, np.zeros_like(self.outcomes)
        limits = np.array([outcomes.min(axis=0), outcomes.max(axis=0)])
        if is_open := outcomes[self.followers, -1].any() or any(s.lost.any() for s in stages):
            limits = np.array([np.minimum(limits[0], 0), np.maximum(limits[1], 0)])
        limits[:, -1] = 0, is_open
        for held in self.folds.masks:
            expected = outcomes
            for stage in stages[::-1]:
                # The step before learns from the rows outside the fold, so it needs those too.
                wanted = held | (stage is not stages[0])
                expected = stage.expected(expected, held, wanted, limits)
            first[held] = expected[held] * self.population[held, None]
        return first

    def _finding(self, found: Positivity, stages: list[_Stage], weights: list[Array]) -> Positivity:
        """The finding, with the fitted chances and the share that they bring into each group."""
        sample, drawn, groups, left = self.folds.sample, [], list(found.groups), 1.0
        mediated = any(stage.step.again for stage in stages)
        for stage, arrivals in zip(stages, weights, strict=False):
            reach = sample.shares * arrivals
            reach *= left / (reach.sum() or 1)
            left -= float(reach @ stage.lost)
            for need in stage.needs:
                if need.treatment in (one.treatment for one in stage.modelled):
                    chances = stage.chances[need.treatment][need.rows]
                    drawn.append(histogram(need, chances, sample.people[need.rows], fitted=True))
                arriving = reach[need.rows] * need.chance * need.gets
                for place, group in enumerate(groups):
                    if group.treatment == dict([need.treatment]) and not mediated:
                        share = float(arriving @ inside(group.where, sample, need.rows))
                        groups[place] = replace(group, share=share)
        finding = "rare" if self.scored else found.finding
        return replace(found, finding=finding, groups=tuple(groups), propensities=tuple(drawn))

    def on_treated(self, treated: Array, theirs: Fit) -> Array:
        """Values whose mean is the outcome under `theirs` of those who have this fit's level."""
        odds = self.chances / theirs.chances.clip(self.folds.least_chance(theirs.followers))
        ones, others = (float(self.folds.sample.people @ x) for x in (treated, theirs.followers))
        odds = odds.clip(0, max(_heaviest(ones), ones / others * _heaviest(others)))
        corrections = (theirs.outcomes - theirs.expected) * (odds * theirs.followers)[:, None]
        return np.asarray(theirs.expected * treated[:, None] + corrections)


def _heaviest(people: float) -> float:
    """How many times the mean weight one of so many people may have."""
    return max(3.0, sqrt(people) * log(max(people, 2)) / 5)


def _whole_people(sample: Sample) -> Sample:
    """Those who were split among the values of a treatment that does not apply, joined again."""
    for name, exempt in sample.exempt.items():
        codes = sample.codes[name]
        if exempt.any() and (others := exempt & (codes != codes[exempt].min())).any():
            parts = sample.rows[exempt].sum() / sample.rows[exempt & ~others].sum()
            sample = replace(sample, rows=sample.rows * np.where(exempt, parts, 1)).where(~others)
            return _whole_people(sample)
    return replace(sample, rows=np.rint(sample.rows).clip(1).astype(np.int64))
