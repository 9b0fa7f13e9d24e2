"""Which cells of c-factors are positive: one Boolean for each, at given sizes.

Every model of the graph gives a solution, whatever its latents. Not every solution has a model.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from math import prod

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import COMPARE, settings
from posverify.language.query import Domains
from posverify.smt.normal import has_difference, normal_form
from posverify.smt.problem import Problem
from posverify.smt.support import Grounding, Scope, cost

#: A set of nodes, and the values of those and their parents.
FactorCell = tuple[tuple[str, ...], tuple[str, ...]]


class FactorCells(Grounding):
    """`domains` covers a set of nodes that holds its own ancestors."""

    def __init__(
        self, graph: Graph, goal: t.Condition, domains: Domains, deadline: Deadline
    ) -> None:
        super().__init__(Problem(goal, None, domains, domains), domains, deadline)
        self.graph, sizes = graph, self.problem.sizes(1)
        sets = list(map(graph.sort, graph.connected_subsets(domains, limits.ENCODED_FACTOR_CELLS)))
        cells = sum(prod(map(sizes.__getitem__, graph.with_parents(nodes))) for nodes in sets)
        if (
            cells > limits.ENCODED_FACTOR_CELLS
            or cost(self.problem, sizes, None) > limits.ENCODING_STEPS
        ):
            raise TooLarge("the c-factors have too many cells to list")
        self._parts: dict[FactorCell, list[FactorCell]] = {}
        self.literals = {
            (nodes, values): self.circuit.input()
            for nodes in sets
            for values in product(*[domains[name] for name in graph.with_parents(nodes)])
        }
        #: Q[S - v] is at least Q[S]. The excess is at most the sum, over v's other values, of
        #: Q[S less v's children]. Each entry holds those cells, and whether the bound is met.
        self.steps = list(self._steps())
        for cell, rest, others, _ in self.steps:
            self.circuit.require(-self.literals[cell], self.literal_of(rest))
            self.circuit.require(-self.literal_of(rest), *map(self.literal_of, [cell, *others]))

    def _steps(self) -> Iterator[tuple[FactorCell, FactorCell, list[FactorCell], bool]]:
        for cell in self.literals:
            self.deadline.check()
            nodes, at = set(cell[0]), self.values_of(cell)
            for name in cell[0]:
                fewer = nodes.difference(self.graph.children[name])
                values = (value for value in self.domains[name] if value != at[name])
                others = [self.cell(fewer, at | {name: value}) for value in values]
                yield cell, self.cell(nodes - {name}, at), others, fewer == nodes

    def values_of(self, cell: FactorCell) -> dict[str, str]:
        return dict(zip(self.graph.with_parents(cell[0]), cell[1], strict=True))

    def cell(self, nodes: Iterable[str], at: Mapping[str, str]) -> FactorCell:
        ordered = self.graph.sort(nodes)
        return ordered, tuple([at[name] for name in self.graph.with_parents(ordered)])

    def parts(self, cell: FactorCell) -> list[FactorCell]:
        """The cells of its districts, whose product it is (Lemma 5.1)."""
        if cell not in self._parts:
            at = self.values_of(cell)
            self._parts[cell] = [self.cell(nodes, at) for nodes in self.graph.districts(cell[0])]
        return self._parts[cell]

    def literal_of(self, cell: FactorCell) -> int:
        return self.literals.get(cell) or self.circuit.every(map(self.literal_of, self.parts(cell)))

    def terms(
        self, event: Iterable[t.Term], do: tuple[t.Term, ...], scope: Scope
    ) -> list[FactorCell]:
        """Eq. 9: the cells whose sum is P(event | do)."""
        if not (setting := self._setting([*event, *do], scope)):
            return []
        at, treated = dict(zip(*setting, strict=True)), {term.name for term in do}
        nodes = self.graph.ancestors(at.keys() - treated, self.domains.keys() - treated)
        self.deadline.check()
        hidden = settings(map(t.Symbol, nodes - at.keys()), self.domains)
        return [self.cell(nodes, at | {s.name: v for s, v in more.items()}) for more in hidden]

    def _positive(self, event: Iterable[t.Term], scope: Scope) -> int:
        return self.circuit.some(map(self.literal_of, self.terms(event, (), scope)))

    def _threshold(self, node: t.Comparison, scope: Scope) -> int:
        """It is left open, unless the formula is zero or undefined."""
        if has_difference(node.formula):
            return self.circuit.input()
        signs = (normal_form(t.Comparison(node.formula, sign)) for sign in ("=", ">"))
        zero, positive = (self.literal(sign, scope) for sign in signs)
        at_zero = [zero] if COMPARE[node.operator](0, node.number) else []
        return self.circuit.some([*at_zero, self.circuit.every([positive, self.circuit.input()])])
