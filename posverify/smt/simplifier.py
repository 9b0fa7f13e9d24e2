"""Shorter conditions with the same meaning, on every distribution and at every size."""

from collections.abc import Sequence

from posverify.deadline import Deadline
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.signs import Sign, Signs
from posverify.language.walk import Steps, run
from posverify.smt import clauses as c

_AGAINST_ZERO: dict[str, Sign] = {">=": ">=", "=": "=", "<=": "=", ">": ">", "!=": ">"}


def against_zero(formula: t.Formula, operator: t.Operator, signs: Signs) -> t.Condition:
    """The comparison of a formula with 0, by Prop. 6.1."""
    return t.FALSE if operator == "<" else signs.of(formula)[_AGAINST_ZERO[operator]]


def simplify(
    condition: t.Condition, first: Sequence[t.Term] = (), deadline: Deadline | None = None
) -> t.Condition:
    simplifier = _Simplifier(first, deadline)
    return run(simplifier.write(run(simplifier.read(condition, False))))


class _Simplifier:
    """Reads conditions into clauses and writes them back, with the terms in `first` first."""

    def __init__(self, first: Sequence[t.Term], deadline: Deadline | None) -> None:
        self.first, self.deadline = frozenset(first), deadline or Deadline()
        self.make = c.Clauses()
        self.signs = Signs()
        self._read: dict[tuple[t.Node, bool], c.Clause] = {}
        self._written: dict[c.Clause, t.Condition] = {}

    def read(self, node: t.Node, negated: bool) -> Steps[c.Clause]:
        clause: c.Clause
        if (node, negated) in self._read:
            return self._read[node, negated]
        self.deadline.check()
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
        return self.make.literal(kind ^ negated, frozenset(prob.event), prob.event)

    def _spell_out(self, node: t.Node) -> t.Condition | None:
        match node:
            case t.Adj():
                return node.spelled_out()
            case t.Implies(premise, conclusion):
                return t.Or((t.Not(premise), conclusion))
            case t.Comparison(formula, operator, 0) if _observed_signs(formula):
                return against_zero(formula, operator, self.signs)
        return None

    def write(self, clause: c.Clause) -> Steps[t.Condition]:
        if clause in self._written:
            return self._written[clause]
        self.deadline.check()
        node: t.Condition
        symbols = clause.ordered()
        if clause.kind <= c.ZERO:
            if not self.first.isdisjoint(clause.terms):
                symbols.sort(key=self.first.__contains__, reverse=True)
            node = t.Comparison(t.Prob(symbols), ">" if clause.kind == c.POSITIVE else "=")
        elif clause.kind == c.OPAQUE:
            node = clause.source[0]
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
    return not isinstance(formula, Bracket) and not any(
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
    event = [term for term in joint.ordered() if term not in given.terms]
    return t.Comparison(t.Prob(event, given.ordered()), "=")
