"""The shortest route: an adjustment, else the front door, else IDENTIFY with a short formula."""

from typing import NamedTuple

from posverify.deadline import Deadline
from posverify.derive.adjustment import adjustment_formula, nearest_adjustment_set
from posverify.derive.front_door import front_door_formula, front_door_set
from posverify.derive.plan import Hedge, Plan
from posverify.derive.q_decomposition import Decomposer
from posverify.derive.reduce import exchanges, without_idle_treatments
from posverify.derive.short_formula import with_free_symbols
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.language.signs import either, expand
from posverify.language.walk import substitute


class Short(NamedTuple):
    formula: t.Formula
    route: str
    #: The adjusted variables, or the front door's mediators.
    through: tuple[str, ...] = ()
    #: For an adjustment, the query that it adjusts: the one asked, or one that equals it.
    adjusted: Query | None = None
    #: For a product of c-factors whose sums nest only a few deep, its free symbols.
    free: list[t.Symbol] | None = None


def short_formula(graph: Graph, query: Query, deadline: Deadline | None = None) -> Short | Hedge:
    """A formula that is right wherever it and the query are both defined."""
    lean = without_idle_treatments(graph, query)
    if short := _adjust(graph, lean):
        return short
    moved = exchanges(graph, lean, deadline)[-1]
    last = lean if moved is lean else without_idle_treatments(graph, moved)
    for other in (query,) if last is query else (query, last):
        if other is not lean and (short := _adjust(graph, other)):
            return short
    plan = Plan(graph, last.treatments, last.outcomes + last.covariates, None, deadline)
    if plan.hedge:
        return plan.hedge
    mediators = () if last.given else front_door_set(graph, {*last.treatments}, {*last.outcomes})
    if mediators:
        return Short(front_door_formula(last, mediators), "front door", mediators)
    if not plan.is_shallow:
        return Short(Decomposer(plan).effect(last.outcomes), "c-factors")
    formula, free = with_free_symbols(plan, last.outcomes)
    return Short(formula, "c-factors", free=free)


def _adjust(graph: Graph, query: Query) -> Short | None:
    found = nearest_adjustment_set(graph, query)
    return None if found is None else adjusted(query, found)


def adjusted(query: Query, adjust: tuple[str, ...]) -> Short:
    return Short(adjustment_formula(query, adjust), "adjustment", adjust, query)


def possible(
    graph: Graph,
    event: tuple[t.Term, ...],
    do: tuple[t.Term, ...],
    deadline: Deadline | None = None,
) -> t.Condition:
    """A condition on P(V) that implies P(event | do) > 0 (Cor. E.1).

    Either the event is seen with the treatments at their values, or its probability is identified
    and positive.
    """
    if not event:
        return t.TRUE
    stated = {t.Symbol(term.name): term for term in event + do}
    query = Query(*(tuple(t.Symbol(term.name) for term in part) for part in (event, do)))
    query = without_idle_treatments(graph, query)
    ways: list[t.Condition] = [t.Comparison(t.Prob(query.do + query.outcome), ">")]
    short = short_formula(graph, query, deadline) if query.do else None
    # An adjustment is positive only where the event has been seen with the treatments.
    if isinstance(short, Short) and not short.adjusted:
        extra = sorted(short.formula.free.difference(stated))
        ways.append(t.exists(extra, expand(short.formula, ">")))
    return substitute(either(ways), {old: new for old, new in stated.items() if old != new})
