"""A missing value is needed only where it is read, and no advice leads to a wrong number."""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas
import pytest

from posverify import InputError, check, replay

FOLLOWED = "W -> {A C Y}; A -> {C Y}; C -> Y"
DEATH = "A0 -> {D A1 Y}; D -> {A1 Y}; A1 -> Y"


def table(names, rows):
    return pandas.DataFrame(rows, columns=[*names, "n"])


def estimates(result):
    return [answer.estimate for answer in result.effects or result.means]


#: The risk is 0.2 at W=0 and 0.8 at W=1. Half are at each, but those at W=1 are more often lost.
LOST = table(
    "WACY",
    [
        *([0, a, c, y, n] for a in (0, 1) for c, y, n in [(0, 0, 72), (0, 1, 18), (1, None, 10)]),
        *([1, a, c, y, n] for a in (0, 1) for c, y, n in [(0, 0, 10), (0, 1, 40), (1, None, 50)]),
    ],
)
#: Under A0=1, a fifth die early. Of the others, A1=0 loses a half and A1=1 a quarter.
DIED = table(
    ["A0", "D", "A1", "Y"],
    [
        [a, *row]
        for a in (0, 1)
        for row in [[1, None, 1, 20], [0, 0, 0, 20], [0, 0, 1, 20], [0, 1, 0, 30], [0, 1, 1, 10]]
    ],
)


@pytest.mark.parametrize("missing", ["stop", "drop", "level", "bound"])
@pytest.mark.parametrize("graph", [FOLLOWED, FOLLOWED.removesuffix("; C -> Y")])
def test_the_censored_count_but_need_no_outcome(graph, missing):
    result = check(graph, "P(Y=1 | do(A, C=0))", LOST, "n", missing=missing)
    assert estimates(result) == [0.5, 0.5] and result.to_dict()["people"] == 400
    assert any("gained C -> Y" in note for note in result.notes) == (graph != FOLLOWED)


def test_an_empty_column_matters_only_if_it_is_needed():
    data = LOST.assign(M=None)
    assert estimates(check(f"{FOLLOWED}; Y -> M", "P(Y=1 | do(A=1, C=0))", data, "n")) == [0.5]
    with pytest.raises(InputError, match="Y is missing in 12 rows"):
        check(FOLLOWED, "P(Y=1 | do(A=1, C=0))", LOST.assign(Y=None), "n", missing="bound")


def test_the_censored_need_no_continuous_outcome_or_later_covariate():
    rng = np.random.default_rng(0)
    w, a = rng.normal(size=3000), rng.integers(0, 2, 3000)
    lost = rng.random(3000) < 1 / (1 + np.exp(1 - w))
    later = w + rng.normal(size=3000)
    y = 2 * a + w + later + rng.normal(size=3000)
    data = {"W": w, "A": a, "C": lost * 1, "L": later, "Y": y}
    data |= {name: np.where(lost, np.nan, data[name]) for name in "LY"}
    result = check(f"{FOLLOWED}; W -> L -> Y", "P(Y | do(A, C=0))", data)
    assert [mean.modelled.estimate for mean in result.means] == pytest.approx([0, 2], abs=0.2)


@pytest.mark.parametrize("missing", ["stop", "drop"])
def test_dropping_the_censored_is_refused(missing):
    with pytest.raises(InputError, match=r"Everyone with C=1 lacks Y.*add C=0 inside do") as error:
        check(FOLLOWED, "P(Y=1 | do(A))", LOST, "n", missing=missing)
    assert "--missing drop" not in str(error.value)


def test_dropping_only_among_those_who_stayed_is_refused():
    data = pandas.concat([LOST, table("WACY", [[0, 0, 0, None, 5]])])
    with pytest.raises(InputError, match=r"missing in 1 of 13 rows.*change their share"):
        check(FOLLOWED, "P(Y=1 | do(A, C=0))", data, "n", missing="drop")
    (effect,) = check(FOLLOWED, "P(Y=1 | do(A=0, C=0))", data, "n", missing="bound").effects
    assert effect.bounds == pytest.approx([(205 * n / 95 + 160) / 405 for n in (18, 23)])


