import signal
import threading
from itertools import combinations

import pytest

from posverify.deadline import Deadline, OutOfTime
from posverify.smt.solvers import Z3


def pigeons(logic, count=14):
    """Unsatisfiable, and far beyond any solver's reach."""
    names = [[f"b{p}_{h}" for h in range(count - 1)] for p in range(count)]
    lines = [f"(declare-const {name} Bool)" for row in names for name in row]
    lines += [f"(assert (or {' '.join(row)}))" for row in names]
    for column in zip(*names, strict=True):
        lines += [f"(assert (not (and {a} {b})))" for a, b in combinations(column, 2)]
    return f"(set-logic {logic})" + "\n".join(lines)


IN_THREAD, IN_PROCESS = pigeons("QF_UF"), pigeons("QF_UF") + " " * 400_000


@pytest.mark.parametrize("script", [IN_THREAD, IN_PROCESS], ids=["thread", "process"])
def test_the_deadline_stops_z3(script):
    with pytest.raises(OutOfTime):
        Z3(Deadline(0.2)).run(script)


@pytest.mark.parametrize("script", [IN_THREAD, IN_PROCESS], ids=["thread", "process"])
def test_ctrl_c_stops_z3(script):
    before = set(threading.enumerate())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            Z3(Deadline(60)).run(script)
    finally:
        signal.signal(signal.SIGINT, previous)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def test_scripts_that_share_a_context_do_not_share_definitions():
    z3 = Z3(Deadline())
    assert z3.run("(set-logic QF_UF)(define-fun b () Bool false)(assert b)").status == "unsat"
    assert z3.run("(set-logic QF_UF)(define-fun b () Bool true)(assert b)").status == "sat"
    assert z3.run("(set-logic QF_UF)(declare-const b Bool)(assert b)").values == {"b": "true"}
