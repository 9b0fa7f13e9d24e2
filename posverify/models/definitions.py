"""Rules, ranges and brackets as the kernel takes them: their weights, as tables and as cases.

This reads expressions and knows no graph. What a weight does to an effect is the kernel's matter.
"""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any

from posverify import limits
from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.counterfactual import tabulated
from posverify.language.expressions import Bracket, Expression, meaning, stated
from posverify.language.numbers import number_text, ratio_text
from posverify.language.parser import parse_formula
from posverify.language.query import Domains, Query, require_value
from posverify.language.regimes import Draw, Range, Rule, Under, read_query, read_settings

_OPPOSITE = {ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.In: ast.NotIn}
_OPPOSITE |= {other: one for one, other in _OPPOSITE.items()}
#: How a weight is written: a term for each result of a rule, one test, or a term for each row.
WAYS = ("by cases", "whole", "by rows")
_Case = dict[str, list[Any]]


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


def _read(stored: dict[str, Any]) -> list[Any]:
    text: str = stored["text"]
    if text.startswith("["):
        return [parse_formula(text)]
    is_range = stored["value"].startswith("where ")
    return read_query(f"P({text})")[0] if is_range else read_settings(text, "a definition")


def weight_of(stored: dict[str, Any]) -> t.Formula:
    """A definition's weight as a formula, for the solvers."""
    part = _read(stored)[0]
    if isinstance(part, Rule):
        return part.gives(part.expression.symbols, t.Symbol(part.name, 1))
    return Bracket.of(_chance_of(part) if isinstance(part, Draw) else part.expression)


def is_faithful(stored: dict[str, Any], domains: Domains) -> bool:
    """Whether a stored definition is the one that its text gives."""
    fresh = _definition((parts := _read(stored))[0], domains)
    if "cases" in fresh:
        fresh["cases"] = {key: fresh["cases"][key] for key in stored.get("cases", ())}
    # Only a proof that compares formulas needs these two.
    optional = {key: fresh[key] for key in fresh.keys() & {"test", "cases"}}
    return len(parts) == 1 and optional | stored == fresh


def _definition(part: Any, domains: Domains) -> dict[str, Any]:
    found: dict[str, Any] = {"text": str(part), "name": None, "value": None}
    if isinstance(part, Bracket):
        found["test"] = _test(part.expression.tree, part.expression.symbols)
    else:
        found |= {"name": part.name, "value": part.value}
    if isinstance(part, Under):
        return found | {"symbols": [], "world": dict(part.world)}
    if isinstance(part, Rule) and part.expression == Expression("_0", (t.Symbol(part.name),)):
        return found | {"symbols": [], "idle": True}
    symbols = [] if isinstance(part, Draw) else list(part.expression.symbols)
    symbols += [t.Symbol(part.name, 1)] if isinstance(part, Rule | Draw) else []
    found |= {} if isinstance(part, Bracket) else {"cases": _Cases(part, domains)}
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
        for value, _ in part.chances if part.name in domains else ():
            require_value(part.name, value, domains)
        return (((value,), chance) for value, chance in part.chances)
    symbols, values = part.expression.symbols, [domains[n] for n in part.expression.names]
    if prod(map(len, values)) > limits.SETTINGS_READ:
        raise InputError(f"{part} reads over {limits.SETTINGS_READ:,} settings")
    if isinstance(part, Range):
        return ((row, int(bool(part.expression.at(row)))) for row in product(*values))
    return ((row, part.at(dict(zip(symbols, row, strict=True)))) for row in product(*values))


