"""What the cells of one column mean: its levels, its missing values, and why it may be unusable."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from posverify.data import cells
from posverify.data.bins import Bins, suggest_cuts
from posverify.data.cells import rows_text
from posverify.errors import InputError, listing

#: The level that missing cells get when the user keeps them.
MISSING_LEVEL = "missing"
MAX_WHOLE_NUMBERS = 40
MAX_OTHER_NUMBERS = 20
MAX_WORDS = 1000

_MISSING = frozenset(
    ["", ".", "?", "NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT"]
) | {"NULL", "null", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
# These can be levels among words (None, Mild, Severe), but not among numbers.
_MISSING_AMONG_NUMBERS = re.compile(r"(?i)none|null|na|n/a|missing|[-–—]+|\.[.a-z]")
_RANGE = re.compile(r"[<>≤≥]=? ?-?[\d.]+|[\d.]+ ?\+|[\d.]+ ?(?:-|–|to) ?[\d.]+|\d+ or \w+")


@dataclass(frozen=True)
class Rules:
    """What the user said about a column, and what the file suggests about its numbers."""

    domain: tuple[str, ...] | None = None
    bins: Bins | None = None
    decimal: str | None = None
    distrust_points: bool = False
    na: frozenset[str] = frozenset()

    def mark(self, values: Sequence[object]) -> tuple[str, str | None]:
        """The decimal mark of the cells that are text, and one that leaves it in doubt."""
        if self.decimal:
            return self.decimal, None
        texts = [cells.written(value).rstrip("% ") for value in values if isinstance(value, str)]
        return cells.decimal_mark(texts, self.distrust_points)


def is_missing(text: str, among_numbers: bool = False) -> bool:
    return text in _MISSING or (among_numbers and bool(_MISSING_AMONG_NUMBERS.fullmatch(text)))


def ambiguous(name: str, example: str) -> str:
    return (
        f"{name} has numbers such as {example}, where the mark may separate thousands or decimals. "
        "Name the decimal mark with --decimal . or --decimal ,"
    )


class Levels:
    """A column, read from its distinct cells and the number of rows that hold each."""

    def __init__(
        self, name: str, values: Sequence[object], rows: Sequence[int], rules: Rules, weighted: bool
    ) -> None:
        self.name, self.rules, self.weighted = name, rules, weighted
        texts = [cells.written(v) if count else "" for v, count in zip(values, rows, strict=True)]
        self.decimal, self._doubt = rules.mark(values)
        if self._doubt and rules.bins:
            raise InputError(ambiguous(name, self._doubt))
        spelled = [self._spell(v, text) for v, text in zip(values, texts, strict=True)]
        words = [value for value in spelled if not cells.is_number(value)]
        self._among_numbers = len(words) < len(spelled) and all(is_missing(w, True) for w in words)
        self._declared = frozenset(rules.domain or ())
        #: The level of each distinct cell; `None` for a missing one.
        self.labels = [
            self._level(value) if count else None
            for value, count in zip(spelled, rows, strict=True)
        ]
        self.rows: Counter[str] = Counter()
        self.absent: Counter[str] = Counter()
        for text, label, count in zip(texts, self.labels, rows, strict=True):
            if label is not None:
                self.rows[label] += count
            elif count:
                self.absent[text] += count
        self.stated = rules.bins.labels if rules.bins else rules.domain
        self.numbers = {} if self.stated else self._numbers()
        #: Whether the column's one fault is that it has too many different numbers.
        self.continuous = False
        #: Why the column cannot be used, missing values aside.
        self.flaw = None if self.stated else self._find_flaw()

    def label(self, cell: object) -> str | None:
        return self._level(self._spell(cell, cells.written(cell)))

    def _spell(self, cell: object, text: str) -> str:
        if not isinstance(cell, str):
            return cells.standard(text)
        return text if self._doubt and "," in text else cells.standard(text, self.decimal)

    def _level(self, value: str) -> str | None:
        if value in self._declared:
            return value
        if value in self.rules.na or is_missing(
            value, self._among_numbers or self.rules.bins is not None
        ):
            return None
        if self.rules.bins:
            if not cells.is_number(value):
                raise InputError(f"{self.name} is cut into bins, but {value!r} is not a number")
            return self.rules.bins.label(Decimal(value))
        if self.rules.domain is None:
            return value
        found = cells.find_value(value, self.rules.domain)
        if found is None:
            raise InputError(
                f"{self.name} has the value {value!r} in the data, "
                f"but its declared values are {listing(self.rules.domain)}"
            )
        return found

    def _numbers(self) -> dict[str, int]:
        return {value: count for value, count in self.rows.items() if cells.is_number(value)}

    @property
    def unbounded(self) -> bool:
        """Whether the column has so many values that no further rows could make it usable."""
        return bool(self.flaw) and (
            len(self.numbers) > MAX_WHOLE_NUMBERS or len(self.rows) > MAX_WORDS
        )

    def _find_flaw(self) -> str | None:
        name, total = self.name, self.rows.total()
        words = sorted(self.rows.keys() - self.numbers.keys())
        too_many = self._too_many_numbers()
        odd = [word for word in words if too_many or not _RANGE.fullmatch(word)]
        odd_rows = sum(self.rows[word] for word in odd)
        declare = f"If they are all real levels, declare the values of {name} with --domain."
        if self._doubt and (too_many or len(words) > MAX_OTHER_NUMBERS):
            return ambiguous(name, self._doubt)
        rare = odd_rows <= max(1, total // 100) and sum(self.numbers.values()) >= 4
        if odd and not self._doubt and (too_many or rare):
            return (
                f"{name} holds numbers, but also {listing(map(repr, odd), 5)} in "
                f"{rows_text(odd_rows)}. Mend or remove any stray row. {declare}"
            )
        if too_many:
            self.continuous = True
            cuts = ",".join(suggest_cuts(self.numbers))
            option = f"{name}={cuts}" if name.isidentifier() else f'"{name}={cuts}"'
            return (
                f"{name} looks continuous: it has {_about(len(self.numbers))} different numbers. "
                f"Cut it into bins, for example with --bin {option} "
                f"(in Python, bins={{{name!r}: [{cuts}]}}). {declare}"
            )
        if len(words) > MAX_WORDS or (len(words) > 20 and self._thinner_than(2)):
            return (
                f"{name} has {_about(len(words))} different values, such as {words[0]!r}. Group "
                f"them, or make them plain numbers and use --bin. {declare}"
            )
        alike: dict[str, str] = {}
        for word in words:
            if (other := alike.setdefault(cells.folded(word), word)) != word:
                return (
                    f"{name} has both {other!r} ({rows_text(self.rows[other])}) and {word!r} "
                    f"({rows_text(self.rows[word])}). Declare its values with --domain: "
                    "list one of these to merge them, or both to keep them apart."
                )
        return None

    def _too_many_numbers(self) -> bool:
        count = len(self.numbers)
        if count > MAX_OTHER_NUMBERS:
            fractional = any("." in value for value in self.numbers)
            return count > MAX_WHOLE_NUMBERS or fractional or self._thinner_than(20)
        return count > 10 and self._thinner_than(2)

    def _thinner_than(self, rows_a_value: int) -> bool:
        return not self.weighted and self.rows.total() < rows_a_value * len(self.rows)

    def describe_missing(self) -> str:
        spellings = listing((repr(text) if text else "empty" for text in sorted(self.absent)), 4)
        return f"{self.name} is missing in {rows_text(self.absent.total())} ({spellings})"

    def notes(self) -> list[str]:
        notes = [f"{self.name} was read with a decimal comma."] if self.decimal == "," else []
        if not self.stated and "None" in self.rows:
            notes.append(f"'None' in {self.name} was read as a level, not as a missing value.")
        return notes


def _about(count: int) -> str:
    """A count that stays true if it was taken from the first rows only."""
    limit = MAX_WORDS if count > MAX_WORDS else MAX_WHOLE_NUMBERS
    return f"more than {limit:,}" if count > limit else str(count)
