"""A column as arrays over its rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any

import numpy as np

from posverify.data.cells import as_float
from posverify.errors import InputError
from posverify.models.table import Array
from posverify.models.two_point import MANY_VALUES

#: How many of the first rows are looked at before a table is counted.
FIRST_ROWS = 10_000

Row = Sequence[object]


@dataclass(frozen=True)
class Column:
    """Distinct cells, and a code for each row. Some cells may be held by no row.

    A column of many numbers has them as floats instead. Only its rows that are NaN have codes.
    """

    cells: Sequence[Any]
    codes: Array
    numbers: Array | None = None
    #: The value labels of a Stata or SPSS file, by cell.
    labels: Mapping[Any, str] = field(default_factory=dict)
    #: Whether the cells are categories, in their order.
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes if self.numbers is None else self.numbers)

    def coded(self) -> Column:
        """The column with a code for every row."""
        if self.numbers is None:
            return self
        distinct, codes = np.unique(self.numbers, return_inverse=True)
        # A narrow float means its own shortest decimal, which widening it would lose.
        cells = distinct.tolist() if distinct.dtype == np.float64 else list(distinct)
        codes[np.isnan(self.numbers)] = self.codes.astype(np.intp) + len(cells)
        return replace(self, cells=[*cells, *self.cells], codes=codes, numbers=None)

    def with_numbers(self, decimal: str) -> Column:
        """The column with its numbers as floats, if it has many."""
        if self.numbers is not None or len(self.cells) <= MANY_VALUES:
            return self
        floats = np.array([as_float(cell, decimal) for cell in self.cells])
        held = np.isfinite(floats) & (np.bincount(self.codes, minlength=len(floats)) > 0)
        if held.sum() <= MANY_VALUES + len(self.labels):
            return self
        numbers = np.where(held, floats, np.nan)[self.codes]
        return replace(self, codes=self.codes[np.isnan(numbers)], numbers=numbers)

    def tolist(self) -> list[Any]:
        column = self.coded()
        return [column.cells[code] for code in column.codes.tolist()]


@dataclass(frozen=True)
class Scan:
    """Some columns of all rows, by their position in the header."""

    columns: Mapping[int, Column]
    #: How many equal rows each row stands for.
    times: Array

    def merged(self) -> Scan:
        """With equal rows counted, if there are far fewer possible rows than actual ones."""
        columns, length = self.columns, len(self.times)
        span = prod(len(c.cells) if c.numbers is None else length for c in columns.values())
        if not 0 < span <= length // 2:
            return self
        keys = np.zeros(length, np.min_scalar_type(span))
        for column in columns.values():
            keys *= len(column.cells)
            np.add(keys, column.codes, out=keys, casting="unsafe")
        counts = np.bincount(keys)
        keys, merged = np.flatnonzero(counts), {}
        for position, column in reversed(list(columns.items())):
            keys, codes = np.divmod(keys, len(column.cells))
            merged[position] = replace(column, codes=codes)
        return Scan(merged, counts[counts > 0])


def encode_list(cells: Sequence[Any]) -> Column:
    # Small whole numbers and floats are the usual cells, and convert without a loop.
    with suppress(TypeError, ValueError, IndexError):
        if type(cells[0]) is int:
            return encode_array(np.frombuffer(bytes(cells), np.uint8))
        if type(cells[0]) is float and set(map(type, cells)) <= {float, type(None)}:
            return encode_array(np.array(cells, float))
    try:
        distinct = dict.fromkeys(cells)
    except TypeError:
        raise InputError("a column holds lists or other collections, not single values") from None
    places = dict(zip(distinct, range(len(distinct)), strict=True))
    return Column(list(places), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)))


def encode_array(cells: Array) -> Column:
    kind = cells.dtype.kind
    if kind == "b":
        return Column((False, True), cells.astype(np.uint8))
    if kind not in "iuf" or not len(cells):
        return encode_list((cells.astype(f"{kind}8[us]") if kind in "Mm" else cells).tolist())
    with np.errstate(invalid="ignore"):
        small = cells.astype(np.uint8)
    # Small whole numbers are their own codes. The `or` is one pass, where min and max are two.
    if np.array_equal(small, cells) if kind == "f" else 0 <= np.bitwise_or.reduce(cells) < 256:
        return Column(range(int(small.max()) + 1), small)
    too_wide = kind != "f" and max(int(cells.max()), -int(cells.min())) > 2**53
    if too_wide or len(np.unique(cells[:FIRST_ROWS])) <= MANY_VALUES:
        distinct = np.unique(cells)
        if too_wide or len(distinct) <= MANY_VALUES:
            values = list(distinct) if kind == "f" else distinct.tolist()
            return Column(values, np.searchsorted(distinct, cells))
    numbers = cells if kind == "f" else cells.astype(float)
    odd = ~np.isfinite(numbers)
    others, codes = np.unique(numbers[odd], return_inverse=True)
    return Column(others.tolist(), codes, np.where(odd, np.nan, numbers) if len(codes) else numbers)
