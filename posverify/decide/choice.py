"""The order in which routes are tried. It never depends on the order of the input."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import NamedTuple, cast

from posverify import limits
from posverify.deadline import Deadline
from posverify.decide.adjusting import Adjustment
from posverify.decide.effect import Effect
from posverify.decide.routes import (
    Consistency,
    DefinedTerms,
    Reading,
    Route,
    Termwise,
    with_extras_set,
)
from posverify.decide.violations import tidy
from posverify.decide.weighted import WeightedRoute, arm_of, as_followed, routes_for
from posverify.derive.adjustment import minimal_adjustment_sets
from posverify.derive.auto import Short, short_formula
from posverify.derive.methods import marked_set
from posverify.derive.plan import Plan, unaffected_first
from posverify.derive.reduce import exchanges, without_idle_treatments, without_values
from posverify.derive.short_formula import reduced_formula
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.language.split import split
from posverify.models.table import Table


def adjustment_sets(graph: Graph, query: Query) -> list[tuple[Query, tuple[str, ...]]]:
    """The marked set, then the minimal ones by size and name, each with the query it adjusts."""
    general = without_values(query)
    lean = without_idle_treatments(graph, general)
    last = without_idle_treatments(graph, exchanges(graph, lean)[-1])
    marked = marked_set(graph, general)[0]
    found = [(general, marked.through)] if marked else []
    for own in dict.fromkeys((lean, general, last)):
        sets = minimal_adjustment_sets(graph, own)
        found += [
            (own, z)
            for z in sorted(islice(sets, limits.ADJUSTMENT_SETS), key=lambda z: (len(z), z))
        ]
    return list(dict.fromkeys(found))


class Found(NamedTuple):
    route: Route
    reading: Reading


class Choice:
    """The routes on one table for the cells of a query. Its outcomes have no values."""

    def __init__(self, graph: Graph, query: Query, table: Table, deadline: Deadline) -> None:
        self.graph, self.query, self.table, self.deadline = graph, query, table, deadline
        self.adjustments: Sequence[Route]
        self.consistency: DefinedTerms
        if type(query) is Query:
            sets = adjustment_sets(graph, query)
            self.adjustments = [Adjustment(table, deadline, graph, *found) for found in sets]
            self.consistency = Consistency.of(table, graph, without_idle_treatments(graph, query))
        else:
            self._weighted = list(routes_for(graph, query, table, deadline))
            self.adjustments = [route for route in self._weighted[:1] if route.name == "adjustment"]
            self.consistency = WeightedRoute.of(table, deadline, as_followed(split(graph, query)))

    def __iter__(self) -> Iterator[Route]:
        yield from self._ranked
        yield from self.formulas
        yield self.consistency

    @cached_property
    def _ranked(self) -> Sequence[Route]:
        """The first set that supports every treatment level leads; else those that support most."""
        if len(sets := cast(list[Adjustment], self.adjustments)) < 2:
            return sets
        if whole := next((route for route in sets if not route.unsupported), None):
            return list(dict.fromkeys([whole, *sets]))
        return sorted(sets, key=lambda route: route.unsupported)

    @cached_property
    def formulas(self) -> Sequence[Route]:
        """The front door where `identify` would use it, then the product of c-factors."""
        if type(self.query) is not Query:
            return self._weighted[len(self.adjustments) :]
        graph, lean = self.graph, without_idle_treatments(self.graph, self.query)
        last = without_idle_treatments(graph, exchanges(graph, lean)[-1])
        joint = Query(last.outcome + last.given, last.do)
        plan = Plan(
            graph, joint.treatments, joint.outcomes, unaffected_first(graph, joint.treatments)
        )
        affected = graph.descendants(joint.treatments, set(plan.relevant)).difference(
            joint.variables
        )
        direct = not (affected or last.given or any(graph.siblings[y] for y in joint.outcomes))
        # With no mediator and no hidden cause of the outcome, this would be one of the adjustments.
        if plan.hedge or (self.adjustments and direct and len(joint.outcomes) == 1):
            return []
        named = {}
        short = None if self.adjustments else short_formula(graph, joint)
        if isinstance(short, Short) and short.route == "front door":
            named[short.formula] = short.route
        named.setdefault(reduced_formula(plan, joint.outcomes), "c-factors")
        most_terms = limits.SPARE_FORMULA_TERMS if self.adjustments else limits.FORMULA_TERMS
        return [
            Termwise(self.table, self.deadline, name, graph, fixed, last, most_terms=most_terms)
            for formula, name in named.items()
            for fixed in with_extras_set(formula, last, self.table)
        ]

    @property
    def usual(self) -> Sequence[Route]:
        """The formulas that an analyst would reach for. There is none if there is a hedge."""
        return self.adjustments or self.formulas

    def fallbacks(self, cell: Query, named: Sequence[Route] = ()) -> list[Found]:
        """The formulas whose bounds may be reported, narrowest first."""
        found = [Found(r, r.read(cell)) for r in named or self.usual or [self.consistency]]
        return sorted(found, key=lambda one: round(one.reading.high - one.reading.low, 12))

    def effect(self, cell: Query, route: Route, reading: Reading) -> Effect:
        """The cell with this route's bounds, and no verdict yet."""
        low, high = reading.bounds
        if route.adjustment is None:
            # A sample can carry any other formula past the bounds that every model obeys.
            least, most = self.consistency.read(cell).bounds
            low, high = (min(max(end, least), most) for end in (low, high))
        return Effect(
            cell,
            "unknown",
            (tidy(low), tidy(high)),
            formula=route.formula(cell),
            route=route.name,
            adjustment=route.adjustment,
            violations=reading.violations,
            source=route,
        )


class Choices:
    """The choice for any cell, made once."""

    def __init__(self, graph: Graph, table: Table, deadline: Deadline) -> None:
        self._for = cache(partial(Choice, graph, table=table, deadline=deadline))

    def __getitem__(self, cell: Query) -> Choice:
        return self._for(without_values(cell) if type(cell) is Query else arm_of(cell))


def first_defined(routes: Iterable[Route], cell: Query) -> Found | None:
    readings = (Found(route, route.read(cell)) for route in routes)
    return next((found for found in readings if found.reading.defined), None)
