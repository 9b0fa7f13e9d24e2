"""The implications between conditions that the kernel leaves to cvc5, and their stored proofs."""

from contextlib import suppress
from functools import cache
from typing import Any

from posverify.claims.proof import Obligation, Referee
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.kernel import require
from posverify.kernel.language import COMPARISONS, Node
from posverify.language import terms as t
from posverify.language.domains import closure
from posverify.language.expressions import number
from posverify.language.query import Domains, Query, as_domains
from posverify.models.definitions import weight_of
from posverify.smt.answers import Impossible
from posverify.smt.problem import without
from posverify.smt.search import Search

_JOINED = {"*": t.product, "+": t.add, "and": t.all_of, "or": t.any_of}
_BINDING = {"Sum": t.sum_over, "forall": t.for_all, "exists": t.exists}
_FIXED = {"/": t.Quotient, "-": t.Difference, "not": t.Not, "implies": t.Implies}


def _bound(node: Node) -> Any:
    if node.kind == "/":
        return _bound(node.parts[0]) / _bound(node.parts[1])
    require(node.kind == "number", "a condition compares with something that is no number")
    return node.detail


def _sides(implication: Node) -> tuple[t.Condition, t.Condition]:
    """The kernel's premise and conclusion, as the solvers take them."""

    def terms(own: Any) -> list[Any]:
        listed = sorted(own, key=str) if isinstance(own, frozenset) else own
        return [t.Fixed(*term) if isinstance(term[1], str) else t.Symbol(*term) for term in listed]

    @cache
    def term(node: Node, is_condition: bool) -> Any:
        if node.kind == "number":
            return t.Truth(bool(node.detail)) if is_condition else number(node.detail)
        if node.kind == "defined":
            weight = weight_of(node.detail)
            return t.Comparison(weight, ">") if is_condition else weight
        if node.kind == "P":
            return t.Prob(*map(terms, node.detail))
        if node.kind in COMPARISONS:
            operator: Any = node.kind
            return t.Comparison(term(node.parts[0], False), operator, _bound(node.parts[1]))
        parts = [term(part, is_condition) for part in node.parts]
        build: Any = (_JOINED | _BINDING | _FIXED)[node.kind]
        if node.kind in _BINDING:
            return build(terms(node.detail), *parts)
        return build(parts) if node.kind in _JOINED else build(*parts)

    premise, conclusion = (term(part, True) for part in implication.parts)
    return premise, conclusion


def _readings(implication: Node, query: Query) -> list[tuple[t.Condition, t.Condition]]:
    """The two sides, and then the same on the domains that suit the query's rules and ranges."""
    premise, conclusion = _sides(implication)
    if (suited := closure(query)) is t.TRUE:
        return [(premise, conclusion)]
    return [(premise, conclusion), (t.And([suited, premise]), conclusion)]


def stored_proof(
    implication: Node, graph: Graph, query: Query, domains: Domains, deadline: Deadline
) -> str | None:
    """SMT-LIB that proves it for every support, or else for the graph's. `None` if none does."""
    with suppress(OutOfTime, InputError):
        for sides in (readings := _readings(implication, query)):
            if found := Search(without(*sides), None, None, deadline).short_proof():
                return Obligation(*sides, None, found.proof).text("the condition suffices")
        answer = Search(without(*readings[-1]), graph, domains, deadline).answer()
        if isinstance(answer, Impossible) and answer.complete:
            return Obligation(*readings[-1], graph, answer.proof).text("the condition suffices")
    return None


def implication_flaw(
    implication: Node, text: str, proof: dict[str, Any], referee: Referee
) -> str | None:
    """Why the stored text does not prove the kernel's implication. It may raise `Unchecked`."""
    graph, domains = Graph.parse(proof["graph"]), as_domains(proof["domains"])
    stored = Obligation.from_text(text, "the proof of the condition")
    if stored.graph not in (None, graph) or not stored.proof.domains.items() <= domains.items():
        return "the proof of the condition is for another graph, or for other domains"
    for sides in _readings(implication, Query.parse(proof["query"])):
        if not (flaw := referee.flaw(Obligation(*sides, stored.graph, stored.proof), text)):
            return None
    return f"the condition is not shown to suffice: {flaw}"
