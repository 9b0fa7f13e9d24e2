"""The words of the language: names, values, terms and numbers, read from left to right."""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import NoReturn, TypeVar

from posverify import limits
from posverify.errors import InputError
from posverify.language.expressions import TOKEN
from posverify.language.numbers import NUMBER, parse_number
from posverify.language.terms import Fixed, Symbol, Term

T = TypeVar("T")

_SPACE = re.compile(r"\s*")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.S)
_NAME = re.compile(r"\w[\w.]*")
_PRIMES = re.compile("['′’]*")
_PLAIN_SYMBOL = re.compile(rf"({_NAME.pattern})\s*({_PRIMES.pattern})")
_EQUALS = re.compile("==?")
RATIO = re.compile(rf"{NUMBER}(?:\s*/\s*[0-9]+)?")
PROB, DO = re.compile(r"P\s*\("), re.compile(r"do\s*\(")
_END_OF_TERMS = "',' or ')' (a name or value with spaces or other signs goes in double quotes)"


class Scanner:
    plain_value = re.compile(r'[^\s,;|()"=\']+')

    def __init__(self, text: str, what: str) -> None:
        if len(text) > limits.TEXT_LENGTH:
            raise InputError(
                f"the {what} is longer than the limit of {limits.TEXT_LENGTH:,} characters"
            )
        self.text, self.what = text, what
        self._move(0)

    def _move(self, place: int) -> None:
        space = self.text[place : place + 1].isspace() and _SPACE.match(self.text, place)
        self.place = space.end() if space else place

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.text, self.place)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.place):
            self._move(found.end())
        return found

    def expect(self, pattern: re.Pattern[str], description: str) -> re.Match[str]:
        return self.take(pattern) or self.expected(description)

    def take_sign(self, sign: str) -> bool:
        if found := self.text.startswith(sign, self.place):
            self._move(self.place + len(sign))
        return found

    def expect_sign(self, sign: str, description: str = "") -> None:
        if not self.take_sign(sign):
            self.expected(description or f"'{sign}'")

    def listed(self, item: Callable[[], T], end: str = "", description: str = "") -> list[T]:
        """One item or more, with commas between them, and then the sign `end`."""
        found = [item()]
        while self.take_sign(","):
            found.append(item())
        if end:
            self.expect_sign(end, description)
        return found

    def end(self) -> None:
        if self.place < len(self.text):
            self.expected(f"the end of the {self.what}")

    def expected(self, description: str) -> NoReturn:
        rest = self.text[self.place : self.place + 20]
        self.fail(f"expected {description}, found {repr(rest) if rest else 'the end'}")

    def fail(self, problem: str, place: int | None = None) -> NoReturn:
        before = self.text[: self.place if place is None else place]
        lines = before.split("\n")
        line = f"line {len(lines)}, " if "\n" in self.text.strip() else ""
        raise InputError(
            f"syntax error in the {self.what} at {line}column {len(lines[-1]) + 1}: {problem}"
        )

    def _word(self, plain: re.Pattern[str], description: str) -> str:
        if quoted := self.take(_QUOTED):
            return re.sub(r'\\(["\\])', r"\1", quoted[1])
        if self.text.startswith(tuple("'‘“„"), self.place):
            description += ', plain or in straight double quotes (")'
        return self.expect(plain, description)[0]

    def symbol(self) -> Symbol:
        if plain := self.take(_PLAIN_SYMBOL):
            return Symbol(plain[1], len(plain[2]))
        name = self._word(_NAME, "a variable's name")
        return Symbol(name, len(self.expect(_PRIMES, "primes")[0]))

    def symbols(self, end: str = "") -> list[Symbol]:
        start, found = self.place, self.listed(self.symbol)
        if len(set(found)) < len(found):
            self.fail("a name is bound twice in one list", start)
        self.expect_sign(end)
        return found

    def term(self) -> Term:
        symbol = self.symbol()
        if self.take(_EQUALS):
            return Fixed(symbol.name, self._word(self.plain_value, f"a value for {symbol.name}"))
        return symbol

    def terms(self) -> list[Term]:
        return self.listed(self.term)

    def settings(self, setting: Callable[[], T]) -> list[T]:
        """What follows `do(`."""
        return self.listed(setting, ")", _END_OF_TERMS)

    def probability(self, event: Callable[[], T], setting: Callable[[], T]) -> tuple[list[T], ...]:
        """What follows `P(`: the outcomes, the settings in `do(...)`, and the conditions."""
        outcome, do, given = self.listed(event), [], []
        more = self.take_sign("|")
        while more:
            if self.take(DO):
                do += self.settings(setting)
            else:
                given.append(event())
            more = self.take_sign(",")
        self.expect_sign(")", _END_OF_TERMS)
        return outcome, do, given

    def expression(self, ends: str) -> str:
        """The text up to the first of these signs that is in no bracket or quotes."""
        start, end, depth = self.place, len(self.text), 0
        for token in TOKEN.finditer(self.text, start):
            if not depth and token[0] in ends:
                end = token.start()
                break
            depth += (token[0] in "([{") - (token[0] in ")]}")
        self._move(end)
        return self.text[start:end]

    def number(self) -> Fraction:
        return parse_number(self.expect(RATIO, "a number")[0], f"the {self.what}")
