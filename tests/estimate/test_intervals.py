"""Intervals and modelled answers, under each way of weighting and fitting."""

import threading

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression, LogisticRegression

from posverify import InputError, check
from tests.estimate import simulations
from tests.estimate.simulations import FAMILIES, World, covers

GRAPH, QUERY = "{L Z} -> {X Y}; X -> Y", "P(Y=1 | do(X))"


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    level, z = rng.standard_normal(1500).round(1), rng.integers(0, 2, 1500)
    x = (rng.random(1500) < simulations.expit(level)) * 1
    y = (rng.random(1500) < 0.2 + 0.2 * x + 0.5 * simulations.expit(2 * level)) * 1
    return pd.DataFrame({"L": level, "Z": z, "X": x, "Y": y})


def width(answer):
    return answer.interval.high - answer.interval.low


def numbers(written):
    """Every part of a result's JSON that has bounds."""
    if isinstance(written, dict | list):
        yield from [written] * ("bounds" in written)
        for part in written.values() if isinstance(written, dict) else written:
            yield from numbers(part)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_number_has_an_interval_of_some_width_around_it(family):
    rng = np.random.default_rng(3)
    world = World.draw(family, rng, zeros=True)
    result = check(world.graph, world.query, world.sample(rng, 60), domains=world.sizes)
    for part in numbers(result.to_dict()):
        ends = part["interval"]["low"], *part["bounds"], part["interval"]["high"]
        ends = [np.inf if end is None else end for end in ends]
        assert ends == sorted(ends) and ends[0] < ends[-1]
    hits = [covers(one, truth) for _, one, truth in world.truths(result) if not np.isnan(truth)]
    assert np.mean(hits) >= 0.7


def test_only_a_contrast_that_the_graph_forces_has_no_width():
    data = {"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "n": [5, 5, 5, 5]}
    assert width(check("X; Y", QUERY, data, "n").contrasts[0]) == 0
    assert width(check("X -> Y", QUERY, data | {"n": [5, 0, 5, 0]}, "n").contrasts[0]) > 0.4


def test_one_proportion_gets_nearly_wilsons_interval():
    data = {"X": [1, 1, 0, 0], "Y": [0, 1, 0, 1], "n": [90, 10, 50, 50]}
    interval = check("X -> Y", "P(Y=1 | do(X=1))", data, "n").effects[0].interval
    assert (interval.low, interval.high) == approx((0.0552, 0.1744), abs=0.015)


def test_the_order_of_rows_and_their_counts_change_nothing(people):
    counts = people.value_counts().reset_index()
    first, *others = (
        check(GRAPH, QUERY, *given).contrasts[1]
        for given in ([people], [people.sample(frac=1, random_state=0)], [counts, "count"])
    )
    for other in others:
        assert other.to_dict() == first.to_dict()
    assert covers(first.modelled.interval, 0.2) and width(first.modelled) < 0.12


def test_survey_weights_are_not_people(people):
    def contrast(scale, **options):
        table = people.assign(w=scale * (1 + people["Y"]))
        return check("backdoor", QUERY, table, "w", **options).contrasts[1]

    small, large = (contrast(scale, weighting="survey") for scale in (1, 1000))
    assert width(small) == approx(width(large))
    assert width(contrast(1000, weighting="counts")) < width(small) / 30
    ambiguous = contrast(1000)
    assert (ambiguous.estimate, ambiguous.ratio.estimate) == (small.estimate, small.ratio.estimate)
    assert not any(part["interval"] for part in numbers(ambiguous.to_dict()))


@pytest.mark.parametrize("graph", ["backdoor", GRAPH])
def test_copies_within_a_cluster_add_no_precision(graph, people):
    copies = pd.concat([people.assign(unit=people.index)] * 4)
    alone, together = (
        check(graph, QUERY, table, cluster=unit).contrasts[1]
        for table, unit in ((people, None), (copies, "unit"))
    )
    assert width(together.modelled or together) == approx(width(alone.modelled or alone), rel=0.1)


def test_the_treated_are_the_same_by_either_way_of_asking(people):
    treated = check(GRAPH, QUERY, people).contrasts[1].treated
    asked = check(GRAPH, "P(Y=1 | do(X), X=1)", people).contrasts[1]
    assert asked.modelled.estimate == approx(treated.modelled.estimate, abs=0.002)
    assert asked.bounds == approx(treated.bounds)


def test_a_learner_is_used_and_named(people):
    pair = LogisticRegression(), LinearRegression()
    found = check(GRAPH, QUERY, people, learner=pair).contrasts[1].modelled
    assert "LinearRegression" in found.method and covers(found.interval, 0.2)
    assert check(GRAPH, QUERY, people, learner=False).contrasts[1].modelled is None
    with pytest.raises(InputError, match="and a regressor"):
        check(GRAPH, QUERY, people, learner=pair[0])


def test_a_learner_that_never_returns_is_left_behind(people):
    released = threading.Event()

    class Stuck(LogisticRegression):
        def fit(self, *given):
            released.wait(60)

    result = check(GRAPH, QUERY, people, learner=(Stuck(), LinearRegression()), timeout=0.9)
    released.set()
    assert "time limit" in result.notes[-1] and not result.contrasts[1].modelled


def test_a_bootstrap_that_runs_out_of_time_leaves_the_usual_intervals(people):
    result = check("backdoor", QUERY, people, bootstrap=100_000, timeout=0.9)
    assert result.effects[0].interval.method == "score" and "time limit" in result.notes[-1]


@pytest.mark.parametrize("query", ["P(Y=1 | do(X=1))", "P(Y=1 | do(X := 1 if L > -9 else 0))"])
def test_a_missing_outcome_is_bounded_beside_a_continuous_confounder(query, people):
    table = people.assign(Y=people["Y"].where(people.index % 10 > 0))
    found = check(GRAPH, query, table, missing="bound").effects[0].modelled
    assert covers(found.interval, 0.65) and np.ptp(found.bounds) == approx(0.1, abs=0.02)


def test_a_continuous_covariate_may_keep_its_missing_values_as_a_level(people):
    table = people.assign(L=people["L"].where(people.index % 20 > 0, -99))
    result = check(GRAPH, QUERY, table, na=-99, missing="level")
    assert result.sampling.people == 1500 and covers(result.contrasts[1].modelled.interval, 0.2)


def test_an_effect_that_no_model_serves_says_so(people):
    result = check("X -> L -> Y; X <-> Y", QUERY, people)
    assert not result.effects[0].modelled and "No model was fitted" in result.notes[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weighting": "exact", "bootstrap": 100}, "must be counts"),
        ({"weighting": "exact"}, "no continuous columns"),
        ({"weighting": "counts"}, "not whole numbers"),
        ({"learner": (LogisticRegression(C=-1), LinearRegression())}, "could not be fitted"),
    ],
)
def test_options_that_do_not_fit_the_table_are_refused(options, message, people):
    with pytest.raises(InputError, match=message):
        check(GRAPH, QUERY, people.assign(w=0.5), "w", **options)


