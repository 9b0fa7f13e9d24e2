"""What `check` knows about zeros, `audit` and `counterexample` know too."""

import pytest

from posverify import approaches, audit, compare, counterexample, identify
from tests.queries.worlds import visits, when_low
from tests.reasoning import ask, fault_in

EFFECT, INSTRUMENT = "P(Y | do(X))", "Z -> X -> Y; X <-> Y"
BRACKETINGS = {
    "one weight": lambda joint, ps: f"{joint} * (1 / ({' * '.join(ps)}))",
    "weight first": lambda joint, ps: f"(1 / {' / '.join(ps)}) * {joint}",
    "a weight each": lambda joint, ps: joint + "".join(f" * (1 / {p})" for p in ps),
    "nested": lambda joint, ps: "(" * len(ps) + joint + "".join(f" * (1 / {p}))" for p in ps[::-1]),
}


def function(variable, sources):
    return (
        f"(forall {sources}: P({sources}) = 0 or exists {variable}: P({variable} | {sources}) = 1)"
    )


@pytest.mark.parametrize("periods", [2, 3, 8])
@pytest.mark.parametrize("bracketing", BRACKETINGS)
def test_weighting_is_sound_under_sequential_positivity(periods, bracketing):
    names = [f"{letter}{n}" for n in range(periods) for letter in "LA"]
    upto = [", ".join(names[:n]) for n in range(len(names) + 1)]
    doses = range(1, len(names), 2)
    body = BRACKETINGS[bracketing](
        f"P({upto[-1]}, Y)", [f"P({names[n]} | {upto[n]})" for n in doses]
    )
    formula, query = f"Sum[{', '.join(names[::2])}]({body})", f"P(Y | do({', '.join(names[1::2])}))"
    clauses = [f"(P({upto[n]}) = 0 or P({upto[n + 1]}) > 0)" for n in doses]
    result = audit(visits(periods), query, formula, " and ".join(clauses))
    assert (result.verdict, result.scope) == ("sound", "all domains")
    if periods == 2:
        assert audit(visits(2), query, formula, clauses[1]).verdict == "unsound"


@pytest.mark.parametrize(
    ("graph", "given"),
    [
        (INSTRUMENT, "exists Z: P(X | Z) = 1"),
        ("W -> Z -> X -> M -> Y; W -> X; X <-> Y; X <-> M", "exists Z, W: P(X | Z, W) = 1"),
        (f"C -> X; C -> Y; {INSTRUMENT}", "forall C: P(C) = 0 or exists Z: P(X | Z, C) = 1"),
        ("A -> B -> Y; A -> X -> Y; B <-> X; B <-> Y", f"{function('B', 'A')} and adj(X; A)"),
        ("frontdoor", "(forall X, Y, Z: P(X, Y, Z) > 0) and forall Y: P(X | Y) >= 0.1"),
    ],
)
def test_zeros_leave_no_pair(graph, given):
    result = counterexample(graph, EFFECT, given)
    assert (result.verdict, result.scope) == ("none", "all domains")


@pytest.mark.parametrize(
    ("graph", "adjusted", "functions", "verdict"),
    [
        ("A -> B -> Y; A -> X -> Y; B <-> X; B <-> Y", "A", [("B", "A")], "sound"),
        ("A -> B; A -> X; A -> Y; X -> Y; B -> Y", "B", [("A", "B")], "sound"),
        ("A -> B -> C -> X -> Y; C -> Y; B -> Y", "A", [("B", "A"), ("C", "B")], "sound"),
        ("A -> B -> C -> X -> Y; C -> Y; B -> Y", "A", [("C", "B")], "unsound"),
        ("A -> B; A -> X; A -> Y; X -> Y; B -> Y", "B", [("B", "A")], "unsound"),
    ],
)
def test_a_functional_dependency_licenses_an_adjustment(graph, adjusted, functions, verdict):
    formula = f"Sum[{adjusted}](P(Y | X, {adjusted}) * P({adjusted}))"
    given = " and ".join([f"adj(X; {adjusted})", *(function(*each) for each in functions)])
    result = audit(graph, EFFECT, formula, given)
    assert (result.verdict, result.scope or "all domains") == (verdict, "all domains")


