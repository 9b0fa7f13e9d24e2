"""How two conditions relate: each direction is one search."""

from dataclasses import dataclass

from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Domains
from posverify.smt.answers import (
    RELATIONS,
    Answer,
    Encoding,
    Impossible,
    RelationName,
    Scope,
    Unknown,
    Witness,
    scope_of,
)
from posverify.smt.problem import without
from posverify.smt.search import Search
from posverify.smt.solvers import Z3

_NO_COMMON_SIZES = "no sizes decided both directions"


@dataclass(frozen=True)
class Relation:
    name: RelationName
    #: `None` if the relation is unknown.
    scope: Scope | None
    #: Can the first condition hold without the second, and the second without the first?
    first_only: Answer
    second_only: Answer

    @property
    def complete(self) -> bool:
        """Whether the relation holds at every size that the caller left open."""
        answers = (self.first_only, self.second_only)
        bounded = any(isinstance(answer, Impossible) and not answer.complete for answer in answers)
        return self.name != "unknown" and not bounded

    @property
    def reason(self) -> str | None:
        answers = (self.first_only, self.second_only)
        return next((answer.reason for answer in answers if isinstance(answer, Unknown)), None)


def relate(
    first: t.Condition,
    second: t.Condition,
    graph: Graph | None = None,
    domains: Domains | None = None,
    deadline: Deadline | None = None,
    encoding: Encoding | None = None,
) -> Relation:
    z3 = Z3(deadline or Deadline())
    forward, backward = (
        Search(without(*pair), graph, domains, deadline, encoding, z3)
        for pair in ((first, second), (second, first))
    )
    backward.glance()
    one, other = forward.answer(), backward.answer()
    bounded = [a for a in (one, other) if isinstance(a, Impossible) and not a.complete]
    if len(bounded) == 2:
        common = [(a, b) for a in forward.bounded for b in backward.bounded if a.scope == b.scope]
        one, other = common[-1] if common else (one, Unknown(_NO_COMMON_SIZES))
    elif bounded and isinstance(other, Witness):
        one, other = _at_one_size(forward, backward, other)
    elif bounded and isinstance(one, Witness):
        other, one = _at_one_size(backward, forward, one)
    if isinstance(one, Unknown) or isinstance(other, Unknown):
        return Relation("unknown", None, one, other)
    scope = scope_of(domains or {})
    for answer in (one, other):
        if isinstance(answer, Impossible) and not answer.complete:
            scope = answer.scope
    implications = (not isinstance(one, Witness), not isinstance(other, Witness))
    return Relation(RELATIONS[implications], scope, one, other)


def _at_one_size(held: Search, failed: Search, witness: Witness) -> tuple[Answer, Witness]:
    """Sizes at which one direction holds and the other fails. A witness speaks only for its own."""
    problem = failed.problem
    for answer in reversed(held.bounded):
        if witness.fits(answer.scope):
            return answer, witness
        domains = {**answer.proof.domains, **problem.stated}
        found = Search(
            problem.condition, problem.graph, domains, failed.deadline, failed.encoding, failed.z3
        ).answer()
        if isinstance(found, Witness):
            return answer, found
    return Unknown(_NO_COMMON_SIZES), witness
