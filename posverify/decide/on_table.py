"""Verdicts on a table, which is judged by its support."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from posverify.deadline import Deadline, OutOfTime
from posverify.decide.cell_by_cell import CellByCell, ImpossibleCondition
from posverify.decide.choice import Choices, Found, first_defined
from posverify.decide.effect import Effect, undefined
from posverify.decide.routes import Reading, Route
from posverify.decide.violations import Setting, spelled
from posverify.errors import InputError, TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.models.pair import Pair
from posverify.models.strata import Gap
from posverify.models.table import Table
from posverify.witness.forced import forced_cell
from posverify.witness.on_table import TablePairs

LACKING = "the effect rests on cells that the data lack"
_MOST_FORMULAS = 4
#: Probabilities as people save them meet the graph's equalities no more closely than this.
ROUNDING = 1e-6


class TableDecider:
    """`named` are the user's own routes. If there are any, estimates come from no other.

    `impossible` are the cells that the user declared so. No pair gives them a chance.
    """

    def __init__(
        self,
        graph: Graph,
        query: Query,
        table: Table,
        deadline: Deadline,
        named: Sequence[Route] = (),
        impossible: Sequence[Setting] = (),
    ) -> None:
        self.graph, self.query, self.table = graph, query, table
        self.deadline, self.named, self.impossible = deadline, named, impossible
        self.by_cells = True
        self._choices = Choices(graph, table, deadline)
        self._choice = self._choices[query]
        self._pairs = TablePairs(graph, table, deadline)
        #: Why a cell that is not yet identified must stay unknown.
        self._obstacles: dict[Query, str] = {}
        self._possible_by: dict[Query, Route] = {}
        self._forced: dict[tuple[Gap, ...], dict[str, str] | None] = {}

    @property
    def domains(self) -> Domains:
        return self.table.domains

    @cached_property
    def _declared(self) -> tuple[Gap, ...]:
        return tuple(Gap.everywhere(pattern) for pattern in self.impossible)

    def require_possible(self) -> None:
        """Refuse a declaration that no model of the graph can square with the rows."""
        with suppress(OutOfTime):
            if forced := forced_cell(self.graph, self.table, self._declared, self.deadline):
                raise InputError(
                    f"{spelled(forced)} is declared impossible, but in this graph the rows seen "
                    "force it to be possible. The graph may lack an edge between those variables."
                )

    @property
    def has_no_model(self) -> bool:
        """Whether it is proved that no model of the graph has exactly this support."""
        return self._pairs.cannot_be_produced or any(r.contradicted for r in self._reasoners)

    @cached_property
    def _reasoners(self) -> list[CellByCell]:
        """On the query's ancestors, and then with all that is confounded with them.

        Under strict positivity the others are irrelevant, but their zeros can pin a latent down.
        """
        graph = self.graph
        ancestors = graph.ancestors(self.query.variables)
        parts = dict.fromkeys(
            map(graph.sort, (ancestors, graph.ancestors(graph.district(ancestors))))
        )
        return [
            CellByCell(graph.subgraph(part), self.table, self.deadline)
            for part in parts
            if self.by_cells
        ]

    @cached_property
    def _by_declaration(self) -> CellByCell | None:
        if not self.impossible:
            return None
        part = self.graph.subgraph(self.graph.ancestors(self.query.variables))
        return CellByCell(part, self.table, self.deadline, self.impossible)

    def identify(self, cell: Query) -> Effect:
        try:
            if not cell.given or self._given_is_possible(cell):
                if found := first_defined(self.named or self._choice, cell):
                    return self._identified(cell, found)
                if found := (self.named and first_defined(self._choice, cell)) or self._own(cell):
                    if not self.named:
                        return self._identified(cell, found)
                    self._obstacles[cell] = (
                        f"the formula that you named is undefined here, though {found.route.label} "
                        "identifies the effect"
                    )
            self._pairs.open_levels.add(cell.do)
            return self._effect(cell, self._choice.fallbacks(cell, self.named)[0])
        except ImpossibleCondition as proof:
            return replace(undefined(cell), given_source=proof.route)
        except OutOfTime as error:
            self._obstacles[cell] = str(error)
            route = [*self._choice.adjustments, self._choice.consistency][0]
            return self._effect(cell, Found(route, route.read(cell)))

    def _given_is_possible(self, cell: Query) -> bool:
        """Whether every model allows the conditions. Raises `ImpossibleCondition` if none does."""
        event = Query(cell.given, cell.do)
        for route in self._choices[event]:
            reading = route.read(event)
            if reading.positive:
                self._possible_by[cell] = route
                return True
            if reading.defined:
                raise ImpossibleCondition(route)
        for reasoner in self._reasoners:
            try:
                if derived := reasoner.given_is_possible(cell):
                    self._possible_by[cell] = derived
                    return True
            except TooLarge:
                continue
            except ImpossibleCondition:
                if not reasoner.contradicted:
                    raise
        return False

    def _own(self, cell: Query) -> Found | None:
        """A formula that holds on this support alone, or wherever the declared cells are empty."""
        # With no zero, these rules know no more than the formulas do.
        if self._pairs.is_full and min(map(len, self.domains.values())) > 1:
            return None
        if self._by_declaration and self.by_cells:
            with suppress(TooLarge):
                if (route := self._by_declaration.identify(cell)) and (
                    found := first_defined([route], cell)
                ):
                    return found
        for reasoner in self._reasoners:
            with suppress(TooLarge):
                # From a contradiction anything follows, so such a derivation is no estimate.
                if (route := reasoner.identify(cell)) and not reasoner.contradicted:
                    found = first_defined([route], cell)
                    # Such a formula takes every unseen cell for impossible. If it then breaks the
                    # bounds that all models obey, the table itself speaks against that.
                    return found if found and self._obeys_consistency(cell, found.reading) else None
        return None

    def _obeys_consistency(self, cell: Query, reading: Reading) -> bool:
        low, high = self._choice.consistency.read(cell).bounds
        if low - ROUNDING <= reading.low <= high + ROUNDING:
            return True
        self._obstacles[cell] = (
            f"taking every unseen cell for impossible would give {reading.low:.6g}, but every "
            f"model gives from {low:.6g} to {high:.6g}: some cell is missing by chance, or the "
            "graph is wrong"
        )
        return False

    def _effect(self, cell: Query, found: Found) -> Effect:
        return replace(self._choice.effect(cell, *found), given_source=self._possible_by.get(cell))

    def _identified(self, cell: Query, found: Found) -> Effect:
        usual, reason = next(iter(self.named or self._choice.usual), None), None
        if usual is None:
            reason = "no formula holds on every support, but the zeros of this one defeat the hedge"
        elif usual is not found.route:
            failed = usual.read(cell)
            why = "lacks strata for another treatment level" if failed.defined else "is undefined"
            example = "".join(
                f": {spelled(g.at(0))} never occurs" for g in failed.violations.gaps[:1]
            )
            reason = f"{usual.label} {why}{example}"
        effect = self._effect(cell, found)
        return effect.identified(effect.bounds[0], reason)

    @property
    def _cause(self) -> str:
        if self._choice.usual:
            return LACKING
        return "hidden confounding (a hedge) rules out a formula, even with no empty cell"

    def _exact_pairs(self, effect: Effect) -> Iterator[Pair]:
        doubtful = (cell for reasoner in self._reasoners[:1] for cell in reasoner.doubtful())
        return self._pairs.exact(effect.cell, effect.violations.gaps, doubtful)

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        if effect.shown != "covers the rows":
            return self._exact_pairs(effect)
        return self._pairs.covering(effect.cell, effect.violations.gaps + self._declared)

    def refute(self, effect: Effect) -> Effect:
        cell, pairs = effect.cell, self._pairs
        if cell in self._obstacles:
            return replace(effect, reason=self._obstacles[cell])
        self.deadline.check()
        if not self.has_no_model:
            if pair := next(self._exact_pairs(effect), None):
                return effect.refuted(pair, "same support", self._cause)
            for reasoner in self._reasoners[-1:]:
                reasoner.settle_doubts(pairs.sign_of)
            effect = self.identify(cell)
            if effect.verdict != "unknown":
                return effect
            return replace(effect, reason=self._obstacles.get(cell, pairs.why_no_exact_pair))
        forced = None
        kept_empty = "the violating strata" + " and the declared cells" * bool(self.impossible)
        for fallback in self._choice.fallbacks(cell, self.named)[:_MOST_FORMULAS]:
            gaps = fallback.reading.violations.gaps
            if gaps not in self._forced:
                self._forced[gaps] = forced_cell(self.graph, self.table, gaps, self.deadline)
            if found := self._forced[gaps]:
                forced = forced or found
            elif pair := next(pairs.covering(cell, gaps + self._declared), None):
                reason = covering(self._cause, kept_empty)
                return self._effect(cell, fallback).refuted(pair, "covers the rows", reason)
        if forced:
            reason = (
                f"{spelled(forced)} is missing by chance: given the rows seen, the graph forces it"
            )
        else:
            reason = (
                "no model of the graph has exactly this support, no formula is defined on it, and "
                f"no pair was found that allows its rows and keeps {kept_empty} empty"
            )
        return replace(effect, reason=reason)


def covering(cause: str, kept_empty: str = "the violating strata") -> str:
    """The reason for a pair that only covers the rows."""
    return (
        f"{cause}; no model of the graph has exactly this support, so in the pair every row seen "
        f"is possible and {kept_empty} stay empty"
    )
