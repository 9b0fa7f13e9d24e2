"""Formulas, conditions, queries and graphs, read from the text that posverify prints."""

import operator as op
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from graphlib import TopologicalSorter
from itertools import chain, count, product
from typing import NamedTuple

from . import METER, Json, T, Value, paired, reachable, require

Names = frozenset[str]
#: A name with a stated value, such as ("X", "1"), or a symbol: a name with a number of primes.
Term = tuple[str, Value]
Terms = frozenset[Term]
#: An event, and the intervention under which it happens.
World = tuple[Terms, Terms]
_SERIALS, _TRUTH = count(), {"true": "1", "false": "0"}
_TOKEN = r'"(?:[^"\\]|\\.)*"|<->|->|[<>!]=|(?:\$|-(?=\d))?\w[\w.]*|\S'
COMPARISONS = {"=": op.eq, "!=": op.ne, "<": op.lt, "<=": op.le, ">": op.gt, ">=": op.ge}
_STRENGTH = {"implies": 1, "or": 2, "and": 3, "+": 5, "-": 5, "*": 6, "/": 6}
_STRENGTH |= dict.fromkeys(COMPARISONS, 4)


@lru_cache(maxsize=4096)
def number(text: str) -> Fraction:
    """A decimal or a ratio, never negative. Unlike `int`, `Decimal` reads any number of digits."""
    require(re.fullmatch(r"\d+(\.\d+)?(/\d+)?", text), f"{text[:40]} is no exact number")
    top, _, bottom = text.partition("/")
    return Fraction(Decimal(top)) / int(Decimal(bottom or 1))


class Node:
    """`detail` is a number, a binder's symbols, the event, given and do of `P`, or a definition."""

    def __init__(self, kind: str, *parts: "Node", detail: Value = (), reads: Value = ()) -> None:
        self.kind, self.parts, self.detail, self.serial = kind, parts, detail, next(_SERIALS)
        symbols = {(name, value) for name, value in reads if type(value) is int}
        self.free: set[Term] = symbols.union(*[p.free for p in parts]) - {*(parts and detail)}

    def sign(self, comparison: str) -> "Node":
        """A comparison with 0. So `>=` says that the formula is defined."""
        return Node(comparison, self, Node("number", detail=0))

    def somewhere(self, comparison: str, effect: "Node") -> "Node":
        return Node("exists", self.sign(comparison), detail=sorted(self.free - effect.free))


def probability(event: Iterable[Term], given: Iterable[Term] = (), do: Iterable[Term] = ()) -> Node:
    return Node("P", detail=(parts := [*map(Terms, (event, given, do))]), reads=chain(*parts))


def defined_in(proof: Json) -> dict[str, Node]:
    """The file tabulates each rule, range or `[test]`. `M[X=0]` has a world; `X := X` is idle."""
    return {x["text"]: Node("defined", detail=x, reads=x["symbols"]) for x in proof["definitions"]}


