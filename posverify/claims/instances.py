"""A general statement, checked exactly on seeded models of one graph. That is no proof."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, Self

from posverify.claims.claim import Claim, Finding, condition_of, domains_dict, graph_of
from posverify.claims.on_models import model_dict
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Domains, as_domains, complete_domains
from posverify.language.walk import variables_of
from posverify.models.fields import field_of
from posverify.models.mechanism import Mechanism, Row
from posverify.models.model import Model
from posverify.smt.answers import spelled_values

MOST_MODELS = 100_000
MOST_ENTRIES = 100_000
#: The models take turns with these chances that an entry of a mechanism is zero.
_ZERO_CHANCES = (0.0, 0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class InstancesClaim(Claim):
    """Wherever `given` holds, so does `then`. Both may speak of interventions."""

    kind = "instances"
    keys = ("graph", "given", "then", "domains", "count", "seed")
    results = ("holds", "fails", "vacuous")

    graph: Graph
    given: t.Condition
    then: t.Condition
    domains: Domains
    count: int
    seed: int

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        graph, stated = graph_of(data, place), as_domains(data.get("domains"))
        given, then = condition_of(data, "given", place, "true"), condition_of(data, "then", place)
        graph.require([*variables_of(given, then), *stated], place)
        domains = complete_domains(graph.order, stated, [given, then])
        count, seed = field_of(data, "count", int, place, 30), field_of(data, "seed", int, place, 0)
        if not 1 <= count <= MOST_MODELS:
            raise InputError(f"the count of {place} must be from 1 to {MOST_MODELS:,}")
        return cls(graph, given, then, domains, count, seed)

    def to_dict(self) -> dict[str, Any]:
        stated = {"graph": str(self.graph), "given": str(self.given), "then": str(self.then)}
        drawn = {"domains": domains_dict(self.domains), "count": self.count, "seed": self.seed}
        return {**stated, **drawn}

    def decide(self, deadline: Deadline) -> Finding:
        cases, scope = 0, f"{self.count} instances"
        for model in self._models():
            model.deadline = deadline
            evaluator = Evaluator(model, deadline)
            for values in settings(self.given.free | self.then.free, self.domains):
                deadline.check()
                if evaluator.holds(self.given, values):
                    cases += 1
                    if not evaluator.holds(self.then, values):
                        evidence = {"at": spelled_values(values), "model": model_dict(model)}
                        return Finding("fails", "one model", evidence)
        return Finding("holds" if cases else "vacuous", scope, {"cases": cases})

    def _models(self) -> Iterator[Model]:
        # Of a generator's methods, only random() is promised to repeat in every Python.
        draw = random.Random(self.seed).random

        def row(size: int, zeros: float) -> Row:
            weights = [0 if draw() < zeros else 1 + int(draw() * 5) for _ in range(size)]
            if not any(weights):
                weights[int(draw() * size)] = 1
            return tuple(Fraction(weight, sum(weights)) for weight in weights)

        stem = "U" * (1 + max(map(len, self.graph.nodes), default=0))
        feeds = {f"{stem}{n}": group for n, group in enumerate(self.graph.confounders, 1)}
        values: dict[str, Any] = {**self.domains, **dict.fromkeys(feeds, (0, 1))}
        inputs = {
            name: (*self.graph.parents[name], *(u for u in feeds if name in feeds[u]))
            for name in self.domains
        }
        if sum(prod(len(values[i]) for i in (n, *inputs[n])) for n in inputs) > MOST_ENTRIES:
            raise InputError(f"a model of this graph is past the limit of {MOST_ENTRIES:,} entries")
        for number in range(self.count):
            zeros, mechanisms = _ZERO_CHANCES[number % len(_ZERO_CHANCES)], {}
            for name, read in inputs.items():
                rows = {
                    s: row(len(values[name]), zeros)
                    for s in product(*map(values.__getitem__, read))
                }
                mechanisms[name] = Mechanism(read, rows)
            yield Model(self.domains, {latent: row(2, 0) for latent in feeds}, mechanisms)
