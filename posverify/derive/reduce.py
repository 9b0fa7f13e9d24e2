"""Rewriting a query, before any method works on it."""

from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut, separated
from posverify.language.query import Query
from posverify.language.terms import Symbol


def without_values(query: Query) -> Query:
    """The query with every variable ranging over its domain."""
    if not (query := query.ordinary).values:
        return query
    parts = (query.outcomes, query.treatments, query.covariates)
    return Query(*(tuple(map(Symbol, names)) for names in parts))


def without_idle_treatments(graph: Graph, query: Query) -> Query:
    """Drop the treatments that reach the other variables only through treatments, or not at all.

    This is rule 3 with nothing given, so it needs no positivity.
    """
    treated, others = set(query.treatments), query.outcomes + query.covariates
    # A lone treatment has no other to reach them through.
    active = (
        Cut(into=treated).ancestors(graph, others) if len(treated) > 1 else graph.ancestors(others)
    )
    if treated <= active:
        return query
    return Query(query.outcome, tuple(x for x in query.do if x.name in active), query.given)


def acting_nodes(graph: Graph, query: Query) -> set[str]:
    """The nodes whose mechanisms the effect depends on: Y+, for the outcomes and conditions."""
    uncut = set(graph.nodes).difference(query.treatments)
    return graph.ancestors(query.outcomes + query.covariates, uncut)


def exchanges(graph: Graph, query: Query, deadline: Deadline | None = None) -> list[Query]:
    """The query, and then each that comes of moving one more condition into `do` by rule 2 (7.3).

    Wherever the query is defined, all of them are defined and equal.
    """
    found = [query]
    for term in query.given if query.do else ():
        (deadline or Deadline()).check()
        last = found[-1]
        rest = tuple(other for other in last.given if other != term)
        treated = set(last.treatments)
        cut = Cut(into=treated, out_of=treated | {term.name})
        if separated(graph, last.outcomes, [term.name], [other.name for other in rest], cut):
            found.append(Query(last.outcome, (*last.do, term), rest))
    return found
