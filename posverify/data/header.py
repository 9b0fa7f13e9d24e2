"""Finding a table among titles and footnotes, and the column of each node in it."""

import re
from collections.abc import Sequence

from posverify import limits
from posverify.data.cells import folded, rows_text, written
from posverify.data.columns import Row
from posverify.errors import InputError, listing, nearest

_FOOTNOTE = re.compile(
    r"(?i)[*†©]|#(?![A-Z/\d]+[!?]?$)|```|\(\d+ rows?\b|(notes?|source)\b.*:|.*: "
)


def find_header(rows: Sequence[Row], names: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How well the likeliest header fits the wanted names, and its position among the rows.

    The fit is the number of names that it holds, and then its number of filled cells.
    """
    wanted = {_loose(name) for name in names}
    best, place = (0, 0), 0
    for index, row in enumerate(rows[: limits.TITLE_ROWS]):
        texts = [text for text in map(written, row) if text]
        fit = len(wanted.intersection(map(_loose, texts))), len(texts)
        if fit[0] > best[0] or (not best[0] and fit[1] > best[1]):
            best, place = fit, index
            if fit[0] == len(wanted) > 0:
                break
    return best, place


def footnotes(rows: Sequence[Row], header: Sequence[str]) -> list[int]:
    """The positions of the remarks with which these rows end."""
    found: list[int] = []
    for place in reversed(range(len(rows) if sum(map(bool, header)) > 1 else 0)):
        if not (filled := [text for text in map(written, rows[place]) if text]):
            continue
        # Prose needs to stand apart from the data: on a line of its own, or below an empty row.
        above = (sum(map(bool, map(written, row))) for row in reversed(rows[:place][-20:]))
        apart = len(rows[place]) == 1 or next((n for n in above if n != 1), 1) == 0
        if len(filled) > 1 or not ((" " in filled[0] and apart) or _FOOTNOTE.match(filled[0])):
            break
        # A value that a full row has too is data, in a row whose other values are missing.
        full = (texts for row in rows[:place][-200:] if all(texts := [*map(written, row)]))
        if any(len(texts) > 1 and filled[0] in texts for texts in full):
            break
        found.append(place)
    return found


def skipped_notes(above: Sequence[Row], remarks: int) -> list[str]:
    titles = sum(any(map(written, row)) for row in above)
    notes = [f"Skipped {rows_text(titles)} above the header."] * bool(titles)
    return notes + [f"Skipped {rows_text(remarks)} of comments or footnotes."] * bool(remarks)


def locate(header: Sequence[str], nodes: Sequence[str], weights: str | None) -> dict[str, int]:
    """The position of each node's column, and of the weights'. Case matters only if it must."""
    exact: dict[str, list[int]] = {}
    for position, name in enumerate(header):
        exact.setdefault(name, []).append(position)
    found: dict[str, int] = {}
    taken = {written(node) for node in nodes}
    lacking = []
    for name in [*nodes, *([] if weights is None else [weights])]:
        matches = exact.get(written(name)) or [
            position
            for position, other in enumerate(header)
            if other not in taken and folded(other) == folded(written(name))
        ]
        if len(matches) > 1:
            twins = listing(f"{header[place]} (column {place + 1})" for place in matches)
            raise InputError(f"{name} could be any of {twins}. Rename all but one.")
        if not matches:
            lacking.append(name)
        elif matches[0] in found.values():
            other = next(node for node in found if found[node] == matches[0])
            if name == weights:
                raise InputError(f"{other} cannot be both a node of the graph and the weights")
            raise InputError(f"the nodes {other} and {name} match one column. Rename one of them.")
        else:
            found[name] = matches[0]
    if lacking:
        free = [name for place, name in enumerate(header) if name and place not in found.values()]
        raise InputError(_explain(lacking, free, header, weights))
    return found


def _explain(
    lacking: list[str], free: list[str], header: Sequence[str], weights: str | None
) -> str:
    parts = []
    for name in lacking[:8]:
        alike = [other for other in free if _loose(other) == _loose(name)]
        longer = [other for other in free if _loose(name) in map(_loose, re.split(r"[\W_]", other))]
        close = alike[0] if alike else nearest(name, free) or (longer[0] if longer else None)
        parts.append(f"{name} (did you mean {close}?)" if close else name)
    message = f"the data have no column for {listing(parts + lacking[8:], 8)}. "
    message += f"The columns are {listing((name[:40] for name in header if name), 20) or 'none'}."
    if lacking[0] == weights:
        return message
    node = lacking[0] if lacking[0].isidentifier() else f'"{lacking[0]}"'
    return f"{message} If a node was not measured, mark it latent in the graph: {node} [latent]"


def _loose(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name)) or name
