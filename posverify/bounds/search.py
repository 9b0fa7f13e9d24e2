"""The greatest value of a polynomial over the models: a proved limit, and a model to reach it.

With one district in play, one linear program gives both. With several, the program lets their
latents depend on each other, but still asks each district to meet its constraints given the others'
events. Its dual is a limit, and improving one district at a time gives a model.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from flint import fmpq

from posverify import limits
from posverify.bounds.diagram import Event, independent
from posverify.bounds.program import ALWAYS, Constraint, Mixture, Optimum, Polynomial, Program
from posverify.bounds.responses import District, Known
from posverify.bounds.simplex import ONE, ZERO
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.remembering import remembered

#: A model, as a distribution of response types for each district.
Point = Mapping[District, Mixture]


class EndSearch:
    def __init__(self, known: Known, base: Point, deadline: Deadline) -> None:
        self.known, self.base, self.deadline = known, base, deadline
        #: Events that later objectives will have, so that one program can serve them all.
        self.expected: set[Event] = set()
        self._programs: list[tuple[list[District], frozenset[Event], Program]] = []
        self._arcs_left = limits.PROGRAM_ARCS
        #: The arcs in the largest program so far.
        self.largest = 0

    def limit(self, polynomial: Polynomial) -> Optimum:
        """No model exceeds its value. With one moving district, its mixture is that of a model."""
        varying = {event: weight for event, weight in polynomial.items() if event}
        key = frozenset((event, weight.p, weight.q) for event, weight in varying.items())
        best = self._optimum(key, polynomial=varying)
        return replace(best, value=best.value + polynomial.get(ALWAYS, ZERO))

    @remembered
    def _optimum(self, key: object, *, polynomial: Polynomial) -> Optimum:
        if all(map(self._is_free, polynomial)):
            return _best_values(polynomial, self.known.responses.sizes)
        program = self._program(frozenset(polynomial))
        self.largest = max(self.largest, program.size)
        if program.size > self._arcs_left:
            raise TooLarge("the query needs too many linear programs")
        self._arcs_left -= program.size
        return program.maximize(polynomial)

    def _is_free(self, event: Event) -> bool:
        """Whether it is about one response, of which the data say nothing."""
        district = self.known.district[self.known.responses.names[min(event)[0]]]
        known = self.known.is_coupled(district) or event in self.known.chances[district]
        return len(event) == 1 and not known

    def _program(self, events: frozenset[Event]) -> Program:
        """An earlier program that has these events, or a new one, with the expected if they fit."""
        moving, wider = self.known.moving(events), events | self.expected
        for districts, built, program in self._programs:
            if districts == moving and events <= built:
                return program
        with suppress(TooLarge):
            if self.known.moving(wider) == moving:
                return self._build(wider)
        return self._build(events)

    @remembered
    def _build(self, events: frozenset[Event]) -> Program:
        known, chances, banned = self.known, dict[Constraint, fmpq](), list[Event]()
        read = {response for event in events for response, _ in event}
        for district in (moving := known.moving(events)):
            needed = known.is_coupled(district)
            own = known.constraints(district).items()
            chances |= {c: p for c, p in own if needed or min(c[0])[0] in read}
            banned += [event for event in known.banned(district) if needed or min(event)[0] in read]
        waiting = sorted(events, key=sorted)
        seen, most = set(waiting), len(chances) + limits.JOINT_CONSTRAINTS
        for event in waiting:
            self.deadline.check()
            for district, part in parts.items() if len(parts := known.parts(event)) > 1 else ():
                side, blocks = event - part, self._blocks(district)
                for near in chain(*dict.fromkeys(blocks.get(r, ()) for r, _ in sorted(part))):
                    chances[near, side] = known.chances[district][near]
                if side not in seen:
                    seen.add(side)
                    waiting.append(side)
            if len(chances) > most:
                raise TooLarge("the linear program would be too large")
        listed, sizes = waiting[: len(events)], known.responses.sizes
        program = Program(chances, banned, listed, sizes, self.deadline)
        self._programs.append((moving, events, program))
        return program

    @remembered
    def _blocks(self, district: District) -> dict[int, tuple[Event, ...]]:
        """For each response, the constraints of the independent block that it belongs to."""
        needed = [event for event, _ in self.known.constraints(district)]
        blocks: dict[int, tuple[Event, ...]] = {}
        for group in independent([*enumerate(map(tuple, needed + self.known.banned(district)))]):
            own = tuple(needed[number] for number, _ in group if number < len(needed))
            blocks |= {response: own for _, event in group for response, _ in event}
        return blocks

    @remembered
    def share(self, joint: Mixture, district: District) -> Mixture:
        """One district's part of a mixture. Responses that it lacks stay as they were."""
        names = self.known.responses.names
        blocks = [
            [(p, {r: v for r, v in kind.items() if names[r] in district}) for p, kind in block]
            for block in joint.blocks
        ]
        own = Mixture([block for block in blocks if any(kind for _, kind in block)])
        base = () if self.known.is_coupled(district) else self.base[district].blocks
        return Mixture([*own.blocks, *(b for b in base if min(b[0][1]) not in own.block_of)])

    def improved(self, polynomial: Polynomial, start: Point) -> Point:
        """The model after each district in turn has been optimised, with the others held."""
        terms = [(weight, self.known.parts(event)) for event, weight in polynomial.items()]
        point = dict(start)
        with suppress(TooLarge):
            for district in self.known.moving(polynomial):
                linear: Polynomial = {}
                for weight, parts in terms:
                    if district in parts:
                        for other in parts.keys() - {district}:
                            weight *= point[other].chance(parts[other])
                        linear[parts[district]] = linear.get(parts[district], ZERO) + weight
                point[district] = self.share(self.limit(linear).mixture, district)
        return point


def _best_values(polynomial: Polynomial, sizes: Sequence[int]) -> Optimum:
    """Free responses need no program: each takes its best value. Empty strata are of this kind."""
    weights: dict[int, list[fmpq]] = {}
    for ((response, value),), weight in polynomial.items():
        weights.setdefault(response, [ZERO] * sizes[response])[value] = weight
    kind = {response: row.index(max(row)) for response, row in weights.items()}
    return Optimum(
        sum(map(max, weights.values()), ZERO), {}, Mixture([[(ONE, kind)]] if kind else [])
    )


def value_at(point: Point, polynomial: Polynomial) -> fmpq:
    return Mixture([block for own in point.values() for block in own.blocks]).value(polynomial)
