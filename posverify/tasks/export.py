"""Writing CSV files: the user's rows with flags, and lists of strata."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from posverify.data.cells import number, written
from posverify.data.source import Source
from posverify.decide.sampled import Group
from posverify.estimate.boxes import in_any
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
    groups = groups or {}
    names = {name for variables, _ in flags.values() for name in variables}
    names.update(name for found in groups.values() for group in found for name in group.where)
    sample = source.in_order(sorted(names.intersection(source.nodes)))
    marks = {title: _in_groups(sample, found) for title, found in groups.items()}
    marks |= {title: _in_settings(sample, *flag) for title, flag in flags.items()}
    header = list(source.frame.header)
    for title in marks:
        while title in header:
            title += "_"
        header.append(title)
    flagged = zip(source.frame.rows(), *marks.values(), strict=False)
    write_rows(path, header, ([*row, *ends] for row, *ends in flagged))


def _in_groups(sample: Sample, groups: Sequence[Group]) -> Iterator[str]:
    lacking = sample.lacking({name for group in groups for name in group.where})
    yield from np.where(in_any(groups, sample), "1", np.where(lacking, "", "0")).tolist()


def _in_settings(
    sample: Sample, names: Sequence[str], settings: Collection[object]
) -> Iterator[str]:
    values = {
        n: np.array([*sample.domains[n], None])[sample.codes[n]]
        for n in sample.codes.keys() & names
    }
    rows = zip(*(values.get(name, repeat(None)) for name in names), strict=False)
    for row in rows if names else repeat(()):
        yield "" if None in row else "1" if row in settings else "0"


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
