"""Finding `dag { }` and `digraph { }` blocks among prose, code and other graphs."""

import re
from typing import NamedTuple

from posverify.errors import InputError, kind_of
from posverify.graphs.dagitty import KINDS, TOKEN, line_of, parse_statements, unquote
from posverify.graphs.drawing import Drawing

_HEADER = (
    r"(?im)^[ \t]*+(?:\#|//).*+|^[ \t]*+/\*(?s:.*?)(?:\*/|\Z)"  # A graph in a comment is not one.
    rf'|(?<![\w.])({"|".join(KINDS)})\b(?:[ \t]*+([\w.-]++|"[^"\n]{{0,200}}+"))?\s*+\{{'
)
# R's ways to mark a node, and marks that are themselves refused.
_STRAY_MARK = r"""\s*+(latents\s*+\(.*<-|[^#]*setVariableStatus|[\w."]++ *+\[(s|sel\w++)[],=])"""


class Block(NamedTuple):
    kind: str
    title: str
    header: int
    start: int
    end: int


def find_blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    position = previous = 0
    while header := re.compile(_HEADER).search(text, position):
        position = header.end()
        if header[1]:
            end = _closing_brace(text, position)
            above = text[previous : header.start()].strip().rpartition("\n")[2].strip()
            title = unquote(header[2]) if header[2] else above.strip("#/*: \t")[:80]
            blocks.append(Block(header[1].lower(), title, header.start(), position, end))
            position = previous = end + 1
    return blocks


def parse_block(text: str, blocks: list[Block], which: int | str | None) -> Drawing:
    """Read the chosen block, once sure that no part of a graph lies outside the blocks."""
    starts = [0, *(block.end + 1 for block in blocks)]
    ends = [*(block.header for block in blocks), len(text)]
    for start, end in zip(starts, ends, strict=True):
        _check_prose(text, start, end)
    block = blocks[choose([block.title for block in blocks], which)]
    if block.kind in ("mag", "pag"):
        raise InputError(
            f"line {line_of(text, block.header)}: a {block.kind} stands for many causal diagrams, "
            "and its -> does not rule out confounding. Give one diagram, as dag { }."
        )
    return parse_statements(text, block.start, block.end, dot=block.kind in ("digraph", "graph"))


def choose(titles: list[str], which: int | str | None) -> int:
    """The position of the graph that `which` names, by number from 1 or by title."""
    if which is None and len(titles) == 1:
        return 0
    wanted = str(which).strip().casefold()
    folded = [title.casefold() for title in titles]
    for matches in (
        [index for index in range(len(titles)) if str(index + 1) == wanted],
        [index for index, title in enumerate(folded) if title == wanted],
        [index for index, title in enumerate(folded) if wanted in title and not wanted.isdigit()],
    ):
        if which is not None and len(matches) == 1:
            return matches[0]
    if len(titles) == 1:
        raise InputError(f"there is one graph here, and {kind_of(which)} does not pick one")
    menu = "".join(f"\n  {index}. {title}".rstrip() for index, title in enumerate(titles[:20], 1))
    count = f"there are {len(titles)} graphs here"
    problem = "" if which is None else f", and {which!r} does not pick one"
    raise InputError(f"{count}{problem}. Say which, by number or title, with --which:{menu}")


def has_content(drawing: Drawing) -> bool:
    """Whether there is an edge or a mark. Plain words also read as a list of lone nodes."""
    return any(value for key, value in vars(drawing).items() if key != "nodes")


def _closing_brace(text: str, start: int) -> int:
    if plain := re.compile(r'(?:[^{}"#/<]++|<-)*+\}').match(text, start):
        return plain.end() - 1
    depth = 1
    for token in TOKEN.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return token.start()
    parse_statements(text, start, dot=True)  # An open quotation mark or bracket may be the cause.
    raise InputError(f"line {line_of(text, start)}: this {{ is never closed")


def _check_prose(text: str, start: int, end: int) -> None:
    """Refuse a line that would be part of the graph if it stood inside the braces."""
    for offset, line in enumerate(text[start:end].split("\n")):
        if not re.search(r"->|<-|[→←↔\[]", line):
            continue
        try:
            stray = has_content(parse_statements(line.rstrip("} \t\r")))
        except InputError:
            stray = bool(re.match(_STRAY_MARK, line))
        if stray:
            raise InputError(
                f"line {line_of(text, start) + offset}: {line.strip()[:60]} is outside "
                "the graph's braces. Move it inside, or delete it."
            )
