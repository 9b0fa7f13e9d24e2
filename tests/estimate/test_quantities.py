"""Contrasts in other populations."""

import numpy as np
import pytest

from posverify import check, replay

#: W decides which stratum is treated, and the treatment works only in Z=1.
CELLS = {"0000": 50, "0010": 50, "0100": 100, "1000": 100, "1100": 10, "1110": 9, "1111": 81}


def counted(cells, names):
    columns = {name: [cell[place] for cell in cells] for place, name in enumerate(names)}
    return columns | {"n": list(cells.values())}


def test_the_treated_and_the_overlap_keep_the_condition():
    result = check("Z -> X -> Y; Z -> Y; W -> X", "P(Y=1 | do(X), W)", counted(CELLS, "WZXY"), "n")
    found = {c.given["W"]: c for c in result.contrasts if c.do == {"X": "1"}}
    assert [found[w].estimate for w in "01"] == pytest.approx([0.45, 0.45])
    assert [found[w].treated.estimate for w in "01"] == pytest.approx([0, 0.9])
    assert [found[w].overlap.estimate for w in "01"] == pytest.approx([0, 0.9])
    assert [found[w].treated.share for w in "01"] == pytest.approx([0.25, 0.45])


@pytest.mark.parametrize("graph", ["Z -> {X Y}", "Z -> {X Y}; X -> Y"])
def test_a_contrast_of_identified_means_is_one_number(graph):
    rng = np.random.default_rng(0)
    data = {name: rng.integers(0, 2, 60) for name in "ZX"} | {"Y": rng.normal(size=60).round(3)}
    result = check(graph, "P(Y | do(X), Z)", data, mean=True)
    for one in result.mean_contrasts:
        assert one.bounds == (one.estimate, one.estimate) and one.checked
        forced = one.estimate == one.interval.low == one.interval.high == 0
        assert forced == ("X -> Y" not in graph)
    assert replay(result).valid
