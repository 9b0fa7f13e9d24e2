"""Claims that the graph alone decides: a derivation's steps, and a district's anchors."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

from posverify.claims.claim import Claim, Finding, read_field
from posverify.deadline import Deadline
from posverify.derive.derivation import Derivation, check_steps
from posverify.derive.q_decomposition import anchors_of, checked_order
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.models.fields import field_of


@dataclass(frozen=True)
class DerivationClaim(Claim):
    kind = "derivation"
    results = ("valid", "invalid")

    graph: Graph
    derivation: Derivation

    @classmethod
    def keys(cls) -> tuple[str, ...]:
        return ("derivation",)

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        stated = field_of(data, "derivation", dict, place)
        return cls(read_field(stated, "graph", "the derivation"), Derivation.from_dict(stated))

    def to_dict(self) -> dict[str, Any]:
        return {"derivation": {"graph": str(self.graph), **self.derivation.to_dict()}}

    def decide(self, deadline: Deadline) -> Finding:
        steps, fault = check_steps(self.graph, self.derivation)
        needs = [[str(need) for need in step.needs] for step in steps]
        result = self.results[fault is not None]
        return Finding(result, "all domains", {"must be positive": needs}, reason=fault)


@dataclass(frozen=True, kw_only=True)
class AnchorsClaim(Claim):
    """Definition 5.1, for the district that holds the variable `factor`."""

    kind = "anchors"

    graph: Graph
    #: By default the graph's own.
    order: Any = None
    factor: str

    @classmethod
    def expectation(cls, stated: object) -> str:
        if not isinstance(stated, list):
            raise InputError("expect must be a list of anchors, such as [[1, 2], [4, 4]]")
        return json.dumps(stated, default=str)

    def checked(self, place: str) -> Self:
        order = checked_order(self.graph, self.graph.order if self.order is None else self.order)
        if self.factor not in order:
            raise InputError(f"the factor {self.factor} of {place} is not in its order")
        return replace(self, order=order)

    def decide(self, deadline: Deadline) -> Finding:
        district = self.graph.district([self.factor], set(self.order))
        anchors = anchors_of(n for n, node in enumerate(self.order, 1) if node in district)
        return Finding(json.dumps(anchors), "all domains")
