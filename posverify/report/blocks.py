"""The parts that a view yields. The terminal and HTML each draw them, and skip the empty ones."""

from collections.abc import Iterator, Sequence, Sized
from dataclasses import dataclass

from posverify.language.terms import Node

IN_JSON = "… and {:,} more, which --json lists."


class Verdict(str):
    """The answer, in one line."""


class Heading(str):
    """The title of the blocks that follow."""


class Facts:
    """Labelled lines, less those with nothing to say. A formula is drawn as mathematics."""

    def __init__(self, *lines: tuple[str, str | Node | None]) -> None:
        self.lines = [(label, content) for label, content in lines if content]

    def __len__(self) -> int:
        return len(self.lines)


@dataclass(frozen=True)
class Grid:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: Whether the first column wraps, to keep the grid within a terminal's width.
    folds: bool = False

    def __len__(self) -> int:
        return len(self.rows)


#: A plain string is a paragraph.
Block = str | Facts | Grid
Blocks = Iterator[Block]


def more(items: Sized, shown: int, words: str = "The JSON holds {:,} more.") -> str:
    """How many of the items were not shown, if any."""
    return words.format(len(items) - shown) if len(items) > shown else ""
