"""A table as arrays over its rows, for what needs more than counts: groups, models, intervals."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Literal

import numpy as np

from posverify.models.table import Array, Table, tally
from posverify.models.two_point import MANY_VALUES, two_point

Weighting = Literal["counts", "survey", "exact"]


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of positive weight. Rows that agree in everything here, weight too, may be merged."""

    #: The values of each discrete or binned variable.
    domains: Mapping[str, tuple[str, ...]]
    #: For those variables, positions in `domains`, in a signed type. A missing value is -1.
    codes: Mapping[str, Array]
    #: Floats for each numeric variable, be it discrete, binned or continuous. Missing is NaN.
    numbers: Mapping[str, Array]
    #: How many rows of the user's table each row here stands for. Whole, unless it was split.
    rows: Array
    #: The weight of each one of those rows, as given. None if no weights were named.
    weights: Array | None = None
    #: Sampling units, numbered from 0.
    clusters: Array | None = None
    #: What the weights look like; None if that is ambiguous. Rows with no weights are counts.
    weighting: Weighting | None = "counts"
    #: For counting: the total weight of each row here, all scaled alike to whole numbers.
    exact: Array | None = None
    #: What one person weighs on that scale, if the weights are people.
    person: int | None = 1
    #: The variables whose domains the user stated.
    declared: frozenset[str] = frozenset()
    #: For a treatment, a mask of the rows to which it does not apply, such as those of the dead.
    exempt: Mapping[str, Array] = field(default_factory=dict)
    #: The variables that lost recorded values to a constant, each with any numbers that it lost.
    set_aside: Mapping[str, Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def mass(self) -> Array:
        """The total weight of each row here."""
        return self.rows if self.weights is None else self.rows * self.weights

    @cached_property
    def people(self) -> Array:
        """How many people each row here holds. Only counts make a weight into people."""
        return np.asarray(self.mass if self.weighting == "counts" else self.rows, dtype=float)

    @cached_property
    def shares(self) -> Array:
        """The part of the population that each row here stands for."""
        mass = np.asarray(self.mass, dtype=float)
        return np.asarray(mass / mass.sum())

    def columns(self, names: Collection[str]) -> Array:
        """The codes of these variables, side by side."""
        return np.vstack([np.zeros((0, len(self)), np.int8), *(self.codes[n] for n in names)]).T

    def missing(self, name: str) -> Array:
        """A mask of the rows that lack this variable."""
        absent: Array = self.codes[name] < 0 if name in self.codes else np.isnan(self.numbers[name])
        return absent

    def lacking(self, names: Iterable[str]) -> Array:
        """A mask of the rows that lack any of these variables."""
        absent = np.zeros(len(self), bool)
        for name in names:
            absent |= self.missing(name)
        return absent

    def having(self, name: str, value: str) -> Array:
        rows: Array = self.codes[name] == self.domains[name].index(value)
        return rows

    def with_codes(self, name: str, domain: tuple[str, ...], codes: Array) -> Sample:
        domains = {**self.domains, name: domain}
        return replace(self, domains=domains, codes={**self.codes, name: codes})

    def complete(self, names: Sequence[str]) -> Sample:
        """The rows that have all these variables, and the values that they show or are declared."""
        sample = self.where(~self.lacking(names))
        for name in (sample.domains.keys() & names) - self.declared - self.set_aside.keys():
            codes, domain = sample.codes[name], sample.domains[name]
            seen = np.bincount(codes, minlength=len(domain)) > 0
            kept = tuple(value for value, stays in zip(domain, seen, strict=True) if stays)
            sample = sample.with_codes(name, kept, (np.cumsum(seen) - 1).astype(codes.dtype)[codes])
        return sample

    def with_missing_level(self, name: str) -> Sample:
        codes, domain = self.codes[name], self.domains[name]
        # Only a declaration makes the missing cells one value with those that say "missing".
        level = "(missing)" if "missing" in domain and name not in self.declared else "missing"
        domain = domain if level in domain else (*domain, level)
        sample = self.with_codes(name, domain, np.where(codes < 0, domain.index(level), codes))
        return replace(sample, numbers={n: x for n, x in self.numbers.items() if n != name})

    def _ever_seen(self, name: str) -> Array:
        """A variable's numbers, and then those set aside, which still show what it can be."""
        own = self.numbers[name]
        return np.concatenate([own, self.set_aside[name]]) if name in self.set_aside else own

    def by_number(self, name: str) -> Sample:
        """The sample in which a variable's values are its numbers."""
        distinct, codes = np.unique(self._ever_seen(name), return_inverse=True)
        codes = codes[: len(self)]
        distinct = distinct[~np.isnan(distinct)].tolist()
        domain = tuple(f"{Decimal(repr(x + 0.0)).normalize():f}" for x in distinct)
        return self.with_codes(name, domain, np.where(codes < len(domain), codes, -1))

    def table(self, names: Sequence[str]) -> Table:
        """The counts of complete rows. A variable of many numbers is split between its ends."""
        assert self.exact is not None
        sample, split = self, None
        for name in (name for name in names if name not in self.codes):
            parts = (seen := self._ever_seen(name))[:1000], seen
            if split is None and any(len(np.unique(part)) > MANY_VALUES for part in parts):
                split = name
            else:
                sample = sample.by_number(name)
        domains = {name: sample.domains[name] for name in names if name != split}
        cells = sample.columns(domains)
        declared = self.declared.intersection(domains)
        if split:
            ends = float((seen := self._ever_seen(split)).min()), float(seen.max())
            table = two_point(domains, cells, self.exact, split, self.numbers[split], ends)
            person = self.person and table.person and self.person * table.person
            return replace(table, declared=declared, person=person)
        cells, weights = tally(cells, [len(values) for values in domains.values()], self.exact)
        # Callers compute with the codes, so they are wide unless that would cost gigabytes.
        cells = cells.astype(np.int64 if cells.size < 10**7 else np.int32)
        counted = self.person == 1
        return Table(domains, cells, weights, declared, counted, None if counted else self.person)

    def where(self, kept: Array) -> Sample:
        """The sample of the rows that a mask or a list of positions picks."""
        return replace(
            self,
            codes={name: column[kept] for name, column in self.codes.items()},
            numbers={name: column[kept] for name, column in self.numbers.items()},
            rows=self.rows[kept],
            weights=None if self.weights is None else self.weights[kept],
            clusters=None if self.clusters is None else self.clusters[kept],
            exact=None if self.exact is None else self.exact[kept],
            exempt={name: rows[kept] for name, rows in self.exempt.items()},
        )
