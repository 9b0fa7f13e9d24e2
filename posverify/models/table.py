"""A table of counts, held sparsely: its distinct rows and their exact weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posverify.models.distribution import Distribution
from posverify.remembering import remembered

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Table:
    """Distinct rows of positive weight. Nothing here depends on the order of the input's rows."""

    #: Each variable's values, in the order of the columns of `codes`.
    domains: Mapping[str, tuple[str, ...]]
    #: One row for each cell seen, holding positions in `domains`, in lexicographic order.
    codes: Array
    #: Whole numbers: int64 while their total fits, else Python integers.
    weights: Array
    #: The variables whose domains the user stated, by `domains`, bins or rows of weight 0.
    declared: frozenset[str] = frozenset()
    #: Whether a weight is a number of people, as opposed to a scaled probability.
    counted: bool = True
    #: The weight of one person, where people were split between cells and so are not `counted`.
    person: int | None = None
    #: Whether a continuous outcome was split between its two ends, so that only its means are kept.
    has_only_means: bool = False
    #: The evaluator of formulas keeps here what it has made of the marginals.
    indexes: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, distribution: Distribution) -> Table:
        domains, cells = distribution.domains, distribution.cells
        scale = lcm(*(p.denominator for p in cells.values()))
        codes = np.array([list(map(tuple.index, domains.values(), cell)) for cell in cells])
        weights = np.array([int(p * scale) for p in cells.values()], dtype=object)
        sizes = [len(values) for values in domains.values()]
        return cls(domains, *tally(codes, sizes, weights), frozenset(domains), counted=False)

    @cached_property
    def total(self) -> int:
        return int(self.weights.sum())

    def people(self, weight: float) -> int | None:
        """How many people have this much weight, if the weights tell."""
        person = 1 if self.counted else self.person
        return None if person is None else round(weight / person)

    @cached_property
    def _column(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.domains)}

    def columns(self, variables: Sequence[str]) -> Array:
        return self.codes[:, [self._column[name] for name in variables]]

    def group(self, variables: Sequence[str]) -> tuple[Array, Array]:
        """Number the settings of these variables: a row that has each, and each row's number."""
        return group(self.columns(variables), [len(self.domains[name]) for name in variables])

    def select(self, variables: Sequence[str]) -> Table:
        """The table of these variables alone."""
        return self._selected(*variables)

    @remembered
    def _selected(self, *variables: str) -> Table:
        domains = {name: self.domains[name] for name in variables}
        codes, weights = tally(self.columns(variables), [*map(len, domains.values())], self.weights)
        declared = self.declared.intersection(variables)
        return replace(self, domains=domains, codes=codes, weights=weights, declared=declared)

    def where(self, kept: Array) -> Table:
        """The table of the rows that a mask or a list of positions picks."""
        return replace(self, codes=self.codes[kept], weights=self.weights[kept])

    def matching(self, values: Mapping[str, str]) -> Array:
        """A mask of the rows that have these values."""
        mask = np.ones(len(self.codes), dtype=bool)
        for name, value in values.items():
            mask &= self.codes[:, self._column[name]] == self.domains[name].index(value)
        return mask

    def row(self, number: int) -> dict[str, str]:
        codes = zip(self.domains.items(), self.codes[number].tolist(), strict=True)
        return {name: values[code] for (name, values), code in codes}

    @remembered
    def marginal(self, variables: tuple[str, ...]) -> Mapping[tuple[str, ...], int | Fraction]:
        """The weight of each setting of these variables that occurs."""
        part = self.select(variables)
        return dict(zip(part.rows(), part.weights.tolist(), strict=True))

    def rows(self) -> list[tuple[str, ...]]:
        """The distinct rows, as values."""
        columns = [
            np.array(values, dtype=object)[self.codes[:, index]].tolist()
            for index, values in enumerate(self.domains.values())
        ]
        return list(zip(*columns, strict=True)) if columns else [()] * len(self.codes)


def group(codes: Array, sizes: Sequence[int]) -> tuple[Array, Array]:
    """Number the distinct rows in lexicographic order.

    Returns a position at which each distinct row stands, and each row's number.
    """
    keys = np.zeros(len(codes), dtype=np.int64)
    span = 1
    for index, size in enumerate(sizes):
        if span * size >= 2**62:
            distinct, keys = np.unique(keys, return_inverse=True)
            span = len(distinct)
        keys *= size
        keys += codes[:, index]
        span *= size
    if span > 4 * len(codes) + 1024:
        _, places, numbers = np.unique(keys, return_index=True, return_inverse=True)
        return places, numbers
    places = np.full(span, -1)
    places[keys] = np.arange(len(codes))
    seen = places >= 0
    return places[seen], (np.cumsum(seen) - 1)[keys]


def add_up(numbers: Array, weights: Array, count: int) -> Array:
    """The exact total weight of each of `count` numbered groups."""
    totals = np.zeros(count, dtype=weights.dtype)
    np.add.at(totals, numbers, weights)
    return totals


def tally(codes: Array, sizes: Sequence[int], weights: Array) -> tuple[Array, Array]:
    """Merge equal rows, adding their weights, and sort them."""
    places, numbers = group(codes, sizes)
    return codes[places], add_up(numbers, weights, len(places))
