"""The tightest bounds, against published trials, a plain linear program, and random models."""

import copy
import gc
import gzip
import itertools
import json
import pickle
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import linprog

import posverify
from posverify import Graph, InputError, Model, Query, check
from posverify.models.mechanism import Mechanism, certain, uniform
from tests.bounds import assumptions, cases
from tests.bounds.cases import CHOLESTYRAMINE, INSTRUMENT, VITAMIN_A, counts
from tests.cases import fault_in, run_case

ARMS = "P(Y=1 | do(X))"


def treated_less_untreated(result):
    return next(contrast for contrast in result.contrasts if contrast.do["X"] == "1")


def by_listing_types(data, sizes, score, allowed=lambda takes: True):
    """Both ends for an instrument, from a program with a column for every response type."""
    z, x, y = sizes
    seen = np.zeros(sizes)
    np.add.at(seen, tuple(np.array(data[name], dtype=int) for name in "ZXY"), data["n"])
    takes = filter(allowed, itertools.product(range(x), repeat=z))
    types = list(itertools.product(takes, itertools.product(range(y), repeat=x)))
    rows = [[(f[a], g[b]) == (b, c) for f, g in types] for a, b, c in np.ndindex(sizes)]
    chances = (seen / seen.sum(axis=(1, 2), keepdims=True)).ravel()
    scores = np.array([score(f, g) for f, g in types], dtype=float)
    return [sign * linprog(sign * scores, A_eq=rows, b_eq=chances).fun for sign in (1, -1)]


@pytest.mark.parametrize(
    ("data", "ends", "digits"),
    [(VITAMIN_A, (-0.194623, 0.005394), 1e-6), (CHOLESTYRAMINE, (0.391, 0.779), 1e-3)],
)
def test_the_two_trials(data, ends, digits):
    result = check(INSTRUMENT, ARMS, data, "n")
    contrast = treated_less_untreated(result)
    assert contrast.bounds == approx(ends, abs=digits) and contrast.sharp
    assert contrast.to_dict()["attained"] == list(contrast.bounds)
    assert result.fit is None and cases.unproved(result) is None


def test_some_shared_cases(shared):
    with gzip.open(shared / "cases" / "bounds.jsonl.gz", "rt") as lines:
        listed = list(map(json.loads, lines))
    for case in listed[::60] + [case for case in listed if not case["effect"]["sharp"]][:2]:
        result = cases.run(case)
        assert cases.fault_in(case, result) is None, case["id"]
        assert all(answer.sharp for answer in cases.answers(case, result).values()), case["id"]


def test_fresh_cases_of_every_shape():
    for case in cases.fresh(len(cases.SHAPES), seed=5):
        result = cases.run(case)
        assert cases.fault_in(case, result) is None, case
        assert all(answer.sharp for answer in cases.answers(case, result).values()), case


@pytest.mark.parametrize("seed", range(12, 12 + len(assumptions.SHAPES)))
def test_whole_results_under_assumptions(seed):
    assert all(effect.verdict != "unknown" for effect in assumptions.judged(seed).effects)


def test_the_models_of_a_pair_are_ordinary_ones_once_read():
    def model():
        return check(INSTRUMENT, ARMS, VITAMIN_A, "n").effects[1].certificate.models[1]

    cells = [Query.parse(f"P(Y={y} | do(X={x}))") for x, y in ("01", "11", "10")]
    unread, written = model(), Model.from_dict(model().to_dict(), model().domains)
    assert [unread.effect(cell) for cell in cells] == [written.effect(cell) for cell in cells]
    assert type(copy.deepcopy(model())) is Model and model() == model()
    assert pickle.loads(pickle.dumps(written)) == written
    assert model().intervene({"X": 1}).probability({"Y": 1}) == written.effect(cells[1])


def test_a_level_that_nobody_has_leaves_no_note_about_the_treated():
    rows = {("0",): (Fraction(3, 4), Fraction(1, 4)), ("1",): uniform(2)}
    mechanisms = {"X": Mechanism(otherwise=certain(0, 2)), "Y": Mechanism(("X",), rows)}
    network = Model(dict.fromkeys("XY", ("0", "1")), {}, mechanisms)
    result = check(network, "P(Y | do(X))", mean=True)
    assert all(contrast.sharp for contrast in result.mean_contrasts) and not result.notes


