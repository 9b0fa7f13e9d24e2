"""The order in which routes are tried. It never depends on the order of the input."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from posverify import limits
from posverify.deadline import Deadline
from posverify.decide.adjusting import Adjustment
from posverify.decide.routes import Consistency, Route, Termwise, with_extras_set
from posverify.derive.adjustment import minimal_adjustment_sets
from posverify.derive.auto import Short, short_formula
from posverify.derive.methods import marked_set
from posverify.derive.plan import Plan, unaffected_first
from posverify.derive.reduce import exchanges, without_idle_treatments, without_values
from posverify.derive.short_formula import reduced_formula
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.models.table import Table

MOST_SETS = 64


def adjustment_sets(graph: Graph, query: Query) -> list[tuple[Query, tuple[str, ...]]]:
    """The marked set, then the minimal ones by size and name, each with the query it adjusts."""
    general = without_values(query)
    lean = without_idle_treatments(graph, general)
    last = without_idle_treatments(graph, exchanges(graph, lean)[-1])
    marked = marked_set(graph, general)[0]
    found = [(general, marked.through)] if marked else []
    for own in dict.fromkeys((lean, general, last)):
        sets = minimal_adjustment_sets(graph, own.treatments, own.outcomes, own.covariates)
        found += [(own, z) for z in sorted(islice(sets, MOST_SETS), key=lambda z: (len(z), z))]
    return list(dict.fromkeys(found))


class Choice:
    """The routes for one query on one table."""

    def __init__(self, graph: Graph, query: Query, table: Table, deadline: Deadline) -> None:
        self.graph, self.table, self.deadline = graph, table, deadline
        self.lean = without_idle_treatments(graph, without_values(query))
        self.consistency = Consistency(table, deadline, self.lean)
        self.adjustments = [
            Adjustment(table, deadline, graph, *found) for found in adjustment_sets(graph, query)
        ]

    def __iter__(self) -> Iterator[Route]:
        yield from self._ranked
        yield from self.formulas
        yield self.consistency

    @cached_property
    def _ranked(self) -> list[Adjustment]:
        """The first set that supports every treatment level leads; else those that support most."""
        if len(self.adjustments) > 1:
            for route in self.adjustments:
                if not route.unsupported:
                    return list(dict.fromkeys([route, *self.adjustments]))
            return sorted(self.adjustments, key=lambda route: route.unsupported)
        return self.adjustments

    @cached_property
    def formulas(self) -> list[Route]:
        """The front door where `identify` would use it, then the product of c-factors."""
        graph = self.graph
        last = without_idle_treatments(graph, exchanges(graph, self.lean)[-1])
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
            Termwise(self.table, self.deadline, fixed, name, graph, last, most_terms=most_terms)
            for formula, name in named.items()
            for fixed in with_extras_set(formula, last, self.table)
        ]
