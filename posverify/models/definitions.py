"""Rules, ranges and brackets as the kernel takes them: tables of their weights."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any

from posverify import limits
from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.counterfactual import tabulated
from posverify.language.expressions import Bracket, Expression
from posverify.language.numbers import ratio_text
from posverify.language.parser import parse_formula
from posverify.language.query import Domains, Query
from posverify.language.regimes import Draw, Range, Rule, Under, read_query, read_settings


def definitions(
    queries: Iterable[Query], nodes: Iterable[t.Node], domains: Domains
) -> list[dict[str, Any]]:
    """One for each term of the queries that is no plain value, and for each bracket."""
    terms = [x for query in queries for x in query.terms if type(x) not in (t.Symbol, t.Fixed)]
    brackets = [node for node in t.postorder(*nodes) if isinstance(node, Bracket)]
    parts = {str(part): part for part in (*terms, *brackets)}
    # A plain decimal needs none.
    return [_definition(part, domains) for text, part in parts.items() if not _is_decimal(text)]


def _is_decimal(text: str) -> bool:
    return text.replace(".", "").isdigit()


def is_faithful(stated: dict[str, Any], domains: Domains) -> bool:
    """Whether a stored definition is the one that its text gives."""
    text: str = stated["text"]
    if text.startswith("["):
        return stated == _definition(parse_formula(text), domains)
    is_range = stated["value"].startswith("where ")
    terms = read_query(f"P({text})")[0] if is_range else read_settings(text, "a definition")
    return len(terms) == 1 and stated == _definition(terms[0], domains)


def _definition(part: Any, domains: Domains) -> dict[str, Any]:
    found: dict[str, Any] = {"text": str(part), "name": None, "value": None}
    if not isinstance(part, Bracket):
        found |= {"name": part.name, "value": part.value}
    if isinstance(part, Under):
        return found | {"symbols": [], "world": dict(part.world)}
    if isinstance(part, Rule) and part.expression == Expression("_0", (t.Symbol(part.name),)):
        return found | {"symbols": [], "idle": True}
    symbols = [] if isinstance(part, Draw) else list(part.expression.symbols)
    symbols += [t.Symbol(part.name, 1)] if isinstance(part, Rule | Draw) else []
    # Where a variable is continuous or a test has no value, nothing that needs it can be proved.
    found |= {"symbols": list(map(list, symbols)), "rows": None}
    with suppress(InputError):
        if all(symbol.name in domains for symbol in symbols):
            found["rows"] = [[*row, ratio_text(p)] for row, p in _weights(part, domains) if p]
    return found


def _weights(part: Rule | Draw | Range | Bracket, domains: Domains) -> Iterator[Any]:
    if isinstance(part, Rule):
        return (((*read, given), 1) for read, given in tabulated(part, domains).items())
    if isinstance(part, Draw):
        return (((value,), chance) for value, chance in part.chances)
    symbols, values = part.expression.symbols, [domains[n] for n in part.expression.names]
    if prod(map(len, values)) > limits.SETTINGS_READ:
        raise InputError(f"{part} reads over {limits.SETTINGS_READ:,} settings")
    if isinstance(part, Range):
        return ((row, int(bool(part.expression.at(row)))) for row in product(*values))
    return ((row, part.at(dict(zip(symbols, row, strict=True)))) for row in product(*values))
