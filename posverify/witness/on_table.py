"""Pairs of models for a table: with exactly its support, or else covering its rows.

`BUILDERS`, at the end, lists the ways to find one. Each proposes models, for the kernel to check.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import Literal, NamedTuple

from posverify import limits
from posverify.deadline import Deadline
from posverify.derive.reduce import acting_nodes
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.models.mechanism import always
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.models.strata import Gap
from posverify.models.table import Table
from posverify.remembering import remembered
from posverify.witness import fitting
from posverify.witness.assemble import Models
from posverify.witness.demands import is_closed
from posverify.witness.patterns import Cells, decide_pattern
from posverify.witness.positive import positive_models
from posverify.witness.search import ROUNDS, ModelSearch, NoModel
from posverify.witness.slices import pairs_in_slices

#: Past this many entries in all mechanisms, or settings of confounded covariates, listing only the
#: rows seen is tried before the solver.
_MANY_ENTRIES, _MANY_SETTINGS = 20_000, 27
#: Past this many settings of the treatments, one pair for all is tried before one for each.
_MANY_LEVELS = 32
#: Rows times columns, past which a table is large for the kernel.
_MANY_CODES = 5000
_COVERING_ROUNDS = 9


class Request(NamedTuple):
    """The pair that is wanted for one cell of a query."""

    cell: Query
    gaps: Sequence[Gap]
    #: With exactly the table's support. Otherwise its rows must be possible and the gaps empty.
    exact: bool
    #: Cells of c-factors on which the effect rests, and that may or may not be zero.
    doubtful: Iterable[Cells] = ()


@dataclass(frozen=True, eq=False)
class TablePairs:
    graph: Graph
    table: Table
    deadline: Deadline
    #: The treatment levels that no formula has settled.
    open_levels: set[object] = field(default_factory=set)
    #: Models that many cells share, once they are known to agree with each other and the table.
    _accepted: dict[tuple[int, bool], Models] = field(default_factory=dict)

    @cached_property
    def search(self) -> ModelSearch | NoModel | TooLarge:
        try:
            return ModelSearch(self.graph, self.table.domains, self.table, self.deadline)
        except (NoModel, TooLarge) as failure:
            return failure

    @cached_property
    def is_full(self) -> bool:
        return len(self.table.codes) == self.table_size(self.graph.nodes)

    def table_size(self, names: Sequence[str]) -> int:
        return prod(len(self.table.domains[name]) for name in names)

    @remembered
    def fit(self, treatments: tuple[str, ...]) -> fitting.RowModels:
        return fitting.RowModels(self.graph, self.table, treatments, self.deadline)

    @cached_property
    def cannot_be_produced(self) -> bool:
        """Whether it is proved that no model of the graph has the table's support."""
        if self.is_full or self.fit(()).is_exact:
            return False
        if not is_closed(self.graph, self.table, self.deadline):
            return True
        return isinstance(self.search, NoModel) and self.search.proved

    def sign_of(self, cell: Cells) -> Literal["zero", "positive"] | None:
        """What the solver proves of one cell of a c-factor, in all models with the support."""
        for demand in self.search.demands if isinstance(self.search, ModelSearch) else ():
            if cell.members[0] in demand.parents:
                if not decide_pattern(replace(demand, doubtful=[cell]), self.deadline):
                    return "zero"
                never = replace(demand, impossible=[*demand.impossible, cell])
                if not decide_pattern(never, self.deadline):
                    return "positive"
        return None

    @property
    def why_no_exact_pair(self) -> str:
        if isinstance(self.search, NoModel):
            return "no formula was found, and no model with this support, though one may exist"
        return "no formula was found, and no pair of models with this support"

    def exact(self, cell: Query, gaps: Sequence[Gap], doubtful: Iterable[Cells]) -> Iterator[Pair]:
        """Pairs whose distribution has exactly the table's support."""
        yield from self._pairs(Request(cell, gaps, True, doubtful))
        if isinstance(self.search, TooLarge):
            raise self.search

    def covering(self, cell: Query, gaps: Sequence[Gap]) -> Iterator[Pair]:
        """Pairs in which every row of the table is possible, and the gaps stay empty."""
        return self._pairs(Request(cell, gaps, False))

    def _pairs(self, request: Request) -> Iterator[Pair]:
        cell, gaps, exact, _ = request
        shown = "same support" if exact else "covers the rows"
        for builder in BUILDERS:
            with suppress(NoModel, TooLarge):
                for models in builder(self, request):
                    self.deadline.check()
                    first, second = (model.effect(cell) for model in models)
                    if first == second:
                        continue
                    pair = Pair(self.graph, cell, models, (first, second))
                    if (key := (id(models), exact)) in self._accepted:
                        if exact or _keeps_empty(models[0], gaps, reused=True):
                            yield pair
                    elif builder in _SURE and self.table.codes.size > _MANY_CODES:
                        yield pair
                    elif pair.fits(self.table, shown, () if exact else gaps):
                        self._accepted[key] = models
                        yield pair


def _keeps_empty(model: Model, gaps: Sequence[Gap], reused: bool = False) -> bool:
    """A model that is `reused` for many cells lists its possible strata once, if they are few."""
    return all(
        model.marginal(gap.scope).keys().isdisjoint(gap.cells)
        if reused and prod(len(model.domains[name]) for name in gap.scope) <= fitting.MOST_SETTINGS
        else not model.can_reach(gap.scope, gap.cells)
        for gap in gaps
    )


def _from_a_hedge(pairs: TablePairs, request: Request) -> Iterator[Models]:
    """Where no cell must be empty, strictly positive models serve."""
    if pairs.is_full if request.exact else not request.gaps:
        yield from positive_models(pairs.graph, request.cell, pairs.table.domains, pairs.deadline)


