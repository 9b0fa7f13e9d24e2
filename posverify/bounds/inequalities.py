"""Linear inequalities that a graph implies at stated sizes, such as the instrumental inequality.

Where conditioning on some variables is as good as setting them (rule 2), a conditional probability
is linear in the distribution of response types. A condition then becomes linear arithmetic on the
flow through a diagram. Whatever is not linear may be true or false, so only `unsat` is a result.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from posverify import limits
from posverify.bounds.diagram import Diagram, Event
from posverify.bounds.expansion import Expansion
from posverify.bounds.objective import Objective
from posverify.bounds.responses import Known, Responses
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, TooLarge
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut, separated
from posverify.language import terms as t
from posverify.language.query import Domains, require_value
from posverify.language.walk import Steps, run, variables_of
from posverify.smt.answers import Impossible, Proof, scope_of
from posverify.smt.smtlib import call, compared, joined, real
from posverify.smt.solvers import Z3

_MOST_GIVEN = 8

_Values = Mapping[t.Symbol, str]


class _Linear(NamedTuple):
    """A formula as `top / bottom`, in SMT-LIB. Where it is `defined`, the bottom is positive."""

    top: str
    bottom: str = "1.0"
    defined: str = "true"


def ruled_out(
    goal: t.Condition, graph: Graph | None, domains: Domains, deadline: Deadline
) -> Impossible | None:
    """A proof that no model of the graph meets the goal, if this encoding has one."""
    names = variables_of(goal)
    if not (graph and graph.bidirected and domains.keys() >= set(names)):
        return None
    if not any(isinstance(node, t.Comparison) and _is_numeric(node) for node in t.postorder(goal)):
        return None
    own, brief = {name: domains[name] for name in names}, Deadline(deadline.remaining / 3)
    with suppress(TooLarge, OutOfTime):
        if Z3(brief).run(script(goal, graph, own, brief)).status == "unsat":
            return Impossible(scope_of(domains), True, Proof("response types", own))
    return None


def _is_numeric(comparison: t.Comparison) -> bool:
    parts = t.postorder(comparison)
    return bool(comparison.number) or any(isinstance(part, t.Difference) for part in parts)


def script(goal: t.Condition, graph: Graph | None, domains: Domains, deadline: Deadline) -> str:
    """SMT-LIB that is unsatisfiable only if no model with these domains meets the goal."""
    names = variables_of(goal)
    if graph is None or not domains.keys() >= set(names):
        raise InputError("a proof by response types needs a graph, and a domain for each variable")
    graph.require(names, "the condition")
    return _Encoding(graph.hide(set(graph.nodes).difference(names)), domains, deadline).script(goal)


class _Encoding:
    def __init__(self, graph: Graph, domains: Domains, deadline: Deadline) -> None:
        self.graph, self.domains, self.deadline = graph, domains, deadline
        self.responses = Responses(graph, domains, graph.order)
        self.expansion = Expansion(Known(self.responses, {graph.order: {}}, {}, {}), deadline)
        self.events: dict[Event, str] = {}
        self.opaque: dict[object, str] = {}
        self.facts: dict[str, None] = {}
        self.room = limits.INEQUALITY_PARTS

    def script(self, goal: t.Condition) -> str:
        cases = [run(self._holds(goal, values)) for values in self._settings(sorted(goal.free), {})]
        diagram = Diagram(list(self.events), (), self.responses.sizes, self.deadline)
        arcs = [f"flow_{number}" for number in range(len(diagram.arcs))]
        into = [["1.0"] * (node in diagram.roots) for node in range(len(diagram.nodes))]
        completing: list[list[str]] = [[] for _ in self.events]
        for name, arc in zip(arcs, diagram.arcs, strict=True):
            for own in (*map(into.__getitem__, arc.children), *(completing[e] for e in arc.events)):
                own.append(name)
        out_of = [joined("+", arcs[own.start : own.stop]) for own in diagram.nodes]
        sums = zip([*out_of, *self.events.values()], into + completing, strict=True)
        facts = [f"(>= {arc} 0.0)" for arc in arcs]
        facts += [f"(= {total} {joined('+', parts)})" for total, parts in sums]
        lines = ["(set-logic QF_LRA)"]
        lines += [f"(declare-const {name} Real)" for name in (*arcs, *self.events.values())]
        lines += [f"(declare-const {name} Bool)" for name in self.opaque.values()]
        lines += [f"(assert {fact})" for fact in (*facts, *self.facts, joined("or", cases))]
        return "\n".join([*lines, "(check-sat)\n"])

    def _settings(self, symbols: list[t.Symbol], values: _Values) -> Iterator[_Values]:
        for setting in product(*(self.domains[symbol.name] for symbol in symbols)):
            self.deadline.check()
            self.room -= 1
            if self.room < 0:
                raise TooLarge("the condition has too many parts at these sizes")
            yield {**values, **dict(zip(symbols, setting, strict=True))}

    def _parts(self, node: t.Node, values: _Values) -> Iterator[tuple[t.Node, _Values]]:
        if isinstance(node, t.Binder):
            return ((node.body, own) for own in self._settings(list(node.symbols), values))
        return ((child, values) for child in node.children)

    def _holds(self, node: t.Node, values: _Values) -> Steps[str]:
        if isinstance(node, t.Truth):
            return "true" if node.value else "false"
        if isinstance(node, t.Comparison):
            if (linear := (yield self._linear(node.formula, values))) is None:
                key = node, *(values[symbol] for symbol in sorted(node.free))
                return self.opaque.setdefault(key, f"other_{len(self.opaque)}")
            threshold = f"(* {real(node.number)} {linear.bottom})"
            return f"(and {linear.defined} {compared(node.operator, linear.top, threshold)})"
        node, parts = node.spelled_out() if isinstance(node, t.Adj) else node, []
        for part in self._parts(node, values):
            parts.append((yield self._holds(*part)))
        if isinstance(node, t.Not | t.Implies):
            return call("not" if isinstance(node, t.Not) else "=>", parts)
        return joined("and" if isinstance(node, t.And | t.Forall) else "or", parts)

    def _linear(self, node: t.Node, values: _Values) -> Steps[_Linear | None]:
        if isinstance(node, t.Constant):
            return _Linear(real(node.value))
        if isinstance(node, t.Prob):
            return None if node.do else self._probability(node, values)
        if not isinstance(node, t.Add | t.Sum | t.Difference):
            return None
        parts = []
        for part in self._parts(node, values):
            parts.append((yield self._linear(*part)))
        if None in parts or len({part.bottom for part in parts}) > 1:
            return None
        tops, defined = [part.top for part in parts], dict.fromkeys(part.defined for part in parts)
        top = call("-", tops) if isinstance(node, t.Difference) else joined("+", tops)
        return _Linear(top, parts[0].bottom, joined("and", defined))

    def _probability(self, node: t.Prob, values: _Values) -> _Linear:
        event, given = (
            {(term.name, term.value if isinstance(term, t.Fixed) else values[term]) for term in own}
            for own in (node.event, node.given)
        )
        for name, value in event | given:
            require_value(name, value, self.domains)
        names, conditions = {name for name, _ in event | given}, sorted(dict(given))
        choices = (
            chosen
            for size in range(len(conditions) * (len(conditions) <= _MOST_GIVEN), -1, -1)
            for chosen in combinations(conditions, size)
            if separated(self.graph, chosen, names.difference(chosen), cut=Cut(out_of=chosen))
        )
        chosen = next(choices)
        do = {item for item in given if item[0] in chosen}
        defined = f"(> {self._chance(set(), given)} 0.0)" if given else "true"
        top, bottom = (self._chance(do, own) for own in (event | given, given))
        if do:
            seen = self._chance(set(), event | given)
            self.facts[
                f"(=> {defined} (and (> {bottom} 0.0) (= (> {top} 0.0) (> {seen} 0.0))))"
            ] = None
        return _Linear(top, bottom, defined)

    def _chance(self, do: set[tuple[str, str]], event: set[tuple[str, str]]) -> str:
        if len(dict(event)) < len(event):
            return "0.0"
        [(terms, _)] = Objective.chance((dict(do), dict(event - do))).ratios
        parts = []
        for own, weight in self.expansion.polynomial(terms).items():
            name = self.events.setdefault(own, f"event_{len(self.events)}") if own else "1.0"
            parts.append(name if weight == 1 else f"(* {real(Fraction(int(weight)))} {name})")
        return joined("+", parts)
