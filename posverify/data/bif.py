"""A Bayesian network in BIF, as an exact model."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from math import prod
from pathlib import Path

from posverify.data.cells import fraction
from posverify.errors import InputError
from posverify.graphs.bif import Conditional, parse_network
from posverify.graphs.reading import read_graph_text
from posverify.models.mechanism import Mechanism, Row, Setting
from posverify.models.model import Model


def read_bif(path: Path) -> Model:
    """The network in a BIF file, which may be gzipped."""
    text = read_graph_text(path)
    try:
        return parse_bif(text)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_bif(text: str) -> Model:
    """The network in BIF text. Decimals are read exactly, and each row is scaled to sum to 1."""
    network = parse_network(text)
    normalised = cache(_normalised)  # Real networks repeat a few rows many times.
    mechanisms = {}
    for name in network.domains:
        block = network.conditionals[name]
        try:
            rows: dict[Setting, Row] = {
                setting: normalised(row)
                for setting, row in _rows(name, block, network.domains).items()
            }
            rest = None if block.default is None else normalised(block.default)
        except InputError as error:
            raise InputError(f"the probabilities of {name}: {error}") from None
        mechanisms[name] = Mechanism(block.parents, rows, rest)
    return Model(network.domains, {}, mechanisms)


def _rows(
    name: str, block: Conditional, domains: Mapping[str, tuple[str, ...]]
) -> Mapping[tuple[str, ...], tuple[str, ...]]:
    size, settings = len(domains[name]), [domains[parent] for parent in block.parents]
    count = prod(map(len, settings))
    if block.table is None:
        if block.default is None and len(block.rows) < count:
            lacking = next(setting for setting in product(*settings) if setting not in block.rows)
            raise InputError(f"there is no row for ({', '.join(lacking)}), and no default")
        return block.rows
    if block.rows:
        raise InputError("there are both a table and rows")
    if len(block.table) != size * count:
        raise InputError(f"the table has {len(block.table):,} numbers, not {size * count:,}")
    # In a table the variable's own value changes slowest. Some programs have it change fastest.
    rows = [block.table[start::count] for start in range(count)]
    if not _sum_to_one(rows) and _sum_to_one(
        [block.table[start : start + size] for start in range(0, size * count, size)]
    ):
        raise InputError(
            f"the table sums to 1 only if {name} changes fastest, but in BIF it changes slowest. "
            "Write a row for each setting of the parents."
        )
    return dict(zip(product(*settings), rows, strict=True))


def _sum_to_one(rows: Sequence[tuple[str, ...]]) -> bool:
    return all(0.98 <= sum(map(_probability, row)) <= 1.02 for row in rows)


def _normalised(row: tuple[str, ...]) -> Row:
    numbers = [_probability(text) for text in row]
    if not (total := sum(numbers)):
        raise InputError("a row has no positive number")
    return tuple(numbers if total == 1 else [number / total for number in numbers])


def _probability(text: str) -> Fraction:
    value = fraction(text)
    if value is None or value < 0:
        raise InputError(f"{text[:30]} is not a probability")
    return value
