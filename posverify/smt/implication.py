"""How two conditions relate: each direction is one search."""

from collections.abc import Sequence
from dataclasses import dataclass

from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Domains
from posverify.language.walk import fold
from posverify.smt.answers import (
    ALL_DOMAINS,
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
from posverify.smt.normal import marginal_of, normal_form
from posverify.smt.problem import without
from posverify.smt.search import Search
from posverify.smt.simplifier import simplify
from posverify.smt.solvers import Z3

_SECONDS_FOR_REMARKS = 3
_NO_COMMON_SIZES = "no sizes decided both directions"


@dataclass(frozen=True)
class Relation:
    #: Can the first condition hold without the second, and the second without the first?
    answers: tuple[Answer, Answer]
    #: The scope of a proof that covers every size that the caller left open.
    stated: Scope = ALL_DOMAINS

    @classmethod
    def unknown(cls, reason: str) -> "Relation":
        return cls((Unknown(reason), Unknown(reason)))

    @property
    def first_only(self) -> Answer:
        return self.answers[0]

    @property
    def second_only(self) -> Answer:
        return self.answers[1]

    @property
    def reason(self) -> str | None:
        return next((each.reason for each in self.answers if isinstance(each, Unknown)), None)

    @property
    def name(self) -> RelationName:
        one, other = (isinstance(answer, Impossible) for answer in self.answers)
        return RELATIONS[one, other] if self.reason is None else "unknown"

    @property
    def scope(self) -> Scope | None:
        """`None` if the relation is unknown."""
        scopes = [answer.scope for answer in _bounded(self.answers)] or [self.stated]
        return scopes[0] if self.reason is None else None

    @property
    def complete(self) -> bool:
        """Whether the relation holds at every size that the caller left open."""
        return self.reason is None and not _bounded(self.answers)


def _bounded(answers: Sequence[Answer]) -> list[Impossible]:
    return [answer for answer in answers if isinstance(answer, Impossible) and not answer.complete]


def relate(
    first: t.Condition,
    second: t.Condition,
    graph: Graph | None = None,
    domains: Domains | None = None,
    deadline: Deadline | None = None,
    encoding: Encoding | None = None,
    proved: Sequence[Impossible | None] = (None, None),
) -> Relation:
    """`proved` has what is already known of each direction."""
    z3 = Z3(deadline or Deadline())
    forward, backward = (
        Search(without(*pair), graph, domains, deadline, encoding, z3)
        for pair in ((first, second), (second, first))
    )
    forward.settled, backward.settled = proved
    backward.glance()
    one, other = forward.answer(), backward.answer()
    bounded = _bounded([one, other])
    if len(bounded) == 2:
        common = [(a, b) for a in forward.bounded for b in backward.bounded if a.scope == b.scope]
        one, other = common[-1] if common else (one, Unknown(_NO_COMMON_SIZES))
    elif bounded and isinstance(other, Witness):
        one, other = _at_one_size(forward, backward, other)
    elif bounded and isinstance(one, Witness):
        other, one = _at_one_size(backward, forward, one)
    return Relation((one, other), scope_of(domains or {}))


def remarks(deadline: Deadline) -> Deadline:
    """The limit for a remark on the question, which must not hold up the answer."""
    return Deadline(min(deadline.remaining, _SECONDS_FOR_REMARKS))


def unmet_premise(
    first: t.Condition,
    second: t.Condition,
    answers: Sequence[Answer],
    graph: Graph | None,
    domains: Domains,
    deadline: Deadline,
) -> str | None:
    """Whether an implication holds for want of models. There is an answer for each direction."""
    held = [isinstance(answer, Impossible) for answer in answers]
    which = "the second" if not held[0] else "either" if held == [True, True] else "the first"
    verb = f"meets {which} condition" if held[1:] else "meets the premise"
    premise = first if held[0] else second
    return why_vacuous(premise, graph, domains, deadline, verb) if any(held) else None


def why_vacuous(
    condition: t.Condition,
    graph: Graph | None,
    domains: Domains,
    deadline: Deadline,
    verb: str = "meets the condition",
) -> str | None:
    """Words for "no model meets the condition", with what they rest on, if that is proved."""
    brief = remarks(deadline)
    try:
        normal = normal_form(simplify(condition, (), brief))
    except (OutOfTime, InputError):
        return None
    met = fold(normal, _when_positive, skip=lambda node: isinstance(node, t.Formula))

    def is_impossible(graph: Graph | None, domains: Domains) -> bool:
        answer = Search(condition, graph, domains, brief).answer()
        return isinstance(answer, Impossible) and answer.complete

    if met or not is_impossible(graph, domains):
        return None
    if domains and not is_impossible(graph, {}):
        return f"no model {verb} at the stated domains"
    return f"no model {verb}" + " in this graph" * bool(graph and not is_impossible(None, {}))


def _when_positive(node: t.Node, parts: list[bool | None]) -> bool | None:
    """The truth of a normal condition if every cell is positive. `None` if that is not enough."""
    if isinstance(node, t.Comparison):
        event = marginal.event if (marginal := marginal_of(node)) else None
        return bool(event and len({term.name for term in event}) == len(event)) or None
    if isinstance(node, t.Not):
        return None if parts[0] is None else not parts[0]
    if isinstance(node, t.Truth):
        return node.value
    decisive = isinstance(node, t.Or)
    return decisive if decisive in parts else None if None in parts else not decisive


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
