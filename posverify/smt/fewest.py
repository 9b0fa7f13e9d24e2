"""Solving a circuit so that few of its cells are possible."""

from collections.abc import Iterator, Sequence
from typing import Any

from posverify.deadline import Deadline
from posverify.smt.circuit import Circuit

_CONFLICTS_BETWEEN_CHECKS = 1_000
_ROUNDS_TO_DECIDE, _ROUNDS_TO_SHRINK = 200, 2
_GREEDY_STEPS = 64
_LARGEST_COUNTER = 20_000


class TooHard(Exception):
    """A solver used up the effort allowed at these sizes."""


def solve(solver: Any, assumptions: list[int], rounds: int, deadline: Deadline) -> set[int] | None:
    """The true literals of a solution, or `None` if there is none. It may raise `TooHard`."""
    for _ in range(rounds):
        deadline.check()
        solver.conf_budget(_CONFLICTS_BETWEEN_CHECKS)
        # Without this flag the solver would take Ctrl-C for itself.
        status = solver.solve_limited(assumptions, expect_interrupt=True)
        if status is not None:
            return set(solver.get_model()) if status else None
    raise TooHard


def solutions(circuit: Circuit, cells: Sequence[int], deadline: Deadline) -> Iterator[set[int]]:
    """The true literals of one solution for each support, fewest cells first."""
    from pysat.solvers import Glucose4

    with Glucose4(bootstrap_with=circuit.clauses()) as solver:
        shrinker = _Shrinker(solver, circuit.size, cells, deadline)
        while (true := solve(solver, [], _ROUNDS_TO_DECIDE, deadline)) is not None:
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
        return solve(self.solver, assumptions, _ROUNDS_TO_SHRINK, self.deadline)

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
