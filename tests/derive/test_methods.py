import gzip
import json
import os
import random
from fractions import Fraction
from itertools import pairwise, product

import pytest

from posverify import Graph, compare
from posverify.derive.methods import METHODS, solve
from posverify.derive.plan import Hedge
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.query import Query
from posverify.models.distribution import Distribution
from tests.derive.random_cases import breach, breaches, random_graph, random_model, random_query

#: The quick profile runs one shared case in twelve, and the long one runs them all.
STRIDE = 1 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 12


def cases(count):
    for seed in range(count):
        rng = random.Random(seed)
        graph = random_graph(rng, rng.randint(3, 6))
        yield rng, graph, random_query(rng, graph)


def test_every_method_is_right_wherever_its_condition_holds():
    routes, held = set(), 0
    for rng, graph, query in cases(60):
        solutions = [solve(graph, query, method) for method in METHODS]
        if isinstance(solutions[0], Hedge):
            assert all(isinstance(found, Hedge) for found in solutions)
            continue
        routes.add(solutions[0].route)
        for zeros in (0, 0.4):
            found = list(breaches(solutions, query, random_model(rng, graph, zeros)))
            assert not any(found), (graph, query)
            assert zeros or len(found) == len(METHODS) * 2 ** len(query.variables)
            held += len(found) if zeros else 0
    assert routes == {"adjustment", "front door", "c-factors"}
    assert held > 500


def test_every_method_gives_the_truth_on_the_shared_supports(shared):
    with gzip.open(shared / "cases/supports.jsonl.gz", "rt") as file:
        lines = file.readlines()[::STRIDE]
    held = dict.fromkeys(METHODS, 0)
    for case in map(json.loads, lines):
        graph = Graph(case["directed"], case["bidirected"], case["sizes"])
        domains = {name: tuple(map(str, range(size))) for name, size in case["sizes"].items()}
        cells = zip(product(*domains.values()), case["p"], strict=True)
        evaluator = Evaluator(Distribution(domains, {c: Fraction(p) for c, p in cells if p}))
        query = Query.cell(case["outcome"], case["do"], case["given"])
        for method in METHODS:
            found = solve(graph, query, method)
            if not isinstance(found, Hedge) and evaluator.holds(found.condition):
                held[method] += 1
                fault = breach(found.formula, found.condition, evaluator, {}, case["truth"], 1e-6)
                assert fault is None, (case["id"], method)
    assert min(held.values()) > len(lines) / 2


def test_output_keeps_to_the_plain_grammar_and_parses_back():
    for _, graph, query in cases(60):
        for method in METHODS:
            found = solve(graph, query, method)
            if isinstance(found, Hedge):
                continue
            assert parse_formula(str(found.formula)) is found.formula
            assert parse_condition(str(found.condition)) is found.condition
            assert found.condition.free <= set(query.terms)
            for node in t.postorder(found.formula, found.condition):
                assert not isinstance(node, t.Add | t.Difference | t.Constant)
                assert not (isinstance(node, t.Prob) and node.do)


def test_a_hedge_meets_its_definition():
    hedges = 0
    for _, graph, query in cases(400):
        hedge = solve(graph, query)
        if not isinstance(hedge, Hedge):
            continue
        hedges += 1
        outer, inner, treated = set(hedge.forest), set(hedge.subforest), set(hedge.treatments)
        assert inner < outer and outer & treated and not inner & treated
        assert inner <= graph.ancestors(hedge.outcomes, set(graph.nodes) - treated)
        for forest in (outer, inner):
            assert len(graph.districts(forest)) == 1
            assert graph.ancestors(hedge.roots, forest) == forest
    assert hedges > 30


def test_identify_plus_agrees_with_post_hoc_analysis_and_theorem_5_1():
    for _, graph, query in cases(40):
        found = [solve(graph, query, m) for m in ("identify+", "post-hoc", "q-decomposition")]
        if not isinstance(found[0], Hedge):
            for other in found[1:]:
                assert other.formula is found[0].formula
                sizes = dict.fromkeys(graph.nodes, 2)
                same = compare(found[0].condition, other.condition, None, sizes, encoding="support")
                assert same.relation == "equivalent"


def test_abridged_factors_are_right_too(monkeypatch):
    monkeypatch.setattr("posverify.limits.PREDECESSOR_MENTIONS", 0)
    for rng, graph, query in cases(25):
        solutions = [solve(graph, query, method) for method in ("identify+", "q-decomposition")]
        if not isinstance(solutions[0], Hedge):
            assert solutions[0].notes
            assert not any(breaches(solutions, query, random_model(rng, graph, 0.3)))


def nested_napkins(depth):
    line = [name for i in range(depth, 0, -1) for name in (f"W{i}", f"R{i}")] + ["X", "Y"]
    hidden = [("W1", "X"), ("W1", "Y")]
    hidden += [(f"W{i + 1}", f"{kind}{i}") for i in range(1, depth) for kind in "WR"]
    return Graph(pairwise(line), hidden)


@pytest.mark.parametrize("method", METHODS)
def test_nested_napkins_are_right_and_do_not_double(method):
    query, graph = Query.parse("P(Y | do(X))"), nested_napkins(2)
    model = random_model(random.Random(0), graph, 0)
    assert list(breaches([solve(graph, query, method)], query, model)) == [None] * 4
    deep = solve(nested_napkins(16), query, method)
    assert len(str(deep.formula)) + len(str(deep.condition)) < 400_000


@pytest.mark.parametrize(
    ("method", "size"), [("auto", 10_000), *((m, 1_100) for m in METHODS[2::2])]
)
def test_a_long_chain_needs_no_recursion(method, size):
    line = ["X", *(f"V{i}" for i in range(size)), "Y"]
    found = solve(Graph(pairwise(line), [("X", "Y")]), Query.parse("P(Y | do(X))"), method)
    assert " | X)" in str(found.formula) and "P(X) > 0" in str(found.condition)