def test_a_pair_refutes_a_formula_that_random_models_do_not():
    graph, given = "B -> A; C -> A; A <-> C", f"{function('A', 'B')} and P(C, B) > 0"
    assert audit(graph, "P(A, B | do(C))", "P(A | B, C) * P(B)", given).verdict == "unsound"


def test_a_weighted_formula_may_need_its_condition():
    formula = "0.25 * P(Y | X) + 0.75 * P(Y)"
    assert audit("bow", EFFECT, formula, "P(X) = 1").verdict == "sound"
    assert audit("bow", EFFECT, formula, "P(X) > 0").verdict == "unsound"


@pytest.mark.parametrize("call", ["audit", "counterexample"])
def test_random_questions_are_decided_rightly(call):
    for seed in range(6):
        result = ask(call, seed)
        assert result.verdict != "unknown", seed
        assert fault_in(call, seed, result, models=2) is None, seed


@pytest.mark.parametrize("query", ["P(Y | do(A0, A1))", when_low(2)])
def test_with_no_time_every_call_says_unknown(query):
    graph = visits(2) + "; L0 <-> L1"
    results = [
        audit(graph, query, "P(Y)", timeout=0),
        counterexample(graph, query, "P(A0=1) > 0", timeout=0),
        compare(query, "adj(A0=1; L0)", graph, timeout=0),
        approaches(graph, "P(Y | do(A0, A1))", timeout=0),
        identify(graph, query, timeout=0),
    ]
    assert [result.status for result in results] == [3] * 5
    assert all(str(result) and result.to_dict() for result in results)


TWO_STRATA = "P(Y | X=0, Z=0) * P(Z=0{0}) + P(Y | X=0, Z=1) * P(Z=1{0})"


@pytest.mark.parametrize(
    ("query", "formula", "empty"),
    [
        ("P(Y | do(X=0))", TWO_STRATA.format(""), "P(Z=2) = 0"),
        ("P(Y | do(X=0), X=1)", TWO_STRATA.format(" | X=1"), "P(Z=2 | X=1) = 0"),
    ],
)
def test_an_empty_stratum_may_be_left_out_at_stated_sizes(query, formula, empty):
    overlap = "P(X=0, Z=0) > 0 and P(X=0, Z=1) > 0"
    result = audit("backdoor", query, formula, f"{empty} and {overlap}", {"Z": 3})
    assert (result.verdict, result.scope) == ("sound", {"X": 2, "Y": 2, "Z": 3})
    assert audit("backdoor", query, formula, overlap, {"Z": 3}).verdict == "unsound"


def test_an_implication_that_needs_sums_gives_its_sizes_as_the_scope():
    result = audit("backdoor", EFFECT, "Sum[Z](P(Y | X, Z) * P(Z))", "P(X) > 0.9 and P(Z) > 0.2")
    assert (result.verdict, result.scope) == ("sound", {"X": 4, "Z": 4})


def test_a_rule_may_be_spelled_in_other_tests():
    query = "P(Y | do(X := 1 if Z in (0, 2) or 4 < Z <= 6 else 0))"
    term = "Sum[Z](P(Y | X={}, Z) * [{}] * P(Z))".format
    treated = term(1, "Z == 0 or Z == 2 or (Z > 4 and not Z > 6)")
    untreated = term(0, "Z not in (0, 2) and (Z <= 4 or Z > 6)")
    assert audit("backdoor", query, f"{treated} + {untreated}").scope == "all domains"
    slip = untreated.replace("<= 4", "< 4")
    assert audit("backdoor", query, f"{treated} + {slip}").verdict == "unsound"


def test_a_rule_that_is_not_linear_is_proved_on_stated_domains():
    formula = "P(Y | X=0, Z=0) * P(Z=0) + P(Y | X=1, Z=1) * P(Z=1)"
    result = audit("backdoor", "P(Y | do(X := Z % 2))", formula, domains={"X": 2, "Z": 2})
    assert (result.verdict, result.scope) == ("sound", dict.fromkeys("XYZ", 2))


def test_a_rule_over_many_periods_gets_a_pair():
    assert counterexample(visits(6), when_low(6), "P(A0=1) > 0").verdict == "found"
