"""The grammar of formulas and conditions.

One grammar serves both, because an opening parenthesis may begin either. Each operator checks the
kind of its operands.
"""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar, cast

from posverify import limits
from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.expressions import Bracket, Expression
from posverify.language.numbers import NUMBER
from posverify.language.scanner import Scanner
from posverify.language.walk import Steps, run

N = TypeVar("N", bound=t.Node)
#: What labels such as `$eq13` stand for, with the `$` in each key.
Labels = Mapping[str, t.Node]

_OPEN, _CLOSE = re.compile(r"\("), re.compile(r"\)")
_COMMA, _BAR, _COLON = re.compile(","), re.compile(r"\|"), re.compile(":")
_SEMICOLON, _EQUALS = re.compile(";"), re.compile("=")
_LET, _IN, _LABEL = re.compile(r"let\b"), re.compile(r"in\b"), re.compile(r"\$\w+")
_IMPLIES = re.compile(r"implies\b|⇒")
_OR, _AND, _NOT = re.compile(r"or\b|∨"), re.compile(r"and\b|∧"), re.compile(r"not\b|¬")
_QUANTIFIER = re.compile(r"(forall\b|∀)|exists\b|∃")
_OPERATOR = re.compile("!=|>=|<=|==?|[<>≠≥≤]")
#: The start of `0 < P(X | Z) < 1`.
_NUMBER_FIRST = re.compile(rf"{NUMBER}(?:\s*/\s*[0-9]+)?\s*(?:{_OPERATOR.pattern})\s*[PSΣ∑($]")
_MIRROR = str.maketrans("<>≤≥", "><≥≤")
_SPELLINGS: dict[str, t.Operator] = {
    "=": "=",
    "==": "=",
    "!=": "!=",
    "≠": "!=",
    ">": ">",
    ">=": ">=",
    "≥": ">=",
    "<": "<",
    "<=": "<=",
    "≤": "<=",
}
_SIGN, _TIMES = re.compile("[-−+]"), re.compile("[*·/]")
_PROB, _DO = re.compile(r"P\s*\("), re.compile(r"do\s*\(")
_PROB_UNDER = re.compile(r"P\s*\[")
_SUM, _SQUARE = re.compile(r"Sum\s*\["), re.compile(r"\]")
_SIGMA, _SIGMA_BODY = re.compile(r"[Σ∑]_\{"), re.compile(r"\}\s*\[")
_ADJ = re.compile(r"adj\s*\(")
_END_OF_TERMS = "',' or ')' (a name or value with spaces or other signs goes in double quotes)"
_STARTS = "P(...), Sum[...](...), adj(...) or '('"
_LITERAL = re.compile(r"(?:[01]|true|false)(?![\w.])|One\(\)|Zero\(\)")
_WEIGHT, _BRACKET = re.compile(r"0?\.[0-9]+"), re.compile(r"\[")
_LITERALS = {
    "0": t.ZERO,
    "Zero()": t.ZERO,
    "1": t.ONE,
    "One()": t.ONE,
    "true": t.TRUE,
    "false": t.FALSE,
}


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
    parser = _Parser(source, what)
    parser.named.update(labels or {})
    # A lone probability, as every query is, need not go down the whole grammar.
    if kind is t.Formula and parser.take(_PROB):
        lone = parser.probability([])
        if parser.place == len(parser.text):
            return parser.need(lone, kind)
        parser = _Parser(source, what)
    node = run(parser.whole())
    parser.end()
    return parser.need(node, kind)


