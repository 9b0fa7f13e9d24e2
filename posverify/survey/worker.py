"""Each job runs in a child process, which can be killed whatever kind of executor holds the job.

A child reads one line of JSON and answers with one, again and again, until its input closes.
"""

import faulthandler
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

from posverify.deadline import Deadline

Record = dict[str, Any]

_lock = threading.Lock()
#: Keyed by the owner's process id, so that a forked process leaves its parent's children alone.
_idle: dict[int, list["subprocess.Popen[str]"]] = {}
_busy: dict[str, set["subprocess.Popen[str]"]] = {}
_ended: set[str] = set()


def failure(reason: str) -> Record:
    return {"unknown": [reason]}


def supervised(run: str, task: str, arguments: list[Any], limit: float | None) -> Record:
    """Call `task`, a "module:function", in a child. A hang or a crash gives a record too."""
    with _lock:
        if run in _ended:
            return failure("the run was stopped")
        child = _take_child()
        _busy.setdefault(run, set()).add(child)
    assert child.stdin and child.stdout
    hung = Deadline(limit)
    timer = threading.Timer(min(hung.seconds, threading.TIMEOUT_MAX), child.kill)
    timer.daemon = True
    timer.start()
    line = ""
    try:
        with suppress(OSError):
            print(json.dumps([task, arguments, limit]), file=child.stdin, flush=True)
            line = child.stdout.readline()
    finally:
        timer.cancel()
        with _lock:
            _busy[run].discard(child)
            reusable = line.endswith("\n") and hung.remaining and run not in _ended
            if reusable:
                _idle[os.getpid()].append(child)
        if not reusable:
            _dismiss(child)
    if line.endswith("\n"):
        record: Record = json.loads(line)
        return record
    if not hung.remaining:
        return failure(f"the job hung, and was stopped after {limit:g} s")
    return failure(f"the job crashed, with exit code {child.returncode}")


def end(run: str) -> None:
    """Stop this process's children: the idle ones, and those that work for this run."""
    with _lock:
        _ended.add(run)
        for child in _busy.get(run, ()):
            child.kill()
        while idle := _idle.get(os.getpid()):
            _dismiss(idle.pop())


def _take_child() -> "subprocess.Popen[str]":
    idle = _idle.setdefault(os.getpid(), [])
    while idle:
        if (child := idle.pop()).poll() is None:
            return child
        _dismiss(child)
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        # Out of reach of Ctrl-C, which would otherwise be recorded as a crash.
        start_new_session=True,
    )


def _dismiss(child: "subprocess.Popen[str]") -> None:
    with suppress(OSError), child:
        child.kill()


def _serve() -> None:
    # Whatever a library prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        task, arguments, limit = json.loads(line)
        if limit:
            # If the parent is killed meanwhile, nobody else would stop a job that hangs.
            faulthandler.dump_traceback_later(min(2 * limit, 1e6), exit=True)
        try:
            module, _, name = task.partition(":")
            record = getattr(import_module(module), name)(*arguments)
        except Exception as error:
            record = failure(f"the job crashed with {type(error).__name__}: {error}")
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(record), file=answers, flush=True)


if __name__ == "__main__":
    _serve()
