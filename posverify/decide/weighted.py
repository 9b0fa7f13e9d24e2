"""The route from a table to a counterfactual effect: a weighted formula, read term by term."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from math import inf
from typing import Any

from posverify import limits
from posverify.deadline import Deadline
from posverify.decide.routes import NO_INFORMATION, CappedRoute, Reading
from posverify.decide.violations import Violations
from posverify.derive.counterfactual import Obstacle, Weighted, by_districts, formulas
from posverify.derive.weighted import by_cases, in_users_terms
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator
from posverify.language.query import Query, values_of
from posverify.language.split import Split, split
from posverify.language.walk import substitute, variables_of
from posverify.models.strata import gaps_among
from posverify.models.table import Table

_MOST_EXTRA_SETTINGS = 16


def arm_of(cell: Query) -> Query:
    """The cell with its outcomes left free. All such cells share their formulas."""
    treated = set(cell.treatments)
    free = [
        t.Symbol(x.name) if type(x) is t.Fixed and x.name not in treated else x
        for x in cell.outcome
    ]
    return replace(cell, outcome=tuple(free))


@lru_cache(maxsize=256)
def weighted_formulas(graph: Graph, arm: Query) -> tuple[list[Weighted], Obstacle | None]:
    """The formulas that hold on every support, or else why there is none."""
    compiled = split(graph, arm)
    found, last = list(formulas(compiled)), by_districts(compiled)
    if isinstance(last, Obstacle):
        return found, None if found else last
    return list({one.formula: one for one in [last, *found[::-1]]}.values())[::-1], None


def as_followed(compiled: Split) -> Weighted:
    """Whoever follows the regime anyway shows its outcome. This is a lower bound, and no more."""
    seen = t.Prob(compiled.joint.outcome + compiled.joint.do)
    return Weighted(compiled, [seen], compiled.summed, "consistency")


def routes_for(
    graph: Graph, cell: Query, table: Table, deadline: Deadline
) -> Iterator[WeightedRoute]:
    """Each formula, at each observed setting of its extra variables."""
    most_terms = limits.FORMULA_TERMS
    for weighted in weighted_formulas(graph, arm_of(cell))[0]:
        route = WeightedRoute(table, deadline, weighted, most_terms=most_terms)
        most_terms = limits.SPARE_FORMULA_TERMS if weighted.route == "adjustment" else most_terms
        extra = sorted(route.parts[0].free.difference(weighted.compiled.terms.values()))
        names = tuple(dict.fromkeys(symbol.name for symbol in extra))
        seen = table.marginal(names)
        for row in sorted(seen, key=lambda row: -seen[row])[:_MOST_EXTRA_SETTINGS]:
            values = tuple((s, t.Fixed(s.name, row[names.index(s.name)])) for s in extra)
            yield replace(route, extra=values) if extra else route


@dataclass(frozen=True, eq=False)
class WeightedRoute(CappedRoute):
    """The defined terms count towards the effect. The mass that they leave may go anywhere."""

    weighted: Weighted
    extra: tuple[tuple[t.Symbol, t.Fixed], ...] = ()

    @property
    def name(self) -> str:
        return self.weighted.route

    @property
    def label(self) -> str:
        return "the consistency bounds" if self.name == "consistency" else super().label

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(*self.parts)

    @cached_property
    def parts(self) -> list[t.Formula]:
        """The chance of the cell, of its conditions, and of anything; then the conditions' own."""
        weighted, compiled = self.weighted, self.weighted.compiled
        loose = [*compiled.outcome, *(n for n in compiled.given if n not in weighted.held)]
        sums = [weighted.chance(free) for free in ((), compiled.outcome, loose)]
        held = t.Prob(map(t.Symbol, weighted.held)) if weighted.held else t.ONE
        roots = in_users_terms([*sums, weighted.observed_condition or t.ONE, held], compiled)
        return [substitute(root, dict(self.extra)) for root in roots]

    @cached_property
    def _readable(self) -> t.Formula:
        compiled = self.weighted.compiled
        whole = by_cases(self.weighted.formula, compiled, self.table.domains)
        named: t.Formula = in_users_terms([whole], compiled)[0]
        return substitute(named, dict(self.extra))

    @cached_property
    def _evaluators(self) -> tuple[Evaluator, Evaluator]:
        return self._evaluator(False), self._evaluator(True)

    def _evaluator(self, skip_undefined: bool) -> Evaluator:
        return Evaluator(self.table, self.deadline, skip_undefined, self.most_terms)

    def formula(self, cell: Query) -> t.Formula:
        own = {t.Symbol(name): t.Fixed(name, value) for name, value in self._free(cell).items()}
        return substitute(self._readable, own)

    def _free(self, cell: Query) -> dict[str, str]:
        asked = self.weighted.compiled.outcome.values()
        return {n: value for n, value in values_of(cell.outcome).items() if t.Symbol(n) in asked}

    @cached_property
    def condition_chance(self) -> Fraction | None:
        """The chance of the conditions, if no intervention can change it."""
        if self.weighted.observed_condition is None:
            return None
        return self._evaluators[0].value(t.Product(self.parts[3:]))

    @cached_property
    def _masses(self) -> tuple[Any, Any, Violations]:
        """The mass known to meet the conditions, the mass that is unaccounted for, and why."""
        lower, compiled = self._evaluator(True), self.weighted.compiled
        known: Any = lower.value(self.parts[1]) or Fraction(0)
        treated = {compiled.origin[node] for node in compiled.assigned}
        position = compiled.base.position
        events = []
        for event in lower.gaps:
            # It is the last treatment that is missing, in the stratum of all the rest.
            last = max(treated.intersection(dict(event)), key=position.__getitem__, default="")
            events.append(sorted(event, key=lambda x: inf if x.name == last else position[x.name]))
        if self.weighted.observed_condition is None:
            slack = 1 - (lower.value(self.parts[2]) or 0)
        else:
            slack = (lower.value(self.parts[3]) or 0) - known
        slack, violations = max(slack, 0), Violations.of(gaps_among(self.table, events), self.table)
        return (
            known,
            slack,
            violations.under(treated, compiled.base, float(slack / (known + slack or 1))),
        )

    def value(self, cell: Query) -> Fraction | None:
        """The formula's value, where it is defined."""
        exact, observed = self._evaluators[0], self.weighted.observed_condition is not None
        top = exact.value(self.parts[0], self._free(cell))
        bottom = None if top is None else exact.value(self.parts[3 if observed else 1])
        return top / bottom if top is not None and bottom else None

    def _read(self, cell: Query) -> Reading:
        if self.condition_chance == 0:
            return NO_INFORMATION
        if self.name != "consistency" and (value := self.value(cell)) is not None:
            return Reading.of(value)
        known, slack, violations = self._masses
        if self.weighted.scaled or not known + slack:
            return NO_INFORMATION
        low = self._evaluators[1].value(self.parts[0], self._free(cell)) or 0
        least, most = (min(1.0, float(end / (known + slack))) for end in (low, low + slack))
        sure = self.name == "consistency" and not slack
        return Reading(least, most, sure, violations, low > 0)
