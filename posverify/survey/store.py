"""The results file: a header, then one line of JSON for each finished job."""

import json
import os
import sys
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from posverify.errors import InputError
from posverify.models.fields import field_of
from posverify.survey.listing import Question
from posverify.survey.worker import Record

CENSUS_FORMAT = "posverify-census/1"
_LONGEST_LINE = 2**24
#: The parts of a record that are read back, and what each must hold.
_SHAPE: dict[str, Any] = {
    "unknown": [str],
    "identifiable": bool,
    "gap": {"variables": [str], "support": [str], "cell": str, "formula": str, "smallest": bool},
    "relations": [{"first": str, "second": str, "relation": str, "scope": object}],
    "order": {"matters": bool | None},
}


class Store:
    """A line counts once its line feed is written, so a kill can tear only the last one.

    `settings` are those that results depend on. A file made with others is refused.
    """

    def __init__(self, path: Path, settings: dict[str, Any]) -> None:
        self.path, self.header = path, {"format": CENSUS_FORMAT, **settings}
        #: For a question that was tried again, the last line.
        self.records: dict[Question, Record] = {}

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"cannot keep results in {self.path}: it is not a regular file")
        try:
            self._file = self.path.open("a+b")
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None
        try:
            self._lock()
            self._load()
        except BaseException:
            self._file.close()
            raise
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._file.close()

    def add(self, question: Question, record: Record) -> None:
        self._append(question._asdict() | record)

    def _append(self, data: dict[str, Any]) -> None:
        line = _line(data)
        try:
            while line:
                line = line[os.write(self._file.fileno(), line) :]
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    def _lock(self) -> None:
        """The system lets go of the lock when this process dies, however it dies."""
        try:
            if sys.platform == "win32":
                import msvcrt

                self._file.seek(0)
                msvcrt.locking(self._file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"another census is writing to {self.path}") from None

    def _load(self) -> None:
        self._file.seek(0)
        first = self._file.readline(_LONGEST_LINE)
        if not first.endswith(b"\n") and _line(self.header).startswith(first):
            self._file.truncate(0)
            self._append(self.header)
            return
        self._check_header(first)
        whole = len(first)
        for number, line in enumerate(iter(lambda: self._file.readline(_LONGEST_LINE), b""), 2):
            if not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
                self._file.truncate(whole)
                break
            whole += len(line)
            if line.strip():
                self._read_record(line, f"line {number} of {self.path}")

    def _check_header(self, line: bytes) -> None:
        found = _json(line)
        if not (isinstance(found, dict) and "format" in found and line.endswith(b"\n")):
            raise InputError(f"{self.path} is not a file of census results; name another file")
        for key, value in self.header.items():
            # The format says what a record means, whichever release wrote it.
            if key != "version" and found.get(key) != value:
                raise InputError(
                    f"{self.path} has {key} {found.get(key)!r}, and this run has {value!r}; "
                    "name another file"
                )

    def _read_record(self, line: bytes, place: str) -> None:
        data = _json(line)
        if not (isinstance(data, dict) and "unknown" in data) or not all(
            _fits(data[key], shape)
            for key, shape in _SHAPE.items()
            if key in data and (key, data[key]) != ("gap", None)
        ):
            raise InputError(f"{place} is damaged; delete it, and its job will run again")
        question = Question(*(field_of(data, key, str, place) for key in Question._fields))
        self.records[question] = {k: v for k, v in data.items() if k not in Question._fields}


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


def _json(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