def test_a_value_that_a_formula_reads_in_another_arm_is_needed():
    rows = [[*cell, 10] for cell in itertools.product((0, 1), repeat=3)] + [[0, 1, None, 5]]
    data = table("XMY", rows)
    assert estimates(check("X -> {M Y}; M -> Y", "P(Y=1 | do(X=1))", data, "n")) == [0.5]
    with pytest.raises(InputError, match="Y is missing in 1 row"):
        check("X -> M -> Y; X <-> Y", "P(Y=1 | do(X=1))", data, "n")


@pytest.mark.parametrize("missing", ["stop", "drop"])
def test_the_dead_are_never_dropped(missing):
    with pytest.raises(InputError, match='absorbing="D=1"') as error:
        check(DEATH, "P(Y=1 | do(A0=1, A1=1))", DIED, "n", missing=missing)
    assert "--missing drop" not in str(error.value)


@pytest.mark.parametrize("absorbing", ["D=1", ["d=1.0"], {"D": 1}])
def test_after_an_absorbing_event_no_treatment_is_needed(absorbing):
    one = check(DEATH, "P(Y=1 | do(A0=1, A1=1))", DIED, "n", absorbing=absorbing)
    every = check(DEATH, "P(Y=1 | do(A0=1, A1))", DIED, "n", absorbing=absorbing)
    assert estimates(one) == [0.4] and estimates(every) == [0.6, 0.4]
    assert one.to_dict()["people"] == every.to_dict()["people"] == 200
    ours, theirs = one.effects[0].interval, every.effects[1].interval
    assert (ours.low, ours.high) == pytest.approx((theirs.low, theirs.high), abs=0.02)
    assert replay(one, every, data=DIED).valid


def test_the_outcome_of_the_dead_is_never_assumed():
    data = DIED.assign(Y=DIED.Y.where(DIED.D == 0))
    with pytest.raises(
        InputError, match="after D=1 the outcome is the one recorded, but Y is empty"
    ):
        check(DEATH, "P(Y=1 | do(A0=1, A1=1))", data, "n", absorbing="D=1", missing="drop")


@pytest.mark.parametrize(
    ("absorbing", "message"),
    [("D", "must name events"), ("Q=1", "Q"), ("D=2", "no value 2"), ("A0=1", "set by the query")],
)
def test_bad_events(absorbing, message):
    with pytest.raises(InputError, match=message):
        check(DEATH, "P(Y=1 | do(A0=1, A1=1))", DIED, "n", absorbing=absorbing)


@pytest.mark.parametrize("missing", ["bound", "level"])
def test_a_missing_outcome_is_never_a_non_event(missing):
    result = check("W -> {A Y}; A -> Y", "P(Y=1 | do(A=1))", LOST, "n", missing=missing)
    (effect,) = result.effects
    assert effect.verdict == "not identifiable"
    assert effect.bounds == pytest.approx([Fraction(58, 200), Fraction(118, 200)])
    assert 0.2 < effect.interval.low < 0.29 and 0.59 < effect.interval.high < 0.68


def test_values_missing_here_and_there_may_be_dropped():
    data = pandas.concat([LOST.dropna(), table("WACY", [[0, 0, 0, None, 5], [1, 1, 0, None, 5]])])
    with pytest.raises(InputError, match=r"--missing bound.*pure chance, --missing drop"):
        check("W -> {A Y}; A -> Y", "P(Y=1 | do(A))", data, "n")
    result = check("W -> {A Y}; A -> Y", "P(Y=1 | do(A))", data, "n", missing="drop")
    assert estimates(result) == pytest.approx([58 / 140] * 2)


