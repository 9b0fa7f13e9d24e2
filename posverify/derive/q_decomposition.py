"""Q-decomposition without strict positivity (Theorem 5.1), and IDENTIFY written with it.

Q[C] is the distribution of C when everything else is set by intervention. Each class below is a
quantity together with its expression in others, down to marginals of P(V).
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from posverify import limits
from posverify.derive.plan import Plan, Stage
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.signs import Operand, both, either, product_row, quotient_row, row
from posverify.language.walk import Steps, run

Symbols = tuple[t.Symbol, ...]
Anchor = tuple[int, int]


@dataclass(eq=False)
class Observed:
    """A marginal of P(V)."""

    symbols: Symbols
    formula: t.Formula = field(init=False)

    def __post_init__(self) -> None:
        self.formula = t.Prob(self.symbols)


@dataclass(eq=False)
class Summed:
    source: Quantity
    over: Symbols
    formula: t.Formula = field(init=False)

    def __post_init__(self) -> None:
        self.formula = t.Sum(self.over, self.source.formula)


@dataclass(eq=False)
class Ratio:
    """A quantity over one of its own marginals. With no `bottom`, that marginal is Q_0 = 1."""

    top: Quantity
    bottom: Quantity | None
    formula: t.Formula = field(init=False)

    def __post_init__(self) -> None:
        top, bottom = self.top, self.bottom
        if isinstance(top, Observed) and isinstance(bottom, Observed):
            self.formula = t.Prob(top.symbols[len(bottom.symbols) :], bottom.symbols)
        else:
            self.formula = t.Quotient(top.formula, bottom.formula) if bottom else top.formula


@dataclass(eq=False)
class Decomposed:
    """Q[nodes] by Theorem 5.1: one ratio Q_r / Q_(l-1) for each anchor (l, r) in `order`."""

    nodes: tuple[str, ...]
    order: tuple[str, ...]
    anchors: tuple[Anchor, ...]
    runs: list[Ratio]
    formula: t.Formula = field(init=False)

    def __post_init__(self) -> None:
        self.formula = t.product([ratio.formula for ratio in reversed(self.runs)])


@dataclass(eq=False)
class Joined:
    """The product of c-factors over districts (Lemma 5.1)."""

    factors: list[Decomposed]
    formula: t.Formula = field(init=False)

    def __post_init__(self) -> None:
        self.formula = t.product([factor.formula for factor in reversed(self.factors)])


Quantity = Observed | Summed | Ratio | Decomposed | Joined


def anchors_of(positions: Iterable[int]) -> tuple[Anchor, ...]:
    """The first and last of each run of consecutive positions, which come in increasing order."""
    runs: list[Anchor] = []
    for position in positions:
        first = runs.pop()[0] if runs and runs[-1][1] == position - 1 else position
        runs.append((first, position))
    return tuple(runs)


def checked_order(graph: Graph, order: object) -> tuple[str, ...]:
    """The user's topological order. It may leave out nodes that are no ancestors of the rest."""
    if not isinstance(order, list | tuple) or not all(isinstance(node, str) for node in order):
        raise InputError("the order must be a list of variable names")
    graph.require(order, "the order")
    seen: set[str] = set()
    for node in order:
        if node in seen:
            raise InputError(f"the order names {node} twice")
        if late := [parent for parent in graph.parents[node] if parent not in seen]:
            raise InputError(f"the order must put {listing(late)} before its child {node}")
        seen.add(node)
    return tuple(order)