@pytest.mark.parametrize("seed", [5, 19])
def test_ends_that_only_improving_one_district_at_a_time_reaches(seed):
    graph = Graph.parse("X -> A -> M -> Y; X -> M; A -> Y; X <-> M; A <-> Y")
    sizes = dict.fromkeys(graph.nodes, 2)
    data = counts(graph.nodes, cases.random_model(graph, sizes, random.Random(seed))({}))
    result = check(graph, ARMS, data, "n", sizes, weighting="exact")
    assert all(answer.sharp for answer in (*result.effects, *result.contrasts))
    assert cases.unproved(result) is None


def test_descendants_that_do_not_fit_are_left_out_of_the_programs(monkeypatch):
    monkeypatch.setattr("posverify.limits.PROGRAM_CHANCES", 20)
    data = {name: column * 6 for name, column in VITAMIN_A.items()}
    data["W"] = [value for value in range(6) for _ in VITAMIN_A["n"]]
    result = check(f"{INSTRUMENT}; Y -> W", ARMS, data, "n", weighting="exact")
    contrast = treated_less_untreated(result)
    assert contrast.bounds == approx((-0.194623, 0.005394), abs=1e-6) and not contrast.sharp
    assert cases.unproved(result) is None


def test_a_mean_and_its_contrast_have_programs_of_their_own():
    data = cases.instrument(1, 3, 2, 3, seed=2)
    result = check(INSTRUMENT, "P(Y | do(X))", data, "n", mean=True)
    assert result.means[1].bounds == approx(by_listing_types(data, (3, 2, 3), lambda f, g: g[1]))
    ends = by_listing_types(data, (3, 2, 3), lambda f, g: g[0] - g[1])
    assert result.mean_contrasts[0].bounds == approx(ends) and result.mean_contrasts[0].sharp
    assert cases.unproved(result) is None


def test_a_program_that_is_solved_on_part_of_its_diagram():
    data = cases.instrument(1, 5, 3, 5, seed=3)
    result = check(INSTRUMENT, "P(Y=1 | do(X))", data, "n")
    assert result.effects[0].ends.programs.search.largest > 1500
    assert all(answer.sharp for answer in (*result.effects, *result.contrasts))
    assert cases.unproved(result) is None


def test_many_strata_keep_their_models_in_the_proof():
    data = cases.instrument(120, 2, 2, 2)
    result = check(f"{INSTRUMENT}; W -> {{Z X Y}}", "P(Y=1 | do(X=1))", data, "n", {"W": 120})
    assert result.effects[0].sharp and "too large to write as a pair" in " ".join(result.notes)
    assert cases.unproved(result) is None


@pytest.mark.parametrize(
    ("graph", "given"),
    [
        (f"{INSTRUMENT}; W -> {{Z X Y}}", "W"),
        ("Z -> X -> W -> Y; X -> Y; X <-> W; X <-> Y; W <-> Y", "W"),
        ("Z -> X -> Y -> W; X <-> Y", "W"),
    ],
)
def test_conditional_effects(graph, given):
    graph, sizes = Graph.parse(graph), dict.fromkeys("WXYZ", 2)
    world = cases.random_model(graph, sizes, random.Random(4), zeros=0)
    data = counts(sizes, world({}))
    result = check(graph, f"P(Y=1 | do(X), {given}=1)", data, "n")
    for effect in result.effects:
        under = world(effect.do)
        both = cases.chance(under, sizes, {"Y": "1", given: "1"})
        truth = both / cases.chance(under, sizes, {given: "1"})
        assert effect.bounds[0] <= truth <= effect.bounds[1] and effect.sharp
        assert [float(end) for end in effect.certificate.effects] == approx(effect.bounds)
    assert cases.unproved(result) is None


def test_ends_that_meet_identify_the_effect_on_that_distribution():
    rows = {"011": 3, "000": 5, "001": 2, "110": 7, "100": 1, "101": 2}
    (effect,) = check(INSTRUMENT, "P(Y=1 | do(X=1))", counts("ZXY", rows), "n").effects
    assert (effect.verdict, effect.estimate, effect.route) == ("identified", 0.3, "bounds")
    assert effect.checked and "this distribution" in effect.reason


