"""The parts that a view is made of. The terminal and HTML each know how to draw them."""

from collections.abc import Sequence
from dataclasses import dataclass

from posverify.language.terms import Node
from posverify.tasks.result import Status


@dataclass(frozen=True)
class Verdict:
    """The answer, in one line."""

    text: str
    status: Status


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Facts:
    """Labelled lines. A formula or a condition is drawn as mathematics."""

    lines: Sequence[tuple[str, str | Node]]


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str | Node]]
    #: Whether the first column wraps, to keep the grid within a terminal's width.
    folds: bool = False


Block = Verdict | Heading | Paragraph | Facts | Grid
