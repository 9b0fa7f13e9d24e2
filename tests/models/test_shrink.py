from posverify import Graph
from posverify.models.generate import RandomModels
from posverify.models.shrink import shrink

GRAPH = Graph.parse("U1 -> X -> Y; U1 -> Y; X <-> Y")
DOMAINS = dict.fromkeys(GRAPH.nodes, ("0", "1", "2"))


def drawn(seed=0):
    return RandomModels(seed).model(GRAPH, DOMAINS)


def has_effect(model):
    return model.effect("P(Y=1 | do(X=0))") != model.effect("P(Y=1 | do(X=1))")


def inputs(model):
    return {name: mechanism.inputs for name, mechanism in model.mechanisms.items()}


def test_a_drawn_model_fits_its_graph_and_repeats():
    assert drawn().misfit(GRAPH) is None
    assert drawn() == drawn() != drawn(1)
    assert list(drawn().latents) == ["U2"]


def test_only_what_the_failure_needs_is_left():
    (model,) = shrink([drawn()], has_effect, 1000)
    assert has_effect(model) and model.domains == DOMAINS and not model.latents
    assert inputs(model) == {"U1": (), "X": (), "Y": ("X",)}
    assert all(1 in row for m in model.mechanisms.values() for row in m.distinct_rows)


def test_domains_shrink_to_the_values_needed():
    (model,) = shrink([drawn()], has_effect, 1000, needed={"U1": ("2",)})
    assert {name: len(values) for name, values in model.domains.items()} == {
        "U1": 3,
        "X": 2,
        "Y": 2,
    }


def test_a_positive_model_stays_positive():
    (model,) = shrink([drawn()], has_effect, 1000, positive=True)
    assert len(model.distribution().cells) == 27 and inputs(model)["Y"] == ("X",)


def test_two_models_shrink_together():
    def differ(first, second):
        return first.probability({"Y": 0}) != second.probability({"Y": 0})

    first, second = shrink([drawn(0), drawn(1)], differ, 1000)
    assert differ(first, second) and not (first.latents or second.latents)


def test_the_tries_are_counted():
    tried = []
    shrink([drawn()], tried.append, 7)
    assert len(tried) == 7
