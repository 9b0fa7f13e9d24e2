"""What to do about a cell that is not identifiable: ask another question, or recruit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from math import prod

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.choice import Choice
from posverify.decide.counterfactual import CounterfactualDecider
from posverify.decide.effect import Effect, Remedy
from posverify.decide.instead import Nearby, Neighbours
from posverify.decide.needs import fewest_needs
from posverify.decide.routes import Route
from posverify.decide.violations import Violations
from posverify.decide.weighted import arm_of, routes_for
from posverify.derive.reduce import without_values
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.models.model import Model
from posverify.models.table import Table


class Remedies:
    """`kept` are treatments that no other question may change. With None, none is offered."""

    def __init__(
        self, graph: Graph, data: Table | Model, deadline: Deadline, kept: Collection[str] | None
    ) -> None:
        self.graph, self.data, self.deadline, self.kept = graph, data, deadline, kept
        self._choices: dict[Query, Choice] = {}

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
        if type(cell) is not Query:
            return list(routes_for(self.graph, cell, self._support(cell), self.deadline))
        if (query := without_values(cell)) not in self._choices:
            self._choices[query] = Choice(self.graph, query, self._support(cell), self.deadline)
        return [*self._choices[query].adjustments, *self._choices[query].formulas]

    def _support(self, cell: Query) -> Table:
        if isinstance(self.data, Table):
            return self.data
        return self._population(self.graph.sort(self.graph.ancestors(cell.variables)))

    def _population(self, names: Sequence[str]) -> Table:
        if isinstance(self.data, Table):
            return self.data.select(names)
        if prod(len(self.data.domains[name]) for name in names) > limits.RECRUITING_ROWS:
            raise TooLarge("the network has too many cells to list")
        return Table.of(self.data.distribution(names))

    def _nearby(self, effect: Effect) -> list[Nearby]:
        large = isinstance(self.data, Table) and len(self.data.codes) > limits.REMEDIED_ROWS
        if effect.violations.gaps and self.kept is not None and not large:
            parts = self.data.domains, self._population, self._lacking, frozenset(self.kept)
            return Neighbours(self.graph, *parts).of(arm_of(effect.cell), effect.violations)
        return []

    def _lacking(self, query: Query) -> Violations | None:
        """None if every cell of the query has a formula. Else the strata that one of them lacks."""
        if prod(len(self.data.domains[x.name]) for x in query.ranging) > limits.REMEDIED_CELLS:
            return Violations()
        decider = CounterfactualDecider(self.graph, query.ordinary, self.data, self.deadline)
        decider.by_cells = False
        for cell in query.cells(self.data.domains):
            if (effect := decider.identify(cell)).verdict != "identified":
                self.deadline.check()
                return effect.violations
        return None
