"""IDENTIFY with a short formula.

Each factor conditions only on its district and that district's parents. Sums lose the factors that
add up to 1, and quotients lose what cancels. These rewrites hold on positive distributions, and
leave every factor of a product bounded, so the formula is right wherever it is defined.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from posverify.derive.plan import Plan, Stage
from posverify.graphs.groups import connected_groups
from posverify.language import terms as t


class _Factor(NamedTuple):
    """A distribution over `heads`. With no `formula`, it is P(heads | the rest of `free`)."""

    heads: tuple[str, ...]
    free: frozenset[str]
    formula: t.Formula | None = None
    #: Whether it also equals P(head | every predecessor).
    markov: bool = False


def reduced_formula(plan: Plan, outcomes: Collection[str]) -> t.Formula:
    """The plan's joint effect, given those of its outcomes that are not listed."""
    return with_free_symbols(plan, outcomes)[0]


def with_free_symbols(plan: Plan, outcomes: Collection[str]) -> tuple[t.Formula, list[t.Symbol]]:
    """The same, and what is free in it, which is known here at no cost."""
    writer = _FormulaWriter(plan)
    factors = [factor for stage in plan.targets for factor in writer.c_factor(stage)]
    factors.sort(key=writer.place)
    given = set(plan.outcomes).difference(outcomes)
    whole = writer.conditional(factors, plan.sort(outcomes), given)
    return writer.write(whole), list(map(t.Symbol, whole.free))


class _FormulaWriter:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._kernels: dict[Stage, list[_Factor]] = {}
        self._symbol = {node: t.Symbol(node) for node in plan.ancestors}.__getitem__
        self._position = plan.position.__getitem__
        stages = plan.stages()
        sources = {stage.source for stage in stages}
        for stage in stages:
            if stage in sources:
                self._kernels[stage] = self._find_kernels(stage)

    def place(self, factor: _Factor) -> int:
        return self.plan.position[factor.heads[-1]]

    def c_factor(self, stage: Stage) -> list[_Factor]:
        if stage.source and stage.nodes == stage.within:
            return self.marginal(self._kernels[stage.source], set(stage.nodes))
        return self._find_kernels(stage)

    def _find_kernels(self, stage: Stage) -> list[_Factor]:
        """Q[stage] as one conditional for each node."""
        if len(stage.nodes) == 1 and not stage.source:
            free = frozenset(stage.nodes + self.plan.graph.parents[stage.nodes[0]])
            return [_Factor(stage.nodes, free, None, True)]
        blankets = self.plan.blankets(stage)
        if not stage.source:
            return [_Factor((v,), frozenset((v, *d, *p)), markov=True) for v, d, p in blankets]
        source, inside = self._kernels[stage.source], set(stage.source.nodes)
        return [self.conditional(source, (v,), (d | p) & inside) for v, d, p in blankets]

    def conditional(
        self, factors: list[_Factor], heads: tuple[str, ...], given: set[str]
    ) -> _Factor:
        top = self.marginal(factors, given.union(heads))
        bottom = self.marginal(factors, given) if given else []
        if bottom:
            shared = set(top).intersection(bottom)
            top, bottom = ([f for f in side if f not in shared] for side in (top, bottom))
        top, bottom = self._chain(top), self._chain(bottom)
        if len(top) == 1 and not bottom and top[0].heads == heads:
            return _Factor(heads, top[0].free, top[0].formula)
        formula = self._product(top)
        free = frozenset().union(*[factor.free for factor in top + bottom])
        return _Factor(
            heads, free, t.Quotient(formula, self._product(bottom)) if bottom else formula
        )

    def marginal(self, factors: list[_Factor], kept: set[str]) -> list[_Factor]:
        """Sum out the heads that are not kept. Each sum reaches only the factors that it must."""
        self.plan.spend(sum([len(factor.free) for factor in factors]))
        summed = {head for factor in factors for head in factor.heads} - kept
        if not summed:
            return factors
        factors = _without_barren(factors, summed)
        found = []
        for group in _groups(factors, summed):
            if len(group) == 1 and summed.isdisjoint(group[0].free):
                found.append(group[0])
            else:
                found.append(self._sum(group, summed))
        return found

    def _sum(self, factors: list[_Factor], summed: set[str]) -> _Factor:
        joined = self._chain(self._gather(factors))
        factors = _without_barren(joined, summed)
        free = frozenset().union(*[factor.free for factor in factors])
        if len(factors) == 1 and summed.isdisjoint(free):
            return factors[0]
        heads = self.plan.sort([h for factor in factors for h in factor.heads if h not in summed])
        over = map(self._symbol, self.plan.sort(free & summed))
        formula = t.sum_over(over, self._product(factors))
        return _Factor(heads, free - summed, formula)

    def _gather(self, factors: list[_Factor]) -> list[_Factor]:
        """Join the observational factors that depend only on each other into one marginal."""
        closed: set[str] = set()
        rest = []
        for factor in factors:
            if factor.markov and len(factor.free - closed) == 1:
                closed.update(factor.heads)
            else:
                rest.append(factor)
        return [_Factor(self.plan.sort(closed), frozenset(closed)), *rest] if closed else rest

    def _chain(self, factors: list[_Factor]) -> list[_Factor]:
        """Write P(b | a, c) * P(a | c) as P(a, b | c)."""
        merged: list[_Factor] = []
        joints: dict[frozenset[str], int] = {}
        for factor in factors:
            if factor.formula is not None:
                merged.append(factor)
                continue
            index = joints.pop(factor.free.difference(factor.heads), len(merged))
            if index < len(merged):
                merged[index] = _Factor(merged[index].heads + factor.heads, factor.free)
            else:
                merged.append(factor)
            joints[factor.free] = index
        return merged

    def _product(self, factors: Sequence[_Factor]) -> t.Formula:
        parts: list[t.Formula] = []
        for formula in map(self.write, reversed(factors)):
            parts += formula.factors if type(formula) is t.Product else (formula,)
        return t.product(parts)

    def write(self, factor: _Factor) -> t.Formula:
        heads, free, formula, _ = factor
        if formula is not None:
            return formula
        symbol, position = self._symbol, self._position
        return t.Prob(
            map(symbol, sorted(heads, key=position, reverse=True) if len(heads) > 1 else heads),
            map(symbol, sorted(free.difference(heads), key=position, reverse=True)),
        )


def _without_barren(factors: list[_Factor], summed: set[str]) -> list[_Factor]:
    """Sum out, where that takes no `Sum`, the heads that no other factor reads."""
    unread = {head for factor in factors for head in factor.heads if head in summed}
    for heads, free, _, _ in factors:
        unread -= free.difference(heads)
    if not unread:
        return factors
    uses: dict[str, int] = {}
    for factor in factors:
        for node in factor.free & summed:
            uses[node] = uses.get(node, 0) + 1
    kept = []
    for factor in reversed(factors):
        barren = {head for head in factor.heads if uses.get(head) == 1}
        if len(barren) == len(factor.heads):
            for node in factor.free & summed:
                uses[node] -= 1
        elif barren and factor.formula is None:
            heads = tuple(head for head in factor.heads if head not in barren)
            kept.append(_Factor(heads, factor.free - barren))
        else:
            kept.append(factor)
    return kept[::-1]


def _groups(factors: list[_Factor], summed: set[str]) -> list[list[_Factor]]:
    """The factors, split into groups that share no summed variable."""
    if len(factors) == 1:
        return [factors]
    groups = connected_groups([factor.free & summed for factor in factors])
    return [[factors[index] for index in group] for group in groups]
