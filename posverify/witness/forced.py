"""Cells that a sample lacks by chance: the graph makes them possible once the rows seen are."""

from collections.abc import Sequence

import numpy as np

from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.models.strata import Gap
from posverify.models.table import Array, Table, group

#: How many partial cells are carried along. Dropping some can miss a cell, but never invent one.
_BEAM = 100_000


def forced_cell(
    graph: Graph, table: Table, gaps: Sequence[Gap], deadline: Deadline
) -> dict[str, str] | None:
    """An empty cell that is possible in every model in which the table's rows are.

    A cell of an ancestral set is the product of its districts' c-factors. Each is positive if the
    table shows the district and its parents with those values, even in different rows.
    """
    for gap in gaps:
        scopes = [graph.with_parents(part) for part in graph.districts(graph.ancestors(gap.scope))]
        ending = [table.domains[name].index(value) for name, value in gap.missing]
        codes = np.hstack([gap.strata.codes, np.tile(np.array(ending, int), (len(gap), 1))])
        cells = Table(
            {name: table.domains[name] for name in gap.scope}, codes, np.ones(len(gap), int)
        )
        while scopes and len(cells.codes):
            deadline.check()
            scope = min(scopes, key=lambda s: _looseness(s, cells))
            scopes.remove(scope)
            needed = set(gap.scope).union(*scopes)
            cells = _join(cells, table.select(scope))
            cells = cells.select([name for name in cells.domains if name in needed])
        if len(cells.codes):
            return cells.select(gap.scope).row(0)
    return None


def _looseness(scope: Sequence[str], cells: Table) -> float:
    """The share of a scope that is still open. Tight ones go first, since they prune the most."""
    return sum(name not in cells.domains for name in scope) / len(scope)


def _join(left: Table, right: Table) -> Table:
    shared = [name for name in right.domains if name in left.domains]
    new = [name for name in right.domains if name not in left.domains]
    both = np.vstack([left.columns(shared), right.columns(shared)])
    places, numbers = group(both, [len(right.domains[name]) for name in shared])
    ours, theirs = numbers[: len(left.codes)], numbers[len(left.codes) :]
    counts = np.bincount(theirs, minlength=len(places))
    ends = np.cumsum(counts[ours])
    picked: Array = np.arange(0, ends[-1], 1 + ends[-1] // _BEAM)
    rows = np.searchsorted(ends, picked, side="right")
    partners = np.argsort(theirs, kind="stable")[
        np.cumsum(counts)[ours[rows]] - (ends[rows] - picked)
    ]
    codes = np.hstack([left.codes[rows], right.columns(new)[partners]])
    domains = {**left.domains, **{name: right.domains[name] for name in new}}
    return Table(domains, codes, np.ones(len(codes), int))