def test_the_treated_of_a_trial_with_no_access_among_controls():
    treated = treated_less_untreated(check(INSTRUMENT, ARMS, VITAMIN_A, "n")).treated
    wald = (Fraction(2385 + 9663, 12094) - Fraction(11514, 11588)) / Fraction(9675, 12094)
    assert treated.estimate == approx(float(wald))


@pytest.mark.parametrize(
    ("edges", "sharp"),
    [
        ("W <-> X; W -> Y", True),
        ("W -> Z; U [latent]; U -> {W Z X}", True),
        ("W <-> X; Z -> W; W -> Y", False),
    ],
)
def test_several_latents_in_a_district(edges, sharp):
    graph, sizes = Graph.parse(f"{INSTRUMENT}; {edges}"), dict.fromkeys("WXYZ", 2)
    world = cases.random_model(graph, sizes, random.Random(1), zeros=0)
    result = check(graph, "P(Y=1 | do(X=1))", counts(sizes, world({})), "n")
    (effect,), seen = result.effects, cases.chance(world({}), sizes, {"X": "1", "Y": "1"})
    assert (
        effect.bounds[0] <= cases.chance(world({"X": "1"}), sizes, {"Y": "1"}) <= effect.bounds[1]
    )
    assert effect.bounds[0] > seen + 1e-6 or not sharp
    assert effect.sharp == sharp and cases.unproved(result) is None
    assert posverify.replay(effect.certificate.to_dict()).valid


@pytest.mark.parametrize("line", [4])
def test_a_pair_for_which_two_tables_must_move(line):
    lines = (Path(__file__).parents[2] / "benchmarks" / "open_supports.jsonl").read_text("utf-8")
    effect = run_case(case := json.loads(lines.splitlines()[line]), timeout=None)
    assert effect.verdict == "not identifiable" and fault_in(case, effect) is None


def test_a_network_with_free_rows_in_two_mechanisms():
    def mechanism(inputs, *chances):
        settings = itertools.product("01", repeat=len(inputs))
        rows = [(1 - Fraction(p, 10), Fraction(p, 10)) for p in chances]
        return Mechanism(tuple(inputs), dict(zip(settings, rows, strict=True)))

    mechanisms = {"W": mechanism("", 3), "X": mechanism("W", 5, 0)}
    mechanisms |= {"M": mechanism("WX", 2, 6, 0, 5), "Y": mechanism("MW", 1, 4, 8, 5)}
    result = check(Model(dict.fromkeys("WXMY", ("0", "1")), {}, mechanisms), ARMS)
    known = 0.7 * (0.4 * 0.1 + 0.6 * 0.8)
    assert result.effects[1].bounds == approx((known, known + 0.3))
    assert all(answer.sharp for answer in (*result.effects, *result.contrasts))
    assert cases.unproved(result) is None


