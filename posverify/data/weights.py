"""A column of counts or probabilities, read exactly."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from math import inf, lcm
from operator import mul

import numpy as np

from posverify.data.cells import fraction, number, rows_text, written
from posverify.data.columns import Column
from posverify.data.levels import Rules, ambiguous, is_missing
from posverify.errors import InputError
from posverify.models.table import Array

#: Ratios with many different denominators make every weight as long as their product.
MAX_SCALE_BITS = 20_000


class Weights:
    def __init__(self, name: str, column: Column, times: Array, rules: Rules) -> None:
        self._name, self._given, self._times, self._rules = name, column, times, rules
        numbers = column.numbers
        if numbers is None or not numbers.min() >= 0:
            sizes = [_to_float(*ratio) for ratio in self._ratios]
            numbers = np.array(sizes)[self._column.codes]
        #: The weight of each single row, as a float.
        self.each: Array = numbers.astype(float)
        if not self.each.any():
            raise InputError(f"every weight in {name} is 0")

    @cached_property
    def _column(self) -> Column:
        return self._given.coded()

    @cached_property
    def _rows(self) -> list[int]:
        rows = np.bincount(self._column.codes, self._times, len(self._column.cells))
        return list(rows.astype(np.int64).tolist())

    @cached_property
    def _ratios(self) -> Sequence[tuple[int, int]]:
        name, cells, rows = self._name, self._column.cells, self._rows
        decimal, doubt = self._rules.mark(cells)
        if doubt:
            raise InputError(ambiguous(name, doubt))
        ratios = []
        for cell, count in zip(cells, rows, strict=True):
            if type(cell) is float and 0 <= cell < inf:
                ratios.append(Decimal(repr(cell)).as_integer_ratio())
                continue
            text, mark = written(cell) if count else "0", decimal if isinstance(cell, str) else "."
            weight = (
                cell if type(cell) is int and count else number(text, mark) or fraction(text, mark)
            )
            if weight is None and is_missing(text, True):
                raise InputError(f"the weight {name} is missing in {rows_text(count)}. Fill it in.")
            if weight is None or weight < 0:
                fault = "is not a number" if weight is None else "is negative"
                raise InputError(f"the weight {text[:40]!r} in {name} {fault}")
            ratios.append(weight.as_integer_ratio())
        return ratios

    @cached_property
    def whole(self) -> bool:
        return not (self.each % 1).any() and all(below == 1 for _, below in self._ratios)

    @cached_property
    def exact(self) -> Array:
        """The total weight of each row, all scaled alike to whole numbers: int64, if they fit."""
        denominators, scale = {below for _, below in self._ratios}, 1
        for below in denominators:
            if (scale := lcm(scale, below)).bit_length() > MAX_SCALE_BITS:
                raise InputError(
                    f"the weights in {self._name} have too many different denominators"
                )
        factors = {below: scale // below for below in denominators}
        scaled = [above * factors[below] for above, below in self._ratios]
        kind = np.int64 if sum(map(mul, scaled, self._rows)) + max(scaled) < 2**62 else object
        exact: Array = np.array(scaled, kind)[self._column.codes] * self._times.astype(kind)
        return exact


def _to_float(above: int, below: int) -> float:
    """The nearest float that is finite, and is 0 only for 0."""
    return above and (1e300 if above > below * 10**300 else max(above / below, 5e-324))
