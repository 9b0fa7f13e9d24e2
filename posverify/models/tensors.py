"""Variable elimination on dense arrays of whole numbers, Booleans or polynomials."""

import heapq
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.models.table import Array

MAX_CELLS = 20_000_000
#: Up to this many cells, one pass over the joint table costs less than planning.
_SMALL = 1500
_MOST_AXES = 30

Factor = tuple[tuple[str, ...], Array]


def contract(factors: Sequence[Factor], keep: Sequence[str], deadline: Deadline) -> Array:
    """The product of the factors, summed over all axes but `keep`. Sums of Booleans are "or"."""
    sizes = {
        n: size for names, table in factors for n, size in zip(names, table.shape, strict=True)
    }
    if len(sizes) > _MOST_AXES and (flat := {name: 0 for name in sizes if sizes[name] == 1}):
        kept = [name for name in keep if name not in flat]
        result = contract([fix(factor, flat) for factor in factors], kept, deadline)
        return result.reshape([sizes[name] for name in keep])
    if len(sizes) <= _MOST_AXES and prod(sizes.values()) <= _SMALL:
        deadline.check()
        return _merge(factors, keep, sizes)
    pool = dict(enumerate(factors))
    joined: dict[str, set[str]] = {name: set() for name in sizes}
    holding: dict[str, set[int]] = {name: set() for name in sizes}
    for number, (names, _) in pool.items():
        for name in names:
            joined[name].update(names)
            holding[name].add(number)

    def cost(name: str) -> int:
        return prod([sizes[other] for other in joined[name]])

    costs = {name: cost(name) for name in sizes if name not in keep}
    queue = sorted((size, name) for name, size in costs.items())
    while queue:
        size, name = heapq.heappop(queue)
        if costs.get(name) != size:
            continue
        deadline.check()
        del costs[name]
        scope, numbers = tuple(sorted(joined[name] - {name})), sorted(holding[name])
        pool[numbers[0]] = scope, _merge([pool.pop(number) for number in numbers], scope, sizes)
        for other in scope:
            holding[other].difference_update(numbers)
            holding[other].add(numbers[0])
            joined[other].update(scope)
            joined[other].discard(name)
            if other in costs:
                costs[other] = cost(other)
                heapq.heappush(queue, (costs[other], other))
    return _merge(list(pool.values()), keep, sizes)


def _merge(factors: Sequence[Factor], keep: Sequence[str], sizes: dict[str, int]) -> Array:
    if not factors:
        return np.ones((), dtype=bool)
    labels = {name: n for n, name in enumerate(dict.fromkeys(n for f in factors for n in f[0]))}
    cells = prod([sizes[name] for name in labels])
    kinds = {table.dtype.kind for _, table in factors}
    if cells > MAX_CELLS or len(labels) > _MOST_AXES:
        raise TooLarge(f"elimination needs a table past the limit of {MAX_CELLS:,} cells")
    if kinds == {"i"} and cells * prod([int(table.max()) or 1 for _, table in factors]) >= 2**63:
        kinds = {"O"}
    if "O" not in kinds and len(factors) <= _MOST_AXES:
        operands: list[Any] = [
            x for names, table in factors for x in (table, [labels[n] for n in names])
        ]
        return np.asarray(np.einsum(*operands, [labels[name] for name in keep]))
    # Multiplying two at a time, small ones first, does the fewest slow Python multiplications.
    order = [*keep, *(name for name in labels if name not in keep)]
    dtype = bool if kinds == {"b"} else object
    total = np.ones((1,) * len(order), dtype=dtype)
    for names, table in sorted(factors, key=lambda factor: factor[1].size):
        total = np.asarray(total * spread(table.astype(dtype), names, order), dtype=dtype)
    return np.asarray(total.sum(axis=tuple(range(len(keep), len(order))), dtype=dtype), dtype=dtype)


def spread(table: Array, names: Sequence[str], axes: Sequence[str]) -> Array:
    """A view of `table` along `axes`, with length 1 on those that it lacks."""
    present = [names.index(name) for name in axes if name in names]
    shape = [table.shape[names.index(name)] if name in names else 1 for name in axes]
    return table.transpose(present).reshape(shape)


def fix(factor: Factor, values: dict[str, int]) -> Factor:
    """The slice of a factor at these values."""
    names, table = factor
    if values.keys().isdisjoint(names):
        return factor
    index: Any = (*(values.get(name, slice(None)) for name in names), ...)
    return tuple(name for name in names if name not in values), table[index]
