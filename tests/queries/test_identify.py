"""`identify` and `compare` on counterfactual queries."""

from itertools import product

import pytest

from posverify import InputError, Model, Query, compare, evaluate, holds, identify
from posverify.language.parser import parse_condition, parse_formula
from tests.queries.worlds import KINDS, case, visits, when_low

MEDIATION = "U [latent]; U -> Z -> X -> M -> Y; Z -> Y; X -> Y"


@pytest.mark.parametrize(
    ("query", "condition"),
    [
        ("P(Y | do(X=0), X=1)", "P(X=1) > 0 and forall Z: P(X=1, Z) = 0 or P(X=0, Z) > 0"),
        ("P(Y | do(X := 1 if Z == 0 else X))", "P(Z=0) = 0 or P(X=1, Z=0) > 0"),
        ("P(Y | do(X ~ {0: 0.7, 1: 0.3, 2: 0}))", "adj(X=0; Z) and adj(X=1; Z)"),
    ],
)
def test_the_back_door_conditions_are_the_known_ones(query, condition):
    result = compare(identify("backdoor", query).to_dict()["condition"], condition)
    assert (result.relation, result.scope) == ("equivalent", "all domains")


@pytest.mark.parametrize("kind", KINDS)
def test_where_the_condition_holds_the_formula_gives_the_truth(kind):
    held = 0
    # At 108, the formula adjusts for the natural value of a treatment that only a rule reads.
    for seed in (*range(40), 108):
        world, question = case(kind, seed)
        found, data = identify(world.graph, question.text), world.distribution()
        if not found.identifiable:
            assert found.reason
            continue
        printed = found.to_dict()
        assert Query.parse(printed["query"]) == found.query
        assert parse_formula(printed["formula"]) is found.formula
        assert parse_condition(printed["condition"]) is found.condition
        if holds(found.condition, data):
            held += 1
            settings = product(*(data.domains[symbol.name] for symbol in found.extra))
            extras = (dict(zip(found.extra, values, strict=True)) for values in settings)
            values = {evaluate(found.formula, data, extra) for extra in extras}
            assert values - {None} == {question.truth(world)}, seed
    assert held >= 5


def test_a_rule_over_ten_periods_has_a_clause_for_each():
    found = identify(visits(10), when_low(10))
    assert len(found.condition.parts) == 10 and len(str(found.formula)) < 2000


def test_the_condition_fails_where_a_rule_leaves_the_domain():
    model = Model.from_equations("Z = U; X = V; Y = X", {"U": 0.5, "V": 0.5})
    assert not holds(identify("backdoor", "P(Y=1 | do(X := X + 1))").condition, model)
    assert holds(identify("backdoor", "P(Y=1 | do(X := min(X + 1, 1)))").condition, model)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("X := M", "reads M, which comes later"),
        ("X := U", "reads U, which is unobserved"),
        ("X := high", 'If it is a value, write "high"'),
        ("X := 1 if Z = 0 else 0", "write =="),
        ("X ~ {0: 0.5, 1: 0.4}", "add up to 0.9"),
    ],
)
def test_a_bad_rule_is_an_error_that_says_why(rule, message):
    with pytest.raises(InputError, match=message):
        identify(MEDIATION, f"P(Y | do({rule}))")


@pytest.mark.parametrize(
    ("graph", "reason"),
    [
        ("X -> L -> M -> Y; L -> Y; X -> Y", "recanting witness"),
        ("X -> M -> Y; X -> Y; M <-> Y", "recanting district"),
    ],
)
def test_a_natural_effect_with_no_formula_has_a_reason(graph, reason):
    assert reason in identify(graph, "P(Y | do(X=1, M := M[X=0]))").reason


@pytest.mark.parametrize(
    ("first", "second", "domains", "relation"),
    [
        ("X := 1 if Z == 0 else X", "X=1", None, "weaker"),
        ("X := 1 if Z < 200 else X", "X := 1 if Z < 350 else X", None, "weaker"),
        ("X := 1 if Z < 200 else 0", "X := 1 if Z < 350 else 0", None, "incomparable"),
        ("X := 1 if Z < 3 else X", "X := 1 if Z <= 2 else X", {"Z": 6}, "equivalent"),
        ('X := "a" if Z in ("u", "v") else X', 'X := "a" if Z == "u" else X', None, "stronger"),
        ("X := Z % 2", "X ~ {0: 0.5, 1: 0.5}", {"Z": 4}, "weaker"),
        ("X := max(X - 1, 0)", "X=0", {"X": 2}, "equivalent"),
    ],
)
def test_two_questions_are_compared_by_their_conditions(first, second, domains, relation):
    result = compare(f"P(Y | do({first}))", f"P(Y | do({second}))", "backdoor", domains)
    assert result.relation == relation and result.found.complete


def test_whole_numbers_are_not_assumed():
    result = compare("exists Z: [Z < 3] and P(Z) > 0", "exists Z: [Z <= 2] and P(Z) > 0")
    assert result.relation == "weaker"
    assert any(2 < float(z) < 3 for (z,) in result.first_only.distribution.cells)


def test_a_query_is_compared_only_in_a_graph_that_identifies_it():
    with pytest.raises(InputError, match="depends on the graph"):
        compare("P(Y | do(X))", "adj(X; Z)")
    with pytest.raises(InputError, match="not identifiable"):
        compare("P(Y | do(X))", "P(X) > 0", "bow")


@pytest.mark.parametrize(
    "query",
    [
        "P(Y | do(X := 10 if X == 40 else X), X < 40)",
        "P(Y | do(X := min(X, 2)), X=1)",
        "P(Y | do(Z=0, X := 1 if Z == 1 else X))",
        "P(Y | do(X := X * Z), Z=1)",
        "P(Y | do(Z := 0 if Z == 1 else Z, X := 1 if Z == 1 else X))",
        "P(Y=1, Z=0 | do(X := 1 if Z == 1 else X))",
        "P(Y | do(X=1), X in (1,))",
    ],
)
def test_a_rule_that_the_conditions_leave_idle_is_not_refuted(query):
    assert identify("Z -> X -> Y; X <-> Y", query).identifiable is not False
