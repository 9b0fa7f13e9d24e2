"""The language of equations and rules, such as `1 if L < 350 else A`.

It is a small part of Python's. Text is interpreted here and never executed.
"""

from __future__ import annotations

import ast
import keyword
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from posverify import limits
from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.numbers import NUMBER, number_text, parse_number

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: Fraction,
    ast.Mod: operator.mod,
    ast.FloorDiv: operator.floordiv,
    ast.USub: operator.neg,
    ast.BitXor: operator.xor,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
}
_TESTS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "abs": abs}
_ALLOWED = (ast.Name, ast.Load, ast.Constant, ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare)
_ALLOWED_TOO = (ast.IfExp, ast.Call, ast.Tuple, ast.List, ast.Set, ast.boolop, ast.Not, ast.In)
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_WORDS = r"(?:if|else|and|or|not|in|True|False)\b|(?:min|max|abs)(?=\s*\()"
TOKEN = re.compile(
    rf"(?P<text>{_STRING})|(?![-+]){NUMBER}|{_WORDS}"
    r"|(?:`(?P<quoted>(?:[^`]|``)++)`|(?P<name>[^\W\d][\w.]*))(?P<primes>'*)|.",
    re.S,
)
_BIN = re.compile(rf"<({NUMBER})|({NUMBER})-<({NUMBER})|({NUMBER})\+")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(?![0-9])")
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "\n": " ", "\r": " "}


@lru_cache(maxsize=2**16)
def _from_text(text: str) -> Any:
    if text in ("True", "False"):
        return text == "True"
    if not re.fullmatch(NUMBER, text):
        return text
    number = parse_number(text, "a value")
    return number.numerator if number.denominator == 1 else number


def meaning(value: Any) -> Any:
    """The number that a value spells, if it spells one, or else the value."""
    return _from_text(value) if isinstance(value, str) else value


def unrounded(token: re.Match[str]) -> str:
    """Python reads a decimal as a float. One with more digits than that stays exact in quotes."""
    is_decimal = re.fullmatch(NUMBER, text := token[0]) and not text.isdigit()
    return repr(text) if is_decimal and meaning(repr(float(text))) != meaning(text) else text


def spelled(result: Any) -> str:
    """What an expression gave, as a value."""
    return number_text(result) if isinstance(result, int | Fraction) else str(result)


def compute(node: ast.expr, scope: Mapping[str, Any]) -> Any:
    """Raises `TypeError` or `ArithmeticError` where the expression has no value."""

    def number(part: ast.expr) -> Any:
        if isinstance(found := meaning(compute(part, scope)), str):
            raise TypeError(f"{found} is not a number")
        return found

    match node:
        case ast.Name(name):
            return scope[name]
        case ast.Constant(int() | str() as constant):
            return constant
        case ast.Constant(float() as constant):
            return _from_text(repr(constant))
        case ast.Compare(left, tests, rights):
            for test, right in zip(tests, rights, strict=True):
                if not _passes(compute(left, scope), test, right, scope):
                    return False
                left = right
            return True
        case ast.IfExp(choice, then, otherwise):
            return compute(then if number(choice) else otherwise, scope)
        case ast.UnaryOp(ast.Not(), operand):
            return not number(operand)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](number(operand))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](number(left), number(right))
        case ast.BoolOp(word, parts):
            return (all if isinstance(word, ast.And) else any)(map(number, parts))
        case ast.Call(ast.Name(name), parts, []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*map(number, parts))
    raise TypeError(f"{ast.unparse(node)} is not allowed in an equation")


def _passes(left: Any, test: ast.cmpop, right: ast.expr, scope: Mapping[str, Any]) -> bool:
    if isinstance(test, ast.In | ast.NotIn) and isinstance(right, ast.Tuple | ast.List | ast.Set):
        among = any(meaning(left) == meaning(compute(part, scope)) for part in right.elts)
        return among == isinstance(test, ast.In)
    if type(test) not in _TESTS:
        raise TypeError("`in` needs a list of values, such as (1, 2)")
    sides, holds = [meaning(left), meaning(compute(right, scope))], _TESTS[type(test)]
    if isinstance(sides[0], str) == isinstance(sides[1], str):
        return bool(holds(*sides))
    text, number = sides if isinstance(sides[0], str) else sides[::-1]
    if ends := _BIN.fullmatch(text):
        low, high = meaning(ends[2] or ends[4] or -inf), meaning(ends[1] or ends[3] or inf)
        # A bin is closed on the left, so `>=` and `<` are settled at its lower end too.
        signs = [0, 1] if number == low else [1] if number < low else [-1] if number >= high else []
        answers = {holds(s, 0) if sides[0] is text else holds(0, s) for s in signs}
        if len(answers) != 1:
            raise TypeError(f"the bin {text} has numbers that pass the test and numbers that fail")
        return bool(answers.pop())
    if not isinstance(test, ast.Eq | ast.NotEq):
        raise TypeError(f"{text} is not a number")
    return isinstance(test, ast.NotEq)


