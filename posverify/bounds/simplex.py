"""Linear programs solved exactly. HiGHS proposes a basis, and rational arithmetic decides."""

import heapq
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from flint import fmpq

from posverify.deadline import Deadline
from posverify.errors import TooLarge

Vector = dict[int, fmpq]
ZERO, ONE = fmpq(0), fmpq(1)
_MOST_REFINEMENTS = 12
#: In a magnified program, a number this large is as good as infinite.
_FAR = 1e6


class Infeasible(TooLarge):
    """No solution meets the constraints. Where one is known to, it is a numerical failure."""

    def __init__(self) -> None:
        super().__init__("no model meets the constraints")


class LinearProgram:
    """The solutions of `A x = b, x >= 0`, where A is given by its columns."""

    def __init__(self, deadline: Deadline) -> None:
        import highspy

        self.columns: list[Vector] = []
        self.rhs: list[fmpq] = []
        self.deadline, self._status = deadline, highspy.HighsModelStatus
        highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self._highs = highs
        for option, value in (("output_flag", False), ("presolve", "off"), ("simplex_strategy", 0)):
            highs.setOptionValue(option, value)
        highs.changeObjectiveSense(highspy.ObjSense.kMaximize)

    def extend(self, columns: Sequence[Vector], rhs: Sequence[fmpq]) -> None:
        """Add rows, which the old columns do not touch, and columns. HiGHS keeps its basis."""
        self.columns += columns
        self.rhs += rhs
        self._all = np.arange(len(self.columns), dtype=np.int32)
        zeros, b = np.zeros(len(columns)), np.array(list(map(float, rhs)))
        starts = np.cumsum([0, *map(len, columns)], dtype=np.int32)
        rows = np.array([row for column in columns for row in column], dtype=np.int32)
        entries = np.array([a for column in columns for a in column.values()], dtype=float)
        self._highs.addRows(len(b), b, b, 0, np.zeros(len(b), dtype=np.int32), [], [])
        limits = zeros, zeros + np.inf
        self._highs.addCols(len(columns), zeros, *limits, len(rows), starts, rows, entries)

    def rough_multipliers(self, costs: Mapping[int, fmpq]) -> np.ndarray:
        """The multipliers of the rows in floating point, to guide a search for columns."""
        unit = self._set_costs(costs)
        self._run()
        return np.array(np.multiply(self._highs.getSolution().row_dual, float(unit)))

    def maximize(self, costs: Mapping[int, fmpq]) -> tuple[Vector, Vector]:
        """An optimal solution and the multipliers of the rows, both without their zeros.

        Floating point can pick a basis that misses by 1e-13. The miss is then magnified and
        handed back, which is iterative refinement.
        """
        self._set_costs(costs)
        shifted = False
        try:
            for _ in range(_MOST_REFINEMENTS):
                x, y = self._basic_solution(costs)
                self.deadline.check()
                residual = dict(enumerate(self.rhs))
                for j, value in x.items():
                    for row, a in self.columns[j].items():
                        residual[row] -= a * value
                miss = max([*map(abs, residual.values()), *(-value for value in x.values())])
                gains = self._reduced_costs(costs, y)
                if not miss and max(gains.values()) <= 0:
                    return x, y
                if miss:
                    shifted = True
                    self._shift(x, residual, miss)
                if (gain := max(gains.values())) > 0:
                    self._set_costs(gains, gain)
        finally:
            if shifted:
                self._shift({}, dict(enumerate(self.rhs)), ONE)
        raise TooLarge("the linear program could not be solved in exact arithmetic")

    def _reduced_costs(self, costs: Mapping[int, fmpq], y: Vector) -> Vector:
        self.deadline.check()
        gains = {}
        for j, column in enumerate(self.columns):
            gain = costs.get(j, ZERO)
            for row, a in column.items():
                if row in y:
                    gain -= a * y[row]
            gains[j] = gain
        return gains

    def _set_costs(self, costs: Mapping[int, fmpq], unit: fmpq = ZERO) -> fmpq:
        """Hand HiGHS the costs in this unit, or else in that of the largest, which is returned."""
        unit = unit or max(map(abs, costs.values()), default=ZERO) or ONE
        scaled = _magnified(costs, unit, len(self._all))
        self._highs.changeColsCost(len(scaled), self._all, scaled)
        return unit

    def _shift(self, x: Vector, residual: Vector, unit: fmpq) -> None:
        lower, b = -_magnified(x, unit, len(self._all)), _magnified(residual, unit, len(self.rhs))
        self._highs.changeColsBounds(len(lower), self._all, lower, lower + np.inf)
        self._highs.changeRowsBounds(len(b), np.arange(len(b), dtype=np.int32), b, b)

    def _run(self) -> None:
        highs, status = self._highs, self._status
        while True:
            # In slices, so that the time limit and Ctrl-C act within a second.
            self.deadline.check()
            highs.setOptionValue("time_limit", highs.getRunTime() + 0.5)
            highs.run()
            if (found := highs.getModelStatus()) != status.kTimeLimit:
                break
        if found in (status.kInfeasible, status.kUnboundedOrInfeasible):
            raise Infeasible
        if found != status.kOptimal:
            raise TooLarge("the linear program could not be solved in floating point")

    def _basic_solution(self, costs: Mapping[int, fmpq]) -> tuple[Vector, Vector]:
        self._run()
        basis = self._highs.getBasicVariables()[1].tolist()
        # HiGHS numbers a row's own slack below zero. Such a row asks nothing of the others.
        slack = {-1 - j for j in basis if j < 0}
        rows: dict[int, Vector] = {row: {} for row in range(len(self.rhs)) if row not in slack}
        for j in basis:
            for row, a in self.columns[j].items() if j >= 0 else ():
                if row in rows:
                    rows[row][j] = a
        return _solve(rows, list(self.rhs), dict(costs), self.deadline)


