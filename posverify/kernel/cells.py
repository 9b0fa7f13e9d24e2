"""Derivations cell by cell: what a support shows about single cells of c-factors.

Each step names an equation that holds in every model, and draws from it the sign or the value of
one cell. No cell is negative. The effect is then a polynomial in the cells that stay unknown.
"""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from . import METER, Json, require
from .language import Names
from .models import Source, Values
from .trees import Tree, is_zero, restrict, sum_product, total, tree_of

#: A district's members, and the values of those and their parents.
Cell = tuple[tuple[str, ...], tuple[str, ...]]


class Polynomial(dict[tuple[Any, ...], Any]):
    """The coefficient of each product of unknown cells. A constant one is a plain number."""

    def __add__(self, other: Any) -> Any:
        return polynomial([*self.items(), *terms_of(other)])

    def __mul__(self, other: Any) -> Any:
        return polynomial((u + v, a * b) for u, a in self.items() for v, b in terms_of(other))

    __radd__, __rmul__ = __add__, __mul__


def terms_of(value: Any) -> list[tuple[tuple[Any, ...], Any]]:
    return list(value.items()) if isinstance(value, Polynomial) else [((), value)] * (value != 0)


def polynomial(terms: Iterable[tuple[Iterable[Any], Any]]) -> Any:
    sums = Counter[Any]()
    for unknowns, coefficient in terms:
        METER.get()(1)
        sums[tuple(sorted(unknowns))] += coefficient
    kept = Polynomial({unknowns: value for unknowns, value in sums.items() if value})
    return kept if any(kept) else sums[()]


def share(part: Any, rest: Any) -> Any:
    """The number that part / (part + rest) always is, or `None` if it depends on an unknown."""
    above, below = dict(terms_of(part)), dict(terms_of(part + rest))
    ratios = {Fraction(above.get(unknowns, 0), value) for unknowns, value in below.items()}
    return ratios.pop() if len(ratios) == 1 and above.keys() <= below.keys() else None


