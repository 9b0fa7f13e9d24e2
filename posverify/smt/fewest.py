"""Solving a circuit so that few of its cells are possible."""

from collections.abc import Iterator, Sequence
from typing import Any

from posverify.deadline import Deadline
from posverify.smt.circuit import Circuit
from posverify.smt.sat import TooHard, new_solver, solve

_CONFLICTS_TO_DECIDE, _CONFLICTS_TO_SHRINK = 200_000, 2_000
_GREEDY_STEPS = 64
_LARGEST_COUNTER = 20_000


def solutions(circuit: Circuit, cells: Sequence[int], deadline: Deadline) -> Iterator[set[int]]:
    """The true literals of one solution for each support, fewest cells first."""
    with new_solver() as solver:
        solver.append_formula(circuit.clauses())
        shrinker = _Shrinker(solver, circuit.size, cells, deadline)
        while (true := solve(solver, [], _CONFLICTS_TO_DECIDE, deadline)) is not None:
            true = shrinker.shrink(true)
            yield true
            solver.add_clause([-cell if cell in true else cell for cell in cells])


class _Shrinker:
    def __init__(self, solver: Any, top: int, cells: Sequence[int], deadline: Deadline) -> None:
        self.solver, self.top, self.cells, self.deadline = solver, top, cells, deadline
        #: `more_than[k]` is true when more than k cells are.
        self.more_than: list[int] = []
        self.fewest = 1

    def shrink(self, true: set[int]) -> set[int]:
        try:
            for _ in range(_GREEDY_STEPS):
                if self._count(true) <= self.fewest or not (smaller := self._subset(true)):
                    break
                true = smaller
            while self.fewest < (count := self._count(true)):
                if count * len(self.cells) > _LARGEST_COUNTER:
                    break
                if smaller := self._try([-self._counter(count)[count - 1]]):
                    true = smaller
                else:
                    self.fewest = count
        except TooHard:
            pass
        return true

    def _try(self, assumptions: list[int]) -> set[int] | None:
        return solve(self.solver, assumptions, _CONFLICTS_TO_SHRINK, self.deadline)

    def _count(self, true: set[int]) -> int:
        return sum([cell in true for cell in self.cells])

    def _subset(self, true: set[int]) -> set[int] | None:
        self.top += 1
        self.solver.add_clause([-self.top, *[-cell for cell in self.cells if cell in true]])
        empty = [-cell for cell in self.cells if cell not in true]
        return self._try([self.top, *empty])

    def _counter(self, length: int) -> list[int]:
        if len(self.more_than) < length:
            before: list[int] = []
            for cell in self.cells:
                after = [self.top + 1 + k for k in range(length)]
                self.top += length
                self.solver.add_clause([-cell, after[0]])
                for k, earlier in enumerate(before):
                    self.solver.add_clause([-earlier, after[k]])
                    if k + 1 < length:
                        self.solver.add_clause([-earlier, -cell, after[k + 1]])
                before = after
            self.more_than = before
        return self.more_than
