"""The path of `check` on which the formula reads continuous columns, and so needs a model."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from posverify.deadline import Deadline
from posverify.decide.choice import adjustment_sets
from posverify.decide.effect import Effect
from posverify.decide.routes import Consistency, Route, at_cell
from posverify.decide.violations import tidy
from posverify.decide.weighted import WeightedRoute, arm_of, weighted_formulas
from posverify.derive.adjustment import adjustment_formula
from posverify.derive.auto import Short, short_formula
from posverify.derive.counterfactual import Weighted
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.errors import listing
from posverify.estimate.rules import Unread
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.language.regimes import Range, Under
from posverify.language.walk import variables_of
from posverify.models.pair import Pair
from posverify.models.table import Table
from posverify.tasks.check_arms import Arms
from posverify.tasks.check_named import Named


def needing_levels(arms: Arms) -> set[str]:
    """The variables that are set or asked about value by value, and so cannot be continuous."""
    terms: list[Any] = [term for query in arms.queries for term in query.terms]
    terms += [other for term in terms if isinstance(term, Under) for other in term.world]
    return {term.name for term in terms if not isinstance(term, Range | Under)}


def formula_for_a_model(
    graph: Graph, query: Query, named: Named, continuous: Set[str]
) -> Short | None:
    """A formula for an ordinary query that reads some of these columns, if there is one."""
    general = without_values(query)
    formulas = _formulas(graph, general, without_idle_treatments(graph, general), named)
    return next((f for f in formulas if not continuous.isdisjoint(variables_of(f.formula))), None)


def read_by_formulas(graph: Graph, arms: Arms) -> set[str]:
    """What the formulas of counterfactual arms read. It is nothing if one of them has none."""
    found = [_weighted(graph, query) for query in arms.queries]
    if not all(found):
        return set()
    pairs = ((one.compiled.origin, variables_of(one.formula)) for one in found if one)
    return {origin.get(node, node) for origin, nodes in pairs for node in nodes}


def _weighted(graph: Graph, query: Query) -> Weighted | None:
    return next(iter(weighted_formulas(graph, arm_of(query))[0]), None)


def lost_by_hiding(whole: Graph, graph: Graph, arms: Arms) -> bool:
    """Whether `whole` has a formula for each arm, and `graph`, which hides nodes, has not."""
    return has_formula(whole, arms) and not has_formula(graph, arms)


def has_formula(graph: Graph, arms: Arms) -> bool:
    if arms.are_ordinary:
        return isinstance(short_formula(graph, without_values(arms.queries[0])), Short)
    return all(_weighted(graph, query) for query in arms.queries)


def left_open(effects: list[Effect], graph: Graph, continuous: Set[str]) -> list[Effect]:
    """Effects that were judged without some continuous columns, which might yet identify them.

    A pair of models that ignores those columns would refute nothing.
    """
    if not continuous or not has_formula(graph, Arms((effects[0].cell,))):
        return effects
    names = listing(sorted(continuous))
    reason = (
        f"strata are empty, and any other formula reads continuous columns ({names}); for an "
        "exact verdict, cut them with --bin or mark them [latent]"
    )
    return [
        replace(effect, verdict="needs a model", reason=reason)
        if effect.verdict == "unknown"
        else effect
        for effect in effects
    ]


@dataclass(frozen=True)
class NeedsModel:
    """Decides nothing: the formula reads continuous columns, whose strata hold one person each."""

    graph: Graph
    query: Query
    table: Table
    short: Short

    @cached_property
    def consistency(self) -> Route:
        lean = without_idle_treatments(self.graph, without_values(self.query))
        return Consistency.of(self.table, self.graph, lean)

    @cached_property
    def continuous(self) -> list[str]:
        return sorted(set(variables_of(self.short.formula)).difference(self.table.domains))

    @property
    def domains(self) -> Domains:
        return self.table.domains

    def identify(self, cell: Query) -> Effect:
        low, high = self.consistency.read(cell).bounds
        return Effect(
            cell,
            "needs a model",
            (tidy(low), tidy(high)),
            formula=at_cell(self.short.formula, cell.values),
            route=self.short.route,
            adjustment=self.short.through if self.short.adjusted else None,
            reason=f"the formula reads continuous columns: {listing(self.continuous)}",
            source=self.consistency,
        )

    def refute(self, effect: Effect) -> Effect:
        return effect

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        return iter(())


@dataclass(frozen=True)
class RegimeNeedsModel:
    """The same for counterfactual cells. Their bounds come later, from the sample's rows."""

    graph: Graph
    table: Table
    #: Treatments that only say that an outcome is recorded. The rows leave the others open.
    recording: Collection[str]
    _routes: dict[Query, tuple[WeightedRoute, Unread]] = field(default_factory=dict)

    @property
    def domains(self) -> Domains:
        return self.table.domains

    def identify(self, cell: Query) -> Effect:
        own = replace(cell, do=tuple(term for term in cell.do if term.name not in self.recording))
        if (arm := arm_of(own)) not in self._routes:
            weighted = _weighted(self.graph, own)
            assert weighted
            given = self.table, Deadline(), weighted
            self._routes[arm] = WeightedRoute.of(*given), Unread.of(*given)
        route, unread = self._routes[arm]
        continuous = sorted(set(route.variables).difference(self.domains))
        found = Effect(cell, "needs a model", formula=route.formula(cell), route=route.name)
        found = replace(found, adjustment=route.weighted.adjustment)
        if not (continuous or self.recording) and (reading := route.read(cell)).defined:
            low = tidy(reading.low)
            return replace(
                found, verdict="identified", bounds=(low, low), estimate=low, source=route
            )
        reason = f"the formula reads continuous columns: {listing(continuous)}"
        reason = reason if continuous else "the other levels' formulas read continuous columns"
        return replace(found, reason=reason, source=unread)

    def refute(self, effect: Effect) -> Effect:
        return effect

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        return iter(())


def _formulas(graph: Graph, general: Query, lean: Query, named: Named) -> Iterator[Short]:
    if named.formula:
        yield Short(named.formula, "named")
        return
    sets = (
        [(general, named.adjust)] if named.adjust is not None else adjustment_sets(graph, general)
    )
    for own, adjust in sets:
        if own in (general, lean):
            yield Short(adjustment_formula(own, adjust), "adjustment", adjust, own)
    if not any(own in (general, lean) for own, _ in sets):
        short = short_formula(graph, general)
        if isinstance(short, Short):
            yield short._replace(adjusted=None)
