"""What a table's support asks of a graph's districts."""

from collections.abc import Collection, Iterator
from math import prod

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains
from posverify.models.mechanism import latent_names
from posverify.models.table import Array, Table, add_up, group
from posverify.witness.patterns import Cells, Demand


def blankets(graph: Graph) -> Iterator[tuple[str, tuple[str, ...], tuple[str, ...]]]:
    """Each node, its district among its predecessors, and all else that it then depends on."""
    earlier: set[str] = set()
    for name in graph.order:
        members = graph.sort(graph.district([name], earlier))
        yield name, members, graph.with_parents(members)[:-1]
        earlier.add(name)


def is_closed(graph: Graph, table: Table, deadline: Deadline) -> bool:
    """Whether the table holds every cell that the graph's independences force, given the rest."""
    prefixes = np.zeros(len(table.codes), dtype=np.int64)
    places = np.zeros(1, dtype=np.int64)
    for name, _, blanket in blankets(graph):
        deadline.check()
        column, size = table.columns([name])[:, 0], len(table.domains[name])
        contexts, context = table.group(blanket)
        seen, _ = group(np.stack([context, column], axis=1), [len(contexts), size])
        choices = add_up(context[seen], np.ones(len(seen), dtype=np.int64), len(contexts))
        forced = choices[context[places]].sum()
        places, prefixes = group(np.stack([prefixes, column], axis=1), [len(places), size])
        if forced != len(places):
            return False
    return True


def demands_of(
    graph: Graph, domains: Domains, table: Table | None, tight: Collection[str] | None = None
) -> list[Demand]:
    """One demand for each district. With no table, every cell must be possible.

    A value that a node never takes beside its blanket must stay impossible (Theorem 5.1), for
    every node or only for the `tight` ones.
    """
    sizes = {name: len(domains[name]) for name in graph.nodes}
    zeros: dict[str, Cells] = {}
    if table:
        for name, members, blanket in blankets(graph):
            if (tight is None or name in tight) and len(missing := _missing(table, blanket, name)):
                zeros[name] = Cells(members, (*blanket, name), missing)
    confounders = dict(zip(graph.confounders, latent_names(domains), strict=False))
    demands = []
    for members in graph.districts():
        scope = graph.with_parents(members)
        codes = table.select(scope).codes if table else np.zeros((0, len(scope)), dtype=np.int64)
        demands.append(
            Demand(
                {name: graph.parents[name] for name in members},
                {u: fed for fed, u in confounders.items() if fed[0] in members},
                sizes,
                Cells(members, scope, codes),
                [zeros[name] for name in members if name in zeros],
            )
        )
    return demands


def _missing(table: Table, blanket: tuple[str, ...], name: str) -> Array:
    places, context = table.group(blanket)
    shape = (len(places), len(table.domains[name]))
    if prod(shape) > limits.PATTERN_LITERALS:
        raise TooLarge(f"{name} has too many values and contexts for a search")
    seen = np.zeros(shape, dtype=bool)
    seen[context, table.columns([name])[:, 0]] = True
    contexts, values = np.nonzero(~seen)
    return np.column_stack([table.columns(blanket)[places[contexts]], values])
