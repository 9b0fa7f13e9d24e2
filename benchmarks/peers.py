"""Time posverify beside other tools on fresh random inputs, and check the answers.

python benchmarks/peers.py                    every job
python benchmarks/peers.py identify frame     the jobs whose names hold one of these words
"""

import argparse
import math
import os
import pickle
import random
import signal
import subprocess
import sys
import tempfile
import venv
from contextlib import suppress
from pathlib import Path
from statistics import median

from jobs import JOBS
from machine import duration, figure, hardware

HERE = Path(__file__).resolve().parent
OUR_LIMIT = 120


def installed_peers():
    home, wanted = HERE.parent / ".venv-peers", HERE / "requirements.txt"
    python, record = home / "bin" / "python", home / "installed.txt"
    if not record.exists() or record.read_text() != wanted.read_text():
        print(f"Installing the peers in {home}", file=sys.stderr)
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", wanted], check=True)
        record.write_text(wanted.read_text())
    return python


class Failed(Exception):
    """A contestant raised an error, which it has printed."""


class Worker:
    """One contestant in a process of its own, so that it can be stopped."""

    def __init__(self, python, contestant, clock, warm_up):
        self._command = [python, HERE / "contestants.py", contestant, clock]
        self._contestant, self._warm_up, self._process = contestant, warm_up, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None

    def run(self, arguments, limit):
        """The seconds, the answer and the peak of memory, or `None` if the limit was reached."""
        if not self._process:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self._process = subprocess.Popen(self._command, start_new_session=True, **pipes)
            if not self.run(self._warm_up, OUR_LIMIT):
                raise Failed(f"{self._contestant} took over {OUR_LIMIT} s to warm up")
        try:
            pickle.dump((arguments, limit), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (EOFError, BrokenPipeError):
            if -self._process.wait() not in (signal.SIGPROF, signal.SIGALRM):
                raise Failed(f"{self._contestant} failed") from None
            return self.__exit__()


def time_rivals(job, inputs, warm_up, peers):
    """Each rival's seconds on each input, infinite where it was stopped, and all the answers."""
    seconds, answers = {}, [[] for _ in inputs]
    for name, contestant in job.rivals.items():
        python = sys.executable if name.startswith("our ") else peers
        times = [math.inf] * len(inputs)
        with Worker(python, contestant, job.clock, job.rival_warm_up or warm_up) as worker:
            for index, arguments in enumerate(inputs):
                # Behind another rival, it cannot be the one that counts.
                limit = min([job.limit, *(0.5 + other[index] for other in seconds.values())])
                if reply := worker.run(arguments, limit):
                    times[index] = reply[0]
                    answers[index].append(reply[1])
        seconds[name] = times
    return seconds, answers


def measure(job, rng, folder, peers):
    """The cells of the job's row, and whether all its answers were right."""
    warm_up = (job.draw_small or job.draw)(rng, folder)
    inputs = [job.draw(rng, folder) for _ in range(job.runs)]
    with Worker(sys.executable, job.ours, job.clock, warm_up) as worker:
        replies = [worker.run(arguments, OUR_LIMIT) for arguments in inputs]
    if None in replies:
        raise Failed(f"{job.ours} took over {OUR_LIMIT} s")
    times, answers, peaks = zip(*replies, strict=True)
    rivals, theirs = time_rivals(job, inputs[: job.rival_runs], warm_up, peers)
    theirs += [[]] * (len(inputs) - len(theirs))
    fastest = median(map(min, zip(*rivals.values(), strict=True)))
    over = "> " * math.isinf(fastest)
    fastest = job.limit if over else fastest
    ratio, ours = fastest / median(times), duration(median(times))
    met = ratio >= job.target
    if job.most_bytes:
        ours += f", {max(peaks) / 10**9:.2f} GB"
        met &= max(peaks) < job.most_bytes
    right = all(map(job.is_right, inputs, answers, theirs))
    verdict = "**wrong answer**" if not right else "met" if met else "**missed**"
    rival = min(rivals, key=lambda name: median(rivals[name]))
    cells = [ours, rival, over + duration(fastest), over + figure(ratio), f"{job.target:.3g}"]
    return [job.title, *cells, verdict], right


def _holds(job, word):
    """Whole words only, so that "10" does not select "1000"."""
    return not word or f"-{word}-" in f"-{job.name}-"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", help="parts of the names that --list prints")
    parser.add_argument("--list", action="store_true", help="print the jobs' names")
    parser.add_argument("--python", help="an interpreter that has the peers; nothing is installed")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    if unknown := [word for word in options.words if not any(_holds(j, word) for j in JOBS)]:
        parser.error(f"no job's name holds {unknown[0]!r}; see --list")
    jobs = [job for job in JOBS if any(_holds(job, word) for word in options.words or [""])]
    if options.list:
        print(*(job.name for job in jobs), sep="\n")
        return 0
    peers, faults = options.python or installed_peers(), 0
    print(f"{hardware()}. Seed {options.seed}.\n")
    print(
        "| job | posverify | beside | its time | ratio | target | |\n|---|--:|---|--:|--:|--:|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs:
            rng = random.Random(f"{options.seed} {job.name}")
            try:
                cells, right = measure(job, rng, Path(folder), peers)
            except Failed as error:
                cells, right = [job.title, *[""] * 5, f"**{error}**"], False
            print(f"| {' | '.join(cells)} |", flush=True)
            faults += not right
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
