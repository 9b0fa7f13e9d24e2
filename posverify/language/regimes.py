"""The terms that only a query may hold: rules, random assignments, natural effects and ranges."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from fractions import Fraction

from posverify.errors import InputError
from posverify.language.expressions import Expression, meaning, spelled, stated
from posverify.language.numbers import number_text
from posverify.language.printing import quote_name, quote_value, terms_text
from posverify.language.scanner import Scanner
from posverify.language.terms import Fixed, Symbol, Term


@dataclass(frozen=True)
class Rule:
    """`X := 1 if Z == 0 else X`. Its own name stands for the treatment's natural value."""

    name: str
    expression: Expression

    @property
    def value(self) -> str:
        return f":= {self.expression}"

    def results(self) -> list[str]:
        """The values that it names as results."""
        ends = [self.expression.tree]
        for end in ends:
            if isinstance(end, ast.IfExp):
                ends += [end.body, end.orelse]
        return [value for end in ends if (value := stated(end)) is not None]

    def __str__(self) -> str:
        return f"{quote_name(self.name)} {self.value}"


@dataclass(frozen=True)
class Draw:
    """`X ~ {0: 0.7, 1: 0.3}`: a random assignment, independent of everything."""

    name: str
    chances: tuple[tuple[str, Fraction], ...]

    @property
    def value(self) -> str:
        return (
            "~ {" + ", ".join(f"{quote_value(v)}: {number_text(p)}" for v, p in self.chances) + "}"
        )

    def __str__(self) -> str:
        return f"{quote_name(self.name)} {self.value}"


@dataclass(frozen=True)
class Under:
    """`M := M[X=0]`: the value that it would have if these variables, and no others, were set."""

    name: str
    world: tuple[Fixed, ...]

    @property
    def value(self) -> str:
        return f":= {quote_name(self.name)}[{terms_text(self.world)}]"

    def __str__(self) -> str:
        return f"{quote_name(self.name)} {self.value}"


@dataclass(frozen=True)
class Range:
    """`age >= 40`: a test of one variable, among the outcomes or the conditions."""

    name: str
    expression: Expression

    @property
    def value(self) -> str:
        return f"where {self.expression}"

    def __str__(self) -> str:
        return str(self.expression)


Extended = Rule | Draw | Under | Range
Parts = tuple[list[Term | Extended], ...]

_PROB, _DO, _CLOSE = re.compile(r"P\s*\("), re.compile(r"do\s*\("), re.compile(r"\)")
_COMMA, _BAR, _COLON = re.compile(","), re.compile(r"\|"), re.compile(":")
_NAME = r'(?:"(?:[^"\\]|\\.)*+"|\w[\w.]*)'
_RULE, _DRAW = re.compile(":="), re.compile(r"~\s*\{")
_UNDER = re.compile(rf"{_NAME}\s*\[")
_RANGE = re.compile(
    rf"(?:{_NAME}|`(?:[^`]|``)++`|[-+.0-9eE]+)\s*(?:[<>≤≥≠]|!=|(?:not\s+)?in\s*[(\[{{])"
)
_END = "',' or ')' (a name or value with spaces or other signs goes in double quotes)"


class _Reader(Scanner):
    def query(self) -> Parts:
        self.expect(_PROB, "P(Y | do(X)) or the like")
        outcome, do, given = [self.event()], [], []
        while self.take(_COMMA):
            outcome.append(self.event())
        more = self.take(_BAR)
        while more:
            if self.take(_DO):
                do += self.settings()
            else:
                given.append(self.event())
            more = self.take(_COMMA)
        self.expect(_CLOSE, _END)
        self.end()
        return _merged(outcome), do, _merged(given)

    def settings(self) -> list[Term | Extended]:
        found = [self.setting()]
        while self.take(_COMMA):
            found.append(self.setting())
        self.expect(_CLOSE, _END)
        return found

    def event(self) -> Term | Extended:
        if not _RANGE.match(self.text, self.place):
            return self.term()
        start = self.place
        first = f"`{self.symbol().name.replace('`', '``')}`" if self.text[start] == '"' else ""
        test = Expression.parse(first + self.expression("|,)"), "a range in the query")
        if len(test.symbols) != 1 or test.symbols[0].primes:
            self.fail("a range tests one variable against values, as in age >= 40", start)
        return Range(test.names[0], test)

    def setting(self) -> Term | Extended:
        term = self.term()
        if isinstance(term, Symbol) and not term.primes:
            if self.take(_DRAW):
                return self.draw(term.name)
            if self.take(_RULE):
                return (self.under if _UNDER.match(self.text, self.place) else self.rule)(term.name)
        return term

    def rule(self, name: str) -> Term | Extended:
        rule = Expression.parse(self.expression(",)"), f"the rule for {name}")
        if any(symbol.primes for symbol in rule.symbols):
            raise InputError(f"the rule for {name} has a prime; primes belong in formulas")
        return Rule(name, rule) if rule.symbols else Fixed(name, spelled(rule.at(())))

    def under(self, name: str) -> Under:
        start = self.place
        if self.symbol() != Symbol(name):
            self.fail(f"a natural effect gives {name} its own value, as in {name}[X=0]", start)
        self.expect(re.compile(r"\["), "'['")
        self.plain_value = re.compile(r'[^\s,;|()"=\'\]]+')
        world = self.terms()
        del self.plain_value
        self.expect(re.compile(r"\]"), "',' or ']'")
        fixed = tuple(term for term in world if isinstance(term, Fixed))
        if len({term.name for term in fixed} - {name}) < len(world):
            self.fail(f"{name}[...] must give other variables one value each", start)
        return Under(name, fixed)

    def draw(self, name: str) -> Term | Extended:
        start, chances = self.place, list[tuple[str, Fraction]]()
        while not chances or self.take(_COMMA):
            value = self._word(re.compile(r'[^\s,:{}"]+'), f"a value for {name}")
            self.expect(_COLON, "':'")
            chances.append((value.strip("'"), self.number()))
        self.expect(re.compile("}"), "',' or '}'")
        if len({meaning(value) for value, _ in chances}) < len(chances):
            self.fail(f"a value of {name} is listed twice", start)
        if (total := sum(p for _, p in chances)) != 1 or any(p < 0 for _, p in chances):
            self.fail(
                f"the chances for {name} must be 0 or more and add up to 1; they add up to "
                f"{number_text(total)}. A third is written 1/3",
                start,
            )
        return Draw(name, tuple(chances))


def _merged(terms: list[Term | Extended]) -> list[Term | Extended]:
    """`age >= 40, age < 60` is one range."""
    kept: dict[object, Term | Extended] = {}
    for number, term in enumerate(terms):
        key = term.name if isinstance(term, Range) else number
        if isinstance(before := kept.get(key), Range) and isinstance(term, Range):
            both = f"{before.expression.template} and {term.expression.template}"
            term = Range(term.name, Expression.of(both, term.expression.symbols))
        kept[key] = term
    return list(kept.values())


def read_query(text: str) -> Parts:
    """The outcomes, the interventions and the conditions."""
    return _Reader(text, "query").query()


def read_settings(text: str, what: str) -> list[Term | Extended]:
    """`do(A=0, B := L)`, with or without the `do( )`."""
    reader = _Reader(text if _DO.match(text.strip()) else f"do({text})", what)
    reader.expect(_DO, "do(...)")
    found = reader.settings()
    reader.end()
    return found
