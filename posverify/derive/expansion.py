"""Formulas with `+`, `-` and brackets, multiplied out so that the normal form can compare them.

A test splits into its cases, and `Sum[X]([X == 1] * f)` becomes f at X=1. Each term that is left is
a number times a monomial in c-factors and simple tests. Every step holds on all positive models,
at all domains that hold the values which are tested for.
"""

from __future__ import annotations

import ast
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import count, pairwise, product
from typing import NamedTuple

from posverify import limits
from posverify.derive.normal_form import Normaliser
from posverify.derive.q_decomposition import sides_of
from posverify.errors import TooLarge
from posverify.language import terms as t
from posverify.language.expressions import Bracket, Expression, meaning, stated
from posverify.language.query import Domains
from posverify.language.walk import Steps, run, substitute, terms_of


class _Summand(NamedTuple):
    """`weight * Sum[summed](product of the factors)`. No two terms of a product share `summed`."""

    weight: Fraction = Fraction(1)
    summed: tuple[t.Symbol, ...] = ()
    factors: tuple[t.Formula, ...] = ()


_Summands = list[_Summand]
_ONE = [_Summand()]


def divisors_of(formula: t.Formula) -> list[t.Formula] | None:
    """The inner denominators that can be zero on a positive model, as a range's chance can.

    They may be cancelled only where they are positive. `None` if that cannot be asked of one.
    """
    nodes = list(t.postorder(formula))
    vanishing: set[t.Node] = set()
    for node in nodes:
        own = isinstance(node, t.Difference) or (isinstance(node, Bracket) and node.free)
        if own or node is t.ZERO or vanishing.intersection(node.children):
            vanishing.add(node)
    inner = (node for node in nodes if isinstance(node, t.Quotient) and node is not formula)
    found = list(dict.fromkeys(n.denominator for n in inner if n.denominator in vanishing))
    bound = {symbol for node in nodes if isinstance(node, t.Sum) for symbol in node.symbols}
    signed = any(isinstance(node, t.Difference) for node in t.postorder(*found))
    return None if signed or any(bound & divisor.free for divisor in found) else found


def are_equal(
    normaliser: Normaliser, formula: t.Formula, effect: t.Formula, domains: Domains
) -> bool:
    """Whether they agree on positive models, where they are defined and no divisor is zero.

    `False` shows nothing. `domains` are those that the user stated.
    """
    if divisors_of(formula) is None:
        return False
    if normaliser.equal(formula, effect):
        return True
    if not any(isinstance(n, Bracket | t.Add | t.Difference) for n in t.postorder(formula, effect)):
        return False
    (top, bottom), (above, below) = map(sides_of, (formula, effect))
    with suppress(TooLarge):
        difference = t.Difference(t.Product((top, below)), t.Product((above, bottom)))
        return _Polynomial(normaliser, difference, domains).is_zero()
    return False


class _Polynomial:
    def __init__(self, normaliser: Normaliser, root: t.Formula, domains: Domains) -> None:
        self.normaliser, self.root, self.domains = normaliser, root, domains
        primes = (term.primes for term in terms_of(root) if isinstance(term, t.Symbol))
        self._primes = count(1 + max(primes, default=0))

    def is_zero(self) -> bool:
        weights: Counter[object] = Counter()
        for term in map(self._settled, run(self._terms(self.root))):
            if term.weight:
                form = self.normaliser.form(t.sum_over(term.summed, t.product(term.factors)))
                if form is None:
                    return False
                weights[frozenset(form.items())] += term.weight  # type: ignore[assignment]
        return not any(weights.values())

    def _terms(self, node: t.Formula) -> Steps[_Summands]:
        self.normaliser.deadline.check()
        if isinstance(node, Bracket):
            return _Cases(node.expression.symbols).number(node.expression.tree)
        if isinstance(node, t.Constant):
            return _ONE * node.value
        if isinstance(node, t.Sum):
            new = {old: t.Symbol(old.name, next(self._primes)) for old in node.symbols}
            inner = yield self._terms(substitute(node.body, new))
            own = tuple(map(new.__getitem__, node.symbols))
            return [term._replace(summed=own + term.summed) for term in inner]
        if isinstance(node, t.Quotient):
            divisor = _Summand(factors=(t.Quotient(t.ONE, node.denominator),))
            if isinstance(node.denominator, Bracket) and not node.denominator.free:
                divisor = _Summand(1 / node.denominator.at({}))
            return _times((yield self._terms(node.numerator)), [divisor])
        if isinstance(node, t.Prob):
            return [_Summand(factors=(node,))]
        found = _ONE if isinstance(node, t.Product) else []
        for place, child in enumerate(node.children):
            assert isinstance(child, t.Formula)
            terms = yield self._terms(child)
            if isinstance(node, t.Product):
                found = _times(found, terms)
            else:
                found += _negated(terms) if place and isinstance(node, t.Difference) else terms
        return _few(found)

    def _settled(self, term: _Summand) -> _Summand:
        """With the value written in, wherever a test allows a symbol only one."""
        weight, summed, factors = term.weight, list(term.summed), list(term.factors)
        kept: list[t.Formula] = []
        while found := next(filter(None, (self._only(f, summed) for f in factors)), None):
            self.normaliser.deadline.check()
            test, symbol, value = found
            if value is None:
                return _Summand(Fraction(0))
            factors = [substitute(factor, {symbol: value}) for factor in factors]
            if symbol in summed:
                summed.remove(symbol)
            else:
                kept.append(test)
        rest: list[t.Formula] = []
        for factor in kept + factors:
            if isinstance(factor, Bracket) and not factor.free:
                weight *= factor.at({})
            elif isinstance(factor, t.Constant):
                weight *= factor.value
            elif not (isinstance(factor, Bracket) and factor.template == "_0 == _0"):
                is_test = (
                    isinstance(factor, Bracket) and type(factor.expression.tree) is ast.Compare
                )
                rest += [factor] * (not is_test or factor not in rest)
        return _Summand(weight, tuple(summed), tuple(rest))

    def _only(
        self, test: t.Formula, summed: list[t.Symbol]
    ) -> tuple[t.Formula, t.Symbol, t.Term | None] | None:
        """A symbol and the one value that passes this test, or `None` if its domain has none."""
        if not isinstance(test, Bracket):
            return None
        symbols = test.expression.symbols
        if test.template == "_0 == _1" and symbols[0].name == symbols[1].name:
            one, twin = sorted(symbols, key=summed.__contains__, reverse=True)
            return (test, one, twin) if one in summed else None
        match test.expression.tree:
            case ast.Compare(ast.Name(), [ast.Eq()], [other]) | ast.Compare(
                other, [ast.Eq()], [ast.Name()]
            ) if (value := stated(other)) is not None:
                name = symbols[0].name
                same = [v for v in self.domains.get(name, [value]) if meaning(v) == meaning(value)]
                if len(same) < 2:
                    return test, symbols[0], t.Fixed(name, same[0]) if same else None
        return None


