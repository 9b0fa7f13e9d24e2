"""What zeros reveal about c-factors, as conditions that hold at every domain size.

These are the rules by which `check` goes cell by cell, with symbols in place of values. Each set of
nodes S gets two conditions on P(V): that Q[S] is zero, and that it is the same in all models with
that distribution. Together they are far too large for a solver. So only the parts that were needed
for some support are kept, which gives a stronger condition, and so still a sufficient one.
"""

from collections.abc import Iterable
from fractions import Fraction

from posverify.deadline import Deadline
from posverify.derive.auto import possible
from posverify.derive.methods import at_values, finished
from posverify.derive.reduce import acting_nodes, exchanges, without_values
from posverify.derive.simplify import simplify
from posverify.derive.weighted import for_each_term, in_users_terms
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Query
from posverify.language.signs import both, either, expand
from posverify.language.split import Split
from posverify.language.walk import substitute
from posverify.models.distribution import Distribution

Nodes = frozenset[str]
#: Connected sets of nodes, and how often each rule is applied to each.
MAX_SETS, _ROUNDS = 64, 2


class CellRules:
    """It raises `TooLarge` if the districts that the effect reads have too many subsets."""

    def __init__(self, graph: Graph, query: Query, deadline: Deadline) -> None:
        self.graph, self.query, self.deadline = graph, query, deadline
        sets = graph.connected_subsets(graph.district(acting_nodes(graph, query)), MAX_SETS)
        self._zero: dict[Nodes, t.Condition] = dict.fromkeys(sets, t.FALSE)
        self._known = dict(self._zero)
        self._swaps: dict[t.Node, tuple[t.Condition, dict[t.Symbol, t.Symbol]]] = {}
        steps = [(nodes, name) for nodes in sets for name in reversed(graph.sort(nodes))]
        for nodes, name in steps:
            self._observe(nodes, name)
        for nodes, name in [*steps[::-1], *steps] * _ROUNDS:
            deadline.check()
            self._relate(nodes, name)
        self._whole = self._identified(without_values(query))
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
        body = either([same, condition])
        self._swaps[node := t.Exists(copies, t.And((same, t.Forall(symbols, body))))] = body, swap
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

    def _identified(self, query: Query) -> t.Condition:
        outcomes, (zero, known) = self._symbols(query.outcomes), self._joint(query)
        if not query.given:
            return either([known, self._at_other_values(outcomes, known)])
        exchanged = self._joint(exchanges(self.graph, query)[-1])[1]
        ways = either([zero, self._at_other_values(outcomes, zero), t.Forall(outcomes, exchanged)])
        defined = both([possible(self.graph, query.given, query.do), ways])
        never = self._joint(Query(query.given, query.do))[0]
        return either([t.Forall(outcomes, known), defined, never])

    def covers(self, source: Distribution, cell: Query) -> bool:
        """Whether the rules identify this cell on this support. `condition` then holds there."""
        return self._covers(source, cell.scope)

    def _covers(self, source: Distribution, values: dict[t.Symbol, str]) -> bool:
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
        return finished(at_values(self._cut_down(), self.query), self.query, self.deadline)

    def _cut_down(self) -> t.Condition:
        made: dict[t.Node, t.Condition] = {}
        for node in t.postorder(self._whole, skip=lambda node: isinstance(node, t.Formula)):
            assert isinstance(node, t.Condition)
            if isinstance(node, t.Or):
                needed = self._needed.get(node, ())
                kept = [p for p in node.parts if p in needed or isinstance(p, t.Comparison)]
                made[node] = either([made[part] for part in kept])
            elif isinstance(node, t.Exists) and node in self._swaps:
                body, swap = self._swaps[node]
                made[node] = t.Forall(node.symbols, substitute(made[body], swap))
            else:
                made[node] = node.with_children([made.get(child, child) for child in node.children])
        return made[self._whole]


class CounterfactualRules(CellRules):
    """The same rules in the larger graph, for each term of the query that has a weight."""

    def __init__(self, compiled: Split, query: Query, deadline: Deadline) -> None:
        self.compiled, self.asked = compiled, query
        nodes = compiled.graph.ancestors(compiled.joint.variables)
        super().__init__(compiled.graph.subgraph(nodes), compiled.joint, deadline)

    def _identified(self, query: Query) -> t.Condition:
        compiled, (zero, known) = self.compiled, self._joint(query)
        known = either([known, self._without_natural_values(query)])
        outcomes = self._symbols(compiled.outcome)
        # Each outcome is summed over its range, or else has the cell's value.
        stated = compiled.terms.keys() >= compiled.outcome.keys()
        each_zero, each_known = (for_each_term(compiled, sign) for sign in (zero, known))
        if not compiled.given:
            others = self._at_other_values(outcomes, each_known) if stated else t.FALSE
            return either([each_known, others])
        read = {node for _, reads in compiled.assigned.values() for node in reads}
        event = [x for x in query.outcome if x.name not in compiled.outcome or x.name in read]
        unseen = t.Not(possible(self.graph, tuple(event), query.do))
        occurs = t.Not(for_each_term(compiled, unseen, compiled.outcome))
        others = self._at_other_values(outcomes, each_zero) if stated else t.FALSE
        defined = both([occurs, either([each_zero, others])])
        return either([for_each_term(compiled, known, compiled.outcome), defined])

    def _without_natural_values(self, query: Query) -> t.Condition:
        """Where the rules ignore the natural values, only the sum over those need be known."""
        compiled = self.compiled
        treatments = {compiled.origin[node] for node in compiled.assigned}
        asked = {*compiled.outcome, *compiled.given}
        natural = [x for x in query.outcome if x.name in treatments and x.name not in asked]
        if not natural:
            return t.FALSE
        rules = [weight for weight in compiled.weights.values() if weight.free & {*natural}]
        ignored = t.Forall(self._symbols(dict(natural)), both([expand(r, ">") for r in rules]))
        rest = tuple(term for term in query.outcome if term not in natural)
        return both([ignored, self._joint(Query(rest, query.do))[1]])

    def covers(self, source: Distribution, cell: Query) -> bool:
        compiled, at = self.compiled, dict(zip(self.asked.terms, cell.terms, strict=True))
        places = {
            node: [*source.domains].index(compiled.origin.get(node, node))
            for node in self.graph.nodes
        }
        cells: dict[tuple[str, ...], Fraction] = {}
        for row, p in source.cells.items():
            copied = tuple([row[place] for place in places.values()])
            cells[copied] = cells.get(copied, 0) + p
        domains = compiled.domains(source.domains)
        larger = Distribution({node: domains[node] for node in places}, cells)
        values = {t.Symbol(node): str(at.get(x, x)[1]) for node, x in compiled.terms.items()}
        return self._covers(larger, values)

    @property
    def condition(self) -> t.Condition:
        return simplify(in_users_terms([self._cut_down()], self.compiled)[0], (), self.deadline)
