"""Elements of HTML and SVG. MarkupSafe escapes every plain string in them."""

import re

from markupsafe import Markup, escape

# Controls, lone surrogates, and the marks that reorder the text around them.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def joined(*parts: str | None) -> Markup:
    return Markup().join(filter(None, parts))


def tag(name: str, /, *children: str | None, **attributes: str | float | None) -> Markup:
    """One element. In an attribute's name `_` stands for `-`, or at the end for nothing."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(v) if isinstance(v, str) else round(v, 1)}"'
        for key, v in attributes.items()
        if v is not None
    )
    return Markup(_UNSAFE.sub("\ufffd", f"<{name}{written}>{joined(*children)}</{name}>"))
