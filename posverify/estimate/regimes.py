"""A regime as a sample meets it: at each step, who keeps their treatment, and who gets another."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from posverify.deadline import Deadline
from posverify.estimate.rules import at_rows, meeting
from posverify.language.counterfactual import given_by
from posverify.language.regimes import Draw, Range, Rule
from posverify.language.terms import Fixed
from posverify.models.sample import Sample
from posverify.models.table import Array


@dataclass(frozen=True, eq=False)
class Need:
    """A positivity requirement: among those at risk, a level must occur whatever the covariates."""

    treatment: Fixed
    given: tuple[str, ...]
    #: The positions of the rows at risk. Two masks over those say who is given the level, and who
    #: has it and so can speak for them.
    rows: Array
    gets: Array
    has: Array
    #: The chance of being given it, which is 1 unless the assignment is random.
    chance: float = 1.0
    #: What those at risk have in common.
    among: Mapping[str, str] = field(default_factory=dict)

    def where(self, kept: Array) -> Need:
        return replace(self, rows=self.rows[kept], gets=self.gets[kept], has=self.has[kept])


@dataclass(frozen=True)
class Period:
    """One treatment of a sequence, and the covariates given which it is as good as random."""

    term: Fixed | Rule | Draw
    given: tuple[str, ...]
    #: The step is only for those whose natural value meets this, as for the treated.
    natural: Fixed | Range | None = None
    #: Whether the step before set this treatment too, for the mediators of a natural effect.
    again: bool = False

    def assign(self, sample: Sample, rows: Array, deadline: Deadline) -> tuple[list[Need], Array]:
        """The levels to which some of these rows may be moved, and each row's chance of staying.

        The second array is over all the rows of the sample.
        """
        name, needs, kept = self.term.name, [], np.zeros(len(sample))
        domain, actual = sample.domains[name], sample.codes[name][rows]
        exempt = sample.exempt.get(name, np.zeros(len(sample), dtype=bool))[rows]
        asked = np.array([*map(self._is_for, domain)])
        for chance, levels in self._levels(sample, rows, deadline):
            own = levels[actual, np.arange(len(rows))] if len(levels) > 1 else levels[0]
            own = np.where(asked[actual], np.where(exempt, actual, own), -1)
            kept[rows] += chance * (own == actual)
            for code in np.flatnonzero(np.bincount(levels.ravel())).tolist():
                others = np.flatnonzero(asked & (np.arange(len(domain)) != code))
                sources = levels[others] if len(levels) > 1 else levels[: len(others)]
                if (moving := (sources == code).any(axis=0) & ~exempt).any():
                    gets, has = own == code, actual == code
                    need = Need(Fixed(name, domain[code]), self.given, rows, gets, has, chance)
                    needs.append(need.where(moving & (gets | has)))
        return needs, kept

    def _is_for(self, value: str) -> bool:
        if isinstance(self.natural, Range):
            return bool(self.natural.expression.at([value]))
        return self.natural is None or self.natural.value == value

    def _levels(
        self, sample: Sample, rows: Array, deadline: Deadline
    ) -> Iterator[tuple[float, Array]]:
        """For each result of a draw: its chance, and the level that each row then gets.

        A rule that reads the natural value gives a line of levels for each such value.
        """
        term, domain = self.term, sample.domains[self.term.name]
        if not isinstance(term, Rule):
            for value, chance in term.chances if isinstance(term, Draw) else [(term.value, 1)]:
                if chance:
                    yield float(chance), np.full((1, len(rows)), domain.index(value))
            return

        def level(values: list[str]) -> int:
            return domain.index(given_by(term, values, sample.domains))

        codes = range(len(domain) if term.name in term.expression.names else 1)
        supposed = (sample.with_codes(term.name, domain, np.full(len(sample), n)) for n in codes)
        yield 1.0, np.array([at_rows(term.expression, level, s, rows, deadline) for s in supposed])


@dataclass(frozen=True)
class Regime:
    """Treatments in their order, for the people who meet some conditions."""

    steps: tuple[Period, ...]
    conditions: tuple[Fixed | Range, ...] = ()

    def population(self, sample: Sample) -> Array:
        """A mask of those whom the effect is about."""
        natural = [step.natural for step in self.steps if step.natural and not step.again]
        return meeting([*self.conditions, *natural], sample)

    def followed(self, sample: Sample, deadline: Deadline) -> Array:
        """Each row's chance of being given, at every step, what it has anyway."""
        chances = self.population(sample).astype(float)
        for step in self.steps:
            chances *= step.assign(sample, np.flatnonzero(chances), deadline)[1]
        return chances
