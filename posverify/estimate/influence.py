"""The ends of an effect's bounds, with their influence functions, for each kind of route."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.adjusting import Adjustment
from posverify.decide.routes import ClosedForm, DefinedTerms, Route
from posverify.decide.sampled import Slope
from posverify.decide.weighted import WeightedRoute
from posverify.errors import TooLarge
from posverify.estimate.cells import SampleCells
from posverify.estimate.design import End, Ends, Sizes, Unseen, unbiased
from posverify.estimate.gradients import Tape
from posverify.estimate.quantities import Side
from posverify.language import terms as t
from posverify.language.regimes import Range
from posverify.models.table import Array, group

#: Below this, mass that a formula leaves over is only rounding.
_ROUNDING = 1e-10
#: So many numbers about strata are kept for later contrasts.
_REMEMBERED = 5_000_000


class _Part(NamedTuple):
    """Some cells, by the strata of an adjustment."""

    cells: Array
    strata: Array
    #: For each stratum: its share of the whole sample, and its effective size.
    shares: Array
    sizes: Sizes
    size: float


@dataclass(frozen=True, eq=False)
class Influences:
    cells: SampleCells
    deadline: Deadline
    _tapes: dict[object, Tape] = field(default_factory=dict)
    _parts: dict[object, _Part] = field(default_factory=dict)
    _scores: dict[object, tuple[Array, float]] = field(default_factory=dict)

    def ends(self, side: Side, route: Route | None) -> Ends:
        if isinstance(route, Adjustment):
            return self.adjusted(side, route)
        with suppress(TooLarge):
            if isinstance(route, ClosedForm | DefinedTerms) and (ends := self._taped(side, route)):
                return ends
        return self.cells.design.anything(side.possible)

    def _score(self, side: Side, codes: Mapping[str, Array], count: int) -> Array:
        """What each of some rows adds to this chance or mean, by the outcomes that they have."""
        domains, cell = self.cells.domains, side.cell
        if side.scores is not None:
            (name,) = cell.outcomes
            return np.array(list(map(float, domains[name])))[codes[name]]
        return self._meeting(cell.outcome, codes, count)

    def _meeting(self, terms: Sequence[object], codes: Mapping[str, Array], count: int) -> Array:
        """1 for the rows that have these values, of the variables that they show."""
        found = np.ones(count)
        for term in terms:
            if isinstance(term, t.Fixed) and term.name in codes:
                found *= codes[term.name] == self.cells.domains[term.name].index(term.value)
        return found

    def _scored(self, side: Side) -> tuple[Array, float]:
        """Each cell's score, and the variance of one person's."""
        if (key := side.scores is None and side.cell.outcome) not in self._scores:
            design, scores = self.cells.design, self._score(side, self.cells.codes, len(self.cells))
            spread = design.moments(scores - design.shares @ scores)[0] / design.squares.sum()
            ranged = any(isinstance(term, Range) for term in side.cell.outcome)
            self._scores[key] = scores, 0.25 if ranged else spread
        return self._scores[key]

    def _part(self, route: Adjustment, values: Mapping[str, str], mask: Array | None) -> _Part:
        names = route.query.covariates + route.adjust
        if mask is None and (key := (names, *values.items())) in self._parts:
            return self._parts[key]
        design, stratum, cells = (
            self.cells.design,
            self.cells.strata(names),
            self.cells.having(values),
        )
        cells, count = cells if mask is None else cells[mask[cells]], int(stratum.max()) + 1
        shares = np.bincount(strata := stratum[cells], design.shares[cells], count)
        sizes = design.effective(cells, strata, count)
        part = _Part(cells, strata, shares, sizes, design.size(cells))
        if mask is None and len(self._parts) * count < _REMEMBERED:
            self._parts[key] = part
        return part

    def adjusted(
        self,
        side: Side,
        route: Adjustment,
        treated: Mapping[str, str] | None = None,
        among: Array | None = None,
        known: Array | None = None,
    ) -> Ends:
        """The adjustment formula, for those with the levels `treated`, or `among` some cells.

        Outside the `known` cells, the outcome is left open.
        """
        (least, most), values = side.possible, side.cell.values
        given = {name: values[name] for name in route.query.covariates}
        do = {name: values[name] for name in route.query.treatments}
        arm = self._part(route, do | given, known)
        population = self._part(route, {**(treated or {}), **given}, among)
        if not (total := population.shares.sum()):
            return self.ends(side, None)
        scores, spread = self._scored(side)
        scores, weights, empty = scores[arm.cells], population.shares / total, arm.shares == 0
        sums = np.bincount(arm.strata, self.cells.design.shares[arm.cells] * scores, len(weights))
        means = sums / (shares := arm.shares + empty)
        scales = weights * unbiased(arm.sizes.units) / shares
        residuals = scales[arm.strata] * (scores - means[arm.strata])
        rises, falls = weights * (most - means), weights * (means - least)
        unseen, ends = Unseen.of(arm.sizes, rises, falls, weights * weights * spread), []
        for fill in (least, most) if weights @ empty else (least,):
            means[empty] = fill
            value, influence = float(weights @ means), np.zeros(len(self.cells))
            influence[population.cells] = ((means - value) / total)[population.strata]
            influence[arm.cells] += residuals
            new_stratum = Unseen.of_one(population.size, most - value, value - least)
            ends.append(End(value, influence, unseen.plus(new_stratum)))
        return ends[0], ends[-1]

    def supported(self, side: Side, route: Adjustment) -> Array:
        """A mask of the cells in whose stratum someone has the side's level."""
        values, query = side.cell.values, route.query
        arm = self._part(route, {n: values[n] for n in query.treatments + query.covariates}, None)
        return np.asarray(arm.shares > 0)[self.cells.strata(query.covariates + route.adjust)]

    def _taped(self, side: Side, route: ClosedForm | DefinedTerms) -> Ends | None:
        """The chance of the cell over that of its conditions. What is left over may go anywhere."""
        formulas: Sequence[t.Formula]
        defined = all(e.verdict == "identified" and e.source is route for e in side.effects)
        defined &= route.name != "consistency"
        if isinstance(route, ClosedForm):
            formulas, values, defined = (route.expression, t.ONE, t.ONE), side.cell.values, True
        elif isinstance(route, WeightedRoute) and route.weighted.scaled and not defined:
            return None
        else:
            masses, values = route.masses, route.values_at(side.cell)
            last = masses.bottom if defined else t.Difference(masses.total, masses.accounted)
            formulas = masses.cell, masses.given, last
        # The cells of an intervention come together and share a tape, so only the latest is kept.
        setting = (name for name in side.cell.treatments if name not in side.cell.outcomes)
        do = {name: values[name] for name in setting if name in values}
        if (key := (*formulas, *do.items())) not in self._tapes:
            self._tapes.clear()
            self._tapes[key] = Tape(formulas, do, self.cells, self.deadline)
        tape = self._tapes[key]
        given = [self._meeting(side.cell.given, r.by_name, len(r.values)) for r in tape.results]
        top, (known, rest) = tape.results[0], (tape.results[n].values @ given[n] for n in (1, 2))
        slack = 0.0 if defined or rest < _ROUNDING else rest
        if (whole := rest if defined else known + slack) < _ROUNDING:
            return None
        scores, ends = self._score(side, top.by_name, len(top.values)) * given[0], []
        # A named formula's own values add up to the chance of everything.
        reach = tape.derivatives(given[0] * isinstance(route, ClosedForm), given[1] / whole, 0)
        for fill in side.possible if slack else side.possible[:1]:
            value = float((top.values @ scores + slack * fill) / whole)
            seeds = scores, -value * given[1], (fill - value) * bool(slack)
            slopes = tape.derivatives(*(seed / whole for seed in seeds))
            ends.append(self._from_tape(side, value, tape, slopes, reach))
        return ends[0], ends[-1]

    def _from_tape(
        self, side: Side, value: float, tape: Tape, slopes: list[Array], reach: list[Array]
    ) -> End:
        """`reach` is how much of the population passes through each entry, for each unit of it."""
        cells, (least, most) = self.cells, side.possible
        arm = cells.having(dict(x for x in side.cell.do if isinstance(x, t.Fixed)))
        unseen = Unseen.of_one(cells.design.size(arm), most - value, value - least)
        influence, spread = np.zeros(len(cells)), self._scored(side)[1]
        for part, slope, passing in zip(tape.conditionals, slopes, reach, strict=True):
            if not len(slope):
                continue
            own = np.zeros(len(part.cells))
            own[part.hits] = slope[part.entry]
            means, sizes = self._add_residuals(influence, part.cells, part.strata, own)
            weights = np.zeros(len(means))
            np.maximum.at(weights, part.stratum, np.abs(passing))
            rises = (weights * (most - value) - means).clip(0, weights * (most - least))
            falls = weights * (most - least) - rises
            unseen = unseen.plus(Unseen.of(sizes, rises, falls, weights * weights * spread))
        return End(value, influence, unseen)

    def _add_residuals(
        self, influence: Array, rows: Array, strata: Array, slopes: Array
    ) -> tuple[Array, Sizes]:
        """Add one conditional's part. Returns each stratum's mean slope and effective size."""
        design = self.cells.design
        totals = np.bincount(strata, design.shares[rows])
        sizes = design.effective(rows, strata, len(totals))
        totals = totals + (totals == 0)
        means = np.bincount(strata, design.shares[rows] * slopes) / totals
        influence[rows] += (slopes - means[strata]) * (unbiased(sizes.units) / totals)[strata]
        return means, sizes

    def sloped(self, side: Side, bounds: Sequence[Any], slopes: Sequence[Sequence[Slope]]) -> Ends:
        """Ends that are given by their derivatives."""
        width = side.possible[1] - side.possible[0]
        low, high = (self._sloped(float(bounds[n]), slopes[n], width) for n in (0, 1))
        return low, high

    def _sloped(self, value: float, slopes: Sequence[Slope], width: float) -> End:
        cells = self.cells
        influence = np.zeros(len(cells))
        unseen = Unseen.of_one(cells.design.size(np.arange(len(cells))), width, width)
        for variable, given, contexts, by_value in slopes:
            both = np.vstack([contexts.reshape(len(by_value), len(given)), cells.columns(given)])
            places, numbers = group(both, cells.sizes(given))
            listed = np.full(len(places), -1)
            listed[numbers[: len(by_value)]] = np.arange(len(by_value))
            context, codes = listed[numbers[len(by_value) :]], cells.codes[variable]
            rows = np.flatnonzero(context >= 0)
            if len(rows):
                own = by_value[context[rows], codes[rows]]
                means, sizes = self._add_residuals(influence, rows, context[rows], own)
                rises = by_value[: len(means)].max(axis=1) - means
                falls = means - by_value[: len(means)].min(axis=1)
                unseen = unseen.plus(Unseen.of(sizes, rises, falls, (rises + falls) ** 2 / 4))
        return End(value, influence, unseen)
