"""A Bayesian network in BIF, as an exact model."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from math import prod
from pathlib import Path

from posverify.data.cells import fraction
from posverify.errors import InputError, listing
from posverify.graphs.bif import Declarations, ProbabilityBlock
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
    """The network in BIF text. Decimals are read exactly, and rounded rows are rescaled."""
    network = Declarations(text)
    if network.latent:
        raise InputError(f"{network.latent[0]} is marked as latent, so give the data as a table")
    normalised = cache(_normalised)  # Real networks repeat a few rows many times.
    mechanisms = {}
    for name in network.domains:
        block, place = network.conditionals[name], ""
        rows: dict[Setting, Row] = {}
        try:
            for setting, row in _rows(name, block, network.domains).items():
                place = f", in the row ({', '.join(setting)})" if setting else ""
                rows[setting] = normalised(row)
            place = ", in the default row"
            rest = None if block.default is None else normalised(block.default)
        except InputError as error:
            raise InputError(f"the probabilities of {name}{place}: {error}") from None
        mechanisms[name] = Mechanism(block.parents, rows, rest)
    return Model(network.domains, {}, mechanisms)


def _rows(
    name: str, block: ProbabilityBlock, domains: Mapping[str, tuple[str, ...]]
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
    turned = (block.table[start : start + size] for start in range(0, size * count, size))
    if not all(map(_sums_to_one, rows)) and all(map(_sums_to_one, turned)):
        raise InputError(
            f"the table sums to 1 only if {name} changes fastest, but in BIF it changes slowest. "
            "Write a row for each setting of the parents."
        )
    return dict(zip(product(*settings), rows, strict=True))


def _sums_to_one(row: tuple[str, ...]) -> bool:
    """Whether rounding explains the sum: to two decimals if the row has no more, else three."""
    numbers = [number for number in map(_probability, row) if number]
    unit = 100 if all(100 % number.denominator == 0 for number in numbers) else 1000
    return abs(sum(numbers, Fraction(-1))) * 2 * unit < max(len(numbers), unit // 300)


def _normalised(row: tuple[str, ...]) -> Row:
    numbers = [_probability(text) for text in row]
    if (total := sum(numbers)) != 1 and not _sums_to_one(row):
        raise InputError(f"{listing(row)} do not sum to 1, and rounding does not explain that")
    return tuple(numbers if total == 1 else [number / total for number in numbers])


def _probability(text: str) -> Fraction:
    value = fraction(text)
    if value is None or value < 0:
        raise InputError(f"{text[:30]} is not a probability")
    return value
