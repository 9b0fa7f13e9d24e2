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
from posverify.decide.violations import Setting
from posverify.decide.weighted import WeightedRoute
from posverify.estimate.cells import Cells
from posverify.estimate.design import Design
from posverify.estimate.doubly_robust import Estimator
from posverify.estimate.groups import Finder
from posverify.estimate.influence import Influences
from posverify.estimate.intervals import Intervals, Sturdy, possible
from posverify.estimate.learners import Learner
from posverify.estimate.modelled import AsFollowed, DoublyRobust, Model, StratumMeans, modelled
from posverify.estimate.positivity import Arm, Inspector, joint
from posverify.estimate.quantities import Population, Quantity, Side, sides_of
from posverify.estimate.regimes import Regime
from posverify.graphs.graph import Graph
from posverify.language.query import Domains
from posverify.models.sample import Sample
from posverify.models.table import Array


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
        cells = Cells.of(self.sample, self.design, self.domains)
        return Intervals(Influences(cells, self.deadline), self.sturdy)

    def _rare_cells(self, side: Side) -> Array:
        return self._arm(side).rare(self.sample, self._intervals.influences.cells.rows)

    @cached_property
    def _model(self) -> Model | None:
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
        stages: dict[str, Callable[[Any], dict[str, Any]]] = {}
        stages["finding intervals"] = self._with_intervals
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
        return answers

    @cached_property
    def _as_followed(self) -> AsFollowed:
        def regime(side: Side) -> Regime | None:
            return self.regime(side.effects[0])

        return AsFollowed(self.sample, self.design, regime, self.recorded, self.deadline)

    def _with_intervals(self, answer: Effect | Quantity) -> dict[str, Any]:
        if any(is_uncounted(side.effects[0]) for side in sides_of(answer)):
            found = self._by_model(self._as_followed, answer, "everyone")
            assert found
            fields = {"bounds": found.bounds, "interval": found.interval}
            ratios = {"ratio": found.ratio, "odds_ratio": found.odds_ratio}
            return fields | (ratios if found.ratio else {})
        if not self.sample.weighting:
            return {}
        if isinstance(answer, Quantity) and answer.versus is not None:
            return self._intervals.of_contrast(answer)
        return {"interval": self._intervals.of_side(sides_of(answer)[0], answer)}

    def _with_finding(self, answer: Effect | Quantity) -> dict[str, Any]:
        return {"positivity": joint([self._arm(side).positivity for side in sides_of(answer)])}

    def _with_model(self, answer: Effect | Quantity) -> dict[str, Any]:
        if not (model := self._model):
            return {}
        fields: dict[str, Any] = {"modelled": self._modelled(answer, "everyone")}
        if isinstance(answer, Quantity) and answer.versus is not None:
            fields["treated"] = self._in_population(answer, "treated")
            fields["overlap"] = self._in_population(answer, "overlap")
        if isinstance(model, DoublyRobust) and fields["modelled"]:
            fields["positivity"] = joint([model.positivity(self._arm(s)) for s in sides_of(answer)])
        return fields

    def _modelled(self, answer: Effect | Quantity, population: Population) -> Modelled | None:
        if answer.verdict in ("identified", "undefined") or not self._model:
            return None
        return self._by_model(self._model, answer, population)

    def _by_model(
        self, model: Model, answer: Effect | Quantity, population: Population
    ) -> Modelled | None:
        found = modelled(model, sides_of(answer), population)
        if found and self.sample.weighting is None:
            return replace(found, interval=None, ratio=None, odds_ratio=None)
        return found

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


def is_uncounted(effect: Effect) -> bool:
    """Whether its route reads continuous columns, which the counted table lacks."""
    route = effect.source
    return isinstance(route, WeightedRoute) and not route.table.domains.keys() >= {*route.variables}


def _is_open(side: Side) -> bool:
    return any(effect.verdict not in ("identified", "undefined") for effect in side.effects)