def test_loss_to_follow_up_in_nhefs(shared):
    data = pandas.read_csv(shared / "data/tables/nhefs.csv")
    data["C"] = data.wt82_71.isna().astype(int)
    graph = "{sex age} -> {qsmk C wt82_71}; qsmk -> {C wt82_71}; C -> wt82_71"
    result = check(graph, "P(wt82_71 | do(qsmk, C=0))", data, bins={"age": [50]})
    assert estimates(result) == pytest.approx([1.833095, 4.816113], abs=1e-6)


def test_death_and_censoring_over_two_periods(shared):
    order = ["L0", "A0", "C1", "D1", "L1", "A1", "C2", "D2"]
    edges = [f"{a} -> {b}" for a, b in itertools.combinations(order, 2)]
    graph = "; ".join([*edges, "U [latent]", "U -> {L0 D1 L1 D2}"])
    query, data = "P(D2=1 | do(A0=1, A1=1, C1=0, C2=0))", shared / "data/tables/art_two_periods.csv"
    with pytest.raises(InputError, match='absorbing="D1=1"'):
        check(graph, query, data, missing="drop")
    assert estimates(check(graph, query, data, absorbing="D1=1")) == pytest.approx([0.092108], 1e-5)


def test_the_dead_are_not_among_the_treated():
    data = {"D": [1, 0, 0, 0, 0], "A": [None, 0, 0, 1, 1], "Y": [1, 0, 1, 0, 1]}
    options = {"data": data | {"n": [50, 5, 5, 30, 10]}, "weights": "n", "absorbing": "D=1"}
    graph = "D -> {A Y}; A -> Y"
    assert check(graph, "P(Y=1 | do(A))", **options).contrasts[1].treated is None
    with pytest.raises(InputError, match="A has no value of its own after D=1"):
        check(graph, "P(Y=1 | do(A), A=1)", **options)
    assert estimates(check(graph, "P(Y=1 | do(A), A=1, D=0)", **options)) == [0.5, 0.25]


def test_the_dead_lend_no_mediator_to_another_world():
    data = {
        "X": [0, 0, 0, 1, 1],
        "D": [1, 0, 0, 0, 0],
        "M": [None, 0, 1, 0, 1],
        "Y": [1, 0, 1, 0, 1],
    }
    graph, query = "X -> {D M Y}; D -> {M Y}; M -> Y", "P(Y=1 | do(X=1, M := M[X=0]))"
    with pytest.raises(InputError, match="M would have had, and after D=1 it has none"):
        check(graph, query, data, absorbing="D=1")


def _dead_with_an_unrecorded_cause():
    """L and A1 each copy their cause 3 times in 4, and Y is L. The dead lack L and A1."""
    rows = [
        [a0, d, *([None] * 2 if d else [own, a1]), own, (3 if own == a0 else 1) * (1 + (a1 == own))]
        for a0, d, own, a1 in itertools.product((0, 1), repeat=4)
    ]
    return table(["A0", "D", "L", "A1", "Y"], rows)


@pytest.mark.parametrize(
    ("edges", "gained", "truth"),
    [
        ("A0 -> L", "A0 -> Y", 0.75),
        ("U [latent]; A0 -> U -> L", "A0 -> Y", 0.75),
        ("U [latent]; U -> {A0 L}", "U -> Y", 0.5),
        ("A0 -> L; A0 <-> L", "A0 <-> Y", 0.75),
    ],
)
def test_what_the_dead_lack_may_still_act_on_their_outcome(edges, gained, truth):
    graph = f"{edges}; A0 -> D; L -> {{A1 Y}}; D -> {{A1 Y}}; A1 -> Y"
    data, query = _dead_with_an_unrecorded_cause(), "P(Y=1 | do(A0=1, A1=1))"
    result = check(graph, query, data, "n", absorbing="D=1", weighting="counts")
    low, high = result.effects[0].bounds
    assert low <= truth <= high and (low == high) == ("<->" not in edges)
    assert any(gained in note for note in result.notes)


UNTREATED = table("XY", [[0, 0, 30], [0, 1, 20], [1, None, 50]])


