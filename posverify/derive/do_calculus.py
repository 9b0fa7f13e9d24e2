"""Writing a do-calculus derivation for an identifiable query.

The chain rule peels off the last variable until only unaffected ones remain. The three rules turn
each peeled factor into a conditional of a larger c-factor, and so on up to P(V). Nothing here is
trusted: the derivation goes through the same checker as a user's.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from posverify.derive.derivation import Derivation, Line
from posverify.derive.plan import Plan, Stage
from posverify.derive.steps import InvalidStep, Step, check_step, key_of
from posverify.language import terms as t
from posverify.language.query import Query

#: Trying to do a factor in one step takes linear time, so it is kept to derivations that are read.
_MOST_NODES_FOR_SHORTCUTS = 100


def derivation_of(plan: Plan, queries: Sequence[Query]) -> Derivation:
    """`queries` leads by rule 2 from the one asked to the one whose joint effect is planned."""
    writer = _StepWriter(plan, queries[0])
    for before, after in pairwise(queries):
        writer.add(before.formula, after.formula, "2")
    last = queries[-1]
    if last.do:
        joint = t.Prob(last.outcome + last.given, do=last.do)
        if last.given:
            bottom = t.Prob(last.given, do=last.do)
            writer.add(last.formula, t.Quotient(joint, bottom), "probability")
            writer.add(bottom, t.Sum(writer.symbols(last.outcomes), joint), "probability")
        writer.peel()
        writer.climb()
    return Derivation(queries[0], tuple(writer.steps))


class _StepWriter:
    def __init__(self, plan: Plan, query: Query) -> None:
        self.plan, self.graph = plan, plan.graph
        self.line = Line(query)
        self.steps: list[Step] = []
        #: For each stage, the lengths of the prefixes whose marginals are in the line.
        self._opened: dict[Stage, set[int]] = {}
        self._fixed: dict[Stage, set[str]] = {}

    def symbols(self, nodes: Iterable[str]) -> tuple[t.Symbol, ...]:
        return tuple(map(t.Symbol, self.plan.sort(nodes)))

    def prob(self, event: Iterable[str], given: Iterable[str], do: Iterable[str]) -> t.Prob:
        prob = t.Prob(self.symbols(event)[::-1], self.symbols(given), self.symbols(do))
        self.plan.spend(len(prob.terms))
        return prob

    def add(self, replace: t.Prob, by: t.Formula, rule: str) -> None:
        self.plan.deadline.check()
        if isinstance(by, t.Prob) and key_of(by) == key_of(replace):
            return
        if self.line.apply(step := Step(replace, by, rule)):
            self.steps.append(step)

    def peel(self) -> None:
        """Factor the joint effect, from its last variable back."""
        plan, treated = self.plan, set(self.plan.treatments)
        affected = self.graph.descendants(treated)
        blankets = {v: (s, d, p) for s in plan.targets for v, d, p in plan.blankets(s)}
        frontier = set(plan.outcomes)
        for node in reversed(plan.relevant):
            if node not in affected:
                break
            stage, district, parents = blankets[node]
            rest = (frontier | district | parents) - treated - {node}
            if rest:
                parts = (self.prob([node], rest, treated), self.prob(rest, (), treated))
                total = t.sum_over(self.symbols(rest - frontier), t.Product(parts))
                self.add(self.prob(frontier, (), treated), total, "probability")
            self._factor(stage, node, district, parents, rest, treated)
            frontier = rest
        if frontier:
            self.add(self.prob(frontier, (), treated), self.prob(frontier, (), ()), "3")

    def climb(self) -> None:
        """Factor each c-factor that was brought in, the smallest first."""
        for stage in sorted(self.plan.stages(), key=lambda stage: len(stage.nodes)):
            if stage not in self._opened:
                continue
            nodes, fixed = stage.nodes, self._parents(stage)
            counts = sorted(self._opened[stage], reverse=True)
            for count, fewer in pairwise([*counts, 0]):
                factors = [self.prob([nodes[i]], nodes[:i], fixed) for i in range(fewer, count)]
                start = [self.prob(nodes[:fewer], (), fixed)] if fewer else []
                chain = t.product(reversed(start + factors))
                self.add(self.prob(nodes[:count], (), fixed), chain, "probability")
            for index, blanket in enumerate(self.plan.blankets(stage)[: counts[0]]):
                self._factor(stage, *blanket, set(nodes[:index]), fixed)

    def _parents(self, stage: Stage) -> set[str]:
        if stage not in self._fixed:
            self._fixed[stage] = set(self.graph.with_parents(stage.nodes)).difference(stage.nodes)
        return self._fixed[stage]

    def _factor(
        self,
        stage: Stage,
        node: str,
        district: set[str],
        parents: set[str],
        seen: set[str],
        done: set[str],
    ) -> None:
        """Turn P(node | seen, do(done)) into a conditional of the stage's source."""
        source = stage.source
        fixed = self._parents(source) if source else set()
        given = (district | parents) - fixed
        route = [
            ((district | parents) - done, done, "1"),
            (district, done | parents, "2"),
            (district, parents | (done & fixed), "3"),
            (district, parents | fixed, "3"),
            (given, fixed, "2"),
        ]
        current, goal = self.prob([node], seen, done), self.prob([node], given, fixed)
        for next_seen, next_done, rule in route:
            if current is goal or (next_seen, next_done) == (seen, done):
                continue
            if shortcut := self._single_rule(current, goal):
                self.add(current, goal, shortcut)
                break
            seen, done = next_seen, next_done
            before, current = current, self.prob([node], seen, done)
            self.add(before, current, rule)
        if source:
            marginals = [given | {node}, given] if given else [{node}]
            if given:
                top, bottom = (self.prob(nodes, (), fixed) for nodes in marginals)
                self.add(goal, t.Quotient(top, bottom), "probability")
            for nodes in marginals:
                self._open(source, nodes)

    def _single_rule(self, before: t.Prob, goal: t.Prob) -> str | None:
        if len(self.graph.nodes) > _MOST_NODES_FOR_SHORTCUTS:
            return None
        try:
            use = check_step(self.graph, Step(before, goal))
        except InvalidStep:
            return None
        return use.rule if use else None

    def _open(self, stage: Stage, nodes: set[str]) -> None:
        """Write a marginal of Q[stage] as a sum over its first few variables."""
        count = 1 + stage.nodes.index(self.plan.sort(nodes)[-1])
        prefix, fixed = stage.nodes[:count], self._parents(stage)
        total = t.sum_over(self.symbols(set(prefix) - nodes), self.prob(prefix, (), fixed))
        self.add(self.prob(nodes, (), fixed), total, "probability")
        self._opened.setdefault(stage, set()).add(count)
