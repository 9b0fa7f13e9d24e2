"""How an end moves with the data, to first order. Intervals around the bounds start from this.

By the envelope theorem, the derivative holds the dual solution and the model fixed.
"""

from collections import defaultdict
from math import prod

import numpy as np

from posverify.bounds.diagram import Event
from posverify.bounds.ends import Ends
from posverify.bounds.program import ALWAYS
from posverify.decide.sampled import Slope
from posverify.errors import TooLarge


def slopes(ends: Ends, sign: int) -> list[Slope]:
    """For the lower end if `sign` is -1, else for the upper."""
    known = ends.programs.fitted.known
    direct, found = _by_event(ends, sign), []
    scales = _scales(ends, sign, direct)
    for district, chances in known.chances.items():
        # For each event, the derivative by its chance, with the later conditionals held fixed.
        below: dict[Event, float] = defaultdict(float)
        for own in (known.conditionals[name] for name in reversed(district)):
            table = np.array([[direct[e] + below[e] for e in events] for events in own.events])
            share = np.array([[float(chances[e]) for e in events] for events in own.events])
            reach = np.array([[scales.get(max(events[0])[0], 0.0)] for events in own.events])
            if not (table.any() or reach.any()):
                continue
            whole = share.sum(axis=1, keepdims=True)
            means = (table * share).sum(axis=1) / np.where(whole[:, 0] > 0, whole[:, 0], 1)
            for before, mean in zip(own.before, means.tolist(), strict=True):
                below[before] += mean
            # An empty cell has no multiplier, so it is taken to push the end out as far as any.
            outward = np.maximum(sign * table.T, sign * means + reach.T).max(axis=0)[:, None]
            table = np.where(share > 0, table, sign * outward)
            found.append(Slope(own.name, own.given, own.settings, table * whole))
    return found


def _scales(ends: Ends, sign: int, direct: dict[Event, float]) -> dict[int, float]:
    """For each confounded response, the largest derivative in its block of the program."""
    mixture = (ends.low if sign < 0 else ends.high).mixture
    assert mixture
    (top, bottom), largest = ends.programs.ratio(ends.objective), dict[int | None, float]()
    unit = mixture.value(bottom)
    weights = [(event, float(weight / unit)) for event, weight in top.items()]
    for event, weight in (*weights, *direct.items()):
        block = mixture.block_of.get(min(event)[0]) if event else None
        largest[block] = max(largest.get(block, 0.0), abs(weight))
    responses = ends.programs.fitted.known.responses
    confounded = (r for r in mixture.block_of if responses.graph.siblings[responses.names[r]])
    return {response: largest.get(mixture.block_of[response], 0.0) for response in confounded}


def _by_event(ends: Ends, sign: int) -> dict[Event, float]:
    """The derivative by each known chance."""
    programs, end = ends.programs, ends.low if sign < 0 else ends.high
    known, mixture = programs.fitted.known, end.mixture
    if mixture is None or end.limit is None:
        raise TooLarge("this end has no dual solution")
    terms = programs.paths
    direct: dict[Event, float] = defaultdict(float)

    def add(polynomial: dict[Event, float], factor: float) -> float:
        """Add a polynomial's derivatives, and return its value."""
        total = 0.0
        for event, weight in polynomial.items():
            parts = known.parts(event).items()
            fixed = {p: float(known.chances[d][p]) for d, p in parts if p in known.chances[d]}
            weight *= float(mixture.chance(event.difference(*fixed)))
            total += weight * prod(fixed.values())
            for part in fixed if factor else ():
                direct[part] += factor * weight * prod(p for e, p in fixed.items() if e != part)
        return total

    unit = 1.0
    for ratio in ends.objective.ratios:
        top, bottom = ({e: float(w) for e, w in terms.polynomial(side).items()} for side in ratio)
        above, below = add(top, 0), add(bottom, 0)
        add(top, 1 / below)
        add(bottom, -above / below**2)
        unit = unit if programs.expansion.polynomial(ratio[1]).keys() == {ALWAYS} else below
    for (event, side), multiplier in (end.multipliers or {}).items():
        direct[event] += sign * float(multiplier * mixture.chance(side)) / unit
    return direct
