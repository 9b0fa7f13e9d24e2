"""A general statement, checked exactly on seeded models of one graph. That is no proof."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from math import prod
from typing import Self

from posverify import limits
from posverify.claims.claim import Claim, Finding, model_of, written
from posverify.deadline import Deadline
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Domains, complete_domains
from posverify.language.walk import variables_of
from posverify.models.fields import field_of
from posverify.models.generate import RandomModels
from posverify.models.model import Model
from posverify.smt.answers import spelled_values, symbol_values

#: The models take turns with these chances that an entry of a mechanism is zero.
_ZERO_CHANCES = (0.0, 0.2, 0.4, 0.6, 0.8)
_ONE_MODEL = "one model"


@dataclass(frozen=True, kw_only=True)
class InstancesClaim(Claim):
    """Wherever `given` holds, so does `then`. Both may speak of interventions."""

    kind = "instances"
    results = ("holds", "fails", "vacuous")

    graph: Graph
    given: t.Condition = t.TRUE
    then: t.Condition
    domains: Domains = field(default_factory=dict)
    count: int = 30
    seed: int = 0

    def checked(self, place: str) -> Self:
        conditions = self.given, self.then
        self.graph.require([*variables_of(*conditions), *self.domains], place)
        if not 1 <= self.count <= limits.CLAIM_MODELS:
            raise InputError(f"the count of {place} must be from 1 to {limits.CLAIM_MODELS:,}")
        return replace(self, domains=complete_domains(self.graph.order, self.domains, conditions))

    def decide(self, deadline: Deadline) -> Finding:
        cases = 0
        for model in self._models():
            model.deadline = deadline
            evaluator = Evaluator(model, deadline)
            for values in settings(self.given.free | self.then.free, self.domains):
                deadline.check()
                if evaluator.holds(self.given, values):
                    cases += 1
                    if not evaluator.holds(self.then, values):
                        evidence = {"at": spelled_values(values), "model": written(model)}
                        return Finding("fails", _ONE_MODEL, evidence)
        return Finding("holds" if cases else "vacuous", f"{self.count} instances", {"cases": cases})

    def flaw(self, finding: Finding, deadline: Deadline) -> str | None:
        """Any model of the graph can refute the claim, so the stored one is judged as it stands."""
        if (finding.result, finding.scope) != ("fails", _ONE_MODEL):
            return super().flaw(finding, deadline)
        model = model_of(finding.evidence.get("model"), "the evidence")
        if model.domains != self.domains or model.misfit(self.graph):
            return "the model is not one of the claim's graph and domains"
        model.deadline = deadline
        at = field_of(finding.evidence, "at", dict, "the evidence")
        values = symbol_values(at, self.domains)
        holds = Evaluator(model, deadline).holds(t.Implies(self.given, self.then), values)
        return "the claim holds on the model" if holds else None

    def _models(self) -> Iterator[Model]:
        graph, domains = self.graph, self.domains
        latents = Counter(name for group in graph.confounders for name in group)
        entries = (
            2 ** latents[name] * prod(len(domains[other]) for other in graph.with_parents([name]))
            for name in domains
        )
        if sum(entries) > limits.CLAIM_MODEL_ENTRIES:
            raise InputError(
                f"a model of this graph is past the limit of {limits.CLAIM_MODEL_ENTRIES:,} entries"
            )
        models = RandomModels(self.seed)
        for zeros in islice(cycle(_ZERO_CHANCES), self.count):
            models.zeros = (zeros,)
            yield models.model(graph, domains)
