"""`check` on the exact tables of random models, against enumeration."""

import random
from collections import Counter

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import posverify
from posverify import Graph, Model, replay
from posverify.language.parser import parse_formula
from posverify.language.query import Query
from posverify.strategies import counts, graphs, models, queries
from tests.properties import oracle
from tests.properties.cases import ODD_NAMES, cases

SLACK = 1e-9


def effects_of(graph, query, table, **options):
    return posverify.check(graph, query, table, timeout=10, **options).to_dict()["effects"]


def cell_of(effect):
    return {part: effect[part] for part in ("do", "outcome", "given")}


def assert_right(effect, graph, world, same):
    """`same` says whether a pair's observations are like enough to the data's."""
    truth, verdict = world.effect(**cell_of(effect)), effect["verdict"]
    low, high = effect["bounds"]
    assert 0 <= low <= high <= 1
    assert truth is None or low - SLACK <= truth <= high + SLACK
    assert (effect["estimate"] is not None) == (verdict == "identified")
    if verdict == "identified":
        assert truth is not None and effect["estimate"] == pytest.approx(float(truth), abs=SLACK)
        assert high - low <= SLACK
    elif verdict == "undefined":
        assert truth is None
    elif verdict == "not identifiable":
        certificate = effect["certificate"]
        assert certificate["query"] == cell_of(effect)
        assert replay(certificate).valid
        assert same(oracle.checked_pair(certificate, graph))


@given(cases())
def test_verdicts_estimates_bounds_and_pairs_are_right(case):
    graph, query, model = case
    world = oracle.World.of(model)
    effects = effects_of(graph, query, counts(model), weights="count")
    assert len(effects) == len(list(oracle.cells(query, world.domains)))
    for effect in effects:
        assert_right(effect, graph, world, lambda pair: pair.weights.keys() == world.weights.keys())


@given(cases(max_nodes=4))
def test_the_formula_shown_gives_the_effect(case):
    graph, query, model = case
    world = oracle.World.of(model)
    for effect in effects_of(graph, query, counts(model), weights="count"):
        if effect["verdict"] == "identified":
            cell, formula = cell_of(effect), parse_formula(effect["formula"])
            scope = {(name, 0): value for part in cell.values() for name, value in part.items()}
            extras = world.settings(oracle.free(formula) - set(scope))
            values = {world.value(formula, scope | more) for more in extras}
            assert values - {None} == {world.effect(**cell)}


@given(cases(max_nodes=4))
def test_a_contrast_is_the_difference_of_its_effects(case):
    graph, query, model = case
    world = oracle.World.of(model)
    result = posverify.check(graph, query, counts(model), weights="count", timeout=10)
    for contrast in result.contrasts:
        one, other = (world.effect(**cell_of(s.effects[0].to_dict())) for s in contrast.sides)
        shown = contrast.to_dict()
        if None in (one, other):
            assert shown["verdict"] != "identified"
            continue
        assert shown["bounds"][0] - SLACK <= one - other <= shown["bounds"][1] + SLACK
        if shown["verdict"] == "identified":
            assert shown["estimate"] == pytest.approx(float(one - other), abs=SLACK)


@given(graphs(confounded=False), st.data())
def test_a_network_is_judged_by_its_own_distribution(graph, data):
    model, query = data.draw(models(graph)), data.draw(queries(graph, max_given=1))
    world = oracle.World.of(model)
    for effect in effects_of(model, query, None):
        assert_right(effect, graph, world, lambda pair: pair.weights == world.weights)


