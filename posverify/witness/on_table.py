"""Pairs of models for a table: with exactly its support, or else covering its rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Literal

from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.models.mechanism import Mechanism, certain
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.models.strata import Gap
from posverify.models.support import allows_all_of, has_support_of, rules_out
from posverify.models.table import Table
from posverify.witness import many_columns
from posverify.witness.assemble import Models, certify, models_of
from posverify.witness.demands import demands_of, is_closed
from posverify.witness.patterns import Cells, decide_pattern
from posverify.witness.positive import positive_models
from posverify.witness.search import ROUNDS, NoModel, Search

#: Past this many entries in all mechanisms, or settings of confounded roots, listing only the rows
#: seen is tried first.
_WIDE, _TANGLED = 20_000, 27
_COVERING_ROUNDS, _COVERING_LITERALS = 9, 50_000


def pairs_on_part(
    part: Graph, table: Table, cell: Query, rounds: int, deadline: Deadline
) -> Iterator[Models]:
    """Candidates with the table's support, given that the variables outside `part` are constant."""
    seen = table.row(0)
    rest = {
        name: Mechanism(otherwise=certain(values.index(seen[name]), len(values)))
        for name, values in table.domains.items()
    }
    own = table.select(part.nodes)
    search = Search(part, own.domains, demands_of(part, own.domains, own), deadline)
    for found in search.pairs(cell, rounds):
        yield models_of(found, table.domains, rest)


@dataclass(frozen=True, eq=False)
class TablePairs:
    graph: Graph
    table: Table
    deadline: Deadline

    @cached_property
    def _search(self) -> Search | NoModel | TooLarge:
        try:
            demands = demands_of(self.graph, self.table.domains, self.table)
            return Search(self.graph, self.table.domains, demands, self.deadline)
        except (NoModel, TooLarge) as failure:
            return failure

    @cached_property
    def is_full(self) -> bool:
        return len(self.table.codes) == prod(map(len, self.table.domains.values()))

    @cached_property
    def _fits_simply(self) -> bool:
        return many_columns.fits_exactly(self.graph, self.table)

    @cached_property
    def _fitted(self) -> Model:
        return many_columns.fitted(self.graph, self.table, self.graph.nodes, (), self.deadline)

    @cached_property
    def cannot_be_produced(self) -> bool:
        """Whether it is proved that no model of the graph has the table's support."""
        if self.is_full or self._fits_simply:
            return False
        if not is_closed(self.graph, self.table):
            return True
        return isinstance(self._search, NoModel) and self._search.proved

    def sign_of(self, cell: Cells) -> Literal["zero", "positive"] | None:
        """What the solver proves of one cell of a c-factor, in all models with the support."""
        for demand in self._search.demands if isinstance(self._search, Search) else ():
            if cell.members[0] in demand.parents:
                if not decide_pattern(replace(demand, doubtful=[cell]), self.deadline):
                    return "zero"
                if not decide_pattern(
                    replace(demand, impossible=[*demand.impossible, cell]), self.deadline
                ):
                    return "positive"
        return None

    @property
    def why_no_exact_pair(self) -> str:
        if isinstance(self._search, NoModel):
            return "no formula was found, and no model with this support, though one may exist"
        return "no formula was found, and no pair of models with this support"

    def exact(self, cell: Query, gaps: Sequence[Gap], doubtful: Sequence[Cells]) -> Iterator[Pair]:
        """Pairs whose distribution has exactly the table's support."""
        for models in self._exact_candidates(cell, gaps, doubtful):
            pair = certify(self.graph, cell, models)
            if pair and has_support_of(models[0], self.table):
                yield pair

    def _exact_candidates(
        self, cell: Query, gaps: Sequence[Gap], doubtful: Sequence[Cells]
    ) -> Iterator[Models]:
        graph, table = self.graph, self.table
        if self.is_full:
            yield from positive_models(graph, cell, table.domains, self.deadline)
        entries = sum(
            prod(max(2, len(table.domains[n])) for n in graph.with_parents([v]))
            for v in graph.nodes
        )
        tangled = any(
            len(table.marginal(roots)) > _TANGLED for roots in many_columns.root_groups(graph)
        )
        if (entries > _WIDE or tangled) and self._fits_simply:
            yield from many_columns.pairs_in_slices(graph, self._fitted, table, cell, gaps)
        if isinstance(self._search, TooLarge):
            # Without the covariates that never vary, the mechanisms may be small enough.
            affected = graph.descendants(cell.treatments).union(cell.variables)
            kept = [n for n in graph.nodes if n in affected or len(table.marginal((n,))) > 1]
            with suppress(NoModel):
                yield from pairs_on_part(graph.subgraph(kept), table, cell, ROUNDS, self.deadline)
            raise self._search
        if isinstance(self._search, Search):
            yield from (
                models_of(found, table.domains)
                for found in self._search.pairs(cell, doubtful=doubtful)
            )

    def covering(self, cell: Query, gaps: Sequence[Gap]) -> Iterator[Pair]:
        """Pairs in which every row of the table is possible, and the gaps stay empty."""
        for models in self._covering_candidates(cell, gaps):
            pair = certify(self.graph, cell, models)
            if pair and self._keeps_empty(models, gaps) and allows_all_of(models[0], self.table):
                yield pair

    def _keeps_empty(self, models: Models, gaps: Sequence[Gap]) -> bool:
        return all(rules_out(models[0], gap.scope, gap.cells) for gap in gaps)

    def _covering_candidates(self, cell: Query, gaps: Sequence[Gap]) -> Iterator[Models]:
        graph, table, deadline = self.graph, self.table, self.deadline
        if not gaps:
            yield from positive_models(graph, cell, table.domains, deadline)
        named = {name for gap in gaps for name in gap.scope}
        tight = graph.sort(graph.ancestors(named) if gaps else graph.nodes)
        with suppress(TooLarge):
            if base := many_columns.vetoing(graph, table, gaps, deadline):
                yield from many_columns.pairs_in_slices(graph, base, table, cell, gaps)
            base = many_columns.fitted(graph, table, tight, gaps, deadline)
            if self._keeps_empty((base, base), gaps):
                yield from many_columns.pairs_in_slices(graph, base, table, cell, gaps)
        part = graph.subgraph(graph.ancestors([*named, *cell.variables]))
        domains = {name: table.domains[name] for name in part.nodes}
        # The fewer zeros a model must have, the likelier it is that one exists.
        for kept in dict.fromkeys([graph.sort(named), tight]):
            with suppress(NoModel, TooLarge):
                demands = demands_of(part, domains, table, kept)
                if (
                    sum(d.literals(dict.fromkeys(d.latents, 2)) for d in demands)
                    > _COVERING_LITERALS
                ):
                    return
                for found in Search(part, domains, demands, deadline).pairs(cell, _COVERING_ROUNDS):
                    yield (models := models_of(found, table.domains))
                    if not self._keeps_empty(models, gaps):
                        break
