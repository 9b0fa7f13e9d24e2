"""Conditions in negation normal form, with constructors that simplify and keep the meaning.

Two facts about probability do all the work: every part of a possible event is possible, and an
event is possible exactly when it is possible together with some value of another variable.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from posverify.language.terms import Condition, Term

#: Each kind and its dual differ in the last bit.
POSITIVE, ZERO, AND, OR, FORALL, EXISTS, OPAQUE = range(7)
#: Rules reach inside clauses of at most this many nodes, and compare at most this many siblings.
#: That keeps the time linear and the recursion shallow, and what is larger is past reading anyway.
SMALL, FEW = 70, 16

Event = frozenset[Term]
NOTHING: Event = frozenset()


class Clause:
    """`terms` is a literal's event or a quantifier's symbols; `source` gives their order."""

    __slots__ = ("free", "kind", "parts", "size", "source", "terms")

    def __init__(
        self, kind: int, parts: tuple[Clause, ...], terms: Event, source: Sequence[Any]
    ) -> None:
        self.kind, self.parts, self.terms, self.source = kind, parts, terms, source
        self.free: Event = terms
        self.size: int = 1
        if parts:
            self.free = NOTHING.union(*[part.free for part in parts]) - terms
            self.size = min(SMALL + 1, 1 + sum([part.size for part in parts]))

    def ordered(self) -> list[Any]:
        if len(self.source) == len(self.terms):
            return list(self.source)
        return [term for term in dict.fromkeys(self.source) if term in self.terms]

    def treated(self) -> Clause | None:
        """If this is `forall Z: P(Z) = 0 or P(X, Z) > 0`, the literal `P(X, Z) > 0`."""
        if self.kind != FORALL or self.parts[0].kind != OR or len(self.parts[0].parts) != 2:
            return None
        some, none = sorted(self.parts[0].parts, key=lambda part: part.kind)
        shaped = (some.kind, none.kind) == (POSITIVE, ZERO)
        return some if shaped and none.terms == self.terms < some.terms else None


TRUE, FALSE = Clause(AND, (), NOTHING, ()), Clause(OR, (), NOTHING, ())


class _Facts(NamedTuple):
    possible: list[Event]
    impossible: list[Event]
    settled: dict[Clause, Clause]

    def outside(self, bound: Event) -> _Facts:
        """What still holds under a quantifier that gives these symbols new values."""
        return _Facts(
            [event - bound for event in self.possible],
            [event for event in self.impossible if bound.isdisjoint(event)],
            {c: value for c, value in self.settled.items() if bound.isdisjoint(c.free)},
        )


class Clauses:
    """Makes clauses, one object for each."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, frozenset[Clause], Event], Clause] = {}

    def _make(
        self, kind: int, parts: Sequence[Clause], terms: Event, source: Sequence[Any] = ()
    ) -> Clause:
        key = (kind, frozenset(source if kind == OPAQUE else parts), terms)
        if (clause := self._made.get(key)) is None:
            self._made[key] = clause = Clause(kind, tuple(parts), terms, source)
        return clause

    def opaque(self, condition: Condition) -> Clause:
        """A condition that no rule looks inside, such as a threshold. It is its own `source`."""
        return self._make(OPAQUE, (), frozenset(condition.free), [condition])

    def literal(self, kind: int, event: Event, source: Sequence[Term]) -> Clause:
        if not event:
            return TRUE if kind == POSITIVE else FALSE
        return self._make(kind, (), event, source)

    def junction(self, kind: int, given: Iterable[Clause]) -> Clause:
        neutral, decisive = (TRUE, FALSE) if kind == AND else (FALSE, TRUE)
        flat: dict[Clause, None] = {}
        for part in given:
            if part.kind == kind and len(part.parts) <= FEW:
                flat.update(dict.fromkeys(part.parts))
            else:
                flat[part] = None
        if decisive in flat:
            return decisive
        parts = list(flat)
        if len(parts) < 2:
            return parts[0] if parts else neutral
        if len(parts) <= FEW:
            changed = False
            for index in reversed(range(len(parts))):
                # A part matters only where its siblings leave the junction undecided.
                facts = _facts(parts[:index] + parts[index + 1 :], neutral)
                new = self._assume(parts[index], facts)
                if new is not parts[index]:
                    parts[index], changed = new, True
            if changed:
                return self.junction(kind, parts)
            if factored := self._factor(kind, parts):
                return factored
        return self._make(kind, parts, NOTHING)

    def _factor(self, kind: int, parts: list[Clause]) -> Clause | None:
        """Drop `a and b and c` beside `a and b`, and take out what every part has."""
        groups = [part.parts if part.kind == kind ^ 1 else (part,) for part in parts]
        members = [clause for group in groups for clause in group]
        if len(set(members)) == len(members) or any(part.size > SMALL for part in parts):
            return None
        sets = [set(group) for group in groups]
        kept = [p for p, own in zip(parts, sets, strict=True) if not any(s < own for s in sets)]
        if len(kept) < len(parts):
            return self.junction(kind, kept)
        if not (shared := set.intersection(*sets)):
            return None
        rests = [self.junction(kind ^ 1, [c for c in g if c not in shared]) for g in groups]
        common = [clause for clause in groups[0] if clause in shared]
        return self.junction(kind ^ 1, [*common, self.junction(kind, rests)])

    def _assume(self, clause: Clause, facts: _Facts) -> Clause:
        if clause.kind <= ZERO:
            for event in facts.possible:
                if clause.terms <= event:
                    return TRUE if clause.kind == POSITIVE else FALSE
            for event in facts.impossible:
                if event <= clause.terms:
                    return TRUE if clause.kind == ZERO else FALSE
            return clause
        if clause in facts.settled:
            return facts.settled[clause]
        if clause.size > SMALL or not clause.parts:
            return clause
        if clause.kind >= FORALL:
            facts = facts.outside(clause.terms)
        parts = tuple([self._assume(part, facts) for part in clause.parts])
        if parts == clause.parts:
            return clause
        if clause.kind >= FORALL:
            return self.quantifier(clause.kind, clause.ordered(), parts[0])
        return self.junction(clause.kind, parts)

    def quantifier(self, kind: int, symbols: Iterable[Term], body: Clause) -> Clause:
        used = [symbol for symbol in symbols if symbol in body.free]
        if not used:
            return body
        bound = frozenset(used)
        absorbing, spreading = (ZERO, AND) if kind == FORALL else (POSITIVE, OR)
        if body.kind == absorbing:
            return self.literal(absorbing, body.terms - bound, body.source)
        if body.kind in (AND, OR) and len(body.parts) <= FEW:
            inside = [part for part in body.parts if not bound.isdisjoint(part.free)]
            if len(inside) < len(body.parts):
                moved = self._narrow(kind, used, self.junction(body.kind, inside))
                parts = [moved if part in inside else part for part in body.parts]
                return self.junction(body.kind, parts)
        if body.size <= SMALL:
            if body.kind == kind:
                return self.quantifier(kind, used + body.ordered(), body.parts[0])
            if body.kind == spreading:
                return self.junction(
                    spreading, [self.quantifier(kind, used, p) for p in body.parts]
                )
            if body.kind == spreading ^ 1 and (lighter := self._absorb(kind, bound, body)):
                return self.quantifier(kind, used, lighter)
        return self._make(kind, (body,), bound, used)

    def _narrow(self, kind: int, used: list[Term], body: Clause) -> Clause:
        """Quantify the parts that use the symbols, going deeper only while the depth is bounded."""
        bound = body.free.intersection(used)
        if body.size <= SMALL or not bound:
            return self.quantifier(kind, used, body)
        return self._make(kind, (body,), bound, used)

    def _absorb(self, kind: int, bound: Event, body: Clause) -> Clause | None:
        """Quantify away, inside one part, the symbols that no other part uses."""
        uses = Counter(symbol for part in body.parts for symbol in bound & part.free)
        parts = []
        for part in body.parts:
            own = sorted(symbol for symbol in bound & part.free if uses[symbol] == 1)
            inner = self.quantifier(kind, own, part)
            parts.append(inner if inner.size <= part.size else part)
        return None if tuple(parts) == body.parts else self.junction(body.kind, parts)


def _facts(clauses: Iterable[Clause], value: Clause) -> _Facts:
    """What is known when each of these clauses has this value."""
    facts = _Facts([], [], {})
    for clause in clauses:
        if clause.kind <= ZERO:
            holds = (clause.kind == POSITIVE) == (value is TRUE)
            (facts.possible if holds else facts.impossible).append(clause.terms)
        elif clause is not TRUE and clause is not FALSE:
            facts.settled[clause] = value
            if value is TRUE and (treated := clause.treated()):
                facts.possible.append(treated.terms - clause.terms)
    return facts
