"""The linear program over distributions of response types: a unit of flow through a diagram."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from posverify.bounds.diagram import Diagram, Event
from posverify.bounds.pricing import Pricing
from posverify.bounds.simplex import ONE, ZERO, Infeasible, LinearProgram, Vector
from posverify.deadline import Deadline
from posverify.models.table import Array

_FEW_NODES, _MOST_ROUNDS = 300, 30
_MINUS = -ONE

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

    @cached_property
    def written(self) -> list[Any]:
        """The blocks, as a proof holds them."""
        return [[[str(p), list(map(list, kind.items()))] for p, kind in own] for own in self.blocks]

    def spans_blocks(self, event: Event) -> bool:
        """Whether the event's chance rests on two blocks being independent."""
        numbers = {self.block_of[response] for response, _ in event if response in self.block_of}
        return sum(len(self.blocks[number]) > 1 for number in numbers) > 1

    def blended(self, other: Mixture, share: fmpq) -> Mixture | None:
        """With this share of the other, block by block. `None` if their blocks do not match."""
        ours, theirs = self.block_of, other.block_of
        if len(self.blocks) != len(other.blocks) or any(
            theirs.get(r, n) != n for r, n in ours.items()
        ):
            return None
        return Mixture(
            [
                first
                if first == second
                else [(p * (1 - share), kind) for p, kind in first]
                + [(p * share, kind) for p, kind in second]
                for first, second in zip(self.blocks, other.blocks, strict=True)
            ]
        )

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