def _in_every_unreached_row(pairs: TablePairs, request: Request) -> Iterator[Models]:
    """One pair for all the treatment levels, where they are too many to have one each."""
    fit, levels = pairs.fit(request.cell.treatments), pairs.table_size(request.cell.treatments)
    if levels > _MANY_LEVELS and len(pairs.open_levels) > 1 and fit.is_exact == request.exact:
        yield from fit.apart_in_unreached_rows


def _with_forbidden_strata(pairs: TablePairs, request: Request) -> Iterator[Models]:
    """Uniform models in which only the gaps are impossible. These are the smallest to store."""
    cell, gaps, exact, _ = request
    if not exact and (base := fitting.forbidding(pairs.graph, pairs.table, gaps, pairs.deadline)):
        yield from pairs_in_slices(pairs.graph, base, pairs.table, cell, gaps)


def _from_the_rows_seen(pairs: TablePairs, request: Request) -> Iterator[Models]:
    """Models that list the table's own rows, which cost little however many columns there are."""
    (cell, gaps, exact, _), graph, table = request, pairs.graph, pairs.table
    fit, too_wide = pairs.fit(cell.treatments), _largest_slice(pairs, cell) > limits.NETWORK_ENTRIES
    if exact:
        sizes = {name: max(2, len(values)) for name, values in table.domains.items()}
        entries = sum(prod(map(sizes.__getitem__, graph.with_parents([v]))) for v in graph.nodes)
        large = any(len(table.marginal(group)) > _MANY_SETTINGS for group in fit.groups)
        # Models this large are worth sharing among the levels.
        if (too_wide or (large and table.codes.size > 10 * _MANY_CODES)) and fit.is_exact:
            yield from fit.apart_in_unreached_rows
        if (large or entries > _MANY_ENTRIES) and fit.is_exact and not too_wide:
            yield from pairs_in_slices(graph, fit.whole, table, cell, gaps)
    elif not too_wide and _keeps_empty(base := fit.model(_behind(graph, gaps), gaps), gaps):
        yield from pairs_in_slices(graph, base, table, cell, gaps)


def _largest_slice(pairs: TablePairs, cell: Query) -> int:
    """Entries of the largest mechanism, once all that the treatments cannot affect is held."""
    graph, treatments = pairs.graph, cell.treatments
    affected = graph.descendants(treatments, acting_nodes(graph, cell)).difference(treatments)
    families = (list(affected.intersection(graph.with_parents([name]))) for name in affected)
    return max(map(pairs.table_size, families), default=1)


def _by_solver(pairs: TablePairs, request: Request) -> Iterator[Models]:
    """A SAT solver chooses the zeros of the mechanisms, with latents of growing sizes."""
    (cell, _, exact, doubtful), graph, table = request, pairs.graph, pairs.table
    if exact and isinstance(pairs.search, ModelSearch):
        yield from pairs.search.pairs(cell, doubtful=list(doubtful))
    elif exact and isinstance(pairs.search, TooLarge):
        # Without the covariates that never vary, the mechanisms may be small enough.
        affected = graph.descendants(cell.treatments).union(cell.variables)
        kept = [n for n in graph.nodes if n in affected or len(table.marginal((n,))) > 1]
        if len(kept) < len(graph.nodes) and _largest_slice(pairs, cell) <= limits.PATTERN_LITERALS:
            yield from pairs_on_part(graph.subgraph(kept), table, cell, ROUNDS, pairs.deadline)


def _by_solver_with_few_zeros(pairs: TablePairs, request: Request) -> Iterator[Models]:
    """The same for a covering pair. The fewer zeros it must have, the likelier it is to exist."""
    (cell, gaps, exact, _), graph, table = request, pairs.graph, pairs.table
    if exact:
        return
    named = {name for gap in gaps for name in gap.scope}
    part = graph.subgraph(graph.ancestors([*named, *cell.variables]))
    for tight in dict.fromkeys([graph.sort(named), _behind(graph, gaps)]):
        with suppress(NoModel, TooLarge):
            search = ModelSearch(part, table.domains, table, pairs.deadline, tight)
            for models in search.pairs(cell, _COVERING_ROUNDS):
                yield models
                if not _keeps_empty(models[0], gaps):
                    break


def _behind(graph: Graph, gaps: Sequence[Gap]) -> tuple[str, ...]:
    """The variables whose zeros can keep these gaps empty."""
    return graph.sort(graph.ancestors(n for gap in gaps for n in gap.scope) or graph.nodes)


def pairs_on_part(
    part: Graph, table: Table, cell: Query, rounds: int, deadline: Deadline
) -> Iterator[Models]:
    """Candidates with the table's support, given that the variables outside `part` are constant."""
    rest = {name: always(value, table.domains[name]) for name, value in table.row(0).items()}
    return ModelSearch(part, table.domains, table, deadline).pairs(cell, rounds, rest=rest)


#: The ways to build a pair, cheapest first. One that does not apply to a request yields nothing.
BUILDERS: Sequence[Callable[[TablePairs, Request], Iterator[Models]]] = (
    _from_a_hedge,
    _in_every_unreached_row,
    _with_forbidden_strata,
    _from_the_rows_seen,
    _by_solver,
    _by_solver_with_few_zeros,
)
#: These change only rows that no observation reaches, in a model made to fit. So on a large table,
#: where the kernel would take far longer than they do, it waits until a proof is asked for.
_SURE = (_with_forbidden_strata, _from_the_rows_seen)
