"""The grammar of formulas and conditions.

One grammar serves both, because an opening parenthesis may begin either. Each operator checks the
kind of its operands.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from posverify import limits
from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.expressions import Bracket, Expression
from posverify.language.scanner import PROB, RATIO, Scanner
from posverify.language.walk import Steps, run

N = TypeVar("N", bound=t.Node)
#: What labels such as `$eq13` stand for, with the `$` in each key.
Labels = Mapping[str, t.Node]
#: Operators that bind alike: their signs, the kind of their operands, and what joins those.
_Level = tuple[re.Pattern[str], type[t.Node], Callable[[Any], t.Node]]

_ARITHMETIC: Sequence[_Level] = (
    (re.compile("[*·/]"), t.Formula, t.product),
    (re.compile("[-−+]"), t.Formula, t.add),
)
_CONNECTIVES: Sequence[_Level] = (
    (re.compile(r"and\b|∧"), t.Condition, t.And),
    (re.compile(r"or\b|∨"), t.Condition, t.Or),
)
_INVERSES: dict[str, Any] = {"/": t.Quotient, "-": t.Difference, "−": t.Difference}
_LET, _IN, _LABEL = re.compile(r"let\b"), re.compile(r"in\b"), re.compile(r"\$\w+")
_IMPLIES, _NOT = re.compile(r"implies\b|⇒"), re.compile(r"not\b|¬")
_QUANTIFIER = re.compile(r"(forall\b|∀)|exists\b|∃")
_OPERATOR = re.compile("!=|>=|<=|==?|[<>≠≥≤]")
#: The start of `0 < P(X | Z) < 1`.
_NUMBER_FIRST = re.compile(rf"{RATIO.pattern}\s*(?:{_OPERATOR.pattern})\s*[PSΣ∑($]")
_MIRROR = str.maketrans("<>≤≥", "><≥≤")
_SPELLINGS: dict[str, Any] = {"==": "=", "≠": "!=", "≥": ">=", "≤": "<="}
_PROB_UNDER, _SUM, _ADJ = re.compile(r"P\s*\["), re.compile(r"Sum\s*\["), re.compile(r"adj\s*\(")
_SIGMA, _SIGMA_BODY = re.compile(r"[Σ∑]_\{"), re.compile(r"\}\s*\[")
_STARTS = "P(...), Sum[...](...), adj(...) or '('"
_WEIGHT = re.compile(r"0?\.[0-9]+")
_LITERAL = re.compile(r"(?:[01]|true|false)(?![\w.])|One\(\)|Zero\(\)")
_NUMBERS = {"0": t.ZERO, "Zero()": t.ZERO, "1": t.ONE, "One()": t.ONE}


def parse_formula(source: object, what: str = "formula", labels: Labels | None = None) -> t.Formula:
    """A formula, from its text. Nothing is rearranged, since that can change where it is defined.

    Args:
        source: Text. A formula is returned as it is.
        what: What errors call it.
        labels: What names such as `$eq13` stand for, with the `$` in each key.

    >>> formula = parse_formula("Sum[Z](P(Y|X,Z)*P(Z))")
    >>> print(formula)
    Sum[Z](P(Y | X, Z) * P(Z))
    >>> sorted(symbol.name for symbol in formula.free)
    ['X', 'Y']
    """
    return _parse(source, t.Formula, what, labels)


def parse_condition(
    source: object, what: str = "condition", labels: Labels | None = None
) -> t.Condition:
    """A positivity condition, from its text.

    Args:
        source: Text. A condition is returned as it is.
        what, labels: As in `parse_formula`.

    >>> print(parse_condition("adj(X; Z)").spelled_out())
    forall Z: P(Z) = 0 or P(X, Z) > 0
    """
    return _parse(source, t.Condition, what, labels)


def parse_either(source: object) -> t.Node:
    return _parse(source, t.Node, "formula or condition", None)


def _parse(source: object, kind: type[N], what: str, labels: Labels | None) -> N:
    if isinstance(source, kind):
        return source
    if not isinstance(source, str):
        raise InputError(
            f"the {what} must be text or a {kind.__name__}, not {type(source).__name__}"
        )
    parser = _Parser(source, what, labels or {})
    # A lone probability, as every query is, need not go down the whole grammar.
    if kind is t.Formula and (start := parser.take(PROB)):
        lone = parser.prob([])
        if parser.place == len(source):
            return parser.need(lone, kind)
        parser.place = start.start()
    node = run(parser.whole())
    parser.end()
    return parser.need(node, kind)


class _Parser(Scanner):
    def __init__(self, text: str, what: str, labels: Labels) -> None:
        super().__init__(text, what)
        self.named, self.depth = dict(labels), 0

    def need(self, node: t.Node, kind: type[N]) -> N:
        if isinstance(node, kind):
            return node
        if kind is t.Condition and isinstance(node, Bracket) and node.free:
            return cast(N, t.Comparison(node, ">"))
        if kind is t.Condition:
            self.expected("a comparison such as '> 0' after the formula")
        self.fail("a condition stands where a formula is needed")

    def whole(self) -> Steps[t.Node]:
        more: object = self.take(_LET)
        while more:
            label = self.expect(_LABEL, "a label such as $1")[0]
            self.expect_sign("=")
            self.named[label] = yield self.implication()
            if not (more := self.take_sign(";")):
                self.expect(_IN, "'in'")
        return (yield from self.implication())

    def nested(self, steps: Steps[t.Node]) -> Steps[t.Node]:
        self.depth += 1
        if self.depth > limits.TEXT_NESTING:
            self.fail(f"the nesting is deeper than the limit of {limits.TEXT_NESTING:,}")
        node: t.Node = yield steps
        self.depth -= 1
        return node

    def implication(self) -> Steps[t.Node]:
        node = yield from self.chain(_CONNECTIVES, self.unit)
        if not self.sees(_IMPLIES):
            return node
        premise = self.need(node, t.Condition)
        self.take(_IMPLIES)
        return t.Implies(premise, self.need((yield self.nested(self.implication())), t.Condition))

    def chain(self, levels: Sequence[_Level], atom: Callable[[], Steps[t.Node]]) -> Steps[t.Node]:
        """`a * b / c + d` or `a and b or c`, from left to right. The first level binds tightest."""
        node = yield from atom()
        for rank, (signs, kind, join) in enumerate(levels):
            if self.sees(signs):
                parts = [self.need(node, kind)]
                while sign := self.take(signs):
                    right = self.need((yield self.chain(levels[:rank], atom)), kind)
                    if sign[0] in _INVERSES:
                        parts = [_INVERSES[sign[0]](join(parts), right)]
                    else:
                        parts.append(right)
                node = join(parts)
        return node

    def unit(self) -> Steps[t.Node]:
        if self.take(_NOT):
            return t.Not(self.need((yield self.nested(self.unit())), t.Condition))
        if quantifier := self.take(_QUANTIFIER):
            symbols = self.symbols(":")
            body = self.need((yield self.nested(self.implication())), t.Condition)
            return t.Forall(symbols, body) if quantifier[1] else t.Exists(symbols, body)
        sides = []
        if self.sees(_NUMBER_FIRST):
            number = self.number()
            sides.append((self.expect(_OPERATOR, "a comparison")[0].translate(_MIRROR), number))
        node = yield from self.chain(_ARITHMETIC, self.factor)
        if operator := self.take(_OPERATOR):
            sides.append((operator[0], self.number()))
        if not sides:
            return node
        formula = self.need(node, t.Formula)
        return t.all_of([t.Comparison(formula, _SPELLINGS.get(s, s), n) for s, n in sides])

    def factor(self) -> Steps[t.Node]:
        if self.take(PROB):
            return self.prob([])
        if self.take(_PROB_UNDER):
            do = self.listed(self.term, "]")
            self.expect_sign("(")
            return self.prob(do)
        if self.take(_ADJ):
            return t.Adj(self.listed(self.term, ";"), self.symbols(")"))
        if literal := self.take(_LITERAL):
            return _NUMBERS.get(literal[0]) or t.Truth(literal[0] == "true")
        if weight := self.take(_WEIGHT):
            return Bracket.of(Expression.parse(weight[0], f"the {self.what}"))
        if self.take_sign("["):
            inside = Expression.parse(self.expression("]"), f"a bracket in the {self.what}")
            self.expect_sign("]")
            return Bracket.of(inside)
        if label := self.take(_LABEL):
            if label[0] not in self.named:
                self.fail(f"{label[0]} is not defined", label.start())
            return self.named[label[0]]
        if self.take(_SIGMA):
            summed = self.symbols()
            self.expect(_SIGMA_BODY, "'} ['")
            term: t.Node = yield self.nested(self.implication())
            self.expect_sign("]")
            return t.Sum(summed, self.need(term, t.Formula))
        summed = self.symbols("]") if self.take(_SUM) else []
        starts = "P(Y | do(X)) or the like" if self.what == "query" else _STARTS
        self.expect_sign("(", "'('" if summed else starts)
        body: t.Node = yield self.nested(self.implication())
        self.expect_sign(")", "'*' or ')'" if isinstance(body, t.Formula) else "')'")
        return t.Sum(summed, self.need(body, t.Formula)) if summed else body

    def prob(self, under: list[t.Term]) -> t.Prob:
        event, do, given = self.probability(self.term, self.term)
        if len({term.name for term in under + do}) < len(under + do):
            self.fail("do(...) sets a variable twice")
        return t.Prob(event, given, under + do)
