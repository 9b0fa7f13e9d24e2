import pickle
from fractions import Fraction

import pytest

from posverify import Graph, InputError
from posverify.language import terms as t
from posverify.language.domains import suitable_domains
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.printing import to_latex, to_math
from posverify.language.query import Query, as_domains, as_query
from posverify.language.walk import substitute

X, Y, Z = map(t.Symbol, "XYZ")


@pytest.mark.parametrize(
    "text",
    [
        "Sum[Z](P(Z | X) * Sum[X'](P(Y | X', Z) * P(X')))",
        "(P(X) * P(Y)) / P(Z)",
        "P(X) * (P(Y) / P(Z))",
        "P(X) * (P(Y) * P(Z))",
        'P("Bike Theft"="a \\"b\\" \\\\", "or"=-1.5 | Class="1st")',
        "P(Y | do(X=0, Z), W)",
        "1 - (P(X) + P(Y) * 0)",
    ],
)
def test_formulas_print_as_written(text):
    assert str(parse_formula(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "exists R: adj(R; W) and P(X, R) > 0",
        "(exists R: adj(R; W)) and (forall R, R': P(X | R) >= 0.05)",
        "not (P(X) = 0) or (true and P(Y) != 1/3)",
        "(P(X) > 0 implies false) implies true",
        "(P(X) * P(Y)) / P(Z) <= 1",
    ],
)
def test_conditions_print_as_written(text):
    assert str(parse_condition(text)) == text


def test_operators_bind_as_the_grammar_says():
    a, b, c = (t.Prob([symbol]) for symbol in (X, Y, Z))
    assert parse_formula("P(X) * P(Y) / P(Z)") is t.Quotient(t.Product([a, b]), c)
    assert parse_formula("P(X) / P(Y) * P(Z)") is t.Product([t.Quotient(a, b), c])
    assert parse_condition("true or false and not true implies false implies true") is t.Implies(
        t.Or([t.TRUE, t.And([t.FALSE, t.Not(t.TRUE)])]), t.Implies(t.FALSE, t.TRUE)
    )
    assert parse_condition("true and forall X: false or true") is t.And(
        [t.TRUE, t.Forall([X], t.Or([t.FALSE, t.TRUE]))]
    )
    assert parse_condition("P(X) >= 0.05").number == Fraction(1, 20)


def test_formulas_of_y0_can_be_pasted():
    assert parse_formula("((P[X](Y) / One()))") is parse_formula("P(Y | do(X)) / 1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(X", "column 4: expected ',' or '\\)'"),
        ("P(X)", "column 5: expected a comparison"),
        ("P(X) > 0 and", "found the end"),
        ("true\nand P(X) >", "line 2, column 11: expected a number"),
        ("forall X, X: true", "bound twice"),
        ("adj(X; Z) * P(X) > 0", "a condition stands where a formula is needed"),
        ("P(X) > 1/0", "expected a number"),
        ("$1", "not defined"),
        ("(" * 30_000, "deeper than the limit"),
        (3, "must be text"),
    ],
    ids=range(10),
)
def test_syntax_errors_name_the_place(text, message):
    with pytest.raises(InputError, match=message):
        parse_condition(text)


def test_a_formula_that_doubles_at_each_level_prints_with_named_subterms():
    formula = t.Prob([X, Y])
    for _ in range(3000):
        formula = t.Quotient(formula, t.Sum([X], formula))
    assert len(str(formula)) < 200_000
    assert parse_formula(str(formula)) is formula
    assert formula.free == {X, Y}


def test_mathematics_and_latex():
    condition = parse_condition("exists R: adj(R; W) and Sum[W](P(X | R, W) * P(W)) / P(Z1) >= 0")
    assert to_math(condition) == "∃R: adj(R; W) ∧ Σ_{W} [P(X | R, W) · P(W)] / P(Z1) ≥ 0"
    assert r"\frac{\sum_{W} P(X \mid R, W)\, P(W)}{P(Z_{1})} \geq 0" in to_latex(condition)
    assert to_latex(parse_formula(r'P("\input{a}_%")')) == (
        r"P(\text{\textbackslash{}input\{a\}\_\%})"
    )


def test_substitution_respects_binders():
    formula = parse_formula("P(X) * Sum[X](P(X, Y))")
    assert str(substitute(formula, {X: t.Fixed("X", "1")})) == "P(X=1) * Sum[X](P(X, Y))"
    captured = parse_formula("Sum[X](P(X | X'))")
    assert str(substitute(captured, {t.Symbol("X", 1): X})) == "Sum[X''](P(X'' | X))"


def test_terms_cross_process_boundaries_as_themselves():
    condition = parse_condition("forall Z: P(X | Z) >= 0.05 or adj(X; Z)")
    assert pickle.loads(pickle.dumps(condition)) is condition


def test_queries():
    query = Query.parse("P(Y, M | do(A, B=0), W=1)")
    assert (query.outcomes, query.treatments, query.values) == (
        ("Y", "M"),
        ("A", "B"),
        {"B": "0", "W": "1"},
    )
    assert len(list(query.cells(as_domains({"Y": 2, "M": 3, "A": ["a"]})))) == 6
    graph = Graph.parse("dose [exposure]; Y [outcome]; dose -> Y")
    assert str(as_query(None, graph)) == "P(Y | do(dose))"
    with pytest.raises(InputError, match="Did you mean dose"):
        as_query("P(Y | do(Dose))", graph)
    with pytest.raises(InputError, match="names Y twice"):
        as_query("P(Y | do(Y))", graph)


@pytest.mark.parametrize("domains", [{"X": 0}, {"X": "ab"}, {"X": [1, "1"]}, {"X": 10**12}, [2]])
def test_bad_domains(domains):
    with pytest.raises(InputError):
        as_domains(domains)


def test_labels_hold_in_a_formula_that_starts_with_a_probability():
    labels = {"$rest": parse_formula("P(Y | X)")}
    assert str(parse_formula("P(X) * $rest", labels=labels)) == "P(X) * P(Y | X)"


@pytest.mark.parametrize("rule", ["2L", "0.5L", "1_000", "`L`0", "L'3", 'L == "very\nhigh"'])
def test_a_rule_is_never_read_as_another(rule):
    with pytest.raises(InputError, match="is no expression"):
        Query.parse(f"P(Y | do(X := {rule}))")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("P(Y | do(X), A < B)", "column 14: a range tests one variable"),
        ("P(Y | do(X := L'))", "the rule for X has a prime"),
        ("P(Y | do(M := N[X=0]))", "gives M its own value"),
        ("P(Y | do(M := M[X]))", "one value each"),
        ("P(Y | do(X ~ {1: 0.5, 1.0: 0.5}))", "listed twice"),
        ("P(Y | do(X := L ** 2))", "may hold only values"),
        ("P(Y | do(X := L, X=1))", "names X twice"),
        ("P(Y' | do(X := L))", "prime on Y"),
        ("P(Y | do(X'))", "prime on X"),
        ("P(Y | do(X=0, X=1))", "sets a variable twice"),
    ],
)
def test_bad_queries(text, message):
    with pytest.raises(InputError, match=message):
        Query.parse(text)


def test_two_tests_of_one_variable_are_one_range():
    assert str(Query.parse("P(Y | do(X), A >= 4, A < 6)")) == "P(Y | do(X), A >= 4 and A < 6)"


def test_a_rule_that_tests_a_sum_gets_a_domain_that_passes_and_fails_it():
    query = Query.parse("P(Y | do(X := X + 10 if X + 10 <= 40 else X))")
    assert suitable_domains(["X"], query, [], {}) == {"X": ("0", "10", "20", "30", "40")}
