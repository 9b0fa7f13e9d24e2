"""Claims about stated models, decided in exact arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Self

from posverify.claims.claim import Claim, Finding
from posverify.deadline import Deadline
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.numbers import parse_number, value_text
from posverify.language.query import Query, as_query, require_value
from posverify.language.walk import variables_of
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.smt.answers import spelled_values, symbol_values

ONE_MODEL = "the stated model"
Cell = Mapping[str, str]


def _require_names(model: Model, node: t.Node, at: Cell, place: str) -> None:
    values = symbol_values(at, model.domains)
    for name in (*variables_of(node), *(symbol.name for symbol in values)):
        if name not in model.domains:
            raise InputError(f"the model of {place} has no variable {name}")
    for symbol, value in values.items():
        require_value(symbol.name, value, model.domains)


@dataclass(frozen=True, kw_only=True)
class ValueClaim(Claim):
    """The value of a formula, or else of a query."""

    kind = "value"

    formula: t.Formula | None = None
    query: Query | None = None
    at: Cell = field(default_factory=dict)
    model: Model

    @classmethod
    def expectation(cls, stated: object) -> str:
        return value_text(None if stated == "undefined" else parse_number(stated, "expect"))

    def checked(self, place: str) -> Self:
        if self.query and (self.formula or self.at):
            raise InputError(f"{place} has a query, so it takes no `formula` and no `at`")
        if self.formula:
            _require_names(self.model, self.formula, self.at, place)
        elif not self.query:
            raise InputError(f'{place} has no "formula"')
        return self

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in super().to_dict().items() if value is not None}

    def decide(self, deadline: Deadline) -> Finding:
        self.model.deadline = deadline
        if self.query:
            return Finding(value_text(self.model.effect(self.query)), ONE_MODEL)
        assert self.formula
        at = symbol_values(self.at, self.model.domains)
        value = Evaluator(self.model, deadline).value(self.formula, at)
        return Finding(value_text(value), ONE_MODEL)


@dataclass(frozen=True, kw_only=True)
class HoldsClaim(Claim):
    """The model belongs to the graph, and meets the condition at every value left open."""

    kind = "holds"
    results = ("true", "false")

    condition: t.Condition
    at: Cell = field(default_factory=dict)
    graph: Graph | None = None
    model: Model

    def checked(self, place: str) -> Self:
        _require_names(self.model, self.condition, self.at, place)
        return self

    def decide(self, deadline: Deadline) -> Finding:
        if self.graph and (misfit := self.model.misfit(self.graph)):
            return Finding("not a model of the graph", ONE_MODEL, reason=misfit)
        self.model.deadline = deadline
        evaluator, at = Evaluator(self.model, deadline), symbol_values(self.at, self.model.domains)
        for values in settings(self.condition.free.difference(at), self.model.domains):
            if not evaluator.holds(self.condition, at | values):
                return Finding("false", ONE_MODEL, {"at": spelled_values(at | values)})
        return Finding("true", ONE_MODEL)


@dataclass(frozen=True, kw_only=True)
class PairClaim(Claim):
    """Two stated models show that an effect is not identifiable."""

    kind = "pair"
    results = ("not identifiable", "not shown")

    graph: Graph
    query: Query
    given: t.Condition = t.TRUE
    models: Sequence[Model]

    def checked(self, place: str) -> Self:
        if len(self.models) != 2:
            raise InputError(f"{place} must have two models")
        for model in self.models:
            if odd := sorted(model.domains.keys() ^ set(self.graph.nodes)):
                raise InputError(f"only one of a model and the graph has {listing(odd)}")
        return self

    def decide(self, deadline: Deadline) -> Finding:
        first, second = self.models
        first.deadline = second.deadline = deadline
        one, other = first.effect(self.query), second.effect(self.query)
        flaw = Pair(self.graph, self.query, (first, second), (one, other), self.given).flaw()
        evidence = {"effects": [value_text(one), value_text(other)]}
        return Finding(self.results[flaw is not None], "the stated models", evidence, reason=flaw)


@dataclass(frozen=True)
class ZeroClaim(Claim):
    """The effect is 0 in every model of the graph that has the stated model's support.

    Each cell that has the outcome must be ruled out under treatment, in one of two ways. Either an
    unconfounded variable has a value there that it is never seen to take at those parents. Or the
    cell fits no cell of the support: a unit shows one cell when observed and one when treated, and
    a variable with the same parents in both has the same value in both.
    """

    kind = "zero"
    results = ("proved", "not shown")

    graph: Graph
    query: Query
    model: Model

    def checked(self, place: str) -> Self:
        if as_query(self.query, self.graph).given:
            raise InputError(f"the query of {place} must not be conditional")
        return self

    def decide(self, deadline: Deadline) -> Finding:
        scope, nodes, fixed = "the stated model's support", self.graph.nodes, self.query.values
        self.model.deadline = deadline
        if misfit := self.model.misfit(self.graph):
            return Finding("not shown", scope, reason=misfit)
        if self.model.effect(self.query):
            return Finding("not shown", scope, reason="the effect is positive in the stated model")
        options = [[fixed[name]] if name in fixed else self.model.domains[name] for name in nodes]
        support = [dict(zip(nodes, cell, strict=True)) for cell in self.model.marginal(nodes)]
        for cell in product(*options):
            deadline.check()
            treated = dict(zip(nodes, cell, strict=True))
            if not self._is_ruled_out(treated, support):
                return Finding("not shown", scope, reason="the outcome is not ruled out")
        return Finding("proved", scope)

    def _is_ruled_out(self, treated: Cell, support: Sequence[Cell]) -> bool:
        def alike(observed: Cell, name: str) -> bool:
            return all(observed[parent] == treated[parent] for parent in self.graph.parents[name])

        untreated = [name for name in self.graph.nodes if name not in self.query.treatments]
        for name in untreated:
            seen = {observed[name] for observed in support if alike(observed, name)}
            if seen and treated[name] not in seen and not self.graph.siblings[name]:
                return True
        return all(
            any(alike(observed, name) and observed[name] != treated[name] for name in untreated)
            for observed in support
        )
