"""The view of `check`."""

from collections.abc import Mapping, Sequence

from posverify.decide.adjusting import THIN
from posverify.decide.effect import Effect
from posverify.decide.quantities import Quantity
from posverify.decide.violations import count_text, percent, spelled
from posverify.derive.reduce import without_values
from posverify.errors import listing
from posverify.language.terms import Node
from posverify.report.blocks import Block, Facts, Grid, Heading, Paragraph, Verdict
from posverify.tasks.check_result import Check

MOST_ROWS = 40
MOST_DETAILS = 8
_LONGEST_FORMULA = 600

SHOWN = {
    "same support": "have exactly this support",
    "same distribution": "have the network's own distribution",
    "covers the rows": "allow every row seen, leave the violating strata empty",
}


def view(result: Check) -> list[Block]:
    return [
        Verdict(headline(result), result.status),
        *answers(result),
        *details(result),
        *footing(result),
    ]


def headline(result: Check) -> str:
    counts: dict[str, int] = {}
    for effect in result.leading:
        counts[effect.verdict] = counts.get(effect.verdict, 0) + 1
    if len(counts) == 1:
        return f"{result.query}: {next(iter(counts))}."
    kind = "settings" if result.query.given else "treatment levels"
    parts = ", ".join(f"{verdict} at {count}" for verdict, count in sorted(counts.items()))
    return f"{result.query}: {parts} of {len(result.leading)} {kind}."


def answers(result: Check) -> list[Block]:
    """The tables of effects, means and contrasts."""
    measured = result.basis != "declared support"
    effects, contrasts = shown_effects(result), shown_contrasts(result)
    blocks: list[Block] = []
    if effects:
        blocks += _grid("effect", [(name_of(e), e) for e in effects], measured)
    if result.means and not _is_indicator(result):
        blocks += _grid("mean", [(name_of(mean), mean) for mean in result.means], measured)
    if contrasts:
        blocks += _grid("contrast", [(name_of(c), c) for c in contrasts], measured)
    others = [
        (f"{spelled(c.do)} vs {spelled(c.versus or {})}, {who} ({percent(part.share or 0)})", part)
        for c in contrasts
        if c.verdict != "identified" and len({str(other.outcome) for other in contrasts}) == 1
        for who, part in (
            (f"in those with {spelled(c.do)}", c.treated),
            ("where both occur", c.overlap),
        )
        if part and part.verdict == "identified"
    ]
    if others:
        blocks.append(
            Heading("Different questions: the same contrasts, in parts of the population")
        )
        blocks += _grid("population", others, measured)
    return blocks


def shown_effects(result: Check) -> list[Effect]:
    """For an outcome with two values, the first follows from the second and is left out."""
    return [effect for effect in result.effects if _is_shown(result, effect.outcome)]


def shown_contrasts(result: Check) -> list[Quantity]:
    """One direction of each contrast: the later level less the earlier."""
    by_mean = result.mean_contrasts and not _is_indicator(result)
    order = {str(effect.do): number for number, effect in enumerate(result.leading)}
    return [
        contrast
        for contrast in (result.mean_contrasts if by_mean else result.contrasts)
        if order[str(contrast.do)] > order[str(contrast.versus)]
        and _is_shown(result, contrast.outcome)
    ]


def _is_shown(result: Check, outcome: Mapping[str, str]) -> bool:
    name, *others = result.query.outcomes
    values = result.domains[name]
    return bool(
        others
        or result.query.values.get(name)
        or len(values) != 2
        or outcome.get(name) != values[0]
    )


def _is_indicator(result: Check) -> bool:
    """The mean of an outcome of 0 or 1 repeats an effect."""
    return bool(result.effects) and result.domains[result.query.outcomes[0]] == ("0", "1")


def name_of(answer: Effect | Quantity) -> str:
    mean, versus = (answer.mean, answer.versus) if isinstance(answer, Quantity) else (None, None)
    behind = [f"do({spelled(answer.do)})"] if answer.do else []
    if versus:
        behind[0] += f" vs do({spelled(versus)})"
    behind += [spelled(answer.given)] if answer.given else []
    front = f"E({mean}" if mean else f"P({spelled(answer.outcome)}"
    return f"{front} | {', '.join(behind)})" if behind else f"{front})"


def number(value: float) -> str:
    return f"{value:.6f}" if value == 0 or abs(value) >= 1e-4 else f"{value:.3e}"


