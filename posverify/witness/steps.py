"""Pairs found by linear algebra: P(V) and the effect are both linear in any one table.

Where several tables of a district must move together, such as two latents, they take a short step
that keeps P(V) to first order. One of them is then solved for again, to restore it exactly.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations
from math import gcd, prod

import numpy as np
from flint import fmpz_mat, nmod_mat

from posverify import limits
from posverify.graphs.graph import reachable
from posverify.language.query import Query
from posverify.models.network import Network, Networks
from posverify.models.table import Array
from posverify.witness.free_rows import gradient

#: A system with more entries than this is first narrowed to one direction, modulo the prime.
_FEW_ENTRIES, _PRIME = 4000, 2**61 - 1
#: Unknowns cubed, times the bits of an entry. An exact solution cannot be interrupted.
_MOST_WORK = 10**9
#: A step of several tables is this many times shorter than one that would empty an entry.
_SHORTER = 10**4
_MOST_CELLS, _MOST_ENTRIES = 500, 1500


def step_unseen(network: Network, cell: Query) -> Networks | None:
    """Move one mechanism or latent in a direction that keeps P(V) and changes the effect.

    Each setting of its parents has cells of the district's c-factor to itself, and so a system.
    """
    observed = network.domains
    for name in reversed(network.acting(cell)):
        district, table = _district(network, name), network.tables[name]
        read = {other for member in district for other in (*network.inputs[member], member)}
        parents = [other for other in network.inputs[name] if other in observed]
        rest = [
            n for n in network.inputs if n in read and n in observed and n not in (*parents, name)
        ]
        entries = table.size * prod(len(observed[other]) for other in rest)
        if len(district) == 1 or len(rest) > 30 or entries > limits.LINEAR_SYSTEM_ENTRIES:
            continue
        scope, slope = [*rest, name] if name in observed else rest, _slope(network, cell, name)
        # Only the cells count that the other districts let through to the observations.
        others = [other for other in network.ancestors(read) if other not in district]
        seen = network.possible(others, parents + scope, {})
        for block in [own for own in np.ndindex(seen.shape[: len(parents)]) if slope[own].any()]:
            at = dict(zip(parents, block, strict=True))
            matrix = _map(network, name, district, scope, seen[block], at)
            if found := directions([matrix], [table[block]], [slope[block]]):
                step = np.zeros(table.shape, dtype=object)
                step[block] = found[0]
                return network, network.changed({name: _along(table, step, _longest(table, step))})
    return None


def step_together(network: Network, cell: Query) -> Networks | None:
    """Move all the tables of a small district, or two of them."""
    if prod(map(len, network.domains.values())) > _MOST_CELLS:
        return None
    acting, tables = network.acting(cell), network.tables
    for names in dict.fromkeys(tuple(_district(network, name)) for name in acting):
        if len(names) == 1 or sum(tables[name].size for name in names) > _MOST_ENTRIES:
            continue
        slopes = {n: _slope(network, cell, n) if n in acting else 0 * tables[n] for n in names}
        maps = {name: _whole_map(network, name) for name in names}
        for group in (names, *combinations(names, 2)):
            steps = directions(*([own[name] for name in group] for own in (maps, tables, slopes)))
            if not steps and group is names:
                break
            for last in reversed(group) if steps else ():
                network.deadline.check()
                other = _restored(network, dict(zip(group, steps, strict=True)), last)
                if other and other.effect(cell) != network.effect(cell):
                    return network, other
    return None


def _restored(network: Network, steps: dict[str, Array], last: str) -> Network | None:
    """The network after the others' steps, with the `last` table that gives its old P(V)."""
    tables, steps = network.tables, {name: step for name, step in steps.items() if step.any()}
    length = min(_longest(tables[name], step) for name, step in steps.items()) / _SHORTER
    changed = {n: _along(tables[n], step, length) for n, step in steps.items() if n != last}
    moved = network.changed(changed)
    before, after = (own.weigh(own.inputs, list(own.domains), {}) for own in (network, moved))
    excess = (after - before.astype(object) * length.denominator ** len(changed))[before > 0]
    # A further row of two entries brings the excess in, and its slope insists on some of it.
    table, share = tables[last], np.array([1, 0])
    maps = _whole_map(moved, last), np.outer(excess, share)
    if not (found := directions(maps, (table, np.array([1, 1])), (0 * table, share))):
        return None
    solved = _along(table, found[0], Fraction(1, found[1][0]))
    return moved.changed({last: solved}) if (solved[table > 0] > 0).all() else None


