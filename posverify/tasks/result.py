"""What every public call returns."""

from abc import ABC, abstractmethod
from enum import IntEnum
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

from posverify.files import as_path, write_text


class Status(IntEnum):
    """The command's exit codes."""

    HOLDS = 0
    FAILS = 1
    BAD_INPUT = 2
    UNKNOWN = 3


class Result(ABC):
    """A typed answer. It prints as the command would, and displays in a notebook."""

    #: The module of `posverify.report` whose `view(result)` lays this kind of result out.
    view: ClassVar[str]
    #: The one whose `page(result)` makes its report. The default puts the view on a page.
    report: ClassVar[str] = "page"

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @property
    @abstractmethod
    def status(self) -> Status:
        """Whether the thing asked about holds."""

    def write_report(self, path: Path | str) -> None:
        """Save one self-contained HTML page."""
        write_text(as_path(path), import_module(f"posverify.report.{self.report}").page(self))

    def __str__(self) -> str:
        return self._render("text")

    def _repr_html_(self) -> str:
        return self._render("html")

    def _render(self, medium: str) -> str:
        # Views sit above the tasks, so they are found by name, and only when needed.
        blocks = import_module(f"posverify.report.{self.view}").view(self)
        return str(import_module(f"posverify.report.{medium}").render(blocks))
