"""The verdict on one cell of a query."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, Protocol

from posverify import limits
from posverify.decide.routes import Route
from posverify.decide.sampled import Interval, Modelled, Positivity
from posverify.decide.violations import Violations
from posverify.language.query import Domains, Query, values_of
from posverify.language.terms import Formula
from posverify.models.model import Model
from posverify.models.pair import Pair

if TYPE_CHECKING:
    from posverify.decide.instead import Nearby
    from posverify.decide.needs import Needs

Verdict = Literal["identified", "not identifiable", "undefined", "unknown", "needs a model"]
#: What a pair shares with the data.
Shown = Literal["same support", "covers the rows", "same distribution"]


class Stored:
    """Writes models and strata as dicts. In a large result, cells that share one share its dict."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[dict[str, Any], int]] = {}
        #: The length in JSON of all that was asked for, repeats included, until it is large.
        self.size = 0

    def __call__(self, part: Model | Violations | Needs) -> dict[str, Any]:
        written, size = self._seen.get(id(part), (None, 0))
        if written is None or self.size + size <= limits.FULL_JSON_BYTES:
            written = part.to_dict()
            self._seen[id(part)] = written, (size := size or self._measured(written))
        self.size += size
        return written

    def _measured(self, written: dict[str, Any]) -> int:
        return len(json.dumps(written)) if self.size <= limits.FULL_JSON_BYTES else 1


@dataclass(frozen=True)
class Remedy:
    """What to do about a cell that is not identifiable."""

    needs: Needs | None = None
    #: Only if this is true does a `needs` of None say that no cells would identify the effect.
    worked_out: bool = False
    instead: tuple[Nearby, ...] = ()

    def to_dict(self, stored: Stored) -> dict[str, Any]:
        needs = {"needs": self.needs and stored(self.needs)["cells"]} if self.worked_out else {}
        return {"instead": [nearby.to_dict() for nearby in self.instead], **needs}


@dataclass(frozen=True, eq=False)
class Effect:
    cell: Query
    verdict: Verdict
    bounds: tuple[float, float] = (0.0, 1.0)
    estimate: float | None = None
    #: Where the estimate or the bounds came from.
    formula: Formula | None = None
    route: str | None = None
    adjustment: tuple[str, ...] | None = None
    reason: str | None = None
    violations: Violations = field(default_factory=Violations)
    certificate: Pair | None = None
    shown: Shown | None = None
    interval: Interval | None = None
    positivity: Positivity | None = None
    modelled: Modelled | None = None
    #: The widest range that models were found to reach, and the evidence for both ends.
    attained: tuple[float, float] | None = None
    ends: Any = field(default=None, repr=False)
    #: The route as an object, to be read again on resamples and other populations.
    source: Route | None = field(default=None, repr=False)
    #: The route that showed the conditioning event to be possible, or impossible.
    given_source: Route | None = field(default=None, repr=False)
    #: Writes the kernel's evidence for the effect and for that event, where no route does.
    evidence: Callable[[], tuple[list[Any], list[Any]]] | None = field(default=None, repr=False)
    #: Whether the kernel accepted the verdict.
    checked: bool = False
    remedy: Remedy = Remedy()

    @property
    def instead(self) -> tuple[Nearby, ...]:
        """Nearby questions that are identified, if this one is not identifiable."""
        return self.remedy.instead

    @property
    def needs(self) -> Needs | None:
        """The fewest cells whose occurrence would identify it, if any would."""
        return self.remedy.needs

    @property
    def do(self) -> dict[str, str]:
        return values_of(self.cell.do)

    @property
    def outcome(self) -> dict[str, str]:
        return values_of(self.cell.outcome)

    @property
    def given(self) -> dict[str, str]:
        return values_of(self.cell.given)

    @property
    def sharp(self) -> bool:
        return self.attained == self.bounds

    def identified(self, value: float, reason: str | None = None) -> Effect:
        ends = value, value
        return replace(self, verdict="identified", estimate=value, bounds=ends, reason=reason)

    def refuted(self, pair: Pair, shown: Shown | None, cause: str | None) -> Effect:
        verdict: Verdict = "not identifiable"
        return replace(self, verdict=verdict, certificate=pair, shown=shown, reason=cause)

    def refuted_like(self, other: Effect) -> Effect | None:
        """This effect, if the pair that refutes another cell disagrees on this one too."""
        if not (pair := other.certificate):
            return None
        first, second = (model.effect(self.cell) for model in pair.models)
        if first == second:
            return None
        own = replace(pair, query=self.cell, effects=(first, second))
        return self.refuted(own, other.shown, other.reason)

    def to_dict(self, stored: Stored | None = None) -> dict[str, Any]:
        stored = stored or Stored()
        return self.cell.to_dict() | {
            "verdict": self.verdict,
            "checked": self.checked,
            "estimate": self.estimate,
            "bounds": list(self.bounds),
            "attained": self.attained and list(self.attained),
            "sharp": self.sharp,
            "formula": self.formula and str(self.formula),
            "route": self.route,
            "adjustment": None if self.adjustment is None else list(self.adjustment),
            "reason": self.reason,
            "violations": stored(self.violations),
            "certificate": self.certificate and self.certificate.to_dict(stored),
            "shown": self.shown,
            "interval": self.interval and self.interval.to_dict(),
            "positivity": self.positivity and self.positivity.to_dict(),
            "modelled": self.modelled and self.modelled.to_dict(),
            **(self.remedy.to_dict(stored) if self.verdict == "not identifiable" else {}),
        }


def undefined(cell: Query) -> Effect:
    reason = "the conditioning event is impossible in every model that fits the data"
    return Effect(cell, "undefined", reason=reason)


class Decider(Protocol):
    """Identifying is quick and refuting may be slow, so all cells are tried for a formula first."""

    @property
    def domains(self) -> Domains: ...

    def identify(self, cell: Query) -> Effect:
        """`identified`, `undefined`, or else `unknown` with bounds."""

    def refute(self, effect: Effect) -> Effect:
        """For an `unknown` effect: `not identifiable` with a pair, or why none is given."""

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        """More pairs for a refuted effect, for a contrast that its own pair does not move."""