class _Parser(Scanner):
    def __init__(self, text: str, what: str) -> None:
        super().__init__(text, what)
        self.named: dict[str, t.Node] = {}
        self.depth = 0

    def need(self, node: t.Node, kind: type[N]) -> N:
        if isinstance(node, kind):
            return node
        if kind is t.Condition and isinstance(node, Bracket) and node.free:
            return cast(N, t.Comparison(node, ">"))
        if kind is t.Condition:
            self.expected("a comparison such as '> 0' after the formula")
        self.fail("a condition stands where a formula is needed")

    def whole(self) -> Steps[t.Node]:
        if self.take(_LET):
            while True:
                label = self.expect(_LABEL, "a label such as $1")[0]
                self.expect(_EQUALS, "'='")
                self.named[label] = yield self.implication()
                if not self.take(_SEMICOLON):
                    break
            self.expect(_IN, "'in'")
        node: t.Node = yield self.implication()
        return node

    def nested(self, steps: Steps[t.Node]) -> Steps[t.Node]:
        self.depth += 1
        if self.depth > limits.TEXT_NESTING:
            self.fail(f"the nesting is deeper than the limit of {limits.TEXT_NESTING:,}")
        node: t.Node = yield steps
        self.depth -= 1
        return node

    def implication(self) -> Steps[t.Node]:
        node: t.Node = yield self.junction(t.Or, _OR, lambda: self.junction(t.And, _AND, self.unit))
        if not _IMPLIES.match(self.text, self.place):
            return node
        premise = self.need(node, t.Condition)
        self.take(_IMPLIES)
        return t.Implies(premise, self.need((yield self.nested(self.implication())), t.Condition))

    def junction(
        self, kind: type[t.Junction], word: re.Pattern[str], operand: Callable[[], Steps[t.Node]]
    ) -> Steps[t.Node]:
        node: t.Node = yield operand()
        if not word.match(self.text, self.place):
            return node
        parts = [self.need(node, t.Condition)]
        while self.take(word):
            parts.append(self.need((yield operand()), t.Condition))
        return kind(parts)

    def unit(self) -> Steps[t.Node]:
        if self.take(_NOT):
            return t.Not(self.need((yield self.nested(self.unit())), t.Condition))
        if quantifier := self.take(_QUANTIFIER):
            symbols = self.symbols()
            self.expect(_COLON, "':'")
            body = self.need((yield self.nested(self.implication())), t.Condition)
            return t.Forall(symbols, body) if quantifier[1] else t.Exists(symbols, body)
        before = None
        if _NUMBER_FIRST.match(self.text, self.place):
            before = self.number(), self.expect(_OPERATOR, "a comparison")[0].translate(_MIRROR)
        node: t.Node = yield self.chain(_SIGN, "-−", t.add, t.Difference, self.product)
        sides = [before] if before else []
        if operator := self.take(_OPERATOR):
            sides.append((self.number(), operator[0]))
        parts = [t.Comparison(self.need(node, t.Formula), _SPELLINGS[s], n) for n, s in sides]
        return t.And(parts) if parts[1:] else parts[0] if parts else node

    def product(self) -> Steps[t.Node]:
        return self.chain(_TIMES, "/", t.product, t.Quotient, self.factor)

    def chain(
        self,
        signs: re.Pattern[str],
        inverse: str,
        join: Callable[[list[t.Formula]], t.Formula],
        undo: Callable[[t.Formula, t.Formula], t.Formula],
        operand: Callable[[], Steps[t.Node]],
    ) -> Steps[t.Node]:
        """`a * b / c * d` or `a + b - c + d`, from left to right."""
        node: t.Node = yield operand()
        if not signs.match(self.text, self.place):
            return node
        parts = [self.need(node, t.Formula)]
        while sign := self.take(signs):
            right = self.need((yield operand()), t.Formula)
            if sign[0] in inverse:
                parts = [undo(join(parts), right)]
            else:
                parts.append(right)
        return join(parts)

    def factor(self) -> Steps[t.Node]:
        if self.take(_PROB):
            return self.probability([])
        if self.take(_PROB_UNDER):
            do = self.terms()
            self.expect(_SQUARE, "']'")
            self.expect(_OPEN, "'('")
            return self.probability(do)
        if self.take(_ADJ):
            terms = self.terms()
            self.expect(_SEMICOLON, "';'")
            symbols = self.symbols()
            self.expect(_CLOSE, "')'")
            return t.Adj(terms, symbols)
        if literal := self.take(_LITERAL):
            return _LITERALS[literal[0]]
        if weight := self.take(_WEIGHT):
            return Bracket.of(Expression.parse(weight[0], f"the {self.what}"))
        if self.take(_BRACKET):
            inside = Expression.parse(self.expression("]"), f"a bracket in the {self.what}")
            self.expect(_SQUARE, "']'")
            return Bracket.of(inside)
        if label := self.take(_LABEL):
            if label[0] not in self.named:
                self.fail(f"{label[0]} is not defined", label.start())
            return self.named[label[0]]
        if self.take(_SIGMA):
            summed = self.symbols()
            self.expect(_SIGMA_BODY, "'} ['")
            term: t.Node = yield self.nested(self.implication())
            self.expect(_SQUARE, "']'")
            return t.Sum(summed, self.need(term, t.Formula))
        summed = []
        if self.take(_SUM):
            summed = self.symbols()
            self.expect(_SQUARE, "']'")
        starts = "P(Y | do(X)) or the like" if self.what == "query" else _STARTS
        self.expect(_OPEN, "'('" if summed else starts)
        body: t.Node = yield self.nested(self.implication())
        self.expect(_CLOSE, "'*' or ')'" if isinstance(body, t.Formula) else "')'")
        return t.Sum(summed, self.need(body, t.Formula)) if summed else body

    def probability(self, do: list[t.Term]) -> t.Prob:
        event, given = self.terms(), []
        more = self.take(_BAR)
        while more:
            if self.take(_DO):
                do += self.terms()
                self.expect(_CLOSE, _END_OF_TERMS)
            else:
                given.append(self.term())
            more = self.take(_COMMA)
        self.expect(_CLOSE, _END_OF_TERMS)
        if len({term.name for term in do}) < len(do):
            self.fail("do(...) sets a variable twice")
        return t.Prob(event, given, do)
