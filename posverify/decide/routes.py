"""Routes from a table to an effect. Each is one formula, and gives an estimate or bounds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from posverify import limits
from posverify.deadline import Deadline
from posverify.decide.violations import Violations
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator
from posverify.language.query import Query
from posverify.language.walk import substitute, variables_of
from posverify.models.strata import gaps_among
from posverify.models.table import Table

_MOST_EXTRA_SETTINGS = 64


@dataclass(frozen=True)
class Reading:
    """What one formula says of one cell. If it is `defined`, the bounds are its estimate."""

    low: float
    high: float
    defined: bool = False
    violations: Violations = field(default_factory=Violations)
    #: Whether `low` is above 0 in exact arithmetic. As a float it may have been rounded to 0.
    positive: bool = False

    @classmethod
    def of(cls, value: Fraction) -> Reading:
        return cls(_clip(value), _clip(value), defined=True, positive=value > 0)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.low, self.high


NO_INFORMATION = Reading(0, 1)


@dataclass(frozen=True, eq=False)
class Route(ABC):
    table: Table
    deadline: Deadline

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def variables(self) -> tuple[str, ...]: ...

    @abstractmethod
    def formula(self, cell: Query) -> t.Formula: ...

    @abstractmethod
    def read(self, cell: Query) -> Reading: ...

    @property
    def label(self) -> str:
        """The route, as it is named in a sentence."""
        return f"the {self.name} formula"

    def on(self, table: Table, deadline: Deadline) -> Route:
        """The same formula, read from another table."""
        return replace(self, table=table, deadline=deadline)


def at_cell(formula: t.Formula, values: dict[str, str]) -> t.Formula:
    return substitute(formula, {t.Symbol(name): t.Fixed(name, v) for name, v in values.items()})


@dataclass(frozen=True, eq=False)
class ClosedForm(Route):
    """A formula that is right wherever its condition holds, and says nothing elsewhere."""

    expression: t.Formula
    kind: str
    condition: t.Condition = t.TRUE

    @property
    def name(self) -> str:
        return self.kind

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.expression, self.condition)

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.table, self.deadline)

    def formula(self, cell: Query) -> t.Formula:
        return at_cell(self.expression, cell.values)

    def read(self, cell: Query) -> Reading:
        value = self._evaluator.value(self.expression, cell.values)
        if value is None or not self._evaluator.holds(self.condition, cell.values):
            return NO_INFORMATION
        return Reading.of(value)


@dataclass(frozen=True, eq=False)
class CappedRoute(Route):
    """A formula that says nothing once its sums grow past `most_terms`."""

    most_terms: int = field(default=limits.FORMULA_TERMS, kw_only=True)
    _too_large: list[TooLarge] = field(default_factory=list, init=False, repr=False)

    @abstractmethod
    def _read(self, cell: Query) -> Reading: ...

    def read(self, cell: Query) -> Reading:
        try:
            return NO_INFORMATION if self._too_large else self._read(cell)
        except TooLarge as error:
            self._too_large.append(error)
            return NO_INFORMATION


@dataclass(frozen=True, eq=False)
class Termwise(CappedRoute):
    """A formula for P(outcomes, given | do) whose defined terms each count towards it.

    The mass that they leave over may belong to any cell, and that gives the bounds.
    """

    joint: t.Formula
    kind: str
    graph: Graph
    #: The query that the formula answers, with no values.
    query: Query

    @property
    def name(self) -> str:
        return self.kind

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(sorted({*variables_of(self.joint), *self.query.variables}))

    @cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self.table, self.deadline, False, self.most_terms)

    @cached_property
    def _chance_of_given(self) -> t.Formula:
        return t.Sum(map(t.Symbol, self.query.outcomes), self.joint)

    @cached_property
    def _settings(self) -> dict[object, tuple[Evaluator, Fraction, Fraction, Violations]]:
        return {}

    def formula(self, cell: Query) -> t.Formula:
        whole = t.Quotient(self.joint, self._chance_of_given) if self.query.given else self.joint
        return at_cell(whole, cell.values)

    def _read(self, cell: Query) -> Reading:
        values = cell.values
        value = self._evaluator.value(self.joint, values)
        if value is not None and self.query.given:
            bottom = self._evaluator.value(self._chance_of_given, values)
            value = value / bottom if bottom else None
        if value is not None:
            return Reading.of(value)
        lower, known, slack, violations = self._leftover(cell)
        low = lower.value(self.joint, values) or 0
        if not (whole := known + slack):
            return NO_INFORMATION
        return Reading(_clip(low / whole), _clip((low + slack) / whole), False, violations, low > 0)

    def _leftover(self, cell: Query) -> tuple[Evaluator, Fraction, Fraction, Violations]:
        """The mass known to meet the given values, the mass that is unaccounted for, and why."""
        if (key := (cell.do, cell.given)) not in self._settings:
            lower = Evaluator(self.table, self.deadline, True, self.most_terms)
            known = lower.value(self._chance_of_given, cell.values) or Fraction(0)
            rank = {n: (n in cell.treatments, at) for n, at in self.graph.position.items()}
            events = [sorted(event, key=lambda term: rank[term[0]]) for event in lower.gaps]
            everything = t.sum_over(map(t.Symbol, self.query.covariates), self._chance_of_given)
            slack = max(Fraction(0), 1 - (lower.value(everything, cell.values) or Fraction(0)))
            violations = Violations.of(gaps_among(self.table, events), self.table)
            violations = violations.under(cell.treatments, self.graph, float(slack))
            self._settings[key] = lower, known, slack, violations
        return self._settings[key]


@dataclass(frozen=True, eq=False)
class Consistency(Route):
    """Whoever has the treatment anyway shows its outcome, and the others may have any."""

    #: The query that is bounded, with no values.
    query: Query

    @property
    def name(self) -> str:
        return "consistency"

    @property
    def label(self) -> str:
        return "the consistency bounds"

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(sorted(self.query.variables))

    def formula(self, cell: Query) -> t.Formula:
        query = self.query
        joint = t.Prob(query.outcome + query.given + query.do)
        whole = t.Quotient(joint, t.Sum(map(t.Symbol, query.outcomes), joint))
        return at_cell(whole if query.given else joint, cell.values)

    def read(self, cell: Query) -> Reading:
        query, values = self.query, cell.values
        treated, known, low = (
            int(self.table.marginal(names).get(tuple([values[name] for name in names]), 0))
            for names in (query.treatments, query.treatments + query.covariates, query.variables)
        )
        slack = self.table.total - treated
        if not (whole := known + slack):
            return NO_INFORMATION
        violations = Violations(total=self.table.total, table=self.table)
        return Reading(low / whole, (low + slack) / whole, not slack, violations, low > 0)


def with_extras_set(formula: t.Formula, query: Query, table: Table) -> list[t.Formula]:
    """The formula at each observed setting of its extra variables, the commonest first."""
    extra = sorted(formula.free.difference(map(t.Symbol, query.variables)))
    names = tuple(dict.fromkeys(symbol.name for symbol in extra))
    seen = table.marginal(names)
    return [
        substitute(formula, {s: t.Fixed(s.name, cell[names.index(s.name)]) for s in extra})
        for cell in sorted(seen, key=lambda cell: -seen[cell])[:_MOST_EXTRA_SETTINGS]
    ]


def _clip(value: Fraction) -> float:
    """A sample can push a plug-in value past 1."""
    return min(max(float(value), 0.0), 1.0)
