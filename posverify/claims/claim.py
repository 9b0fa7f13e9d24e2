"""What every kind of claim can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import MISSING, dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from posverify.claims.proof import Obligation
from posverify.deadline import Deadline
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.query import Query, as_domains
from posverify.models.fields import field_of
from posverify.models.model import Model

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


@dataclass(frozen=True)
class Claim(ABC):
    """A statement that stands alone: it refers to nothing by name.

    Each field is a key of claim files and of certificates. One with a default may be left out.
    """

    kind: ClassVar[str]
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
    def keys(cls) -> tuple[str, ...]:
        """What a file calls its fields."""
        return tuple(own.name for own in fields(cls))

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        values = {}
        for key, own in zip(cls.keys(), fields(cls), strict=True):
            required = own.default is own.default_factory is MISSING
            if required or (key in data and (data[key], own.default) != (None, None)):
                values[own.name] = read_field(data, key, place)
        return cls(**values).checked(place)

    def checked(self, place: str) -> Self:
        """The claim with what was left open filled in. Fields that clash raise `InputError`."""
        return self

    def to_dict(self) -> dict[str, Any]:
        values = [written(getattr(self, own.name)) for own in fields(self)]
        return dict(zip(self.keys(), values, strict=True))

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


def model_of(data: object, place: str = "the model") -> Model:
    """A model from its equations, or from the tables of its mechanisms."""
    if isinstance(data, dict) and "equations" in data:
        latents, domains = (field_of(data, key, dict, place, {}) for key in ("latents", "domains"))
        return Model.from_equations(data["equations"], latents, domains)
    return Model.from_dict(data, as_domains(field_of(data, "domains", dict, place)), place)


#: A key means the same in every kind of claim: the type that it has in a file, and its reader.
_FIELDS: dict[str, tuple[type, Callable[[Any], Any]]] = {
    "graph": (str, Graph.parse),
    "query": (str, Query.parse),
    "formula": (str, parse_formula),
    "domains": (object, as_domains),
    "model": (dict, model_of),
    "models": (list, lambda own: [model_of(m, f"model {n}") for n, m in enumerate(own, 1)]),
    "at": (dict, lambda own: {name: str(value) for name, value in sorted(own.items())}),
    "count": (int, int),
    "seed": (int, int),
    "factor": (str, str),
    "order": (object, lambda own: own),
}


def read_field(data: dict[str, Any], key: str, place: str) -> Any:
    """Any key that is not among `_FIELDS` holds a condition."""
    kind, read = _FIELDS.get(key) or (str, lambda text: parse_condition(text, f'condition "{key}"'))
    return read(field_of(data, key, kind, place))


def written(value: object) -> Any:
    """A field, as JSON."""
    if isinstance(value, Model):
        return {"domains": written(value.domains), **value.to_dict()}
    if isinstance(value, Mapping):
        return {key: written(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(written, value))
    return value if isinstance(value, int | None) else str(value)


def require_keys(table: Mapping[str, Any], known: tuple[str, ...], place: str) -> None:
    """A misspelt key must not be skipped, or another claim would be decided."""
    if unknown := [key for key in table if key not in known]:
        raise InputError(f"{place} has the unknown key {unknown[0]}; its keys are {listing(known)}")
