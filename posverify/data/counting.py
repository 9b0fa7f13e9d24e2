"""Counting the rows of files of any size with DuckDB."""

import glob
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from posverify.data.bins import Bins
from posverify.data.columns import (
    LAST_ROWS,
    SAMPLE_ROWS,
    Column,
    Reader,
    Row,
    Scan,
    encode_list,
    sample_rows,
    unpack,
)
from posverify.errors import InputError
from posverify.models.table import Array

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

#: Past this, DuckDB keeps its groups on disk.
MEMORY_LIMIT = "1GB"
_FEW = 16
_GLUE = "chr(31)"


class Unreadable(InputError):
    """DuckDB cannot read the file."""


class Scratch:
    """A temporary folder, made when first needed, that goes when this object does."""

    @cached_property
    def folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix="posverify-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)


@dataclass(frozen=True)
class Relation:
    """SQL for a file's rows, with columns c0, c1 and so on. None of the user's names are in it."""

    sql: str
    width: int
    is_text: bool


def csv_relation(path: Path, width: int, separator: str, skipped: int, packed: bool) -> Relation:
    columns = ", ".join(f"'c{position}': 'VARCHAR'" for position in range(width))
    sql = (
        f"read_csv({_path(path)}, columns={{{columns}}}, auto_detect=false, header=false, "
        f"delim={_text(separator)}, quote='\"', escape='\"', skip={skipped}, strict_mode=true, "
        f"hive_partitioning=false, compression='{'gzip' if packed else 'none'}')"
    )
    return Relation(sql, width, is_text=True)


def count_rows(
    relation: Relation, positions: Sequence[int], bins: Mapping[int, Bins], scratch: Scratch
) -> Scan:
    """The distinct rows of these columns, and how often each occurs.

    Grouping by many texts is slow, so the columns whose first rows show few levels are packed into
    one number. A row with any other value in them carries their texts instead.
    """
    with _connect(scratch) as database:
        known = _few_levels(database, relation, [p for p in positions if p not in bins])
        plain = [position for position in positions if position not in known]
        floats = [f"TRY_CAST(c{p}::VARCHAR AS DOUBLE) AS x{p}" for p in plain if p in bins]
        texts = "".join(f"replace(c{position}, {_GLUE}, ' '), {_GLUE}, " for position in known)
        chosen = [f"{_binned(p, bins[p])} AS b{p}" if p in bins else f"c{p} AS b{p}" for p in plain]
        chosen += ["packed", f"CASE WHEN packed IS NULL THEN concat({texts}'') END AS texts"]
        database.execute(
            f"CREATE TEMP TABLE counts AS SELECT {', '.join(chosen)}, count(*) AS times FROM "
            f"(SELECT {', '.join(['*', *floats])}, {_packed(known)} AS packed FROM {relation.sql}) "
            "GROUP BY ALL"
        )
        cells = {position: f"b{position}" for position in plain}
        usual, arrays = _encode(database, cells, "packed IS NOT NULL")
        usual |= unpack(arrays["packed"], known)
        cells |= {p: f"split_part(texts, {_GLUE}, {n})" for n, p in enumerate(known, 1)}
        others, more = _encode(database, cells, "packed IS NULL")
        columns = {position: usual[position].followed_by(others[position]) for position in cells}
        scan = Scan(columns, np.concatenate([arrays["times"], more["times"]]))
        return _without_empty_rows(database, relation, scan) if relation.is_text else scan


def _few_levels(
    database: "DuckDBPyConnection", relation: Relation, positions: Sequence[int]
) -> dict[int, list[str]]:
    if not relation.is_text or not positions:
        return {}
    lists = ", ".join(f"list_sort(list(DISTINCT coalesce(c{p}, '')))" for p in positions)
    found = _fetch_one(database, f"SELECT {lists} FROM (FROM {relation.sql} LIMIT {SAMPLE_ROWS})")
    known, span = {}, 1
    for position, levels in zip(positions, found, strict=True):
        if levels and len(levels) <= _FEW and span * len(levels) < 2**62:
            known[position] = levels
            span *= len(levels)
    return known


def _packed(known: Mapping[int, Sequence[str]]) -> str:
    """SQL for the number that `unpack` reads; null if a cell is none of its column's levels."""
    terms, step = [], 1
    for position, levels in reversed(list(known.items())):
        cell = f"coalesce(c{position}, '')" if "" in levels else f"c{position}"
        cases = (f"WHEN {_text(level)} THEN {n * step}::BIGINT" for n, level in enumerate(levels))
        terms.append(f"CASE {cell} {' '.join(cases)} END")
        step *= len(levels)
    return " + ".join(terms) or "0"