def test_a_bootstrap_that_cannot_serve_says_so(people):
    result = check(GRAPH, QUERY, people, bootstrap=100, learner=False)
    assert result.effects[0].interval.method == "score" and "bootstrap's" in result.notes[-1]


@pytest.mark.parametrize("query", [QUERY, "P(Y | do(X))"])
def test_a_named_formula_gets_the_interval_of_its_adjustment(query, people):
    usual, named = (
        check("backdoor", query, people, formula=formula)
        for formula in (None, "Sum[Z](P(Y, X, Z) / P(X | Z))")
    )
    for ours, theirs in zip(
        [*named.effects, *named.means], [*usual.effects, *usual.means], strict=True
    ):
        assert width(ours) == approx(width(theirs), rel=0.02)


def test_a_mean_keeps_its_interval_where_dropping_leaves_few_values():
    rng = np.random.default_rng(0)
    data = {"Z": np.where(np.arange(300) < 80, rng.integers(0, 2, 300), np.nan)}
    data |= {"X": rng.integers(0, 2, 300), "Y": rng.normal(size=300)}
    kept = {name: column[:80] for name, column in data.items()}
    dropped, alone = (
        check("backdoor", "P(Y | do(X))", table, missing="drop", mean=True).mean_contrasts[0]
        for table in (data, kept)
    )
    assert (dropped.estimate, width(dropped)) == approx((alone.estimate, width(alone)))


def test_a_rule_on_a_continuous_column_is_contrasted_with_a_plain_level(people):
    query = "P(Y=1 | do(X := 1 if L > 0 else 0))"
    (contrast,) = check(GRAPH, query, people, versus="do(X=0)").contrasts
    assert covers(contrast.modelled.interval, 0.1) and covers(contrast.interval, 0.1)


def test_a_query_with_too_many_settings_gets_no_model():
    rng = np.random.default_rng(0)
    data = {"Z": rng.normal(size=400), "X": np.arange(400) % 80, "Y": rng.integers(0, 2, 400)}
    result = check("backdoor", QUERY, data, domains={"X": 80})
    assert not result.effects[0].modelled and "settings of its treatments" in result.notes[-1]
