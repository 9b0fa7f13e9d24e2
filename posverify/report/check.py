"""The view of `check`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from posverify.decide.adjusting import THIN
from posverify.decide.effect import Effect
from posverify.decide.routes import BY_CELLS
from posverify.decide.violations import count_text, percent, spelled
from posverify.errors import listing, values_listing
from posverify.language.query import values_of
from posverify.report import positivity, remedies
from posverify.report.answers import MODELLED, MOST_ROWS, Answers, Shown
from posverify.report.blocks import Blocks, Facts, Grid, Heading, Verdict, more
from posverify.report.formulas import formula_blocks
from posverify.tasks.check_result import Check
from posverify.tasks.disclosure import Answer

MOST_DETAILS = 8
_MOST_VALUES = 8
#: Variables with the same values share a line, while their names take no more room than this.
_LABEL_WIDTH = 24
_ZEROS_BY_CHANCE = (
    "the estimate takes every empty cell for impossible, though a sample may lack one by chance. "
    "The interval allows for that"
)

#: What the two models of a pair share with the data.
SHOWN = {
    "same support": "have exactly this support",
    "same distribution": "give exactly this distribution",
    "covers the rows": "allow every row seen, leave the violating strata empty",
}


def check(result: Check) -> Blocks:
    shown = Shown(result)
    yield headline(shown)
    yield from grids(shown.effect_tables + shown.contrast_tables, shown)
    yield shown.ratios
    if positivity.groups(shown):
        yield Heading("Groups that lack a level")
        yield from positivity.group_blocks(shown)
    if parts := shown.population_tables:
        yield Heading("Different questions: parts of the population")
        yield from grids(parts, shown)
    yield from formula_blocks(shown)
    yield from findings(shown)
    yield Heading("Domains assumed")
    yield domains(shown)
    yield "\n".join(filter(None, notes(shown)))


def headline(shown: Shown) -> Verdict:
    result = shown.whole
    counts = Counter(effect.verdict for effect in result.leading)
    verdicts = str(next(iter(counts)))
    if len(counts) > 1:
        kind = "settings" if result.query.given else "treatment levels"
        parts = ", ".join(f"{verdict} at {count:,}" for verdict, count in sorted(counts.items()))
        verdicts = f"{parts} of {counts.total():,} {kind}"
    lines = [positivity.finding(shown), f"{result.query}: {verdicts}."]
    if shown.is_modelled:
        lines[1] += " Rows marked modelled rest on a fitted model."
    names = {shown.do_name(effect.do): effect.do for effect in shown.result.leading}
    for name in filter(names.__contains__, ["regime 1", "regime 2"]):
        own = names[name] == values_of(result.query.do)
        meaning = "the query's own" if own else f"do({spelled(names[name])})"
        lines.append(f"{name.capitalize()} is {meaning}.")
    if result.fit and result.fit.finding == "against the graph":
        lines.append("The data break a constraint of the graph, by more than chance explains.")
    return Verdict("\n".join(filter(None, lines)))


def grids(tables: Iterable[Answers], shown: Shown) -> Blocks:
    for table in tables:
        header = [table.title, "verdict"]
        if shown.result.basis != "declared support":
            header += filter(None, ["estimate or bounds", table.interval_title])
        rows = [[r.name, r.basis, r.value(), r.interval()][: len(header)] for r in table.rows]
        yield Grid(header, rows, folds=True)
        yield "\n".join(table.footnotes)


def findings(shown: Shown) -> Blocks:
    """For each treatment level, what stands in the way. Alike ones are merged; open ones lead."""
    alike: dict[tuple[str, tuple[tuple[str, str], ...]], list[str]] = {}
    leading, rest = shown.result.leading, ""
    for effect in sorted(leading, key=lambda effect: effect.verdict == "identified"):
        if facts := tuple(_facts(effect, shown)):
            if (effect.verdict, facts) not in alike and len(alike) == MOST_DETAILS:
                rest = "--json has the findings for the other levels."
                break
            alike.setdefault((effect.verdict, facts), []).append(shown.arm_name(effect))
    for (verdict, facts), names in alike.items():
        arms = "Every setting" if len(names) == len(leading) > 2 else listing(names, 4)
        yield Heading(f"{arms}: {verdict}")
        yield Facts(*facts)
    yield rest


def _facts(effect: Effect, shown: Shown) -> Iterator[tuple[str, str]]:
    violations = effect.violations
    if violations.strata:
        by_chance = positivity.is_sparse(effect, shown)
        yield "sparse" if by_chance else "violations", empty_strata(effect, shown)
    # On a sample the groups say what is structure. A rule for the rest would restate noise.
    if violations.strata and not any(search.covariates for search in shown.searches):
        rules = [r for r in violations.rules if shown.allows(r.beside) and shown.allows(r.missing)]
        yield from (("", str(rule)) for rule in rules if not shown.is_small(rule.people))
        if violations.strata > sum(rule.strata for rule in rules):
            yield "", "… and others, which --violations lists"
    if (thin := violations.thin) and thin.total and effect.verdict == "identified":
        strata = count_text(len(thin.codes), "stratum has", "strata have")
        size = shown.amount(None, thin.total / violations.total)
        yield "thin", f"{strata} fewer than {THIN} people at this level ({size})"
    reason = (effect.reason or "").partition(";")[0] if effect.shown else effect.reason
    if reason and not (effect.shown and violations.strata) and shown.allows_text(reason):
        yield "why", reason.partition(": two models")[0]
    if effect.verdict == "identified" and effect.route in BY_CELLS and effect.interval:
        yield "caution", _ZEROS_BY_CHANCE
    if effect.shown:
        yield "proof", f"two models {SHOWN[effect.shown]} and disagree on the effect"
    yield from remedies.facts(effect, shown)


def empty_strata(effect: Effect, shown: Shown) -> str:
    """How many there are, and how much they matter."""
    violations, sampling = effect.violations, shown.result.sampling
    text = count_text(violations.strata, "empty stratum", "empty strata")
    if not violations.measured:
        return text
    if not effect.source:
        return f"{text}, which the intervention would reach in {percent(violations.share)} of cases"
    within = bool(effect.given) and effect.adjustment is not None
    people = None if sampling and sampling.weighting != "counts" else violations.people
    return f"{text} with {shown.amount(people, violations.share, within)}"


def domains(shown: Shown) -> Facts:
    """The values of the variables that the answers use."""
    result = shown.whole
    used = set(result.query.variables)
    used.update(*(route.variables for route in {e.source for e in result.leading} if route))
    used.update(*(effect.adjustment or () for effect in result.leading))
    used.update(*(gap.scope for effect in result.leading for gap in effect.violations.gaps))
    names = [name for name in result.graph.order if name in used]
    alike: dict[str, list[str]] = {}
    for name in names[:MOST_ROWS]:
        labels = alike.setdefault(_values(name, shown), [])
        if labels and len(f"{labels[-1]}, {name}") <= _LABEL_WIDTH:
            labels[-1] += f", {name}"
        else:
            labels.append(name)
    lines = [(label, values) for values, labels in alike.items() for label in labels]
    return Facts(*lines, ("…", more(names, MOST_ROWS, "and {:,} more, which --json lists")))


def _values(name: str, shown: Shown) -> str:
    """A column of numbers comes with its range, so that a stray code such as -99 is seen."""
    result, source = shown.result, shown.result.source
    continuous = name not in result.domains or (source and name in source.continuous)
    many = not continuous and len(result.domains[name]) > _MOST_VALUES
    binned = source and name in source.rules and source.rules[name].bins
    extent = shown.extent(name) if continuous or binned or many else None
    if continuous or (many and extent and not binned):
        parts = ["continuous" if continuous else f"{len(result.domains[name]):,} values"]
    else:
        parts = [values_listing(values, _MOST_VALUES)] if (values := shown.values(name)) else []
        if len(values) < len(result.domains[name]):
            parts.append(f"values that fewer than {shown.least} people have")
    if extent:
        (low, high), trimmed = extent
        parts.append(f"from {low:,.8g} to {high:,.8g}" + " without its extremes" * trimmed)
    return "; ".join(parts)


def notes(shown: Shown) -> Iterator[str]:
    result = shown.whole
    if size := sample_size(shown):
        yield f"The table holds {size}."
    # The domains give the ranges, and the constraint that the table breaks is told with more care.
    ranges = tuple(f"{name} runs from " for name in result.domains)
    misfit = result.fit and result.fit.sentence
    yield from (n for n in shown.result.notes if n != misfit and not n.startswith(ranges))
    yield _misfit(shown)
    if shown.is_modelled:
        yield f"A modelled number is no proof: it rests on {shown.models[0].method}."
    if bounded := [row for row in shown.rows if row.is_bounded]:
        exact = [row.is_sharp for row in bounded if row.basis != MODELLED]
        which = "They" if len(exact) == len(bounded) else "Those with no model"
        sharp = f" {which} are sharp: models of the graph reach both ends."
        around = " An interval adds sampling error." * any(row.interval() for row in bounded)
        yield f"Bounds are what the data leave open.{sharp * all(exact or [0])}{around}"
    claims: list[Answer] = [*(result.effects or result.means)]
    claims += result.contrasts or result.mean_contrasts
    if seen := [a.checked for a in claims if a.verdict not in ("unknown", "needs a model")]:
        some = f"{sum(seen):,} of {len(seen):,} verdicts; "
        some += "the rest have no proof" if result.is_proved else "--proof waits for the rest"
        yield f"An independent kernel checked {'every verdict' if all(seen) else some}."


def _misfit(shown: Shown) -> str:
    """The constraint that the table breaks. Its value there is made of shares of single cells."""
    result, fit = shown.whole, shown.whole.fit
    if not fit or fit.sentence not in result.notes:
        return ""
    # Any sample misses the graph's independences by chance, and adjustment does not rely on them.
    if fit.finding == "chance" and all(effect.adjustment is not None for effect in result.leading):
        return ""
    if not shown.protects:
        return fit.sentence
    named = [name for name in result.domains if name in (fit.constraint or "")]
    common = all(len(shown.values(name)) == len(result.domains[name]) for name in named)
    constraint = fit.constraint if common else f"one on {listing(named)}"
    return replace(fit, constraint=constraint, found="").sentence


def sample_size(shown: Shown) -> str:
    sampling, table = shown.result.sampling, shown.result.table
    if sampling is None:
        return shown.amount(table.people(table.total)) if table else ""
    text = shown.amount(sampling.people)
    if sampling.clusters:
        text += f" in {count_text(sampling.clusters, 'cluster', 'clusters')}"
    if sampling.weighting == "survey":
        text += f", with survey weights (an effective size of {sampling.effective:,.0f})"
    return text if sampling.weighting else text.replace("people", "weighted rows")
