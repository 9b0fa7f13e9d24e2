"""The formulas behind the answers of `check`, each with the positivity that it needs."""

from collections.abc import Iterator

from posverify import limits
from posverify.decide.adjusting import Adjustment
from posverify.decide.conditions import Stated
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm
from posverify.errors import listing
from posverify.language import terms as t
from posverify.language.printing import to_math
from posverify.language.query import Query
from posverify.report.answers import Shown
from posverify.report.blocks import IN_JSON, Blocks, Facts, Heading, more

MOST_FORMULAS = 6
_LONGEST_LINE = 80
#: An adjustment for this many covariates reads better in words than written out.
_MANY_COVARIATES = 5
_WORDS: dict[str | None, str] = {
    "consistency": "Only those who had the treatment show its outcome; others' are left open",
    "cell-by-cell": "It holds where the same combinations of values occur, and no others",
    "front door": "The chosen level must occur, and the mediators' values that it leads to must "
    "occur with every level of the treatment that occurs",
    "other": "Every term with any weight must condition on something that occurs",
    "network": "Every setting of a node's parents that the intervention reaches must also occur "
    "without it",
}


def method_of(effect: Effect) -> str:
    if effect.adjustment:
        return f"adjustment for {{{listing(sorted(effect.adjustment))}}}"
    if effect.route in ("g-formula", "the g-formula"):
        return "the g-formula"
    if effect.source and effect.source.name == effect.route:
        return effect.source.label
    return "bounds that meet" if effect.route == "bounds" else f"the {effect.route} formula"


def formula_blocks(shown: Shown) -> Blocks:
    """Each formula once, under the treatment levels that use it."""
    result = shown.result
    leading = result.leading
    users: dict[object, list[Effect]] = {}
    for effect in leading:
        # Where linear programs gave the bounds, the crude formula is not their source.
        crude = effect.ends and effect.route == "consistency"
        if not crude and (stated := result.formulas.get(effect)):
            # Beside a rule or a range, each level has the same adjustment with its own value in it.
            by_level = type(effect.cell) is not Query and effect.adjustment and result.query.ranging
            alike = (effect.adjustment, *map(type, effect.cell.do))
            users.setdefault(alike if by_level else stated, []).append(effect)
    for first, *others in list(users.values())[:MOST_FORMULAS]:
        stated, names = result.formulas[first], [shown.arm_name(e) for e in (first, *others)]
        if any(result.formulas[effect] != stated for effect in others):
            title = f"{names[0]}, and likewise for {len(others):,} more"
        elif len(names) == len(leading) and len(str(result.query)) <= _LONGEST_LINE:
            title = str(result.query)
        else:
            title = listing(names, 4)
        yield Heading(f"Formula for {title}")
        yield Facts(*_facts(stated, first, shown))
    yield more(users, MOST_FORMULAS, IN_JSON)


def _facts(stated: Stated, effect: Effect, shown: Shown) -> Iterator[tuple[str, str | t.Node]]:
    short = len(to_math(stated.formula)) <= limits.SHOWN_FORMULA_LENGTH and shown.allows_formula(
        stated.formula
    )
    yield "method", method_of(effect)
    if effect.route == "cell-by-cell":
        yield "cell", effect.cell.formula
    routine = type(effect.cell) is Query and len(effect.adjustment or ()) >= _MANY_COVARIATES
    if not routine:
        yield "formula", stated.formula if short else "--json prints it"
    # The condition of a rule's adjustment is long, and says no more than its words do.
    in_words = routine or (type(effect.cell) is not Query and bool(effect.adjustment))
    if effect.route == "g-formula" and stated.condition:  # So may a network's be.
        in_words |= len(to_math(stated.condition)) > _LONGEST_LINE
    if stated.condition and short and not in_words:
        yield "needs", "no positivity" if stated.condition is t.TRUE else stated.condition
    if stated.condition is not t.TRUE and (words := _in_words(effect)):
        yield "needs" if in_words else "in words", words


def _in_words(effect: Effect) -> str:
    route, cell = effect.source, effect.cell
    if isinstance(route, ClosedForm) and route.condition is not t.TRUE:
        return ""
    if effect.adjustment is None or not cell.do:
        text = _WORDS.get(effect.route, _WORDS["other" if route else "network"])
    elif type(cell) is not Query:
        strata = f" of {listing(sorted(effect.adjustment))}" * bool(effect.adjustment)
        return f"Each level must occur in the strata{strata} whose people would be given it."
    elif treatments := (route.query if isinstance(route, Adjustment) else cell).treatments:
        few = len(effect.adjustment) < _MANY_COVARIATES
        names = listing(effect.adjustment) if few else "these covariates"
        text = f"The chosen level of {listing(treatments)} must occur"
        text += f" in every stratum of {names} that occurs" * bool(effect.adjustment)
    else:
        text = "The treatment cannot change the outcome, so no level of it need occur"
    given = " The given values must be possible under the intervention."
    return f"{text}.{given}" if cell.given and cell.do else f"{text}."
