"""What to do about a cell that is not identifiable: ask another question, or recruit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from math import prod
from typing import cast

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.adjusting import Adjustment
from posverify.decide.choice import Choices
from posverify.decide.counterfactual import CounterfactualDecider
from posverify.decide.effect import Effect, Remedy
from posverify.decide.instead import Nearby, Neighbours
from posverify.decide.needs import fewest_needs
from posverify.decide.routes import Route
from posverify.decide.violations import Violations
from posverify.decide.weighted import WeightedRoute, arm_of
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.counterfactual import query_of
from posverify.language.query import Query, values_of
from posverify.language.terms import Fixed
from posverify.models.model import Model
from posverify.models.table import Table

_MOST_FORMULAS = 3


class Remedies:
    """`kept` are treatments that no other question may change. With None, none is offered."""

    def __init__(
        self, graph: Graph, data: Table | Model, deadline: Deadline, kept: Collection[str] | None
    ) -> None:
        self.graph, self.data, self.deadline, self.kept = graph, data, deadline, kept
        self._choices: dict[tuple[str, ...], Choices] = {}

    def added(self, effects: Sequence[Effect], means_only: bool) -> list[Effect]:
        """The effects with their remedies, for as many as there is time."""
        arms: dict[object, list[Effect]] = {}
        for effect in effects:
            if effect.verdict == "not identifiable":
                arms.setdefault((effect.cell.do, effect.cell.given), []).append(effect)
        found: dict[Effect, Effect] = {}
        with suppress(OutOfTime):
            for arm in arms.values():
                self.deadline.check()
                remedy = self._recruits([effect.cell for effect in arm])
                found |= {effect: replace(effect, remedy=remedy) for effect in arm}
                nearby = self._nearby(arm[0]) if len(arms) <= limits.REMEDIED_ARMS else []
                for effect in arm if nearby else ():
                    own = nearby if means_only else [one.for_outcome(effect.cell) for one in nearby]
                    found[effect] = replace(effect, remedy=replace(remedy, instead=tuple(own)))
        return [found.get(effect, effect) for effect in effects]

    def _recruits(self, cells: Sequence[Query]) -> Remedy:
        with suppress(TooLarge):
            return Remedy(fewest_needs(self.graph, cells, self._routes(cells[0])), worked_out=True)
        return Remedy()

    def _routes(self, cell: Query) -> list[Route]:
        """The formulas that hold under strict positivity."""
        names = () if isinstance(self.data, Table) else self._ancestors(cell)
        if names not in self._choices:
            self._choices[names] = Choices(self.graph, self._support(cell), self.deadline)
        choice = self._choices[names][cell]
        return [*choice.adjustments, *choice.formulas]

    def _ancestors(self, cell: Query) -> tuple[str, ...]:
        return self.graph.sort(self.graph.ancestors(cell.variables))

    def _support(self, cell: Query) -> Table:
        return self.data if isinstance(self.data, Table) else self.population(self._ancestors(cell))

    def population(self, names: Sequence[str]) -> Table:
        if isinstance(self.data, Table):
            return self.data.select(names)
        if prod(len(self.data.domains[name]) for name in names) > limits.RECRUITING_ROWS:
            raise TooLarge("the network has too many cells to list")
        return Table.of(self.data.distribution(names))

    def _nearby(self, effect: Effect) -> list[Nearby]:
        large = isinstance(self.data, Table) and len(self.data.codes) > limits.REMEDIED_ROWS
        if large or self.kept is None or not effect.violations.gaps:
            return []
        neighbours = Neighbours(self.graph, self.data.domains, self, frozenset(self.kept))
        return neighbours.of(arm_of(effect.cell), effect.violations)

    def is_identified(self, query: Query) -> bool:
        """Whether every cell of the query has a formula."""
        if prod(len(self.data.domains[x.name]) for x in query.ranging) > limits.REMEDIED_CELLS:
            return False
        cells = list(query.cells(self.data.domains))
        if isinstance(self.data, Model) or type(query) is Query:
            decider = self._decider(query)
            return all(decider.identify(cell).verdict == "identified" for cell in cells)
        return not any(map(self._lacks_its_treated, cells)) and all(
            any(r.value(cell) is not None for r in self._weighted(cell)) for cell in cells
        )

    def violations(self, query: Query) -> Violations:
        """The strata that the first formula lacks at the query's first cell."""
        cell = next(query.cells(self.data.domains))
        if isinstance(self.data, Model):
            return self._decider(query).identify(cell).violations
        return next((route.read(cell).violations for route in self._weighted(cell)), Violations())

    def _decider(self, query: Query) -> CounterfactualDecider:
        decider = CounterfactualDecider(self.graph, query.ordinary, self.data, self.deadline)
        decider.by_cells = False
        return decider

    def _weighted(self, cell: Query) -> list[WeightedRoute]:
        return cast(list[WeightedRoute], self._routes(cell)[:_MOST_FORMULAS])

    def _lacks_its_treated(self, cell: Query) -> bool:
        """A quick refusal: someone whom the question is about is in every adjustment's gap."""
        had = values_of(x for x in cell.given if x.name in cell.treatments and type(x) is Fixed)
        plain = query_of(cell.outcome, cell.do, [x for x in cell.given if x.name not in had])
        if not had or type(plain) is not Query:
            return False
        table, routes = self._support(cell), self._routes(plain)
        gaps = [route.read(plain).violations.gaps for route in routes if type(route) is Adjustment]
        people = table.where(table.matching(had))
        return bool(gaps) and all(own and own[0].holds(people).any() for own in gaps)
