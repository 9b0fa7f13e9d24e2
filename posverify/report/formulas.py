"""The formulas behind the answers of `check`, each with the positivity that it needs."""

from collections.abc import Iterator

from posverify.decide.adjusting import Adjustment
from posverify.decide.conditions import LONGEST_FORMULA, Stated
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm, Consistency
from posverify.decide.violations import spelled
from posverify.errors import listing
from posverify.language import terms as t
from posverify.language.printing import to_math
from posverify.report.blocks import Block, Facts, Heading, Paragraph
from posverify.tasks.disclosure import Disclosure

MOST_FORMULAS = 6


def arm_name(effect: Effect) -> str:
    do = f"do({spelled(effect.do)})" if effect.do else "no intervention"
    return f"{do} given {spelled(effect.given)}" if effect.given else do


def method_of(effect: Effect) -> str:
    if effect.route == "bounds":
        return "bounds that meet"
    return effect.source.label if effect.source else f"the {effect.route}"


def formula_blocks(shown: Disclosure) -> list[Block]:
    """Each formula once, under the treatment levels that use it."""
    result = shown.result
    leading = result.leading
    users: dict[Stated, list[Effect]] = {}
    for effect in leading:
        # Where linear programs gave the bounds, the crude formula is not their source.
        crude = effect.ends and isinstance(effect.source, Consistency)
        if not crude and (stated := result.formulas.get(effect)):
            users.setdefault(stated, []).append(effect)
    blocks: list[Block] = []
    for formula, effects in list(users.items())[:MOST_FORMULAS]:
        levels = listing(map(arm_name, effects), 4) if len(effects) < len(leading) else result.query
        blocks += [
            Heading(f"Formula for {levels}"),
            Facts(list(_facts(formula, effects[0], shown))),
        ]
    if len(users) > MOST_FORMULAS:
        blocks.append(Paragraph(f"… and {len(users) - MOST_FORMULAS:,} more, which --json lists."))
    return blocks


def _facts(stated: Stated, effect: Effect, shown: Disclosure) -> Iterator[tuple[str, str | t.Node]]:
    short = len(to_math(stated.formula)) <= LONGEST_FORMULA and shown.allows_formula(stated.formula)
    yield "method", method_of(effect)
    if effect.route == "cell-by-cell":
        yield "cell", effect.cell.formula
    yield "formula", stated.formula if short else "--json prints it"
    if stated.condition and short:
        yield "needs", "no positivity" if stated.condition is t.TRUE else stated.condition
    if stated.condition is not t.TRUE and (words := _in_words(effect)):
        yield "in words", words


def _in_words(effect: Effect) -> str:
    route = effect.source
    if isinstance(route, Consistency):
        return "Only those who had the treatment show its outcome; others' are left open."
    if effect.route == "cell-by-cell":
        return "The same combinations of values must be possible, and no others."
    if isinstance(route, ClosedForm) and route.condition is not t.TRUE:
        return ""
    if isinstance(route, Adjustment) and route.query.treatments:
        text = f"The chosen level of {listing(route.query.treatments)} must occur"
        if route.adjust:
            text += f" in every stratum of {listing(route.adjust)} that occurs"
        text += f", at the given {listing(route.query.covariates)}" * bool(route.query.covariates)
    elif route and route.name == "front door":
        text = "The chosen level must occur, and the mediators' values that it leads to must occur"
        text += " with every level of the treatment that occurs"
    elif route:
        text = "Every term with any weight must condition on something that occurs"
    else:
        text = "Every setting of a node's parents that the intervention reaches must also occur"
        text += " without it"
    if effect.given and effect.do:
        text += ". The given values must be possible under the intervention"
    return text + "."
