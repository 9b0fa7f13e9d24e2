"""What a search can answer: impossible, a witness, or unknown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from posverify.deadline import Deadline
from posverify.errors import listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator
from posverify.language.query import Domains
from posverify.models.distribution import Distribution
from posverify.models.fields import field_of
from posverify.models.model import Model

ALL_DOMAINS: Literal["all domains"] = "all domains"
#: "all domains", or sizes. A variable that the sizes leave out may have any size.
Scope = Literal["all domains"] | dict[str, int]
Encoding = Literal["first-order", "support", "probability"]
ProofEncoding = Literal[Encoding, "parameters", "arithmetic", "response types"]
RelationName = Literal["equivalent", "stronger", "weaker", "incomparable", "unknown"]
#: By whether the first condition implies the second, and the second the first.
RELATIONS: dict[tuple[bool, bool], RelationName] = {
    (True, True): "equivalent",
    (True, False): "stronger",
    (False, True): "weaker",
    (False, False): "incomparable",
}


@dataclass(frozen=True)
class Proof:
    """Which script was unsatisfiable."""

    encoding: ProofEncoding
    #: The domains that the script fixes.
    domains: Domains
    #: Variables of the graph that it encodes although the condition does not need them.
    also: tuple[str, ...] = ()


@dataclass(frozen=True)
class Impossible:
    scope: Scope
    #: Whether this covers every domain that the caller left open. If not, the search only
    #: tried the sizes in `scope`, and other sizes may have a witness.
    complete: bool
    proof: Proof


@dataclass(frozen=True)
class Unknown:
    reason: str


@dataclass(frozen=True)
class Witness:
    """A distribution, and values of the free symbols, at which a condition holds."""

    distribution: Distribution
    values: Mapping[t.Symbol, str]
    #: With a graph, a model of it that produces the distribution.
    model: Model | None = None

    def fits(self, scope: Scope) -> bool:
        """Whether each of its variables has the size that the scope gives it, if any."""
        sizes = {} if isinstance(scope, str) else scope
        return all(sizes.get(n, len(v)) == len(v) for n, v in self.distribution.domains.items())

    def flaw(self, condition: t.Condition, graph: Graph | None, deadline: Deadline) -> str | None:
        """Why this is no witness, or `None`. The check uses exact arithmetic and no encoding."""
        if graph is not None:
            if self.model is None:
                return "it has no model of the graph"
            if misfit := self.model.misfit(graph):
                return f"its model is not a model of the graph: {misfit}"
            self.model.deadline = deadline
            produced = self.model.distribution(self.distribution.domains)
            self.model.deadline = Deadline()
            if produced != self.distribution:
                return "its model does not produce its cells"
        if not Evaluator(self.distribution, deadline).holds(condition, self.values):
            return "its distribution does not meet the condition"
        return None

    def to_dict(self) -> dict[str, Any]:
        table = self.distribution.to_dict()
        model = {"model": self.model.to_dict()} if self.model else {}
        shown = {
            "domains": table["domains"],
            "values": spelled_values(self.values),
            "cells": table["cells"],
        }
        return shown | model

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str = "the witness") -> Self:
        distribution = Distribution.from_dict(data, place)
        values = symbol_values(field_of(data, "values", dict, place, {}), distribution.domains)
        if data.get("model") is None:
            return cls(distribution, values)
        model = Model.from_dict(data["model"], distribution.domains, f"the model of {place}")
        return cls(distribution, values, model)


Answer = Impossible | Witness | Unknown


def spelled_values(values: Mapping[t.Symbol, str]) -> dict[str, str]:
    """For JSON, with each symbol spelled as in `X'`."""
    return {name + "'" * primes: value for (name, primes), value in sorted(values.items())}


def symbol_values(spelled: Mapping[str, object], domains: Domains) -> dict[t.Symbol, str]:
    names = {key: key if key in domains else key.rstrip("'") for key in spelled}
    return {t.Symbol(name, len(key) - len(name)): str(spelled[key]) for key, name in names.items()}


def scope_of(stated: Domains) -> Scope:
    return {name: len(values) for name, values in sorted(stated.items())} or ALL_DOMAINS


def scope_text(scope: Scope | str) -> str:
    if isinstance(scope, str):
        return scope
    return "sizes " + listing(f"{name}: {size}" for name, size in scope.items())
