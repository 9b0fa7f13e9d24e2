"""Derived conditions and formulas made easier to read, with the same meaning."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

from posverify import limits
from posverify.deadline import Deadline
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.language.walk import fresh
from posverify.smt.simplifier import simplify as simplify

N = TypeVar("N", bound=t.Node)


def finished(condition: t.Condition, query: Query, deadline: Deadline | None = None) -> t.Condition:
    """Let the extra variables take whichever values work, and make the result readable."""
    own = query.own_symbols
    closed = t.exists(sorted(condition.free.difference(own)), condition)
    return with_primes(simplify(closed, own, deadline), own)


def with_primes(root: N, reserved: Iterable[t.Symbol] = (), free: Iterable[t.Symbol] = ()) -> N:
    """Put primes on each bound symbol that hides another, unless the term is large.

    A caller that knows the `free` symbols saves a walk by giving them.
    """
    nodes: list[t.Node] = [root]
    for node in nodes:
        if type(node) is not t.Prob:
            nodes += node.children
            if len(nodes) > limits.PRIMED_NODES:
                return root
    return cast(N, _prime(root, {}, frozenset([*(free or root.free), *reserved])))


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
