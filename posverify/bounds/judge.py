"""What the ends of the linear programs say: bounds, a verdict, and a pair of models."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from math import inf
from typing import TYPE_CHECKING, Any, TypeVar

from posverify import limits
from posverify.bounds.counterfactual import objective_of_cell
from posverify.bounds.misfit import Fit
from posverify.bounds.objective import Objective
from posverify.data.cells import is_number
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect, Shown, Verdict
from posverify.decide.violations import tidy
from posverify.errors import TooLarge, listing
from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.models.strata import Gap
from posverify.models.table import Table

if TYPE_CHECKING:
    from posverify.bounds.ends import Ends
    from posverify.bounds.solver import Solver

#: On a fit, ends that are closer than this are not told apart.
_HAIR = 1e-9
#: On a sample, an adjustment's own bounds give way only to a fit's that are this much as wide.
_REAL_GAIN = 0.9
#: Arcs in a program.
_CHEAP = 2000
_FEW_CELLS = 32
#: Programs that are unlikely to close their ends get these seconds, or this share of the time.
_BRIEF, _BRIEF_SHARE = 2.0, 1 / 15
#: Rows of a table on which work that only improves the evidence is still done.
_FEW_ROWS = 2000

Range = tuple[float, float]
#: An effect or a quantity.
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Tightened:
    """What the programs add to an answer. With no `verdict`, they leave that as it was."""

    bounds: Range
    attained: Range | None = None
    ends: Ends | None = None
    verdict: Verdict | None = None
    estimate: float | None = None
    reason: str | None = None
    certificate: Pair | None = None
    shown: Shown | None = None

    @property
    def sharp(self) -> bool:
        return self.attained == self.bounds

    def changes(self, answer: Any) -> dict[str, Any]:
        """The fields of an effect or a quantity to replace."""
        names = [field.name for field in fields(self)][: None if self.verdict else 3]
        return {name: getattr(self, name) for name in names if hasattr(answer, name)}


class Bounds:
    """The tightest bounds on a table or a network. No program is built until one is needed.

    `monotone` lists edges along which nobody's response falls, and `impossible` the cells that a
    fit must leave empty. Unless it `estimates`, ends that meet identify nothing.
    """

    def __init__(
        self,
        graph: Graph,
        query: Query,
        data: Table | Model,
        deadline: Deadline,
        monotone: Sequence[Edge] = (),
        impossible: Sequence[Mapping[str, str]] = (),
        estimates: bool = True,
    ) -> None:
        self.graph, self.query, self.data, self.deadline = graph, query, data, deadline
        self.monotone, self.impossible, self.estimates = monotone, impossible, estimates
        #: Why some program gave no answer.
        self.obstacle: str | None = None
        self._built: Solver | None = None
        self._refused = self._fit_is_used = self._fit_gives_models = self._no_pair = False
        self._objectives: dict[Query, Objective | None] = {}
        self._cells: set[Query] = set()
        self._ends: dict[Objective, Ends | None] = {}

    @property
    def _solver(self) -> Solver | None:
        if not (self._built or self._refused):
            from posverify.bounds.solver import on_network, on_table

            graph, query, data = self.graph, self.query, self.data
            # The searches that follow get the other half of the time.
            deadline = Deadline(self.deadline.remaining / (1 if self.monotone else 2))
            brief = max(_BRIEF, self.deadline.remaining * _BRIEF_SHARE)
            times = deadline, Deadline(min(brief, deadline.remaining))
            with self._attempt():
                if isinstance(data, Model):
                    self._built = on_network(data, query, self.monotone, deadline)
                else:
                    assumed = self.monotone, self.impossible
                    self._built = on_table(graph, query, data, *assumed, *times)
            self._refused = self._built is None
            self.obstacle = self.obstacle or (self._built.obstacle if self._built else None)
        return self._built

    @property
    def _misfit(self) -> Fit | None:
        return self._built.outer.fitted.fit if self._built else None

    @property
    def fit(self) -> Fit | None:
        """How the table differs from every model of the graph, where that matters."""
        if (fit := self._misfit) is None or self._fit_is_used:
            return fit
        matters = self._fit_gives_models or fit.finding == "against the graph"
        return replace(fit, used=False) if matters else None

    @property
    def is_cheap(self) -> bool:
        """Whether the programs are small enough to answer what nobody asked."""
        return self._built is not None and self._built.outer.search.largest < _CHEAP

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        """Work that may be given up, with its obstacle noted."""
        # A large program is millions of small objects with no cycle. Looking for one costs a fifth.
        collecting = gc.isenabled()
        gc.disable()
        try:
            yield
        except (TooLarge, OutOfTime) as error:
            late = isinstance(error, OutOfTime)
            self.obstacle = "the linear programs ran out of time" if late else str(error)
        finally:
            if collecting:
                gc.enable()

    def objective(self, cell: Query) -> Objective | None:
        if cell not in self._objectives:
            self._objectives[cell] = None
            with self._attempt():
                self._objectives[cell] = objective_of_cell(cell, self.graph, self.data.domains)
        return self._objectives[cell]

    def _own_objective(self, cell: Query) -> Objective | None:
        return self.objective(cell) if cell in self._cells else None

    def ends(self, objective: Objective) -> Ends | None:
        if objective not in self._ends:
            self._ends[objective] = None
            with self._attempt():
                self._ends[objective] = self._solver.ends(objective) if self._solver else None
        return self._ends[objective]

    def settled(
        self, effects: list[Effect], refute: Callable[[list[Effect]], list[Effect]], cells: bool
    ) -> list[Effect]:
        """Tighten each open effect, and leave to `refute` those that get no verdict.

        Without `cells`, only their means will be shown, so no cell needs programs of its own.
        """
        unknown = [effect for effect in effects if effect.verdict == "unknown"]
        rows = len(self.data.codes) if isinstance(self.data, Table) else 1
        most = min(limits.BOUNDED_CELLS, max(_FEW_CELLS, limits.BOUNDED_CELL_ROWS // rows))
        if len(unknown) > most and cells:
            self._refused, self.obstacle = True, "the query has too many cells for the programs"
        if unknown and self._solver:
            self._cells = {effect.cell for effect in effects}
            self._solver.outer.expect(filter(None, (self.objective(e.cell) for e in unknown)))
        if cells:
            effects = [self._tightened(e, False) if e.verdict == "unknown" else e for e in effects]
        # The other searches know nothing of monotonicity, so their pairs would prove nothing.
        after = effects if self.monotone else refute(effects)
        return [
            self._tightened(new, True) if cells and old.verdict == "unknown" else self._proved(new)
            for old, new in zip(effects, after, strict=True)
        ]

    def _proved(self, effect: Effect) -> Effect:
        """The kernel has no rule for a sum of terms, so ends that meet stand in for it."""
        data, obstacle = self.data, self.obstacle
        if (
            effect.route == "term by term"
            and isinstance(data, Table)
            and len(data.codes) <= _FEW_ROWS
        ):
            ends = (objective := self.objective(effect.cell)) and self.ends(objective)
            self.obstacle = obstacle
            if (
                ends
                and ends.possible
                and not self._misfit
                and _rounded(ends.limits) == effect.bounds
            ):
                effect = replace(effect, ends=ends)
        return exactly(effect)

    def _tightened(self, effect: Effect, last: bool) -> Effect:
        idle = self._refused and not self.monotone
        if idle or effect.verdict not in ("unknown", "not identifiable"):
            return exactly(effect)
        adjusted, still_open = effect.adjustment is not None, last and effect.verdict == "unknown"
        cell = effect.cell
        found = self.judge(self.objective(cell), effect.bounds, [cell], adjusted, still_open)
        if found.verdict == "identified":
            effect = replace(effect, route="bounds", formula=None, adjustment=None)
            effect = replace(effect, violations=replace(effect.violations, gaps=(), share=0.0))
        elif found.verdict == "not identifiable":
            lacking = "the effect rests on cells that the data lack"
            cause = (
                lacking if effect.violations.gaps else "hidden confounding (a hedge) leaves room"
            )
            found = replace(found, reason=f"{cause}: {found.reason}")
        elif self.monotone:
            effect = replace(effect, reason=self.why_open)
        elif effect.shown == "covers the rows" and found.attained:
            effect = replace(
                effect, certificate=self._covering(effect, found) or effect.certificate
            )
        return replace(effect, **found.changes(effect))

    def _covering(self, effect: Effect, found: Tightened) -> Pair | None:
        """The fit's models at the ends, if they show what the effect's own pair shows."""
        assert isinstance(self.data, Table) and found.attained
        if len(self.data.codes) <= _FEW_ROWS and found.attained[1] - found.attained[0] > _HAIR:
            empty = [*effect.violations.gaps, *map(Gap.everywhere, self.impossible)]
            with suppress(TooLarge, OutOfTime):
                if pair := self._pair(found, [effect.cell]):
                    for model in pair.models:
                        model.deadline = self.deadline
                    return pair if pair.fits(self.data, "covers the rows", empty) else None
        return None

    def _pair(self, found: Tightened, cells: Sequence[Query]) -> Pair | None:
        assert self._built and found.ends
        return self._built.pair(self.graph, found.ends, cells, self._own_objective)

    @property
    def notes(self) -> list[str]:
        """What a reader of the bounds must know."""
        notes = [f"It is assumed that raising {z} lowers {x} in nobody." for z, x in self.monotone]
        for name in sorted({name for edge in self.monotone for name in edge}):
            if not all(map(is_number, values := self.data.domains[name])):
                notes.append(
                    f"The values of {name} are taken to rise in this order: {listing(values)}. To "
                    "change that, state them from lowest to highest with --domain."
                )
        if (fit := self.fit) and fit.finding != "rounding":
            notes.insert(0, fit.sentence)
            if self.monotone and self._built and self._built.outer.fitted.moved:
                notes.append("The table may break a constraint only from assuming monotonicity.")
        if self._no_pair:
            notes.append(
                "Some models at the ends of the bounds are too large to write as a pair. The proof "
                "file holds them, and a pair in their place shares only the table's support."
            )
        if self.obstacle:
            notes.append(f"Some bounds may not be the tightest: {self.obstacle}.")
        return notes

    @property
    def gave_up(self) -> bool:
        """Whether no more programs will be solved, so that no objective need be written."""
        return not self.monotone and (self._refused or self.deadline.is_overdue)

    @property
    def why_open(self) -> str:
        cause = "no monotone model was found that gives exactly this table"
        return self.obstacle or cause

    def judge(
        self,
        objective: Objective | None,
        today: Range,
        cells: Sequence[Query] = (),
        adjusted: bool = False,
        last: bool = True,
    ) -> Tightened:
        """Narrow `today`, the bounds of a formula, which may be an adjustment.

        The pair is stated for one of the `cells`. As the `last` word, a verdict may rest on the
        ends alone: with no pair written out, or on a fit that differs only by rounding.
        """
        # Models of a fit that the table speaks against reach nothing that the data support.
        against = self._solver and self._misfit and self._misfit.finding == "against the graph"
        futile = (against and adjusted and not self.is_cheap) or self._is_sparse
        futile = futile and not self.monotone
        if futile or not (ends := objective and self.ends(objective)):
            return Tightened(today)
        found = self._judged(ends, today, cells, adjusted, last)
        return replace(found, attained=None) if against and found.estimate is None else found

    @property
    def _is_sparse(self) -> bool:
        """Whether the table needs a fit, and most of its people stand alone in their cells."""
        data = self.data
        if not (isinstance(data, Table) and self._misfit and len(data.codes) > _FEW_ROWS):
            return False
        return (data.people(data.total) or inf) < 2 * len(data.codes)

    def _judged(
        self, ends: Ends, today: Range, cells: Sequence[Query], adjusted: bool, last: bool
    ) -> Tightened:
        outer = _rounded(ends.limits) or today
        low, high = max(outer[0], today[0]), min(outer[1], today[1])
        if self._misfit and self._misfit.finding != "rounding":
            # A fit lies on the edge of what the graph allows, where ends can meet by accident.
            if high - low < _HAIR:
                return Tightened(today) if cells else self._on_fit(ends, today, adjusted)
            if adjusted and outer[1] - outer[0] > (today[1] - today[0]) * _REAL_GAIN:
                found = _reaching(today, ends)
                self._fit_gives_models |= bool(found.attained)
                return self._refuted(found, cells, last) if found.attained else Tightened(today)
        elif low > high + _HAIR:
            return Tightened(today)
        found, self._fit_is_used = _reaching((min(low, high), high), ends), True
        if ends.limits and ends.limits[0] == ends.limits[1]:
            if not ends.possible and self.monotone:
                reason = "the bounds meet, but in some model nobody meets the condition"
                return replace(found, verdict="unknown", reason=reason)
            return self._identified(found, last) if ends.possible else found
        return self._refuted(found, cells, last) if found.attained else found

    def _on_fit(self, ends: Ends, today: Range, adjusted: bool) -> Tightened:
        """Ends that meet among the treated or the compliers, who have no formula of their own."""
        assert self._built and self._misfit
        if not (ends.possible and ends.limits) or ends.limits[0] != ends.limits[1] or adjusted:
            return Tightened(today)
        if self._built.outer.fitted.moved:
            reason = (
                "the table breaks an inequality, and a fit to it would give a value by accident"
            )
            return Tightened(today, verdict="unknown", reason=reason)
        # The fit keeps the table's conditionals, so this is an ordinary plug-in estimate.
        point: Any = _rounded(ends.limits)
        reason, self._fit_is_used = "the bounds meet on the table's own conditionals", True
        return Tightened(point, point, ends, "identified", point[0], reason)

    def _identified(self, found: Tightened, last: bool) -> Tightened:
        if not self.estimates or (self.fit and not last):
            return found
        where = "this distribution" + " (but for rounding)" * bool(self.fit)
        reason = f"the tightest bounds meet, which is shown for {where} and no other"
        value = found.bounds[1]
        return Tightened((value, value), (value, value), found.ends, "identified", value, reason)

    def _refuted(self, found: Tightened, cells: Sequence[Query], last: bool) -> Tightened:
        assert self._built and found.ends and found.ends.reached
        low, high = found.ends.reached
        if high - low <= 0 or (self.fit and float(high - low) < _HAIR):
            return found
        if not self._built.outer.fitted.same_support:
            return found
        shown: Shown = "same support" if self.fit else "same distribution"
        data = "a fit with the table's support" if self.fit else "the data's own distribution"
        where = "the two ends" if found.sharp else "different values"
        refuted = replace(found, verdict="not identifiable", shown=shown)
        refuted = replace(refuted, reason=f"two models that give {data} reach {where}")
        try:
            if pair := self._pair(found, cells):
                return replace(refuted, certificate=pair)
        except (TooLarge, OutOfTime):
            self._no_pair = True
        return refuted if last else found


def _reaching(bounds: Range, ends: Ends) -> Tightened:
    """The bounds, and how much of them models reach. A fit's can overshoot those of a formula."""
    (low, high), reached = bounds, _rounded(ends.reached)
    if not reached:
        return Tightened(bounds, None, ends)
    inside = (
        ends if low - _HAIR <= reached[0] and reached[1] <= high + _HAIR else ends.within(bounds)
    )
    first, second = (min(high, max(low, end)) for end in reached)
    return Tightened(bounds, (first, second) if inside else None, inside or ends)


def exactly(answer: Answer) -> Answer:
    """An identified value is attained by every model."""
    own: Any = answer
    known = own.verdict == "identified" and own.estimate is not None
    return replace(own, attained=own.bounds) if known else answer


def _rounded(ends: tuple[Any, Any] | None) -> Range | None:
    return ends and (tidy(float(ends[0])), tidy(float(ends[1])))
