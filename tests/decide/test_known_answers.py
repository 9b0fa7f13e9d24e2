"""`check` on public data whose answers are known."""

import gzip
import json
from pathlib import Path

import pytest

import posverify
from tests.cases import fault_in, fresh_cases, query_of, run_case

TITANIC = "{Sex Age} -> Class; {Sex Age Class} -> Survived"


def lines_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def at(answers, **values):
    return next(a for a in answers if values.items() <= (a.do | a.outcome).items())


def test_reported_cases(shared):
    for case in lines_of(shared / "cases/reported.jsonl"):
        effect = run_case(case)
        assert (effect.verdict, fault_in(case, effect)) == (case["verdict"], None), case["id"]


def test_every_tenth_support_is_decided_and_right(shared):
    cases = lines_of(shared / "cases/supports.jsonl.gz")
    # The last three need a wished-for cell or split latents.
    for case in [*cases[::10], cases[257], cases[456], cases[1161]]:
        effect = run_case(case, timeout=None)
        assert effect.verdict != "unknown" and fault_in(case, effect) is None, case["id"]


@pytest.mark.parametrize("harsh", [False, True])
def test_fresh_cases(harsh):
    effects = [(case, run_case(case, timeout=None)) for case in fresh_cases(120, 11, harsh)]
    assert [fault_in(*answered) for answered in effects] == [None] * 120
    assert sum(effect.verdict == "unknown" for _, effect in effects) <= 1


def test_networks(shared):
    for case in lines_of(shared / "cases/networks.jsonl"):
        path = shared / "data/networks" / case["network"]
        (effect,) = posverify.check(path, query_of(case | {"given": {}}), timeout=None).effects
        assert effect.verdict == case["verdict"], case
        assert effect.bounds[0] - 1e-6 <= case["truth"] <= effect.bounds[1] + 1e-6
        assert effect.estimate is not None or posverify.replay(effect.certificate.to_dict()).valid


def test_titanic_as_counts_and_as_rows(shared):
    tables, query = shared / "data/tables", "P(Survived | do(Class))"
    counts = posverify.check(TITANIC, query, tables / "titanic_counts.csv", weights="Freq")
    crew = at(counts.effects, Class="Crew", Survived="Yes")
    assert crew.verdict == "not identifiable"
    assert crew.bounds == pytest.approx((0.336606, 0.386129), abs=1e-6)
    assert list(map(str, crew.violations.rules)) == [
        "Class=Crew never occurs with Age=Child: 109 people, 5.0%"
    ]
    against_third = [c for c in counts.contrasts if c.versus == {"Class": "3rd"}]
    assert at(against_third, Class="1st", Survived="Yes").estimate == pytest.approx(
        0.254943, abs=1e-6
    )
    rows = posverify.check(TITANIC, query, tables / "titanic_rows.csv")
    assert [(e.verdict, pytest.approx(e.bounds)) for e in rows.effects] == [
        (e.verdict, e.bounds) for e in counts.effects
    ]


def test_nhefs(shared):
    result = posverify.check(
        "{sex race education exercise active age} -> {qsmk death}; qsmk -> death",
        "P(death=1 | do(qsmk))",
        shared / "data/tables/nhefs.csv",
        bins={"age": [30, 40, 50, 60, 70]},
        timeout=None,
    )
    quitting = at(result.effects, qsmk="1")
    assert (quitting.verdict, quitting.shown) == ("not identifiable", "covers the rows")
    assert (quitting.violations.strata, quitting.violations.people) == (228, 452)
    assert quitting.bounds == pytest.approx((0.136590, 0.414061), abs=1e-6)
    assert at(result.contrasts, qsmk="1").bounds == pytest.approx((-0.080928, 0.236445), abs=1e-6)
    assert posverify.replay(result.to_dict()).valid


@pytest.mark.parametrize(
    ("graph", "query", "table", "adjustment"),
    [
        ("sachs.tetrad.txt", "P(akt | do(erk))", "sachs_discrete.tsv", ("pip3", "pka")),
        ("sachs.tetrad.txt", "P(akt | do(erk=3))", "sachs_discrete.tsv", ("pip3", "pka")),
        (
            "brfss_diabetes_pretty.dagitty",
            "P(Diabetes_binary | do(Smoker))",
            "brfss2015_diabetes_subset.csv",
            ("Education",),
        ),
    ],
)
def test_one_set_serves_every_level(shared, graph, query, table, adjustment):
    result = posverify.check(shared / "data/graphs" / graph, query, shared / "data/tables" / table)
    assert {(e.verdict, e.adjustment) for e in result.effects} == {("identified", adjustment)}


def test_open_problems_get_no_wrong_answer():
    for case in lines_of(Path(__file__).parents[2] / "benchmarks/open_supports.jsonl")[:3]:
        assert fault_in(case, run_case(case, timeout=None)) is None
