import base64
import itertools
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

import posverify
from posverify.cli import main as cli
from posverify.report.check_page import page
from tests.cases import cells_of, fresh_cases, graph_of
from tests.report.pages import (
    BACKDOOR,
    EXAMPLES,
    HOSTILE,
    having,
    hostile,
    on_counts,
    page_of,
    parsed,
    section,
    study,
    text_of,
)

STUDY = [str(EXAMPLES / "study.dagitty"), "--data", str(EXAMPLES / "study.csv")]


def methods(result):
    return text_of(next(page_of(result).iter("blockquote")))


def test_marks_stand_where_the_numbers_say():
    result = study(bootstrap=100)
    effects = section(page_of(result), "Effects")
    ticks = {float(t.text): float(t.get("x")[:-1]) for t in effects.iter("text")}
    (low, left), (high, right) = min(ticks.items()), max(ticks.items())

    def value(place):
        return low + (float(place[:-1]) - left) / (right - left) * (high - low)

    none, some, most = (e for e in result.effects if e.outcome == {"stroke": "yes"})
    dots = [value(dot.get("cx")) for dot in effects.iter("circle")]
    assert dots == pytest.approx([none.estimate, some.estimate], abs=1e-4)
    line = next(mark for mark in having(effects, "interval") if mark.tag == "line")
    ends = value(line.get("x1")), value(line.get("x2"))
    assert ends == pytest.approx((none.interval.low, none.interval.high), abs=1e-4)
    (box,) = effects.iter("rect")
    end = f"{float(box.get('x')[:-1]) + float(box.get('width')[:-1])}%"
    assert (value(box.get("x")), value(end)) == pytest.approx(most.bounds, abs=1e-4)


