"""Conditions reduced to the few forms that the encodings read.

What remains is `and`, `or`, `not`, quantifiers, `P(...) > 0` with no conditioning event, tests
of values in brackets, and thresholds: the comparisons that the support alone does not settle.
"""

from fractions import Fraction

from posverify import limits
from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.domains import assignment
from posverify.language.evaluate import COMPARE
from posverify.language.expressions import Bracket, Expression
from posverify.language.numbers import number_text
from posverify.language.signs import Signs, both, either
from posverify.language.walk import fold, fresh
from posverify.smt.simplifier import against_zero


def normal_form(condition: t.Condition, by_table: bool = True) -> t.Condition:
    if any(isinstance(node, t.Prob) and node.do for node in t.postorder(condition)):
        raise InputError("a condition speaks of the observations, so it cannot hold do(...)")
    normal = _reduced(condition, Signs() if by_table else None)
    if depth_of(normal) > limits.SOLVER_NESTING:
        raise InputError(
            f"the condition nests deeper than the solver's limit of {limits.SOLVER_NESTING:,}"
        )
    return normal


def depth_of(root: t.Node) -> int:
    return fold(root, lambda _, depths: 1 + max(depths, default=0))


def marginal_of(node: t.Node) -> t.Prob | None:
    """The probability, if this node is `P(...) > 0` with no conditioning event."""
    match node:
        case t.Comparison(t.Prob(given=()) as marginal, ">", 0):
            return marginal
    return None


def test_of(node: t.Node) -> Bracket | None:
    """The bracket, if this node says that its test passes."""
    match node:
        case t.Comparison(Bracket() as test, ">", 0):
            return test
    return None


def has_difference(formula: t.Formula) -> bool:
    return any(isinstance(node, t.Difference) for node in t.postorder(formula))


def negation(condition: t.Condition) -> t.Condition:
    if isinstance(condition, t.Truth):
        return t.Truth(not condition.value)
    return condition.body if isinstance(condition, t.Not) else t.Not(condition)


def _against_one(probability: t.Prob, operator: t.Operator) -> t.Condition:
    """An event is certain when no variable in it can take another value."""
    given = probability.given
    defined = t.Comparison(t.Prob(given), ">") if given else t.TRUE
    parts: list[t.Condition] = []
    for term in probability.event:
        other = fresh(term.name, probability.free)
        never = t.Comparison(t.Prob((other, *given)), "=")
        same = t.Comparison(t.Prob((term, other, *given)), ">")
        parts.append(t.Forall([other], t.Or((never, same))))
    certain = t.all_of(parts)
    below = t.Not(certain)
    meanings = {"=": certain, ">=": certain, "<": below, "!=": below, "<=": t.TRUE, ">": t.FALSE}
    return both([defined, meanings[operator]])


def _as_test(bracket: Bracket, operator: t.Operator, number: Fraction | int) -> t.Condition:
    """A comparison of a bracket, which is never negative, as a test or its negation."""
    if not bracket.free:
        return t.Truth(COMPARE[operator](bracket.at({}), number))
    if number:
        sign, bound = "==" if operator == "=" else operator, number_text(number)
        whole = Expression.of(f"({bracket.template}) {sign} ({bound})", bracket.arguments.event)
        return t.Comparison(Bracket.of(whole), ">")
    passes = t.Comparison(bracket, ">")
    meanings = {">=": t.TRUE, "<": t.FALSE, "=": t.Not(passes), "<=": t.Not(passes)}
    return meanings.get(operator, passes)


def _for_the_one_value(symbols: list[t.Symbol], body: t.Condition) -> t.Condition | None:
    """In `exists X: [X == e] and c`, one X passes at most. So c holds for all that pass."""
    for part in body.parts if isinstance(body, t.And) and len(symbols) == 1 else ():
        if (test := test_of(part)) and (sides := assignment(test)) and sides[0] == symbols[0]:
            rest = both([other for other in body.children if other is not part])  # type: ignore[misc]
            return t.And((t.Exists(symbols, part), t.Forall(symbols, t.Or((t.Not(part), rest)))))
    return None


def _reduced(condition: t.Condition, signs: Signs | None) -> t.Condition:
    def reduce(node: t.Condition, parts: list[t.Condition]) -> t.Condition:
        match node:
            case t.Adj():
                return _reduced(node.spelled_out(), signs)
            case t.Comparison():
                return _comparison(node, signs)
            case t.Not():
                return negation(parts[0])
            case t.Implies():
                return either([negation(parts[0]), parts[1]])
            case t.Forall() | t.Exists():
                used = sorted(parts[0].free.intersection(node.symbols))
                if isinstance(node, t.Exists) and (split := _for_the_one_value(used, parts[0])):
                    return split
                return type(node)(used, parts[0]) if used else parts[0]
            case t.Junction():
                return both(parts) if isinstance(node, t.And) else either(parts)
        return node

    return fold(condition, reduce, skip=lambda node: isinstance(node, t.Formula))


def _comparison(node: t.Comparison, signs: Signs | None) -> t.Condition:
    formula, operator = node.formula, node.operator
    if isinstance(formula, Bracket):
        return _as_test(formula, operator, node.number)
    if node.number == 1 and isinstance(formula, t.Prob) and signs:
        return _reduced(_against_one(formula, operator), signs)
    if node.number > 0 or has_difference(formula):
        return node
    if not node.number and isinstance(formula, t.Prob) and not formula.given:
        positive = t.Comparison(t.Prob(sorted(set(formula.event), key=repr)), ">")
        if operator in (">", "="):
            return positive if operator == ">" else t.Not(positive)
    if not signs:
        return node
    if node.number < 0:
        # A formula exceeds a negative number wherever it is defined.
        operator = ">=" if operator in (">", ">=", "!=") else "<"
    return _reduced(against_zero(formula, operator, signs), signs)
