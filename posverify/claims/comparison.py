"""The claim that two conditions stand in some relation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from posverify.checker.fields import field_of
from posverify.claims.claim import UNKNOWN, Claim, Finding, domains_dict, graph_of
from posverify.claims.proof import Obligation
from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, as_domains
from posverify.smt.answers import ALL_DOMAINS, RELATIONS, Impossible, Witness

if TYPE_CHECKING:
    from posverify.smt.implication import Relation

#: For each direction, the label of its proof and the key of its witness.
DIRECTIONS = (("forward", "first_only"), ("backward", "second_only"))


@dataclass(frozen=True)
class ComparisonClaim(Claim):
    kind = "compare"
    results = tuple(RELATIONS.values())

    first: t.Condition
    second: t.Condition
    graph: Graph | None
    domains: Domains

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        first, second = (
            parse_condition(field_of(data, key, object, place), f"{key} condition")
            for key in ("first", "second")
        )
        graph = None if data.get("graph") is None else graph_of(data, place)
        return cls(first, second, graph, as_domains(data.get("domains")))

    def to_dict(self) -> dict[str, Any]:
        return {
            "first": str(self.first),
            "second": str(self.second),
            "graph": self.graph and str(self.graph),
            "domains": domains_dict(self.domains),
        }

    @property
    def sides(self) -> tuple[tuple[t.Condition, t.Condition], ...]:
        return (self.first, self.second), (self.second, self.first)

    def decide(self, deadline: Deadline) -> Finding:
        from posverify.smt.implication import relate

        return self.finding(relate(self.first, self.second, self.graph, self.domains, deadline))

    def finding(self, relation: "Relation") -> Finding:
        if relation.name == UNKNOWN:
            return Finding(UNKNOWN, None, reason=relation.reason)
        evidence, proofs = {}, {}
        answers = relation.first_only, relation.second_only
        for (label, key), sides, answer in zip(DIRECTIONS, self.sides, answers, strict=True):
            if isinstance(answer, Impossible):
                proofs[label] = Obligation(*sides, self.graph, answer.proof)
            elif isinstance(answer, Witness):
                evidence[key] = answer.to_dict()
        return Finding(relation.name, relation.scope, evidence, proofs)

    def flaw(self, finding: Finding, deadline: Deadline) -> str | None:
        implications = next(
            (key for key, name in RELATIONS.items() if name == finding.result), None
        )
        if implications is None:
            return f"{finding.result} is no relation"
        sizes = {} if finding.scope == ALL_DOMAINS else finding.scope
        if not isinstance(sizes, dict) or any(
            sizes.get(name) != len(values) for name, values in self.domains.items()
        ):
            return "its scope is not that of its domains"
        for (label, key), sides, implies in zip(DIRECTIONS, self.sides, implications, strict=True):
            if implies:
                if flaw := self._proof_flaw(finding.proofs.get(label), sides, sizes):
                    return f"its {label} proof {flaw}"
            elif flaw := self._witness_flaw(finding.evidence.get(key), sides, deadline):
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
        self, stated: Any, sides: tuple[t.Condition, ...], deadline: Deadline
    ) -> str | None:
        if stated is None:
            return "it is missing"
        witness = Witness.from_dict(stated)
        for name, values in self.domains.items():
            if set(witness.distribution.domains.get(name, values)) != set(values):
                return f"it has another domain for {name}"
        return witness.flaw(t.And((sides[0], t.Not(sides[1]))), self.graph, deadline)
