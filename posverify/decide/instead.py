"""Questions near one that positivity rules out, which the same data do identify."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice
from typing import Any, Literal, Protocol

import numpy as np

from posverify import limits
from posverify.decide.violations import Absence, Violations, spelled, tidy
from posverify.errors import InputError, TooLarge
from posverify.graphs.graph import Graph
from posverify.language.counterfactual import query_of
from posverify.language.expressions import Expression
from posverify.language.query import Domains, Query, values_of
from posverify.language.regimes import Range, Rule
from posverify.language.terms import Fixed, Symbol, Term
from posverify.models.table import Table

#: Other treatment levels that are tried as the population of an effect on the treated.
_MOST_LEVELS = 3
#: Among many scattered violations, a group with less than this share is one that chance spared.
_SLIVER = Fraction(1, 10)


@dataclass(frozen=True)
class Nearby:
    """Another question, and whom it is about."""

    kind: Literal["treated", "outside", "rule"]
    query: Query
    covers: str
    #: The part of the original question's population that it is about. None with no data.
    share: float | None

    def for_outcome(self, cell: Query) -> Nearby:
        return replace(self, query=replace(self.query, outcome=cell.outcome))

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"query": str(self.query)}


class Data(Protocol):
    def population(self, names: Sequence[str]) -> Table:
        """The observed distribution of these variables."""

    def is_identified(self, query: Query) -> bool: ...

    def violations(self, query: Query) -> Violations: ...


@dataclass(frozen=True)
class Neighbours:
    """Proposes questions, and offers those that the data identify."""

    graph: Graph
    domains: Domains
    data: Data
    #: Treatments that must keep their level, since values are missing at the others.
    kept: frozenset[str]

    def of(self, cell: Query, violations: Violations) -> list[Nearby]:
        found = []
        for propose in (self._treated, self._outside, self._rule):
            # A proposal may be no valid query, as when its rules read each other.
            with suppress(InputError):
                if one := propose(cell, violations):
                    found.append(one if violations.measured else replace(one, share=None))
        return found

    def _among(self, cell: Query, names: Sequence[str]) -> Table:
        """These variables, in the people whom the cell is about as far as that can be seen."""
        children = (child for name in cell.treatments for child in self.graph.children[name])
        later = self.graph.descendants(children)
        given = {x.name: x.value for x in cell.given if type(x) is Fixed and x.name not in later}
        table = self.data.population([*dict.fromkeys([*names, *given])])
        return table.where(table.matching(given))

    def _treated(self, cell: Query, _: Violations) -> Nearby | None:
        """Among those who had the level: at every level if possible, since that gives contrasts."""
        own = [x for x in cell.do if type(x) is Fixed and x.name not in self.kept]
        if not own or set(cell.treatments).intersection(cell.covariates + cell.outcomes):
            return None
        first = min(own, key=lambda term: self.graph.position[term.name])
        others = (Fixed(first.name, v) for v in self.domains[first.name] if v != first.value)
        levels: list[tuple[Term, Fixed]] = [(Symbol(first.name), first)]
        for other in islice(others, _MOST_LEVELS if self.domains[first.name][2:] else 0):
            levels += [(other, first), (first, other)]
        table = self._among(cell, [first.name])
        for level, had in levels:
            do = [level if term is first else term for term in cell.do]
            query = query_of(cell.outcome, do, (*cell.given, had))
            weight = table.weights[table.matching(values_of([had]))].sum()
            if weight and self.data.is_identified(query):
                covers = f"those who had {spelled(values_of([had]))}"
                return Nearby("treated", query, covers, tidy(int(weight) / table.total))
        return None

    def _outside(self, cell: Query, violations: Violations) -> Nearby | None:
        """In a large box of baseline values that holds no violating stratum."""
        barred = self.graph.descendants(cell.treatments).union(cell.outcomes, cell.covariates)
        names = sorted({n for gap in violations.gaps for n in gap.strata.domains} - barred)
        table = self._among(cell, names).select(names)
        violating = np.zeros(len(table.codes), dtype=bool)
        for gap in violations.gaps:
            baseline = gap.strata.select([name for name in names if name in gap.strata.domains])
            violating |= replace(gap, strata=baseline).holds(table)
        if violating.all() or not violating.any():
            return None
        inside = table.where(_box_without(table, violating))
        if violations.strata > limits.RULE_EXCEPTIONS and inside.total < table.total * _SLIVER:
            return None
        box: list[Fixed | Range] = []
        for name in names:
            seen, values = ([x for (x,) in t.select([name]).rows()] for t in (table, inside))
            if len(values) < len(seen):
                box.append(_one_of(name, values, self.domains[name]))
        query = query_of(cell.outcome, cell.do, (*cell.given, *box))
        if not self.data.is_identified(query):
            return None
        words = (spelled(values_of([x])) if type(x) is Fixed else str(x) for x in box)
        covers = f"those with {' and '.join(words)}"
        return Nearby("outside", query, covers, tidy(inside.total / table.total))

    def _rule(self, cell: Query, violations: Violations) -> Nearby | None:
        """Give the level wherever it occurs. Whoever is left alone may reach further strata."""
        spared: dict[str, list[Absence]] = {}
        for _ in cell.do:
            if not (more := list(self._exceptions(cell, violations))):
                return None
            for name, lack in more:
                spared.setdefault(name, []).append(lack)
            if sum(map(len, spared.values())) > limits.RULE_EXCEPTIONS:
                return None
            do = [_unless(x, spared[x.name]) if x.name in spared else x for x in cell.do]
            query = query_of(cell.outcome, do, cell.given)
            if not any(self._moves(term, spared.get(term.name, ())) for term in cell.do):
                return None
            if self.data.is_identified(query):
                places = (
                    f"{name} stays as it was where {' or '.join(spelled(x.beside) for x in lacks)}"
                    for name, lacks in spared.items()
                )
                return Nearby("rule", query, f"everyone, but {'; '.join(places)}", 1.0)
            violations = replace(self.data.violations(query), impossible=violations.impossible)
        return None

    def _moves(self, setting: Any, lacks: Sequence[Absence]) -> bool:
        """Whether anyone outside these exceptions gets a level that they did not have."""
        if type(setting) is not Fixed or setting.name in self.kept:
            return type(setting) is not Fixed
        table = self.data.population(sorted({setting.name}.union(*(x.beside for x in lacks))))
        cases = [values_of([setting]), *(lack.beside for lack in lacks)]
        return not np.any([table.matching(case) for case in cases], axis=0).all()

    def _exceptions(self, cell: Query, violations: Violations) -> Iterator[tuple[str, Absence]]:
        """Each treatment, with histories in which the level that it is given never occurs."""
        free = {x.name for x in cell.do if isinstance(x, Fixed | Rule)} - self.kept
        for gap in violations.gaps:
            for lack in islice(violations.rules_of(gap), limits.RULE_EXCEPTIONS + 1):
                for name in sorted(free.intersection(lack.missing)) if lack.beside else ():
                    if self.graph.descendants([name]).isdisjoint(lack.beside):
                        yield name, lack


def _box_without(table: Table, violating: Any) -> Any:
    """A mask of the rows that are left once the values most in violation have been dropped."""
    shares = (table.weights / table.total).astype(float)
    inside = np.ones(len(shares), dtype=bool)
    while (inside & violating).any():
        options = []
        for column in table.codes.T:
            whole = np.bincount(column, shares * inside)
            bad = np.bincount(column, shares * (inside & violating))
            rate = np.round(bad / np.where(whole, whole, 1), 9)
            if (whole > 0).sum() > 1:
                dropped = rate == 1 if rate.max() == 1 else np.arange(len(rate)) == rate.argmax()
                options.append((rate.max(), bad[dropped].sum(), dropped[column]))
        if not options:
            return ~violating & (np.cumsum(~violating) == 1)
        inside &= ~max(options, key=lambda option: option[:2])[2]
    return inside


def _one_of(name: str, values: Sequence[str], domain: Sequence[str]) -> Fixed | Range:
    """The shorter of saying which values it has and which it has not."""
    if len(values) == 1:
        return Fixed(name, values[0])
    others = sorted({*domain} - {*values}, key=domain.index)
    word, listed = ("not in", others) if len(others) < len(values) else ("in", values)
    if len(listed) > limits.RULE_EXCEPTIONS:
        raise TooLarge("the question would be too long to read")
    places = ", ".join(f"_{number + 1}" for number in range(len(listed)))
    test = f"_0 {word} ({places})" if listed[1:] else "_0 != _1"
    return Range(name, Expression.of(test, [Symbol(name), *(Fixed(name, v) for v in listed)]))


def _unless(setting: Any, lacks: Sequence[Absence]) -> Rule:
    """The setting of a treatment, except in these histories, where it keeps its natural value."""
    rule = setting.expression if isinstance(setting, Rule) else Expression("_0", (setting,))
    terms: list[Term] = list(rule.symbols)
    reads = [term for term in terms if type(term) is Symbol]

    def place(term: Term) -> str:
        terms.append(term)
        return f"_{len(terms) - 1}"

    cases = []
    for lack in lacks:
        tests = [f"{place(Symbol(n))} == {place(Fixed(n, v))}" for n, v in lack.beside.items()]
        if not lack.beside.keys() >= {symbol.name for symbol in reads}:
            level = Fixed(setting.name, lack.missing[setting.name])
            tests.append(f"({rule.template}) == {place(level)}")
        cases.append(" and ".join(tests))
    text = f"{place(Symbol(setting.name))} if {' or '.join(cases)} else ({rule.template})"
    return Rule(setting.name, Expression.of(text, terms))
