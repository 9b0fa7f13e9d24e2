"""What a study would have to recruit: the fewest cells whose occurrence identifies an effect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from posverify import limits
from posverify.decide.adjusting import Adjustment
from posverify.decide.routes import Reading, Route
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.language.terms import Fixed
from posverify.models.strata import Gap
from posverify.models.table import tally

Cell = dict[str, str]


@dataclass(frozen=True, eq=False)
class Needs:
    """Cells that never occur. A variable that a cell leaves out may have any value."""

    #: An adjustment's empty strata, which may be too many to hold one by one.
    gaps: tuple[Gap, ...] = ()
    cells: tuple[Cell, ...] = ()

    def __len__(self) -> int:
        return len(self.cells) + sum(map(len, self.gaps))

    def __iter__(self) -> Iterator[Cell]:
        yield from self.cells
        for gap in self.gaps:
            yield from (dict(zip(gap.scope, cell, strict=True)) for cell in gap.cells)

    def to_dict(self) -> dict[str, Any]:
        return {"cells": list(self)}


def fewest_needs(graph: Graph, effects: Sequence[Query], routes: Sequence[Route]) -> Needs | None:
    """The least that any of these formulas needs, or None if there is no formula.

    The effects differ only in the values of their outcomes. Raises `TooLarge` if there is a
    formula, but what it needs was not worked out.
    """
    best: Needs | None = None
    for route in routes:
        if isinstance(route, Adjustment) and (gaps := route.read(effects[0]).violations.gaps):
            found = Needs(gaps)
        else:
            found = Needs(cells=tuple(_Recruiting(graph, route, effects).fewest()))
        if found and (best is None or len(found) < len(best)):
            best = found
        if best and len(best) == 1:
            break
    if routes and not best:
        raise TooLarge("too many cells are needed to work out the fewest")
    return best


class _Recruiting:
    """Adds people to the table until a formula is defined. Each may lead to further strata."""

    def __init__(self, graph: Graph, route: Route, effects: Sequence[Query]) -> None:
        self.route, self.effects, cell = route, effects, effects[0]
        self.table = route.table.select(graph.sort(route.variables))
        read = {*self.table.domains}
        last = {name for name in read if len(graph.descendants([name]) & read) == 1}
        #: Nobody can be recruited by their outcome, so each comes with all its values.
        self.outcomes = last.intersection(cell.outcomes)
        self.asked = {x.name: x.value for x in cell.given + cell.do if type(x) is Fixed}

    def fewest(self) -> list[Cell]:
        """No cell of the list can be spared. It is empty if the search gave up."""
        if len(self.table.codes) > limits.RECRUITING_ROWS:
            return []
        cells: list[Cell] = []
        parts: list[Cell] = []
        while not (reading := self._with(cells)).defined:
            gaps = reading.violations.gaps
            if sum(map(len, gaps)) > limits.RECRUITED_CELLS - len(cells):
                return []
            lacking = [gap.at(number) for gap in gaps for number in range(len(gap))]
            more = [self._completed(part) for part in _merged(lacking or [self.asked])]
            if not (more := [cell for cell in more if cell not in cells]):
                return []
            cells, parts = cells + more, parts + lacking
        for cell in cells[:]:
            rest = [other for other in cells if other != cell]
            alone = (x for x in parts if _fills(cell, x) and not any(_fills(c, x) for c in rest))
            if rest and not any(alone) and self._with(rest).defined:
                cells = rest
        return cells

    def _completed(self, part: Cell) -> Cell:
        """Someone who follows the intervention, and is otherwise like a person already seen."""
        stated = {n: v for n, v in (self.asked | part).items() if n in self.table.domains}
        likeness = sum(self.table.matching({name: value}) for name, value in stated.items())
        nearest = self.table.row(int(np.argmax(likeness)))
        return {n: v for n, v in (nearest | stated).items() if n in part or n not in self.outcomes}

    def _with(self, cells: Sequence[Cell]) -> Reading:
        table, domains = self.table, self.table.domains
        rows = [
            row
            for cell in cells
            for row in product(
                *([xs.index(cell[n])] if n in cell else range(len(xs)) for n, xs in domains.items())
            )
        ]
        codes = np.vstack([table.codes, *rows])
        sizes = [len(values) for values in domains.values()]
        codes, weights = tally(codes, sizes, np.ones(len(codes), np.int64))
        fuller = replace(table, codes=codes, weights=weights)
        for reading in map(self.route.on(fuller, self.route.deadline).read, self.effects):
            if not reading.defined:
                break
        return reading


def _fills(cell: Cell, part: Cell) -> bool:
    return part.items() <= cell.items()


def _merged(cells: Sequence[Cell]) -> list[Cell]:
    """One person can fill several cells, if these agree where they overlap."""
    people: list[Cell] = []
    for cell in cells:
        fitting = (one for one in people if all(one.get(n, v) == v for n, v in cell.items()))
        if (person := next(fitting, None)) is None:
            people.append(dict(cell))
        else:
            person.update(cell)
    return people
