"""The claim that two conditions stand in some relation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain, combinations, islice, product
from typing import Any, ClassVar, Self

from posverify.claims.claim import UNKNOWN, Claim, Finding, read_field, written
from posverify.claims.proof import Obligation
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Domains, as_domains, complete_domains
from posverify.language.signs import SIGNS, expand
from posverify.language.walk import variables_of
from posverify.models.distribution import Distribution
from posverify.smt.answers import (
    ALL_DOMAINS,
    RELATIONS,
    Answer,
    Impossible,
    Proof,
    Scope,
    Unknown,
    Witness,
    scope_of,
    scope_text,
)
from posverify.smt.problem import without
from posverify.smt.scripts import script_of
from posverify.smt.solvers import Z3

#: For each direction, the label of its proof and the key of its witness.
DIRECTIONS = (("forward", "first_only"), ("backward", "second_only"))
_MOST_SUPPORTS = 2_000


@dataclass(frozen=True)
class ComparisonClaim(Claim):
    kind = "compare"
    #: The result, by whether each direction's implication holds.
    outcomes: ClassVar[Mapping[Any, str]] = RELATIONS
    results = tuple(outcomes.values())

    first: t.Condition
    second: t.Condition
    graph: Graph | None = None
    domains: Domains = field(default_factory=dict)

    @property
    def sides(self) -> list[tuple[t.Condition, t.Condition]]:
        """The premise and the conclusion in each direction that is asked about."""
        directions = len(next(iter(self.outcomes)))
        return [(self.first, self.second), (self.second, self.first)][:directions]

    def decide(self, deadline: Deadline) -> Finding:
        from posverify.smt.implication import unmet_premise

        z3 = Z3(deadline)
        answers = [self._answer(without(*sides), z3) for sides in self.sides]
        for answer in answers:
            if isinstance(answer, Unknown):
                return Finding(UNKNOWN, None, reason=answer.reason)
            if isinstance(answer, Impossible) and not answer.complete:
                bound = f"no witness exists at {scope_text(answer.scope)}"
                reason = f"{bound}, but no proof covers all sizes; state the domains to claim less"
                return Finding(UNKNOWN, None, reason=reason)
        why = unmet_premise(self.first, self.second, answers, self.graph, self.domains, deadline)
        return replace(self.finding(answers, scope_of(self.domains)), vacuous=why)

    def _answer(self, goal: t.Condition, z3: Z3) -> Answer:
        from posverify.bounds.inequalities import ruled_out
        from posverify.smt.search import Search

        asked = goal, self.graph, self.domains, z3.deadline
        return ruled_out(*asked) or Search(*asked, z3=z3).answer()

    def finding(self, answers: Sequence[Answer], scope: Scope | None) -> Finding:
        """From the answer in each direction. None of them is unknown."""
        evidence, proofs = {}, {}
        for (label, key), sides, answer in zip(DIRECTIONS, self.sides, answers, strict=False):
            if isinstance(answer, Impossible):
                proofs[label] = Obligation(*sides, self.graph, answer.proof)
            elif isinstance(answer, Witness):
                evidence[key] = answer.to_dict()
        result = self.outcomes[tuple(isinstance(answer, Impossible) for answer in answers)]
        return Finding(result, scope, evidence, proofs)

    def flaw(self, finding: Finding, deadline: Deadline) -> str | None:
        implications = next(
            (key for key, name in self.outcomes.items() if name == finding.result), None
        )
        if implications is None:
            return f"{finding.result} is no result of this kind of claim"
        sizes = {} if finding.scope == ALL_DOMAINS else finding.scope
        if not isinstance(sizes, dict) or any(
            sizes.get(name) != len(values) for name, values in self.domains.items()
        ):
            return "its scope is not that of its domains"
        for (label, key), sides, implies in zip(DIRECTIONS, self.sides, implications, strict=False):
            if implies:
                if flaw := self._proof_flaw(finding.proofs.get(label), sides, sizes):
                    return f"its {label} proof {flaw}"
            elif flaw := self._witness_flaw(finding.evidence.get(key), sides, sizes, deadline):
                return f"its witness {key} fails: {flaw}"
        return None

    def _proof_flaw(
        self, stated: Obligation | None, sides: tuple[t.Condition, ...], sizes: dict[str, int]
    ) -> str | None:
        if stated is None:
            return "is missing"
        if (stated.premise, stated.conclusion, stated.graph) != (*sides, self.graph):
            return "is of another claim"
        for name, values in stated.proof.domains.items():
            if sizes.get(name) != len(values) or set(self.domains.get(name, values)) != set(values):
                return f"does not cover its scope: it fixes another domain for {name}"
        return None

    def _witness_flaw(
        self, stated: Any, sides: tuple[t.Condition, ...], sizes: dict[str, int], deadline: Deadline
    ) -> str | None:
        if stated is None:
            return "it is missing"
        witness = Witness.from_dict(stated)
        for name, values in self.domains.items():
            if set(witness.distribution.domains.get(name, values)) != set(values):
                return f"it has another domain for {name}"
        if not witness.fits(sizes):
            return "its sizes are not those of the scope"
        return witness.flaw(without(*sides), self.graph, deadline)


class ImplicationClaim(ComparisonClaim):
    """One direction of a comparison."""

    kind = "implies"
    outcomes: ClassVar[Mapping[Any, str]] = {(True,): "proved", (False,): "refuted"}
    results = tuple(outcomes.values())

    @classmethod
    def keys(cls) -> tuple[str, ...]:
        return "premise", "conclusion", "graph", "domains"


class SignsClaim(ComparisonClaim):
    """A row of Prop. 6.1 says the same as arithmetic on real numbers.

    `first` compares a formula with 0, and `second` is what the table makes of that.
    """

    kind = "signs"

    @classmethod
    def keys(cls) -> tuple[str, ...]:
        return "condition", "domains"

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        first = read_field(data, "condition", place)
        if not (isinstance(first, t.Comparison) and first.operator in SIGNS and first.number == 0):
            raise InputError(f"the condition of {place} must be a formula >= 0, = 0 or > 0")
        sign = next(sign for sign in SIGNS if sign == first.operator)
        stated = {"by the table": str(expand(first.formula, sign))} | data
        second = read_field(stated, "by the table", place)
        domains = complete_domains(variables_of(first), as_domains(data.get("domains")), [first])
        return cls(first, second, None, domains)

    def to_dict(self) -> dict[str, Any]:
        conditions = {"condition": str(self.first), "by the table": str(self.second)}
        return {**conditions, "domains": written(self.domains)}

    def _answer(self, goal: t.Condition, z3: Z3) -> Answer:
        proof, deadline = Proof("arithmetic", self.domains), z3.deadline
        if z3.run(script_of(goal, None, proof, deadline)).status == "unsat":
            return Impossible(scope_of(self.domains), True, proof)
        # The usual search reads the table, so it cannot look for the table's faults.
        cells = list(product(*self.domains.values()))
        supports = chain.from_iterable(combinations(cells, size) for size in (1, 2, 3))
        for support in islice(supports, _MOST_SUPPORTS):
            even = Distribution(self.domains, dict.fromkeys(support, Fraction(1, len(support))))
            evaluator = Evaluator(even, deadline)
            for values in settings(goal.free, self.domains):
                if evaluator.holds(goal, values):
                    return Witness(even, values)
        return Unknown("arithmetic alone gave no proof, and no small support is a witness")

    def _proof_flaw(
        self, stated: Obligation | None, sides: tuple[t.Condition, ...], sizes: dict[str, int]
    ) -> str | None:
        if stated and stated.proof.encoding != "arithmetic":
            return "rests on the table that it is meant to check"
        return super()._proof_flaw(stated, sides, sizes)
