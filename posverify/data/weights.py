"""A column of counts or probabilities, read exactly."""

from decimal import Decimal
from functools import cached_property
from math import inf, lcm
from operator import mul

import numpy as np

from posverify import limits
from posverify.data.cells import fraction, number, rows_text, written
from posverify.data.columns import Column
from posverify.data.levels import Rules, ambiguous, is_missing
from posverify.errors import InputError
from posverify.models.table import Array


class Weights:
    """With no column, each row is one person."""

    def __init__(self, name: str, column: Column | None, times: Array, rules: Rules) -> None:
        self._name, self._column, self._times, self._rules = name, column, times, rules
        #: The weight of each single row, as a float.
        self.each = None if column is None else self._floats(column)
        self.positive = np.ones(len(times), bool) if self.each is None else self.each > 0
        if not self.positive.any():
            raise InputError(f"every weight in {name} is 0")
        self.whole = self.each is None or (
            not (self.each % 1).any() and all(below == 1 for _, below in self._read[0])
        )

    def _floats(self, column: Column) -> Array:
        if column.numbers is not None and column.numbers.min() >= 0:
            return column.numbers.astype(float)
        ratios, codes, _ = self._read
        return np.array([_to_float(*ratio) for ratio in ratios], float).take(codes)

    @cached_property
    def _read(self) -> tuple[list[tuple[int, int]], Array, list[int]]:
        """The distinct weights as ratios, each row's position among them, and their rows."""
        assert self._column is not None
        name, column, ratios = self._name, self._column.coded(), []
        rows = np.bincount(column.codes, self._times, len(column.cells)).astype(int).tolist()
        decimal, doubt = self._rules.mark(column.cells)
        if doubt:
            raise InputError(ambiguous(name, doubt))
        for cell, count in zip(column.cells, rows, strict=True):
            if type(cell) in (float, int) and 0 <= cell < inf:
                exact = cell if type(cell) is int else Decimal(repr(cell))
                ratios.append(exact.as_integer_ratio())
                continue
            text, mark = written(cell) if count else "0", decimal if isinstance(cell, str) else "."
            weight = number(text, mark) or fraction(text, mark)
            if weight is None and is_missing(text, True):
                raise InputError(f"the weight {name} is missing in {rows_text(count)}. Fill it in.")
            if weight is None or weight < 0:
                fault = "is not a number" if weight is None else "is negative"
                raise InputError(f"the weight {text[:40]!r} in {name} {fault}")
            ratios.append(weight.as_integer_ratio())
        return ratios, column.codes, rows

    @cached_property
    def exact(self) -> Array:
        """The total weight of each row, all scaled alike to whole numbers: int64, if they fit."""
        if self._column is None:
            return self._times
        (ratios, codes, rows), scale = self._read, 1
        for below in (denominators := {below for _, below in ratios}):
            if (scale := lcm(scale, below)).bit_length() > limits.WEIGHT_BITS:
                raise InputError(f"the weights in {self._name} have too many denominators")
        factors = {below: scale // below for below in denominators}
        scaled = [above * factors[below] for above, below in ratios]
        kind = np.int64 if sum(map(mul, scaled, rows)) + max(scaled) < 2**62 else object
        return np.asarray(np.array(scaled, kind)[codes] * self._times.astype(kind))


def _to_float(above: int, below: int) -> float:
    """The nearest float that is finite, and is 0 only for 0."""
    return above and (1e300 if above > below * 10**300 else max(above / below, 5e-324))
