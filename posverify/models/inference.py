"""Exact marginals of a model, in whole numbers, without building its joint table."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from math import prod
from operator import itemgetter
from typing import Any

from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.models.mechanism import Mechanism, Row, Setting

MAX_CELLS = 3_000_000
#: A mechanism with far more settings than listed rows is never written out in full.
_SPARSE = 20_000

Values = Mapping[str, Sequence[str | int]]
Weights = dict[Setting, int]
_Entries = tuple[tuple[str | int, int], ...]
_Factor = tuple[tuple[str, ...], Weights]


def weigh(
    mechanisms: Mapping[str, Mechanism],
    values: Values,
    keep: tuple[str, ...],
    evidence: Mapping[str, str],
    deadline: Deadline,
) -> tuple[Weights, int]:
    """P(keep, evidence) as positive numerators and their common denominator.

    `mechanisms` holds the variables concerned and all their ancestors, latents too, inputs first.
    """
    allowed = {name: (evidence[name],) if name in evidence else values[name] for name in mechanisms}
    for name, mechanism in mechanisms.items():
        if not mechanism.inputs and name not in evidence:
            allowed[name] = [v for v, p in zip(values[name], mechanism.row(()), strict=True) if p]
    kernels = {
        name: _Kernel(mechanism, values[name], allowed[name])
        for name, mechanism in mechanisms.items()
    }
    sparse = any(
        (prod(len(allowed[other]) for other in mechanism.inputs) - 20 * len(mechanism.rows))
        * len(allowed[name])
        > _SPARSE
        for name, mechanism in mechanisms.items()
    )
    weights = (
        _sweep(kernels, keep, deadline) if sparse else _eliminate(kernels, allowed, keep, deadline)
    )
    return weights, prod(kernel.scale for kernel in kernels.values())


class _Kernel:
    """A mechanism scaled to whole numbers, with only its positive, allowed entries."""

    def __init__(
        self, mechanism: Mechanism, values: Sequence[str | int], allowed: Sequence[str | int]
    ) -> None:
        self.mechanism, self.inputs, self.scale = mechanism, mechanism.inputs, mechanism.scale
        kept = set(allowed)
        self._places = [(place, value) for place, value in enumerate(values) if value in kept]
        self._scaled: dict[int, _Entries] = {}

    def entries(self, row: Row | None) -> _Entries:
        if id(row) not in self._scaled:
            self._scaled[id(row)] = tuple(
                (value, row[place].numerator * (self.scale // row[place].denominator))
                for place, value in self._places
                if row and row[place]
            )
        return self._scaled[id(row)]


def _eliminate(
    kernels: Mapping[str, _Kernel], allowed: Values, keep: tuple[str, ...], deadline: Deadline
) -> Weights:
    """Variable elimination, cheapest variable first."""
    factors: dict[int, _Factor] = {}
    holding: dict[str, set[int]] = {name: set() for name in kernels}

    def put(number: int, factor: _Factor) -> None:
        factors[number] = factor
        for name in factor[0]:
            holding[name].add(number)

    def around(name: str) -> set[str]:
        return {other for number in holding[name] for other in factors[number][0]} - {name}

    def cost(name: str) -> int:
        return prod(len(allowed[other]) for other in around(name))

    for number, (name, kernel) in enumerate(kernels.items()):
        # A variable with one allowed value needs no place in any table.
        axes = (*kernel.inputs, name)
        varying = tuple(axis for axis in axes if len(allowed[axis]) > 1 or axis in keep)
        cell_of = picker(axes, varying)
        table = {
            cell_of((*setting, value)): weight
            for setting in product(*(allowed[other] for other in kernel.inputs))
            for value, weight in kernel.entries(kernel.mechanism.row(setting))
        }
        put(number, (varying, table))
    costs = {name: cost(name) for name in kernels if holding[name] and name not in keep}
    queue = sorted((size, name) for name, size in costs.items())
    while queue:
        size, name = heapq.heappop(queue)
        if costs.get(name) != size:
            continue
        del costs[name]
        scope, numbers = tuple(sorted(around(name))), sorted(holding[name])
        merged = _multiply([factors.pop(number) for number in numbers], scope, deadline)
        for other in scope:
            holding[other].difference_update(numbers)
        put(numbers[-1], (scope, merged))
        for other in scope:
            if other in costs:
                costs[other] = cost(other)
                heapq.heappush(queue, (costs[other], other))
    return _multiply([factors[number] for number in sorted(factors)], keep, deadline)


def _multiply(factors: Iterable[_Factor], keep: tuple[str, ...], deadline: Deadline) -> Weights:
    scope: tuple[str, ...] = ()
    table: Weights = {(): 1}
    for names, other in factors:
        shared = [name for name in names if name in scope]
        new = tuple(name for name in names if name not in scope)
        key_of, rest_of, link = picker(names, shared), picker(names, new), picker(scope, shared)
        index: dict[Setting, list[tuple[Setting, int]]] = {}
        for cell, weight in other.items():
            index.setdefault(key_of(cell), []).append((rest_of(cell), weight))
        if len(table) * len(other) > MAX_CELLS:
            _check_size(sum(len(index.get(link(cell), ())) for cell in table))
        deadline.check()
        table = {
            cell + rest: weight * more
            for cell, weight in table.items()
            for rest, more in index.get(link(cell), ())
        }
        scope += new
    kept = picker(scope, keep)
    summed: Weights = {}
    for cell, weight in table.items():
        key = kept(cell)
        summed[key] = summed.get(key, 0) + weight
    return summed


def picker(scope: Sequence[str], names: Sequence[str]) -> Callable[[Setting], Setting]:
    places = [scope.index(name) for name in names]
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _sweep(kernels: Mapping[str, _Kernel], keep: tuple[str, ...], deadline: Deadline) -> Weights:
    """Draw the variables in order, merging histories that no later mechanism can tell apart.

    Each mechanism follows its inputs down a tree of its listed rows, and falls to node 0 once
    `otherwise` must apply. So a mechanism of 30 inputs costs its rows, not its 2**30 settings.
    """
    place = {name: index for index, name in enumerate(kernels)}
    trees = {name: _Tree.of(kernel.mechanism, place, deadline) for name, kernel in kernels.items()}
    readers: dict[str, list[str]] = {name: [] for name in kernels}
    for name, kernel in kernels.items():
        for other in kernel.inputs:
            readers[other].append(name)
    waiting: list[str] = []
    states: dict[tuple[Setting, tuple[int, ...]], int] = {((), ()): 1}
    for name, tree in trees.items():
        opened = [other for other in (name, *readers[name]) if other not in waiting]
        start = tuple(trees[other].root for other in opened)
        waiting += opened
        own = waiting.index(name)
        moves = [(waiting.index(other), trees[other].step) for other in readers[name]]
        following: dict[tuple[Setting, tuple[int, ...]], int] = {}
        for (kept, nodes), weight in states.items():
            deadline.check()
            nodes += start
            for value, chance in kernels[name].entries(tree.rows[nodes[own]]):
                moved = list(nodes)
                for slot, step in moves:
                    moved[slot] = step[moved[slot]].get(value, 0)
                del moved[own]
                key = ((*kept, value) if name in keep else kept, tuple(moved))
                following[key] = following.get(key, 0) + weight * chance
            _check_size(len(following) * (1 + len(waiting) // 8))
        states = following
        del waiting[own]
    arrange = picker([name for name in kernels if name in keep], keep)
    return {arrange(kept): weight for (kept, _), weight in states.items()}


class _Tree:
    """A mechanism's listed rows, read one input at a time. Equal subtrees are one node."""

    def __init__(self, mechanism: Mechanism, inputs: Sequence[str], deadline: Deadline) -> None:
        self.step: list[dict[str | int, int]] = [{}]
        numbers: dict[Any, int] = {mechanism.otherwise: 0}

        def number(key: Any, branches: dict[str | int, int]) -> int:
            if key not in numbers:
                numbers[key] = len(self.step)
                self.step.append(branches)
            return numbers[key]

        arrange = picker(mechanism.inputs, inputs)
        leaves = {id(row): number(row, {}) for row in mechanism.distinct_rows}
        level = {arrange(setting): leaves[id(row)] for setting, row in mechanism.rows.items()}
        self.rows: dict[int, Row | None] = {node: row for row, node in numbers.items()}
        for _ in inputs:
            deadline.check()
            above: dict[Setting, dict[str | int, int]] = {}
            for setting, node in level.items():
                if node:
                    above.setdefault(setting[:-1], {})[setting[-1]] = node
            level = {s: number(frozenset(ways.items()), ways) for s, ways in above.items()}
        self.root = level.get((), 0)

    @classmethod
    def of(cls, mechanism: Mechanism, place: Mapping[str, int], deadline: Deadline) -> "_Tree":
        inputs = tuple(sorted(mechanism.inputs, key=place.__getitem__))
        if inputs not in mechanism.trees:
            mechanism.trees[inputs] = cls(mechanism, inputs, deadline)
        tree: _Tree = mechanism.trees[inputs]
        return tree


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise TooLarge(f"exact inference needs a table past the limit of {MAX_CELLS:,} cells")
