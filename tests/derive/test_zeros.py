from posverify import Graph, Model, Query, counterexample
from posverify.deadline import Deadline
from posverify.derive.zeros import CellRules


def test_a_learnt_condition_still_asks_that_the_given_event_be_possible():
    graph = Graph.parse("Z -> X -> M; X <-> M; Y")
    query = Query.parse("P(Y=1 | do(X := 1 if Z == 0 else 0), M=1)")
    coins = dict.fromkeys("ABCD", 0.5)
    model = Model.from_equations("Z = A; X = B; M = C; Y = D and not D", coins)
    rules = CellRules(graph, query, Deadline())
    assert rules.covers(model.distribution(), query)
    assert counterexample(graph, query, "P(Y=1) = 0").verdict == "found"
    assert counterexample(graph, query, rules.condition).verdict == "none"