class _Part:
    """A program on some arcs. Its rows are the constraints, the roots, and then other nodes.

    If it is `elastic`, two more columns for each constraint let it be missed. They are numbered
    after all the arcs.
    """

    def __init__(self, whole: Program, elastic: bool) -> None:
        rhs, roots, columns = whole.rhs, whole.diagram.roots, whole.columns
        self._arcs, self._columns = whole.diagram.arcs, columns
        self._program = LinearProgram(whole.deadline)
        self._first, self._row = len(rhs), {root: len(rhs) + n for n, root in enumerate(roots)}
        misses = [{row: sign} for sign in (ONE, _MINUS) for row in range(len(rhs) * elastic)]
        self._place = {len(columns) + place: place for place in range(len(misses))}
        self._program.extend(misses, [*rhs, *[ONE] * len(roots)])

    def grown(self, numbers: Iterable[int]) -> _Part:
        """With these arcs as well."""
        row, place, before = self._row, self._place, len(self._row)
        new = [(number, self._arcs[number]) for number in numbers if number not in place]
        for number, arc in new:
            place[number] = len(place)
            row.setdefault(arc.node, self._first + len(row))
        columns = [{**self._columns[number], row[arc.node]: ONE} for number, arc in new]
        for column, (_, arc) in zip(columns, new, strict=True):
            for child in arc.children:
                column[row[child]] = _MINUS
        self._program.extend(columns, [ZERO] * (len(row) - before))
        return self

    def _own(self, costs: Vector) -> Vector:
        return {self._place[arc]: cost for arc, cost in costs.items() if arc in self._place}

    def rough_multipliers(self, costs: Vector) -> Array:
        return self._program.rough_multipliers(self._own(costs))

    def maximize(self, costs: Vector) -> tuple[Vector, Vector]:
        (flow, dual), arcs = self._program.maximize(self._own(costs)), list(self._place)
        return {arcs[place]: x for place, x in flow.items()}, dual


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
        self.diagram = diagram = Diagram(list(entries), banned, sizes, deadline)
        self.rhs = [ZERO if side else chance for (_, side), chance in chances.items()]
        self._entries, self._prices, self.deadline = entries, prices, deadline
        #: The arcs that complete each event.
        self._arcs_of: dict[Event, list[int]] = {event: [] for event in entries}
        #: What each arc adds to the constraints.
        self.columns: list[Vector] = []
        listed, arcs_of = list(entries.values()), list(self._arcs_of.values())
        for number, arc in enumerate(diagram.arcs):
            column: Vector = {}
            for done in arc.events:
                arcs_of[done].append(number)
                for row, a in listed[done].items():
                    column[row] = column[row] + a if row in column else a
            self.columns.append({row: a for row, a in column.items() if a})
        self.size = len(diagram.arcs)
        # A solution uses few nodes, and the simplex method wastes its steps on the others.
        sparse = len(diagram.nodes) > _FEW_NODES + 3 * len(chances) and chances
        self._pricing = Pricing(diagram) if sparse else None
        self._used: list[int] = []

    @cached_property
    def _whole(self) -> _Part:
        return _Part(self, bool(self._prices)).grown(range(self.size))

    def maximize(self, polynomial: Polynomial) -> Optimum:
        if not self.size:
            return Optimum(polynomial.get(ALWAYS, ZERO), {}, Mixture([]))
        costs = {self.size + row: -price for row, price in enumerate(self._prices)}
        for event, weight in polynomial.items():
            for arc in self._arcs_of[event] if event else ():
                costs[arc] = costs[arc] + weight if arc in costs else weight
        flow, dual = self._solution(polynomial, costs)
        value = sum((costs[j] * x for j, x in flow.items() if j in costs), ZERO)
        multipliers = {c: dual[row] for row, c in enumerate(self._constraints) if row in dual}
        blocks = [self._types(root, flow) for root in self.diagram.roots]
        return Optimum(value + polynomial.get(ALWAYS, ZERO), multipliers, Mixture(blocks))

    def _solution(self, polynomial: Polynomial, costs: Vector) -> tuple[Vector, Vector]:
        if self._pricing and not self._used:
            self._used = list(self.diagram.roots)
            for node in self._used:
                self._used += self.diagram.arcs[self.diagram.nodes[node][0]].children
            if not self._prices:
                # A first solution comes from letting the constraints be missed, at a price.
                misses = {self.size + slack: _MINUS for slack in range(2 * len(self.rhs))}
                if not misses.keys().isdisjoint(self._solution({}, misses)[0]):
                    raise Infeasible
        elastic = self.size in costs
        found = self._pricing and self._sifted(self._pricing, polynomial, costs, elastic)
        if not found:
            whole = _Part(self, elastic).grown(range(self.size)) if self._pricing else self._whole
            found = whole.maximize(costs)
        self._used = [self.diagram.arcs[arc].node for arc in found[0] if arc < self.size]
        return found

    @cached_property
    def _rough_entries(self) -> tuple[Array, Array, Array]:
        """Each entry's event, its constraint, and its value in floating point."""
        listed = enumerate(self._entries.values())
        events, rows, factors = zip(
            *((n, *e) for n, own in listed for e in own.items()), strict=True
        )
        return np.array(events), np.array(rows), np.array(factors, dtype=float)

    def _sifted(
        self, pricing: Pricing, polynomial: Polynomial, costs: Vector, elastic: bool
    ) -> tuple[Vector, Vector] | None:
        """Solve on the nodes of the last solution, and add those that its multipliers favour."""
        nodes = np.zeros(len(self.diagram.nodes), dtype=bool)
        nodes[self._used] = True
        part, first = _Part(self, elastic), len(self.rhs)
        roots = slice(first, first + len(self.diagram.roots))
        weights = [polynomial.get(event, ZERO) for event in self._entries]
        rough = np.array(weights, dtype=float)
        events, rows, factors = self._rough_entries
        for _ in range(_MOST_ROUNDS):
            dual = part.grown(pricing.arcs_among(nodes)).rough_multipliers(costs)
            paid = np.bincount(events, factors * dual[rows], len(rough))
            more = pricing.promising(rough - paid, dual[roots], nodes)
            if not more.any():
                flow, exact = part.maximize(costs)
                left = [
                    weight - sum(a * exact.get(row, 0) for row, a in entries.items())
                    for weight, entries in zip(weights, self._entries.values(), strict=True)
                ]
                so_far = [exact.get(row, ZERO) for row in range(roots.start, roots.stop)]
                if pricing.greatest(left) <= sum(so_far, ZERO):
                    return flow, exact
                more = pricing.promising(np.array(left, float), np.array(so_far, float), nodes)
            if not more.any():
                break
            nodes |= more
        return None

    def _types(self, root: int, flow: Vector) -> Block:
        """Take the flow below a root apart into response types. Each uses up one arc."""
        arcs, nodes = self.diagram.arcs, self.diagram.nodes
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
