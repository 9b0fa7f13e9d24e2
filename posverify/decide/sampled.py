"""What a sample adds to a verdict. All of it rests on sampling or a model, and none is proved."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from posverify.decide.violations import spelled, tidy
from posverify.language.printing import quote_name
from posverify.models.table import Array

LEVEL = 0.95

Bounds = tuple[float, float]
Finding = Literal["holds", "sparse", "rare", "declared"]
#: For each column, `{"from": 40, "below": 70}`, where either may be absent, or `{"in": [...]}`.
Where = Mapping[str, Mapping[str, Any]]


class Slope(NamedTuple):
    """How an end of some bounds moves with one conditional distribution, to first order."""

    variable: str
    given: tuple[str, ...]
    #: A row for each setting of `given`, holding positions in the table's domains.
    codes: Array
    #: For each of those settings and each value v, the derivative by P(variable=v | given).
    slopes: Array


def _written(value: Any) -> Any:
    """JSON has no infinity, so a ratio with no upper limit has null there."""
    if isinstance(value, Mapping):
        return {key: _written(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return list(map(_written, value))
    if isinstance(value, float):
        return None if value == float("inf") else tidy(value)
    return value.to_dict() if isinstance(value, _Record) else value


class _Record:
    def to_dict(self) -> dict[str, Any]:
        return dict(_written(vars(self)))


@dataclass(frozen=True)
class Interval(_Record):
    """A confidence interval for the true value, be that identified or only bounded."""

    low: float
    high: float
    level: float = LEVEL
    #: Only a percentile bootstrap has these.
    resamples: int = 0
    seed: int = 0
    #: Resamples in which the formula was undefined. Each counts with its bounds.
    lost: int = 0

    @property
    def method(self) -> Literal["score", "bootstrap"]:
        return "bootstrap" if self.resamples else "score"

    def around(self, bounds: Bounds) -> Interval:
        return Interval(min(self.low, bounds[0]), max(self.high, bounds[1]))

    def to_dict(self) -> dict[str, Any]:
        keys = vars(self) if self.resamples else ("level", "low", "high")
        return {key: _written(getattr(self, key)) for key in (*keys, "method")}


@dataclass(frozen=True)
class Group(_Record):
    """People who never or hardly ever have a level that the formula needs of them."""

    where: Where
    #: The variable and its level.
    treatment: Mapping[str, str]
    people: int
    with_level: int
    #: An upper confidence limit on the group's chance of the level. It allows for the search.
    at_most: float
    #: The part of those at risk that the group holds, by weight.
    share: float
    #: Who is at risk, if not everyone: those with these earlier levels and conditions.
    among: Mapping[str, str] = field(default_factory=dict)
    declared: bool = False
    #: Whether it counts only those who have the level, or whom the intervention would give it.
    targeted: bool = False

    @property
    def rule(self) -> str:
        """Who is in the group, such as `40 <= age < 70 and sex=F`."""
        return " and ".join(_condition_text(*item) for item in self.where.items()) or "everyone"

    def __str__(self) -> str:
        often = "hardly ever" if self.with_level else "never"
        verb = "is declared impossible" if self.declared else f"{often} occurs"
        where = f" where {self.rule}" if self.where else ""
        among = f", among those with {spelled(self.among)}" if self.among else ""
        limit = "" if self.declared else f"; a chance of at most {self.at_most:.2g}"
        counts = f"{self.with_level:,} of {self.people:,} people{limit}"
        return f"{spelled(self.treatment)} {verb}{where}{among} ({counts})"

    def to_dict(self) -> dict[str, Any]:
        where = {name: dict(condition) for name, condition in self.where.items()}
        return {"rule": self.rule, **super().to_dict(), "where": where}


def _condition_text(column: str, condition: Mapping[str, Any]) -> str:
    name = quote_name(column)
    if (values := condition.get("in")) is not None:
        if len(values) == 1 and re.match(r"<-?[0-9]", values[0]):  # The lowest bin is no "=<".
            return f"{name} < {values[0][1:]}"
        return f"{name}={values[0]}" if len(values) == 1 else f"{name} in {{{', '.join(values)}}}"
    start, end = (condition.get(key) for key in ("from", "below"))
    if end is None:
        return f"{name} >= {start}"
    return f"{name} < {end}" if start is None else f"{start} <= {name} < {end}"


@dataclass(frozen=True)
class Propensities(_Record):
    """Histograms of the chance of one level, in equal bins from 0 to 1, counted in people."""

    treatment: Mapping[str, str]
    with_level: tuple[int, ...]
    without: tuple[int, ...]
    #: Whether the chances are a model's. If not, each is the share within a stratum.
    fitted: bool


@dataclass(frozen=True)
class Positivity(_Record):
    """Whether what the sample lacks is chance or structure."""

    finding: Finding
    groups: tuple[Group, ...] = ()
    #: The covariates that were searched, and the most that every box was tried on.
    covariates: tuple[str, ...] = ()
    depth: int = 0
    #: One for each treatment of an effect, in order. A contrast has none of its own.
    propensities: tuple[Propensities, ...] = ()


@dataclass(frozen=True)
class Estimate(_Record):
    """A number or its bounds, with an interval. A ratio's upper ends may be infinite."""

    estimate: float | None
    bounds: Bounds
    interval: Interval | None


@dataclass(frozen=True)
class Modelled(Estimate):
    """An answer that rests on fitted models. With a rare group it has bounds and no estimate."""

    method: str
    #: The share of people whose outcome is left open, since they come into a rare group.
    open_share: float = 0.0
    #: For a contrast of two chances.
    ratio: Estimate | None = None
    odds_ratio: Estimate | None = None

    def to_dict(self) -> dict[str, Any]:
        unset = () if self.ratio else ("ratio", "odds_ratio")
        return {key: part for key, part in super().to_dict().items() if key not in unset}


@dataclass(frozen=True)
class Sampling(_Record):
    """How the table was drawn, as far as the intervals go."""

    #: None if the weights are ambiguous. There are then no intervals.
    weighting: Literal["counts", "survey"] | None
    #: The sum of the counts, or with other weights the number of rows.
    people: int
    #: The size of a simple random sample that is as precise as one with these weights (Kish).
    effective: float
    clusters: int | None = None
