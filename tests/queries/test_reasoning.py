"""`audit`, `counterexample` and claim files on counterfactual queries."""

from pathlib import Path

import pytest

from posverify import InputError, audit, counterexample, identify, prove, replay
from tests.claims.test_paper import settled_parts
from tests.queries.reasoning import ask, fault_in
from tests.queries.worlds import visits, when_low

ROOT = Path(__file__).resolve().parents[2]
TREATED, WHERE_LOW = "P(Y | do(X=0), X=1)", "P(Y | do(X := 1 if Z < 350 else X))"
ONE_SIDED = "P(X=1) > 0 and forall Z: P(X=1, Z) = 0 or P(X=0, Z) > 0"
ODDS = "Sum[Z](P(Y, X=0, Z) * (P(X=1 | Z) / P(X=0 | Z))) / P(X=1)"
LOW = "forall Z: [Z < 350] and P(Z) > 0 implies P(X=1, Z) > 0"
WEIGHTED = "Sum[Z]([Z < 350] * P(Y, X=1, Z) * (1 / P(X=1 | Z)) + [not Z < 350] * P(Y, Z))"
RANGE, SOME_OLD = "P(Y | do(X), Z >= 40)", "adj(X; Z) and exists Z: [Z >= 40] and P(Z) > 0"


@pytest.mark.parametrize("call", ["audit", "counterexample"])
def test_random_questions_are_decided_rightly(call):
    for seed in range(14, 28):
        result = ask(call, seed)
        assert result.verdict != "unknown", seed
        assert fault_in(call, seed, result, models=2) is None, seed


@pytest.mark.parametrize(
    ("query", "formula", "condition", "verdict"),
    [
        (TREATED, ODDS, ONE_SIDED, "sound"),
        (TREATED, ODDS, "P(X=0) > 0 and P(X=1) > 0", "unsound"),
        (TREATED, "Sum[Z](P(Y | X=0, Z) * P(Z))", "forall X: adj(X; Z)", "unsound"),
        (WHERE_LOW, WEIGHTED, LOW, "sound"),
        (WHERE_LOW, WEIGHTED, None, "unsound"),
        (WHERE_LOW, WEIGHTED.replace("< 350", "<= 350"), "adj(X=1; Z)", "unsound"),
        (
            "P(Y | do(X ~ {0: 0.25, 1: 0.75}))",
            "Sum[Z]((P(Y | X=0, Z) + [3] * P(Y | X=1, Z)) * P(Z)) / [4]",
            None,
            "sound",
        ),
        (
            RANGE,
            "Sum[Z](P(Y | X, Z) * [Z >= 40] * P(Z) / Sum[Z']([Z' >= 40] * P(Z')))",
            SOME_OLD,
            "sound",
        ),
        # Each is right only if few values pass the test.
        (RANGE, "P(Y | X, Z=40)", "forall Z: P(X, Z) > 0", "unsound"),
        ("P(Y | do(X := Z))", "Sum[Z]([Z < 1] * P(Y | X=0, Z) * P(Z))", None, "unsound"),
    ],
)
def test_formulas_from_the_field_are_judged(query, formula, condition, verdict):
    result = audit("backdoor", query, formula, condition)
    assert (result.verdict, result.scope or "all domains") == (verdict, "all domains")


@pytest.mark.parametrize(
    "factor", ["[Z0 > 0] * (1 / [Z0 > 0])", "$t * (1 / $t)", "Sum[Z]([Z == 7])"]
)
def test_a_test_that_can_fail_is_never_cancelled(factor):
    factor = factor.replace("$t", "Sum[Z]([Z > 0] * P(Z))").replace("Z0", "Z")
    formula = f"Sum[Z](P(Y | X, Z) * P(Z) * {factor})"
    assert audit("backdoor", "P(Y | do(X))", formula, domains={"Z": 2}).verdict == "unsound"


def test_a_variable_as_a_weight_is_told_from_the_bracket_of_its_sum():
    result = audit("backdoor", "P(Y | do(X))", "Sum[Z](P(Y | X, Z) * P(Z) * [Z])")
    assert result.verdict == "unsound" and result.checked and replay(result.proof()).valid
    with pytest.raises(InputError, match="gives -1 at Z=2"):
        audit("backdoor", "P(Y | do(X))", "Sum[Z](P(Y | X, Z) * [1 - Z])", domains={"Z": 3})


