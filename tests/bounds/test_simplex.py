"""Programs whose answer floating point cannot see."""

import pytest
from flint import fmpq

from posverify.bounds.simplex import Infeasible, LinearProgram
from posverify.deadline import Deadline

ONE, HAIR = fmpq(1), fmpq(1, 10**25)


def program_of(columns, rhs):
    program = LinearProgram(Deadline())
    program.extend(columns, rhs)
    return program


@pytest.mark.parametrize("best", range(3))
def test_costs_that_differ_by_a_hair(best):
    program = program_of([{0: ONE}] * 3, [ONE])
    costs = dict.fromkeys(range(3), ONE) | {best: ONE + HAIR}
    assert program.maximize(costs) == ({best: ONE}, {0: ONE + HAIR})


@pytest.mark.parametrize("sign", [1, -1])
def test_limits_that_differ_by_a_hair(sign):
    columns = [{0: ONE, 1: ONE}, {0: ONE}, {1: ONE}]
    solution, _ = program_of(columns, [ONE, ONE + sign * HAIR]).maximize({0: ONE})
    assert solution == ({0: ONE, 2: HAIR} if sign > 0 else {0: ONE - HAIR, 1: HAIR})


def test_infeasible_by_a_hair():
    with pytest.raises(Infeasible):
        program_of([{0: ONE, 1: ONE}], [ONE, ONE + HAIR]).maximize({})
