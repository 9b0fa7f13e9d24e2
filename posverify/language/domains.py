"""Which domains suit a query's rules, and small ones in which its tests both pass and fail."""

import ast
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice, pairwise, product

from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.counterfactual import OutsideDomain
from posverify.language.expressions import ORDERS, Bracket, Expression, meaning, spelled
from posverify.language.query import Domains, Query, padded, require_value
from posverify.language.regimes import Range, Rule
from posverify.language.signs import both
from posverify.language.walk import named_values

#: Rounds of adding what the rules give, and the settings that a rule is tried at in each.
_ROUNDS, _MOST_SETTINGS = 12, 256
#: Values of a large domain that are put to its tests.
_MOST_TRIED = 200


def tests_in(*roots: t.Node) -> list[Bracket]:
    """The brackets that read a variable."""
    return [node for node in t.postorder(*roots) if isinstance(node, Bracket) and node.free]


def tested_in(*roots: t.Node) -> set[str]:
    """The variables whose values matter, and not only their number."""
    return {symbol.name for test in tests_in(*roots) for symbol in test.free}


def assignment(test: t.Node) -> tuple[t.Symbol, Expression] | None:
    """The two sides of `[X == e]`, if e does not read X. At most one value of X passes it."""
    match test.expression.tree if isinstance(test, Bracket) else None:
        case ast.Compare(ast.Name(name), [ast.Eq()], [right]):
            assert isinstance(test, Bracket)
            symbols = test.expression.symbols
            target, value = symbols[int(name[1:])], Expression.of(right, symbols)
            return None if target in value.symbols else (target, value)
    return None


def _ranges(query: Query) -> list[Expression]:
    terms: Sequence[object] = query.terms
    return [term.expression for term in terms if isinstance(term, Range)]


def closure(query: Query) -> t.Condition:
    """That each rule gives only values that its treatment has, and that no range is empty.

    On other domains the query makes no sense.
    """
    parts: list[t.Condition] = [
        t.Exists(test.symbols, t.Comparison(Bracket.of(test), ">")) for test in _ranges(query)
    ]
    for term in query.do:
        if isinstance(term, Rule):
            reads = term.expression.symbols
            given = t.Symbol(term.name, int(t.Symbol(term.name) in reads))
            test = t.Comparison(term.gives(reads, given), ">")
            parts.append(t.for_all(reads, t.Exists([given], test)))
    return t.all_of(parts)


def naming(terms: Sequence[t.Term]) -> t.Condition:
    """A condition that always holds, and gives a witness these symbols and values."""
    return t.Comparison(t.Prob(terms), ">=") if terms else t.TRUE


def suited(query: Query) -> t.Condition:
    """It holds on all domains that suit the query, and names the query's symbols and values.

    So a witness of a goal that includes it has a cell of the query.
    """
    return both([naming([*query.ranging, *query.stated]), closure(query)])


def telling_values(
    roots: Sequence[t.Node], stated: Domains, size: int = 2
) -> dict[str, tuple[str, ...]]:
    """The values that a search must not leave out: those named, and some for each test.

    For a tested variable with no stated domain they are a whole domain, of `size` or more, which
    holds what the rules give if a small domain can.
    """
    found, tests = named_values(*roots), tests_in(*roots)
    if not tests:
        return found
    values = {name: set(found.get(name, ())) for name in sorted(tested_in(*roots))}
    for test in tests:
        for name, value in test.expression.telling_values():
            values[name].add(value)
        if len(names := set(test.expression.names)) == 2 and (sides := assignment(test)):
            # `X == Z` suits only domains of Z that lie within that of X.
            for name in names.difference(stated) if sides[1].template == "_0" else ():
                values[name].update(stated.get(sides[0].name, ())[:size])
    for name, value in _between_thresholds(tests):
        values[name].add(value)
    for name, own in values.items():
        if name in stated:
            values[name] = {*found.get(name, ()), *_representatives(name, stated[name], tests)}
        else:
            values[name] = set(widened_values(own, size - 2))
    rules = list(filter(None, map(assignment, tests)))
    # A case of a rule, such as `X' + 10`, may go on for ever although the whole rule does not.
    bounded = [rule for rule in rules if _closed(values, [rule], stated)]
    values = _closed(values, bounded, stated) or values
    return found | {name: padded(own, 0) for name, own in values.items()}


