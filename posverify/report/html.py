"""Views drawn as HTML, for a notebook or a page."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.resources import files

from markupsafe import Markup

from posverify.language.terms import Node
from posverify.report.blocks import Block, Facts, Grid, Heading, Verdict
from posverify.report.elements import joined, tag
from posverify.report.mathml import mathml


def render(blocks: Iterable[Block]) -> str:
    """A fragment whose styles touch nothing outside it, in the colours of the notebook's theme."""
    # Notebooks run MathJax over their output, which would take a name between dollars for TeX.
    classes = "posverify tex2jax_ignore mathjax_ignore"
    return str(tag("div", tag("style", stylesheet("blocks")), draw(blocks), class_=classes))


@cache
def stylesheet(name: str) -> Markup:
    return Markup(files("posverify.report").joinpath(f"{name}.css").read_text(encoding="utf-8"))


def draw(blocks: Iterable[Block], heading: str = "h4") -> Markup:
    return joined(*(_draw(block, heading) for block in blocks))


def table(header: Sequence[str], rows: Iterable[Markup], kind: str | None = None) -> Markup:
    """A table that scrolls sideways where it does not fit. `Markup` in the header is a cell."""
    cells = (h if isinstance(h, Markup) else tag("th", h, scope="col") for h in header)
    head = tag("thead", tag("tr", *cells))
    return tag("div", tag("table", head, tag("tbody", *rows), class_=kind), class_="wide")


def _draw(block: Block, heading: str) -> Markup:
    match block:
        case Verdict(text, status):
            return tag("p", text, class_=f"verdict {status.name.lower()}")
        case Heading(text):
            return tag(heading, text)
        case Facts(lines):
            return tag("dl", *(joined(tag("dt", k), tag("dd", _content(v))) for k, v in lines))
        case Grid(header, rows):
            return table(
                header, (tag("tr", *(tag("td", _content(c)) for c in row)) for row in rows)
            )
    return tag("p", block.text)


def _content(content: str | Node) -> str:
    return content if isinstance(content, str) else mathml(content)
