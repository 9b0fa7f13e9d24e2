import csv
import json
import random
from fractions import Fraction as F

import pytest
from click.testing import CliRunner

import posverify
from posverify import InputError, Model, check
from posverify.cli.main import posverify as command
from posverify.language.evaluate import evaluate
from posverify.language.parser import parse_formula
from posverify.models.mechanism import Mechanism

CELL = "P(Y=1 | do(X=1))"


def table(names, rows):
    """Columns from rows such as "010:3", where 3 is how often the row occurs."""
    pairs = (row.partition(":") for row in rows.split())
    cells = [cell for cell, _, times in pairs for _ in range(int(times or 1))]
    return {name: [cell[place] for cell in cells] for place, name in enumerate(names.split())}


GAPPED = table("Z X Y", "000:3 001:1 010:1 011:3 100:1 101:1")
FULL = table("Z X Y", "000:30 001:10 010:10 011:30 100:10 101:10 111:1")


def test_an_empty_stratum_gives_bounds_violations_and_a_pair():
    (effect,) = check("backdoor", CELL, GAPPED).to_dict()["effects"]
    assert (effect["verdict"], effect["estimate"]) == ("not identifiable", None)
    assert effect["bounds"] == [0.6, 0.8]
    assert effect["violations"]["cells"] == [
        {"at": {"Z": "1"}, "missing": {"X": "1"}, "share": 0.2, "people": 2, "kind": "unseen"}
    ]
    assert posverify.replay(effect["certificate"]).valid


def test_contrasts_and_other_populations():
    result = check("backdoor", "P(Y=1 | do(X))", GAPPED)
    (contrast,) = [c for c in result.contrasts if c.do == {"X": "1"}]
    assert (contrast.verdict, contrast.bounds) == ("not identifiable", (0.3, 0.5))
    assert (contrast.treated.estimate, contrast.treated.share) == (0.5, 0.4)
    assert (contrast.overlap.estimate, contrast.overlap.share) == (0.5, 0.8)
    (reverse,) = [c for c in result.contrasts if c.do == {"X": "0"}]
    assert (reverse.treated.verdict, reverse.treated.estimate) == ("not identifiable", None)


def test_means_and_their_bounds():
    data = table("Z X Y", "002 004 012 018:3 102 108")
    untreated, treated = check("backdoor", "P(Y | do(X))", data).means
    assert untreated.estimate == 0.75 * 3 + 0.25 * 5
    assert (treated.verdict, treated.bounds) == ("not identifiable", (5.375, 6.875))


def test_a_continuous_outcome_has_a_mean():
    rng = random.Random(0)
    data = {"X": [0, 1] * 100, "Y": [rng.random() for _ in range(200)]}
    with pytest.raises(InputError, match="--bin"):
        check("X -> Y", "P(Y=1 | do(X))", data)
    data["D"] = [int(y > 0.5) for y in data["Y"]]
    for graph, mean in [("X -> Y", True), ("X -> Y", False), ("X -> Y -> D; D <-> X", False)]:
        result = check(graph, "P(Y | do(X))", data, mean=mean)
        assert result.means[1].estimate == pytest.approx(sum(data["Y"][1::2]) / 100)
        assert (result.to_dict()["people"], result.effects) == (200, ())
    with pytest.raises(InputError, match="Y is continuous and causes D"):
        check("X -> Y -> D", "P(Y | do(X), D=1)", data)


def test_an_outcome_or_mediator_seen_with_one_value_may_have_another():
    data = table("Z X Y", "001 011 101")
    result = check("backdoor", CELL, data)
    assert (result.effects[0].verdict, result.domains["Y"]) == (
        "not identifiable",
        ("1", "(other)"),
    )
    assert check("backdoor", CELL, data, domains={"Y": ["1"]}).effects[0].estimate == 1
    chain = table("X M Y", "000 001")
    assert check("X -> M -> Y", CELL, chain, domains={"X": 2}).effects[0].verdict != "identified"


