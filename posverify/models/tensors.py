"""Factors as dense arrays of whole numbers, Booleans or polynomials."""

from collections.abc import Sequence
from functools import partial
from math import inf, prod
from typing import Any

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.elimination import eliminate, require_cells
from posverify.models.table import Array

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
    return eliminate(factors, tuple(keep), sizes, partial(_merge, sizes=sizes), deadline)


def _merge(factors: Sequence[Factor], keep: Sequence[str], sizes: dict[str, int]) -> Array:
    if not factors:
        return np.ones((), dtype=bool)
    labels = {name: n for n, name in enumerate(dict.fromkeys(n for f in factors for n in f[0]))}
    cells = prod([sizes[name] for name in labels])
    kinds = {table.dtype.kind for _, table in factors}
    require_cells(cells if len(labels) <= _MOST_AXES else inf, limits.NETWORK_FACTOR_CELLS)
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
