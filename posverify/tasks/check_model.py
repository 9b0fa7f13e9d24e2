"""The path of `check` on which the formula reads continuous columns, and so needs a model."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from functools import cached_property

from posverify.deadline import Deadline
from posverify.decide.choice import adjustment_sets
from posverify.decide.effect import Effect
from posverify.decide.routes import Consistency, Route, at_cell
from posverify.decide.violations import tidy
from posverify.derive.adjustment import adjustment_formula
from posverify.derive.auto import Short, short_formula
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.errors import listing
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.language.walk import variables_of
from posverify.models.pair import Pair
from posverify.models.table import Table
from posverify.tasks.check_named import Named


def formula_for_a_model(
    graph: Graph, query: Query, named: Named, continuous: Set[str]
) -> Short | None:
    """A formula for the query that reads some of these columns, if there is one."""
    general = without_values(query)
    formulas = _formulas(graph, general, without_idle_treatments(graph, general), named)
    return next((f for f in formulas if not continuous.isdisjoint(variables_of(f.formula))), None)


def lost_by_hiding(whole: Graph, graph: Graph, query: Query) -> bool:
    """Whether `whole` has a formula for the query, and `graph`, which hides nodes, has none."""
    return _has_formula(whole, query) and not _has_formula(graph, query)


def _has_formula(graph: Graph, query: Query) -> bool:
    return isinstance(short_formula(graph, without_values(query)), Short)


def left_open(effects: list[Effect], graph: Graph, continuous: Set[str]) -> list[Effect]:
    """Effects that were judged without some continuous columns, which might yet identify them.

    A pair of models that ignores those columns would refute nothing.
    """
    if not continuous or not _has_formula(graph, effects[0].cell):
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
        return Consistency(self.table, Deadline(), lean)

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
