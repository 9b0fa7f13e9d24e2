import json
import os
import subprocess
import sys

import pytest

from posverify import Graph, InputError, counterexample, replay
from posverify.language.evaluate import holds
from posverify.language.parser import parse_condition

TERNARY = dict.fromkeys("XYZ", 3)
CELL = "P(Y=1 | do(X=0))"


def found(*arguments, **options):
    result = counterexample(*arguments, timeout=None, **options)
    assert result.verdict == "found"
    assert replay(json.loads(json.dumps(result.to_dict()["certificate"]))).valid
    return result.certificate


def test_example_5_1_gets_a_pair_no_larger_than_the_papers():
    pair = found("frontdoor", "P(X=0, Y=1 | do(Z=1))")
    for model in pair.models:
        assert sum(map(len, model.latents.values())) <= 2
        assert sum(len(mechanism.rows) for mechanism in model.mechanisms.values()) <= 3


@pytest.mark.parametrize(
    ("graph", "query", "given", "domains"),
    [
        ("frontdoor", CELL, "true", TERNARY),
        ("frontdoor", CELL, "(forall X: P(X) > 0) and (forall Z: P(Z) > 0)", TERNARY),
        ("napkin", CELL, "true", None),
        ("napkin", CELL, "forall X, R: P(X, R) > 0", None),
        ("bow", CELL, "forall X, Y: P(X, Y) > 0", {"X": 3, "Y": 4}),
        ("bow", CELL, "forall X, Y: P(X, Y) >= 0.2", None),
        ("bow", CELL, "P(X) > 0 and P(X=1, Y=0) = 0", None),
        ("backdoor", "P(Y | do(X))", "P(X) >= 0.3", None),
        ("X -> W -> Y; X <-> W", "P(Y | do(X), W)", "P(W) > 0", None),
        (
            "X -> A -> B -> Y; X <-> A <-> B <-> Y",
            CELL,
            "forall X, A, B, Y: P(X, A, B, Y) > 0",
            None,
        ),
        ("X -> W; Y -> W; X <-> W", "P(Y | do(X), W)", "forall X, W, Y: P(X, W, Y) > 0", None),
    ],
)
def test_the_pair_meets_the_given_condition(graph, query, given, domains):
    pair = found(graph, query, given, domains)
    assert holds(parse_condition(given), pair.models[1].distribution(), pair.query.values)
    assert all(len(pair.domains[name]) == size for name, size in (domains or {}).items())


@pytest.mark.parametrize(
    ("graph", "query", "given"),
    [
        ("backdoor", None, "adj(X; Z)"),
        ("backdoor", None, "forall Z: P(X | Z) >= 0.05"),
        ("napkin", None, "exists R: adj(R; W) and P(X, R) > 0"),
        ("fig2a", None, "adj(X; Z1)"),
        ("bow", "P(Y | do(X=1))", "P(X=1) = 1"),
        ("X -> W -> Y", "P(Y | do(X), W)", "P(X) > 0"),
        ("fig2b", None, "P(X) > 0 and (forall Z, W: P(Z, W) > 0)"),
        ("X -> Y; Z", "P(Z | do(X))", None),
    ],
)
def test_none_is_proved_for_all_domains(graph, query, given):
    result = counterexample(graph, query, given, timeout=None)
    assert (result.verdict, result.scope, result.status) == ("none", "all domains", 0)


def test_what_suffices_for_two_values_is_no_proof_for_more():
    given = "P(X, Z=0) > 0 and P(X, Z=1) > 0"
    assert len(found("backdoor", CELL, given).domains["Z"]) == 3
    assert counterexample("backdoor", CELL, given, {"Z": 2}).scope == {"Z": 2}


def test_a_small_hedge_in_a_large_graph():
    names = [f"V{n}" for n in range(200)]
    edges = [(a, b) for n, a in enumerate(names) for b in names[n + 1 : n + 20 : 9]]
    graph = Graph(edges, [("V50", "V51")])
    every = ", ".join(names)
    pair = found(graph, "P(V199 | do(V50))", f"forall {every}: P({every}) > 0")
    assert sum(bool(m.inputs) for m in pair.models[0].mechanisms.values()) < 30


def test_running_out_of_time_is_unknown():
    result = counterexample("napkin", CELL, "P(X) > 0", timeout=0)
    assert (result.verdict, result.status) == ("unknown", 3)


def test_unknown_variables_are_named():
    with pytest.raises(InputError, match="the given condition names Q"):
        counterexample("bow", CELL, "P(Q) > 0")


def test_every_run_prints_the_same():
    arguments = ["counterexample", "napkin", CELL, "--given", "forall X, R: P(X, R) > 0", "--json"]
    outputs = {
        subprocess.run(
            [sys.executable, "-m", "posverify", *arguments],
            capture_output=True,
            env=os.environ | {"PYTHONHASHSEED": seed},
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1 and b'"found"' in outputs.pop()


def test_zeros_defeat_a_hedge_among_many_covariates():
    graph = "Z -> X -> Y; X <-> Y; {" + " ".join(f"W{n}" for n in range(14)) + "} -> {X Y}"
    assert counterexample(graph, "P(Y | do(X))", "exists Z: P(X | Z) = 1").verdict == "none"
