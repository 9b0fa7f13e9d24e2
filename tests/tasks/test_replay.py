import json
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner

from posverify import Graph, InputError, Model, compare, replay
from posverify.claims import proof
from posverify.claims.proof import Obligation
from posverify.cli.main import posverify
from posverify.language.parser import parse_condition
from posverify.language.query import Query
from posverify.models.pair import Pair
from posverify.smt.answers import Proof

PAPER = Path(__file__).resolve().parents[2] / "proofs/paper"
D1 = "several-formulas/d-1-z1-asks-for-more-than-z2"
needs_cvc5 = pytest.mark.skipif(not proof.has_cvc5(), reason="needs the extra cvc5")


@pytest.fixture
def pair():
    equations = "X = U1; Z = X and U2; Y = Z and (not U1) and U3"
    models = [Model.from_equations(equations, {"U1": 0.5, "U2": 0.5, "U3": p}) for p in (0.2, 0.8)]
    query, effects = Query.parse("P(X=0, Y=1 | do(Z=1))"), (Fraction(1, 10), Fraction(2, 5))
    return Pair(Graph.parse("frontdoor"), query, tuple(models), effects)


def test_every_form_of_a_pair(pair, tmp_path):
    data = pair.to_dict()
    (tmp_path / "plain.json").write_text(json.dumps(data))
    (tmp_path / "windows.json").write_text(json.dumps(data), encoding="utf-16")
    found = {"verdict": "found", "certificate": data}
    checked = {"effects": [{"certificate": None}, {"certificate": data}], "contrasts": []}
    result = replay(pair, data, json.dumps(data), tmp_path / "plain.json", tmp_path, found, checked)
    assert (result.valid, result.reason, len(result.certificates)) == (True, None, 8)


def test_the_papers_pair(shared):
    assert replay(shared / "cases/example_5_1.json").valid


def test_a_pair_loads_no_solver_and_no_search(pair, tmp_path):
    (tmp_path / "pair.json").write_text(json.dumps(pair.to_dict()))
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules));"
        "from posverify.cli.main import main; main()"
    )
    command = [sys.executable, "-c", script, "replay", tmp_path / "pair.json"]
    words = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    parts = ("smt", "witness", "derive", "decide", "claims")
    banned = ("z3", "pysat", "cvc5", "numpy", *(f"posverify.{part}" for part in parts))
    assert "posverify.models.pair" in words
    assert [word for word in words if word.startswith(banned)] == []


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"1/10"', '"1/9"', "the effect in model 1 is not 1/9"),
        ("; X <-> Y", "", "share no hidden cause"),
        ('"U2": ["1/2", "1/2"]', '"U2": ["1/4", "3/4"]', "disagree on the observations"),
    ],
)
def test_a_changed_pair_is_invalid(pair, old, new, reason):
    result = replay(json.dumps(pair.to_dict()).replace(old, new, 1))
    assert (result.valid, result.status) == (False, 1)
    assert reason in result.reason


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"1/5"', '"2/5"', "no distribution"),
        ('"models"', '"modles"', 'no "models"'),
        ('"format": "posverify-pair/1",', "", 'no "format"'),
        ("pair/1", "pair/9", "posverify-pair/9"),
        ("]}", "]", "damaged JSON"),
        ('"graph"', '"graph": "X", "graph"', 'key "graph" twice'),
    ],
)
def test_damage_is_named(pair, old, new, message):
    with pytest.raises(InputError, match=message):
        replay(json.dumps(pair.to_dict()).replace(old, new, 1))


@pytest.mark.parametrize(
    "sources",
    [(), (3,), ("",), ("[]",), ("[" * 10**5,), (Path("absent.json"),), ({"certificate": None},)],
    ids=["none", "number", "empty", "list", "deep", "absent", "null"],
)
def test_nothing_to_check_is_never_valid(sources):
    with pytest.raises(InputError):
        replay(*sources)


