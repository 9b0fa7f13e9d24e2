"""The error that bad input raises, and help with wording it."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the place."""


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


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is most likely a misspelling of, if any is close."""
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in sorted(choices)}
    close = get_close_matches(word.casefold(), folded, n=1)
    return folded[close[0]] if close else None


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    """The value, if it is a whole number in this range."""
    number = value.__index__() if hasattr(value, "__index__") else None
    if number is None or isinstance(value, bool) or number < least or number > (most or number):
        span = f"from {least:,} to {most:,}" if most else f"of {least:,} or more"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")
    return int(number)
