"""Derivations cell by cell: what a support shows about single cells of c-factors.

Each step names an equation that holds in every model, and draws from it the sign or the value of
one cell. No cell is negative. The effect is then a polynomial in the cells that stay unknown.
A value is solved for in one term alone, since two could cancel in all but a sample's misfit.
"""

from fractions import Fraction
from math import prod

from . import METER, Json, Value, paired, require
from .language import Question, Worlds
from .models import Source, Values
from .trees import Polynomial, is_zero, polynomial, restrict, sum_product, terms_of, total, tree_of

#: A district's members, and the values of those and their parents.
Cell = tuple[tuple[str, ...], tuple[str, ...]]


class Derivation:
    def __init__(self, data: Source, steps: Json) -> None:
        self.data, self.graph = data, data.graph
        self.positive, self.values = dict[Cell, bool](), dict[Cell, Value]()
        for step in steps:
            (cell,), zero = self.cells(step["cell"], step["at"]), step["shows"] == "zero"
            if step["shows"] == "value":
                terms = [self.known(Polynomial([x])) for x in terms_of(self.equation(step)).items()]
                slopes = [slope for term in terms if (slope := terms_of(term).get((cell,)))]
                require(len(slopes) == 1, "a step does not fix the value of its cell")
                self.values[cell] = sum(terms) * Fraction(-1, slopes[0]) + Polynomial({(cell,): 1})
                continue
            if not (zero and self.values.get(cell) == 0):
                self.positive[cell] = zero  # Suppose the opposite.
                absurd = self.refuted(step) if step["rule"] == "refutation" else self.absurd(step)
                require(absurd, "a step does not fix the sign of its cell")
            self.positive[cell] = not zero
            self.values |= {cell: 0} if zero else {}

    def cells(self, members: Value, at: Values) -> list[Cell]:
        """The cells whose product is Q[members] at these values (Lemma 5.1)."""
        self.data.at(at)
        reads = {d: sorted(self.graph.with_parents(d)) for d in self.graph.districts(members)}
        return [(tuple(sorted(d)), tuple(at[name] for name in reads[d])) for d in reads]

    def equation(self, step: Json) -> Value:
        """A polynomial that is 0 in every model, from a set S, a member v, and their values."""
        graph, members, name, at = self.graph, {*step["members"], step["v"]}, step["v"], step["at"]
        whole, rest = self.cells(members, at), self.cells(members - {name}, at)
        others = [at | {name: value} for value in self.data.domains[name] if value != at[name]]
        if step["rule"] == "Theorem 5.1":  # Q[S] = Q[S - v] P(v | the rest of S, their parents).
            above = graph.ancestors(members)
            last = members in graph.districts(above) and graph.is_last(name, above)
            require(last, "a step applies Theorem 5.1 to a set or a node that it does not fit")
            context = [(other, at[other]) for other in graph.with_parents(members) - {name}]
            chances = self.data.chance(context), self.data.chance([*context, (name, at[name])])
            return polynomial([(whole, chances[0]), (rest, -chances[1])])
        if step["rule"] == "sum":  # Q[S - v] is the sum of Q[S] over v, if v has no child in S.
            require(graph.is_last(name, members), "a step sums over a node that has a child")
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

    def c_factor(self, own: list[tuple[str, Values]]) -> Value:
        values = {name: value for _, at in own for name, value in at.items()}
        return self.known(polynomial([(self.cells(dict(own), values), 1)]))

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
                clauses += [[atom(name, at | {name: v}, latents) for v in self.data.domains[name]]]
        lemmas: Json = [*step["lemmas"], []]
        return all(self.follows(lemma, clauses + lemmas[:n]) for n, lemma in enumerate(lemmas))

    def follows(self, lemma: list[int], clauses: list[list[int]]) -> bool:
        """Whether unit propagation from the lemma's negation falsifies a clause."""
        true, before = {-literal for literal in lemma}, -1
        while before < (before := len(true)):
            METER.get()(len(clauses))
            for possible in ({x for x in clause if -x not in true} for clause in clauses):
                if not possible:
                    return True
                true |= possible if len(possible) == 1 else set()
        return False

    def effect(self, cell: Question, evidence: Json) -> Fraction:
        """An effect, as its outcome's share of the mass (Eq. 9). With no condition, that is 1."""
        at, free = self.data.at(dict(cell.outcome)), {(n, 0) for n, _ in cell.outcome}
        worlds = Worlds(self.graph, (cell.given | free, cell.do))
        trees = self.data.expansion(worlds, parts := cell.tied_districts(self.graph), self.c_factor)
        summed = {(name, 0) for members in parts for name in members} & worlds.symbols - free
        masses = self.data.summed(worlds, trees, summed)
        for step in [x | {"rule": "sum"} for x in evidence["collect"]]:  # A sum for its terms.
            times = [c for members, values in step["times"] for c in self.cells(members, values)]
            term = tuple(sorted(times + self.cells({*step["members"], step["v"]}, step["at"])))
            factor = terms_of(restrict(masses, place := self.data.at(step["outcome"]))).get(term, 0)
            change = polynomial([(times, -factor)]) * self.known(self.equation(step))
            masses = total([masses, tree_of([*place], {tuple(place.values()): change})])
        own = restrict(masses, at)
        rest = sum_product([masses, is_zero(self.data.event(cell.outcome))], at)
        ways = {} if cell.given else {"sum": (own, 1), "complement": (1 + -1 * rest, 1)}
        top, bottom = map(terms_of, ways.get(evidence["as"], (own, own + rest)))
        ratios = {Fraction(top.get(term, 0), bottom[term]) for term in bottom}
        require(len(ratios) == 1 and top.keys() <= bottom.keys(), "the effect rests on an unknown")
        return ratios.pop()
