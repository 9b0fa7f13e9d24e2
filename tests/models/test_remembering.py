import weakref

import pytest

from posverify.errors import TooLarge
from posverify.remembering import remembered


class Counting:
    calls = 0

    @remembered
    def half(self, number, *, unit=1):
        self.calls += 1
        if number % 2:
            raise TooLarge("odd")
        return number // 2 * unit or None


def test_results_and_refusals_are_worked_out_once_for_each_instance():
    one, other = Counting(), Counting()
    for unit in (1, 10):
        assert (one.half(4, unit=unit), one.half(0)) == (2, None)
        with pytest.raises(TooLarge, match="odd"):
            one.half(3)
    assert (one.calls, other.half(4, unit=10)) == (3, 20)
    reference, other = weakref.ref(other), None
    assert reference() is None
