"""A column of counts or probabilities, as exact whole numbers."""

from collections.abc import Sequence
from decimal import Decimal
from math import inf, lcm
from operator import mul
from typing import Any

import numpy as np

from posverify.data.cells import fraction, rows_text, written
from posverify.data.decimals import shortest_decimals
from posverify.data.levels import Rules, ambiguous, is_missing
from posverify.errors import InputError
from posverify.models.table import Array

#: Ratios with many different denominators make every weight as long as their product.
MAX_SCALE_BITS = 20_000
#: Past this many distinct floats, they are read together.
_MANY = 1000


def read_weights(
    name: str, values: Sequence[object], rows: Sequence[int], rules: Rules
) -> tuple[Array, bool]:
    """Each distinct cell's weight, all scaled alike, and whether they were whole to begin with.

    The array is of int64 if the total over all rows fits, and else of Python integers.
    """
    many_floats = len(values) > _MANY and set(map(type, values)) == {float}
    if many_floats and (floats := np.array(values)).min() >= 0 and floats.max() < inf:
        scaled, whole = _scaled_floats(floats)
    else:
        scaled, whole = _scaled_ratios(name, _ratios(name, values, rows, rules))
    total = sum(map(mul, scaled, rows))
    if not total:
        raise InputError(f"every weight in {name} is 0")
    return np.array(scaled, dtype=np.int64 if total < 2**62 else object), whole


def _scaled_floats(floats: Array) -> tuple[list[int], bool]:
    blocks = np.array_split(floats, 1 + len(floats) // 2**15)  # Each fits the processor's cache.
    digits, places = map(np.concatenate, zip(*map(shortest_decimals, blocks), strict=True))
    shifts = max(places.max(), 0) - places
    powers = np.array([10**shift for shift in range(shifts.max() + 1)], object)
    return (digits.astype(object) * powers[shifts]).tolist(), bool(places.max() <= 0)


def _scaled_ratios(name: str, ratios: Sequence[tuple[int, int]]) -> tuple[list[int], bool]:
    denominators = {denominator for _, denominator in ratios}
    scale = 1
    for denominator in denominators:
        scale = lcm(scale, denominator)
        if scale.bit_length() > MAX_SCALE_BITS:
            raise InputError(f"the weights in {name} have too many different denominators")
    factors = {denominator: scale // denominator for denominator in denominators}
    return [numerator * factors[denominator] for numerator, denominator in ratios], scale == 1


def _ratios(
    name: str, values: Sequence[Any], rows: Sequence[int], rules: Rules
) -> list[tuple[int, int]]:
    if all(type(value) in (int, float) and 0 <= value < inf for value in values):
        return [
            (value, 1) if type(value) is int else Decimal(repr(value)).as_integer_ratio()
            for value in values
        ]
    texts = [written(value) if count else "0" for value, count in zip(values, rows, strict=True)]
    decimal, doubt = rules.mark(values)
    if doubt:
        raise InputError(ambiguous(name, doubt))
    if absent := sum(n for text, n in zip(texts, rows, strict=True) if is_missing(text, True)):
        raise InputError(f"the weight {name} is missing in {rows_text(absent)}. Fill it in.")
    ratios = []
    for value, text in zip(values, texts, strict=True):
        weight = fraction(text, decimal if isinstance(value, str) else ".")
        if weight is None or weight < 0:
            fault = "is not a number" if weight is None else "is negative"
            raise InputError(f"the weight {text[:40]!r} in {name} {fault}")
        ratios.append(weight.as_integer_ratio())
    return ratios
