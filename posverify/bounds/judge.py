"""What the ends of the linear programs say: bounds, a verdict, and a pair of models."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, Any, TypeVar

from posverify import limits
from posverify.bounds.misfit import Fit
from posverify.bounds.objective import Objective
from posverify.data.cells import is_number
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect
from posverify.decide.on_table import LACKING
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
#: An effect or a quantity. They have the same fields for their verdicts and bounds.
Answer = Any
Kind = TypeVar("Kind")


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
        with self._attempt():
            return self._solver.objective(cell) if self._solver else None
        return None

    def ends(self, objective: Objective | None) -> Ends | None:
        with self._attempt():
            return self._solver.ends(objective) if objective and self._solver else None
        return None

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
            self._solver.cells = {effect.cell for effect in effects}
            with self._attempt():
                self._solver.expect(effect.cell for effect in unknown)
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
        is_small = isinstance(data, Table) and len(data.codes) <= _FEW_ROWS
        if effect.route == "term by term" and is_small:
            ends, self.obstacle = self.ends(self.objective(effect.cell)), obstacle
            limits = ends and ends.possible and _rounded(ends.limits)
            meet = limits and all(abs(end - effect.bounds[0]) < 1e-10 for end in limits)
            effect = replace(effect, ends=ends) if meet and not self._misfit else effect
        return exactly(effect)

    def _tightened(self, effect: Effect, last: bool) -> Effect:
        idle = self._refused and not self.monotone
        if idle or effect.verdict not in ("unknown", "not identifiable"):
            return exactly(effect)
        cell, adjusted = effect.cell, effect.adjustment is not None
        found: Effect = self.judge(effect, self.objective(cell), [cell], adjusted, last)
        if found.verdict == "identified":
            none = replace(effect.violations, gaps=(), share=0.0)
            return replace(found, route="bounds", formula=None, adjustment=None, violations=none)
        if found.shown == "covers the rows" and found.attained:
            return replace(found, certificate=self._covering(found) or found.certificate)
        return found

    def _covering(self, effect: Effect) -> Pair | None:
        """The fit's models at the ends, if they show what the effect's own pair shows."""
        assert isinstance(self.data, Table) and effect.attained and self._built
        if len(self.data.codes) <= _FEW_ROWS and effect.attained[1] - effect.attained[0] > _HAIR:
            empty = [*effect.violations.gaps, *map(Gap.everywhere, self.impossible)]
            with suppress(TooLarge, OutOfTime):
                if pair := self._built.pair(effect.ends, [effect.cell]):
                    for model in pair.models:
                        model.deadline = self.deadline
                    return pair if pair.fits(self.data, "covers the rows", empty) else None
        return None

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

    def judge(
        self,
        answer: Answer,
        objective: Objective | None,
        cells: Sequence[Query] = (),
        adjusted: bool = False,
        last: bool = True,
    ) -> Answer:
        """Narrow an open answer, whose bounds are those of a formula, which may be an adjustment.

        A pair is stated for one of the `cells`. As the `last` word on an unknown answer, a verdict
        may rest on the ends alone: with no pair written out, or on a fit that differs by rounding.
        """
        # Models of a fit that the table speaks against reach nothing that the data support.
        against = self._solver and self._misfit and self._misfit.finding == "against the graph"
        futile = (against and adjusted and not self.is_cheap) or self._is_sparse
        ends = None if futile and not self.monotone else self.ends(objective)
        if self.monotone and answer.verdict == "unknown":
            cause = "no monotone model was found that gives exactly this table"
            answer = replace(answer, reason=self.obstacle or cause)
        if not ends:
            return answer
        found = self._judged(answer, ends, cells, adjusted, last and answer.verdict == "unknown")
        return replace(found, attained=None) if against and found.estimate is None else found

    @property
    def _is_sparse(self) -> bool:
        """Whether the table needs a fit, and most of its people stand alone in their cells."""
        data = self.data
        if not (isinstance(data, Table) and self._misfit and len(data.codes) > _FEW_ROWS):
            return False
        return (data.people(data.total) or inf) < 2 * len(data.codes)

    def _judged(
        self, answer: Answer, ends: Ends, cells: Sequence[Query], adjusted: bool, last: bool
    ) -> Answer:
        today = answer.bounds
        outer = _rounded(ends.limits) or today
        low, high = max(outer[0], today[0]), min(outer[1], today[1])
        meet = ends.limits and ends.limits[0] == ends.limits[1]
        if self._misfit and self._misfit.finding != "rounding":
            # A fit lies on the edge of what the graph allows, where ends can meet by accident.
            if high - low < _HAIR:
                plugs_in = meet and ends.possible and not (cells or adjusted)
                return self._on_fit(answer, ends) if plugs_in else answer
            if adjusted and outer[1] - outer[0] > (today[1] - today[0]) * _REAL_GAIN:
                found = _reaching(answer, today, ends)
                self._fit_gives_models |= bool(found.attained)
                return self._refuted(found, cells, last) if found.attained else answer
        elif low > high + _HAIR:
            return answer
        found, self._fit_is_used = _reaching(answer, (min(low, high), high), ends), True
        if not meet:
            return self._refuted(found, cells, last) if found.attained else found
        if not ends.possible and self.monotone:
            return _unknown(found, "the bounds meet, but in some model nobody meets the condition")
        if not (ends.possible and self.estimates) or (self.fit and not last):
            return found
        where = "this distribution" + " (but for rounding)" * bool(self.fit)
        reason = f"the tightest bounds meet, which is shown for {where} and no other"
        return _identified(found, high, reason)

    def _on_fit(self, answer: Answer, ends: Ends) -> Answer:
        """Ends that meet among the treated or the compliers, who have no formula of their own."""
        assert ends.limits
        if ends.programs.fitted.moved:
            broken = "the table breaks an inequality"
            return _unknown(answer, f"{broken}, and a fit to it would give a value by accident")
        # The fit keeps the table's conditionals, so this is an ordinary plug-in estimate.
        reason, self._fit_is_used = "the bounds meet on the table's own conditionals", True
        return _identified(replace(answer, ends=ends), tidy(float(ends.limits[0])), reason)

    def _refuted(self, found: Answer, cells: Sequence[Query], last: bool) -> Answer:
        assert self._built
        (low, high), fit, pair = found.ends.reached, self.fit, None
        if high - low <= 0 or (fit and float(high - low) < _HAIR):
            return found
        if not self._built.outer.fitted.same_support:
            return found
        try:
            pair = self._built.pair(found.ends, cells)
        except (TooLarge, OutOfTime):
            self._no_pair = True
        if not (pair or last):
            return found
        data = "a fit with the table's support" if fit else "the data's own distribution"
        where = "the two ends" if found.sharp else "different values"
        reason = f"two models that give {data} reach {where}"
        if isinstance(found, Effect):
            cause = LACKING if found.violations.gaps else "hidden confounding (a hedge) leaves room"
            found = replace(found, shown="same support" if fit else "same distribution")
            reason = f"{cause}: {reason}"
        return replace(found, verdict="not identifiable", reason=reason, certificate=pair)


def _reaching(answer: Answer, bounds: Range, ends: Ends) -> Answer:
    """With these bounds, and the part that models reach. A fit's can overshoot a formula's."""
    (low, high), attained = bounds, None
    if reached := _rounded(ends.reached):
        is_inside = low - _HAIR <= reached[0] and reached[1] <= high + _HAIR
        if inside := ends if is_inside else ends.within(bounds):
            ends, attained = inside, tuple(min(high, max(low, end)) for end in reached)
    return replace(answer, bounds=bounds, attained=attained, ends=ends)


def _identified(answer: Answer, value: float, reason: str) -> Answer:
    known = replace(answer, verdict="identified", estimate=value, reason=reason, certificate=None)
    return exactly(replace(known, bounds=(value, value)))


def _unknown(answer: Answer, reason: str) -> Answer:
    return replace(answer, verdict="unknown", reason=reason, certificate=None)


def exactly(answer: Kind) -> Kind:
    """An identified value is attained by every model."""
    own: Answer = answer
    known = own.verdict == "identified" and own.estimate is not None
    return replace(own, attained=own.bounds) if known else answer


def _rounded(ends: tuple[Any, Any] | None) -> Range | None:
    return ends and (tidy(float(ends[0])), tidy(float(ends[1])))
