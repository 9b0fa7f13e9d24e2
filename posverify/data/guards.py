"""Signs that a table's rows are not one person each: totals, units, and columns of counts."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np

from posverify.data.cells import as_float, folded, number, rows_text, written
from posverify.data.columns import Column, Row
from posverify.data.frames import Frame
from posverify.data.levels import Levels, is_missing
from posverify.errors import InputError
from posverify.models.table import Array, group

_SUM = re.compile(
    r"(?:.{0,40} )?(?:sub-?)?totals?|total .{0,20}|\(?all\)?|sum|overall|gesamt|summe|insgesamt"
    r"|totale|totaal|summa|suma|somme|итого|всего|合計|合计|总计|합계"
)
_SUMMARY = re.compile(f"{_SUM.pattern}|mean|average|median|sd|std")
_COUNTS = re.compile(
    r"(?i)_?(?:n+|num|freqs?|frequency|counts?|tally|fw(?:eight|t)?|anzahl|effectifs?|prob"
    r"|probability|count_star\(\)|count\(.*\)"
    r"|(?:n|no\.?|num|number|count)[ _.]?(?:of[ _.])?"
    r"(?:people|persons|obs|rows|patients|subjects|cases|participants|individuals))_?"
)
_NAMES = re.compile(r"(?i:^$|^row|^index$|^unnamed|(?<![a-z])id$)|[a-z]I[Dd]$")
_FEW_LEVELS = 20
_ESCAPE = "Remove it, or if it is real data, say so with --keep-stray."


def check_ends(frame: Frame, used: Collection[int], weighted: bool) -> None:
    """Refuse a row of units at the top, or of totals at either end."""
    ends = frame.ends()

    @cache
    def seen(position: int) -> Counter[str]:
        last = [_text(row[position]) for row in ends[1:] if frame.large]
        return Counter(_texts(frame, position) + last)

    for index, row in enumerate(ends):
        texts = [_text(cell) for cell in row]
        kind = None
        if any(_says(_SUMMARY, text) for text in texts if text[1:]):
            kind = "totals" if _is_total(texts, [*map(seen, range(len(row)))], used) else None
        elif not index and all(_is_word(text) for text in texts):
            kind = "units or labels" if _is_units(texts, [*map(seen, range(len(row)))]) else None
        if not (kind or weighted) and len(used) > 1:
            kind = "a remark" if all(_is_alien(texts[p], seen(p)) for p in used) else None
        if kind:
            place = "a row at the end" if index else "the first row"
            raise InputError(f"{place} looks like {kind}, not data: {_show(row)}. {_ESCAPE}")


def _is_total(texts: list[str], columns: list[Counter[str]], used: Collection[int]) -> bool:
    """A row that begins with a word such as Total, and has no ordinary level beside it."""
    words = [p for p, text in enumerate(texts) if not is_missing(text, True) and _is_word(text)]
    labels = [p for p in words if _says(_SUMMARY, texts[p])]
    if not any(columns[p][texts[p]] <= 1 for p in labels) or labels != words:
        return False
    # A rare level may be called Total. Then the other variables have their usual values.
    others = [p for p in used if p not in labels and len(columns[p]) <= _FEW_LEVELS]
    among_words = all(sum(map(_is_word, columns[p])) > 1 for p in labels)
    if among_words and all(texts) and not any(_says(_SUM, texts[p]) for p in labels):
        return any(position not in used for position in labels)  # Low, Average, High
    return not (others and among_words and all(columns[p][texts[p]] > 1 for p in others))


def _is_units(texts: list[str], columns: list[Counter[str]]) -> bool:
    filled = [p for p, text in enumerate(texts) if not is_missing(text)]
    if not filled or any(columns[p][texts[p]] > 1 for p in filled):
        return False
    for position in filled:
        rest = [text for text in columns[position] if text != texts[position]]
        rest = [text for text in rest if not is_missing(text, True)]
        if rest and not any(map(_is_word, rest)) and _is_word(texts[position]):
            return columns[position].total() > 2
    return False


def _is_alien(text: str, column: Counter[str]) -> bool:
    """A value far from the few levels that fill the rest of a long column."""
    if column[text] > 1 or is_missing(text) or column.total() < max(20, 5 * len(column)):
        return False
    value = number(text)
    levels = [number(other) for other in column if other != text]
    return value is None or all(x is None or value - x not in (-1, 0, 1) for x in levels)


def check_unused_labels(frame: Frame, used: Collection[int], weights: int | None) -> None:
    """Refuse subtotals among the first rows whose label is in a column outside the graph."""
    for position, name in enumerate(frame.header):
        if position in used:
            continue
        column = frame.first(position)
        for code, word in enumerate(column.cells if column.numbers is None else ()):
            if not (isinstance(word, str) and word.strip()[-1:] > "9" and _says(_SUM, word)):
                continue
            inside = column.codes == code
            is_total = _stand_apart(frame, inside, [p for p in used if p != weights])
            if weights is not None and len(column.cells) > 2 and not frame.large:
                sizes = np.array([float(number(text) or 0) for text in _texts(frame, weights)])
                is_total |= _are_level(sizes[inside].sum(), sizes[~inside].sum())
            if is_total and inside.any():
                raise _total_error(word, name, int(inside.sum()))
            break  # One word a column, so that free text costs little.


def _stand_apart(frame: Frame, inside: Array, positions: Sequence[int]) -> bool:
    """Whether each of these rows has a value that no other row has, in a column of few levels."""
    apart = np.zeros_like(inside)
    for position in positions:
        codes = frame.first(position).coded().codes
        usual = np.unique(codes[~inside])
        if len(usual) <= min(_FEW_LEVELS, len(codes) // 3):
            apart |= ~np.isin(codes, usual)
    return bool(apart[inside].all())


def _are_level(part: float, rest: float) -> bool:
    """Equal but for the rounding of printed percentages."""
    return bool(abs(part - rest) * 1000 <= part)


def _total_error(word: str, column: str, rows: int) -> InputError:
    return InputError(
        f"{word!r} in {column} ({rows_text(rows)}) looks like a total of other rows. {_ESCAPE}"
    )


def check_totals(columns: Mapping[str, Levels], times: Array, weights: Array | None) -> None:
    """Refuse totals and repeated headers anywhere in the table. `columns` is keyed by header."""
    listed = {name: x for name, x in columns.items() if not (x.stated or x.unbounded)}
    if len(columns) > 1 and all(name in listed and name in x.rows for name, x in columns.items()):
        repeats = [_where(levels, name) for name, levels in columns.items()]
        if np.all(repeats, axis=0).any():
            raise InputError(f"the header is repeated among the rows. {_ESCAPE}")
    mass = None if weights is None else weights * times
    for levels in listed.values():
        for word in (word for word in sorted(levels.rows) if _is_word(word) and _says(_SUM, word)):
            rows = _where(levels, word)
            is_margin = any(x.lacking[rows].all() for x in columns.values() if x.absent)
            if mass is not None and len(levels.rows) > 2:
                is_margin |= _are_level(mass[rows].sum(), mass[~rows].sum())
            if is_margin:
                raise _total_error(word, levels.name, levels.rows[word])
    _check_sums([x for x in columns.values() if not (x.rules.bins or x.unbounded)], times, mass)


def _check_sums(columns: Sequence[Levels], times: Array, mass: Array | None) -> None:
    """Refuse a row with no label, in which every cell is empty or the sum of its column."""
    rows, evidence = np.full(len(times), bool(columns)), False
    for levels in columns:
        fits = levels.lacking
        numbers = {value: x for value in levels.rows if (x := number(value))}
        if top := max(numbers, key=numbers.__getitem__, default=None):
            total = sum(x * levels.rows[value] for value, x in numbers.items())
            if levels.rows[top] == 1 and total == 2 * numbers[top]:
                fits = fits | _where(levels, top)
                evidence |= sum(levels.rows[value] for value in numbers) > 3
        if not (rows := rows & fits).any():
            return
    if mass is not None:
        evidence = len(mass) > 3 and np.isclose(2 * mass[rows].sum(), mass.sum(), 1e-12, 0)
    if evidence and times[rows].sum() == 1:
        raise InputError(f"one row holds the totals of the others. {_ESCAPE}")


def check_not_counts(frame: Frame, used: Collection[int]) -> list[str]:
    """Refuse to read a table of counts as one person a row. Returns notes on near misses."""
    header = frame.header
    unused = [position for position in range(len(header)) if position not in used]
    named = [p for p in unused if _COUNTS.fullmatch(header[p])]
    # People repeat each other by chance. In a table of counts, no two rows are alike.
    others = [p for p in reversed(unused) if len(unused) <= 12 and not _NAMES.search(header[p])]
    suspects = [p for p in dict.fromkeys(named + others) if _could_count(frame.first(p))]
    if not suspects or (not named and any(frame.first(p).numbers is not None for p in used)):
        return []
    codes = [frame.first(position).coded().codes for position in range(len(header))]
    shares = [np.bincount(column) / len(column) for column in codes]
    sizes, length = [np.count_nonzero(share) for share in shares], len(codes[0])
    for suspect in suspects:
        # A column of row numbers makes any rows distinct, and so shows nothing.
        most = length - 1 if suspect in named else max(2, length // 2)
        keys = [*used, *(p for p in unused if p != suspect and sizes[p] <= most)]
        repeats = length * (length - 1) / 2 * np.prod([shares[p] @ shares[p] for p in keys])
        if suspect in named or repeats >= 1.4:
            places, _ = group(np.array([codes[p] for p in keys]).T, [len(shares[p]) for p in keys])
            if len(places) == length and (suspect in named or _are_tallies(frame.first(suspect))):
                name = header[suspect]
                raise InputError(
                    f"this looks like a table of counts: no two rows are alike, and {name} is not "
                    f"in the graph. Use it with --weights {name} (in Python, weights={name!r}), "
                    "or say --one-per-row if each row is one person."
                )
    return [
        f"Each row was counted once; the column {header[position]} was not used as weights."
        for position in suspects
        if position in named
    ]


def _are_tallies(column: Column) -> bool:
    """Neither row numbers nor a variable of 0 and 1."""
    numbers = np.array([as_float(_text(cell)) for cell in column.tolist()])
    is_serial = (np.diff(np.sort(numbers)) == 1).all() and len(numbers) > 4
    return not (is_serial or np.isin(numbers, (0, 1)).all() or (np.diff(numbers) == 1).all())


def _could_count(column: Column) -> bool:
    """Mostly numbers, none negative, and not all 1."""
    if column.numbers is not None:
        return not (column.numbers < 0).any()
    texts = {_text(column.cells[code]) for code in np.unique(column.codes[:100]).tolist()}
    texts = {text for text in texts if not is_missing(text, True)}
    if any(text.startswith("-") for text in texts) or set(map(as_float, texts)) <= {1}:
        return False
    return sum(map(_is_word, texts)) * 2 < len(texts)


def _where(levels: Levels, value: str) -> Array:
    rows: Array = levels.codes == levels.domain.index(value)
    return rows


def _says(words: re.Pattern[str], text: str) -> bool:
    return bool(words.fullmatch(folded(text).rstrip(":")))


def _is_word(text: str) -> bool:
    return not re.fullmatch(r"[-+]?[\d.,/' ]*\d[\d.,/' ]*+(?:[eE][-+]?\d+)?%?", text[:100])


def _text(cell: object) -> str:
    return "[...]" if isinstance(cell, list | dict | set) else written(cell)


def _texts(frame: Frame, position: int) -> list[str]:
    column = frame.first(position).coded()
    return list(np.array([_text(cell) for cell in column.cells], object)[column.codes])


def _show(row: Row) -> str:
    return ", ".join(_text(cell)[:20] for cell in row[:8]) + ", ..." * (len(row) > 8)
