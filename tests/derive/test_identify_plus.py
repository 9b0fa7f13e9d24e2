import itertools
import random
from fractions import Fraction

import pytest

from posverify.derive.identify_plus import where_defined
from posverify.language import terms as t
from posverify.language.evaluate import evaluate, holds, settings
from posverify.language.parser import parse_formula
from posverify.models.distribution import Distribution

SYMBOLS = [t.Symbol(name) for name in "ABCD"]
DOMAINS = dict.fromkeys("ABCD", ("0", "1"))


def random_formula(rng, depth):
    if not depth or rng.random() < 0.5:
        terms = rng.sample([*SYMBOLS, t.Symbol("A", 1)], rng.randint(1, 4))
        split = rng.randint(1, min(2, len(terms)))
        return t.Prob(terms[:split], terms[split:])
    body = t.product([random_formula(rng, depth - 1) for _ in range(rng.randint(1, 4))])
    return t.sum_over(rng.sample(SYMBOLS, rng.randint(0, 2)), body)


def test_holds_exactly_where_the_formula_has_a_value():
    rng, seen = random.Random(0), set()
    cells = list(itertools.product("01", repeat=4))
    for _ in range(400):
        formula = random_formula(rng, 3)
        condition = where_defined(formula, SYMBOLS[2:])
        support = rng.sample(cells, rng.randint(1, 10))
        source = Distribution(DOMAINS, dict.fromkeys(support, Fraction(1, len(support))))
        for values in settings(sorted(formula.free), DOMAINS):
            defined = evaluate(formula, source, values) is not None
            assert holds(condition, source, values) == defined, formula
            seen.add(defined)
    assert seen == {True, False}


@pytest.mark.parametrize("text", ["Sum[A](P(A) / P(B))", "P(A) + P(B)", "P(A | do(B))", "1"])
def test_other_shapes_are_left_alone(text):
    assert where_defined(parse_formula(text)) is None


def test_an_adjustment_is_written_as_adj():
    assert str(where_defined(parse_formula("Sum[Z](P(Y | X, Z) * P(Z))"))) == "adj(X; Z)"
