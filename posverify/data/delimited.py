"""CSV and its relatives. The first and last lines show where the table is, and DuckDB reads it."""

import codecs
import csv
import gzip
import io
import os
import re
import tempfile
import weakref
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, cast

import numpy as np

from posverify import limits
from posverify.data.cells import written
from posverify.data.columns import Scan
from posverify.data.database import DatabaseFrame, quoted
from posverify.data.frames import LAST_ROWS
from posverify.data.header import find_header, footnotes, skipped_notes
from posverify.errors import InputError
from posverify.files import encoding_of

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_SEPARATORS = (",", "\t", ";", "|", " ")
_BLOCK = 2**17
_NEITHER_QUOTE_NOR_END = bytes(set(range(256)) - set(b'"\r\n'))
_TOO_LONG = f"a line is longer than the limit of {limits.LINE_BYTES // 2**20} MiB"


class Delimited(DatabaseFrame):
    verbatim = False
    #: DuckDB's threads can take a line within a quoted cell for a row.
    _parallel = True

    def __init__(self, path: Path, names: Sequence[str], encoding: str | None) -> None:
        self.path = path.resolve()
        telling, end, mixed = self._survey()
        self._encoding = codecs.lookup(encoding or encoding_of(telling, path)).name
        top = list(islice(self._lines(), limits.TITLE_ROWS + 50))
        self._separator, rows, place, self._skipped = _layout(top, names)
        self._above = rows[top[0].lstrip('"').startswith("sep=") : place]
        self.header = _header(rows[place], rows[place + 1 :], self._separator)
        if not self._parallel:
            self._require_closed_quotes()
        self.distrust_points = self._separator != ","
        padded = self._separator == " " or '  "' in "".join(top)
        is_utf8 = self._encoding.startswith("utf-8") or _is_ascii(telling)
        if mixed or padded or not is_utf8 or self._skipped > place + 1:
            self._decode(padded)
            end = self._survey()[1]
        lines = io.StringIO(end.decode(errors="replace"), newline=None).readlines()
        last = self._split(lines[max(self._skipped if len(end) < _BLOCK else 1, len(lines) - 50) :])
        remarks = footnotes(last, self.header)
        self._footnotes = ["".join(last[place]).strip() for place in remarks]
        full = [row for row in last[: min(remarks, default=None)] if any(map(written, row))]
        width = len(self.header)
        self.last = [row[:width] for row in full if len(row) >= width][-LAST_ROWS:]
        self._filtered = bool(remarks) or any(row and not any(row) for row in last)
        self.notes = skipped_notes(self._above, len(remarks))
        self.look()

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        try:
            with self.path.open("rb") as file:
                self._packed = file.peek(2)[:2] == b"\x1f\x8b"
                yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if self._packed else file
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"the file is damaged: {error}") from None
        except UnicodeError:
            raise InputError(self._misread()) from None

    def _misread(self) -> str:
        return f"the file is not all in {self._encoding}. Name its encoding with --encoding."

    def _survey(self) -> tuple[bytes, bytes, bool]:
        """Bytes that can show the encoding, the last bytes, and whether lines end in two ways."""
        telling = before = last = b""
        endings: set[bytes] = set()
        with self._open() as file:
            while block := file.read(_BLOCK):
                # UTF-16 and UTF-32 cannot be cut at a line feed's byte.
                block += b"" if b"\0" in block else file.readline(limits.LINE_BYTES)
                if not telling or (_is_ascii(telling) and not block.isascii()):
                    telling = block
                bare = block.replace(b"\r\n", b"") if b"\r" in block else block
                endings.update(end for end in (b"\r", b"\n") if end in bare)
                endings.update([b"\r\n"] * (len(bare) < len(block)))
                marks = block.translate(None, _NEITHER_QUOTE_NOR_END) if b'"' in block else b""
                self._parallel &= b'"' not in marks.replace(b'""', b"")
                before, last = last, block
        return telling, before + last, len(endings) > 1

    def _lines(self) -> Iterator[str]:
        with self._open() as file, io.TextIOWrapper(file, self._encoding) as text:
            while line := text.readline(limits.LINE_BYTES):
                if len(line) == limits.LINE_BYTES:
                    raise InputError(_TOO_LONG)
                yield line.removeprefix("\ufeff")

    def _require_closed_quotes(self) -> None:
        """On one thread, DuckDB drops all that follows a quote that never closes, with no error."""
        lines = chain(islice(self._lines(), self._skipped, None), ["\0"])
        closed = 0
        for row, line in _records(lines, self._separator):
            if row == ["\0"]:
                return
            closed = closed if row and row[-1].endswith("\0") else line
        raise _stray_quote(self._skipped + closed + 1)

    def _decode(self, padded: bool) -> None:
        """Go on with a copy in UTF-8, with one kind of line end and no spaces before a field."""
        lines: Iterable[str] = islice(self._lines(), self._skipped, None)
        if padded:
            spaces = re.compile(f'("[^"]*")|(?<![^{re.escape(self._separator)}]) +')
            lines = map(partial(spaces.sub, r"\1"), lines)
        handle, name = tempfile.mkstemp(prefix="posverify-")
        weakref.finalize(self, os.unlink, name)
        with open(handle, "w", encoding="utf-8", newline="") as copy:
            copy.write("-\n" * self._skipped)
            copy.writelines(lines)
        self.path = Path(name).resolve()

    def _split(self, lines: Iterable[str]) -> list[list[str]]:
        return [row for row, _ in _records(lines, self._separator)]

    def sql(self, every_column: bool) -> str:
        names = [f"c{position}" for position in range(len(self.header))]
        sql = (
            f"read_csv({self.pattern}, columns={dict.fromkeys(names, 'VARCHAR')}, header=false, "
            f"auto_detect=false, delim={quoted(self._separator)}, quote='\"', escape='\"', "
            f"skip={self._skipped}, strict_mode=true, hive_partitioning=false, store_rejects=true, "
            f"compression='{'gzip' if self._packed else 'none'}', "
            f"max_line_size={limits.LINE_BYTES}, parallel={self._parallel})"
        )
        if not (every_column or self._filtered):
            return sql
        empty = ", ".join(map(quoted, ["", *self._footnotes]))
        filled = f"trim(concat({', '.join(names)}), ' \t\x1a') NOT IN ({empty})"
        return f"(FROM {sql} WHERE if(c0 > '!' AND {names[-1]} > '!', true, {filled}))"

    def scan(self, positions: Sequence[int], floats: Mapping[int, str], merge: bool) -> Scan:
        scan = super().scan(positions, floats, merge)
        # To tell a row of bare separators takes every column, so that waits for a sign of one.
        blank = np.full(len(scan.times), bool(positions))
        for column in scan.columns.values():
            if self._filtered or not self.large or not blank.any():
                return scan
            coded = slice(None) if column.numbers is None else np.isnan(column.numbers)
            empty = np.zeros_like(blank)
            empty[coded] = np.array([not written(x) for x in column.cells], bool)[column.codes]
            blank &= empty
        self._filtered = bool(blank.any())
        return super().scan(positions, floats, merge) if self._filtered else scan

    def verify(self, database: "DuckDBPyConnection") -> None:
        """A line that is no row must be empty, a comment or a footnote."""
        query = "SELECT DISTINCT line, error_type, csv_line FROM reject_errors ORDER BY line LIMIT "
        rejects = database.execute(f"{query}{limits.REMARK_LINES + 1}").fetchall()
        comments = 0
        for line, fault, text in rejects:
            row = (self._split([text.strip("\r\n")[:_BLOCK]]) or [[]])[0]
            whole = "".join(row).strip()
            if "UNQUOTED" in fault:
                raise _stray_quote(line)
            if "COLUMNS" not in fault:
                raise InputError(self._misread() if "ENCODING" in fault else _TOO_LONG)
            if written(whole) and whole not in self._footnotes:
                comments += 1
                if len(row) >= len(self.header) or not whole.startswith("#"):
                    cause = " A value that holds the separator needs quotes." * ("MANY" in fault)
                    raise InputError(
                        f"line {line} has {len(row)} field{'s' * (len(row) > 1)}, starting with "
                        f"{written(row[0])[:30]!r}, but the header has {len(self.header)}.{cause}"
                    )
        if len(rejects) > limits.REMARK_LINES:
            raise InputError(f"more than the limit of {limits.REMARK_LINES:,} lines are not rows")
        if comments:
            self.notes = skipped_notes(self._above, len(self._footnotes) + comments)


