"""The support as grids of strata by levels, with each cell marked as `check` found it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from posverify.decide.adjusting import THIN, Adjustment
from posverify.decide.effect import Effect
from posverify.language.query import values_of
from posverify.models.table import Array, Table, add_up, group
from posverify.tasks.check_result import Check

MOST_GRIDS = 3
MOST_LEVELS = 8

Names = tuple[str, ...]


class State(IntEnum):
    SUPPORTED = 0
    THIN = 1
    #: Empty, but not among the violations.
    SPARE = 2
    EMPTY = 3
    IMPOSSIBLE = 4


@dataclass(frozen=True)
class Level:
    """One column. Its arrays run over the strata."""

    values: dict[str, str]
    states: Array
    #: `None` for a network, where only the violating strata are known.
    weights: Array | None


@dataclass(frozen=True)
class Support:
    #: Those whose formulas split the population this way.
    effects: Sequence[Effect]
    strata: Table
    levels: Sequence[Level]
    levels_left_out: int


def supports(result: Check) -> tuple[list[Support], int]:
    """A grid for each way that the formulas split the population, and how many are left out."""
    users: dict[tuple[Names, Names], list[Effect]] = {}
    for effect in sorted(result.leading, key=lambda effect: not effect.violations.gaps):
        for split in _splits(effect):
            users.setdefault(split, []).append(effect)
    found = [_support(*split, effects) for split, effects in list(users.items())[:MOST_GRIDS]]
    return found, len(users) - len(found)


def _splits(effect: Effect) -> list[tuple[Names, Names]]:
    """The variables that make the strata, and those whose values must occur in them."""
    route, cell = effect.source, effect.cell
    if gaps := effect.violations.gaps:
        found = ((tuple(g.strata.domains), tuple(t.name for t in g.missing)) for g in gaps)
        return list(dict.fromkeys(found))
    if isinstance(route, Adjustment) and route.query.treatments:
        return [(route.query.covariates + route.adjust, route.query.treatments)]
    if route is None or not cell.do:
        return []
    others = tuple(name for name in route.variables if name not in cell.outcomes + cell.treatments)
    return [(others, cell.treatments)] if {*cell.treatments} <= {*route.table.domains} else []


def _support(names: Names, across: Names, effects: list[Effect]) -> Support:
    gaps = [
        gap
        for effect in effects
        for gap in effect.violations.gaps
        if gap.scope == names + across and len(gap.missing) == len(across)
    ]
    route = effects[0].source
    cells = route.table.select(names + across) if route else None
    wanted = [values_of(gap.missing) for gap in gaps]
    if cells:
        strata, stratum = cells.select(names), cells.group(names)[1]
        wanted += [effect.do for effect in effects if tuple(effect.do) == across]
        wanted += [dict(zip(across, row, strict=True)) for row in cells.select(across).rows()]
    else:
        codes = np.vstack([gap.strata.codes for gap in gaps])
        strata = replace(gaps[0].strata, codes=codes, weights=np.zeros(len(codes))).select(names)
    distinct = list({tuple(values.values()): values for values in wanted}.values())
    levels = []
    for values in distinct[:MOST_LEVELS]:
        states, weights = np.full(len(strata.codes), State.SPARE), None
        if cells:
            rows = cells.matching(values)
            weights = add_up(stratum[rows], cells.weights[rows], len(states))
            states[weights > 0] = State.SUPPORTED
            if cells.counted and effects[0].violations.measured:
                states[(weights > 0) & (weights < THIN)] = State.THIN
        for gap in gaps:
            if values_of(gap.missing) == values:
                states[_among(strata, gap.strata)] = State.EMPTY
        for pattern in effects[0].violations.impossible:
            rest = {name: value for name, value in pattern.items() if values.get(name) != value}
            if rest.keys() <= set(names):
                states[(states == State.EMPTY) & strata.matching(rest)] = State.IMPOSSIBLE
        levels.append(Level(values, states, weights))
    if cells:
        levels.sort(key=lambda level: [cells.domains[n].index(v) for n, v in level.values.items()])
    return Support(effects, strata, levels, len(distinct) - len(levels))


def _among(strata: Table, some: Table) -> Array:
    sizes = [len(values) for values in strata.domains.values()]
    numbers = group(np.vstack([strata.codes, some.codes]), sizes)[1]
    return np.isin(numbers[: len(strata.codes)], numbers[len(strata.codes) :])
