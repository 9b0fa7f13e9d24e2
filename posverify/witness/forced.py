"""Cells that a sample lacks by chance: the graph makes them possible once the rows seen are."""

from collections.abc import Sequence

from posverify.deadline import Deadline
from posverify.elimination import Lookup, join
from posverify.graphs.graph import Graph
from posverify.models.strata import Gap
from posverify.models.table import Table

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
        names, cells = gap.scope, dict.fromkeys(gap.cells, 1)
        while scopes and cells:
            # The scope with the smallest share still open prunes the most.
            scope = min(scopes, key=lambda s: sum(name not in names for name in s) / len(s))
            scopes.remove(scope)
            seen = Lookup.of((scope, table.marginal(scope)), names)
            if seen.new:
                cells = dict.fromkeys(list(cells)[:: 1 + seen.matches((names, cells)) // _BEAM], 1)
            needed = set(gap.scope).union(*scopes)
            kept = tuple(name for name in names + seen.new if name in needed)
            names, cells = kept, join((names, cells), seen, kept, deadline)
        if cells:
            return dict(zip(gap.scope, next(iter(cells)), strict=False))
    return None
