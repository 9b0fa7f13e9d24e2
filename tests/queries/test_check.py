"""`check` on each kind of query, against the oracle. benchmarks/queries.py runs many more."""

from itertools import product

import numpy as np
import pytest

from posverify import InputError, check
from tests.queries.checking import KINDS, judged


@pytest.mark.parametrize("network", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_verdicts_bounds_and_pairs(kind, network):
    verdicts = {judged(kind, seed, network).verdict for seed in range(1, 9, 2)}
    assert "unknown" not in verdicts


def test_a_rule_over_many_periods_is_refuted_from_one_of_its_terms():
    nodes = [f"{kind}{n}" for n in range(5) for kind in "LA"] + ["Y"]
    graph = "; ".join(f"{a} -> {{{' '.join(nodes[n + 1 :])}}}" for n, a in enumerate(nodes[:-1]))
    data = dict(zip(nodes, np.random.default_rng(0).integers(0, 2, (11, 300)), strict=True))
    rule = ", ".join(f"A{n} := L{n}" for n in range(5))
    (effect,) = check(graph, f"P(Y=1 | do({rule}))", data, learner=False).effects
    assert effect.verdict == "not identifiable" and effect.certificate.flaw() is None


@pytest.mark.parametrize(
    "query",
    [
        "P(Y=1 | do(X := X if Z == 1 else 0), Z=1)",
        "P(Y < 1, X=1 | do(X=1))",
        "P(Y=1 | do(X ~ {0: 0, 1: 1}))",
    ],
)
def test_a_query_that_its_own_terms_narrow_is_identified(query):
    data = {"Z": [0] * 4 + [1] * 4, "X": [0, 0, 1, 1] * 2, "Y": [0, 1] * 4}
    assert check("backdoor", query, data).effects[0].verdict == "identified"


def test_a_rule_that_the_conditions_leave_idle_may_be_read_by_another():
    rows = list(product(range(3), repeat=4))
    data = dict(zip("LABY", map(list, zip(*rows, strict=True)), strict=True))
    data["n"] = [1 + (7 * i * i + 3 * i) % 11 for i in range(len(rows))]
    graph = "L -> {A B Y}; A -> {B Y}; B -> Y"
    own, same = (
        check(graph, f"P(Y=1 | do({do}), A=1)", data, "n").effects[0]
        for do in ("A := 1 if A == 0 else A, B := A", "B=1")
    )
    assert own.verdict == "identified" and own.estimate == pytest.approx(same.estimate)


@pytest.mark.parametrize(
    "query",
    [
        'P(Y | do(X := "01" if Z > 0 else X))',
        'P(Y | do(X ~ {"01": 1}))',
        'P(Y | do(X="01"), Z in ("2.10", 3))',
    ],
)
def test_codes_that_spell_one_number_are_never_counted_as_one(query):
    rows = product(["2.1", "2.10", "3"], ["1", "01"], "01")
    data = dict(zip("ZXY", map(list, zip(*rows, strict=True)), strict=True))
    with pytest.raises(InputError, match="they are one number"):
        check("backdoor", query, data)
    assert check("backdoor", 'P(Y=1 | do(X="01"), Z < 3)', data).effects[0].estimate == 0.5


@pytest.mark.parametrize("test", ['Z == ("01" if X else 7)', '(Z if X else 7) == "01"', "Z == X"])
def test_such_codes_are_refused_inside_a_larger_test(test):
    rows = product(["1", "01"], "01", "01")
    data = dict(zip("ZXY", map(list, zip(*rows, strict=True)), strict=True))
    with pytest.raises(InputError, match="they are one number"):
        check("backdoor", f"P(Y | do(X := 1 if {test} else 0))", data)


@pytest.mark.parametrize("test", ["Z <= LOW", "Z == LOW", "-Z >= -LOW", "Z in (LOW, 7)"])
def test_a_decimal_with_more_digits_than_a_float_is_read_exactly(test):
    low = "0.10000000000000001"  # A tenth, written to 17 digits.
    data = {"Z": [low] * 4 + ["0.5"] * 4, "X": [0, 0, 1, 1] * 2, "Y": [0, 1] * 4}
    data["n"] = [9, 1, 1, 9, 7, 3, 4, 6]
    query = f"P(Y=1 | do(X := 1 if {test.replace('LOW', low)} else 0))"
    assert check("backdoor", query, data, "n").effects[0].estimate == pytest.approx(0.6)
    query = f"P(Y=1 | do(X=1), Z <= {low})"
    assert check("backdoor", query, data, "n").effects[0].estimate == pytest.approx(0.9)


def test_a_long_decimal_cuts_a_continuous_column_where_its_float_does():
    rng = np.random.default_rng(0)
    data = {"X": rng.integers(2, size=400), "Y": rng.random(400)}
    short, long = (check("X -> Y", f"P(Y >= {y} | do(X=1))", data) for y in (0.1, f"{0.1:.17f}"))
    assert short.effects[0].estimate == long.effects[0].estimate > 0.8


def test_a_range_on_a_variable_with_one_value_asks_for_its_domain():
    data, query = {"X": [0, 1], "Y": [0, 0]}, "P(Y < 1 | do(X=1))"
    with pytest.raises(InputError, match="Y was seen with only one value"):
        check("X -> Y", query, data)
    assert check("X -> Y", query, data, domains={"Y": 2}).effects[0].estimate == 1
    assert check("X -> Y", "P(Y != 0 | do(X=1))", data).effects[0].estimate == 0


def test_a_world_may_agree_with_a_condition():
    data = {"Z": "101111011110", "W": "001011011001", "X": "210000210100", "M": "001111100000"}
    data = {name: list(column) for name, column in {**data, "Y": "020012011202"}.items()}
    data["n"] = [1, 2, 1, 1, 1, 1, 2, 2, 1, 1, 1, 1]
    graph = "Z -> X; W -> {X M Y}; X -> M -> Y"
    do = "W := W[Z=1], X := X[W=1], M ~ {0: 0.5, 1: 0.5}"
    effects = check(graph, f"P(Y != 1, M | do({do}), Z=0, W)", data, "n").effects
    assert {effect.verdict for effect in effects} == {"identified"}


def test_the_bounds_of_a_range_that_holds_the_first_value_are_proved():
    data = {"Z": [0] * 4 + [1] * 4, "X": [0, 0, 1, 1] * 2, "Y": [0, 1] * 4}
    data["n"] = [9, 5, 2, 3, 2, 3, 6, 8]
    result = check("Z -> X -> Y; X <-> Y", "P(Y < 1 | do(X))", data, "n", monotone="Z -> X")
    assert not any(e.get("left out") or e.get("unproved") for e in result.proof()["effects"])


def test_a_sum_of_terms_is_exact_and_leaves_out_those_that_are_zero():
    # Y is 1 in everyone who has X=1, so that term needs no chance of M, which is confounded.
    rows = {"X": [0, 0, 0, 0, 1, 1], "M": [0, 0, 1, 1, 0, 1], "Y": [0, 1, 0, 1, 1, 1]}
    query = "P(Y=0 | do(X ~ {0: 0.7, 1: 0.3}), X=0)"
    data = rows | {"n": [11, 2, 6, 1, 5, 9]}
    (effect,) = check("X -> {M Y}; M -> Y; X <-> M", query, data, "n").effects
    assert (effect.verdict, effect.estimate) == ("identified", 0.595)
    assert "X=1" not in str(effect.formula)


@pytest.mark.parametrize("mean", [False, True])
def test_the_natural_value_of_a_treatment_has_a_mean_with_an_interval(mean):
    rng = np.random.default_rng(0)
    rows = {name: rng.integers(0, size, 500) for name, size in zip("ZTY", (2, 3, 2), strict=True)}
    (found,) = check("Z -> {T Y}; T -> Y", "P(T | do(T := Z))", rows, mean=mean).means
    assert found.estimate == pytest.approx(rows["T"].mean())
    width = 2 * 1.96 * rows["T"].std() / 500**0.5
    assert found.interval.high - found.interval.low == pytest.approx(width, rel=0.15)


@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("Z -> L -> Y; Z -> Y; A -> Y", "P(Y | do(Z=1, A := L))"),
        ("Z -> A -> Y; Z -> Y; L -> Y", "P(Y | do(A := L))"),
        ("Z -> A -> Y; Z -> Y; L -> Y", "P(Y | do(A ~ {0: 0.5, 1: 0.5}), L=1)"),
        ("Z -> A -> L -> Y; A <-> Y; Z -> Y", "P(Y | do(A=1), Z >= 1)"),
        ("Z -> A -> L -> Y; A <-> Y; Z -> Y", "P(Y | do(A := Z))"),
        ("Z -> A; L -> A -> Y; Z <-> Y; L -> Y", "P(Y | do(A=1), A=0)"),
    ],
)
def test_on_a_sample_the_chances_of_an_outcome_add_up_to_one(graph, query):
    totals = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        rows = {name: rng.integers(0, 2, 20 + 15 * seed) for name in "ZLAY"}
        effects = check(graph, query, rows, learner=False).effects
        assert not any("fault" in (effect.reason or "") for effect in effects)
        if all(effect.verdict == "identified" for effect in effects):
            totals.append(sum(effect.estimate for effect in effects))
    assert len(totals) > 3 and totals == pytest.approx([1] * len(totals))


@pytest.mark.parametrize("more", [[], [(0, 1, 1, 1)]])
def test_a_range_of_one_value_has_that_values_answer_where_a_cell_is_missing_by_chance(more):
    rows = [(z, 0, a, y) for z in (0, 1) for a in (0, 1) for y in (0, 1)] * 20
    rows += [(z, 1, 0, y) for z in (0, 1) for y in (0, 1)] + more
    data = dict(zip("ZLAY", map(list, zip(*rows, strict=True)), strict=True))
    ranged, stated = (
        check("Z -> A -> Y; Z -> Y; L -> Y", f"P(Y=1 | do(A=1), {given})", data).effects[0]
        for given in ("L >= 1", "L=1")
    )
    assert (ranged.verdict, ranged.bounds) == (stated.verdict, stated.bounds)
    assert ranged.verdict == "unknown"
