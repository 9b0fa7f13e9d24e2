"""Declared cells, conditions and missing values, against enumeration."""

from itertools import combinations

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from posverify import InputError, check
from posverify.strategies import counts
from tests.properties import oracle
from tests.properties.cases import cases
from tests.properties.test_check import SLACK, assert_right, effects_of


def true_declarations(draw, world):
    """One or two pairs of values that the model rules out."""
    ruled_out = [
        {name: value for (name, _), value in scope.items()}
        for names in combinations(world.domains, 2)
        for scope in world.settings([(name, 0) for name in names])
        if not world.chance((name, value) for (name, _), value in scope.items())
    ]
    assume(ruled_out)
    return draw(st.lists(st.sampled_from(ruled_out), min_size=1, max_size=2))


def assert_pairs_keep_empty(result, graph, declared):
    for answer in [*result.effects, *result.contrasts]:
        for model in answer.certificate.models if answer.certificate else ():
            world = oracle.World.of(model)
            assert world.fits(graph)
            assert not any(world.chance(cell.items()) for cell in declared)


@given(cases(max_nodes=4), st.data())
def test_true_declarations_leave_an_exact_table_right(case, data):
    graph, query, model = case
    world = oracle.World.of(model)
    options = {"impossible": true_declarations(data.draw, world), "domains": model.domains}
    for effect in effects_of(graph, query, counts(model), weights="count", **options):
        assert_right(effect, graph, world, lambda pair: pair.weights.keys() == world.weights.keys())


@given(cases(max_nodes=4), st.integers(1, 30), st.integers(0, 2**32), st.data())
def test_a_sample_obeys_its_declarations_and_consistency(case, size, seed, data):
    graph, query, model = case
    declared, sample = (
        true_declarations(data.draw, oracle.World.of(model)),
        model.sample(size, seed),
    )
    result = check(graph, query, sample, domains=model.domains, impossible=declared, timeout=10)
    assert_pairs_keep_empty(result, graph, declared)
    rows = [dict(zip(sample, row, strict=True)) for row in zip(*sample.values(), strict=True)]
    for effect in result.effects if not query.given else ():
        treated = [row for row in rows if effect.do.items() <= row.items()]
        seen = sum(effect.outcome.items() <= row.items() for row in treated)
        assert seen / size - SLACK <= effect.bounds[0]
        assert effect.bounds[1] <= (seen + size - len(treated)) / size + SLACK


@given(cases(max_nodes=4, max_values=2), st.data())
def test_with_no_data_pairs_have_the_declared_support(case, data):
    graph, query, model = case
    declared = true_declarations(data.draw, oracle.World.of(model))
    try:
        result = check(graph, query, domains=model.domains, impossible=declared, timeout=10)
    except InputError as error:
        assert "cannot give this support" in str(error) or "every cell" in str(error)
    else:
        assert_pairs_keep_empty(result, graph, declared)


@given(cases(max_nodes=4), st.data())
def test_a_missing_value_stops_the_run_or_changes_no_verdict(case, data):
    graph, query, model = case
    assume(others := sorted(set(graph.nodes).difference(query.variables)))
    blank, clean = data.draw(st.sampled_from(others)), counts(model)
    # Half of the first cell's people lose one value.
    flawed = {name: [*column, column[0]] for name, column in clean.items()}
    flawed["count"] = [
        n * (1 if row in (0, len(clean[blank])) else 2) for row, n in enumerate(flawed["count"])
    ]
    flawed[blank][-1] = None
    options = {"weights": "count", "domains": model.domains}
    try:
        found = effects_of(graph, query, flawed, **options)
    except InputError as error:
        assert "missing" in str(error)
        return
    for effect, twin in zip(found, effects_of(graph, query, clean, **options), strict=True):
        if "unknown" not in (effect["verdict"], twin["verdict"]):
            assert effect["verdict"] == twin["verdict"]
            assert effect["estimate"] == pytest.approx(twin["estimate"], abs=SLACK)


@given(cases(max_nodes=4, max_values=2))
def test_the_treated_and_the_overlap_keep_the_condition(case):
    graph, query, model = case
    world = oracle.World.of(model)
    for contrast in check(graph, query, counts(model), weights="count", timeout=10).contrasts:
        sets = [side.effects[0].adjustment for side in contrast.sides]
        if not (contrast.overlap and sets[0] and sets[0] == sets[1]):
            continue
        strata = [
            {name: value for (name, _), value in scope.items()} | contrast.given
            for scope in world.settings([(name, 0) for name in sets[0]])
        ]
        levels = contrast.do, contrast.versus
        treated = [world.chance((at | contrast.do).items()) for at in strata]
        overlap = [
            world.chance(at.items()) * all(world.chance((at | do).items()) for do in levels)
            for at in strata
        ]
        for found, weights in ((contrast.treated, treated), (contrast.overlap, overlap)):
            truth = sum(
                sign * weight * world.effect(do, contrast.outcome, at)
                for at, weight in zip(strata, weights, strict=True)
                for sign, do in zip((1, -1), levels, strict=True)
                if weight
            ) / sum(weights)
            assert found.bounds[0] - SLACK <= truth <= found.bounds[1] + SLACK
