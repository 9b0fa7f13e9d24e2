"""A progress bar, shown on a terminal once work has gone on for a while."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 0.5


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function of a stage's name, the steps done and the steps in all (0 if not known)."""
    state = [("working", 0, 0)]
    finished = threading.Event()

    def draw() -> None:
        if finished.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            stage, task = "", None
            while not finished.is_set():
                name, done, total = state[0]
                if task is None or name != stage:
                    if task is not None:
                        bar.remove_task(task)
                    stage, task = name, bar.add_task(name, total=total or None)
                bar.update(task, completed=done)
                finished.wait(0.1)

    def update(stage: str, done: int, total: int) -> None:
        state[0] = stage, done, total

    if not sys.stderr.isatty():
        yield update
        return
    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield update
    finally:
        finished.set()
        painter.join()