class Derivation:
    def __init__(self, data: Source, steps: Json) -> None:
        self.data, self.graph = data, data.graph
        self.positive: dict[Cell, bool] = {}
        self.values: dict[Cell, Any] = {}
        for step in steps:
            (cell,), shows = self.cells(step["cell"], step["at"]), step["shows"]
            if shows == "value":
                left = dict(terms_of(self.known(self.equation(step))))
                require(slope := left.pop((cell,), 0), "a step does not fix the value of its cell")
                self.values[cell] = polynomial(left.items()) * Fraction(-1, slope)
                continue
            self.positive[cell] = shows == "zero"  # Suppose the opposite.
            absurd = self.refuted(step) if step["rule"] == "refutation" else self.absurd(step)
            require(
                absurd or (shows, self.values.get(cell)) == ("zero", 0),
                "a step does not fix the sign of its cell",
            )
            self.positive[cell] = shows != "zero"
            self.values |= {cell: 0} if shows == "zero" else {}

    def cells(self, members: Iterable[str], at: Values) -> list[Cell]:
        """The cells whose product is Q[members] at these values (Lemma 5.1)."""
        self.data.at(at)
        return [
            (tuple(sorted(part)), tuple(at[n] for n in sorted(self.graph.with_parents(part))))
            for part in self.graph.districts(members)
        ]

    def equation(self, step: Json) -> Any:
        """A polynomial that is 0 in every model, from a set S, a member v, and their values."""
        graph, members, name, at = self.graph, frozenset(step["members"]), step["v"], step["at"]
        require(name in members, "a step is about a node outside its set")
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
        return polynomial([(rest, -1), (whole, 1), ([((), ())], 1)])

    def known(self, value: Any) -> Any:
        """A polynomial, with the values found so far put in."""
        unknown = {c: Polynomial({(c,): 1}) for cells, _ in terms_of(value) for c in cells}
        return sum(
            a * prod(self.values.get(c, unknown[c]) for c in cs) for cs, a in terms_of(value)
        )

    def absurd(self, step: Json) -> bool:
        """Whether the equation's terms that may not be 0 have one sign, and one is surely not 0."""
        signs = [
            (a > 0, [*map(self.positive.get, cells)]) for cells, a in terms_of(self.equation(step))
        ]
        sides = {side for side, factors in signs if False not in factors}
        return len(sides) == 1 and any(all(factors) for _, factors in signs)

    def refuted(self, step: Json) -> bool:
        """A SAT solver's proof that no mechanisms give these cells their signs.

        An atom says that a node can take a value, given its parents and its latents. The n-th
        premise, if it is a positive cell, names n the value of each latent that produces it.
        """
        causes, atoms, clauses = self.graph.hidden_causes(step["members"]), dict[Any, int](), []

        def atom(name: str, at: Values, latents: Any) -> int:
            hidden = [u for u, fed in zip(latents, causes, strict=True) if name in fed]
            key = (self.cells([name], at)[0], *hidden)
            return atoms.setdefault(key, len(atoms) + 1)

        for place, (kind, members, at, latents) in enumerate(step["premises"]):
            require(set(members) <= set(step["members"]), "a premise is about another district")
            signs = [self.positive.get(cell) for cell in self.cells(members, at)]
            if kind == "positive":
                require(all(signs), "a premise calls a cell positive that may not be")
                clauses += [[atom(name, at, [place] * len(causes))] for name in members]
            elif kind == "zero":
                require(False in signs, "a premise calls a cell zero that may not be")
                clauses.append([-atom(name, at, latents) for name in members])
            else:  # A node always takes some value.
                (name,) = members
                clauses.append(
                    [atom(name, at | {name: x}, latents) for x in self.data.domains[name]]
                )
        for lemma in [*step["lemmas"], list[int]()]:
            if not _conflicts(clauses, {-literal for literal in lemma}):
                return False
            clauses.append(lemma)
        return True

    def is_positive(self, event: Json, at: Values) -> bool:
        """Whether the term of Eq. 9 at these values is positive."""
        above = self.graph.ancestors(event["outcome"], event["do"])
        return all(map(self.positive.get, self.cells(above, at | event["do"] | event["outcome"])))

    def expanded(self, districts: list[Names], fixed: Values, free: Json) -> Tree:
        """The product of these c-factors, summed over all but the fixed and the free variables."""
        trees, summed = [], set()
        for members in districts:
            names = sorted(self.graph.with_parents(members) - fixed.keys())
            settings = product(*[self.data.domains[name] for name in names])
            cells = {
                x: self.cells(members, {**fixed, **dict(zip(names, x, strict=True))})
                for x in settings
            }
            leaves = {x: self.known(polynomial([(cells[x], 1)])) for x in cells}
            trees.append(tree_of([self.data.variables[name] for name in names], leaves))
            summed |= {self.data.variables[name] for name in names if name not in free}
        return sum_product(trees, summed)

    def effect(self, cell: Json, evidence: Json) -> Any:
        """The value of an effect whose conditioning event is possible."""
        outcome, given, do = (cell[part] for part in ("outcome", "given", "do"))
        districts = self.graph.tied_districts(*map(frozenset, (outcome, given, do)))
        masses = self.expanded(districts, given | do, outcome)
        for step in evidence["collect"]:  # Take a multiple of 0 away from one outcome's mass.
            equation = self.known(self.equation(step))
            times = [c for members, at in step["times"] for c in self.cells(members, at)]
            term = tuple(sorted(times + self.cells(step["members"], step["at"])))
            mass = dict(terms_of(restrict(masses, self.data.at(step["outcome"]))))
            change = polynomial([(times, -mass.get(term, 0))]) * equation
            masses = total([masses, sum_product([self.data.event(step["outcome"]), change])])
        own = restrict(masses, self.data.at(outcome))
        rest = sum_product([masses, is_zero(self.data.event(outcome))], self.data.at(outcome))
        if evidence["as"] == "share":
            return share(own, rest)
        require(not given, "a conditional effect is a share")
        return share(own, 1 + -1 * own) if evidence["as"] == "sum" else share(1 + -1 * rest, rest)


def _conflicts(clauses: list[list[int]], true: set[int]) -> bool:
    """Whether unit propagation from these literals falsifies a clause."""
    before = -1
    while before < len(true):
        before = len(true)
        METER.get()(len(clauses) // 8)
        for clause in clauses:
            if len(possible := {literal for literal in clause if -literal not in true}) == 1:
                true |= possible
            elif not possible:
                return True
    return False
