"""The finding on positivity for each setting of a query's treatments and conditions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from posverify.decide.effect import Effect
from posverify.decide.sampled import Finding, Positivity
from posverify.estimate.boxes import in_any, inside
from posverify.estimate.groups import Finder, Found
from posverify.estimate.planning import Arm
from posverify.estimate.regimes import Need, Regime
from posverify.estimate.rules import meeting
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.models.strata import Gap
from posverify.models.table import Array, group

_WORST_FIRST: tuple[Finding, ...] = ("declared", "rare", "sparse", "holds")


def joint(findings: Sequence[Positivity]) -> Positivity:
    """The finding for a contrast."""
    if len(findings) == 1:
        return findings[0]
    groups = {str(one): one for found in findings[::-1] for one in found.groups[::-1]}
    return Positivity(
        min((found.finding for found in findings), key=_WORST_FIRST.index),
        tuple(groups.values())[::-1],
        tuple(sorted({name for found in findings for name in found.covariates})),
        min(found.depth for found in findings),
    )


class _Followers(NamedTuple):
    """Those who have followed a regime so far."""

    rows: Array
    #: The part of the population for which each of them stands under the intervention.
    reach: Array
    among: dict[str, str]
    found: list[Found]


@dataclass(frozen=True, eq=False)
class Inspector:
    """Finds the groups of arms. Arms that begin alike share the work on those steps."""

    finder: Finder
    graph: Graph
    _followed: dict[Regime, _Followers] = field(default_factory=dict)
    _found: dict[object, Found] = field(default_factory=dict)

    def finding(self, arm: Arm) -> Positivity:
        first = arm.effects[0]
        found = self._follow(arm.regime).found if arm.regime else self._of_formula(first)
        groups = tuple(group for one in found for group in one.groups)
        # An effect that ran out of time lists no gaps, so the search's own count too.
        gaps = any(e.violations.gaps or e.verdict == "needs a model" for e in arm.effects)
        gaps |= first.verdict == "unknown" and any(one.empty for one in found)
        finding: Finding = "rare" if groups else "sparse" if gaps else "holds"
        if any(group.declared for group in groups):
            finding = "declared"
        covariates = tuple(sorted({name for one in found for name in one.given}))
        partial = (one.depth for one in found if one.depth < len(one.given))
        drawn = tuple(one.propensities for one in found if one.propensities)
        depth = min(partial, default=min(3, len(covariates)))
        return Positivity(finding, groups, covariates, depth, drawn)

    def _follow(self, regime: Regime) -> _Followers:
        if regime not in self._followed:
            self._followed[regime] = self._step(regime) if regime.steps else self._start(regime)
        return self._followed[regime]

    def _start(self, regime: Regime) -> _Followers:
        rows = np.flatnonzero(meeting(regime.conditions, self.finder.sample))
        shares, among = (
            self.finder.sample.shares[rows],
            {c.name: c.value for c in regime.conditions},
        )
        return _Followers(rows, shares / shares.sum(), among, [])

    def _step(self, regime: Regime) -> _Followers:
        """Look for groups at the last step, and pass each row's share on to those who follow."""
        (*earlier, step), sample = regime.steps, self.finder.sample
        rows, shares, among, found = self._follow(Regime(tuple(earlier), regime.conditions))
        reach: Array = np.bincount(rows, shares, len(sample))
        if step.again:
            rows, _, among, _ = self._start(regime)
        elif step.natural:
            reach = reach / (reach @ meeting([step.natural], sample) or 1)
        needs, kept = step.assign(sample, rows, self.finder.deadline)
        onward, going_on = reach * kept, kept > 0
        for need in needs:
            own = self.finder.find(replace(need, among=among))
            arriving, targeted = (
                reach[need.rows] * need.gets * need.chance,
                len(need.rows) < len(rows),
            )
            entering = (float(arriving @ inside(g.where, sample, need.rows)) for g in own.groups)
            pairs = zip(own.groups, entering, strict=True)
            groups = [replace(one, share=share, targeted=targeted) for one, share in pairs]
            found = [*found, own._replace(groups=groups)]
            usual = ~in_any(groups, sample, need.rows)
            onward[need.rows] -= arriving * need.has
            having = reach[need.rows] * need.has
            onward[need.rows] += self._passed_on(need, arriving * usual, having * usual)
            going_on[need.rows] |= need.has
        among = among | {step.term.name: step.term.value}
        return _Followers(np.flatnonzero(going_on), onward[going_on], among, found)

    def _passed_on(self, need: Need, arriving: Array, having: Array) -> Array:
        """Those with the level stand for their stratum, and all of them for strata with nobody."""
        if (strata := self.finder.strata(need)) is not None and len(strata):
            having = having / (np.bincount(strata, having)[strata] + (having == 0))
            having = having * (np.bincount(strata, arriving)[strata] + 1e-6 * arriving.mean())
        return np.asarray(having * (arriving.sum() / (having.sum() or 1)))

    def _of_formula(self, effect: Effect) -> list[Found]:
        """Where there is no regime, the formula itself says what must vary given what."""
        needs: Iterable[Need] = self._gap_needs(effect.violations.gaps)
        if type(effect.cell) is Query and effect.route == "consistency":
            needs = (self._need(t.Fixed(*term), (), {}) for term in effect.do.items())
        elif type(effect.cell) is Query and effect.formula and effect.route != "cell-by-cell":
            needs = self._formula_needs(effect.formula, effect.do)
        distinct: dict[object, Need] = {}
        for need in needs:
            distinct.setdefault((need.treatment, need.given, need.rows.tobytes()), need)
        for key, need in distinct.items():
            self._found[key] = self._found.get(key) or self.finder.find(need)
        return [self._found[key] for key in distinct]

    def _need(self, level: t.Fixed, given: Iterable[str], among: Mapping[str, str]) -> Need:
        """Everyone with the values in `among` is to get the level."""
        rows = np.flatnonzero(meeting(among.items(), self.finder.sample))
        has = self.finder.sample.having(*level)[rows]
        return Need(level, tuple(given), rows, np.ones_like(has), has, among=among)

    def _formula_needs(self, formula: t.Formula, do: Mapping[str, str]) -> Iterator[Need]:
        """What is set behind a bar must vary given the rest that stands there.

        A second copy of a treatment, as in the front door, must take every level.
        """
        sample, graph = self.finder.sample, self.graph
        for prob in (node for node in t.postorder(formula) if isinstance(node, t.Prob)):
            terms = {term.name: term for term in prob.given if term.name in sample.codes}
            chosen = {
                name: term.value if isinstance(term, t.Fixed) else do[name]
                for name, term in terms.items()
                if isinstance(term, t.Fixed) or (term in formula.free and name in do)
            }
            others = sorted({term.name for term in prob.given}.difference(chosen))
            among: dict[str, str] = {}
            for name in graph.sort(chosen):
                given = sorted(set(others) - graph.descendants([name]))
                yield self._need(t.Fixed(name, chosen[name]), given, among)
                among = among | {name: chosen[name]}
            for name in (name for name in terms if name in do and name not in chosen):
                given = [other for other in others if other != name]
                treated, reached = sample.having(name, do[name]), np.ones(len(sample), dtype=bool)
                for other in graph.descendants([name]).intersection(given, sample.codes):
                    reached &= np.isin(sample.codes[other], sample.codes[other][treated])
                for level in sample.domains[name]:
                    need = self._need(t.Fixed(name, level), given, among)
                    if (need := need.where(reached[need.rows])).has.any() or given:
                        yield need

    def _gap_needs(self, gaps: Sequence[Gap]) -> Iterator[Need]:
        """The value that some strata lack, against the strata that have it."""
        sample = self.finder.sample
        for gap in (gap for gap in gaps if gap.missing and sample.codes.keys() >= set(gap.scope)):
            need = self._need(gap.missing[0], gap.strata.domains, {})
            both = np.vstack([gap.strata.codes, sample.columns(need.given)])
            strata = group(both, [len(sample.domains[name]) for name in need.given])[1]
            lacking, strata = strata[: len(gap)], strata[len(gap) :]
            yield need.where(np.isin(strata, np.append(lacking, strata[need.has])))
