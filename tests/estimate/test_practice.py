"""Samples as they come: sites, codes, small groups, words with an order, and deaths."""

import numpy as np
import pandas as pd
import pytest

from posverify import InputError, check, replay

EFFECT = "P(Y=1 | do(X))"


def width(answer):
    return answer.interval.high - answer.interval.low


def test_sites_that_do_not_differ_cost_a_trial_little():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 2, 20_000)
    data = {"X": x, "Y": (rng.random(20_000) < 0.04 - 0.02 * x) * 1, "site": np.arange(20_000) % 20}
    plain, clustered = (check("X -> Y", EFFECT, data, cluster=c) for c in (None, "site"))
    assert width(clustered.contrasts[1]) < 1.5 * width(plain.contrasts[1])


def test_the_codes_of_sites_are_not_smoothed():
    rng = np.random.default_rng(1)
    site = rng.integers(0, 60, 6000)
    risk = 1 / (1 + np.exp(-rng.normal(size=60)[site]))
    data = {"H": site, "X": (rng.random(6000) < risk) * 1, "Y": (rng.random(6000) < risk) * 1}
    crude = check("X -> Y", EFFECT, data).contrasts[1].estimate
    modelled = check("H -> {X Y}; X -> Y", EFFECT, data).contrasts[1].modelled
    assert abs(modelled.estimate) < 0.04 < 0.12 < crude


def test_one_person_does_not_decide_a_small_study(shared):
    graph = "{age sex BMI} -> {CPAP_use spo2_VPO}; CPAP_use -> spo2_VPO"
    asked = graph, "P(spo2_VPO | do(CPAP_use))", shared / "data/tables/atelectasis.csv"
    found = [check(*asked, seed=seed).mean_contrasts[1] for seed in range(4)]
    assert np.ptp([contrast.treated.modelled.estimate for contrast in found]) < 0.8


def test_a_range_that_holds_nobody_is_no_success():
    rng = np.random.default_rng(0)
    data = {"Z": rng.normal(size=300), "X": rng.integers(0, 2, 300), "Y": rng.integers(0, 2, 300)}
    result = check("backdoor", "P(Y=1 | do(X=1), Z >= 400)", data)
    assert result.status.name == "UNKNOWN"
    assert any(note.startswith("Nobody in the table has") for note in result.notes)


def test_the_groups_are_the_violations_of_a_continuous_column(tmp_path):
    rng = np.random.default_rng(0)
    z = rng.normal(size=1000)
    data = {"Z": z, "X": rng.integers(0, 2, 1000) * (z < 1), "Y": rng.integers(0, 2, 1000)}
    check("backdoor", EFFECT, data, learner=False).write_violations(tmp_path / "v.csv")
    (row,) = pd.read_csv(tmp_path / "v.csv").to_dict("records")
    assert (row["rarely occurs"], row["with it"]) == ("X=1", 0)
    assert row["people"] >= (z >= 1).sum()


@pytest.mark.parametrize(
    "query", ['P(Y | do(X := 1 if Z >= "mid" else 0))', 'P(Z < "mid" | do(X))']
)
def test_words_are_not_ordered_by_the_alphabet(query):
    data = {"Z": ["low", "mid", "high"] * 4, "X": [0, 1] * 6, "Y": [0, 0, 1, 1] * 3}
    with pytest.raises(InputError, match="words have no order"):
        check("backdoor", query, data)


def test_dates_have_an_order():
    data = {"Z": ["2020-01-05", "2021-03-01"] * 4, "X": [0, 0, 1, 1] * 2, "Y": [0] * 4 + [1] * 4}
    (effect,) = check("backdoor", 'P(Z >= "2020-06-01" | do(X=1))', data).effects
    assert effect.estimate == 0.5


def test_deaths_in_several_periods_are_all_named():
    rng = np.random.default_rng(0)
    first = rng.random(400) < 0.2
    second = first | (rng.random(400) < 0.2)
    data = {"D0": first * 1, "D1": second * 1, "Y": (second | (rng.random(400) < 0.2)) * 1}
    for name, dead in (("A1", first), ("A2", second)):
        data[name] = np.where(dead, np.nan, rng.integers(0, 2, 400))
    asked = "D0 -> A1 -> D1 -> A2 -> Y; D0 -> D1 -> Y; A1 -> Y", "P(Y=1 | do(A1=1, A2=1))", data
    for declared in (None, "D0=1"):
        with pytest.raises(InputError, match='absorbing="D0=1, D1=1"'):
            check(*asked, absorbing=declared)
    assert check(*asked, absorbing="D0=1, D1=1").effects[0].verdict == "identified"


def test_a_natural_effect_under_censoring_against_no_treatment():
    rng = np.random.default_rng(0)
    x, m, c = rng.integers(0, 2, (3, 4000))
    y = (rng.random(4000) < 0.2 + 0.3 * x + 0.2 * m) * 1.0
    data = {"X": x, "M": m, "C": c, "Y": np.where(c, np.nan, y)}
    graph, query = "X -> {M C Y}; M -> {C Y}; C -> Y", "P(Y=1 | do(X=1, M := M[X=0], C=0))"
    (contrast,) = check(graph, query, data, versus="do(X=0, C=0)").contrasts
    assert contrast.interval.low < 0.3 < contrast.interval.high < 0.4


def test_those_who_lack_a_number_can_be_a_group():
    rng = np.random.default_rng(0)
    lacking = rng.random(2000) < 0.1
    data = {"Z": np.where(lacking, np.nan, rng.normal(size=2000)), "Y": rng.integers(0, 2, 2000)}
    data["X"] = rng.integers(0, 2, 2000) * ~lacking
    (effect,) = check("backdoor", "P(Y=1 | do(X=1))", data, missing="level").effects
    (group,) = effect.positivity.groups
    assert (group.where, group.people) == ({"Z": {"in": ["missing"]}}, lacking.sum())


@pytest.mark.parametrize("seed", range(6))
def test_noise_has_no_part_in_a_group(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, 8000))
    data = {"a": a, "b": b, "X": (rng.random(8000) < 1 / (1 + np.exp(4 - a))) * 1}
    data["Y"] = rng.integers(0, 2, 8000)
    (effect,) = check("{a b} -> {X Y}; X -> Y", "P(Y=1 | do(X=1))", data, learner=False).effects
    assert all("b" not in group.where for group in effect.positivity.groups)


def test_a_rule_for_those_who_lack_a_number_has_a_proof():
    rng = np.random.default_rng(0)
    data = {"Z": np.where(rng.random(900) < 0.1, np.nan, rng.normal(50, 10, 900))}
    data |= {"X": rng.integers(0, 2, 900), "Y": rng.integers(0, 2, 900)}
    query = 'P(Y=1 | do(X := 0 if Z == "missing" else 1 if Z >= 60 else 0))'
    assert replay(check("backdoor", query, data, missing="level", bins={"Z": [60]})).valid