def _slope(network: Network, cell: Query, name: str) -> Array:
    """The effect's derivative by each entry of an acting table, up to a factor that all share."""
    acting, do, given = network.acting(cell), network.codes(cell.do), network.codes(cell.given)
    outcome = network.codes(cell.outcome)
    slope = gradient(network, acting, name, do, given | outcome)
    if given:
        weights = network.outcome_weights(cell)
        top, bottom = int(weights[tuple(outcome.values())]), int(weights.sum())
        slope = slope * bottom - gradient(network, acting, name, do, given) * top
    return slope


def _district(network: Network, name: str) -> list[str]:
    """The variables and latents that are joined to this one through latents."""

    def joined(other: str) -> list[str]:
        if other in network.domains:
            return [u for u in network.inputs[other] if u not in network.domains]
        return network.readers[other]

    found = reachable([name], joined)
    return [other for other in network.inputs if other in found]


def _map(
    network: Network,
    name: str,
    members: Iterable[str],
    scope: Sequence[str],
    seen: Array,
    at: dict[str, int],
) -> Array:
    """The linear map from one table's entries to the members' product, at the cells `seen`.

    `seen` has the axes of `scope`. The members' other observed inputs are held `at` some values.
    """
    axes = [axis for axis in (*network.inputs[name], name) if axis not in at]
    hidden = [axis for axis in axes if axis not in scope]
    weights = network.weigh([n for n in members if n != name], [*scope, *hidden], at)[seen]
    found = np.zeros((len(weights), *(network.tables[a].shape[-1] for a in axes)), weights.dtype)
    codes = dict(zip(scope, np.nonzero(seen), strict=True))
    found[np.arange(len(weights)), *(codes.get(axis, slice(None)) for axis in axes)] = weights
    return found


def _whole_map(network: Network, name: str) -> Array:
    """The map to the possible cells of P(V)."""
    names, scope = network.inputs, list(network.domains)
    return _map(network, name, names, scope, network.possible(names, scope, {}), {})


def directions(
    maps: Sequence[Array], tables: Sequence[Array], slopes: Sequence[Array]
) -> list[Array]:
    """A change of each table's positive entries, such that the maps cancel and the slopes do not.

    Each row keeps its sum. The list is empty if there are no such changes.
    """
    rows = [row for table in tables for row in table.reshape(-1, table.shape[-1]) > 0]
    movable = np.concatenate([row & (row.sum() > 1) for row in rows])
    slope = np.concatenate([own.ravel() for own in slopes])
    if not slope[movable].any():
        return []
    matrix = np.hstack([m.reshape(len(m), own.size) for m, own in zip(maps, tables, strict=True)])
    matrix //= np.gcd.reduce(matrix, axis=1, keepdims=True, initial=0).clip(1)
    sums = np.repeat(np.eye(len(rows), dtype=np.int64), list(map(len, rows)), axis=1)
    system = np.vstack([slope, matrix, sums])
    if len(system) * movable.sum() > _FEW_ENTRIES:
        movable = _pivots(system, movable)
    rise, *equations = system[:, movable].tolist()
    if not rise or len(rise) ** 3 * int(matrix.max(initial=1)).bit_length() > _MOST_WORK:
        return []
    kernel, dimension = fmpz_mat(list(filter(any, equations))).nullspace()
    rises, vectors = (fmpz_mat([rise]) * kernel).entries(), []
    for column in filter(rises.__getitem__, range(dimension)):
        vector = [int(kernel[row, column]) for row in range(len(rise))]
        common = gcd(*vector) * (-1 if rises[column] > 0 else 1)
        vectors.append([step // common for step in vector])
    if not vectors:
        return []
    direction = np.zeros(len(slope), dtype=object)
    direction[movable] = min(vectors, key=lambda vector: max(map(abs, vector)))
    parts = np.split(direction, np.cumsum([table.size for table in tables])[:-1])
    return [part.reshape(table.shape) for part, table in zip(parts, tables, strict=True)]


def _pivots(system: Array, columns: Array) -> Array:
    """Independent columns of the system. If any direction has a slope, one among them has."""
    reduced, rank = nmod_mat((system[:, columns] % _PRIME).tolist(), _PRIME).rref()
    places, kept, column = np.flatnonzero(columns), np.zeros_like(columns), 0
    for row in range(rank):
        while not reduced[row, column]:
            column += 1
        kept[places[column]] = True
    return kept


def _longest(table: Array, step: Array) -> Fraction:
    """How far the table can go before an entry is empty."""
    return min(map(Fraction, table[step < 0].tolist(), -step[step < 0]))


def _along(table: Array, step: Array, length: Fraction) -> Array:
    moved: Array = table.astype(object) * length.denominator + step * length.numerator
    return moved
