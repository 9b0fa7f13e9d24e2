"""Rules, the treated, random assignments, natural effects and ranges, on samples."""

import numpy as np
import pytest
from pytest import approx

from posverify import InputError, check, replay
from tests.estimate.questions import QUESTIONS, study
from tests.estimate.simulations import covers

BACKDOOR = "L -> {A Y}; A -> Y"


def sample(chance, people=3000, seed=0):
    rng = np.random.default_rng(seed)
    level = rng.integers(0, 1000, people)
    treated = (rng.random(people) < chance(level)) * 1
    outcome = (rng.random(people) < 0.1 + 0.3 * treated + level / 2000) * 1
    return {"L": level, "A": treated, "Y": outcome}


@pytest.mark.parametrize("name", QUESTIONS)
def test_the_modelled_answer_is_near_the_truth(name):
    graph, query, data, truth = study(name, np.random.default_rng(1), 4000)
    (mean,) = check(graph, query, data).means
    interval = mean.modelled.interval
    assert (mean.verdict, mean.positivity.finding) == ("needs a model", "sparse")
    assert abs(mean.modelled.estimate - truth) < 0.75 * (interval.high - interval.low) < 0.4
    assert mean.interval.low <= mean.bounds[0] < truth < mean.bounds[1] <= mean.interval.high


def test_a_rule_needs_only_the_levels_that_it_gives():
    data = sample(lambda level: 0.5 * (level < 600))
    (everyone,) = check(BACKDOOR, "P(Y=1 | do(A=1))", data).effects
    (rule,) = check(BACKDOOR, "P(Y=1 | do(A := 1 if L < 500 else A))", data).effects
    (treated,) = check(BACKDOOR, "P(Y=1 | do(A=0), A=1)", data).effects
    assert [e.positivity.finding for e in (everyone, rule, treated)] == ["rare", "sparse", "sparse"]
    assert covers(rule.modelled.interval, 0.1 + 0.25 + 0.3 * 0.55)
    assert covers(treated.modelled.interval, 0.1 + 0.15)


def test_a_rule_that_reaches_into_a_group_leaves_it_open():
    data = sample(lambda level: 0.5 * (level < 600))
    (effect,) = check(BACKDOOR, "P(Y=1 | do(A := 1 if L < 800 else 0))", data).effects
    (group,) = effect.positivity.groups
    assert group.where["L"]["from"] == approx(600, abs=10) and group.share == approx(0.2, abs=0.03)
    low, high = effect.modelled.bounds
    assert effect.modelled.estimate is None and high - low == approx(group.share)
    followed = data["A"] == (data["L"] < 800)
    least = (followed * data["Y"]).mean()
    assert effect.bounds == approx((least, least + 1 - followed.mean()))


def test_a_random_assignment_is_searched_at_each_level_that_it_gives():
    data = sample(lambda level: 0.5 * (level < 600))
    data["L"] //= 200
    (effect,) = check(BACKDOOR, "P(Y=1 | do(A ~ {0: 0.7, 1: 0.3}))", data).effects
    (group,) = effect.positivity.groups
    assert (effect.verdict, group.where) == ("not identifiable", {"L": {"in": ["3", "4"]}})
    assert group.share == approx(0.3 * (data["L"] > 2).mean())
    assert effect.modelled.bounds == approx(effect.bounds, abs=0.01)


def test_each_level_of_a_random_assignment_has_its_own_fitted_chances():
    data = sample(lambda level: 0.12)
    (effect,) = check(BACKDOOR, "P(Y=1 | do(A ~ {0: 0.7, 1: 0.3}))", data).effects
    peaks = {h.treatment["A"]: np.argmax(h.with_level) for h in effect.positivity.propensities}
    assert peaks == {"0": 17, "1": 2}


