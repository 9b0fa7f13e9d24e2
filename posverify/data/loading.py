"""Opening an analyst's table, from a file or from memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import get_args

from posverify import limits
from posverify.data import guards
from posverify.data.bins import Bins
from posverify.data.cells import find_value, match_value, standard, written
from posverify.data.frames import Frame, open_frame
from posverify.data.header import locate
from posverify.data.levels import Rules
from posverify.data.source import Missing, Source
from posverify.errors import InputError, listing, require_choice
from posverify.files import protect
from posverify.models.sample import Weighting

__all__ = ["Missing", "Source", "match_value", "open_table"]


def open_table(
    data: object,
    nodes: Sequence[str],
    *,
    weights: str | None = None,
    domains: Mapping[str, Sequence[object]] | None = None,
    bins: Mapping[str, Sequence[object]] | None = None,
    missing: Missing = "stop",
    weighting: Weighting | None = None,
    cluster: str | None = None,
    na: object = None,
    sheet: int | str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    one_per_row: bool = False,
    keep_stray: bool = False,
) -> Source:
    """Read the columns of these nodes from a path, a data frame or a dict of columns.

    Args:
        weights, cluster: The names of a column of counts or probabilities, and of sampling units.
        weighting: What the weights are: "counts", "survey" or "exact". Only counts are people.
        domains, bins: A variable's values, in order, or its cut points.
        missing: What a count does with rows that lack a value: "stop", "drop" or "level".
        na: Codes that mean missing: a list for all columns, or a dict of lists by variable.
        sheet, encoding, decimal: What a file leaves open. The decimal mark is "." or ",".
        one_per_row: Vouch for a table that looks like counts.
        keep_stray: Vouch for rows that look like totals or units.

    >>> source = open_table({"X": [0, 1, 1, -99]}, ["X"], na=[-99], missing="drop")
    >>> source.count(["X"]).marginal(("X",))
    {('0',): 1, ('1',): 2}
    """
    require_choice(missing, "missing", get_args(Missing))
    for option, name in (("weights", weights), ("cluster", cluster)):
        if not isinstance(name, str | None):
            raise InputError(f"{option} must be the name of a column, not {type(name).__name__}")
    if decimal not in (None, ".", ","):
        raise InputError(f'decimal must be "." or ",", not {decimal!r}')
    values = {name: _domain(name, given) for name, given in _by_node(domains, nodes, "domains")}
    cuts = {name: Bins.at(name, given) for name, given in _by_node(bins, nodes, "bins")}
    if both := sorted(values.keys() & cuts.keys()):
        raise InputError(f"{both[0]} has both bins and declared values; its bins are its values")
    by_node = _by_node(na, nodes, "na") if isinstance(na, Mapping) else [(n, na) for n in nodes]
    codes = {name: _codes(given) for name, given in by_node}

    def read(frame: Frame) -> Source:
        positions = locate(frame.header, nodes, weights)
        unit = None if cluster is None else locate(frame.header, [], cluster)[cluster]
        rules = {}
        for name, position in positions.items():
            said = values.get(name), cuts.get(name), codes.get(name, frozenset())
            mark = "." if position in frame.types else decimal
            rules[name] = Rules(*said, mark, frame.distrust_points, frame.verbatim)
        used = list(positions.values())
        if not keep_stray:
            guards.check_ends(frame, used, weighted=weights is not None)
            guards.check_unused_labels(frame, used, positions.get(weights or ""))
        notes = []
        if weights is None and not one_per_row:
            notes = guards.check_not_counts(frame, used if unit is None else [*used, unit])
        source = Source(frame, positions, rules, weights, unit, missing, notes, keep_stray)
        if weighting:
            source.weighting = weighting
        return source

    if not isinstance(data, str | os.PathLike):
        return read(open_frame(data))
    from posverify.data.formats import open_file

    path = Path(data)
    if "\n" in str(path) or "\0" in str(path):
        raise InputError("data must be the path of a file, not the file's text")
    try:
        protect(path)
        return read(open_file(path, [*nodes, *filter(None, [weights])], sheet, encoding))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except InputError as error:
        named = str(error).startswith(f"{path} ")
        raise InputError(str(error) if named else f"{path}: {error}") from None


def _by_node(given: object, nodes: Sequence[str], option: str) -> list[tuple[str, object]]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise InputError(f"{option} must be a dict keyed by variable, not {type(given).__name__}")
    pairs = []
    for name, value in given.items():
        if (node := find_value(str(name), nodes)) is None:
            raise InputError(
                f"{option} names {name}, which is not an observed node. Those are {listing(nodes)}."
            )
        pairs.append((node, value))
    return pairs


def _codes(given: object) -> frozenset[str]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return frozenset(standard(written(code)) for code in listed if code is not None)


def _domain(name: str, given: object) -> tuple[str, ...]:
    if isinstance(given, str | bytes | set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"the values of {name} must be a list, not {type(given).__name__}")
    typed = tuple(written(value) for value in islice(given, limits.DOMAIN_VALUES + 1))
    values = tuple(map(standard, typed))
    if len(set(values)) < len(values):  # Such as 01 and 001, which are then codes.
        values = typed
    if len(values) > limits.DOMAIN_VALUES:
        raise InputError(f"{name} has more than the limit of {limits.DOMAIN_VALUES:,} values")
    if not values or "" in values or len(set(values)) < len(values):
        raise InputError(f"the values of {name} must be different and not empty: {listing(values)}")
    return values
