"""A small exact model on which a formula is not the effect."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from math import prod

from posverify.deadline import Deadline, OutOfTime
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Domains, Query
from posverify.language.walk import named_values, variables_of
from posverify.models.mechanism import Mechanism, Row, Setting, certain, uniform
from posverify.models.model import Model

#: Limits on a drawn mechanism's rows, and on the cells and extra values tried on one model.
_MOST_ROWS, _MOST_SETTINGS = 64, 64
#: In a drawn model only this many of a variable's values occur, and those that are named.
_MOST_VALUES = 4
#: How many simpler models to try. A count, so that the result does not depend on the clock.
_SHRINKS = 600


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
        tables = ((*m.rows.values(), m.otherwise or ()) for m in self.model.mechanisms.values())
        return all(all(row) for table in tables for row in table)


class Trial:
    """Tries one formula on models of a graph, in exact arithmetic."""

    def __init__(
        self,
        graph: Graph,
        query: Query,
        formula: t.Formula,
        condition: t.Condition | None,
        deadline: Deadline,
    ) -> None:
        self.graph, self.query, self.formula = graph, query, formula
        self.condition, self.deadline = condition, deadline
        parts = (query.formula, formula, condition or t.TRUE)
        self.named = named_values(*parts)
        #: The variables that can matter.
        self.relevant = graph.sort(graph.ancestors(variables_of(*parts)))
        #: How many of the models tried met the condition.
        self.tried = 0
        self._rng = random.Random(0)

    def failure(self, model: Model) -> Failure | None:
        model.deadline = self.deadline
        try:
            return self._failure(model)
        except TooLarge:
            return None
        finally:
            model.deadline = Deadline()

    def _failure(self, model: Model) -> Failure | None:
        evaluator = Evaluator(model, self.deadline)
        extra = self.formula.free.difference(self.query.terms)
        met = False
        for cell in islice(self.query.cells(model.domains), _MOST_SETTINGS):
            values = {t.Symbol(name): value for name, value in cell.values.items()}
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
        rng = self._rng
        relevant = set(self.relevant) if varying is None else self._some(varying)
        causes: dict[str, list[str]] = {node: [] for node in self.relevant}
        latents = {}
        names = (name for n in range(1, 10**7) if (name := f"U{n}") not in domains)
        for group in self.graph.confounders:
            if len(fed := relevant.intersection(group)) > 1:
                latents[name := next(names)] = self._row(2, 0)
                for node in fed:
                    causes[node].append(name)
        live: dict[str, Setting] = dict.fromkeys(latents, (0, 1))
        for node in relevant:
            named = self.named.get(node, ())
            live[node] = tuple(dict.fromkeys((*named, *domains[node][:_MOST_VALUES])))
        mechanisms = {node: Mechanism(otherwise=uniform(len(domains[node]))) for node in domains}
        for node in self.relevant:
            if node not in relevant:
                mechanisms[node] = Mechanism(otherwise=certain(0, len(domains[node])))
                continue
            inputs = [*(p for p in self.graph.parents[node] if p in relevant), *causes[node]]
            while prod(len(live[other]) for other in inputs) > _MOST_ROWS:
                inputs = rng.sample(inputs, min(len(inputs) - 1, 8))
            chance, table = zeros * rng.choice((0, 1, 2)), {}
            for setting in product(*(live[other] for other in inputs)):
                row = dict(zip(live[node], self._row(len(live[node]), chance), strict=True))
                table[setting] = tuple(row.get(value, Fraction(0)) for value in domains[node])
            mechanisms[node] = Mechanism(tuple(inputs), table, next(iter(table.values())))
        return Model(domains, latents, mechanisms)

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
        """A model with the same support, new weights, and positive rows where no data reach."""
        mechanisms = dict(model.mechanisms)
        model.deadline = self.deadline
        for node in self.relevant:
            old, size = mechanisms[node], len(model.domains[node])
            inputs = tuple(dict.fromkeys((*old.inputs, *self.graph.parents[node])))
            if prod(len(_values(model, other)) for other in inputs) > _MOST_ROWS:
                continue
            places = [index for index, other in enumerate(inputs) if other in model.domains]
            reached = model.marginal(tuple(inputs[index] for index in places))
            rows = {}
            for setting in product(*(_values(model, other) for other in inputs)):
                row = self._row(size, 0)
                if tuple(setting[index] for index in places) in reached:
                    before = old.row(setting[: len(old.inputs)])
                    kept = [new if p else p for new, p in zip(row, before, strict=True)]
                    row = tuple(p / sum(kept) for p in kept)
                rows[setting] = row
            mechanisms[node] = Mechanism(inputs, rows)
        return Model(model.domains, model.latents, mechanisms)

    def _row(self, size: int, zeros: float) -> Row:
        weights = [self._rng.randint(1, 9) for _ in range(size)]
        for index in self._rng.sample(range(size), size - 1):
            if self._rng.random() >= zeros:
                break
            weights[index] = 0
        total = sum(weights)
        return tuple(Fraction(weight, total) for weight in weights)

    def shrunk(self, failure: Failure) -> Failure:
        """Fewer inputs and plainer rows, for as long as it fails. A positive model stays so."""
        tries, positive = 0, failure.positive
        # A model with large domains takes longer to try.
        cost = max(1, max(map(len, failure.model.domains.values())) // 3)
        with suppress(OutOfTime):
            for simpler in (_fewer_inputs, _fewer_inputs, _plainer_rows, _fewer_inputs):
                for name in reversed(failure.model.order):
                    rejected: list[Mechanism] = []
                    while tries < _SHRINKS:
                        model = failure.model
                        options = (m for m in simpler(model, name, positive) if m not in rejected)
                        if (mechanism := next(options, None)) is None:
                            break
                        tries += cost
                        rejected.append(mechanism)
                        found = self.failure(_with(model, name, mechanism))
                        if found and self._is_treated(found) >= self._is_treated(failure):
                            failure = found
        return Failure(_compact(failure.model), failure.values, failure.formula, failure.effect)

    def _is_treated(self, failure: Failure) -> bool:
        """Whether the treatment's level occurs. If it never does, the failure teaches less."""
        level = {name: failure.values[t.Symbol(name)] for name in self.query.treatments}
        return failure.model.probability(level) > 0


