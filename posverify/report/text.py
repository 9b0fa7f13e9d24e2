"""Views drawn as plain text."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from posverify.language.printing import to_math
from posverify.language.terms import Node
from posverify.report.blocks import Block, Facts, Grid, Heading

WIDTH = 100


def render(blocks: Iterable[Block]) -> str:
    text = "".join(_draw(b) + ("\n" if isinstance(b, Heading) else "\n\n") for b in blocks if b)
    # Names come from users' files, and must not steer the terminal.
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text.rstrip("\n"))


def _draw(block: Block) -> str:
    if isinstance(block, Facts):
        indent = max(len(label) for label, _ in block.lines) + 4
        return "\n".join(_wrap(_text(v), f"  {label}".ljust(indent)) for label, v in block.lines)
    if isinstance(block, Grid):
        rows = [block.header, *block.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        if block.folds:
            widths[0] = min(widths[0], max(12, WIDTH - sum(widths[1:]) - 2 * len(widths)))
        rows.insert(1, ["─" * width for width in widths])
        return "\n".join(_line(line, widths) for row in rows for line in _folded(row, widths[0]))
    return _wrap(block, "")


def _text(content: str | Node) -> str:
    return content if isinstance(content, str) else to_math(content)


def _folded(row: Sequence[str], width: int) -> list[Sequence[str]]:
    if len(row[0]) <= width:
        return [row]
    first, *rest = textwrap.wrap(row[0], width, subsequent_indent="  ", break_on_hyphens=False)
    return [[first, *row[1:]], *([line] for line in rest)]


def _line(row: Sequence[str], widths: Sequence[int]) -> str:
    return ("  " + "  ".join(map(str.ljust, row, widths))).rstrip()


def _wrap(text: str, lead: str) -> str:
    hang = " " * len(lead)
    wrapper = textwrap.TextWrapper(
        max(WIDTH, len(lead) + 40), lead, hang, break_long_words=False, break_on_hyphens=False
    )
    lines = []
    for line in text.split("\n"):
        lines.append(wrapper.fill(line) or wrapper.initial_indent.rstrip())
        wrapper.initial_indent = hang
    return "\n".join(lines)
