"""CSV and its relatives. Python's reader defines what a file says; DuckDB counts the large ones."""

import csv
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from posverify.data import counting
from posverify.data.bins import Bins
from posverify.data.cells import written
from posverify.data.columns import LAST_ROWS, Column, Reader, Row, Scan, sample_rows
from posverify.data.grids import Grid
from posverify.data.header import MAX_TITLE_ROWS, find_header
from posverify.errors import InputError
from posverify.files import encoding_of

MAX_LINE = 2 * 2**20
_SEPARATORS = (",", "\t", ";", "|", " ")
_BLOCK = 2**16


def open_delimited(path: Path, names: Sequence[str], encoding: str | None) -> Reader:
    text = Delimited(path, names, encoding)
    # A short file has been read whole by now, in less time than DuckDB takes to load.
    return text if text.large else text.first


class Delimited(Reader):
    def __init__(self, path: Path, names: Sequence[str], encoding: str | None) -> None:
        self._file = path
        with path.open("rb") as file:
            self._packed = file.read(2) == b"\x1f\x8b"
        with self._open() as file:
            telling = _telling_bytes(file)
        self._encoding = encoding or encoding_of(telling, path)
        self._is_utf8 = self._encoding.lower() in ("utf-8", "utf-8-sig") or (
            telling.isascii() and b"\0" not in telling
        )
        self._find_layout(list(islice(self._lines(), MAX_TITLE_ROWS + 50)), names)
        rows = self.rows()
        first = list(islice(rows, sample_rows(len(self.header))))
        self.large = next(rows, None) is not None
        self.first = self.grid.frame(first)
        self.first.distrust_points = self.distrust_points
        self._last: list[Row] | None = None
        self._relation: counting.Relation | None = None
        self._is_tidy = self._is_utf8
        self._scratch = counting.Scratch()

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(self._file) if self._packed else self._file.open("rb") as file:
                yield cast(IO[bytes], file)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"the file is damaged: {error}") from None
        except UnicodeError:
            raise InputError(
                f"the file is not all in {self._encoding}. Name its encoding with --encoding."
            ) from None

    def _lines(self) -> Iterator[str]:
        with self._open() as file, io.TextIOWrapper(file, self._encoding, newline="") as text:
            while line := text.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(f"a line is longer than the limit of {MAX_LINE // 2**20} MiB")
                yield line.removeprefix("\ufeff")

    def _find_layout(self, lines: list[str], names: Sequence[str]) -> None:
        """Take the separator and the header under which most of the wanted names appear."""
        # The limit is the process's own, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
        stated = re.fullmatch(r'"?sep=([^\w"\r\n])"?[,;\s]*', lines[0]) if lines else None
        layouts = []
        for separator in [stated[1]] if stated else _SEPARATORS:
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            rows, ends = [], []
            with suppress(csv.Error):
                for row in reader:
                    rows.append(row)
                    ends.append(reader.line_num)
            (matched, filled), place = find_header(rows, names)
            if filled:
                # Spaces also split titles and names, so they must earn their place.
                alike = sum(len(row) - len(rows[place]) in (0, 1) for row in rows[place:])
                fits = separator != " " or alike > 0.9 * sum(map(bool, rows[place:]))
                score = (fits, matched, separator != " " and filled > 1, filled)
                layouts.append((score, separator, rows, place, ends[place]))
        if not layouts:
            raise InputError("the file is empty")
        _, self._separator, rows, place, self._skipped = max(layouts, key=lambda found: found[0])
        header, below = rows[place], [row for row in rows[place + 1 : -1] if row]
        if _has_row_names(header, below, self._separator):
            header = ["", *header]
        self.grid = Grid(header, rows[bool(stated) : place])
        self.header, self.notes = self.grid.header, self.grid.notes
        self.distrust_points = self._separator != ","

    def _split(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        line = self._skipped + 1
        try:
            for row in reader:
                yield line, row
                line = self._skipped + reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"line {line} has a stray or unclosed quotation mark ({error})"
            ) from None

    def rows(self) -> Iterator[Row]:
        return self.grid.data(self._split(islice(self._lines(), self._skipped, None)))

    def sample(self, position: int) -> Column:
        return self.first.sample(position)

    def ends(self) -> list[Row]:
        if self._last is None:
            self._last = self._tail()
        return [*self.first.ends()[:1], *self._last]

    def _tail(self) -> list[Row]:
        """The last rows, from the last bytes if those can be read on their own."""
        last = None
        if self._is_utf8:
            with self._open() as file, suppress(InputError):
                size = file.seek(0, io.SEEK_END)
                if size > 2 * _BLOCK:
                    file.seek(size - _BLOCK)
                    lines = io.StringIO(file.read().decode(errors="replace"), newline="")
                    last = deque(self.grid.data(self._split(islice(lines, 1, None))), LAST_ROWS)
        if not last or self.grid.remarks:
            self._is_tidy = False
            last = deque(self.rows(), LAST_ROWS)
        return list(last)

    def scan(self, positions: Sequence[int], bins: Mapping[int, Bins]) -> Scan:
        self.ends()
        if self._is_tidy:
            relation = counting.csv_relation(
                self._file, len(self.header), self._separator, self._skipped, self._packed
            )
            with suppress(counting.Unreadable):
                scan = counting.count_rows(relation, positions, bins, self._scratch)
                if self._agrees(relation, scan):
                    return scan
            self._is_tidy = False
        return counting.count_rows(self._rewritten(), positions, bins, self._scratch)

    def _agrees(self, relation: counting.Relation, scan: Scan) -> bool:
        """Whether DuckDB saw the file as Python does: the same start, and no quotes left over."""
        ours = [list(map(written, row)) for row in islice(self.first.rows(), 20)]
        theirs = [list(map(written, row)) for row in counting.fetch(relation, len(ours))]
        cells = chain.from_iterable(column.values for column in scan.columns.values())
        return ours == theirs and not any(str(cell).lstrip().startswith('"') for cell in cells)

    def _rewritten(self) -> counting.Relation:
        """A copy of the rows in the one dialect that DuckDB is sure to read."""
        if self._relation is None:
            copy = self._scratch.folder / "rows.csv"
            with copy.open("w", encoding="utf-8", newline="") as file:
                # With no line break inside a cell, DuckDB can split the file anywhere.
                writer = csv.writer(file, lineterminator="\n")
                writer.writerows(map(_on_one_line, self.rows()))
            self._relation = counting.csv_relation(copy, len(self.header), ",", 0, packed=False)
            self.notes = self.grid.notes
        return self._relation


def _on_one_line(row: Row) -> Row:
    whole = "".join(cast(Sequence[str], row))
    return row if whole.isprintable() else [written(cell) for cell in row]


def _telling_bytes(file: IO[bytes]) -> bytes:
    """The first stretch of a file that can show its encoding: the start, if all is ASCII."""
    first = block = file.read(_BLOCK)
    if b"\0" in first:  # UTF-16 or UTF-32, which cannot be cut at a line feed's byte.
        return first
    while block.isascii() and block:
        block = file.read(_BLOCK)
    return block + file.readline(MAX_LINE) if block else first


def _has_row_names(header: list[str], rows: list[list[str]], separator: str) -> bool:
    """R's write.table gives the column of row names no header."""
    if not rows or any(len(row) != len(header) + 1 for row in rows) or not any(r[-1] for r in rows):
        return False
    names = [row[0] for row in rows]
    if separator == ",":  # An unquoted comma in each row would look the same.
        return names == [str(number) for number in range(1, len(rows) + 1)]
    return len(set(names)) == len(names)
