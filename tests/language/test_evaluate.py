from fractions import Fraction as F

import pytest

from posverify import InputError
from posverify.language.evaluate import Evaluator, evaluate, holds
from posverify.language.parser import parse_condition, parse_formula
from posverify.models.distribution import Distribution

# Nobody with Z=1 is treated, and Z=2 never occurs.
DATA = Distribution(
    {"X": ("0", "1"), "Y": ("0", "1"), "Z": ("0", "1", "2")},
    {tuple(cell): F(1, 4) for cell in ("000", "100", "110", "011")},
)
BACKDOOR = parse_formula("Sum[Z](P(Y | X, Z) * P(Z))")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Sum[Z](P(Y=1 | X=0, Z) * P(Z))", F(1, 4)),
        ("Sum[Z](P(Y=1 | X=1, Z) * P(Z))", None),
        ("Sum[Z](P(Y=1, X=1, Z) * (P(Z) / P(X=1, Z)))", F(3, 8)),
        ("Sum[Z](P(Y=1, X=1, Z) * P(Z) / P(X=1, Z))", None),
        ("P(X=0, X=1)", 0),
        ("P(X=0 | X=1)", 0),
        ("P(Y=0 | X=0, X=1)", None),
        ("Sum[X, X'](P(X, X'))", 1),
        ("Sum[Z](1)", 3),
        ("Sum[X](P(X) * Sum[X](P(X, Y=1)))", F(1, 2)),
        ("1 - P(Z=0) + P(Z=1)", F(1, 2)),
    ],
)
def test_three_values(text, value):
    assert evaluate(parse_formula(text), DATA) == value


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("adj(X=0; Z)", True),
        ("adj(X=1; Z)", False),
        ("adj(Z=0; Z)", False),
        ("P(X=0 | Z=2) != 1", False),
        ("not P(X=0 | Z=2) >= 0", True),
        ("exists Z: forall X: P(X | Z) >= 1/3", True),
        ("forall Z: P(Z) > 0 implies P(X=0 | Z) > 0.34", False),
    ],
)
def test_conditions(text, truth):
    assert holds(parse_condition(text), DATA) is truth


def test_skipping_undefined_terms_gives_a_lower_bound_and_the_gaps():
    evaluator = Evaluator(DATA, skip_undefined=True)
    assert evaluator.value(BACKDOOR, {"X": "1", "Y": "1"}) == F(3, 8)
    assert evaluator.gaps == [(("X", "1"), ("Z", "1"))]


def test_missing_and_strange_values_are_errors():
    with pytest.raises(InputError, match="no value is given for Y"):
        evaluate(BACKDOOR, DATA, {"X": "1"})
    with pytest.raises(InputError, match="Y has no value 7"):
        evaluate(BACKDOOR, DATA, {"X": "1", "Y": "7"})
