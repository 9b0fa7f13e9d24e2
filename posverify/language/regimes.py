"""The terms that only a query may hold: rules, random assignments, natural effects and ranges."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from posverify.errors import InputError
from posverify.language.expressions import Bracket, Expression, meaning, spelled, stated
from posverify.language.numbers import number_text
from posverify.language.printing import quote_name, quote_value, terms_text
from posverify.language.scanner import DO, PROB, Scanner
from posverify.language.terms import Fixed, Formula, Symbol, Term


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

    def gives(self, reads: Iterable[Symbol], result: Symbol) -> Formula:
        """The test that the rule gives `result`, with `reads` for the variables that it reads."""
        test = f"_{len(self.expression.symbols)} == ({self.expression.template})"
        return Bracket.of(Expression.of(test, [*reads, result]))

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

_NAME = r'(?:"(?:[^"\\]|\\.)*+"|\w[\w.]*)'
_DRAW = re.compile(r"~\s*\{")
_UNDER = re.compile(rf"{_NAME}\s*\[")
_RANGE = re.compile(
    rf"(?:{_NAME}|`(?:[^`]|``)++`|[-+.0-9eE]+)\s*(?:[<>≤≥≠]|!=|(?:not\s+)?in\s*[(\[{{])"
)


class _Reader(Scanner):
    def event(self) -> Term | Extended:
        if not self.sees(_RANGE):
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
            if self.take_sign(":="):
                return (self.under if self.sees(_UNDER) else self.rule)(term.name)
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
        self.expect_sign("[")
        self.plain_value = re.compile(r'[^\s,;|()"=\'\]]+')
        world = self.listed(self.term, "]", "',' or ']'")
        del self.plain_value
        fixed = tuple(term for term in world if isinstance(term, Fixed))
        if len({term.name for term in fixed} - {name}) < len(world):
            self.fail(f"{name}[...] must give other variables one value each", start)
        return Under(name, fixed)

    def draw(self, name: str) -> Term | Extended:
        def chance() -> tuple[str, Fraction]:
            value = self._word(re.compile(r'[^\s,:{}"]+'), f"a value for {name}")
            self.expect_sign(":")
            return value.strip("'"), self.number()

        start, chances = self.place, self.listed(chance, "}", "',' or '}'")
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
    reader = _Reader(text, "query")
    reader.expect(PROB, "P(Y | do(X)) or the like")
    outcome, do, given = reader.probability(reader.event, reader.setting)
    reader.end()
    return _merged(outcome), do, _merged(given)


def read_settings(text: str, what: str) -> list[Term | Extended]:
    """`do(A=0, B := L)`, with or without the `do( )`."""
    reader = _Reader(text if DO.match(text.strip()) else f"do({text})", what)
    reader.expect(DO, "do(...)")
    found = reader.settings(reader.setting)
    reader.end()
    return found
