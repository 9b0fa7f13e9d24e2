"""Queries such as `P(Y=1 | do(X), W)`, and the domains that their variables range over."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from posverify import limits
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language.parser import parse_formula
from posverify.language.terms import Fixed, Node, Prob, Symbol, Term
from posverify.language.walk import named_values

Domains = Mapping[str, tuple[str, ...]]
#: The signs of a rule, a random assignment or a range.
_MORE = re.compile(r":=|~|[≤≥≠]|!=|(?<![=-])[<>]|\bin\s*[(\[{]")


@dataclass(frozen=True)
class Query:
    """A causal effect, such as `P(Y | do(X=1), W)`. Most are made by `parse`.

    A variable with no value ranges over its domain. With every value stated, the query is a cell.

    Args:
        outcome: The terms whose probability is asked for.
        do: The terms that are set by intervention.
        given: The terms that are conditioned on, after the intervention.

    >>> query = Query.parse("P(Y | do(X=1))")
    >>> query.treatments, query.outcomes
    (('X',), ('Y',))
    >>> [str(cell) for cell in query.cells({"Y": ("no", "yes")})]
    ['P(Y=no | do(X=1))', 'P(Y=yes | do(X=1))']
    """

    outcome: tuple[Term, ...]
    do: tuple[Term, ...] = ()
    given: tuple[Term, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.outcome, tuple):
            raise InputError("the outcome must be a tuple of terms; for text, use Query.parse")
        require_distinct(self.variables, "the query names")
        for term in self.terms:
            if isinstance(term, Symbol) and term.primes:
                raise InputError(f"the query has a prime on {term.name}; primes belong in formulas")
        if not self.outcome:
            raise InputError("the query has no outcome")

    @classmethod
    def parse(cls, text: str) -> Query:
        """An ordinary query, or a `Counterfactual` if the text has more in it than that."""
        if isinstance(text, str) and _MORE.search(text):
            from posverify.language.counterfactual import query_of
            from posverify.language.regimes import read_query

            return query_of(*read_query(text))
        if not isinstance(prob := parse_formula(text, "query"), Prob):
            raise InputError("the query must be one probability, such as P(Y | do(X))")
        names, treated = {term.name for term in prob.terms}, {term.name for term in prob.do}
        if len(names) < len(prob.terms) and not names <= treated:
            from posverify.language.counterfactual import query_of

            return query_of(prob.event, prob.do, prob.given)
        return Query(prob.event, prob.do, prob.given)

    @classmethod
    def cell(
        cls,
        outcome: Mapping[str, str],
        do: Mapping[str, str] | None = None,
        given: Mapping[str, str] | None = None,
    ) -> Query:
        parts = (outcome, do or {}, given or {})
        return cls(*(tuple(Fixed(*item) for item in part.items()) for part in parts))

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.do + self.given + self.outcome

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple([term.name for term in self.outcome])

    @property
    def treatments(self) -> tuple[str, ...]:
        return tuple([term.name for term in self.do])

    @property
    def covariates(self) -> tuple[str, ...]:
        return tuple([term.name for term in self.given])

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple([term.name for term in self.terms])

    @property
    def values(self) -> dict[str, str]:
        """The values that the query states."""
        return values_of(self.terms)

    @property
    def stated(self) -> list[Fixed]:
        """Each value that stands in the query, outside its rules and ranges."""
        return [term for term in self.terms if type(term) is Fixed]

    @property
    def scope(self) -> dict[Symbol, str]:
        """Its `values`, by the symbol that stands for each in a formula."""
        return {Symbol(name): value for name, value in self.values.items()}

    @property
    def own_symbols(self) -> list[Symbol]:
        """The symbols that stand for the query's values in a formula, stated or not."""
        return list(map(Symbol, self.variables))

    @property
    def ranging(self) -> tuple[Symbol, ...]:
        """The symbols that take a value in each cell."""
        return tuple([term for term in self.terms if type(term) is Symbol])

    @property
    def ordinary(self) -> Query:
        """An ordinary effect among the same variables, for what depends only on their roles."""
        return self

    @property
    def mentioned(self) -> Prob:
        """A term for each value that the query names."""
        return self.formula

    @property
    def formula(self) -> Prob:
        return Prob(self.outcome, self.given, self.do)

    def at(self, values: Mapping[Any, str]) -> Query:
        """This query with its variables set to these values, given by name or by symbol."""
        if any(type(key) is Symbol for key in values):
            values = {key.name: value for key, value in values.items() if not key.primes}

        def fix(terms: tuple[Term, ...]) -> tuple[Term, ...]:
            return tuple(Fixed(t.name, values[t.name]) if t.name in values else t for t in terms)

        return Query(fix(self.outcome), fix(self.do), fix(self.given))

    def cells(self, domains: Domains) -> Iterator[Query]:
        """Every cell, with the treatments varying slowest and the outcomes fastest."""
        ranging = self.ranging
        for values in product(*(domains[symbol.name] for symbol in ranging)):
            yield self.at(dict(zip(ranging, values, strict=True)))

    def renamed(self, name_of: Callable[[str], str]) -> Query:
        """This query with each variable's name replaced."""
        parts = self.outcome, self.do, self.given
        return Query(*(tuple([x._replace(name=name_of(x.name)) for x in part]) for part in parts))

    def respelled(self, value_of: Callable[[str, str], str]) -> Query:
        """This query with each stated value replaced by `value_of(name, value)`."""
        return self.at({name: value_of(name, value) for name, value in self.values.items()})

    def require_fit(self, graph: Graph) -> None:
        graph.require(self.variables, "the query")

    def require_values(self, domains: Domains) -> None:
        """Raise `InputError` if a rule or a range does not suit these domains."""

    def to_dict(self) -> dict[str, Any]:
        return {part: values_of(getattr(self, part)) for part in ("do", "outcome", "given")}

    def __str__(self) -> str:
        return str(self.formula)