@pytest.mark.parametrize("learner", [None, False])
def test_a_later_group_has_the_share_that_would_reach_it(learner):
    rng = np.random.default_rng(0)
    k = rng.integers(0, 2, 6000)
    a = (rng.random(6000) < 0.15 + 0.7 * k) * 1
    sick = (rng.random(6000) < 0.6 - 0.5 * k) * 1
    b = (rng.random(6000) < 0.5) * (1 - sick)
    data = {"K": k, "A": a, "L": sick, "B": b, "Y": rng.integers(0, 2, 6000)}
    graph = "K -> {A L B Y}; A -> {L B Y}; L -> {B Y}; B -> Y"
    (effect,) = check(graph, "P(Y=1 | do(A=1, B=1))", data, learner=learner).effects
    (group,) = effect.positivity.groups
    assert (group.among, group.people) == ({"A": "1"}, (a & sick).sum())
    # It holds 17% of those with A=1, and 9% of the table.
    assert group.share == approx(0.35, abs=0.03)
    reach = [(k == n).mean() * sick[(k == n) & (a == 1)].mean() for n in (0, 1)]
    violations = effect.violations.to_dict()
    assert (violations["share"], violations["people"]) == (approx(sum(reach)), group.people)
    assert [cell["share"] for cell in violations["cells"]] == approx(reach)


@pytest.mark.parametrize("test", ["L >= 400", "L > 399", "399 < L <= 2000"])
def test_a_range_on_a_column_that_confounds_nothing_is_exact(test):
    data = sample(lambda level: 0.5)
    result = check("L -> Y; A -> Y", f"P(Y=1 | do(A=1), {test})", data)
    (effect,) = result.effects
    assert effect.verdict == "identified" and effect.interval.high < effect.estimate + 0.05
    assert effect.estimate == approx(data["Y"][(data["L"] >= 400) & (data["A"] == 1)].mean())
    assert replay(result, data=data).certificates[0].valid is not False


def test_a_range_on_a_continuous_outcome_is_exact():
    data = sample(lambda level: 0.5)
    (effect,) = check("A -> L", "P(L > 500 | do(A=1))", data).effects
    assert effect.verdict == "identified"
    assert effect.estimate == approx((data["L"] > 500)[data["A"] == 1].mean())


def test_a_continuous_treatment_still_needs_bins():
    with pytest.raises(InputError, match="--bin L="):
        check("L -> Y", "P(Y | do(L := 100 if L > 100 else L))", sample(lambda level: 0.5))


@pytest.mark.parametrize("second", ["B=1", "B := 1 if L > -9 else 0", "B := 1 if L > -9 else B"])
def test_the_dead_need_no_later_continuous_covariate(second):
    rng = np.random.default_rng(0)
    dead, level = rng.random(3000) < 0.2, rng.standard_normal(3000)
    treated = (rng.random(3000) < 0.3 + 0.4 * (level > 0)) * 1
    outcome = dead | (rng.random(3000) < 0.5 - 0.3 * treated + 0.2 * np.tanh(level))
    later = {name: np.where(dead, np.nan, x) for name, x in (("L", level), ("B", treated))}
    data = {"D": dead * 1, "Y": outcome * 1} | later
    graph = "D -> {L B Y}; L -> {B Y}; B -> Y"
    (effect,) = check(graph, f"P(Y=1 | do({second}))", data, absorbing="D=1").effects
    assert effect.modelled.estimate == approx(0.2 + 0.8 * 0.2, abs=0.03)


def test_an_effect_that_is_identified_term_by_term_has_a_useful_interval():
    # Nobody with Z=0 is treated, so the instrument gives the treated their untreated risk.
    cells = {"Z": "001111", "X": "000011", "Y": "010101"}
    data = {name: list(values) for name, values in cells.items()}
    data["n"] = [1580, 140, 520, 120, 230, 780]
    (effect,) = check("Z -> X -> Y; X <-> Y", "P(Y=1 | do(X=0), X=1)", data, "n").effects
    assert effect.interval.low < effect.estimate < effect.interval.high < effect.estimate + 0.1


def test_a_range_of_natural_doses_is_modelled():
    graph, _, data, _ = study("treated", np.random.default_rng(0), 2000)
    by_range, by_value = (
        check(graph, f"P(Y | do(A=0), {those})", data).means[0] for those in ("A > 1", "A=2")
    )
    assert by_range.modelled.estimate == approx(by_value.modelled.estimate)
