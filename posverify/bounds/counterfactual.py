"""A cell of a query, ordinary or counterfactual, as an objective of the linear programs."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any

from posverify.bounds.objective import CERTAIN, Counterfactual, Objective, Sum, counterfactual
from posverify.graphs.graph import Graph
from posverify.language.counterfactual import query_of
from posverify.language.query import Domains, Query, values_of
from posverify.language.regimes import Range, Under
from posverify.language.split import split
from posverify.language.terms import Fixed, Symbol


def objective_of_cell(cell: Query, graph: Graph, domains: Domains) -> Objective:
    """Raises `TooLarge` if the rules have too many cases."""
    if type(cell) is Query:
        do, given, outcome = map(values_of, (cell.do, cell.given, cell.outcome))
        return Objective.chance((do, outcome)).among(Objective.chance((do, given)))

    def chance(events: tuple[Any, ...]) -> Sum:
        if not events:
            return CERTAIN
        # The kernel takes no complement of a range. An empty second world keeps ours from it too.
        ranged = isinstance(max(events, key=lambda term: graph.position[term.name]), Range)
        terms = _terms(query_of(events, cell.do), graph, domains)
        return tuple((weight, event + (((), ()),) * ranged) for weight, event in terms)

    return Objective(((chance(cell.outcome + cell.given), chance(cell.given)),))


def _terms(
    cell: Query, graph: Graph, domains: Domains
) -> Iterator[tuple[Fraction, Counterfactual]]:
    """`M := M[X=0]` is a sum over m, of setting M to m in those who would have it under X=0."""
    nested: list[Any] = [term for term in cell.do if isinstance(term, Under)]
    if nested:
        # One that nothing reads is left as it is: it only sums a world of its own away.
        stand_ins = {term: Symbol(term.name) for term in nested}
        plain = split(graph, replace(cell, do=tuple(stand_ins.get(x, x) for x in cell.do)))
        nested = [term for term in nested if term.name in map(plain.origin.get, plain.assigned)]
    for values in product(*(domains[term.name] for term in nested)):
        chosen = {term: Fixed(term.name, v) for term, v in zip(nested, values, strict=True)}
        worlds: dict[Any, dict[str, str]] = {}
        for term, (name, value) in chosen.items():
            worlds.setdefault(tuple(sorted(term.world)), {})[name] = value
        compiled = split(graph, replace(cell, do=tuple(chosen.get(term, term) for term in cell.do)))
        for weight, at in compiled.cases(domains):
            do = {compiled.origin[node]: at[node] for node in compiled.assigned}
            event = {compiled.origin[n]: v for n, v in at.items() if n not in compiled.assigned}
            others = [(dict(world), own) for world, own in worlds.items()]
            yield weight, counterfactual((do, event), *others)
