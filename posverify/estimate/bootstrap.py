"""Percentile intervals, by resampling people and reading the same formulas again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.effect import Effect
from posverify.decide.routes import Reading
from posverify.decide.sampled import LEVEL, Interval
from posverify.decide.verdicts import Progress
from posverify.estimate.quantities import Quantity, difference, sides_of
from posverify.models.table import Table


def with_intervals(
    table: Table,
    groups: Sequence[Sequence[Effect | Quantity]],
    resamples: int,
    seed: int,
    deadline: Deadline,
    progress: Progress,
) -> list[list[Any]]:
    """The same answers, with a percentile interval on each that a formula identifies, if it varies.

    A resample can empty a stratum. Dropping such resamples would keep only the well-behaved ones,
    so each counts with its lower bound towards the lower end, and its upper towards the upper.
    """
    all_sides = {answer: sides_of(answer) for group in groups for answer in group}
    targets = {
        answer: sides
        for answer, sides in all_sides.items()
        if all(
            effect.verdict == "identified" and effect.source and not effect.ends
            for side in sides
            for effect in side.effects
        )
    }
    if not targets:
        return [list(group) for group in groups]
    sources = {
        e: e.source for sides in targets.values() for s in sides for e in s.effects if e.source
    }
    cells = table.select(
        sorted({name for route in set(sources.values()) for name in route.variables})
    )
    rng = np.random.default_rng(seed)
    readings: dict[Effect, Reading] = {}
    ends = np.zeros((resamples, len(targets), 2))
    lost = np.zeros(len(targets), dtype=int)
    for number in range(resamples):
        progress("resampling", number, resamples)
        deadline.check()
        counts = rng.multinomial(cells.total, (cells.weights / cells.total).astype(float))
        drawn = replace(cells, weights=counts).where(counts > 0)
        again = {route: route.on(drawn, deadline) for route in set(sources.values())}
        readings.update(
            {effect: again[route].read(effect.cell) for effect, route in sources.items()}
        )
        for place, sides in enumerate(targets.values()):
            ends[number, place] = difference(
                [s.bounds(lambda e: readings[e].bounds) for s in sides]
            )
            lost[place] += not all(readings[e].defined for side in sides for e in side.effects)
    lows = np.quantile(ends[..., 0], (1 - LEVEL) / 2, axis=0).tolist()
    highs = np.quantile(ends[..., 1], (1 + LEVEL) / 2, axis=0).tolist()
    found = {
        answer: Interval(low, high, LEVEL, resamples, seed, count)
        for answer, low, high, count in zip(targets, lows, highs, lost.tolist(), strict=True)
        if low < high
    }
    return [[replace(a, interval=found.get(a, a.interval)) for a in group] for group in groups]
