"""`compare` and `counterexample`, against enumeration."""

from hypothesis import assume, given
from hypothesis import strategies as st

from posverify import Graph, compare, counterexample, replay
from posverify.strategies import conditions, graphs, models, queries
from tests.properties import oracle

#: The answer "unknown" is never wrong, so a short limit costs only coverage.
SECONDS = 0.5


def checked_directions(first, second, result, graph=None):
    """Check the witnesses, and return whether each direction was claimed to be an implication."""
    data = result.to_dict()
    for key, (true, false) in (("first_only", (first, second)), ("second_only", (second, first))):
        if witness := data[key]:
            table = oracle.Table.of_witness(witness)
            scope = {(n.rstrip("'"), n.count("'")): v for n, v in witness["values"].items()}
            assert sum(table.weights.values()) == 1
            assert table.holds(true, scope) and not table.holds(false, scope)
            if graph:
                world = oracle.World(witness["model"], witness["domains"])
                assert world.fits(graph) and world.weights == table.weights
    claims = (
        data["relation"] in ("equivalent", "stronger"),
        data["relation"] in ("equivalent", "weaker"),
    )
    if data["relation"] != "unknown":
        assert claims == (not data["first_only"], not data["second_only"])
    return claims


def implies(first, second, table):
    scopes = table.settings(oracle.free(first) | oracle.free(second))
    return all(table.holds(second, scope) for scope in scopes if table.holds(first, scope))


@given(st.sampled_from([{"A": 2, "B": 2}, {"A": 3, "B": 2}]), st.data())
def test_the_three_encodings_agree_with_a_list_of_all_supports(sizes, data):
    first, second = (data.draw(conditions(Graph(nodes=sizes))) for _ in range(2))
    tables = list(oracle.supports({name: "012"[:size] for name, size in sizes.items()}))
    expected = tuple(
        all(implies(*pair, table) for table in tables)
        for pair in ((first, second), (second, first))
    )
    for encoding in ("first-order", "support", "probability"):
        seconds = None if encoding == "support" else SECONDS
        result = compare(first, second, domains=sizes, encoding=encoding, timeout=seconds)
        claims = checked_directions(first, second, result)
        assert claims == expected or result.relation == "unknown", encoding
        assert result.relation != "unknown" or encoding != "support"


@given(graphs(max_nodes=3, latents=1), st.booleans(), st.data())
def test_no_model_of_the_graph_breaks_a_proved_implication(graph, thresholds, data):
    first, second = (data.draw(conditions(graph, max_depth=1, thresholds=thresholds)) for _ in "12")
    drawn = data.draw(st.lists(models(graph), min_size=3, max_size=3))
    result = compare(first, second, graph, timeout=SECONDS)
    forward, backward = checked_directions(first, second, result, graph)
    sizes = result.scope if isinstance(result.scope, dict) else {}
    for world in map(oracle.World.of, drawn):
        if all(len(world.domains[name]) == size for name, size in sizes.items()):
            assert not forward or implies(first, second, world)
            assert not backward or implies(second, first, world)


@given(graphs(max_nodes=4), st.data())
def test_a_counterexample_is_a_pair_that_meets_the_condition(graph, data):
    query = data.draw(queries(graph, max_given=1, domains=dict.fromkeys(graph.nodes, 2)))
    condition = data.draw(conditions(graph, max_depth=1))
    result = counterexample(graph, query, condition, timeout=SECONDS).to_dict()
    assume(result["verdict"] == "found")
    assert replay(result).valid
    world = oracle.checked_pair(result["certificate"], graph)
    fixed = {(name, 0): value for name, value in query.values.items()}
    others = world.settings(oracle.free(condition) - set(fixed))
    assert all(world.holds(condition, fixed | more) for more in others)
