"""The syntax of BIF, the interchange format for Bayesian networks."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import NoReturn

from posverify.errors import InputError, listing
from posverify.graphs.drawing import Drawing

# Commas only separate, and values such as `<5`, `12+` and `Asy/Patch` are plain words.
_TOKEN = re.compile(
    r'//[^\n]*+|/\*.*?(?:\*/|\Z)|"[^"]*+"?|[{}()\[\];|]|(?:[^\s,{}()\[\];|"/]++|/(?![/*]))++', re.S
)
_PUNCTUATION = frozenset("{}()[];|")


@dataclass
class Conditional:
    """One `probability` block, with its numbers as they were written."""

    parents: tuple[str, ...]
    rows: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)
    table: tuple[str, ...] | None = None
    default: tuple[str, ...] | None = None


@dataclass
class Declarations:
    domains: dict[str, tuple[str, ...]] = field(default_factory=dict)
    conditionals: dict[str, Conditional] = field(default_factory=dict)

    def drawing(self) -> Drawing:
        edges = [(a, b) for b, block in self.conditionals.items() for a in block.parents]
        return Drawing(nodes=list(self.domains), directed=edges)


def parse_network(text: str) -> Declarations:
    """Read BIF text in which every variable has one domain and one `probability` block."""
    network = _Parser(text).run()
    if not network.domains:
        raise InputError("the network has no variables")
    for name, block in network.conditionals.items():
        for variable in (name, *block.parents):
            if variable not in network.domains:
                raise InputError(f"the probabilities of {name} name {variable}, never declared")
    if lacking := [name for name in network.domains if name not in network.conditionals]:
        raise InputError(f"the network gives no probabilities for {listing(lacking)}")
    return network


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [t for t in _TOKEN.findall(text) if not t.startswith(("//", "/*"))]
        self.at = 0
        self.network = Declarations()

    def run(self) -> Declarations:
        while self.at < len(self.tokens):
            keyword = self.expect("network", "variable", "probability", ";")
            if keyword == "network":
                self.words("{")
                while self.expect("property", "}") != "}":
                    self.skip_to(";")
            elif keyword == "variable":
                self.variable()
            elif keyword == "probability":
                self.probability()
        return self.network

    def variable(self) -> None:
        name = " ".join(self.words("{"))
        if not name or name in self.network.domains:
            self.fail(f"{name} is declared twice" if name else "a variable needs a name")
        while (keyword := self.expect("type", "property", ";", "}")) != "}":
            if keyword == "property":
                self.skip_to(";")
            elif keyword == "type":
                self.expect("discrete")
                self.expect("[")
                size = " ".join(self.words("]"))
                self.expect("{")
                values = self.words("}")
                if size != str(len(values)) or len(set(values)) < len(values) or not values:
                    self.fail(f"{name} should have {size} different values: {listing(values)}")
                self.network.domains[name] = values
        if name not in self.network.domains:
            self.fail(f"{name} has no values")

    def probability(self) -> None:
        self.expect("(")
        names = self.words(")", allowed="|")
        if not names or names[0] == "|" or "|" in names[2:]:
            self.fail("expected one variable, and then its parents")
        name, parents = names[0], tuple(parent for parent in names[1:] if parent != "|")
        if name in self.network.conditionals or len({name, *parents}) <= len(parents):
            self.fail(f"{name} has two blocks of probabilities, or a parent twice")
        block = self.network.conditionals[name] = Conditional(parents)
        self.expect("{")
        while (keyword := self.expect("(", "table", "default", "property", ";", "}")) != "}":
            if keyword == "(":
                setting = self.words(")")
                if setting in block.rows:
                    self.fail(f"{name} has two rows for ({', '.join(setting)})")
                block.rows[setting] = self.words(";")
            elif keyword == "property":
                self.skip_to(";")
            elif keyword != ";":
                if getattr(block, keyword) is not None:
                    self.fail(f"{name} has {keyword} twice")
                setattr(block, keyword, self.words(";"))

    def expect(self, *choices: str) -> str:
        self.at += 1
        token = self.tokens[self.at - 1] if self.at <= len(self.tokens) else "the end"
        if token.lower() not in choices:
            self.fail(f"expected {' or '.join(choices)}, not {token[:30]}")
        return token.lower()

    def words(self, end: str, allowed: str = "") -> tuple[str, ...]:
        """The words up to the next `end`, which is passed."""
        start = self.at
        self.skip_to(end)
        words = self.tokens[start : self.at - 1]
        if stray := _PUNCTUATION.intersection(words).difference(allowed):
            self.at = start + 1 + min(map(words.index, stray))
            self.fail(f"expected {end}, not {self.tokens[self.at - 1]}")
        return tuple([word.strip('"') for word in words])

    def skip_to(self, end: str) -> None:
        try:
            self.at = self.tokens.index(end, self.at) + 1
        except ValueError:
            self.fail(f"expected {end} before the end")

    def fail(self, problem: str) -> NoReturn:
        """Raise an error at the token last read."""
        found = (t for t in _TOKEN.finditer(self.text) if not t[0].startswith(("//", "/*")))
        token = next(islice(found, min(self.at, len(self.tokens)) - 1, None))
        line = self.text.count("\n", 0, token.start()) + 1
        raise InputError(f"line {line}: {problem}")
