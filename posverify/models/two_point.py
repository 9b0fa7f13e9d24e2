"""The mean of an outcome with many values, as the chance of one of two.

Each person is split between the lowest value and the highest, so that their own value is the mean
of the two parts. That is a coin tossed on the outcome alone: it keeps the mean under every
intervention, and the graph stays the same as long as the outcome has no observed child.
"""

from collections.abc import Mapping
from decimal import Decimal

import numpy as np

from posverify.models.table import Array, Table, add_up, group

#: An outcome with more values than this is split, where only its mean is asked for.
MANY_VALUES = 100
_PARTS = 2**40


def two_point(
    domains: Mapping[str, tuple[str, ...]],
    codes: Array,
    weights: Array,
    outcome: str,
    values: Array,
    ends: tuple[float, float],
) -> Table:
    """The table of some rows: their `codes` in `domains`, whole `weights`, and outcome `values`."""
    low, high = ends
    places, cell = group(codes, [len(domain) for domain in domains.values()])
    totals = add_up(cell, weights, len(places))
    within = (weights / totals[cell]).astype(float)
    upper = np.bincount(cell, within * ((values - low) / (high - low)))
    if int(totals.sum()) * _PARTS >= 2**62:
        totals = totals.astype(object)
    # Rounding must neither fill an empty cell nor empty a filled one.
    above, below = (np.bincount(cell, values != end) > 0 for end in (low, high))
    parts = np.clip(np.rint(upper * _PARTS).astype(np.int64), above, _PARTS - below)
    parts[~below] = _PARTS
    split = np.column_stack([totals * (_PARTS - parts), totals * parts]).ravel()
    both = np.column_stack([codes[places].repeat(2, axis=0), np.tile([0, 1], len(places))])
    spelled = tuple(f"{Decimal(repr(end + 0.0)).normalize():f}" for end in (low, high))
    whole = {**domains, outcome: spelled}
    table = Table(whole, both, split, counted=False, person=_PARTS, has_only_means=True)
    return table.where(split > 0).select(sorted(table.domains))
