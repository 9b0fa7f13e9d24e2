"""Pictures of positivity: the overlap of the propensities, and a grid of strata by levels."""

from collections.abc import Iterator, Mapping, Sequence

from markupsafe import Markup

from posverify.decide.adjusting import THIN, Adjustment
from posverify.decide.effect import Effect
from posverify.decide.sampled import Positivity, Propensities
from posverify.decide.violations import percent, spelled
from posverify.errors import listing
from posverify.language.query import values_of
from posverify.models.table import Table
from posverify.report.elements import figure, joined, table, tag
from posverify.tasks.disclosure import Disclosure

MOST_STRATA = 24
_MOST_LEVELS, _MOST_GRIDS, _MOST_HISTOGRAMS = 8, 3, 12

Names = tuple[str, ...]


def overlap_figure(shown: Disclosure) -> Markup:
    """The chance of 0 mirrors the chance of 1, so a treatment with two levels has one picture."""
    found: dict[object, Propensities] = {}
    for search, histogram in ((s, one) for s in shown.searches for one in s.propensities):
        # With everyone at one chance there is no overlap to judge.
        spread = sum(map(any, zip(histogram.with_level, histogram.without, strict=True))) > 1
        if spread and shown.allows(histogram.treatment) and not _tells(histogram, search, shown):
            name = next(iter(histogram.treatment))
            binary = len(shown.result.domains.get(name, ())) == 2
            found[name if binary else spelled(histogram.treatment)] = histogram
    if not found:
        return joined()
    panels = (_histogram(one, shown) for one in list(found.values())[:_MOST_HISTOGRAMS])
    source = "by a fitted model" if any(h.fitted for h in found.values()) else "in their stratum"
    caption = f"People by their chance of the level {source}. Each side has its own scale. Where "
    caption += "there are bars below and none above, nobody shows what the level does."
    if shown.guarded:
        caption += f" Counts are rounded, and bars of under {shown.least} are pooled with the next."
    keys = {"had": "had the level", "lacked": "did not"}
    return figure(tag("div", *panels, class_="panels"), keys, caption)


def _tells(histogram: Propensities, search: Positivity, shown: Disclosure) -> bool:
    """Among few strata a bar is one of them, and its place times its height is a cell's count."""
    strata = shown.guarded and shown.heads(search.covariates)
    if not strata or len(strata.codes) > MOST_STRATA:
        return False
    return not shown.allows_strata({*search.covariates, *histogram.treatment})


def _histogram(found: Propensities, shown: Disclosure) -> Markup:
    marks = [tag("text", f"{n / 4:g}", x=10 + 60 * n, y=136) for n in range(5)]
    for style, all_counts in (("had", found.with_level), ("lacked", found.without)):
        counts = shown.pooled(all_counts)
        step = 240 / len(counts)
        for place, count in enumerate(counts):
            if count:
                height = max(1.5, 58 * count / max(counts))
                box = {"x": 10 + place * step, "y": 60 - height if style == "had" else 61}
                title = tag("title", "about " * shown.guarded + f"{count:,} people")
                marks.append(tag("rect", title, **box, width=step - 1, height=height, class_=style))
    name = f"Chance of {spelled(found.treatment)}"
    axis = tag("line", x1=10, x2=250, y1=60.5, y2=60.5, class_="zero")
    picture = tag("svg", axis, *marks, viewBox="0 0 260 140", role="img", aria_label=name)
    had, lacked = (
        f"under {shown.least}" if shown.is_small(people) else f"{shown.rounded(people):,}"
        for people in map(sum, (found.with_level, found.without))
    )
    sizes = tag("small", f"{had} had it, {lacked} did not")
    return tag("div", tag("p", name, sizes), picture)


