"""Two models that agree on the observations and disagree on an effect, and the check of that."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph, reachable
from posverify.language.numbers import parse_number, ratio_text
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, Query, as_domains, require_value
from posverify.language.terms import TRUE, Condition
from posverify.models.fields import field_of
from posverify.models.model import Model
from posverify.models.positivity import meets

PAIR_FORMAT = "posverify-pair/1"


@dataclass(frozen=True)
class Pair:
    """The certificate that one cell of a query is not identifiable."""

    graph: Graph
    query: Query
    models: tuple[Model, Model]
    #: `None` where the query's conditioning event is impossible.
    effects: tuple[Fraction | None, Fraction | None]
    #: What the common distribution is claimed to meet.
    condition: Condition = TRUE

    @property
    def domains(self) -> Domains:
        return self.models[0].domains

    def flaw(self) -> str | None:
        """Why the pair does not show its claim, or `None` if it does."""
        for number, (model, stated) in enumerate(zip(self.models, self.effects, strict=True), 1):
            if misfit := model.misfit(self.graph):
                return f"model {number} is not a model of the graph: {misfit}"
            if (effect := model.effect(self.query)) != stated:
                return f"the effect in model {number} is {_text(effect)}, not {_text(stated)}"
        if self.effects[0] == self.effects[1]:
            return "the two models agree on the effect"
        if where := observed_difference(*self.models):
            return f"the two models disagree on the observations, at {where}"
        if not meets(self.models[0], self.condition, self.query.values):
            return f"the observations do not meet the condition {self.condition}"
        return None

    def lift_deadline(self) -> None:
        """Once a search hands its pair over, the search's time limit no longer binds the models."""
        for model in self.models:
            model.deadline = Deadline()

    def to_dict(self, stored: Callable[[Model], dict[str, Any]] = Model.to_dict) -> dict[str, Any]:
        return {
            "format": PAIR_FORMAT,
            "graph": str(self.graph),
            "domains": {name: list(values) for name, values in self.domains.items()},
            "query": self.query.to_dict(),
            **({} if self.condition is TRUE else {"condition": str(self.condition)}),
            "models": list(map(stored, self.models)),
            "effects": [None if p is None else ratio_text(p) for p in self.effects],
        }

    @classmethod
    def from_dict(cls, data: object, place: str = "the certificate") -> Self:
        if (found := field_of(data, "format", str, place)) != PAIR_FORMAT:
            raise InputError(f"{place} has the format {found!r}, not {PAIR_FORMAT!r}")
        graph = Graph.parse(field_of(data, "graph", str, place))
        domains = as_domains(field_of(data, "domains", dict, place))
        stated = field_of(data, "query", dict, place)
        parts = (field_of(stated, key, dict, "the query", {}) for key in ("outcome", "do", "given"))
        query = Query.cell(*({name: str(v) for name, v in part.items()} for part in parts))
        for name, value in query.values.items():
            if name not in domains:
                raise InputError(f"the query of {place} names {name}, which has no domain")
            require_value(name, value, domains)
        models, effects = (field_of(data, key, list, place) for key in ("models", "effects"))
        if len(models) != 2 or len(effects) != 2:
            raise InputError(f"{place} must hold two models and two effects")
        first, second = (Model.from_dict(m, domains, f"model {n}") for n, m in enumerate(models, 1))
        one, other = (None if p is None else parse_number(p, "the effects") for p in effects)
        condition = parse_condition(field_of(data, "condition", str, place, "true"))
        return cls(graph, query, (first, second), (one, other), condition)


def observed_difference(first: Model, second: Model) -> str | None:
    """A variable at which two models of one graph differ in distribution, or `None`.

    P(V) is a product of conditionals, each within one district and its parents. So it is enough
    to compare those marginals, and only for the districts whose parameters differ.
    """
    if first.domains != second.domains:
        return "their domains"
    changed = [
        name
        for name, mechanism in first.mechanisms.items()
        if mechanism != second.mechanisms[name]
        or any(first.latents.get(other) != second.latents.get(other) for other in mechanism.inputs)
    ]

    def confounded(name: str) -> Iterator[str]:
        for model in (first, second):
            for other in model.mechanisms[name].inputs:
                yield from model.reach.get(other, ())

    compared: set[str] = set()
    for name in changed:
        if name in compared or _differs_only_out_of_reach(first, second, name):
            continue
        district = reachable([name], confounded)
        compared |= district
        inputs = {i for m in (first, second) for v in district for i in m.mechanisms[v].inputs}
        scope = tuple(sorted(district | (inputs & first.domains.keys())))
        if first.marginal(scope) != second.marginal(scope):
            return name
    return None


def _differs_only_out_of_reach(first: Model, second: Model, name: str) -> bool:
    """Whether the rows in which a mechanism differs all have probability 0 in the first model."""
    one, other = first.mechanisms[name], second.mechanisms[name]
    if one.inputs != other.inputs or any(
        first.latents.get(i) != second.latents.get(i) for i in one.inputs
    ):
        return False
    differs = {
        setting: one.row(setting) != other.row(setting) for setting in (*one.rows, *other.rows)
    }
    rest_differs = bool(one.otherwise and other.otherwise and one.otherwise != other.otherwise)
    return not first.can_reach(one.inputs, differs, rest_differs)


def _text(effect: Fraction | None) -> str:
    return "undefined" if effect is None else ratio_text(effect)