class TestMonotone:
    data = counts("ZXY", dict(zip(map("{:03b}".format, range(8)), [40, 30, 5, 25, 10, 20, 15, 55])))  # noqa: B905

    def test_compliers_get_the_ratio_of_wald(self):
        result = check(INSTRUMENT, ARMS, self.data, "n", monotone=["Z -> X"])
        compliers = treated_less_untreated(result).to_dict()["compliers"]
        assert (compliers["verdict"], compliers["share"]) == ("identified", 0.4)
        assert compliers["estimate"] == approx((0.75 - 0.55) / 0.4)
        assert cases.unproved(result) is None
        assert treated_less_untreated(check(INSTRUMENT, ARMS, self.data, "n")).compliers is None

    def test_an_outcome_that_treatment_never_lowers(self):
        result = check(INSTRUMENT, ARMS, self.data, "n", monotone="Z -> X -> Y")
        contrast = treated_less_untreated(result)
        assert contrast.bounds[0] == approx(0.75 - 0.55) and contrast.sharp
        for model in contrast.certificate.models:
            rows = model.mechanisms["Y"]
            for u in range(len(*model.latents.values())):
                assert rows.row(("0", u))[1] <= rows.row(("1", u))[1]

    def test_an_instrument_that_works_the_other_way_is_evidence_against_it(self):
        flipped = self.data | {"Z": ["10"[int(z)] for z in self.data["Z"]]}
        result = check(INSTRUMENT, ARMS, flipped, "n", monotone=["Z -> X"])
        assert result.fit.finding == "against the graph"
        assert all(e.bounds[0] < e.bounds[1] and not e.sharp for e in result.effects)

    def test_the_order_of_words_is_named(self):
        words = self.data | {"X": [("placebo", "drug")[int(x)] for x in self.data["X"]]}
        notes = " ".join(check(INSTRUMENT, ARMS, words, "n", monotone="Z -> X").notes)
        assert "order: drug, placebo" in notes and "assuming monotonicity" in notes
        stated = check(INSTRUMENT, ARMS, words, "n", {"X": ["placebo", "drug"]}, monotone="Z -> X")
        assert stated.fit is None

    def test_compliers_get_no_value_from_a_broken_inequality(self):
        rows = dict(zip(map("{:03b}".format, range(8)), [40, 30, 9, 21, 41, 24, 15, 20]))  # noqa: B905
        result = check(INSTRUMENT, ARMS, counts("ZXY", rows), "n", monotone="Z -> X")
        compliers = treated_less_untreated(result).compliers
        assert result.fit.finding == "chance" and compliers.bounds == (-1, 1)

    @pytest.mark.parametrize(
        "edges", ["X -> Z", "Z -> Y", "Z <-> X", "Z", "Q -> X", 3, [("Z", "X")]]
    )
    def test_mistakes(self, edges):
        with pytest.raises(InputError, match="monotone"):
            check(INSTRUMENT, ARMS, self.data, "n", monotone=edges)


class TestSamplesThatBreakTheGraph:
    def broken(self, scale):
        rows = {
            z + xy: n
            for z in "01"
            for xy, n in {"00": 200, "01": 300, "10": 200, "11": 4300}.items()
        }
        return counts("ZXY", rows | {"210": scale, "211": scale})

    @pytest.mark.parametrize(("scale", "finding"), [(1, "chance"), (200, "against the graph")])
    def test_the_instrumental_inequality(self, scale, finding):
        result = check(INSTRUMENT, ARMS, self.broken(scale), "n")
        low, high = result.effects[1].bounds
        assert 0.84 < low < high and result.effects[1].verdict != "identified"
        assert result.fit.finding == finding and result.fit.sentence in result.notes
        assert "P(X=1, Y=0 | Z=2) <= 1" in result.fit.constraint

    def test_two_instruments_are_never_quite_independent(self):
        graph, sizes = Graph.parse(f"{INSTRUMENT}; W -> X"), dict.fromkeys("WXYZ", 2)
        weights = cases.random_model(graph, sizes, random.Random(0), zeros=0)({})
        rows = {cell: round(4321 * weight / weights.total()) for cell, weight in weights.items()}
        result = check(graph, ARMS, counts(sizes, rows), "n")
        assert (result.fit.finding, result.fit.used) == ("chance", True)
        assert all(effect.sharp and effect.shown == "same support" for effect in result.effects)
        assert cases.unproved(result) is None
        tied = {cell: n * (1 + (cell[0] == cell[3])) for cell, n in rows.items()}
        fit = check(graph, ARMS, counts(sizes, tied), "n").fit
        assert (fit.finding, fit.constraint) == ("against the graph", "Z is independent of W")

    def trial(self, seed, people=1500):
        """A randomised offer, a covariate, and nobody who defies the offer."""
        rng = np.random.default_rng(seed)
        w, z, (u, noise) = (
            rng.integers(0, 3, people),
            rng.integers(0, 2, people),
            rng.random((2, people)),
        )
        x = (u < 0.12 + 0.5 * z + 0.05 * w).astype(int)
        return {"W": w, "Z": z, "X": x, "Y": (noise < 0.1 + 0.25 * x + 0.4 * u).astype(int)}

    def test_compliers_beside_a_covariate(self):
        data = self.trial(0)
        result = check(f"{INSTRUMENT}; W -> {{X Y}}", ARMS, data, monotone="Z -> X", learner=False)
        compliers = treated_less_untreated(result).compliers

        def moved(name):
            arms = [[(data["W"] == w) & (data["Z"] == z) for z in (0, 1)] for w in range(3)]
            return sum(
                (a | b).mean() * (data[name][b].mean() - data[name][a].mean()) for a, b in arms
            )

        assert result.fit.finding == "chance" and compliers.verdict == "identified"
        assert compliers.estimate == approx(moved("Y") / moved("X"))
        assert (
            compliers.interval.low < 0.25 < compliers.interval.high < compliers.interval.low + 0.3
        )

    @pytest.mark.parametrize("people", [1500, 25])
    def test_a_pair_stays_within_the_bounds_of_an_adjustment(self, people):
        data = self.trial(1, people)
        data["X"] *= data["W"] < 2
        data["Z"] = np.where(np.arange(people) % 3, data["X"], 1 - data["X"])
        result = check("W -> {X Y}; X -> Z -> Y; X -> Y", ARMS, data, learner=False)
        effect, empty = result.effects[1], (data["W"] == 2).mean()
        assert effect.bounds[1] - effect.bounds[0] == approx(empty) and not result.fit.used
        assert [float(end) for end in effect.certificate.effects] == approx(effect.attained)
        assert effect.bounds[0] <= effect.attained[0] < effect.attained[1] <= effect.bounds[1]
        assert result.contrasts[0].treated.verdict == "not identifiable"
        assert effect.certificate.flaw() is None and effect.checked

    def test_a_fit_keeps_declared_cells_empty(self):
        rows = {"000": 50, "001": 50, "100": 55, "101": 10, "110": 15, "111": 20}
        result = check(INSTRUMENT, ARMS, counts("ZXY", rows), "n", impossible="Z=0, X=1")
        assert result.fit.distance > 0
        for model in result.effects[1].certificate.models:
            assert model.probability({"Z": "0", "X": "1"}) == 0


