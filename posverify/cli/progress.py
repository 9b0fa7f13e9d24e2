"""A progress bar, shown on a terminal once work has gone on for a while."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 0.5


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function of a stage's name, the steps done and the steps in all (0 if not known)."""
    state = "working", 0, 0
    finished = threading.Event()

    def draw() -> None:
        if not sys.stderr.isatty() or finished.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            while not finished.is_set():
                stage, _, total = state
                task = bar.add_task(stage, total=total or None)
                while state[0] == stage and not finished.is_set():
                    bar.update(task, completed=state[1])
                    finished.wait(0.1)
                bar.remove_task(task)

    def update(stage: str, done: int, total: int) -> None:
        nonlocal state
        state = stage, done, total

    painter = threading.Thread(target=draw, daemon=True)
    painter.start()
    try:
        yield update
    finally:
        finished.set()
        painter.join()
