import random
from itertools import combinations, pairwise, product

import pytest

from posverify import Derivation, Graph, InputError, compare, derivation, identify
from posverify.derive import rules
from posverify.derive.steps import InvalidStep, Step, check_step
from posverify.graphs.separation import Cut
from posverify.language.evaluate import Evaluator
from posverify.language.terms import Prob, Symbol
from tests.derive.random_cases import breaches, random_graph, random_model

#: Example 4.1, line by line.
FRONT_DOOR = [
    ("P(Y | do(X))", "Sum[Z](P(Z | do(X)) * P(Y | do(X), Z))"),
    ("P(Y | do(X), Z)", "P(Y | do(X, Z))"),
    ("P(Y | do(X, Z))", "P(Y | do(Z))"),
    ("P(Z | do(X))", "P(Z | X)"),
    ("P(Y | do(Z))", "Sum[X'](P(Y | do(Z), X') * P(X' | do(Z)))"),
    ("P(X' | do(Z))", "P(X')"),
    ("P(Y | do(Z), X')", "P(Y | X', Z)"),
]


def written(steps, query=None):
    return {"query": query or steps[0][0], "steps": [{"replace": a, "by": b} for a, b in steps]}


def through(*lines):
    return list(pairwise(lines))


def test_example_4_1_earns_the_papers_condition():
    result = derivation(written(FRONT_DOOR), "frontdoor")
    assert [step.rule[0] for step in result.steps] == list("p232p32")
    assert str(result.formula) == "Sum[Z](P(Z | X) * Sum[X'](P(Y | X', Z) * P(X')))"
    eq_3 = (
        "(P(X) > 0 or (forall Z, X': P(Y | X', Z) = 0 or P(X') = 0))"
        " and (forall Z: P(Z | X) = 0 or adj(Z; X))"
    )
    assert compare(result.condition, eq_3).relation == "equivalent"


def test_example_4_2_earns_the_papers_condition():
    steps = through(
        "P(Y | do(X))", "P(Y | do(W, R, X))", "P(Y | do(W, R), X)",
        "P(Y, X | do(W, R)) / P(X | do(W, R))",
    )  # fmt: skip
    for event in ("Y, X", "X"):
        steps += through(
            f"P({event} | do(W, R))",
            f"P({event} | do(R))",
            f"Sum[W](P({event} | do(R), W) * P(W | do(R)))",
        )
        steps += through(f"P({event} | do(R), W)", f"P({event} | R, W)")
    result = derivation(written([*steps, ("P(W | do(R))", "P(W)")]), "napkin")
    assert compare(result.condition, "exists R: adj(R; W) and P(X, R) > 0").relation == "equivalent"


@pytest.mark.parametrize(
    ("graph", "lines", "condition"),
    [
        # A needless observation costs its support condition, though the formula does not show it.
        (
            "X -> Y; Z",
            ["P(Y | do(X))", "P(Y | do(X), Z=1)", "P(Y | X, Z=1)", "P(Y | X)"],
            "P(X, Z=1) > 0",
        ),
        # The paper's printed rule 3 would give only P(W) > 0.
        ("Z -> W; Y", ["P(Y | do(Z), W)", "P(Y | W)"], "P(Z, W) > 0"),
    ],
)
def test_side_conditions_reach_the_result(graph, lines, condition):
    result = derivation(written(through(*lines)), graph)
    assert compare(result.condition, condition).relation == "equivalent"


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([("P(Y | do(X))", "P(Y | X)")], "step 1: rule 2 does not apply: Y <-> X is open"),
        ([("P(Y | do(X))", "P(Y)")], "rule 3 does not apply: Y <- Z <- X is open"),
        ([("P(Y | do(X))", "P(Y | do(X), Z)")], "rule 1 does not apply"),
        ([("P(Y | do(X))", "Sum[Z](P(Y | do(X), Z) * P(Z))")], "not one use of one rule"),
        ([("P(Y | do(X))", "Sum[Z](P(Y | do(X), Z))")], "not one use of one rule"),
        ([("P(Y | do(X))", "Sum[Z](P(Y | do(X)))")], "not one use of one rule"),
        ([("P(Y | do(X))", "Sum[Y](P(Y | do(X)))")], "not one use of one rule"),
        ([("P(Y | do(X))", "P(Y, Z | do(X)) / P(Z | do(X))")], "not one use of one rule"),
        ([("P(Y | do(X))", "P(Y | do(X), X')")], "names a variable twice"),
        ([("P(Z | do(X))", "P(Z | X')")], "not one use of one rule"),
        ([FRONT_DOOR[0], FRONT_DOOR[2]], "step 2: the line before it has no P(Y | do(X, Z))"),
        (FRONT_DOOR[:-1], "the last line still has P(Y | do(Z), X')"),
    ],
)
def test_an_invalid_derivation_names_its_fault(steps, reason):
    result = derivation(written(steps), "frontdoor")
    assert not result.valid and reason in result.reason
    assert result.formula is None and result.status == 1


