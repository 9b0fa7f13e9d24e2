"""All that a sample adds to the answers of `check`: groups, models and intervals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect, Verdict
from posverify.decide.routes import Route
from posverify.decide.sampled import Modelled, Positivity, Sampling
from posverify.decide.violations import Setting
from posverify.estimate.cells import Cells
from posverify.estimate.design import Design
from posverify.estimate.doubly_robust import Estimator
from posverify.estimate.groups import Finder
from posverify.estimate.influence import Influences
from posverify.estimate.intervals import Intervals, possible
from posverify.estimate.learners import Learner
from posverify.estimate.modelled import DoublyRobust, Model, StratumMeans, modelled
from posverify.estimate.positivity import Arm, Inspector, joint
from posverify.estimate.quantities import Population, Quantity, Side, sides_of
from posverify.estimate.regimes import Regime
from posverify.graphs.graph import Graph
from posverify.language.query import Domains
from posverify.models.sample import Sample
from posverify.models.table import Array

#: Models are fitted for at most this many settings of the treatments and conditions.
MAX_MODELLED_ARMS = 64

Answer = TypeVar("Answer", Effect, Quantity)


def _setting(effect: Effect) -> object:
    return effect.cell.do, effect.cell.given


@dataclass(frozen=True, eq=False)
class Study:
    graph: Graph
    sample: Sample
    #: The variables of the counted table that the routes read.
    domains: Domains
    #: The effects and the means.
    answers: Sequence[Effect | Quantity]
    regime: Callable[[Effect], Regime | None]
    sturdy: Callable[[Effect], Sequence[Route]]
    impossible: Sequence[Setting]
    learner: Learner | None
    seed: int
    deadline: Deadline
    #: What could not be done, and why.
    notes: dict[str, None] = field(default_factory=dict)
    _arms: dict[object, Arm | None] = field(default_factory=dict)
    _contrasts: dict[tuple[Side, ...], Quantity] = field(default_factory=dict)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.sample)

    @property
    def sampling(self) -> Sampling:
        design, weighting = self.design, self.sample.weighting
        assert weighting != "exact"
        effective = float(1 / design.squares.sum())
        return Sampling(weighting, round(design.people.sum()), effective, design.clusters)

    @cached_property
    def _sides(self) -> dict[object, list[Side]]:
        found: dict[object, list[Side]] = {}
        for (side,) in map(sides_of, self.answers):
            found.setdefault(_setting(side.effects[0]), []).append(side)
        return found

    @cached_property
    def _inspector(self) -> Inspector:
        treatments = len(sides_of(self.answers[0])[0].effects[0].cell.do)
        needs = len(self._sides) * min(2, max(1, treatments))
        return Inspector(
            Finder(self.sample, self.design, self.impossible, self.deadline, needs), self.graph
        )

    def _arm(self, side: Side) -> Arm | None:
        if (key := _setting(side.effects[0])) not in self._arms:
            effects = [effect for one in self._sides[key] for effect in one.effects]
            effects.sort(key=lambda effect: effect.verdict == "identified")
            self._arms[key] = None
            try:
                self._arms[key] = self._inspector.arm(effects, self.regime(effects[0]))
            except OutOfTime as error:
                self.notes[f"The search for groups was not finished, since {error}."] = None
        return self._arms[key]

    @cached_property
    def _intervals(self) -> Intervals:
        cells = Cells.of(self.sample, self.design, self.domains)
        return Intervals(Influences(cells, self.deadline), self.sturdy, self._rare_cells)

    def _rare_cells(self, side: Side) -> Array:
        arm, rows = self._arm(side), self._intervals.influences.cells.rows
        return arm.rare(self.sample, rows) if arm else rows < 0

    @cached_property
    def _model(self) -> Model | None:
        """None unless some answer is open, and a model could help it."""
        arms = {key: self._arm(sides[0]) for key, sides in self._sides.items()}
        open_ = {
            key
            for key, sides in self._sides.items()
            if (arm := arms[key]) and arm.regime and any(_is_open(side) for side in sides)
        }
        if not open_ or not self.learner:
            return None
        means = StratumMeans(self._intervals.influences, self._rare_cells)
        if self.learner == Learner() and all(means.serves(s[0]) for s in self._sides.values()):
            return means
        if len(arms) > MAX_MODELLED_ARMS:
            self.notes[
                f"No model was fitted, since the query has over {MAX_MODELLED_ARMS} settings of "
                "its treatments and conditions. Give some of them a value."
            ] = None
            return None
        none = Arm(None, Positivity("holds"))
        sides = {arm: self._sides[key] for key, arm in arms.items() if arm}
        estimator = Estimator.of(self.sample, self.learner, self.seed, self.deadline)
        return DoublyRobust(estimator, lambda side: self._arm(side) or none, sides)

    def _modelled(self, answer: Effect | Quantity, population: Population) -> Modelled | None:
        if answer.verdict in ("identified", "undefined") or not self._model:
            return None
        try:
            found = modelled(self._model, sides_of(answer), population)
        except OutOfTime as error:
            self.notes[f"Not every model was fitted, since {error}."] = None
            return None
        if found and self.sample.weighting is None:
            return replace(found, interval=None, ratio=None, odds_ratio=None)
        return found

    def _positivity(self, side: Side) -> Positivity | None:
        if not (arm := self._arm(side)):
            return None
        fitted = isinstance(self._model, DoublyRobust) and self._model.propensities(arm)
        return replace(arm.positivity, propensities=fitted) if fitted else arm.positivity

    def finished(self, answer: Answer) -> Answer:
        """The answer with its finding, its modelled answer and its intervals."""
        sides = sides_of(answer)
        added: dict[str, Any] = {"modelled": self._modelled(answer, "everyone")}
        findings = [found for side in sides if (found := self._positivity(side))]
        if len(findings) == len(sides):
            added["positivity"] = findings[0] if len(sides) == 1 else joint(findings)
        if not isinstance(answer, Quantity) or len(sides) == 1:
            if self.sample.weighting:
                added["interval"] = self._intervals.of_side(sides[0], answer)
            return replace(answer, **added)
        added["treated"] = self._in_population(answer, "treated")
        added["overlap"] = self._in_population(answer, "overlap")
        contrast = replace(answer, **added)
        if self.sample.weighting:
            reverse = self._contrasts.get(sides[::-1])
            contrast = replace(contrast, **self._intervals.of_contrast(contrast, reverse))
        self._contrasts[sides] = contrast
        return contrast

    def _in_population(self, contrast: Quantity, population: Population) -> Quantity | None:
        own: Quantity | None = getattr(contrast, population)
        if own:
            found = self._modelled(own, population)
            return replace(own, modelled=found) if found else own
        found = self._modelled(contrast, population)
        if not found or not isinstance(self._model, DoublyRobust):
            return None
        sides, bounds = contrast.sides, possible(contrast.sides)
        share = self._model.share(sides, population)
        verdict: Verdict = "needs a model" if contrast.verdict == "needs a model" else "unknown"
        interval = found.interval and replace(found.interval, low=bounds[0], high=bounds[1])
        return Quantity(
            sides,
            verdict,
            bounds,
            interval=interval,
            modelled=found,
            population=population,
            share=share,
        )


def _is_open(side: Side) -> bool:
    return any(effect.verdict not in ("identified", "undefined") for effect in side.effects)
