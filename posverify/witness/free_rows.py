"""Pairs that differ in a row which no observation reaches, but the intervention does."""

from collections.abc import Iterator, Mapping

import numpy as np

from posverify.language.query import Query
from posverify.models.network import Network, Networks
from posverify.models.table import Array


def random_rows(allowed: Array, scale: int, rng: np.random.Generator) -> Array:
    """Rows that sum to `scale`, positive exactly where allowed."""
    chances = rng.random(allowed.shape) ** 2 * allowed + 1e-9 * allowed
    spare = scale - allowed.sum(axis=-1)
    rows: Array = allowed + rng.multinomial(spare, chances / chances.sum(axis=-1, keepdims=True))
    return rows


def filled(network: Network, free: Mapping[str, Array], rows: Mapping[str, Array]) -> Network:
    """The network with `rows`, whose sums agree within a table, in place of its free ones."""
    tables = {}
    for name, mask in free.items():
        old, new = network.scale(name), int(rows[name].sum(axis=-1).max())
        dtype = object if old * new >= 2**40 else np.int64
        kept = network.tables[name].astype(dtype) * new
        tables[name] = np.where(np.expand_dims(mask, -1), rows[name].astype(dtype) * old, kept)
    return network.changed(tables)


def generic(network: Network, free: Mapping[str, Array], rng: np.random.Generator) -> Network:
    """The network with its free rows strictly positive, and in no special position."""
    allowed = {name: np.ones_like(network.tables[name], dtype=bool) for name in free}
    rows = {name: random_rows(mask, 10 * mask.shape[-1], rng) for name, mask in allowed.items()}
    return filled(network, free, rows)


def differ_in_a_free_row(
    network: Network, free: Mapping[str, Array], cell: Query, rng: np.random.Generator
) -> Networks | None:
    """Two ways to fill the `free` rows that give different effects and differ in one row."""
    if not free:
        return None
    fillings = _fillings(network, free, cell, rng)
    first = next(fillings)
    effect = first.effect(cell)
    other = next((other for other in fillings if other.effect(cell) != effect), None)
    return _one_row_apart(first, other, free, cell) if other else None


def _fillings(
    network: Network, free: Mapping[str, Array], cell: Query, rng: np.random.Generator
) -> Iterator[Network]:
    """Certain rows first, since they are the easiest to read."""
    sizes = {name: network.tables[name].shape[-1] for name in free}
    wanted = network.codes(cell.terms)

    def certain(choices: Mapping[str, int]) -> Network:
        return filled(network, free, {n: _certain_rows(choices[n], sizes[n]) for n in free})

    yield certain({name: (wanted.get(name, -1) + 1) % sizes[name] for name in free})
    if any(len(network.domains[name]) > 3 for name in cell.outcomes):
        # This moves every value of the outcome, so that one pair serves them all.
        yield filled(network, free, {name: np.ones(sizes[name], dtype=np.int64) for name in free})
    yield certain({name: wanted.get(name, sizes[name] - 1) for name in free})
    yield generic(network, free, rng)
    yield generic(network, free, rng)
    if cell.given:
        yield _least_chance_of_given(certain(dict.fromkeys(free, 0)), free, cell)


def _certain_rows(choices: Array | int, size: int) -> Array:
    return np.equal.outer(choices, np.arange(size)).astype(np.int64)


def _least_chance_of_given(network: Network, free: Mapping[str, Array], cell: Query) -> Network:
    """Steer each free row away from the conditioning event, which may then become impossible."""
    acting = network.ancestors(cell.covariates, cell.treatments)
    for name in [name for name in reversed(acting) if name in free] * 2:
        slope = gradient(network, acting, name, network.codes(cell.do), network.codes(cell.given))
        rows = _certain_rows(slope.argmin(axis=-1), slope.shape[-1])
        network = filled(network, {name: free[name]}, {name: rows})
    return network


def gradient(
    network: Network, acting: list[str], name: str, do: dict[str, int], event: dict[str, int]
) -> Array:
    """How P(event | do) depends on each entry of one table. It is linear in them."""
    fixed = do | event
    axes = (*network.inputs[name], name)
    part = network.weigh(
        [other for other in acting if other != name], [a for a in axes if a not in fixed], fixed
    )
    slope = np.zeros(network.tables[name].shape, dtype=object)
    slope[(*(fixed.get(axis, slice(None)) for axis in axes), ...)] = part.astype(object)
    return slope


def _one_row_apart(
    first: Network, second: Network, free: Mapping[str, Array], cell: Query
) -> Networks:
    """Take over the second's rows one by one, and bisect for a step that moves the effect."""
    numbers, total = {}, 0
    for name, mask in free.items():
        numbers[name] = total + np.cumsum(mask).reshape(mask.shape)
        total += int(mask.sum())

    def hybrid(taken: int) -> Network:
        masks = {name: mask & (numbers[name] <= taken) for name, mask in free.items()}
        return filled(first, masks, second.tables)

    low, high, effect = 0, total, first.effect(cell)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if hybrid(middle).effect(cell) == effect else (low, middle)
    return hybrid(low), hybrid(high)
