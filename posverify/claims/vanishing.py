"""The claim that a support forces an effect to be 0, decided by going through every unit."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

from posverify.checker.fields import field_of
from posverify.checker.model import Model
from posverify.claims.claim import Claim, Finding, graph_of
from posverify.claims.on_models import model_dict, model_of
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language.query import Query, as_query


@dataclass(frozen=True)
class ZeroClaim(Claim):
    """The effect is 0 in every model of the graph that has the stated model's support.

    A unit is one setting of all the noise. It shows one cell when observed and one when treated,
    and a variable whose parents are the same in both has the same value in both. If no cell of the
    support can go with a treated cell that has the outcome, then no unit has the outcome.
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
        for observed in self.model.marginal(nodes):
            for treated in product(*options):
                deadline.check()
                if self._fit(
                    *(dict(zip(nodes, cell, strict=True)) for cell in (observed, treated))
                ):
                    return Finding("not shown", scope, reason="a unit may have the outcome")
        return Finding("proved", scope)

    def _fit(self, observed: Mapping[str, str], treated: Mapping[str, str]) -> bool:
        return all(
            observed[name] == treated[name] or any(observed[p] != treated[p] for p in parents)
            for name, parents in self.graph.parents.items()
            if name not in self.query.treatments
        )
