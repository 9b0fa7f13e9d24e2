"""The formula behind an effect, stated for any cell of the query, with the positivity it needs."""

from collections.abc import Iterable
from dataclasses import dataclass

from posverify import limits
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm
from posverify.derive.reduce import without_values
from posverify.derive.simplify import simplify
from posverify.derive.weighted import where_reached
from posverify.language import terms as t
from posverify.language.printing import to_math
from posverify.language.query import Query
from posverify.language.signs import both, expand
from posverify.language.walk import with_probabilities


@dataclass(frozen=True)
class Stated:
    """The query's variables are free in both. There is no condition if it has no short form."""

    formula: t.Formula
    condition: t.Condition | None


def stated_formulas(effects: Iterable[Effect]) -> dict[Effect, Stated]:
    """Each effect that has a formula. Those that share a route share the work."""
    by_route: dict[object, Stated] = {}
    found = {}
    for effect in effects:
        if effect.formula is not None:
            if effect.source not in by_route:
                formula = _general(effect, effect.formula)
                by_route[effect.source] = Stated(formula, _condition(effect, formula))
            found[effect] = by_route[effect.source]
    return found


def _general(effect: Effect, formula: t.Formula) -> t.Formula:
    if effect.source and effect.route == effect.source.name:
        return effect.source.formula(without_values(effect.cell))
    names = {term: t.Symbol(term.name) for term in effect.cell.terms}
    return with_probabilities(
        formula, lambda p: t.Prob(*([names.get(x, x) for x in xs] for xs in (p.event, p.given)))
    )


def _condition(effect: Effect, formula: t.Formula) -> t.Condition | None:
    route = effect.source
    if isinstance(route, ClosedForm) and route.condition is not t.TRUE:
        return route.condition
    # These two hold on this support alone, and the sign of a difference is not that of its parts.
    if effect.route in ("consistency", "cell-by-cell"):
        return None
    subtracts = any(isinstance(node, t.Difference) for node in t.postorder(formula))
    if subtracts or len(to_math(formula)) > limits.SHOWN_FORMULA_LENGTH:
        return None
    if type(effect.cell) is Query:
        condition = simplify(both([expand(formula, ">=")]))
    else:
        condition = simplify(where_reached(formula))
    return condition if len(to_math(condition)) <= limits.SHOWN_CONDITION_LENGTH else None
