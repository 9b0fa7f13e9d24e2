"""What a support reveals about each cell of each c-factor, in every order at once.

Q[S] at a cell is the chance that each member of S takes its value when its parents are set to
theirs. A cell can be known to be zero, known to be positive, known by a formula, or none of these.
Facts spread by the rules in `District` until nothing new follows. Every rule reads only the
support, so what is derived holds in every model that has it. Each leaves a step for the kernel.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import prod

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.decide.steps import CellStep, Equation, Index, Members
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.models.table import Array, Table
from posverify.models.tensors import spread

Recipe = Callable[[Index], t.Formula]


@dataclass
class Marks:
    """Boolean arrays over a district's axes, with length 1 where the factor does not vary."""

    zero: Array
    positive: Array
    #: Zero, or given by a formula.
    known: Array


def times(*factors: t.Formula) -> t.Formula:
    """A flat product with no factor of 1. For formulas that are surely defined."""
    flat = [part for f in factors for part in (f.factors if isinstance(f, t.Product) else (f,))]
    return t.ZERO if t.ZERO in flat else t.product(part for part in flat if part is not t.ONE)


def plus(*terms: t.Formula) -> t.Formula:
    return t.add(term for term in terms if term is not t.ZERO)


def minus(whole: t.Formula, part: t.Formula) -> t.Formula:
    return whole if part is t.ZERO else t.ZERO if part is whole else t.Difference(whole, part)


def over(top: t.Formula, bottom: t.Formula) -> t.Formula:
    """A quotient with common factors cancelled. For a denominator that is surely positive."""
    above, below = (list(f.factors) if isinstance(f, t.Product) else [f] for f in (top, bottom))
    for factor in [*below]:
        if factor in above:
            above.remove(factor)
            below.remove(factor)
    top, bottom = times(*above), times(*below)
    return top if bottom is t.ONE or top is t.ZERO else t.Quotient(top, bottom)