@pytest.mark.parametrize(
    ("graph", "query", "data", "options", "message"),
    [
        ("X -> Y; X <-> Y", "P(Y=1 | do(X=0))", UNTREATED, {}, "without X=0 have no Y"),
        (DEATH, "P(Y | do(A0, A1))", DIED, {"absorbing": "D=1"}, "with D=1 have no A1"),
        (
            "A0 -> {D L Y}; L -> {A1 Y}; D -> {A1 Y}; A1 -> Y",
            "P(Y | do(A0, A1))",
            _dead_with_an_unrecorded_cause(),
            {"absorbing": "D=1", "monotone": "A0 -> Y"},
            "with D=1 have no L",
        ),
        ("X -> Y", "P(Y | do(X))", table("XY", [[0, 1, 5], [1, 1, 5]]), {}, "only one value"),
        (
            "X -> Y",
            "P(Y | do(X=0))",
            table("XY", [[0, 0, 5], [1, 1, 5], [None, 1, 5]]),
            {"missing": "level"},
            "a missing X is neither higher nor lower",
        ),
        (
            "X -> Y -> D",
            "P(Y | do(X))",
            table("XYD", [[0, 1, 1, 5], [0, None, 0, 5], [1, None, 1, 5], [1, 0, 0, 5]]),
            {"missing": "bound", "monotone": "Y -> D"},
            "monotone also names what it causes",
        ),
    ],
)
def test_a_value_that_was_filled_in_is_never_ranked(graph, query, data, options, message):
    with pytest.raises(InputError, match=message):
        edge = "D -> A1" if graph == DEATH else "X -> Y"
        check(graph, query, data, "n", **{"monotone": edge, **options})


def test_a_monotone_edge_keeps_the_outcomes_that_were_recorded():
    data = table("XY", [[0, 0, 30], [0, 1, 20], [1, 0, 10], [1, None, 40]])
    options = {"monotone": "X -> Y", "missing": "bound"}
    result = check("X -> Y; X <-> Y", "P(Y=1 | do(X=0))", data, "n", **options)
    assert result.effects[0].bounds == (0.2, 0.6)
    assert replay(result.proof(), data=data).valid


def test_a_table_that_was_filled_for_one_question_proves_no_other():
    proof = check(FOLLOWED, "P(Y=1 | do(A=1, C=0))", LOST, "n").proof()
    assert replay(proof, data=LOST).valid
    asked = proof | {"query": "P(Y=1 | do(A=1, C=1))"}
    assert "counted for another query" in replay(asked, data=LOST).reason
    drawn = proof | {"graph": proof["graph"].replace("; C -> Y", "")}
    assert "go with another graph" in replay(drawn, data=LOST).reason


def counted(names, rows):
    return table(names, [[*row, n] for row, n in Counter(map(tuple, rows)).items()])


def _through_a_mediator(written):
    """Y does not read X, so it is monotone in X with M held fixed. X lowers M, and M raises Y."""
    people = enumerate(itertools.product((0, 1), (0, 1), range(100)))
    rows = [(z, x * (1 - z), i, e % 2) for i, (z, x, e) in people]
    return counted("ZXMY", [(z, x, written(1 - x, i), 1 - x if z else y) for z, x, i, y in rows])


@pytest.mark.parametrize(
    ("written", "query", "message"),
    [
        (lambda m, i: m if i else None, "P(Y=1 | do(X=1))", "M is missing in 1 row"),
        (lambda m, i: m + i / 1000, "P(Y=1 | do(X=1))", "without the exact value of M"),
        (lambda m, i: m + i / 1000, "P(Y=1 | do(X=1), M < 1)", "without the exact value of M"),
    ],
)
def test_a_monotone_edge_never_comes_to_cover_a_path_through_a_hidden_column(
    written, query, message
):
    graph, options = "Z -> {X Y}; X -> {M Y}; M -> Y", {"monotone": "X -> Y", "weighting": "counts"}
    whole = check(graph, "P(Y=1 | do(X=1))", _through_a_mediator(lambda m, _: m), "n", **options)
    assert whole.effects[0].bounds == (0.25, 0.75)
    with pytest.raises(InputError, match=message):
        check(graph, query, _through_a_mediator(written), "n", **options)


