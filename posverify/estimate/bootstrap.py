"""Percentile intervals, by resampling people and reading the same formulas again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from posverify.deadline import Deadline
from posverify.decide.sampled import LEVEL, Interval
from posverify.decide.verdicts import Progress
from posverify.estimate.quantities import Answer, difference, sides_of
from posverify.models.table import Table


def resampled(
    table: Table,
    answers: Sequence[Answer],
    resamples: int,
    seed: int,
    deadline: Deadline,
    progress: Progress,
) -> list[Answer]:
    """The same answers, with a percentile interval on each that a formula identifies, if it varies.

    A resample can empty a stratum. Dropping such resamples would keep only the well-behaved ones,
    so each counts with its lower bound towards the lower end, and its upper towards the upper.
    """
    effects = {a: [e for side in sides_of(a) for e in side.effects] for a in answers}
    targets = [
        answer
        for answer, own in effects.items()
        if all(e.verdict == "identified" and e.source and not e.ends for e in own)
    ]
    if not (routes := {e: e.source for a in targets for e in effects[a] if e.source}):
        return list(answers)
    cells = table.select(sorted({name for route in {*routes.values()} for name in route.variables}))
    rng = np.random.default_rng(seed)
    ends, lost = np.zeros((len(targets), 2, resamples)), np.zeros(len(targets), dtype=int)
    for number in range(resamples):
        progress("resampling", number, resamples)
        deadline.check()
        counts = rng.multinomial(cells.total, (cells.weights / cells.total).astype(float))
        drawn = replace(cells, weights=counts).where(counts > 0)
        again = {route: route.on(drawn, deadline) for route in {*routes.values()}}
        readings = {effect: again[route].read(effect.cell) for effect, route in routes.items()}
        for place, answer in enumerate(targets):
            each = [
                side.bounds([readings[e].bounds for e in side.effects]) for side in sides_of(answer)
            ]
            ends[place, :, number] = difference(each)
            lost[place] += not all(readings[effect].defined for effect in effects[answer])
    found = {}
    for answer, both, count in zip(targets, ends, lost.tolist(), strict=True):
        low, high = map(float, map(np.quantile, both, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]))
        if low < high:
            found[answer] = replace(
                answer, interval=Interval(low, high, LEVEL, resamples, seed, count)
            )
    return [found.get(answer, answer) for answer in answers]
