"""Signs that a table's rows are not one person each: totals, units, and columns of counts."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from functools import cache
from itertools import pairwise
from math import prod

import numpy as np

from posverify.data.cells import folded, number, rows_text, standard, written
from posverify.data.columns import Column, Reader, Row, Scan
from posverify.data.levels import Levels, is_missing
from posverify.errors import InputError
from posverify.models.table import Array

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
_PERHAPS_COUNTS = re.compile(
    r"(?i)w|wt|weights?|p|pr|prop|proportion|percent|pct|%|share|total|cases|number|size|len"
    r"|people|persons|patients|pop|population|n[ _.].+|.*(?:count|freq|weight).*"
)
_FEW_LEVELS = 20
_ESCAPE = "Remove it, or if it is real data, say so with --keep-stray."


def check_ends(reader: Reader, used: Collection[int], weighted: bool) -> None:
    """Refuse a row of units at the top, or of totals at either end."""

    ends = reader.ends()

    @cache
    def seen(position: int) -> Counter[str]:
        last = [_text(row[position]) for row in ends[1:] if reader.large]
        return Counter(_texts(reader, position) + last)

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


def check_unused_labels(reader: Reader, used: Collection[int], weights: int | None) -> None:
    """Refuse subtotals among the first rows whose label is in a column outside the graph."""
    for position, name in enumerate(reader.header):
        if position in used:
            continue
        column = reader.sample(position)
        for code, word in enumerate(column.values):
            if not (isinstance(word, str) and word.strip()[-1:] > "9" and _says(_SUM, word)):
                continue
            inside = column.codes == code
            is_total = _stand_apart(reader, inside, [p for p in used if p != weights])
            if weights is not None and len(column.values) > 2 and not reader.large:
                sizes = np.array([float(number(text) or 0) for text in _texts(reader, weights)])
                is_total |= _are_level(sizes[inside].sum(), sizes[~inside].sum())
            if is_total and inside.any():
                raise _total_error(word, name, int(inside.sum()))
            break  # One word a column, so that free text costs little.


def _stand_apart(reader: Reader, inside: Array, positions: Sequence[int]) -> bool:
    """Whether each of these rows has a value that no other row has, in a column of few levels."""
    apart = np.zeros_like(inside)
    for position in positions:
        codes = reader.sample(position).codes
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


def check_totals(
    scan: Scan, columns: Mapping[int, Levels], header: Sequence[str], weights: Array | None
) -> None:
    """Refuse totals and repeated headers anywhere in the table. `weights` is by merged row."""
    if not columns:
        return
    repeats = np.ones(len(scan.times), bool)
    for position, levels in columns.items():
        if levels.stated or header[position] not in levels.rows or len(columns) < 2:
            break
        repeats &= _where(scan, position, levels, header[position])
    else:
        if repeats.any():
            raise InputError(f"the header is repeated among the rows. {_ESCAPE}")
    for position, levels in columns.items():
        if levels.stated or levels.unbounded:
            continue
        for word in sorted(levels.rows.keys() - levels.numbers.keys()):
            if _says(_SUM, word):
                _check_margin(scan, columns, position, word, weights)
    _check_sums(scan, columns, weights)


def _check_margin(
    scan: Scan, columns: Mapping[int, Levels], position: int, word: str, weights: Array | None
) -> None:
    levels = columns[position]
    rows = _where(scan, position, levels, word)
    others = [(p, other) for p, other in columns.items() if p != position and other.absent]
    is_margin = any(_where(scan, p, other, None)[rows].all() for p, other in others)
    if weights is not None and len(levels.rows) > 2:
        is_margin |= _are_level(int(weights[rows].sum()), int(weights[~rows].sum()))
    if is_margin:
        raise _total_error(word, levels.name, levels.rows[word])


def _check_sums(scan: Scan, columns: Mapping[int, Levels], weights: Array | None) -> None:
    """Refuse a row with no label, in which every cell is empty or the sum of its column."""
    rows, evidence = np.ones(len(scan.times), bool), 0
    for position, levels in columns.items():
        if levels.rules.bins:
            continue
        fits = _where(scan, position, levels, None) if levels.absent else np.zeros_like(rows)
        if levels.numbers and not levels.unbounded:
            numbers = {Decimal(value): count for value, count in levels.numbers.items()}
            top = max(numbers)
            if numbers[top] == 1 and sum(x * n for x, n in numbers.items()) == 2 * top:
                fits = fits | _where(scan, position, levels, standard(str(top)))
                evidence += sum(n for x, n in numbers.items() if x) > 3
        elif levels.unbounded:
            continue
        rows &= fits
        if not rows.any():
            return
    if weights is not None:
        evidence = 2 * int(weights[rows].sum()) == int(weights.sum()) and len(weights) > 3
    if evidence and scan.times[rows].sum() == 1:
        raise InputError(f"one row holds the totals of the others. {_ESCAPE}")


def check_not_counts(reader: Reader, used: Collection[int]) -> list[str]:
    """Refuse to read a table of counts as one person a row. Returns notes on near misses."""
    unused = [position for position in range(len(reader.header)) if position not in used]
    named = [p for p in unused if _COUNTS.fullmatch(reader.header[p])]
    perhaps = [p for p in unused if _PERHAPS_COUNTS.fullmatch(reader.header[p])]
    if len(unused) <= 6 and not reader.large:
        perhaps = unused
    suspects = [p for p in dict.fromkeys(named + perhaps) if _could_count(reader.sample(p))]
    if not suspects:
        return []
    cells = [reader.sample(position).codes.tolist() for position in range(len(reader.header))]
    sizes, length = [len(set(column)) for column in cells], len(cells[0])
    for suspect in suspects:
        # A column of row numbers makes any rows distinct, and so shows nothing.
        keys = [*used, *(p for p in unused if p != suspect and sizes[p] < length)]
        name, span = reader.header[suspect], prod(sizes[position] for position in keys)
        if (
            suspect in named
            or (_PERHAPS_COUNTS.fullmatch(name) and span <= 4 * length)
            or (span == length >= 8 and _are_tallies(name, _texts(reader, suspect)))
        ) and len(set(zip(*(cells[position] for position in keys), strict=True))) == length:
            raise InputError(
                f"this looks like a table of counts: no two rows are alike, and {name} is not "
                f"in the graph. Use it with --weights {name} (in Python, weights={name!r}), "
                "or say --one-per-row if each row is one person."
            )
    return [
        f"Each row was counted once; the column {reader.header[position]} was not used as weights."
        for position in suspects
        if position in named
    ]


def _are_tallies(name: str, texts: list[str]) -> bool:
    """Whole numbers that are no identifiers: neither called so, nor evenly spaced."""
    numbers = [standard(text) for text in texts]
    if re.search(r"(?i)id\b|^row|^$", name) or not all(map(str.isdecimal, numbers)):
        return False
    return len({b - a for a, b in pairwise(sorted(map(Decimal, numbers)))}) > 1


def _could_count(column: Column) -> bool:
    """Mostly numbers, none negative, and not all 1."""
    texts = [_text(column.values[code]) for code in np.unique(column.codes)[:200].tolist()]
    numbers = {standard(text) for text in texts if not is_missing(text, True)}
    if not numbers or any(text.startswith("-") for text in numbers) or numbers == {"1"}:
        return False
    return sum(map(_is_word, numbers)) * 2 < len(numbers)


def _where(scan: Scan, position: int, levels: Levels, label: str | None) -> Array:
    chosen: Array = np.array([other == label for other in levels.labels])
    return chosen.take(scan.columns[position].codes)


def _says(words: re.Pattern[str], text: str) -> bool:
    return bool(words.fullmatch(folded(text).rstrip(":")))


def _is_word(text: str) -> bool:
    return not re.fullmatch(r"[-+]?[\d.,/' ]*\d[\d.,/' ]*+(?:[eE][-+]?\d+)?%?", text[:100])


def _text(cell: object) -> str:
    return "[...]" if isinstance(cell, list | dict | set) else written(cell)


def _texts(reader: Reader, position: int) -> list[str]:
    column = reader.sample(position)
    texts = np.array([_text(value) for value in column.values], dtype=object)
    return list(texts[column.codes])


def _show(row: Row) -> str:
    return ", ".join(_text(cell)[:20] for cell in row[:8]) + ", ..." * (len(row) > 8)