def test_the_slopes_are_the_derivatives_of_the_ends():
    graph, data = f"{INSTRUMENT}; W -> {{Z X Y}}", cases.instrument(2, 2, 2, 2, seed=1)
    data["n"] = data["n"] * 1000

    def effect_with(extra):
        return check(graph, "P(Y=1 | do(X=1))", data | {"n": data["n"] + extra}, "n").effects[0]

    effect, seen = effect_with(0), data["n"].reshape(2, 2, 2, 2)
    extra = np.random.default_rng(0).integers(0, 1000, 16)

    def conditional(weights, slope):
        axes = ["WZXY".index(name) for name in (*slope.given, slope.variable)]
        joint = np.einsum(weights, range(4), axes)[tuple(slope.codes.T)]
        return joint / joint.sum(axis=-1, keepdims=True)

    after = seen + extra.reshape(seen.shape)
    for old, new, slopes in zip(
        effect.bounds, effect_with(extra).bounds, effect.ends.slopes(), strict=True
    ):
        moves = [s.slopes * (conditional(after, s) - conditional(seen, s)) for s in slopes]
        assert sum(move.sum() for move in moves) == approx(new - old, rel=0.01)


def test_the_treated_of_an_instrument():
    data = cases.instrument(1, 2, 2, 2, seed=1)
    (effect,) = check(INSTRUMENT, "P(Y=1 | do(X=0), X=1)", data, "n").effects
    (whole,) = check(INSTRUMENT, "P(Y=1 | do(X=0))", data, "n").effects
    shares = data["n"] / data["n"].sum()
    seen, treated = shares[(data["X"] == 0) & (data["Y"] == 1)].sum(), shares[data["X"] == 1].sum()
    assert effect.bounds == approx([(end - seen) / treated for end in whole.bounds])
    assert effect.sharp and gc.isenabled()


def test_a_sum_of_terms_gets_its_proof_and_interval_from_the_programs():
    (effect,) = check(INSTRUMENT, "P(Y=1 | do(X=0), X=1)", CHOLESTYRAMINE, "n").effects
    assert effect.route == "term by term" and effect.checked
    assert effect.interval.low <= effect.estimate < effect.interval.high < 0.3


def test_a_continuous_outcome_with_an_instrument_says_why_it_stays_open():
    z, u, noise = np.random.default_rng(0).random((3, 400))
    data = {"Z": (z > 0.5) * 1, "X": (u + (z > 0.5) > 0.8) * (noise > 0.1) * 1, "Y": u + noise}
    result = check(INSTRUMENT, "P(Y | do(X))", data, learner=False)
    assert not result.means[1].sharp and "cut the outcome with --bin" in " ".join(result.notes)