def _magnified(vector: Mapping[int, fmpq], unit: fmpq, size: int) -> np.ndarray:
    dense, far = np.zeros(size), unit * int(_FAR)
    dense[list(vector)] = [
        a / unit if abs(a) < far else _FAR if a > 0 else -_FAR for a in vector.values()
    ]
    return dense


def _solve(
    rows: dict[int, Vector], b: list[fmpq], c: Vector, deadline: Deadline
) -> tuple[Vector, Vector]:
    """`B x = b` and `y B = c` by one sparse elimination, shortest row first."""
    holding: dict[int, set[int]] = {}
    for number, row in rows.items():
        for j in row:
            holding.setdefault(j, set()).add(number)
    waiting = sorted((len(row), number) for number, row in rows.items() if len(row) != 1)
    #: Rows with one entry, which are most. They need no place in the heap.
    single = [number for number, row in rows.items() if len(row) == 1]
    pivots: list[tuple[int, int, Vector]] = []
    steps: list[tuple[int, int, fmpq]] = []
    while rows:
        length, number = (1, single.pop()) if single else heapq.heappop(waiting)
        if number not in rows or len(rows[number]) != length:
            continue
        if not length:
            raise TooLarge("the linear program's basis is singular in exact arithmetic")
        if length > 2:
            deadline.check()
        row = rows.pop(number)
        for j in row:
            holding[j].discard(number)
        pivot = min(row, key=lambda j: len(holding[j])) if length > 1 else next(iter(row))
        pivots.append((number, pivot, row))
        for other in holding.pop(pivot):
            target = rows[other]
            factor = target.pop(pivot) / row[pivot]
            if b[number]:
                b[other] -= factor * b[number]
            steps.append((other, number, factor))
            for j, a in row.items():
                if j == pivot:
                    continue
                if entry := target.get(j, ZERO) - factor * a:
                    target[j] = entry
                    holding[j].add(other)
                else:
                    del target[j]
                    holding[j].discard(other)
            if len(target) == 1:
                single.append(other)
            else:
                heapq.heappush(waiting, (len(target), other))
    x: Vector = {}
    for number, pivot, row in reversed(pivots):
        value = b[number]
        for j, a in row.items():
            if j in x:
                value -= a * x[j]
        if value:
            x[pivot] = value / row[pivot]
    y: Vector = {}
    for number, pivot, row in pivots:
        if cost := c.get(pivot):
            y[number] = share = cost / row[pivot]
            for j, a in row.items():
                c[j] = c.get(j, ZERO) - share * a
    for other, number, factor in reversed(steps):
        if other in y:
            y[number] = y.get(number, ZERO) - factor * y[other]
    return x, {row: value for row, value in y.items() if value}
