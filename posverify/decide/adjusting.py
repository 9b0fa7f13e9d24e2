"""The adjustment formula on a table, for every stratum at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from posverify.decide.routes import NO_INFORMATION, Reading, Route
from posverify.decide.violations import Violations
from posverify.derive.adjustment import adjustment_formula
from posverify.errors import listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query, values_of
from posverify.models.strata import Gap
from posverify.models.table import Array, Table, add_up

#: A stratum is thin if it has fewer people than this at a treatment level, but some.
THIN = 5


@dataclass(frozen=True)
class Level:
    """One treatment level, at one setting of the conditions. Arrays run over the strata."""

    #: The weight of each stratum, and of its part that has the treatment.
    population: Array
    treated: Array
    #: For each treated cell of the table: its stratum, its outcome's number, and P(y | x, z).
    strata: Array
    outcomes: Array
    chances: Array

    @cached_property
    def seen(self) -> set[int]:
        """The numbers of the outcomes that occur."""
        return set(np.unique(self.outcomes).tolist())

    @property
    def empty(self) -> Array:
        return np.asarray((self.population > 0) & (self.treated == 0), dtype=bool)

    def average(self, weights: Array, count: int) -> tuple[Array, float]:
        """Each outcome's chance in a population with these weights, and the mass left unknown."""
        shares = (weights / weights.sum()).astype(float)
        lows = np.bincount(self.outcomes, shares[self.strata] * self.chances, count)
        return lows, float(shares[self.treated == 0].sum())


@dataclass(frozen=True, eq=False)
class Adjustment(Route):
    """Which strata are empty is decided in whole numbers. Only the averages are floats."""

    graph: Graph
    #: The query that is adjusted, with no values: the one asked, or one that equals it.
    query: Query
    adjust: tuple[str, ...]
    _known: dict[object, tuple[Level, Array, Violations]] = field(
        default_factory=dict, init=False, repr=False
    )
    name: str = field(default="adjustment", kw_only=True)

    @property
    def adjustment(self) -> tuple[str, ...]:
        return self.adjust

    @property
    def label(self) -> str:
        return (
            f"adjustment for {{{listing(self.adjust)}}}" if self.adjust else "the plain conditional"
        )

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self._stratifiers, *self.query.treatments, *self.query.outcomes)

    @property
    def _stratifiers(self) -> tuple[str, ...]:
        return self.query.covariates + self.adjust

    @cached_property
    def adjusts_for_descendants(self) -> bool:
        """Whether the treatment can move a person from one stratum to another."""
        return not self.graph.descendants(self.query.treatments).isdisjoint(self._stratifiers)

    @cached_property
    def _cells(self) -> Table:
        return self.table.select(self.variables)

    @cached_property
    def _strata(self) -> tuple[Table, Array]:
        """The strata, and the one that each cell lies in."""
        return self._cells.select(self._stratifiers), self._cells.group(self._stratifiers)[1]

    @cached_property
    def _outcomes(self) -> tuple[dict[object, int], Array]:
        """A number for each setting of the outcomes that occurs, and each cell's number."""
        seen = self._cells.select(self.query.outcomes).rows()
        return {y: n for n, y in enumerate(seen)}, self._cells.group(self.query.outcomes)[1]

    @cached_property
    def unsupported(self) -> int:
        """How many of the observed treatment levels lack a stratum, counted over the conditions."""
        levels = self.query.covariates + self.query.treatments
        places, level = self._cells.group(levels)
        present = self._cells.group(self._stratifiers + self.query.treatments)[0]
        needed = np.bincount(self._strata[0].group(self.query.covariates)[1])
        setting = self._cells.group(self.query.covariates)[1][places]
        return int((np.bincount(level[present]) < needed[setting]).sum())

    def formula(self, cell: Query) -> t.Formula:
        return adjustment_formula(self.query.at(cell.values), self.adjust)

    def arm(self, cell: Query) -> Level:
        return self._at(cell)[0]

    def _at(self, cell: Query) -> tuple[Level, Array, Violations]:
        if (key := (cell.do, cell.given)) not in self._known:
            own = self.query.at(cell.values)
            strata, stratum = self._strata
            population = strata.weights * strata.matching(values_of(own.given))
            rows = self._cells.matching(values_of(own.do + own.given))
            weights, within = self._cells.weights[rows], stratum[rows]
            treated = add_up(within, weights, len(population))
            chances = (weights / treated[within]).astype(float)
            arm = Level(population, treated, within, self._outcomes[1][rows], chances)
            lows, violations = np.zeros(0), Violations()
            if total := int(population.sum()):
                lows, slack = arm.average(population, len(self._outcomes[0]))
                missing = tuple(t.Fixed(*term) for term in values_of(own.do).items())
                gaps = (Gap(missing, strata.where(arm.empty)),) if arm.empty.any() else ()
                few = THIN * (strata.person or int(strata.counted))
                thin = strata.where((treated > 0) & (treated < few)) if few else None
                violations = Violations(gaps, slack, total, self._cells, thin)
            self._known[key] = arm, lows, violations
        return self._known[key]

    def read(self, cell: Query) -> Reading:
        arm, lows, violations = self._at(cell)
        if not len(lows):
            return NO_INFORMATION
        return self._reading(cell, arm, lows, violations.share, not violations.gaps, violations)

    def reader_among(self, weights: Array) -> Callable[[Query], Reading]:
        """Reads effects in another population, which is given by the weights of its strata."""
        known: dict[object, tuple[Array, float, bool]] = {}
        nothing = Violations()

        def read(cell: Query) -> Reading:
            if cell.do not in known:
                arm = self.arm(cell)
                defined = not weights[arm.treated == 0].any()
                known[cell.do] = (*arm.average(weights, len(self._outcomes[0])), defined)
            return self._reading(cell, self.arm(cell), *known[cell.do], nothing)

        return read

    def _reading(
        self,
        cell: Query,
        arm: Level,
        lows: Array,
        slack: float,
        defined: bool,
        violations: Violations,
    ) -> Reading:
        number = self._outcomes[0].get(tuple([term[1] for term in cell.outcome]))
        low = 0.0 if number is None else min(1.0, float(lows[number]))
        return Reading(low, min(1.0, low + slack), defined, violations, number in arm.seen)
