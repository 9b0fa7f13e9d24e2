"""Claims that the graph alone decides: a derivation's steps, and a district's anchors."""

import json
from dataclasses import dataclass
from typing import Any, Self

from posverify.claims.claim import Claim, Finding, graph_of
from posverify.deadline import Deadline
from posverify.derive.derivation import Derivation, check_steps
from posverify.derive.q_decomposition import anchors_of, checked_order
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.models.fields import field_of


@dataclass(frozen=True)
class DerivationClaim(Claim):
    kind = "derivation"
    keys = ("derivation",)
    results = ("valid", "invalid")

    graph: Graph
    derivation: Derivation

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        stated = field_of(data, "derivation", dict, place)
        return cls(graph_of(stated, "the derivation"), Derivation.from_dict(stated))

    def to_dict(self) -> dict[str, Any]:
        return {"derivation": {"graph": str(self.graph), **self.derivation.to_dict()}}

    def decide(self, deadline: Deadline) -> Finding:
        steps, fault = check_steps(self.graph, self.derivation)
        needs = [[str(need) for need in step.needs] for step in steps]
        result = self.results[fault is not None]
        return Finding(result, "all domains", {"must be positive": needs}, reason=fault)


@dataclass(frozen=True)
class AnchorsClaim(Claim):
    """Definition 5.1, for the district that holds the variable `factor`."""

    kind = "anchors"
    keys = ("graph", "order", "factor")

    graph: Graph
    order: tuple[str, ...]
    factor: str

    @classmethod
    def expectation(cls, stated: object) -> str:
        if not isinstance(stated, list):
            raise InputError("expect must be a list of anchors, such as [[1, 2], [4, 4]]")
        return json.dumps(stated, default=str)

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        graph, factor = graph_of(data, place), field_of(data, "factor", str, place)
        order = checked_order(graph, data.get("order", graph.order))
        if factor not in order:
            raise InputError(f"the factor {factor} of {place} is not in its order")
        return cls(graph, order, factor)

    def to_dict(self) -> dict[str, Any]:
        return {"graph": str(self.graph), "order": list(self.order), "factor": self.factor}

    def decide(self, deadline: Deadline) -> Finding:
        district = self.graph.district([self.factor], set(self.order))
        anchors = anchors_of(n for n, node in enumerate(self.order, 1) if node in district)
        return Finding(json.dumps(anchors), "all domains")
