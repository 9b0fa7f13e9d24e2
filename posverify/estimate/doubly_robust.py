"""The cross-fitted doubly robust estimate of what follows a regime.

One treatment is a sequence of one. Going backwards, each step regresses what the next expects on
its own history, among those who have the level that it gives. Their residuals, weighted by how many
people each stands for under the regime, correct the first step's regression. Whoever comes into a
rare group leaves there with an open outcome, so no model speaks for them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import log, sqrt

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.sampled import Group, Positivity
from posverify.estimate.boxes import inside
from posverify.estimate.design import Design
from posverify.estimate.groups import hardly_ever, histogram, least_likely
from posverify.estimate.learners import Learner, Predictor
from posverify.estimate.regimes import Need, Period, Regime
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

    def terms(self, step: Period, rows: Array) -> Terms:
        if (key := (step.term.name, step.given)) not in self._terms:
            self._terms[key] = Terms(self.sample, *key, self._taught(rows), self.learner.is_default)
        return self._terms[key]

    def _taught(self, rows: Array) -> Array:
        return rows[self._lots[rows] * len(rows) < _TRAINING_ROWS]

    def regressor(self, terms: Terms, need: Need, held: Array, targets: Array) -> Predictor:
        """The mean of the targets among those with the level."""
        rows = self._taught(need.rows[need.has & ~held[need.rows]])
        # If the fold holds all the followers, their plain mean must do.
        table, rows = (
            (terms.of(rows), rows) if len(rows) else (np.zeros((0, 0)), need.rows[need.has])
        )
        return self.learner.means(table, terms.blocks, targets[rows], self._weights[rows])

    def classifier(self, terms: Terms, need: Need, held: Array) -> Predictor:
        """The chance of having the level. Two levels of a treatment share one fit."""
        sides = [need.rows[side & ~held[need.rows]] for side in (need.has, ~need.has)]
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
            self._classifiers[key] = self.learner.chances(
                terms.of(rows), terms.blocks, has, weights
            )
        return self._classifiers[key]

    def least_chance(self, followers: Array) -> float:
        """Chances are held above this, so that no one person decides the estimate."""
        everyone, some = (float(self.sample.people[rows].sum()) for rows in (..., followers))
        return min(hardly_ever(everyone), some / everyone / min(20, _heaviest(some)))


class _Stage:
    """One step, for those who have followed the regime so far. Arrays run over all the rows."""

    def __init__(
        self, folds: Folds, step: Period, rows: Array, rare: Mapping[Fixed, Array]
    ) -> None:
        self.folds, self.step, self.rows = folds, step, rows
        #: `kept` is the chance of being given one's own level, outside the rare groups.
        self.needs, self.kept = step.assign(folds.sample, rows, folds.deadline)
        #: The part of that for which no model is needed, and the chance of being given a level
        #: that nobody comparable has.
        self.alone, self.lost = self.kept.copy(), np.zeros_like(self.kept)
        #: For each level, the chance of having it, which is 0 in a rare group.
        self.chances = {need.treatment: np.zeros_like(self.kept) for need in self.needs}
        #: The needs for which a model must speak, less the rare groups.
        self.modelled: list[Need] = []
        for need in self.needs:
            usual = ~rare[need.treatment][need.rows]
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

    def expected(
        self, later: Array, held: Array, wanted: Array, limits: Array
    ) -> tuple[Array, Array]:
        """Fit outside one fold. Returns what the `wanted` rows expect, and the fold's residuals."""
        folds, expected, residuals = self.folds, later * self.alone[:, None], np.zeros_like(later)
        expected[:, -1] += self.lost
        for need in self.modelled:
            folds.deadline.check()
            terms, means = folds.terms(self.step, self.rows), np.zeros_like(later)
            models = folds.classifier(terms, need, held), folds.regressor(terms, need, held, later)
            tested, others = (
                need.rows[held[need.rows]],
                need.rows[(wanted & ~held)[need.rows] & need.gets],
            )
            self.chances[need.treatment][tested], means[tested] = terms.predict(
                tested, models, folds.deadline
            )
            (means[others],) = terms.predict(others, models[1:], folds.deadline)
            gets, has = need.rows[need.gets], need.rows[need.has & held[need.rows]]
            expected[gets] += need.chance * means[gets].clip(*limits)
            residuals[has] = later[has] - means[has].clip(*limits)
        return expected, residuals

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
            if found := least_likely(
                need, self.chances[need.treatment][need.rows], self.folds.design
            ):
                yield found


