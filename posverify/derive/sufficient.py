"""Conditions under which no two models that share a distribution disagree on an effect."""

from collections.abc import Iterator
from itertools import islice

from posverify.deadline import Deadline
from posverify.derive.adjustment import minimal_adjustment_sets
from posverify.derive.counterfactual import Weighted, by_districts, formulas, solution_of
from posverify.derive.methods import Solution, at_values, finished, solve
from posverify.derive.plan import Plan
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.derive.short_formula import reduced_formula
from posverify.derive.weighted import for_each_term, in_users_terms
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.counterfactual import query_of
from posverify.language.query import Query
from posverify.language.signs import Sign, expand
from posverify.language.split import split
from posverify.smt.simplifier import simplify

_MOST_SETS = 8
#: In a larger graph, conditions from c-factors are too long for a solver to use.
_SMALL = 12


def sufficient_conditions(graph: Graph, query: Query, deadline: Deadline) -> Iterator[t.Condition]:
    """Several such conditions, the most readable first. Only the query's variables are free."""
    if type(query) is not Query:
        yield from _for_a_counterfactual(graph, query, deadline)
        return
    short = solve(graph, query, deadline=deadline)
    if isinstance(short, Solution):
        yield short.condition
        if isinstance(full := solve(graph, query, "identify+", None, deadline), Solution):
            yield full.condition
    if query.given:
        # Models also agree if the event is impossible in all, or if the joint effect is fixed.
        yield from by_c_factors(graph, Query(query.given, query.do), "=")
        outcomes = tuple(map(t.Symbol, query.outcomes))
        joint = Query(outcomes + query.given, query.do)
        for condition in sufficient_conditions(graph, joint, deadline):
            yield t.for_all(sorted(condition.free.intersection(outcomes)), condition)
        return
    do = without_idle_treatments(graph, query).do
    if not do:
        return
    sets = minimal_adjustment_sets(graph, Query(query.outcome, do))
    yield from (t.Adj(do, map(t.Symbol, adjust)) for adjust in islice(sets, _MOST_SETS) if adjust)
    yield from by_c_factors(graph, query, ">=")
    # P(X, X') is positive only where X' is X, so this says that everyone is treated.
    yield t.Adj(do, [t.Symbol(term.name, 1) for term in do])


def _for_a_counterfactual(graph: Graph, query: Query, deadline: Deadline) -> Iterator[t.Condition]:
    """Those of its formulas, then that each term with a weight is an identified effect."""
    compiled = split(graph, query)
    for found in (*formulas(compiled, deadline), by_districts(compiled, deadline)):
        if isinstance(found, Weighted):
            yield solution_of(found, query, deadline).condition
    free = compiled.outcome if compiled.given else ()
    for condition in sufficient_conditions(compiled.graph, compiled.joint, deadline):
        yield simplify(in_users_terms([for_each_term(compiled, condition, free)], compiled)[0])
    if query.given:
        # Models also agree if the event is impossible in all.
        event = split(graph, query_of(query.given, query.do))
        for never in by_c_factors(event.graph, event.joint, "="):
            yield simplify(in_users_terms([for_each_term(event, never)], event)[0])


def by_c_factors(graph: Graph, query: Query, sign: Sign) -> Iterator[t.Condition]:
    """That the effect's formula is defined or zero, if there is a formula of modest size."""
    plan = Plan(graph, query.treatments, query.outcomes)
    if not plan.hedge and len(plan.relevant) <= _SMALL:
        condition = expand(reduced_formula(plan, query.outcomes), sign)
        yield at_values(finished(condition, without_values(query)), query)
