"""From a query to a formula and its condition, or to a hedge, by each method."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from posverify.derive.adjustment import why_not_adjustment
from posverify.derive.auto import Short, adjusted, possible, short_formula
from posverify.derive.defined import where_defined
from posverify.derive.plan import Hedge, Plan, unaffected_first
from posverify.derive.reduce import exchanges, without_values
from posverify.derive.simplify import closed, with_primes
from posverify.errors import InputError, kind_of, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.language.signs import both, expand
from posverify.language.walk import substitute

if TYPE_CHECKING:
    from posverify.derive.derivation import CheckedStep, Derivation
    from posverify.derive.q_decomposition import Decomposed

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
    factors: tuple[Decomposed, ...] = ()


def solve(
    graph: Graph, query: Query, method: str = "auto", order: Sequence[str] | None = None
) -> Solution | Hedge:
    """Identify a query whose variables are in the graph. `order` is for Theorem 5.1."""
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(
            f"there is no method {kind_of(method)}; the methods are {listing(METHODS)}"
        )
    if order is not None and method not in _ORDERED:
        raise InputError(f"an order applies only to the methods {listing(_ORDERED)}")
    general = without_values(query)
    if method == "auto":
        found = _auto(graph, general)
    elif method == "do-calculus":
        found = _do_calculus(graph, general)
    else:
        found = _decompose(graph, general, method, order)
    if isinstance(found, Hedge) or general is query:
        return found
    formula, condition = at_values(found.formula, query), at_values(found.condition, query)
    return replace(found, formula=formula, condition=condition)


def at_values(node: N, query: Query) -> N:
    """Give the free symbols the values that the query states."""
    return substitute(node, {t.Symbol(n): t.Fixed(n, value) for n, value in query.values.items()})


def finished(condition: t.Condition, query: Query) -> t.Condition:
    """Let the extra variables take whichever values work, and make the result readable."""
    own = list(map(t.Symbol, query.variables))
    return with_primes(closed(condition, own), own)


def _primed(formula: t.Formula, query: Query) -> t.Formula:
    return with_primes(formula, map(t.Symbol, query.variables))


def _auto(graph: Graph, query: Query) -> Solution | Hedge:
    short, notes = marked_set(graph, query)
    found = short or short_formula(graph, query)
    if isinstance(found, Hedge):
        return found
    formula, route, through, asked, tidied = found
    if asked and not query.given:
        condition: t.Condition = t.Comparison(t.Prob(asked.do), ">") if asked.do else t.TRUE
        if through and asked.do:
            condition = t.Adj(asked.do, map(t.Symbol, through))
        return Solution(formula, condition, route, through, notes)
    primed = _primed(formula, query)
    defined = where_defined(primed, query.terms) if tidied and not query.given else None
    if defined is None:
        parts = [expand(formula, ">="), possible(graph, query.given, query.do)]
        defined = finished(both(parts), query)
    elif extra := formula.free.difference(query.terms):
        # An `exists` cannot move past a `forall`, so there is nothing more to simplify.
        stuck = type(defined) is t.Forall
        defined = (
            t.exists(sorted(extra & defined.free), defined) if stuck else finished(defined, query)
        )
    return Solution(primed, defined, route, through, notes)


def marked_set(graph: Graph, query: Query) -> tuple[Short | None, tuple[str, ...]]:
    """The adjustment for the nodes marked `[adjusted]`, or else a note on why it is invalid."""
    marks = ((graph.exposure, query.treatments), (graph.outcome, query.outcomes))
    if not (graph.adjusted and query.do) or any(m and set(m) != set(own) for m, own in marks):
        return None, ()
    marked = tuple(node for node in graph.adjusted if node not in query.covariates)
    if hidden := [node for node in marked if node in graph.latent]:
        fault: str | None = f"{hidden[0]} is latent"
    else:
        fault = why_not_adjustment(
            graph, query.treatments, query.outcomes, marked, query.covariates
        )
    if fault is None:
        return adjusted(query, marked), ()
    return None, (f"The set marked [adjusted] ({listing(marked)}) is not valid, since {fault}.",)


def _do_calculus(graph: Graph, query: Query) -> Solution | Hedge:
    from posverify.derive.derivation import check_steps
    from posverify.derive.do_calculus import derivation_of

    queries = exchanges(graph, query)
    last = queries[-1]
    position = unaffected_first(graph, last.treatments)
    plan = Plan(graph, last.treatments, last.outcomes + last.covariates, position)
    if plan.hedge:
        return plan.hedge
    derivation = derivation_of(plan, queries)
    steps, fault = check_steps(graph, derivation)
    assert fault is None, fault
    return derived(graph, derivation, steps)


def derived(graph: Graph, derivation: Derivation, steps: tuple[CheckedStep, ...]) -> Solution:
    """What a derivation earns, once all its steps have been checked."""
    from posverify.derive.derivation import conclude

    query = derivation.query
    formula, condition = (at_values(node, query) for node in conclude(graph, query, steps))
    assert isinstance(formula, t.Formula) and isinstance(condition, t.Condition)
    readable = _primed(formula, query), finished(condition, query)
    return Solution(*readable, "do-calculus", derivation=derivation, steps=steps)


def _decompose(
    graph: Graph, query: Query, method: str, order: Sequence[str] | None
) -> Solution | Hedge:
    from posverify.derive.identify_plus import constraint_of
    from posverify.derive.q_decomposition import Cases, Decomposer, checked_order

    last = exchanges(graph, query)[-1]
    outcomes = last.outcomes + last.covariates
    position = graph.position
    if order is not None:
        position = {node: index for index, node in enumerate(checked_order(graph, order))}
        if missing := [node for node in outcomes if node not in position]:
            raise InputError(f"the order leaves out {listing(missing)}")
    plan = Plan(graph, last.treatments, outcomes, position)
    if plan.hedge:
        return plan.hedge
    decomposer = Decomposer(plan)
    effect = decomposer.effect(last.outcomes)
    if method == "identify+":
        defined = constraint_of(effect)
    elif method == "post-hoc":
        defined = expand(effect.formula, ">=")
    else:
        defined = Cases().of(effect)[">="]
    condition = finished(both([defined, possible(graph, query.given, query.do)]), query)
    notes = (_ABRIDGED,) if decomposer.abridged else ()
    factors = tuple(decomposer.factors.values()) if method == "q-decomposition" else ()
    formula = _primed(effect.formula, query)
    return Solution(formula, condition, "c-factors", notes=notes, factors=factors)


_ABRIDGED = (
    "The graph is too large to condition each factor on all its predecessors, so each is "
    "conditioned on its district and that district's parents."
)