def test_a_step_must_be_the_rule_that_it_names():
    steps = [{"rule": 3, "replace": "P(Z | do(X))", "by": "P(Z | X)"}]
    result = derivation({"graph": "frontdoor", "query": "P(Z | do(X))", "steps": steps})
    assert result.reason == "step 1: it has the form of rule 2, not of rule 3"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("query = ", "not valid TOML"),
        (3, "must be a table"),
        ({"query": "P(Y)"}, "has no steps"),
        ({"query": "P(Y)", "steps": [], "format": 2}, "only 1 is known"),
        ({"query": "P(Y)", "steps": []}, "names no graph"),
        ({"query": "P(Y)", "steps": [{"replace": "P(Y)", "to": "P(Y)"}]}, "unknown key to"),
        ({"query": "P(Y)", "steps": [{"replace": "1", "by": "1"}]}, "one probability"),
        ({"query": "P(Y)", "steps": [{"replace": "P(Y)", "by": "1", "rule": 4}]}, "the rules are"),
        (written([("P(Y)", "P(Y | Q)")]) | {"graph": "backdoor"}, "step 1 names Q"),
    ],
)
def test_a_damaged_derivation_is_bad_input(source, message):
    with pytest.raises(InputError, match=message):
        derivation(source)


def test_a_produced_derivation_survives_its_file(tmp_path):
    graph = Graph.parse('"é\\"x" -> Z -> Y; "é\\"x" <-> Y')
    found = identify(graph, 'P(Y | do("é\\"x"))', "do-calculus")
    assert Derivation.from_dict(found.derivation.to_dict()) == found.derivation
    (path := tmp_path / "steps.toml").write_text(found.derivation.to_toml(graph), "utf-8")
    again = derivation(path)
    assert (again.formula, again.condition) == (found.formula, found.condition)


def random_step(rng, graph, left):
    """Some step of the shape of a rule, which the graph may or may not grant."""
    unused = [Symbol(n) for n in graph.nodes if Symbol(n) not in left.terms]
    z = rng.choice([*left.given, *left.do, *unused] or [None])
    given, do = ([term for term in part if term != z] for part in (left.given, left.do))
    rng.choice([given, do, []]).append(z)
    return Step(left, Prob(left.event, given, do))


def lemma_4_1_fails():
    """Whether some accepted step's sides differ on a model that meets its support conditions."""
    for seed in range(90):
        rng = random.Random(seed)
        pairs = list(combinations(rng.sample("ABC", 3), 2))
        graph = Graph(rng.sample(pairs, rng.randint(1, 2)), rng.sample(pairs, seed % 3 // 2), "ABC")
        model = random_model(rng, graph, 0.6)
        evaluator = Evaluator(model)
        for _ in range(20):
            y, *rest = map(Symbol, rng.sample(graph.nodes, 3))
            cut = rng.randint(0, 2)
            step = random_step(rng, graph, Prob([y], rest[:cut], rest[cut:]))
            try:
                use = check_step(graph, step)
            except InvalidStep:
                continue
            for cell in product("01", repeat=len(graph.nodes)) if use else ():
                at = dict(zip(graph.nodes, cell, strict=True))
                if all(evaluator.value(need, at) for need in rules.support_conditions(use)):
                    left, right = (evaluator.value(side, at) for side in step[:2])
                    if left is None or left != right:
                        return True
    return False


def test_lemma_4_1_holds_on_models_with_zeros():
    assert not lemma_4_1_fails()


@pytest.mark.parametrize(
    ("rule", "faulty"),
    [
        ("1", lambda use: [Prob(use.w, do=use.x)]),
        ("1", lambda use: [Prob(use.z + use.w)]),
        ("2", lambda use: [Prob(use.w, do=use.x + use.z)]),
        ("2", lambda use: [Prob(use.z, do=use.x), Prob(use.w, do=use.x)]),
        ("3", lambda use: [Prob(use.w, do=use.x)]),
        ("3", lambda use: []),
    ],
)
def test_a_fault_in_a_support_condition_is_caught(monkeypatch, rule, faulty):
    right = rules.support_conditions
    monkeypatch.setattr(
        rules, "support_conditions", lambda u: (faulty if u.rule == rule else right)(u)
    )
    assert lemma_4_1_fails()


@pytest.mark.parametrize(
    ("rule", "faulty"),
    [
        ("1", lambda x, z: Cut(into=x | z, out_of=x)),
        ("2", lambda x, z: Cut(into=x | z, out_of=x)),
        ("3", lambda x, z: Cut(into=x | z, out_of=x)),
        ("3", lambda x, z: Cut(into=x, out_of=x | z)),
    ],
)
def test_a_fault_in_a_separation_is_caught(monkeypatch, rule, faulty):
    right = rules.surgery

    def surgery(graph, use):
        wrong = faulty(rules.names(use.x), rules.names(use.z))
        return wrong if use.rule == rule else right(graph, use)

    monkeypatch.setattr(rules, "surgery", surgery)
    assert lemma_4_1_fails()


def wandering(rng, graph):
    """A valid derivation that takes random steps until it happens to lose its last `do`."""
    y, x, *rest = map(Symbol, rng.sample(graph.nodes, rng.randint(2, 3)))
    lines = [Prob([y], rest, [x])]
    for _ in range(30):
        step = random_step(rng, graph, lines[-1])
        try:
            lines += [step.by] if check_step(graph, step) else []
        except InvalidStep:
            continue
        if not lines[-1].do and rng.random() < 0.4:
            return derivation(written(through(*map(str, lines))), graph)
    return None


def test_roundabout_derivations_earn_sufficient_conditions():
    held = 0
    for seed in range(150):
        rng = random.Random(seed)
        graph = random_graph(rng, 4)
        if result := wandering(rng, graph):
            found = list(breaches([result], result.query, random_model(rng, graph, 0.4)))
            assert not any(found), (graph, result.steps)
            held += len(found)
    assert held > 100
