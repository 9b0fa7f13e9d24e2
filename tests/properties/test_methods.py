"""The formulas and conditions that the methods derive, against enumeration."""

from hypothesis import assume, given
from hypothesis import strategies as st

from posverify import compare, decompose, identify
from posverify.strategies import graphs, models, queries
from tests.properties import oracle
from tests.properties.cases import cases

METHODS = ["auto", "identify+", "post-hoc", "do-calculus", "q-decomposition"]


def assert_sound(found, query, world):
    """Return how many cells met the condition."""
    met = 0
    for scope, cell in oracle.cells(query, world.domains):
        if world.holds(found.condition, scope):
            met += 1
            extras = world.settings(oracle.free(found.formula) - set(scope))
            values = {world.value(found.formula, scope | more) for more in extras}
            assert values - {None} == {world.effect(**cell)}, (found.method, cell)
    return met


@given(cases())
def test_every_method_is_sound_where_its_condition_holds(case):
    graph, query, model = case
    results = [identify(graph, query, method) for method in METHODS]
    assert len({found.identifiable for found in results}) == 1
    world = oracle.World.of(model)
    for found in results:
        if found.identifiable:
            assert_sound(found, query, world)


@given(graphs(min_nodes=3), st.sampled_from(METHODS), st.data())
def test_models_made_to_meet_a_condition_give_the_effect(graph, method, data):
    query = data.draw(queries(graph, max_given=1, domains=dict.fromkeys(graph.nodes, 2)))
    found = identify(graph, query, method)
    assume(found.identifiable)
    model = data.draw(models(graph, meeting=found.condition, max_values=2))
    assert assert_sound(found, query, oracle.World.of(model)) == 1


@given(cases(max_values=2, positive=True), st.sampled_from(METHODS))
def test_every_condition_holds_under_strict_positivity(case, method):
    graph, query, model = case
    found = identify(graph, query, method)
    assume(found.identifiable)
    assert assert_sound(found, query, oracle.World.of(model)) == 2 ** len(query.terms)


@given(cases(), st.data())
def test_identify_plus_and_post_hoc_analysis_agree_in_any_order(case, data):
    graph, query, model = case
    order = data.draw(st.sampled_from(oracle.orders(graph)))
    built, read = (identify(graph, query, method, order) for method in ("identify+", "post-hoc"))
    assume(built.identifiable)
    world = oracle.World.of(model)
    for scope, _ in oracle.cells(query, world.domains):
        assert world.holds(built.condition, scope) == world.holds(read.condition, scope)
    assert_sound(built, query, world)
    assert compare(built.condition, read.condition, timeout=2).relation in ("equivalent", "unknown")


@given(graphs(max_nodes=4, latents=1), st.data())
def test_theorem_5_1_holds_in_every_order(graph, data):
    world = oracle.World.of(data.draw(models(graph, max_values=2)))
    for order in oracle.orders(graph):
        for factor in decompose(graph, order).factors:
            for scope in world.settings((name, 0) for name in graph.nodes):
                at = {name: value for (name, _), value in scope.items()}
                inside = {name: at.pop(name) for name in factor.district}
                truth = world.effect(at, inside)
                computable, zero = (world.holds(c, scope) for c in (factor.computable, factor.zero))
                assert world.holds(factor.condition, scope) == (computable or zero)
                assert truth == 0 or not zero
                if computable or zero:
                    assert world.value(factor.formula, scope) == truth


@given(cases())
def test_a_model_gives_the_distributions_that_enumeration_does(case):
    _, query, model = case
    world = oracle.World.of(model)
    found = model.distribution()
    cells = {frozenset(zip(found.domains, c, strict=True)): p for c, p in found.cells.items()}
    assert cells == world.weights
    for cell in query.cells(model.domains):
        assert model.effect(cell) == world.effect(**cell.to_dict())
