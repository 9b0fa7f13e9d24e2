"""What a condition licenses by making variables functions of others (Chen and Darwiche, 2024).

Suppose that V = f(S) in everyone, both as observed and under the intervention. Then V's mechanism
may as well be f, and a child of V may read S and work V out. Neither changes the observations or
the effect, so a formula that is right in the graph so rewired is right in the given one.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, permutations, product
from typing import NamedTuple

from posverify.deadline import Deadline
from posverify.derive.sufficient import by_c_factors
from posverify.errors import listing
from posverify.graphs.graph import Graph, reachable
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.query import Domains, Query
from posverify.language.split import split
from posverify.language.walk import variables_of, with_probabilities
from posverify.smt.problem import without
from posverify.smt.search import Search

MAX_DEPENDENCIES, MAX_REWIRINGS = 24, 200


class Dependency(NamedTuple):
    """As observed, the variable is a function of its `sources`."""

    variable: str
    sources: tuple[str, ...]

    @property
    def condition(self) -> t.Condition:
        own, sources = [t.Symbol(self.variable)], list(map(t.Symbol, self.sources))
        certain = t.Exists(own, t.Comparison(t.Prob(own, sources), "=", 1))
        return t.for_all(sources, _if_possible(sources, certain))

    def __str__(self) -> str:
        what = f"a function of {listing(self.sources)}" if self.sources else "constant"
        return f"{self.variable} is {what}"


def _if_possible(event: Sequence[t.Term], claim: t.Condition) -> t.Condition:
    return t.Or((t.Comparison(t.Prob(event), "="), claim)) if event else claim


class Determinism:
    """The solver proves each fact from the `premise`, whose free symbols keep their values."""

    def __init__(
        self, graph: Graph, query: Query, premise: t.Condition, domains: Domains, deadline: Deadline
    ) -> None:
        self.graph, self.query, self.premise, self.domains = graph, query, premise, domains
        self.deadline = deadline
        #: Whether each claim tried was proved.
        self.claims: dict[t.Condition, bool] = {}

    def follows(self, claim: t.Condition) -> bool:
        if claim not in self.claims:
            gap = Search(without(self.premise, claim), self.graph, self.domains, self.deadline)
            self.claims[claim] = bool(gap.short_proof())
        return self.claims[claim]

    @cached_property
    def dependencies(self) -> list[Dependency]:
        """Of those that the premise spells out, then constants, then functions of the parents."""
        spelled = [
            Dependency(term.name, self.graph.sort({x.name for x in prob.given} - {term.name}))
            for node in t.postorder(self.premise)
            if isinstance(node, t.Comparison) and node.number == 1
            if isinstance(prob := node.formula, t.Prob)
            for term in prob.event
        ]
        single = [name for name, values in self.domains.items() if len(values) == 1]
        names = [*single, *(each.variable for each in spelled), *variables_of(self.premise)]
        guesses = [Dependency(v, s) for v in names for s in ((), self.graph.parents[v])]
        found: list[Dependency] = []
        chosen = islice(dict.fromkeys(spelled + guesses), MAX_DEPENDENCIES)
        for guess in sorted(chosen, key=lambda guess: len(guess.sources)):
            known = (set(each.sources) for each in found if each.variable == guess.variable)
            if not any(map(set(guess.sources).issuperset, known)) and self.follows(guess.condition):
                found.append(guess)
        return found

    def _persists(self, dependency: Dependency) -> bool:
        """Whether the intervention leads only to settings of its variables that are observed."""
        graph, query, names = self.graph, self.query, {dependency.variable, *dependency.sources}
        worlds = [x.name for term in query.do for x in getattr(term, "world", ())]
        if names.isdisjoint(graph.descendants([*query.treatments, *worlds])):
            return True
        if type(query) is not Query:
            return False
        rest = tuple(map(t.Symbol, graph.sort(names.difference(query.treatments))))
        seen = t.Comparison(t.Prob([*rest, *(x for x in query.do if x.name in names)]), ">")
        never = by_c_factors(graph, Query(rest, query.do), "=") if rest else ()
        return self.follows(t.for_all(rest, t.any_of([seen, *never])))

    def graphs(self) -> Iterator[Graph]:
        """Rewired graphs. Each has a model like any model that meets the premise."""
        usable = {d: self._persists(d) for d in self.dependencies}
        plans = (
            zip(order, choices, strict=True)
            for order in permutations(usable)
            for choices in product(range(4), repeat=len(usable))
        )
        seen = {self.graph}
        # The query reads the mechanism of a treatment only for its natural value.
        compiled = split(self.graph, self.query)
        replaced = set(self.query.treatments).difference(map(compiled.origin.get, compiled.parents))
        for plan in islice(plans, MAX_REWIRINGS):
            self.deadline.check()
            parents = {node: set(self.graph.parents[node]) for node in self.graph.nodes}
            unconfounded = set()
            for (name, sources), choice in plan:
                # Removing edges never hurts. Whether adding some helps depends on the formula.
                above = reachable(sources, parents.__getitem__)
                persists = usable[Dependency(name, sources)]
                acyclic = parents[name].issuperset(sources) or (choice & 1 and name not in above)
                if acyclic and (persists or name in replaced):
                    parents[name] = set(sources)
                    unconfounded.add(name)
                for child, own in parents.items() if persists else ():
                    if name in own and child not in above and (own >= {*sources} or choice & 2):
                        parents[child] = own.union(sources) - {name}
            directed = [(parent, child) for child, own in parents.items() for parent in own]
            bidirected = filter(unconfounded.isdisjoint, self.graph.bidirected)
            if (graph := Graph(directed, bidirected, parents)) not in seen:
                seen.add(graph)
                yield graph

    def with_interventions(self, formula: t.Formula) -> t.Formula:
        """The formula with `do(X)` wherever it reads only people who surely have that treatment.

        By consistency P(a | b) = P(a | do(x), b) if P(x | b) = 1, for a b that X cannot affect.
        """
        nodes = list(t.postorder(formula))
        if type(self.query) is not Query or any(isinstance(node, Bracket) for node in nodes):
            return formula
        bound = {symbol for node in nodes if isinstance(node, t.Sum) for symbol in node.symbols}

        def rewrite(node: t.Prob) -> t.Formula:
            do = [x for x in self.query.do if x not in bound and self._is_sure(x, node, bound)]
            event, given = ([x for x in side if x not in do] for side in (node.event, node.given))
            return t.Prob(event, given, do) if event else t.ONE

        return with_probabilities(formula, rewrite)

    def _is_sure(self, treatment: t.Term, prob: t.Prob, bound: set[t.Symbol]) -> bool:
        affected = self.graph.descendants([treatment.name])
        before = [term for term in prob.given or prob.event if term.name not in affected]
        claim = _if_possible(before, t.Comparison(t.Prob([treatment], before), "=", 1))
        alone = all(term == treatment for term in prob.terms if term.name == treatment.name)
        return alone and self.follows(t.for_all(sorted(bound & claim.free), claim))
