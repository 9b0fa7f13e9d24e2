import json

import pytest
from click.testing import CliRunner

from posverify import InputError, prove, replay
from posverify.cli.main import posverify

HEAD = """
[conditions]
overlap = "adj(X; Z)"
loop = "not $loop"
[models.coin]
equations = "X = U; Z = X"
latents = { U = 0.1 }
[[claims]]
name = "it"
"""
IMPLIES = 'kind = "implies"\npremise = "$overlap"\nexpect = "proved"\n'


@pytest.mark.parametrize(
    ("claim", "found", "status"),
    [
        (IMPLIES + 'conclusion = "P(X) > 0"', "proved", 0),
        (IMPLIES + 'conclusion = "P(X, Z) > 0"', "refuted", 1),
        (
            'kind = "value"\nmodel = "coin"\nformula = "P(X)"\nat = { X = 1 }\nexpect = 0.1',
            "1/10",
            0,
        ),
        ('kind = "holds"\nmodel = "coin"\ncondition = "$overlap"\nexpect = true', "false", 1),
        (
            'kind = "holds"\nmodel = "coin"\ngraph = "X; Z"\ncondition = "false"\nexpect = false',
            "not a model of the graph",
            1,
        ),
        (
            'kind = "instances"\ngraph = "X -> Y; X <-> Y"\nexpect = "holds"\n'
            'then = "P(Y | X) - P(Y | do(X)) = 0"',
            "fails",
            1,
        ),
        (
            'kind = "instances"\ngraph = "X; Y"\ngiven = "false"\nthen = "false"\nexpect = "holds"',
            "vacuous",
            1,
        ),
        ('first = "forall X: P(X) < 0.001"\nsecond = "false"\nexpect = "equivalent"', "unknown", 3),
    ],
)
def test_results(tmp_path, claim, found, status):
    result = prove(HEAD + claim, output=tmp_path)
    (entry,) = result.to_dict()["claims"]
    assert (entry["name"], entry["found"], result.status) == ("it", found, status)
    assert found in str(result)
    if found == "unknown":
        assert entry["path"] is None
    else:
        assert replay(result.claims[0].path).status != 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2", "format 2"),
        ("claims = []", "no claims"),
        ("claims = [1]", "claim 1 must be"),
        ("claim = 1", "unknown key claim"),
        ("a = = 1", "not valid TOML"),
        (HEAD + 'kind = "proof"', "no kind of claim"),
        (HEAD + IMPLIES, 'no "conclusion"'),
        (HEAD + IMPLIES + 'conclusion = "true"\ngrpah = "X"', "unknown key grpah"),
        (HEAD + IMPLIES + 'conclusion = "$loop"', "in terms of itself"),
        (HEAD + IMPLIES + 'conclusion = "$nothing"', "not defined"),
        (HEAD + IMPLIES + "conclusion = 3", "must be text"),
        (HEAD + IMPLIES + 'conclusion = "true"\ngraph = "X -> Y"', "claim 'it'.*names Z"),
        (HEAD + IMPLIES + 'conclusion = "true"\n[[claims]]\nname = "it"', "two claims"),
        (
            HEAD + IMPLIES + 'conclusion = { graph = "X -> Y; X <-> Y", query = "P(Y | do(X))" }',
            "not identifiable",
        ),
        (HEAD + 'expect = "same"', "expect must be one of"),
        (HEAD + 'kind = "value"\nmodel = "coins"\nexpect = 1', "Did you mean coin"),
        (
            HEAD + 'kind = "pair"\nmodels = ["coin", "coin"]\nexpect = "not shown"\n'
            'graph = "X -> Z; W"\nquery = "P(Z=1 | do(X=1))"',
            "only one of a model and the graph has W",
        ),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_files(text, message):
    with pytest.raises(InputError, match=message):
        prove(text)


def test_names_cannot_leave_the_folder_or_collide(tmp_path):
    claim = '[[claims]]\nname = "{}"\nfirst = "P(X) = 0"\nsecond = "P(X) > 0"\nexpect = "weaker"\n'
    text = "".join(map(claim.format, ["../a", "A", "a!", "…"]))
    paths = [claim.path for claim in prove(text, text, output=tmp_path).claims]
    assert len(set(paths)) == 8
    assert {path.parent.parent for path in paths} == {tmp_path}


def test_the_command(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        HEAD + IMPLIES + 'conclusion = "P(X) > 0"', encoding="utf-8-sig", newline="\r\n"
    )
    run = CliRunner().invoke(posverify, ["prove", str(path), "--json"])
    assert (run.exit_code, json.loads(run.output)["claims"][0]["scope"]) == (0, "all domains")
    assert CliRunner().invoke(posverify, ["prove", str(path), "--timeout", "0"]).exit_code == 3
    assert CliRunner().invoke(posverify, ["prove", str(tmp_path / "absent.toml")]).exit_code == 2
