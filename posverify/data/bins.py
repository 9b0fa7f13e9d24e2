"""Cutting a numeric column into bins, each closed on the left."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import cached_property
from itertools import accumulate, pairwise

from posverify.data.cells import number, spell_number, written
from posverify.errors import InputError

MAX_CUTS = 1000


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
            if len(cuts) > MAX_CUTS:
                break
        if not 1 <= len(cuts) <= MAX_CUTS:
            raise InputError(f"{variable} needs from 1 to {MAX_CUTS:,} cut points")
        if any(low >= high for low, high in pairwise(cuts)):
            raise InputError(f"the cut points of {variable} must each be larger than the last")
        return cls(tuple(cuts))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """`<30`, `30-<40`, `40+`: as epidemiologists write them, and no query need quote them."""
        cuts = [spell_number(cut) for cut in self.cuts]
        inner = (f"{low}-<{high}" for low, high in pairwise(cuts))
        return (f"<{cuts[0]}", *inner, f"{cuts[-1]}+")

    @cached_property
    def members(self) -> tuple[str, ...]:
        """A number from each bin, which can stand in for all the others."""
        return tuple(map(spell_number, (-2 * abs(self.cuts[0]) - 1, *self.cuts)))

    def label(self, value: Decimal) -> str:
        return self.labels[bisect_right(self.cuts, value)]


def suggest_cuts(rows_by_number: Mapping[str, int]) -> list[str]:
    """Round numbers near the quartiles."""
    ordered = sorted(rows_by_number, key=float)
    below = list(accumulate(rows_by_number[value] for value in ordered))
    places = {max(1, bisect_right(below, below[-1] * quarter // 4)) for quarter in (1, 2, 3)}
    quartiles = [Decimal(ordered[min(place, len(ordered) - 1)]) for place in sorted(places)]
    for digits in range(2, 18):
        cuts = sorted({Context(prec=digits).plus(quartile) for quartile in quartiles})
        inside = Decimal(ordered[0]) < cuts[0] and cuts[-1] <= Decimal(ordered[-1])
        if inside and len(cuts) == len(quartiles):
            break
    return [spell_number(cut) for cut in cuts]