def test_out_of_time_keeps_the_bounds_of_a_formula():
    result = check(INSTRUMENT, "P(Y=1 | do(X=1))", VITAMIN_A, "n", timeout=0)
    assert not result.effects[0].sharp and result.effects[0].bounds[0] == approx(9663 / 23682)
    assert any("ran out of time" in note for note in result.notes)


class TestInequalities:
    binary, positive = dict.fromkeys("ZXY", 2), "forall Z: P(Z) > 0"
    pearl = "P(X=0, Y=0 | Z=0) + P(X=0, Y=1 | Z=1) <= 1"

    def test_pearls_inequality_is_proved_and_replayed(self, tmp_path):
        result = posverify.compare(self.positive, self.pearl, INSTRUMENT, self.binary)
        assert (result.relation, result.scope) == ("equivalent", self.binary)
        result.certificate().write(tmp_path / "pearl.json")
        assert posverify.replay(tmp_path / "pearl.json").valid

    @pytest.mark.parametrize(
        ("more", "limit"), [("; Z -> Y", "1"), ("; Z <-> Y", "1"), ("", "0.99")]
    )
    def test_what_does_not_follow_is_refuted(self, more, limit):
        claim = self.pearl[:-1] + limit
        result = posverify.compare(self.positive, claim, INSTRUMENT + more, self.binary)
        assert result.relation == "weaker"

    def test_thresholds_and_free_values(self):
        first, second = "P(X, Y=0 | Z) > 0.6", "not P(X, Y=1 | Z') >= 0.4"
        result = posverify.compare(first, second, INSTRUMENT, {"Z": 3, "X": 3, "Y": 2})
        assert result.relation == "stronger"

    def test_bells_inequality(self):
        same = [
            f"Sum[B](P(A={b}, B, B={b} | X={x}, Y={y}))" for x in "01" for y in "01" for b in "01"
        ]
        claim = f"{' + '.join(same[:6])} - {same[6]} - {same[7]} <= 2"
        graph, sizes = "X -> A; Y -> B; A <-> B", dict.fromkeys("ABXY", 2)
        assert (
            posverify.compare("forall X, Y: P(X, Y) > 0", claim, graph, sizes).relation
            == "equivalent"
        )


def test_a_contrast_that_needs_a_pair_of_its_own_gets_one_with_the_tables_support():
    rows = {"Z": "11100010111010", "X": "11022000022000", "Y": "01101111010000"}
    data = {name: list(column) for name, column in {**rows, "L": "11111100111100"}.items()}
    data["n"] = [22, 22, 4, 60, 36, 27, 12, 81, 1, 8, 8, 9, 3, 27]
    graph = "X -> {L Y}; Z -> X; X <-> Y; Z <-> L; Z <-> X"
    result = check(graph, "P(Y=1 | do(X), L=0)", data, "n")
    assert {(c.verdict, c.checked) for c in result.contrasts} == {("not identifiable", True)}


@pytest.mark.parametrize("weighting", ["counts", "survey", "exact"])
def test_the_means_of_a_continuous_outcome_do_not_close_an_instruments_bounds(weighting):
    data = {"Z": [n % 2 for n in range(400)], "Y": [n * 37 % 401 / 7 for n in range(400)]}
    data |= {"X": [int(n % 5 < 1 + 2 * (n % 2)) for n in range(400)], "n": [2] * 400}
    result = check("Z -> X -> Y; X <-> Y", "P(Y | do(X))", data, "n", weighting=weighting)
    assert not any(mean.sharp for mean in result.means)
    assert "cut the outcome with --bin" in " ".join(result.notes)


def test_means_alone_do_not_close_the_bounds_under_two_monotone_edges():
    # Y(1, 1) is at least the larger of Y(1, 0) and Y(0, 1), whose mean is near 7.5.
    rows = [row for e in range(200) for row in [(0, 0, 0), (1, 0, 5 + e / 1e4), (0, 1, e % 2 * 10)]]
    data = dict(zip("ABY", map(list, zip(*rows, strict=True)), strict=True))
    result = check("A -> {B Y}; B -> Y", "P(Y | do(A=1, B=1))", data, monotone=["A -> Y", "B -> Y"])
    assert result.means[0].bounds[0] < 7.5 and not result.means[0].sharp
