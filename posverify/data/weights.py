"""A column of counts or probabilities, as exact whole numbers."""

from collections.abc import Sequence
from decimal import Decimal
from math import inf, lcm
from typing import Any

import numpy as np

from posverify.data.cells import fraction, rows_text, written
from posverify.data.levels import Rules, ambiguous, is_missing
from posverify.data.table import Array
from posverify.errors import InputError

#: Ratios with many different denominators make every weight as long as their product.
MAX_SCALE_BITS = 20_000


def read_weights(
    name: str, values: Sequence[object], rows: Sequence[int], rules: Rules
) -> tuple[Array, bool]:
    """Each distinct cell's weight, all scaled alike, and whether they were whole to begin with.

    The array is of int64 if the total over all rows fits, and else of Python integers.
    """
    ratios = _ratios(name, values, rows, rules)
    denominators = {denominator for _, denominator in ratios}
    scale = 1
    for denominator in denominators:
        scale = lcm(scale, denominator)
        if scale.bit_length() > MAX_SCALE_BITS:
            raise InputError(f"the weights in {name} have too many different denominators")
    factors = {denominator: scale // denominator for denominator in denominators}
    scaled = [numerator * factors[denominator] for numerator, denominator in ratios]
    total = sum(map(int.__mul__, scaled, rows))
    if not total:
        raise InputError(f"every weight in {name} is 0")
    return np.array(scaled, dtype=np.int64 if total < 2**62 else object), scale == 1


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
