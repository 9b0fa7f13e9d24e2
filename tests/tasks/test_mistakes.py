"""What a newcomer does wrong, and what a shell does to the command."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import posverify
from posverify import InputError, Model, check, identify, parse_condition, parse_formula, to_math
from posverify.cli import main

CELL = "P(Y=1 | do(X=1))"
FULL = {"Z": [0, 0, 0, 0, 1, 1, 1, 1], "X": [0, 0, 1, 1] * 2, "Y": [0, 1] * 4}
COIN = Model.from_equations("X = U", {"U": 0.5})


def run(*arguments):
    return CliRunner().invoke(main.posverify, list(map(str, arguments)))


def process(*arguments, **options):
    command = [sys.executable, "-m", "posverify", *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize(("graph", "code"), [("napkin", 0), ("bow", 1)])
def test_a_closed_pipe_keeps_the_verdicts_exit_code(graph, code):
    reader, writer = os.pipe()
    os.close(reader)
    done = process("identify", graph, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_an_error_and_no_verdict():
    with open("/dev/full", "w") as full:
        done = process("identify", "napkin", stdout=full)
    assert done.returncode == 2
    assert done.stderr.startswith(b"error: cannot write the output")


def test_redirected_output_keeps_its_signs():
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "∃R" in process("identify", "napkin", stdout=subprocess.PIPE, env=narrow).stdout.decode()


def test_a_crash_does_not_exit_with_a_verdicts_code():
    script = "from posverify.cli import main; main.posverify = lambda: 1 / 0; main.main()"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 70


def test_a_derivation_is_not_saved_over_its_graph(tmp_path):
    (path := tmp_path / "g.dagitty").write_text("X -> Y")
    done = run("identify", path, CELL, "--method", "do-calculus", "--save-derivation", path)
    assert (done.exit_code, path.read_text()) == (2, "X -> Y")


@pytest.mark.parametrize(
    "arguments",
    [
        ("identify", "bow", "--method", "do-calculus", "--save-derivation"),
        ("counterexample", "backdoor", "--given", "adj(X; Z)", "--certificate"),
    ],
)
def test_a_file_that_was_not_written_is_mentioned(arguments, tmp_path):
    assert "was not written" in run(*arguments, tmp_path / "out").stderr


def test_a_table_in_place_of_the_query(tmp_path):
    (path := tmp_path / "t.csv").write_text("X,Y,Z\n")
    assert f"--data {path}" in run("check", "backdoor", path).stderr


@pytest.mark.parametrize("graph", ["backdoor", "frontdoor", "napkin"])
def test_what_the_terminal_shows_can_be_pasted_back(graph):
    found = identify(graph)
    assert parse_formula(to_math(found.formula)) == found.formula
    assert parse_condition(to_math(found.condition)) == found.condition


def test_printers_take_text():
    assert parse_formula(to_math("1 - Sum[Z](P(X, Z))")) == parse_formula("1 - Sum[Z](P(X, Z))")
    assert posverify.to_latex("P(X) >= 0") == r"P(X) \geq 0"


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("P(Y | do(my drug))", "double quotes"),
        ("P(Y | do(X='a'))", "double quotes"),
        ("P(Y | do(“X”))", "double quotes"),
        ("E[Y | do(X)]", r"expected P\(Y \| do\(X\)\)"),
    ],
)
def test_a_mistyped_query_is_told_the_way(query, hint):
    with pytest.raises(InputError, match=hint):
        identify("backdoor", query)


@pytest.mark.parametrize(
    "call",
    [
        lambda: posverify.evaluate("P(X=0)", FULL),
        lambda: posverify.holds("P(X) > 0", COIN, ["X"]),
        lambda: posverify.to_latex(None),
        lambda: posverify.Graph("X -> Y"),
        lambda: posverify.Graph.read(None),
        lambda: posverify.Query(CELL),
        lambda: identify("backdoor", method=np.array([1, 2])),
        lambda: Model.from_equations("X = U", ["U"]),
        lambda: Model.from_equations({1: "0"}),
        lambda: Model.from_dict({"mechanisms": {}}, None),
        lambda: COIN.intervene("X=1"),
        lambda: COIN.probability(None),
        lambda: COIN.distribution(3),
        lambda: COIN.sample(3, seed=[1]),
        lambda: check("backdoor", CELL, FULL, progress=True),
        lambda: check("backdoor", CELL, FULL, keep_stray="no"),
        lambda: check("backdoor", CELL, FULL, seed=np.array([1, 2])),
        lambda: check("backdoor", CELL, FULL).write_flags(None),
        lambda: check("backdoor", CELL, FULL).write_violations(3),
    ],
)
def test_a_wrong_type_is_bad_input(call):
    with pytest.raises(InputError, match=r"must be|there is no method"):
        call()


def test_numpys_numbers_are_numbers():
    options = {"bootstrap": np.int64(100), "seed": np.int64(1), "timeout": np.float32(30)}
    assert check("backdoor", CELL, FULL, **options).effects[0].interval.resamples == 100


def test_two_spellings_of_an_undeclared_level_are_not_two_levels():
    with pytest.raises(InputError, match="both Crew and crew"):
        check("backdoor", "P(Y | do(X=Crew))", impossible="X=crew, Z=child")


def test_a_continuous_mediator_says_why_it_is_asked_for():
    data = {"Z": [0, 0, 1] * 40, "X": [0, 1, 0] * 40, "Y": [0, 1] * 60, "M": list(range(120))}
    graph = "Z -> X -> M -> Y; Z -> Y"
    assert "(M); for an exact verdict, cut" in check(graph, CELL, data).effects[0].reason
    assert check(f"{graph}; M [latent]", CELL, data).effects[0].verdict == "not identifiable"


def test_an_unseen_value_is_shown_the_seen_ones_and_the_way_on():
    data = {"X": ["never", "current, heavy"], "Y": [0, 1]}
    with pytest.raises(InputError, match=r'are "current, heavy", never\. .*--domain'):
        check("X -> Y", "P(Y | do(X=former))", data)


def test_an_outcome_does_not_read_as_a_given_value():
    data = FULL | {"Y": ["a", "b"] * 4}
    assert "do(X=1), given Z=0: Y=a" in str(check("backdoor", "P(Y | do(X=1), Z=0)", data))


def test_the_front_doors_words_are_enough():
    found = identify("frontdoor")
    assert "It is enough that the chosen treatment occurs" in str(found)
    words = "P(X) > 0 and (forall Z: P(X, Z) = 0 or adj(Z; X'))"
    assert posverify.compare(words, found.condition).relation in ("stronger", "equivalent")


def test_many_unchecked_certificates_give_their_reason_once():
    pair = posverify.counterexample("bow").certificate
    text = str(posverify.replay(*[pair] * 30, timeout=0))
    assert text.splitlines()[2:] == ["  30  not checked: the time limit of 0 s was reached"]


def test_the_version():
    assert posverify.__version__ in run("--version").output


@pytest.mark.parametrize(
    "text", ['X=3,Z=">=65","a,b=c"', 'X=3; Z=>=65,"a,b=c"', '"X"=3, "Z"=>=65,"a,b=c"']
)
def test_domains_that_are_run_together_are_not_one_variables_values(text):
    domains = json.loads(run("check", "backdoor", "--domains", text, "--json").stdout)["domains"]
    assert (domains["X"], domains["Z"]) == (["0", "1", "2"], [">=65", "a,b=c"])


def test_arguments_may_be_named_as_in_python():
    assert run("identify", "backdoor", "--query", "P(Z | do(X))").output.startswith("P(Z | do(X))")
    assert run("audit", "napkin", CELL, "--formula", "P(Y | X)").output.startswith("unsound")
    assert "give the query once" in run("identify", "backdoor", CELL, "--query", CELL).stderr
    assert "Missing argument" in run("audit", "napkin", CELL).stderr


@pytest.mark.parametrize(
    ("textbook", "plain"),
    [
        ("0 < P(X | Z) < 1", "P(X | Z) > 0 and P(X | Z) < 1"),
        ("not 1/20 ≤ P(X) or 0 = P(Z)", "not P(X) >= 0.05 or P(Z) = 0"),
        ("0.9 >= (P(X) * P(Z))", "P(X) * P(Z) <= 0.9"),
    ],
)
def test_a_number_may_come_first(textbook, plain):
    assert parse_condition(textbook) == parse_condition(plain)


def test_check_matches_names_across_case_everywhere():
    result = check("backdoor", "P(y=1 | do(x=1))", FULL, adjust="z")
    assert (str(result.query), result.effects[0].estimate) == (CELL, 0.5)
    planned = check("backdoor", CELL, domains={"z": 3}, impossible="x=1, z=2")
    assert planned.effects[0].verdict == "not identifiable"
    with pytest.raises(InputError, match="names aB"):
        check("AB -> Y; ab -> Y", "P(Y | do(aB))", domains={})


def test_a_refuted_formula_is_called_wrong():
    with pytest.raises(InputError, match=r"refuted. On a model"):
        check("backdoor", CELL, FULL, formula="P(Y | X)")


def test_a_table_in_place_of_the_graph(tmp_path):
    (path := tmp_path / "t.csv").write_text("X,Y,Z\n<1,0,0\n")
    assert "a table goes in --data" in run("check", path).stderr


def test_impossible_values_with_no_comma():
    with pytest.raises(InputError, match="put a comma between"):
        check("backdoor", CELL, impossible="X=1 and Z=1")
