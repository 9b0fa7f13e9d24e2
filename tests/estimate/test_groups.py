"""Chance or structure: the search for groups that lack a level."""

import numpy as np
import pytest

from posverify import check
from tests.estimate.simulations import PROPENSITIES, confounded, members, planted

QUERY = "P(Y=1 | do(X=1))"


def finding(graph, data, **options):
    return check(graph, QUERY, data, learner=False, **options).effects[0].positivity


@pytest.mark.parametrize("shape", PROPENSITIES)
@pytest.mark.parametrize("sides", [1, 2, 3])
def test_a_planted_group_is_found_and_counted(shape, sides):
    graph, data, box = planted(np.random.default_rng(sides), 3000, 5, shape, sides)
    found = finding(graph, data)
    group = found.groups[0]
    inside = members(group.where, data)
    assert found.finding == "rare" and (inside & box).sum() >= 0.7 * (inside | box).sum()
    assert (group.people, group.with_level) == (inside.sum(), data["X"][inside].sum())
    assert group.with_level / group.people < group.at_most < 0.15


@pytest.mark.parametrize("shape", PROPENSITIES)
def test_chances_that_are_nowhere_rare_raise_no_alarm(shape):
    rng = np.random.default_rng(0)
    tables = (planted(rng, 2000, 6, shape, 0) for _ in range(4))
    assert {finding(graph, data).finding for graph, data, _ in tables} == {"sparse"}


def test_a_stratum_is_rare_only_if_it_holds_enough_people():
    def found(people):
        data = {"Z": [0, 0, 0, 0, 1], "X": [0, 0, 1, 1, 0], "Y": [0, 1, 0, 1, 0]}
        return finding("backdoor", data | {"n": [200] * 4 + [people]}, weights="n")

    assert [found(people).finding for people in (3, 60)] == ["sparse", "rare"]


def test_a_declared_cell_is_a_group_however_small():
    data = {"Z": [0, 0, 0, 0, 1], "X": [0, 0, 1, 1, 0], "Y": [0, 1, 0, 1, 0], "n": [9] * 4 + [2]}
    found = finding("backdoor", data, weights="n", impossible="Z=1, X=1")
    assert (found.finding, found.groups[0].where) == ("declared", {"Z": {"in": ["1"]}})


def test_one_untreated_cluster_is_no_rare_group():
    unit = np.arange(12).repeat(50)
    data = {"Z": 1 * (unit == 0), "X": unit % 2, "Y": np.arange(600) % 2, "unit": unit}
    assert finding("backdoor", data).finding == "rare"
    assert finding("backdoor", data, cluster="unit").finding == "sparse"


def test_the_lowest_bin_is_named_as_a_range():
    age = np.arange(600) % 60
    data = {"Z": age, "X": (age >= 20) * (np.arange(600) % 7 > 2), "Y": np.arange(600) % 2}
    data["X"] = data["X"] * 1
    assert finding("backdoor", data, bins={"Z": [20, 40]}).groups[0].rule == "Z < 20"


def test_a_rare_tail_runs_to_the_end():
    rng = np.random.default_rng(0)
    z = np.linspace(0, 1, 4000)
    x = (rng.random(4000) < 0.5) * (z < 0.9) + (z == z[-60])
    (group,) = finding("backdoor", {"Z": z, "X": x * 1, "Y": np.arange(4000) % 2}).groups
    assert (group.where["Z"].keys(), group.with_level) == ({"from"}, 1)


def test_a_lack_along_a_score_of_many_covariates_is_left_open():
    rng = np.random.default_rng(0)
    columns = {f"z{n}": rng.standard_normal(5000) for n in range(6)}
    high = sum(columns.values()) > 2.7
    x = (rng.random(5000) < 0.5) * ~high
    y = (rng.random(5000) < 0.1 + x * 0.2) * 1
    result = check(confounded(columns), QUERY, columns | {"X": x * 1, "Y": y})
    (effect,) = result.effects
    assert (effect.positivity.finding, effect.modelled.estimate) == ("rare", None)
    assert (
        0.05 < effect.modelled.open_share < 1.2 * high.mean() and "least likely" in result.notes[-1]
    )


def test_a_large_table_is_searched_on_a_part_and_counted_in_full():
    graph, data, box = planted(np.random.default_rng(0), 130_000, 3, "scaled", 2)
    group = finding(graph, data).groups[0]
    inside = members(group.where, data)
    assert group.people == inside.sum() and (inside & box).sum() >= 0.9 * (inside | box).sum()
