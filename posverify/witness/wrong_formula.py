"""A small exact model on which a formula is not the effect."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice, product
from math import prod

from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import closure, suited, telling_values
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Domains, Query
from posverify.language.walk import variables_of
from posverify.models.generate import RandomModels
from posverify.models.mechanism import Mechanism, always
from posverify.models.model import Model
from posverify.models.regimes import with_explicit_noise
from posverify.models.shrink import shrink

#: Limits on a drawn mechanism's rows, and on the cells and extra values tried on one model.
_MOST_ROWS, _MOST_SETTINGS = 64, 64
#: In a drawn model only this many of a variable's values occur, and those that are named.
_MOST_VALUES = 4
#: How many simpler models to try. A count, so that the result does not depend on the clock.
_SHRINKS = 600
_NEVER = Fraction(0)


@dataclass(frozen=True)
class Failure:
    """At `values`, the model meets the condition and the formula is not the effect."""

    model: Model
    values: Mapping[t.Symbol, str]
    #: `None` if the formula is undefined at every value of its extra variables.
    formula: Fraction | None
    #: `None` if the query's conditioning event is impossible.
    effect: Fraction | None

    @property
    def positive(self) -> bool:
        """Whether no mechanism rules out a value, so that every cell is possible."""
        return all(mechanism.is_positive for mechanism in self.model.mechanisms.values())


class Trial:
    """Tries one formula on models of a graph, in exact arithmetic."""

    def __init__(
        self,
        graph: Graph,
        query: Query,
        formula: t.Formula,
        condition: t.Condition | None,
        stated: Domains,
        deadline: Deadline,
    ) -> None:
        self.graph, self.query, self.formula = graph, query, formula
        self.condition, self.deadline = condition, deadline
        self.parts = parts = (suited(query), formula, condition or t.TRUE)
        self.named = telling_values(parts, stated)
        #: The variables that can matter.
        self.relevant = graph.sort(graph.ancestors((*query.variables, *variables_of(*parts))))
        #: How many of the models tried met the condition.
        self.tried = 0
        self._rng, self._models = random.Random(0), RandomModels()
        self._models.most_rows, self._models.heaviest = _MOST_ROWS, 9

    def failure(self, model: Model) -> Failure | None:
        model = with_explicit_noise(model, self.query)
        model.deadline = self.deadline
        try:
            # A solver's domains may lack a value that a rule gives.
            suits = Evaluator(model, self.deadline).holds(closure(self.query), {})
            return self._failure(model) if suits else None
        except TooLarge:
            return None
        finally:
            model.deadline = Deadline()

    def _failure(self, model: Model) -> Failure | None:
        evaluator = Evaluator(model, self.deadline)
        extra = self.formula.free.difference(self.query.terms)
        met = False
        for ranging in islice(settings(self.query.ranging, model.domains), _MOST_SETTINGS):
            cell, values = self.query.at(ranging), self.query.scope | ranging
            if self.condition and not evaluator.holds(self.condition, values):
                continue
            self.tried += not met
            met, defined, effect = True, False, model.effect(cell)
            for number, more in enumerate(settings(extra, model.domains)):
                self.deadline.check()
                value = evaluator.value(self.formula, values | more)
                if value is not None and value != effect:
                    return Failure(model, values | more, value, effect)
                defined |= value is not None
                if number >= _MOST_SETTINGS and (defined or not self.condition):
                    break
            if self.condition and not defined:
                return Failure(model, values, None, effect)
        return None

    def drawn(self, domains: Domains, zeros: float, varying: int | None = None) -> Model:
        """A random model. `zeros` is the chance that a row rules out some value.

        With `varying`, only the query's variables and about that many others are not constant.
        """
        live = {
            node: tuple(dict.fromkeys((*self.named.get(node, ()), *domains[node][:_MOST_VALUES])))
            for node in self.graph.sort(self.relevant if varying is None else self._some(varying))
        }
        self._models.zeros = (0, zeros / 2, zeros)
        small = self._models.model(self.graph, live)
        mechanisms = {node: always(domains[node][0], domains[node]) for node in self.relevant}
        for node, own in small.mechanisms.items():
            chances = {s: dict(zip(live[node], row, strict=True)) for s, row in own.rows.items()}
            rows = {s: tuple(p.get(v, _NEVER) for v in domains[node]) for s, p in chances.items()}
            mechanisms[node] = Mechanism(own.inputs, rows, next(iter(rows.values())))
        return Model.completed(domains, small.latents, mechanisms)

    def _some(self, count: int) -> set[str]:
        """The query's variables, and random neighbours. Those that the formula omits come first."""
        graph, chosen = self.graph, set(self.query.variables)
        usable, named = set(self.relevant), set(variables_of(self.formula))
        for _ in range(count):
            sides = (graph.parents, graph.children, graph.siblings)
            near = {n for side in sides for node in chosen for n in side[node]} & usable - chosen
            pool = (near - named if self._rng.random() < 0.5 else None) or near
            chosen.update(self._rng.sample(sorted(pool), min(1, len(pool))))
        return chosen

    def redrawn(self, model: Model) -> Model:
        model.deadline = self.deadline
        return redrawn(model, self.graph, self.relevant, self._models)

    def shrunk(self, failure: Failure) -> Failure:
        """Fewer inputs and plainer rows, for as long as it fails. A positive model stays so."""
        found, treated = [failure], self._is_treated(failure)

        def fails(model: Model) -> bool:
            simpler = self.failure(model)
            if simpler and simpler.model is model and self._is_treated(simpler) >= treated:
                found.append(simpler)
            return found[-1] is simpler

        # A model with large domains takes longer to try.
        cost = max(1, max(map(len, failure.model.domains.values())) // 3)
        (model,) = shrink([failure.model], fails, _SHRINKS // cost, positive=failure.positive)
        return replace(found[-1], model=model)

    def _is_treated(self, failure: Failure) -> bool:
        """Whether the treatment's level occurs. If it never does, the failure teaches less."""
        do = self.query.at(failure.values).do
        return failure.model.probability(dict(x for x in do if type(x) is t.Fixed)) > 0


def redrawn(model: Model, graph: Graph, nodes: Iterable[str], draws: RandomModels) -> Model:
    """A model with the same support, new weights, and positive rows where no data reach."""
    mechanisms = dict(model.mechanisms)
    for node in nodes:
        old, size = mechanisms[node], len(model.domains[node])
        inputs = tuple(dict.fromkeys((*old.inputs, *graph.parents[node])))
        if prod(len(model.values[other]) for other in inputs) > _MOST_ROWS:
            continue
        places = [index for index, other in enumerate(inputs) if other in model.domains]
        reached = model.marginal(tuple(inputs[index] for index in places))
        rows = {}
        for setting in product(*(model.values[other] for other in inputs)):
            row = draws.row(size)
            if tuple(setting[index] for index in places) in reached:
                before = old.row(setting[: len(old.inputs)])
                kept = [new if p else p for new, p in zip(row, before, strict=True)]
                total = sum(kept)
                row = tuple(p / total for p in kept)
            rows[setting] = row
        mechanisms[node] = Mechanism(inputs, rows)
    return Model(model.domains, model.latents, mechanisms)
