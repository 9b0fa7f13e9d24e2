"""An effect assembled from single cells of c-factors, some of which may stay unknown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from math import prod
from typing import Any, TypeVar

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.decide.c_factors import District, minus, over, plus, times
from posverify.decide.routes import ClosedForm, Route
from posverify.decide.steps import Fact, Index, Shows, steps_for
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph, reachable
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.models.table import Table
from posverify.models.tensors import contract, fix
from posverify.witness.patterns import Cells

T = TypeVar("T")
_MOST_DOUBTS, _MOST_PROOFS = 500, 24

Unknown = tuple[tuple[str, ...], Index]
#: A polynomial in the unknown cells, with formulas for coefficients.
Polynomial = dict[frozenset[Unknown], t.Formula]
_CONSTANT: frozenset[Unknown] = frozenset()


class ImpossibleCondition(Exception):
    """The conditioning event has probability 0 in every model with the support."""

    def __init__(self, route: Route) -> None:
        self.route = route


@dataclass(frozen=True, eq=False)
class Derived(ClosedForm):
    """A formula for one cell on one support, which can write out its derivation for the kernel."""

    derivation: Callable[[], dict[str, Any]] = dict


@dataclass
class _Expansion:
    """An effect's mass at each outcome, the cells that it read, and the sums that it collected."""

    terms: dict[Index, Polynomial] = field(default_factory=dict)
    read: set[Unknown] = field(default_factory=set)
    collected: list[dict[str, Any]] = field(default_factory=list)


