"""Solving a circuit so that few of some literals are true."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from posverify.deadline import Deadline
from posverify.smt.circuit import Circuit
from posverify.smt.sat import TooHard, new_solver, solve

_CONFLICTS_TO_DECIDE, _CONFLICTS_TO_SHRINK = 200_000, 2_000
_GREEDY_STEPS = 64
_LARGEST_COUNTER = 20_000


class Fewest:
    """Solutions in which as few of the `literals` are true as a bounded effort can make."""

    def __init__(self, circuit: Circuit, literals: Sequence[int], deadline: Deadline) -> None:
        self.circuit, self.literals, self.deadline = circuit, literals, deadline
        self._solver: Any = new_solver()
        #: `_more_than[k]` is true when more than k of the literals are.
        self._more_than: list[int] = []
        self._least = 1

    def __iter__(self) -> Iterator[set[int]]:
        """The true literals of one solution for each setting of `literals`, fewest first."""
        while (true := self.minimal()) is not None:
            with suppress(TooHard):
                while self._least < (count := len(true.intersection(self.literals))):
                    if count * len(self.literals) > _LARGEST_COUNTER:
                        break
                    smaller = self._try([-self._counter(count)[count - 1]])
                    true, self._least = smaller or true, self._least if smaller else count
            yield true
            self.circuit.require(*[-each if each in true else each for each in self.literals])

    def minimal(self, assumed: Sequence[int] = ()) -> set[int] | None:
        """A solution from which no literal can be dropped. It may raise `TooHard`."""
        true = self._try([*assumed], _CONFLICTS_TO_DECIDE)
        with suppress(TooHard):
            for _ in range(_GREEDY_STEPS if true else 0):
                assert true
                fewer = self.circuit.input()
                self.circuit.require(-fewer, *[-each for each in self.literals if each in true])
                if not (
                    smaller := self._try(
                        [*assumed, fewer, *[-x for x in self.literals if x not in true]]
                    )
                ):
                    break
                true = smaller
        return true

    def _try(self, assumed: list[int], conflicts: int = _CONFLICTS_TO_SHRINK) -> set[int] | None:
        self._solver.append_formula(self.circuit.new_clauses())
        self._solver.set_phases([-each for each in self.literals])
        return solve(self._solver, assumed, conflicts, self.deadline)

    def _counter(self, length: int) -> list[int]:
        from pysat.card import ITotalizer

        if len(self._more_than) < length:
            with ITotalizer(self.literals, length, self.circuit.size) as counter:
                self._solver.append_formula(counter.cnf.clauses)
                self._more_than, self.circuit.size = list(counter.rhs), counter.top_id
        return self._more_than
