"""Writing CSV files: the user's rows with flags, and lists of strata."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from posverify.data.cells import number, written
from posverify.data.columns import Reader
from posverify.data.levels import Levels
from posverify.errors import InputError
from posverify.files import replacing

Flags = Mapping[str, tuple[Sequence[str], Collection[tuple[str, ...]]]]


def write_flags(
    path: Path,
    reader: Reader,
    columns: Mapping[str, tuple[int, Levels]],
    flags: Flags,
    missing_level: str | None,
) -> None:
    if reader.path and path.exists() and path.samefile(reader.path):
        raise InputError(f"{path} holds the data. Write the flags to another file.")
    header = list(reader.header)
    for name in flags:
        while name in header:
            name += "_"
        header.append(name)
    labels = [
        (name, position, lru_cache(2**16, typed=True)(levels.label))
        for name, (position, levels) in columns.items()
    ]
    tests = [(variables, set(settings)) for variables, settings in flags.values()]

    def flagged(row: Sequence[object]) -> Iterator[object]:
        values = {name: label(row[place]) or missing_level for name, place, label in labels}
        yield from row
        for variables, settings in tests:
            setting = tuple(values[name] for name in variables)
            yield "" if None in setting else "1" if setting in settings else "0"

    write_rows(path, header, map(flagged, reader.rows()))


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_inert, row) for row in chain([header], rows))


def _inert(cell: object) -> str:
    """A cell's text, in a form that no spreadsheet runs as a formula."""
    if not isinstance(cell, str):
        cell = str(cell) if isinstance(cell, list | dict | set) else written(cell)
    if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")):
        is_number = any(number(cell.strip(), mark) is not None for mark in ".,")
        return cell if is_number else f"'{cell}"
    return cell