def require_distinct(words: Sequence[str], place: str) -> None:
    if len(set(words)) < len(words):
        raise InputError(f"{place} {Counter(words).most_common(1)[0][0]} twice")


def values_of(terms: Iterable[Term]) -> dict[str, str]:
    """The stated values. For a rule or a range, that is its text."""
    return {term.name: term.value for term in terms if not isinstance(term, Symbol)}


def as_query(source: object, graph: Graph, counterfactual: bool = False) -> Query:
    """A query on this graph, from text, or for `None` from its marked exposure and outcome.

    Rules, natural values and the like are refused unless the caller takes a `counterfactual`.
    """
    if source is None:
        if not (graph.exposure and graph.outcome):
            raise InputError(
                'the graph marks no exposure and outcome, so give a query such as "P(Y | do(X))"'
            )
        source = Query(tuple(map(Symbol, graph.outcome)), tuple(map(Symbol, graph.exposure)))
    elif isinstance(source, str):
        source = Query.parse(source)
    if not isinstance(source, Query):
        raise InputError(f"the query must be text or a Query, not {type(source).__name__}")
    if type(source) is not Query and not counterfactual:
        raise InputError(
            f"{source} is more than an ordinary effect, which is all that this call takes; "
            "`identify`, `check`, `audit`, `counterexample` and `compare` take it"
        )
    source.require_fit(graph)
    return source


def as_domains(source: object) -> dict[str, tuple[str, ...]]:
    """The user's `domains`: each variable's values, or a size k for "0" to "k-1"."""
    if source is None:
        return {}
    if not isinstance(source, Mapping):
        raise InputError("domains must map each variable to its values or to a size")
    domains = {}
    for name, stated in source.items():
        if hasattr(stated, "__index__") and not isinstance(stated, bool | Iterable):
            stated = range(min(int(stated), limits.DOMAIN_VALUES + 1))
        if isinstance(stated, str | bytes) or not isinstance(stated, Iterable):
            raise InputError(f"the domain of {name} must be a size or a list, not {stated!r}")
        values = tuple(map(str, islice(stated, limits.DOMAIN_VALUES + 1)))
        if not 1 <= len(values) <= limits.DOMAIN_VALUES:
            raise InputError(
                f"the domain of {name} must have from 1 to {limits.DOMAIN_VALUES:,} values"
            )
        require_distinct(values, f"the domain of {name} lists")
        domains[str(name)] = (
            tuple(sorted(values)) if isinstance(stated, set | frozenset) else values
        )
    return domains


def require_value(name: str, value: str, domains: Domains) -> None:
    if value not in domains[name]:
        raise InputError(f"{name} has no value {value}; its values are {listing(domains[name])}")


def complete_domains(
    variables: Iterable[str], stated: Domains, nodes: Iterable[Node], size: int = 2
) -> dict[str, tuple[str, ...]]:
    """A domain for each variable: the stated one, else the values that `nodes` name, padded."""
    named = named_values(*nodes)
    domains = {}
    for name in variables:
        values = named.get(name, ())
        domains[name] = stated.get(name) or padded(values, size)
        for value in values:
            require_value(name, value, domains)
    return domains


def padded(values: Iterable[str], size: int) -> tuple[str, ...]:
    """These values and enough of "0", "1" and so on to make `size`, with numbers first."""
    found = set(values)
    spare = [str(number) for number in range(size) if str(number) not in found]
    found.update(spare[: max(0, size - len(found))])
    return tuple(
        sorted(found, key=lambda v: (0, len(v), v) if re.fullmatch(r"\d+", v) else (1, 0, v))
    )
