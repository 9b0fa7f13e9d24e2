"""Verdicts on counterfactual queries, from the ordinary ones on the larger graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import Any

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.choice import Choices, first_defined
from posverify.decide.effect import Effect, Shown, undefined
from posverify.decide.on_network import NetworkDecider
from posverify.decide.on_table import LACKING, ROUNDING, TableDecider, covering
from posverify.decide.routes import ClosedForm
from posverify.decide.violations import Setting, tidy
from posverify.decide.weighted import (
    arm_of,
    weighted_formulas,
)
from posverify.derive.reduce import without_values
from posverify.derive.weighted import in_users_terms
from posverify.errors import InputError, TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.counterfactual import query_of
from posverify.language.expressions import number
from posverify.language.query import Domains, Query
from posverify.language.split import Split, split
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.models.regimes import merged, split_network, split_table
from posverify.models.strata import Gap
from posverify.models.table import Table
from posverify.witness.assemble import Models
from posverify.witness.fitting import RowModels

_MOST_TERMS_REFUTED, _MOST_PAIRS = 8, 3


@dataclass(eq=False)
class _Term:
    """An ordinary effect in the larger graph, with its weight. It is judged when first needed."""

    weight: Fraction
    cell: Query
    compiled: Split
    decider: TableDecider | NetworkDecider

    @cached_property
    def effect(self) -> Effect:
        return self.decider.identify(self.cell)


class CounterfactualDecider:
    """Takes any cell, and hands an ordinary one to the ordinary decider for its treatments."""

    by_cells = True

    def __init__(
        self,
        graph: Graph,
        query: Query,
        data: Table | Model,
        deadline: Deadline,
        impossible: Sequence[Setting] = (),
    ) -> None:
        self.graph, self.query, self.data = graph, query, data
        self.deadline, self.impossible = deadline, impossible
        self._deciders: dict[object, Any] = {}
        self._terms: dict[Query, list[_Term]] = {}
        self._plain = self._ordinary(query.ordinary)

    @property
    def domains(self) -> Domains:
        return self.data.domains

    def require_possible(self) -> None:
        self._plain.require_possible()

    @property
    def has_no_model(self) -> bool:
        return bool(self._plain.has_no_model)

    def _ordinary(self, query: Query, compiled: Split | None = None) -> Any:
        graph, data = compiled.graph if compiled else self.graph, self.data
        if (key := (graph, general := without_values(query))) not in self._deciders:
            if isinstance(data, Model):
                network = split_network(data, compiled) if compiled else data
                self._deciders[key] = NetworkDecider(network, general, self.deadline)
            else:
                table = split_table(data, compiled) if compiled else data
                own = TableDecider(graph, general, table, self.deadline, (), self.impossible)
                self._deciders[key] = own
        self._deciders[key].by_cells = self.by_cells
        return self._deciders[key]

    def identify(self, cell: Query) -> Effect:
        if type(cell) is Query:
            found: Effect = self._ordinary(cell).identify(cell)
            return found
        effect = Effect(cell, "unknown")
        try:
            if isinstance(self.data, Table):
                effect = self._by_formulas(cell)
            with suppress(TooLarge):
                effect = self._term_by_term(effect) if effect.verdict == "unknown" else effect
        except OutOfTime as error:
            return replace(effect, reason=str(error))
        return effect

    @cached_property
    def _choices(self) -> Choices:
        assert isinstance(self.data, Table)
        return Choices(self.graph, self.data, self.deadline)

    def _by_formulas(self, cell: Query) -> Effect:
        choice = self._choices[cell]
        if choice.consistency.has_impossible_conditions:
            return undefined(cell)
        if found := first_defined(choice, cell):
            effect = choice.effect(cell, *found)
            return effect.identified(effect.bounds[0])
        return choice.effect(cell, *choice.fallbacks(cell)[0])

    def _judged(self, event: Query) -> list[_Term]:
        """The terms of a cell that has no conditions."""
        if event not in self._terms:
            compiled = split(self.graph, event)
            if compiled.twins and isinstance(self.data, Model):
                raise TooLarge("a network has no second world")
            cases = compiled.cases(self.domains, limits.JUDGED_RULE_TERMS)
            decider = self._ordinary(compiled.joint, compiled)
            self._terms[event] = [
                _Term(weight, compiled.joint.at(at), compiled, decider) for weight, at in cases
            ]
        return self._terms[event]

    def _sides(self, cell: Query) -> list[list[_Term]]:
        events = [cell.outcome + cell.given, cell.given][: 1 + bool(cell.given)]
        return [self._judged(query_of(event, cell.do)) for event in events]

    def _term_by_term(self, effect: Effect) -> Effect:
        sides, data = self._sides(effect.cell), self.data
        if isinstance(data, Model):
            return _summed_on_network(effect, sides, data)
        if len(sides[0]) * len(data.codes) > limits.JUDGED_RULE_ROWS:
            return effect
        cell, (top, *conditions) = effect.cell, map(_total, sides)
        if conditions == [t.ZERO]:
            return undefined(cell)
        if top is t.ZERO and all(map(_has_a_chance, sides[1:])):
            formula: t.Formula = top
        elif top and all(conditions):
            formula = t.Quotient(top, *filter(None, conditions)) if conditions else top
        else:
            return effect
        route = ClosedForm(data, self.deadline, "term by term", formula)
        reading, (least, most) = route.read(cell), self._choices[cell].consistency.read(cell).bounds
        reads_more = any(len(term.cell.outcome) > len(cell.outcome) for term in sides[0])
        # The terms' chances of what rules and conditions read agree only on a model's support.
        if reads_more and self.has_no_model:
            return effect
        if not (reading.defined and least - ROUNDING <= reading.low <= most + ROUNDING):
            return effect
        summed = Effect(cell, "unknown", formula=formula, route=route.name, source=route)
        return summed.identified(tidy(reading.low))

    def refute(self, effect: Effect) -> Effect:
        cell = effect.cell
        if type(cell) is Query:
            found: Effect = self._ordinary(cell).refute(effect)
            return found
        obstacle = weighted_formulas(self.graph, arm_of(cell))[1]
        cause = obstacle.reason if obstacle else LACKING
        if pair := next(self.other_pairs(effect), None):
            exact = self._shown != "covers the rows"
            return effect.refuted(pair, self._shown, cause if exact else covering(cause))
        with suppress(TooLarge):
            # The search for a pair may have settled a term.
            if (again := self._term_by_term(effect)).verdict != "unknown":
                return again
        return replace(effect, reason=f"no formula was found, and no pair of models: {cause}")

    @property
    def _shown(self) -> Shown:
        if isinstance(self.data, Model):
            return "same distribution"
        return "covers the rows" if self.has_no_model else "same support"

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        if type(effect.cell) is Query:
            yield from self._ordinary(effect.cell).other_pairs(effect)
            return
        empty = [*effect.violations.gaps, *map(Gap.everywhere, self.impossible)]
        for models, fitting in self._candidates(effect):
            try:
                first, second = (model.effect(effect.cell) for model in models)
            except TooLarge:
                raise
            except InputError:  # The models do not say how a variable's two worlds are joined.
                continue
            pair = Pair(self.graph, effect.cell, models, (first, second))
            gaps = empty * isinstance(self.data, Table)
            if first != second and (fitting or pair.fits(self.data, self._shown, gaps)):
                yield pair

    @cached_property
    def _fit(self) -> RowModels:
        assert isinstance(self.data, Table)
        return RowModels(self.graph, self.data, self.query.treatments, self.deadline)

    def _candidates(self, effect: Effect) -> Iterator[tuple[Models, bool]]:
        """Pairs that might disagree on the effect, and whether each is known to fit the data."""
        with suppress(TooLarge):
            for side in self._sides(effect.cell):
                unknown = (term for term in side if term.effect.verdict == "unknown")
                for term in islice(unknown, _MOST_TERMS_REFUTED):
                    yield from self._pairs_for(term)
        if isinstance(self.data, Table) and effect.violations.gaps:
            with suppress(TooLarge):
                yield from ((models, False) for models in self._fit.apart_in_unreached_rows)

    def _pairs_for(self, term: _Term) -> Iterator[tuple[Models, bool]]:
        if not (refuted := term.decider.refute(term.effect)).certificate:
            term.effect = refuted
            return
        fitting = term.compiled.graph is self.graph and refuted.shown != "covers the rows"
        others = islice(term.decider.other_pairs(refuted), _MOST_PAIRS)
        for pair in chain([refuted.certificate], others):
            first, second = (merged(model, term.compiled.origin) for model in pair.models)
            yield (first, second), fitting


def _summed_on_network(effect: Effect, sides: Sequence[Sequence[_Term]], model: Model) -> Effect:
    cell, terms = effect.cell, [term.effect for side in sides for term in side]
    ends = [[sum(x.weight * x.effect.bounds[n] for x in side) for n in (0, 1)] for side in sides]
    (low, high), (least, most) = ends[0], ends[1] if cell.given else (1.0, 1.0)
    top, *conditions = map(_total, sides)
    if all(conditions) and not most:
        return undefined(cell)
    if top and (all(conditions) or (not high and least)):
        formula = t.Quotient(top, bottom) if (bottom := next(iter(conditions), None)) else top
        summed = Effect(cell, "unknown", formula=formula, route="term by term")
        # A term whose free rows cancel out says so, since its formula is undefined there.
        reason = next((x.reason for x in terms if x.reason and x.verdict == "identified"), None)
        return summed.identified(tidy(min(1.0, low / least)), reason)
    bounds = low / min(1.0, most) if most else 0.0, min(1.0, high / least if least else 1.0)
    lacking = next((x.effect.violations for x in sides[0] if x.effect.violations.gaps), None)
    if lacking and all(name in model.domains for gap in lacking.gaps for name in gap.scope):
        effect = replace(effect, violations=lacking)
    return replace(effect, bounds=(tidy(bounds[0]), tidy(bounds[1])))


def _has_a_chance(terms: Sequence[_Term]) -> bool:
    return any(term.effect.bounds[0] for term in terms)


def _total(terms: Sequence[_Term]) -> t.Formula | None:
    """The formula of a weighted sum, in the user's variables, if each term has one."""
    parts = []
    for term in terms:
        effect = term.effect
        if effect.verdict != "identified" or effect.formula is None:
            return None
        # A term of 0 may condition on two copies that differ, which would read as nonsense.
        if not effect.source or effect.source.read(term.cell).positive:
            (formula,) = in_users_terms([effect.formula], term.compiled)
            parts.append(formula if term.weight == 1 else t.Product([number(term.weight), formula]))
    return t.add(parts)
