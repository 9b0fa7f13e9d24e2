"""The view of `check`."""

from collections import Counter
from collections.abc import Iterator

from posverify.decide.adjusting import THIN, Adjustment
from posverify.decide.effect import Effect
from posverify.decide.violations import count_text, percent
from posverify.errors import listing, values_listing
from posverify.report import answers
from posverify.report.blocks import Block, Facts, Grid, Heading, Paragraph, Verdict
from posverify.report.formulas import arm_name, formula_blocks
from posverify.tasks.check_result import Check

MOST_DETAILS = 8

#: What the two models of a pair share with the data.
SHOWN = {
    "same support": "have exactly this support",
    "same distribution": "have the network's own distribution",
    "covers the rows": "allow every row seen, leave the violating strata empty",
}
POPULATIONS = (
    '"In the treated" is among those who had the first level named. "With overlap" is among the '
    "strata in which both levels occur. Each one's share of the population is in brackets."
)


def view(result: Check) -> list[Block]:
    blocks: list[Block] = [Verdict(headline(result), result.status)]
    for table in filter(None, [*answers.effect_tables(result), answers.contrast_table(result)]):
        blocks += _grid(table, result)
    if table_of_parts := answers.population_table(result):
        blocks.append(Heading("Different questions: the contrasts in parts of the population"))
        blocks += [*_grid(table_of_parts, result), Paragraph(POPULATIONS)]
    blocks += [*formula_blocks(result), *findings(result)]
    blocks += [Heading("Domains assumed"), domains(result)]
    return [*blocks, Paragraph("\n".join(said))] if (said := notes(result)) else blocks


def headline(result: Check) -> str:
    counts = Counter(effect.verdict for effect in result.leading)
    if len(counts) == 1:
        return f"{result.query}: {next(iter(counts))}."
    kind = "settings" if result.query.given else "treatment levels"
    parts = ", ".join(f"{verdict} at {count:,}" for verdict, count in sorted(counts.items()))
    return f"{result.query}: {parts} of {counts.total():,} {kind}."


def _grid(table: answers.Answers, result: Check) -> list[Block]:
    header = [table.title, "verdict"]
    if result.basis != "declared support":
        header += filter(None, ["estimate or bounds", answers.interval_title(table)])
    rows = [
        [name, answer.verdict, answers.value_text(answer), answers.interval_text(answer)]
        for name, answer in table.rows
    ]
    grid = Grid(header, [row[: len(header)] for row in rows], folds=True)
    return [grid, *map(Paragraph, answers.footnotes(table))]


def findings(result: Check) -> list[Block]:
    """For each treatment level, what stands in the way. Alike ones are merged; open ones lead."""
    alike: dict[tuple[str, tuple[tuple[str, str], ...]], list[Effect]] = {}
    noted = [effect for effect in result.leading if _has_findings(effect)]
    noted.sort(key=lambda effect: effect.verdict == "identified")
    for effect in noted:
        key = effect.verdict, tuple(_facts(effect))
        if key not in alike and len(alike) == MOST_DETAILS:
            break
        alike.setdefault(key, []).append(effect)
    blocks: list[Block] = []
    for (verdict, facts), effects in alike.items():
        blocks += [Heading(f"{listing(map(arm_name, effects), 4)}: {verdict}"), Facts(facts)]
    if rest := len(noted) - sum(map(len, alike.values())):
        blocks.append(Paragraph(f"… and {rest:,} more, which --json lists."))
    return blocks


def _has_findings(effect: Effect) -> bool:
    thin = effect.violations.thin
    return bool(effect.violations.gaps or effect.shown or effect.reason or (thin and thin.total))


def _facts(effect: Effect) -> Iterator[tuple[str, str]]:
    violations = effect.violations
    if violations.strata:
        yield "violations", empty_strata(effect)
        rules = list(map(str, violations.rules))
        if left := violations.strata - sum(rule.strata for rule in violations.rules):
            rules.append(f"… and {count_text(left, 'other stratum', 'other strata')}")
        for rule in rules:
            yield "", rule
    if violations.thin and violations.thin.total:
        thin = count_text(len(violations.thin.codes), "stratum has", "strata have")
        share = percent(violations.thin.total / violations.total)
        yield "thin", f"{thin} fewer than {THIN} people at this level ({share} of the population)"
    if effect.shown:
        text = f"two models {SHOWN[effect.shown]} and disagree on the effect"
        if effect.shown == "covers the rows":
            text += " (no model of the graph has exactly this support)"
        if effect.route == "consistency" and effect.reason:
            yield "why", effect.reason.partition(";")[0]
        yield "proof", text
    elif effect.reason:
        yield "why", effect.reason


def empty_strata(effect: Effect) -> str:
    """How many there are, and how much they matter."""
    violations = effect.violations
    text = count_text(violations.strata, "empty stratum", "empty strata")
    if violations.people is not None:
        text += f" with {count_text(violations.people, 'person', 'people')}"
    if not violations.measured:
        return text
    if effect.source:
        within = effect.given and isinstance(effect.source, Adjustment)
        whole = "those with the given values" if within else "the population"
        return f"{text}, {percent(violations.share)} of {whole}"
    return f"{text}, which the intervention would reach in {percent(violations.share)} of cases"


def domains(result: Check) -> Facts:
    """The values of the variables that the answers use."""
    used = set(result.query.variables)
    used.update(*(route.variables for route in {e.source for e in result.leading} if route))
    used.update(*(gap.scope for effect in result.leading for gap in effect.violations.gaps))
    names = result.graph.sort(used)
    lines = [(name, values_listing(result.domains[name], 8)) for name in names[: answers.MOST_ROWS]]
    if len(names) > len(lines):
        lines.append(("…", f"and {len(names) - len(lines):,} more, which --json lists"))
    return Facts(lines)


def notes(result: Check) -> list[str]:
    said = list(result.notes)
    if result.table and result.table.counted:
        said.insert(0, f"The table holds {count_text(result.table.total, 'person', 'people')}.")
    if result.basis == "table" and any(effect.verdict != "identified" for effect in result.leading):
        said.append("Bounds show what the data leave open. They are not confidence intervals.")
    return said
