"""`compare`: does each of two conditions imply the other?"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.errors import InputError, require_choice
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, as_domains
from posverify.language.walk import variables_of
from posverify.smt.answers import Encoding, Impossible, RelationName, Scope, Witness, scope_text
from posverify.smt.implication import Relation, relate, remarks, unmet_premise
from posverify.smt.search import find
from posverify.tasks.result import Result, Status

if TYPE_CHECKING:
    from posverify.claims.certificate import Certificate

ENCODINGS: tuple[Encoding, ...] = get_args(Encoding)


@dataclass(frozen=True)
class CompareResult(Result):
    view = "compare"

    first: t.Condition
    second: t.Condition
    graph: Graph | None
    domains: Domains
    found: Relation
    #: Remarks on a condition that is always true or never true.
    notes: tuple[str, ...]
    #: Words for a condition that no model meets, and that therefore implies anything.
    vacuous: str | None = None

    @property
    def relation(self) -> RelationName:
        return self.found.name

    @property
    def scope(self) -> Scope | None:
        return self.found.scope

    @property
    def reason(self) -> str | None:
        """Why the relation is unknown, if it is."""
        return self.found.reason

    @property
    def first_only(self) -> Witness | None:
        return answer if isinstance(answer := self.found.first_only, Witness) else None

    @property
    def second_only(self) -> Witness | None:
        return answer if isinstance(answer := self.found.second_only, Witness) else None

    @property
    def status(self) -> Status:
        if self.relation == "unknown":
            return Status.UNKNOWN
        return Status.HOLDS if self.relation == "equivalent" else Status.FAILS

    def to_dict(self) -> dict[str, Any]:
        return {
            "relation": self.relation,
            "scope": self.scope,
            "first_only": self.first_only and self.first_only.to_dict(),
            "second_only": self.second_only and self.second_only.to_dict(),
            "first": str(self.first),
            "second": str(self.second),
            "notes": list(self.notes),
            "vacuous": bool(self.vacuous),
            "reason": self.reason,
        }

    def certificate(self, name: str = "comparison", about: str = "") -> Certificate:
        """The witnesses and proofs, for `replay`. Its `write(path)` stores them."""
        from posverify.claims.certificate import Certificate
        from posverify.claims.comparison import ComparisonClaim

        if self.relation == "unknown":
            raise InputError(f"the relation is unknown, so it has no certificate: {self.reason}")
        claim = ComparisonClaim(self.first, self.second, self.graph, self.domains)
        answers = self.found.first_only, self.found.second_only
        return Certificate(name, about, claim, claim.finding(answers, self.scope))


def compare(
    first: str | t.Condition,
    second: str | t.Condition,
    graph: Graph | str | Path | None = None,
    domains: Mapping[str, object] | None = None,
    *,
    encoding: str | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> CompareResult:
    """Prove or refute that each condition implies the other, at every value of the free variables.

    With `graph`, only its distributions count. Variables that `domains` leaves out may have any
    number of values. `encoding` is "first-order", "support" or "probability"; by default each is
    used where it is best.
    """
    deadline = Deadline(timeout)
    one = parse_condition(first, "first condition")
    other = parse_condition(second, "second condition")
    diagram, stated = None if graph is None else as_graph(graph), as_domains(domains)
    if diagram is not None:
        diagram.require(variables_of(one), "the first condition")
        diagram.require(variables_of(other), "the second condition")
    if encoding is not None:
        require_choice(encoding, "the encoding", (*ENCODINGS, "auto"))
    chosen = next((name for name in ENCODINGS if name == encoding), None)
    found = relate(one, other, diagram, stated, deadline, chosen)
    notes = tuple(_notes(one, other, found, diagram, stated, remarks(deadline)))
    answers = found.first_only, found.second_only
    vacuous = unmet_premise(one, other, answers, diagram, stated, deadline) if notes else None
    return CompareResult(one, other, diagram, stated, found, notes, vacuous)


def _notes(
    first: t.Condition,
    second: t.Condition,
    found: Relation,
    graph: Graph | None,
    domains: Domains,
    deadline: Deadline,
) -> Iterator[str]:
    # A witness has already shown one condition true and the other false.
    cases = [
        ("the first condition is", first, found.first_only, found.second_only),
        ("the second condition is", second, found.second_only, found.first_only),
    ]
    if found.name == "equivalent" and found.complete:
        simpler = min(first, second, key=lambda condition: len(list(t.postorder(condition))))
        cases = [("both conditions are", simpler, found.first_only, found.second_only)]
    for subject, condition, true_on, false_on in cases:
        for word, goal, shown in (
            ("never", condition, true_on),
            ("always", t.Not(condition), false_on),
        ):
            answer = shown if isinstance(shown, Witness) else find(goal, graph, domains, deadline)
            if isinstance(answer, Impossible):
                where = " in this graph" if graph else ""
                sizes = f" ({scope_text(answer.scope)})" if isinstance(answer.scope, dict) else ""
                yield f"{subject} {word} true{where}{sizes}"
                break
