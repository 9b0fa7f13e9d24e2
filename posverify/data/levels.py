"""What the cells of one column mean: its levels, its missing values, and why it may be unusable."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain

import numpy as np

from posverify import limits
from posverify.data import cells
from posverify.data.bins import Bins, suggest_cuts
from posverify.data.cells import Labelled, is_number, rows_text
from posverify.data.columns import FIRST_ROWS, Column
from posverify.errors import InputError, listing
from posverify.models.table import Array

_MISSING = re.compile(
    r"|[.?]|NA|N/A|n/a|N\.A\.|n\.a\.|<NA>|NaN|-?nan|NAN|NaT|NULL|null|\\N"
    r"|#(?:N/A|NAME\?|(?:DIV/0|VALUE|REF|NUM|NULL|SPILL|CALC)!)"
)
# These can be levels among words (None, Mild, Severe), but not among numbers.
_NO_NUMBER = re.compile(r"(?i)none|null|na|n/a|missing|[-–—]+|\.[.a-z]")
_RANGE = re.compile(r"[<>≤≥]=? ?-?[\d.]+|[\d.]+ ?\+|[\d.]+ ?(?:-|–|to) ?[\d.]+|\d+ or \w+")


@dataclass(frozen=True)
class Rules:
    """What the user said about a column, and what the file says about its cells."""

    domain: tuple[str, ...] | None = None
    bins: Bins | None = None
    #: The codes that mean missing, in their standard spelling.
    na: frozenset[str] = frozenset()
    decimal: str | None = None
    distrust_points: bool = False
    verbatim: bool = False

    def mark(self, values: Sequence[object]) -> tuple[str, str | None]:
        """The decimal mark, and a cell that leaves it in doubt."""
        if self.decimal:
            return self.decimal, None
        return cells.decimal_mark(values, self.distrust_points)


def is_missing(text: str, among_numbers: bool = False) -> bool:
    return bool(_MISSING.fullmatch(text) or (among_numbers and _NO_NUMBER.fullmatch(text)))


def ambiguous(name: str, example: str) -> str:
    return (
        f"{name} has numbers such as {example}, where the mark may separate thousands or decimals. "
        "Name the decimal mark with --decimal . or --decimal ,"
    )


@dataclass
class _Cell:
    """One of a column's distinct cells."""

    rows: int
    text: str
    #: Its standard spelling. None if it is missing.
    value: str | None
    #: Its own spelling, in which a text such as 01 may be a code and no number.
    spelling: str
    label: str | None