def changed(tmp_path, stem, ending, old, new):
    """A copy of one of the paper's certificates, with a change in one of its files."""
    for path in PAPER.glob(f"{stem}.*"):
        shutil.copy(path, tmp_path)
    path = tmp_path / f"{Path(stem).name}{ending}"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    return tmp_path / f"{Path(stem).name}.json", path


@needs_cvc5
@pytest.mark.parametrize(
    ("stem", "old", "new", "reason"),
    [
        (D1, '"stronger"', '"equivalent"', "backward proof is missing"),
        (D1, '"stronger"', '"incomparable"', "first_only fails: it is missing"),
        (D1, "Z1 -> Z2; ", "Z1 -> Z2; Z2 -> X; ", "of another claim"),
        (D1, '>= 0", "second"', '> 0", "second"', "of another claim"),
        (D1, '"1/2", "1/2"', '"1/4", "3/4"', "does not produce its cells"),
        ("several-formulas/d-1-needs-its-graph", '>= 0", "second"', '< 0", "second"', "not meet"),
        ("q-decomposition/example-5-1-q-x-y-in-m1", '"4/5", "1/5"', '"1/5", "4/5"', "not 1/10"),
        ("q-decomposition/fig-5-anchors-of-h2", "V3 <-> V5", "V3 <-> V6", "the result is"),
        ("backdoor/c-1-printed-derivation-is-valid", "Z -> Y", "Z -> Y; X <-> Y", "is invalid"),
        ("theorems/lemma-4-1-rule-1", '"count": 30', '"count": 3', "scope"),
        ("signs/prop-6-1-a-sum-is-zero", '"Z": 3', '"Z": 9', "scope"),
    ],
)
def test_a_changed_claim_is_invalid(tmp_path, stem, old, new, reason):
    result = replay(changed(tmp_path, stem, ".json", old, new)[0])
    assert result.status == 1
    assert reason in result.reason


@needs_cvc5
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(check-sat)", "(assert false)(check-sat)"),
        ("(assert (and", "(assert (or"),
        ("(check-sat)", "; hidden\r(assert false)\n(check-sat)"),
        ("Z1 -> Z2; ", ""),
        ('; conclusion: "', '; conclusion: "false and '),
    ],
)
def test_a_changed_proof_is_invalid(tmp_path, old, new):
    certificate, script = changed(tmp_path, D1, ".forward.smt2", old, new)
    assert "does not encode the claim" in replay(script).reason
    assert replay(certificate).status == 1


@needs_cvc5
def test_comments_and_line_endings_do_not_matter(tmp_path):
    certificate, script = changed(
        tmp_path, D1, ".forward.smt2", "(check-sat)", "; ok\n(check-sat )"
    )
    script.write_bytes(script.read_bytes().replace(b"\n", b"\r\n"))
    assert replay(certificate, script).valid


@needs_cvc5
def test_cvc5_rejects_a_faithful_encoding_of_a_false_claim():
    sides = map(parse_condition, ("adj(X; Z)", "P(X, Z) > 0"))
    text = Obligation(*sides, None, Proof("first-order", {})).text("wrong")
    assert replay(text).reason == "cvc5 finds that its claim is false"


@needs_cvc5
@pytest.mark.parametrize("encoding", ["first-order", "support", "probability"])
def test_a_proof_at_some_sizes_is_not_one_for_all(encoding):
    domains = {"X": ["a", "b"], "Z": 2}
    result = compare(
        "P(X=a, Z) = 0 and P(X=b, Z) = 0", "P(Z) = 0", None, domains, encoding=encoding
    )
    data = result.certificate().to_dict()
    assert replay(json.dumps(data)).valid
    data["scope"], data["claim"]["domains"] = "all domains", {}
    assert "does not cover its scope" in replay(data).reason