def _few(terms: _Summands) -> _Summands:
    if len(terms) > limits.EXPANDED_TERMS:
        raise TooLarge("the formula has too many terms when it is multiplied out")
    return terms


def _times(one: _Summands, other: _Summands) -> _Summands:
    _few(_ONE * (len(one) * len(other)))
    return [
        _Summand(a.weight * b.weight, a.summed + b.summed, a.factors + b.factors)
        for a, b in product(one, other)
    ]


def _negated(terms: _Summands) -> _Summands:
    return [term._replace(weight=-term.weight) for term in terms]


def _not(test: _Summands) -> _Summands:
    return _ONE + _negated(test)


class _Cases:
    """An expression as a polynomial in tests of the forms `a == b` and `a < b`."""

    def __init__(self, symbols: tuple[t.Symbol, ...]) -> None:
        self.symbols = symbols

    def number(self, node: ast.expr) -> _Summands:
        match node:
            case ast.IfExp(test, then, otherwise):
                return self._either(test, self.number(then), self.number(otherwise))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return self._truth(node)
        return self._atom(node)

    def _atom(self, node: ast.expr) -> _Summands:
        bracket = Bracket.of(Expression.of(node, self.symbols))
        return [] if bracket is t.ZERO else [_Summand(factors=(bracket,))]

    def _either(self, test: ast.expr, then: _Summands, otherwise: _Summands) -> _Summands:
        truth = self._truth(test)
        return _times(truth, then) + _times(_not(truth), otherwise)

    def _truth(self, node: ast.expr) -> _Summands:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return _not(self._truth(operand))
            case ast.BoolOp(ast.Or(), parts):
                return _not(_all([_not(self._truth(part)) for part in parts]))
            case ast.BoolOp(_, parts):
                return _all([self._truth(part) for part in parts])
            case ast.Compare(first, tests, rest):
                links = zip(tests, pairwise([first, *rest]), strict=True)
                return _all([self._compared(test, *sides) for test, sides in links])
        return _not(self._equal(node, ast.Constant(0)))

    def _compared(self, test: ast.cmpop, left: ast.expr, right: ast.expr) -> _Summands:
        if isinstance(test, ast.In | ast.NotIn):
            none = _all([_not(self._equal(left, part)) for part in getattr(right, "elts", [right])])
            return _not(none) if isinstance(test, ast.In) else none
        if isinstance(test, ast.Eq | ast.NotEq):
            found = self._equal(left, right)
        else:
            low, high = (left, right) if isinstance(test, ast.Lt | ast.GtE) else (right, left)
            found = self._atom(ast.Compare(low, [ast.Lt()], [high]))
        return found if isinstance(test, ast.Eq | ast.Lt | ast.Gt) else _not(found)

    def _equal(self, left: ast.expr, right: ast.expr) -> _Summands:
        for one, other in ((left, right), (right, left)):
            if isinstance(one, ast.Compare | ast.BoolOp):
                one = ast.IfExp(one, ast.Constant(1), ast.Constant(0))
            if isinstance(one, ast.IfExp):
                branches = (self._equal(branch, other) for branch in (one.body, one.orelse))
                return self._either(one.test, *branches)
        left, right = sorted((left, right), key=self._rank)
        return self._atom(ast.Compare(left, [ast.Eq()], [right]))

    def _rank(self, side: ast.expr) -> tuple[bool, str]:
        """A variable stands on the left, and of two the first by name."""
        if isinstance(side, ast.Name):
            return False, self.symbols[int(side.id[1:])].name
        return True, ""


def _all(tests: list[_Summands]) -> _Summands:
    return reduce(_times, tests, _ONE)
