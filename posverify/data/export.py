"""Writing CSV files: the user's rows with flags, and lists of strata."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from posverify.data.cells import number, written
from posverify.files import writing


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with writing(path) as file:
        csv.writer(file).writerows(map(_inert, row) for row in chain([header], rows))


def _inert(cell: object) -> str:
    """A cell's text, in a form that no spreadsheet runs as a formula."""
    if not isinstance(cell, str):
        cell = str(cell) if isinstance(cell, list | dict | set) else written(cell)
    if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")):
        is_number = any(number(cell.strip(), mark) is not None for mark in ".,")
        return cell if is_number else f"'{cell}"
    return cell
