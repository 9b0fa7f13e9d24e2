"""Pairs for tables with many columns, where no mechanism can be written out in full.

The models list few rows, and have latents only among their roots. The search runs on one slice of
them: the variables that the treatments affect, with all others held at one row of the table.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import Any

import numpy as np

from posverify.deadline import Deadline
from posverify.derive.reduce import acting_nodes
from posverify.elimination import picker
from posverify.graphs.graph import Graph
from posverify.language.query import Query, values_of
from posverify.models.mechanism import Mechanism, Row, Setting, certain, latent_names, uniform
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.strata import Gap
from posverify.models.table import Table
from posverify.witness.assemble import Models, completed
from posverify.witness.demands import is_closed
from posverify.witness.free_rows import differ_in_a_free_row, random_rows

_MOST_SLICES = 6


def root_groups(graph: Graph) -> list[tuple[str, ...]]:
    """Disjoint sets of parentless nodes that share a latent, and so can have any joint support."""
    taken: set[str] = set()
    groups = []
    for fed in sorted(graph.confounders, key=len, reverse=True):
        roots = tuple(name for name in fed if not graph.parents[name] and name not in taken)
        if len(roots) > 1:
            taken.update(roots)
            groups.append(roots)
    return groups


def fits_exactly(graph: Graph, table: Table) -> bool:
    """Whether `fitted`, with every variable tight, has just the table's support."""
    joined = [edge for roots in root_groups(graph) for edge in combinations(roots, 2)]
    return is_closed(Graph([*graph.directed, *joined], nodes=graph.nodes), table)


def fitted(
    graph: Graph, table: Table, tight: Collection[str], gaps: Sequence[Gap], deadline: Deadline
) -> Model:
    """A model whose `tight` variables take only the values seen beside their parents'."""
    needed = {term for gap in gaps for term in gap.missing}
    latents, mechanisms = {}, {}
    for roots, u in zip(root_groups(graph), latent_names(graph.position), strict=False):
        members = tuple(name for name in roots if name in tight)
        settings = table.marginal(members)
        latents[u] = uniform(len(settings))
        for name, column in zip(members, zip(*settings, strict=True), strict=True):
            copies: dict[Setting, set[str]] = {(n,): {value} for n, value in enumerate(column)}
            mechanisms[name] = Mechanism((u,), _even_over(copies, table.domains[name]))
    for name in (name for name in tight if name not in mechanisms):
        deadline.check()
        domain = table.domains[name]
        safe = next((n for n, value in enumerate(domain) if (name, value) not in needed), 0)
        rows = _even_over(_seen_values(table, graph.parents[name], name), domain)
        mechanisms[name] = Mechanism(graph.parents[name], rows, certain(safe, len(domain)))
    return completed(table.domains, latents, mechanisms, deadline)


def vetoing(graph: Graph, table: Table, gaps: Sequence[Gap], deadline: Deadline) -> Model | None:
    """A model that is uniform, except that one variable of each empty stratum refuses it."""
    vetoes: dict[str, dict[Setting, set[str]]] = {}
    inputs: dict[str, tuple[str, ...]] = {}
    for gap in gaps:
        left: list[Any] = gap.cells
        for name in reversed(graph.sort(gap.scope)):
            if not left:
                break
            heeded = inputs.get(name, tuple(p for p in graph.parents[name] if p in gap.scope))
            if not set(heeded) <= set(gap.scope):
                continue
            deadline.check()
            seen = table.marginal((*heeded, name))
            parts = list(map(picker(gap.scope, (*heeded, name)), left))
            left = [cell for cell, part in zip(left, parts, strict=True) if part in seen]
            for part in parts:
                if part not in seen:
                    inputs[name] = heeded
                    allowed = vetoes.setdefault(name, {})
                    allowed.setdefault(part[:-1], set(table.domains[name])).discard(part[-1])
        if left:
            return None
    if not all(all(rows.values()) for rows in vetoes.values()):
        return None
    mechanisms = {
        name: Mechanism(
            inputs[name], _even_over(rows, table.domains[name]), uniform(len(table.domains[name]))
        )
        for name, rows in vetoes.items()
    }
    return completed(table.domains, {}, mechanisms, deadline)


