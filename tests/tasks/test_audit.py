import random

import pytest

from posverify import Graph, InputError, Model, audit, compare, identify
from posverify.deadline import Deadline
from posverify.derive.identity import identical
from posverify.derive.methods import METHODS
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, evaluate, holds, settings
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.query import Query
from tests.derive.random_cases import breaches, random_graph, random_model, random_query
from tests.reasoning import mutated

EFFECT = "P(Y | do(X))"
ADJUSTMENT = "Sum[Z](P(Y | X, Z) * P(Z))"
WEIGHTING = "Sum[Z](P(Y, X, Z) * (P(Z) / P(X, Z)))"
FRONT_DOOR = "Sum[Z](P(Z | X) * Sum[X'](P(Y | X', Z) * P(X')))"
NAPKIN = "Sum[W](P(Y, X | R, W) * P(W)) / Sum[W](P(X | R, W) * P(W))"
D_1 = "Z1 -> X -> Y; Z1 -> Z2 -> Y"
CHAIN = "X -> W -> Y; X <-> W"


@pytest.mark.parametrize(
    "arguments",
    [
        ("backdoor", EFFECT, ADJUSTMENT),
        ("backdoor", "P(Y=1 | do(X=0))", ADJUSTMENT, "adj(X; Z)"),
        ("backdoor", EFFECT, ADJUSTMENT, "P(X | Z) >= 0.05"),
        ("backdoor", EFFECT, WEIGHTING, "adj(X; Z)"),
        ("backdoor", EFFECT, "Sum[Z](P(Y, X, Z) / P(X | Z))"),
        ("backdoor", EFFECT, "Sum[Z](P(Y, X, Z) / P(X | Z)) / Sum[Z](P(X, Z) / P(X | Z))"),
        ("backdoor", EFFECT, "Sum[Z]((P(Y, X, Z) / Sum[Y](P(Y, X, Z))) * P(Z))"),
        ("frontdoor", EFFECT, FRONT_DOOR, "forall X, Z: P(X, Z) > 0"),
        ("napkin", EFFECT, NAPKIN, "exists R: adj(R; W) and P(X, R) > 0"),
        ("napkin", EFFECT, f"Sum[R](P(R) * ({NAPKIN}))"),
        (D_1, EFFECT, "Sum[Z2](P(Y | X, Z2) * P(Z2))", "adj(X; Z1)"),
        (CHAIN, "P(Y | do(X), W)", "P(Y | W)", "P(X, W) > 0"),
        ("backdoor", "P(Y | do(X), Z)", "P(Y | X, Z)"),
        ("X -> Y; X <-> Y", EFFECT, "P(Y | X)", "P(X) > 0 and P(X) = 0"),
    ],
)
def test_sound_in_all_domains(arguments):
    result = audit(*arguments)
    assert (result.verdict, result.scope, result.model) == ("sound", "all domains", None)


@pytest.mark.parametrize(
    ("graph", "query", "formula", "condition"),
    [
        ("napkin", EFFECT, "P(Y | X)", None),
        ("backdoor", EFFECT, WEIGHTING, None),
        ("backdoor", "P(Y=yes | do(X=no))", WEIGHTING, None),
        ("frontdoor", EFFECT, FRONT_DOOR.replace("Z | X)", "X | Z)"), None),
        ("backdoor", EFFECT, ADJUSTMENT, "P(X) > 0"),
        ("backdoor", EFFECT, f"Sum[Z]({ADJUSTMENT})", None),
        ("backdoor", "P(Y=1 | do(X))", "1 - Sum[Z](P(Y=0 | X, Z) * P(Z))", None),
        ("X -> Y", EFFECT, "P(X | Y) * (P(Y) / P(X))", None),
        ("X -> Y; X <-> Y", EFFECT, "P(Y | X)", "P(X) >= 0.9"),
        ("napkin", EFFECT, NAPKIN, "(exists R: adj(R; W)) and (exists R: P(X, R) > 0)"),
        (D_1, EFFECT, "Sum[Z1](P(Y | X, Z1) * P(Z1))", "adj(X; Z2)"),
        (CHAIN, "P(Y | do(X), W)", "P(Y | W)", None),
        ("U [latent]; U -> X; U -> Y; U -> Z; X -> Y", EFFECT, ADJUSTMENT, None),
    ],
)
def test_a_refutation_checks_from_its_json(graph, query, formula, condition):
    data = audit(graph, query, formula, condition).to_dict()
    assert data["verdict"] == "unsound"
    model, values = Model.from_dict(data["model"], data["domains"]), data["values"]
    assert model.misfit(Graph.parse(graph)) is None
    assert max(map(len, [*model.domains.values(), *model.latents.values()])) <= 3
    assert not condition or holds(parse_condition(condition), model, values)
    parsed = parse_formula(formula)
    extra = parsed.free.difference(map(t.Symbol, values))
    found = {evaluate(parsed, model, values | more) for more in settings(extra, model.domains)}
    if found == {None}:
        assert condition
    else:
        assert len(found) == 1 and found != {model.effect(Query.parse(query).at(values))}


@pytest.mark.parametrize("formula", [WEIGHTING, "Sum[Z](P(Y, X, Z) * (1 / P(X | Z)))"])
def test_weighting_is_made_safe_by_overlap(formula):
    assert str(audit("backdoor", EFFECT, formula).condition) == "adj(X; Z)"


def test_a_wrong_formula_gets_no_condition():
    assert audit("napkin", EFFECT, "P(Y | X)").condition is None


