"""Pairs for which several tables of a district must move together, such as two latents.

P(V) is linear in each table but not in several. So they take a short step in a direction that
keeps P(V) to first order, and then one of them is solved for again, to restore it exactly.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations
from math import prod

import numpy as np

from posverify.language.query import Query
from posverify.models.network import Network
from posverify.models.table import Array
from posverify.witness.linear_step import direction_in, district_of, slope_of

#: The step is this many times shorter than one that would empty an entry.
_SHORTER = 10**4
_MOST_CELLS, _MOST_ENTRIES = 500, 1500


def step_together(network: Network, cell: Query) -> tuple[Network, Network] | None:
    if prod(map(len, network.domains.values())) > _MOST_CELLS:
        return None
    acting, tables = network.acting(cell), network.tables
    for names in dict.fromkeys(tuple(district_of(network, name)) for name in acting):
        if len(names) == 1 or sum(tables[name].size for name in names) > _MOST_ENTRIES:
            continue
        slopes = {n: slope_of(network, cell, n) if n in acting else 0 * tables[n] for n in names}
        maps = {name: _map_of(network, name) for name in names}
        for group in (names, *combinations(names, 2)):
            steps = _steps(*([own[name] for name in group] for own in (maps, tables, slopes)))
            if not steps and group is names:
                break
            for last in reversed(group) if steps else ():
                network.deadline.check()
                other = _restored(network, dict(zip(group, steps, strict=True)), last)
                if other and other.effect(cell) != network.effect(cell):
                    return network, other
    return None


def _joint(network: Network) -> Array:
    return network.weigh(network.inputs, list(network.domains), {})


def _map_of(network: Network, name: str) -> Array:
    """For each possible cell of P(V), its weight's derivative by each entry of one table."""
    observed, axes = list(network.domains), (*network.inputs[name], name)
    hidden = [axis for axis in axes if axis not in network.domains]
    weights = network.weigh(network.inputs.keys() - {name}, observed + hidden, {})
    cells = np.argwhere(network.possible(network.inputs, observed, {})).tolist()
    found = np.zeros((len(cells), *network.tables[name].shape), dtype=object)
    for row, cell in enumerate(cells):
        at = dict(zip(observed, cell, strict=True))
        found[row, *(at.get(axis, slice(None)) for axis in axes)] = weights[*cell]
    return found


def _steps(maps: Sequence[Array], tables: Sequence[Array], slopes: Sequence[Array]) -> list[Array]:
    """A direction for each table, such that the maps cancel and the slopes do not. Or none."""
    width = max(table.shape[-1] for table in tables)

    def stacked(parts: Sequence[Array], count: int) -> Array:
        """The rows of all the tables, filled up with zeros to one width."""
        rows = [part.astype(object).reshape(count, -1, part.shape[-1]) for part in parts]
        ends = [np.zeros((*own.shape[:2], width - own.shape[2]), dtype=object) for own in rows]
        return np.hstack([np.dstack(both) for both in zip(rows, ends, strict=True)])

    matrix = stacked(maps, len(maps[0])).reshape(len(maps[0]), -1)
    matrix //= np.gcd.reduce(matrix, axis=1, keepdims=True, initial=0).clip(1)
    if (found := direction_in(matrix, stacked(tables, 1)[0], stacked(slopes, 1)[0])) is None:
        return []
    cuts = np.cumsum([table.size // table.shape[-1] for table in tables])[:-1]
    parts = zip(np.split(found, cuts), tables, strict=True)
    return [part[:, : table.shape[-1]].reshape(table.shape) for part, table in parts]


def _restored(network: Network, steps: dict[str, Array], last: str) -> Network | None:
    """The network after the others' steps, with the `last` table that gives its old P(V)."""
    length = min(
        Fraction(entry, -step * _SHORTER)
        for name, own in steps.items()
        for entry, step in zip(network.tables[name].ravel().tolist(), own.flat, strict=True)
        if step < 0
    )
    moving = [name for name, own in steps.items() if name != last and own.any()]
    moved = network.changed({name: _along(network, name, steps[name], length) for name in moving})
    before = _joint(network).astype(object) * length.denominator ** len(moving)
    excess = (_joint(moved) - before)[before > 0]
    # A further row of two entries brings the excess in, and its slope insists on some of it.
    table, share = moved.tables[last], np.array([1, 0])
    maps = _map_of(moved, last), np.outer(excess, share)
    if not (found := _steps(maps, (table, np.array([1, 1])), (0 * table, share))):
        return None
    solved = _along(moved, last, found[0], Fraction(1, found[1][0]))
    return moved.changed({last: solved}) if (solved[table > 0] > 0).all() else None


def _along(network: Network, name: str, step: Array, length: Fraction) -> Array:
    moved: Array = network.tables[name].astype(object) * length.denominator
    moved += step * length.numerator
    return moved
