"""Programs whose answer floating point cannot see."""

import pytest
from flint import fmpq

from posverify.bounds.simplex import Infeasible, LinearProgram
from posverify.deadline import Deadline

ONE, HAIR = fmpq(1), fmpq(1, 10**25)


@pytest.mark.parametrize("best", range(3))
def test_costs_that_differ_by_a_hair(best):
    program = LinearProgram([{0: ONE}] * 3, [ONE], Deadline())
    costs = dict.fromkeys(range(3), ONE) | {best: ONE + HAIR}
    assert program.maximize(costs) == ({best: ONE}, {0: ONE + HAIR})


@pytest.mark.parametrize("sign", [1, -1])
def test_limits_that_differ_by_a_hair(sign):
    columns = [{0: ONE, 1: ONE}, {0: ONE}, {1: ONE}]
    solution, _ = LinearProgram(columns, [ONE, ONE + sign * HAIR], Deadline()).maximize({0: ONE})
    assert solution == ({0: ONE, 2: HAIR} if sign > 0 else {0: ONE - HAIR, 1: HAIR})


def test_infeasible_by_a_hair():
    with pytest.raises(Infeasible):
        LinearProgram([{0: ONE, 1: ONE}], [ONE, ONE + HAIR], Deadline()).maximize({})