def test_the_support_tells_thin_unseen_and_impossible_cells_apart():
    counts = {(z, x, y): 9 for z in "abcd" for x in "01" for y in "01" if z + x not in ("a1", "b1")}
    counts |= {("c", "1", "0"): 2, ("c", "1", "1"): 2}
    root = page_of(on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", counts, impossible="Z=a, X=1"), 1)
    cells = [text_of(cell) for cell in having(root, "cell")]
    assert cells == ["18", "impossible", "18", "never", "18", "4", "18", "18"]


def test_a_large_input_gives_a_small_page():
    cells = itertools.product(range(60), range(50), range(30))
    counts = {(f"a{a}", f"b{b}", f"x{x}", a % 2): 1 for a, b, x in cells if (a + b + x) % 7}
    graph = "{A B} -> X -> Y; {A B} -> Y"
    result = on_counts(graph, "P(Y | do(X))", "ABXY", counts, timeout=0.01)
    assert len(page(result)) < 600_000
    assert max(map(len, str(result).splitlines())) <= 100


def test_the_downloaded_certificate_replays(tmp_path):
    (link,) = page_of(study(), 1).iter("a")
    saved = tmp_path / link.get("download")
    saved.write_bytes(base64.b64decode(link.get("href").split(",")[1]))
    assert json.loads(saved.read_text())["query"]["do"] == {"dose": "40"}
    assert posverify.replay(saved).valid


def test_a_certificate_that_is_too_large_stays_out(monkeypatch):
    monkeypatch.setattr("posverify.report.pairs.MOST_BYTES", 100)
    root = page_of(study(), 1)
    assert not list(root.iter("a"))
    assert "--certificate saves it" in text_of(root)


def test_other_populations_stand_apart():
    root = page_of(study())
    assert "in the treated" in text_of(section(root, "Different questions"))
    assert "with overlap" in text_of(section(root, "Different questions"))
    assert "treated" not in text_of(section(root, "Contrasts"))


def test_names_and_values_stay_text():
    result = hostile()
    for html in (page(result), result._repr_html_()):
        root = parsed(html)
        assert not {"script", "img"} & {element.tag for element in root.iter()}
        assert not [key for element in root.iter() for key in element.attrib if key[:2] == "on"]
        assert all(name in text_of(root) for name in HOSTILE[:4])
        assert "\x1b" not in html
        assert "\u202e" not in html
        assert len(list(root.iter("style"))) == 1


def test_nothing_is_fetched():
    html = page(study(bootstrap=100))
    assert not any(
        sign in html for sign in ("http:", "https:", "url(", "@import", "src=", "<script")
    )


def test_the_bytes_are_the_same_in_every_process(tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "posverify", "check", *STUDY, "--report", tmp_path / seed]
        done = subprocess.run(
            command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True
        )
        assert done.returncode == 1
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_of_many_levels_that_are_lacking_the_grid_shows_the_first():
    levels = [f"x{n}" for n in range(20)]
    counts = {("a", x, y): 9 for x in levels for y in "01"} | {("b", "x0", "0"): 9}
    root = page_of(on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", counts, learner=False))
    assert [text_of(cell) for cell in having(root, "level")] == [f"X={x}" for x in levels[1:9]]


def test_the_methods_paragraph_follows_the_result():
    sample = methods(study(bootstrap=100))
    assert "data on 2,000 people" in sample
    assert "do(dose=0) and do(dose=10), the effect was identified by adjustment" in sample
    assert "do(dose=40), the effect was not identifiable" in sample
    assert "from 100 resamples" in sample
    assert "Hwang et al. (2024)" in sample

    full = dict.fromkeys(itertools.product("01", repeat=3), 10)
    plain = methods(on_counts(BACKDOOR, "P(Y | do(X))", "ZXY", full))
    assert not any(word in plain for word in ("Bounds", "bootstrap", "two models", "Modelled"))

    hedge = methods(on_counts("Z; X -> Y; X <-> Y", "P(Y | do(X))", "ZXY", full))
    assert "two models" in hedge
    assert not any(word in hedge for word in ("empty strat", "estimates"))

    planned = methods(posverify.check(BACKDOOR, "P(Y | do(X))", impossible="X=1, Z=0"))
    assert "with no data" in planned
    assert "impossible: X=1, Z=0" in planned
    assert not any(word in planned for word in ("people", "bounds", "Estimates", "%"))


def test_every_kind_of_result_has_a_page():
    for case in fresh_cases(40, seed=3):
        counts = dict(zip(cells_of(case), case["p"], strict=True))
        parts = (
            ", ".join(case["outcome"]),
            ", ".join(case["do"]),
            "".join(f", {g}" for g in case["given"]),
        )
        query = "P({} | do({}){})".format(*parts)
        result = on_counts(graph_of(case), query, case["sizes"], counts, timeout=0.3)
        assert not list(page_of(result).iter("a"))
        root = page_of(result, 1)
        assert ("data on" in text_of(next(root.iter("blockquote")))) == result.table.counted
        assert bool(list(root.iter("a"))) == any(e.certificate for e in result.leading)
        assert max(map(len, str(result).splitlines())) <= 100


def test_a_large_network_shows_the_part_that_matters(shared):
    result = posverify.check(shared / "data/networks/pigs.bif", "P(p522435092 | do(p82218589))")
    root = page_of(result)
    drawn = {text_of(node[0]).split()[0] for node in having(root, "node")}
    assert drawn == result.graph.ancestors(result.query.variables)
    assert "441 nodes" in text_of(section(root, "Graph"))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["compare", "forall Z: P(X, Z) > 0", "adj(X; Z)"], "The second holds and the first fails"),
        (["counterexample", "napkin", "P(Y=1 | do(X=0))"], "posverify replay pair-1.json"),
        (["counterexample", "X -> Y", "P(Y | do(X))", "--given", "P(X) > 0"], "None: "),
    ],
)
def test_other_commands_write_pages(arguments, expected, tmp_path):
    CliRunner().invoke(cli.posverify, [*arguments, "--report", str(tmp_path / "out.html")])
    assert expected in text_of(parsed((tmp_path / "out.html").read_text(encoding="utf-8")))


@pytest.mark.parametrize("path", [None, 3, "no/such/folder/out.html", ".", ""])
def test_a_bad_path_is_an_input_error(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(posverify.InputError):
        posverify.identify("backdoor", "P(Y | do(X))").write_report(path)
    assert not list(tmp_path.iterdir())
