"""Verdicts with no data yet: every cell is possible, except those declared impossible."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import prod

from posverify.data.impossible import Pattern, all_but
from posverify.deadline import OutOfTime
from posverify.decide.effect import Effect
from posverify.decide.on_table import TableDecider
from posverify.decide.violations import spelled
from posverify.derive.auto import short_formula
from posverify.derive.plan import Hedge
from posverify.derive.reduce import without_values
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.models.pair import Pair
from posverify.models.table import Table
from posverify.witness.assemble import extended

#: Past this many cells, each covariate that no pattern names is merged into one value.
_MOST_CELLS = 4096
ANY = "(any)"


class DeclaredDecider:
    """Decides on a table that holds each possible cell once, and keeps its numbers to itself.

    An unnamed covariate takes every value beside every cell. So merging its values changes no
    formula's definedness, and a pair for the merged table needs only noise in its place.
    """

    def __init__(
        self,
        graph: Graph,
        query: Query,
        domains: Domains,
        patterns: Sequence[Pattern],
        needed: set[str],
        decider_for: Callable[[Graph, Query, Table], TableDecider],
    ) -> None:
        self.graph, self.domains, self.patterns = graph, domains, patterns
        self.relevant = sorted(graph.ancestors(needed))
        self.merged: list[str] = []
        if prod(len(domains[name]) for name in self.relevant) > _MOST_CELLS:
            kept = graph.descendants(query.treatments).union(query.variables, *patterns)
            if isinstance(hedge := short_formula(graph, without_values(query)), Hedge):
                kept.update(hedge.forest)
            self.merged = [name for name in self.relevant if name not in kept]
        small = {name: (ANY,) if name in self.merged else domains[name] for name in self.relevant}
        part = graph.hide(set(graph.nodes).difference(self.relevant))
        self._decider = decider_for(part, query, all_but(small, patterns))
        # Reasoning cell by cell would take a merged covariate for a constant.
        self._decider.by_cells = not self.merged
        with suppress(OutOfTime):
            if patterns and self._decider.has_no_model:
                raise InputError(
                    "the graph cannot give this support: in none of its models are exactly the "
                    f"declared cells impossible ({'; '.join(map(spelled, patterns))}). Declare the "
                    "other cells that they rule out, or add the edge that the graph lacks."
                )

    def identify(self, cell: Query) -> Effect:
        return self._unmeasured(self._decider.identify(cell))

    def refute(self, effect: Effect) -> Effect:
        found = self._unmeasured(self._decider.refute(effect))
        return replace(found, certificate=found.certificate and self._whole(found.certificate))

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        return map(self._whole, self._decider.other_pairs(effect))

    def _whole(self, pair: Pair) -> Pair:
        return extended(pair, self.graph, self.domains)

    def _unmeasured(self, effect: Effect) -> Effect:
        violations = replace(effect.violations, impossible=self.patterns, measured=False)
        return replace(effect, estimate=None, bounds=(0.0, 1.0), violations=violations)
