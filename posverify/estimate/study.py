"""All that a sample adds to the answers of `check`: groups, models and intervals."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect, Verdict
from posverify.decide.sampled import Modelled, Sampling
from posverify.decide.verdicts import Progress
from posverify.decide.violations import Setting, spelled
from posverify.estimate.cells import SampleCells
from posverify.estimate.design import Design
from posverify.estimate.doubly_robust import LEAST_FOLLOWERS, Estimator
from posverify.estimate.groups import Finder
from posverify.estimate.influence import Influences
from posverify.estimate.intervals import Intervals, Sturdy
from posverify.estimate.learners import Learner
from posverify.estimate.modelled import (
    AsFollowed,
    DoublyRobust,
    OutcomeModel,
    StratumMeans,
    modelled,
)
from posverify.estimate.positivity import Arm, Inspector, joint
from posverify.estimate.quantities import Population, Quantity, Side, sides_of
from posverify.estimate.regimes import Regime
from posverify.estimate.rules import Unread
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
    sturdy: Sturdy
    impossible: Sequence[Setting]
    #: For an outcome that is missing in some rows, the variable that is 0 there.
    recorded: Mapping[str, str]
    learner: Learner | None
    deadline: Deadline
    #: What could not be done, and why.
    notes: dict[str, None] = field(default_factory=dict)
    _arms: dict[object, Arm] = field(default_factory=dict)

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

    def _arm(self, side: Side) -> Arm:
        if (key := _setting(side.effects[0])) not in self._arms:
            effects = [effect for one in self._sides[key] for effect in one.effects]
            effects.sort(key=lambda effect: effect.verdict == "identified")
            self._arms[key] = self._inspector.arm(effects, self.regime(effects[0]))
        return self._arms[key]

    @cached_property
    def _intervals(self) -> Intervals:
        cells = SampleCells.of(self.sample, self.design, self.domains)
        return Intervals(Influences(cells, self.deadline), self.sturdy)

    def _rare_cells(self, side: Side) -> Array:
        return self._arm(side).rare(self.sample, self._intervals.influences.cells.rows)

    @cached_property
    def _model(self) -> OutcomeModel | None:
        """None unless some answer is open, and a model could help it."""
        arms = {self._arm(sides[0]): sides for sides in self._sides.values()}
        helped = (side for arm, sides in arms.items() if arm.regime for side in sides)
        if not self.learner or not any(map(_is_open, helped)):
            return None
        means = StratumMeans(self._intervals.influences, self._rare_cells)
        if self.learner.is_default and all(means.serves(s[0]) for s in self._sides.values()):
            return means
        if len(arms) > limits.MODELLED_ARMS:
            self.notes[
                f"No model was fitted, since the query has over {limits.MODELLED_ARMS} settings of "
                "its treatments and conditions. Give some of them a value."
            ] = None
            return None
        estimator = Estimator.of(self.sample, self.learner, self.deadline)
        return DoublyRobust(estimator, self._arm, arms, self.recorded)

    def finish(self, answers: list[Any], progress: Progress) -> list[Any]:
        """The answers with their intervals, findings and models, as far as time allows."""
        answers = list(answers)
        stages = {"finding intervals": self._with_intervals}
        if self.sample.weighting or any(answer.verdict == "needs a model" for answer in answers):
            stages["searching for groups"] = self._with_finding
            stages["fitting models"] = self._with_model
        for stage, fields_of in stages.items():
            try:
                for place, answer in enumerate(answers):
                    progress(stage, place, len(answers))
                    self.deadline.check()
                    if fields := fields_of(answer):
                        answers[place] = replace(answer, **fields)
            except OutOfTime as error:
                self.notes[f"The sample was not fully weighed: {error} while {stage}."] = None
                break
        return answers if self.sample.weighting else list(map(_without_intervals, answers))

    @cached_property
    def _as_followed(self) -> AsFollowed:
        def regime(side: Side) -> Regime | None:
            return self.regime(side.effects[0])

        return AsFollowed(self.sample, self.design, regime, self.recorded, self.deadline)

    def _with_intervals(self, answer: Effect | Quantity) -> dict[str, Any]:
        if any(isinstance(side.effects[0].source, Unread) for side in sides_of(answer)):
            found = modelled(self._as_followed, sides_of(answer), "everyone")
            assert found
            fields: dict[str, Any] = {"bounds": found.bounds, "interval": found.interval}
            fields |= {"ratio": found.ratio, "odds_ratio": found.odds_ratio} if found.ratio else {}
            return fields
        if isinstance(answer, Quantity) and answer.versus is not None:
            return self._intervals.of_contrast(answer)
        return {"interval": self._intervals.of_side(sides_of(answer)[0], answer)}

    def _with_finding(self, answer: Effect | Quantity) -> dict[str, Any]:
        arms = [self._arm(side) for side in sides_of(answer)]
        searched = all(arm.regime or arm.positivity.covariates for arm in arms)
        if answer.verdict == "needs a model" and not searched:
            return {}
        if not all(arm.regime.population(self.sample).any() for arm in arms if arm.regime):
            self.notes[f"Nobody in the table has {spelled(answer.given)}."] = None
            if answer.verdict == "needs a model":
                return {}
        return {"positivity": joint([arm.positivity for arm in arms])}

    def _with_model(self, answer: Effect | Quantity) -> dict[str, Any]:
        fields: dict[str, Any] = {"modelled": self._modelled(answer, "everyone")}
        if self.learner and answer.verdict == "needs a model" and not fields["modelled"]:
            self._say_why_unmodelled(answer)
        if not (model := self._model):
            return {}
        if isinstance(answer, Quantity) and answer.versus is not None:
            fields["treated"] = self._in_population(answer, "treated")
            fields["overlap"] = self._in_population(answer, "overlap")
        if isinstance(model, DoublyRobust) and fields["modelled"]:
            self.notes.update(dict.fromkeys(model.notes()))
            fields["positivity"] = joint([model.positivity(self._arm(s)) for s in sides_of(answer)])
        return fields

    def _say_why_unmodelled(self, answer: Effect | Quantity) -> None:
        if not all(self._arm(side).regime for side in sides_of(answer)):
            self.notes[_NO_REGIME] = None
        elif self._model:
            self.notes[_TOO_FEW] = None

    def _modelled(self, answer: Effect | Quantity, population: Population) -> Modelled | None:
        if answer.verdict in ("identified", "undefined") or not self._model:
            return None
        return modelled(self._model, sides_of(answer), population)

    def _in_population(self, contrast: Quantity, population: Population) -> Quantity | None:
        own: Quantity | None = getattr(contrast, population)
        if own:
            found = self._modelled(own, population)
            return replace(own, modelled=found) if found else own
        found = self._modelled(contrast, population)
        if not found or not isinstance(self._model, DoublyRobust):
            return None
        sides, share = contrast.sides, self._model.share(contrast.sides, population)
        people, estimator = self._model.people(sides, population), self._model.estimator
        part = replace(
            self._as_followed, sample=estimator.sample, design=estimator.design, part=people
        )
        sure = modelled(part, sides, population)
        assert sure
        verdict: Verdict = "needs a model" if contrast.verdict == "needs a model" else "unknown"
        own = Quantity(sides, verdict, sure.bounds, interval=sure.interval, modelled=found)
        return replace(own, population=population, share=share)


def _without_intervals(answer: Any) -> Any:
    """Ambiguous weights give estimates, but nobody knows how many people stand behind them."""
    parts = ("modelled", "ratio", "odds_ratio", "treated", "overlap", "compliers")
    inner = {n: _without_intervals(part) for n in parts if (part := getattr(answer, n, None))}
    return replace(answer, interval=None, **inner)


def _is_open(side: Side) -> bool:
    return any(effect.verdict not in ("identified", "undefined") for effect in side.effects)