def test_an_identity_at_stated_sizes_says_so():
    formula = "1 - Sum[Z](P(Y=0 | X, Z) * P(Z))"
    result = audit("backdoor", "P(Y=1 | do(X))", formula, domains={"Y": 2, "Z": 3})
    assert (result.verdict, result.scope) == ("sound", {"X": 2, "Y": 2, "Z": 3})


@pytest.mark.parametrize(
    ("formula", "same"), [(NAPKIN, True), ("P(Y | X)", False), ("P(Y | X, R)", False)]
)
def test_the_polynomial_identity_knows_the_napkin(formula, same):
    graph, domains = Graph.parse("napkin"), dict.fromkeys("WRXY", ("0", "1"))
    sides = parse_formula(formula), Query.parse(EFFECT)
    assert identical(graph, *sides, None, domains, Deadline()) == same


def test_what_only_survives_tests_is_unknown():
    # It is right, since Z is as good as random there, but no proof uses that.
    result = audit("backdoor", EFFECT, "P(Y | X)", "P(X | Z) - P(X) = 0 and P(X) > 0", timeout=None)
    assert (result.verdict, result.scope) == ("unknown", None)
    assert "no proof" in result.evidence
    assert audit("napkin", EFFECT, NAPKIN, timeout=0).verdict == "unknown"


def test_our_own_output_is_sound_in_all_domains():
    for seed in range(30):
        rng = random.Random(seed)
        graph = random_graph(rng, rng.randint(4, 6))
        query = random_query(rng, graph)
        for found in (identify(graph, query, method) for method in METHODS):
            if found.identifiable:
                result = audit(graph, query, str(found.formula), str(found.condition))
                assert (result.verdict, result.scope) == ("sound", "all domains")


def check_a_mutant(seed):
    """Audit a mutated formula, hold the answer against fresh models, and return the verdict."""
    rng = random.Random(seed)
    graph = random_graph(rng, rng.randint(3, 4))
    query = random_query(rng, graph)
    found = identify(graph, query, rng.choice(METHODS))
    if not found.identifiable:
        return None
    result = audit(graph, query, mutated(rng, found.formula, graph))
    for model in (random_model(rng, graph, zeros) for zeros in (0, 0.3, 0.5, 0.7)):
        if result.condition:
            assert not any(breaches([result], query, model)), (graph, query, result.formula)
        if result.verdict == "sound":
            evaluator = Evaluator(model)
            for at in settings(result.formula.free.union(query.terms), model.domains):
                cell = query.at({name: v for (name, primes), v in at.items() if not primes})
                assert evaluator.value(result.formula, at) in (None, model.effect(cell))
    return result.verdict


def test_verdicts_on_mutated_formulas_stand():
    assert {check_a_mutant(seed) for seed in range(20)} >= {"sound", "unsound"}


def test_a_failure_is_found_inside_a_large_graph():
    graph = "; ".join(f"X <- Z{i} -> Y" for i in range(3)) + "; X -> Y; "
    graph += "; ".join(f"A{i} -> A{i + 1}" for i in range(60)) + "; A60 -> Z0"
    formula = identify(graph, EFFECT).formula
    assert audit(graph, EFFECT, "Sum[Z0, Z1](P(Y | X, Z0, Z1) * P(Z0, Z1))").verdict == "unsound"
    result = audit(graph, EFFECT, formula, "adj(X; Z0, Z1)")
    assert result.verdict == "unsound"
    assert compare(result.condition, "adj(X; Z0, Z1, Z2)").relation == "equivalent"


def test_failures_are_found_among_many_covariates_and_values():
    names = [f"Z{i}" for i in range(30)]
    graph, rest = "X -> Y; " + "; ".join(f"X <- {z} -> Y" for z in names), ", ".join(names[1:])
    assert audit(graph, EFFECT, f"Sum[{rest}](P(Y | X, {rest}) * P({rest}))").verdict == "unsound"
    assert audit("backdoor", EFFECT, "P(Y | X)", domains={"X": 30, "Z": 50}).verdict == "unsound"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((EFFECT,), "not a function of the observations"),
        (("P(Y | Q)",), "the formula names Q"),
        (("P(Y)", "P(Q) > 0"), "the condition names Q"),
        ((3,), "must be text"),
        (("P(Y=7)", None, {"Y": 2}), "Y has no value 7"),
        (("P(Y)", None, {"Q": 2}), "domains names Q"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        audit("backdoor", EFFECT, *arguments)


@pytest.mark.parametrize(
    ("graph", "formula", "condition", "verdict"),
    [
        ("X -> Y; X <-> Y", "P(Y | X)", "P(X) = 1", "sound"),
        ("X -> Y; X <-> Y", "P(Y | X)", "adj(X; X')", "sound"),
        ("backdoor", "P(Y | X)", "P(X) > 0 and exists Z: P(Z) = 1", "sound"),
        ("backdoor", "P(Y | X)", "P(X) > 0 and P(Z=0) = 1", "sound"),
        # Everyone has one level, which need not be the one asked about.
        ("X -> Y; X <-> Y", "P(Y | X)", "exists X: P(X) = 1", "unsound"),
        # A constant that the treatment can move.
        ("X -> Z -> Y", "P(Y | Z=0)", "P(Z=0) = 1", "unsound"),
    ],
)
def test_a_formula_that_needs_its_condition(graph, formula, condition, verdict):
    result = audit(graph, EFFECT, formula, condition)
    scope = "all domains" if verdict == "sound" else None
    assert (result.verdict, result.scope, result.condition) == (verdict, scope, None)


def test_a_domain_of_one_value_is_a_constant():
    result = audit("X -> Y; X <-> Y", EFFECT, "P(Y | X)", domains={"X": 1})
    assert (result.verdict, result.scope) == ("sound", {"X": 1})
