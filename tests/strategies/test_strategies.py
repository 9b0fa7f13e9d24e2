import math
from collections import Counter

import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import FailedHealthCheck, Unsatisfiable

from posverify import Graph, InputError, Model, identify
from posverify.language.parser import parse_condition
from posverify.strategies import conditions, counts, formulas, graphs, models, queries
from tests.properties import oracle

NAPKIN = "exists R: adj(R; W) and P(X, R) > 0"


def drawn(strategy, count=100):
    """What a strategy gives, with Hypothesis watching for heavy filtering."""
    found = []

    @settings(max_examples=count, derandomize=True, suppress_health_check=["too_slow"])
    @given(strategy)
    def collect(value):
        found.append(value)

    collect()
    return found


def is_full(world):
    return len(world.cells) == math.prod(map(len, world.domains.values()))


def test_graphs_keep_to_their_options():
    found = drawn(graphs(min_nodes=3, max_nodes=6, confounded=False, latents=2))
    assert {len(graph.nodes) for graph in found} == {3, 4, 5, 6}
    assert {len(graph.latent) for graph in found} == {0, 1, 2}
    assert not any(graph.drawn_bidirected for graph in found)
    assert any(graph.order != graph.nodes for graph in found)


def test_queries_reach_every_kind_of_answer():
    cases = graphs().flatmap(lambda graph: st.tuples(st.just(graph), queries(graph)))
    solutions = [identify(*case).solution for case in drawn(cases, 300)]
    routes = Counter(solution and solution.route for solution in solutions)
    assert all(routes[route] >= 3 for route in (None, "adjustment", "front door", "c-factors"))


def test_queries_take_values_and_conditions():
    found = drawn(queries("napkin", max_given=2, domains={"X": ["a", "b"]}))
    assert {len(query.given) for query in found} == {0, 1, 2}
    assert {tuple(query.values.items()) for query in found} == {(), (("X", "a"),), (("X", "b"),)}


@given(graphs(latents=2), st.booleans(), st.data())
def test_a_model_fits_its_graph_and_prints_as_code(graph, positive, data):
    model = data.draw(models(graph, positive=positive))
    world = oracle.World.of(model)
    assert world.fits(graph) and sum(world.weights.values()) == 1
    assert is_full(world) or not positive
    again = eval(repr(model), {"Model": Model})
    assert again.domains == model.domains and again.misfit(graph) is None
    cell = data.draw(queries(graph, domains=model.domains))
    assert again.marginal(graph.nodes) == model.marginal(graph.nodes)
    assert again.effect(cell) == model.effect(cell)


def test_most_models_have_zeros_but_not_all():
    full = sum(is_full(oracle.World.of(model)) for model in drawn(models("napkin")))
    assert 5 <= full <= 50


def test_the_largest_graphs_have_models():
    found = drawn(graphs(min_nodes=20, max_nodes=20).flatmap(models), 10)
    assert {len(model.domains) for model in found} == {20}


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        ("napkin", {"meeting": NAPKIN}),
        ("napkin", {"breaking": NAPKIN}),
        ("napkin", {"meeting": NAPKIN, "breaking": "P(X, R, W) > 0"}),
        ("frontdoor", {"meeting": "P(X=0, Y=1) = 0 and P(X=1, Y=0) = 0 and P(X, Z) > 0"}),
        ("backdoor", {"meeting": "P(X=yes | Z) >= 0.4", "positive": True}),
        ("backdoor", {"meeting": "P(X=1) = 0.37", "domains": {"Z": 4}}),
    ],
)
def test_models_meet_or_break_a_condition_without_heavy_filtering(graph, options):
    worlds = [oracle.World.of(model) for model in drawn(models(graph, **options), 40)]
    assert len({frozenset(world.weights.items()) for world in worlds}) >= 10
    for world in worlds:
        assert world.fits(Graph.parse(graph))
        assert world.always(parse_condition(options.get("meeting", "true")))
        assert not world.always(parse_condition(options.get("breaking", "false")))
        assert is_full(world) or "positive" not in options


def test_a_condition_that_no_model_meets_is_unsatisfiable():
    with pytest.raises((Unsatisfiable, FailedHealthCheck)):
        drawn(models("X -> Y", positive=True, breaking="P(X, Y) > 0"), 2)


def test_everything_shrinks_to_something_readable():
    options = settings(max_examples=500, derandomize=True, phases=[Phase.generate, Phase.shrink])

    def least(strategy, test=lambda _: True):
        return find(strategy, test, settings=options)

    assert str(least(graphs(), lambda graph: graph.bidirected)) == "A <-> B"
    assert str(least(queries("frontdoor"))) == "P(Y | do(Z))"
    assert str(least(formulas("A -> B"))) == "P(A)"
    assert str(least(conditions("A -> B"))) == "P(A) > 0"
    effects = ["P(Y=1 | do(X=0))", "P(Y=1 | do(X=1))"]
    model = least(models("backdoor"), lambda model: len({*map(model.effect, effects)}) > 1)
    assert repr(model).startswith("Model.from_equations") and len(repr(model)) < 150


def test_counts_are_the_smallest_whole_numbers():
    model = Model.from_equations("X = U; Y = X and V", {"U": "1/2", "V": "1/3"})
    assert counts(model) == {"X": list("0011"), "Y": list("0101"), "count": [3, 0, 2, 1]}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: graphs(min_nodes=4, max_nodes=3), "max_nodes must be"),
        (lambda: graphs(max_nodes="5"), "max_nodes must be"),
        (lambda: queries('"A"'), "two observed nodes"),
        (lambda: models("backdoor", meeting="P(W) > 0"), "not in the graph"),
        (lambda: models("backdoor", meeting="P(X=5) > 0", domains={"X": 2}), "no value 5"),
        (lambda: models("backdoor", domains={"X": 50}), "limit"),
        (lambda: formulas(3), "a graph must be"),
        (lambda: conditions("backdoor", max_depth=99), "max_depth must be"),
        (lambda: counts(Model.from_equations("count = 1")), "clash"),
    ],
)
def test_bad_options_are_refused_at_once(call, message):
    with pytest.raises(InputError, match=message):
        call()
