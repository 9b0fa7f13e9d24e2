import random

import pytest

from posverify import compare
from posverify.derive.methods import solve
from posverify.derive.plan import Hedge
from posverify.derive.simplify import simplify, with_primes
from posverify.language import terms as t
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.signs import expand
from posverify.smt.search import Search
from tests.derive.random_cases import random_graph, random_query

SYMBOLS = [t.Symbol("A"), t.Symbol("A", 1), t.Symbol("B"), t.Symbol("C")]
TERMS = [*SYMBOLS, t.Fixed("B", "0")]


def random_condition(rng, depth):
    def terms(pool=TERMS):
        return rng.sample(pool, rng.randint(1, 2))

    if depth == 0:
        if rng.random() < 0.15:
            return t.Adj(terms(), terms(SYMBOLS))
        prob = t.Prob(terms(), terms() if rng.random() < 0.3 else ())
        return t.Comparison(prob, rng.choice(["=", ">", "=", ">", ">=", "!=", "<=", "<"]))
    kind = rng.choice([t.And, t.Or, t.And, t.Or, t.Forall, t.Exists, t.Not, t.Implies])
    parts = [random_condition(rng, rng.randrange(max(0, depth - 2), depth)) for _ in range(3)]
    if kind in (t.And, t.Or):
        return kind(parts[: rng.randint(2, 3)])
    if kind in (t.Forall, t.Exists):
        return kind(terms(SYMBOLS), parts[0])
    return t.Not(parts[0]) if kind is t.Not else t.Implies(*parts[:2])


def proved_equivalent(first, second):
    differ = t.Or((t.And((first, t.Not(second))), t.And((second, t.Not(first)))))
    return Search(differ).short_proof() is not None


def test_the_solver_proves_that_random_conditions_keep_their_meaning():
    rng, shorter, proved = random.Random(0), 0, 0
    for _ in range(100):
        condition = random_condition(rng, 4)
        simple = with_primes(simplify(condition), SYMBOLS)
        if proved_equivalent(condition, simple):
            proved += 1
        else:
            assert (
                compare(condition, simple, None, dict.fromkeys("ABC", 2)).relation == "equivalent"
            )
        shorter += len(str(simple)) < len(str(condition))
    assert shorter > 50 and proved > 90


def test_the_solver_proves_that_derived_conditions_keep_their_meaning():
    scopes = []
    for seed in range(25):
        rng = random.Random(seed)
        graph = random_graph(rng, 4)
        found = solve(graph, random_query(rng, graph), "post-hoc")
        if not isinstance(found, Hedge):
            raw = expand(found.formula, ">=")
            same = compare(raw, simplify(raw))
            assert same.relation == "equivalent", found.formula
            scopes.append(same.scope)
    assert scopes.count("all domains") >= len(scopes) - 2 > 10


@pytest.mark.parametrize(
    ("condition", "simple"),
    [
        ("Sum[Z](P(Y | X, Z) * P(Z)) >= 0", "adj(X; Z)"),
        ("exists Y: P(X, Y) > 0", "P(X) > 0"),
        ("P(X) > 0 and adj(X; Z)", "adj(X; Z)"),
        ("P(X, Y) = 0 and P(X) > 0", "P(Y | X) = 0"),
        ("P(X) = 0 and P(X, Y) > 0", "false"),
        ("P(X) > 0 and (forall X: P(X) > 0)", "P(X) > 0 and (forall X: P(X) > 0)"),
        ("not P(X | Z) >= 0.05 and true", "not (P(X | Z) >= 0.05)"),
    ],
)
def test_known_simplifications(condition, simple):
    assert str(simplify(parse_condition(condition))) == simple
    assert compare(condition, simple).relation == "equivalent"


def test_primes_go_on_the_binders_that_hide_a_symbol():
    formula = parse_formula("P(X) * Sum[X, Z](P(X, Z) * Sum[X](P(X | Z)))")
    assert str(with_primes(formula)) == "P(X) * Sum[X', Z](P(X', Z) * Sum[X''](P(X'' | Z)))"
