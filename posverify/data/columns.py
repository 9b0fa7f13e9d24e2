"""Columns as their distinct cells and a code for each row, and what every source of rows offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from posverify.data.bins import Bins
from posverify.errors import InputError
from posverify.models.table import Array

#: How many of the first rows, and of the last, are looked at before a table is counted.
SAMPLE_ROWS = 10_000
LAST_ROWS = 5

Row = Sequence[object]


@dataclass(frozen=True)
class Column:
    """Some of `values` may be held by no row, and several may spell the same thing."""

    values: Sequence[object]
    codes: Array

    def cells(self) -> list[object]:
        return [self.values[code] for code in self.codes.tolist()]

    def followed_by(self, other: "Column") -> "Column":
        values = [*self.values, *other.values]
        kind = np.min_scalar_type(len(values))
        later = other.codes.astype(kind) + len(self.values)
        return Column(values, np.concatenate([self.codes.astype(kind), later]))


@dataclass(frozen=True)
class Scan:
    """Some columns of all rows. Equal rows may be merged, and `times` then says how many."""

    #: By position in the header.
    columns: Mapping[int, Column]
    times: Array

    def rows_holding(self, position: int) -> list[int]:
        """How many rows hold each of a column's values."""
        column = self.columns[position]
        counts: list[int] = (
            np.bincount(column.codes, self.times, len(column.values)).astype(np.int64).tolist()
        )
        return counts


class Reader(ABC):
    """Rows under a header, from a file or from memory."""

    header: list[str]
    #: What was done to find the rows, for the user to know.
    notes: Sequence[str] = ()
    path: Path | None = None
    #: Whether a point in a cell of text may separate thousands, as it does in much of Europe.
    distrust_points = False
    #: Whether there may be more rows than `sample` shows.
    large = True

    @abstractmethod
    def sample(self, position: int) -> Column:
        """A column's first rows."""

    @abstractmethod
    def ends(self) -> list[Row]:
        """The first row, and then the last few."""

    @abstractmethod
    def scan(self, positions: Sequence[int], bins: Mapping[int, Bins]) -> Scan:
        """All rows of these columns. A number may be replaced by another of the same bin."""

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """All rows, in order."""


def sample_rows(width: int) -> int:
    """How many rows to look at in a file with this many columns."""
    return min(SAMPLE_ROWS, 100 + 1_000_000 // max(width, 1))


def encode_list(cells: Sequence[Any]) -> Column:
    # Small whole numbers and single letters are the usual levels, and convert without a loop.
    with suppress(TypeError, ValueError, IndexError):
        if type(cells[0]) is int:
            codes = np.frombuffer(bytes(cells), np.uint8)
            return Column(range(int(codes.max()) + 1), codes)
        if len(cells[0]) == 1 and len(joined := "".join(cells)) == len(cells) and all(cells):
            codes = np.frombuffer(joined.encode("ascii"), np.uint8)
            low, high = int(codes.min()), int(codes.max())
            return Column([chr(code) for code in range(low, high + 1)], codes - low)
    try:
        distinct = dict.fromkeys(cells)
    except TypeError:
        raise InputError("a column holds lists or other collections, not single values") from None
    places = dict(zip(distinct, range(len(distinct)), strict=True))
    return Column(list(places), np.fromiter(map(places.__getitem__, cells), np.intp, len(cells)))


def encode_array(cells: Array, bins: Bins | None = None) -> Column:
    kind = cells.dtype.kind
    if kind == "b":
        return Column((False, True), cells.astype(np.uint8))
    if kind in "iuf" and len(cells):
        if (small := _encode_small(cells)) is not None:
            return small
        if bins and (cells.dtype == np.float64 or (kind != "f" and np.abs(cells).max() < 2**53)):
            return _encode_binned(cells.astype(np.float64, copy=False), bins)
        values, codes = np.unique(cells, return_inverse=True)
        # A narrow float means its own shortest decimal, which widening it would lose.
        narrow = kind == "f" and cells.dtype != np.float64
        return Column(list(values) if narrow else values.tolist(), codes)
    if kind in "Mm":
        cells = cells.astype(f"{kind}8[us]")
    return encode_list(cells.tolist())


def _encode_small(cells: Array) -> Column | None:
    """Whole numbers from a short range are their own codes."""
    if cells.dtype.kind == "f":
        with np.errstate(invalid="ignore"):
            codes = cells.astype(np.uint8)
        if np.array_equal(codes, cells):
            return Column(range(int(codes.max()) + 1), codes)
    elif 0 <= np.bitwise_or.reduce(cells) < 256:  # One pass, where min and max would take two.
        codes = cells.astype(np.uint8)
        return Column(range(int(codes.max()) + 1), codes)
    low, high = cells.min().item(), cells.max().item()
    if not (-(2**15) < low <= high < 2**15 and high - low < 4096):
        return None
    codes = cells.astype(np.int16)
    if cells.dtype.kind == "f" and not np.array_equal(codes, cells):
        return None
    return Column(range(int(low), int(high) + 1), codes - int(low))


def _encode_binned(cells: Array, bins: Bins) -> Column:
    cuts = np.array([float(cut) for cut in bins.cuts])
    codes = np.searchsorted(cuts, cells, side="right")
    # Rounding keeps order, so only a float that equals a rounded cut needs an exact look.
    doubtful = (cells == cuts[codes - 1]) | ~np.isfinite(cells)
    kept, places = np.unique(cells[doubtful], return_inverse=True)
    codes[doubtful] = places + len(bins.members)
    return Column([*bins.members, *kept.tolist()], codes)


def merge_rows(columns: Mapping[int, Column], length: int) -> Scan:
    """Count equal rows, if there are far fewer possible rows than actual ones."""
    sizes = [len(column.values) for column in columns.values()]
    span = prod(sizes)
    if not columns or not 0 < span <= length // 2:
        return Scan(columns, np.ones(length, np.int64))
    keys = np.zeros(length, np.min_scalar_type(span))
    for column, size in zip(columns.values(), sizes, strict=True):
        keys *= size
        np.add(keys, column.codes, out=keys, casting="unsafe")
    counts = np.bincount(keys)
    seen = np.flatnonzero(counts)
    return Scan(unpack(seen, {p: column.values for p, column in columns.items()}), counts[seen])


def unpack(keys: Array, values: Mapping[int, Sequence[object]]) -> dict[int, Column]:
    """The columns whose codes are the digits of `keys`, the last column's being the lowest."""
    columns = {}
    for position, levels in reversed(list(values.items())):
        keys, codes = np.divmod(keys, len(levels))
        columns[position] = Column(levels, codes.astype(np.min_scalar_type(len(levels))))
    return columns
