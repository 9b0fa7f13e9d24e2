"""Conditions and formulas made easier to read, with the same meaning. No solver is used."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, cast

from posverify.derive import clauses as c
from posverify.language import terms as t
from posverify.language.signs import Sign, Signs
from posverify.language.walk import Steps, fresh, run

N = TypeVar("N", bound=t.Node)

#: Primes make shared subterms differ, so only terms of at most this many nodes get them.
_MOST_PRIMED = 150
_SIGNS: dict[str, Sign] = {">=": ">=", "=": "=", "<=": "=", ">": ">", "!=": ">"}


def simplify(condition: t.Condition, first: Sequence[t.Term] = ()) -> t.Condition:
    """A condition that holds on exactly the same distributions, in every domain size.

    In each of its events, the terms in `first` are written first.
    """
    simplifier = _Simplifier(first)
    return run(simplifier.write(run(simplifier.read(condition, False))))


def closed(condition: t.Condition, own: Sequence[t.Symbol]) -> t.Condition:
    """Simplify `exists ...: condition`, which binds every free symbol but these."""
    simplifier = _Simplifier(own)
    clause = run(simplifier.read(condition, False))
    extra = sorted(term for term in clause.free.difference(own) if type(term) is t.Symbol)
    return run(simplifier.write(simplifier.make.quantifier(c.EXISTS, extra, clause)))


def representatives(conditions: Iterable[t.Condition]) -> list[t.Condition]:
    """For each condition, the first that simplifies to the same parts in some order."""
    simplifier, first = _Simplifier(()), dict[c.Clause, t.Condition]()
    return [first.setdefault(run(simplifier.read(each, False)), each) for each in conditions]


class _Simplifier:
    def __init__(self, first: Sequence[t.Term]) -> None:
        self.first = frozenset(first)
        self.make = c.Clauses()
        self.signs = Signs()
        self._read: dict[tuple[t.Node, bool], c.Clause] = {}
        self._events: dict[t.Prob, c.Event] = {}
        self._written: dict[c.Clause, t.Condition] = {}

    def read(self, node: t.Node, negated: bool) -> Steps[c.Clause]:
        clause: c.Clause
        if (node, negated) in self._read:
            return self._read[node, negated]
        if isinstance(node, t.Junction):
            parts = []
            for part in node.parts:
                known = self._read.get((part, negated)) or self._literal(part, negated)
                parts.append(known or (yield self.read(part, negated)))
            clause = self.make.junction((c.AND if type(node) is t.And else c.OR) ^ negated, parts)
        elif isinstance(node, t.Binder):
            kind = (c.FORALL if type(node) is t.Forall else c.EXISTS) ^ negated
            clause = self.make.quantifier(kind, node.symbols, (yield self.read(node.body, negated)))
        elif isinstance(node, t.Truth):
            clause = c.FALSE if node.value == negated else c.TRUE
        elif isinstance(node, t.Not):
            clause = yield self.read(node.body, not negated)
        elif literal := self._literal(node, negated):
            clause = literal
        elif spelled := self._spell_out(node):
            clause = yield self.read(spelled, negated)
        else:
            assert isinstance(node, t.Condition)
            clause = self.make.opaque(t.Not(node) if negated else node)
        self._read[node, negated] = clause
        return clause

    def _literal(self, node: t.Node, negated: bool) -> c.Clause | None:
        if type(node) is not t.Comparison or node.number or node.operator not in ("=", ">"):
            return None
        if type(prob := node.formula) is not t.Prob or prob.given or prob.do:
            return None
        kind = c.POSITIVE if node.operator == ">" else c.ZERO
        if (event := self._events.get(prob)) is None:
            event = self._events[prob] = frozenset(prob.event)
        return self.make.literal(kind ^ negated, event, prob.event)

    def _spell_out(self, node: t.Node) -> t.Condition | None:
        match node:
            case t.Adj():
                return node.spelled_out()
            case t.Implies(premise, conclusion):
                return t.Or((t.Not(premise), conclusion))
            case t.Comparison(formula, operator, 0) if _observed_signs(formula):
                return self.signs.of(formula)[_SIGNS[operator]] if operator != "<" else t.FALSE
        return None

    def write(self, clause: c.Clause) -> Steps[t.Condition]:
        if clause in self._written:
            return self._written[clause]
        node: t.Condition
        symbols = cast(list[t.Symbol], clause.ordered() if clause.terms else [])
        if clause.kind <= c.ZERO:
            if not self.first.isdisjoint(clause.terms):
                symbols.sort(key=self.first.__contains__, reverse=True)
            node = t.Comparison(t.Prob(symbols), ">" if clause.kind == c.POSITIVE else "=")
        elif clause.kind == c.OPAQUE:
            node = self.make.hidden[clause]
        elif treated := clause.treated():
            node = t.Adj([term for term in treated.ordered() if term not in clause.terms], symbols)
        elif clause.kind >= c.FORALL:
            binder = t.Forall if clause.kind == c.FORALL else t.Exists
            node = binder(symbols, (yield self.write(clause.parts[0])))
        elif conditional := _zero_conditional(clause):
            node = conditional
        else:
            parts = []
            for part in clause.parts:
                parts.append(self._written.get(part) or (yield self.write(part)))
            node = t.all_of(parts) if clause.kind == c.AND else t.any_of(parts)
        self._written[clause] = node
        return node


def _observed_signs(formula: t.Formula) -> bool:
    return not any(
        isinstance(node, t.Difference) or (isinstance(node, t.Prob) and node.do)
        for node in t.postorder(formula)
    )


def _zero_conditional(clause: c.Clause) -> t.Condition | None:
    """`P(A | B) = 0`, if the clause is `P(A, B) = 0 and P(B) > 0`."""
    if clause.kind != c.AND or len(clause.parts) != 2:
        return None
    given, joint = clause.parts if clause.parts[0].kind == c.POSITIVE else clause.parts[::-1]
    if (given.kind, joint.kind) != (c.POSITIVE, c.ZERO) or not given.terms < joint.terms:
        return None
    event = list(joint.terms - given.terms)
    if len(event) > 1:
        event = [term for term in joint.ordered() if term not in given.terms]
    return t.Comparison(t.Prob(event, given.ordered()), "=")


def with_primes(root: N, reserved: Iterable[t.Symbol] = ()) -> N:
    """Put primes on each bound symbol that hides another, unless the term is large."""
    nodes: list[t.Node] = [root]
    for node in nodes:
        if type(node) is not t.Prob:
            nodes += node.children
            if len(nodes) > _MOST_PRIMED:
                return root
    return cast(N, _prime(root, {}, root.free.union(reserved)))


def _prime(node: t.Node, names: dict[t.Term, Any], taken: frozenset[t.Term]) -> t.Node:
    if type(node) is t.Prob:
        if not names or names.keys().isdisjoint(node.terms):
            return node
        event, given, do = node.event, node.given, node.do
        return t.Prob(
            map(names.get, event, event), map(names.get, given, given), map(names.get, do, do)
        )
    if not isinstance(node, (t.Binder, t.Adj)):
        before = node.children
        children = tuple([_prime(child, names, taken) for child in before])
        return node if children == before else node.with_children(children)
    inner, used = dict(names), set(taken)
    symbols = []
    for symbol in node.symbols:
        if symbol in used:
            inner[symbol] = fresh(symbol.name, used)
        symbols.append(inner.get(symbol, symbol))
        used.add(symbols[-1])
    if isinstance(node, t.Adj):
        return t.Adj([inner.get(term, term) for term in node.terms], symbols)
    return type(node)(symbols, _prime(node.body, inner, frozenset(used)))
