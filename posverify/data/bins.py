"""Cutting a numeric column into bins, each closed on the left."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import cached_property
from itertools import pairwise

import numpy as np

from posverify import limits
from posverify.data.cells import number, spell_number, written
from posverify.errors import InputError
from posverify.models.table import Array


@dataclass(frozen=True)
class Bins:
    cuts: tuple[Decimal, ...]

    @classmethod
    def at(cls, variable: str, points: object) -> "Bins":
        if isinstance(points, str | bytes | Mapping) or not isinstance(points, Iterable):
            raise InputError(f"the bins of {variable} must be a list of cut points, like [30, 40]")
        cuts = []
        for text in map(written, points):
            # The outer bins are open anyway.
            if text.lower().lstrip("+-") not in ("inf", "infinity"):
                if (cut := number(text)) is None:
                    raise InputError(f"the cut point {text!r} of {variable} is not a number")
                cuts.append(cut)
            if len(cuts) > limits.CUT_POINTS:
                break
        if not 1 <= len(cuts) <= limits.CUT_POINTS:
            raise InputError(f"{variable} needs from 1 to {limits.CUT_POINTS:,} cut points")
        if any(low >= high for low, high in pairwise(cuts)):
            raise InputError(f"the cut points of {variable} must each be larger than the last")
        return cls(tuple(cuts))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """`<30`, `30-<40`, `40+`: as epidemiologists write them, and no query need quote them."""
        cuts = [spell_number(cut) for cut in self.cuts]
        inner = (f"{low}-<{high}" for low, high in pairwise(cuts))
        return (f"<{cuts[0]}", *inner, f"{cuts[-1]}+")

    def place(self, value: Decimal) -> int:
        return bisect_right(self.cuts, value)

    def places(self, numbers: Array) -> Array:
        """The bin of each float, which stands for its shortest decimal."""
        with np.errstate(over="ignore"):
            edges = np.array(self.cuts, numbers.dtype)
        too_low = [Decimal(str(edge)) < cut for edge, cut in zip(edges, self.cuts, strict=True)]
        return np.searchsorted(
            np.where(too_low, np.nextafter(edges, np.inf), edges), numbers, "right"
        )


def suggest_cuts(numbers: Array) -> str:
    """Round numbers near the quartiles."""
    ordered = np.sort(numbers[np.isfinite(numbers)])
    lowest = np.searchsorted(ordered, ordered[0], "right")
    places = np.clip(len(ordered) * np.arange(1, 4) // 4, lowest, len(ordered) - 1)
    low, high, *quartiles = (Decimal(str(x)) for x in ordered[[0, -1, *places]])
    for digits in range(2, 18):
        cuts = sorted({Context(prec=digits).plus(quartile) for quartile in quartiles})
        if low < cuts[0] and cuts[-1] <= high and len(cuts) == len(set(quartiles)):
            break
    return ",".join(map(spell_number, cuts))
