"""Exact numbers as text."""

import re
from decimal import Decimal
from fractions import Fraction

from posverify import limits
from posverify.errors import InputError

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
_EXACT = re.compile(rf"\s*({NUMBER})\s*(?:/\s*([0-9]+)\s*)?")


def parse_number(source: object, place: str) -> Fraction:
    """A decimal or a ratio, exactly. A float means the decimal that Python prints for it."""
    if isinstance(source, Fraction):
        return source
    text = str(source)
    if len(text) > limits.DIGITS:
        raise InputError(f"{place}: a number is longer than the limit of {limits.DIGITS:,} digits")
    found = _EXACT.fullmatch(text)
    # Decimal has no cap on digits, where int() stops at 4,300.
    if not found or not Decimal(found[2] or 1):
        raise InputError(f"{place}: expected a number such as 0.25 or 1/4, found {text[:40]!r}")
    return Fraction(Decimal(found[1])) / int(Decimal(found[2] or 1))


def ratio_text(number: Fraction | int) -> str:
    """`1/4`, or `3` for a whole number."""
    top, bottom = Decimal(number.numerator), Decimal(number.denominator)
    return str(top) if bottom == 1 else f"{top}/{bottom}"


def value_text(value: Fraction | None) -> str:
    """The value of a formula or an effect, which may have none."""
    return "undefined" if value is None else ratio_text(value)


def number_text(number: Fraction | int) -> str:
    """A decimal where a short one is exact, else a ratio."""
    for places in range(13):
        scaled = number * 10**places
        if scaled.denominator == 1:
            return format(Decimal(f"{ratio_text(scaled)}e-{places}"), "f")
    return ratio_text(number)
