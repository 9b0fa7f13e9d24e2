"""Verdicts on counterfactual queries, from the ordinary ones on the larger graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from typing import Any

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect, Shown, undefined
from posverify.decide.on_network import NetworkDecider
from posverify.decide.on_table import TableDecider
from posverify.decide.routes import ClosedForm, Reading
from posverify.decide.violations import Setting, tidy
from posverify.decide.weighted import (
    WeightedRoute,
    arm_of,
    as_followed,
    routes_for,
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
from posverify.witness.assemble import Models, certify
from posverify.witness.fitting import Fit

_MOST_TERMS_REFUTED, _MOST_PAIRS = 8, 3

#: A weight, an ordinary effect in the larger graph, that graph, and who judged the effect.
_Term = tuple[Fraction, Effect, Split, Any]


class CounterfactualDecider:
    """Takes any cell, and hands an ordinary one to the ordinary decider for its treatments."""

    named = ()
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
        self._routes: dict[Query, list[WeightedRoute]] = {}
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
                effect = self._by_formulas(cell, self.data)
            with suppress(TooLarge):
                effect = self._term_by_term(effect) if effect.verdict == "unknown" else effect
        except OutOfTime as error:
            return replace(effect, reason=str(error))
        return effect

    def _by_formulas(self, cell: Query, table: Table) -> Effect:
        if (arm := arm_of(cell)) not in self._routes:
            followed = WeightedRoute(table, self.deadline, as_followed(split(self.graph, arm)))
            self._routes[arm] = [*routes_for(self.graph, cell, table, self.deadline), followed]
        *routes, followed = self._routes[arm]
        if followed.condition_chance == 0:
            return undefined(cell)
        readings: list[tuple[WeightedRoute, Reading]] = []
        for route in (*routes, followed):
            readings.append((route, route.read(cell)))
            if readings[-1][1].defined:
                break
        else:
            adjusting = readings[0][0].name == "adjustment"
            readings = readings[: 1 if adjusting else max(1, len(routes))]
            readings.sort(key=lambda found: round(found[1].low - found[1].high, 12))
        route, reading = readings[-1]
        low, high = reading.bounds
        if route.name != "adjustment":
            # A sample can carry any other formula past the bounds that every model obeys.
            least, most = followed.read(cell).bounds
            low, high = (min(max(end, least), most) for end in (low, high))
        return Effect(
            cell,
            "identified" if reading.defined else "unknown",
            (tidy(low), tidy(high)),
            tidy(low) if reading.defined else None,
            route.formula(cell),
            route.name,
            route.weighted.adjustment,
            violations=reading.violations,
            source=route,
        )

    def _judged(self, event: Query) -> list[_Term]:
        """The terms of a cell that has no conditions."""
        if event not in self._terms:
            compiled, terms = split(self.graph, event), []
            if compiled.twins and isinstance(self.data, Model):
                raise TooLarge("a network has no second world")
            for weight, at in compiled.cases(self.domains, limits.JUDGED_RULE_TERMS):
                decider = self._ordinary(compiled.joint, compiled)
                terms.append((weight, decider.identify(compiled.joint.at(at)), compiled, decider))
            self._terms[event] = terms
        return self._terms[event]

    def _sides(self, cell: Query) -> list[list[_Term]]:
        events = [cell.outcome + cell.given, cell.given][: 1 + bool(cell.given)]
        return [self._judged(query_of(event, cell.do)) for event in events]

    def _term_by_term(self, effect: Effect) -> Effect:
        cell, sides = effect.cell, self._sides(effect.cell)
        formulas = [_total(side) for side in sides]
        ends = [[sum(w * e.bounds[n] for w, e, _, _ in side) for n in (0, 1)] for side in sides]
        (low, high), (least, most) = ends[0], ends[1] if cell.given else (1.0, 1.0)
        if cell.given and formulas[1] and not most:
            return undefined(cell)
        if all(formulas) or (formulas[0] and not high and least):
            top, *bottom = filter(None, formulas)
            formula = t.Quotient(top, *bottom) if bottom else top
            value, route = tidy(min(1.0, low / least)), None
            if isinstance(self.data, Table):
                route = ClosedForm(self.data, self.deadline, formula, "term by term")
                ends_allowed = self._routes[arm_of(cell)][-1].read(cell).bounds
                if not ends_allowed[0] - 1e-6 <= value <= ends_allowed[1] + 1e-6:
                    return effect
            return Effect(
                cell, "identified", (value, value), value, formula, "term by term", source=route
            )
        if isinstance(self.data, Table):
            return effect
        bounds = (
            tidy(low / min(1.0, most) if most else 0.0),
            tidy(min(1.0, high / least if least else 1.0)),
        )
        lacking = next((e.violations for _, e, _, _ in sides[0] if e.violations.gaps), None)
        unsplit = lacking and all(n in self.domains for gap in lacking.gaps for n in gap.scope)
        return replace(
            effect, bounds=bounds, violations=lacking if lacking and unsplit else effect.violations
        )

    def refute(self, effect: Effect) -> Effect:
        cell = effect.cell
        if type(cell) is Query:
            found: Effect = self._ordinary(cell).refute(effect)
            return found
        obstacle = weighted_formulas(self.graph, arm_of(cell))[1]
        cause = obstacle.reason if obstacle else "the effect rests on cells that the data lack"
        if pair := next(self.other_pairs(effect), None):
            if self._shown == "covers the rows":
                cause += (
                    "; no model of the graph has exactly this support, so in the pair every row "
                    "seen is possible and the violating strata stay empty"
                )
            refuted = replace(effect, verdict="not identifiable", reason=cause)
            return replace(refuted, certificate=pair, shown=self._shown)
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
        for models in self._candidates(effect):
            try:
                pair = certify(self.graph, effect.cell, models)
            except (TooLarge, OutOfTime):
                raise
            except InputError:  # The models do not say how a variable's two worlds are joined.
                continue
            if pair and pair.fits(self.data, self._shown, empty * isinstance(self.data, Table)):
                yield pair

    @cached_property
    def _fit(self) -> Fit:
        assert isinstance(self.data, Table)
        return Fit(self.graph, self.data, self.query.treatments, self.deadline)

    def _candidates(self, effect: Effect) -> Iterator[Models]:
        if isinstance(self.data, Table) and effect.violations.gaps:
            with suppress(TooLarge):
                yield from self._fit.apart_in_unreached_rows
        for side in self._sides(effect.cell):
            places = [n for n, term in enumerate(side) if term[1].verdict == "unknown"]
            for place in places[:_MOST_TERMS_REFUTED]:
                weight, term, compiled, decider = side[place]
                if not (term := decider.refute(term)).certificate:
                    side[place] = weight, term, compiled, decider
                    continue
                for pair in chain(
                    [term.certificate], islice(decider.other_pairs(term), _MOST_PAIRS)
                ):
                    first, second = (merged(model, compiled.origin) for model in pair.models)
                    yield first, second


def _total(terms: Sequence[_Term]) -> t.Formula | None:
    """The formula of a weighted sum, in the user's variables, if each term has one."""
    parts = []
    for weight, effect, compiled, _ in terms:
        if effect.verdict != "identified" or effect.formula is None:
            return None
        (formula,) = in_users_terms([effect.formula], compiled)
        if formula is not t.ZERO:
            parts.append(formula if weight == 1 else t.Product([number(weight), formula]))
    return t.add(parts)
