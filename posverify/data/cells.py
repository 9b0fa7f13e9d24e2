"""One cell: its standard spelling, its number, and how typed values are matched to it."""

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

from posverify.errors import InputError, values_listing

_NUMBER = re.compile(r"[-+]?(?=\.?\d)\d{0,400}+(?:\.\d{0,400}+)?(?:[eE][-+]?0?[0-3]?\d\d?)?")
_PLAIN = re.compile(r"0|-?[1-9][0-9]*+|(?!-0$)-?(?:0|[1-9][0-9]*+)\.[0-9]*[1-9]")
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\ufeff\u200b\u200e\u200f\u2060"))
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+][\d:]+)?")
_BOOLEANS = {"true": "True", "false": "False"}
_NOTATIONS = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d+)?"),
    ",": re.compile(r"[-+]?(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d+)(?:,\d+)?(?:[eE][-+]?\d+)?"),
}


class Labelled(str):
    """A value that also answers to another name, as a labelled one does to its code."""

    alias: str

    @classmethod
    def of(cls, text: str, alias: str) -> str:
        value = cls(text)
        value.alias = alias
        return value


def written(cell: object) -> str:
    """A cell as text, without the spaces around it. A null is the empty text."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="backslashreplace")
    if not isinstance(cell, str):
        if isinstance(cell, list | dict | set):
            raise InputError(f"a cell holds a {type(cell).__name__}, not one value")
        try:
            text = "" if cell is None else str(cell)
        except ValueError:
            raise InputError("a cell holds a number with thousands of digits") from None
        if text in ("nan", "NaN", "NaT", "<NA>"):
            return ""
        return text.removesuffix(" 00:00:00") if isinstance(cell, datetime.date) else text
    if cell.isascii() and cell.isprintable():
        return str.strip(cell)
    text = " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    # Full-width digits are digits, but a superscript or a vulgar fraction is not.
    is_number = _NUMBER.fullmatch(re.sub("[, ]", "", plain)) and not any(
        sign.isdigit() and not sign.isdecimal() for sign in text
    )
    return plain if is_number else text


def number(text: str, decimal: str = ".") -> Decimal | None:
    """The exact number that the text spells, given the decimal mark, or `None`."""
    if decimal == "." and _NUMBER.fullmatch(text):
        return Decimal(text)
    if len(text) > 400 or not _NOTATIONS[decimal].fullmatch(text):
        return None
    bare = re.sub(r"[^-+\deE" + decimal + "]", "", text).replace(",", ".")
    return Decimal(bare) if _NUMBER.fullmatch(bare) else None


def as_float(cell: Any, decimal: str = ".") -> float:
    """A number in its plainest form, read quickly. Anything else is NaN."""
    if isinstance(cell, str):
        if "_" in cell or (decimal == "," and "." in cell):
            return math.nan
        cell = cell.replace(decimal, ".")
    try:
        return float(cell)
    except (ValueError, TypeError, OverflowError):
        return math.nan


def spell_number(value: Decimal) -> str:
    text = f"{value:f}"
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text


def standard(text: str, decimal: str = ".") -> str:
    """The one spelling of a value: `1.0` is `1`, and `TRUE` is `True`."""
    if decimal == "." and len(text) < 400 and _PLAIN.fullmatch(text):
        return text
    if _MOMENT.fullmatch(text):
        with suppress(ValueError):
            return written(datetime.datetime.fromisoformat(text))
    value = number(text, decimal)
    return _BOOLEANS.get(text.lower(), text) if value is None else spell_number(value)


def is_number(value: str) -> bool:
    """Whether a value in its standard spelling is a number."""
    return bool(_PLAIN.fullmatch(value))


def decimal_mark(cells: Sequence[object], distrust_points: bool) -> tuple[str, str | None]:
    """The decimal mark of the cells that are text, and one that the other mark reads differently.

    There is such a cell only if both marks fit, as with `1,234`.
    """
    texts = [cell for cell in cells if isinstance(cell, str)]
    if not distrust_points and "," not in "".join(texts):
        return ".", None
    marked = (written(text).rstrip("% ") for text in texts if "," in text or "." in text)
    numerals = list(islice(filter(re.compile(r"[-+]?\d[\d.,'’ eE+-]*").fullmatch, marked), 5000))
    fits = [mark for mark in ".," if all(number(text, mark) is not None for text in numerals)]
    if len(fits) < 2:
        return (fits[0] if fits else "."), None
    return ".", min(numerals, default=None)


def fraction(text: str, decimal: str = ".") -> Fraction | None:
    """The exact value of a decimal, a percentage or a ratio such as `1/3`, or `None`."""
    top, slash, bottom = (text[:-1] + "/100" if text.endswith("%") else text).partition("/")
    above, below = number(top.strip(), decimal), number(bottom.strip()) if slash else 1
    return None if above is None or not below else Fraction(above) / Fraction(below)


def folded(text: str) -> str:
    """What is left of a value when letter case, width, spacing and a final period are ignored."""
    plain = text if text.isascii() else unicodedata.normalize("NFKC", text)
    return " ".join(plain.casefold().split()).removesuffix(".")


def natural_order(values: Iterable[str]) -> tuple[str, ...]:
    """Numbers by size, and then words, with `a2` before `a10`."""

    def key(value: str) -> tuple[object, ...]:
        if is_number(value):
            return 0, Decimal(value)
        parts = re.split(r"([0-9]{1,18})", value.casefold())
        return 1, [int(part) if index % 2 else part for index, part in enumerate(parts)], value

    return tuple(sorted(values, key=key))


def find_value(text: str, domain: Sequence[str]) -> str | None:
    """The one value of the domain that the text stands for, if there is one."""
    if text in domain:
        return domain[domain.index(text)]
    text = written(text)
    wanted = standard(text)
    if set(domain) <= {"True", "False"}:
        wanted = {"1": "True", "0": "False"}.get(wanted, wanted)
    for same in (
        lambda value: value == text,
        lambda value: isinstance(value, Labelled) and standard(value.alias) == wanted,
        lambda value: standard(written(value)) == wanted,
        lambda value: folded(value) == folded(text),
        lambda value: "," in text and value == standard(text, ","),
    ):
        if matches := list(filter(same, domain)):
            return matches[0] if len(matches) == 1 else None
    return None


def match_value(variable: str, text: str, domain: Sequence[str]) -> str:
    """The domain's spelling of a value that the user typed, matched as cells are."""
    found = find_value(text, domain)
    if found is None:
        raise InputError(
            f"{variable} has no value {text}. Its values are {values_listing(domain, 30)}."
        )
    return found


def rows_text(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