class District:
    """The c-factors of all the subsets of one district.

    If `impossible` is given, only the cells that it declares count as zeros of the support.
    """

    def __init__(
        self,
        graph: Graph,
        members: tuple[str, ...],
        table: Table,
        deadline: Deadline,
        impossible: Sequence[Mapping[str, str]] | None = None,
    ) -> None:
        self.graph, self.table, self.deadline, self.impossible = graph, table, deadline, impossible
        self.require_small(graph, members, table)
        self.axes = graph.with_parents(members)
        self._parts: dict[Members, list[Members]] = {}
        self._facts: dict[Members, Marks] = {}
        self._formulas: dict[tuple[Members, Index], t.Formula] = {}
        self.steps: list[CellStep] = []
        #: Whether the rules met a cell that is both zero and positive: no model has this support.
        self.contradicted = False
        cells = 0
        for subset in _connected_subsets(graph, members):
            scope = graph.with_parents(subset)
            shape = [len(table.domains[name]) if name in scope else 1 for name in self.axes]
            cells += prod(shape)
            if len(self._facts) >= limits.DISTRICT_SUBSETS or cells > 8 * limits.C_FACTOR_CELLS:
                raise TooLarge(f"the district of {members[0]} is too large to go cell by cell")
            self._facts[subset] = Marks(*(np.zeros(shape, dtype=bool) for _ in range(3)))
        for subset in self._facts:
            self._observe(subset)
        self._spread()

    @staticmethod
    def require_small(graph: Graph, members: tuple[str, ...], table: Table) -> None:
        """Refuse at once a district that would be refused later."""
        scope = graph.with_parents(graph.district(members))
        if (
            len(scope) > limits.C_FACTOR_VARIABLES
            or prod(len(table.domains[name]) for name in scope) > limits.C_FACTOR_CELLS
        ):
            raise TooLarge(f"the district of {members[0]} is too large to go cell by cell")

    def assume(self, subset: Members, at: Index, positive: bool) -> None:
        """Take in the sign of one cell, proved by other means."""
        where = np.zeros_like(self._facts[subset].zero)
        where[at] = True
        learn = self._learn_positive if positive else self._learn_zero
        learn(Equation("refutation", subset, min(subset)), subset, where)
        self._spread()

    def _spread(self) -> None:
        before = -1
        while before != len(self.steps):
            before = len(self.steps)
            for rule in (self._sum_out, self._consistency):
                for subset in reversed(self._facts):
                    for name in self.graph.sort(subset):
                        self.deadline.check()
                        rule(subset, name)

    def parts(self, subset: Members) -> list[Members]:
        """The districts of a subset. Q is their product (Lemma 5.1)."""
        if subset not in self._parts:
            self._parts[subset] = [frozenset(part) for part in self.graph.districts(subset)]
        return self._parts[subset]

    def facts(self, subset: Members) -> Marks:
        parts = [self._facts[part] for part in self.parts(subset)]
        if not parts:
            yes = np.ones((1,) * len(self.axes), dtype=bool)
            return Marks(~yes, yes, yes)
        return reduce(_product_facts, parts)

    def index(self, subset: Members, values: Mapping[str, int]) -> Index:
        """The cell of a connected subset's factor at these values."""
        shape = self._facts[subset].zero.shape
        return tuple([values[a] if n > 1 else 0 for a, n in zip(self.axes, shape, strict=True)])

    def cells(self, subset: Members, at: Index) -> list[tuple[Members, Index]]:
        """The cells whose product is Q[subset] at this setting."""
        return [(part, _within(at, self._facts[part].zero)) for part in self.parts(subset)]

    def values(self, at: Index) -> dict[str, str]:
        return {name: self.table.domains[name][i] for name, i in zip(self.axes, at, strict=True)}

    def formula(self, subset: Members, at: Index) -> t.Formula:
        """The formula of a known cell."""
        cells = self.cells(subset, at)
        if any(self._facts[part].zero[index] for part, index in cells):
            return t.ZERO
        return times(*(self._formulas[cell] for cell in cells))

    def _observe(self, subset: Members) -> None:
        """Theorem 5.1, one variable at a time: Q[S] = Q[S - v] * P(v | the rest of S, parents)."""
        ancestors = self.graph.ancestors(subset)
        if self.graph.district(subset, ancestors) != subset:
            return
        scope = self.graph.with_parents(subset)
        seen = np.zeros([len(self.table.domains[name]) for name in scope], dtype=bool)
        seen[tuple(self.table.columns(scope).T)] = True
        seen = spread(seen, scope, self.axes)
        zero = ~seen if self.impossible is None else self._declared(scope, seen.shape)
        for name in reversed(self.graph.sort(subset)):
            if ancestors.isdisjoint(self.graph.children[name]):
                axis, by = self.axes.index(name), Equation("Theorem 5.1", subset, name)
                context, choices = _anywhere_along(seen, axis), (~zero).sum(axis, keepdims=True)
                self._learn_positive(by, subset, seen)
                self._learn_zero(by, subset, context & zero)

                def recipe(at: Index, name: str = name, choices: Array = choices) -> t.Formula:
                    before = self.formula(subset - {name}, at)
                    if choices[_within(at, choices)] == 1:
                        return before
                    given = [self._term(other, at) for other in scope if other != name]
                    return times(before, t.Prob([self._term(name, at)], given))

                known = context & ~zero & self.facts(subset - {name}).known
                self._learn_formula(by, subset, known, recipe)

    def _declared(self, scope: tuple[str, ...], shape: tuple[int, ...]) -> Array:
        mask = np.zeros(shape, dtype=bool)
        for pattern in self.impossible or ():
            if pattern.keys() <= set(scope):
                codes = {name: self.table.domains[name].index(v) for name, v in pattern.items()}
                mask[tuple(codes.get(name, slice(None)) for name in self.axes)] = True
        return mask

    def _term(self, name: str, at: Index) -> t.Fixed:
        return t.Fixed(name, self.table.domains[name][at[self.axes.index(name)]])

    def _sum_out(self, subset: Members, name: str) -> None:
        """Q[S - v] is the sum of Q[S] over v, if v has no child in S. This works both ways."""
        if not subset.isdisjoint(self.graph.children[name]):
            return
        axis, rest, terms = self.axes.index(name), subset - {name}, self._facts[subset]
        by = Equation("sum", subset, name)

        def total(at: Index, but: int = -1) -> t.Formula:
            values = (v for v in range(terms.zero.shape[axis]) if v != but)
            return plus(*(self.formula(subset, (*at[:axis], v, *at[axis + 1 :])) for v in values))

        self._learn_positive(by, rest, terms.positive)
        self._learn_zero(by, rest, ~_anywhere_along(~terms.zero, axis))
        self._learn_formula(by, rest, ~_anywhere_along(~terms.known, axis), total)
        whole = self.facts(rest)
        self._learn_zero(by, subset, whole.zero)
        self._learn_positive(by, subset, whole.positive & _all_others(terms.zero, axis))
        self._learn_formula(
            by,
            subset,
            whole.known & _all_others(terms.known, axis),
            lambda at: minus(self.formula(rest, at), total(at, but=at[axis])),
        )

    def _consistency(self, subset: Members, name: str) -> None:
        """Q[S] <= Q[S - v], and they are equal where v could take no other value."""
        children = subset.intersection(self.graph.children[name])
        if not children:
            return
        rest, by = subset - {name}, Equation("consistency", subset, name)
        self._learn_positive(by, rest, self._facts[subset].positive)
        self._learn_zero(by, subset, self.facts(rest).zero)
        forced = _all_others(self.facts(subset - children).zero, self.axes.index(name))
        if forced.any():
            for source, target in ((subset, rest), (rest, subset)):
                facts, by = self.facts(source), Equation("forced", subset, name)
                self._learn_positive(by, target, forced & facts.positive)
                self._learn_zero(by, target, forced & facts.zero)
                self._learn_formula(by, target, forced & facts.known, partial(self.formula, source))

    def _learn_positive(self, by: Equation, subset: Members, where: Array) -> None:
        for part in self.parts(subset):
            facts = self._facts[part]
            new = _anywhere(where, facts.zero) & ~facts.positive
            self.contradicted |= bool((new & facts.zero).any())
            self._record(CellStep(by, "positive", part, new & ~facts.zero, where), facts.positive)

    def _learn_zero(self, by: Equation, subset: Members, where: Array) -> None:
        for part in self.parts(subset):
            facts, alone = self._facts[part], where & self.facts(subset - part).positive
            new = _anywhere(alone, facts.zero) & ~facts.zero
            self.contradicted |= bool((new & facts.positive).any())
            self._record(
                CellStep(by, "zero", part, new & ~facts.positive, alone), facts.zero, facts.known
            )

    def _learn_formula(self, by: Equation, subset: Members, where: Array, recipe: Recipe) -> None:
        """Each cell takes the first setting of the other variables that lets it divide."""
        for part in self.parts(subset):
            facts, others = self._facts[part], self.facts(subset - part)
            for found in np.argwhere(
                where & others.positive & others.known & ~facts.known
            ).tolist():
                at = tuple(found)
                index = _within(at, facts.known)
                if not facts.known[index]:
                    formula = over(recipe(at), self.formula(subset - part, at))
                    self._formulas[part, index], facts.known[index] = formula, True
                    self.steps.append(CellStep(by, "value", part, index, at))
                    if formula is t.ZERO:
                        self.contradicted |= bool(facts.positive[index])
                        facts.zero[index] = not facts.positive[index]
                        self.steps.append(CellStep(by, "zero", part, index, at))

    def _record(self, step: CellStep, *arrays: Array) -> None:
        if np.any(step.cells):
            # The masks of facts go on growing, so the step keeps a copy.
            self.steps.append(step._replace(where=np.array(step.where)))
            for array in arrays:
                array |= step.cells


