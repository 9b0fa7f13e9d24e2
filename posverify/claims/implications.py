"""The implications between conditions that the kernel leaves to cvc5, and their stored proofs."""

from contextlib import suppress
from functools import cache
from typing import Any

from posverify.claims.proof import Obligation, Referee
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, Unchecked
from posverify.graphs.graph import Graph
from posverify.kernel.language import COMPARISONS, Node
from posverify.language import terms as t
from posverify.language.query import Domains
from posverify.smt.answers import Impossible
from posverify.smt.problem import without
from posverify.smt.search import Search

_JOINED = {"*": t.product, "+": t.add, "and": t.all_of, "or": t.any_of}
_BINDING = {"Sum": t.sum_over, "forall": t.for_all, "exists": t.exists}
_FIXED = {"/": t.Quotient, "-": t.Difference, "not": t.Not, "implies": t.Implies}


def _sides(implication: Node) -> tuple[t.Condition, t.Condition]:
    """The kernel's premise and conclusion, as the solvers take them."""

    def terms(own: Any) -> list[Any]:
        listed = sorted(own, key=str) if isinstance(own, frozenset) else own
        return [t.Fixed(*term) if isinstance(term[1], str) else t.Symbol(*term) for term in listed]

    @cache
    def term(node: Node, is_condition: bool) -> Any:
        if node.kind == "number":
            return t.Truth(bool(node.detail)) if is_condition else t.ONE if node.detail else t.ZERO
        if node.kind == "P":
            return t.Prob(*map(terms, node.detail))
        if node.kind in COMPARISONS:
            number, *divisors = [part.detail for part in node.parts[1].parts or node.parts[1:]]
            operator: Any = node.kind
            bound = number / divisors[0] if divisors else number
            return t.Comparison(term(node.parts[0], False), operator, bound)
        parts = [term(part, is_condition) for part in node.parts]
        build: Any = (_JOINED | _BINDING | _FIXED)[node.kind]
        if node.kind in _BINDING:
            return build(terms(node.detail), *parts)
        return build(parts) if node.kind in _JOINED else build(*parts)

    premise, conclusion = (term(part, True) for part in implication.parts)
    return premise, conclusion


def stored_proof(
    implication: Node, graph: Graph, domains: Domains, deadline: Deadline
) -> str | None:
    """SMT-LIB that proves it for every support, or else for the graph's. `None` if none does."""
    sides = _sides(implication)
    with suppress(OutOfTime, InputError):
        goal = without(*sides)
        if found := Search(goal, None, None, deadline).short_proof():
            return Obligation(*sides, None, found.proof).text("the condition suffices")
        answer = Search(goal, graph, domains, deadline).answer()
        if isinstance(answer, Impossible) and answer.complete:
            return Obligation(*sides, graph, answer.proof).text("the condition suffices")
    return None


def implication_flaw(
    implication: Node, text: str | None, graph: Graph, domains: Domains, referee: Referee
) -> str | None:
    """Why the stored text does not prove the kernel's implication. It may raise `Unchecked`."""
    if text is None:
        raise Unchecked("no proof is stored that the condition suffices")
    stored = Obligation.from_text(text, "the proof of the condition")
    if stored.graph not in (None, graph) or not stored.proof.domains.items() <= domains.items():
        return "the proof of the condition is for another graph, or for other domains"
    flaw = referee.flaw(Obligation(*_sides(implication), stored.graph, stored.proof), text)
    return flaw and f"the condition is not shown to suffice: {flaw}"