class Reader:
    def __init__(self, text: str, labels: dict[str, Node] | None = None) -> None:
        self.labels = dict(labels or {})  # `[Z]` may be one, but not in `Sum[Z]`.
        words = [*("(?<!Sum)" + re.escape(x) for x in sorted(self.labels, key=len)[::-1]), _TOKEN]
        self.tokens = ["", *reversed(re.findall("|".join(words), text, re.S))]

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def then(self, found: T, wanted: str) -> T:
        require(self.tokens.pop() == wanted, f"a formula or a graph lacks {wanted or 'its end'}")
        return found

    def word(self) -> str:
        return re.sub(r'^"|"$|\\(["\\])', r"\1", self.tokens.pop())

    def term(self) -> Term:
        if defined := self.labels.get(self.take(*self.labels)):
            return defined.detail["name"], defined
        name, primes = self.word(), len(list(iter(lambda: self.take("'"), "")))
        return name, self.word() if self.take("=") else primes

    def terms(self) -> list[Term]:
        return [self.term(), *(self.term() for _ in iter(lambda: self.take(","), ""))]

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
                own = self.then(self.terms(), "]") if self.take("[") else self.terms()
                require(all(type(value) is int for _, value in own), "only a symbol can be bound")
                return Node(kind, self.expression() if self.take(":") else self.unit(), detail=own)
            case "adj" if self.take("("):
                level, strata = self.then(self.terms(), ";"), self.then(self.terms(), ")")
                ways = probability(strata).sign("="), probability(level + strata).sign(">")
                return Node("forall", Node("or", *ways), detail=strata)
            case "P" if self.take("("):
                event, is_set = self.terms(), self.take("|") and self.take("do") and self.take("(")
                do = self.then(self.terms(), ")") if is_set else []
                given = self.terms() if self.take(",") or self.tokens[-1] != ")" else []
                return self.then(probability(event, given, do), ")")
        return self.labels.get(kind) or Node("number", detail=number(_TRUTH.get(kind, kind)))


def parse(text: str, labels: dict[str, Node] | None = None, is_query: bool = False) -> Node:
    reader = Reader(text, labels)
    require(is_query or "do" not in reader.tokens, "the data do not show do(...)")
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
        behind, self._feeds = self._behind.items(), defaultdict[str, set[str]](set)
        self.parents = {n: Names(p for u in own for p in causes[u]) - latent for n, own in behind}
        for name, node in [(n, u) for n, own in behind for u in own]:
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
        left, found = set(names), list[Names]()
        for name in filter(left.__contains__, sorted(left)):
            found.append(reachable([name], lambda node: self.siblings[node] & left))
            left.difference_update(found[-1])
        return found

    def is_last(self, name: str, among: Collection[str]) -> bool:
        """Whether the node is one of these, and has no child among them."""
        return name in among and not any(name in self.parents[other] for other in among)

    def hidden_causes(self, names: Collection[str]) -> list[Names]:
        """The largest sets of these nodes that one latent may feed: the bidirected cliques."""
        cliques: set[Names] = {frozenset()}
        for node in {node for name in names for node in self._behind[name]}:
            METER.get()(len(cliques) ** 2)
            cliques |= {clique & self._joined[node] | {node} for clique in cliques}
            cliques = {c for c in cliques if not any(c < other for other in cliques)}
        fed = {frozenset(v for u in c for v in self._feeds[u] if v in names) for c in cliques}
        return sorted([one for one in fed if not any(one < other for other in fed)], key=sorted)


class Worlds:
    """The mechanisms and the rules that some events rest on. Their chance is the sum, over all the
    `symbols`, of the chance that the mechanisms give their terms, times the rules' weights.
    In an event, and in its own rule, a treatment has its natural value. Its children read the value
    that is set, which is `X'` if a rule sets it. Worlds share a mechanism with the same inputs.
    """

    def __init__(self, graph: Graph, *worlds: World, inputs: Json = None) -> None:
        #: Each mechanism's own term, and then its inputs. Each rule, and the terms that it reads.
        self.mechanisms, self.rules = list[list[Term]](), dict[Node, list[Term]]()
        parents, shared, self.treated = inputs or graph.parents, dict[Value, Term](), set[str]()

        @cache
        def natural(name: str, world: World) -> Term:
            reads = [actual(parent, world) for parent in sorted(parents[name])]
            value = dict(world[0]).get(name, 0 if world == worlds[0] else -2 - len(shared))
            if type(value) is Node:  # A range is a weight on a symbol that nothing else has.
                self.rules[value], value = [(name, -1)], -1
            if name in dict(world[0]) or (name, *reads) not in shared:
                shared[name, *reads] = name, value
                self.mechanisms.append([(name, value), *reads])
            return shared[name, *reads]

        @cache
        def actual(name: str, world: World) -> Term:
            self.treated.update(do := dict(world[1]))
            if type(value := do.get(name)) is not Node or value.detail.get("idle"):
                return (name, value) if type(value) in (str, int) else natural(name, world)
            if other := value.detail.get("world"):
                return natural(name, (Terms(), Terms(other.items())))
            read = [n for n, primes in value.detail["symbols"] if not primes]
            self.rules[value] = [(natural if n == name else actual)(n, world) for n in read]
            return name, 1

        for event, do in worlds:
            require(len(dict(event)) == len(event), "a probability names a node twice")
            names = reachable(dict(event), lambda n: {*parents[n]} - dict(do).keys())  # noqa: B023
            for name in sorted(names & graph.rank.keys(), key=graph.rank.__getitem__):
                natural(name, (event, do))
        self.terms = {term for own in (*self.mechanisms, *self.rules.values()) for term in own}
        self.symbols = {term for term in self.terms if type(term[1]) is int}


