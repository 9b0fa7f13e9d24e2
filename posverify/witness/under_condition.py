"""Pairs of models whose common distribution meets a condition."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise

import numpy as np

from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.language.terms import Condition
from posverify.models.mechanism import Mechanism, Row, Setting, always
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.pair import Pair
from posverify.models.positivity import meets, reads_only_support
from posverify.models.table import Table
from posverify.witness.assemble import Models, certify, models_of, shrunk
from posverify.witness.free_rows import differ_in_a_free_row, generic
from posverify.witness.on_table import pairs_on_part
from posverify.witness.paths import along, towards_targets
from posverify.witness.positive import positive_models
from posverify.witness.search import NoModel
from posverify.witness.steps import step_unseen

_ROUNDS = 6


def by_construction(
    graph: Graph, cell: Query, given: Condition, domains: Domains, deadline: Deadline
) -> Pair | None:
    """The two pairs that need no solver: a hedge's, and that of a treatment never given."""
    candidates = _never_treated(graph, cell, domains, deadline)
    if meets(Model.completed(domains, {}, {}, deadline), given, cell.values):
        candidates = chain(islice(positive_models(graph, cell, domains, deadline), 3), candidates)
    return next(filter(None, (certify(graph, cell, models, given) for models in candidates)), None)


def _never_treated(
    graph: Graph, cell: Query, domains: Domains, deadline: Deadline
) -> Iterator[Models]:
    """Nothing varies, and one treatment never takes its value. If it did, the models would part."""
    onward = towards_targets(graph, cell)
    wanted = {name: cell.values.get(name, values[-1]) for name, values in domains.items()}
    on = {name: always(wanted[name], values) for name, values in domains.items()}
    off = {n: always(own[(own.index(wanted[n]) + 1) % len(own)], own) for n, own in domains.items()}
    for treatment in cell.treatments:
        for first in [name for name in onward if treatment in graph.parents[name]][:1]:
            path = [treatment, first]
            while onward[path[-1]] != path[-1]:
                path.append(onward[path[-1]])
            passing = off | {name: on[name] for name in cell.values if name not in path}
            for parent, name in pairwise(path):
                rows: dict[Setting, Row] = {(wanted[parent],): on[name].row(())}
                passing[name] = Mechanism((parent,), rows, off[name].otherwise)
            blocked = passing | {path[-1]: off[path[-1]]}
            yield Model(domains, {}, blocked, deadline), Model(domains, {}, passing, deadline)


def from_model(
    graph: Graph, cell: Query, given: Condition, model: Model, deadline: Deadline
) -> Pair | None:
    """A pair with the distribution of a model that meets the condition, or with its support."""
    with suppress(TooLarge, NoModel):
        for models in islice(_near(graph, cell, given, model, deadline), 8):
            if pair := certify(graph, cell, models, given):
                return shrunk(pair)
    return None


def _near(
    graph: Graph, cell: Query, given: Condition, model: Model, deadline: Deadline
) -> Iterator[Models]:
    table = Table.of(model.distribution())
    part = graph.subgraph(_worth_searching(graph, cell, table))
    if not reads_only_support(given):
        # Only the model's own weights are known to meet the thresholds.
        network = Network.of(model, {name: graph.parents[name] for name in graph.order}, deadline)
        rng, free = np.random.default_rng(0), network.unreached(cell)
        found = differ_in_a_free_row(network, free, cell, rng)
        if found := found or step_unseen(generic(network, free, rng), cell):
            yield models_of(found, model.domains, {})
    yield from pairs_on_part(part, table, cell, _ROUNDS, deadline)


def _worth_searching(graph: Graph, cell: Query, table: Table) -> set[str]:
    """In a large graph: the variables that vary, and a shortest way from each to the outcomes."""
    if len(graph.nodes) <= 12:
        return set(graph.nodes)
    kept = {name for name in graph.nodes if len(table.marginal((name,))) > 1}.union(cell.variables)
    onward = towards_targets(graph, cell)
    for treatment in cell.treatments:
        kept.update([name for name in onward if treatment in graph.parents[name]][:3])
    return along(onward, kept)
