"""All response types at once, as an AND/OR decision diagram.

A node chooses the value of one response. Once it is chosen, the events that are still open may
fall into groups that share no response, and each group goes on alone. For an instrument this
leaves one small node for each level of the instrument and each response type of the outcome.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from posverify import limits
from posverify.bounds.simplex import Infeasible
from posverify.deadline import Deadline
from posverify.errors import TooLarge

#: A response, by its number, and the position of a value.
Literal = tuple[int, int]
#: Responses and the values that they must all have.
Event = frozenset[Literal]
#: An event by its number, with the literals that it still waits for.
_Entry = tuple[int, tuple[Literal, ...]]
_Open = tuple[_Entry, ...]

_STEPS_FOR_AN_EVENT, _STEPS_FOR_AN_ARC = 100, 10


class Arc(NamedTuple):
    node: int
    literal: Literal
    #: The events that this choice completes.
    events: list[int]
    children: list[int]


class Diagram:
    """The response types in which none of the `banned` events holds.

    `roots` has a node for each independent block. Raises `Infeasible` if a block allows no type.
    """

    def __init__(
        self,
        events: Sequence[Event],
        banned: Sequence[Event],
        sizes: Sequence[int],
        deadline: Deadline,
    ) -> None:
        self.arcs: list[Arc] = []
        self.nodes: list[range] = []
        self._sizes, self._deadline, self._first_banned = sizes, deadline, len(events)
        self._built: dict[_Open, int | None] = {}
        listed = tuple(enumerate(tuple(sorted(event)) for event in (*events, *banned)))
        self._steps_left = limits.PROGRAM_STEPS + _STEPS_FOR_AN_EVENT * len(listed)
        if (roots := self._nodes(listed, 0)) is None:
            raise Infeasible
        self.roots = roots
        self._built.clear()

    def _nodes(self, entries: Sequence[_Entry], depth: int) -> list[int] | None:
        """A node for each independent group of these events, unless one of them allows no type."""
        nodes: list[Any] = [self._node(group, depth) for group in independent(entries)]
        return None if None in nodes else nodes

    def _node(self, group: _Open, depth: int) -> int | None:
        if group in self._built:
            return self._built[group]
        self._deadline.check()
        counts = Counter([response for _, literals in group for response, _ in literals])
        chosen = max(counts, key=counts.__getitem__)
        others = []
        waiting: list[list[_Entry]] = [[] for _ in range(self._sizes[chosen])]
        for entry in group:
            number, literals = entry
            for place, (response, value) in enumerate(literals):
                if response == chosen:
                    waiting[value].append((number, literals[:place] + literals[place + 1 :]))
                    break
            else:
                others.append(entry)
        self._steps_left -= len(group) + len(waiting) * (len(others) + _STEPS_FOR_AN_ARC)
        if self._steps_left < 0 or depth > limits.PROGRAM_DEPTH:
            raise TooLarge("the linear program would be too large")
        choices = []
        for value, entries in enumerate(waiting):
            done = [number for number, literals in entries if not literals]
            if done and done[-1] >= self._first_banned:
                continue
            left = [entry for entry in entries if entry[1]] + others
            if (children := self._nodes(sorted(left), depth + 1)) is not None:
                choices.append(Arc(-1, (chosen, value), done, children))
        node = self._built[group] = len(self.nodes) if choices else None
        if node is not None:
            self.nodes.append(range(len(self.arcs), len(self.arcs) + len(choices)))
            self.arcs += [Arc(node, *choice[1:]) for choice in choices]
        return node


def independent(entries: Sequence[_Entry]) -> list[_Open]:
    """The events, in groups that share no response."""
    if len(entries) < 2:
        return [tuple(entries)] if entries else []
    joined: dict[int, list[int]] = {}
    for _, literals in entries:
        home = joined.setdefault(literals[0][0], [literals[0][0]])
        for response, _ in literals[1:]:
            if (other := joined.get(response)) is None:
                joined[response] = home
                home.append(response)
            elif other is not home:
                other, home = sorted((other, home), key=len)
                home += other
                joined.update(dict.fromkeys(other, home))
    groups: dict[int, list[_Entry]] = {}
    for entry in entries:
        groups.setdefault(joined[entry[1][0][0]][0], []).append(entry)
    return list(map(tuple, groups.values()))