class Decomposer:
    """Writes out the c-factors of a plan. `effect_only` promises that `factors` is not read."""

    def __init__(self, plan: Plan, effect_only: bool = False) -> None:
        self.plan = plan
        self._observed = tuple(map(t.Symbol, plan.ancestors))
        self._place = {node: index for index, node in enumerate(plan.ancestors, 1)}
        self._stages = plan.stages()
        sources = {stage.source for stage in self._stages}
        #: Whether P(V) is split by Markov blankets, since whole prefixes would be too long.
        self.abridged = False
        if len(self._place) ** 2 > limits.PREDECESSOR_MENTIONS:
            stages = [*self._telescoped(), *filter(None, sources)] if effect_only else self._stages
            ends = (r for s in stages if not s.source for _, r in self._anchors(s))
            self.abridged = sum(ends) > limits.PREDECESSOR_MENTIONS
        self._sources: dict[Stage, Decomposed] = {}
        for stage in filter(sources.__contains__, self._stages):
            self._sources[stage] = self._decompose(stage)

    @cached_property
    def factors(self) -> dict[Stage, Decomposed]:
        return {stage: self._sources.get(stage) or self._decompose(stage) for stage in self._stages}

    def effect(self, outcomes: Sequence[str]) -> Quantity:
        """Eq. 9: the plan's joint effect, given those of its outcomes that are not listed (7.3)."""
        plan = self.plan
        joint: Quantity = Joined(list(map(self._decompose, self._telescoped())))
        kept = set(plan.outcomes)
        if hidden := [self._observed[self._place[v] - 1] for v in plan.relevant if v not in kept]:
            joint = Summed(joint, tuple(hidden))
        if len(outcomes) == len(kept):
            return joint
        return Ratio(joint, Summed(joint, tuple(map(t.Symbol, outcomes))))

    def _telescoped(self) -> list[Stage]:
        """The targets, with neighbours joined: Q_s / Q_r * Q_r / Q_l has the signs of Q_s / Q_l."""
        joined: list[list[Stage]] = []
        end = None
        for stage in self.plan.targets:
            first, last = self._place[stage.nodes[0]], self._place[stage.nodes[-1]]
            one_run = last - first < len(stage.nodes) and not (stage.source or self.abridged)
            if one_run and first - 1 == end:
                joined[-1].append(stage)
            else:
                joined.append([stage])
            end = last if one_run else None
        return [
            Stage(tuple([v for s in row for v in s.nodes]), row[-1].within, None)
            if row[1:]
            else row[0]
            for row in joined
        ]

    def _anchors(self, stage: Stage) -> tuple[Anchor, ...]:
        place = self._place
        if stage.source:
            place = {node: index for index, node in enumerate(stage.within, 1)}
        return anchors_of(place[node] for node in stage.nodes)

    def _decompose(self, stage: Stage) -> Decomposed:
        self.plan.deadline.check()
        anchors = self._anchors(stage)
        if self.abridged and not stage.source:
            runs = []
            for node, district, parents in self.plan.blankets(stage):
                given = tuple(map(t.Symbol, self.plan.sort(district | parents)))
                top = Observed((*given, t.Symbol(node)))
                runs.append(Ratio(top, Observed(given) if given else None))
        else:
            runs = [
                Ratio(
                    self._prefix(stage, last), self._prefix(stage, first - 1) if first > 1 else None
                )
                for first, last in anchors
            ]
        return Decomposed(stage.nodes, stage.within, anchors, runs)

    def _prefix(self, stage: Stage, count: int) -> Quantity:
        """Q_count: Q[within] summed over all but its first `count` variables."""
        if not stage.source:
            return Observed(self._observed[:count])
        self.plan.spend(len(stage.source.nodes))
        kept = set(stage.within[:count])
        over = tuple(t.Symbol(node) for node in stage.source.nodes if node not in kept)
        return Summed(self._sources[stage.source], over)


class Cases:
    """The signs of quantities, from the leaves up, by the two cases of Theorem 5.1."""

    def __init__(self) -> None:
        self._known: dict[Quantity, Operand] = {}

    def of(self, quantity: Quantity) -> Operand:
        return run(self._visit(quantity))

    def computable(self, factor: Decomposed) -> t.Condition:
        """Case (i): the last Q_(l-1) is positive, and so is each one before it."""
        tops = [self.of(ratio.top)[">="] for ratio in factor.runs]
        return both([*tops, *(self.of(r.bottom)[">"] for r in factor.runs if r.bottom)])

    def vanishing(self, factor: Decomposed) -> t.Condition:
        """Case (ii): some run has Q_r = 0 and Q_(l-1) > 0."""
        return either(
            [
                both([self.of(r.top)["="], self.of(r.bottom)[">"] if r.bottom else t.TRUE])
                for r in reversed(factor.runs)
            ]
        )

    def _visit(self, quantity: Quantity) -> Steps[Operand]:
        if quantity in self._known:
            return self._known[quantity]
        signs: Operand
        match quantity:
            case Observed():
                signs = row(quantity.formula, ())
            case Summed(source):
                signs = row(quantity.formula, [(yield self._visit(source))])
            case Ratio(top, bottom):
                signs = yield self._visit(top)
                if bottom:
                    signs = quotient_row(signs, (yield self._visit(bottom)))
            case Joined(factors):
                operands = []
                for factor in factors:
                    operands.append((yield self._visit(factor)))
                signs = product_row(operands[::-1]) if len(operands) > 1 else operands[0]
            case Decomposed():
                positive = []
                for ratio in reversed(quantity.runs):
                    positive.append((yield self._visit(ratio))[">"])
                zero = self.vanishing(quantity)
                # With one run, case (ii) is a part of case (i).
                defined = either(
                    [zero if len(positive) > 1 else t.FALSE, self.computable(quantity)]
                )
                signs = {">=": defined, "=": zero, ">": both(positive)}
        self._known[quantity] = signs
        return signs
