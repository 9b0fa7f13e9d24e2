import multiprocessing
import os
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from posverify import InputError
from posverify.survey.running import Run

TASK = "tests.survey.jobs:act"
PLAIN = [f"job {number}" for number in range(6)]


def run(jobs, executor=None, limit=30):
    records, runner = [], Run(TASK, limit, 2)
    runner.go([(job, [job]) for job in jobs], executor, lambda *done: records.append(done))
    assert sorted(job for job, _ in records) == sorted(jobs)
    assert all(record.get("did") == job for job, record in records if job in PLAIN)
    return dict(records), runner.notes


def process_pool():
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"))


@pytest.mark.parametrize("pool", [None, process_pool])
def test_a_job_that_hangs_or_crashes_is_unknown_and_the_rest_finish(pool):
    executor = pool and pool()
    records, notes = run(["hang", "exit", *PLAIN, "freeze", "raise"], executor, limit=2)
    if executor:
        executor.shutdown()
    assert not notes
    assert "hung" in records["hang"]["unknown"][0] and "hung" in records["freeze"]["unknown"][0]
    assert records["exit"]["unknown"] == ["the job crashed, with exit code 7"]
    assert "ZeroDivisionError: by design" in records["raise"]["unknown"][0]


def test_a_broken_process_pool_loses_no_job():
    with process_pool() as executor:
        executor.submit(os._exit, 1)
        _, notes = run(PLAIN, executor)
    assert "BrokenProcessPool" in notes[0]


def test_an_executor_that_was_shut_down_loses_no_job():
    with ThreadPoolExecutor(1) as executor:
        pass
    assert "took no more jobs" in run(PLAIN, executor)[1][0]


class Faulty(Executor):
    """It never answers for one job, and fails another."""

    def submit(self, function, *arguments):
        future = Future()
        if arguments[2] == ["lost"]:
            future.set_exception(RuntimeError("the worker died"))
        elif arguments[2] != [PLAIN[0]]:
            future.set_result(function(*arguments))
        return future


def test_an_executor_that_goes_silent_loses_no_job():
    records, notes = run([*PLAIN, "lost"], Faulty(), limit=1.5)
    assert "the worker died" in records["lost"]["unknown"][0]
    assert notes == ["The executor gave no answer for 3 s, so the last 1 jobs ran locally."]


def test_a_local_dask_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        records, notes = run([*PLAIN, "exit"], cluster.scheduler_address)
    assert not notes and "crashed" in records["exit"]["unknown"][0]


def test_an_address_that_cannot_be_one_is_bad_input():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        run(PLAIN, "nonsense://127.0.0.1:0")
