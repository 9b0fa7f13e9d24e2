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
from posverify.data.columns import LAST_ROWS, SAMPLE_ROWS, Column, Reader, Row, Scan, encode_list
from posverify.errors import InputError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

#: Past this, DuckDB keeps its groups on disk.
MEMORY_LIMIT = "1GB"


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
    """The distinct rows of these columns, and how often each occurs."""
    names = [f"c{position}" for position in positions]
    chosen = [f"{_binned(p, bins[p])} AS c{p}" if p in bins else f"c{p}" for p in positions]
    floats = "".join(f", TRY_CAST(c{p}::VARCHAR AS DOUBLE) AS x{p}" for p in positions if p in bins)
    rows = f"(SELECT *{floats} FROM {relation.sql})"
    query = f"SELECT {', '.join([*chosen, 'count(*) AS times'])} FROM {rows}"
    groups = f"GROUP BY {', '.join(str(n + 1) for n in range(len(names)))}" if names else ""
    with _connect(scratch) as database:
        database.execute(f"CREATE TEMP TABLE counts AS {query} {groups}")
        if relation.is_text and _fetch_one(database, f"FROM counts WHERE {_blank(names)}"):
            # Only now is it worth reading the other columns, to tell empty rows from missing cells.
            everything = _blank([f"c{position}" for position in range(relation.width)])
            database.execute(f"DELETE FROM counts WHERE {_blank(names)}")
            blank = f"WHERE {_blank(names)} AND NOT ({everything})"
            database.execute(f"INSERT INTO counts {query} {blank} {groups}")
        values = []
        for name in names:
            database.execute(
                f"CREATE TYPE {name}_values AS ENUM "
                f"(SELECT DISTINCT coalesce({name}::VARCHAR, '') FROM counts)"
            )
            values.append(_fetch_one(database, f"SELECT enum_range(NULL::{name}_values)")[0])
        codes = [f"enum_code(coalesce({n}::VARCHAR, '')::{n}_values) AS {n}" for n in names]
        arrays = database.execute(f"SELECT {', '.join([*codes, 'times'])} FROM counts").fetchnumpy()
    columns = [
        Column(cells, np.asarray(arrays[name])) for name, cells in zip(names, values, strict=True)
    ]
    return Scan(dict(zip(positions, columns, strict=True)), np.asarray(arrays["times"]))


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
        self._first = list(fetch(self._relation, SAMPLE_ROWS))
        self.large = self._length > SAMPLE_ROWS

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


def _blank(names: Sequence[str]) -> str:
    return " AND ".join(f"coalesce(trim({name}), '') = ''" for name in names) or "false"


def _path(path: Path) -> str:
    return _text(glob.escape(str(path.resolve())))


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
