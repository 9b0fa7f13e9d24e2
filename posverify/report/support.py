"""The picture of the support: a labelled grid for a few strata, a square each for many."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from markupsafe import Markup

from posverify.decide.adjusting import THIN
from posverify.decide.violations import count_text, percent, spelled
from posverify.errors import listing
from posverify.models.table import Array
from posverify.report.elements import joined, tag
from posverify.report.formulas import arm_name
from posverify.report.html import table
from posverify.report.page import figure, folded
from posverify.report.strata import Level, State, Support, supports
from posverify.tasks.check_result import Check

MOST_LABELLED = 24
MOST_SQUARES = 1_200
_MOST_COLUMNS = 7
_WIDTH = 860

_MEANINGS = {
    State.SUPPORTED: "occurs",
    State.THIN: f"thin: fewer than {THIN} people",
    State.SPARE: "empty, but not counted as a violation",
    State.EMPTY: "violation: never occurs",
    State.IMPOSSIBLE: "violation: declared impossible",
}
_WORDS = {State.SPARE: "none", State.EMPTY: "never", State.IMPOSSIBLE: "impossible"}


def support_figures(result: Check) -> Markup:
    found, left_out = supports(result)
    if result.basis == "network" and all(e.verdict == "identified" for e in result.leading):
        return tag("p", "The answer rests on no combination of values that the network rules out.")
    parts = []
    for support in found:
        if len(found) > 1:
            parts.append(tag("h3", f"For {listing(map(arm_name, support.effects), 4)}"))
        parts.append(_figure(support, result.basis == "table"))
    if left_out:
        more = count_text(left_out, "more way", "more ways")
        parts.append(tag("p", f"Not shown: {more} in which the formulas split the population."))
    return joined(*parts)


def _figure(support: Support, measured: bool) -> Markup:
    strata, levels = support.strata, support.levels
    count, across = len(strata.codes), listing(levels[0].values)
    complete = levels[0].weights is not None
    present = {State(state) for level in levels for state in np.unique(level.states).tolist()}
    keys = {s.name.lower(): _MEANINGS[s] for s in sorted(present) if complete or s > State.SPARE}
    where = f"{count_text(count, 'stratum', 'strata')} of {listing(strata.domains)}"
    where = where if strata.domains else "the whole population"
    caption = f"Which values of {across} occur in {'the ' * (count > 1)}{where}."
    if not complete:
        caption = f"The intervention reaches {where} with a value of {across} that they never have."
    if support.levels_left_out:
        caption += (
            f" Not shown: {count_text(support.levels_left_out, 'more value', 'more values')}."
        )
    if count <= MOST_LABELLED:
        caption += " The cells count people." * (measured and strata.counted)
        return figure(_grid(support, range(count), measured), keys, caption)
    largest = np.argsort(-strata.weights, kind="stable")
    worst = np.max([level.states for level in levels], axis=0)
    violating = largest[worst[largest] >= State.EMPTY][:MOST_LABELLED].tolist()
    if not complete:
        caption += f" The first {MOST_LABELLED} are shown."
        return figure(_grid(support, violating, measured), keys, caption)
    caption += " Each square is a stratum, in the same place for every value"
    caption += (
        ", largest first. Bars and percentages are shares of the population." if measured else "."
    )
    if count > MOST_SQUARES:
        caption += f" Only the first {MOST_SQUARES:,} have squares; the bars count them all."
    panels = joined(*(_panel(support, level, largest, measured) for level in levels))
    listed = _grid(support, violating, measured) if violating else joined()
    summary = f"The {'largest ' * measured}strata with a violation"
    return joined(figure(panels, keys, caption), folded(summary, listed))


def _grid(support: Support, numbers: Sequence[int], measured: bool) -> Markup:
    strata = support.strata
    apart = 0 < len(strata.domains) <= _MOST_COLUMNS
    header = list(strata.domains) if apart else ["stratum"]
    header += ["share"] * measured
    header += [tag("th", spelled(x.values), scope="col", class_="level") for x in support.levels]
    rows = []
    for number in numbers:
        at = strata.row(number)
        names = at.values() if apart else [spelled(at) or "everyone"]
        cells = [tag("th", name, scope="row") for name in names]
        if measured:
            cells.append(tag("td", percent(strata.weights[number] / strata.total)))
        rows.append(tag("tr", *cells, *_cells(support, number, measured)))
    return table(header, rows, "support")


def _cells(support: Support, number: int, measured: bool) -> Iterator[Markup]:
    for level in support.levels:
        state = State(level.states[number])
        if level.weights is None and state == State.SPARE:
            yield tag("td")
            continue
        text = _WORDS.get(state, "possible")
        if measured and level.weights is not None and (weight := level.weights[number]):
            text = (
                f"{weight:,}" if support.strata.counted else percent(weight / support.strata.total)
            )
        text += " (thin)" * (state == State.THIN)
        yield tag("td", text, class_=f"cell {state.name.lower()}")


def _panel(support: Support, level: Level, largest: Array, measured: bool) -> Markup:
    """For one level: a bar of the population by state, over a square for each stratum."""
    strata = support.strata
    said, shapes, start = [], [], 0.0
    states = level.states[largest[:MOST_SQUARES]]
    columns = 43 if len(states) <= 172 else 72 if len(states) <= 720 else 100
    side, top = _WIDTH / columns, 20 * measured
    for state in reversed(State):
        if not (mask := level.states == state).any():
            continue
        style, share = state.name.lower(), strata.weights[mask].sum() / strata.total
        words = "otherwise empty" if state == State.SPARE else style
        said.append(f"{int(mask.sum()):,} {words}" + f" ({percent(share)})" * measured)
        if measured:
            shapes.append(tag("rect", x=start, width=share * _WIDTH, height=12, class_=style))
            start += share * _WIDTH
        size = f"{side * 0.84:.1f}"
        squares = "".join(
            f"M{n % columns * side:.1f},{top + n // columns * side:.1f}h{size}v{size}h-{size}z"
            for n in np.flatnonzero(states == state).tolist()
        )
        shapes.append(tag("path", d=squares, class_=style))
    box = f"0 0 {_WIDTH} {ceil(top + ceil(len(states) / columns) * side)}"
    name, summary = spelled(level.values), ", ".join(said)
    picture = tag("svg", *shapes, viewBox=box, role="img", aria_label=f"{name}: {summary}")
    return tag("div", tag("p", tag("b", name), f" Strata: {summary}"), picture, class_="squares")
