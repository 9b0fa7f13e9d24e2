"""Cells that the user declares impossible, such as `Class=Crew, Age=Child`."""

import re
from collections.abc import Mapping, Sequence
from math import prod

import numpy as np

from posverify import limits
from posverify.data.cells import match_value
from posverify.errors import InputError
from posverify.language.printing import terms_text
from posverify.language.query import Domains, values_of
from posverify.language.scanner import Scanner
from posverify.language.terms import Fixed
from posverify.models.table import Table

_BETWEEN = re.compile(";")

Pattern = dict[str, str]


class _Cells(Scanner):
    #: Nothing but a comma or a semicolon can follow a value here, so it may hold spaces.
    plain_value = re.compile(r'[^,;"=]*[^\s,;"=]')


def parse_impossible(source: object) -> list[Pattern]:
    """From text with `;` between patterns, from a dict, or from a list of either."""
    if source is None:
        return []
    if isinstance(source, Mapping) and source:
        return [{str(name): str(value) for name, value in source.items()}]
    if isinstance(source, list | tuple):
        return [pattern for part in source for pattern in parse_impossible(part)]
    if not isinstance(source, str):
        raise InputError(
            'impossible must be text such as "Class=Crew, Age=Child", or a list of them'
        )
    scanner, patterns = _Cells(source, "impossible cells"), []
    while scanner.place < len(source):
        start, terms = scanner.place, scanner.terms()
        if len(pattern := values_of(terms)) < len(terms):
            scanner.fail("give each variable one value, as in Class=Crew, Age=Child", start)
        patterns.append(pattern)
        if not scanner.take(_BETWEEN) and scanner.place < len(source):
            scanner.fail("put a comma between values, as in Class=Crew, Age=Child")
    return patterns


def matched(patterns: Sequence[Pattern], domains: Domains) -> list[Pattern]:
    return [{n: match_value(n, v, domains[n]) for n, v in pattern.items()} for pattern in patterns]


def require_absent(table: Table, patterns: Sequence[Pattern]) -> None:
    for pattern in patterns:
        if weight := int(table.weights[table.matching(pattern)].sum()):
            found = (
                f"{weight:,} of the rows have it" if table.counted else "the table gives it weight"
            )
            cell = terms_text(Fixed(*item) for item in pattern.items())
            raise InputError(f"{cell} is declared impossible, but {found}")


def all_but(domains: Domains, patterns: Sequence[Pattern]) -> Table:
    """The table that holds every cell once, except the impossible ones."""
    sizes = [len(values) for values in domains.values()]
    if prod(sizes) > limits.DECLARED_CELLS:
        raise InputError(
            f"with no data, the treatments, their descendants and the variables named may have at "
            f"most {limits.DECLARED_CELLS:,} cells; merge variables that play the same part "
            "into one node"
        )
    strides = [prod(sizes[place + 1 :]) for place in range(len(sizes))]
    codes = np.arange(prod(sizes))[:, None] // strides % sizes
    table = Table(domains, codes, np.ones(len(codes), np.int64), frozenset(domains), counted=False)
    for pattern in patterns:
        table = table.where(~table.matching(pattern))
    if not len(table.codes):
        raise InputError("every cell is declared impossible")
    return table
