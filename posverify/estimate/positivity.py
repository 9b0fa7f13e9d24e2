"""The finding on positivity for each setting of a query's treatments and conditions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from posverify.decide.adjusting import Adjustment
from posverify.decide.effect import Effect
from posverify.decide.sampled import Finding, Group, Positivity
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.estimate.boxes import inside
from posverify.estimate.groups import Finder, Found, Need
from posverify.estimate.regimes import Regime, Step, formula_needs, histories, meeting
from posverify.graphs.graph import Graph
from posverify.language.query import Query, values_of
from posverify.language.walk import variables_of
from posverify.models.sample import Sample
from posverify.models.table import Array

_WORST_FIRST: tuple[Finding, ...] = ("declared", "rare", "sparse", "holds")


@dataclass(frozen=True, eq=False)
class Arm:
    """One setting of the treatments and conditions."""

    #: None if the formula is not that of a sequence of adjustments.
    regime: Regime | None
    positivity: Positivity

    def rare(self, sample: Sample, rows: Array) -> Array:
        """Which of these rows lie in one of the groups."""
        mask = np.zeros(len(rows), dtype=bool)
        for group in self.positivity.groups:
            mask |= inside(group.where, sample, rows)
        return mask


def joint(findings: Sequence[Positivity]) -> Positivity:
    """The finding for a contrast."""
    groups = {id(group): group for found in findings for group in found.groups}
    return Positivity(
        min((found.finding for found in findings), key=_WORST_FIRST.index),
        tuple(groups.values()),
        tuple(sorted({name for found in findings for name in found.covariates})),
        min(found.depth for found in findings),
    )


@dataclass(frozen=True, eq=False)
class Planner:
    """From an effect to the regime that its formula follows."""

    graph: Graph
    #: Treatments that only say that an outcome is recorded. The estimator leaves the rest open.
    recording: Collection[str] = ()
    _lean: dict[Query, tuple[Query, dict[str, tuple[str, ...]] | None]] = field(
        default_factory=dict
    )

    def regime(self, effect: Effect) -> Regime | None:
        values = effect.cell.values
        if type(effect.cell) is not Query:
            return None
        if isinstance(effect.source, Adjustment):
            query = effect.source.query
            sets = dict.fromkeys(self.graph.sort(query.treatments), effect.source.adjust)
        else:
            query, past = self._sequence(without_values(effect.cell))
            if effect.adjustment is not None:
                past = dict.fromkeys(self.graph.sort(query.treatments), effect.adjustment)
            if past is None or effect.route == "named":
                return None
            sets = past
        steps = tuple(Step(name, values[name], given) for name, given in sets.items())
        return Regime(steps, tuple((name, values[name]) for name in query.covariates))

    def _sequence(self, query: Query) -> tuple[Query, dict[str, tuple[str, ...]] | None]:
        if query not in self._lean:
            graph = self.graph.subgraph(set(self.graph.nodes).difference(self.recording))
            do = tuple(term for term in query.do if term.name not in self.recording)
            lean = without_idle_treatments(graph, replace(query, do=do))
            past = histories(graph, lean.treatments, lean.outcomes, lean.covariates)
            self._lean[query] = lean, past
        return self._lean[query]

    def variables(self, effect: Effect) -> set[str]:
        """What the formula and the search for groups read."""
        steps = regime.steps if (regime := self.regime(effect)) else ()
        named = variables_of(effect.formula) if effect.formula else ()
        return {*named, *(name for step in steps for name in step.given)}


@dataclass(frozen=True, eq=False)
class Inspector:
    """Finds the groups of arms. Arms that begin alike share the work on those steps."""

    finder: Finder
    graph: Graph
    _followed: dict[object, tuple[Array, dict[str, str], list[tuple[Need, Found]]]] = field(
        default_factory=dict
    )
    _found: dict[object, Found] = field(default_factory=dict)

    def arm(self, effects: Sequence[Effect], regime: Regime | None) -> Arm:
        """`effects` are the arm's cells, with the least settled first."""
        found = self._follow(regime)[2] if regime else list(self._of_formula(effects[0]))
        groups: list[Group] = [group for _, one in found for group in one.groups]
        gaps = any(
            effect.violations.gaps or effect.verdict == "needs a model" for effect in effects
        )
        finding: Finding = "rare" if groups else "sparse" if gaps else "holds"
        if any(group.declared for group in groups):
            finding = "declared"
        covariates = tuple(sorted({name for need, _ in found for name in need.given}))
        partial = (one.depth for need, one in found if one.depth < len(need.given))
        drawn = tuple(one.propensities for _, one in found if one.propensities)
        depth = min(partial, default=min(3, len(covariates)))
        return Arm(regime, Positivity(finding, tuple(groups), covariates, depth, drawn))

    def _follow(self, regime: Regime) -> tuple[Array, dict[str, str], list[tuple[Need, Found]]]:
        """The rows that follow a regime, what they have in common, and the finds on the way."""
        if regime in self._followed:
            return self._followed[regime]
        sample = self.finder.sample
        if not regime.steps:
            among = {name: value for name, value in regime.conditions if isinstance(value, str)}
            return np.flatnonzero(meeting(regime.conditions, sample)), among, []
        *earlier, step = regime.steps
        rows, among, found = self._follow(Regime(tuple(earlier), regime.conditions))
        assigned, levels = step.assigned(sample, rows), sample.domains[step.variable]
        for code in np.flatnonzero(np.bincount(assigned + 1)[1:]).tolist():
            need = Need(step.variable, levels[code], step.given, rows[assigned == code], among)
            found = [*found, (need, self.finder.find(need))]
        following = (assigned < 0) | (assigned == sample.codes[step.variable][rows])
        label = step.level if isinstance(step.level, str) else "(as the rule says)"
        self._followed[regime] = rows[following], among | {step.variable: label}, found
        return self._followed[regime]

    def _of_formula(self, effect: Effect) -> Iterator[tuple[Need, Found]]:
        sample, do = self.finder.sample, values_of(effect.cell.do)
        needs: Iterable[Need] = ()
        if type(effect.cell) is not Query:
            return
        if effect.route == "consistency":
            needs = (Need(*term, (), np.arange(len(sample))) for term in do.items())
        elif effect.formula and effect.route != "cell-by-cell":
            needs = formula_needs(effect.formula, do, self.graph, sample)
        seen = set()
        for need in needs:
            key = (need.variable, need.level, need.given, need.rows.tobytes())
            if key not in seen and need.level in sample.domains[need.variable]:
                seen.add(key)
                if key not in self._found:
                    self._found[key] = self.finder.find(need)
                yield need, self._found[key]
