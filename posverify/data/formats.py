"""Telling a table's format from its first bytes, and the formats that other libraries read."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from posverify.data.cells import written
from posverify.data.database import Parquet
from posverify.data.delimited import Delimited
from posverify.data.frames import Frame, open_frame, transposed
from posverify.data.header import find_header, footnotes, skipped_notes
from posverify.errors import InputError, listing

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STATISTICAL = {"dta": "dta", "sav": "sav", "zsav": "sav", "sas7bdat": "sas7bdat", "xpt": "xport"}


def open_file(
    path: Path, names: Sequence[str], sheet: int | str | None, encoding: str | None
) -> Frame:
    """The file's rows. `names` are the wanted columns, which show where the header is."""
    if encoding is not None:
        try:
            "".encode(codecs.lookup(encoding).name)
        except (LookupError, TypeError, ValueError):
            raise InputError(f"{encoding!r} is not the name of a text encoding") from None
    if path.exists() and not path.is_file():
        raise InputError("this is not an ordinary file. Give the file that holds the table.")
    with path.open("rb") as file:
        start = file.read(16)
    kind = "dta" if start.startswith(b"<stata_dta>") else _STATISTICAL.get(path.suffix[1:].lower())
    if start.startswith(_WORKBOOKS):
        return _open_workbook(path, names, sheet)
    if sheet is not None:
        raise InputError("a sheet was named, but this file is not a workbook")
    if kind:
        return _open_statistical(path, kind, encoding)
    if start.startswith(b"PAR1") and not start[4:8].isalnum() and start[4:5] not in b",;\t":
        return Parquet(path)
    if start.startswith(b"ARROW1\0\0"):
        ipc = _load("pyarrow.ipc", "arrow")
        try:
            return open_frame(ipc.open_file(str(path)).read_all())
        except ValueError as error:
            raise InputError(f"the file is damaged: {error}") from None
    return Delimited(path, names, encoding)


def _open_workbook(path: Path, names: Sequence[str], sheet: int | str | None) -> Frame:
    calamine = _load("python_calamine", "excel")
    try:
        with path.open("rb") as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        titles = book.sheet_names if sheet is None else [_sheet_named(sheet, book.sheet_names)]
        sheets = {title: _sheet_rows(calamine, book, title) for title in titles}
    except calamine.CalamineError as error:
        raise InputError(f"this is a damaged workbook, or another archive: {error}") from None
    headers = {title: find_header(rows, names) for title, rows in sheets.items() if rows}
    if not headers:
        raise InputError("the workbook is empty" if sheet is None else "the sheet is empty")
    fitting = [title for title, (fit, _) in headers.items() if fit[0] == len(names)]
    if len(fitting) > 1:
        raise InputError(f"the sheets {listing(fitting)} all have the columns. Pick with --sheet.")
    title = max(headers, key=lambda title: headers[title][0])
    rows, place = sheets[title], headers[title][1]
    header, below = [written(name) for name in rows[place]], rows[place + 1 :]
    remarks = footnotes(below, header)
    data = [row for row in below[: min(remarks, default=None)] if any(map(written, row))]
    frame = Frame(header, transposed(data, len(header)))
    frame.distrust_points, frame.verbatim = True, False
    frame.notes = [f"Read the sheet {title}."] * (len(headers) > 1)
    frame.notes += skipped_notes(rows[:place], len(remarks))
    return frame


def _sheet_rows(calamine: Any, book: Any, title: str) -> list[list[object]]:
    """A sheet's rows. A cell that is merged downwards holds its value in each of them."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    rows: list[list[object]] = [
        ["#N/A" if type(cell) is calamine.CellError else cell for cell in row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for (top, left), (bottom, right) in merged:
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def _sheet_named(sheet: int | str, titles: list[str]) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    found = (by_number | {title.casefold(): title for title in titles}).get(str(sheet).casefold())
    if found is None:
        raise InputError(f"there is no sheet {sheet}. The sheets are {listing(titles)}.")
    return found


def _open_statistical(path: Path, kind: str, encoding: str | None) -> Frame:
    """A Stata, SPSS or SAS file."""
    library = _load("pyreadstat", "stata")
    read = getattr(library, f"read_{kind}")
    try:
        columns, about = read(str(path), output_format="dict", encoding=encoding)
    except (library.ReadstatError, library.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(f"the file is damaged: {error}") from None
    for name, cells in columns.items():
        if kind == "dta" and about.readstat_variable_types[name] == "float":
            with suppress(TypeError):  # A float may be formatted as a date.
                columns[name] = np.array(cells, dtype=np.float32)  # So that 0.1 stays 0.1.
    frame = open_frame(columns)
    frame.labels = about.variable_value_labels
    return frame


def _load(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        library = module.partition(".")[0].replace("_", "-")
        raise InputError(
            f"reading this format needs {library}, from the extra {extra!r}: pip install {library}"
        ) from None
