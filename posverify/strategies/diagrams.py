"""Strategies for graphs and for queries on them."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from string import ascii_uppercase
from typing import Any

from hypothesis import strategies as st

from posverify import limits
from posverify.errors import InputError, require_choice, whole_number
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language.query import Query, as_domains
from posverify.language.terms import Symbol
from posverify.models.mechanism import latent_names
from posverify.strategies.choices import Choices, strategy_of
from posverify.strategies.interventions import KINDS, of_kind

#: Libraries tend to reserve P and Q, and latents are called U1, U2 and so on.
_NAMES = [letter for letter in ascii_uppercase if letter not in "PQU"]
#: Twelfths of a chance of (directed, bidirected) edges, between neighbours in the order and between
#: other nodes. The last style, a confounded chain, is where front doors and napkins come from.
_STYLES = (((8, 2), (5, 3)), ((10, 1), (8, 2)), *[((11, 1), (1, 6))] * 3)


def graphs(
    *, min_nodes: int = 2, max_nodes: int = 5, confounded: bool = True, latents: int = 0
) -> st.SearchStrategy[Graph]:
    """Acyclic directed mixed graphs (ADMGs), which shrink to fewer nodes and fewer edges.

    The nodes are A, B, C and so on, and their names need not follow their order.

    Args:
        min_nodes, max_nodes: The range of the number of observed nodes.
        confounded: Whether there may be bidirected edges.
        latents: The most latent nodes to draw besides.

    >>> from hypothesis import find
    >>> len(find(graphs(), lambda graph: graph.bidirected).bidirected)
    1
    """
    whole_number(min_nodes, "min_nodes", 1, limits.STRATEGY_NODES)
    whole_number(max_nodes, "max_nodes", min_nodes, limits.STRATEGY_NODES)
    whole_number(latents, "latents", 0, limits.STRATEGY_NODES)

    def build(choose: Choices) -> Graph:
        # Each possible node and edge has its own choice, so dropping one leaves the rest in place.
        present = [choose.chance(5, 6) for _ in range(max_nodes)]
        spare = [slot for slot in reversed(range(max_nodes)) if not present[slot]]
        for slot in spare[: max(0, min_nodes - sum(present))]:
            present[slot] = True
        slots = [slot for slot in range(max_nodes) if present[slot]]
        near, far = choose.one_of(_STYLES if confounded else _STYLES[:2])
        directed, bidirected = [], []
        for a, b in combinations(range(max_nodes), 2):
            odds, out_of = (far, max(12, 2 * max_nodes)) if any(present[a + 1 : b]) else (near, 12)
            if choose.chance(odds[0], out_of):
                directed.append((a, b))
            if confounded and choose.chance(odds[1], out_of):
                bidirected.append((a, b))
        fed = [[s for s in range(max_nodes) if choose.chance(1, 2)] for _ in range(latents)]
        name = dict(zip(slots, choose.take(_NAMES[: len(slots)], len(slots)), strict=True))
        reaches = [ends for group in fed if len(ends := [name[s] for s in group if s in name]) > 1]
        hidden = dict(zip(latent_names(()), reaches, strict=False))

        def named(edges: list[tuple[int, int]]) -> list[tuple[str, str]]:
            return [(name[a], name[b]) for a, b in edges if a in name and b in name]

        feeding = [(latent, end) for latent, ends in hidden.items() for end in ends]
        return Graph(named(directed) + feeding, named(bidirected), name.values(), latent=hidden)

    return strategy_of(build)


def queries(
    graph: object,
    *,
    max_treatments: int = 2,
    max_outcomes: int = 2,
    max_given: int = 0,
    domains: Mapping[str, object] | None = None,
    kinds: Sequence[str] = ("effect",),
) -> st.SearchStrategy[Query]:
    """Effects in a graph, such as `P(C | do(A))`, which shrink to one treatment and one outcome.

    Most have a treatment that is an ancestor of an outcome.

    Args:
        graph: A `Graph`, its text or a built-in name.
        max_treatments, max_outcomes: The most variables of each kind.
        max_given: The most variables to condition on.
        domains: These variables get a value each, so a model's domains give single cells.
        kinds: Any of "effect", "treated", "rule", "random", "natural" and "range". Where the
            graph has no room for the kind that is drawn, the query is an ordinary effect.

    >>> from hypothesis import find
    >>> print(find(queries("X -> Y"), lambda query: query.treatments == ("X",)))
    P(Y | do(X))
    """
    diagram, stated = as_graph(graph), as_domains(domains)
    diagram.require(stated, "domains")
    whole_number(max_treatments, "max_treatments", 1)
    whole_number(max_outcomes, "max_outcomes", 1)
    whole_number(max_given, "max_given", 0)
    listed: Any = kinds if isinstance(kinds, list | tuple) and kinds else [kinds]
    for kind in listed:
        require_choice(kind, "each of the kinds", KINDS)
    if len(diagram.nodes) < 2:
        raise InputError("a query needs a graph with two observed nodes or more")
    by_depth = sorted(diagram.order, key=lambda node: len(diagram.ancestors([node])))[::-1]

    def build(choose: Choices) -> Query:
        outcome = choose.one_of(by_depth[:1] * 2 * len(by_depth) + by_depth)
        others = [node for node in by_depth if node != outcome]
        ancestors = diagram.ancestors([outcome])
        treatment = choose.one_of([node for node in others if node in ancestors] * 4 + others)
        others.remove(treatment)
        parts = [[outcome], [treatment], []]
        for part, most in zip(parts, (max_outcomes, max_treatments, max_given), strict=True):
            while others and len(part) < most and choose.chance(1, 5 if part else 2):
                part.append(others.pop(choose.below(len(others))))
        query = Query(*(tuple(map(Symbol, sorted(part))) for part in parts))
        query = query.at({v: choose.one_of(stated[v]) for v in query.variables if v in stated})
        kind = choose.one_of(listed)
        return query if kind == "effect" else of_kind(choose, diagram, query, kind, stated)

    return strategy_of(build)
