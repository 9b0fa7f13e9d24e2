"""Rows as they lie in a text file or a sheet, among titles, empty rows and footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from posverify.data.cells import rows_text, written
from posverify.data.columns import Row
from posverify.data.frames import Frame
from posverify.errors import InputError

_FOOTNOTE = re.compile(r"(?i)[*†©]|#(?![A-Z/0]+[!?]?$)|```|\(\d+ rows?\b|(notes?|source)\b.*:|.*: ")


class Grid:
    """The shape of a table: its header, and what was passed over on the way to its rows."""

    def __init__(self, header: Row, above: Sequence[Row]) -> None:
        self.header = [written(name) for name in header]
        if self.header and self.header[0].startswith("# "):
            self.header[0] = self.header[0][2:]
        #: A row may stop short of unnamed columns at the end.
        self._least = max((place + 1 for place, name in enumerate(self.header) if name), default=0)
        self.titles = sum(any(map(written, row)) for row in above)
        self.remarks = 0

    @property
    def notes(self) -> list[str]:
        titles = f"Skipped {rows_text(self.titles)} above the header."
        remarks = f"Skipped {rows_text(self.remarks)} of comments or footnotes."
        return [titles] * bool(self.titles) + [remarks] * bool(self.remarks)

    def data(self, numbered: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[Row]:
        """The rows of data among these lines, each as wide as the header."""
        width, self.remarks = len(self.header), 0
        held: list[tuple[int, Sequence[Any]]] = []  # Footnotes, unless more data follow.
        after_gap = False
        for line, row in numbered:
            if len(row) == width > 1 and row[-1] and not held and str(row[-1]).strip():
                after_gap = False
                yield row
                continue
            filled = [text for text in map(written, row) if text]
            if not filled:
                after_gap = True
            elif len(row) < self._least and filled[0].startswith("#"):
                self.remarks += 1
            elif len(filled) == 1 < self._least and self._is_remark(row, filled[0], after_gap):
                held.append((line, row))
            else:
                yield from (self._fitted(*pair) for pair in (*held, (line, row)))
                held, after_gap = [], False
        self.remarks += len(held)

    def _is_remark(self, row: Row, text: str, after_gap: bool) -> bool:
        is_prose = " " in text and (after_gap or len(row) == 1)
        return is_prose or bool(_FOOTNOTE.match(text))

    def _fitted(self, line: int, row: Sequence[Any]) -> Row:
        width = len(self.header)
        if len(row) < self._least or any(map(written, row[width:])):
            cause = " A value that holds the separator needs quotes." if len(row) > width else ""
            raise InputError(
                f"line {line} has {len(row)} field{'s' * (len(row) > 1)}, starting with "
                f"{written(row[0])[:30]!r}, but the header has {self._least}.{cause}"
            )
        return [*row[:width], *[""] * (width - len(row))]

    def frame(self, rows: Iterable[Row]) -> Frame:
        frame = Frame(self.header, list(zip(*rows, strict=True)) or [()] * len(self.header))
        frame.notes = self.notes
        return frame
