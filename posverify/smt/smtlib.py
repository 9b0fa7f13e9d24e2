"""Pieces of SMT-LIB text. Users' names never enter it as they are."""

import re
from collections.abc import Iterable
from fractions import Fraction

from posverify.language.numbers import ratio_text


def word(text: str, number: int) -> str:
    """A safe symbol that recalls a user's name. The number keeps symbols apart."""
    return f"{re.sub('[^A-Za-z0-9]', '', text)[:16]}_{number}"


def call(head: str, arguments: Iterable[str]) -> str:
    inside = " ".join(arguments)
    return f"({head} {inside})" if inside else head


def joined(operator: str, parts: Iterable[str]) -> str:
    """`and`, `or`, `+` or `*`, of any number of parts."""
    listed = list(parts)
    if len(listed) > 1:
        return call(operator, listed)
    return listed[0] if listed else {"and": "true", "or": "false", "+": "0.0", "*": "1.0"}[operator]


def quantified(quantifier: str, bound: Iterable[tuple[str, str]], body: str) -> str:
    declared = sorted_variables(bound)
    return f"({quantifier} ({declared}) {body})" if declared else body


def sorted_variables(bound: Iterable[tuple[str, str]]) -> str:
    return " ".join([f"({name} {sort})" for name, sort in bound])


def real(number: Fraction | int) -> str:
    top, _, bottom = ratio_text(number).lstrip("-").partition("/")
    text = f"(/ {top}.0 {bottom}.0)" if bottom else f"{top}.0"
    return f"(- {text})" if number < 0 else text


def compared(operator: str, left: str, right: str) -> str:
    return f"(not (= {left} {right}))" if operator == "!=" else f"({operator} {left} {right})"
