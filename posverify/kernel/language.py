"""Formulas, conditions and graphs, read from the text that posverify prints."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from graphlib import TopologicalSorter
from itertools import count

from . import METER, T, Value, reachable, require

Names = frozenset[str]
#: A name with a stated value, such as ("X", "1"), or a symbol: a name with a number of primes.
Term = tuple[str, Value]
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|<->|->|[<>!]=|(?:\$|-(?=\d))?\w[\w.]*|\S', re.S)
COMPARISONS, _SERIALS = ("=", "!=", "<", "<=", ">", ">="), count()
_STRENGTH = {"implies": 1, "or": 2, "and": 3, "+": 5, "-": 5, "*": 6, "/": 6}
_STRENGTH |= dict.fromkeys(COMPARISONS, 4)


@lru_cache(maxsize=4096)
def number(text: str) -> Fraction:
    """A decimal or a ratio, never negative. Unlike `int`, `Decimal` reads any number of digits."""
    require(re.fullmatch(r"\d+(\.\d+)?(/\d+)?", text), f"{text[:40]} is no exact number")
    top, _, bottom = text.partition("/")
    return Fraction(Decimal(top)) / int(Decimal(bottom or 1))


class Node:
    """`detail` is a number's value, a binder's symbols, or the event, given and do of `P`."""

    def __init__(self, kind: str, *parts: "Node", detail: Value = ()) -> None:
        self.kind, self.parts, self.detail, self.serial = kind, parts, detail, next(_SERIALS)
        self.free: set[Term] = set().union(*[part.free for part in parts])
        if kind == "P":
            self.free = {term for terms in detail for term in terms if type(term[1]) is int}
        self.free -= set(detail if parts else ())


def probability(event: Iterable[Term], given: Iterable[Term] = (), do: Iterable[Term] = ()) -> Node:
    return Node("P", detail=(tuple(event), tuple(given), tuple(do)))


def sign(formula: Node, comparison: str) -> Node:
    """A comparison with 0. So `>=` says that the formula is defined."""
    return Node(comparison, formula, Node("number", detail=0))


class Reader:
    def __init__(self, text: str) -> None:
        self.tokens, self.labels = ["", *reversed(_TOKEN.findall(text))], dict[str, Node]()

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def then(self, found: T, wanted: str) -> T:
        require(self.tokens.pop() == wanted, f"a formula or a graph lacks {wanted or 'its end'}")
        return found

    def word(self) -> str:
        word = self.tokens.pop()
        return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word[0] == '"' else word

    def terms(self) -> list[Term]:
        found: list[Term] = []
        while not found or self.take(","):
            name, primes = self.word(), len(list(iter(lambda: self.take("'"), "")))
            found.append((name, self.word() if self.take("=") else primes))
        return found

    def expression(self, weakest: int = 1) -> Node:
        left = self.unit()
        while (strength := _STRENGTH.get(self.tokens[-1], 0)) >= weakest:
            flat = (kind := self.tokens.pop()) == left.kind and kind in ("*", "+", "and", "or")
            right = self.expression(strength + (kind != "implies"))
            left = Node(kind, *(left.parts if flat else [left]), right)
        return left

    def unit(self) -> Node:
        match kind := self.tokens.pop():
            case "(":
                return self.then(self.expression(), ")")
            case "not":
                return Node(kind, self.expression(_STRENGTH["="]))
            case "forall" | "exists" | "Sum":
                symbols = self.then(self.terms(), ":") if not self.take("[") else self.terms()
                return Node(
                    kind, self.unit() if self.take("]") else self.expression(), detail=symbols
                )
            case "adj" if self.take("("):
                level, strata = self.then(self.terms(), ";"), self.then(self.terms(), ")")
                ways = sign(probability(strata), "="), sign(probability(level + strata), ">")
                return Node("forall", Node("or", *ways), detail=strata)
            case "P" if self.take("("):
                event, is_set = self.terms(), self.take("|") and self.take("do") and self.take("(")
                do = self.then(self.terms(), ")") if is_set else []
                given = self.terms() if self.take(",") or self.tokens[-1] != ")" else []
                return self.then(probability(event, given, do), ")")
        digits = {"true": "1", "false": "0"}.get(kind, kind)
        return self.labels.get(kind) or Node("number", detail=number(digits))


def parse(text: str) -> Node:
    reader = Reader(text)
    while reader.take("let", ";"):  # A long formula names its repeated parts.
        label = reader.then(reader.word(), "=")
        reader.labels[label] = reader.expression()
    reader.take("in")
    return reader.then(reader.expression(), "")


class Graph:
    """A causal graph in dagitty's syntax, with its latent nodes projected away."""

    def __init__(self, text: str) -> None:
        causes, self._joined = dict[str, set[str]](), defaultdict[str, set[str]](set)
        latent, reader = set(), Reader(text + ";")
        while reader.tokens[-1]:
            causes.setdefault(name := reader.word(), set())
            if reader.take("[") and ("latent", 0) in reader.then(reader.terms(), "]"):
                latent.add(name)
            while arrow := reader.take("->", "<->"):
                before, name = name, reader.word()
                causes.setdefault(name, set()).update([before] if arrow == "->" else [])
                for one, other in [(before, name), (name, before)] if arrow == "<->" else []:
                    self._joined[one].add(other)
            reader.then(name, ";")
        order = TopologicalSorter({name: sorted(causes[name]) for name in causes}).static_order()
        self.rank = {name: place for place, name in enumerate(order) if name not in latent}
        #: Each observed node, with the latent nodes that reach it through latent nodes alone.
        self._behind = {n: reachable([n], lambda node: causes[node] & latent) for n in self.rank}
        self.parents, self._feeds = dict[str, Names](), defaultdict[str, set[str]](set)
        for name, behind in self._behind.items():
            self.parents[name] = frozenset().union(*[causes[node] for node in behind]) - latent
            for node in behind:
                self._feeds[node].add(name)
        near = {n: [w for u in self._behind[n] for w in (u, *self._joined[u])] for n in self.rank}
        self.siblings = {name: {v for u in near[name] for v in self._feeds[u]} for name in near}

    def with_parents(self, names: Collection[str]) -> Names:
        return frozenset(names).union(*[self.parents[name] for name in names])

    def ancestors(self, names: Iterable[str], cut: Collection[str] = ()) -> Names:
        """These nodes and their ancestors, in the graph without the nodes that are `cut`."""
        return reachable(names, lambda name: self.parents[name].difference(cut))

    def districts(self, names: Iterable[str]) -> list[Names]:
        """The parts of this set that hidden causes connect: its c-components."""
        inside, found = frozenset(names), dict[str, Names]()
        METER.get()(3 * len(inside))
        for name in sorted(inside):
            part = found.get(name) or reachable([name], lambda n: self.siblings[n] & inside)
            found |= {} if name in found else dict.fromkeys(part, part)
        return list(dict.fromkeys(found.values()))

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
        for node in {node for name in names for node in self._behind[name]}:
            METER.get()(len(cliques) ** 2)
            cliques |= {clique & self._joined[node] | {node} for clique in cliques}
            cliques = {c for c in cliques if not any(c < other for other in cliques)}
        fed = {frozenset(v for u in c for v in self._feeds[u] if v in names) for c in cliques}
        return sorted([one for one in fed if not any(one < other for other in fed)], key=sorted)
