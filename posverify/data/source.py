"""A table that has been opened once, and can be counted on any of its variables."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from posverify.data import guards
from posverify.data.cells import rows_text, standard, written
from posverify.data.columns import Reader, Scan
from posverify.data.export import write_rows
from posverify.data.levels import Levels, Rules, ambiguous, is_missing
from posverify.data.weights import Weights
from posverify.errors import InputError
from posverify.models.sample import Sample, Weighting
from posverify.models.table import Array, Table, group, tally
from posverify.models.two_point import MANY_VALUES, two_point

Missing = Literal["stop", "drop", "level"]
Flags = Mapping[str, tuple[Sequence[str], Collection[tuple[str, ...]]]]


@dataclass(frozen=True)
class _Pass:
    """One reading of the rows."""

    scan: Scan
    levels: Mapping[str, Levels]
    weights: Weights | None

    @property
    def each(self) -> Array | None:
        return self.weights.each if self.weights else None

    @cached_property
    def positive(self) -> Array:
        return self.weights.each > 0 if self.weights else np.ones(len(self.scan.times), bool)

    def absent(self, names: Iterable[str]) -> Array:
        """A mask of the rows of positive weight that lack one of these variables."""
        absent = np.zeros(len(self.scan.times), bool)
        for name in names:
            if self.levels[name].absent:
                absent |= self.levels[name].lacking
        return absent & self.positive

    def describe_missing(self, names: Iterable[str]) -> str:
        return "; ".join(self.levels[n].describe_missing() for n in names if self.levels[n].absent)

    def share(self, rows: Array) -> str:
        return f"{int(self.scan.times[rows].sum()):,} of {rows_text(int(self.scan.times.sum()))}"


class Source:
    """Made by `open_table`. A column that is never counted never causes an error."""

    def __init__(
        self,
        reader: Reader,
        positions: Mapping[str, int],
        rules: Mapping[str, Rules],
        weights: str | None,
        cluster: int | None,
        missing: Missing,
        notes: Sequence[str],
        keep_stray: bool,
    ) -> None:
        self._reader, self._positions, self.rules = reader, positions, rules
        self.weights, self._cluster, self.missing, self._notes = weights, cluster, missing, notes
        self.nodes = tuple(sorted(name for name in positions if name != weights))
        self._first = {name: self._look(name) for name in self.nodes if reader.large}
        # Reading these would keep every row, so that waits until someone asks.
        later = {name: levels for name, levels in self._first.items() if levels.unbounded}
        self._main = self._latest = self._read([name for name in self.nodes if name not in later])
        self._levels = {**later, **self._main.levels}
        if not keep_stray:
            columns = {reader.header[positions[n]]: x for n, x in self._main.levels.items()}
            guards.check_totals(columns, self._main.scan.times, self._main.each)
        #: The nodes with too many different numbers to be levels, and no other fault in them.
        self.continuous = frozenset(n for n, levels in self._levels.items() if levels.continuous)
        #: Why each node's column cannot be used as it is. Under "drop", missing values are listed
        #: here and yet do not stop `count`.
        self.flawed = {name: levels.flaw for name, levels in self._levels.items() if levels.flaw}
        for name, levels in self._main.levels.items():
            if missing != "level" and levels.absent and self._main.absent([name]).any():
                self.flawed.setdefault(name, levels.describe_missing())

    def count(self, variables: Iterable[str], numeric: Collection[str] = ()) -> Table:
        """The table of these variables. Those in `numeric` are read as numbers, however many.

        One with very many is split between its two ends, which keeps its mean.
        """
        names = sorted(set(variables))
        read = self._pass(names, numeric)
        absent = read.absent(names)
        if self.missing == "stop" and absent.any():
            spelled = any(text for name in names for text in read.levels[name].absent)
            raise InputError(
                f"values are missing in {read.share(absent)}: {read.describe_missing(names)}. "
                "Drop those rows with --missing drop, or keep them as a level with --missing level "
                '(in Python, missing="drop" or "level").'
                + " If such a spelling is a real level, declare it with --domain."
                * spelled
            )
        dropped = absent & (self.missing == "drop")
        kept = read.positive & ~dropped
        if not kept.any():
            raise InputError(f"no row is left: {read.describe_missing(names)}")
        rows = slice(None) if kept.all() else kept
        weights = (read.weights.exact if read.weights else read.scan.times)[rows]
        counted = read.weights.whole if read.weights else True
        split = [n for n in names if n in numeric and _has_many(read.levels[n], rows)][:1]
        domains, columns = {}, [np.zeros((0, len(weights)), np.int8)]
        for name in (name for name in names if name not in split):
            domains[name], codes = self._coded(read.levels[name], name in numeric, dropped)
            columns.append(codes[rows])
        cells = np.vstack(columns).T
        has_zeros = not read.positive.all()
        declared = frozenset(name for name in domains if has_zeros or read.levels[name].stated)
        if split:
            values = read.levels[split[0]].numbers[rows].astype(float)
            table = two_point(domains, cells, weights, split[0], values, counted)
            return replace(table, declared=declared)
        cells, weights = tally(cells, [len(values) for values in domains.values()], weights)
        # Callers compute with the codes, so they are wide unless that would cost gigabytes.
        cells = cells.astype(np.int64 if cells.size < 10**7 else np.int32)
        return Table(domains, cells, weights, declared, counted)

    def sample(self, variables: Iterable[str], numeric: Collection[str] = ()) -> Sample:
        """These variables as arrays over the rows, with the domains that `count` gives them.

        Missing values are marked, never dropped.
        """
        names = sorted(set(variables))
        read = self._pass(names, {*numeric, *self.continuous})
        domains, codes, numbers = {}, {}, {}
        for name in names:
            levels = read.levels[name]
            if not levels.continuous:
                domains[name], codes[name] = self._coded(levels, name in numeric)
            if levels.numeric and (
                levels.continuous or not levels.absent or self.missing != "level"
            ):
                numbers[name] = levels.numbers.astype(float, copy=False)
        each, clusters = read.each, self._clusters(read)
        sample = Sample(domains, codes, numbers, read.scan.times, each, clusters, self.weighting)
        return sample if read.positive.all() else sample.where(read.positive)

    @cached_property
    def weighting(self) -> Weighting | None:
        """What the weights look like, or None if that is ambiguous."""
        read = self._main
        if read.weights is None:
            return "counts"
        if not read.weights.whole:
            return "exact" if abs(read.weights.each @ read.scan.times - 1) <= 1e-6 else None
        read = read if len(read.levels) == len(self.nodes) else self._pass_with(self.nodes)
        keys = [x.numbers if x.many or x.rules.bins else x.codes for x in read.levels.values()]
        keys = [np.unique(key[read.positive], return_inverse=True)[1] for key in keys]
        places, _ = group(np.array(keys).T, [int(key.max()) + 1 for key in keys])
        return "counts" if len(places) == read.scan.times[read.positive].sum() else None

    def notes(self, variables: Iterable[str], numeric: Collection[str] = ()) -> list[str]:
        """What the user should know was done to the data for this count."""
        names = sorted(set(variables))
        read = self._pass(names, numeric)
        notes = [*self._reader.notes, *self._notes]
        for name in names:
            if (column := self._reader.header[self._positions[name]]) != name:
                notes.append(f"{name} was read from the column {column}.")
            notes += read.levels[name].notes()
            if name in numeric and read.levels[name].labelled:
                notes.append(f"{name} has value labels. Its mean is that of the codes.")
        if self.missing != "stop" and (absent := read.absent(names)).any():
            done = f"Dropped {read.share(absent)}"
            if self.missing == "level":
                done = "Kept missing values as the level 'missing'"
            notes.append(f"{done}: {read.describe_missing(names)}.")
        return notes

    def dropped(self, variables: Iterable[str]) -> int:
        """How many rows a count of these variables leaves out."""
        read = self._pass_with(names := sorted(variables))
        return int(read.scan.times[read.absent(names)].sum()) if self.missing == "drop" else 0

    def export_flags(self, path: Path | str, flags: Flags) -> None:
        """Write the user's rows as CSV, in their order, with a column for each flag.

        A flag is 1 where the row's values of its variables are among its settings, else 0; it is
        empty where one of them is missing.
        """
        names = sorted({name for variables, _ in flags.values() for name in variables})
        self._pass(names, self.continuous)
        read = self._read(names, merge=False)
        header, marks = list(self._reader.header), []
        for title, (variables, settings) in flags.items():
            while title in header:
                title += "_"
            header.append(title)
            coded = [self._coded(read.levels[name], False) for name in variables]
            values = (np.array([*domain, None], object)[codes] for domain, codes in coded)
            rows = zip(*values, strict=True) if coded else [()] * len(read.scan.times)
            chosen = set(settings)
            marks.append(["" if None in row else "1" if row in chosen else "0" for row in rows])
        flagged = zip(self._reader.rows(), *marks, strict=True)
        write_rows(Path(path), header, ([*row, *ends] for row, *ends in flagged))

    def _coded(
        self, levels: Levels, numeric: bool, dropped: Array | None = None
    ) -> tuple[tuple[str, ...], Array]:
        """A variable's domain, and each row's position in it or -1."""
        if levels.continuous or (numeric and levels.labelled):
            distinct, codes = np.unique(levels.numbers, return_inverse=True)
            domain = tuple(standard(str(x)) for x in distinct[~np.isnan(distinct)])
            codes[codes == len(domain)] = -1
        else:
            domain, codes = levels.domain, levels.codes
        if dropped is not None and dropped.any() and not levels.stated:
            seen = np.bincount(codes[~dropped] + 1, minlength=len(domain) + 1)[1:] > 0
            domain = tuple(value for value, stays in zip(domain, seen, strict=True) if stays)
            codes = (np.cumsum(seen) - 1).astype(codes.dtype)[codes]
        if self.missing == "level" and levels.absent:
            # Only a declaration makes the missing cells one value with those that say "missing".
            level = "(missing)" if "missing" in domain and not levels.stated else "missing"
            domain = domain if level in domain else (*domain, level)
            codes = np.where(codes < 0, domain.index(level), codes)
        return domain, codes

    def _clusters(self, read: _Pass) -> Array | None:
        if self._cluster is None:
            return None
        column = read.scan.columns[self._cluster].coded()
        texts = [written(cell) for cell in column.cells]
        if (lacking := np.array([*map(is_missing, texts)])[column.codes] & read.positive).any():
            name = self._reader.header[self._cluster]
            raise InputError(f"the cluster {name} is missing in {read.share(lacking)}. Fill it in.")
        units = np.unique(np.array(texts), return_inverse=True)[1][column.codes]
        return np.unique(units, return_inverse=True)[1]

    def _look(self, name: str) -> Levels:
        column = self._reader.first(self._positions[name])
        times = np.ones(len(column.codes if column.numbers is None else column.numbers), np.int64)
        return Levels(name, column, times, self.rules[name], weighted=True)

    def _read(self, names: Sequence[str], merge: bool = True) -> _Pass:
        rules = {name: self.rules[name] for name in names}
        many = [x for name, x in self._first.items() if name in rules and x.many and not x.doubt]
        for levels in many:  # The first rows settle the mark, so a late `1,5` is refused.
            rules[levels.name] = replace(levels.rules, decimal=levels.decimal)
        floats = {self._positions[levels.name]: levels.decimal for levels in many}
        wanted = {self._positions[name] for name in (*names, self.weights) if name is not None}
        wanted.update([] if self._cluster is None else [self._cluster])
        scan = self._reader.scan(sorted(wanted), floats, merge)
        if not scan.times.sum():
            raise InputError("the table has no rows")
        weighted = self.weights is not None
        found = {
            n: Levels(n, scan.columns[self._positions[n]], scan.times, rules[n], weighted)
            for n in names
        }
        if (name := self.weights) is None:
            return _Pass(scan, found, None)
        given = scan.columns[self._positions[name]]
        return _Pass(scan, found, Weights(name, given, scan.times, self.rules[name]))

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


def _has_many(levels: Levels, rows: Array | slice) -> bool:
    if not levels.continuous or np.isnan(numbers := levels.numbers[rows]).any():
        return False
    return any(len(np.unique(part)) > MANY_VALUES for part in (numbers[:1000], numbers))


def _require_usable(columns: Iterable[Levels], numeric: Collection[str]) -> None:
    flaws = []
    for levels in columns:
        if levels.name in numeric and levels.doubt:
            flaws.append(ambiguous(levels.name, levels.doubt))
        elif levels.flaw and not (levels.continuous and levels.name in numeric):
            flaws.append(levels.flaw)
    if flaws:
        raise InputError("\n".join(flaws[:10]))
