"""The support encoding: one Boolean for each cell, with every quantifier written out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from math import prod
from typing import Any, Generic, TypeVar

from posverify.deadline import Deadline
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.query import Domains
from posverify.language.walk import Steps, run
from posverify.smt.circuit import FALSE, TRUE, Circuit
from posverify.smt.normal import marginal_of, test_of
from posverify.smt.problem import Problem, Sizes
from posverify.smt.relations import Relations, relations_cost

T = TypeVar("T")
Cell = tuple[str, ...]
Names = tuple[str, ...]
Scope = dict[t.Symbol, str]


def cost(problem: Problem, sizes: Sizes, latent_size: int | None) -> int:
    """About how many steps it takes to write the encoding out."""
    steps, marginals = 0, {frozenset[str]()}
    for node in t.postorder(problem.goal):
        inner = node.free.union(node.symbols) if isinstance(node, t.Binder) else node.free
        steps += prod([sizes[symbol.name] for symbol in inner])
        if isinstance(node, t.Prob):
            marginals.add(frozenset([term.name for term in node.terms]))
    steps += prod(sizes.values()) * len(marginals)
    if problem.projection:
        steps += relations_cost(problem.projection, sizes, latent_size)
    return steps


class Instances(Generic[T]):
    """Walks a term with its sums and quantifiers written out, from below, each instance once.

    `combine` is given a node, the results of its parts and the scope. A comparison has no parts.
    """

    def __init__(
        self, combine: Callable[[Any, list[T], Scope], T], domains: Domains, deadline: Deadline
    ) -> None:
        self.combine, self.domains, self.deadline = combine, domains, deadline
        self._known: dict[tuple[t.Node, Cell], T] = {}

    def __call__(self, root: t.Node, scope: Scope) -> T:
        return run(self._visit(root, scope))

    def _visit(self, node: t.Node, scope: Scope) -> Steps[T]:
        key = (node, tuple([scope[symbol] for symbol in node.free]))
        if key not in self._known:
            parts = []
            if isinstance(node, t.Binder):
                for values in product(*[self.domains[symbol.name] for symbol in node.symbols]):
                    self.deadline.check()
                    inner = scope | dict(zip(node.symbols, values, strict=True))
                    parts.append((yield self._visit(node.body, inner)))
            elif not isinstance(node, t.Comparison | Bracket):
                for child in node.children:
                    parts.append((yield self._visit(child, scope)))
            self._known[key] = self.combine(node, parts, scope)
        return self._known[key]


class Grounding(ABC):
    """Writes conditions as a circuit at given sizes. A subclass says when an event is possible."""

    def __init__(self, problem: Problem, domains: Domains, deadline: Deadline) -> None:
        self.problem, self.domains, self.deadline = problem, domains, deadline
        self.circuit = Circuit()
        #: The literal of a condition in normal form, in a scope.
        self.literal = Instances(self._literal, domains, deadline)

    def free_values(self, symbols: Iterable[t.Symbol]) -> list[Scope]:
        """Values that the goal does not name are alike, so each symbol tries only one new one."""
        scopes: list[Scope] = [{}]
        for symbol in sorted(symbols):
            domain, named = self.domains[symbol.name], self.problem.named.get(symbol.name, ())
            named, following = domain if symbol.name in self.problem.tested else named, []
            for scope in scopes:
                self.deadline.check()
                old = {*named, *(v for other, v in scope.items() if other.name == symbol.name)}
                new = next((value for value in domain if value not in old), None)
                following += [scope | {symbol: v} for v in domain if v in old or v == new]
            scopes = following
        return scopes

    def _literal(self, node: t.Node, parts: list[int], scope: Scope) -> int:
        if isinstance(node, t.Truth):
            return TRUE if node.value else FALSE
        if isinstance(node, t.Not):
            return -parts[0]
        if not isinstance(node, t.Comparison):
            join = self.circuit.every if isinstance(node, t.And | t.Forall) else self.circuit.some
            return join(parts)
        if marginal := marginal_of(node):
            return self._positive(marginal.event, scope)
        if test := test_of(node):
            return TRUE if test.at(scope) else FALSE
        return self._threshold(node, scope)

    def _setting(self, event: Iterable[t.Term], scope: Scope) -> tuple[Names, Cell] | None:
        """An event's variables and their values, or `None` if it gives one variable two."""
        at: dict[str, str] = {}
        for term in event:
            value = term.value if isinstance(term, t.Fixed) else scope[term]
            if at.setdefault(term.name, value) != value:
                return None
        names = tuple([name for name in self.domains if name in at])
        return names, tuple([at[name] for name in names])

    @abstractmethod
    def _positive(self, event: Iterable[t.Term], scope: Scope) -> int: ...

    def _threshold(self, node: t.Comparison, scope: Scope) -> int:
        raise AssertionError(f"{node} is not a statement about the support")


class Support(Grounding):
    """With a graph, each latent has `latent_size` values, or for `None` as many as can matter."""

    def __init__(
        self, problem: Problem, domains: Domains, latent_size: int | None, deadline: Deadline
    ) -> None:
        super().__init__(problem, domains, deadline)
        circuit, self.relations = self.circuit, None
        cells = product(*domains.values())
        if problem.projection:
            self.relations = Relations(problem.projection, domains, latent_size, circuit, deadline)
            self.cells = {cell: self.relations.possible(cell) for cell in cells}
        else:
            self.cells = {cell: circuit.input() for cell in cells}
            circuit.require(*self.cells.values())
        self._possible = self._marginals()
        #: The values of the free symbols, at one of which the goal must hold.
        self.scopes = self.free_values(problem.goal.free)
        circuit.require(*[self.literal(problem.goal, scope) for scope in self.scopes])

    @property
    def script(self) -> str:
        return "\n".join(["(set-logic QF_UF)", *self.circuit.lines(), "(check-sat)", ""])

    def _grouped(self, items: Mapping[Cell, T], wide: Names, names: Names) -> dict[Cell, list[T]]:
        """Entries for the settings of `wide`, gathered by the setting of `names` in each."""
        self.deadline.check()
        places = [wide.index(name) for name in names]
        groups: dict[Cell, list[T]] = {}
        for cell, item in items.items():
            groups.setdefault(tuple([cell[place] for place in places]), []).append(item)
        return groups

    def _marginals(self) -> dict[Names, dict[Cell, int]]:
        """Each is built on the narrowest that contains it, which shortens the solver's proofs."""
        events = map(marginal_of, t.postorder(self.problem.goal))
        wanted = {frozenset([term.name for term in event.terms]) for event in events if event}
        ordered = [tuple([name for name in self.domains if name in names]) for names in wanted]
        found = {tuple(self.domains): self.cells}
        for names in sorted(ordered, key=lambda names: (-len(names), names)):
            wide = next(other for other in reversed(found) if set(names).issubset(other))
            groups = self._grouped(found[wide], wide, names)
            found[names] = {cell: self.circuit.some(parts) for cell, parts in groups.items()}
        return found

    def _positive(self, event: Iterable[t.Term], scope: Scope) -> int:
        setting = self._setting(event, scope)
        return self._possible[setting[0]][setting[1]] if setting else FALSE
