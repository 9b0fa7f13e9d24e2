"""Whether two formulas are the same rational function of a model's parameters, at given sizes.

The parameters are cells of c-factors, so they cover latents of every size. A cell is no parameter
if it follows from others. A c-factor is the product over its districts. And where a member with no
child in it takes its last value, the cell is the c-factor without that member, less the cells at
its other values.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import flint

from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import settings
from posverify.language.query import Domains
from posverify.language.walk import Steps, run

#: The library cannot be interrupted, so each of its calls is kept small.
MOST_PARAMETERS, MOST_TERMS, MOST_PRODUCTS = 200, 20_000, 2_000_000


class TooManyTerms(Exception):
    """The polynomials outgrew the limits."""


class _Ratio(NamedTuple):
    top: Any
    bottom: Any


def identical(
    graph: Graph, first: t.Formula, second: t.Formula, domains: Domains, deadline: Deadline
) -> bool:
    """Whether both are defined and equal at every value of their free symbols."""
    field = _Field(graph, domains, deadline)
    for scope in settings(first.free | second.free, domains):
        one, other = run(field.value(first, scope)), run(field.value(second, scope))
        if one is None or other is None:
            return False
        if _times(one.top, other.bottom) != _times(other.top, one.bottom):
            return False
    return True


def _times(one: Any, other: Any) -> Any:
    if len(one) * len(other) > MOST_PRODUCTS or len(result := one * other) > MOST_TERMS:
        raise TooManyTerms
    return result


def _lowest(top: Any, bottom: Any) -> _Ratio:
    common = top.gcd(bottom)
    return _Ratio(top / common, bottom / common)


class _Field:
    def __init__(self, graph: Graph, domains: Domains, deadline: Deadline) -> None:
        self.graph, self.domains, self.deadline = graph, domains, deadline
        ring = flint.fmpz_mpoly_ctx.get(("q", MOST_PARAMETERS))
        self._spare = list(ring.gens())
        self.zero, self.one = ring.constant(0), ring.constant(1)
        self._cells: dict[tuple[tuple[str, ...], tuple[str, ...]], Any] = {}
        self._values: dict[tuple[t.Formula, tuple[str, ...]], _Ratio | None] = {}

    def value(self, node: t.Formula, scope: Mapping[t.Symbol, str]) -> Steps[_Ratio | None]:
        key = node, tuple([scope[symbol] for symbol in node.free])
        if key not in self._values:
            self.deadline.check()
            self._values[key] = yield from self._compute(node, scope)
        return self._values[key]

    def _compute(self, node: t.Formula, scope: Mapping[t.Symbol, str]) -> Steps[_Ratio | None]:
        if isinstance(node, t.Constant):
            return _Ratio(self.one if node.value else self.zero, self.one)
        if isinstance(node, t.Prob):
            top = yield from self._marginal(node.event + node.given, node.do, scope)
            bottom = yield from self._marginal(node.given, node.do, scope)
            return _lowest(top, bottom) if bottom else None
        parts = []
        if isinstance(node, t.Sum):
            for more in settings(node.symbols, self.domains):
                self.deadline.check()
                parts.append((yield self.value(node.body, {**scope, **more})))
        else:
            for child in node.children:
                assert isinstance(child, t.Formula)
                parts.append((yield self.value(child, scope)))
        if isinstance(node, t.Product) and any(part and not part.top for part in parts):
            return _Ratio(self.zero, self.one)
        if not all(parts) or (isinstance(node, t.Quotient) and not parts[1].top):
            return None
        top, bottom = parts[0]
        for above, below in parts[1:]:
            self.deadline.check()
            if isinstance(node, t.Quotient):
                above, below = below, above
            if isinstance(node, t.Product | t.Quotient):
                top = _times(top, above)
            else:
                sign = -1 if isinstance(node, t.Difference) else 1
                top = _times(top, below) + sign * _times(above, bottom)
            top, bottom = _lowest(top, _times(bottom, below))
        return _Ratio(top, bottom)

    def _marginal(
        self, event: tuple[t.Term, ...], do: tuple[t.Term, ...], scope: Mapping[t.Symbol, str]
    ) -> Steps[Any]:
        values: dict[str, str] = {}
        for term in event + do:
            value = term.value if isinstance(term, t.Fixed) else scope[term]
            if values.setdefault(term.name, value) != value:
                return self.zero
        untreated = self.graph.position.keys() - {term.name for term in do}
        nodes = self.graph.ancestors([term.name for term in event], untreated)
        total = self.zero
        for hidden in settings(map(t.Symbol, nodes - values.keys()), self.domains):
            self.deadline.check()
            total += yield self._c_factor(nodes, values | {s.name: v for s, v in hidden.items()})
        return total

    def _c_factor(self, nodes: Iterable[str], values: dict[str, str]) -> Steps[Any]:
        result = self.one
        for district in self.graph.districts(nodes):
            key = district, tuple([values[node] for node in self.graph.with_parents(district)])
            if key not in self._cells:
                self._cells[key] = yield from self._cell(district, values)
            result = _times(result, self._cells[key])
        return result

    def _cell(self, district: tuple[str, ...], values: dict[str, str]) -> Steps[Any]:
        self.deadline.check()
        for node in district:
            *others, last = self.domains[node]
            if values[node] == last and set(district).isdisjoint(self.graph.children[node]):
                rest = yield self._c_factor(set(district) - {node}, values)
                for value in others:
                    rest = rest - (yield self._c_factor(district, values | {node: value}))
                return rest
        if not self._spare:
            raise TooManyTerms
        return self._spare.pop()
