"""Prop. 6.1: when a formula is defined, zero or positive, in terms of the support alone."""

from collections.abc import Callable, Sequence
from typing import Literal

from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.expressions import Bracket

#: `>=` reads "is defined", since a defined formula is never negative.
Sign = Literal[">=", "=", ">"]
SIGNS: tuple[Sign, ...] = (">=", "=", ">")
#: The conditions under which one operand is defined, zero and positive.
Operand = dict[Sign, t.Condition]
Join = Callable[[Sequence[t.Condition]], t.Condition]


def both(parts: Sequence[t.Condition]) -> t.Condition:
    """A conjunction, less the parts that say nothing."""
    kept = dict.fromkeys(part for part in parts if part is not t.TRUE)
    return t.FALSE if t.FALSE in kept else t.all_of(kept)


def either(parts: Sequence[t.Condition]) -> t.Condition:
    """A disjunction, less the parts that say nothing."""
    kept = dict.fromkeys(part for part in parts if part is not t.FALSE)
    return t.TRUE if t.TRUE in kept else t.any_of(kept)


def sum_row(terms: Sequence[Operand], every: Join = both, some: Join = either) -> Operand:
    """The row of a sum. For `Sum[...]`, `every` and `some` are quantifiers over its one term."""
    defined = every([term[">="] for term in terms])
    return {
        ">=": defined,
        "=": every([term["="] for term in terms]),
        ">": both([defined, some([term[">"] for term in terms])]),
    }


def product_row(factors: Sequence[Operand]) -> Operand:
    zero = either([factor["="] for factor in factors])
    return {
        ">=": either([zero, both([factor[">="] for factor in factors])]),
        "=": zero,
        ">": both([factor[">"] for factor in factors]),
    }


def quotient_row(top: Operand, bottom: Operand) -> Operand:
    return {sign: both([top[sign], bottom[">"]]) for sign in SIGNS}


def expand(formula: t.Formula, sign: Sign) -> t.Condition:
    """The condition `formula sign 0`, with only `P(...) = 0` and `P(...) > 0` left in it.

    Those probabilities have no conditioning event. They keep their `do(...)`.
    """
    return Signs().of(formula)[sign]


class Signs:
    """Applies the table, once for each distinct subterm."""

    def __init__(self) -> None:
        self._known: dict[t.Node, Operand] = {}

    def of(self, formula: t.Formula) -> Operand:
        known = self._known
        for node in t.postorder(formula, skip=known.__contains__):
            known[node] = row(node, [known[child] for child in node.children])
        return known[formula]


def row(node: t.Node, operands: Sequence[Operand]) -> Operand:
    """The signs of a formula, from those of its children."""
    match node:
        case t.Constant(value):
            return {">=": t.TRUE, "=": t.Truth(value == 0), ">": t.Truth(value > 0)}
        case t.Prob(event, given, do) if given:
            joint = t.Prob(dict.fromkeys(event + given), do=do)
            return quotient_row(row(joint, ()), row(t.Prob(given, do=do), ()))
        case Bracket():
            positive = t.Comparison(node, ">") if node.free else t.TRUE
            return {">=": t.TRUE, "=": t.Not(positive) if node.free else t.FALSE, ">": positive}
        case t.Prob():
            return {">=": t.TRUE, "=": t.Comparison(node, "="), ">": t.Comparison(node, ">")}
        case t.Sum(symbols):
            return sum_row(operands, _over(t.Forall, symbols), _over(t.Exists, symbols))
        case t.Add():
            return sum_row(operands)
        case t.Product():
            return product_row(operands)
        case t.Quotient():
            return quotient_row(*operands)
    raise InputError("the sign of a difference does not follow from which cells are possible")


def _over(quantifier: type[t.Forall | t.Exists], symbols: Sequence[t.Symbol]) -> Join:
    def join(parts: Sequence[t.Condition]) -> t.Condition:
        (body,) = parts
        # No domain is empty, so a symbol that the body ignores needs no quantifier.
        used = [symbol for symbol in symbols if symbol in body.free]
        return quantifier(used, body) if used else body

    return join
