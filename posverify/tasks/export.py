"""Writing CSV files: the user's rows with flags, and lists of strata."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from posverify.data.cells import number, written
from posverify.data.source import Source
from posverify.files import writing

Flags = Mapping[str, tuple[Sequence[str], Collection[tuple[str, ...]]]]


def write_flags(path: Path, source: Source, flags: Flags) -> None:
    """Write the user's rows in their order, with a column for each flag.

    A flag is 1 where the row's values of its variables are among its settings, else 0; it is empty
    where one of them is missing.
    """
    names = {name for variables, _ in flags.values() for name in variables}
    blank = "missing" if source.missing == "level" else None
    cells = {
        name: np.array([*levels.domain, blank], object)[levels.codes]
        for name, levels in source.in_order(sorted(names.intersection(source.nodes))).items()
    }
    header, marks = list(source.frame.header), []
    for title, (variables, settings) in flags.items():
        while title in header:
            title += "_"
        header.append(title)
        columns = [cells.get(name, repeat(None)) for name in variables]
        marks.append(_marks(zip(*columns, strict=False) if columns else repeat(()), set(settings)))
    flagged = zip(source.frame.rows(), *marks, strict=False)
    write_rows(path, header, ([*row, *ends] for row, *ends in flagged))


def _marks(rows: Iterable[Sequence[object]], chosen: Collection[object]) -> Iterator[str]:
    return ("" if None in row else "1" if row in chosen else "0" for row in rows)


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