def test_another_adjustment_set_works_where_the_first_fails():
    data = table("Z1 Z2 X Y", "0000 0011 0100 0111 0110 1000 1100")
    graph = "Z1 -> X -> Y; Z1 -> Z2 -> Y"
    (effect,) = check(graph, CELL, data).effects
    assert (effect.adjustment, effect.estimate) == (("Z2",), pytest.approx(3 / 7 + 2 / 7))
    assert "adjustment for {Z1} is undefined: Z1=1, X=1 never occurs" in effect.reason
    (named,) = check(graph, CELL, data, adjust=["Z1"]).effects
    assert (named.verdict, named.violations.strata) == ("unknown", 1)
    assert "{Z2} identifies" in named.reason


def test_a_named_set_or_formula_must_be_right():
    with pytest.raises(InputError, match="not a valid adjustment set"):
        check("backdoor", CELL, FULL, adjust=[])
    with pytest.raises(InputError, match="not proved"):
        check("backdoor", CELL, FULL, formula="P(Y | X)")
    weighting = "Sum[Z](P(Y, X, Z) * (P(Z) / P(X, Z)))"
    (effect,) = check("backdoor", CELL, FULL, formula=weighting).effects
    assert (effect.route, effect.estimate) == ("named", pytest.approx(81 / 101))
    assert (
        check("backdoor", CELL, GAPPED, formula=weighting).effects[0].verdict == "not identifiable"
    )


def test_a_cell_that_the_graph_forces_is_missing_by_chance():
    # X and Z are independent in the graph, so X=1 with Z=1 is possible.
    (effect,) = check("X -> Y; Z -> Y", "P(Y=1 | do(X=1, Z=1))", GAPPED).effects
    assert effect.verdict == "unknown"
    assert "missing by chance" in effect.reason and "X=1" in effect.reason


@pytest.mark.parametrize(
    ("graph", "query", "names", "rows", "value"),
    [
        # A=1 forces B=0 and is independent of what C would be.
        ("B -> C; A <-> B <-> C", "P(C=0 | do(B=0))", "A B C", "010 011 100", 1),
        # Only the solver sees that A must take 0 or 2 at each value of B.
        ("B -> A; A <-> B <-> C", "P(A=1 | do(B=1))", "B A C", "001 020 101 120", 0),
        ("B -> A; A <-> B", "P(A=1 | do(B=1))", "B A C", "100 110:3", 0.75),
    ],
)
def test_zeros_can_defeat_a_hedge(graph, query, names, rows, value):
    (effect,) = check(graph, query, table(names, rows), domains={"A": 3, "B": 2}).effects
    assert (effect.verdict, effect.estimate) == ("identified", value)


def test_unknown_cells_can_add_up_to_a_known_one():
    # Nothing says what B would be under D=1, but C is 0 whatever B is.
    graph = "D -> B -> C -> A; A <-> B"
    (effect,) = check(
        graph, "P(A=1 | do(D=1))", table("D B C A", "0000 0001 0101:2"), domains={"D": 2, "C": 2}
    ).effects
    assert (effect.route, effect.estimate) == ("cell-by-cell", 0.75)


def test_the_printed_formula_gives_the_estimate():
    model = Model.from_equations(
        "W = U ^ V; R = W | N; X = R ^ U; Y = X & V", {"U": 0.3, "V": 0.6, "N": 0.5}
    )
    for effect in check("napkin", data=model.distribution()).to_dict()["effects"]:
        value = evaluate(parse_formula(effect["formula"]), model.distribution())
        truth = model.intervene(effect["do"]).probability(effect["outcome"])
        assert value == truth and effect["estimate"] == pytest.approx(truth)


def test_an_impossible_conditioning_event_is_undefined():
    data = table("X W Y", "000 001 110 111")
    assert check("X -> W -> Y", "P(Y=1 | do(X=0), W=1)", data).effects[0].verdict == "undefined"


def test_with_no_data_there_are_verdicts_but_no_numbers():
    result = check(
        "Age -> Class -> Y; Age -> Y; Y -> Later",
        "P(Y=1 | do(Class))",
        domains={"Class": ["first class", "ship crew"], "Age": ["Adult", "Child"]},
        impossible="Class=ship crew, Age=Child",
    )
    first, crew = result.to_dict()["effects"]
    assert (first["verdict"], first["estimate"], first["bounds"]) == ("identified", None, [0, 1])
    assert crew["violations"]["cells"][0]["kind"] == "impossible"
    assert "Later" in crew["certificate"]["domains"]
    assert posverify.replay(crew["certificate"]).valid


