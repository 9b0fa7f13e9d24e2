"""A SAT solver fed plain clauses, for searches where building Z3 terms would cost the most."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from posverify.deadline import Deadline

#: Conflicts between two looks at the clock and at Ctrl-C.
_SLICE = 500
#: Conflicts allowed for a refutation.
_PROOF = 50_000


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


def refutation(
    groups: Sequence[Sequence[Sequence[tuple[object, bool]]]], deadline: Deadline
) -> tuple[list[int], list[list[int]]] | None:
    """A few groups of clauses that contradict each other, and lemmas that show it. Or `None`.

    A literal is an atom and its truth. Each lemma follows by unit propagation, and numbers the
    atoms from 1 as they first appear in the groups that were kept.
    """
    from pysat.solvers import Glucose4

    def numbered(kept: Iterable[int], first: int) -> Iterator[tuple[int, list[int]]]:
        atoms: dict[object, int] = {}
        for place in kept:
            deadline.check()
            for clause in groups[place]:
                numbers = [atoms.setdefault(atom, first + len(atoms)) for atom, _ in clause]
                yield (
                    place,
                    [n if true else -n for n, (_, true) in zip(numbers, clause, strict=True)],
                )

    try:
        with new_solver() as solver:
            for place, clause in numbered(range(len(groups)), len(groups) + 1):
                solver.add_clause([-1 - place, *clause])
            if solve(solver, list(range(1, len(groups) + 1)), _PROOF, deadline) is not None:
                return None
            core = sorted(switch - 1 for switch in solver.get_core())
        with Glucose4([clause for _, clause in numbered(core, 1)], with_proof=True) as solver:
            solve(solver, [], _PROOF, deadline)
            lines = [line.split() for line in solver.get_proof()]
    except TooHard:
        return None
    return core, [list(map(int, words[:-1])) for words in lines if words[0] != "d"]
