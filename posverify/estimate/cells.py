"""A sample merged into the cells of the variables that some formulas read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from posverify.estimate.design import Design
from posverify.language.query import Domains
from posverify.models.sample import Sample
from posverify.models.table import Array, group

#: The steps of SplitMix64's hash. At 64 bits, two different rows will not meet.
_MIXING = [
    (np.uint64(30), np.uint64(0xBF58476D1CE4E5B9)),
    (np.uint64(27), np.uint64(0x94D049BB133111EB)),
]


@dataclass(frozen=True, eq=False)
class SampleCells:
    domains: Domains
    #: Positions in `domains`.
    codes: Mapping[str, Array]
    design: Design
    #: A row of the sample that lies in each cell.
    rows: Array
    _strata: dict[tuple[str, ...], Array] = field(default_factory=dict, repr=False)
    _members: dict[tuple[str, ...], dict[tuple[int, ...], Array]] = field(default_factory=dict)

    @classmethod
    def of(cls, sample: Sample, design: Design, domains: Domains) -> SampleCells:
        """Each person is split between the two ends of an outcome that has only those."""
        rows = np.arange(len(sample))
        columns = {name: sample.codes[name] for name in domains if name in sample.codes}
        for name in [name for name in domains if name not in columns]:
            low, high = map(float, domains[name])
            design = design.split(((sample.numbers[name][rows] - low) / (high - low)).clip(0, 1))
            columns = {other: np.tile(column, 2) for other, column in columns.items()}
            columns[name], rows = np.arange(2).repeat(len(rows)), np.tile(rows, 2)
        places, cell = group(np.array([*columns.values()]).T, [len(domains[n]) for n in columns])
        codes = {name: column[places] for name, column in columns.items()}
        return cls(domains, codes, design.merged(cell), rows[places])

    def __len__(self) -> int:
        return len(self.rows)

    def sizes(self, names: Iterable[str]) -> list[int]:
        return [len(self.domains[name]) for name in names]

    def columns(self, names: Sequence[str]) -> Array:
        columns = np.array([self.codes[name] for name in names], dtype=int)
        return columns.reshape(len(names), len(self)).T

    def strata(self, names: Iterable[str]) -> Array:
        """The number of each cell's setting of these variables."""
        if (key := tuple(names)) not in self._strata:
            self._strata[key] = group(self.columns(key), self.sizes(key))[1]
        return self._strata[key]

    def having(self, values: Mapping[str, str]) -> Array:
        """The positions of the cells with these values. All settings are sorted out at once."""
        if (names := tuple(values)) not in self._members:
            stratum = self.strata(names)
            order = np.argsort(stratum, kind="stable")
            parts = np.split(order, np.bincount(stratum).cumsum()[:-1])
            settings = self.columns(names)[[part[0] for part in parts]].tolist()
            self._members[names] = dict(zip(map(tuple, settings), parts, strict=True))
        setting = tuple([self.domains[name].index(value) for name, value in values.items()])
        return self._members[names].get(setting, np.zeros(0, dtype=int))

    def matching(self, values: Iterable[tuple[str, str]]) -> Array:
        mask = np.ones(len(self), dtype=bool)
        for name, value in values:
            mask &= self.codes[name] == self.domains[name].index(value)
        return mask


def canonical(sample: Sample) -> Sample:
    """Equal rows merged, in an order that looks random and depends only on their values.

    Folds and thinned searches then come out the same for rows in any order, and for their counts.
    """
    if sample.weighting == "counts":
        sample = replace(sample, rows=sample.mass, weights=None)
    named = (sorted(part.items()) for part in (sample.codes, sample.numbers, sample.exempt))
    columns = [column for part in named for _, column in part]
    keys = np.zeros(len(sample), dtype=np.uint64)
    for column in (*columns, sample.weights, sample.clusters):
        if column is not None:
            keys ^= np.add(column, 0.0, dtype=float).view(np.uint64)
            for shift, odd in _MIXING:
                keys ^= keys >> shift
                keys *= odd
    _, places, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return replace(sample.where(places), rows=np.bincount(numbers, sample.rows))
