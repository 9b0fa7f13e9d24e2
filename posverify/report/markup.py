"""Building HTML and SVG. Every plain string is escaped; only `Markup` passes through."""

import re
from html import escape

# Controls, lone surrogates, and the marks that reorder the text around them.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Markup(str):
    """Text that is already HTML. Any operation on it gives a plain string again."""


def joined(*parts: str | None) -> Markup:
    return Markup("".join(_escaped(part) for part in parts if part))


def tag(name: str, /, *children: str | None, **attributes: str | float | None) -> Markup:
    """One element. In an attribute's name `_` stands for `-`, or at the end for nothing."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(_attribute(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{joined(*children)}</{name}>")


def _attribute(value: str | float) -> str:
    return str(value) if isinstance(value, str) else f"{round(value, 1):g}"


def _escaped(text: str) -> str:
    return text if isinstance(text, Markup) else escape(_UNSAFE.sub("\ufffd", text))
