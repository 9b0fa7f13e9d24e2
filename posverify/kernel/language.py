"""Formulas, conditions and graphs, read from the text that posverify prints."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from graphlib import TopologicalSorter
from typing import Any

from . import METER, T, reachable, require

Names = frozenset[str]
#: A name with a stated value, such as ("X", "1"), or a symbol: a name with a number of primes.
Term = tuple[str, str | int]
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|<->|->|[<>!]=|(?:\$|-(?=\d))?\w[\w.]*|\S', re.S)
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_STRENGTH = {"implies": 1, "or": 2, "and": 3, "+": 5, "-": 5, "*": 6, "/": 6}
_STRENGTH |= dict.fromkeys(COMPARISONS, 4)


@lru_cache(maxsize=4096)
def number(text: str) -> Fraction:
    """A decimal or a ratio, never negative. Unlike `int`, `Decimal` reads any number of digits."""
    require(re.fullmatch(r"\d+(\.\d+)?(/0*[1-9]\d*)?", text), f"{text[:40]} is no exact number")
    top, _, bottom = text.partition("/")
    return Fraction(Decimal(top)) / int(Decimal(bottom or 1))


class Node:
    """`detail` is a number's value, a binder's symbols, or the event, given and do of `P`."""

    def __init__(self, kind: str, *parts: "Node", detail: Any = ()) -> None:
        self.kind, self.parts, self.detail = kind, parts, detail
        self.free: set[Term] = set().union(*[part.free for part in parts])
        if kind == "P":
            self.free = {term for terms in detail for term in terms if type(term[1]) is int}
        elif kind in ("Sum", "exists", "forall"):
            self.free -= set(detail)


def probability(event: Any, given: Any = (), do: Any = ()) -> Node:
    return Node("P", detail=(tuple(event), tuple(given), tuple(do)))


def sign(formula: Node, comparison: str) -> Node:
    """A comparison with 0. So `>=` says that the formula is defined."""
    return Node(comparison, formula, Node("number", detail=0))


class Reader:
    def __init__(self, text: str) -> None:
        self.tokens = ["", *reversed(_TOKEN.findall(text))]
        self.labels: dict[str, Node] = {}

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def then(self, found: T, wanted: str) -> T:
        require(self.tokens.pop() == wanted, f"the text lacks {wanted or 'its end'}")
        return found

    def word(self) -> str:
        word = self.tokens.pop()
        return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word[0] == '"' else word

    def several(self, read: Callable[[], T], separator: str = ",") -> list[T]:
        found = [read()]
        while self.take(separator):
            found.append(read())
        return found

    def term(self) -> Term:
        name, primes = self.word(), 0
        while self.take("'"):
            primes += 1
        return name, self.word() if self.take("=") else primes

    def expression(self, weakest: int = 1) -> Node:
        left = self.unit()
        while (strength := _STRENGTH.get(self.tokens[-1], 0)) >= weakest:
            kind = self.tokens.pop()
            right = self.expression(strength + (kind != "implies"))
            flat = kind == left.kind and kind in ("*", "+", "and", "or")
            left = Node(kind, *(left.parts if flat else [left]), right)
        return left

    def unit(self) -> Node:
        match kind := self.tokens.pop():
            case "(":
                return self.then(self.expression(), ")")
            case "not":
                return Node(kind, self.expression(_STRENGTH["="]))
            case "forall" | "exists":
                symbols = self.then(self.several(self.term), ":")
                return Node(kind, self.expression(), detail=symbols)
            case "Sum" if self.take("["):
                symbols = self.then(self.several(self.term), "]")
                return Node(kind, self.unit(), detail=symbols)
            case "adj" if self.take("("):
                level = self.then(self.several(self.term), ";")
                strata = self.then(self.several(self.term), ")")
                ways = sign(probability(strata), "="), sign(probability(level + strata), ">")
                return Node("forall", Node("or", *ways), detail=strata)
            case "P" if self.take("("):
                event, do = self.several(self.term), []
                if self.take("|") and self.take("do") and self.take("("):
                    do = self.then(self.several(self.term), ")")
                    self.take(",")
                given = [] if self.tokens[-1] == ")" else self.several(self.term)
                return self.then(probability(event, given, do), ")")
            case "let":
                while not self.take("in"):
                    label = self.then(self.word(), "=")
                    self.labels[label] = self.expression()
                    self.take(";")
                return self.expression()
        digits = {"true": "1", "false": "0"}.get(kind, kind)
        return self.labels.get(kind) or Node("number", detail=number(digits))


def parse(text: str) -> Node:
    reader = Reader(text)
    return reader.then(reader.expression(), "")


class Graph:
    """A causal graph in dagitty's syntax, with its latent nodes projected away."""

    def __init__(self, text: str) -> None:
        causes: dict[str, set[str]] = {}
        self._joined: dict[str, set[str]] = defaultdict(set)
        latent, reader = set(), Reader("" if text == "dag {}" else text)
        while reader.tokens[-1]:
            causes.setdefault(name := reader.word(), set())
            if reader.take("[") and "latent" in reader.then(reader.several(reader.word), "]"):
                latent.add(name)
            while arrow := reader.take("->", "<->"):
                before, name = name, reader.word()
                causes.setdefault(name, set()).update([before] if arrow == "->" else [])
                if arrow == "<->":
                    self._joined[before].add(name)
                    self._joined[name].add(before)
            require(reader.take(";") or not reader.tokens[-1], "the graph is not a list of edges")
        order = TopologicalSorter({name: sorted(causes[name]) for name in causes}).static_order()
        self.rank = {name: place for place, name in enumerate(order) if name not in latent}
        self.parents: dict[str, Names] = {}
        #: The observed nodes that a drawn node is, or that it feeds through latent nodes alone.
        self._feeds: dict[str, set[str]] = defaultdict(set)
        self._fed_by: dict[str, Names] = {}
        for name in self.rank:
            self._fed_by[name] = behind = reachable([name], lambda node: causes[node] & latent)
            self.parents[name] = frozenset().union(*[causes[node] for node in behind]) - latent
            for node in behind:
                self._feeds[node].add(name)
        self.siblings = {
            name: {v for u in behind for w in (u, *self._joined[u]) for v in self._feeds[w]}
            for name, behind in self._fed_by.items()
        }

    def with_parents(self, names: Collection[str]) -> Names:
        return frozenset(names).union(*[self.parents[name] for name in names])

    def ancestors(self, names: Iterable[str], cut: Collection[str] = ()) -> Names:
        """These nodes and their ancestors, in the graph without the nodes that are `cut`."""
        return reachable(names, lambda name: self.parents[name].difference(cut))

    def districts(self, names: Iterable[str]) -> list[Names]:
        """The parts of this set that hidden causes connect: its c-components."""
        left, found = set(inside := frozenset(names)), []
        for name in sorted(left):
            if name in left:
                found.append(reachable([name], lambda node: self.siblings[node] & inside))
                left -= found[-1]
        return found

    def tied_districts(self, outcome: Names, given: Names, do: Names) -> list[Names]:
        """The districts of Eq. 9 that sums tie to the outcome. The others cancel out."""
        districts = self.districts(self.ancestors(outcome | given, do))
        reads = {members: self.with_parents(members) - given - do for members in districts}
        tied = reachable(outcome, lambda name: (n for r in reads.values() if name in r for n in r))
        return [members for members in districts if reads[members] & tied]

    def is_childless(self, name: str, among: Iterable[str]) -> bool:
        return not any(name in self.parents[other] for other in among)

    def hidden_causes(self, names: Collection[str]) -> list[Names]:
        """The largest sets of these nodes that one latent may feed: the bidirected cliques."""
        cliques: set[Names] = {frozenset()}
        for node in frozenset().union(*[self._fed_by[name] for name in names]):
            METER.get()(len(cliques) ** 2)
            cliques |= {clique & self._joined[node] | {node} for clique in cliques}
            cliques = {c for c in cliques if not any(c < other for other in cliques)}
        fed = {frozenset(v for u in c for v in self._feeds[u] if v in names) for c in cliques}
        return sorted([one for one in fed if not any(one < other for other in fed)], key=sorted)
