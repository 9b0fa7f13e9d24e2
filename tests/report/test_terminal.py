import itertools
import random
import subprocess
import sys

import pytest

import posverify
from posverify.data.bif import parse_bif
from tests.report.pages import BACKDOOR, EXAMPLES, on_counts, page_of, study, text_of

TRIAL = "Z -> X -> Y; X <-> Y"


def rows(result):
    return [" ".join(line.split()) for line in str(result).splitlines()]


@pytest.mark.parametrize("name", ["study", "cohort"])
def test_the_example_data_come_from_their_script(name, tmp_path):
    subprocess.run([sys.executable, EXAMPLES / f"make_{name}.py", tmp_path / "a.csv"], check=True)
    assert (tmp_path / "a.csv").read_text() == (EXAMPLES / f"{name}.csv").read_text()


def test_a_treatment_with_no_effect_needs_no_level():
    counts = dict.fromkeys(itertools.product("01", repeat=3), 10)
    shown = str(on_counts("Z -> X; Z -> Y", "P(Y | do(X), Z)", "ZXY", counts))
    assert "so no level of it need occur" in shown


def test_a_networks_method_is_named_once():
    network = parse_bif(
        "variable X { type discrete [2] {a, b}; } variable Y { type discrete [2] {a, b}; }"
        "probability (X) { table .5, .5; } probability (Y | X) { (a) .1, .9; (b) .5, .5; }"
    )
    assert "the g-formula\n" in str(posverify.check(network, "P(Y | do(X))"))


def test_a_derivation_shows_its_steps():
    steps = posverify.identify("backdoor", method="do-calculus").derivation
    shown = str(posverify.derivation(steps, "backdoor"))
    assert shown.startswith("valid: ")
    assert "Y ⊥ X | Z in the graph without the edges out of X" in shown
    assert str(posverify.derivation(steps, "Z -> X -> Y; X <-> Y")).startswith("invalid: ")


def test_of_many_certificates_only_the_invalid_are_listed():
    proof = posverify.identify("backdoor").proof()
    assert str(posverify.replay(*[proof] * 2)).count(" valid") == 2
    assert str(posverify.replay(*[proof] * 21)) == "valid: all 21 certificates show their claims"
    forged = proof | {"graph": posverify.identify("bow").proof()["graph"]}
    verdict, grid, counts = str(posverify.replay(*[proof] * 21, forged)).split("\n\n")
    assert verdict.startswith("invalid: ")
    assert (len(grid.splitlines()), counts.split()) == (3, ["21", "valid"])


def test_the_example_has_both_verdicts():
    verdicts = [effect.verdict for effect in study().leading]
    assert verdicts == ["identified", "identified", "not identifiable"]


def test_long_names_fold_within_the_width():
    x = "treatment_received_in_the_first_year_of_follow_up"
    levels = ["usual care, as the clinic saw fit", "the new drug, twice a day"]
    counts = dict.fromkeys(itertools.product("ab", [*levels, "none"], "01"), 3)
    del counts["a", "none", "0"], counts["a", "none", "1"]
    graph, query = f"Z -> {x} -> Y; Z -> Y", f"P(Y | do({x}))"
    result = on_counts(graph, query, ["Z", x, "Y"], counts, bootstrap=100)
    assert max(map(len, str(result).splitlines())) <= 100
    assert "resamples lost positivity" in str(result)


