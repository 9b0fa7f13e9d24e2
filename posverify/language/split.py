"""The one compilation: a counterfactual query as a weighted sum of ordinary effects.

They are effects in a larger graph, which has a copy of a variable for each value of it that the
query needs: a treatment's natural value beside its assigned one (Richardson and Robins's node
splitting), or its values in two worlds. In the observed world, all copies of a variable are equal.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from typing import Any

from posverify import limits
from posverify.errors import InputError, TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.counterfactual import given_by
from posverify.language.expressions import Bracket, Expression, compute
from posverify.language.numbers import number_text
from posverify.language.query import Domains, Query
from posverify.language.regimes import Draw, Range, Rule, Under
from posverify.language.walk import Steps, run


@dataclass(frozen=True, eq=False)
class Split:
    """The query is a sum, over the values of `summed`, of `joint` times the `weights`.

    If it has conditions, that is divided by the same sum with the outcomes left free.
    """

    #: The user's graph.
    base: Graph
    #: The variable of which each node that the query needs is a copy, each after its inputs.
    origin: Mapping[str, str]
    #: For the nodes that keep their mechanisms, the copies that stand for the variable's parents.
    parents: Mapping[str, tuple[str, ...]]
    #: For the others, the query's term, and the copies that a rule reads.
    assigned: Mapping[str, tuple[Any, tuple[str, ...]]]
    #: The query's term on each of these nodes.
    outcome: Mapping[str, Any]
    given: Mapping[str, Any]

    @cached_property
    def graph(self) -> Graph:
        base = self.base
        copies = {node: name for node, name in self.origin.items() if node != name}
        if not copies:
            return base
        edges = [(name, node) for node, name in copies.items() if node in self.assigned]
        for node in {*base.nodes, *self.parents}:
            edges += [(p, node) for p in self.parents.get(node) or base.parents.get(node, ())]
        if not (base.latent or self.twins):
            return Graph(edges, base.bidirected, base.nodes)
        groups = [*base.confounders, *((copies[twin],) for twin in self.twins)]
        taken = {*base.nodes, *copies}
        latents = [_unused(f"U{number}", taken) for number in range(len(groups))]
        for latent, group in zip(latents, groups, strict=True):
            fed = [*group, *(twin for twin in self.twins if copies[twin] in group)]
            edges += [(latent, node) for node in fed]
        return Graph(edges, (), base.nodes, latent=latents)

    @cached_property
    def twins(self) -> list[str]:
        """The further copies of a mechanism that runs in two worlds."""
        return [node for node in self.parents if node != self.origin[node]]

    @cached_property
    def weights(self) -> dict[str, t.Formula]:
        """For each rule, random assignment and range, its weight at the nodes' values."""
        found = {}
        for node, (term, reads) in self.assigned.items():
            if isinstance(term, Rule):
                found[node] = term.gives(map(t.Symbol, reads), t.Symbol(node))
            elif isinstance(term, Draw):
                chances = enumerate(term.chances, 1)
                cases = " ".join(f"{number_text(p)} if _0 == _{n} else" for n, (_, p) in chances)
                values = [t.Fixed(node, value) for value, _ in term.chances]
                found[node] = Bracket.of(Expression.of(f"{cases} 0", [t.Symbol(node), *values]))
        for node, term in (*self.outcome.items(), *self.given.items()):
            if isinstance(term, Range):
                found[node] = Bracket.of(Expression.of(term.expression.template, [t.Symbol(node)]))
        return found

    @cached_property
    def terms(self) -> dict[str, t.Term]:
        """The query's own terms that have one value in each cell, by node."""
        stated = {node: term for node, (term, _) in self.assigned.items()}
        every = {**stated, **self.given, **self.outcome}
        return {node: term for node, term in every.items() if type(term) in (t.Symbol, t.Fixed)}

    @cached_property
    def summed(self) -> tuple[str, ...]:
        read = {symbol.name for weight in self.weights.values() for symbol in weight.free}
        return tuple(node for node in self.origin if node in read and node not in self.terms)

    @cached_property
    def joint(self) -> Query:
        """The ordinary effect, with no values stated."""
        seen = (node for node in self.summed if node not in self.assigned)
        outcomes = dict.fromkeys([*self.outcome, *self.given, *seen])
        return Query(tuple(map(t.Symbol, outcomes)), tuple(map(t.Symbol, self.assigned)))

    @property
    def values(self) -> dict[str, str]:
        """The values that the query states, by node."""
        return {node: term.value for node, term in self.terms.items() if type(term) is t.Fixed}

    def cases(
        self, domains: Domains, most: int = limits.RULE_TERMS
    ) -> list[tuple[Fraction, dict[str, str]]]:
        """For a cell, each setting of the nodes of `joint` whose weight is not zero."""
        found = [(Fraction(1), self.values)]
        for node in self.origin:
            term, reads = self.assigned.get(node, (None, ()))
            if node not in self.summed:
                continue
            if isinstance(term, Rule):
                gives = partial(given_by, term, domains=domains)
                found = [(w, at | {node: gives([at[n] for n in reads])}) for w, at in found]
                continue
            options = [(value, Fraction(1)) for value in domains[self.origin[node]]]
            if isinstance(term, Draw):
                options = [(value, chance) for value, chance in term.chances if chance]
            elif isinstance(test := self.outcome.get(node) or self.given.get(node), Range):
                options = [(value, p) for value, p in options if test.expression.at([value])]
            if len(found) * len(options) > most:
                raise TooLarge(f"the query has more than {most:,} cases")
            found = [(w * p, at | {node: value}) for w, at in found for value, p in options]
        return found

    def domains(self, domains: Domains) -> Domains:
        """The domains of the larger graph."""
        return {**domains, **{node: domains[name] for node, name in self.origin.items()}}


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "*"
    taken.add(name)
    return name