def test_the_mediator_of_a_natural_effect_is_not_filled_in_for_the_censored():
    cells = itertools.product((0, 1), repeat=4)
    data = counted("XCMY", [(x, c, *([None] * 2 if c else [m, y])) for x, c, m, y in cells])
    with pytest.raises(InputError, match="M is missing in 2 rows"):
        check("X -> {M Y C}; M -> Y; C -> Y", "P(Y=1 | do(X=1, C=0, M := M[X=0]))", data, "n")


@pytest.mark.parametrize("levels", [200, 2])
def test_outcomes_that_are_set_aside_still_show_the_range(levels):
    rows = [
        row
        for n in range(200)
        for y in [n % levels]
        for row in [(0, 0, y / 100), (0, 1, 1 + y / 100), (1, 0, 90 + y / 20), (1, 0, 95)]
    ]
    found = [
        check("backdoor", "P(Y | do(X=1))", counted("ZXY", own), "n", mean=True).means[0].bounds
        for own in (rows, [*rows[:-1], (1, 0, None)])
    ]
    assert found[0] == pytest.approx(found[1]) and found[1][1] > 45


@pytest.mark.parametrize("hidden", ["L <-> A", "U [latent]; U -> {L A}"])
def test_a_latent_that_the_dead_cannot_pass_on_confounds_nothing(hidden):
    rows = []
    for d, u, own, a, y in itertools.product((0, 1), (0, 1), range(4), range(4), range(10)):
        own, a = u ^ (own == 0), u ^ (a == 0)
        rows.append((d, *([None] * 2 if d else [own, a]), int(y < 1 + 4 * own + 3 * a * (1 - d))))
    graph, data = f"{hidden}; D -> {{L A Y}}; L -> Y; A -> Y", counted("DLAY", rows)
    assert estimates(check(graph, "P(Y=1 | do(A=1))", data, "n", absorbing="D=1")) == [0.45]


def test_a_treatment_that_the_dead_did_have_keeps_its_effect():
    cells = itertools.product((0, 1), repeat=3)
    data = counted("DLAY", [(d, None if d else own, a, a) for d, own, a in cells])
    graph = "L -> A -> Y; D -> Y"
    assert estimates(check(graph, "P(Y=1 | do(A=1))", data, "n", absorbing="D=1")) == [1]
    with pytest.raises(InputError, match="the rule for A reads L, which those with D=1 lack"):
        check(graph, "P(Y=1 | do(A := L))", data, "n", absorbing="D=1")


def test_a_declared_cell_is_about_recorded_values():
    query, options = "P(Y=1 | do(A0=1, A1=1))", {"absorbing": "D=1", "impossible": "D=1, A1=1"}
    result = check(DEATH, query, DIED, "n", **options)
    assert estimates(result) == [0.4] and replay(result.proof(), data=DIED).valid
    data = table("XY", [[0, 0, 80], [0, None, 20], [1, 0, 50], [1, 1, 50]])
    with pytest.raises(InputError, match="Fill in the outcomes that it settles"):
        check("X -> Y", "P(Y | do(X))", data, "n", missing="bound", impossible="X=0, Y=1")


@pytest.mark.parametrize("carried", [None, 1])
def test_an_event_may_be_carried_forward_where_the_outcome_varies(carried):
    names = ["D1", "A1", "D2", "L2", "A2", "Y"]
    rows = []
    for d1, a1, d2, l2, a2, y in itertools.product((0, 1), repeat=6):
        later = [1, None, None, 1] if d2 else [0, l2, a2, 2 + y]
        rows.append([1, None, carried, None, None, 0] if d1 else [0, a1, *later])
    graph = "; ".join(map(" -> ".join, itertools.combinations(names, 2)))
    options = {"absorbing": "D1=1, D2=1", "mean": True}
    result = check(graph, "P(Y | do(A1=1, A2=1))", counted(names, rows), "n", **options)
    assert estimates(result) == [0.875]
