import random
from itertools import permutations, product

from posverify import Model, decompose
from posverify.language.evaluate import Evaluator
from tests.derive.random_cases import random_graph, random_model


def test_the_anchors_of_figure_5():
    graph = "V1 <-> V2 <-> V4 <-> V6 <-> V7; V3 <-> V5"
    assert [factor.anchors for factor in decompose(graph).factors] == [
        ((1, 2), (4, 4), (6, 7)),
        ((3, 3), (5, 5)),
    ]


def test_the_order_matters_in_example_5_2():
    equations = "W = U1; Z = (not U1) and U2; X = (not W) and U3; Y = Z and U3"
    evaluator = Evaluator(Model.from_equations(equations, dict.fromkeys(["U1", "U2", "U3"], "1/2")))
    graph, ones = "W -> X; Z -> Y; W <-> Z; X <-> Y", dict.fromkeys("WXYZ", "1")
    assert not evaluator.holds(decompose(graph, list("WZXY")).factor("X").condition, ones)
    assert evaluator.holds(decompose(graph, list("WXZY")).factor("X").zero, ones)


def test_theorem_5_1_holds_in_every_order():
    seen = set()
    for seed in range(25):
        rng = random.Random(seed)
        graph = random_graph(rng, 4)
        model = random_model(rng, graph, 0.4)
        evaluator = Evaluator(model.distribution())
        for order in permutations(graph.nodes):
            if any(order.index(a) > order.index(b) for a, b in graph.directed):
                continue
            cells = [dict(zip(order, cell, strict=True)) for cell in product("01", repeat=4)]
            for factor, at in product(decompose(graph, order).factors, cells):
                outside = {name: at[name] for name in order if name not in factor.district}
                truth = model.intervene(outside).probability(at)
                cases = evaluator.holds(factor.computable, at), evaluator.holds(factor.zero, at)
                assert evaluator.holds(factor.condition, at) == any(cases)
                assert evaluator.value(factor.formula, at) == (truth if any(cases) else None)
                assert truth == 0 or not cases[1]
                seen.add(cases)
    assert len(seen) == 4