def test_a_row_that_contradicts_a_declaration_is_an_error():
    with pytest.raises(InputError, match="X=1, Z=1 is declared impossible, but 1 of the rows"):
        check("backdoor", CELL, FULL, impossible="X=1, Z=1")


def test_only_the_columns_that_the_answer_needs_must_be_clean():
    data = FULL | {"I": [None, *"01" * 50]}
    result = check("Z -> X -> Y; Z -> Y; I -> X", CELL, data)
    assert (result.effects[0].verdict, result.table.total) == ("identified", 101)
    confounded = "{Z I} -> {X Y}; X -> Y"
    with pytest.raises(InputError, match="missing in 1 of 101"):
        check(confounded, CELL, data)
    assert check(confounded, CELL, data, missing="drop").table.total == 100


def test_a_continuous_mediator_is_asked_for_only_where_it_could_help():
    data = {
        "Z": [0, 0, 1] * 40,
        "X": [0, 1, 0] * 40,
        "Y": [0, 1] * 60,
        "M": [n / 7 for n in range(120)],
    }
    indirect = "Z -> X -> M -> Y; Z -> Y"
    assert check(f"{indirect}; X -> Y", CELL, data).effects[0].verdict == "not identifiable"
    assert check(indirect, CELL, data).effects[0].verdict == "needs a model"


def test_an_adjusted_mediator_is_explained():
    graph = "X [exposure]; Y [outcome]; Z [adjusted]; X -> Z -> Y"
    assert "Z is a mediator" in check(graph, data=FULL).notes[0]


def test_the_bootstrap_counts_resamples_that_lose_positivity():
    first, again = (check("backdoor", CELL, FULL, bootstrap=300, seed=4) for _ in range(2))
    interval = first.effects[0].interval
    assert interval == again.effects[0].interval
    # One treated person stands for Z=1, and a resample misses them about 1 time in e.
    assert 80 < interval.lost < 140
    assert interval.low < 0.6 < first.effects[0].estimate < interval.high


@pytest.mark.parametrize("tie", ["", "U [latent]; U -> {covariates}"])
def test_thirty_covariates(tie):
    rng, names = random.Random(0), [f"Z{n}" for n in range(30)]
    data = {name: rng.choices("01", k=200) for name in [*names, "X", "Y"]}
    group = "{" + " ".join(names) + "}"
    graph = f"{group} -> {{X Y}}; X -> Y; {tie.replace('{covariates}', group)}"
    (effect,) = check(graph, CELL, data, timeout=None).effects
    assert effect.shown == ("same distribution" if tie else "covers the rows")
    assert effect.violations.people == data["X"].count("0")
    assert posverify.replay(effect.certificate.to_dict()).valid


def test_a_network_is_judged_by_its_own_numbers():
    def network(second):
        rows = {("0",): (F(1, 3), F(2, 3)), ("1",): second}
        mechanisms = {
            "X": Mechanism(otherwise=(F(1), F(0))),
            "M": Mechanism(("X",), otherwise=(F(1, 2), F(1, 2))),
            "Y": Mechanism(("M",), rows),
        }
        return Model(dict.fromkeys("XMY", ("0", "1")), {}, mechanisms)

    (same,) = check(network((F(1, 3), F(2, 3))), CELL).effects
    assert (same.verdict, same.estimate) == ("identified", pytest.approx(2 / 3))
    (other,) = check(network((F(1, 2), F(1, 2))), CELL).effects
    assert (other.verdict, other.shown) == ("not identifiable", "same distribution")


