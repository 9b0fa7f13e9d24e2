"""A SAT solver fed plain clauses, for searches where building Z3 terms would cost the most."""

from collections.abc import Iterable, Sequence

from pysat.solvers import Glucose4

from posverify.deadline import Deadline

#: Conflicts between two looks at the clock and at Ctrl-C.
_SLICE = 500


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
    with Glucose4() as solver:
        for batch in clauses:
            deadline.check()
            solver.append_formula(batch)
        solver.set_phases(preferred)
        for _ in range(0, conflicts, _SLICE):
            deadline.check()
            solver.conf_budget(_SLICE)
            answer = solver.solve_limited(expect_interrupt=True)
            if answer is not None:
                return list(solver.get_model()) if answer else False
    return True