class Expression(NamedTuple):
    """An expression over variables. In its `template` they are `_0`, `_1` and so on."""

    template: str
    symbols: tuple[t.Symbol, ...] = ()

    @classmethod
    def parse(cls, text: str, place: str) -> Expression:
        """A name with spaces or signs stands between backticks, and a value in words in quotes."""
        if len(text) > limits.EXPRESSION_LENGTH:
            raise InputError(
                f"{place} is longer than the limit of {limits.EXPRESSION_LENGTH:,} characters"
            )
        symbols: dict[t.Symbol, int] = {}

        def numbered(token: re.Match[str]) -> str:
            if token[0] in "'\"":  # It closes on another line, if at all.
                raise SyntaxError
            if not (name := token["name"] or (token["quoted"] or "").replace("``", "`")):
                return _SIGNS.get(token[0]) or unrounded(token)
            # Without the spaces, `2X` would become Python's `2_0`, which is twenty.
            return f" _{symbols.setdefault(t.Symbol(name, len(token['primes'])), len(symbols))} "

        try:
            tree = _tree(TOKEN.sub(numbered, text).strip())
        except (SyntaxError, RecursionError, MemoryError, ValueError):
            hint = ". To test for a value, write ==" * bool(re.search("(?<![=<>!])=(?!=)", text))
            raise InputError(
                f"{place} cannot be read: {text.strip()[:80]!r} is no expression such as "
                f"`1 if L < 350 else 0`{hint}"
            ) from None
        level: list[ast.AST] = [tree]
        for _ in range(limits.EXPRESSION_NESTING):
            if not all(map(_is_allowed, level)):
                raise InputError(
                    f"{place} may hold only values, variables, arithmetic, comparisons, `and`, "
                    "`or`, `not`, `in`, `if`, min, max and abs"
                )
            if not (level := [part for node in level for part in ast.iter_child_nodes(node)]):
                return cls.of(tree, list(symbols))
        raise InputError(f"{place} nests deeper than the limit of {limits.EXPRESSION_NESTING}")

    @classmethod
    def of(cls, tree: ast.expr | str, terms: Sequence[t.Term]) -> Expression:
        """Number the symbols afresh, and write stated values in."""
        symbols: dict[t.Symbol, int] = {}

        def numbered(token: re.Match[str]) -> str:
            if not token["name"]:
                return token[0]
            if isinstance(term := terms[int(token["name"][1:])], t.Fixed):
                return f"({term.value})" if _DECIMAL.fullmatch(term.value) else repr(term.value)
            return f"_{symbols.setdefault(term, len(symbols))}"

        text = TOKEN.sub(numbered, tree if isinstance(tree, str) else ast.unparse(tree))
        return cls(ast.unparse(_tree(text)), tuple(symbols))

    @property
    def tree(self) -> ast.expr:
        return _tree(self.template)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple([symbol.name for symbol in self.symbols])

    def at(self, values: Iterable[Any]) -> Any:
        """The result, given a value for each of `symbols`."""
        scope = {f"_{number}": value for number, value in enumerate(values)}
        try:
            return compute(_tree(self.template), scope)
        except (TypeError, ArithmeticError) as error:
            cause = "it divides by zero" if isinstance(error, ZeroDivisionError) else error
            raise InputError(f"`{self}` fails{self.where(scope.values())}: {cause}") from None

    def where(self, values: Iterable[Any]) -> str:
        """For an error: ` at Z=2`, or nothing if it reads no variable."""
        settings = [f"{name}={value}" for name, value in zip(self.names, values, strict=True)]
        return f" at {', '.join(settings)}" if settings else ""

    def _tests(self) -> Iterator[tuple[ast.expr, ast.cmpop, ast.expr]]:
        """Each comparison of two sides. `0 < X < 5` has two."""
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Compare):
                yield from zip(
                    [node.left, *node.comparators], node.ops, node.comparators, strict=False
                )

    def compared(self) -> Iterator[tuple[str, ast.cmpop, str]]:
        """Each test of a variable against a stated value, with the variable on the left."""
        for left, test, right in self._tests():
            if isinstance(right, ast.Name):
                left, test, right = right, _MIRRORED.get(type(test), test), left
            for part in getattr(right, "elts", [right]):
                if isinstance(left, ast.Name) and (value := stated(part)) is not None:
                    yield self.names[int(left.id[1:])], test, value

    def equated(self) -> Iterator[tuple[str, str | None]]:
        """Each variable in a test of equality, with the value that it must have, if stated."""
        for left, test, right in self._tests():
            for other in () if isinstance(test, ORDERS) else getattr(right, "elts", [right]):
                for own, beside in ((left, other), (other, left)):
                    value = stated(beside) if isinstance(own, ast.Name) else None
                    for part in ast.walk(own):
                        if isinstance(part, ast.Name) and part.id not in _FUNCTIONS:
                            yield self.names[int(part.id[1:])], value

    def ordered_words(self, domains: Mapping[str, Sequence[str]]) -> Iterator[str]:
        """The words that its tests of order would take alphabetically. That suits only dates."""

        def words(side: ast.expr) -> list[str]:
            own = domains.get(self.names[int(side.id[1:])], ()) if type(side) is ast.Name else ()
            return [x for x in (*own, stated(side)) if isinstance(meaning(x), str) and x]

        for left, test, right in self._tests():
            if isinstance(test, ORDERS) and words(left) and words(right):
                yield from (word for word in words(right) + words(left) if not _DATE.match(word))

    def telling_values(self) -> Iterator[tuple[str, str]]:
        """Values for its variables that pass and that fail each of its tests."""
        for name, test, value in self.compared():
            yield name, value
            if isinstance(test, ORDERS) and _DECIMAL.fullmatch(value):
                yield name, spelled(meaning(value) + (1 if type(test) in (ast.Gt, ast.LtE) else -1))
        for node in ast.walk(self.tree):
            match node:
                case ast.Compare(ast.BinOp() | ast.Call() as left, _, [right]) if (
                    _DECIMAL.fullmatch(value := stated(right) or "")
                ):
                    # For a test such as `X + 10 <= 40`, these are only a guess.
                    for part in ast.walk(left):
                        if isinstance(part, ast.Name) and part.id not in _FUNCTIONS:
                            yield from ((self.names[int(part.id[1:])], v) for v in ("0", value))

    def __str__(self) -> str:
        def written(token: re.Match[str]) -> str:
            if token["text"] and token[0][0] == "'" and '"' not in token[0]:
                return f'"{token[0][1:-1]}"'
            if not token["name"]:
                return token[0]
            name, primes = self.symbols[int(token["name"][1:])]
            plain = name.isidentifier() and not keyword.iskeyword(name)
            return (name if plain else f"`{name.replace('`', '``')}`") + "'" * primes

        return TOKEN.sub(written, self.template)


