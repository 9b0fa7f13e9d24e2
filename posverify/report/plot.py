"""Estimates, intervals and bounds, plotted beside their numbers."""

from collections.abc import Callable, Iterator
from itertools import count
from math import ceil, floor, log10

from markupsafe import Markup

from posverify.report import answers
from posverify.report.elements import figure, table, tag

_MOST_STEPS = 5
_MARKS = {
    "estimate": "estimate",
    "estimate fitted": "estimate from a fitted model",
    "bounds": "bounds: what the data leave open",
    "bounds fitted": "bounds on the groups, with the rest from a fitted model",
}

#: Where a number falls in the plot's column, as a percentage.
Scale = Callable[[float], float]


def plot(shown: answers.Answers, caption: str) -> Markup:
    drawn = [row.numbers for row in shown.rows if row.value()]
    ends = [end for numbers in drawn for end in numbers.bounds]
    ends += [end for n in drawn if n.interval for end in (n.interval.low, n.interval.high)]
    ends += [] if shown.title.startswith("mean") else [0.0]
    ticks = _ticks(min(ends, default=0), max(ends, default=1))

    def scale(value: float) -> float:
        return 7 + 86 * (value - ticks[0]) / (ticks[-1] - ticks[0])

    rows = [_row(row, ticks, scale) for row in shown.rows]
    labels = (tag("text", _signed(f"{t:,.6g}"), x=_at(scale(t)), y=15) for t in ticks)
    axis = tag("td", tag("svg", *labels, aria_hidden="true"), class_="plot")
    rows.append(tag("tr", tag("td", colspan=3), axis, class_="axis"))
    styles = {_style(row) for row in shown.rows if row.value()}
    keys = {style: words for style, words in _MARKS.items() if style in styles}
    keys |= {"interval": shown.interval_title} if shown.interval_title else {}
    content = table([shown.title, "verdict", "estimate or bounds", ""], rows, "forest")
    return figure(content, keys, " ".join([caption, *shown.footnotes]))


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose a range."""
    span = max(high - low, 1e-3 * max(abs(low), abs(high)), 1e-200) if high > low else abs(low) or 1
    steps = (unit * 10.0**power for power in count(floor(log10(span)) - 1) for unit in (1, 2, 5))
    for step in steps:
        first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
        if last - first <= _MOST_STEPS and step * _MOST_STEPS >= span:
            break
    return [step * n for n in range(first, max(last, first + 1) + 1)]


def _row(row: answers.Row, ticks: list[float], scale: Scale) -> Markup:
    value, spread = (
        _signed(row.value(rounded=True).removeprefix("bounds ")),
        _signed(row.interval()),
    )
    places = {_at(scale(tick)): "grid" if tick else "zero" for tick in ticks}
    grid = (tag("line", x1=x, x2=x, y1=0, y2="100%", class_=style) for x, style in places.items())
    # The numbers stand beside the marks, so a screen reader can pass over these.
    marks = tag("svg", *grid, *(_marks(row, scale) if value else ()), aria_hidden="true")
    return tag(
        "tr",
        tag("th", row.name, scope="row", class_="sub" if row.name.startswith(" ") else None),
        tag(
            "td",
            row.basis,
            tag("small", "sharp bounds") if row.is_sharp else None,
            class_=row.basis.replace(" ", "-"),
        ),
        tag("td", value, spread and tag("small", spread)),
        tag("td", marks, class_="plot"),
    )


def _marks(row: answers.Row, scale: Scale) -> Iterator[Markup]:
    if interval := row.numbers.interval:
        low, high = scale(interval.low), scale(interval.high)
        yield tag("line", x1=_at(low), x2=_at(high), y1="50%", y2="50%", class_="interval")
    if (estimate := row.numbers.estimate) is not None:
        yield tag("circle", cx=_at(scale(estimate)), cy="50%", r=4.5, class_=_style(row))
    else:
        low, high = map(scale, row.numbers.bounds)
        width = _at(max(high - low, 0.3))
        yield tag("rect", x=_at(low), y="50%", width=width, height=14, class_=_style(row))


def _style(row: answers.Row) -> str:
    return ("bounds" if row.is_bounded else "estimate") + " fitted" * (
        row.basis == answers.MODELLED
    )


def _at(place: float) -> str:
    return f"{place:.2f}%"


def _signed(text: str) -> str:
    return text.replace("-", "−")
