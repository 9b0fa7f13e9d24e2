"""The route from a table to a counterfactual effect: a weighted formula, read term by term."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Self

from posverify import limits
from posverify.deadline import Deadline
from posverify.decide.routes import (
    NO_INFORMATION,
    DefinedTerms,
    Masses,
    Reading,
    at_cell,
    extra_settings,
)
from posverify.derive.counterfactual import Obstacle, Weighted, by_districts, formulas
from posverify.derive.weighted import by_cases, in_users_terms
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query, values_of
from posverify.language.split import Split, split
from posverify.language.walk import substitute, variables_of
from posverify.models.table import Table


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
        route = WeightedRoute.of(table, deadline, weighted)
        for extra in extra_settings(route.chances[0], weighted.compiled.terms.values(), table):
            yield replace(route, extra=extra, most_terms=most_terms)
        most_terms = limits.SPARE_FORMULA_TERMS if weighted.route == "adjustment" else most_terms


@dataclass(frozen=True, eq=False)
class WeightedRoute(DefinedTerms):
    weighted: Weighted
    extra: Mapping[t.Symbol, t.Fixed] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, deadline: Deadline, weighted: Weighted) -> Self:
        return cls(table, deadline, weighted.route, weighted.compiled.base, weighted)

    @property
    def adjustment(self) -> tuple[str, ...] | None:
        return self.weighted.adjustment

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(*self.chances)

    def treatments(self, cell: Query) -> Collection[str]:
        return {self.weighted.compiled.origin[node] for node in self.weighted.compiled.assigned}

    @cached_property
    def chances(self) -> list[t.Formula]:
        """Of the cell, of its conditions and of anything; then the conditions' own two parts."""
        weighted, compiled = self.weighted, self.weighted.compiled
        loose = [*compiled.outcome, *(n for n in compiled.given if n not in weighted.held)]
        sums = [weighted.chance(free) for free in ((), compiled.outcome, loose)]
        held = t.Prob(map(t.Symbol, weighted.held)) if weighted.held else t.ONE
        roots = in_users_terms([*sums, weighted.observed_condition or t.ONE, held], compiled)
        return [substitute(root, self.extra) for root in roots]

    @cached_property
    def _misses_the_observed(self) -> bool:
        """Whether the formula gives the conditions another chance than the table does.

        It can on a sample. Only its own total then makes the outcomes' chances add up to 1.
        """
        _, given, _, observed, _ = self.chances
        if observed is t.ONE or self.name == "consistency":
            return False
        with suppress(TooLarge):
            if self.table.domains.keys() >= {*self.variables}:
                return self._exact.value(given) not in (None, self._exact.value(observed))
        return False

    @cached_property
    def masses(self) -> Masses:
        cell, given, anything, observed, _ = self.chances
        if self.weighted.observed_condition is None or self._misses_the_observed:
            return Masses(cell, given, anything, t.ONE, given)
        return Masses(cell, given, given, observed, observed)

    @cached_property
    def _readable(self) -> t.Formula:
        weighted, compiled = self.weighted, self.weighted.compiled
        whole = (
            t.Quotient(weighted.chance(), weighted.chance(compiled.outcome))
            if self._misses_the_observed
            else weighted.formula
        )
        whole = by_cases(whole, compiled, self.table.domains)
        named: t.Formula = in_users_terms([whole], compiled)[0]
        return substitute(named, self.extra)

    def formula(self, cell: Query) -> t.Formula:
        return at_cell(self._readable, self.values_at(cell))

    def values_at(self, cell: Query) -> dict[str, str]:
        asked = self.weighted.compiled.outcome.values()
        return {n: value for n, value in values_of(cell.outcome).items() if t.Symbol(n) in asked}

    @cached_property
    def has_impossible_conditions(self) -> bool:
        observed = self.weighted.observed_condition is not None
        return observed and self._exact.value(t.Product(self.chances[3:])) == 0

    def value(self, cell: Query) -> Fraction | None:
        return None if self.has_impossible_conditions else super().value(cell)

    def _bounds(self, cell: Query) -> Reading:
        blind = self.has_impossible_conditions or self.weighted.scaled
        return NO_INFORMATION if blind else super()._bounds(cell)
