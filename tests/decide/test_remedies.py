"""A cell that is not identifiable says what to ask instead, and whom to recruit."""

from itertools import product

import pytest
from hypothesis import given

from posverify import Model, check
from posverify.strategies import counts
from tests.decide.test_check import CELL, table
from tests.properties.cases import cases

PERIODS = "L0 -> {A0 L1 A1 Y}; A0 -> {L1 A1 Y}; L1 -> {A1 Y}; A1 -> Y; L1 <-> Y"


def all_but(names, lacks):
    rows = [row for row in product((0, 1), repeat=len(names.split())) if not lacks(*row)]
    return table(names, " ".join("".join(map(str, row)) for row in rows))


def offered(entry):
    return {nearby["kind"]: nearby["query"] for nearby in entry["instead"]}


def test_the_back_door():
    data = table("Z X Y", "000:30 001:10 010:10 011:30 100:15 101:5")
    identified, refuted = check("backdoor", "P(Y=1 | do(X))", data).to_dict()["effects"]
    assert "instead" not in identified
    assert refuted["needs"] == [{"Z": "1", "X": "1"}]
    assert [(x["query"], x["covers"], x["share"]) for x in refuted["instead"]] == [
        ("P(Y=1 | do(X), X=1)", "those who had X=1", 0.4),
        ("P(Y=1 | do(X=1), Z=0)", "those with Z=0", 0.8),
        ("P(Y=1 | do(X := X if Z == 1 else 1))", "everyone, but X stays as it was where Z=1", 1),
    ]
    rule = check("backdoor", offered(refuted)["rule"], data).effects[0]
    assert rule.estimate == pytest.approx(0.8 * 0.75 + 0.2 * 0.25)


def test_a_mean_is_offered_means():
    data = all_but("Z X Y", lambda z, x, y: z and x)
    mean = check("backdoor", "P(Y | do(X=1))", data, mean=True).to_dict()["means"][0]
    assert offered(mean)["outside"] == "P(Y | do(X=1), Z=0)"
    assert mean["needs"] == [{"Z": "1", "X": "1"}]


def test_a_rule_that_moves_nobody_is_not_offered():
    data = table("Z X Y", "000 001 110 111")
    assert not any("rule" in offered(e) for e in check("backdoor", CELL, data).to_dict()["effects"])


def test_a_question_about_nobody_is_not_offered():
    data = table("Z X Y", "010 011 100 101 110 111 200 201")
    (effect,) = check("backdoor", "P(Y=1 | do(X=1), X=0)", data).effects
    assert [(x.covers, x.share) for x in effect.instead if x.kind == "outside"] == [
        ("those with Z=1", 0.5)
    ]


def test_a_network_with_its_domains_as_lists():
    stored = {"mechanisms": {}}
    for name, inputs in (("Z", []), ("X", ["Z"]), ("Y", ["Z", "X"])):
        rows = [{"when": ["0"], "p": ["1", "0"]}] * (name == "X")
        stored["mechanisms"][name] = {"inputs": inputs, "rows": rows, "otherwise": ["1/2", "1/2"]}
    (effect,) = check(Model.from_dict(stored, {name: ["0", "1"] for name in "ZXY"}), CELL).effects
    assert list(effect.needs) == [{"Z": "0", "X": "1"}]


def test_no_cells_defeat_a_hedge():
    (entry,) = check("X -> Y; X <-> Y", CELL, table("X Y", "00 01 10")).to_dict()["effects"]
    assert (entry["verdict"], entry["instead"], entry["needs"]) == ("not identifiable", [], None)


def test_the_formula_that_needs_least_is_taken():
    # Adjusting for Z1 lacks two strata, and adjusting for Z2 lacks one.
    data = table("Z1 Z2 X Y", "0000 0001 0010 0011 1100 1101 2100 2101")
    (effect,) = check("fig2a", CELL, data).effects
    assert len(effect.needs) == 1


def test_two_periods():
    data = all_but("L0 A0 L1 A1 Y", lambda l0, a0, l1, a1, y: (l0 and a0) or (l1 and a1))
    (entry,) = check(PERIODS, "P(Y=1 | do(A0=1, A1=1))", data).to_dict()["effects"]
    rule = "P(Y=1 | do(A0 := A0 if L0 == 1 else 1, A1 := A1 if L1 == 1 else 1))"
    assert offered(entry) == {"rule": rule}
    # Whoever is recruited at the first period must go on to take the second treatment.
    assert sorted("".join(cell.values()) for cell in entry["needs"]) == ["0111", "1101"]


def test_a_rule_is_relaxed():
    data = all_but("L0 A0 L1 A1 Y", lambda l0, a0, l1, a1, y: l1 and a1 and not l0)
    (entry,) = check(PERIODS, "P(Y=1 | do(A0=1, A1 := L1))", data).to_dict()["effects"]
    assert offered(entry)["rule"] == "P(Y=1 | do(A0=1, A1 := A1 if L0 == 0 and L1 == 1 else L1))"


def test_planning_a_study():
    options = {"domains": {"Z": 50}, "impossible": "Z=3, X=1"}
    (entry,) = check("backdoor", CELL, **options).to_dict()["effects"]
    assert entry["needs"] == [{"Z": "3", "X": "1"}]
    assert offered(entry)["outside"] == "P(Y=1 | do(X=1), Z != 3)"
    assert {nearby["share"] for nearby in entry["instead"]} == {None}


def test_names_and_values_that_need_quotes():
    z = ['a "b"', 'a "b"', 'a "b"', 'a "b"', "c, d", "c, d"]
    data = {"my z": z, "X": ["no", "no", "yes)", "yes)", "no", "no"], "Y": [0, 1] * 3}
    graph = '"my z" -> {X Y}; X -> Y'
    (effect,) = check(graph, 'P(Y=1 | do(X="yes)"))', data).effects
    assert len(effect.instead) == 3
    for nearby in effect.instead:
        assert {e.verdict for e in check(graph, str(nearby.query), data).effects} == {"identified"}


def test_censoring_keeps_its_level():
    data = {"Z": [0] * 6 + [1] * 3, "X": [0, 0, 0, 1, 1, 1, 0, 0, 0], "C": [0, 0, 1] * 3}
    data["Y"] = [0, 1, None] * 3
    graph = "Z -> {X C Y}; X -> {C Y}; C -> Y"
    (effect,) = check(graph, "P(Y=1 | do(X=1, C=0))", data).effects
    assert effect.instead
    for nearby in effect.instead:
        assert "C=0)" in str(nearby.query)
        assert {e.verdict for e in check(graph, str(nearby.query), data).effects} == {"identified"}


@given(cases(max_nodes=4))
def test_what_is_offered_is_identified_and_what_is_needed_suffices(case):
    graph, query, model = case
    data, options = counts(model), {"weights": "count", "domains": model.domains, "learner": False}
    refuted = [e for e in check(graph, query, data, **options).effects if e.instead or e.needs]
    for effect in refuted[:2]:
        for nearby in effect.instead:
            found = check(graph, str(nearby.query), data, **options).effects
            assert {one.verdict for one in found} == {"identified"}
        if effect.needs:
            fuller = {name: list(column) for name, column in data.items()}
            for cell in effect.needs:
                for name, column in fuller.items():
                    column.append(1 if name == "count" else cell.get(name, column[0]))
            assert check(graph, effect.cell, fuller, **options).effects[0].verdict == "identified"
