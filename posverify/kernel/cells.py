"""Derivations cell by cell: what a support shows about single cells of c-factors.

Each step names an equation that holds in every model, and draws from it the sign or the value of
one cell. No cell is negative. The effect is then a polynomial in the cells that stay unknown.
"""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from itertools import product
from math import prod

from . import METER, Json, Value, paired, require
from .models import Source, Values
from .trees import Tree, is_zero, restrict, sum_product, total, tree_of

#: A district's members, and the values of those and their parents.
Cell = tuple[tuple[str, ...], tuple[str, ...]]


class Polynomial(dict[tuple[Cell, ...], Value]):
    """The coefficient of each product of unknown cells. A constant one is a plain number."""

    def __add__(self, other: Value) -> Value:
        return polynomial([*self.items(), *terms_of(other).items()])

    def __mul__(self, other: Value) -> Value:
        return polynomial((u + v, self[u] * b) for u in self for v, b in terms_of(other).items())

    __radd__, __rmul__ = __add__, __mul__


def terms_of(value: Value) -> dict[tuple[Cell, ...], Value]:
    return dict(value) if isinstance(value, Polynomial) else {(): value} if value else {}


def polynomial(terms: Iterable[tuple[Iterable[Cell], Value]]) -> Value:
    sums = Counter[Value]()
    for cells, coefficient in terms:
        METER.get()(3)
        sums[tuple(sorted(cells))] += coefficient
    kept = Polynomial({cells: value for cells, value in sums.items() if value})
    return kept if any(kept) else sums[()]


