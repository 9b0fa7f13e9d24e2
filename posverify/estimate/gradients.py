"""A formula's value on a sample in floating point, and its derivative by each probability.

Each subterm is held as the list of its non-zero entries. An undefined term counts as zero, as it
does in a lower bound.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.estimate.cells import SampleCells
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.walk import substitute
from posverify.models.table import Array, group


@dataclass(frozen=True, eq=False)
class Entries:
    symbols: tuple[t.Symbol, ...]
    codes: Array
    values: Array
    #: For each operand: the operand, and what takes a derivative by this term to one by it.
    operands: Sequence[tuple[Entries, Callable[[Array], Array]]] = ()

    @property
    def by_name(self) -> dict[str, Array]:
        return dict(zip((symbol.name for symbol in self.symbols), self.codes.T, strict=True))

    def columns(self, symbols: Sequence[t.Symbol]) -> Array:
        return self.codes[:, [self.symbols.index(symbol) for symbol in symbols]]


@dataclass(frozen=True, eq=False)
class TapedConditional:
    """One probability of the formula, and the cells that it is read from."""

    entries: Entries
    #: The cells that meet the condition, and the stratum of each.
    cells: Array
    strata: Array
    #: Which of those cells lie in the event, and the entry of each that does.
    hits: Array
    entry: Array
    #: The stratum of each entry.
    stratum: Array


class Tape:
    """One evaluation. Free symbols with no value in `values` stay open in `results`."""

    def __init__(
        self,
        formulas: Sequence[t.Formula],
        values: Mapping[str, str],
        cells: SampleCells,
        deadline: Deadline,
    ) -> None:
        self._cells, self._deadline = cells, deadline
        self._steps: list[Entries] = []
        self.conditionals: list[TapedConditional] = []
        fixed = {t.Symbol(name): t.Fixed(name, value) for name, value in values.items()}
        done: dict[t.Node, Entries] = {}
        roots = [substitute(formula, fixed) for formula in formulas]
        for node in t.postorder(*roots):
            # A product is made when its reader is, since a sum is best taken factor by factor.
            if not isinstance(node, t.Product):
                done[node] = self._evaluate(node, done)
        self.results = [self._eliminate(root, (), done) for root in roots]

    def derivatives(self, *seeds: Array | float) -> list[Array]:
        """The derivative of the sum of `seeds` times `results`, by each conditional's entries."""
        found: dict[Entries, Array] = {}
        for result, seed in zip(self.results, seeds, strict=True):
            found[result] = found.get(result, np.zeros(len(result.values))) + seed
        for step in reversed(self._steps):
            for operand, back in step.operands if step in found else ():
                found[operand] = found.get(operand, 0) + back(found[step])
        return [found.get(c.entries, np.zeros(len(c.stratum))) for c in self.conditionals]

    def _keep(self, entries: Entries) -> Entries:
        self._deadline.check()
        self._steps.append(entries)
        return entries

    def _evaluate(self, node: t.Node, done: Mapping[t.Node, Entries]) -> Entries:
        if isinstance(node, t.Prob):
            return self._conditional(node)
        if isinstance(node, t.Constant):
            return _number(node.value)
        if isinstance(node, Bracket):
            return self._weights(node)
        if isinstance(node, t.Sum):
            return self._eliminate(node.body, node.symbols, done)
        parts = [self._eliminate(child, (), done) for child in node.children]
        if isinstance(node, t.Quotient):
            top, bottom = parts
            inverse = 1 / np.where(bottom.values != 0, bottom.values, np.inf)
            back = [(bottom, lambda slope: -slope * inverse * inverse)]
            return self._join(top, self._keep(Entries(bottom.symbols, bottom.codes, inverse, back)))
        if isinstance(node, t.Difference):
            parts[1] = self._join(parts[1], _number(-1))
        symbols = sorted(node.free)
        return self._add([self._spread(part, symbols) for part in parts], symbols)

    def _eliminate(
        self, body: t.Node, summed: Sequence[t.Symbol], done: Mapping[t.Node, Entries]
    ) -> Entries:
        factors, waiting = [], [body]
        while waiting:
            if isinstance(node := waiting.pop(), t.Product):
                waiting += node.factors
            else:
                factors.append(done[node])
        whole = factors.pop(0)
        while factors:
            factor = min(factors, key=lambda f: len(set(f.symbols).difference(whole.symbols)))
            factors.remove(factor)
            whole = self._join(whole, factor)
            read = {symbol for other in factors for symbol in other.symbols}
            whole = self._sum(whole, [s for s in summed if s not in read])
        return self._sum(self._spread(whole, [s for s in summed if s not in body.free]), summed)

    def _conditional(self, node: t.Prob) -> Entries:
        cells, terms = self._cells, node.given + node.event
        given, event = (
            cells.matching(x for x in xs if isinstance(x, t.Fixed)) for xs in (node.given, terms)
        )
        symbols = tuple(dict.fromkeys(term for term in terms if isinstance(term, t.Symbol)))
        rows = np.flatnonzero(given)
        strata = cells.strata([symbol.name for symbol in symbols if symbol in node.given])[rows]
        strata, hits = np.unique(strata, return_inverse=True)[1], event[rows]
        codes = cells.columns([symbol.name for symbol in symbols])[rows[hits]]
        places, entry = group(codes, self._sizes(symbols))
        shares, stratum = cells.design.shares[rows], strata[hits][places]
        values = np.bincount(entry, shares[hits]) / np.bincount(strata, shares)[stratum]
        entries = Entries(symbols, codes[places], values)
        self.conditionals.append(TapedConditional(entries, rows, strata, hits, entry, stratum))
        return entries

    def _weights(self, node: Bracket) -> Entries:
        symbols, domains = sorted(node.free), self._cells.domains
        codes = self._spread(_number(1), symbols).codes
        scope = {term: term.value for term in node.arguments.event if isinstance(term, t.Fixed)}
        values = np.zeros(len(codes))
        for place, row in enumerate(codes.tolist()):
            self._deadline.check()
            setting = {s: domains[s.name][code] for s, code in zip(symbols, row, strict=True)}
            values[place] = node.at({**scope, **setting})
        return Entries(tuple(symbols), codes[values > 0], values[values > 0])

    def _sizes(self, symbols: Sequence[t.Symbol]) -> list[int]:
        return self._cells.sizes([symbol.name for symbol in symbols])

    def _spread(self, entries: Entries, symbols: Sequence[t.Symbol]) -> Entries:
        """The same term, repeated at each value of the symbols that it lacks."""
        for symbol in symbols:
            if symbol not in entries.symbols:
                size = len(self._cells.domains[symbol.name])
                every = Entries((symbol,), np.arange(size)[:, None], np.ones(size))
                entries = self._join(entries, every)
        return entries

    def _join(self, first: Entries, second: Entries) -> Entries:
        shared = [symbol for symbol in second.symbols if symbol in first.symbols]
        added = [symbol for symbol in second.symbols if symbol not in first.symbols]
        both = np.vstack([first.columns(shared), second.columns(shared)])
        keys = group(both, self._sizes(shared))[1]
        ours, theirs = keys[: len(first.values)], keys[len(first.values) :]
        order = np.argsort(theirs, kind="stable")
        starts, stops = (np.searchsorted(theirs[order], ours, side) for side in ("left", "right"))
        if (counts := stops - starts).sum() > limits.GRADIENT_ENTRIES:
            raise TooLarge(f"the formula has more than {limits.GRADIENT_ENTRIES:,} terms")
        left = np.repeat(np.arange(len(ours)), counts)
        right = order[np.arange(len(left)) + (stops - counts.cumsum())[left]]
        a, b = first.values[left], second.values[right]
        operands = [
            (first, lambda slope: np.bincount(left, slope * b, len(ours))),
            (second, lambda slope: np.bincount(right, slope * a, len(theirs))),
        ]
        codes = np.hstack([first.codes[left], second.columns(added)[right]])
        return self._keep(Entries((*first.symbols, *added), codes, a * b, operands))

    def _sum(self, entries: Entries, summed: Sequence[t.Symbol]) -> Entries:
        kept = [symbol for symbol in entries.symbols if symbol not in summed]
        return entries if len(kept) == len(entries.symbols) else self._add([entries], kept)

    def _add(self, parts: Sequence[Entries], symbols: Sequence[t.Symbol]) -> Entries:
        codes = np.vstack([part.columns(symbols) for part in parts])
        places, numbers = group(codes, self._sizes(symbols))
        pieces = np.split(numbers, np.cumsum([len(part.values) for part in parts[:-1]], dtype=int))
        operands = [
            (part, partial(np.take, indices=piece))
            for part, piece in zip(parts, pieces, strict=True)
        ]
        values = np.bincount(numbers, np.concatenate([part.values for part in parts]))
        return self._keep(Entries(tuple(symbols), codes[places], values, operands))


def _number(value: float) -> Entries:
    return Entries((), np.zeros((1, 0), dtype=int), np.full(1, float(value)))
