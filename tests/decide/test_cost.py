"""What keeps `check` small on large inputs."""

import json
from fractions import Fraction

import numpy as np
import pytest

from posverify import check
from posverify.deadline import Deadline
from posverify.models.two_point import two_point


def wide(rows, covariates):
    rng, names = np.random.default_rng(0), [f"Z{n}" for n in range(covariates)]
    data = {name: rng.integers(0, 2, rows) for name in [*names, "X", "Y"]}
    group = "{" + " ".join(names) + "}"
    return check(f"{group} -> {{X Y}}; X -> Y", "P(Y | do(X))", data)


def test_large_json_writes_each_pair_and_each_list_of_strata_once():
    assert "same_as" not in json.dumps(wide(20, 4).to_dict())
    written = wide(1000, 30).to_dict()
    first, second = written["effects"][:2]
    assert len(first["violations"]["cells"]) == second["violations"]["strata"] > 400
    assert second["violations"]["cells"] == second["certificate"] == {"same_as": "effects[0]"}
    assert len(json.dumps(written)) < 2_000_000


@pytest.mark.parametrize("scale", [1, 10**30])
def test_a_two_point_table_keeps_each_cells_mean_and_its_people(scale):
    values, codes = np.array([-2.5, 7.5, 1.0, 7.5, -2.5]), np.array([[0], [0], [1], [2], [3]])
    weights = np.array([1, 3, 2, 1, 1], dtype=object if scale > 1 else np.int64) * scale
    ends = float(values.min()), float(values.max())
    table = two_point({"Z": ("a", "b", "c", "d")}, codes, weights, "Y", values, ends)
    assert table.domains["Y"] == ("-2.5", "7.5")
    assert table.people(table.total) == pytest.approx(8 * scale)
    cells, strata = table.marginal(("Z", "Y")), table.marginal(("Z",))
    assert ("c", "-2.5") not in cells and ("d", "7.5") not in cells
    for z, mean in zip("abcd", [5, 1, 7.5, -2.5], strict=True):
        total = sum(Fraction(y) * weight for (at, y), weight in cells.items() if at == z)
        assert float(total / strata[z,]) == pytest.approx(mean, abs=1e-10)


def test_once_the_time_is_up_what_was_finished_is_returned(monkeypatch):
    data = {"Z": [0] * 300, "X": list(range(300)), "Y": [0, 1] * 150}

    def progress(stage, done, _):
        if (stage, done) == ("identifying", 9):
            monkeypatch.setattr(Deadline, "is_overdue", True)

    options = {"domains": {"X": 300}, "learner": False, "progress": progress}
    result = check("backdoor", "P(Y=1 | do(X))", data, **options)
    assert [e.verdict for e in result.effects] == ["identified"] * 9 + ["unknown"] * 291
    assert "time limit of 30 s" in result.effects[-1].reason
    assert len(result.contrasts) == 200
    assert any("contrasts are left out" in note for note in result.notes)


def test_an_instruments_covariate_of_many_whole_numbers_is_its_strata():
    rng = np.random.default_rng(0)
    c, z, u = rng.integers(0, 50, 4000), rng.integers(0, 2, 4000), rng.random(4000)
    data = {"C": c, "Z": z, "X": (u + z > 0.9).astype(int), "Y": (u > 0.5).astype(int)}
    asked = "Z -> X -> Y; X <-> Y; C -> {Z X Y}", "P(Y=1 | do(X=1))", data
    (found,), (declared,) = (check(*asked, domains=d).effects for d in (None, {"C": 50}))
    assert found.bounds == declared.bounds
    assert found.bounds[1] - found.bounds[0] < 0.2
