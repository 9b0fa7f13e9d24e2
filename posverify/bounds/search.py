"""The greatest value of a polynomial over the models: a proved limit, and a model to reach it.

With one district in play, one linear program gives both. With several, the program lets their
latents depend on each other, but still asks each district to meet its constraints given the others'
events. Its dual is a limit, and improving one district at a time gives a model.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress

from flint import fmpq

from posverify import limits
from posverify.bounds.diagram import Event, independent
from posverify.bounds.program import ALWAYS, Constraint, Mixture, Optimum, Polynomial, Program
from posverify.bounds.responses import District, Known
from posverify.bounds.simplex import ONE, ZERO
from posverify.deadline import Deadline
from posverify.errors import TooLarge

_MOST_ROUNDS = 8

#: A model, as a distribution of response types for each district.
Point = Mapping[District, Mixture]


class EndSearch:
    def __init__(self, known: Known, base: Point, deadline: Deadline) -> None:
        self.known, self.base, self.deadline = known, base, deadline
        #: Events that later objectives will have, so that one program can serve them all.
        self.expected: set[Event] = set()
        self._district = {name: district for district in known.chances for name in district}
        self._programs: dict[frozenset[Event], Program | TooLarge] = {}
        self._optima: dict[object, Optimum] = {}
        self._blocks: dict[District, dict[int, list[Event]]] = {}
        self._shares: dict[tuple[Mixture, District], Mixture] = {}
        self._arcs_left = limits.PROGRAM_ARCS
        #: The arcs in the largest program so far.
        self.largest = 0

    def parts(self, event: Event) -> dict[District, Event]:
        names, found = self.known.responses.names, dict[District, list[tuple[int, int]]]()
        for literal in event:
            found.setdefault(self._district[names[literal[0]]], []).append(literal)
        return {district: frozenset(part) for district, part in found.items()}

    def moving(self, events: Iterable[Event]) -> list[District]:
        names = self.known.responses.names
        found = {self._district[names[response]] for event in events for response, _ in event}
        return sorted(found)

    def limit(self, polynomial: Polynomial) -> Optimum:
        """No model exceeds its value. With one moving district, its mixture is that of a model."""
        varying = {event: weight for event, weight in polynomial.items() if event}
        key = frozenset((event, weight.p, weight.q) for event, weight in varying.items())
        if key not in self._optima and all(map(self._is_free, varying)):
            self._optima[key] = _best_values(varying, self.known.responses.sizes)
        elif key not in self._optima:
            program = self._program(frozenset(varying))
            self.largest = max(self.largest, program.size)
            if (left := self._arcs_left - program.size) < 0:
                raise TooLarge("the query needs too many linear programs")
            self._arcs_left, self._optima[key] = left, program.maximize(varying)
        best = self._optima[key]
        return Optimum(best.value + polynomial.get(ALWAYS, ZERO), best.multipliers, best.mixture)

    def _is_free(self, event: Event) -> bool:
        """Whether it is about one response, of which the data say nothing."""
        district = self._district[self.known.responses.names[min(event)[0]]]
        known = self.known.is_coupled(district) or event in self.known.chances[district]
        return len(event) == 1 and not known

    def _program(self, events: frozenset[Event]) -> Program:
        moving = self.moving(events)
        wider = events | self.expected
        for wanted in (wider, events) if self.moving(wider) == moving else (events,):
            for built, program in self._programs.items():
                if (
                    isinstance(program, Program)
                    and events <= built
                    and self.moving(built) == moving
                ):
                    return program
            if wanted not in self._programs:
                try:
                    self._programs[wanted] = self._build(wanted, moving)
                except TooLarge as error:
                    self._programs[wanted] = error
            if isinstance(found := self._programs[wanted], Program):
                return found
            refusal = found
        raise refusal

    def _build(self, events: Collection[Event], moving: Iterable[District]) -> Program:
        known, chances, banned = self.known, dict[Constraint, fmpq](), list[Event]()
        read = {response for event in events for response, _ in event}
        for district in moving:
            needed = known.is_coupled(district)
            own = known.constraints(district).items()
            chances |= {c: p for c, p in own if needed or min(c[0])[0] in read}
            banned += [event for event in known.banned(district) if needed or min(event)[0] in read]
        waiting = sorted(events, key=sorted)
        seen, most = set(waiting), len(chances) + limits.JOINT_CONSTRAINTS
        for event in waiting:
            self.deadline.check()
            for district, part in parts.items() if len(parts := self.parts(event)) > 1 else ():
                side = event - part
                for near in self._constraints_near(district, part):
                    chances[near, side] = known.chances[district][near]
                if side not in seen:
                    seen.add(side)
                    waiting.append(side)
            if len(chances) > most:
                raise TooLarge("the linear program would be too large")
        ordered = sorted(events, key=sorted)
        return Program(chances, banned, ordered, known.responses.sizes, self.deadline)

    def _constraints_near(self, district: District, part: Event) -> list[Event]:
        """The constraints of the independent blocks that these responses belong to."""
        if district not in self._blocks:
            needed = [event for event, _ in self.known.constraints(district)]
            listed = [*enumerate(map(tuple, needed + self.known.banned(district)))]
            self._blocks[district] = blocks = {}
            for group in independent(listed):
                own = [needed[number] for number, _ in group if number < len(needed)]
                blocks.update({response: own for _, event in group for response, _ in event})
        near = {id(b): b for r, _ in sorted(part) if (b := self._blocks[district].get(r))}
        return [event for block in near.values() for event in block]

    def reach(self, polynomial: Polynomial, hint: Optimum) -> Point:
        """A model with a high value, starting from the mixture of its limit."""
        moving = self.moving(polynomial)
        start = {**self.base, **{d: self._share(hint.mixture, d) for d in moving}}
        if len(moving) < 2:
            return start
        # The joint solution blends several models. One of its types suggests which to take.
        heaviest = Mixture([[(ONE, max(b, key=lambda e: e[0])[1])] for b in hint.mixture.blocks])
        best: Point = start
        for first in moving:
            if value_at(best, polynomial) == hint.value:
                break
            others = [district for district in moving if district != first]
            guess = {**start, **{d: self._share(heaviest, d) for d in others}}
            found = self.climb(polynomial, guess, [first, *others])
            best = max(best, found, key=lambda point: value_at(point, polynomial))
        return best

    def _share(self, joint: Mixture, district: District) -> Mixture:
        """One district's part of a mixture. Responses that it lacks stay as they were."""
        if (joint, district) not in self._shares:
            self._shares[joint, district] = self._projected(joint, district)
        return self._shares[joint, district]

    def _projected(self, joint: Mixture, district: District) -> Mixture:
        names = self.known.responses.names
        blocks = [
            [
                (weight, {r: v for r, v in kind.items() if names[r] in district})
                for weight, kind in b
            ]
            for b in joint.blocks
        ]
        own = Mixture([block for block in blocks if any(kind for _, kind in block)])
        if self.known.is_coupled(district):
            return own
        rest = (
            block for block in self.base[district].blocks if min(block[0][1]) not in own.block_of
        )
        return Mixture([*own.blocks, *rest])

    def climb(self, polynomial: Polynomial, start: Point, moving: list[District]) -> Point:
        """Optimise each district in turn. After one round, each meets its constraints."""
        terms = [(weight, self.parts(event)) for event, weight in polynomial.items()]
        point, value, valid = dict(start), None, self.base
        with suppress(TooLarge):
            for _ in range(_MOST_ROUNDS):
                for district in moving:
                    linear: Polynomial = {}
                    for weight, parts in terms:
                        if district in parts:
                            for other in parts.keys() - {district}:
                                weight *= point[other].chance(parts[other])
                            linear[parts[district]] = linear.get(parts[district], ZERO) + weight
                    mixture = self.limit(linear).mixture
                    point[district] = self._share(mixture, district)
                before, value, valid = value, value_at(point, polynomial), dict(point)
                if value == before:
                    break
        return valid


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
