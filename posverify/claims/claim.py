"""What every kind of claim can do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from posverify.claims.proof import Obligation
from posverify.deadline import Deadline
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language.parser import parse_condition
from posverify.language.query import Domains
from posverify.language.terms import Condition
from posverify.models.fields import field_of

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
    #: Why the result is unknown, or why a model or a derivation does not serve.
    reason: str | None = None
    #: Words for a premise that no model meets, and that therefore implies anything.
    vacuous: str | None = field(default=None, compare=False)


class Claim(ABC):
    """A statement that stands alone: it refers to nothing by name."""

    kind: ClassVar[str]
    #: The keys that `from_dict` reads from a claim file.
    keys: ClassVar[tuple[str, ...]]
    #: The results that it can have, besides "unknown".
    results: ClassVar[tuple[str, ...]]

    @classmethod
    def expectation(cls, stated: object) -> str:
        """A claim file's `expect`, spelled as the result would be."""
        text = str(stated).lower()
        if text not in cls.results:
            raise InputError(f"expect must be one of {listing(cls.results)}, not {stated!r}")
        return text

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
        if replace(again, reason=None) != finding:
            return "the scope or the evidence is not what the claim gives"
        return None


def graph_of(data: dict[str, Any], place: str) -> Graph:
    return Graph.parse(field_of(data, "graph", str, place))


def condition_of(
    data: dict[str, Any], key: str, place: str, default: str | None = None
) -> Condition:
    return parse_condition(field_of(data, key, str, place, default), f'condition "{key}"')


def domains_dict(domains: Domains) -> dict[str, list[str]]:
    return {name: list(values) for name, values in domains.items()}


def require_keys(table: Mapping[str, Any], known: tuple[str, ...], place: str) -> None:
    """A misspelt key must not be skipped, or another claim would be decided."""
    if unknown := [key for key in table if key not in known]:
        raise InputError(f"{place} has the unknown key {unknown[0]}; its keys are {listing(known)}")
