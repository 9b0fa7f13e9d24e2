"""What a distribution says about response types.

A response is the value that a variable would take at one setting of its parents. A district's
latent may as well choose all of its variables' responses. The chance that its first variables
respond as they did in some rows is then the product of their conditionals (Tian's c-factor).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from math import prod

import numpy as np
from flint import fmpq

from posverify import limits
from posverify.bounds.diagram import Event, Literal
from posverify.bounds.program import ALWAYS, Constraint
from posverify.bounds.simplex import ONE
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains
from posverify.models.table import Array, Table, add_up

District = tuple[str, ...]


class Responses:
    """Numbers each response as it is first met."""

    def __init__(self, graph: Graph, domains: Domains, order: Sequence[str]) -> None:
        self.graph, self.domains, self.order = graph, domains, tuple(order)
        self.position = {name: place for place, name in enumerate(order)}
        self.names: list[str] = []
        self.settings: list[tuple[int, ...]] = []
        self.sizes: list[int] = []
        self._numbers: dict[tuple[str, tuple[int, ...]], int] = {}

    def number(self, name: str, setting: tuple[int, ...]) -> int:
        if (found := self._numbers.get((name, setting))) is None:
            found = self._numbers[name, setting] = len(self.names)
            self.names.append(name)
            self.settings.append(setting)
            self.sizes.append(len(self.domains[name]))
        return found

    def sort(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(names, key=self.position.__getitem__))

    def setting(self, response: int) -> dict[str, str]:
        """The values of the parents."""
        codes = zip(self.graph.parents[self.names[response]], self.settings[response], strict=True)
        return {name: self.domains[name][code] for name, code in codes}

    def values(self, event: Event) -> dict[str, str]:
        """The values that a known event gives to its variables and to their parents."""
        found: dict[str, str] = {}
        for response, value in sorted(event):
            name = self.names[response]
            found |= self.setting(response) | {name: self.domains[name][value]}
        return found

    def defiers(self, edge: Edge) -> list[Event]:
        """The ways in which one step up in a parent lowers its child."""
        parents, child = self.graph.parents[edge[1]], edge[1]
        sizes, place = [len(self.domains[name]) for name in parents], parents.index(edge[0])
        if prod(sizes) * len(self.domains[child]) ** 2 > 2 * limits.PROGRAM_CHANCES:
            raise TooLarge(f"{child} has too many responses to keep them monotone")
        found = []
        for setting in product(*map(range, sizes)):
            if setting[place]:
                lower = (*setting[:place], setting[place] - 1, *setting[place + 1 :])
                before, after = self.number(child, lower), self.number(child, setting)
                for small, large in combinations(range(len(self.domains[child])), 2):
                    found.append(frozenset([(before, large), (after, small)]))
        return found


@dataclass(frozen=True, eq=False)
class Conditional:
    """One variable, given the earlier ones of its district and all their parents."""

    name: str
    given: tuple[str, ...]
    #: The values of `given` in each stratum.
    settings: Array
    #: For each row of the table, the number of its stratum and the position of its value.
    stratum: Array
    value: Array
    #: By stratum and value.
    weights: Array
    events: list[list[Event]]
    #: For each stratum, the event of the earlier variables.
    before: list[Event]

    def strata(self) -> Iterator[tuple[Event, list[Event], list[int]]]:
        return zip(self.before, self.events, self.weights.tolist(), strict=True)

    def row_events(self) -> list[Event]:
        """The event of each row of the table."""
        cells = zip(self.stratum.tolist(), self.value.tolist(), strict=True)
        return [self.events[stratum][value] for stratum, value in cells]


@dataclass(frozen=True, eq=False)
class Known:
    """The events whose chances every model must have, district by district."""

    responses: Responses
    chances: Mapping[District, Mapping[Event, fmpq]]
    defiers: Mapping[District, Sequence[Event]]
    conditionals: Mapping[str, Conditional]

    @classmethod
    def of(
        cls,
        responses: Responses,
        districts: Iterable[District],
        table: Table,
        monotone: Sequence[Edge],
        deadline: Deadline,
    ) -> Known:
        graph, strata, room = responses.graph, {}, limits.PROGRAM_CHANCES
        districts = list(map(responses.sort, districts))
        for district in districts:
            for count, name in enumerate(district, 1):
                given = tuple(n for n in graph.with_parents(district[:count]) if n != name)
                strata[name] = given, *table.group(given)
                if (room := room - len(strata[name][1]) * len(table.domains[name])) < 0:
                    raise TooLarge("the table has too many strata for the linear programs")
        chances, conditionals = {}, {}
        for district in districts:
            known, own = {ALWAYS: ONE}, None
            for name in district:
                deadline.check()
                own = conditionals[name] = _conditional(responses, table, name, *strata[name], own)
                for before, events, row in own.strata():
                    unit = known[before] / sum(row)
                    known.update(zip(events, [unit * weight for weight in row], strict=True))
            del known[ALWAYS]
            chances[district] = known
        return cls(responses, chances, defiers_of(responses, districts, monotone), conditionals)

    @cached_property
    def district(self) -> dict[str, District]:
        return {name: district for district in self.chances for name in district}

    def parts(self, event: Event) -> dict[District, Event]:
        names, found = self.responses.names, dict[District, list[Literal]]()
        for literal in event:
            found.setdefault(self.district[names[literal[0]]], []).append(literal)
        return {district: frozenset(part) for district, part in found.items()}

    def moving(self, events: Iterable[Event]) -> list[District]:
        """The districts whose latents can change the chances of these events."""
        names = self.responses.names
        return sorted({self.district[names[response]] for event in events for response, _ in event})

    def is_coupled(self, district: District) -> bool:
        """Whether the constraints tie some responses to others."""
        return len(district) > 1 or bool(self.defiers[district])

    def banned(self, district: District) -> list[Event]:
        never = (event for event, chance in self.chances[district].items() if not chance)
        return [*never, *self.defiers[district]]

    def constraints(self, district: District) -> dict[Constraint, fmpq]:
        """The positive chances, less those that are sums of others."""
        sums = {event for name in district[1:] for event in self.conditionals[name].before}
        chances = self.chances[district].items()
        return {(event, ALWAYS): p for event, p in chances if p and event not in sums}

    def people(self, district: District) -> dict[Event, float]:
        """For each event, the weight of the rows of which its chance is a share."""
        chances, found = self.chances[district], {}
        for own in map(self.conditionals.__getitem__, district):
            for before, events, row in own.strata():
                found.update(dict.fromkeys(events, float(sum(row)) / float(chances.get(before, 1))))
        return found


def defiers_of(
    responses: Responses, districts: Iterable[District], monotone: Sequence[Edge]
) -> dict[District, list[Event]]:
    return {
        district: [e for edge in monotone if edge[1] in district for e in responses.defiers(edge)]
        for district in districts
    }


def _conditional(
    responses: Responses,
    table: Table,
    name: str,
    given: tuple[str, ...],
    rows: Array,
    stratum: Array,
    last: Conditional | None,
) -> Conditional:
    size, value = len(table.domains[name]), table.columns([name])[:, 0].astype(np.int64)
    weights = add_up(stratum * size + value, table.weights, len(rows) * size).reshape(-1, size)
    earlier = last and last.row_events()
    before = [earlier[row] if earlier else ALWAYS for row in rows.tolist()]
    settings = table.columns(responses.graph.parents[name])[rows].tolist()
    numbers = [responses.number(name, tuple(setting)) for setting in settings]
    events = [
        [event | {(response, code)} for code in range(size)]
        for event, response in zip(before, numbers, strict=True)
    ]
    values = table.columns(given)[rows]
    return Conditional(name, given, values, stratum, value, weights, events, before)
