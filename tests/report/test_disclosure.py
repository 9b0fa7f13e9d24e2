"""A report can be mailed: these try to read people back out of one."""

import random
import re
from dataclasses import dataclass, fields

import pytest
from click.testing import CliRunner

import posverify
from posverify.cli import main as cli
from posverify.report.check_page import page
from posverify.tasks.check_result import Check
from posverify.tasks.disclosure import Disclosure
from tests.report.pages import BACKDOOR, EXAMPLES, having, on_counts, page_of, study, text_of

FEW = re.compile(r"(?<![\d,.])(?<!than )[1-4] (people|person|rows?|of [\d,]+ (people|rows))\b")


def readable(result, least=5):
    """The whole file, tooltips and all, but for its styles and the places of its marks."""
    html = re.sub(r"(?s)<style>.*?</style>", "", page(result, least))
    return re.sub(r' (c?[xy][12]?|d|width|height|viewBox)="[^"]*"', "", html)


def assert_private(html, secrets=()):
    assert "base64" not in html
    assert "model 1" not in html
    assert not FEW.search(html)
    assert not re.search(r'class="cell \w+">[1-4]<', html)
    assert [secret for secret in secrets if secret in html] == []


def people(seed, count=200):
    """Common values, and a few people whose value in one column is theirs alone."""
    rng = random.Random(seed)
    columns = {"W": "uv", "Z": "abc", "X": "tc", "M": "pq", "Y": "lmh"}
    data = {name: rng.choices(values, k=count) for name, values in columns.items()}
    secrets = [f"secret{name}" for name in columns]
    for name, secret in zip(columns, secrets, strict=True):
        for row in rng.sample(range(count), rng.randint(1, 4)):
            data[name][row] = secret
    return data | {"w": [rng.uniform(50, 900) for _ in range(count)]}, secrets


@pytest.mark.parametrize("options", [{}, {"weights": "w"}], ids=["rows", "weights"])
@pytest.mark.parametrize(
    ("graph", "query"),
    [
        ("{W Z} -> {X Y}; X -> Y", "P(Y | do(X))"),
        ("{W Z} -> {X Y}; X -> Y", "P(Y | do(X), W)"),
        ("X -> M -> Y; X <-> Y", "P(Y | do(X))"),
        ("Z -> X -> Y; X <-> Y", "P(Y | do(X))"),
        ("W -> Z -> X -> Y; W <-> X; W <-> Y", "P(Y | do(X))"),
        ("Z -> {X M Y}; X -> M -> Y", "P(Y | do(X, M))"),
    ],
)
def test_no_rare_value_is_named(graph, query, options):
    data, secrets = people(len(graph))
    result = posverify.check(graph, query, data, timeout=0.1, **options)
    assert_private(readable(result), secrets)
    assert "secretX" in readable(result, 1)


def test_the_headline_spells_out_no_regime_that_few_had():
    common, rare = "usual" * 15, "secret" * 15
    counts = {(z, common, y): 20 for z in "ab" for y in "01"} | {("a", rare, "1"): 2}
    result = on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", counts, learner=False)
    assert rare in readable(result, 1)
    assert_private(readable(result), ["secret"])
    assert f"Regime 2 is do(X={common})" in readable(result)


def test_answers_in_a_new_field_are_guarded_too():
    @dataclass(frozen=True, eq=False)
    class Extended(Check):
        extras: tuple = ()

    result = posverify.check(BACKDOOR, "P(Y | do(X))", people(1)[0], timeout=0.1)
    old = {field.name: getattr(result, field.name) for field in fields(result)}
    extras = Disclosure(Extended(**old, extras=tuple(result.effects)), 5).result.extras
    assert {effect.do["X"] for effect in extras} == {"t", "c"}
    assert "secretX" in {effect.do["X"] for effect in result.effects}


@pytest.mark.parametrize("missing", ["bound", "drop"])
@pytest.mark.parametrize("options", [{}, {"weights": "w", "weighting": "survey"}])
def test_only_people_with_an_outcome_count_for_an_answer(missing, options):
    rows = [(z, x, y) for z, x in ("a0", "a1", "b0") for y in "01"] * 12
    rows += [("b", "1", "1")] * 2 + [("b", "1", None)] * 9
    data = dict(zip("ZXY", zip(*rows, strict=True), strict=True)) | {"w": [2.5] * len(rows)}
    result = posverify.check(BACKDOOR, "P(Y | do(X), Z)", data, missing=missing, **options)
    named = re.compile(r"do\(X=1[^)]*\), given Z=b")
    assert named.search(readable(result, 1))
    assert not named.search(readable(result))


def test_no_outcome_is_shown_though_it_ends_the_bounds():
    rng = random.Random(1)
    outcomes = [round(rng.uniform(1000, 9000), 3) for _ in range(300)]
    data = {"Z": rng.choices("ab", k=300), "X": rng.choices("01", k=300), "Y": outcomes}
    domains = {"X": ["0", "1", "2"]}
    result = posverify.check(BACKDOOR, "P(Y | do(X))", data, domains=domains, mean=True)
    assert result.means[2].bounds == pytest.approx((min(outcomes), max(outcomes)))
    extremes = [f"{end(outcomes):.0f}" for end in (min, max)] + [str(int(min(outcomes)))]
    assert_private(readable(result), [*extremes, *map(str, outcomes)])
    assert "do(X=1)" in readable(result)


