"""The path of `check` on which the formula reads continuous columns, and so needs a model."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Set
from dataclasses import dataclass, field, replace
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


def read_by_formulas(
    graph: Graph, arms: Arms, query: Query, named: Named, continuous: Set[str]
) -> tuple[set[str], Short | None]:
    """What the formulas read, which is nothing if an arm has none.

    For an ordinary query, this is of one that reads some continuous column, and that comes too.
    """
    if arms.are_ordinary:
        reading = (({*variables_of(f.formula)}, f) for f in _formulas(graph, query, named))
        return next((found for found in reading if found[0] & continuous), (set(), None))
    found = [one for query in arms.queries if (one := _weighted(graph, query))]
    read = {one.compiled.origin.get(n, n) for one in found for n in variables_of(one.formula)}
    return read if len(found) == len(arms.queries) else set(), None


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
    table: Table
    #: The formula of an ordinary query. Each counterfactual arm has its own.
    short: Short | None
    #: Treatments that only say that an outcome is recorded. The rows leave the others open.
    recording: Collection[str]
    _routes: dict[Query, Route] = field(default_factory=dict)

    @property
    def domains(self) -> Domains:
        return self.table.domains

    def identify(self, cell: Query) -> Effect:
        return self._ordinary(cell, self.short) if self.short else self._counterfactual(cell)

    def _ordinary(self, cell: Query, short: Short) -> Effect:
        if (query := without_values(cell)) not in self._routes:
            lean = without_idle_treatments(self.graph, query)
            self._routes[query] = Consistency.of(self.table, self.graph, lean)
        low, high = self._routes[query].read(cell).bounds
        return Effect(
            cell,
            "needs a model",
            (tidy(low), tidy(high)),
            formula=at_cell(short.formula, cell.values),
            route=short.route,
            adjustment=short.through if short.adjusted else None,
            reason=self._why(variables_of(short.formula)),
            source=self._routes[query],
        )

    def _counterfactual(self, cell: Query) -> Effect:
        """Its bounds come later, from the sample's rows."""
        own = replace(cell, do=tuple(term for term in cell.do if term.name not in self.recording))
        if (arm := arm_of(own)) not in self._routes:
            weighted = _weighted(self.graph, own)
            assert weighted
            self._routes[arm] = WeightedRoute.of(self.table, Deadline(), weighted)
        route = self._routes[arm]
        found = Effect(cell, "needs a model", formula=route.formula(cell), route=route.name)
        found = replace(found, adjustment=route.adjustment, source=route)
        readable = self.domains.keys() >= set(route.variables) and not self.recording
        if readable and (reading := route.read(cell)).defined:
            low = tidy(reading.low)
            return replace(found, verdict="identified", bounds=(low, low), estimate=low)
        return replace(found, reason=self._why(route.variables))

    def _why(self, read: Collection[str]) -> str:
        if continuous := sorted(set(read).difference(self.domains)):
            return f"the formula reads continuous columns: {listing(continuous)}"
        return "the other levels' formulas read continuous columns"

    def refute(self, effect: Effect) -> Effect:
        return effect

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        return iter(())


def _formulas(graph: Graph, query: Query, named: Named) -> Iterator[Short]:
    if named.formula:
        yield Short(named.formula, "named")
        return
    general = without_values(query)
    alike = general, without_idle_treatments(graph, general)
    sets = adjustment_sets(graph, general) if named.adjust is None else [(general, named.adjust)]
    if sets := [(own, adjust) for own, adjust in sets if own in alike]:
        yield from (Short(adjustment_formula(own, z), "adjustment", z, own) for own, z in sets)
    elif isinstance(short := short_formula(graph, general), Short):
        yield short._replace(adjusted=None)
