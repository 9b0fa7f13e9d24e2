"""Verdicts with no data yet: every cell is possible, except those declared impossible."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from math import prod

from posverify import limits
from posverify.deadline import OutOfTime
from posverify.decide.effect import Effect
from posverify.decide.impossible import Pattern, all_but
from posverify.decide.on_table import TableDecider
from posverify.decide.violations import spelled
from posverify.derive.auto import short_formula
from posverify.derive.plan import Hedge
from posverify.derive.reduce import without_values
from posverify.errors import InputError
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Domains, Query
from posverify.language.walk import with_probabilities
from posverify.models.pair import Pair
from posverify.models.table import Table
from posverify.witness.assemble import extended

#: Past this many cells, each covariate that no pattern names is merged into one value.
_MOST_CELLS = 4096
_FEW_CELLS = 128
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
        self._query, self._decider_for = query, decider_for
        self._cells = prod(len(domains[name]) for name in self.relevant)
        self.merged = self._unnamed if self._cells > _MOST_CELLS else []
        #: The graph and the table that stand for the declaration.
        self.judged = self._support(self.merged)
        self._decider = self._deciding(*self.judged, self.merged)
        with suppress(OutOfTime):
            if patterns and self._decider.has_no_model:
                raise InputError(
                    "the graph cannot give this support: in none of its models are exactly the "
                    f"declared cells impossible ({'; '.join(map(spelled, patterns))}). Declare the "
                    "other cells that they rule out, or add the edge that the graph lacks."
                )

    @cached_property
    def _unnamed(self) -> list[str]:
        """The covariates that neither the query, the patterns nor a hedge needs."""
        graph, query = self.graph, without_values(self._query)
        kept = graph.descendants(query.treatments).union(query.variables, *self.patterns)
        for part in (graph.subgraph(kept), graph):
            if isinstance(hedge := short_formula(part, query), Hedge):
                kept.update(hedge.forest)
                break
        return [name for name in self.relevant if name not in kept]

    def _support(self, merged: Sequence[str]) -> tuple[Graph, Table]:
        small = {name: (ANY,) if name in merged else self.domains[name] for name in self.relevant}
        part = self.graph.hide(set(self.graph.nodes).difference(self.relevant))
        return part, all_but(small, self.patterns)

    def _deciding(self, graph: Graph, table: Table, merged: Sequence[str]) -> TableDecider:
        decider = self._decider_for(graph, self._query, table)
        # Reasoning cell by cell would take a merged covariate for a constant.
        decider.by_cells = not merged
        return decider

    @cached_property
    def _smaller(self) -> TableDecider | None:
        """Where pairs are found sooner than on the table that is shown."""
        worthwhile = not self.merged and self._cells > _FEW_CELLS and self._unnamed
        return self._deciding(*self._support(self._unnamed), self._unnamed) if worthwhile else None

    def identify(self, cell: Query) -> Effect:
        effect = self._decider.identify(cell)
        if effect.verdict == "unknown" and self.merged:
            effect = self._in_each_stratum(cell) or effect
        return self._unmeasured(effect)

    @cached_property
    def _stratified(self) -> tuple[list[str], TableDecider] | None:
        """The merged covariates that only such ones cause, and a decider for any stratum of them.

        Each stratum is a model of the other variables, with the same support. Conditioning joins
        the latents that reach one district of those covariates.
        """
        graph, rest = self._decider.graph, set(self.relevant).difference(self.merged)
        strata = sorted(set(self.merged) - graph.descendants(rest))
        kept = {name: self.domains[name] for name in self.relevant if name not in strata}
        ties = [edge for edge in graph.bidirected if kept.keys() >= set(edge)]
        for district in graph.districts(strata):
            tied = {other for name in district for other in graph.siblings[name] if other in kept}
            ties += combinations(sorted(tied), 2)
        part = Graph([edge for edge in graph.directed if kept.keys() >= set(edge)], ties, kept)
        if prod(map(len, kept.values())) > limits.DECLARED_CELLS:
            return None
        table = all_but(kept, self.patterns)
        return strata, TableDecider(part, self._decider.query, table, self._decider.deadline)

    def _in_each_stratum(self, cell: Query) -> Effect | None:
        """A formula that holds within each stratum of the merged covariates, averaged over them."""
        affected = self.graph.descendants(cell.treatments)
        if not self._stratified or not affected.isdisjoint(cell.covariates):
            return None
        strata, decider = self._stratified
        effect, symbols = decider.identify(cell), tuple(map(t.Symbol, strata))
        if effect.verdict != "identified" or effect.formula is None:
            return None
        if not strata:
            return effect
        within = with_probabilities(effect.formula, lambda p: t.Prob(p.event, p.given + symbols))
        body = t.product([t.Prob(symbols, cell.given), within])
        return replace(effect, formula=t.Sum(symbols, body), route="by strata", source=None)

    def refute(self, effect: Effect) -> Effect:
        small = self._smaller and self._smaller.identify(effect.cell)
        if self._smaller and small and small.verdict == "unknown":
            small = self._smaller.refute(small)
        if small and small.certificate:
            found = replace(small, violations=effect.violations)
        else:
            found = self._unmeasured(self._decider.refute(effect))
        return replace(found, certificate=found.certificate and self._whole(found.certificate))

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        return map(self._whole, self._decider.other_pairs(effect))

    def _whole(self, pair: Pair) -> Pair:
        return extended(pair, self.graph, self.domains)

    def _unmeasured(self, effect: Effect) -> Effect:
        violations = replace(effect.violations, impossible=self.patterns, measured=False)
        return replace(effect, estimate=None, bounds=(0.0, 1.0), violations=violations)