def _encode(
    database: "DuckDBPyConnection", cells: Mapping[int, str], where: str
) -> tuple[dict[int, Column], dict[str, Array]]:
    """Some of the counted rows, with each of these SQL expressions as a column."""
    values, chosen = {}, ["packed", "times"]
    if _fetch_one(database, f"SELECT 1 FROM counts WHERE {where} LIMIT 1"):
        for position, cell in cells.items():
            text, kind = f"coalesce({cell}::VARCHAR, '')", f"values_{position}"
            distinct = f"SELECT DISTINCT {text} FROM counts WHERE {where} ORDER BY 1"
            database.execute(f"CREATE OR REPLACE TYPE {kind} AS ENUM ({distinct})")
            values[position] = _fetch_one(database, f"SELECT enum_range(NULL::{kind})")[0]
            chosen.append(f"enum_code({text}::{kind}) AS code_{position}")
    found = database.execute(f"SELECT {', '.join(chosen)} FROM counts WHERE {where}").fetchnumpy()
    arrays = {name: np.asarray(array) for name, array in found.items()}
    none = np.zeros(0, np.uint8)
    return {p: Column(values.get(p, ()), arrays.get(f"code_{p}", none)) for p in cells}, arrays


def _without_empty_rows(database: "DuckDBPyConnection", relation: Relation, scan: Scan) -> Scan:
    """Tell rows of bare separators from rows that only lack the counted columns."""
    blank = np.ones(len(scan.times), bool)
    for column in scan.columns.values():
        blank &= np.array([not str(cell).strip() for cell in column.values], bool)[column.codes]
    if not scan.columns or not blank.any():
        return scan
    everything = ", ".join(f"c{position}" for position in range(relation.width))
    query = f"SELECT count(*) FROM {relation.sql} WHERE trim(concat({everything}), ' \t') = ''"
    lacking = scan.times[blank].sum() - _fetch_one(database, query)[0]
    times = np.where(blank, 0, scan.times)
    times[blank.argmax()] = lacking
    kept = times > 0
    return Scan({p: Column(c.values, c.codes[kept]) for p, c in scan.columns.items()}, times[kept])


def fetch(relation: Relation, limit: int | None = None, offset: int = 0) -> Iterator[Row]:
    """Rows in their order, as text."""
    with _connect() as database:
        part = "" if limit is None else f"LIMIT {limit} OFFSET {offset}"
        database.execute(f"SELECT COLUMNS(*)::VARCHAR FROM {relation.sql} {part}")
        while rows := database.fetchmany(SAMPLE_ROWS):
            yield from rows


class Parquet(Reader):
    def __init__(self, path: Path) -> None:
        sql = f"read_parquet({_path(path)}, hive_partitioning=false)"
        with _connect() as database:
            self._length = int(_fetch_one(database, f"SELECT count(*) FROM {sql}")[0])
            self.header = [name.strip() for name in database.sql(f"FROM {sql}").columns]
        names = ", ".join(f"c{position}" for position in range(len(self.header)))
        self._relation = Relation(f"{sql} AS saved({names})", len(self.header), is_text=False)
        self._first = list(fetch(self._relation, sample_rows(len(self.header))))
        self.large = self._length > len(self._first)

    def sample(self, position: int) -> Column:
        return encode_list([row[position] for row in self._first])

    def ends(self) -> list[Row]:
        last = fetch(self._relation, LAST_ROWS, max(1, self._length - LAST_ROWS))
        return [*self._first[:1], *last]

    def scan(self, positions: Sequence[int], bins: Mapping[int, Bins]) -> Scan:
        return count_rows(self._relation, positions, bins, Scratch())

    def rows(self) -> Iterator[Row]:
        return fetch(self._relation)


@contextmanager
def _connect(scratch: Scratch | None = None) -> Iterator["DuckDBPyConnection"]:
    import duckdb

    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": str(scratch.folder / "spill") if scratch else "",
        "preserve_insertion_order": scratch is None,
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
    }
    try:
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            yield database
    except (duckdb.Error, RuntimeError, UnicodeError) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from None
        reason = str(error).partition("\n")[0][:200]
        raise Unreadable(f"the file cannot be read: {reason}") from None


def _fetch_one(database: "DuckDBPyConnection", query: str) -> tuple[Any, ...]:
    return database.execute(query).fetchone() or ()


def _binned(position: int, bins: Bins) -> str:
    """SQL that swaps a number for its bin's stand-in, unless rounding could have misplaced it."""
    value, cell = f"x{position}", f"c{position}::VARCHAR"
    cases = [f"WHEN {value} IS NULL OR NOT isfinite({value}) THEN {cell}"]
    for cut, member in zip(bins.cuts, bins.members, strict=False):
        cases.append(f"WHEN {value} < '{float(cut)!r}'::DOUBLE THEN '{member}'")
        cases.append(f"WHEN {value} = '{float(cut)!r}'::DOUBLE THEN {cell}")
    return f"CASE {' '.join(cases)} ELSE '{bins.members[-1]}' END"


def _path(path: Path) -> str:
    return _text(glob.escape(str(path.resolve())))


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