def test_out_of_time_is_unknown_with_bounds():
    (effect,) = check("backdoor", CELL, GAPPED, timeout=0).effects
    assert (effect.verdict, effect.bounds) == ("unknown", (0.6, 0.8))
    assert "time limit" in effect.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "nothing to check"),
        ({"weights": "n"}, "weights needs a table"),
        ({"data": FULL, "query": "P(Y=2 | do(X))"}, "0, 1"),
        ({"data": FULL, "bootstrap": 5}, "from 100"),
        ({"data": FULL, "impossible": "X"}, "give each variable one value"),
        ({"data": FULL, "timeout": -1}, "timeout"),
        ({"domains": {"X": 200, "Y": 200}}, "past the limit"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        check("backdoor", **options)


def test_the_command_writes_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open("d.csv", "w", newline="") as file:
        csv.writer(file).writerows([GAPPED, *zip(*GAPPED.values(), strict=True)])
    files = "--violations v.csv --flags f.csv --certificate p.json"
    done = CliRunner().invoke(command, f"check backdoor --data d.csv --json {files}")
    assert done.exit_code == 1 and len(json.loads(done.stdout)["effects"]) == 4
    assert (tmp_path / "v.csv").read_text().splitlines()[1] == "X=1,X=1,1,2,0.2,unseen"
    flags = list(csv.DictReader((tmp_path / "f.csv").read_text().splitlines()))
    assert [row["never X=1"] for row in flags] == GAPPED["Z"]
    assert CliRunner().invoke(command, "replay p.json").exit_code == 0
    assert CliRunner().invoke(command, "check backdoor --data d.csv --flags d.csv").exit_code == 2


def test_a_zero_denominator_is_a_violation():
    data = table("W R X Y", "0000 0001 1000 1001 0111 0100")
    (effect,) = check("napkin", CELL, data).effects
    assert effect.verdict == "not identifiable" and effect.violations.strata > 0
    (effect,) = check("napkin", CELL, table("W R X Y", "0000 1001"), domains={"X": 2}).effects
    assert list(map(str, effect.violations.rules)) == ["X=1 never occurs: 2 people, 100.0%"]


def test_a_contrast_across_a_hedge_gets_a_pair_that_moves_it():
    result = check("bow", None, table("X Y", "00 01 10 11 20 21"))
    assert {c.verdict for c in [*result.contrasts, *result.mean_contrasts]} == {"not identifiable"}
    for contrast in result.contrasts:
        first, second = (
            m.intervene(contrast.do).probability(contrast.outcome)
            - m.intervene(contrast.versus).probability(contrast.outcome)
            for m in contrast.certificate.models
        )
        assert first != second and contrast.certificate.flaw() is None


@pytest.mark.parametrize(
    ("more", "verdicts"),
    [("", ["identified", "not identifiable"]), ("X <-> Z5 <-> Y", ["not identifiable"] * 2)],
)
def test_a_declared_support_with_many_covariates(more, verdicts):
    group = "{" + " ".join(f"Z{n}" for n in range(70)) + "}"
    graph = f"{group} -> {{X Y}}; X -> Y; {more}"
    effects = check(graph, "P(Y=1 | do(X))", impossible="X=1, Z0=1").effects
    assert [effect.verdict for effect in effects] == verdicts
    model = effects[1].certificate.models[0]
    assert len(model.marginal(("X", "Z0", "Z7", "Y"))) == 12
    assert posverify.replay(effects[1].certificate.to_dict()).valid


def test_a_treatment_that_cannot_reach_the_outcome_has_no_effect():
    result = check("Z -> X -> Y; X <-> Y", "P(Y=1 | do(Z, X=1))", FULL, bootstrap=100)
    assert {effect.verdict for effect in result.effects} == {"not identifiable"}
    assert [(c.estimate, c.interval.low, c.interval.high) for c in result.contrasts] == [
        (0, 0, 0)
    ] * 2


@pytest.mark.parametrize("graph", ["X -> W -> Y", "X -> W -> Y; X <-> W"])
def test_a_chance_too_small_for_a_float_is_not_impossible(graph):
    data = table("X W Y", "000 010 011 100") | {"p": [1, F(1, 10**350), F(1, 10**350), 1]}
    (effect,) = check(graph, "P(Y=1 | do(X=0), W=1)", data, "p").effects
    assert (effect.verdict, effect.estimate) == ("identified", 0.5)