def _seen_values(table: Table, inputs: tuple[str, ...], name: str) -> dict[Setting, set[str]]:
    seen: dict[Setting, set[str]] = {}
    for cell in table.marginal((*inputs, name)):
        seen.setdefault(cell[:-1], set()).add(cell[-1])
    return seen


def _even_over(allowed: Mapping[Setting, set[str]], domain: Sequence[str]) -> dict[Setting, Row]:
    kinds = {frozenset(values) for values in allowed.values()}
    zero, shares = Fraction(0), {len(kind): Fraction(1, len(kind)) for kind in kinds}
    rows = {kind: tuple(shares[len(kind)] if v in kind else zero for v in domain) for kind in kinds}
    return {setting: rows[frozenset(values)] for setting, values in allowed.items()}


def pairs_in_slices(
    graph: Graph, base: Model, table: Table, cell: Query, gaps: Sequence[Gap]
) -> Iterator[Models]:
    """Candidates with the base model's support, from the slices that hold an empty stratum."""
    acting = acting_nodes(graph, cell)
    affected = graph.sort(graph.descendants(cell.treatments, acting).difference(cell.treatments))
    rng = np.random.default_rng(0)
    for row in _starting_rows(table, gaps, {*affected, *cell.treatments}, values_of(cell.given)):
        context = {n: v for n, v in (row | values_of(cell.do)).items() if n not in affected}
        parents = {n: tuple(p for p in graph.parents[n] if p in affected) for n in affected}
        network = Network.of(base, parents, base.deadline, context)
        free = {}
        for name, inputs in parents.items():
            outside = {p: context[p] for p in graph.parents[name] if p not in affected}
            free[name] = np.ones(network.tables[name].shape[:-1], dtype=bool)
            for setting in base.joint(inputs, outside):
                free[name][tuple(map(tuple.index, (base.domains[p] for p in inputs), setting))] = (
                    False
                )
        free = {name: mask for name, mask in free.items() if mask.any()}
        inside = [
            tuple(t for t in part if t.name in affected) for part in (cell.outcome, cell.given)
        ]
        sliced = Query(inside[0] or inside[1], (), inside[1] if inside[0] else ())
        skewed = {n: random_rows(t > 0, 5 * t.shape[-1], rng) for n, t in network.tables.items()}
        for weighted in (network, network.changed(skewed)):
            if found := differ_in_a_free_row(weighted, free, sliced, rng):
                first, second = (_written_back(graph, base, one, context) for one in found)
                yield first, second


def _starting_rows(
    table: Table, gaps: Sequence[Gap], changing: set[str], given: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    strata = [gap.at(number) for gap in gaps for number in gap.heaviest(_MOST_SLICES)]
    for stratum in strata[:_MOST_SLICES]:
        held = {name: value for name, value in {**stratum, **given}.items() if name not in changing}
        for number in np.flatnonzero(table.matching(held))[:1].tolist():
            yield table.row(number)


def _written_back(graph: Graph, base: Model, network: Network, context: Mapping[str, str]) -> Model:
    """The base model with the slice's rows in place of its own."""
    mechanisms = {}
    for name, sliced in network.parts()[1].items():
        old, inputs = base.mechanisms[name], graph.parents[name]
        rows = dict(old.rows)
        if old.inputs != inputs:
            rows = _widened(old, inputs, base)
        for setting in product(*(base.domains[other] for other in sliced.inputs)):
            scope = {**context, **dict(zip(sliced.inputs, setting, strict=True))}
            whole = tuple(scope[other] for other in inputs)
            if rows.get(whole, old.otherwise) != sliced.row(setting):
                rows[whole] = sliced.row(setting)
        mechanisms[name] = Mechanism(inputs, rows, old.otherwise)
    return completed(base.domains, base.latents, mechanisms, base.deadline, base.mechanisms)


def _widened(mechanism: Mechanism, inputs: tuple[str, ...], model: Model) -> dict[Setting, Row]:
    """The listed rows, repeated for every value of the inputs that the mechanism ignored."""
    rows = {}
    for setting, row in mechanism.rows.items():
        at = dict(zip(mechanism.inputs, setting, strict=True))
        for whole in product(*([at[n]] if n in at else model.domains[n] for n in inputs)):
            model.deadline.check()
            rows[whole] = row
    return rows
