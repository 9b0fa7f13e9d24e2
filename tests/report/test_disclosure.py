"""A report can be mailed: these try to read people back out of one."""

import random
import re

import pytest
from click.testing import CliRunner

import posverify
from posverify.cli import main as cli
from posverify.report.check_page import page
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
    assert [text_of(cell) for cell in having(root, "cell")] == ["18", "18", "5 or more", "under 5"]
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