def _product_facts(a: Marks, b: Marks) -> Marks:
    zero = a.zero | b.zero
    return Marks(zero, a.positive & b.positive, zero | (a.known & b.known))


def _within(at: Index, array: Array) -> Index:
    return tuple([i if n > 1 else 0 for i, n in zip(at, array.shape, strict=True)])


def _anywhere(mask: Array, like: Array) -> Array:
    """Where the mask holds for some value of the axes on which `like` does not vary."""
    axes = tuple([i for i, n in enumerate(like.shape) if n < mask.shape[i]])
    return np.asarray(mask.any(axis=axes, keepdims=True)) if axes else mask


def _anywhere_along(mask: Array, axis: int) -> Array:
    return np.asarray(mask.any(axis=axis, keepdims=True))


def _all_others(mask: Array, axis: int) -> Array:
    """Where the mask holds at every other place along the axis."""
    return np.asarray((~mask).sum(axis=axis, keepdims=True) == ~mask)


def _connected_subsets(graph: Graph, members: tuple[str, ...]) -> Iterator[Members]:
    """Smallest first, in a fixed order."""
    level = dict.fromkeys(frozenset([name]) for name in members)
    while level:
        yield from level
        level = dict.fromkeys(
            subset | {other}
            for subset in level
            for name in graph.sort(subset)
            for other in graph.siblings[name]
            if other not in subset
        )
