"""What every public call returns."""

from abc import ABC, abstractmethod
from enum import IntEnum
from importlib import import_module
from typing import Any, ClassVar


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

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""

    @property
    @abstractmethod
    def status(self) -> Status:
        """Whether the thing asked about holds."""

    def __str__(self) -> str:
        return self._render("text")

    def _repr_html_(self) -> str:
        return self._render("html")

    def _render(self, medium: str) -> str:
        # Views sit above the tasks, so they are found by name, and only when needed.
        blocks = import_module(f"posverify.report.{self.view}").view(self)
        return str(import_module(f"posverify.report.{medium}").render(blocks))
