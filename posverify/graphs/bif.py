"""The syntax of BIF, the interchange format for Bayesian networks."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from typing import NoReturn

from posverify.errors import InputError, listing
from posverify.graphs.dagitty import line_of
from posverify.graphs.drawing import Drawing

_COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
_BLOCK = re.compile(
    rf"{_COMMENT}|([{{}}])|\b(network|variable|probability)\b(?=(?:[^{{}};\n(]{{0,500}}+"
    rf"|\s*+\([^{{}};()]{{0,9999}}+\))(?:\s|{_COMMENT})*+\{{)",
    re.I,
)
_KEYWORD = re.compile(rf"(?:\s|{_COMMENT})*+([A-Za-z]++|\S?)")
# Values such as `<5`, `12+` and `Asy/Patch` are plain words.
_LIST = re.compile(rf'(?:[^{{}}()\[\];"/]++|"[^"]*+"|{_COMMENT}|/)*+')
_WORD = re.compile(rf'{_COMMENT}|("[^"]*+"|[,|]|(?:[^\s,|"/]++|/(?![/*]))++)')
# A property is free text, in which `//` starts no comment.
_PROPERTY = re.compile(r'(?:"[^"\n]*+"|[^;])*+')
_LATENT = r"(?is)\W*+(roles?\W.*latent.*|(latent|hidden|unobserved)\W*+(true|yes|1)?\W*+)"


@dataclass
class ProbabilityBlock:
    """One `probability` block, with its numbers as they were written."""

    parents: tuple[str, ...]
    rows: dict[tuple[str, ...], tuple[str, ...]] = field(default_factory=dict)
    table: tuple[str, ...] | None = None
    default: tuple[str, ...] | None = None


class Declarations:
    """BIF text in which every variable has one domain and one `probability` block."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.domains: dict[str, tuple[str, ...]] = {}
        self.conditionals: dict[str, ProbabilityBlock] = {}
        self.latent: list[str] = []
        while block := _BLOCK.search(text, self.at):  # What lies between blocks is prose.
            self.at = block.end()
            if block[1]:
                self.fail(f"this {block[1]} belongs to no network, variable or probability")
            if block[2]:
                getattr(self, block[2].lower())()
        if not self.domains:
            raise InputError("the network has no variables")
        for name, conditional in self.conditionals.items():
            for variable in (name, *conditional.parents):
                if variable not in self.domains:
                    raise InputError(f"the probabilities of {name} name {variable}, never declared")
        if lacking := [name for name in self.domains if name not in self.conditionals]:
            raise InputError(f"the network gives no probabilities for {listing(lacking)}")

    def drawing(self) -> Drawing:
        edges = [(a, b) for b, block in self.conditionals.items() for a in block.parents]
        return Drawing(nodes=list(self.domains), directed=edges, latent=self.latent)

    def network(self) -> None:
        self.words("{")
        while (keyword := self.expect("property", ";", "}")) != "}":
            if keyword == "property":
                self.take(_PROPERTY, ";")

    def variable(self) -> None:
        name = " ".join(self.words("{")).replace('"', "")
        if not name or name in self.domains:
            self.fail(f"{name} is declared twice" if name else "a variable needs a name")
        while (keyword := self.expect("type", "property", ";", "}")) != "}":
            if keyword == "property" and re.fullmatch(_LATENT, self.take(_PROPERTY, ";")):
                self.latent.append(name)
            elif keyword == "type":
                self.expect("discrete")
                self.expect("[")
                size = " ".join(self.words("]"))
                self.expect("{")
                values = self.domains[name] = _items(self.words("}"), single=size == "1")
                if size != str(len(values)) or len(set(values)) < len(values) or not values:
                    self.fail(f"{name} should have {size} different values: {listing(values)}")
        if name not in self.domains:
            self.fail(f"{name} has no values")

    def probability(self) -> None:
        self.expect("(")
        words = self.words(")")
        bar = words.index("|") if "|" in words else len(words)
        own, rest = (
            _items(part, " ".join(part) in self.domains) for part in (words[:bar], words[bar + 1 :])
        )
        if not own or (own[1:] and "|" in words):
            self.fail("expected one variable, and then its parents")
        name, parents = own[0], own[1:] + rest
        if name in self.conditionals or len({name, *parents}) <= len(parents):
            self.fail(f"{name} has two blocks of probabilities, or a parent twice")
        block = self.conditionals[name] = ProbabilityBlock(parents)
        self.expect("{")
        while (keyword := self.expect("(", "table", "default", "property", ";", "}")) != "}":
            if keyword == "(":
                setting = _items(self.words(")"), single=len(parents) == 1)
                if setting in block.rows:
                    self.fail(f"{name} has two rows for ({', '.join(setting)})")
                block.rows[setting] = self.numbers()
            elif keyword == "property":
                if re.search(r"(?m)\n[ \t]*+(\(|table|default)", self.take(_PROPERTY, ";")):
                    self.fail("the property before this row lacks its ;")
            elif keyword != ";":
                if getattr(block, keyword) is not None:
                    self.fail(f"{name} has {keyword} twice")
                setattr(block, keyword, self.numbers())

    def expect(self, *choices: str) -> str:
        found = next(_KEYWORD.finditer(self.text, self.at))
        self.at = found.end()
        if found[1].lower() not in choices:
            self.fail(f"expected {' or '.join(choices)}, not {found[1][:30] or 'the end'}")
        return found[1].lower()

    def take(self, pattern: re.Pattern[str], end: str) -> str:
        """The text up to `end`, which is passed."""
        found = next(pattern.finditer(self.text, self.at))
        self.at = found.end()
        self.expect(end)
        return found[0]

    def words(self, end: str) -> list[str]:
        return [word for word in _WORD.findall(self.take(_LIST, end)) if word]

    def numbers(self) -> tuple[str, ...]:
        return tuple([word for word in self.words(";") if word != ","])

    def fail(self, problem: str) -> NoReturn:
        raise InputError(f"line {line_of(self.text, self.at)}: {problem}")


def _items(words: list[str], single: bool) -> tuple[str, ...]:
    """Commas part the items, which may then hold spaces. With no comma, spaces part them."""
    if single or "," in words:
        words = [" ".join(item) for comma, item in groupby(words, ",".__eq__) if not comma]
    return tuple([word.replace('"', "") for word in words])
