"""Reading the fields of a stored file, with errors that say which one is damaged."""

from typing import TypeVar

from posverify.errors import InputError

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
