"""True results pass the kernel, a bare copy of it agrees, and `replay` says what it checked."""

import ast
import copy
import json
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod
from pathlib import Path

import pytest

from posverify import InputError, Query, audit, check, identify, kernel, limits, replay
from posverify.bounds import Bounds
from posverify.deadline import OutOfTime
from posverify.decide.on_table import TableDecider
from posverify.kernel.bounds import Responses
from posverify.kernel.results import GROUPS, IF_DEFINED, findings
from posverify.language.counterfactual import Counterfactual
from posverify.language.expressions import Expression
from posverify.language.parser import parse_formula
from posverify.language.query import as_domains
from posverify.models.definitions import WAYS, definitions
from posverify.tasks import check_proof
from tests.kernel.forgeries import (
    ADJUSTED,
    BACKDOOR,
    BOW,
    FULL,
    GAP,
    IV,
    NETWORK,
    QUERY,
    TRIAL,
    checked,
    for_the_rule,
    identified,
    proof,
    stating,
    table,
    trial,
)
from tests.queries.worlds import visits, when_low

FOLDER, STORED = Path(kernel.__file__).parent, Path(__file__).with_name("stored-result-1.json")
RULE = "P(Y=1 | do(X := 1 if Z == 0 else X))"
RANGE = "P(Y=1 | do(X=1), Z >= 1)"


