"""Small files that are easy to misread, each with its right result."""

import pytest
from pytest import approx

import posverify
from posverify import Graph, InputError

EFFECT = "P(Y | do(X))"


@pytest.fixture
def faults(shared):
    return shared / "cases/faults"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("thousands.csv", {"mean": True}, "Name the decimal mark"),
        ("codes.csv", {}, "both '250.0' .* and '250.00'"),
        ("row_of_errors.xlsx", {}, "missing in 1 of 24 rows"),
    ],
)
def test_a_doubtful_table_is_a_question(faults, name, options, message):
    with pytest.raises(InputError, match=message):
        posverify.check("backdoor", data=faults / name, **options)


def test_counts_are_not_read_as_people(faults):
    graph = "Age -> Class -> Survived; Age -> Survived"
    with pytest.raises(InputError, match="--weights passengers"):
        posverify.check(graph, "P(Survived | do(Class))", faults / "counts_passengers.csv")


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("two_cases.parquet", "not identifiable"),
        ("same_label.sav", "not identifiable"),
        ("labelled_outcome.dta", "identified"),
        ("label_none.dta", "identified"),
        ("plain.ods", "identified"),
    ],
)
def test_verdicts_on_tables(faults, name, verdict):
    result = posverify.check("backdoor", "P(Y | do(X=1))", faults / name, learner=False)
    assert {effect.verdict for effect in result.effects} == {verdict}


@pytest.mark.parametrize(
    ("name", "options", "means"),
    [
        ("thousands.csv", {"decimal": ","}, [1075, 4250 / 3]),
        ("labelled_outcome.dta", {}, [0.5] * 2),
    ],
)
def test_means(faults, name, options, means):
    result = posverify.check("backdoor", data=faults / name, mean=True, **options)
    assert [mean.estimate for mean in result.means] == approx(means)


def test_the_mean_of_a_scale_with_labelled_ends_is_that_of_its_codes(faults):
    import pyreadstat

    rows, _ = pyreadstat.read_sav(faults / "ends_labelled.sav")
    result = posverify.check(
        "dose -> stroke", "P(stroke | do(dose))", faults / "ends_labelled.sav", mean=True
    )
    assert [m.estimate for m in result.means] == approx(list(rows.groupby("dose").stroke.mean()))


def test_a_date_is_spelt_as_in_a_text_file(faults):
    result = posverify.check("X -> Y", 'P(Y=1 | do(X="2020-01-01"))', faults / "dates.parquet")
    assert result.effects[0].estimate == 0.5


def test_the_effect_on_the_treated_keeps_the_condition(faults):
    graph, query = "Z -> X -> Y; Z -> Y; W -> X", "P(Y=1 | do(X), W)"
    result = posverify.check(graph, query, faults / "treated_given.csv", "n")
    treated = {c.given["W"]: c.treated.estimate for c in result.contrasts if c.do == {"X": "1"}}
    assert treated == approx({"0": 0, "1": 0.9})


def test_the_old_format_of_dagitty(faults):
    path = faults / "old_format.dagitty"
    for graph in (path, path.read_text()):
        assert str(posverify.identify(graph, EFFECT).condition) == "adj(X; Z)"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["short_mark.dagitty", "square_latent.dot", "options.fusion.txt"])
def test_a_hidden_cause_is_not_lost(faults, name):
    graph = Graph.read(faults / name)
    assert (set(graph.nodes), len(graph.bidirected)) == ({"X", "Y"}, 1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("maybe_confounded.tetrad.txt", "PAG"),
        ("selection.tetrad.txt", "selected"),
        ("typo.dot", "not diagraph"),
        ("row_sum.bif", r"row \(no\): 0.9, 0.9"),
    ],
)
def test_graphs_that_are_refused(faults, name, message):
    with pytest.raises(InputError, match=message):
        posverify.check(faults / name, "P(B | do(A))" if name.endswith("bif") else EFFECT)


def test_experiments_are_not_passed_over_in_silence(faults):
    with pytest.warns(UserWarning, match="experiments"):
        Graph.read(faults / "experiments.fusion.txt")


@pytest.mark.parametrize("name", ["property.bif", "prose.bif"])
def test_properties_in_a_network_are_no_probabilities(faults, name):
    result = posverify.check(faults / name, "P(B=yes | do(A))")
    assert [effect.estimate for effect in result.effects] == approx([0.1, 0.8])


def test_a_network_with_spaces_in_its_values(faults):
    result = posverify.check(faults / "spaces.bif", EFFECT)
    assert any(" " in value for values in result.domains.values() for value in values)
    assert {effect.verdict for effect in result.effects} == {"identified"}
