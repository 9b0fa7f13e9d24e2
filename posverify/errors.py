"""The error that bad input raises, and help with wording it."""

import operator
from collections.abc import Iterable, Mapping, Sequence


class InputError(ValueError):
    """Bad input. The message names the cause and the place.

    >>> try:
    ...     Graph.parse("X -> Y -> X")
    ... except InputError as error:
    ...     print(error)
    the graph has a cycle: X -> Y -> X
    """


class TooLarge(InputError):
    """An exact answer would be past a limit of size. A search turns this into `unknown`."""


class Unchecked(Exception):
    """A certificate could be neither confirmed nor refuted."""


class InputWarning(UserWarning):
    """Input was read by a convention that its author may not have meant."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items for a message, cutting a long list short."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def values_listing(values: Iterable[str], most: int = 12) -> str:
    """A listing in which a value that holds a comma is still seen to be one value."""
    return listing([f'"{value}"' if "," in value else value for value in values], most)


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of, if any is close."""
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in sorted(choices)}
    close = get_close_matches(word.casefold(), folded, n=1)
    return folded[close[0]] if close else None


def kind_of(value: object) -> str:
    """A wrong argument, for a message: itself if it is simple, and otherwise its type."""
    return repr(value) if isinstance(value, str | int | float | None) else type(value).__name__


def require_mapping(value: object, name: str) -> None:
    if not isinstance(value, Mapping) or not all(isinstance(key, str | tuple) for key in value):
        raise InputError(f"{name} must be a dict keyed by variables' names, not {kind_of(value)}")


def require_choice(value: object, name: str, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {listing(choices)}, not {kind_of(value)}")


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    """The value, if it is a whole number in this range."""
    single = hasattr(value, "__index__") and not isinstance(value, Iterable)
    number = operator.index(value) if single else None  # type: ignore[arg-type]
    if number is None or isinstance(value, bool) or number < least or number > (most or number):
        span = f"from {least:,} to {most:,}" if most else f"of {least:,} or more"
        raise InputError(f"{name} must be a whole number {span}, not {kind_of(value)}")
    return int(number)