class Levels:
    """A column as values. Python sees each distinct cell once, but none of many numbers."""

    def __init__(
        self, name: str, column: Column, times: Array, rules: Rules, weighted: bool
    ) -> None:
        self.name, self.rules, self.times, self._weighted = name, rules, times, weighted
        self.decimal, self.doubt = rules.mark(column.cells)
        if self.doubt and rules.bins:
            raise InputError(ambiguous(name, self.doubt))
        column = column.coded() if rules.domain or column.labels else column
        self._column = column = column if rules.domain else column.with_numbers(self.decimal)
        #: Whether the column holds so many numbers that they are no levels.
        self.many = column.numbers is not None
        self._coded = slice(None) if column.numbers is None else np.isnan(column.numbers)
        rows = np.bincount(column.codes, times[self._coded], len(column.cells))
        self._cells = {p: self._read(p, int(rows[p])) for p in np.flatnonzero(rows).tolist()}
        #: How many rows lack a value, by how the file says so.
        self.absent: Counter[str] = Counter()
        self._mark_missing(times)
        held = {place: cell for place, cell in self._cells.items() if cell.value is not None}
        self.stated = rules.bins.labels if rules.bins else rules.domain
        self._clash = None if self.stated else _clash(held.values())
        self._levels = self._name(held)
        #: How many rows hold each level, apart from those among many numbers.
        self.rows: Counter[str] = Counter()
        for place, level in self._levels.items():
            self.rows[level] += held[place].rows
        self.numeric = all(is_number(cell.value or "") for cell in held.values())
        #: Whether the column's one fault is that it has too many different numbers.
        self.continuous = False
        #: Why the column cannot be used, missing values aside.
        self.flaw = None if self.stated else self._find_flaw()

    def _read(self, place: int, rows: int) -> _Cell:
        cell = self._column.cells[place]
        text, is_text = cells.written(cell), isinstance(cell, str)
        doubted = self.doubt and "," in text
        value = text if doubted else cells.standard(text, self.decimal if is_text else ".")
        spelling = text.lstrip("-") if value == "0" else text
        spelling = spelling if is_text and is_number(value) else value
        label = cells.written(self._column.labels.get(cell)) or None
        return _Cell(rows, text, value, spelling, text if self._column.ordered else label)

    def _mark_missing(self, times: Array) -> None:
        rules, column = self.rules, self._column
        words = [c.text for c in self._cells.values() if not is_number(c.value or "")]
        has_numbers = self.many or len(words) < len(self._cells)
        among_numbers = has_numbers and (self.many or all(is_missing(w, True) for w in words))
        for cell in self._cells.values():
            usual = not cell.label and is_missing(cell.text, among_numbers or bool(rules.bins))
            named = {cell.value, cell.spelling, cell.label}
            if (usual or named & rules.na) and named.isdisjoint(rules.domain or ()):
                cell.value = None
                self.absent[cell.text] += cell.rows
        self._floats = column.numbers
        labelled = {cells.written(c) for c, label in column.labels.items() if label in rules.na}
        for code in sorted(filter(is_number, map(cells.standard, rules.na | labelled))):
            if self._floats is not None and (hits := self._floats == float(code)).any():
                self._floats = np.where(hits, np.nan, self._floats)
                self.absent[code] += int(times[hits].sum())

    def _name(self, held: Mapping[int, _Cell]) -> dict[int, str]:
        """The level of each cell that is not missing."""
        if bins := self.rules.bins:
            if word := next((c.text for c in held.values() if not is_number(c.value or "")), None):
                raise InputError(f"{self.name} is cut into bins, but {word!r} is not a number")
            return {p: bins.labels[bins.place(Decimal(c.value or 0))] for p, c in held.items()}
        apart = self._clash and self.rules.verbatim
        codes = {p: cell.spelling if apart else cell.value or "" for p, cell in held.items()}
        names = dict(codes)
        if self._column.labels:
            # A label that could be taken for another value says which code it stands for.
            words = ({codes[p], cells.standard(c.label or codes[p])} for p, c in held.items())
            uses = Counter(chain.from_iterable(words))
            for p, cell in held.items():
                if label := cell.label:
                    text = label if uses[cells.standard(label)] == 1 else f"{label} ({codes[p]})"
                    names[p] = Labelled.of(text, codes[p])
        if self.rules.domain is None:
            return names
        return {p: self._declared(held[p], names[p], codes[p]) for p in held}

    def _declared(self, cell: _Cell, name: str, code: str) -> str:
        domain = self.rules.domain or ()
        tries = [(name, code), (code, name)] if name != code else [(cell.spelling, ""), (code, "")]
        for text, alias in tries:
            if (found := cells.find_value(text, domain)) is not None:
                return Labelled.of(found, alias) if alias else found
        raise InputError(
            f"{self.name} has the value {tries[0][0]!r} in the data, "
            f"but its declared values are {listing(domain)}"
        )

    @cached_property
    def domain(self) -> tuple[str, ...]:
        seen = {level: level for level in self._levels.values()}
        if self.stated or self._column.ordered:
            return tuple(seen.get(value, value) for value in self.stated or seen)
        by_code = {getattr(level, "alias", level): level for level in seen}
        return tuple(by_code[code] for code in cells.natural_order(by_code))

    @cached_property
    def codes(self) -> Array:
        """Each row's position in the domain, or -1 if it is missing."""
        places = {value: place for place, value in enumerate(self.domain)}
        table = np.full(len(self._column.cells), -1, np.min_scalar_type(-len(places) - 2))
        table[list(self._levels)] = [places[level] for level in self._levels.values()]
        if self._floats is None or not self.rules.bins:
            return table.take(self._column.codes)
        codes = self.rules.bins.places(self._floats).astype(table.dtype)
        codes[np.isnan(self._floats)] = -1
        codes[self._coded] = table.take(self._column.codes)
        return codes

    @cached_property
    def numbers(self) -> Array:
        """Each row's number, or NaN. A labelled value's is its code."""
        table = np.full(len(self._column.cells), np.nan)
        table[list(self._cells)] = [cells.as_float(cell.value) for cell in self._cells.values()]
        if self._floats is None:
            return table.take(self._column.codes)
        if not self._levels:
            return self._floats
        numbers = self._floats.copy()
        numbers[self._coded] = table.take(self._column.codes)
        return numbers

    @property
    def lacking(self) -> Array:
        """A mask of the rows whose value is missing."""
        return np.isnan(self.numbers) if self.many else self.codes < 0

    @property
    def keys(self) -> Array:
        """A number from 0 for each row, which rows share if they agree before any binning."""
        if self.many or self.rules.bins:
            return np.unique(self.numbers, return_inverse=True)[1]
        return self.codes + 1

    @property
    def settled(self) -> bool:
        """Whether no further rows could leave the decimal mark in doubt."""
        sure = self.rules.decimal or not self.rules.distrust_points or (self.numbers % 1 > 0).any()
        return bool(sure) and not self.doubt

    @property
    def labelled(self) -> bool:
        return bool(self._column.labels) and self.numeric and not self.rules.bins

    @property
    def unbounded(self) -> bool:
        """Whether the column has so many values that no further rows could make it usable."""
        numbers = sum(map(is_number, self.rows))
        return bool(self.flaw) and (
            self.many or numbers > limits.WHOLE_NUMBER_LEVELS or len(self.rows) > limits.WORD_LEVELS
        )

    def _find_flaw(self) -> str | None:
        name, total = self.name, self.rows.total()
        numbers = [level for level in self.rows if is_number(level)]
        vouched = self._column.labels or self._column.ordered or (self._clash and self.numeric)
        words = [] if vouched else sorted(self.rows.keys() - set(numbers))
        too_many = self.many or self._too_many(numbers)
        odd = [word for word in words if too_many or not _RANGE.fullmatch(word)]
        odd_rows = sum(self.rows[word] for word in odd)
        declare = f"If they are all real levels, declare the values of {name} with --domain."
        if self.doubt and ("." in self.doubt or too_many or len(words) > limits.DECIMAL_LEVELS):
            return ambiguous(name, self.doubt)
        rare = odd_rows <= max(1, total // 100) and sum(map(self.rows.__getitem__, numbers)) >= 4
        if odd and not self.doubt and (too_many or rare):
            return (
                f"{name} holds numbers, but also {listing(map(repr, odd), 5)} in "
                f"{rows_text(odd_rows)}. Mend or remove any stray row, or name a code that means "
                f"missing with --na. {declare}"
            )
        if too_many and self.numeric:
            self.continuous = True
            cuts = suggest_cuts(self.numbers[np.isfinite(self.numbers)][:FIRST_ROWS])
            option = f"{name}={cuts}" if name.isidentifier() else f'"{name}={cuts}"'
            count = _about(
                limits.WORD_LEVELS if self.many else len(numbers), limits.WHOLE_NUMBER_LEVELS
            )
            return (
                f"{name} looks continuous: it has {count} different numbers. "
                f"Cut it into bins, for example with --bin {option} "
                f"(in Python, bins={{{name!r}: [{cuts}]}}). {declare}"
            )
        if (
            self.many
            or len(words) > limits.WORD_LEVELS
            or (len(words) > 20 and self._thinner_than(2))
        ):
            return (
                f"{name} has {_about(len(self.rows), limits.WORD_LEVELS)} different values, such "
                f"as {min(self.rows)!r}. Group them, or make them plain numbers and use --bin. "
                f"{declare}"
            )
        alike: dict[str, str] = {}
        pairs = [(other, w) for w in words if (other := alike.setdefault(cells.folded(w), w)) != w]
        if self._clash and not self.rules.verbatim:
            pairs.append(self._clash)
        if not pairs:
            return None
        spelled: Counter[str] = Counter()
        for cell in self._cells.values():
            spelled[cell.spelling] += cell.rows
        both = " and ".join(f"{text!r} ({rows_text(spelled[text])})" for text in pairs[0])
        return (
            f"{name} has both {both}. Declare its values with --domain: "
            "list one of these to merge them, or both to keep them apart."
        )

    def _too_many(self, numbers: Collection[str]) -> bool:
        if len(numbers) > limits.DECIMAL_LEVELS:
            fractional = any("." in value for value in numbers)
            return len(numbers) > limits.WHOLE_NUMBER_LEVELS or fractional or self._thinner_than(20)
        return len(numbers) > 10 and self._thinner_than(2)

    def _thinner_than(self, rows_a_value: int) -> bool:
        return not self._weighted and self.rows.total() < rows_a_value * len(self.rows)

    def describe_missing(self, rows: int) -> str:
        spellings = listing((repr(text) if text else "empty" for text in sorted(self.absent)), 4)
        return f"{self.name} is missing in {rows_text(rows)} ({spellings})"

    def notes(self, as_numbers: bool) -> list[str]:
        notes = [f"{self.name} was read with a decimal comma."] if self.decimal == "," else []
        if not (self.stated or self._column.labels) and "None" in self.rows:
            notes.append(f"'None' in {self.name} was read as a level, not as a missing value.")
        if as_numbers and self.labelled:
            notes.append(f"{self.name} has value labels. Its mean is that of the codes.")
        if self._clash and not self.flaw:
            notes.append(f"{self.name} is text, so {' and '.join(self._clash)} are two values.")
        if self.rules.bins and not self.lacking.all():
            ends = np.nanmin(self.numbers), np.nanmax(self.numbers)
            low, high = (f"{end:,.8g}" for end in ends)
            notes.append(
                f"{self.name} runs from {low} to {high}, in the bins {listing(self.domain)}."
            )
        return notes


def _clash(held: Collection[_Cell]) -> tuple[str, str] | None:
    """Two spellings of one number, which may be two codes."""
    first: dict[str | None, str] = {}
    for cell in sorted(held, key=lambda cell: (len(cell.spelling), cell.spelling)):
        if first.setdefault(cell.value, cell.spelling) != cell.spelling:
            return first[cell.value], cell.spelling
    return None


def _about(count: int, limit: int) -> str:
    """A count that stays true if it was taken from the first rows only."""
    return f"more than {limit:,}" if count > limit else str(count)