def test_without_cvc5_a_proof_is_not_valid(monkeypatch):
    monkeypatch.setattr(proof, "has_cvc5", lambda: False)
    result = replay(PAPER / f"{D1}.json")
    assert (result.valid, result.status) == (False, 3)
    assert "pip install cvc5" in result.reason


def test_a_proof_must_lie_beside_its_certificate(tmp_path):
    with pytest.raises(InputError, match="beside the certificate"):
        replay(changed(tmp_path, D1, ".json", '"file": "', '"file": "../')[0])


def test_the_command(pair, tmp_path):
    (tmp_path / "pair.json").write_text(json.dumps(pair.to_dict()))
    run = CliRunner().invoke(posverify, ["replay", "--json", str(tmp_path)])
    assert (run.exit_code, json.loads(run.output)["valid"]) == (0, True)
    assert CliRunner().invoke(posverify, ["replay", "--timeout", "0", str(tmp_path)]).exit_code == 3
    assert CliRunner().invoke(posverify, ["replay", str(tmp_path / "absent")]).exit_code == 2


def test_a_lost_pair_is_not_excused_by_the_others(pair):
    whole = {"verdict": "not identifiable", "certificate": pair.to_dict()}
    lost = [{"verdict": "not identifiable", "certificate": None}, {"certificate": {}}, 3]
    for part in lost:
        with pytest.raises(InputError):
            replay({"effects": [whole, part]})
        with pytest.raises(InputError):
            replay([whole, part])
    with pytest.raises(InputError, match="must be a list"):
        replay({"effects": [whole], "contrasts": "lost"})


def test_the_condition_of_a_pair_is_about_the_observations(pair):
    stated = pair.to_dict()
    assert replay(stated | {"condition": "P(X) > 0"}).certificates[0].claim.endswith("P(X) > 0")
    # Only the first model meets this.
    with pytest.raises(InputError, match="cannot hold do"):
        replay(stated | {"condition": "P(X=0, Y=1 | do(Z=1)) < 0.2"})


def test_a_witness_must_have_the_sizes_of_the_scope():
    data = compare("P(X) > 0", "P(Z) > 0").certificate().to_dict()
    assert replay(data).certificates[0].claim == "compare: incomparable (all domains)"
    assert "not those of the scope" in replay(data | {"scope": {"X": 1}}).reason
    for scope in ({}, {"X": None}, {"X": 0}, None, 2):
        with pytest.raises(InputError, match="scope"):
            replay(data | {"scope": scope})


def test_a_misspelt_part_of_a_claim_is_not_skipped():
    data = compare("P(X) > 0", "P(Z) > 0").certificate().to_dict()
    data["claim"]["grahp"] = "X -> Z"
    with pytest.raises(InputError, match="unknown key grahp"):
        replay(data)


@pytest.mark.parametrize("source", [Path("a\0"), Model])
def test_odd_sources_are_named(source):
    with pytest.raises(InputError):
        replay(source)


def test_a_pair_whose_graph_has_a_node_with_no_domain(pair):
    with pytest.raises(InputError, match="gives no domain for Q"):
        replay(pair.to_dict() | {"graph": f"{pair.graph}; Q"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"graph": "X -> Y"}, "names Z, which is not in the graph"),
        ({"condition": "P(K=0) > 0"}, "the condition names K"),
        ({"query": {"outcome": {"Y": "1"}, "do": {"Z": ":= K"}}}, "the rule for Z names K"),
        ({"query": {"outcome": {"Y": "1"}, "do": {"Z": ":= X + 5"}}}, "outside the domain"),
    ],
)
def test_the_parts_of_a_pair_must_belong_together(pair, change, message):
    with pytest.raises(InputError, match=message):
        replay(pair.to_dict() | change)


def test_a_pair_with_a_weight_that_has_no_value_is_invalid(pair):
    assert "malformed" in replay(pair.to_dict() | {"condition": "[X - 1] >= 0"}).reason
