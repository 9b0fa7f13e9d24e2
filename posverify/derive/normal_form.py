"""A normal form in c-factors, which proves formulas equal on all positive models of a graph.

Each probability is a sum of products of c-factors (Lemma 5.1). On positive models these may be
cancelled, moved across sums that do not concern them, and summed by Lemma 5.2's rule: a c-factor
summed over a member with no child in it is the c-factor of the rest. Every rewrite holds at every
domain size, so equal normal forms are a proof. Unequal ones show nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple

from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.graphs.groups import connected_groups
from posverify.language import terms as t
from posverify.language.expressions import Bracket


class _CFactor(NamedTuple):
    """Q[district]. Its arguments are values of the district and its parents, in `scope`."""

    district: tuple[str, ...]
    scope: tuple[str, ...]


class _Total(NamedTuple):
    """A sum that no rule reduces. Its slots are its arguments, then the variables summed over."""

    summed: tuple[str, ...]
    #: Each is a shape, the slots that it reads, and a power.
    factors: tuple[tuple[int, tuple[int, ...], int], ...]


class _Test(NamedTuple):
    """A bracket, as a function of its arguments about which only that it is bounded is known."""

    template: str
    names: tuple[str, ...]


_Shape = _CFactor | _Total | _Test
#: The number of a shape, and its arguments.
Atom = tuple[int, tuple[t.Term, ...]]
#: A product of atoms, each to a power other than 0.
Monomial = dict[Atom, int]


def times(factors: Iterable[Monomial], divisor: Monomial | None = None) -> Monomial:
    result = {atom: -power for atom, power in (divisor or {}).items()}
    for factor in factors:
        _multiply(result, factor)
    return result


def _multiply(target: Monomial, factor: Monomial) -> None:
    for atom, power in factor.items():
        if total := target.pop(atom, 0) + power:
            target[atom] = total


def _arguments(atoms: Iterable[Atom]) -> set[t.Term]:
    return {term for _, arguments in atoms for term in arguments}


class Normaliser:
    def __init__(self, graph: Graph, deadline: Deadline) -> None:
        self.graph, self.deadline = graph, deadline
        self._numbers: dict[_Shape, int] = {}
        self._shapes: list[_Shape] = []
        #: The shapes that divide by something, at any depth.
        self._dividing: set[int] = set()
        self._forms: dict[t.Node, Monomial | None] = {}
        self._marginals: dict[tuple[frozenset[t.Term], frozenset[t.Term]], Monomial] = {}
        self._serial = count(-1, -1)

    def form(self, formula: t.Formula) -> Monomial | None:
        """`None` for a formula with `0`, `+` or `-`, or an event that names a variable twice."""
        for node in t.postorder(formula, skip=self._forms.__contains__):
            self.deadline.check()
            if isinstance(node, Bracket):
                shape = self._number(_Test(node.template, node.expression.names))
                self._forms[node] = {(shape, node.arguments.event): 1}
                continue
            parts = [form for child in node.children if (form := self._forms[child]) is not None]
            whole = len(parts) == len(node.children)
            self._forms[node] = self._form(node, parts) if whole else None
        return self._forms[formula]

    def equal(self, formula: t.Formula, effect: t.Formula) -> bool:
        """It cancels brackets too, so a caller sees to it that no divisor is zero."""
        return self.form(formula) == self.form(effect) is not None

    def is_bounded(self, monomial: Monomial) -> bool:
        """Whether it surely stays below some number, over all positive models of given sizes.

        It is at most its own sum over all its variables, and no c-factor exceeds 1.
        """
        if not self._divides(monomial):
            return True
        tests = [a for a, power in monomial.items() if power > 0 and self._is_test(a)]
        bare = {atom: power for atom, power in monomial.items() if atom not in tests}
        ways = [bare, monomial] if tests else [monomial]
        return any(not self._divides(self._sum(way, _arguments(way))) for way in ways)

    def _is_test(self, atom: Atom) -> bool:
        return isinstance(self._shapes[atom[0]], _Test)

    def _divides(self, monomial: Monomial) -> bool:
        return any(power < 0 or shape in self._dividing for (shape, _), power in monomial.items())

    def _form(self, node: t.Node, parts: list[Monomial]) -> Monomial | None:
        match node:
            case t.Prob(event, given, do):
                if len({term.name for term in node.terms}) < len(set(node.terms)):
                    return None
                return times([self._marginal(event + given, do)], self._marginal(given, do))
            case t.Sum(symbols) if len(set(symbols)) == len(symbols):
                return self._sum(parts[0], set(symbols))
            case t.Product() | t.Constant(1):
                return times(parts)
            case t.Quotient():
                return times(parts[:1], parts[1])
        return None

    def _marginal(self, event: tuple[t.Term, ...], do: tuple[t.Term, ...]) -> Monomial:
        key = frozenset(event), frozenset(do)
        if key not in self._marginals:
            values = {term.name: term for term in event + do}
            untreated = self.graph.position.keys() - {term.name for term in do} if do else None
            nodes = self.graph.ancestors([term.name for term in event], untreated)
            hidden = {node: self._fresh(node) for node in self.graph.sort(nodes - values.keys())}
            joint = self._c_factors(nodes, values | hidden)
            self._marginals[key] = self._close(joint, set(hidden.values()))
        return self._marginals[key]

    def _fresh(self, name: str) -> t.Term:
        """A value that no formula can name, since its primes are negative."""
        return t.Symbol(name, next(self._serial))

    def _number(self, shape: _Shape) -> int:
        if shape not in self._numbers:
            self._numbers[shape] = len(self._shapes)
            self._shapes.append(shape)
        return self._numbers[shape]

    def _c_factors(self, nodes: Iterable[str], values: Mapping[str, t.Term]) -> Monomial:
        shapes = [_CFactor(d, self.graph.with_parents(d)) for d in self.graph.districts(nodes)]
        return {(self._number(s), tuple([values[node] for node in s.scope])): 1 for s in shapes}

    def _sum(self, monomial: Monomial, summed: set[t.Term]) -> Monomial:
        """Sum first over what no divisor reads, since the result may cancel a divisor."""
        while True:
            monomial, summed = self._open(monomial, summed)
            divisors = [atom for atom, power in monomial.items() if power < 0]
            blocked = summed & _arguments(divisors)
            reduced = self._close(monomial, summed - blocked)
            if not blocked:
                return reduced
            if all(reduced.get(atom) == monomial[atom] for atom in divisors):
                return self._close(*self._open(reduced, blocked))
            monomial, summed = reduced, blocked

    def _open(self, monomial: Monomial, summed: set[t.Term]) -> tuple[Monomial, set[t.Term]]:
        """Merge into this sum the inner sums that depend on it."""
        opened: Monomial = {}
        wider = set(summed)
        for atom, power in monomial.items():
            shape = self._shapes[atom[0]]
            if power < 0 or not isinstance(shape, _Total) or summed.isdisjoint(atom[1]):
                _multiply(opened, {atom: power})
                continue
            for _ in range(power):
                self.deadline.check()
                inner = tuple(map(self._fresh, shape.summed))
                wider.update(inner)
                slots = atom[1] + inner
                for number, reads, exponent in shape.factors:
                    _multiply(opened, {(number, tuple([slots[i] for i in reads])): exponent})
        return opened, wider

    def _close(self, monomial: Monomial, summed: set[t.Term]) -> Monomial:
        """The sum, with what Lemma 5.2 can reduce reduced, and the rest packed into atoms."""
        monomial, summed = dict(monomial), set(summed)
        while self._marginalise(monomial, summed):
            self.deadline.check()
        atoms = sorted(monomial, key=lambda atom: (atom[0], monomial[atom]))
        reads = [summed.intersection(arguments) for _, arguments in atoms]
        result: Monomial = {}
        for group in connected_groups(reads):
            part = {atoms[index]: monomial[atoms[index]] for index in group}
            _multiply(result, self._pack(part, summed) if reads[group[0]] else part)
        # A sum of something constant multiplies it by the size of the domain.
        for name in sorted(term.name for term in summed.difference(*reads)):
            _multiply(result, {(self._number(_Total((name,), ())), ()): 1})
        return result

    def _marginalise(self, monomial: Monomial, summed: set[t.Term]) -> bool:
        """Sum out each value that one c-factor alone reads, as a member with no child in it."""
        uses = Counter([term for _, arguments in monomial for term in arguments])
        changed = False
        for atom in list(monomial):
            shape = self._shapes[atom[0]]
            lone = [term for term in atom[1] if term in summed and uses[term] == 1]
            if not lone or monomial.get(atom) != 1 or not isinstance(shape, _CFactor):
                continue
            members = set(shape.district)
            gone = {
                term.name: term
                for term in lone
                if term.name in members and members.isdisjoint(self.graph.children[term.name])
            }
            if gone:
                del monomial[atom]
                values = dict(zip(shape.scope, atom[1], strict=True))
                _multiply(monomial, self._c_factors(members - gone.keys(), values))
                summed.difference_update(gone.values())
                changed = True
        return changed

    def _pack(self, part: Monomial, summed: set[t.Term]) -> Monomial:
        terms = dict.fromkeys(term for _, arguments in part for term in arguments)
        free = [term for term in terms if term not in summed]
        bound = [term for term in terms if term in summed]
        slot = {term: index for index, term in enumerate(free + bound)}
        factors = [(n, tuple([slot[a] for a in args]), power) for (n, args), power in part.items()]
        number = self._number(_Total(tuple([term.name for term in bound]), tuple(factors)))
        if self._divides(part):
            self._dividing.add(number)
        return {(number, tuple(free)): 1}