def fitted(
    folds: Folds,
    regime: Regime,
    groups: Sequence[Group],
    targets: Array,
    scored: Sequence[Need] = (),
) -> Fit | None:
    """`targets` has a column for each outcome that is asked about, and NaN if it is missing.

    Where the search found no group, the fitted chances may show some: those that are `scored`.
    """
    sample, stages = folds.sample, list[_Stage]()
    rare: dict[Fixed, Array] = defaultdict(lambda: np.zeros(len(sample), dtype=bool))
    for group in groups:
        rare[Fixed(*min(group.treatment.items()))] |= inside(group.where, sample)
    for need in scored:
        rare[need.treatment][need.rows] = True
    followers = start = meeting(regime.conditions, sample)
    for step in regime.steps:
        rows = start & (stages[-1].lost == 0) if step.again else followers
        stages.append(_Stage(folds, step, np.flatnonzero(rows), rare))
        followers = stages[-1].followers
    few = sample.people @ followers < LEAST_FOLLOWERS or folds.design.clusters == 1
    if few or not (population := regime.population(sample)).any():
        return None
    fit = Fit(folds, stages, population, followers, targets, scored)
    if not (groups or scored) and (scored := [need for s in stages for need in s.least_likely()]):
        return fitted(folds, regime, groups, targets, scored)
    return fit


class Fit:
    """The models of one regime. Arrays run over the rows of `folds`.

    A row of outcomes has a column for each target, and last one for the share that is left open.
    """

    def __init__(
        self,
        folds: Folds,
        stages: Sequence[_Stage],
        population: Array,
        followers: Array,
        targets: Array,
        scored: Sequence[Need],
    ) -> None:
        self.folds, self.stages, self.scored = folds, stages, scored
        self.population, self.followers = population, followers
        unknown = np.asarray(np.isnan(targets).any(axis=1))
        self.outcomes = np.column_stack([np.where(unknown[:, None], 0, targets), unknown])
        limits = np.array([self.outcomes.min(axis=0), self.outcomes.max(axis=0)])
        if some_open := unknown[followers].any() or any(s.lost.any() for s in stages):
            limits = np.array([np.minimum(limits[0], 0), np.maximum(limits[1], 0)])
        limits[:, -1] = 0, some_open
        #: The first step's regression.
        self.expected = np.zeros_like(self.outcomes)
        residuals = np.zeros((len(stages), *self.outcomes.shape))
        for held in folds.masks:
            expected = self.outcomes
            for place, stage in reversed(list(enumerate(stages))):
                # The step before learns from the rows outside the fold, so it needs those too.
                expected, own = stage.expected(expected, held, held | (place > 0), limits)
                residuals[place] += own
            self.expected[held] = expected[held] * population[held, None]
        #: How many people each row stands for, before each step and after the last.
        self.weights = [np.ones(len(targets))]
        for stage in stages:
            if stage.step.again:
                # Anyone may speak for those who had the other level, and so takes their weight.
                self.weights[-1] = 1 / self.chances.clip(folds.least_chance(stages[0].followers))
            self.weights.append(stage.onward(self.weights[-1]))
        #: Their total, for each person of the population, is the estimate.
        self.corrected = self.expected.copy()
        for own, weights in zip(residuals, self.weights[1:], strict=True):
            self.corrected += own * weights[:, None]

    @property
    def chances(self) -> Array:
        """At the first step, the chance of the one level that it gives."""
        return sum(self.stages[0].chances.values(), np.zeros(len(self.population)))

    def positivity(self, found: Positivity) -> Positivity:
        """The finding, with the fitted chances and the share that they bring into each group."""
        sample, drawn, groups, left = self.folds.sample, [], list(found.groups), 1.0
        mediated = any(stage.step.again for stage in self.stages)
        for stage, weights in zip(self.stages, [self.population, *self.weights[1:]], strict=False):
            reach = sample.shares * weights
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