class Question(NamedTuple):
    """The outcome of a mean is a symbol. A contrast takes away the same question under `versus`."""

    outcome: Terms
    given: Terms
    do: Terms
    versus: Terms = Terms()
    among: tuple[World, ...] = ()  # More conditions, in other worlds.

    @staticmethod
    def of(entry: Json, defined: dict[str, Node]) -> "Question":
        nodes = {(node.detail["name"], node.detail["value"]): node for node in defined.values()}
        parts = [entry.get(part) or {} for part in ("outcome", "given", "do", "versus")]
        own = [Terms((n, nodes.get((n, v), str(v))) for n, v in part.items()) for part in parts]
        outcome = Terms([(entry["mean"], 0)]) if entry.get("mean") else own[0]
        among = [(Terms(event.items()), Terms(x.items())) for event, x in entry.get("among", ())]
        return Question(outcome, own[1], own[2], own[3], tuple(among))

    def at(self, values: dict[Term, str]) -> "Question":
        outcome, given, do = (Terms((t[0], values.get(t, t[1])) for t in part) for part in self[:3])
        return self._replace(outcome=outcome, given=given, do=do)

    def sides(self) -> list["Question"]:
        own = self._replace(versus=Terms())
        return [own, own._replace(do=self.versus)] if self.versus else [own]

    def cells(self, domains: Json) -> list["Question"]:
        """Each side, at each setting of its symbols."""
        symbols = [term for part in self[:3] for term in part if type(term[1]) is int]
        rows = product(self.sides(), *[domains[name] for name, _ in symbols])
        return [side.at(paired(symbols, values)) for side, *values in rows]

    def scores(self, domains: Json) -> dict["Question", Value]:
        """A side is a sum of cells: itself, or for a mean each value times its chance."""
        return {c: 1 if c == self else Fraction(min(c.outcome)[1]) for c in self.cells(domains)}

    def ratios(self, domains: Json, chance: Value) -> Iterator[tuple[Value, Value]]:
        """For each side, that sum jointly with the conditions, and the chance of the conditions."""
        for side in self.sides():
            cells = [(x, c.outcome | c.given) for c, x in side.scores(domains).items() if x]
            top = sum(score * chance((event, side.do), *self.among) for score, event in cells)
            yield top, chance((side.given, side.do), *self.among)

    def tied_districts(self, graph: Graph) -> list[Names]:
        """The districts of Eq. 9 that sums tie to the outcome. The others cancel out."""
        outcome, given, do = ({*dict(terms)} for terms in self[:3])
        plain = not any(type(value) is Node for terms in self[:3] for _, value in terms)
        require(plain and do.isdisjoint(outcome | given), "this rule is for ordinary effects")
        districts = graph.districts(graph.ancestors(outcome | given, do))
        reads = {members: graph.with_parents(members) - given - do for members in districts}
        tied = reachable(outcome, lambda name: (n for r in reads.values() if name in r for n in r))
        return [members for members in districts if reads[members] & tied]