def test_yes_is_shown_and_no_is_the_reference_whatever_their_order():
    counts = dict.fromkeys(itertools.product("ab", ["yes", "no"], ["yes", "no"]), 10)
    counts["a", "yes", "yes"] = counts["b", "yes", "yes"] = 30
    domains = {"X": ["yes", "no"], "Y": ["yes", "no"]}
    shown = rows(on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", counts, domains=domains))
    assert any(row.startswith("do(X=yes) identified 0.750000 0.6") for row in shown)
    assert any(row.startswith("X=yes vs no identified 0.250000") for row in shown)


def test_open_rows_outlast_the_cut():
    counts = {(z, f"x{x:02}", y): 5 for z in "ab" for x in range(50) for y in "01"}
    del counts["a", "x49", "0"], counts["a", "x49", "1"]
    shown = rows(on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", counts))
    assert any(row.startswith("do(X=x49) ") for row in shown)
    assert "… and 10 more, which --json lists." in shown


def test_no_data_gives_no_numbers():
    result = posverify.check(BACKDOOR, "P(Y | do(X))", impossible="X=1, Z=0")
    assert "do(X=1) not identifiable" in rows(result)
    assert "bounds" not in str(result)


def test_the_condition_that_is_shown_is_in_the_json():
    result = study()
    assert "needs adj(dose; age, kidney)" in rows(result)
    assert {e["condition"] for e in result.to_dict()["effects"]} == {"adj(dose; age, kidney)"}


def test_every_question_that_is_offered_instead_is_identified():
    offered = [row.removeprefix("instead ") for row in rows(study()) if row.startswith("instead ")]
    assert any(":=" in query for query in offered)
    for query in offered:
        assert {effect.verdict for effect in study(query=query).effects} == {"identified"}
    assert "recruit 3 more cells would identify it:" in rows(study())


def test_strata_that_chance_left_empty_are_no_violations():
    rng = random.Random(0)
    data = {name: rng.choices("012", k=150) for name in "ABCD"}
    data |= {name: rng.choices("01", k=150) for name in "XY"}
    shown = str(posverify.check("{A B C D} -> {X Y}; X -> Y", "P(Y | do(X))", data, learner=False))
    assert shown.startswith("No group lacks a needed level of X. The data are only sparse")
    assert not any(word in shown for word in ("violations", "instead", "recruit"))


def test_a_trial_shows_sharp_bounds_and_compliers_and_claims_nothing_of_groups():
    counts = {"000": 158, "001": 14, "100": 52, "101": 12, "110": 23, "111": 78}
    result = on_counts(TRIAL, "P(Y | do(X))", "ZXY", counts, monotone=["Z -> X"])
    assert rows(result)[0].startswith("P(Y | do(X)): identified at 1")
    assert "X=1 vs 0, in compliers (61.2%) identified 0.758117" in " ".join(rows(result))
    assert "They are sharp" in str(result)
    assert "sharp bounds" in text_of(page_of(result))


def test_evidence_against_the_graph_leads_and_reaches_the_report():
    counts = {"000": 500, "001": 14, "010": 5, "011": 5, "100": 12, "101": 520, "111": 8}
    result = on_counts(TRIAL, "P(Y | do(X))", "ZXY", counts)
    assert rows(result)[1].startswith("The data break a constraint of the graph")
    assert "P(X=0, Y=0 | Z=0) + P(X=0, Y=1 | Z=1) <= 1. Chance" in text_of(page_of(result))


def test_what_two_levels_share_is_said_once():
    counts = dict.fromkeys(itertools.product("01", repeat=3), 10)
    shown = rows(on_counts("{X C} -> Y", "P(Y | do(X, C=0))", "XCY", counts))
    assert any(row.startswith("X=1 vs 0, with C=0 identified 0.000000") for row in shown)


def test_a_long_regime_is_spelled_once():
    names = [f"treatment_at_visit_{n}" for n in range(4)]
    counts = dict.fromkeys(itertools.product(*["01"] * 4, range(8)), 5)
    always, never = (", ".join(f"{name}={level}" for name in names) for level in "10")
    graph, query = f"{{{' '.join(names)}}} -> Y", f"P(Y | do({always}))"
    shown = " ".join(rows(on_counts(graph, query, [*names, "Y"], counts, versus=f"do({never})")))
    assert shown.count(never) == 1
    assert "mean Y verdict" in shown
    assert "Y=7" not in shown
    assert f"Regime 1 is do({always})" in shown
    assert "regime 1 vs regime 2 identified 0.000000" in shown


def test_the_levels_of_a_query_with_a_range_share_one_formula():
    shown = str(study(query="P(stroke | do(pressure), dose >= 10)"))
    assert shown.count("Formula for") == 1


@pytest.mark.parametrize(("weighting", "warned"), [("counts", True), ("exact", False)])
def test_an_estimate_from_a_samples_zeros_says_that_they_may_be_chance(weighting, warned):
    counts = {"000": 1, "001": 2, "100": 20, "101": 25, "110": 22, "111": 30}
    result = on_counts(TRIAL, "P(Y=1 | do(X=0))", "ZXY", counts, weighting=weighting)
    assert result.effects[0].route == "cell-by-cell"
    assert ("a sample may lack one by chance" in " ".join(rows(result))) == warned