def _values(model: Model, name: str) -> tuple[str | int, ...]:
    return model.domains.get(name) or tuple(range(len(model.latents[name])))


def _mechanism(model: Model, name: str) -> Mechanism:
    return model.mechanisms.get(name) or Mechanism(otherwise=model.latents[name])


def _table(model: Model, name: str) -> dict[Setting, Row]:
    """Every row of a mechanism or a latent, or none if they are many."""
    mechanism = _mechanism(model, name)
    values = [_values(model, other) for other in mechanism.inputs]
    few = prod(map(len, values)) <= _MOST_ROWS
    return {setting: mechanism.row(setting) for setting in product(*values)} if few else {}


def _plain_rows(size: int, positive: bool) -> list[Row]:
    """The rows that are easiest to check by hand, plainest first."""
    first = range(min(size, 3))
    if not positive:
        return [*(certain(index, size) for index in first), uniform(size)]
    leaning = [tuple(Fraction(1 + 2 * (j == i), size + 2) for j in range(size)) for i in first]
    return [uniform(size), *leaning]


def _fewer_inputs(model: Model, name: str, positive: bool) -> Iterator[Mechanism]:
    inputs = _mechanism(model, name).inputs
    if inputs:
        for row in _plain_rows(len(model.domains[name]), positive)[: 1 if positive else None]:
            yield Mechanism(otherwise=row)
    table = _table(model, name)
    for index, other in enumerate(inputs if table else ()):
        for value in _values(model, other)[:3]:
            rows = {s[:index] + s[index + 1 :]: r for s, r in table.items() if s[index] == value}
            yield Mechanism(inputs[:index] + inputs[index + 1 :], rows)


def _plainer_rows(model: Model, name: str, positive: bool) -> Iterator[Mechanism]:
    if name in model.latents and not model.reach[name]:
        return
    table = _table(model, name)
    for setting, row in table.items():
        for plain in _plain_rows(len(row), positive):
            if plain == row:
                break
            yield Mechanism(_mechanism(model, name).inputs, table | {setting: plain})


def _with(model: Model, name: str, mechanism: Mechanism) -> Model:
    if name in model.latents:
        return Model(model.domains, {**model.latents, name: mechanism.row(())}, model.mechanisms)
    return Model(model.domains, model.latents, {**model.mechanisms, name: mechanism})


def _compact(model: Model) -> Model:
    """The same model, with no idle latent, and each commonest row written once."""
    mechanisms = dict(model.mechanisms)
    for name, mechanism in model.mechanisms.items():
        if table := _table(model, name):
            usual = Counter(table.values()).most_common(1)[0][0]
            rows = {setting: row for setting, row in table.items() if row != usual}
            mechanisms[name] = Mechanism(mechanism.inputs, rows, usual)
    latents = {name: row for name, row in model.latents.items() if model.reach[name]}
    return Model(model.domains, latents, mechanisms)
