"""Work that can be stopped from outside, at the deadline or by Ctrl-C."""

import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from posverify.deadline import Deadline

T = TypeVar("T")
_POLL_SECONDS = 0.05
_LONGEST_SECONDS = 10**6


def within(deadline: Deadline, work: Callable[[], T], stop: Callable[[], object]) -> T:
    """Do the work in a thread, while this one watches the clock and takes signals."""
    finished = threading.Event()
    results: list[T] = []
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)
        finished.set()

    try:
        threading.Thread(target=attempt, daemon=True).start()
        while not finished.wait(min(_POLL_SECONDS, deadline.remaining)):
            deadline.check()
    finally:
        # A request to stop is lost if it comes before the work starts, so it is repeated.
        for _ in range(20):
            if not finished.is_set():
                stop()
                finished.wait(_POLL_SECONDS / 2)
    if errors:
        raise errors[0]
    return results[0]


class Child:
    """A module run as a process, which answers each line of JSON with one.

    It starts at the first question, and is killed when this object goes.
    """

    def __init__(self, module: str, deadline: Deadline) -> None:
        self.module, self.deadline = module, deadline
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, question: object) -> Any:
        """The answer, or `None` if the process died, as it does when it runs out of memory."""
        self.deadline.check()
        if self._process is None or self._process.poll() is not None:
            self._process = self._start()
        process = self._process
        request = json.dumps([min(self.deadline.remaining, _LONGEST_SECONDS), question]) + "\n"

        def exchange() -> bytes:
            assert process.stdin and process.stdout
            with suppress(OSError):
                process.stdin.write(request.encode())
                process.stdin.flush()
            return process.stdout.readline()

        if answer := within(self.deadline, exchange, process.kill):
            return json.loads(answer)
        _end(process)
        self.deadline.check()
        return None

    def _start(self) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", self.module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )
        weakref.finalize(self, _end, process)
        return process


def _end(process: "subprocess.Popen[bytes]") -> None:
    """Kill the process, close its pipes and wait for it."""
    with suppress(OSError), process:
        process.kill()
