"""The results file: a header, then one line of JSON for each finished job."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from posverify.errors import InputError
from posverify.models.fields import field_of
from posverify.survey.listing import Question
from posverify.survey.worker import Record

CENSUS_FORMAT = "posverify-census/1"
Records = dict[Question, Record]
_LONGEST_LINE = 2**24
#: The parts of a record that are read back, and what each must hold.
_SHAPE: dict[str, Any] = {
    "unknown": [str],
    "identifiable": bool,
    "gap": {"variables": [str], "support": [str], "cell": str, "formula": str, "smallest": bool},
    "relations": [{"first": str, "second": str, "relation": str, "scope": object}],
    "order": {"matters": bool | None},
}


@contextmanager
def open_store(path: Path, settings: dict[str, Any]) -> Iterator[tuple[BinaryIO, Records]]:
    """The locked file, to `append` to, and the records in it. Of a job's lines the last counts.

    `settings` are those that results depend on. A file made with others is refused.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"cannot keep results in {path}: it is not a regular file")
    try:
        file = path.open("a+b")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    with file:
        _lock(file)
        yield file, dict(_load(file, {"format": CENSUS_FORMAT, **settings}))


def append(file: BinaryIO, data: dict[str, Any]) -> None:
    """A line counts once its line feed is written, so a kill can tear only the last one."""
    line = _line(data)
    try:
        while line:
            line = line[os.write(file.fileno(), line) :]
    except OSError as error:
        raise InputError(f"cannot write {file.name}: {error.strerror}") from None


def _lock(file: BinaryIO) -> None:
    """The system lets go of the lock when this process dies, however it dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(0)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise InputError(f"another census is writing to {file.name}") from None


def _load(file: BinaryIO, header: dict[str, Any]) -> Iterator[tuple[Question, Record]]:
    file.seek(0)
    first = file.readline(_LONGEST_LINE)
    if not first.endswith(b"\n") and _line(header).startswith(first):
        file.truncate(0)
        append(file, header)
        return
    if "format" not in (found := _object(first)) or not first.endswith(b"\n"):
        raise InputError(f"{file.name} is not a file of census results; name another file")
    for key, value in header.items():
        # The format says what a record means, whichever release wrote it.
        if key != "version" and found.get(key) != value:
            raise InputError(
                f"{file.name} has {key} {found.get(key)!r}, and this run has {value!r}; "
                "name another file"
            )
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 2):
        if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
            file.truncate(file.tell() - len(line))
        elif line.strip():
            yield _record(_object(line), f"line {number} of {file.name}")


def _record(data: Record, place: str) -> tuple[Question, Record]:
    present = [key for key in _SHAPE if key in data and (key, data[key]) != ("gap", None)]
    if "unknown" not in data or not all(_fits(data[key], _SHAPE[key]) for key in present):
        raise InputError(f"{place} is damaged; delete it, and its job will run again")
    question = Question(*(field_of(data, key, str, place) for key in Question._fields))
    return question, {key: data[key] for key in data if key not in Question._fields}


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(
            key in value and _fits(value[key], part) for key, part in shape.items()
        )
    return isinstance(value, shape)


def _line(data: dict[str, Any]) -> bytes:
    return json.dumps(data).encode() + b"\n"


def _object(line: bytes) -> dict[str, Any]:
    """Empty unless the line holds a JSON object."""
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
