"""Queries that are more than an ordinary effect, such as the effect on the treated or of a rule."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any
from weakref import WeakKeyDictionary

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import InputError, TooLarge, values_listing
from posverify.graphs.graph import Graph
from posverify.language.expressions import Expression, meaning, spelled
from posverify.language.printing import quote_name
from posverify.language.query import Domains, Query, require_distinct, require_value
from posverify.language.regimes import Draw, Range, Rule, Under, read_query, read_settings
from posverify.language.terms import Fixed, Prob, Symbol

#: Each rule's last table, with its domains. A search asks for it on model after model.
_TABLES: WeakKeyDictionary[Rule, tuple[object, dict[tuple[str, ...], str]]] = WeakKeyDictionary()


class OutsideDomain(InputError):
    """A rule gives a value that its treatment does not have."""


def query_of(outcome: Sequence[Any], do: Sequence[Any] = (), given: Sequence[Any] = ()) -> Query:
    """An ordinary query if these terms make one, and otherwise a `Counterfactual`."""
    names = {term.name for term in do}
    plain = all(type(term) in (Symbol, Fixed) for term in (*outcome, *do, *given))
    if plain and not any(term.name in names for term in (*outcome, *given)):
        return Query(tuple(outcome), tuple(do), tuple(given))
    bare = {term.name for term in do if type(term) is Symbol}

    def primed(term: Any) -> Any:
        natural = type(term) is Symbol and term.name in names and term.primes < 2
        return Symbol(term.name, int(term.name in bare)) if natural else term

    return Counterfactual(tuple(map(primed, outcome)), tuple(do), tuple(map(primed, given)))


@dataclass(frozen=True)
class Counterfactual(Query):
    """Outside `do`, a treatment stands for its natural value: the one it would have had anyway.

    Where a treatment has both values, the second is `X'` in formulas and in `values`.
    """

    outcome: tuple[Any, ...]
    do: tuple[Any, ...] = ()
    given: tuple[Any, ...] = ()

    def __post_init__(self) -> None:
        require_distinct(self.treatments, "the query names")
        require_distinct(self.outcomes + self.covariates, "the query names")
        for term, symbol in zip(self.terms, self.symbols, strict=True):
            if type(term) is Symbol and term != symbol:
                raise InputError(f"the query has a prime on {term.name}; primes belong in formulas")

    @cached_property
    def symbols(self) -> tuple[Symbol | None, ...]:
        """What stands in a formula for each of `terms` that has one value in each cell."""
        taken = {term for term in self.do if type(term) is Symbol}
        taken |= {term for term in self.given + self.outcome if type(term) is Symbol}
        found: list[Symbol | None] = []
        for term in self.terms:
            if type(term) is Fixed:
                taken.add(symbol := Symbol(term.name, int(Symbol(term.name) in taken)))
                found.append(symbol)
            elif type(term) is Symbol:
                found.append(Symbol(term.name, int(Symbol(term.name) in found)))
            else:
                found.append(None)
        return tuple(found)

    @property
    def own_symbols(self) -> list[Symbol]:
        return list(filter(None, self.symbols))

    @property
    def scope(self) -> dict[Symbol, str]:
        """The values that the query states, by symbol."""
        pairs = zip(self.symbols, self.terms, strict=True)
        return {symbol: term.value for symbol, term in pairs if symbol and type(term) is Fixed}

    @property
    def values(self) -> dict[str, str]:
        return {name + "'" * primes: value for (name, primes), value in self.scope.items()}

    @property
    def variables(self) -> tuple[str, ...]:
        """Those that it names, and those that its rules read."""
        names = [term.name for term in self.terms]
        for term in self.do:
            if isinstance(term, Rule):
                names += term.expression.names
            elif isinstance(term, Under):
                names += [other.name for other in term.world]
        return tuple(dict.fromkeys(names))

    def changed(self, change: Callable[[Any, Symbol | None], Any]) -> Query:
        """The query with each term replaced. `change` is given the term and its symbol."""
        terms = list(map(change, self.terms, self.symbols))
        cut = len(self.do) + len(self.given)
        return query_of(terms[cut:], terms[: len(self.do)], terms[len(self.do) : cut])

    def at(self, values: Mapping[Any, str]) -> Query:
        def fix(term: Any, symbol: Symbol | None) -> Any:
            value = symbol and values.get(symbol, values.get(symbol.name + "'" * symbol.primes))
            return term if value is None else Fixed(term.name, value)

        return self.changed(fix)

    @property
    def ordinary(self) -> Query:
        treated = set(self.treatments)
        others = [name for name in self.variables if name not in treated]
        if not set(self.outcomes) - treated:
            return Query(tuple(map(Symbol, self.variables)))
        given = [Symbol(name) for name in others if name not in self.outcomes]
        outcome = [Symbol(name) for name in others if name in self.outcomes]
        return Query(tuple(outcome), tuple(map(Symbol, self.treatments)), tuple(given))

    @property
    def stated(self) -> list[Fixed]:
        found: list[Fixed] = []
        for term in self.terms:
            if isinstance(term, Draw):
                found += [Fixed(term.name, value) for value, _ in term.chances]
            elif isinstance(term, Under | Fixed):
                found += term.world if isinstance(term, Under) else [term]
        return found

    @property
    def mentioned(self) -> Prob:
        named = self.stated
        for term in self.terms:
            if isinstance(term, Rule | Range):
                named += [Fixed(*item) for item in term.expression.telling_values()]
            if isinstance(term, Rule):
                named += [Fixed(term.name, value) for value in term.results()]
        return Prob(named)

    def renamed(self, name_of: Callable[[str], str]) -> Query:
        def rename(term: Any, _: object) -> Any:
            if type(term) in (Symbol, Fixed):
                return term._replace(name=name_of(term.name))
            if isinstance(term, Rule | Range):
                reads = [Symbol(name_of(name)) for name in term.expression.names]
                term = replace(term, expression=Expression.of(term.expression.template, reads))
            elif isinstance(term, Under):
                term = replace(term, world=tuple(Fixed(name_of(n), v) for n, v in term.world))
            return replace(term, name=name_of(term.name))

        return self.changed(rename)

    def respelled(self, value_of: Callable[[str, str], str]) -> Query:
        def respell(term: Any, _: object) -> Any:
            if type(term) is Fixed:
                return Fixed(term.name, value_of(*term))
            if isinstance(term, Draw):
                return Draw(term.name, tuple((value_of(term.name, v), p) for v, p in term.chances))
            if isinstance(term, Under):
                return Under(term.name, tuple(Fixed(n, value_of(n, v)) for n, v in term.world))
            return term

        return self.changed(respell)

    def require_fit(self, graph: Graph) -> None:
        """Raise `InputError` unless each rule reads only what is observed before its treatment."""
        graph.require([term.name for term in self.terms], "the query")
        for term in self.do:
            if isinstance(term, Under):
                graph.require([other.name for other in term.world], str(term))
            if not isinstance(term, Rule):
                continue
            place, later = f"the rule for {term.name}", graph.descendants([term.name])
            for name in term.expression.names:
                if name in graph.latent:
                    raise InputError(f"{place} reads {name}, which is unobserved")
                if name not in graph.position:
                    try:
                        graph.require([name], place)
                    except InputError as error:
                        raise InputError(f'{error} If it is a value, write "{name}".') from None
                if name in later and name != term.name:
                    raise InputError(
                        f"{place} reads {name}, which comes later: {term.name} is a cause of it"
                    )

    def require_values(self, domains: Domains) -> None:
        """Raise `InputError` if a rule can give a value outside its treatment's domain.

        A variable with no domain here is continuous, and may have any number.
        """
        self.require_codes_apart(domains)
        for term in self.terms:
            if not isinstance(term, Rule | Range):
                continue
            for name, test, value in term.expression.compared():
                in_words = isinstance(meaning(value), str)
                by_name = isinstance(test, ast.Eq | ast.NotEq | ast.In | ast.NotIn)
                if name in domains and by_name and (in_words or _in_words(domains[name])):
                    value_among(name, value, domains, f"`{term}` tests for")
            names = term.expression.names
            for word in term.expression.ordered_words(domains):
                raise InputError(
                    f"`{term}` asks whether {word!r} comes before or after another value, but "
                    'words have no order here. List those that you mean, as in W in ("a", "b").'
                )
            if isinstance(term, Rule) and term.name in domains:
                for value in term.results():
                    value_among(term.name, value, domains, f"the rule for {term.name} gives")
                few = prod(len(domains.get(name, ())) for name in names) <= 10_000
                if few and all(name in domains for name in names):
                    tabulated(term, domains)

    def require_codes_apart(self, domains: Domains) -> None:
        """Raise `InputError` if a term sets or picks out one of two codes that spell one number."""
        for term in self.terms:
            if isinstance(term, Rule | Draw):
                _require_apart(term, term.name, domains.get(term.name, ()))
            if not isinstance(term, Rule | Range):
                continue
            for name, value in term.expression.equated():
                own = domains.get(name, ())
                passing = [v for v in own if value is None or meaning(v) == meaning(value)]
                _require_apart(term, name, passing)


def _require_apart(term: Rule | Draw | Range, name: str, values: Sequence[str]) -> None:
    """Expressions compare by meaning, so codes such as 250.1 and 250.10 would count as one."""
    first: dict[Any, str] = {}
    for value in values:
        if (other := first.setdefault(meaning(value), value)) != value:
            raise InputError(
                f"`{term}` cannot tell {name}={other} from {name}={value}, since they are one "
                "number. Give these values names that are no numbers."
            )


def _in_words(values: Sequence[str]) -> bool:
    return all(isinstance(meaning(value), str) for value in values)


def value_among(name: str, result: Any, domains: Domains, source: str) -> str:
    """The domain's spelling of what an expression gave."""
    if result in domains[name]:
        return str(result)
    for value in domains[name]:
        if meaning(value) == meaning(result):
            return value
    raise OutsideDomain(
        f"{source} {spelled(result)}, which is outside the domain of {name}: its values are "
        f"{values_listing(domains[name])}"
    )


