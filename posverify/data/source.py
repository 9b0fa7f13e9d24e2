"""A table that has been read once, and can be counted on any of its variables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from posverify.data import export, guards
from posverify.data.cells import is_number, natural_order, rows_text
from posverify.data.columns import Reader, Scan
from posverify.data.levels import MISSING_LEVEL, Levels, Rules
from posverify.data.weights import read_weights
from posverify.errors import InputError
from posverify.models.sample import Sample, Weighting
from posverify.models.table import Array, Table, tally

Missing = Literal["stop", "drop", "level"]


@dataclass(frozen=True)
class _Counted:
    """One pass over the rows."""

    scan: Scan
    levels: Mapping[str, Levels]
    #: The total weight of each of the scan's rows.
    weights: Array
    whole: bool


class Source:
    """Made by `open_table`. A column that is never counted never causes an error."""

    def __init__(
        self,
        reader: Reader,
        positions: Mapping[str, int],
        rules: Mapping[str, Rules],
        weights: str | None,
        missing: Missing,
        notes: Sequence[str],
        keep_stray: bool,
        cluster: int | None,
    ) -> None:
        self._cluster = cluster
        self._reader, self._positions, self._rules = reader, positions, rules
        self._weights, self._missing = weights, missing
        self.nodes = tuple(sorted(name for name in positions if name != weights))
        samples = {name: self._sample(name) for name in self.nodes if reader.large}
        # Counting these would keep nearly every row, so that waits until someone asks.
        deferred = {name: levels for name, levels in samples.items() if levels and levels.unbounded}
        self._main = self._scan([name for name in self.nodes if name not in deferred])
        self._exact: dict[frozenset[str], _Counted] = {}
        self._levels = {**deferred, **self._main.levels}
        self._notes = [*reader.notes, *notes]
        if not keep_stray:
            columns = {positions[name]: levels for name, levels in self._main.levels.items()}
            totals = None if weights is None else self._main.weights
            guards.check_totals(self._main.scan, columns, reader.header, totals)
        #: The nodes with too many different numbers to be levels, and no other fault in them.
        self.continuous = frozenset(n for n, levels in self._levels.items() if levels.continuous)
        #: Why each node's column cannot be used as it is. Under "drop", missing values are listed
        #: here and yet do not stop `count`.
        self.flawed: Mapping[str, str] = {
            name: reason for name in self.nodes if (reason := self._reason(name))
        }

    def count(self, variables: Iterable[str], numeric: Collection[str] = ()) -> Table:
        """The table of these variables. Continuous ones in `numeric` keep every distinct number."""
        names = sorted(set(variables))
        counted = self._counted(names, numeric)
        absent = self._absent(counted, names)
        if absent is not None and self._missing == "stop":
            raise InputError(self._explain_missing(counted, names, absent))
        kept = counted.weights > 0
        has_zeros = not kept.all()
        if absent is not None and self._missing == "drop":
            kept &= ~absent
            if not kept.any():
                raise InputError(f"no row is left: {self._list_missing(counted, names)}")
        rows = slice(None) if kept.all() else kept
        domains, columns = {}, []
        for name in names:
            levels, codes = counted.levels[name], counted.scan.columns[self._positions[name]].codes
            domains[name] = self._domain(counted, name, absent)
            places = {value: place for place, value in enumerate(domains[name])}
            recode = [places.get(MISSING_LEVEL if v is None else v, 0) for v in levels.labels]
            columns.append(np.array(recode, np.min_scalar_type(-len(places))).take(codes[rows]))
        weights = counted.weights[rows]
        cells = np.array(columns).T if columns else np.zeros((len(weights), 0), np.int8)
        cells, weights = tally(cells, [len(values) for values in domains.values()], weights)
        declared = frozenset(name for name in names if has_zeros or counted.levels[name].stated)
        # Callers compute with the codes, so they are wide unless that would cost gigabytes.
        cells = cells.astype(np.int64 if cells.size < 10**7 else np.int32)
        return Table(domains, cells, weights, declared, counted.whole)

    def sample(self, variables: Iterable[str]) -> Sample:
        """These variables as arrays over the rows. Missing values are marked, never dropped."""
        names = sorted(set(variables))
        _require_usable([self._levels[name] for name in names], names)
        others = [self._positions.get(self._weights or ""), self._cluster]
        wanted = {*(self._positions[name] for name in names), *(p for p in others if p is not None)}
        scan = self._reader.scan(sorted(wanted), {})
        domains, codes, numbers = {}, {}, {}
        for name in [*names, *([] if self._weights is None else [self._weights])]:
            position, rules = self._positions[name], self._rules[name]
            column, rows = scan.columns[position], scan.rows_holding(position)
            plain = Levels(name, column.values, rows, replace(rules, bins=None), True)
            if name == self._weights:
                from posverify.data.cells import fraction

                given = [float(fraction(label or "0") or 0) for label in plain.labels]
                numbers[name] = np.array(given)[column.codes]
                continue
            if all(map(is_number, plain.rows)):
                numbers[name] = np.array([float(x or "nan") for x in plain.labels])[column.codes]
            if name not in self.continuous:
                levels = Levels(name, column.values, rows, rules, True)
                domains[name] = levels.stated or natural_order(levels.rows)
                blank = -1
                if self._missing == "level" and levels.absent:
                    domains[name] = tuple(dict.fromkeys((*domains[name], MISSING_LEVEL)))
                    blank = domains[name].index(MISSING_LEVEL)
                    numbers.pop(name, None)
                places = {value: place for place, value in enumerate(domains[name])}
                recode = [blank if label is None else places[label] for label in levels.labels]
                codes[name] = np.array(recode, np.int32)[column.codes]
        weights = None if self._weights is None else numbers.pop(self._weights)
        clusters = None if self._cluster is None else scan.columns[self._cluster].codes
        sample = Sample(domains, codes, numbers, scan.times, weights, clusters, self.weighting)
        return sample if weights is None else sample.where(weights > 0)

    @property
    def weighting(self) -> Weighting | None:
        """What the weights look like, or None if that is ambiguous."""
        if self._weights is None:
            return "counts"
        if not self._main.whole:
            return "exact"
        return "counts" if self._main.scan.times.max() == 1 else None

    def notes(self, variables: Iterable[str], numeric: Collection[str] = ()) -> list[str]:
        """What the user should know was done to the data for this count."""
        names = sorted(set(variables))
        counted = self._counted(names, numeric)
        notes = list(self._notes)
        for name in names:
            if (column := self._reader.header[self._positions[name]]) != name:
                notes.append(f"{name} was read from the column {column}.")
            notes += counted.levels[name].notes()
        if (absent := self._absent(counted, names)) is not None and self._missing != "stop":
            some, every = int(counted.scan.times[absent].sum()), int(counted.scan.times.sum())
            done = f"Dropped {some:,} of {rows_text(every)}"
            if self._missing == "level":
                done = f"Kept missing values as the level '{MISSING_LEVEL}'"
            notes.append(f"{done}: {self._list_missing(counted, names)}.")
        return notes

    def export_flags(self, path: Path | str, flags: export.Flags) -> None:
        """Write the user's rows as CSV, in their order, with a column for each flag.

        A flag is 1 where the row's values of its variables are among its settings, else 0; it is
        empty where one of them is missing.
        """
        names = sorted({name for variables, _ in flags.values() for name in variables})
        levels = self._counted(names, numeric=names).levels
        columns = {name: (self._positions[name], levels[name]) for name in names}
        blank = MISSING_LEVEL if self._missing == "level" else None
        export.write_flags(Path(path), self._reader, columns, flags, blank)

    def _sample(self, name: str) -> Levels | None:
        if self._rules[name].domain or self._rules[name].bins:
            return None
        column = self._reader.sample(self._positions[name])
        rows = np.bincount(column.codes, minlength=len(column.values)).tolist()
        return Levels(name, column.values, rows, self._rules[name], weighted=True)

    def _scan(self, names: Sequence[str]) -> _Counted:
        weighted = self._weights is not None
        wanted = [*names, *([] if self._weights is None else [self._weights])]
        bins = {
            self._positions[name]: cuts
            for name in names
            if (cuts := self._rules[name].bins) and self._has_plain_numbers(name)
        }
        scan = self._reader.scan([self._positions[name] for name in wanted], bins)
        if not scan.times.sum():
            raise InputError("the table has no rows")
        levels = {}
        for name in names:
            position = self._positions[name]
            values, rows = scan.columns[position].values, scan.rows_holding(position)
            rules = self._rules[name]
            if position in bins:
                # The stand-ins have decimal points, so a late `1,5` is refused, not misread.
                rules = Rules(bins=rules.bins, decimal=".")
            levels[name] = Levels(name, values, rows, rules, weighted)
        if self._weights is None:
            return _Counted(scan, levels, scan.times, whole=True)
        position = self._positions[self._weights]
        column, rules = scan.columns[position], self._rules[self._weights]
        each, whole = read_weights(self._weights, column.values, scan.rows_holding(position), rules)
        return _Counted(scan, levels, each[column.codes] * scan.times.astype(each.dtype), whole)

    def _has_plain_numbers(self, name: str) -> bool:
        """Whether a reader may bin this column itself, reading its numbers in the usual way."""
        if not self._reader.large:
            return False
        return self._rules[name].mark(self._reader.sample(self._positions[name]).values) == (
            ".",
            None,
        )

    def _counted(self, names: Sequence[str], numeric: Collection[str]) -> _Counted:
        """A pass that holds these variables, once sure that they can be used."""
        if unknown := [name for name in names if name not in self._levels]:
            raise InputError(f"{unknown[0]} is not among the table's variables")
        _require_usable([self._levels[name] for name in names], numeric)
        if all(name in self._main.levels for name in names):
            return self._main
        if (key := frozenset(names)) not in self._exact:
            self._exact = {key: self._scan(names)}
        _require_usable(self._exact[key].levels.values(), numeric)
        return self._exact[key]

    def _absent(self, counted: _Counted, names: Sequence[str]) -> Array | None:
        """Which rows of positive weight lack one of these variables; `None` if none does."""
        absent = None
        for name in names:
            if counted.levels[name].absent:
                blank = np.array([label is None for label in counted.levels[name].labels])
                rows = blank[counted.scan.columns[self._positions[name]].codes]
                absent = (rows if absent is None else rows | absent) & (counted.weights > 0)
        return absent if absent is not None and absent.any() else None

    def _domain(self, counted: _Counted, name: str, absent: Array | None) -> tuple[str, ...]:
        levels = counted.levels[name]
        values: Collection[str] = levels.rows
        if absent is not None and self._missing == "drop":
            codes = np.unique(counted.scan.columns[self._positions[name]].codes[~absent])
            values = {value for code in codes.tolist() if (value := levels.labels[code])}
        domain = levels.stated or natural_order(values)
        if self._missing == "level" and levels.absent and MISSING_LEVEL not in domain:
            return (*domain, MISSING_LEVEL)
        return domain

    def _reason(self, name: str) -> str | None:
        if self._levels[name].flaw or self._missing == "level":
            return self._levels[name].flaw
        absent = self._absent(self._main, [name])
        return None if absent is None else self._levels[name].describe_missing()

    def _list_missing(self, counted: _Counted, names: Sequence[str]) -> str:
        lacking = [counted.levels[name] for name in names if counted.levels[name].absent]
        return "; ".join(levels.describe_missing() for levels in lacking)

    def _explain_missing(self, counted: _Counted, names: Sequence[str], absent: Array) -> str:
        some, every = int(counted.scan.times[absent].sum()), int(counted.scan.times.sum())
        spelled = any(text for name in names for text in counted.levels[name].absent)
        return (
            f"values are missing in {some:,} of {rows_text(every)}: "
            f"{self._list_missing(counted, names)}. Drop those rows with --missing drop, or keep "
            'them as a level with --missing level (in Python, missing="drop" or "level").'
            + " If such a spelling is a real level, declare it with --domain."
            * spelled
        )


def _require_usable(columns: Iterable[Levels], numeric: Collection[str]) -> None:
    flaws = [c.flaw for c in columns if c.flaw and not (c.continuous and c.name in numeric)]
    if flaws:
        raise InputError("\n".join(flaws[:10]))
