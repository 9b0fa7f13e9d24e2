"""A regime as a sample meets it: at each step, who keeps their treatment, and who gets another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from posverify.deadline import Deadline
from posverify.estimate.rules import Event, at_rows, meeting
from posverify.language.counterfactual import given_by
from posverify.language.regimes import Draw, Range, Rule
from posverify.language.terms import Fixed
from posverify.models.sample import Sample
from posverify.models.table import Array


class Move(NamedTuple):
    """One level that a step gives. The masks are over the rows at risk."""

    level: str
    #: The chance of being given it, which is 1 unless the assignment is random.
    chance: float
    #: Those who are given it, and those who have it and so can speak for them.
    gets: Array
    has: Array


class Assignment(NamedTuple):
    """What a step does to the rows at risk."""

    moves: list[Move]
    #: Each row's chance of being given the level that it has anyway.
    kept: Array


@dataclass(frozen=True)
class Period:
    """One treatment of a sequence, and the covariates given which it is as good as random."""

    term: Fixed | Rule | Draw
    given: tuple[str, ...]
    #: The step is only for those whose natural value meets this, as for the treated.
    natural: Event | None = None
    #: Whether the step before set this treatment too, for the mediators of a natural effect.
    again: bool = False

    @property
    def variable(self) -> str:
        return self.term.name

    def assignment(self, sample: Sample, rows: Array, deadline: Deadline) -> Assignment:
        domain, actual = sample.domains[self.variable], sample.codes[self.variable][rows]
        exempt = sample.exempt.get(self.variable, np.zeros(len(sample), dtype=bool))[rows]
        asked = np.array([*map(self._is_for, domain)])
        moves, kept = [], np.zeros(len(rows))
        for chance, levels in self._levels(sample, rows, deadline):
            own = levels[actual, np.arange(len(rows))] if len(levels) > 1 else levels[0]
            own = np.where(asked[actual], np.where(exempt, actual, own), -1)
            kept += chance * (own == actual)
            for code in np.flatnonzero(np.bincount(levels.ravel())).tolist():
                others = np.flatnonzero(asked & (np.arange(len(domain)) != code))
                sources = levels[others] if len(levels) > 1 else levels[: len(others)]
                if (moving := (sources == code).any(axis=0) & ~exempt).any():
                    gets, has = (moving & (column == code) for column in (own, actual))
                    moves.append(Move(domain[code], chance, gets, has))
        return Assignment(moves, kept)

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
        term, domain = self.term, sample.domains[self.variable]
        if not isinstance(term, Rule):
            for value, chance in term.chances if isinstance(term, Draw) else [(term.value, 1)]:
                if chance:
                    yield float(chance), np.full((1, len(rows)), domain.index(value))
            return
        lines = []
        for code in range(len(domain) if term.name in term.expression.names else 1):
            supposed = sample.with_codes(term.name, domain, np.full(len(sample), code))
            lines.append(
                at_rows(
                    term.expression,
                    lambda values: domain.index(given_by(term, values, sample.domains)),
                    supposed,
                    rows,
                    deadline,
                )
            )
        yield 1.0, np.array(lines)


@dataclass(frozen=True)
class Regime:
    """Treatments in their order, for the people who meet some conditions."""

    steps: tuple[Period, ...]
    conditions: tuple[Event, ...] = ()

    def population(self, sample: Sample) -> Array:
        """A mask of those whom the effect is about."""
        natural = [step.natural for step in self.steps if step.natural and not step.again]
        return meeting([*self.conditions, *natural], sample)

    def followed(self, sample: Sample, deadline: Deadline) -> Array:
        """Each row's chance of being given, at every step, what it has anyway."""
        chances = self.population(sample).astype(float)
        for step in self.steps:
            if len(rows := np.flatnonzero(chances)):
                chances[rows] *= step.assignment(sample, rows, deadline).kept
        return chances
