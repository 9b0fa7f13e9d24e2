"""Pairs found by linear algebra: P(V) and the effect are both linear in any one table."""

from collections.abc import Iterator
from fractions import Fraction
from math import gcd, prod
from typing import Any

import numpy as np
from flint import fmpz_mat, nmod_mat

from posverify import limits
from posverify.graphs.graph import reachable
from posverify.language.query import Query
from posverify.models.network import Network
from posverify.models.table import Array
from posverify.witness.free_rows import gradient

#: A system with more entries than this is first narrowed to one direction, modulo the prime.
_FEW_ENTRIES, _PRIME = 4000, 2**61 - 1
#: Unknowns cubed, times the bits of an entry. An exact solution cannot be interrupted.
_MOST_WORK = 10**9


def step_unseen(network: Network, cell: Query) -> tuple[Network, Network] | None:
    """Move one mechanism or latent in a direction that keeps P(V) and changes the effect."""
    for name in reversed(network.acting(cell)):
        district = district_of(network, name)
        if len(district) == 1:
            continue
        slope = slope_of(network, cell, name)
        for block, matrix in _blocks(network, name, district):
            network.deadline.check()
            table = network.tables[name]
            direction = direction_in(matrix, table[block], slope[block])
            if direction is not None:
                return network, network.changed({name: _stepped(table, block, direction)})
    return None


def slope_of(network: Network, cell: Query, name: str) -> Array:
    """The effect's derivative by each entry of an acting table, up to a factor that all share."""
    acting, do, given = network.acting(cell), network.codes(cell.do), network.codes(cell.given)
    outcome = network.codes(cell.outcome)
    slope = gradient(network, acting, name, do, given | outcome)
    if given:
        weights = network.outcome_weights(cell)
        top, bottom = int(weights[tuple(outcome.values())]), int(weights.sum())
        slope = slope * bottom - gradient(network, acting, name, do, given) * top
    return slope


def district_of(network: Network, name: str) -> list[str]:
    """The variables and latents that are joined to this one through latents."""

    def joined(other: str) -> list[str]:
        if other in network.domains:
            return [u for u in network.inputs[other] if u not in network.domains]
        return network.readers[other]

    found = reachable([name], joined)
    return [other for other in network.inputs if other in found]


def _blocks(
    network: Network, name: str, district: list[str]
) -> Iterator[tuple[tuple[Any, ...], Array]]:
    """For each setting of a table's observed inputs, the linear map from its entries to Q.

    Only the cells of Q count that the other districts let through to the observations.
    """
    observed = network.domains
    parents = [other for other in network.inputs[name] if other in observed]
    hidden = [other for other in network.inputs[name] if other not in observed]
    scope = {other for member in district for other in (*network.inputs[member], member)}
    rest = [n for n in network.inputs if n in scope and n in observed and n not in (*parents, name)]
    table = network.tables[name]
    if (
        table.size * prod(len(observed[other]) for other in rest) > limits.LINEAR_SYSTEM_ENTRIES
        or len(rest) > 30
    ):
        return
    others = [other for other in network.ancestors(scope) if other not in district]
    cells = [*parents, *rest, name] if name in observed else rest
    seen = network.possible(others, cells, {})
    members = [member for member in district if member != name]
    weights = network.weigh(members, [*parents, *rest, *hidden, name], {})
    size = table.shape[-1]
    for block in np.ndindex(table.shape[: len(parents)]):
        part = weights[block].reshape(-1, table[block].size // size, size)
        if name not in observed:
            yield block, part[seen.ravel(), 0]
            continue
        rows, values = np.nonzero(seen[block].reshape(-1, size))
        matrix = np.zeros((len(rows), *part.shape[1:]), dtype=part.dtype)
        matrix[np.arange(len(rows)), :, values] = part[rows, :, values]
        yield block, matrix.reshape(len(rows), table[block].size)


def direction_in(matrix: Array, entries: Array, slope: Array) -> Array | None:
    """A change of the positive entries that keeps row sums, lies in the kernel and has a slope."""
    size = entries.shape[-1]
    movable = ((entries > 0) & ((entries > 0).sum(axis=-1, keepdims=True) > 1)).ravel()
    if not slope.ravel()[movable].any():
        return None
    sums = np.repeat(np.eye(entries.size // size, dtype=np.int64), size, axis=1)
    system = np.vstack([slope.ravel(), matrix, sums])
    if len(system) * movable.sum() > _FEW_ENTRIES:
        movable = _pivots(system, movable)
    rise, *equations = system[:, movable].tolist()
    if not rise or len(rise) ** 3 * int(matrix.max(initial=1)).bit_length() > _MOST_WORK:
        return None
    kernel, dimension = fmpz_mat(list(filter(any, equations))).nullspace()
    best: list[int] = []
    rises = (fmpz_mat([rise]) * kernel).entries()
    for column in range(dimension):
        if rises[column]:
            vector = [int(kernel[row, column]) for row in range(len(rise))]
            common = gcd(*vector) * (-1 if rises[column] > 0 else 1)
            vector = [step // common for step in vector]
            if not best or max(map(abs, vector)) < max(map(abs, best)):
                best = vector
    if not best:
        return None
    direction = np.zeros(entries.size, dtype=object)
    direction[movable] = best
    return direction.reshape(entries.shape)


def _pivots(system: Array, columns: Array) -> Array:
    """Independent columns of the system. If any direction has a slope, one among them has."""
    reduced, rank = nmod_mat((system[:, columns] % _PRIME).tolist(), _PRIME).rref()
    places, kept, column = np.flatnonzero(columns), np.zeros_like(columns), 0
    for row in range(rank):
        while not reduced[row, column]:
            column += 1
        kept[places[column]] = True
    return kept


def _stepped(table: Array, block: tuple[int, ...], direction: Array) -> Array:
    """Go as far as the entries stay probabilities."""
    falling = zip(table[block].ravel().tolist(), direction.ravel().tolist(), strict=True)
    length = min(Fraction(entry, -step) for entry, step in falling if step < 0)
    moved: Array = table.astype(object) * length.denominator
    moved[block] += direction * length.numerator
    return moved
