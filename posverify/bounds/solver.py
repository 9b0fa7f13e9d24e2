"""The programs for a table or a network: their variables, and the latents of their models."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache

import numpy as np
from flint import fmpq

from posverify import limits
from posverify.bounds.absorb import absorbed, restored
from posverify.bounds.diagram import Event
from posverify.bounds.ends import Ends, Programs, ProvedEnd
from posverify.bounds.expansion import combined
from posverify.bounds.fit import FittedTable, any_mixture, fitted
from posverify.bounds.objective import Objective, objective_of_cell
from posverify.bounds.program import ALWAYS, Mixture
from posverify.bounds.realize import Unwritten, fraction, realize, rows_in
from posverify.bounds.responses import District, Known, Responses, defiers_of
from posverify.bounds.simplex import ONE, Infeasible
from posverify.deadline import Deadline, OutOfTime
from posverify.errors import InputError, TooLarge
from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.language.split import split
from posverify.models.mechanism import Mechanism
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.pair import Pair
from posverify.models.table import Table
from posverify.remembering import remembered

_ONLY_MEANS = (
    "they use only the outcome's means, and an instrument or monotone edges can show more; for "
    "sharp bounds and a verdict, cut the outcome with --bin"
)


@dataclass(eq=False)
class Solver:
    graph: Graph
    #: Each district has one latent here, which allows more models than the graph may.
    outer: Programs
    #: Programs whose models are the graph's. None if no such model was found to give the data.
    inner: Programs | None
    #: The mechanisms of the variables that the programs leave out.
    rest: Mapping[str, Mechanism] = field(default_factory=dict)
    #: Why no end can be closed, where the user can change that.
    obstacle: str | None = None
    #: The cells of the query. A model knows their effects before it is written out.
    cells: Set[Query] = frozenset()
    _rows_left: int = limits.ALL_END_MODEL_ROWS

    @remembered
    def objective(self, cell: Query) -> Objective:
        return objective_of_cell(cell, self.graph, self.outer.fitted.known.responses.domains)

    def expect(self, cells: Iterable[Query]) -> None:
        """Let one program serve all these cells."""
        for cell in cells:
            with suppress(TooLarge, OutOfTime):
                self.outer.search.expected.update(*self.outer.ratio(self.objective(cell)))
        self.outer.search.expected.discard(ALWAYS)

    @remembered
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
        end = self.outer.greatest(sign, objective, self.inner is self.outer)
        if self.inner and self.inner is not self.outer:
            with suppress(TooLarge):
                inner = self.inner.greatest(sign, objective, True)
                return replace(end, reached=inner.reached, point=inner.point)
        return end

    def pair(self, ends: Ends, cells: Sequence[Query]) -> Pair | None:
        """The models at the two ends, stated for the first of the cells on which they differ."""
        if not cells:
            return None
        larger = (split(self.graph, cell) for cell in cells if type(cell) is not Query)
        twins = frozenset(own.origin[twin] for own in larger for twin in own.twins)
        low, high = ends.low, ends.high
        assert low.point and high.point and low.reached is not None and high.reached is not None
        first, second = (self._model(twins, *own.items()) for own in (low.point, high.point))
        if ends.objective == self.objective(cells[0]):
            effects = fraction(-low.reached), fraction(high.reached)
            return Pair(self.graph, cells[0], (first, second), effects)
        for cell in cells:
            if (one := first.effect(cell)) != (other := second.effect(cell)):
                return Pair(self.graph, cell, (first, second), (one, other))
        return None

    @remembered
    def _model(self, twins: frozenset[str], *mixtures: tuple[District, Mixture]) -> Model:
        point, inner = dict(mixtures), self.inner
        assert inner
        if (rows := rows_in(point, twins)) > min(limits.END_MODEL_ROWS, self._rows_left):
            raise TooLarge("the models at the ends would have too many rows")
        self._rows_left -= rows
        known = inner.fitted.known

        def write() -> Model:
            parts = realize(point, known.responses, self.rest, twins)
            return restored(parts, inner.absorbed, known)

        @cache
        def effect(cell: Query) -> Fraction | None:
            if cell not in self.cells:
                raise TooLarge("the programs were not made for this cell")
            value = inner.value(self.objective(cell), point)
            return None if value is None else fraction(value)

        return Unwritten(known.responses.domains, write, effect)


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
    return Solver(graph, programs, programs, model.mechanisms)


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
    drawn: Graph,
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
    graph, first = (drawn, {}) if monotone else absorbed(drawn, query.treatments)
    is_exact = all(map(graph.may_confound, graph.districts()))
    deadline = deadline if is_exact else brief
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
        return Solver(drawn, Programs(fit, first, brief), None)
    around = graph.with_parents(graph.district(query.outcomes))
    ranked = sum(child in query.outcomes for _, child in monotone) > 1
    if table.has_only_means and (ranked or around != graph.with_parents(query.outcomes)):
        return Solver(drawn, outer, None, obstacle=_ONLY_MEANS)
    with suppress(TooLarge):
        if not is_exact and (inner := fit_of(responses, _cliques(graph, query))).fit is None:
            return Solver(drawn, outer, Programs(inner, first, deadline))
    return Solver(drawn, outer, outer if is_exact else None)


def _cliques(graph: Graph, query: Query) -> list[District]:
    """The variables in groups that one latent may feed, the treatments' groups first."""
    asked, left, groups = set(query.variables), set(graph.nodes), []
    for clique in sorted(graph.confounders, key=lambda c: (-len(asked.intersection(c)), -len(c))):
        if len(group := graph.sort(left.intersection(clique))) > 1:
            groups.append(group)
            left.difference_update(group)
    return groups + [(name,) for name in graph.sort(left)]
