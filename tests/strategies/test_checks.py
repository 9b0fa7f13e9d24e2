import math
import subprocess
import sys

import pytest

import posverify
from posverify import InputError, Model
from posverify.strategies import (
    CheckFailed,
    assert_estimate,
    assert_formula,
    check_estimates,
    check_formulas,
    graphs,
    queries,
)
from tests.properties import oracle


class NoOverlap(Exception):
    pass


def ours(graph, query):
    found = posverify.identify(graph, query)
    return (found.formula, found.condition) if found.identifiable else None


def conditioning(graph, query):
    return f"P({', '.join(query.outcomes)} | {', '.join(query.treatments)})"


def our_estimate(graph, query, table):
    return posverify.check(graph, query, table, weights="count").to_dict()["effects"][0]["estimate"]


def standardise(graph, query, table, empty):
    """Adjust for the treatment's parents. `empty` gives the outcome in an untreated stratum."""
    rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
    cell, parents = query.to_dict(), graph.parents[query.treatments[0]]

    def count(*events):
        pairs = [item for event in events for item in event.items()]
        return sum(row["count"] for row in rows if all(row[n] == v for n, v in pairs))

    total = 0
    for values in sorted({tuple(row[name] for name in parents) for row in rows if row["count"]}):
        stratum = dict(zip(parents, values, strict=True))
        treated = count(stratum, cell["do"])
        chance = count(stratum, cell["do"], cell["outcome"]) / treated if treated else empty()
        total += chance * count(stratum) / count()
    return total


def filling(graph, query, table):
    return standardise(graph, query, table, lambda: 0.5)


def refusing(graph, query, table):
    def refuse():
        raise NoOverlap

    return standardise(graph, query, table, refuse)


def with_nan(graph, query, table):
    return standardise(graph, query, table, lambda: math.nan)


SIMPLE = {
    "graphs": graphs(confounded=False, max_nodes=4),
    "queries": lambda graph: queries(graph, max_treatments=1),
    "max_examples": 30,
}


def failure_of(check, function, **options):
    with pytest.raises(CheckFailed) as caught:
        check(function, **options)
    return caught.value


def run_pasted(failure, **names):
    """Run the printed test, with these names in its module."""
    assert failure.test in str(failure)
    exec(failure.test, names)
    next(value for name, value in names.items() if name.startswith("test_"))()


def test_our_own_answers_pass():
    conditional = {"queries": lambda graph: queries(graph, max_given=1)}
    assert check_formulas(ours, max_examples=60, **conditional) is None
    assert check_formulas(lambda *case: (ours(*case) or [None])[0], max_examples=30) is None
    options = {"must_answer": "identified", "max_examples": 12, "graphs": graphs(max_nodes=4)}
    assert check_estimates(our_estimate, **options, **conditional) is None


def test_a_wrong_formula_fails_on_two_nodes_and_its_test_runs():
    failure = failure_of(check_formulas, conditioning)
    assert len(failure.graph.nodes) == 2
    assert len(failure.graph.directed + failure.graph.bidirected) == 1
    assert "Model.from_equations" in failure.test
    assert str(failure_of(check_formulas, conditioning)) == str(failure)
    with pytest.raises(CheckFailed, match="which gives"):
        run_pasted(failure, conditioning=conditioning)
    run_pasted(failure, conditioning=ours)


@pytest.mark.parametrize(
    ("graph", "answer", "message"),
    [
        ("backdoor", None, "returns None, but the effect is"),
        ("backdoor", "P(Y | ", "cannot be read"),
        ("backdoor", "P(Y | do(X))", "intervention"),
        ("backdoor", "P(Y | W)", "not in the graph"),
        ("backdoor", "P(Y | X, Z)", "at Z="),
        ("backdoor", "P(Y) / P(X=0, X=1)", "every cell is positive"),
        ("backdoor", ("Sum[Z](P(Y | X, Z) * P(Z))", "P(X) > 0"), "undefined for"),
        ("backdoor", "Sum[Z](P(Y, X, Z) * (P(Z) / P(X, Z)))", "which gives"),
        ("X -> Y; X <-> Y", "P(Y | X)", "hedge"),
    ],
)
def test_each_kind_of_fault_in_a_formula(graph, answer, message):
    options = {"graphs": graph, "queries": "P(Y | do(X))"}
    failure = failure_of(check_formulas, lambda *_: answer, **options)
    assert message in " ".join(str(failure).split())


