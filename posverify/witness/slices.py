"""Pairs for tables with many columns, where no mechanism can be written out in full.

The search runs on one slice of a model: the variables that the treatments affect, with all others
held at one row of the table.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod

import numpy as np

from posverify import limits
from posverify.derive.reduce import acting_nodes
from posverify.elimination import picker
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Query, values_of
from posverify.models.mechanism import Mechanism, Row, Setting
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.strata import Gap
from posverify.models.table import Table
from posverify.witness.assemble import Models
from posverify.witness.free_rows import differ_in_a_free_row, random_rows

_MOST_SLICES = 6


def pairs_in_slices(
    graph: Graph, base: Model, table: Table, cell: Query, gaps: Sequence[Gap]
) -> Iterator[Models]:
    """Candidates with the base model's support, from the slices that hold an empty stratum."""
    acting = acting_nodes(graph, cell)
    affected = graph.sort(graph.descendants(cell.treatments, acting).difference(cell.treatments))
    rng = np.random.default_rng(0)
    # A parent that is mere noise in the base model cannot put a row out of reach.
    telling = {*affected, *cell.treatments}
    for name, mechanism in base.mechanisms.items():
        telling.update([name, *mechanism.inputs] if not mechanism.is_positive else mechanism.inputs)
    reads = {name: tuple(p for p in graph.parents[name] if p in telling) for name in affected}
    for row in _starting_rows(table, gaps, {*affected, *cell.treatments}, values_of(cell.given)):
        context = {n: v for n, v in (row | values_of(cell.do)).items() if n not in affected}
        parents = {n: tuple(p for p in graph.parents[n] if p in affected) for n in affected}
        network = Network.of(base, parents, base.deadline, context)
        free = {}
        for name, inputs in parents.items():
            outside = {p: context[p] for p in reads[name] if p not in affected}
            free[name] = np.ones(network.tables[name].shape[:-1], dtype=bool)
            for setting in base.joint(inputs, outside):
                place = tuple(map(tuple.index, (base.domains[p] for p in inputs), setting))
                free[name][place] = False
        free = {name: mask for name, mask in free.items() if mask.any()}
        inside = [
            tuple(t for t in part if t.name in affected) for part in (cell.outcome, cell.given)
        ]
        sliced = Query(inside[0] or inside[1], (), inside[1] if inside[0] else ())
        skewed = {n: random_rows(t > 0, 5 * t.shape[-1], rng) for n, t in network.tables.items()}
        for weighted in (network, network.changed(skewed)):
            if found := differ_in_a_free_row(weighted, free, sliced, rng):
                first, second = (_written_back(base, reads, one, context) for one in found)
                yield first, second


def _starting_rows(
    table: Table, gaps: Sequence[Gap], changing: set[str], given: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    strata = [gap.at(number) for gap in gaps for number in gap.heaviest(_MOST_SLICES)]
    for stratum in strata[:_MOST_SLICES]:
        held = {name: value for name, value in {**stratum, **given}.items() if name not in changing}
        for number in np.flatnonzero(table.matching(held))[:1].tolist():
            yield table.row(number)


def _written_back(
    base: Model, reads: Mapping[str, tuple[str, ...]], network: Network, context: Mapping[str, str]
) -> Model:
    """The base model with the slice's rows in place of its own."""
    mechanisms = {}
    for name, sliced in network.parts()[1].items():
        old, changed = base.mechanisms[name], {}
        for setting, row in base.table(sliced).items():
            at = {**context, **dict(zip(sliced.inputs, setting, strict=True))}
            if row != old.row(tuple([at[other] for other in old.inputs])):
                changed[tuple([at[other] for other in reads[name]])] = row
        if changed:
            rows: dict[Setting, Row] = {**_rows_over(reads[name], old, base), **changed}
            mechanisms[name] = Mechanism(reads[name], rows, old.otherwise)
    return base.with_mechanisms(mechanisms)


def _rows_over(inputs: tuple[str, ...], old: Mechanism, model: Model) -> Mapping[Setting, Row]:
    """The listed rows, repeated for every value of the inputs that the mechanism did not read."""
    if inputs == old.inputs:
        return old.rows
    added = tuple(name for name in inputs if name not in old.inputs)
    values = [model.domains[name] for name in added]
    if len(old.rows) * prod(map(len, values)) > limits.WIDENED_ROWS:
        raise TooLarge(f"a mechanism would need more than {limits.WIDENED_ROWS:,} rows")
    arrange = picker(old.inputs + added, inputs)
    return {arrange(s + more): row for s, row in old.rows.items() for more in product(*values)}
