from fractions import Fraction

import pytest

from posverify import evaluate
from posverify.errors import TooLarge
from posverify.models.distribution import Distribution

MEDIATORS = ", ".join(f"M{n}" for n in range(40))
NAMES = ["X", "Y", *MEDIATORS.split(", ")]
ONE_CELL = Distribution(dict.fromkeys(NAMES, ("0", "1")), {("0",) * len(NAMES): Fraction(1)})


@pytest.mark.parametrize(
    ("body", "value"),
    [
        (f"P({MEDIATORS}, Y=0 | X=0)", 1),
        (f"P({MEDIATORS}, Y=0 | X=1)", None),
        (f"P({MEDIATORS} | X=1) * P(Y=0 | M0)", None),
        (f"P({MEDIATORS} | X=1) * (P(Y=1, M0) / P(Y=0))", 0),
    ],
)
def test_an_undefined_factor_is_not_listed_at_every_setting(body, value):
    assert evaluate(f"Sum[{MEDIATORS}]({body})", ONE_CELL) == value


def test_too_many_undefined_terms_are_refused_at_once():
    with pytest.raises(TooLarge):
        evaluate(f"Sum[{MEDIATORS}](P({MEDIATORS} | X=1) * P(Y=0 | {MEDIATORS}))", ONE_CELL)
