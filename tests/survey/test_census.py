import json
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from posverify import Graph, InputError, census, identify
from posverify.cli.main import posverify
from posverify.language.parser import parse_formula
from posverify.survey.study import study
from tests.properties import oracle


def stored(path):
    return [json.loads(line) for line in path.read_text().splitlines()[1:]]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The results file of the census on two nodes."""
    path = tmp_path_factory.mktemp("census") / "two.jsonl"
    with ThreadPoolExecutor(1) as executor:
        census(2, executor, out=path)
    return path.read_bytes()


def test_the_result_covers_each_query(finished, tmp_path):
    (path := tmp_path / "two.jsonl").write_bytes(finished)
    result = census(2, out=path)
    assert path.read_bytes() == finished
    assert [result.summary[key] for key in ("graphs", "queries", "hedged")] == [4, 6, 1]
    for graph, query, question in result.entries():
        assert result.records[question]["identifiable"] == identify(graph, query).identifiable
    command = CliRunner().invoke(posverify, ["census", "2", "--out", str(path), "--json"])
    assert command.exit_code == 0 and json.loads(command.stdout) == result.to_dict()


def test_a_gap_is_rejected_in_every_order_and_identified():
    graph = Graph.parse("X -> A -> Y; B -> Y")
    gap = study(str(graph), "P(Y | do(X))", "effects", 4, None)["gap"]
    cells = [(dict(zip(gap["variables"], row, strict=True)), 1) for row in gap["support"]]
    table = oracle.Table(
        dict.fromkeys(graph.nodes, "01"), [(at, 1 / len(cells)) for at, _ in cells]
    )
    for order in oracle.orders(graph):
        assert not table.holds(identify(graph, gap["cell"], "identify+", order).condition, {})
    assert table.value(parse_formula(gap["formula"]), {}) is not None and gap["smallest"]


def test_a_job_out_of_time_is_unknown_until_it_is_retried(tmp_path):
    options = {"out": tmp_path / "two.jsonl", "workers": 1}
    hurried = census(2, timeout=0, **options)
    assert hurried.status == 3 and hurried.summary["unknown"] > 0
    assert census(2, **options).summary == hurried.summary
    assert census(2, retry=True, **options).status == 0
    assert census(2, **options).summary["queries"] == 6


@pytest.mark.parametrize("kept", [10, -25, -1])
def test_a_torn_last_line_is_done_again(finished, tmp_path, kept):
    (path := tmp_path / "two.jsonl").write_bytes(finished[:kept])
    census(2, out=path, workers=1)
    assert sorted(path.read_bytes().splitlines()) == sorted(finished.splitlines())


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_it_resumes_after_being_killed(tmp_path, stop, code):
    path = tmp_path / "census-effects-3.jsonl"
    command = [sys.executable, "-m", "posverify", "census", "3", "--workers", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (path.exists() and path.stat().st_size > 2000):
            time.sleep(0.005)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(InputError, match="another census"):
            census(3, out=path)
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == code
    before, steps = stored(path), []
    result = census(3, out=path, workers=1, progress=lambda *step: steps.append(step))
    after = stored(path)
    assert 0 < len(before) < len(after) == len(result.records) and after[: len(before)] == before
    assert steps == [(done, len(after)) for done in range(len(before), len(after) + 1)]
    assert result.summary["queries"] == 200 and result.summary["unknown"] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: b"a,b\n1,2", "not a file of census results"),
        (lambda text: b"a note", "not a file of census results"),
        (lambda text: text.replace(b"census/1", b"census/2"), "has format 'posverify-census/2'"),
        (lambda text: text.replace(b'"cells": 4', b'"cells": 3'), "has cells 3"),
        (lambda text: text.replace(b'"gap": null', b'"gap": 1', 1), "line . of .* is damaged"),
        (lambda text: text + b"{\n", "line 8 of .* is damaged"),
    ],
)
def test_another_file_is_refused_and_left_alone(finished, tmp_path, change, message):
    (path := tmp_path / "two.jsonl").write_bytes(change(finished))
    with pytest.raises(InputError, match=message):
        census(2, out=path)
    assert path.read_bytes() == change(finished)


@pytest.mark.parametrize(
    ("nodes", "options", "message"),
    [
        (1, {}, "from 2 to 6"),
        ("3", {}, "from 2 to 6"),
        (6, {}, "ask for a sample"),
        (5, {"sample": 0}, "sample must be"),
        (5, {"sample": 1, "cells": 12}, "fewer cells"),
        (2, {"executor": 4}, "executor must be"),
        (2, {"of": "edges"}, "c-factors"),
        (2, {"timeout": -1}, "timeout"),
        (2, {"out": "."}, "not a regular file"),
    ],
)
def test_bad_arguments_are_refused(nodes, options, message):
    with pytest.raises(InputError, match=message):
        census(nodes, **options)


def test_a_results_file_of_format_1_still_opens(tmp_path):
    # The stored file stands for users' files, so it is never regenerated.
    stored = (Path(__file__).parent / "stored-format-1.jsonl").read_bytes()
    (tmp_path / "results.jsonl").write_bytes(stored)
    result = census(2, out=tmp_path / "results.jsonl")
    assert (tmp_path / "results.jsonl").read_bytes() == stored
    assert result.status == 0
