"""The shell of a report: one file, with no script, that asks the network for nothing."""

from collections.abc import Mapping
from importlib.metadata import version

from markupsafe import Markup

from posverify.report.elements import joined, tag
from posverify.report.html import stylesheet

PAPER = (
    "Hwang I, Choe Y, Kwon Y, Lee S. On Positivity Condition for Causal Inference. "
    "Proceedings of the 41st International Conference on Machine Learning, PMLR 235, 2024."
)
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)


def document(title: str, *content: str | None) -> str:
    style = tag("style", stylesheet("blocks"), stylesheet("page"))
    main = tag("main", tag("h1", title), *content)
    footer = tag("footer", f"Made with {product()}.")
    body = tag("body", tag("div", main, footer, class_="posverify"))
    head = tag("head", _HEAD, tag("title", title), style)
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def product() -> str:
    return f"posverify {version('posverify')}"


def section(title: str, *content: str | None) -> Markup:
    """A titled part of the page, or nothing if it has no content."""
    return tag("section", tag("h2", title), *content) if any(content) else joined()


def figure(content: Markup, keys: Mapping[str, str], caption: str) -> Markup:
    """`keys` gives the legend: for each style in the picture, what it means."""
    items = [tag("li", tag("i", class_=f"key {style}"), words) for style, words in keys.items()]
    legend = tag("ul", *items, class_="legend") if items else None
    return tag("figure", content, legend, tag("figcaption", caption))


def folded(summary: str, content: Markup) -> Markup:
    return tag("details", tag("summary", summary), content) if content else content
