"""An objective, written as a polynomial in the chances of each district's events."""

from collections.abc import Iterable

from flint import fmpq

from posverify import limits
from posverify.bounds.diagram import Event
from posverify.bounds.objective import Counterfactual, Sum, Values
from posverify.bounds.program import ALWAYS, Polynomial
from posverify.bounds.responses import Known
from posverify.bounds.simplex import ONE, ZERO
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.remembering import remembered

#: For each world, what is set and which variables are read.
_Worlds = tuple[tuple[Values, tuple[str, ...]], ...]


class Expansion:
    """With `substitute`, a district's event whose chance is known is replaced by that number."""

    def __init__(self, known: Known, deadline: Deadline, substitute: bool = True) -> None:
        self.known, self.deadline, self.substitute = known, deadline, substitute

    def polynomial(self, terms: Sum) -> Polynomial:
        return combined((fmpq(w.numerator, w.denominator), self._chance(e)) for w, e in terms)

    def _chance(self, event: Counterfactual) -> Polynomial:
        if not event:
            return {ALWAYS: ONE}
        domains, position = self.known.responses.domains, self.known.responses.position
        do, values = event[0]
        name, value = max(values, key=lambda item: position[item[0]])
        # So that the two cells of a binary outcome share their programs.
        if len(event) == 1 and len(domains[name]) == 2 and value == domains[name][0]:
            rest = tuple(item for item in values if item != (name, value))
            whole = self._chance(((do, rest),) if rest else ())
            other = self._chance(((do, (*rest, (name, domains[name][1]))),))
            return combined([(ONE, whole), (-ONE, other)])
        event = tuple((do, tuple(sorted(values))) for do, values in event)
        worlds = tuple((do, tuple(name for name, _ in values)) for do, values in event)
        codes = tuple(domains[name].index(v) for _, values in event for name, v in values)
        return self._sweep(worlds).get(codes, {})

    @remembered
    def _sweep(self, worlds: _Worlds) -> dict[tuple[int, ...], Polynomial]:
        """Run the worlds forward, forgetting each value once nothing reads it."""
        responses = self.known.responses
        graph, names = responses.graph, responses.names
        fixed = [{n: responses.domains[n].index(v) for n, v in do} for do, _ in worlds]
        wanted = [(name, world) for world, (_, read) in enumerate(worlds) for name in read]
        steps = [
            (name, world)
            for world, (_, read) in enumerate(worlds)
            for name in graph.ancestors(read, graph.position.keys() - fixed[world])
        ]
        steps.sort(key=lambda step: responses.position[step[0]])
        last_read = {(p, w): n for n, (name, w) in enumerate(steps) for p in graph.parents[name]}
        last_step = {self.known.district[name]: n for n, (name, _) in enumerate(steps)}
        live: list[tuple[str, int]] = []
        states: dict[tuple[tuple[int, ...], Event], fmpq] = {((), ALWAYS): ONE}
        room = limits.PROGRAM_TERMS
        for number, (name, world) in enumerate(steps):
            district, size = self.known.district[name], len(responses.domains[name])
            chances, closes = self.known.chances[district], last_step[district] == number
            if (room := room - len(states) * size) < 0:
                raise TooLarge("the effect has too many terms for the linear programs")
            do, after = fixed[world], [*live, (name, world)]
            inputs = [(do.get(p), p in do or live.index((p, world))) for p in graph.parents[name]]
            live = [step for step in after if step in wanted or last_read.get(step, -1) > number]
            kept = list(map(after.index, wanted if number == len(steps) - 1 else live))
            # The slopes need to know what an unseen outcome would add.
            prune = self.substitute or number < len(steps) - 1
            following: dict[tuple[tuple[int, ...], Event], fmpq] = {}
            for (values, event), weight in states.items():
                self.deadline.check()
                setting = tuple([values[at] if code is None else code for code, at in inputs])
                response = responses.number(name, setting)
                part = frozenset([literal for literal in event if names[literal[0]] in district])
                for code in [code for r, code in part if r == response] or range(size):
                    own, share, row = part | {(response, code)}, weight, (*values, code)
                    if (chance := chances.get(own)) is not None and not chance and prune:
                        continue
                    if chance is not None and closes and self.substitute:
                        key = tuple([row[at] for at in kept]), event - part
                        share *= chance
                    else:
                        key = tuple([row[at] for at in kept]), event | own
                    following[key] = following[key] + share if key in following else share
            states = following
        found: dict[tuple[int, ...], Polynomial] = {}
        for (values, event), weight in states.items():
            found.setdefault(values, {})[event] = weight
        return found


def combined(parts: Iterable[tuple[fmpq, Polynomial]]) -> Polynomial:
    """A weighted sum of polynomials."""
    total: Polynomial = {}
    for factor, polynomial in parts:
        for event, weight in polynomial.items():
            total[event] = total.get(event, ZERO) + factor * weight
    return {event: weight for event, weight in total.items() if weight}
