"""What zeros reveal about c-factors, as conditions that hold at every domain size.

These are the rules by which `check` goes cell by cell, with symbols in place of values. Each set of
nodes S gets two conditions on P(V): that Q[S] is zero, and that it is the same in all models with
that distribution. Together they are far too large for a solver. So only the parts that were needed
for some support are kept, which gives a stronger condition, and so still a sufficient one.
"""

from collections.abc import Iterable
from typing import Any

from posverify.deadline import Deadline
from posverify.derive.auto import possible
from posverify.derive.reduce import acting_nodes, exchanges
from posverify.derive.simplify import finished
from posverify.derive.weighted import for_each_term, in_users_terms
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Query
from posverify.language.signs import both, either, expand
from posverify.language.split import split
from posverify.language.walk import fold, substitute
from posverify.models.distribution import Distribution

Nodes = frozenset[str]
#: Connected sets of nodes, and how often each rule is applied to each.
MAX_SETS, _ROUNDS = 64, 2


class CellRules:
    """The rules work in the query's larger graph, on each term of it that has a weight.

    It raises `TooLarge` if the districts that the effect reads have too many subsets.
    """

    def __init__(self, graph: Graph, query: Query, deadline: Deadline) -> None:
        self.query, self.deadline = query, deadline
        self.compiled = compiled = split(graph, query)
        if (larger := compiled.graph) != graph:
            graph = larger.subgraph(larger.ancestors(compiled.joint.variables))
        self.graph = graph
        acting = acting_nodes(graph, compiled.joint)
        sets = graph.connected_subsets(graph.district(acting), MAX_SETS)
        self._zero: dict[Nodes, t.Condition] = dict.fromkeys(sets, t.FALSE)
        self._known = dict(self._zero)
        self._swaps: dict[t.Node, dict[t.Symbol, t.Symbol]] = {}
        steps = [(nodes, name) for nodes in sets for name in reversed(graph.sort(nodes))]
        for nodes, name in steps:
            self._observe(nodes, name)
        for nodes, name in [*steps[::-1], *steps] * _ROUNDS:
            deadline.check()
            self._relate(nodes, name)
        self._whole = self._identified()
        #: The parts of each disjunction that some support has needed.
        self._needed: dict[t.Node, set[t.Node]] = {}

    def _symbols(self, names: Iterable[str]) -> list[t.Symbol]:
        return list(map(t.Symbol, self.graph.sort(names)))

    def _parts(self, nodes: Iterable[str]) -> list[Nodes]:
        return list(map(frozenset, self.graph.districts(nodes)))

    def zero(self, nodes: Iterable[str]) -> t.Condition:
        return either([self._zero[part] for part in self._parts(nodes)])

    def known(self, nodes: Iterable[str]) -> t.Condition:
        return either([self.zero(nodes), both([self._known[part] for part in self._parts(nodes)])])

    def _learn(self, nodes: Nodes, zero: t.Condition, known: t.Condition) -> None:
        self._zero[nodes] = either([self._zero[nodes], zero])
        self._known[nodes] = either([self._known[nodes], zero, known])

    def _at_other_values(self, symbols: list[t.Symbol], condition: t.Condition) -> t.Condition:
        """That it holds at every other setting. P(V, V') is positive only where V' is V."""
        # Renaming would copy the condition, so it waits until that has been cut down.
        copies = [t.Symbol(symbol.name, 1) for symbol in symbols]
        swap = dict(zip([*symbols, *copies], [*copies, *symbols], strict=True))
        same = t.all_of(t.Comparison(t.Prob((own, swap[own])), ">") for own in symbols)
        node = t.Exists(copies, t.And((same, t.Forall(symbols, either([same, condition])))))
        self._swaps[node] = swap
        return node

    def _observe(self, nodes: Nodes, name: str) -> None:
        """Theorem 5.1, one variable at a time: Q[S] = Q[S - v] * P(v | the rest of S, parents)."""
        graph, above = self.graph, self.graph.ancestors(nodes)
        if graph.district(nodes, above) == nodes and above.isdisjoint(graph.children[name]):
            given = self._symbols(set(graph.with_parents(nodes)) - {name})
            seen = t.Comparison(t.Prob(given), ">") if given else t.TRUE
            zero = either(
                [self.zero(nodes - {name}), t.Comparison(t.Prob([t.Symbol(name)], given), "=")]
            )
            self._learn(nodes, zero, both([seen, self.known(nodes - {name})]))

    def _relate(self, nodes: Nodes, name: str) -> None:
        """Q[S] <= Q[S - v]. It sums to that if v has no child in S. It equals it if v is forced."""
        rest, own = nodes - {name}, self._symbols([name])
        zero, known = self._zero[nodes], self._known[nodes]
        if children := nodes.intersection(self.graph.children[name]):
            rest_decides = self._at_other_values(own, self.zero(nodes - children))
            zero, known = both([rest_decides, zero]), both([rest_decides, known])
        else:
            rest_decides = self._at_other_values(own, known)
            zero, known = t.Forall(own, zero), t.Forall(own, known)
        self._learn(nodes, self.zero(rest), both([self.known(rest), rest_decides]))
        for part in self._parts(rest):
            # Q[part] is Q[S - v] over the other parts, at any values that make those positive.
            scopes = map(self.graph.with_parents, self._parts(rest - part))
            seen = both([t.Comparison(t.Prob(self._symbols(scope)), ">") for scope in scopes])
            spare = self._symbols(
                {*self.graph.with_parents(nodes)} - {*self.graph.with_parents(part)}
            )
            vanishes, follows = both([seen, zero]), both([seen, known, self.known(rest - part)])
            self._learn(part, t.exists(spare, vanishes), t.exists(spare, follows))

    def _joint(self, query: Query) -> tuple[t.Condition, t.Condition]:
        """Eq. 9: that the joint effect on the outcomes and conditions is zero, and is known."""
        acting = acting_nodes(self.graph, query)
        summed = self._symbols(acting.difference(query.variables))
        return t.for_all(summed, self.zero(acting)), t.for_all(summed, self.known(acting))

    def _identified(self) -> t.Condition:
        compiled, joint = self.compiled, self.compiled.joint
        zero, known = self._joint(joint)
        known = either([known, self._without_natural_values()])
        outcomes = self._symbols(compiled.outcome)

        def at_this_or_all_others(sign: t.Condition) -> t.Condition:
            each = for_each_term(compiled, sign)
            # An outcome with no value of its own is summed over its range.
            stated = compiled.terms.keys() >= compiled.outcome.keys()
            return either([each, self._at_other_values(outcomes, each) if stated else t.FALSE])

        def at_all_outcomes(condition: t.Condition) -> t.Condition:
            return for_each_term(compiled, condition, compiled.outcome)

        if not compiled.given:
            return at_this_or_all_others(known)
        read = {node for _, reads in compiled.assigned.values() for node in reads}
        event = tuple(x for x in joint.outcome if x.name not in compiled.outcome or x.name in read)
        occurs = t.Not(at_all_outcomes(t.Not(possible(self.graph, event, joint.do))))
        ways = [at_this_or_all_others(zero)]
        if not compiled.weights:
            exchanged = exchanges(self.graph, Query(tuple(outcomes), joint.do, event))[-1]
            ways.append(at_all_outcomes(self._joint(exchanged)[1]))
        never = at_all_outcomes(self._joint(Query(event, joint.do))[0])
        return either([at_all_outcomes(known), both([occurs, either(ways)]), never])

    def _without_natural_values(self) -> t.Condition:
        """Where the rules ignore the natural values, only the sum over those need be known."""
        compiled, joint = self.compiled, self.compiled.joint
        treatments = {compiled.origin[node] for node in compiled.assigned}
        natural = self._symbols(
            treatments & {*joint.outcomes} - {*compiled.outcome, *compiled.given}
        )
        if not natural:
            return t.FALSE
        rules = [weight for weight in compiled.weights.values() if weight.free & {*natural}]
        ignored = t.Forall(natural, both([expand(rule, ">") for rule in rules]))
        rest = tuple(term for term in joint.outcome if term not in natural)
        return both([ignored, self._joint(Query(rest, joint.do))[1]])

    def covers(self, source: Distribution, cell: Query) -> bool:
        """Whether the rules identify this cell on this support. `condition` then holds there."""
        origin = {node: self.compiled.origin.get(node, node) for node in self.graph.nodes}
        copied = source.marginal(tuple(origin.values()))
        source = Distribution({node: source.domains[name] for node, name in origin.items()}, copied)
        at = dict(zip(self.query.terms, cell.terms, strict=True))
        values = {t.Symbol(node): str(at.get(x, x)[1]) for node, x in self.compiled.terms.items()}
        evaluator, seen = Evaluator(source, self.deadline), set()
        stack: list[tuple[t.Node, dict[t.Symbol, str]]] = []

        def follow(options: Iterable[tuple[t.Node, dict[t.Symbol, str]]]) -> bool:
            found = (
                o for o in options if isinstance(o[0], t.Condition) and evaluator.holds(o[0], o[1])
            )
            stack.extend(first := [option] if (option := next(found, None)) else [])
            return bool(first)

        covered = follow([(self._whole, values)])
        while stack:
            node, scope = stack.pop()
            if (key := (node, *map(scope.get, node.free))) in seen:
                continue
            seen.add(key)
            if isinstance(node, t.Or):
                needed = self._needed.setdefault(node, set())
                follow((p, scope) for p in sorted(node.parts, key=lambda part: part not in needed))
                needed.add(stack[-1][0])
            elif isinstance(node, t.Binder):
                options = ((node.body, scope | at) for at in settings(node.symbols, source.domains))
                (follow if isinstance(node, t.Exists) else stack.extend)(options)
            elif isinstance(node, t.And):
                stack += [(part, scope) for part in node.parts]
        return covered

    @property
    def condition(self) -> t.Condition:
        """A condition that identifies the effect, and that holds on each support covered so far."""
        # Under a negation, fewer parts would make a weaker condition.
        cut = fold(self._whole, self._cut_down, lambda node: isinstance(node, t.Formula | t.Not))
        return finished(in_users_terms([cut], self.compiled)[0], self.query, self.deadline)

    def _cut_down(self, node: t.Condition, parts: list[Any]) -> t.Condition:
        if isinstance(node, t.Or):
            needed, pairs = self._needed.get(node, ()), zip(node.parts, parts, strict=True)
            return either([new for old, new in pairs if old in needed or type(old) is t.Comparison])
        if isinstance(node, t.Exists) and node in self._swaps:
            (_, others), swap = parts[0].children, self._swaps[node]
            return t.Forall(node.symbols, substitute(others.body, swap))
        return node.with_children(parts)