def support_figures(shown: Disclosure) -> Markup:
    """A grid for each way in which the formulas split the population."""
    users: dict[tuple[Names, Names], list[Effect]] = {}
    for effect in sorted(shown.result.leading, key=lambda effect: not effect.violations.gaps):
        route = effect.source
        splits = [
            (tuple(g.strata.domains), tuple(values_of(g.missing))) for g in effect.violations.gaps
        ]
        if isinstance(route, Adjustment) and route.query.treatments and not splits:
            splits = [(route.query.covariates + route.adjust, route.query.treatments)]
        for split in dict.fromkeys(splits):
            users.setdefault(split, []).append(effect)
    return joined(*(_grid(*split, users[split], shown) for split in list(users)[:_MOST_GRIDS]))


def _grid(names: Names, across: Names, effects: Sequence[Effect], shown: Disclosure) -> Markup:
    """All the strata if they are few. Of many, those with violations, unless chance made them."""
    gaps = [g for e in effects for g in e.violations.gaps if g.scope == names + across]
    lacking = [gap.at(number) for gap in gaps for number in gap.heaviest(MOST_STRATA)]
    cells = shown.heads(names + across) or (effects[0].source and effects[0].source.table)
    cells = cells if cells and {*names, *across} <= cells.domains.keys() else None
    few = cells and len(cells.select(names).codes) <= MOST_STRATA
    if (any(s.covariates for s in shown.searches) and not few) or (shown.guarded and not cells):
        return joined()
    strata = {tuple(cell[name] for name in names): None for cell in lacking}
    strata = dict.fromkeys(cells.marginal(names)) if cells and few else strata
    wanted = [tuple(cell[name] for name in across) for cell in lacking]
    occurring = list(cells.marginal(across)) if cells else []
    found = list(dict.fromkeys(wanted + occurring))[:_MOST_LEVELS]
    found.sort(key=(occurring + found).index)
    levels = [at for level in found if shown.allows(at := dict(zip(across, level, strict=True)))]
    # With exact counts, the table's total would give away those that are hidden.
    rough = bool(cells and shown.is_small(cells.people(cells.weights.min())))
    rows = []
    for stratum in list(strata)[:MOST_STRATA]:
        if shown.allows(at := dict(zip(names, stratum, strict=True))):
            drawn = _cells(
                [at | level for level in levels], cells, lacking, effects[0], shown, rough
            )
            rows.append(tag("tr", tag("th", ", ".join(stratum) or "everyone", scope="row"), *drawn))
    header = [tag("th", spelled(level), scope="col", class_="level") for level in levels]
    caption = f"Which values of {listing(across)} occur in "
    caption += "each stratum." if few else "the largest strata that lack one."
    caption += " The cells count people." * shown.has_people
    caption += f" Counts are rounded, and strata of under {shown.least} are left out." * rough
    grid = table([", ".join(names), *header], rows, "support")
    return figure(grid, {}, caption) if rows else joined()


def _cells(
    cells: Sequence[Mapping[str, str]],
    counted: Table | None,
    lacking: Sequence[Mapping[str, str]],
    effect: Effect,
    shown: Disclosure,
    rough: bool,
) -> Iterator[Markup]:
    """Beside a small count the others are hidden too, or a total would give it away."""
    counts, declared = [shown.count(cell) for cell in cells], effect.violations.impossible
    for cell, people in zip(cells, counts, strict=True):
        weight = counted.marginal(tuple(cell)).get(tuple(cell.values()), 0) if counted else 0
        if any(pattern.items() <= cell.items() for pattern in declared):
            style, text = "impossible", "impossible"
        elif cell in lacking:
            style, text = "empty", "never"
        elif not weight:
            style, text = "spare", "none" if counted else ""
        elif people is None:
            share = percent(float(weight / effect.violations.total))
            style, text = "supported", share if effect.violations.measured else "possible"
        else:
            style = "thin" if people < max(THIN, shown.least) else "supported"
            text = f"{shown.rounded(people) if rough else people:,}"
            if any(map(shown.is_small, counts)):
                text = f"under {shown.least}" if people < shown.least else f"{shown.least} or more"
        yield tag("td", text, class_=f"cell {style}")
