"""Rewriting formulas into c-factors, to prove two of them equal on every positive model.

Q[S] is the chance that the nodes of S take their values when all other nodes are set. The rules:

1. P(a | do(b)) is Q[the ancestors of a without b], summed over all but a (Eq. 9).
2. Q[S] is the product of Q over the districts of S (Lemma 5.1).
3. Q[S] summed over a member with no child in S is Q of the other members.
4. Positive factors cancel, and a factor moves across a sum over what it does not read.

Each holds at every domain size. So equal forms are a proof, and unequal ones show nothing.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import count
from typing import Any

from . import METER, reachable, require
from .language import Graph, Node, Term, parse, sign

#: The number of a shape, and the terms that it reads.
Atom = tuple[int, tuple[Term, ...]]
#: A product of atoms, each to a power.
Form = dict[Atom, int]


def product(factors: Iterable[tuple[Atom, int]], divisor: Form | None = None) -> Form:
    powers = {atom: -power for atom, power in (divisor or {}).items()}
    for atom, power in factors:
        powers[atom] = powers.get(atom, 0) + power
    METER.get()(1 + len(powers) // 2)
    return {atom: power for atom, power in powers.items() if power}


class Algebra:
    def __init__(self, graph: Graph) -> None:
        self.graph, self._fresh = graph, count(-1, -1)
        #: A shape is ("Q", members, None), or ("Sum", the names summed over, the factors).
        self._shapes: list[Any] = []
        self._number, self.form = cache(self._new_shape), cache(self._form)

    def _new_shape(self, *shape: Any) -> int:
        self._shapes.append(shape)
        return len(self._shapes) - 1

    def require_equal(self, formula: Node, effect: Node) -> None:
        require(self.form(formula) == self.form(effect), "a formula does not reduce to its effect")

    def _form(self, node: Node) -> Form:
        parts = [self.form(part) for part in node.parts]
        if node.kind == "P":
            event, given, do = node.detail
            return product(self._marginal(event + given, do).items(), self._marginal(given, do))
        if node.kind == "Sum":
            return self._sum(parts[0], set(node.detail))
        if node.kind == "/":
            return product(parts[0].items(), parts[1])
        require(node.kind == "*" or node.detail == 1, "a formula holds more than *, / and Sum")
        return product(factor for part in parts for factor in part.items())

    def _marginal(self, event: tuple[Term, ...], do: tuple[Term, ...]) -> Form:
        """Rule 1. A summed value has a negative number of primes, so that no formula names it."""
        terms = {term[0]: term for term in event + do}
        distinct = len(terms) == len(set(event)) + len(set(do))
        require(distinct and terms.keys() <= self.graph.rank.keys(), "a term has a strange name")
        names = self.graph.ancestors([name for name, _ in event], {name for name, _ in do})
        summed = {name: (name, next(self._fresh)) for name in sorted(names - terms.keys())}
        return self._reduce(self._c_factors(names, terms | summed), set(summed.values()))

    def _c_factors(self, names: Iterable[str], terms: Mapping[str, Term]) -> Form:
        """Rule 2."""
        scopes = {d: sorted(self.graph.with_parents(d)) for d in self.graph.districts(names)}
        return {
            (self._number("Q", d, None), tuple(map(terms.__getitem__, scopes[d]))): 1
            for d in scopes
        }

    def _sum(self, form: Form, summed: set[Term]) -> Form:
        """Sum first over what no divisor reads, since the result may cancel a divisor."""
        form, summed = self._merge_inner_sums(form, summed)
        divisors = {atom: power for atom, power in form.items() if power < 0}
        later = summed.intersection(term for _, terms in divisors for term in terms)
        form = self._reduce(form, summed - later)
        if divisors.items() <= form.items():
            return self._reduce(*self._merge_inner_sums(form, later))
        return self._sum(form, later)

    def _merge_inner_sums(self, form: Form, summed: set[Term]) -> tuple[Form, set[Term]]:
        factors, wider = [], set(summed)
        for (shape, terms), power in form.items():
            kind, names, inner = self._shapes[shape]
            if kind == "Q" or power < 0 or summed.isdisjoint(terms):
                factors.append(((shape, terms), power))
                continue
            for _ in range(power):
                slots = [*terms, *((name, next(self._fresh)) for name in names)]
                wider.update(slots[len(terms) :])
                factors += [((s, tuple(slots[i] for i in reads)), p) for s, reads, p in inner]
        return product(factors), wider

    def _reduce(self, form: Form, summed: set[Term]) -> Form:
        """Rule 3 while it applies. Then each group of factors that a sum ties is one atom."""
        readers = Counter(term for _, terms in form for term in terms if term in summed)
        factors, gone = list[tuple[Atom, int]](), set[Term]()
        for (shape, terms), power in form.items():
            kind, members, _ = self._shapes[shape]
            lone = {
                t for t in terms if readers[t] == power == 1 and kind == "Q" and t[0] in members
            }
            if lone := {term for term in lone if self.graph.is_childless(term[0], members)}:
                rest = members - {name for name, _ in lone}
                factors += self._c_factors(rest, {term[0]: term for term in terms}).items()
                gone |= lone
            else:
                factors.append(((shape, terms), power))
        return self._reduce(product(factors), summed - gone) if gone else self._pack(form, summed)

    def _pack(self, form: Form, summed: set[Term]) -> Form:
        readers: dict[Term, list[Atom]] = {term: [] for term in sorted(summed)}
        for atom in form:
            for term in summed.intersection(atom[1]):
                readers[term].append(atom)
        factors = [(atom, power) for atom, power in form.items() if summed.isdisjoint(atom[1])]
        while readers:
            tied = reachable(
                [next(iter(readers))], lambda t: {u for a in readers[t] for u in a[1]} & summed
            )
            atoms = {atom: form[atom] for term in sorted(tied) for atom in readers.pop(term)}
            ordered = sorted(atoms, key=lambda atom: (atom[0], atoms[atom]))
            terms = dict.fromkeys([*(term for atom in ordered for term in atom[1]), *tied])
            free, bound = [t for t in terms if t not in tied], [t for t in terms if t in tied]
            slot = {term: place for place, term in enumerate(free + bound)}
            inner = tuple((a[0], tuple(slot[t] for t in a[1]), atoms[a]) for a in ordered)
            factors.append(
                ((self._number("Sum", tuple(t[0] for t in bound), inner), tuple(free)), 1)
            )
        return product(factors)

    def _divides(self, shape: int, power: int) -> bool:
        return power < 0 or any(self._divides(s, p) for s, _, p in self._shapes[shape][2] or ())

    def is_bounded(self, node: Node) -> bool:
        """No c-factor exceeds 1, and a form is at most its own sum over all that it reads."""
        if any(self._divides(shape, power) for (shape, _), power in self.form(node).items()):
            whole = self._sum(self.form(node), {t for _, terms in self.form(node) for t in terms})
            return not any(self._divides(shape, power) for (shape, _), power in whole.items())
        return True

    def safe(self, formula: Node, effect: Node, dominating: Iterable[str] = ()) -> list[Node]:
        """Conditions under which the formula is right wherever it and the effect are defined.

        Every model is a limit of positive ones, and defined sums, products and quotients are
        continuous. So is a product in which a zero hides only bounded factors. If it hides others,
        the product still tends to 0 where it is at most a multiple of a probability that is 0.
        """
        self.require_equal(formula, effect)
        above, found = [node for node in map(parse, dominating) if node.kind == "P"], []
        nodes = reachable([formula], lambda node: node.parts)
        asked = effect.free.difference(*[node.detail for node in nodes if node.kind == "Sum"])
        for node in nodes:
            if node.kind == "*" and (risky := [f for f in node.parts if not self.is_bounded(f)]):
                ways = [sign(p, "=") for p in above if self.is_bounded(Node("/", node, p))]
                ways.append(Node("and", *(sign(factor, ">=") for factor in risky)))
                guard = Node("implies", sign(node, "="), Node("or", *ways))
                found.append(Node("forall", guard, detail=sorted(guard.free - asked)))
        return found
