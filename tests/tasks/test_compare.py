import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import islice

import pytest
from click.testing import CliRunner

from posverify import Graph, InputError, Model, compare, identify, replay
from posverify.cli.main import posverify
from posverify.deadline import OutOfTime
from posverify.language.evaluate import Evaluator, holds, settings
from posverify.language.parser import parse_condition
from posverify.language.walk import variables_of
from posverify.smt.answers import Witness
from posverify.smt.normal import normal_form
from posverify.smt.search import Search
from tests.smt.random_conditions import all_supports

FIG_2A = "Z1 -> X -> Y; Z1 -> Z2 -> Y"
NAPKIN = (
    "exists R: Sum[W](P(Y, X | R, W) * P(W)) / Sum[W](P(X | R, W) * P(W)) >= 0",
    "exists R: adj(R; W) and P(X, R) > 0",
)


@pytest.fixture
def cases(shared):
    return list(map(json.loads, (shared / "cases/comparisons.jsonl").read_text().splitlines()))


def test_known_relations_hold_for_all_domains(cases):
    for case in cases:
        result = compare(case["first"], case["second"], case["graph"]).to_dict()
        assert (result["relation"], result["scope"]) == (case["relation"], "all domains")
        for key, true, false in (
            ("first_only", "first", "second"),
            ("second_only", "second", "first"),
        ):
            if result[key]:
                witness = Witness.from_dict(result[key])
                assert len(witness.distribution.cells) <= 3
                assert holds(parse_condition(case[true]), witness.distribution, witness.values)
                assert not holds(parse_condition(case[false]), witness.distribution, witness.values)


@pytest.mark.parametrize("encoding", ["first-order", "support", "probability"])
def test_the_encodings_agree_on_binary_variables(cases, encoding):
    for case in cases:
        names = variables_of(*(parse_condition(case[key]) for key in ("first", "second")))
        domains = dict.fromkeys(names, 2)
        result = compare(case["first"], case["second"], case["graph"], domains, encoding=encoding)
        assert (result.relation, result.scope) == (case["binary"], domains)


def test_a_witness_in_a_graph_comes_from_its_model():
    data = compare("adj(X; Z1)", "adj(X; Z2)", FIG_2A).to_dict()["second_only"]
    model = Model.from_dict(data["model"], {n: tuple(v) for n, v in data["domains"].items()})
    assert model.misfit(Graph.parse(FIG_2A)) is None
    assert [model.probability(cell["at"]) for cell in data["cells"]] == [Fraction(1, 2)] * 2


def test_thresholds():
    result = compare("forall Z: P(Z) = 0 or P(X | Z) >= 0.05", "adj(X; Z)")
    assert (result.relation, result.scope) == ("stronger", "all domains")
    assert compare("P(X, Z) >= 0.1", "P(X | Z) >= 0.05").scope == "all domains"


def test_a_bounded_result_says_so():
    result = compare(*NAPKIN, encoding="support")
    assert (result.relation, result.scope) == ("equivalent", dict.fromkeys("RWXY", 4))
    assert "no proof was found for other sizes" in str(result)


@pytest.mark.parametrize(
    ("first", "second", "notes"),
    [
        ("P(X) >= 0", "P(X) > 0", ["the first condition is always true"]),
        ("P(X) > 0", "P(X | Z) > 0 and P(X) = 0", ["the second condition is never true"]),
        ("exists X: P(X) > 0", "true", ["both conditions are always true"]),
        (*NAPKIN, []),
    ],
)
def test_notes(first, second, notes):
    assert compare(first, second).to_dict()["notes"] == notes


def test_no_time_gives_unknown():
    result = compare(*NAPKIN, timeout=0)
    assert (result.relation, result.scope, result.status) == ("unknown", None, 3)
    assert "time limit" in result.reason
    with pytest.raises(InputError, match="no certificate"):
        result.certificate()


def test_threads_give_the_same_answers():
    questions = [NAPKIN, ("adj(X; Z1)", "adj(X; Z2)", FIG_2A), ("P(X | Z) >= 0.05", "P(X) > 0")]
    expected = [compare(*question).to_dict() for question in questions]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda q: compare(*q).to_dict(), questions * 3)) == expected * 3