def _grid(title: str, rows: Sequence[tuple[str, Effect | Quantity]], measured: bool) -> list[Block]:
    intervals = [answer.interval for _, answer in rows if answer.interval]
    header = [title, "verdict", *(["estimate or bounds"] if measured else [])]
    header += [f"{intervals[0].level:.0%} bootstrap interval"] if intervals else []
    lines = []
    for name, answer in rows[:MOST_ROWS]:
        value = f"bounds [{number(answer.bounds[0])}, {number(answer.bounds[1])}]"
        if answer.estimate is not None or answer.verdict == "undefined":
            value = "" if answer.estimate is None else number(answer.estimate)
        spread = ""
        if interval := answer.interval:
            spread = f"{number(interval.low)} to {number(interval.high)}"
            spread += f" ({interval.lost} of {interval.resamples} lost positivity)" * bool(
                interval.lost
            )
        lines.append([name, answer.verdict, value, spread][: len(header)])
    more = [Paragraph(f"… and {len(rows) - MOST_ROWS:,} more, which --json lists.")]
    return [Grid(header, lines), *(more if len(rows) > MOST_ROWS else [])]


def details(result: Check) -> list[Block]:
    """For each treatment level: its formula, and what stands in the way. Alike ones are merged."""
    alike: dict[tuple[tuple[str, str | Node], ...], list[Effect]] = {}
    for effect in result.leading:
        alike.setdefault(tuple(_facts(effect)), []).append(effect)
    blocks: list[Block] = []
    for facts, effects in list(alike.items())[:MOST_DETAILS]:
        blocks += [Heading(listing(map(arm_name, effects), 6)), Facts(facts)]
    if len(alike) > MOST_DETAILS:
        blocks.append(Paragraph(f"… and {len(alike) - MOST_DETAILS:,} more, which --json lists."))
    return blocks


def arm_name(effect: Effect) -> str:
    do = f"do({spelled(effect.do)})" if effect.do else "no intervention"
    return f"{do} given {spelled(effect.given)}" if effect.given else do


def _facts(effect: Effect) -> list[tuple[str, str | Node]]:
    facts: list[tuple[str, str | Node]] = []
    if (formula := general_formula(effect)) is not None:
        source = effect.source.label if effect.source else f"the {effect.route}"
        facts.append(("estimate by" if effect.verdict == "identified" else "bounds from", source))
        short = len(str(formula)) <= _LONGEST_FORMULA
        facts.append(("formula", formula if short else "long; --json prints it"))
    violations = effect.violations
    if violations.strata:
        size = count_text(violations.strata, "empty stratum", "empty strata")
        if violations.people is not None:
            size += f" with {count_text(violations.people, 'person', 'people')}"
        size += f", {percent(violations.share)} of the population" * violations.measured
        left = violations.strata - sum(rule.strata for rule in violations.rules)
        rules = [
            *map(str, violations.rules),
            *[f"… and {count_text(left, 'other stratum', 'other strata')}"] * bool(left),
        ]
        facts.append(("violations", "\n".join([size, *rules])))
    if violations.thin and len(violations.thin.codes):
        thin = count_text(len(violations.thin.codes), "stratum has", "strata have")
        share = percent(violations.thin.total / violations.total)
        facts.append(
            ("thin", f"{thin} fewer than {THIN} people at this level ({share} of the population)")
        )
    if effect.shown:
        text = f"two models {SHOWN[effect.shown]} and disagree on the effect"
        if effect.shown == "covers the rows":
            text += " (no model of the graph has exactly this support)"
        facts.append(("proof", text))
    elif effect.reason:
        facts.append(("why", effect.reason))
    return facts


def general_formula(effect: Effect) -> Node | None:
    """The effect's formula, with the query's variables left as names where it allows."""
    return effect.source.formula(without_values(effect.cell)) if effect.source else effect.formula


def footing(result: Check) -> list[Block]:
    used = {name for e in result.leading for name in (e.source.variables if e.source else ())}
    names = result.graph.sort(used.union(result.query.variables))
    lines = [(name, listing(result.domains[name], 8)) for name in names[:MOST_ROWS]]
    blocks: list[Block] = [Heading("Domains assumed"), Facts(lines)]
    notes = list(result.notes)
    if result.table and result.table.counted:
        notes.insert(0, f"The table holds {count_text(result.table.total, 'person', 'people')}.")
    if result.basis == "table" and any(effect.verdict != "identified" for effect in result.leading):
        notes.append("Bounds show what the data leave open. They are not confidence intervals.")
    return [*blocks, Paragraph("\n".join(notes))] if notes else blocks
