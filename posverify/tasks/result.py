"""What every public call returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar, Protocol

from posverify.errors import whole_number
from posverify.files import as_path, write_text

#: By default a report describes no fewer people than this.
MIN_PEOPLE = 5


class Status(IntEnum):
    """The command's exit codes."""

    HOLDS = 0
    FAILS = 1
    BAD_INPUT = 2
    UNKNOWN = 3


class Views(Protocol):
    def text(self, result: "Result") -> str: ...
    def html(self, result: "Result") -> str: ...
    def page(self, result: "Result", min_people: int) -> str: ...


class Result(ABC):
    """A typed answer. It prints as the command would, and displays in a notebook."""

    #: The name of the view that lays this kind of result out.
    view: ClassVar[str]
    #: Views sit above the tasks, so the package supplies them.
    views: ClassVar[Callable[[], Views]]

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @property
    @abstractmethod
    def status(self) -> Status:
        """Whether the thing asked about holds."""

    def write_report(self, path: Path | str, min_people: int = MIN_PEOPLE) -> None:
        """Save one self-contained HTML page, which can be mailed.

        Args:
            path: The file to write.
            min_people: The page describes no smaller group of a table's people, and holds no pair
                of models made from its rows. With 1 or 0 it shows everything.

        >>> import posverify, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     posverify.identify("backdoor").write_report(f"{folder}/page.html")
        ...     Path(folder, "page.html").read_text("utf-8")[:15]
        '<!DOCTYPE html>'
        """
        target, least = as_path(path), whole_number(min_people, "min_people", 0)
        write_text(target, Result.views().page(self, least))

    def __str__(self) -> str:
        return Result.views().text(self)

    def _repr_html_(self) -> str:
        return Result.views().html(self)
