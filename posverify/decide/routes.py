"""Routes from a table to an effect. Each is one formula, and gives an estimate or bounds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import NamedTuple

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

#: The routes that take every empty cell for impossible.
BY_CELLS = ("cell-by-cell", "term by term")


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
    name: str

    @property
    @abstractmethod
    def variables(self) -> tuple[str, ...]: ...

    @abstractmethod
    def formula(self, cell: Query) -> t.Formula: ...

    @abstractmethod
    def read(self, cell: Query) -> Reading: ...

    @property
    def adjustment(self) -> tuple[str, ...] | None:
        return None

    @property
    def label(self) -> str:
        """The route, as it is named in a sentence."""
        return f"the {self.name} {'bounds' if self.name == 'consistency' else 'formula'}"

    def on(self, table: Table, deadline: Deadline) -> Route:
        """The same formula, read from another table."""
        return replace(self, table=table, deadline=deadline)


def at_cell(formula: t.Formula, values: dict[str, str]) -> t.Formula:
    return substitute(formula, {t.Symbol(name): t.Fixed(name, v) for name, v in values.items()})


@dataclass(frozen=True, eq=False)
class ClosedForm(Route):
    """A formula that is right wherever its condition holds, and says nothing elsewhere."""

    expression: t.Formula
    condition: t.Condition = t.TRUE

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


class Masses(NamedTuple):
    """Chances under the intervention, as formulas."""

    #: Of the outcomes and the conditions.
    cell: t.Formula
    #: Of the conditions.
    given: t.Formula
    #: Of an event whose chance is `total`. What its defined terms leave of that is unaccounted for.
    accounted: t.Formula
    total: t.Formula
    #: What `cell` is divided by, where both are defined.
    bottom: t.Formula


@dataclass(frozen=True, eq=False)
class DefinedTerms(Route):
    """The defined terms count towards the effect. The mass that they leave may go anywhere.

    With the name "consistency", the terms are only those of the people who follow the intervention
    anyway. A formula says nothing once its sums grow past `most_terms`.
    """

    graph: Graph
    most_terms: float = field(default=limits.FORMULA_TERMS, kw_only=True)
    _too_large: list[TooLarge] = field(default_factory=list, init=False, repr=False)
    _arms: dict[object, _Leftover] = field(default_factory=dict, init=False, repr=False)

    @property
    @abstractmethod
    def masses(self) -> Masses: ...

    def treatments(self, cell: Query) -> Collection[str]:
        """Those that the user set. A condition that the formula takes for one is none."""
        return cell.treatments

    @abstractmethod
    def values_at(self, cell: Query) -> dict[str, str]:
        """The values of the symbols that are free in `masses`."""

    @cached_property
    def _exact(self) -> Evaluator:
        return Evaluator(self.table, self.deadline, False, self.most_terms)

    @cached_property
    def _lower(self) -> Evaluator:
        return Evaluator(self.table, self.deadline, True, self.most_terms)

    @property
    def has_impossible_conditions(self) -> bool:
        """True if the conditions never occur, and it is plain that no intervention changes that."""
        return False

    def value(self, cell: Query) -> Fraction | None:
        """The formula's value, where it is defined."""
        top = self._exact.value(self.masses.cell, values := self.values_at(cell))
        bottom = None if top is None else self._exact.value(self.masses.bottom, values)
        return top / bottom if top is not None and bottom else None

    def read(self, cell: Query) -> Reading:
        try:
            if self._too_large:
                return NO_INFORMATION
            if self.name != "consistency" and (value := self.value(cell)) is not None:
                return Reading.of(value)
            return self._bounds(cell)
        except TooLarge as error:
            self._too_large.append(error)
            return NO_INFORMATION

    def _bounds(self, cell: Query) -> Reading:
        if (arm := (cell.do, cell.given)) not in self._arms:
            self._arms[arm] = self._leftover(cell)
        lower, whole, slack, violations = self._arms[arm]
        if not whole:
            return NO_INFORMATION
        low = lower.value(self.masses.cell, self.values_at(cell)) or 0
        sure = self.name == "consistency" and not slack
        return Reading(_clip(low / whole), _clip((low + slack) / whole), sure, violations, low > 0)

    def _leftover(self, cell: Query) -> _Leftover:
        values, treatments = self.values_at(cell), self.treatments(cell)
        # An evaluator gathers the gaps of all that it reads, so each setting needs its own.
        lower, masses = Evaluator(self.table, self.deadline, True, self.most_terms), self.masses
        known = lower.value(masses.given, values) or Fraction(0)
        gaps = gaps_among(self.table, [self._missing_last(x, treatments) for x in lower.gaps])
        shared = lower if masses.accounted is masses.given else self._lower
        total, accounted = (shared.value(x, values) or 0 for x in (masses.total, masses.accounted))
        whole = known + (slack := Fraction(max(0, total - accounted)))
        share = float(slack if type(cell) is Query else slack / (whole or 1))
        violations = Violations.of(gaps, self.table).under(treatments, self.graph, share)
        return _Leftover(lower, whole, slack, violations)

    def _missing_last(self, event: Iterable[t.Fixed], treatments: Collection[str]) -> list[t.Fixed]:
        """It is the last treatment that is missing, in the stratum of all the rest."""
        ordered = sorted(event, key=lambda term: self.graph.position[term.name])
        last = [term for term in ordered if term.name in treatments][-1:]
        return [term for term in ordered if term not in last] + last


