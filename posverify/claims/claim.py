"""What every kind of claim can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from posverify.checker.fields import field_of
from posverify.claims.proof import Obligation
from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.language.query import Domains

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Finding:
    result: str
    #: How far the result reaches: "all domains", sizes, or words such as "on 24 models".
    scope: str | dict[str, int] | None
    #: Witnesses and other details, as JSON.
    evidence: Mapping[str, Any] = field(default_factory=dict)
    #: The implications that a solver proved, each under a label.
    proofs: Mapping[str, Obligation] = field(default_factory=dict)
    #: Why the result is unknown, if it is.
    reason: str | None = None


class Claim(ABC):
    """A statement that stands alone: it refers to nothing by name."""

    kind: ClassVar[str]
    #: The results that it can have, besides "unknown". Empty if they are open-ended.
    results: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @abstractmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def decide(self, deadline: Deadline) -> Finding:
        """It may raise `OutOfTime`."""

    def flaw(self, finding: Finding, deadline: Deadline) -> str | None:
        """Why the finding does not show this claim, supposing that its proofs hold.

        A claim that needs no search is simply worked out again.
        """
        again = self.decide(deadline)
        if again.result != finding.result:
            return f"the result is {again.result}, not {finding.result}"
        if again != finding:
            return "the scope or the evidence is not what the claim gives"
        return None


def graph_of(data: dict[str, Any], place: str) -> Graph:
    return Graph.parse(field_of(data, "graph", str, place))


def domains_dict(domains: Domains) -> dict[str, list[str]]:
    return {name: list(values) for name, values in domains.items()}
