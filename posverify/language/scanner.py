"""The words of the language: names, values, terms and numbers, read from left to right."""

import re
from fractions import Fraction
from typing import NoReturn

from posverify import limits
from posverify.errors import InputError
from posverify.language.expressions import TOKEN
from posverify.language.numbers import NUMBER, parse_number
from posverify.language.terms import Fixed, Symbol, Term

_SPACE = re.compile(r"\s*")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.S)
_NAME = re.compile(r"\w[\w.]*")
_PRIMES = re.compile("['′’]*")
_PLAIN_SYMBOL = re.compile(rf"({_NAME.pattern})\s*({_PRIMES.pattern})")
_NUMBER = re.compile(rf"{NUMBER}(?:\s*/\s*[0-9]+)?")
_COMMA = re.compile(",")
_EQUALS = re.compile("==?")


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

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.place)
        if found:
            self._move(found.end())
        return found

    def expect(self, pattern: re.Pattern[str], description: str) -> re.Match[str]:
        return self.take(pattern) or self.expected(description)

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

    def symbols(self) -> list[Symbol]:
        start = self.place
        found = [self.symbol()]
        while self.take(_COMMA):
            found.append(self.symbol())
        if len(set(found)) < len(found):
            self.fail("a name is bound twice in one list", start)
        return found

    def term(self) -> Term:
        symbol = self.symbol()
        if self.take(_EQUALS):
            return Fixed(symbol.name, self._word(self.plain_value, f"a value for {symbol.name}"))
        return symbol

    def terms(self) -> list[Term]:
        found = [self.term()]
        while self.take(_COMMA):
            found.append(self.term())
        return found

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
        return parse_number(self.expect(_NUMBER, "a number")[0], f"the {self.what}")
