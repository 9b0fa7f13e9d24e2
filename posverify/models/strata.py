"""Strata of the population in which some value never occurs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from posverify.language.evaluate import Cell
from posverify.language.query import values_of
from posverify.language.terms import Fixed
from posverify.models.table import Array, Table, group


@dataclass(frozen=True, eq=False)
class Gap:
    """Strata that occur, with their weights, but never together with the `missing` values."""

    missing: tuple[Fixed, ...]
    strata: Table

    @classmethod
    def everywhere(cls, values: Mapping[str, str]) -> Self:
        """These values never occur together, in any stratum."""
        everyone = Table({}, np.zeros((1, 0), np.int64), np.ones(1, np.int64))
        return cls(tuple(Fixed(*item) for item in values.items()), everyone)

    def __len__(self) -> int:
        return len(self.strata.codes)

    @cached_property
    def scope(self) -> tuple[str, ...]:
        return (*self.strata.domains, *(term.name for term in self.missing))

    @cached_property
    def cells(self) -> list[Cell]:
        """The empty cells, as values of `scope`."""
        ending = tuple(term.value for term in self.missing)
        return [row + ending for row in self.strata.rows()]

    def at(self, number: int) -> dict[str, str]:
        """One empty cell."""
        return self.strata.row(number) | values_of(self.missing)

    def holds(self, table: Table) -> Array:
        """A mask of the table's rows that lie in these strata."""
        names = tuple(self.strata.domains)
        both = np.vstack([self.strata.codes, table.columns(names)])
        numbers = group(both, [len(table.domains[name]) for name in names])[1]
        return np.isin(numbers[len(self) :], numbers[: len(self)])

    def heaviest(self, count: int) -> list[int]:
        order: Array = np.argsort(-self.strata.weights, kind="stable")
        return list(order[:count].tolist())


def gaps_among(table: Table, events: Sequence[Sequence[Fixed]]) -> list[Gap]:
    """Group empty events. Each splits into its longest start that occurs, and the missing rest."""
    grouped: dict[tuple[tuple[str, ...], tuple[Fixed, ...]], list[Cell]] = {}
    for event in events:
        names, values = zip(*event, strict=True)
        cut = next(n for n in range(len(event), -1, -1) if values[:n] in table.marginal(names[:n]))
        if cut < len(event):
            grouped.setdefault((names[:cut], tuple(event[cut:])), []).append(values[:cut])
    gaps = []
    for (names, missing), cells in sorted(grouped.items()):
        part, wanted = table.select(names), set(cells)
        gaps.append(Gap(missing, part.where(np.array([row in wanted for row in part.rows()]))))
    return gaps