class _Cases(dict[str, list[_Case]]):
    """A weight as a sum of cases. They are worked out for each key that the kernel looks up.

    A key holds the way to write it, the terms that the weight reads, and those that are summed.
    """

    def __init__(self, part: Rule | Draw | Range, domains: Domains) -> None:
        self.part, self.domains = part, domains

    def __missing__(self, key: str) -> list[_Case]:
        try:
            way, reads, summed = ast.literal_eval(key)
        except (SyntaxError, MemoryError):
            raise ValueError("a definition's cases have a damaged key") from None
        part, given = self.part, t.Symbol(self.part.name, 1)
        terms = [(t.Fixed if isinstance(v, str) else t.Symbol)(name, v) for name, v in reads]
        if way not in WAYS or not (isinstance(part, Range) or tuple(given) in summed):
            raise KeyError(key)
        if way == "by rows":
            found = self._rows([*terms, given])
        elif isinstance(part, Range):
            found = [_case([_test(part.expression.tree, terms)], {})]
        elif isinstance(part, Draw):
            found = _drawn(part, way == "whole")
        else:
            tree = _folded(part.expression.tree, terms)
            paths = [([], tree)] if way == "whole" else _paths(tree)
            found = [self._along(*path, terms, summed, way == "whole") for path in paths]
        self[key] = [case for case in found if ["0"] not in case["tests"]]
        return self[key]

    def _rows(self, terms: list[Any]) -> list[_Case]:
        """A case for each row of the table that agrees with the stated values."""
        found = []
        for row, weight in _weights(self.part, self.domains):
            at = {term: t.Fixed(term.name, v) for term, v in zip(terms, row, strict=False)}
            settled = {term: value for term, value in at.items() if term != value}
            if all(type(term) is t.Symbol for term in settled):
                found.append(_case([[str(Fraction(weight))]], settled))
        return found

    def _along(
        self, tests: list[ast.expr], result: ast.expr, terms: list[Any], summed: Any, whole: bool
    ) -> _Case:
        """The case in which a rule's tests lead to this result. `Z == 1` settles a sum over Z."""
        at, given = dict[Any, Any](), t.Symbol(self.part.name, 1)
        for test in tests:
            match test:
                case ast.Compare(ast.Name(name), [ast.Eq()], [other]):
                    read = terms[int(name[1:])]
                    if tuple(read) in summed and (value := self._value(read.name, other)):
                        at.setdefault(read, value)
        terms = [at.get(term, term) for term in terms]
        if isinstance(result, ast.Name) and terms[int(result.id[1:])].name == given.name:
            at[given] = terms[int(result.id[1:])]
        elif not whole and (value := self._value(given.name, result)):
            at[given] = value
        else:
            tests = [*tests, ast.Compare(ast.Name(f"_{len(terms)}"), [ast.Eq()], [result])]
        return _case([_test(test, [*terms, given]) for test in tests], at)

    def _value(self, name: str, node: ast.expr) -> t.Fixed | None:
        """The value that this states, unless the domain spells it in another way too."""
        if (value := stated(node)) is None:
            return None
        same = [v for v in self.domains.get(name, [value]) if meaning(v) == meaning(value)]
        return t.Fixed(name, value) if same == [value] else None


def _case(tests: list[list[Any]], settled: dict[Any, Any]) -> _Case:
    pairs = [[list(symbol), list(term)] for symbol, term in settled.items()]
    return {"tests": [test for test in tests if test != ["1"]], "settles": pairs}


def _drawn(draw: Draw, whole: bool) -> list[_Case]:
    if whole and all(chance < 1 for _, chance in draw.chances):
        return [_case([_test((own := _chance_of(draw)).tree, own.symbols)], {})]
    given = t.Symbol(draw.name, 1)
    return [_case([[str(p)]], {given: t.Fixed(draw.name, value)}) for value, p in draw.chances]


def _chance_of(draw: Draw) -> Expression:
    tests = [f"{number_text(p)} if _0 == _{n} else" for n, (_, p) in enumerate(draw.chances, 1)]
    values = [t.Fixed(draw.name, value) for value, _ in draw.chances]
    return Expression.of(" ".join([*tests, "0"]), [t.Symbol(draw.name, 1), *values])


def _paths(tree: ast.expr) -> list[tuple[list[ast.expr], ast.expr]]:
    """Each result of `a if test else b`, with the tests that lead to it."""
    if not isinstance(tree, ast.IfExp):
        return [([], tree)]
    test = tree.test
    if not isinstance(test, ast.Compare | ast.BoolOp):
        test = ast.Compare(test, [ast.NotEq()], [ast.Constant(0)])
    opposite: ast.expr = ast.UnaryOp(ast.Not(), test)
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        opposite = ast.Compare(test.left, [_OPPOSITE[type(test.ops[0])]()], test.comparators)
    ways = ((test, tree.body), (opposite, tree.orelse))
    return [([own, *tests], end) for own, branch in ways for tests, end in _paths(branch)]


def _folded(tree: ast.expr, terms: Any) -> ast.expr:
    """The branch that is left once the stated values have decided what they can."""
    while isinstance(tree, ast.IfExp):
        if (fails := Expression.of(ast.UnaryOp(ast.Not(), tree.test), terms)).symbols:
            break
        tree = tree.orelse if fails.at(()) else tree.body
    return tree


def _test(tree: ast.expr, terms: Any) -> list[Any]:
    """An expression's text and then its symbols, or else the number that it comes to."""
    match tree:
        case ast.Compare(left, [ast.Eq()], [right]):
            tree = ast.Compare(left, [ast.Eq()], [_folded(right, terms)])
    if (own := Expression.of(tree, terms)).symbols:
        return [own.template, *map(list, own.symbols)]
    return [str(Fraction(Bracket(own.template, t.Prob(())).at({})))]
