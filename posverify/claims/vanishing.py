"""The claim that a support forces an effect to be 0, decided without a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from posverify.claims.claim import Claim, Finding, graph_of
from posverify.claims.on_models import model_dict, model_of
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language.query import Query, as_query
from posverify.models.fields import field_of
from posverify.models.model import Model

Cell = Mapping[str, str]


@dataclass(frozen=True)
class ZeroClaim(Claim):
    """The effect is 0 in every model of the graph that has the stated model's support.

    Each cell that has the outcome must be ruled out under treatment, in one of two ways. Either an
    unconfounded variable has a value there that it is never seen to take at those parents. Or the
    cell fits no cell of the support: a unit shows one cell when observed and one when treated, and
    a variable with the same parents in both has the same value in both.
    """

    kind = "zero"
    keys = ("graph", "query", "model")
    results = ("proved", "not shown")

    graph: Graph
    query: Query
    model: Model

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        graph = graph_of(data, place)
        query = as_query(field_of(data, "query", str, place), graph)
        if query.given:
            raise InputError(f"the query of {place} must not be conditional")
        return cls(graph, query, model_of(field_of(data, "model", dict, place), "the model"))

    def to_dict(self) -> dict[str, Any]:
        return {"graph": str(self.graph), "query": str(self.query), "model": model_dict(self.model)}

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
