"""Files of any size, read by DuckDB. None of the user's names are in the SQL."""

import glob
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from posverify.data.cells import written
from posverify.data.columns import FIRST_ROWS, Column, Row, Scan, encode_list
from posverify.data.frames import LAST_ROWS, Frame, transposed
from posverify.errors import InputError
from posverify.models.table import Array

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_GLUE = "\x1f"
_NUMERIC = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE")
#: Up to this many levels are told apart by comparisons, which is faster than hashing.
_FEW = 8


class DatabaseFrame(Frame):
    """A file with its first rows in memory. In SQL, its columns are c0, c1 and so on."""

    path: Path
    last: Sequence[Row] = ()

    @abstractmethod
    def sql(self, every_column: bool) -> str:
        """The rows, for a query that reads every column or only some."""

    def verify(self, database: "DuckDBPyConnection") -> None:
        """Refuse the file if the last query passed over rows that matter."""

    def look(self) -> None:
        """Read the first rows, which in a short file are all."""
        limit = min(FIRST_ROWS, 100 + 150_000 // len(self.header))
        rows = list(self.rows(f"LIMIT {limit + 1}"))
        Frame.__init__(self, self.header, transposed(rows[:limit], len(self.header)))
        self.large = len(rows) > limit

    def ends(self) -> list[Row]:
        return [*super().ends()[:1], *self.last] if self.large else super().ends()

    def rows(self, part: str = "") -> Iterator[Row]:
        with self.connect() as database:
            database.execute(f"SELECT COLUMNS(*)::VARCHAR FROM {self.sql(True)} {part}")
            while rows := database.fetchmany(1000):
                yield from rows
            self.verify(database)

    def scan(self, positions: Sequence[int], floats: Mapping[int, str], merge: bool) -> Scan:
        """A cell comes back as a float, as the code of one in the first rows, or else as text."""
        if not self.large:
            return super().scan(positions, floats, merge)
        known = {p: self._levels(p) for p in positions if p not in floats}
        usual, chosen, texts, tests = ["*"], [], ["''"], ["false"]
        for p in positions:
            if p in known:
                usual.append(f"{self._code(p, known[p])} AS u{p}")
                odd, blank = f"u{p} IS NULL", f"{len(known[p])}::UTINYINT"
            else:
                usual.append(f"{self._float(p, floats[p])} AS u{p}")
                odd, blank = f"isfinite(u{p}) IS NOT true", "'nan'"
            chosen.append(f"if({odd}, {blank}, u{p}) AS b{p}")
            text = f"concat(replace(c{p}::VARCHAR, '{_GLUE}', ' '), '{_GLUE}')"
            texts.append(f"if({odd}, {text}, NULL)")
            tests.append(odd)
        chosen.append(f"if({' OR '.join(tests)}, concat({', '.join(texts)}), NULL) AS texts")
        rows = f"SELECT {', '.join(usual)} FROM {self.sql(False)}"
        query = f"FROM ({rows}) SELECT {', '.join(chosen)}"
        if merge := merge and not floats and prod(map(len, known.values())) <= 2**22:
            query += ", count(*) AS times GROUP BY ALL ORDER BY ALL"
        with self.connect() as database:
            arrays: dict[str, Any] = dict(database.execute(query).fetchnumpy())
            self.verify(database)
        times = arrays["times"] if merge else np.ones(len(arrays["texts"]), np.int64)
        cells = {p: np.asarray(arrays[f"b{p}"]) for p in positions}
        return Scan(_columns(cells, known, arrays["texts"]), np.asarray(times))

    def _levels(self, position: int) -> list[str | None]:
        # A cast that fails is slow, so a column with too many levels to list gets no list.
        cells = self.first(position).cells
        cells = cells if len(cells) <= 255 else cells[:1]
        return [cell for cell in cells if cell != "" and "\0" not in (cell or "")]

    def _code(self, position: int, levels: Sequence[str | None]) -> str:
        cell = f"c{position}"
        if len(levels) > _FEW:
            kind = f"ENUM({', '.join(quoted(level or '') for level in levels)})"
            return f"enum_code(TRY_CAST(coalesce({cell}::VARCHAR, '') AS {kind}))"
        tests = (f"{cell} IS NULL" if x is None else f"{cell} = {quoted(x)}" for x in levels)
        cases = "".join(f"WHEN {test} THEN {code}::UTINYINT " for code, test in enumerate(tests))
        return f"CASE WHEN false THEN NULL::UTINYINT {cases}END"

    def _float(self, position: int, decimal: str) -> str:
        cell = f"c{position}"
        if decimal == ",":
            cell = f"CASE WHEN NOT contains({cell}, '.') THEN replace({cell}, ',', '.') END"
        return cell if self.types.get(position) == "FLOAT" else f"TRY_CAST({cell} AS DOUBLE)"

    @contextmanager
    def connect(self) -> Iterator["DuckDBPyConnection"]:
        """A database that loads no extension and opens no file but ours."""
        import duckdb

        config = dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), False)
        try:
            with (
                tempfile.TemporaryDirectory(prefix="posverify-") as spill,
                duckdb.connect(config={**config}) as database,
            ):
                database.execute(
                    f"SET allowed_paths = [{quoted(str(self.path))}, {self.pattern}]; "
                    f"SET temp_directory = {quoted(spill)}; SET enable_external_access = false; "
                    "SET enable_progress_bar = false; SET TimeZone = 'UTC'; "
                    "SET python_enable_replacements = false; SET lock_configuration = true"
                )
                yield database
        except (duckdb.Error, RuntimeError, UnicodeError) as error:
            if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
                raise KeyboardInterrupt from None
            reason = str(error).partition("\n")[0][:200]
            raise InputError(f"the file cannot be read: {reason}") from None

    @property
    def pattern(self) -> str:
        return quoted(glob.escape(str(self.path)))


