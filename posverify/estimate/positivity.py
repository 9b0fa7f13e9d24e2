"""The finding on positivity for each setting of a query's treatments and conditions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from posverify.decide.effect import Effect
from posverify.decide.sampled import Finding, Group, Positivity
from posverify.estimate.boxes import inside
from posverify.estimate.groups import Finder, Found, Need
from posverify.estimate.planning import formula_needs, gap_needs
from posverify.estimate.regimes import Regime
from posverify.estimate.rules import meeting
from posverify.graphs.graph import Graph
from posverify.language.query import Query, values_of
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
    if len(findings) == 1:
        return findings[0]
    groups = {str(group): group for found in findings[::-1] for group in found.groups[::-1]}
    return Positivity(
        min((found.finding for found in findings), key=_WORST_FIRST.index),
        tuple(groups.values())[::-1],
        tuple(sorted({name for found in findings for name in found.covariates})),
        min(found.depth for found in findings),
    )


class _Followers(NamedTuple):
    """Those who have followed a regime so far."""

    rows: Array
    #: The part of the population for which each row stands under the intervention.
    reach: Array
    among: dict[str, str]
    found: list[tuple[Need, Found]]


@dataclass(frozen=True, eq=False)
class Inspector:
    """Finds the groups of arms. Arms that begin alike share the work on those steps."""

    finder: Finder
    graph: Graph
    _followed: dict[Regime, _Followers] = field(default_factory=dict)
    _found: dict[object, Found] = field(default_factory=dict)

    def arm(self, effects: Sequence[Effect], regime: Regime | None) -> Arm:
        """`effects` are the arm's cells, with the least settled first."""
        found = self._follow(regime).found if regime else list(self._of_formula(effects[0]))
        groups: list[Group] = [group for _, one in found for group in one.groups]
        # An effect that ran out of time lists no gaps, so the search's own count too.
        gaps = any(e.violations.gaps or e.verdict == "needs a model" for e in effects)
        gaps |= effects[0].verdict == "unknown" and any(one.empty for _, one in found)
        finding: Finding = "rare" if groups else "sparse" if gaps else "holds"
        if any(group.declared for group in groups):
            finding = "declared"
        covariates = tuple(sorted({name for need, _ in found for name in need.given}))
        partial = (one.depth for need, one in found if one.depth < len(need.given))
        drawn = tuple(one.propensities for _, one in found if one.propensities)
        depth = min(partial, default=min(3, len(covariates)))
        return Arm(regime, Positivity(finding, tuple(groups), covariates, depth, drawn))

    def _follow(self, regime: Regime) -> _Followers:
        if regime not in self._followed:
            self._followed[regime] = self._step(regime) if regime.steps else self._start(regime)
        return self._followed[regime]

    def _start(self, regime: Regime) -> _Followers:
        rows = np.flatnonzero(meeting(regime.conditions, self.finder.sample))
        shares = self.finder.design.shares[rows]
        return _Followers(
            rows, shares / shares.sum(), {c.name: c.value for c in regime.conditions}, []
        )

    def _step(self, regime: Regime) -> _Followers:
        """Look for groups at the last step, and pass each row's share on to those who follow."""
        (*earlier, step), sample = regime.steps, self.finder.sample
        rows, reach, among, found = self._follow(Regime(tuple(earlier), regime.conditions))
        if step.again:
            start, before = self._start(regime), np.zeros(len(sample))
            before[rows] = reach
            rows, reach, among = start.rows, before[start.rows], start.among
        elif step.natural:
            reach = reach / (reach @ meeting([step.natural], sample)[rows] or 1)
        if not len(rows):
            return _Followers(rows, reach, among, found)
        moves, kept = step.assignment(sample, rows, self.finder.deadline)
        onward, going_on = reach * kept, kept > 0
        for level, chance, gets, has in moves:
            part = gets | has
            need = Need(step.variable, level, step.given, rows[part], among)
            own, arriving = self.finder.find(need), (reach * gets * chance)[part]
            masks = [inside(group.where, sample, need.rows) for group in own.groups]
            pairs = zip(own.groups, masks, strict=True)
            groups = tuple(
                replace(g, share=float(arriving @ mask), targeted=not part.all())
                for g, mask in pairs
            )
            found = [*found, (need, own._replace(groups=groups))]
            usual = ~np.logical_or.reduce([np.zeros(len(need.rows), dtype=bool), *masks])
            onward[part] -= arriving * has[part]
            onward[part] += self._passed_on(need, arriving * usual, (reach * has)[part] * usual)
            going_on |= has
        among = among | {step.variable: step.term.value}
        return _Followers(rows[going_on], onward[going_on], among, found)

    def _passed_on(self, need: Need, arriving: Array, having: Array) -> Array:
        """Those with the level stand for their stratum, and all of them for strata with nobody."""
        if (strata := self.finder.strata(need.given)) is not None:
            strata = strata[need.rows]
            having = having / (np.bincount(strata, having)[strata] + (having == 0))
            having = having * (np.bincount(strata, arriving)[strata] + 1e-6 * arriving.mean())
        return np.asarray(having * (arriving.sum() / (having.sum() or 1)))

    def _of_formula(self, effect: Effect) -> Iterator[tuple[Need, Found]]:
        sample, do = self.finder.sample, values_of(effect.cell.do)
        needs: Iterable[Need] = gap_needs(effect.violations.gaps, sample)
        if type(effect.cell) is Query and effect.route == "consistency":
            needs = (Need(*term, (), np.arange(len(sample))) for term in do.items())
        elif type(effect.cell) is Query and effect.formula and effect.route != "cell-by-cell":
            needs = formula_needs(effect.formula, do, self.graph, sample)
        seen = set()
        for need in needs:
            key = (need.variable, need.level, need.given, need.rows.tobytes())
            if key not in seen and need.level in sample.domains[need.variable]:
                seen.add(key)
                if key not in self._found:
                    self._found[key] = self.finder.find(need)
                yield need, self._found[key]