class _Leftover(NamedTuple):
    #: Counts undefined terms as 0.
    lower: Evaluator
    #: The most mass that may meet the conditions, and the part of it that is unaccounted for.
    whole: Fraction
    slack: Fraction
    violations: Violations


@dataclass(frozen=True, eq=False)
class Termwise(DefinedTerms):
    """A formula for P(outcomes, conditions | do), for an ordinary query with no values."""

    joint: t.Formula
    query: Query

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(sorted({*variables_of(self.joint), *self.query.variables}))

    @cached_property
    def masses(self) -> Masses:
        given = t.Sum(map(t.Symbol, self.query.outcomes), self.joint)
        anything = t.sum_over(map(t.Symbol, self.query.covariates), given)
        return Masses(self.joint, given, anything, t.ONE, given if self.query.given else t.ONE)

    def values_at(self, cell: Query) -> dict[str, str]:
        return cell.values

    def formula(self, cell: Query) -> t.Formula:
        whole = t.Quotient(self.joint, self.masses.given) if self.query.given else self.joint
        return at_cell(whole, cell.values)


class Consistency(Termwise):
    """Whoever has the treatment anyway shows its outcome, and the others may have any."""

    @classmethod
    def of(cls, table: Table, graph: Graph, query: Query) -> Consistency:
        """It has no limit of time or size, since it is what remains when they are reached."""
        seen = t.Prob(query.outcome + query.given + query.do)
        return cls(table, Deadline(), "consistency", graph, seen, query, most_terms=inf)


def extra_settings(
    formula: t.Formula, own: Iterable[t.Term], table: Table
) -> Iterator[dict[t.Symbol, t.Fixed]]:
    """Each observed setting of the free variables that are not the query's, the commonest first."""
    extra = sorted(formula.free.difference(own))
    names = tuple(dict.fromkeys(symbol.name for symbol in extra))
    seen = table.marginal(names)
    for row in sorted(seen, key=lambda row: -seen[row])[: limits.EXTRA_SETTINGS]:
        yield {symbol: t.Fixed(symbol.name, row[names.index(symbol.name)]) for symbol in extra}


def with_extras_set(formula: t.Formula, query: Query, table: Table) -> list[t.Formula]:
    own = map(t.Symbol, query.variables)
    return [substitute(formula, setting) for setting in extra_settings(formula, own, table)]


def _clip(value: Fraction) -> float:
    """A sample can push a plug-in value past 1."""
    return min(max(float(value), 0.0), 1.0)