def given_by(rule: Rule, values: Sequence[Any], domains: Domains) -> str:
    """The treatment that the rule gives at these values of what it reads."""
    result = rule.expression.at(values)
    try:
        return value_among(rule.name, result, domains, "gives")
    except InputError as error:
        where = ", ".join(map("{}={}".format, rule.expression.names, values))
        raise OutsideDomain(f"at {where}, the rule for {rule.name} {error}") from None


def tabulated(
    rule: Rule, domains: Domains, deadline: Deadline | None = None
) -> dict[tuple[str, ...], str]:
    """The treatment that the rule gives at each setting of what it reads."""
    reads = [domains[name] for name in rule.expression.names]
    if prod(map(len, reads)) > limits.SETTINGS_READ:
        raise TooLarge(f"the rule for {rule.name} reads over {limits.SETTINGS_READ:,} settings")
    key, deadline = (*reads, domains[rule.name]), deadline or Deadline()
    if rule not in _TABLES or _TABLES[rule][0] != key:
        table = {}
        for setting in product(*reads):
            deadline.check()
            table[setting] = given_by(rule, setting, domains)
        _TABLES[rule] = key, table
    return _TABLES[rule][1]


def stored_query(parts: Sequence[Mapping[str, Any]], domains: Domains) -> Query:
    """The cell whose outcomes, interventions and conditions `to_dict` wrote."""

    def term(name: str, value: str) -> Any:
        if value in domains.get(name, ()) or not value.startswith((":= ", "~ ", "where ")):
            if name not in domains:
                raise InputError(f"the stored query names {name}, which has no domain")
            require_value(name, value, domains)
            return Fixed(name, value)
        if value.startswith("where "):
            return read_query(f"P({value.removeprefix('where ')})")[0][0]
        return read_settings(f"{quote_name(name)} {value}", "stored query")[0]

    return query_of(*([term(name, str(value)) for name, value in part.items()] for part in parts))
