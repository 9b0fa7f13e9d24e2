"""Estimates, bootstrap intervals and bounds, plotted beside their numbers."""

from collections.abc import Callable, Iterator
from itertools import count
from math import ceil, floor, log10

from markupsafe import Markup

from posverify.report import answers
from posverify.report.elements import tag
from posverify.report.html import table
from posverify.report.page import figure

_DIGITS = 4
_MOST_STEPS = 5

#: Where a number falls in the plot's column, as a percentage.
Scale = Callable[[float], float]


def verdict_table(shown: answers.Answers) -> Markup:
    """For answers with no numbers."""
    rows = (tag("tr", tag("th", name, scope="row"), _verdict(a)) for name, a in shown.rows)
    notes = " ".join(answers.footnotes(shown))
    return tag("div", table([shown.title, "verdict"], rows), notes and tag("p", notes))


def plot(shown: answers.Answers, caption: str, with_zero: bool) -> Markup:
    drawn = [answer for _, answer in shown.rows if answer.verdict != "undefined"]
    ends = [end for answer in drawn for end in answer.bounds] + [0.0] * with_zero
    ends += [end for a in drawn if a.interval for end in (a.interval.low, a.interval.high)]
    ticks = _ticks(min(ends, default=0), max(ends, default=1))

    def scale(value: float) -> float:
        return 7 + 86 * (value - ticks[0]) / (ticks[-1] - ticks[0])

    rows = [_row(name, answer, ticks, scale) for name, answer in shown.rows]
    labels = (tag("text", _signed(f"{t:,.6g}"), x=_at(scale(t)), y=15) for t in ticks)
    axis = tag("td", tag("svg", *labels, aria_hidden="true"), class_="plot")
    rows.append(tag("tr", tag("td", colspan=3), axis, class_="axis"))
    keys = {"estimate": "estimate"} if any(a.estimate is not None for a in drawn) else {}
    if title := answers.interval_title(shown):
        keys["interval"] = title
    if any(answer.estimate is None for answer in drawn):
        keys["bounds"] = "bounds: what the data leave open, not a confidence interval"
    content = table([shown.title, "verdict", "estimate or bounds", ""], rows, "forest")
    return figure(content, keys, "\n".join([caption, *answers.footnotes(shown)]))


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose a range."""
    span = max(high - low, 1e-3 * max(abs(low), abs(high)), 1e-200) if high > low else abs(low) or 1
    steps = (unit * 10.0**power for power in count(floor(log10(span)) - 1) for unit in (1, 2, 5))
    for step in steps:
        first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
        if last - first <= _MOST_STEPS and step * _MOST_STEPS >= span:
            break
    return [step * n for n in range(first, max(last, first + 1) + 1)]


def _row(name: str, answer: answers.Answer, ticks: list[float], scale: Scale) -> Markup:
    value = _signed(answers.value_text(answer, _DIGITS).removeprefix("bounds "))
    spread = _signed(answers.interval_text(answer, _DIGITS))
    grid = (_rule(scale(t), "0", "100%", "grid" if t else "zero") for t in ticks)
    # The numbers stand beside the marks, so a screen reader can pass over these.
    marks = tag("svg", *grid, *_marks(answer, scale), aria_hidden="true")
    return tag(
        "tr",
        tag("th", name, scope="row"),
        _verdict(answer),
        tag("td", value, spread and tag("small", spread), title=answers.value_text(answer)),
        tag("td", marks, class_="plot"),
    )


def _verdict(answer: answers.Answer) -> Markup:
    return tag("td", answer.verdict, class_=answer.verdict.replace(" ", "-"))


def _marks(answer: answers.Answer, scale: Scale) -> Iterator[Markup]:
    if interval := answer.interval:
        low, high = scale(interval.low), scale(interval.high)
        yield tag("line", x1=_at(low), x2=_at(high), y1="50%", y2="50%", class_="interval")
    if answer.estimate is not None:
        yield tag("circle", cx=_at(scale(answer.estimate)), cy="50%", r=4.5, class_="estimate")
    elif answer.verdict != "undefined":
        low, high = map(scale, answer.bounds)
        width = _at(max(high - low, 0.3))
        yield tag("rect", x=_at(low), y="50%", width=width, height=14, class_="bounds")


def _rule(place: float, top: str, bottom: str, style: str) -> Markup:
    return tag("line", x1=_at(place), x2=_at(place), y1=top, y2=bottom, class_=style)


def _at(place: float) -> str:
    return f"{place:.2f}%"


def _signed(text: str) -> str:
    return text.replace("-", "−")
