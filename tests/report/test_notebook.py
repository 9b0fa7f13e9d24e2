import re

import pytest

import posverify
from posverify.language import terms as t
from posverify.language.parser import parse_condition, parse_formula
from posverify.report.mathml import mathml
from tests.report.pages import HOSTILE, parsed, study, text_of

EFFECT = "P(Y | do(X))"
RESULTS = {
    "identify": lambda: posverify.identify("napkin", EFFECT, method="do-calculus"),
    "compare": lambda: posverify.compare("forall Z: P(X, Z) > 0", "adj(X; Z)"),
    "counterexample": lambda: posverify.counterexample("frontdoor", EFFECT, "P(X) > 0"),
    "audit": lambda: posverify.audit("napkin", EFFECT, "P(Y | X)"),
    "check": study,
}


@pytest.mark.parametrize("name", RESULTS)
def test_results_display_with_scoped_styles(name):
    result = RESULTS[name]()
    root = parsed(result._repr_html_())
    style, verdict, *_ = root
    assert verdict.text.split()[:4] == str(result).split()[:4]
    assert list(root.iter("math"))
    rules = re.findall(r"([^{}]+)\{", re.sub(r"/\*.*?\*/", "", style.text))
    assert all(s.strip().startswith("div.posverify") for rule in rules for s in rule.split(","))


def test_a_quotient_is_stacked():
    (fraction,) = parsed(mathml(parse_formula("(P(A) * P(B)) / Sum[X'](P(X' | C))"))).iter("mfrac")
    assert [text_of(part) for part in fraction] == ["P(A)·P(B)", "∑X′[P(X′|C)]"]


def test_a_threshold_is_one_number():
    root = parsed(mathml(parse_condition("P(X=-1) / P(Z) >= 1/3")))
    assert [number.text for number in root.iter("mn")] == ["1/3"]
    assert text_of(next(root.iter("mfrac"))) == "P(X=-1)P(Z)"


@pytest.mark.parametrize("name", [*HOSTILE[:4], "Σ_{a} [", ") / (", "in", "P", "a\nb"])
def test_any_name_is_one_symbol(name):
    symbol = t.Symbol(name)
    root = parsed(mathml(t.Sum([symbol], t.Prob([symbol], [t.Fixed("Z", name)]))))
    index, _, event, _ = (element.text for element in root.iter("mi"))
    assert index == event == next(root.iter("mtext")).text == name


def test_rules_and_ranges_are_drawn():
    query = posverify.Query.parse("P(Y | do(X := Z), W > 1)")
    assert text_of(parsed(mathml(query.formula))) == "P(Y|do(X := Z),W > 1)"


def test_signs_and_brackets_are_those_of_the_terminal():
    condition = parse_condition("not (P(A) > 0 and P(B) * (P(C) + 1) != 1) or not true")
    assert text_of(parsed(mathml(condition))) == "".join(posverify.to_math(condition).split())


def test_a_deep_formula_stays_small():
    formula = t.Prob([t.Symbol("X")])
    for _ in range(3000):
        formula = t.Quotient(formula, t.Sum([t.Symbol("X")], formula))
    assert len(mathml(formula)) < 30_000