def _between_thresholds(tests: Iterable[Bracket]) -> Iterator[tuple[str, str]]:
    """Only a value such as 2.5 tells `Z <= 2` from `Z < 3`."""
    ends = sorted(
        (name, meaning(value), isinstance(sign, ast.LtE | ast.Gt))
        for test in tests
        for name, sign, value in test.expression.compared()
        if isinstance(sign, ORDERS) and not isinstance(meaning(value), str)
    )
    for (name, low, closed), (other, high, also_closed) in pairwise(ends):
        if name == other and closed and not also_closed and high - low <= 1:
            yield name, spelled(Fraction(low + high, 2))


def widened_values(values: Iterable[str], steps: int) -> tuple[str, ...]:
    """Two values at least, and with each step one more: in turn above the rest, and below."""
    own = set(padded(values, 2))
    for step in range(steps):
        numbers = [number for number in map(meaning, own) if not isinstance(number, str)]
        beyond = (min(numbers) - 1 if step % 2 else max(numbers) + 1) if numbers else None
        own.update(padded(own, len(own) + 1) if beyond is None else [spelled(beyond)])
    return padded(own, 0)


def _representatives(name: str, domain: Sequence[str], tests: Iterable[Bracket]) -> list[str]:
    """One value for each way of passing and failing the tests of this variable."""
    own = [test.expression for test in tests if test.expression.names == (name,)]
    telling = {v for test in tests for n, v in test.expression.telling_values() if n == name}
    named = sorted(telling.intersection(domain))
    tried = [*named, *domain[:: 1 + len(domain) // _MOST_TRIED], domain[-1]]
    kinds = {tuple(test.at([value]) for test in own): value for value in reversed(tried)}
    return [*kinds.values(), *named]


def _closed(
    values: dict[str, set[str]], rules: Iterable[tuple[t.Symbol, Expression]], stated: Domains
) -> dict[str, set[str]] | None:
    """The values with all that the rules give, or `None` if there is no end to those."""
    grown = {name: set(own) for name, own in values.items()}
    rules = [(target, rule) for target, rule in rules if target.name not in stated]
    for _ in range(_ROUNDS):
        before = sum(map(len, grown.values()))
        for target, rule in rules:
            known = set(map(meaning, grown[target.name]))
            settings = product(*(stated.get(n) or sorted(grown[n]) for n in rule.names))
            try:
                results = {meaning(rule.at(each)) for each in islice(settings, _MOST_SETTINGS)}
            except InputError:
                return None
            results.update(map(meaning, Rule(target.name, rule).results()))
            grown[target.name].update(map(spelled, results - known))
        if sum(map(len, grown.values())) == before:
            return grown
    return None


def suitable_domains(
    names: Iterable[str], query: Query, roots: Sequence[t.Node], stated: Domains, size: int = 2
) -> dict[str, tuple[str, ...]]:
    """The stated domains, and for the other variables small ones that suit the query."""
    every = [suited(query), *roots]
    telling, tested = telling_values(every, stated, size), tested_in(*every)
    domains = {}
    for name in names:
        own = telling.get(name, ())
        spare = 0 if name in tested else max(size, len(own) + size - 2)
        domains[name] = stated.get(name) or padded(own, spare)
    return domains


def require_suitable(query: Query, roots: Sequence[t.Node], stated: Domains) -> None:
    """Raise `InputError` if the stated domains lack a value, or if no domains suit a rule."""
    for name, values in named_values(t.Prob(query.stated), *roots).items():
        for value in values if name in stated else ():
            require_value(name, value, stated)
    query.require_values(stated)
    small = suitable_domains(query.variables, query, roots, stated)
    try:
        query.require_values(small)
    except OutsideDomain as error:
        raise InputError(f"{error}. Keep the rule within a range, or give domains") from None
    for test in _ranges(query):
        (name,) = test.names
        if not any(test.at([value]) for value in small[name]):
            hint = "" if name in stated else f" that was tried; give a domain for {name}"
            raise InputError(f"`{test}` holds for no value of {name}{hint}")
