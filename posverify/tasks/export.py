"""Writing CSV files: the user's rows with flags, and lists of strata."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from posverify.data.cells import number, written
from posverify.data.source import Source
from posverify.decide.sampled import Group
from posverify.files import writing
from posverify.models.sample import Sample

Flags = Mapping[str, tuple[Sequence[str], Collection[tuple[str, ...]]]]


def write_flags(
    path: Path, source: Source, flags: Flags, groups: Mapping[str, Sequence[Group]] | None = None
) -> None:
    """Write the user's rows in their order, with a column for each flag.

    A flag is 1 where the row's values of its variables are among its settings, else 0; it is empty
    where one of them is missing. A flag in `groups` is 1 for the rows in any of its groups.
    """
    names = {name for variables, _ in flags.values() for name in variables}
    blank = "missing" if source.missing == "level" else None
    cells = {
        name: np.array([*levels.domain, blank], object)[levels.codes]
        for name, levels in source.in_order(sorted(names.intersection(source.nodes))).items()
    }
    marks = {title: _in_groups(source, found) for title, found in (groups or {}).items()}
    for title, (variables, settings) in flags.items():
        columns = [cells.get(name, repeat(None)) for name in variables]
        marks[title] = _marks(zip(*columns, strict=False) if columns else repeat(()), set(settings))
    header = list(source.frame.header)
    for title in marks:
        while title in header:
            title += "_"
        header.append(title)
    flagged = zip(source.frame.rows(), *marks.values(), strict=False)
    write_rows(path, header, ([*row, *ends] for row, *ends in flagged))


def _in_groups(source: Source, groups: Sequence[Group]) -> Iterator[str]:
    from posverify.estimate.boxes import inside

    columns = source.in_order(sorted({name for group in groups for name in group.where}))
    discrete = {name: levels for name, levels in columns.items() if not levels.continuous}
    numbers = {name: levels.numbers for name, levels in columns.items()}
    rows = np.arange(len(next(iter(numbers.values()))))
    sample = Sample(
        {name: levels.domain for name, levels in discrete.items()},
        {name: levels.codes for name, levels in discrete.items()},
        numbers,
        np.ones_like(rows),
    )
    within = np.any([inside(group.where, sample, rows) for group in groups], axis=0)
    lacking = np.any([levels.lacking for levels in columns.values()], axis=0)
    yield from np.where(within, "1", np.where(lacking, "", "0")).tolist()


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
