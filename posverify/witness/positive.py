"""Strictly positive pairs for a hedge, from parities (Shpitser and Pearl, 2006) or by search."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import prod
from typing import TypeVar

from posverify import limits
from posverify.deadline import Deadline
from posverify.derive.plan import Hedge, Plan
from posverify.derive.reduce import exchanges
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.models.mechanism import Mechanism, Row, Setting, latent_names, uniform
from posverify.models.model import Model
from posverify.witness.assemble import Models
from posverify.witness.paths import along, shortest_paths, towards_targets
from posverify.witness.search import ModelSearch

T = TypeVar("T")
#: Tries in one round, times the items that each must handle.
_EFFORT = 20_000
_NOISE = Fraction(1, 4)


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
        if models := _parity_models(
            part, hedge.subforest, hedge.forest, carried, domains, deadline
        ):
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


def _parity_models(
    graph: Graph,
    inner: Collection[str],
    outer: Collection[str],
    cell: Query,
    domains: Domains,
    deadline: Deadline,
) -> Models | None:
    """Candidates for the hedge whose forests have these nodes. The kernel has the last word.

    Each node of the outer forest adds up bits: those of its parents in the forest, and one for
    each edge of a spanning tree. In the second model the inner nodes read only their own edges.
    The inner nodes' sum is even in both, until a treatment is set. Paths carry it to the outcomes.
    """
    inner, outer = set(inner), set(outer)
    clear = set(graph.nodes).difference(outer - inner, cell.treatments)
    onward = shortest_paths(cell.outcomes, graph.parents, clear)
    if not inner <= onward.keys():
        return None
    routes = along(onward, inner)
    if any(len(domains[name]) < 2 for name in outer | routes):
        return None
    forest = shortest_paths(graph.sort(inner), graph.parents, outer)
    inputs: dict[str, list[str]] = {name: [] for name in graph.sort(outer | routes)}
    for name in inputs:
        child = onward[name] if name in routes else forest[name]
        if child != name:
            inputs[child].append(name)
    root = graph.sort(inner)[-1]
    near = shortest_paths([root], graph.siblings, inner)
    spanning = shortest_paths(near, graph.siblings, outer) | near
    latents, foreign = {}, outer - inner
    edges = (edge for edge in spanning.items() if edge[0] != root)
    for (name, other), u in zip(edges, latent_names(domains), strict=False):
        latents[u] = uniform(2)
        inputs[name].append(u)
        inputs[other].append(u)
        if name not in inner:
            foreign.add(u)
    ones = {name: cell.values.get(name, domains[name][-1]) for name in inputs}

    def mechanism(name: str, read: Iterable[str]) -> Mechanism:
        noisy = name == root or name not in outer
        return _parity(name, tuple(read), _NOISE if noisy else Fraction(0), ones, domains)

    first = {name: mechanism(name, read) for name, read in inputs.items()}
    second = {
        name: mechanism(name, (i for i in inputs[name] if i not in foreign)) for name in inner
    }
    return (
        Model.completed(domains, latents, first, deadline),
        Model.completed(domains, latents, first | second, deadline),
    )


def _parity(
    name: str, inputs: tuple[str, ...], noise: Fraction, ones: Mapping[str, str], domains: Domains
) -> Mechanism:
    """One value of each variable stands for the bit 1, and the others share the bit 0."""
    values: list[Setting] = [domains.get(other) or (0, 1) for other in inputs]
    if prod(map(len, values)) > limits.NETWORK_ENTRIES // 20:
        raise TooLarge(f"the mechanism of {name} would have too many rows")

    def row(one: Fraction) -> Row:
        share = (1 - one) / (len(domains[name]) - 1)
        return tuple(one if value == ones[name] else share for value in domains[name])

    odd = row(1 - noise)
    rows: dict[Setting, Row] = {
        setting: odd
        for setting in product(*values)
        if sum(v == ones.get(other, 1) for other, v in zip(inputs, setting, strict=True)) % 2
    }
    return Mechanism(inputs, rows, row(noise))
