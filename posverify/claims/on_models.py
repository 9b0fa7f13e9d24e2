"""Claims about stated models, decided in exact arithmetic."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from posverify.claims.claim import Claim, Finding, condition_of, domains_dict, graph_of
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.numbers import parse_number, ratio_text
from posverify.language.parser import parse_formula
from posverify.language.query import Query, as_domains, require_value
from posverify.language.walk import variables_of
from posverify.models.fields import field_of
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.smt.answers import spelled_values, symbol_values

ONE_MODEL = "the stated model"


def model_dict(model: Model) -> dict[str, Any]:
    return {"domains": domains_dict(model.domains), **model.to_dict()}


def model_of(data: object, place: str) -> Model:
    """A model from its equations, or from the tables of its mechanisms."""
    if isinstance(data, dict) and "equations" in data:
        latents, domains = (field_of(data, key, dict, place, {}) for key in ("latents", "domains"))
        return Model.from_equations(data["equations"], latents, domains)
    return Model.from_dict(data, as_domains(field_of(data, "domains", dict, place)), place)


def _model_and_values(
    data: dict[str, Any], place: str, node: t.Node
) -> tuple[Model, dict[t.Symbol, str]]:
    model = model_of(field_of(data, "model", dict, place), "the model")
    values = symbol_values(field_of(data, "at", dict, place, {}), model.domains)
    for name in (*variables_of(node), *(symbol.name for symbol in values)):
        if name not in model.domains:
            raise InputError(f"the model of {place} has no variable {name}")
    for symbol, value in values.items():
        require_value(symbol.name, value, model.domains)
    return model, values


def _number_text(number: Fraction | None) -> str:
    return "undefined" if number is None else ratio_text(number)


@dataclass(frozen=True)
class ValueClaim(Claim):
    kind = "value"
    keys = ("model", "formula", "query", "at")

    model: Model
    formula: t.Formula | Query
    at: Mapping[t.Symbol, str]

    @classmethod
    def expectation(cls, stated: object) -> str:
        return _number_text(None if stated == "undefined" else parse_number(stated, "expect"))

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        if "query" in data:
            if "formula" in data or data.get("at"):
                raise InputError(f"{place} has a query, so it takes no `formula` and no `at`")
            model = model_of(field_of(data, "model", dict, place), "the model")
            return cls(model, Query.parse(field_of(data, "query", str, place)), {})
        formula = parse_formula(field_of(data, "formula", str, place))
        model, values = _model_and_values(data, place, formula)
        return cls(model, formula, values)

    def to_dict(self) -> dict[str, Any]:
        key = "query" if isinstance(self.formula, Query) else "formula"
        stated = {key: str(self.formula), "at": spelled_values(self.at)}
        return {**stated, "model": model_dict(self.model)}

    def decide(self, deadline: Deadline) -> Finding:
        self.model.deadline = deadline
        if isinstance(self.formula, Query):
            return Finding(_number_text(self.model.effect(self.formula)), ONE_MODEL)
        value = Evaluator(self.model, deadline).value(self.formula, self.at)
        return Finding(_number_text(value), ONE_MODEL)


@dataclass(frozen=True)
class HoldsClaim(Claim):
    """The model belongs to the graph, and meets the condition at every value left open."""

    kind = "holds"
    keys = ("model", "condition", "at", "graph")
    results = ("true", "false")

    model: Model
    condition: t.Condition
    at: Mapping[t.Symbol, str]
    graph: Graph | None

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        condition = condition_of(data, "condition", place)
        model, values = _model_and_values(data, place, condition)
        graph = None if data.get("graph") is None else graph_of(data, place)
        return cls(model, condition, values, graph)

    def to_dict(self) -> dict[str, Any]:
        stated = {"condition": str(self.condition), "at": spelled_values(self.at)}
        return {**stated, "graph": self.graph and str(self.graph), "model": model_dict(self.model)}

    def decide(self, deadline: Deadline) -> Finding:
        if self.graph and (misfit := self.model.misfit(self.graph)):
            return Finding("not a model of the graph", ONE_MODEL, reason=misfit)
        self.model.deadline = deadline
        evaluator = Evaluator(self.model, deadline)
        for values in settings(self.condition.free.difference(self.at), self.model.domains):
            if not evaluator.holds(self.condition, {**self.at, **values}):
                return Finding("false", ONE_MODEL, {"at": spelled_values({**self.at, **values})})
        return Finding("true", ONE_MODEL)


@dataclass(frozen=True)
class PairClaim(Claim):
    """Two stated models show that an effect is not identifiable."""

    kind = "pair"
    keys = ("graph", "query", "models", "given")
    results = ("not identifiable", "not shown")

    graph: Graph
    query: Query
    models: tuple[Model, Model]
    given: t.Condition

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        if len(stated := field_of(data, "models", list, place)) != 2:
            raise InputError(f"{place} must have two models")
        first, second = (model_of(model, f"model {n}") for n, model in enumerate(stated, 1))
        query = Query.parse(field_of(data, "query", str, place))
        given = condition_of(data, "given", place, "true")
        return cls(graph_of(data, place), query, (first, second), given)

    def to_dict(self) -> dict[str, Any]:
        stated = {"graph": str(self.graph), "query": str(self.query), "given": str(self.given)}
        return {**stated, "models": list(map(model_dict, self.models))}

    def decide(self, deadline: Deadline) -> Finding:
        for model in self.models:
            model.deadline = deadline
        one, other = (model.effect(self.query) for model in self.models)
        flaw = Pair(self.graph, self.query, self.models, (one, other), self.given).flaw()
        evidence = {"effects": [_number_text(one), _number_text(other)]}
        return Finding(self.results[flaw is not None], "the stated models", evidence, reason=flaw)
