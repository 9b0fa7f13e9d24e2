"""What `check` was asked, where that is more than one ordinary query: a regime, or `versus`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from posverify.errors import InputError, kind_of, listing
from posverify.graphs.graph import Graph
from posverify.language.counterfactual import query_of
from posverify.language.expressions import Expression
from posverify.language.query import Domains, Query, values_of
from posverify.language.regimes import Range, Rule, Under, read_settings
from posverify.language.terms import Fixed, Prob, Symbol
from posverify.tasks.check_inputs import in_spelling_of, node_named


@dataclass(frozen=True)
class Arms:
    """The query, and then the same question under `versus`, if that was given."""

    queries: tuple[Query, ...]

    @classmethod
    def of(cls, query: Query, versus: object, graph: Graph) -> Arms:
        if versus is None:
            return cls((query,))
        if not isinstance(versus, str):
            raise InputError(f'versus must be text such as "do(X=0)", not {kind_of(versus)}')
        typed = query_of([Symbol("")], read_settings(versus, "versus"))
        typed = typed.renamed(lambda name: node_named(name, graph))
        settings: dict[str, Any] = {term.name: term for term in typed.do}
        # Beside a natural effect, a mediator that is not named takes its course.
        for name in (term.name for term in query.do if isinstance(term, Under)):
            settings.setdefault(name, Rule(name, Expression("_0", (Symbol(name),))))
        if settings.keys() != set(query.treatments):
            raise InputError(
                f"versus must set the query's treatments, which are {listing(query.treatments)}. "
                "To leave one as it is, write X := X."
            )
        if bare := [name for name, term in settings.items() if isinstance(term, Symbol)]:
            raise InputError(f"versus gives no value for {bare[0]}")
        other = query_of(query.outcome, [settings[n] for n in query.treatments], query.given)
        if other == query:
            raise InputError("versus is the query's own intervention, so there is no contrast")
        other.require_fit(graph)
        return cls((query, other))

    @property
    def are_ordinary(self) -> bool:
        return all(type(query) is Query for query in self.queries)

    @property
    def roles(self) -> Query:
        """An ordinary effect among the same variables, with the values that all the arms state."""
        first, last = self.queries[0], self.queries[-1]
        if first is last and type(first) is Query:
            return first
        shared = {term for term in first.do if term in last.do}
        shared |= {x for x in first.outcome + first.given if x.name not in first.treatments}
        whole = first.ordinary
        more = [Symbol(name) for name in last.variables if name not in whole.variables]
        stated = {term.name: term.value for term in shared if type(term) is Fixed}
        outcome, do = (tuple(map(Symbol, part)) for part in (whole.outcomes, whole.treatments))
        return Query(outcome, do, (*map(Symbol, whole.covariates), *more)).at(stated)

    @property
    def mentioned(self) -> list[Prob]:
        """The values that the arms name, from which domains are assumed where there are no data."""
        return [query.mentioned for query in self.queries]

    @property
    def expressions(self) -> list[Expression]:
        """Those of the rules and the ranges."""
        terms: list[Any] = [term for query in self.queries for term in query.terms]
        return [term.expression for term in terms if isinstance(term, Rule | Range)]

    def spelled(self, roles: Query, domains: Domains) -> list[Query]:
        """The arms as the data spell them, with any treatment that missing values have added."""
        found = []
        if self.are_ordinary and not self.queries[1:]:
            return [roles]
        for query in self.queries:
            added = tuple(term for term in roles.do if term.name not in query.variables)
            found.append(in_spelling_of(replace(query, do=query.do + added), domains))
            found[-1].require_values(domains)
        return found

    def shown(self, roles: Query, domains: Domains) -> Query:
        """The query of the result. Each of its effects is a cell of this, where that can be."""
        return roles if self.are_ordinary else self.spelled(roles, domains)[0]

    def reference(self, roles: Query, domains: Domains) -> dict[str, str] | None:
        """The level that is subtracted in every contrast."""
        arms: Sequence[Query] = self.spelled(roles, domains) if self.queries[1:] else ()
        return values_of(arms[1].do) if arms else None