class CellByCell:
    """Formulas that hold on one support, for the effects among one ancestral set of variables.

    If `impossible` is given, a cell that is merely unseen is not taken for a zero.
    """

    def __init__(
        self,
        graph: Graph,
        table: Table,
        deadline: Deadline,
        impossible: Sequence[Mapping[str, str]] | None = None,
    ) -> None:
        self.graph, self.table, self.deadline, self.impossible = graph, table, deadline, impossible
        self._districts: dict[str, District | TooLarge] = {}
        self._doubtful: set[Unknown] = set()
        self._expansions: dict[object, _Expansion | TooLarge] = {}
        self._current = _Expansion()

    @property
    def contradicted(self) -> bool:
        """Whether the reasoning so far has shown that no model of the graph has this support."""
        return any(isinstance(d, District) and d.contradicted for d in self._districts.values())

    def given_is_possible(self, cell: Query) -> Route | None:
        """Why every model allows the conditions. Raises `ImpossibleCondition` if none does."""
        do, given = self._codes(cell.do), self._codes(cell.given)
        factors = self._factors(given, do)
        expansion = self._expand(factors, do | given, ())
        if not expansion.terms:
            raise ImpossibleCondition(self._derived(t.ZERO, "sum", expansion))
        if self._surely_positive(factors, do | given):
            derivation = partial(self._positive_term, factors, do | given)
            return Derived(self.table, self.deadline, self._name, t.ONE, t.TRUE, derivation)
        found = self.identify(Query(cell.given, cell.do))
        return found if found and found.expression is t.ONE else None

    def identify(self, cell: Query) -> Derived | None:
        """A formula for a cell whose conditioning event is possible, if one is found."""
        do, given, outcome = map(self._codes, (cell.do, cell.given, cell.outcome))
        factors = self._tied_to(outcome, self._factors(outcome | given, do), do | given)
        expansion = self._expand(factors, do | given, tuple(outcome))
        terms, at = expansion.terms, tuple(outcome.values())
        if at not in terms or len(terms) == 1:
            way = "share" if given else "complement" if at in terms else "sum"
            return self._derived(t.ONE if at in terms else t.ZERO, way, expansion)
        wanted = terms[at]
        if not given and wanted.keys() == {_CONSTANT}:
            return self._derived(wanted[_CONSTANT], "sum", expansion)
        unknowns = wanted.keys() if given else {_CONSTANT}
        if len(unknowns) > 1 or any(p.keys() != unknowns for key, p in terms.items() if key != at):
            return None
        rest = plus(*(known for key, p in terms.items() if key != at for known in p.values()))
        if not given:
            return self._derived(minus(t.ONE, rest), "complement", expansion)
        (part,) = wanted.values()
        return self._derived(over(part, plus(part, rest)), "share", expansion)

    @property
    def _name(self) -> str:
        return "cell-by-cell" if self.impossible is None else "declared cells"

    def _derived(self, formula: t.Formula, way: str, expansion: _Expansion) -> Derived:
        """`way` is how the kernel reads the effect off the masses of the outcomes."""
        counts = {d: len(d.steps) for d in self._districts.values() if isinstance(d, District)}

        def derivation() -> dict[str, Any]:
            steps = self._steps(expansion.read, ("zero", "value"), counts)
            return {"steps": steps, "collect": expansion.collected, "as": way}

        return Derived(self.table, self.deadline, self._name, formula, t.TRUE, derivation)

    def _steps(
        self, cells: Iterable[Unknown], kinds: Sequence[Shows], counts: Mapping[District, int]
    ) -> list[dict[str, Any]]:
        wanted: dict[District, list[Fact]] = {}
        for (members, index), kind in product(sorted(cells), kinds):
            district = self._district(members[0])
            wanted.setdefault(district, []).append((kind, frozenset(members), index))
        return [s for d in wanted for s in steps_for(d, wanted[d], counts.get(d, len(d.steps)))]

    def _positive_term(
        self, factors: list[tuple[str, ...]], fixed: dict[str, int]
    ) -> dict[str, Any]:
        """A derivation that one term of an event's chance is positive."""
        values = dict(fixed)
        for name in [name for members in factors for name in members if name not in fixed]:
            codes = range(len(self.table.domains[name]))
            ways = (c for c in codes if self._surely_positive(factors, values | {name: c}))
            values[name] = next(ways)
        cells = [(m, self._district(m[0]).index(frozenset(m), values)) for m in factors]
        steps = self._steps(cells, ("positive",), {})
        return {"steps": steps, "at": self._values(values), "as": "positive"}

    def doubtful(self) -> list[Cells]:
        """The confounded cells met so far that are not known to be zero, nor to be positive."""
        return [
            Cells(members, self._district(members[0]).axes, np.array([index]))
            for members, index in sorted(self._doubtful)[:_MOST_DOUBTS]
            if self.graph.siblings[members[0]]
        ]

    def settle_doubts(self, sign_of: Callable[[Cells], str | None]) -> None:
        """Ask a solver about the doubtful cells."""
        signs = [(cell, sign) for cell in self.doubtful()[:_MOST_PROOFS] if (sign := sign_of(cell))]
        for cell, sign in signs:
            at = tuple(cell.codes[0].tolist())
            self._district(cell.members[0]).assume(frozenset(cell.members), at, sign == "positive")
            self._doubtful.discard((cell.members, at))
            self._expansions.clear()

    def _codes(self, terms: tuple[t.Term, ...]) -> dict[str, int]:
        return {name: self.table.domains[name].index(str(value)) for name, value in terms}

    def _values(self, codes: Mapping[str, int]) -> dict[str, str]:
        return {name: self.table.domains[name][code] for name, code in codes.items()}

    def _district(self, name: str) -> District:
        if name not in self._districts:
            members = self.graph.sort(self.graph.district([name]))
            found = _attempt(
                lambda: District(self.graph, members, self.table, self.deadline, self.impossible)
            )
            self._districts.update(dict.fromkeys(members, found))
        return _outcome(self._districts[name])

    def _factors(self, event: Mapping[str, int], do: Mapping[str, int]) -> list[tuple[str, ...]]:
        """Eq. 9: the districts among the event's ancestors, once the treatments are cut."""
        return self.graph.districts(self.graph.ancestors(event, self.graph.position.keys() - do))

    def _tied_to(
        self, outcome: Mapping[str, int], factors: list[tuple[str, ...]], fixed: Mapping[str, int]
    ) -> list[tuple[str, ...]]:
        """The factors that share summed variables with the outcomes. The rest cancel."""
        scopes = [set(self.graph.with_parents(members)).difference(fixed) for members in factors]
        tied = reachable(outcome, lambda name: (n for s in scopes if name in s for n in s))
        return [members for members, scope in zip(factors, scopes, strict=True) if scope & tied]

    def _expand(
        self, factors: list[tuple[str, ...]], fixed: Mapping[str, int], keep: tuple[str, ...]
    ) -> _Expansion:
        """The product of the factors, summed over all but the fixed and the kept variables."""
        if (key := (tuple(fixed.items()), keep)) not in self._expansions:
            self._expansions[key] = _attempt(lambda: self._sweep(factors, fixed, keep))
        return _outcome(self._expansions[key])

    def _sweep(
        self, factors: list[tuple[str, ...]], fixed: Mapping[str, int], keep: tuple[str, ...]
    ) -> _Expansion:
        self._current = _Expansion()
        states: dict[Index, Polynomial] = {(): {_CONSTANT: t.ONE}}
        live: tuple[str, ...] = ()
        factors = sorted(factors, key=lambda members: self.graph.position[members[-1]])
        scopes = [self.graph.with_parents(members) for members in factors]
        for members in factors:
            District.require_small(self.graph, members, self.table)
        for place, members in enumerate(factors):
            new = tuple(name for name in scopes[place] if name not in live and name not in fixed)
            later = {name for scope in scopes[place + 1 :] for name in scope}.union(keep)
            kept = tuple(name for name in live + new if name in later)
            kept = keep if place == len(factors) - 1 else kept
            sizes = [len(self.table.domains[name]) for name in new]
            if sum(map(len, states.values())) * prod(sizes) > limits.EFFECT_TERMS:
                raise TooLarge("the effect has too many terms to go cell by cell")
            following: dict[Index, list[Polynomial]] = {}
            for (state, polynomial), more in product(states.items(), product(*map(range, sizes))):
                self.deadline.check()
                values = {**fixed, **dict(zip(live + new, state + more, strict=True))}
                if term := self._multiply(polynomial, members, values):
                    following.setdefault(tuple([values[name] for name in kept]), []).append(term)
            states, live = {key: _total(terms) for key, terms in following.items()}, kept
        for key, polynomial in states.items():
            outcome = self._values(dict(zip(keep, key, strict=True)))
            if collected := self._collected(polynomial, outcome):
                self._current.terms[key] = collected
        return self._current

    def _collected(self, polynomial: Polynomial, outcome: dict[str, str]) -> Polynomial:
        """Sum up unknown cells that differ in one childless variable and have one coefficient."""
        terms, waiting = dict(polynomial), list(polynomial)
        while waiting:
            self.deadline.check()
            unknowns = waiting.pop()
            ways = (
                self._summed(terms, unknowns, cell, v) for cell in sorted(unknowns) for v in cell[0]
            )
            if unknowns in terms and (found := next(filter(None, ways), None)):
                self._current.collected.append(found[2] | {"outcome": outcome})
                for used in found[0]:
                    del terms[used]
                for key, known in found[1].items():
                    terms[key] = plus(terms.get(key, t.ZERO), known)
                    waiting.append(key)
        return terms

    def _summed(
        self, terms: Polynomial, unknowns: frozenset[Unknown], cell: Unknown, name: str
    ) -> tuple[list[frozenset[Unknown]], Polynomial, dict[str, Any]] | None:
        """The terms that add up to a cell of a smaller c-factor, their sum, and that step."""
        (members, index), rest = cell, unknowns - {cell}
        district, subset = self._district(name), frozenset(members)
        if not subset.isdisjoint(self.graph.children[name]):
            return None
        axis, known = district.axes.index(name), district.facts(subset).known
        line = [(*index[:axis], v, *index[axis + 1 :]) for v in range(known.shape[axis])]
        used = [rest | {(members, at)} for at in line if not known[at]]
        if any(terms.get(key) is not terms[unknowns] for key in used):
            return None
        whole: Polynomial = {_CONSTANT: t.ONE}
        for part in self.graph.districts(subset - {name}):
            whole = self._multiply(whole, part, dict(zip(district.axes, index, strict=True)))
        seen = plus(*(district.formula(subset, at) for at in line if known[at]))
        if seen is not t.ZERO:
            if whole.keys() != {_CONSTANT}:
                return None
            whole = {_CONSTANT: minus(whole[_CONSTANT], seen)}
        self._current.read.update((members, at) for at in line)
        step: dict[str, Any] = {
            "rule": "sum",
            "members": list(members),
            "v": name,
            "at": district.values(index),
        }
        step["times"] = [[list(m), self._district(m[0]).values(at)] for m, at in sorted(rest)]
        summed = {rest | key: times(terms[unknowns], value) for key, value in whole.items()}
        return used, summed, step

    def _multiply(
        self, polynomial: Polynomial, members: tuple[str, ...], values: Mapping[str, int]
    ) -> Polynomial:
        district, subset = self._district(members[0]), frozenset(members)
        facts, index = district.facts(subset), district.index(subset, values)
        self._current.read.add((members, index))
        if facts.zero[index]:
            return {}
        if not facts.positive[index]:
            self._doubtful.add((members, index))
        if facts.known[index]:
            factor = district.formula(subset, index)
            return {unknowns: times(known, factor) for unknowns, known in polynomial.items()}
        return {unknowns | {(members, index)}: known for unknowns, known in polynomial.items()}

    def _surely_positive(self, factors: list[tuple[str, ...]], fixed: dict[str, int]) -> bool:
        masks = []
        for members in factors:
            district = self._district(members[0])
            scope = self.graph.with_parents(members)
            mask = district.facts(frozenset(members)).positive
            shape = [len(self.table.domains[name]) for name in scope]
            masks.append(fix((scope, mask.reshape(shape)), fixed))
        return bool(contract(masks, (), self.deadline))


def _attempt(work: Callable[[], T]) -> T | TooLarge:
    """The result or the refusal, so that either can be remembered for the query's other cells."""
    try:
        return work()
    except TooLarge as error:
        return error


def _outcome(attempt: T | TooLarge) -> T:
    if isinstance(attempt, TooLarge):
        raise attempt
    return attempt


def _total(polynomials: Iterable[Polynomial]) -> Polynomial:
    terms: dict[frozenset[Unknown], list[t.Formula]] = {}
    for polynomial in polynomials:
        for unknowns, known in polynomial.items():
            terms.setdefault(unknowns, []).append(known)
    return {unknowns: plus(*known) for unknowns, known in terms.items()}
