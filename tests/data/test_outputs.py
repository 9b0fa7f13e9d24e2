"""Outputs harm nothing: neither an input, nor what stands at their path."""

import csv
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from posverify import Graph, InputError, check, identify
from posverify.files import write_text, writing

TABLE = "Z,X,Y\n0,0,0\n0,0,1\n0,1,0\n0,1,1\n1,0,0\n1,0,1\n"
GRAPH = "Z -> X -> Y; Z -> Y"
WRITERS = ["write_report", "write_violations", "write_flags", "write_proof"]


@pytest.mark.parametrize("writer", WRITERS)
def test_no_input_is_overwritten_under_any_name(tmp_path, writer):
    (data := tmp_path / "data.csv").write_text(TABLE)
    (graph := tmp_path / "graph.txt").write_text(GRAPH)
    (tmp_path / "soft").symlink_to(data)
    (tmp_path / "hard").hardlink_to(graph)
    write = getattr(check(graph, "P(Y | do(X))", data, learner=False), writer)
    for path in (data, str(graph), tmp_path / "soft", tmp_path / "hard"):
        with pytest.raises(InputError, match="was read as an input"):
            write(path)
    assert (data.read_text(), graph.read_text()) == (TABLE, GRAPH)
    for _ in range(2):
        write(tmp_path / "out")
    assert (tmp_path / "out").stat().st_size


def test_a_graph_that_was_read_earlier_is_an_input_too(tmp_path):
    (path := tmp_path / "graph.txt").write_text(GRAPH)
    with pytest.raises(InputError, match="was read as an input"):
        identify(Graph.read(path), "P(Y | do(X))").write_report(path)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_a_file_keeps_its_mode_and_is_private_meanwhile(tmp_path, mode):
    (path := tmp_path / "out").write_text("old")
    path.chmod(mode)
    with writing(path) as file:
        file.write("new")
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_links_stay_links(tmp_path):
    (tmp_path / "soft").symlink_to(target := tmp_path / "target")
    write_text(tmp_path / "soft", "first")
    assert target.read_text() == "first"
    (tmp_path / "hard").hardlink_to(target)
    write_text(tmp_path / "soft", "second")
    assert (tmp_path / "soft").is_symlink() and (tmp_path / "hard").read_text() == "second"
    assert len(list(tmp_path.iterdir())) == 3


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(pipe.read_text)
        write_text(pipe, "text")
        assert reading.result(10) == "text" and pipe.is_fifo()


def test_a_device_is_written_through():
    ours, theirs = os.openpty()
    try:
        write_text(terminal := Path(os.ttyname(theirs)), "text")
        assert os.read(ours, 100) == b"text" and terminal.is_char_device()
    finally:
        os.close(ours)
        os.close(theirs)


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(path) as file:
        file.write("half")
        raise KeyboardInterrupt
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == "old"
    for bad in (tmp_path, tmp_path / "no" / "out"):
        with pytest.raises(InputError, match="cannot write"):
            write_text(bad, "text")


def test_flags_tell_a_missing_value_from_the_word_missing(tmp_path):
    data = {"Z": ["missing"] * 4 + [None] * 2, "X": [0, 0, 1, 1, 0, 0], "Y": [0, 1] * 3}
    result = check("backdoor", "P(Y | do(X=1))", data, missing="level", learner=False)
    result.write_flags(tmp_path / "flags.csv")
    with (tmp_path / "flags.csv").open() as file:
        assert [row["never X=1"] for row in csv.DictReader(file)] == [*"000011"]


def test_flags_mark_a_group_that_a_continuous_column_defines(tmp_path):
    examples = Path(__file__).resolve().parents[2] / "examples"
    result = check(examples / "cohort.dagitty", data=examples / "cohort.csv", learner=False)
    result.write_flags(tmp_path / "flags.csv")
    with (tmp_path / "flags.csv").open() as file:
        marks = {(float(r["egfr"]) < 45, r["rarely dose=40"]) for r in csv.DictReader(file)}
    assert marks == {(True, "1"), (False, "0")}