@dataclass(frozen=True, eq=False)
class _Copy:
    name: str
    #: What sets it, or `None` if its own mechanism does.
    term: Any
    inputs: tuple[_Copy, ...]


@lru_cache(maxsize=64)
def split(graph: Graph, query: Query) -> Split:
    """Compile a query. Only what can reach its outcomes and conditions is copied."""
    worlds: dict[object, dict[str, Any]] = {None: _settings(query)}
    copies: dict[object, _Copy] = {}
    known: dict[object, _Copy | None] = {}

    def natural(name: str, world: object) -> Steps[_Copy]:
        inputs = []
        for parent in graph.parents[name]:
            inputs.append(known.get((parent, world)) or (yield actual(parent, world)))
        return copies.setdefault((name, None, *inputs), _Copy(name, None, tuple(inputs)))

    def actual(name: str, world: object) -> Steps[_Copy]:
        if found := known.get((name, world)):
            return found
        if (name, world) in known:
            raise InputError(f"the rules read each other in a circle, through {name}")
        known[name, world] = None
        term, inputs = worlds[world].get(name), []
        if term is None:
            found = yield natural(name, world)
        elif isinstance(term, Under):
            worlds[term.world] = {other.name: other for other in term.world}
            found = yield actual(name, term.world)
        else:
            for read in term.expression.names if isinstance(term, Rule) else ():
                inputs.append((yield (natural if read == name else actual)(read, world)))
            found = copies.setdefault((name, term), _Copy(name, term, tuple(inputs)))
        assert found
        known[name, world] = found
        return found

    asked = {term: run(natural(term.name, None)) for term in query.outcome + query.given}
    taken, node_of = {*graph.nodes, *graph.latent}, dict[_Copy, str]()
    # A treatment that only rules read leaves its name to its natural value, which may be adjusted.
    acting = {part for copy in copies.values() if copy.term is None for part in copy.inputs}
    unclaimed = set(graph.nodes).difference(
        {copy.name for copy in copies.values()}
        - {copy.name for copy in copies.values() if copy.term is None or copy in acting}
    )
    for copy in sorted(copies.values(), key=lambda copy: copy.term is not None):
        node_of[copy] = copy.name if copy.name in unclaimed else _unused(copy.name, taken)
        unclaimed.discard(copy.name)
    inputs = {c: tuple(map(node_of.__getitem__, c.inputs)) for c in copies.values()}
    return Split(
        graph,
        {node_of[copy]: copy.name for copy in inputs},
        {node_of[copy]: nodes for copy, nodes in inputs.items() if copy.term is None},
        {node_of[c]: (c.term, nodes) for c, nodes in inputs.items() if c.term is not None},
        *({node_of[asked[term]]: term for term in part} for part in (query.outcome, query.given)),
    )


def is_narrowed(query: Query) -> bool:
    """Whether its own terms drop an intervention, settle a rule's tests, or join two worlds."""
    worlds = {other for term in query.do for other in getattr(term, "world", ())}
    joined = not worlds.isdisjoint(query.outcome + query.given)
    return joined or tuple(_settings(query).values()) != query.do


def _settings(query: Query) -> dict[str, Any]:
    """The interventions, less those that change nothing for anyone who meets the conditions."""
    sure = {term.name: term for term in query.given or query.outcome if type(term) is t.Fixed}
    treated = set(query.treatments)
    settings = {}
    for term in query.do:
        if isinstance(term, Rule):
            own = {n: fixed for n, fixed in sure.items() if n == term.name or n not in treated}
            term = _narrowed(term, own if query.given else {})
        elif isinstance(term, Draw) and len(possible := [v for v, p in term.chances if p]) == 1:
            term = t.Fixed(term.name, possible[0])
        if term is not None and term != sure.get(term.name):
            settings[term.name] = term
    return settings


def _narrowed(rule: Rule, sure: Mapping[str, t.Fixed]) -> Rule | None:
    """The rule for those who have these values, or `None` if it leaves them as they are."""
    tree, symbols = rule.expression.tree, rule.expression.symbols
    scope = {f"_{n}": sure[s.name].value for n, s in enumerate(symbols) if s.name in sure}
    while isinstance(tree, ast.IfExp):
        try:
            fails = compute(ast.UnaryOp(ast.Not(), tree.test), scope)
        except (KeyError, TypeError, ArithmeticError):
            break
        tree = tree.orelse if fails else tree.body
    left = Expression.of(tree, symbols)
    return None if left == Expression("_0", (t.Symbol(rule.name),)) else Rule(rule.name, left)
