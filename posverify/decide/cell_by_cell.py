"""An effect assembled from single cells of c-factors, some of which may stay unknown."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import prod
from typing import TypeVar

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.c_factors import District, Index, minus, over, plus, times
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph, reachable
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.models.table import Table
from posverify.models.tensors import contract, fix
from posverify.witness.patterns import Cells

T = TypeVar("T")
MAX_TERMS = 50_000
_MOST_DOUBTS, _MOST_PROOFS = 500, 24

Unknown = tuple[tuple[str, ...], Index]
#: A polynomial in the unknown cells, with formulas for coefficients.
Polynomial = dict[frozenset[Unknown], t.Formula]
_CONSTANT: frozenset[Unknown] = frozenset()


class Impossible(Exception):
    """The conditioning event has probability 0 in every model with the support."""


class CellByCell:
    """Formulas that hold on one support, for the effects among one ancestral set of variables."""

    def __init__(self, graph: Graph, table: Table, deadline: Deadline) -> None:
        self.graph, self.table, self.deadline = graph, table, deadline
        self._districts: dict[str, District | TooLarge] = {}
        self._doubtful: set[Unknown] = set()
        self._expansions: dict[object, dict[Index, Polynomial] | TooLarge] = {}

    @property
    def contradicted(self) -> bool:
        """Whether the reasoning so far has shown that no model of the graph has this support."""
        return any(isinstance(d, District) and d.contradicted for d in self._districts.values())

    def given_is_possible(self, cell: Query) -> bool:
        """Whether every model allows the conditioning event. Raises `Impossible` if none does."""
        do, given = self._codes(cell.do), self._codes(cell.given)
        if not self._expand(self._factors(given, do), do | given, ())[()]:
            raise Impossible
        if self._surely_positive(given, do):
            return True
        return self.identify(Query(cell.given, cell.do)) is t.ONE

    def identify(self, cell: Query) -> t.Formula | None:
        """A formula for a cell whose conditioning event is possible, if one is found."""
        do, given, outcome = map(self._codes, (cell.do, cell.given, cell.outcome))
        factors = self._tied_to(outcome, self._factors(outcome | given, do), do | given)
        terms = self._expand(factors, do | given, tuple(outcome))
        at = tuple(outcome.values())
        if at not in terms or len(terms) == 1:
            return t.ONE if at in terms else t.ZERO
        wanted = terms[at]
        if not given and wanted.keys() == {_CONSTANT}:
            return wanted[_CONSTANT]
        unknowns = wanted.keys() if given else {_CONSTANT}
        if len(unknowns) > 1 or any(p.keys() != unknowns for key, p in terms.items() if key != at):
            return None
        rest = plus(*(known for key, p in terms.items() if key != at for known in p.values()))
        if not given:
            return minus(t.ONE, rest)
        (part,) = wanted.values()
        return over(part, plus(part, rest))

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

    def _district(self, name: str) -> District:
        if name not in self._districts:
            members = self.graph.sort(self.graph.district([name]))
            found = _attempt(lambda: District(self.graph, members, self.table, self.deadline))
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
    ) -> dict[Index, Polynomial]:
        """The product of the factors, summed over all but the fixed and the kept variables."""
        if (key := (tuple(fixed.items()), keep)) not in self._expansions:
            self._expansions[key] = _attempt(lambda: self._sweep(factors, fixed, keep))
        return _outcome(self._expansions[key])

    def _sweep(
        self, factors: list[tuple[str, ...]], fixed: Mapping[str, int], keep: tuple[str, ...]
    ) -> dict[Index, Polynomial]:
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
            if sum(map(len, states.values())) * prod(sizes) > MAX_TERMS:
                raise TooLarge("the effect has too many terms to go cell by cell")
            following: dict[Index, list[Polynomial]] = {}
            for (state, polynomial), more in product(states.items(), product(*map(range, sizes))):
                self.deadline.check()
                values = {**fixed, **dict(zip(live + new, state + more, strict=True))}
                if term := self._multiply(polynomial, members, values):
                    following.setdefault(tuple([values[name] for name in kept]), []).append(term)
            states, live = {key: _total(terms) for key, terms in following.items()}, kept
        states = {key: self._collected(polynomial) for key, polynomial in states.items()}
        return states if keep else {(): states.get((), {})}

    def _collected(self, polynomial: Polynomial) -> Polynomial:
        """Sum up unknown cells that differ in one childless variable and have one coefficient."""
        terms, waiting = dict(polynomial), list(polynomial)
        while waiting:
            self.deadline.check()
            unknowns = waiting.pop()
            ways = (
                self._summed(terms, unknowns, cell, v) for cell in sorted(unknowns) for v in cell[0]
            )
            if unknowns in terms and (found := next(filter(None, ways), None)):
                for used in found[0]:
                    del terms[used]
                for key, known in found[1].items():
                    terms[key] = plus(terms.get(key, t.ZERO), known)
                    waiting.append(key)
        return terms

    def _summed(
        self, terms: Polynomial, unknowns: frozenset[Unknown], cell: Unknown, name: str
    ) -> tuple[list[frozenset[Unknown]], Polynomial] | None:
        """The terms that add up to a cell of a smaller c-factor, if any do, and their sum."""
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
        return used, {rest | key: times(terms[unknowns], value) for key, value in whole.items()}

    def _multiply(
        self, polynomial: Polynomial, members: tuple[str, ...], values: Mapping[str, int]
    ) -> Polynomial:
        district, subset = self._district(members[0]), frozenset(members)
        facts, index = district.facts(subset), district.index(subset, values)
        if facts.zero[index]:
            return {}
        if not facts.positive[index]:
            self._doubtful.add((members, index))
        if facts.known[index]:
            factor = district.formula(subset, index)
            return {unknowns: times(known, factor) for unknowns, known in polynomial.items()}
        return {unknowns | {(members, index)}: known for unknowns, known in polynomial.items()}

    def _surely_positive(self, event: Mapping[str, int], do: Mapping[str, int]) -> bool:
        masks = []
        for members in self._factors(event, do):
            district = self._district(members[0])
            scope = self.graph.with_parents(members)
            mask = district.facts(frozenset(members)).positive
            shape = [len(self.table.domains[name]) for name in scope]
            masks.append(fix((scope, mask.reshape(shape)), {**do, **event}))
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
