"""The programs for a table or a network: their variables, and the latents of their models."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

import numpy as np
from flint import fmpq

from posverify import limits
from posverify.bounds.absorb import absorbed, restored
from posverify.bounds.counterfactual import twins_of
from posverify.bounds.diagram import Event
from posverify.bounds.ends import Ends, Programs, ProvedEnd
from posverify.bounds.expansion import combined
from posverify.bounds.fit import FittedTable, any_mixture, fitted
from posverify.bounds.objective import Objective
from posverify.bounds.program import ALWAYS
from posverify.bounds.realize import Parts, Unwritten, fraction, realize, rows_in
from posverify.bounds.responses import District, Known, Responses, defiers_of
from posverify.bounds.simplex import ONE, Infeasible
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, TooLarge
from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.models.mechanism import Mechanism
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.pair import Pair
from posverify.models.table import Table

#: The objective of each cell of the query, and `None` for any other.
Objectives = Callable[[Query], Objective | None]


@dataclass(eq=False)
class Solver:
    #: Each district has one latent here, which allows more models than the graph may.
    outer: Programs
    #: Programs whose models are the graph's. None if no such model was found to give the data.
    inner: Programs | None
    #: The mechanisms of the variables that the programs leave out.
    rest: Mapping[str, Mechanism] = field(default_factory=dict)
    #: Why no end can be closed, where the user can change that.
    obstacle: str | None = None
    _models: dict[object, Model] = field(default_factory=dict)
    _rows_left: int = limits.ALL_END_MODEL_ROWS

    def ends(self, objective: Objective) -> Ends:
        _, bottom = self.outer.ratio(objective)
        low, high = (self._end(sign, objective) for sign in (-1, 1))
        possible = None
        if bottom.keys() != {ALWAYS} and low.limit is not None and -low.limit == high.limit:
            least = self.outer.search.limit(combined([(-ONE, bottom)]))
            possible = ProvedEnd(least.value, least.multipliers) if least.value < 0 else None
        elif bottom.keys() == {ALWAYS}:
            possible = ProvedEnd(-ONE)
        return Ends(self.outer, objective, low, high, possible)

    def _end(self, sign: int, objective: Objective) -> ProvedEnd:
        def greatest(programs: Programs) -> ProvedEnd:
            top, bottom = programs.ratio(objective)
            signed = combined([(sign * ONE, top)])
            return programs.greatest(signed, bottom, programs is self.inner)

        end = greatest(self.outer)
        if self.inner and self.inner is not self.outer:
            with suppress(TooLarge):
                inner = greatest(self.inner)
                return replace(end, reached=inner.reached, point=inner.point)
        return end

    def pair(
        self, graph: Graph, ends: Ends, cells: Sequence[Query], objective_of: Objectives
    ) -> Pair | None:
        """The models at the two ends, stated for the first of the cells on which they differ."""
        if not cells:
            return None
        twins = frozenset(name for cell in cells for name in twins_of(cell, graph))
        first, second = (self._model(end, twins, objective_of) for end in (ends.low, ends.high))
        if ends.objective == objective_of(cells[0]):
            assert ends.low.reached is not None and ends.high.reached is not None
            effects = fraction(-ends.low.reached), fraction(ends.high.reached)
            return Pair(graph, cells[0], (first, second), effects)
        pairs = (
            Pair(graph, c, (first, second), (first.effect(c), second.effect(c))) for c in cells
        )
        return next((pair for pair in pairs if pair.effects[0] != pair.effects[1]), None)

    def _model(self, end: ProvedEnd, twins: frozenset[str], objective_of: Objectives) -> Model:
        point, inner = end.point, self.inner
        assert point and inner
        known = inner.fitted.known

        def parts() -> Parts:
            own = realize(point, known.responses, self.rest, twins)
            return restored(own, inner.absorbed, known) if inner.absorbed else own

        @cache
        def effect(cell: Query) -> Fraction | None:
            with suppress(TooLarge, OutOfTime):
                if objective := objective_of(cell):
                    value = inner.value(objective, point)
                    return None if value is None else fraction(value)
            raise LookupError

        if (key := (twins, *point.values())) not in self._models:
            if (rows := rows_in(point, twins)) > min(limits.END_MODEL_ROWS, self._rows_left):
                raise TooLarge("the models at the ends would have too many rows")
            self._rows_left -= rows
            self._models[key] = Unwritten(known.responses.domains, parts, effect)
        return self._models[key]


def on_network(model: Model, query: Query, monotone: Sequence[Edge], deadline: Deadline) -> Solver:
    """A network fixes the rows that its own observations reach, and leaves the others free."""
    graph, domains = model.graph, model.domains
    order = _depth_first(graph, [*query.variables, *(name for edge in monotone for name in edge)])
    responses = Responses(graph, domains, order)
    network = Network.of(model, {name: graph.parents[name] for name in order}, deadline)
    if sum(table.size for table in network.tables.values()) > limits.PROGRAM_CHANCES:
        raise TooLarge("the network has too many rows for the linear programs")
    chances: dict[District, dict[Event, fmpq]] = {}
    for name in order:
        parents, table, scale = graph.parents[name], network.tables[name], network.scale(name)
        reached = network.possible(network.ancestors(parents), parents, {})
        chances[name,] = {
            frozenset([(responses.number(name, setting), value)]): fmpq(weight, scale)
            for setting in map(tuple, np.argwhere(reached).tolist())
            for value, weight in enumerate(table[setting].tolist())
        }
    known = Known(responses, chances, defiers_of(responses, chances, monotone), {})
    try:
        base = {district: any_mixture(known, district, deadline) for district in chances}
    except Infeasible:
        raise InputError("the network's own rows contradict monotone") from None
    programs = Programs(FittedTable(known, base, {}), {}, deadline)
    return Solver(programs, programs, model.mechanisms)


def _depth_first(graph: Graph, names: Sequence[str]) -> list[str]:
    """These variables and their ancestors, each soon before a child, so few values are held."""
    order: dict[str, None] = {}
    waiting = list(graph.sort(set(names)))
    while waiting:
        if left := [parent for parent in graph.parents[waiting[-1]] if parent not in order]:
            waiting += graph.sort(left)
        else:
            order[waiting.pop()] = None
    return list(order)


def on_table(
    graph: Graph,
    query: Query,
    table: Table,
    monotone: Sequence[Edge],
    impossible: Sequence[Mapping[str, str]],
    deadline: Deadline,
    brief: Deadline,
) -> Solver:
    """All the variables are used if they fit, since even an effect's descendants can narrow it.

    The `brief` deadline holds where the two ends are unlikely to be closed.
    """
    # Monotonicity speaks of a response with all the latents held fixed, so they must stay.
    graph, first = (graph, {}) if monotone else absorbed(graph, query.treatments)
    if not all(map(graph.may_confound, graph.districts())):
        deadline = brief
    ancestors = graph.ancestors([*query.variables, *(name for edge in monotone for name in edge)])
    # With the covariates first, the chances of their strata are known outright.
    later = graph.descendants(query.treatments)
    order = sorted(graph.order, key=lambda name: (name not in ancestors, name in later))

    def fit_of(responses: Responses, districts: Sequence[District]) -> FittedTable:
        own = table.select(responses.order)
        try:
            known = Known.of(responses, districts, own, monotone, deadline)
            return fitted(known, own, impossible, deadline)
        except Infeasible:
            raise TooLarge("the declared cells and the monotone edges allow no model") from None

    try:
        responses = Responses(graph, table.domains, order)
        outer = Programs(fit_of(responses, graph.districts()), first, deadline)
    except TooLarge:
        if len(ancestors) == len(order):
            raise
        responses = Responses(graph.subgraph(ancestors), table.domains, order[: len(ancestors)])
        fit = fit_of(responses, graph.districts(ancestors))
        return Solver(Programs(fit, first, brief), None)
    outcomes = query.outcomes
    if table.person and graph.with_parents(graph.district(outcomes)) != graph.with_parents(
        outcomes
    ):
        obstacle = (
            "they use only the outcome's means, and an instrument can show more; for sharp bounds "
            "and a verdict, cut the outcome with --bin"
        )
        return Solver(outer, None, obstacle=obstacle)
    if all(map(graph.may_confound, graph.districts())):
        return Solver(outer, outer)
    with suppress(TooLarge):
        inner = fit_of(responses, _cliques(graph, query))
        if inner.fit is None:
            return Solver(outer, Programs(inner, first, deadline))
    return Solver(outer, None)


def _cliques(graph: Graph, query: Query) -> list[District]:
    """The variables in groups that one latent may feed, the treatments' groups first."""
    asked, left, groups = set(query.variables), set(graph.nodes), []
    for clique in sorted(graph.confounders, key=lambda c: (-len(asked.intersection(c)), -len(c))):
        if len(group := graph.sort(left.intersection(clique))) > 1:
            groups.append(group)
            left.difference_update(group)
    return groups + [(name,) for name in graph.sort(left)]
