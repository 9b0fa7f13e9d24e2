"""What is bounded: weighted sums of counterfactual chances, and their ratios."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Any

from posverify.graphs.graph import Graph
from posverify.language.counterfactual import query_of
from posverify.language.query import Domains, Query, values_of
from posverify.language.regimes import Range, Under
from posverify.language.split import split
from posverify.language.terms import Fixed, Symbol

Values = tuple[tuple[str, str], ...]
#: For each world, what is set in it and what happens in it. With no world, it is certain.
Counterfactual = tuple[tuple[Values, Values], ...]
Sum = tuple[tuple[Fraction, Counterfactual], ...]
CERTAIN: Sum = ((Fraction(1), ()),)


@dataclass(frozen=True)
class Objective:
    """A sum of ratios. Build one from `chance` and `among`, with `+` and `number *`."""

    ratios: tuple[tuple[Sum, Sum], ...] = ()

    @classmethod
    def chance(cls, *worlds: tuple[Mapping[str, str], Mapping[str, str]]) -> Objective:
        """The chance that each `(do, event)` holds in one person.

        In an event, a treatment stands for the value that it would have had anyway.
        """
        return cls(((((Fraction(1), _counterfactual(*worlds)),), CERTAIN),))

    def among(self, people: Objective) -> Objective:
        """This objective among the people for whom an event, made by `chance`, holds."""
        ((((_, condition),), _),) = people.ratios

        def both(terms: Sum) -> Sum:
            return tuple((weight, _joined(event, condition)) for weight, event in terms)

        return Objective(tuple((both(top), both(bottom)) for top, bottom in self.ratios))

    @property
    def treatments(self) -> set[str]:
        """The variables that some world sets."""
        events = (event for ratio in self.ratios for terms in ratio for _, event in terms)
        return {name for event in events for do, _ in event for name, _ in do}

    def __add__(self, other: Objective) -> Objective:
        tops: dict[Sum, Sum] = {}
        for top, bottom in self.ratios + other.ratios:
            tops[bottom] = tops.get(bottom, ()) + top
        return Objective(tuple((top, bottom) for bottom, top in tops.items()))

    def __rmul__(self, factor: Fraction | int) -> Objective:
        return Objective(
            tuple((tuple((factor * w, e) for w, e in top), bottom) for top, bottom in self.ratios)
        )


def _counterfactual(*worlds: tuple[Mapping[str, str], Mapping[str, str]]) -> Counterfactual:
    return tuple((tuple(sorted(do.items())), tuple(sorted(e.items()))) for do, e in worlds if e)


def _joined(first: Counterfactual, second: Counterfactual) -> Counterfactual:
    worlds: dict[Values, Values] = {}
    for do, event in first + second:
        worlds[do] = tuple(sorted({*worlds.get(do, ()), *event}))
    return tuple(worlds.items())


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
            yield weight, _counterfactual((do, event), *others)