def test_weighting_is_proved_for_a_rule_over_several_periods():
    names = ["L0", "A0", "L1", "A1", "L2", "A2"]
    chances = " * ".join(f"P({names[n]} | {', '.join(names[:n])})" for n in (1, 3, 5))
    doses = zip("012", ("0", "A0", "A1"), strict=True)
    followed = " * ".join(f"[A{n} == (1 if L{n} < 350 else {last})]" for n, last in doses)
    formula = f"Sum[{', '.join(names)}]({followed} * P({', '.join(names)}, Y) * (1 / ({chances})))"
    graph, query = visits(3), when_low(3)
    assert audit(graph, query, formula, identify(graph, query).condition).verdict == "sound"
    assert audit(graph, query, formula).verdict == "unsound"


def test_a_formula_that_joins_two_worlds_is_refuted():
    graph, query = "X -> L -> M -> Y; L -> Y; X -> Y", "P(Y | do(X=1, M := M[X=0]))"
    formula = "Sum[L, M](P(Y | X=1, L, M) * P(L | X=1) * P(M | X=0))"
    assert audit(graph, query, formula).verdict == "unsound"
    pair = counterexample(graph, query, "forall X, L, M, Y: P(X, L, M, Y) > 0").certificate
    assert set(pair.domains) == set("XLMY") and replay(pair.to_dict()).valid


@pytest.mark.parametrize(
    "domain", [["<40", "40-<350", "350+"], ["349.5", "350.0"], range(0, 2000, 7)]
)
def test_a_threshold_is_read_on_the_stated_domain(domain):
    assert audit("backdoor", WHERE_LOW, "P(Y)", domains={"Z": domain}).verdict == "unsound"
    assert counterexample("backdoor", WHERE_LOW, LOW, {"Z": domain}).verdict == "none"


def test_the_condition_may_name_both_values_of_the_treatment():
    query = "P(Y | do(X), X)"
    assert (
        counterexample("backdoor", query, identify("backdoor", query).condition).verdict == "none"
    )
    pair = counterexample("backdoor", query, "P(X) > 0 and P(X') > 0").certificate
    assert replay(pair.to_dict()).valid


def test_zeros_identify_a_rule_that_hidden_confounding_would_not():
    bow, rule = "Z -> X -> Y; X <-> Y", "P(Y | do(X := 1 if Z == 0 else X))"
    assert counterexample(bow, rule, "P(X=1 | Z=0) = 1").verdict == "none"
    assert counterexample(bow, rule, "P(X=1 | Z=1) = 1", dict.fromkeys("ZXY", 2)).verdict == "none"
    assert counterexample(bow, rule, "P(X=0 | Z=1) = 1").verdict == "found"


@pytest.mark.parametrize(
    ("rule", "domains", "message"),
    [
        ("X := Z + 1", {"X": 2, "Z": 2}, "at Z=1, the rule for X gives 2"),
        ("X := X + 1", None, "Keep the rule within a range"),
        ("X ~ {0: 0.5, 7: 0.5}", {"X": 2}, "X has no value 7"),
        ("X := Z / 0", None, "divides by zero$"),
    ],
)
def test_a_rule_must_stay_in_the_domain(rule, domains, message):
    with pytest.raises(InputError, match=message):
        counterexample("backdoor", f"P(Y | do({rule}))", None, domains)
    with pytest.raises(InputError, match=message):
        audit("backdoor", f"P(Y | do({rule}))", "P(Y)", None, domains)


def test_a_range_holds_some_value():
    formula = identify("backdoor", RANGE).formula
    assert audit("backdoor", RANGE, formula, "forall Z: P(X, Z) > 0").verdict == "sound"
    with pytest.raises(InputError, match="holds for no value of Z"):
        audit("backdoor", RANGE, formula, domains={"Z": 3})


def test_a_claim_states_the_value_of_a_query():
    text = """
        [[claims]]
        name = "on the treated"
        kind = "value"
        model = { equations = "Z = U; X = Z; Y = Z > X", latents = { U = "1/2" } }
        query = "P(Y=1 | do(X=0), X=1)"
        expect = 1
    """
    (claim,) = prove(text).claims
    assert claim.found == "1" and replay(claim.certificate.to_dict()).valid


def test_the_library_of_conditions_is_proved_and_fresh(tmp_path):
    assert prove(ROOT / "encodings/conditions.toml", output=tmp_path).status == 0
    assert settled_parts(tmp_path / "conditions") == settled_parts(ROOT / "proofs/conditions")
    pytest.importorskip("cvc5")
    assert replay(ROOT / "proofs/conditions").valid