class Derivation:
    def __init__(self, data: Source, steps: Json) -> None:
        self.data, self.graph = data, data.graph
        self.positive, self.values = dict[Cell, bool](), dict[Cell, Value]()
        for step in steps:
            (cell,), zero = self.cells(step["cell"], step["at"]), step["shows"] == "zero"
            if step["shows"] == "value":
                left = terms_of(self.known(self.equation(step)))
                require(slope := left.pop((cell,), 0), "a step does not fix the value of its cell")
                self.values[cell] = polynomial(left.items()) * Fraction(-1, slope)
            elif not (zero and self.values.get(cell) == 0):
                self.positive[cell] = zero  # Suppose the opposite.
                absurd = self.refuted(step) if step["rule"] == "refutation" else self.absurd(step)
                require(absurd, "a step does not fix the sign of its cell")
            self.positive |= {} if step["shows"] == "value" else {cell: not zero}
            self.values |= {cell: 0} if zero else {}

    def cells(self, members: Iterable[str], at: Values) -> list[Cell]:
        """The cells whose product is Q[members] at these values (Lemma 5.1)."""
        self.data.at(at)
        reads = {
            part: sorted(self.graph.with_parents(part)) for part in self.graph.districts(members)
        }
        return [(tuple(sorted(part)), tuple(at[name] for name in reads[part])) for part in reads]

    def equation(self, step: Json) -> Value:
        """A polynomial that is 0 in every model, from a set S, a member v, and their values."""
        graph, members, name, at = self.graph, {*step["members"], step["v"]}, step["v"], step["at"]
        whole, rest = self.cells(members, at), self.cells(members - {name}, at)
        others = [at | {name: value} for value in self.data.domains[name] if value != at[name]]
        if step["rule"] == "Theorem 5.1":  # Q[S] = Q[S - v] P(v | the rest of S, their parents).
            above = graph.ancestors(members)
            last = members in graph.districts(above) and graph.is_childless(name, above)
            require(last, "a step applies Theorem 5.1 to a set or a node that it does not fit")
            context = {other: at[other] for other in graph.with_parents(members) - {name}}
            chances = [self.data.chance(context | more) for more in ({}, {name: at[name]})]
            return polynomial([(whole, chances[0]), (rest, -chances[1])])
        if step["rule"] == "sum":  # Q[S - v] is the sum of Q[S] over v, if v has no child in S.
            require(graph.is_childless(name, members), "a step sums over a node that has a child")
            return polynomial([(rest, -1), *((self.cells(members, x), 1) for x in (at, *others))])
        if step["rule"] == "forced":  # Setting v changes nothing where v has no other value.
            unmoved = [other for other in members if name not in graph.parents[other]]
            never = all(False in map(self.positive.get, self.cells(unmoved, x)) for x in others)
            require(never, "a step calls a value forced, though another may occur")
            return polynomial([(rest, -1), (whole, 1)])
        # Consistency: Q[S - v] is Q[S], plus the chance of the rest with another value of v.
        return polynomial([(rest, -1), (whole, 1), ([((), (str(step),))], 1)])

    def known(self, value: Value) -> Value:
        """A polynomial, with the values found so far put in."""
        terms = terms_of(value)
        cells = {c: self.values.get(c, Polynomial({(c,): 1})) for term in terms for c in term}
        return sum(terms[term] * prod(cells[c] for c in term) for term in terms)

    def absurd(self, step: Json) -> bool:
        """Whether the equation's terms that may not be 0 have one sign, and one is surely not 0."""
        terms = terms_of(self.equation(step))
        signs = {term: [self.positive.get(cell) for cell in term] for term in terms}
        sides = {terms[term] > 0 for term in terms if False not in signs[term]}
        return len(sides) == 1 and any(map(all, signs.values()))

    def refuted(self, step: Json) -> bool:
        """A SAT solver's proof that no mechanisms give these cells their signs.

        An atom says that a node can take a value, given its parents and its latents. The n-th
        premise, if it is a positive cell, gives the name n to each latent's value behind it.
        """
        causes = self.graph.hidden_causes({n for _, names, _, _ in step["premises"] for n in names})
        atoms, clauses = dict[Value, int](), list[list[int]]()

        def atom(name: str, at: Values, latents: Json) -> int:
            hidden = [u for fed, u in paired(causes, latents).items() if name in fed]
            return atoms.setdefault((*self.cells([name], at), *hidden), len(atoms) + 1)

        for place, (kind, members, at, latents) in enumerate(step["premises"]):
            signs, (name, *_) = [self.positive.get(c) for c in self.cells(members, at)], members
            if kind == "positive":
                require(all(signs), "a premise calls a cell positive that may not be")
                clauses += [[atom(name, at, [place] * len(causes))] for name in members]
            elif kind == "zero":
                require(False in signs, "a premise calls a cell zero that may not be")
                clauses.append([-atom(name, at, latents) for name in members])
            else:  # A node always takes some value.
                clauses.append(
                    [atom(name, at | {name: v}, latents) for v in self.data.domains[name]]
                )
        lemmas: Json = [*step["lemmas"], []]
        return all(_follows(lemma, clauses + lemmas[:place]) for place, lemma in enumerate(lemmas))

    def masses(self, cell: Json) -> Tree:
        """The chance of each outcome with the given values, but for a common factor (Eq. 9)."""
        fixed, trees, summed = cell["given"] | cell["do"], [], set()
        parts = (frozenset(cell[part]) for part in ("outcome", "given", "do"))
        for members in self.graph.tied_districts(*parts):
            names = sorted(self.graph.with_parents(members) - fixed.keys())
            settings = product(*[self.data.domains[name] for name in names])
            cells = {x: self.cells(members, fixed | paired(names, x)) for x in settings}
            leaves = {x: self.known(polynomial([(cells[x], 1)])) for x in cells}
            trees.append(tree_of([self.data.variables[name] for name in names], leaves))
            summed |= {self.data.variables[name] for name in names if name not in cell["outcome"]}
        return sum_product(trees, summed)

    def effect(self, cell: Json, evidence: Json) -> Fraction:
        """An effect, as its outcome's share of the mass. With no condition, all the mass is 1."""
        masses, at = self.masses(cell), self.data.at(cell["outcome"])
        for step in evidence["collect"]:  # Take a multiple of 0 away from one outcome's mass.
            times = [c for members, values in step["times"] for c in self.cells(members, values)]
            term = tuple(sorted(times + self.cells(step["members"], step["at"])))
            factor = terms_of(restrict(masses, self.data.at(step["outcome"]))).get(term, 0)
            change = polynomial([(times, -factor)]) * self.known(self.equation(step))
            masses = total([masses, sum_product([self.data.event(step["outcome"]), change])])
        own = restrict(masses, at)
        rest = sum_product([masses, is_zero(self.data.event(cell["outcome"]))], at)
        ways = {} if cell["given"] else {"sum": (own, 1), "complement": (1 + -1 * rest, 1)}
        top, bottom = map(terms_of, ways.get(evidence["as"], (own, own + rest)))
        ratios = {Fraction(top.get(term, 0), bottom[term]) for term in bottom}
        require(len(ratios) == 1 and top.keys() <= bottom.keys(), "the effect rests on an unknown")
        return ratios.pop()


def _follows(lemma: list[int], clauses: list[list[int]]) -> bool:
    """Whether unit propagation from the lemma's negation falsifies a clause."""
    true, before = {-literal for literal in lemma}, -1
    while before < len(true):
        before = len(true)
        METER.get()(len(clauses))
        for possible in ({x for x in clause if -x not in true} for clause in clauses):
            if not possible:
                return True
            true |= possible if len(possible) == 1 else set()
    return False
