"""Q-decomposition without strict positivity (Theorem 5.1), and IDENTIFY written with it.

Q[C] is the distribution of C when everything else is set by intervention. In a topological order of
a set that holds C as a district, Q_i is that set's c-factor summed over all but its first i nodes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from posverify import limits
from posverify.derive.plan import Plan, Stage
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.signs import Signs, both, either
from posverify.smt.simplifier import simplify

Anchor = tuple[int, int]


@dataclass(frozen=True)
class CFactor:
    """Q[district]: the district's distribution when everything else is set by intervention."""

    district: tuple[str, ...]
    order: tuple[str, ...]
    #: The first and last position of each of the district's runs in the order, counted from 1.
    anchors: tuple[Anchor, ...]
    #: Q_r / Q_(l-1), for each anchor (l, r).
    ratios: tuple[t.Formula, ...]

    @property
    def formula(self) -> t.Formula:
        return t.product(self.ratios[::-1])

    def cases(self, signs: Signs | None = None) -> dict[str, t.Condition]:
        """The cases of Theorem 5.1, before they are simplified."""
        runs = [tuple(map((signs or Signs()).of, sides_of(ratio))) for ratio in self.ratios]
        computable = both([*(top[">="] for top, _ in runs), *(bottom[">"] for _, bottom in runs)])
        zero = either([both([top["="], bottom[">"]]) for top, bottom in reversed(runs)])
        # With one run, case (ii) is a part of case (i).
        known = either([zero, computable]) if len(runs) > 1 else computable
        return {"i": computable, "ii": zero, "either": known}

    @cached_property
    def computable(self) -> t.Condition:
        """Case (i): each Q_(l-1) is positive, so the c-factor is the product of the ratios."""
        return simplify(self.cases()["i"])

    @cached_property
    def zero(self) -> t.Condition:
        """Case (ii): some run has Q_r = 0 and Q_(l-1) > 0, so the c-factor is 0."""
        return simplify(self.cases()["ii"])

    @cached_property
    def condition(self) -> t.Condition:
        """Where either case holds. There the formula is defined, and equals the c-factor."""
        return simplify(self.cases()["either"])

    def to_dict(self, parts: Iterable[str] = ()) -> dict[str, Any]:
        shape = {"district": list(self.district), "anchors": list(map(list, self.anchors))}
        return shape | {part: str(getattr(self, part)) for part in parts}


def sides_of(ratio: t.Formula) -> tuple[t.Formula, t.Formula]:
    """The numerator and the denominator of a quotient or a conditional. Anything else is over 1."""
    if isinstance(ratio, t.Prob) and ratio.given:
        return t.Prob(ratio.given + ratio.event, do=ratio.do), t.Prob(ratio.given, do=ratio.do)
    return (ratio.numerator, ratio.denominator) if isinstance(ratio, t.Quotient) else (ratio, t.ONE)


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


def c_factors(graph: Graph, order: Sequence[str]) -> tuple[CFactor, ...]:
    """Those of the districts of the nodes in this order."""
    decomposer = Decomposer(Plan(graph, (), order, {node: i for i, node in enumerate(order)}))
    if decomposer.abridged:
        raise InputError(
            f"the c-factors of these {len(order):,} nodes are too long to write out; "
            "give an order that holds only the nodes of interest and their ancestors"
        )
    return decomposer.factors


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
        self._sources: dict[Stage, CFactor] = {}
        for stage in filter(sources.__contains__, self._stages):
            self._sources[stage] = self._decompose(stage)

    @cached_property
    def _terms(self) -> tuple[list[t.Symbol], list[CFactor]]:
        """What Eq. 9 sums over, and the factors of each term."""
        kept = set(self.plan.outcomes)
        hidden = [self._observed[self._place[v] - 1] for v in self.plan.relevant if v not in kept]
        return hidden, list(map(self._decompose, self._telescoped()))[::-1]

    @property
    def factors(self) -> tuple[CFactor, ...]:
        return tuple([self._sources.get(stage) or self._decompose(stage) for stage in self._stages])

    def effect(self, outcomes: Sequence[str]) -> t.Formula:
        """Eq. 9: the plan's joint effect, given those of its outcomes that are not listed (7.3)."""
        hidden, factors = self._terms
        joint = t.sum_over(hidden, t.product([factor.formula for factor in factors]))
        if len(outcomes) == len(self.plan.outcomes):
            return joint
        return t.Quotient(joint, t.Sum(map(t.Symbol, outcomes), joint))

    def known(self) -> t.Condition:
        """That in each term of Eq. 9, one c-factor is zero or all are known (Lemma 5.1)."""
        (hidden, factors), signs = self._terms, Signs()
        cases = [factor.cases(signs) for factor in factors]
        zeros = [each["ii"] for each in cases if len(cases) > 1]
        return t.for_all(hidden, either([*zeros, both([each["either"] for each in cases])]))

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

    def _decompose(self, stage: Stage) -> CFactor:
        self.plan.deadline.check()
        anchors, observed = self._anchors(stage), self._observed
        ratios: list[t.Formula] = []
        if stage.source:
            for first, last in anchors:
                top = self._prefix(stage.source, stage.within[:last])
                before = stage.within[: first - 1]
                ratios += [t.Quotient(top, self._prefix(stage.source, before)) if before else top]
        elif self.abridged:
            for node, district, parents in self.plan.blankets(stage):
                given = map(t.Symbol, self.plan.sort(district | parents))
                ratios.append(t.Prob([t.Symbol(node)], given))
        else:
            ratios += [t.Prob(observed[i - 1 : last], observed[: i - 1]) for i, last in anchors]
        return CFactor(stage.nodes, stage.within, anchors, tuple(ratios))

    def _prefix(self, source: Stage, nodes: Sequence[str]) -> t.Formula:
        """The source's c-factor, summed over all but these nodes."""
        self.plan.spend(len(source.nodes))
        kept = set(nodes)
        over = [t.Symbol(node) for node in source.nodes if node not in kept]
        return t.Sum(over, self._sources[source].formula)