def test_a_small_cell_cannot_be_had_by_subtraction():
    counts = {(z, x, y): 9 for z in "ab" for x in "01" for y in "01"} | {("c", "0", "0"): 2}
    counts |= {("b", "1", "0"): 2, ("b", "1", "1"): 1}
    root = page_of(on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", counts))
    assert [text_of(cell) for cell in having(root, "cell")] == ["20", "20", "5 or more", "under 5"]
    assert not having(root, "panels")
    assert "1 empty stratum with fewer than 5 people" in text_of(root)


def test_the_threshold_is_the_users(tmp_path):
    study().write_report(tmp_path / "strict.html", min_people=50)
    strict = (tmp_path / "strict.html").read_text("utf-8")
    assert "under 50" in strict
    assert "40-59, impaired" not in strict
    arguments = [str(EXAMPLES / "study.dagitty"), "--data", str(EXAMPLES / "study.csv")]
    arguments += ["--report", str(tmp_path / "open.html"), "--min-people", "1"]
    CliRunner().invoke(cli.posverify, ["check", *arguments])
    assert all(part in (tmp_path / "open.html").read_text("utf-8") for part in (">4<", "base64"))
    with pytest.raises(posverify.InputError, match="min_people must be a whole number"):
        study().write_report(tmp_path / "no.html", min_people=-1)


def test_a_planned_study_keeps_its_certificate():
    assert "base64" in page(posverify.check(BACKDOOR, "P(Y | do(X))", impossible="X=1, Z=0"))


@pytest.mark.parametrize("binned", [True, False])
def test_nhefs_with_nine_covariates(shared, binned):
    names = "sex race age education smokeintensity smokeyrs exercise active wt71"
    cuts = {"age": [35, 45, 55], "smokeintensity": [10, 20, 30], "smokeyrs": [15, 25, 35]}
    result = posverify.check(
        f"{{{names}}} -> {{qsmk death}}; qsmk -> death",
        "P(death | do(qsmk))",
        shared / "data/tables/nhefs.csv",
        bins=cuts | {"wt71": [60, 70, 80]} if binned else None,
    )
    html = readable(result)
    assert_private(html, ["36.17", "169.19"])
    assert len(html) < 60_000
    # Each side of the histogram adds up to its arm, so no bar is left to work out.
    bars = [int(n.replace(",", "")) for n in re.findall(r"<title>about ([\d,]+) people", html)]
    assert all(bar % 5 == 0 < bar for bar in bars)
    assert abs(sum(bars) - 1629) <= 2.5 * len(bars)
    assert "without its extremes" in html


@pytest.mark.parametrize(
    ("histogram", "pooled"),
    [
        ([1, 0, 12, 2, 0, 0, 4, 1], [0, 0, 15, 0, 0, 5, 0, 0]),
        ([0, 2, 1, 0], [0, 0, 0, 0]),
        ([9, 0, 0, 1], [10, 0, 0, 0]),
    ],
)
def test_small_bars_are_pooled_and_not_lost(histogram, pooled):
    result = study()
    assert Disclosure(result, 5).pooled(histogram) == pooled
    assert Disclosure(result).pooled(histogram) == histogram


def test_the_width_of_bounds_does_not_count_a_small_stratum():
    def shown_bounds(few):
        counts = {("a", x, y): 25 for x in "01" for y in "01"} | {("b", "0", "0"): few}
        counts["a", "0", "0"] -= few
        result = on_counts(BACKDOOR, "P(Y=1 | do(X=1))", "ZXY", counts, learner=False)
        assert result.effects[0].bounds == pytest.approx((0.5 - few / 200, 0.5 + few / 200))
        text = text_of(page_of(result))
        assert "Bounds are rounded outwards" in text
        return [*map(float, re.search(r"\[(0\.\d+), (0\.\d+)\]", text).groups())]

    assert shown_bounds(1) == shown_bounds(4) == [0.45, 0.55]


def test_a_range_that_few_are_in_gets_no_answer():
    data = {"Z": [0, 1, 2] * 40 + [3, 3, 4, 4], "X": [0, 1] * 62, "Y": [0, 0, 1, 1] * 31}
    for least, is_shown in (2, True), (3, False):
        result = posverify.check(BACKDOOR, f"P(Y=1 | do(X=1), Z >= {least})", data)
        assert bool(having(page_of(result), "forest")) == is_shown


def test_remedies_name_no_small_stratum():
    counts = {(z, x, y): 20 for z in "ab" for x in "01" for y in "01"}
    counts |= {("common", "0", "0"): 200, ("secret", "0", "1"): 2}
    result = on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", counts)
    assert "Z=secret, X=1" in str(result)
    assert "2 more cells would identify it" in readable(result)
    assert "P(Y | do(X), X=1)" in readable(result)
    assert_private(readable(result), ["secret"])


def test_a_code_that_many_have_shows_in_the_range_and_one_persons_value_does_not():
    rng = random.Random(0)
    ages = [-99] * 6 + [rng.randint(20, 80) for _ in range(293)] + [117]
    data = {"Z": ages, "X": rng.choices("01", k=300), "Y": rng.choices("01", k=300)}
    result = posverify.check(BACKDOOR, "P(Y | do(X))", data, bins={"Z": [50]})
    assert "<50, 50+; from -99 to 117" in str(result)
    assert "from -100 to 80 without its extremes" in readable(result)
    assert_private(readable(result), ["117"])


@pytest.mark.parametrize(("lost", "is_shown"), [(30, True), (3, False)])
def test_a_note_stays_unless_its_count_is_small(lost, is_shown):
    data = {"C": [0] * 100 + [1] * lost, "X": [0, 1] * 50 + [0] * lost}
    data["Y"] = [0, 0, 1, 1] * 25 + [None] * lost
    result = posverify.check("X -> {C Y}; C -> Y", "P(Y | do(X, C=0))", data)
    assert (f"the {lost} rows with another C" in readable(result)) == is_shown
