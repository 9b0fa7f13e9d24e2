import random

import pytest

from posverify import InputError
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.parser import parse_formula
from posverify.language.signs import SIGNS, expand
from tests.smt.random_conditions import all_supports, random_formula


@pytest.mark.parametrize("seed", range(25))
def test_the_table_agrees_with_evaluation_on_every_support(seed):
    formula = random_formula(random.Random(seed), ["A", "B"], 2)
    for support in all_supports({"A": ("0", "1"), "B": ("0", "1")}):
        evaluator = Evaluator(support)
        for values in settings(formula.free, support.domains):
            for sign in SIGNS:
                expected = evaluator.holds(t.Comparison(formula, sign), values)
                assert evaluator.holds(expand(formula, sign), values) == expected


def test_a_deep_shared_formula_stays_small():
    formula = parse_formula("P(A | B)")
    for _ in range(3000):
        formula = t.Quotient(formula, t.Sum([t.Symbol("A")], formula))
    assert len(list(t.postorder(expand(formula, ">=")))) < 30_000


def test_a_difference_has_no_row():
    with pytest.raises(InputError, match="difference"):
        expand(parse_formula("P(A) - P(B)"), ">")
