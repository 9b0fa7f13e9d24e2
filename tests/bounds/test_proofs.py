"""The kernel refuses evidence for bounds that has been tampered with."""

import copy
import random
from fractions import Fraction

import pytest

from posverify import Graph, check, replay
from tests.bounds import cases
from tests.bounds.cases import CHOLESTYRAMINE, INSTRUMENT, counts


@pytest.fixture(scope="module")
def trial():
    return cases.proof_of(check(INSTRUMENT, "P(Y=1 | do(X))", CHOLESTYRAMINE, "n"))


def dual_of(entry):
    return next(item for item in entry["evidence"] if item["rule"] == "dual")


def narrower(proof, entry, dual):
    dual["high"]["limit"] = str(Fraction(dual["high"]["limit"]) - Fraction(1, 10**20))


def no_multipliers(proof, entry, dual):
    dual["low"]["dual"] = []


def dependent_side(proof, entry, dual):
    _, event, _ = dual["low"]["dual"][0]
    dual["low"]["dual"].append(["0", event, event])


def other_weights(proof, entry, dual):
    types = max(dual["high"]["model"], key=len)
    types[0][0], types[1][0] = types[1][0], types[0][0]


def one_latent_for_all(proof, entry, dual):
    model = dual["high"]["model"]
    first, second = (types for types in model if len(types) > 1)
    both = [[str(Fraction(p) * Fraction(q)), a + b] for p, a in first for q, b in second]
    model[:] = [both, *(types for types in model if len(types) == 1)]


def child_first(proof, entry, dual):
    proof["programs"]["order"].reverse()


def unbalanced_fit(proof, entry, dual):
    proof["programs"]["fit"] = [["1/3", dual["low"]["dual"][0][1]]]


def unstated_fit(proof, entry, dual):
    z = [name for name, _ in proof["programs"]["responses"]].index("Z")
    proof["programs"]["fit"] = [["1/2", [[z, value]]] for value in (0, 1)]


def no_model(proof, entry, dual):
    dual["high"]["model"] = None


def other_assumption(proof, entry, dual):
    proof["monotone"] = [["X", "Y"]]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (narrower, "does not prove the bound"),
        (no_multipliers, "does not prove the bound"),
        (dependent_side, "not centred"),
        (other_weights, "does not give the data"),
        (one_latent_for_all, "strange latent"),
        (child_first, "comes late"),
        (unbalanced_fit, "does not add up"),
        (unstated_fit, "not that near"),
        (no_model, "not reached"),
        (other_assumption, "does not give the data"),
    ],
)
def test_a_changed_proof_is_refused(trial, change, fault):
    proof = copy.deepcopy(trial)
    change(proof, proof["effects"][1], dual_of(proof["effects"][1]))
    replayed = replay(proof)
    assert not replayed.valid and fault in replayed.reason


def test_bounds_that_assume_monotonicity_do_not_hold_without_it():
    result = check(INSTRUMENT, "P(Y=1 | do(X))", CHOLESTYRAMINE, "n", monotone="X -> Y")
    proof = cases.proof_of(result)
    assert replay(proof).valid and not replay(proof | {"monotone": []}).valid


def test_one_dual_cannot_serve_two_different_conditions():
    graph = Graph.parse("Z -> X -> W -> Y; X -> Y; X <-> W; X <-> Y; W <-> Y")
    sizes = dict.fromkeys("WXYZ", 2)
    data = counts(sizes, cases.random_model(graph, sizes, random.Random(4), zeros=0)({}))
    proof = cases.proof_of(check(graph, "P(Y=1 | do(X), W=1)", data, "n"))
    proof["contrasts"][0]["evidence"] = [dual_of(proof["effects"][0])]
    assert "different conditions" in replay(proof).reason
