"""Running jobs on any executor, so that each gets one record even if the executor fails."""

import os
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any, Generic, TypeVar

from posverify.errors import InputError
from posverify.survey import worker
from posverify.survey.worker import Record

K = TypeVar("K")
#: Jobs handed over at once, unless more workers are stated.
_WINDOW = 256
_CONNECT_SECONDS = 10


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("a cluster needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


class Run(Generic[K]):
    """Calls `task` on each job's arguments. A job is killed after `limit` seconds."""

    def __init__(self, task: str, limit: float | None, workers: int | None = None) -> None:
        self.task, self.limit, self.workers = task, limit, workers or _usable_cores()
        self.name = uuid.uuid4().hex
        self.notes: list[str] = []

    def go(
        self,
        jobs: Iterable[tuple[K, list[Any]]],
        executor: Executor | str | None,
        done: Callable[[K, Record], None],
    ) -> None:
        """Call `done` once for each job. What a failed executor leaves is run on this machine."""
        waiting = deque(jobs)
        with ExitStack() as stack:
            stack.callback(worker.end, self.name)
            if waiting and executor is not None:
                if isinstance(executor, str):
                    executor = stack.enter_context(dask_cluster(executor))
                # No job outlasts the limit, so this much silence means that none is running.
                patience = self.limit and min(2 * self.limit, 1e6)
                if trouble := self._drain(waiting, executor, done, patience):
                    self.notes.append(
                        f"The executor {trouble}, so the last {len(waiting):,} jobs ran locally."
                    )
            if waiting:
                # Each thread only minds one child process. Unlike a `ProcessPoolExecutor`, this
                # pool outlives a crash, and never imports the user's script.
                pool = ThreadPoolExecutor(self.workers, "census")
                stack.callback(pool.shutdown, wait=False, cancel_futures=True)
                self._drain(waiting, pool, done, None)

    def _drain(
        self,
        waiting: deque[tuple[K, list[Any]]],
        executor: Executor,
        done: Callable[[K, Record], None],
        patience: float | None,
    ) -> str | None:
        """Run the waiting jobs. If the executor fails, put back those it held, and say how."""
        held: dict[Future[Record], tuple[K, list[Any]]] = {}
        window = max(_WINDOW, 4 * self.workers)
        trouble = None
        try:
            while (waiting or held) and not trouble:
                try:
                    while waiting and len(held) < window:
                        arguments = (self.name, self.task, waiting[0][1], self.limit)
                        future = executor.submit(worker.supervised, *arguments)
                        held[future] = waiting.popleft()
                except Exception as error:
                    trouble = f"took no more jobs ({type(error).__name__}: {error})"
                finished = wait(held, 0 if trouble else patience, FIRST_COMPLETED).done
                if not (finished or trouble):
                    trouble = f"gave no answer for {patience:g} s"
                for future in finished:
                    try:
                        record = future.result()
                    except (BrokenExecutor, CancelledError, ImportError, OSError) as error:
                        # This says nothing about the job, which may not even have started.
                        trouble = f"broke down ({type(error).__name__})"
                        continue
                    except Exception as error:
                        cause = f"{type(error).__name__}: {error}"
                        record = worker.failure(f"its worker failed: {cause}")
                    done(held.pop(future)[0], record)
        finally:
            for future in held:
                future.cancel()
        waiting.extendleft(reversed(held.values()))
        return trouble
