"""A table that has been opened once, and can be counted on any of its variables."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from posverify.data import guards
from posverify.data.cells import rows_text, written
from posverify.data.columns import Scan
from posverify.data.frames import Frame
from posverify.data.levels import Levels, Rules, ambiguous, is_missing
from posverify.data.weights import Weights
from posverify.errors import InputError
from posverify.models.sample import Sample, Weighting
from posverify.models.table import Array, Table, group

Missing = Literal["stop", "drop", "level", "bound"]


class _Pass(NamedTuple):
    """One reading of the rows."""

    scan: Scan
    levels: Mapping[str, Levels]
    weights: Weights


class Source:
    """Made by `open_table`. A column that is never counted never causes an error."""

    def __init__(
        self,
        frame: Frame,
        positions: Mapping[str, int],
        rules: Mapping[str, Rules],
        weights: str | None,
        cluster: int | None,
        missing: Missing,
        notes: Sequence[str],
        keep_stray: bool,
    ) -> None:
        self.frame, self._positions, self.rules = frame, positions, rules
        self.weights, self._cluster, self.missing, self._notes = weights, cluster, missing, notes
        self.nodes = tuple(sorted(name for name in positions if name != weights))
        self._first = {name: self._look(name) for name in self.nodes if frame.large}
        # Reading these would keep every row, so that waits until someone asks.
        later = {name: levels for name, levels in self._first.items() if levels.unbounded}
        self._main = self._latest = self._read([name for name in self.nodes if name not in later])
        self._levels = {**later, **self._main.levels}
        if not keep_stray:
            columns = {frame.header[positions[n]]: x for n, x in self._main.levels.items()}
            guards.check_totals(columns, self._main.scan.times, self._main.weights.each)
        #: The nodes with too many different numbers to be levels, and no other fault in them.
        self.continuous = frozenset(n for n, levels in self._levels.items() if levels.continuous)
        #: Why each node's column cannot be used as it is. Under "drop", missing values are listed
        #: here and yet do not stop `count`.
        self.flawed = {name: levels.flaw for name, levels in self._levels.items() if levels.flaw}
        #: The nodes that cannot be used even as numbers.
        self.unusable = self.flawed.keys() - self.continuous
        for name, levels in self._main.levels.items() if missing != "level" else ():
            if levels.absent and levels.lacking[self._main.weights.positive].any():
                self.flawed.setdefault(name, levels.describe_missing(levels.absent.total()))

    def count(self, variables: Iterable[str], numeric: Collection[str] = ()) -> Table:
        """The table of these variables. Those in `numeric` are read as numbers, however many."""
        names = sorted(set(variables))
        sample = self.arrays(names, numeric, counting=True)
        return self.complete(sample, names).table(names)

    def sample(self, variables: Iterable[str], numeric: Collection[str] = ()) -> Sample:
        """These variables as arrays over the rows. Missing values are marked, never dropped."""
        sample = self.arrays(sorted(set(variables)), numeric, counting=False)
        return self._with_levels(sample, sample.codes)

    def arrays(self, names: Sequence[str], numeric: Collection[str], counting: bool) -> Sample:
        """The rows as they are, with what either a count or an estimate needs."""
        read = self._pass(names, numeric if counting else {*numeric, *self.continuous})
        sample = self._as_sample(read, names, numeric if counting else names)
        if counting:
            sample = replace(sample, exact=read.weights.exact)
        else:
            sample = replace(sample, clusters=self._clusters(read), weighting=self.weighting)
        for name in sample.codes.keys() & numeric:
            sample = sample.by_number(name) if read.levels[name].labelled else sample
        return sample if read.weights.positive.all() else sample.where(read.weights.positive)

    def in_order(self, names: Sequence[str]) -> Sample:
        """These variables in each of the frame's rows, those of weight 0 too."""
        return self._with_levels(
            self._as_sample(self._read(names, merge=False), names, names), names
        )

    def _as_sample(self, read: _Pass, names: Sequence[str], numeric: Collection[str]) -> Sample:
        columns = {name: read.levels[name] for name in names}
        discrete = {name: levels for name, levels in columns.items() if not levels.continuous}
        numbers = {name: x.numbers for name, x in columns.items() if x.numeric and name in numeric}
        has_zeros = not read.weights.positive.all()
        return Sample(
            {name: levels.domain for name, levels in discrete.items()},
            {name: levels.codes for name, levels in discrete.items()},
            {name: column.astype(float, copy=False) for name, column in numbers.items()},
            read.scan.times,
            read.weights.each,
            person=1 if read.weights.whole and self.weighting == "counts" else None,
            declared=frozenset(name for name, x in discrete.items() if x.stated or has_zeros),
        )

    def complete(self, sample: Sample, names: Sequence[str]) -> Sample:
        """The rows with no missing value, by the user's choice."""
        sample = self._with_levels(sample, names)
        if not (absent := sample.lacking(names)).any():
            return sample
        if self.missing == "drop" and not absent.all():
            return sample.complete(names)
        advice = "No row is complete." if absent.all() else self.advice(names)
        raise InputError(f"values are missing in {self.describe_missing(sample, names)} {advice}")

    @property
    def as_recorded(self) -> Source:
        """The table before any value was filled in."""
        return self

    def _with_levels(self, sample: Sample, names: Iterable[str]) -> Sample:
        for name in sample.codes.keys() & names if self.missing == "level" else ():
            if sample.missing(name).any():
                sample = sample.with_missing_level(name)
        return sample

    def describe_missing(self, sample: Sample, names: Sequence[str]) -> str:
        rows = {name: round(sample.rows[sample.missing(name)].sum()) for name in names}
        levels = self.columns(lacking := [name for name in names if rows[name]])
        each = "; ".join(levels[name].describe_missing(rows[name]) for name in lacking)
        return f"{_share(sample.rows, sample.lacking(names))}: {each}."

    def advice(self, names: Sequence[str]) -> str:
        spelled = any(x.absent.keys() - {""} for x in self.columns(names).values() if not x.numeric)
        return (
            "Drop those rows with --missing drop, or keep them as a level with --missing level "
            '(in Python, missing="drop" or "level").'
        ) + " If such a spelling is a real level, declare it with --domain." * spelled

    def columns(self, names: Sequence[str]) -> dict[str, Levels]:
        levels = self._pass_with(own := [name for name in names if name in self._levels]).levels
        return {name: levels[name] for name in own}

    @cached_property
    def weighting(self) -> Weighting | None:
        """What the weights look like, or None if that is ambiguous."""
        read = self._main
        if read.weights.each is None:
            return "counts"
        if not read.weights.whole:
            return "exact" if abs(read.weights.each @ read.scan.times - 1) <= 1e-6 else None
        read = self._pass_with(self.nodes)
        keys = [x.keys[read.weights.positive] for x in read.levels.values()]
        places, _ = group(np.array(keys).T, [int(key.max()) + 1 for key in keys])
        return "counts" if len(places) == read.scan.times[read.weights.positive].sum() else None

    def notes(self, variables: Iterable[str], numeric: Collection[str] = ()) -> list[str]:
        """What the user should know was done to the data for this count."""
        names = sorted(set(variables))
        notes = [*self.frame.notes, *self._notes]
        for name, levels in self.columns(names).items():
            if (column := self.frame.header[self._positions[name]]) != name:
                notes.append(f"{name} was read from the column {column}.")
            notes += levels.notes(name in numeric)
        if done := {"drop": "Dropped", "level": "Kept 'missing' as a level in"}.get(self.missing):
            sample = self.arrays(names, numeric, counting=False)
            if sample.lacking(names).any():
                notes.append(f"{done} {self.describe_missing(sample, names)}")
        return notes

    def dropped(self, variables: Iterable[str]) -> int:
        """How many rows a count of these variables leaves out."""
        if self.missing != "drop":
            return 0
        sample = self.sample(names := sorted(variables))
        return round(float(sample.rows[sample.lacking(names)].sum()))

    def _clusters(self, read: _Pass) -> Array | None:
        if self._cluster is None:
            return None
        column = read.scan.columns[self._cluster].coded()
        texts = [written(cell) for cell in column.cells]
        lacking = np.array([*map(is_missing, texts)])[column.codes] & read.weights.positive
        if lacking.any():
            name = self.frame.header[self._cluster]
            raise InputError(
                f"the cluster {name} is missing in {_share(read.scan.times, lacking)}. Fill it in."
            )
        units = np.unique(np.array(texts), return_inverse=True)[1][column.codes]
        return np.unique(units, return_inverse=True)[1]

    def _look(self, name: str) -> Levels:
        column = self.frame.first(self._positions[name])
        return Levels(name, column, np.ones(len(column), np.int64), self.rules[name], weighted=True)

    def _read(self, names: Sequence[str], merge: bool = True) -> _Pass:
        rules = {name: self.rules[name] for name in names}
        many = [x for name, x in self._first.items() if name in rules and x.many and x.settled]
        for levels in many:  # So a late number with the other mark is refused.
            rules[levels.name] = replace(levels.rules, decimal=levels.decimal)
        floats = {self._positions[levels.name]: levels.decimal for levels in many}
        wanted = {self._positions[name] for name in (*names, self.weights) if name is not None}
        wanted.update([] if self._cluster is None else [self._cluster])
        scan = self.frame.scan(sorted(wanted), floats, merge)
        if not scan.times.sum():
            raise InputError("the table has no rows")
        weighted = self.weights is not None
        found = {
            n: Levels(n, scan.columns[self._positions[n]], scan.times, rules[n], weighted)
            for n in names
        }
        name = self.weights or ""
        given = scan.columns.get(self._positions.get(name, -1))
        return _Pass(scan, found, Weights(name, given, scan.times, self.rules.get(name, Rules())))

    def _pass_with(self, names: Sequence[str]) -> _Pass:
        for read in (self._main, self._latest):
            if all(name in read.levels for name in names):
                return read
        self._latest = self._read(sorted({*names, *self._latest.levels}))
        return self._latest

    def _pass(self, names: Sequence[str], numeric: Collection[str]) -> _Pass:
        """A pass that holds these variables, once sure that they can be used."""
        if unknown := [name for name in names if name not in self._levels]:
            raise InputError(f"{unknown[0]} is not among the table's variables")
        _require_usable([self._levels[name] for name in names], numeric)
        read = self._pass_with(names)
        _require_usable([read.levels[name] for name in names], numeric)
        return read


def _share(times: Array, rows: Array) -> str:
    return f"{round(times[rows].sum()):,} of {rows_text(round(times.sum()))}"


def _require_usable(columns: Iterable[Levels], numeric: Collection[str]) -> None:
    flaws = []
    for levels in columns:
        if levels.name in numeric and levels.doubt:
            flaws.append(ambiguous(levels.name, levels.doubt))
        elif levels.flaw and not (levels.continuous and levels.name in numeric):
            flaws.append(levels.flaw)
    if flaws:
        raise InputError("\n".join(flaws[:10]))
