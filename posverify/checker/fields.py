"""Reading the fields of a stored file, with errors that say which one is damaged."""

from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from posverify.errors import InputError
from posverify.language.numbers import parse_number

T = TypeVar("T")
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text", int: "a whole number"}


def field_of(data: object, key: str, kind: type[T], place: str, default: T | None = None) -> T:
    if not isinstance(data, dict):
        raise InputError(f"{place} must be an object")
    if key not in data:
        if default is None:
            raise InputError(f'{place} has no "{key}"')
        return default
    value = data[key]
    if not isinstance(value, kind):
        raise InputError(f'"{key}" in {place} must be {_KINDS.get(kind, kind.__name__)}')
    return value


def number_of(source: object, place: str) -> Fraction:
    try:
        return _cached_number(source) if isinstance(source, str) else parse_number(source, place)
    except InputError:
        return parse_number(source, place)


@lru_cache(maxsize=1024)
def _cached_number(text: str) -> Fraction:
    return parse_number(text, "")
