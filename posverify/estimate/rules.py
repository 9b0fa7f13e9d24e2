"""Rules and ranges, applied to the rows of a sample. Their variables may be continuous."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from posverify.deadline import Deadline
from posverify.language.expressions import Expression, meaning, stated
from posverify.language.regimes import Range
from posverify.models.sample import Sample
from posverify.models.table import Array, group


def only_compared(expression: Expression) -> set[str]:
    """The variables that it reads only to compare them with stated numbers."""
    nodes = list(ast.walk(expression.tree))
    others = {node for node in nodes if isinstance(node, ast.Name) and node.id[0] == "_"}
    for test in (node for node in nodes if isinstance(node, ast.Compare)):
        pairs = list(pairwise([test.left, *test.comparators]))
        loose = {side for pair in pairs if not any(map(_is_number, pair)) for side in pair}
        others -= {side for pair in pairs for side in pair} - loose
    return set(expression.names) - {expression.names[int(node.id[1:])] for node in others}


def _is_number(node: ast.expr) -> bool:
    return not isinstance(meaning(stated(node) or ""), str)


def at_rows(
    expression: Expression,
    result: Callable[[list[str]], Any],
    sample: Sample,
    rows: Array,
    deadline: Deadline,
) -> Array:
    """`result` of the values that the expression reads, once for all the rows that read alike."""
    columns, values = [], []
    for name in expression.names:
        if name in sample.codes:
            columns.append(sample.codes[name][rows])
            values.append(sample.domains[name])
            continue
        pieces = numbers = sample.numbers[name][rows]
        if name in only_compared(expression):
            cuts = sorted(float(meaning(v)) for n, _, v in expression.compared() if n == name)
            pieces = np.searchsorted(cuts, numbers) + np.searchsorted(cuts, numbers, "right")
        _, firsts, codes = np.unique(pieces, return_index=True, return_inverse=True)
        columns.append(codes)
        values.append(tuple(map(repr, numbers[firsts].tolist())))
    settings = np.array(columns, dtype=np.int64).reshape(len(columns), len(rows)).T
    places, setting = group(settings, list(map(len, values)))
    found = []
    for codes in settings[places].tolist():
        deadline.check()
        found.append(result([own[code] for own, code in zip(values, codes, strict=True)]))
    return np.asarray(np.array(found, dtype=int)[setting])


def meeting(events: Iterable[Any], sample: Sample) -> Array:
    """A mask of the rows that have these values, and lie in these ranges."""
    mask = np.ones(len(sample), dtype=bool)
    for event in events:
        if isinstance(event, Range):
            rows, test = np.flatnonzero(mask), event.expression
            mask[rows] = at_rows(test, test.at, sample, rows, Deadline())
        else:
            mask &= sample.having(*event)
    return mask