def test_the_kernel_is_small_and_stands_alone():
    texts = [path.read_text("utf-8") for path in FOLDER.glob("*.py")]
    assert sum(text.count("\n") for text in texts) <= 1500
    nodes = [node for text in texts for node in ast.walk(ast.parse(text))]
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    froms = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    names |= {node.module for node in froms if not node.level}
    assert {name.split(".")[0] for name in names} <= sys.stdlib_module_names
    assert max(node.level for node in froms) == 1


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (lambda text: text, 0, "effects[1]: valid: not identifiable, and its sharp bounds"),
        (lambda text: text.replace('"estimate": 0.35,', '"estimate": 0.46,'), 1, "REFUSED"),
        (lambda text: text.replace("do(X))", "do(X=0))"), 1, "not a cell of the query"),
        (lambda text: text[: len(text) // 2], 2, "usage"),
        (lambda text: text.replace('"estimate"', '"estimate": 0.9, "estimate"'), 2, "usage"),
        (lambda text: json.dumps(audit(BOW, QUERY, "P(Y=1)", timeout=0).proof()), 3, "not proved"),
    ],
    ids=["true", "estimate", "query", "truncated", "a key twice", "unknown"],
)
def test_a_copy_of_the_folder_checks_a_proof_with_a_bare_python(tmp_path, change, code, words):
    shutil.copytree(FOLDER, tmp_path / "kernel")
    text = json.dumps(checked(counts=GAP, query="P(Y=1 | do(X))"))
    (tmp_path / "proof.json").write_text(change(text), "utf-8")
    command = [sys.executable, "-S", "-E", "-m", "kernel", "proof.json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, words in done.stdout + done.stderr) == (code, True)


def test_a_stored_proof_of_the_first_format():
    replayed = replay(STORED, data=table(GAP))
    assert replayed.valid and replayed.reason is None


def rows(names, *cells):
    return {name: [cell[place] for cell in cells] for place, name in enumerate(names)}


def on(graph, query, counts, **options):
    return lambda: check(graph, query, table(counts), "n", learner=False, **options)


def gaps(**options):
    data = rows("ZXY", "000", "001", "010", "011", "100", "101", "110", "111", "110")
    data["Y"][-1] = None
    return lambda: check(BACKDOOR, "P(Y | do(X))", data, learner=False, **options)


def test_only_entries_that_rest_on_a_fit_are_said_to():
    counts = (30, 10, 10, 30, 5, 15, 24, 16, 3, 1, 9, 20, 25, 35, 0, 0)
    whole = checked("W -> X; W -> Y; " + BACKDOOR, counts, "P(Y=1 | do(X))")
    whole["effects"].reverse()  # The entry with a dual solution comes first.
    texts = {place: text for place, _, text in findings(whole, [])}
    assert texts["effects[1]"] == "identified, and its estimate"
    assert all("on a fit" in texts[place] for place in ("effects[0]", "contrasts[0]"))


MEDIATION = "Z -> X; X -> Y; Z -> Y"
CASES = {
    "every cell": on(BACKDOOR, "P(Y | do(X))", FULL),
    "an empty stratum": on(BACKDOOR, "P(Y | do(X))", GAP),
    "means alone": on(BACKDOOR, "P(Y | do(X))", GAP, mean=True),
    "undefined": on(BACKDOOR, "P(Y=1 | do(X), Z)", (1, 2, 3, 4, 0, 0, 0, 0)),
    "consistency": on(BOW, "P(Y=1 | do(X))", (0, 0, 2, 4)),
    "cell by cell": on("Z -> X -> Y", "P(Y=1 | do(Z=0))", (0, 0, 0, 0, 0, 3, 0, 5)),
    "a trial": on(IV, "P(Y | do(X))", TRIAL),
    "compliers": on(IV, "P(Y=1 | do(X))", TRIAL, monotone="Z -> X"),
    "a proxy of the instrument": on("Z <-> X; X -> Y; X <-> Y", "P(Y=1 | do(X))", TRIAL),
    "a pair that covers the rows": on("Z -> X -> Y", "P(Y | do(X))", (3, 0, 0, 0, 2, 4, 0, 0)),
    "a fit": on(IV, "P(Y=1 | do(X))", (90, 2, 3, 5, 4, 80, 9, 7)),
    "versus": on(BACKDOOR, "P(Y | do(X=1))", GAP, versus="do(X := Z)"),
    "the treated": on(BACKDOOR, "P(Y=1 | do(X), X)", GAP),
    "a rule": on(BACKDOOR, RULE, GAP),
    "the natural course": on(BACKDOOR, "P(Y | do(X := X, Z=1))", GAP),
    "the treated in a trial": on(IV, "P(Y=1 | do(X=0), X=1)", TRIAL),
    "a rule that fails": on(BACKDOOR, "P(Y | do(X := Z))", GAP),
    "a random assignment": on(BACKDOOR, "P(Y=1 | do(X ~ {0: 2/3, 1: 1/3}))", FULL),
    "a natural effect": on(MEDIATION, "P(Y=1 | do(Z, X := X[Z=0]))", GAP),
    "a range": on(BACKDOOR, "P(Y >= 1 | do(X), Z < 1)", GAP),
    "a rule that its conditions settle": on(IV, RULE[:-1] + ", X=0, Z=1)", TRIAL),
    "an assignment with one value": on(BACKDOOR, "P(Y | do(X ~ {0: 0, 1: 1}), Z=0)", FULL),
    "a range that no one fails": on(BOW, "P(Y=1 | do(X=1), X >= 1)", (3, 1, 2, 4)),
    "conditions that nobody meets": on(IV, "P(Y=1 | do(Z=0), Z=0, X=1)", TRIAL),
    "a rule that gives the natural value": on(
        BOW, "P(Y | do(X := max(X - 1, 0)), X=0)", (3, 1, 2, 4)
    ),
    "missing outcomes": gaps(missing="bound"),
    "dropped rows": gaps(missing="drop"),
    "a network": lambda: check(NETWORK, "P(Y | do(X))"),
    "a rule on a network": lambda: check(NETWORK, "P(Y=1 | do(X := 1 - X))"),
    "declared cells": lambda: check(BACKDOOR, "P(Y=1 | do(X))", impossible="X=1, Z=1"),
    "a rule on declared cells": lambda: check(BACKDOOR, RULE, impossible="X=1, Z=1"),
    "a derivation on declared cells": lambda: check(
        "Z -> X -> Y", "P(Y=1 | do(Z=0))", impossible=["Z=0", "Y=0"]
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_result_is_checked_and_proved_whole(name):
    result = CASES[name]()
    answers = [a for group in GROUPS for a in getattr(result, group) if a.verdict != "unknown"]
    assert answers and all(answer.checked for answer in answers)
    replayed = replay(result)
    assert replayed.valid and replayed.reason is None


def test_a_treatment_that_only_a_rule_reads_may_be_adjusted_for():
    counts = [3 + number * number % 11 for number in range(16)]
    graph, data = "W -> {Z X Y}; Z -> X -> Y; Z <-> Y", table(counts)
    effects = check(graph, "P(Y | do(Z := 1 - W, X := Z))", data, "n", learner=False).effects
    assert all(effect.checked for effect in effects)
    assert sum(effect.estimate for effect in effects) == pytest.approx(1)


def test_a_declared_support_with_merged_strata_is_proved_on_request(monkeypatch):
    monkeypatch.setattr("posverify.decide.on_declared._MOST_CELLS", 8)
    result = check("Z -> X -> Y; W -> Y", "P(Y=1 | do(Z=0))", impossible=["Z=0", "Y=0"])
    assert result.effects[0].route == "by strata" and replay(result).valid


def test_a_step_that_rests_on_the_sat_solver_carries_its_refutation(monkeypatch):
    monkeypatch.setattr(Bounds, "ends", lambda self, objective: None)
    data, sizes = rows("ABCD", "0102", "0111", "1201", "1202", "1212"), dict.fromkeys("BCD", 3)
    graph = "A -> B; A -> D; A <-> C; A <-> D"
    whole = check(graph, "P(D=0 | do(A=1))", data, domains=sizes).proof()
    steps = whole["effects"][0]["evidence"][0]["steps"]
    step = next(step for step in steps if step["rule"] == "refutation")
    assert replay(whole).valid
    step["premises"].pop()
    assert "does not fix the sign" in replay(whole).reason


@pytest.mark.parametrize("name", ["an empty stratum", "means alone", "compliers", "a rule"])
def test_no_estimate_or_sharp_bound_can_be_moved(name):
    whole, moved = CASES[name]().proof(), 0
    places = [(group, n) for group in GROUPS for n in range(len(whole[group]))]
    for (group, n), part in [(p, part) for p in places for part in ("", "treated", "compliers")]:
        changed = copy.deepcopy(whole)
        if entry := changed[group][n].get(part) if part else changed[group][n]:
            if entry["estimate"] is not None:
                entry["estimate"] += 1e-6
            else:
                entry["bounds"][0] += 1e-6
                entry |= {"attained": None, "sharp": False}
            moved += 1
            assert replay(changed).certificates[0].valid is False, (group, n, part)
    assert moved >= len(places)


@pytest.mark.parametrize(
    "result",
    [
        lambda: identify("napkin"),
        lambda: identify(BOW, QUERY),
        lambda: identify("X -> W -> Y; X <-> W", "P(Y | do(X), W)"),
        lambda: identify("frontdoor", "P(Y | do(X=0), X=1)"),
        lambda: identify(MEDIATION, "P(Y | do(Z=1, X := X[Z=0]))"),
        lambda: identify(BACKDOOR, RULE),
        lambda: identify(BACKDOOR, "P(Y | do(X := max(X - 1, 0)))"),
        lambda: identify("frontdoor", "P(Y | do(X ~ {0: 2/3, 1: 1/3}))"),
        lambda: identify(BACKDOOR, "P(Y >= 1 | do(X), X >= 1)"),
        lambda: identify("X -> M -> Y; X -> Y", "P(Y | do(X := X), M >= 1)"),
        lambda: identify(visits(2), when_low(2)),
        lambda: audit(BACKDOOR, RULE, identify(BACKDOOR, RULE).formula),
        lambda: audit(
            BACKDOOR, RANGE, identify(BACKDOOR, RANGE).formula, "forall Z: P(X=1, Z) > 0"
        ),
        lambda: audit(BOW, QUERY, "P(Y=1)", "P(X=1) > 0 and P(X=1) = 0"),
        lambda: audit(BACKDOOR, QUERY, ADJUSTED),
        lambda: audit(BACKDOOR, QUERY, "Sum[Z](P(Y=1, X=1, Z) / P(X=1 | Z))", "adj(X=1; Z)"),
        lambda: audit(BACKDOOR, QUERY, "Sum[Z](P(Y=1, X=1, Z) * (1 / P(X=1 | Z)))"),
        lambda: audit(BACKDOOR, RULE, ADJUSTED),
    ],
)
def test_identify_and_audit_are_checked(result):
    pytest.importorskip("cvc5")
    assert (found := result()).checked and replay(found).valid


@pytest.mark.parametrize("query", ["P(Y | do(X=0), X=1)", "P(Y | do(X ~ {0: 0.5, 1: 0.5}))"])
def test_two_positive_models_show_that_a_counterfactual_has_no_formula(query):
    found = identify("Z -> X -> Y; X <-> Y", query)
    assert found.identifiable is False and replay(found).valid and found.checked


def test_the_cases_of_a_rule_must_be_the_ones_that_its_text_gives():
    whole = for_the_rule()
    first, second = next(iter(whole["definitions"][0]["cases"].values()))
    first["settles"], second["settles"] = second["settles"], first["settles"]
    swapped = whole["effects"][0]["formula"].translate({ord("0"): "1", ord("1"): "0"})
    stating(whole, formula=swapped.replace(" 0]", " 1]"))
    assert "is not its own" in replay(whole).reason


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "term",
    [
        "X := 1 if Z == 0 else X",
        "X := (X if X == 1 else 0) if Z >= 1 else (2 if Z == 0 else 1)",
        "X := Z if Z != 2 and X else max(X - 1, 0)",
        "X := 0 if Z else (1 if Z == 1 else 2)",
        "X ~ {0: 1/3, 1: 0, 2: 2/3}",
        "X ~ {0: 0, 1: 1}",
    ],
)
def test_the_cases_add_up_to_the_table(term, way):
    """Whichever of the values that it reads are stated."""
    domains = dict.fromkeys("XYZ", ("0", "1", "2"))
    (own,) = definitions([Query.parse(f"P(Y | do({term}))")], [], domains)
    symbols, rows = [*map(tuple, own["symbols"])], {(*r,): Fraction(p) for *r, p in own["rows"]}
    for row in product("012", repeat=len(symbols)):
        for stated in product([False, True], repeat=len(symbols) - 1):
            reads = [(s[0], v) if x else s for s, v, x in zip(symbols, row, stated, strict=False)]
            key = str([way, reads, sorted({*reads, symbols[-1]} & {*symbols})])
            at = dict(zip(symbols, row, strict=True))
            assert sum(weight(case, at) for case in own["cases"][key]) == rows.get(row, 0), key


def weight(case, at):
    def value(term):
        return at.get(tuple(term), term[1])

    tests = [Expression(text).at(map(value, terms)) for text, *terms in case["tests"]]
    return prod(tests) * all(value(old) == value(new) for old, new in case["settles"])


def test_the_stored_proof_of_a_condition_serves_no_other():
    pytest.importorskip("cvc5")
    whole = proof("identify", BACKDOOR, QUERY)
    (script,) = whole["implications"].values()
    whole = stating(whole, condition="P(X=1) > 0") | {"implications": {"P(X=1) > 0": script}}
    assert "not shown to suffice" in replay(whole).reason


def test_a_definition_must_be_the_one_that_its_text_gives():
    whole, other = checked(query="P(Y=1 | do(X := Z))"), "X := 1 - Z"
    text = json.dumps(whole).replace("X := Z", other).replace('":= Z"', f'"{other[2:]}"')
    assert f"the definition of {other} is not its own" in replay(text).reason


def test_the_part_for_the_treated_must_belong_to_its_contrast():
    whole = checked(query="P(Y=1 | do(X))")
    stating(whole, "contrasts", treated=whole["contrasts"][1]["treated"])
    assert "about another contrast" in replay(whole).reason


def test_a_verdict_that_the_kernel_refuses_is_never_shown(monkeypatch):
    true = TableDecider.identify

    def wrong(self, cell):
        return replace(true(self, cell), estimate=0.123)

    monkeypatch.setattr(TableDecider, "identify", wrong)
    (effect,) = check(BACKDOOR, QUERY, table(FULL), "n").effects
    assert (effect.verdict, effect.estimate, effect.checked) == ("unknown", None, False)
    assert "a fault in posverify" in effect.reason


def test_past_the_allowance_only_a_proof_makes_it_checked(monkeypatch):
    monkeypatch.setattr(check_proof, "ALLOWANCE", 1)
    result = check(BACKDOOR, QUERY, table(FULL), "n")
    assert not result.effects[0].checked and result.proved.effects[0].checked


def test_bounds_that_are_not_proved_are_widened_in_the_proof_and_named():
    result = check(BACKDOOR, QUERY, table(GAP), "n")
    narrow = replace(result.effects[0], bounds=(0.65, 0.8), attained=None)
    whole = replace(result, effects=[narrow]).proof()
    assert whole["effects"][0]["bounds"] == pytest.approx([0.6, 0.8])
    assert replay(whole).valid and "leaves out the bounds of effects[0]" in replay(whole).reason


def test_with_data_the_table_is_counted_again():
    whole = checked()
    assert replay(whole).certificates[0].checked[-1] == "its table was taken as given"
    assert "counted again" in replay(whole, data=table(FULL)).certificates[0].checked[-1]
    assert "the data count 0 at X=1, Y=0, Z=1" in replay(whole, data=table(GAP)).reason


def test_a_pair_that_is_written_once_is_checked_for_each_entry(monkeypatch):
    monkeypatch.setattr(limits, "FULL_JSON_BYTES", 0)
    result = check(BACKDOOR, "P(Y | do(X))", table(GAP), "n")
    for written in (result.to_dict(), result.proof()):
        assert written["means"][1]["certificate"].keys() == {"same_as"}
        assert replay(written).valid
        pair = {"certificate": written["means"][1]["certificate"], "shown": "same support"}
        stating(written, verdict="not identifiable", estimate=None, **pair)
        assert "the two models agree on it" in replay(written).reason


class TestTheJsonOfCheck:
    @pytest.fixture
    def written(self):
        return check(BACKDOOR, "P(Y | do(X))", table(GAP), "n").to_dict()

    def test_it_says_that_it_saw_no_table(self, written):
        assert replay(written).valid and "saw no table" in replay(written).reason

    def test_with_data_the_pairs_are_tied_to_them(self, written):
        assert "saw no table" not in replay(written, data=table(GAP), weights="n").reason
        assert "rules out a cell" in replay(written, data=table(FULL), weights="n").reason
        with pytest.raises(InputError, match="does not say how the table was read"):
            replay(written, data={"X": [0, 1]})

    def test_with_no_pair_nothing_is_valid(self):
        replayed = replay(check(BACKDOOR, QUERY, table(FULL), "n").to_dict())
        assert replayed.certificates[0].valid is None and "not checked" in replayed.reason

    def test_equal_models_under_means(self, written):
        pair = written["means"][1]["certificate"]
        pair["models"][1], pair["effects"][1] = pair["models"][0], pair["effects"][0]
        assert "means[1]: the two models agree" in replay(written).reason

    @pytest.mark.parametrize(
        ("part", "value", "reason"),
        [("graph", IV, "another graph"), ("query", "P(Y | do(Z))", "not a cell of the query")],
    )
    def test_another_question(self, written, part, value, reason):
        assert reason in replay(written | {part: value}).reason

    def test_an_edited_estimate(self, written):
        assert "contradict each other" in replay(stating(written, estimate=0.9)).reason


class TestWhenTheTimeRunsOut:
    @pytest.fixture(autouse=True)
    def no_grace(self, monkeypatch):
        monkeypatch.setattr("posverify.tasks.proofs.LEAST_SECONDS", 0)

    @pytest.mark.parametrize("call", [CASES["a trial"], lambda: identify("napkin")])
    def test_the_file_is_whole_and_owns_to_it(self, call, tmp_path):
        with pytest.warns(RuntimeWarning, match="does not prove all of the result"):
            replace(call(), timeout=0).write_proof(tmp_path / "proof.json")
        (found,) = replay(tmp_path / "proof.json").certificates
        assert found.valid is None and "time limit was reached as the proof" in found.reason

    def test_a_proof_has_the_timeout_of_its_result(self):
        assert "stopped" in check(BACKDOOR, QUERY, table(FULL), "n", timeout=0).proof()
        assert "stopped" not in check(BACKDOOR, QUERY, table(FULL), "n", timeout=None).proof()

    @pytest.mark.parametrize("name", ["an empty stratum", "a trial", "compliers", "means alone"])
    def test_slow_bounds_leave_time_for_every_verdict(self, name, monkeypatch):
        def slow(self, sign, top, bottom, end):
            if end and end["limit"] and not stops:
                stops.append(end)
                raise OutOfTime
            return true(self, sign, top, bottom, end)

        result, true, stops = CASES[name](), Responses.limit, []
        monkeypatch.setattr(Responses, "limit", slow)
        found = replay(result.proof())
        assert found.valid and "it leaves out the" in found.reason


def test_an_estimate_that_was_moved_into_the_consistency_bounds_is_checked():
    """The bare formula is tried first, and its other value must not be remembered."""
    for seed in range(8):
        rng, chances = random.Random(seed), zip("WRXY", (0.5, 0.25, 0.85, 0.15), strict=True)
        data = {name: [int(rng.random() < p) for _ in range(30)] for name, p in chances}
        for effect in check("napkin", "P(Y | do(X))", data, learner=False).effects:
            assert effect.checked or effect.verdict == "unknown"
            assert "a fault in posverify" not in (effect.reason or "")


_COMPLEMENT, _BINARY = "1 - Sum[Z](P(Y=0 | X=1, Z) * P(Z))", {"domains": {"Y": ["0", "1"]}}


def _without_its_prime():
    """If both X were one value, the effect would be P(Y | X)."""
    whole = proof("audit", BACKDOOR, "P(Y | do(X))", "Sum[Z](P(Y | X, Z) * P(Z))")
    whole["effects"][0]["evidence"]["given"] = []
    whole |= {"query": "P(Y | do(X), X)", "implications": {IF_DEFINED: "a proof"}}
    return stating(whole, formula="P(Y | X)", condition=None)


def _assuming(condition):
    whole = proof("audit", BACKDOOR, "P(Y | do(X))", "P(Y | X)", "P(X) > 0 and P(X) = 0")
    (stored,) = whole["implications"].values()
    return stating(whole | {"implications": {condition: stored}}, assumed=condition)


@pytest.mark.parametrize(
    ("forged", "reason"),
    [
        (lambda: checked() | {"graph": f"Z [unobserved]; {BACKDOOR}"}, "a mark of its own"),
        (
            lambda: identified(checked(), 0, {"rule": "equal sides"}, versus={"X": "1"}),
            "of another kind",
        ),
        (lambda: stating(for_the_rule(), condition=None), "needs a condition"),
        (lambda: for_the_rule() | {"domains": {"X": ["0"]}}, "at all sizes"),
        (lambda: for_the_rule() | {"effects": for_the_rule()["effects"] * 2}, "has one entry"),
        (_without_its_prime, "must be written as P(Y | do(X), X')"),
        (lambda: proof("audit", BACKDOOR, QUERY, _COMPLEMENT) | _BINARY, "gives Y other values"),
        (lambda: _assuming("P(X) > 1 - 0.5"), "something that is no number"),
    ],
)
def test_a_file_must_say_to_a_reader_what_it_says_to_the_kernel(forged, reason):
    assert reason in replay(forged()).reason


def test_a_model_must_have_each_value_that_a_random_assignment_gives():
    query = "P(Y | do(X ~ {0: 0.7, 1: 0.3}))"
    whole = proof("audit", "X -> Y", query, "P(Y)")
    whole["effects"][0]["domains"]["X"] = ["0", "2"]
    whole["effects"][0]["model"]["mechanisms"]["Y"]["rows"] = []
    right = parse_formula("Sum[X](P(Y | X) * [0.7 if X == 0 else 0.3 if X == 1 else 0])")
    domains = as_domains(whole["effects"][0]["domains"])
    whole["definitions"] = definitions([Query.parse(query)], [right], domains)
    assert replay(json.loads(json.dumps(stating(whole, formula=str(right))))).valid is False


@pytest.mark.parametrize("missing", ["stop", "drop"])
def test_a_flawed_column_that_check_left_out_is_left_out_of_the_recount(missing):
    data = {name: [*own, None if name == "Z" else own[0]] for name, own in table(FULL).items()}
    result = check("Z -> X -> Y", "P(Y >= 1 | do(X))", data, "n", missing=missing)
    assert "Z" not in result.domains and replay(result.proof(), data=data).valid


def test_a_column_may_not_come_twice():
    whole = checked()
    whole["table"]["columns"].append("Y")
    whole["table"]["rows"] = [[*row, "0"] for row in whole["table"]["rows"]]
    with pytest.raises(InputError, match="damaged"):
        replay(whole)


def test_an_entry_says_when_it_would_hold_of_a_table_that_no_model_gives():
    # The instrument lowers X here, so a dual solution proves any value for monotone models.
    counts = 24, 24, 26, 26, 26, 26, 24, 24
    whole = checked(IV, counts, monotone="Z -> X") | {"fit": None}
    responses = [["X", {"Z": z}] for z in "01"]
    whole["programs"] = {"order": [*"ZXY"], "absorbed": [], "fit": [], "responses": responses}
    terms = [["-1000", [[0, 1]], []], ["1000", [[1, 1]], []]]
    ends = {"low": "-9/10", "high": "9/10", "possible": "-1/2"}
    dual = {end: {"limit": limit, "dual": terms, "model": None} for end, limit in ends.items()}
    inside = {"rule": "parts", "cells": [[{"rule": "dual", **dual}]]}
    found = replay(identified(whole, 0.9, inside))
    assert found.certificates[0].checked[0].endswith("if any model gives the table")
    honest = replay(trial()[0])
    assert honest.valid and "if any model" not in str(honest)


def test_a_proof_may_not_count_two_codes_of_one_number_as_one(monkeypatch):
    rows = product("01", ["1", "01", "2"], "01")
    data = dict(zip("ZXY", map(list, zip(*rows, strict=True)), strict=True))
    with monkeypatch.context() as careless:
        careless.setattr(Counterfactual, "require_codes_apart", lambda *_: None)
        proof = check("backdoor", "P(Y=1 | do(X := 1 if Z == 1 else 2))", data).proof()
        assert replay(proof).valid
    assert not (found := replay(proof)).valid and "they are one number" in found.reason