@given(cases(), st.permutations(ODD_NAMES), st.integers(0, 2**32))
def test_verdicts_survive_renaming_and_reordering(case, names, seed):
    graph, query, model = case
    rng, table = random.Random(seed), counts(model)
    new = dict(zip(graph.nodes + graph.latent, names, strict=False))
    level = {v: dict(zip("012", rng.sample(["low", "mid", "top"], 3), strict=True)) for v in new}
    edges = (
        [(new[a], new[b]) for a, b in es] for es in (graph.drawn_directed, graph.drawn_bidirected)
    )
    renamed = Graph(*edges, new.values(), latent=map(new.get, graph.latent))
    parts = (query.outcome, query.do, query.given)
    asked = Query(*(tuple(term._replace(name=new[term.name]) for term in p[::-1]) for p in parts))
    rows = rng.sample(range(len(table["count"])), len(table["count"]))
    shuffled = {
        new.get(name, name): [level.get(name, {}).get(table[name][r], table[name][r]) for r in rows]
        for name in rng.sample(list(table), len(table))
    }

    def values(effect):
        return [item for part in cell_of(effect).values() for item in part.items()]

    after = {frozenset(values(e)): e for e in effects_of(renamed, asked, shuffled, weights="count")}
    for effect in effects_of(graph, query, table, weights="count"):
        twin = after[frozenset((new[name], level[name][value]) for name, value in values(effect))]
        # A search that gives up under one set of names may succeed under another.
        if "unknown" not in (effect["verdict"], twin["verdict"]):
            assert twin["verdict"] == effect["verdict"]
            assert twin["estimate"] == pytest.approx(effect["estimate"], abs=SLACK)


@given(cases(max_nodes=4), st.integers(1, 40), st.integers(0, 2**32))
def test_a_sample_gives_one_answer_as_rows_in_any_order_or_as_counts(case, size, seed):
    graph, query, model = case
    sample = model.sample(size, seed)
    rows = list(zip(*sample.values(), strict=True))
    tallied = Counter(sorted(rows, reverse=True))
    table = dict(zip(sample, map(list, zip(*tallied, strict=True)), strict=True))
    table = {"n": list(tallied.values()), **dict(reversed(table.items()))}
    effects = effects_of(graph, query, sample, domains=model.domains)
    again = effects_of(graph, query, table, domains=model.domains, weights="n")
    seen = {frozenset(zip(sample, row, strict=True)) for row in rows}
    for effect, twin in zip(effects, again, strict=True):
        assert effect == twin or "time limit" in f"{effect['reason']} {twin['reason']}"
        assert 0 <= effect["bounds"][0] <= effect["bounds"][1] <= 1
        if effect["verdict"] == "not identifiable":
            assert oracle.checked_pair(effect["certificate"], graph).weights.keys() >= seen


@given(graphs(max_nodes=4), st.data())
def test_an_event_that_the_data_rules_out_upstream_is_undefined(graph, data):
    query = data.draw(queries(graph, max_given=1, domains=dict.fromkeys(graph.nodes, 2)))
    assume(query.given and query.covariates[0] not in graph.descendants(query.treatments))
    name, value = query.given[0]
    model = data.draw(models(graph, meeting=f"P({name}={value}) = 0"))
    (effect,) = effects_of(graph, query, counts(model), weights="count")
    assert effect["verdict"] == "undefined"


@given(cases())
def test_check_identifies_all_that_a_method_does(case):
    graph, query, model = case
    world = oracle.World.of(model)
    found = [posverify.identify(graph, query, m) for m in ("auto", "identify+", "do-calculus")]
    assume(found[0].identifiable)
    for effect in effects_of(graph, query, counts(model), weights="count"):
        scope = {(name, 0): v for part in cell_of(effect).values() for name, v in part.items()}
        if any(world.holds(result.condition, scope) for result in found):
            assert effect["verdict"] == "identified"


@pytest.mark.parametrize("hidden", ["Y = X ^ H ^ N", "Y = X and H"])
@pytest.mark.parametrize("edge", ["U -> X", "Y -> U", "U"])
def test_a_node_outside_the_hedge_may_have_the_name_of_a_latent(hidden, edge):
    graph = Graph.parse(f"X -> Y; X <-> Y; {edge}")
    model = Model.from_equations(f"U = M; X = H; {hidden}", dict.fromkeys("HMN", "1/3"))
    world, query = oracle.World.of(model), "P(Y=1 | do(X=1))"
    (effect,) = effects_of(graph, query, counts(model), weights="count")
    assert effect["verdict"] == "not identifiable"
    assert_right(effect, graph, world, lambda pair: pair.weights.keys() == world.weights.keys())
    for condition in ("P(X, Y, U) > 0", "P(X=0, Y=1) = 0 and P(X) > 0"):
        found = posverify.counterexample(graph, query, condition).to_dict()
        assert oracle.checked_pair(found["certificate"], graph).fits(graph)
