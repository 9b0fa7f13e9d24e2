"""The formulas behind the answers of `check`, each with the positivity that it needs."""

from collections.abc import Iterator
from typing import cast

from posverify.decide.adjusting import Adjustment
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm, Consistency
from posverify.decide.violations import spelled
from posverify.derive.reduce import without_values
from posverify.derive.simplify import simplify
from posverify.errors import listing
from posverify.language import terms as t
from posverify.language.printing import to_math
from posverify.language.signs import both, expand
from posverify.report.blocks import Block, Facts, Heading, Paragraph
from posverify.tasks.check_result import Check

MOST_FORMULAS = 6
_LONGEST_FORMULA = 600
_LONGEST_CONDITION = 300


def arm_name(effect: Effect) -> str:
    do = f"do({spelled(effect.do)})" if effect.do else "no intervention"
    return f"{do} given {spelled(effect.given)}" if effect.given else do


def method_of(effect: Effect) -> str:
    return effect.source.label if effect.source else f"the {effect.route}"


def formula_blocks(result: Check) -> list[Block]:
    """Each formula once, under the treatment levels that use it."""
    leading = result.leading
    users: dict[t.Formula, list[Effect]] = {}
    general: dict[object, t.Formula] = {}
    for effect in leading:
        if effect.formula is not None:
            if effect.source not in general:
                general[effect.source] = _general(effect, effect.formula)
            users.setdefault(general[effect.source], []).append(effect)
    blocks: list[Block] = []
    for formula, effects in list(users.items())[:MOST_FORMULAS]:
        levels = listing(map(arm_name, effects), 4) if len(effects) < len(leading) else result.query
        blocks += [Heading(f"Formula for {levels}"), Facts(list(_facts(formula, effects[0])))]
    if len(users) > MOST_FORMULAS:
        blocks.append(Paragraph(f"… and {len(users) - MOST_FORMULAS:,} more, which --json lists."))
    return blocks


def _general(effect: Effect, formula: t.Formula) -> t.Formula:
    """The formula with the query's variables left as names, where it is the same in every cell."""
    if effect.source:
        return effect.source.formula(without_values(effect.cell))
    names = {term: t.Symbol(term.name) for term in effect.cell.terms}
    freed: dict[t.Node, t.Node] = {}
    for node in t.postorder(formula):
        if isinstance(node, t.Prob):
            freed[node] = t.Prob(
                *([names.get(x, x) for x in xs] for xs in (node.event, node.given))
            )
        else:
            freed[node] = node.with_children(freed[child] for child in node.children)
    return cast(t.Formula, freed[formula])


def _facts(formula: t.Formula, effect: Effect) -> Iterator[tuple[str, str | t.Node]]:
    route = effect.source
    short = len(to_math(formula)) <= _LONGEST_FORMULA
    shown = formula if short else "long; --json prints it"
    yield "method", method_of(effect)
    if isinstance(route, Consistency):
        yield "formula", shown
        yield (
            "in words",
            "Only those who had the treatment show its outcome; others' are left open.",
        )
        return
    if route and route.name == "cell-by-cell":
        yield "cell", effect.cell.formula
        yield "formula", shown
        yield "needs", "the same combinations of values to be possible, and no others"
        return
    yield "formula", shown
    stated = route.condition if isinstance(route, ClosedForm) else t.TRUE
    if stated is not t.TRUE:
        yield "needs", stated
        return
    if short and (parts := _defined(formula)):
        if (condition := simplify(both(parts))) is t.TRUE:
            yield "needs", "no positivity"
            return
        if len(to_math(condition)) <= _LONGEST_CONDITION:
            yield "needs", condition
    yield "in words", _in_words(effect)


def _defined(formula: t.Formula) -> list[t.Condition]:
    """Where a difference is defined cannot be read off the signs of its parts."""
    subtracts = any(isinstance(node, t.Difference) for node in t.postorder(formula))
    return [] if subtracts else [expand(formula, ">=")]


def _in_words(effect: Effect) -> str:
    route = effect.source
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
