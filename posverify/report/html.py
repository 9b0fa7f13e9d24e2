"""Views as HTML: a notebook's fragment, or a page with no script that makes no request."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from importlib.resources import files

from markupsafe import Markup

from posverify.language.terms import Node
from posverify.report.blocks import Block, Facts, Grid, Heading, Verdict
from posverify.report.elements import joined, table, tag
from posverify.report.mathml import mathml
from posverify.tasks.result import Status

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)


def fragment(blocks: Iterable[Block], status: Status) -> str:
    """Its styles touch nothing outside it, and its colours are those of the notebook's theme."""
    # Notebooks run MathJax over their output, which would take a name between dollars for TeX.
    classes = f"posverify {status.name.lower()} tex2jax_ignore mathjax_ignore"
    return str(tag("div", tag("style", stylesheet("blocks")), draw(blocks), class_=classes))


def document(title: str, status: Status, *content: str | None) -> str:
    style = tag("style", stylesheet("blocks"), stylesheet("page"))
    main = tag("main", tag("h1", title), *content)
    footer = tag("footer", f"Made with {product()}.")
    body = tag("body", tag("div", main, footer, class_=f"posverify {status.name.lower()}"))
    head = tag("head", _HEAD, tag("title", title), style)
    return f"<!DOCTYPE html>\n{tag('html', head, body, lang='en')}\n"


def product() -> str:
    return f"posverify {version('posverify')}"


@cache
def stylesheet(name: str) -> Markup:
    return Markup(files("posverify.report").joinpath(f"{name}.css").read_text(encoding="utf-8"))


def draw(blocks: Iterable[Block], heading: str = "h4") -> Markup:
    return joined(*(_draw(block, heading) for block in blocks if block))


def _draw(block: Block, heading: str) -> Markup:
    if isinstance(block, Facts):
        return tag("dl", *(tag("dt", k) + tag("dd", _content(v)) for k, v in block.lines))
    if isinstance(block, Grid):
        return table(block.header, (tag("tr", *(tag("td", c) for c in row)) for row in block.rows))
    if isinstance(block, Heading):
        return tag(heading, block)
    return tag("p", block, class_="verdict" if isinstance(block, Verdict) else None)


def _content(content: str | Node) -> str:
    return content if isinstance(content, str) else mathml(content)