def test_output_does_not_depend_on_hashing():
    command = [sys.executable, "-m", "posverify", "compare", "--json", "--graph", "napkin"]
    command += ["adj(X; W, R) or P(Y | X, R) >= 0.3", NAPKIN[0]]
    runs = [
        subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert json.loads(runs[0].stdout)["relation"] == "incomparable"
    assert runs[0].stdout == runs[1].stdout


def test_names_stay_text_in_proofs():
    pytest.importorskip("cvc5")
    event = '"a) ;|"="x\n(assert false)", "é"'
    certificate = compare(f"P({event}) > 0", 'P("é") > 0').certificate("one\n(assert false)")
    assert "\n(assert false)" not in certificate.proof_text("forward")
    assert replay(certificate).valid


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"first": "P(X) >"}, "syntax error in the first condition"),
        ({"second": 3}, "second condition must be text"),
        ({"graph": "X -> Y"}, "first condition names Z"),
        ({"graph": "backdoor", "domains": {"Q": 2}}, "names Q"),
        ({"first": "P(X=c) > 0", "domains": {"X": 2}}, "X has no value c"),
        ({"encoding": "bits"}, "encoding must be one of"),
        ({"timeout": -1}, "timeout"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(**{"first": "adj(X; Z)", "second": "P(X) > 0", **arguments})


def test_the_command(tmp_path):
    path = tmp_path / "d1.json"
    arguments = ["compare", "adj(X; Z1)", "adj(X; Z2)", "--graph", FIG_2A, "--certificate", path]
    run = CliRunner().invoke(posverify, list(map(str, arguments)))
    assert run.exit_code == 1
    assert run.output.startswith("stronger")
    assert sorted(p.name for p in tmp_path.iterdir()) == ["d1.forward.smt2", "d1.json"]
    assert CliRunner().invoke(posverify, ["compare", *NAPKIN]).exit_code == 0


def test_a_relation_at_some_sizes_holds_at_those_sizes():
    first, second = "forall X: P(X) = 1/7", "forall X: P(X) = 1/2"
    for sides, relation in (((first, second), "stronger"), ((second, first), "weaker")):
        result = compare(*sides)
        assert (result.relation, result.scope) == (relation, {"X": 2})
        assert compare(*sides, domains=result.scope).relation == relation
    # Its only witness has one value, a size at which the other direction was not decided.
    assert compare(first, "forall X: P(X) = 1").relation == "unknown"


@pytest.mark.parametrize("operator", ["=", "!=", "<", "<=", ">", ">="])
@pytest.mark.parametrize("event", ["X", "X, Y=1 | Z", "X | X', Z", "X, X'"])
def test_a_probability_against_one_is_a_matter_of_support(event, operator):
    condition = parse_condition(f"P({event}) {operator} 1")
    reduced = normal_form(condition)
    for source in islice(all_supports(dict.fromkeys("XYZ", ("0", "1"))), 0, None, 4):
        evaluator = Evaluator(source)
        for values in settings(condition.free, source.domains):
            assert evaluator.holds(reduced, values) == evaluator.holds(condition, values)


def test_certainty_is_proved_for_all_domains():
    result = compare("P(X) = 1", "forall Z: P(X | Z) = 1 or P(Z) = 0", "X <-> Z")
    assert (result.relation, result.scope) == ("equivalent", "all domains")


def test_exponentially_many_cliques_are_refused():
    edges = [(f"V{i}", f"V{j}") for i in range(60) for j in range(i) if i // 3 != j // 3]
    with pytest.raises(InputError, match="maximal cliques"):
        compare("P(V0, V1) > 0", "P(V0) > 0", Graph((), edges))


def test_a_small_witness_is_kept_when_the_other_direction_takes_all_the_time(monkeypatch):
    def exhaust(search):
        search.deadline._end = 0
        raise OutOfTime

    monkeypatch.setattr(Search, "match_parts", lambda *_, **__: None)
    monkeypatch.setattr(Search, "try_first_order", exhaust)
    result = compare("P(X, Z) > 0", "P(X) > 0")
    assert (result.relation, result.scope) == ("stronger", {"X": 2, "Z": 2})


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [
        ("abs(Z - 1) < 1 and not Z == 1", "0 < Z < 1 or 1 < Z < 2", "equivalent"),
        ("-Z / 2 > 1", "Z < -2", "equivalent"),
        ("(Z > 1) + (Z > 2) == 2", "Z > 2", "equivalent"),
        ("(Z > 1) + (Z > 2) >= 1", "Z > 2", "weaker"),
    ],
)
def test_tests_in_brackets_are_compared_by_arithmetic(first, second, relation):
    result = compare(*(f"exists Z: [{test}] and P(Z) > 0" for test in (first, second)))
    assert (result.relation, result.scope) == (relation, "all domains")


def test_exact_thresholds_get_a_model_from_the_mechanisms_own_probabilities():
    first = "(forall C: P(A | C) = 0.5) and P(B=0 | C, A) = 0.7"
    witness = compare(first, "P(B | C, A) > 0.5", "A; B <-> C").first_only
    assert holds(first, witness.model, witness.values)


def test_a_witness_among_many_variables_varies_only_a_few():
    graph = "X -> M -> Y; X <-> Y; A -> B -> C -> D -> E -> F -> X; A -> G -> Y; A <-> C"
    sides = (identify(graph, "P(Y | do(X))", method).condition for method in ("auto", "identify+"))
    result = compare(*sides, graph)
    assert result.found.complete and (result.first_only or result.second_only)