def test_positive_excuses_a_formula_that_fails_only_on_zeros():
    options = {"graphs": "backdoor", "queries": "P(Y | do(X))", "max_examples": 20}
    weighting = "Sum[Z](P(Y, X, Z) * (P(Z) / P(X, Z)))"
    assert check_formulas(lambda *_: weighting, positive=True, **options) is None


def test_a_filled_stratum_fails_with_a_pair_whose_test_runs():
    options = {"graphs": "backdoor", "queries": "P(Y | do(X))", "refusals": NoOverlap}
    failure = failure_of(check_estimates, filling, **options)
    assert "not identifiable" in str(failure)
    first, second = map(oracle.World.of, (failure.model, failure.twin))
    assert first.weights == second.weights
    assert first.effect(**failure.query.to_dict()) != second.effect(**failure.query.to_dict())
    with pytest.raises(CheckFailed, match="not identifiable"):
        run_pasted(failure, filling=filling, NoOverlap=NoOverlap)
    run_pasted(failure, filling=refusing, NoOverlap=NoOverlap)


def test_a_number_is_a_fault_even_when_it_is_right_by_luck():
    model = Model.from_equations("X = 0; Y = 0")
    with pytest.raises(CheckFailed, match="not identifiable"):
        assert_estimate(lambda *_: 0.0, "X -> Y", "P(Y=1 | do(X=1))", model)


def test_a_number_is_no_fault_where_zeros_defeat_a_hedge():
    model = Model.from_equations("X = 1; Y = U", {"U": "1/3"})
    assert assert_estimate(lambda *_: 1 / 3, "X -> Y; X <-> Y", "P(Y=1 | do(X=1))", model) is None


def test_refusals_are_accepted_where_they_are_right():
    check_estimates(refusing, refusals=NoOverlap, **SIMPLE)
    check_estimates(with_nan, **SIMPLE)
    assert isinstance(failure_of(check_estimates, refusing, **SIMPLE).__cause__, NoOverlap)
    strict = failure_of(check_estimates, with_nan, must_answer="identified", **SIMPLE)
    assert "returns NaN, but the table identifies" in str(strict)
    assert "returns None" in str(failure_of(check_estimates, lambda *_: None, **SIMPLE))
    check_estimates(lambda *_: None, must_answer="never", **SIMPLE)


@pytest.mark.parametrize("answer", ["0.5", [0.5], math.inf, 7])
def test_an_answer_that_is_no_probability_fails(answer):
    model = Model.from_equations("X = U; Y = V", {"U": "1/2", "V": "1/2"})
    with pytest.raises(CheckFailed):
        assert_estimate(lambda *_: answer, "X -> Y", "P(Y | do(X))", model)


def test_the_pasted_test_imports_its_function(tmp_path, monkeypatch):
    (tmp_path / "my_library.py").write_text("def naive(graph, query):\n    return '1'\n")
    monkeypatch.syspath_prepend(tmp_path)
    options = {"graphs": '"a b" -> "it\'s"', "refusals": (KeyError, InputError)}
    failure = failure_of(check_formulas, __import__("my_library").naive, **options)
    (tmp_path / "pasted.py").write_text(failure.test + "test_naive_regression()\n")
    done = subprocess.run([sys.executable, tmp_path / "pasted.py"], capture_output=True, text=True)
    assert "CheckFailed: naive returns 1" in done.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check_formulas("P(Y)"), "must be a function"),
        (lambda: check_formulas(ours, refusals="ValueError"), "exception type"),
        (lambda: check_formulas(ours, graphs=7), "a graph must be"),
        (lambda: check_formulas(ours, queries=7), "must be text or a Query"),
        (lambda: check_estimates(filling, must_answer="always"), "must_answer"),
        (lambda: check_estimates(filling, tolerance=-1), "tolerance"),
        (lambda: assert_formula(ours, "X; Y", "P(Y)", Model.from_equations("X=0; Y=X")), "no edge"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