def _stray_quote(line: int) -> InputError:
    return InputError(f"line {line} has a stray or unclosed quotation mark")


def _is_ascii(block: bytes) -> bool:
    return block.isascii() and b"\0" not in block


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[list[str], int]]:
    """The fields in some lines, each with the number of the line on which they end."""
    # The limit is the process's own, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        yield from ((row, reader.line_num) for row in reader)


def _layout(lines: list[str], names: Sequence[str]) -> tuple[str, list[list[str]], int, int]:
    """The separator under which a line has most of the names, the rows, that row, and its line."""
    stated = re.fullmatch(r'"?sep=([^\w"\r\n])"?[,;\s]*', lines[0]) if lines else None
    layouts = []
    for separator in [stated[1]] if stated else _SEPARATORS:
        records = list(_records(lines, separator))
        rows = [row for row, _ in records]
        (matched, filled), place = find_header(rows, names)
        if filled:
            # Spaces also split titles and names, so they must earn their place.
            alike = sum(len(row) - len(rows[place]) in (0, 1) for row in rows[place:])
            fits = separator != " " or alike > 0.9 * sum(map(bool, rows[place:]))
            score = (fits, matched, separator != " " and filled > 1, filled)
            layouts.append((score, (separator, rows, place, records[place][1])))
    if not layouts:
        raise InputError("the file is empty")
    return max(layouts, key=lambda found: found[0])[1]


def _header(names: list[str], below: list[list[str]], separator: str) -> list[str]:
    header = [written(name) for name in names]
    header[0] = header[0].removeprefix("# ")
    rows = [row for row in below[:-1] if row]
    # R's write.table gives the column of row names no header.
    if all(len(row) == len(header) + 1 for row in rows) and any(row[-1] for row in rows):
        first = [row[0] for row in rows]
        numbered = first == [str(number) for number in range(1, len(rows) + 1)]
        # With commas, an unquoted one in each row would look the same.
        if numbered or (separator != "," and len(set(first)) == len(first)):
            return ["", *header]
    while not header[-1] and not any("".join(row[len(header) - 1 :]) for row in below):
        header.pop()
    return header