def _columns(
    usual: Mapping[int, Array], known: Mapping[int, Sequence[object]], texts: Array
) -> dict[int, Column]:
    """Hand each column its odd cells, which `texts` has glued together row by row."""
    rows = np.flatnonzero(~np.ma.getmaskarray(texts))
    cells = np.array("".join(np.asarray(texts)[rows]).split(_GLUE), object)
    odd = {p: usual[p][rows] == len(known[p]) for p in known}
    odd |= {p: np.isnan(usual[p][rows]) for p in usual.keys() - known.keys()}
    counts = sum(odd.values(), np.zeros(len(rows), np.intp))
    places, columns = np.cumsum(counts) - counts, {}
    for position, array in usual.items():
        late = encode_list(cells[places[odd[position]]].tolist())
        places += odd[position]
        if position in known:
            codes = array.astype(np.min_scalar_type(len(known[position]) + len(late.cells)))
            codes[rows[odd[position]]] = late.codes + len(known[position])
            columns[position] = Column([*known[position], *late.cells], codes)
        else:
            columns[position] = Column(late.cells, late.codes, array)
    return columns


class Parquet(DatabaseFrame):
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        file = f"read_parquet({self.pattern}, hive_partitioning=false)"
        with self.connect() as database:
            length = database.sql(f"SELECT count(*) FROM {file}").fetchall()[0][0]
            kinds = list(map(str, database.sql(f"FROM {file}").types))
            # DuckDB renames a column that differs from another only in case. The schema does not.
            schema = f"SELECT name, num_children FROM parquet_schema({self.pattern})"
            self.header, nested = [], 0
            for name, children in database.sql(schema).fetchall()[1:]:
                self.header += [] if nested else [written(name)]
                nested = max(nested - 1, 0) + (children or 0)
        self.types = {p: kind for p, kind in enumerate(kinds) if kind != "VARCHAR"}
        casts = ("" if kind in _NUMERIC else "::VARCHAR" for kind in kinds)
        cells = (f"#{p + 1}{cast} AS c{p}" for p, cast in enumerate(casts))
        self._sql = f"(SELECT {', '.join(cells)} FROM {file})"
        self.look()
        self.last = list(self.rows(f"OFFSET {max(1, length - LAST_ROWS)}")) if self.large else []

    def sql(self, every_column: bool) -> str:
        return self._sql


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
