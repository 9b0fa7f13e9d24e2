"""All that a sample adds to the answers of `check`: groups, models and intervals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.sampled import Modelled, Positivity, Sampling
from posverify.decide.verdicts import Progress
from posverify.decide.violations import Setting, spelled
from posverify.decide.weighted import WeightedRoute
from posverify.estimate.cells import SampleCells
from posverify.estimate.design import Design, Ends
from posverify.estimate.doubly_robust import LEAST_FOLLOWERS, Folds
from posverify.estimate.groups import Finder
from posverify.estimate.influence import Influences
from posverify.estimate.intervals import Intervals, Sturdy
from posverify.estimate.learners import Learner
from posverify.estimate.modelled import DoublyRobust, StratumMeans, as_followed, summed_up
from posverify.estimate.planning import Arm
from posverify.estimate.positivity import Inspector, joint
from posverify.estimate.quantities import Answer, Population, Quantity, Side, sides_of
from posverify.estimate.regimes import Regime
from posverify.graphs.graph import Graph
from posverify.language.query import Domains
from posverify.models.sample import Sample
from posverify.models.table import Array

_NO_REGIME = (
    "No model was fitted, since the effect is not that of an adjustment or a sequence of them. "
    "For an answer, cut the continuous columns into bins with --bin."
)
_TOO_FEW = (
    f"No model was fitted where fewer than {LEAST_FOLLOWERS} people, or a single cluster, meet the "
    "conditions and follow the intervention."
)
_TOO_MANY = (
    f"No model was fitted, since the query has over {limits.MODELLED_ARMS} settings of its "
    "treatments and conditions. Give some of them a value."
)


@dataclass(eq=False)
class Study:
    graph: Graph
    sample: Sample
    arms: Mapping[object, Arm]
    #: The variables of the counted table that the routes read.
    domains: Domains
    #: Whether the table lacks some columns that the formulas read, since they are continuous.
    modelling: bool
    sturdy: Sturdy
    impossible: Sequence[Setting]
    learner: Learner | None
    deadline: Deadline
    #: What could not be done, and why.
    notes: list[str] = field(default_factory=list)
    _followed: dict[Regime, Array] = field(default_factory=dict)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.sample)

    @cached_property
    def _intervals(self) -> Intervals:
        cells = SampleCells.of(self.sample, self.design, self.domains)
        return Intervals(Influences(cells, self.deadline), self.sturdy)

    @cached_property
    def _inspector(self) -> Inspector:
        needs = sum(min(2, max(1, len(arm.effects[0].do))) for arm in self.arms.values())
        return Inspector(Finder(self.sample, self.impossible, self.deadline, needs), self.graph)

    @property
    def sampling(self) -> Sampling:
        design, weighting = self.design, self.sample.weighting
        assert weighting != "exact"
        effective = float(1 / design.squares.sum())
        return Sampling(weighting, round(design.people.sum()), effective, design.clusters)

    def finish(self, answers: list[Answer], progress: Progress) -> list[Answer]:
        """The answers with their intervals, findings and models, as far as time allows."""
        answers = list(answers)
        stages = {"finding intervals": self._with_intervals}
        if self.sample.weighting or any(answer.verdict == "needs a model" for answer in answers):
            stages["searching for groups"] = self._with_finding
            stages["fitting models"] = self._with_model
        try:
            for stage, fields_of in stages.items():
                for place, answer in enumerate(answers):
                    progress(stage, place, len(answers))
                    self.deadline.check()
                    if fields := fields_of(answer):
                        answers[place] = replace(answer, **fields)
        except OutOfTime as error:
            self.notes.append(f"The sample was not fully weighed: {error} while {stage}.")
        return answers if self.sample.weighting else list(map(_without_intervals, answers))

    def _with_intervals(self, answer: Answer) -> dict[str, Any]:
        sides = sides_of(answer)
        weighted = isinstance(sides[0].effects[0].source, WeightedRoute)
        if not (weighted and self.modelling and answer.verdict == "needs a model"):
            return self._intervals.fields(answer)
        # The table cannot tell who follows a rule on a continuous column, but the rows can.
        found = summed_up(self.design, sides, list(map(self._as_followed, sides)))
        names = ["bounds", "interval", *(["ratio", "odds_ratio"] if found.ratio else [])]
        return {name: getattr(found, name) for name in names}

    def _as_followed(self, side: Side) -> Ends:
        arm = self.arms[side.setting]
        if not arm.regime or not (among := arm.regime.population(self.sample)).any():
            return self.design.anything(side.possible)
        if arm.regime not in self._followed:
            self._followed[arm.regime] = arm.regime.followed(self.sample, self.deadline)
        outcomes = arm.outcomes(side, self.sample)
        return as_followed(self.design, side, outcomes, self._followed[arm.regime], among)

    def _arms_of(self, answer: Answer) -> list[Arm]:
        return [self.arms[side.setting] for side in sides_of(answer)]

    def _finding(self, arm: Arm) -> Positivity:
        arm.positivity = arm.positivity or self._inspector.finding(arm)
        return arm.positivity

    def _with_finding(self, answer: Answer) -> dict[str, Any]:
        found = joint(list(map(self._finding, arms := self._arms_of(answer))))
        searched = all(arm.regime or self._finding(arm).covariates for arm in arms)
        if not all(arm.regime.population(self.sample).any() for arm in arms if arm.regime):
            self.notes.append(f"Nobody in the table has {spelled(answer.given)}.")
            searched = False
        return {"positivity": found} if searched or answer.verdict != "needs a model" else {}

    @cached_property
    def _model(self) -> StratumMeans | DoublyRobust | None:
        """None unless some answer is open, and a model could help it."""
        arms = self.arms.values()
        if not self.learner or not any(_is_open(e) for a in arms if a.regime for e in a.effects):
            return None
        if self.learner.is_default and not self.modelling:
            means = StratumMeans(self.sample, self.arms, self._intervals.influences)
            if all(means.serves(arm.sides[0]) for arm in arms):
                return means
        if len(arms) > limits.MODELLED_ARMS:
            self.notes.append(_TOO_MANY)
            return None
        return DoublyRobust(Folds(self.sample, self.learner, self.deadline), self.arms)

    def _with_model(self, answer: Answer) -> dict[str, Any]:
        arms, fields = self._arms_of(answer), dict[str, Any]()
        if found := self._modelled(answer, "everyone"):
            fields = {"modelled": found, "positivity": joint(list(map(self._finding, arms)))}
            if isinstance(self._model, DoublyRobust):
                self.notes += self._model.notes()
        elif self.learner and answer.verdict == "needs a model":
            if not all(arm.regime for arm in arms):
                self.notes.append(_NO_REGIME)
            elif self._model:
                self.notes.append(_TOO_FEW)
        if self._model and isinstance(answer, Quantity) and answer.versus is not None:
            if answer.has_treated:
                fields["treated"] = self._in_population(answer, "treated")
            fields["overlap"] = self._in_population(answer, "overlap")
        return fields

    def _modelled(self, answer: Answer, population: Population) -> Modelled | None:
        model = self._model if _is_open(answer) else None
        return model.answer(sides_of(answer), population) if model else None

    def _in_population(self, contrast: Quantity, population: Population) -> Quantity | None:
        own: Quantity | None = getattr(contrast, population)
        if own:
            return replace(own, modelled=self._modelled(own, population))
        if isinstance(self._model, DoublyRobust) and _is_open(contrast):
            return self._model.in_population(contrast, population)
        return None


def _without_intervals(answer: Any) -> Any:
    """Ambiguous weights give estimates, but nobody knows how many people stand behind them."""
    parts = ("modelled", "ratio", "odds_ratio", "treated", "overlap", "compliers")
    inner = {n: _without_intervals(part) for n in parts if (part := getattr(answer, n, None))}
    return replace(answer, interval=None, **inner)


def _is_open(answer: Answer) -> bool:
    return answer.verdict not in ("identified", "undefined")
