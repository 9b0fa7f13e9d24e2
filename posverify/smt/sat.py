"""A SAT solver fed plain clauses, for searches where building Z3 terms would cost the most."""

from collections.abc import Iterable, Sequence
from typing import Any

from posverify.deadline import Deadline

#: Conflicts between two looks at the clock and at Ctrl-C.
_SLICE = 500


class TooHard(Exception):
    """A solver used up the effort allowed at these sizes."""


def new_solver() -> Any:
    from pysat.solvers import Glucose4

    return Glucose4()


def solve(
    solver: Any, assumptions: list[int], conflicts: int, deadline: Deadline
) -> set[int] | None:
    """The true literals of a solution, or `None` if there is none. It may raise `TooHard`."""
    for _ in range(0, conflicts, _SLICE):
        deadline.check()
        solver.conf_budget(_SLICE)
        # Without this flag the solver would take Ctrl-C for itself.
        status = solver.solve_limited(assumptions, expect_interrupt=True)
        if status is not None:
            return set(solver.get_model()) if status else None
    raise TooHard


def satisfy(
    clauses: Iterable[Sequence[Sequence[int]]],
    preferred: Sequence[int],
    conflicts: int,
    deadline: Deadline,
) -> list[int] | bool:
    """A satisfying list of literals; else `False` if there is none, or `True` if there may be.

    `clauses` come in batches. The search leans to the `preferred` literals and gives up after
    `conflicts`, a budget that makes the answer independent of the machine's speed.
    """
    with new_solver() as solver:
        for batch in clauses:
            deadline.check()
            solver.append_formula(batch)
        solver.set_phases(preferred)
        try:
            return solve(solver, [], conflicts, deadline) is not None and list(solver.get_model())
        except TooHard:
            return True
