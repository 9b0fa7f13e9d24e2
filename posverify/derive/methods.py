"""From a query to a formula and its condition, or to a hedge, by each method."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from posverify.deadline import Deadline
from posverify.derive.adjustment import why_not_adjustment
from posverify.derive.auto import Short, adjusted, possible, short_formula
from posverify.derive.identify_plus import constraint_of, where_defined
from posverify.derive.plan import Hedge, Plan
from posverify.derive.q_decomposition import CFactor, Decomposer, checked_order, sides_of
from posverify.derive.reduce import exchanges, without_values
from posverify.derive.simplify import finished as finished
from posverify.derive.simplify import with_primes
from posverify.errors import InputError, kind_of, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.language.signs import both, expand
from posverify.language.walk import substitute

if TYPE_CHECKING:
    from posverify.derive.counterfactual import Obstacle
    from posverify.derive.derivation import CheckedStep, Derivation

N = TypeVar("N", bound=t.Node)

#: The paper's four approaches.
APPROACHES = ("post-hoc", "do-calculus", "q-decomposition", "identify+")
METHODS = ("auto", *APPROACHES)
_ORDERED = ("post-hoc", "q-decomposition", "identify+")


@dataclass(frozen=True)
class Solution:
    """A formula with a sufficient condition, in which only the query's variables are free.

    Where the condition holds, the query is defined, the formula is defined at some values of its
    extra variables, and it is right wherever it is defined.
    """

    formula: t.Formula
    condition: t.Condition
    #: "adjustment", "front door", "c-factors" or "do-calculus".
    route: str
    #: The adjusted variables, or the front door's mediators.
    through: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    derivation: Derivation | None = None
    steps: tuple[CheckedStep, ...] = ()
    factors: tuple[CFactor, ...] = ()


def solve(
    graph: Graph,
    query: Query,
    method: str = "auto",
    order: Sequence[str] | None = None,
    deadline: Deadline | None = None,
) -> Solution | Hedge | Obstacle:
    """Identify a query of any kind. `order` is for Theorem 5.1. It may raise `OutOfTime`."""
    deadline = deadline or Deadline()
    if type(query) is not Query:
        from posverify.derive.counterfactual import solve_counterfactual

        if method != "auto" or order is not None:
            raise InputError(
                f"the paper's methods and their order are for ordinary effects; for {query}, "
                "leave them out"
            )
        return solve_counterfactual(graph, query, deadline)
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(
            f"there is no method {kind_of(method)}; the methods are {listing(METHODS)}"
        )
    if order is not None and method not in _ORDERED:
        raise InputError(f"an order applies only to the methods {listing(_ORDERED)}")
    general = without_values(query)
    if method == "auto":
        found = _auto(graph, general, deadline)
    else:
        found = _by_approach(graph, general, method, order, deadline)
    if isinstance(found, Hedge) or general is query:
        return found
    formula, condition = at_values(found.formula, query), at_values(found.condition, query)
    return replace(found, formula=formula, condition=condition)


def identified(
    graph: Graph,
    query: Query,
    method: str = "auto",
    order: Sequence[str] | None = None,
    deadline: Deadline | None = None,
) -> Solution:
    """As `solve`, for a caller to whom it is an error if the query has no solution."""
    if not isinstance(found := solve(graph, query, method, order, deadline), Solution):
        raise InputError(f"{query} is not identifiable in this graph, so it has no formula")
    return found


def at_values(node: N, query: Query) -> N:
    """Give the free symbols the values that the query states."""
    return substitute(node, {s: t.Fixed(s.name, value) for s, value in query.scope.items()})


def _auto(graph: Graph, query: Query, deadline: Deadline) -> Solution | Hedge:
    short, notes = marked_set(graph, query)
    found = short or short_formula(graph, query, deadline)
    if isinstance(found, Hedge):
        return found
    formula, route, through, asked, free = found
    if asked and not query.given:
        condition: t.Condition = t.Comparison(t.Prob(asked.do), ">") if asked.do else t.TRUE
        if through and asked.do:
            condition = t.Adj(asked.do, map(t.Symbol, through))
        return Solution(formula, condition, route, through, notes)
    primed = with_primes(formula, query.own_symbols, free or ())
    defined = _in_one_pass(primed, free, query, deadline) if free else None
    defined = defined or _with_given(graph, query, expand(formula, ">="), deadline)
    return Solution(primed, defined, route, through, notes)


def _in_one_pass(
    formula: t.Formula, free: Iterable[t.Symbol], query: Query, deadline: Deadline
) -> t.Condition | None:
    """The finished condition of a formula with no quotient, for a query with no condition."""
    defined = None if query.given else where_defined(formula, query.terms)
    if defined is None or not (extra := set(free).difference(query.terms)):
        return defined
    # An `exists` cannot move past a `forall`, so there is nothing more to simplify.
    if type(defined) is t.Forall:
        return t.exists(sorted(extra & defined.free), defined)
    return finished(defined, query, deadline)


def _with_given(
    graph: Graph, query: Query, defined: t.Condition, deadline: Deadline
) -> t.Condition:
    """The finished condition that the formula is defined, and the query too."""
    meaningful = possible(graph, query.given, query.do, deadline)
    return finished(both([defined, meaningful]), query, deadline)


def marked_set(graph: Graph, query: Query) -> tuple[Short | None, tuple[str, ...]]:
    """The adjustment for the nodes marked `[adjusted]`, or else a note on why it is invalid."""
    marks = ((graph.exposure, query.treatments), (graph.outcome, query.outcomes))
    if not (graph.adjusted and query.do) or any(m and set(m) != set(own) for m, own in marks):
        return None, ()
    marked = tuple(node for node in graph.adjusted if node not in query.covariates)
    hidden = [node for node in marked if node in graph.latent]
    fault = f"{hidden[0]} is latent" if hidden else why_not_adjustment(graph, query, marked)
    if fault is None:
        return adjusted(query, marked), ()
    return None, (f"The set marked [adjusted] ({listing(marked)}) is not valid, since {fault}.",)


def derived(
    graph: Graph,
    derivation: Derivation,
    steps: tuple[CheckedStep, ...],
    deadline: Deadline | None = None,
) -> Solution:
    """What a derivation earns, once all its steps have been checked."""
    from posverify.derive.derivation import conclude

    query = derivation.query
    formula, condition = conclude(graph, query, steps, deadline or Deadline())
    formula = with_primes(at_values(formula, query), query.own_symbols)
    condition = finished(at_values(condition, query), query, deadline)
    return Solution(formula, condition, "do-calculus", derivation=derivation, steps=steps)


def _by_approach(
    graph: Graph, query: Query, method: str, order: Sequence[str] | None, deadline: Deadline
) -> Solution | Hedge:
    queries = exchanges(graph, query, deadline)
    last = queries[-1]
    outcomes = last.outcomes + last.covariates
    position = None if method == "do-calculus" else graph.position
    if order is not None:
        position = {node: index for index, node in enumerate(checked_order(graph, order))}
        if missing := [node for node in outcomes if node not in position]:
            raise InputError(f"the order leaves out {listing(missing)}")
    plan = Plan(graph, last.treatments, outcomes, position, deadline)
    if plan.hedge:
        return plan.hedge
    if method == "do-calculus":
        from posverify.derive.derivation import check_steps
        from posverify.derive.do_calculus import derivation_of

        derivation = derivation_of(plan, queries)
        steps, fault = check_steps(graph, derivation, deadline)
        assert fault is None, fault
        return derived(graph, derivation, steps, deadline)
    decomposer = Decomposer(plan, effect_only=method != "q-decomposition")
    effect = decomposer.effect(last.outcomes)
    formula = with_primes(effect, query.own_symbols)
    if method == "identify+":
        condition = _in_one_pass(formula, effect.free, query, deadline) if plan.is_shallow else None
        condition = condition or _with_given(graph, query, constraint_of(effect), deadline)
    elif method == "post-hoc":
        condition = _with_given(graph, query, expand(effect, ">="), deadline)
    else:
        divisor = expand(sides_of(effect)[1], ">") if last.given else t.TRUE
        condition = _with_given(graph, query, both([decomposer.known(), divisor]), deadline)
    notes = (_ABRIDGED,) if decomposer.abridged else ()
    factors = decomposer.factors if method == "q-decomposition" else ()
    return Solution(formula, condition, "c-factors", notes=notes, factors=factors)


_ABRIDGED = (
    "The graph is too large to condition each factor on all its predecessors, so each is "
    "conditioned on its district and that district's parents."
)