_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,9})(\.[0-9]{0,4}[1-9])?")
_MIRRORED = {ast.Lt: ast.Gt(), ast.Gt: ast.Lt(), ast.LtE: ast.GtE(), ast.GtE: ast.LtE()}


def stated(node: ast.expr) -> str | None:
    """The value, if this part of an expression is one."""
    if isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant):
        try:
            return spelled(compute(node, {}))
        except TypeError:
            return None
    return None


@lru_cache(maxsize=4096)
def _tree(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _is_allowed(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return isinstance(node.value, int | float | str) and node.value != inf
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Name) and node.func.id in _FUNCTIONS
    known = type(node) in _OPERATORS or type(node) in _TESTS
    return known or isinstance(node, (*_ALLOWED, *_ALLOWED_TOO, ast.NotIn))


class Bracket(t.Formula):
    """`[X == 1]`: a number that depends on values alone. A test counts as 1 or 0.

    Its symbols are the event of its one child, so every walk renames and substitutes them.
    """

    __slots__ = __match_args__ = ("template", "arguments")
    template: str
    arguments: t.Prob

    def __new__(cls, template: str, arguments: t.Prob) -> Bracket:
        return cls._make((arguments,), template, arguments)

    @staticmethod
    def of(expression: Expression) -> t.Formula:
        whole = Bracket(expression.template, t.Prob(expression.symbols))
        return whole if expression.symbols else number(whole.at({}))

    @property
    def expression(self) -> Expression:
        return Expression(self.template, self.arguments.event)  # type: ignore[arg-type]

    def with_children(self, children: Iterable[Any]) -> Any:
        return Bracket.of(Expression.of(self.template, next(iter(children)).event))

    def at(self, scope: Mapping[Any, str]) -> Fraction:
        own, values = self.expression, [scope[symbol] for symbol in self.arguments.event]
        found = meaning(own.at(values))
        if isinstance(found, str) or found < 0:
            where = own.where(values)
            raise InputError(f"[{own}] gives {found}{where}, and not a number of 0 or more")
        return Fraction(found)


def number(value: Fraction) -> t.Formula:
    """A number of 0 or more, as a formula."""
    if value in (0, 1):
        return t.ONE if value else t.ZERO
    return Bracket(number_text(value).replace("/", " / "), t.Prob(()))
