"""Supports on which an effect is identified although a condition rejects it.

Every variable is binary here.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import Any

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.cell_by_cell import CellByCell
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator
from posverify.language.query import Query
from posverify.models.distribution import Distribution
from posverify.models.table import Table
from posverify.witness.demands import is_closed
from posverify.witness.on_table import TablePairs
from posverify.witness.search import ModelSearch, NoModel

Cells = tuple[tuple[int, ...], ...]


def smallest_gap(
    graph: Graph, query: Query, condition: t.Condition, most: int, deadline: Deadline
) -> dict[str, Any] | None:
    """The first gap with at most `most` cells, trying fewer cells first. `None` proves nothing.

    A gap is a support that the graph can produce, with a formula that gives the effect on it. It
    is `smallest` if every smaller support was shown to be no gap, by a proof or a pair of models.
    """
    if condition is t.TRUE:
        return None
    # Swapping a variable's two values changes nothing, so one cell of the query stands for all.
    values = dict.fromkeys(query.variables, "1")
    cell, domains = query.at(values), dict.fromkeys(graph.nodes, ("0", "1"))
    others = tuple(place for place, name in enumerate(graph.nodes) if name not in values)
    undecided: list[Table] = []
    for size in range(1, most + 1):
        smaller = list(undecided)
        for cells in _supports(len(graph.nodes), size, others):
            deadline.check()
            rows = {tuple(map(str, row)): Fraction(1, size) for row in cells}
            if Evaluator(Distribution(domains, rows), deadline).holds(condition, values):
                continue
            table = Table(domains, np.array(cells), np.ones(size, dtype=np.int64))
            if not is_closed(graph, table, deadline):
                continue
            reasoning = CellByCell(graph, table, deadline)
            derived = reasoning.identify(cell)
            if reasoning.contradicted:
                continue
            if derived and _is_produced(graph, table, deadline):
                return {
                    "variables": list(domains),
                    "support": ["".join(row) for row in table.rows()],
                    "cell": str(cell),
                    "formula": str(derived.expression),
                    "smallest": all(_is_no_gap(graph, t, cell, deadline) for t in smaller),
                }
            undecided.append(table)
    return None


def _is_produced(graph: Graph, table: Table, deadline: Deadline) -> bool:
    try:
        ModelSearch(graph, table.domains, table, deadline)
    except NoModel:
        return False
    return True


def _is_no_gap(graph: Graph, table: Table, cell: Query, deadline: Deadline) -> bool:
    pairs = TablePairs(graph, table, deadline)
    return pairs.cannot_be_produced or any(pairs.exact(cell, (), ()))


@cache
def _supports(variables: int, size: int, swappable: Sequence[int]) -> list[Cells]:
    """The sets of this many cells, up to swapping the values of the `swappable` variables."""
    swaps = list(product(*((0, 1) if place in swappable else (0,) for place in range(variables))))

    def images(cells: Cells) -> Iterator[Cells]:
        for swap in swaps[1:]:
            yield tuple(sorted(tuple(map(int.__xor__, cell, swap)) for cell in cells))

    every = combinations(product((0, 1), repeat=variables), size)
    return [cells for cells in every if all(cells <= image for image in images(cells))]
