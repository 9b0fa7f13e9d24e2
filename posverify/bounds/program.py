"""The linear program over distributions of response types: a unit of flow through a diagram."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from flint import fmpq

from posverify.bounds.diagram import Diagram, Event
from posverify.bounds.simplex import ONE, ZERO, Infeasible, LinearProgram, Vector
from posverify.deadline import Deadline

ALWAYS: Event = frozenset()
#: A weighted sum of the chances of events. The weight of `ALWAYS` is the constant.
Polynomial = dict[Event, fmpq]
#: An event of known chance, and an event of other districts, which is independent of it.
Constraint = tuple[Event, Event]
#: Weighted response types. A response that a type leaves out has the first value.
Block = list[tuple[fmpq, dict[int, int]]]


@dataclass(frozen=True, eq=False)
class Mixture:
    """A distribution of response types, as independent blocks."""

    blocks: Sequence[Block]

    @cached_property
    def block_of(self) -> dict[int, int]:
        return {r: n for n, block in enumerate(self.blocks) for _, kind in block for r in kind}

    def chance(self, event: Event) -> fmpq:
        parts: dict[int | None, list[tuple[int, int]]] = {}
        for literal in event:
            parts.setdefault(self.block_of.get(literal[0]), []).append(literal)
        chance = ONE
        for number, literals in parts.items():
            types = [(ONE, {})] if number is None else self.blocks[number]
            for response, value in literals:
                types = [entry for entry in types if entry[1].get(response, 0) == value]
            chance *= sum((weight for weight, _ in types), ZERO)
        return chance

    def value(self, polynomial: Polynomial) -> fmpq:
        return sum((weight * self.chance(event) for event, weight in polynomial.items()), ZERO)


@dataclass(frozen=True, eq=False)
class Optimum:
    value: fmpq
    #: The dual solution.
    multipliers: Mapping[Constraint, fmpq]
    mixture: Mixture


class Program:
    """The distributions that meet the constraints and never give a banned event.

    It can maximize any weighted sum of `events`. With `prices`, a constraint may be missed, and
    each unit by which its event falls short costs that price.
    """

    def __init__(
        self,
        chances: Mapping[Constraint, fmpq],
        banned: Sequence[Event],
        events: Iterable[Event],
        sizes: Sequence[int],
        deadline: Deadline,
        prices: Sequence[fmpq] = (),
    ) -> None:
        entries: dict[Event, Vector] = {}
        for row, ((event, side), chance) in enumerate(chances.items()):
            entries.setdefault(event | side, {})[row] = ONE
            if side and chance:
                entries.setdefault(side, {})[row] = -chance
        for event in events:
            entries.setdefault(event, {})
        entries.pop(ALWAYS, None)
        self._constraints = list(chances)
        self._diagram = diagram = Diagram(list(entries), banned, sizes, deadline)
        self._roots = [root for root in diagram.roots if root is not None]
        if len(self._roots) < len(diagram.roots):
            raise Infeasible
        first = len(chances)
        rhs = [ZERO if side else chance for (_, side), chance in chances.items()]
        rhs += [ZERO] * len(diagram.nodes)
        for root in self._roots:
            rhs[first + root] = ONE
        #: The arcs that complete each event.
        self.arcs_of: dict[Event, list[int]] = {event: [] for event in entries}
        listed, arcs_of, columns = list(entries.values()), list(self.arcs_of.values()), []
        for number, arc in enumerate(diagram.arcs):
            column = {first + arc.node: ONE} | {first + child: -ONE for child in arc.children}
            for done in arc.events:
                arcs_of[done].append(number)
                for row, a in listed[done].items():
                    column[row] = column[row] + a if row in column else a
            columns.append({row: a for row, a in column.items() if a})
        self._penalties = {len(columns) + row: -price for row, price in enumerate(prices)}
        columns += [{row: sign} for sign in (ONE, -ONE) for row in range(len(prices))]
        self.size = len(columns)
        self._lp = LinearProgram(columns, rhs, deadline) if columns else None

    def maximize(self, polynomial: Polynomial) -> Optimum:
        costs = dict(self._penalties)
        for event, weight in polynomial.items():
            for arc in self.arcs_of[event] if event else ():
                costs[arc] = costs[arc] + weight if arc in costs else weight
        flow, dual = self._lp.maximize(costs) if self._lp else ({}, {})
        value = sum((costs[j] * x for j, x in flow.items() if j in costs), ZERO)
        multipliers = {c: dual[row] for row, c in enumerate(self._constraints) if row in dual}
        blocks = [self._types(root, flow) for root in self._roots]
        return Optimum(value + polynomial.get(ALWAYS, ZERO), multipliers, Mixture(blocks))

    def _types(self, root: int, flow: Vector) -> Block:
        """Take the flow below a root apart into response types. Each uses up one arc."""
        arcs, nodes = self._diagram.arcs, self._diagram.nodes
        block, left = [], ONE
        while left:
            used, waiting = [], [root]
            for node in waiting:
                used.append(next(filter(flow.__contains__, nodes[node])))
                waiting += arcs[used[-1]].children
            weight = min([flow[arc] for arc in used])
            for arc in used:
                if rest := flow.pop(arc) - weight:
                    flow[arc] = rest
            block.append((weight, dict([arcs[arc].literal for arc in used])))
            left -= weight
        return block
