"""Elements of HTML and SVG. MarkupSafe escapes every plain string in them."""

import re
from collections.abc import Iterable, Mapping, Sequence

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


def table(header: Sequence[str], rows: Iterable[Markup], kind: str | None = None) -> Markup:
    """A table that scrolls sideways where it does not fit. `Markup` in the header is a cell."""
    cells = (h if isinstance(h, Markup) else tag("th", h, scope="col") for h in header)
    head = tag("thead", tag("tr", *cells))
    return tag("div", tag("table", head, tag("tbody", *rows), class_=kind), class_="wide")


def section(title: str, *content: str | None) -> Markup:
    """A titled part of the page, or nothing if it has no content."""
    return tag("section", tag("h2", title), *content) if any(content) else joined()


def figure(content: Markup, keys: Mapping[str, str], caption: str) -> Markup:
    """`keys` gives the legend: for each style in the picture, what it means."""
    items = [tag("li", tag("i", class_=f"key {style}"), words) for style, words in keys.items()]
    legend = tag("ul", *items, class_="legend") if items else None
    return tag("figure", content, legend, tag("figcaption", caption))
