"""Strictly positive pairs, for effects that have a hedge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from posverify.deadline import Deadline
from posverify.derive.plan import Hedge, Plan
from posverify.derive.reduce import exchanges
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.witness.assemble import Models
from posverify.witness.parity import parity_models
from posverify.witness.paths import along, towards_targets
from posverify.witness.search import ModelSearch

T = TypeVar("T")
#: Tries in one round, times the items that each must handle.
_EFFORT = 20_000


def positive_models(
    graph: Graph, cell: Query, domains: Domains, deadline: Deadline
) -> Iterator[Models]:
    """Candidates in which a smallest part of the graph fails, and the rest is uniform noise."""
    varying = [name for name in graph.nodes if len(domains[name]) > 1 or name in cell.variables]
    part = graph.subgraph(graph.ancestors(cell.variables).intersection(varying))
    if not (hedge := _hedge(part, cell)):
        return
    ways = along(towards_targets(part, cell), hedge.subforest)
    near = part.subgraph(ways.union(hedge.forest, cell.variables))
    part = _smallest_with_hedge(near if _hedge(near, cell) else part, cell, deadline)
    hedge = _hedge(part, cell)
    assert hedge
    carried = Query(tuple(term for term in cell.terms if term.name in hedge.outcomes), cell.do)
    with suppress(TooLarge):
        if models := parity_models(part, hedge.subforest, hedge.forest, carried, domains, deadline):
            yield models
    yield from ModelSearch(part, domains, None, deadline).pairs(cell)


def _hedge(graph: Graph, query: Query) -> Hedge | None:
    last = exchanges(graph, query)[-1]
    return Plan(graph, last.treatments, last.outcomes + last.covariates, graph.position).hedge


def _smallest_with_hedge(graph: Graph, query: Query, deadline: Deadline) -> Graph:
    def fails(part: Graph) -> bool:
        deadline.check()
        return _hedge(part, query) is not None

    def among(nodes: Sequence[str]) -> Graph:
        return graph.subgraph([*nodes, *query.variables])

    spare = [name for name in graph.order if name not in query.variables]
    core = among(_fewest(spare, lambda nodes: fails(among(nodes))))
    directed = _fewest(core.directed, lambda e: fails(Graph(e, core.bidirected, core.nodes)))
    bidirected = _fewest(core.bidirected, lambda e: fails(Graph(directed, e, core.nodes)))
    return Graph(directed, bidirected, core.nodes)


def _fewest(items: Sequence[T], enough: Callable[[list[T]], bool]) -> list[T]:
    """Drop runs of items, halving the length, while the rest are enough.

    Many items that all resist, such as a long path, are kept before the runs get down to one.
    """
    kept = list(items)
    length = len(kept)
    while length and len(kept) <= length * min(64, 2 + _EFFORT // len(kept)):
        start = 0
        while start < len(kept):
            rest = kept[:start] + kept[start + length :]
            if enough(rest):
                kept = rest
            else:
                start += length
        length = min(len(kept), length // 2)
    return kept
