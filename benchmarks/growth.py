"""Time each call and subcommand at a usual size and at ten times that, and flag needless growth.

python benchmarks/growth.py                   every workload
python benchmarks/growth.py audit napkins     those whose names hold one of these words
python benchmarks/growth.py --limits          input past each limit, which must be refused
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import workloads
import workloads_of_check
from excesses import EXCESSES
from machine import duration, figure, hardware, peak_bytes

from posverify import InputError

#: Growth may be this many times what the job needs, and is not judged in shorter runs than this.
SLACK, NOTICEABLE = 3, 0.25
SLOWEST_REFUSAL = 3
WORKLOADS = workloads.WORKLOADS | workloads_of_check.WORKLOADS


def cpu_seconds():
    """Of this process and its finished children, since solvers may run in those."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report(run):
    start = cpu_seconds()
    try:
        outcome, message = run(), ""
    except InputError as error:
        outcome, message = "REFUSED", str(error)
    print(json.dumps([cpu_seconds() - start, peak_bytes() / 10**6, outcome, message]), flush=True)


def child(name, options):
    resource.setrlimit(resource.RLIMIT_DATA, (int(options.memory * 2**30),) * 2)
    if options.limits:
        return report(EXCESSES[name]())
    workload = WORKLOADS[name]
    # The first run pays for the imports, but only a large sample may need this one.
    if "check" in name:
        import_module("sklearn.linear_model")
    for size in (workload.size, workload.size, 10 * workload.size):
        report(workload.prepare(size))


def in_subprocess(name, options):
    """The reports that came, and why the rest did not."""
    words = [sys.executable, Path(__file__).resolve(), *sys.argv[1:], "--child", name]
    with tempfile.TemporaryDirectory() as folder:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen(words, cwd=folder, start_new_session=True, **pipes)
        try:
            process.communicate(timeout=options.seconds)
            fault = None
        except subprocess.TimeoutExpired:
            fault = f"over {options.seconds:g} s"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output, errors = process.communicate()
    if process.returncode and not fault:
        fault = (errors.strip().splitlines() or [f"exit code {process.returncode}"])[-1][:80]
    return [json.loads(line) for line in output.splitlines()], fault


def growth_row(name, options):
    workload = WORKLOADS[name]
    reports, fault = in_subprocess(name, options)
    cells = [name, f"{workload.size:,} {workload.unit}", *(duration(r[0]) for r in reports[1:])]
    if fault:
        return cells + [""] * (6 - len(cells)), fault
    (small, *_), (large, megabytes, outcome, message) = reports[1:]
    if outcome in ("REFUSED", "UNKNOWN"):
        fault = f"{outcome.lower()} {message[:80]}".strip()
    elif large > max(NOTICEABLE, SLACK * small * 10**workload.power):
        fault = f"{10**workload.power:,} would do"
    return [*cells, figure(large / small), f"{megabytes:,.0f} MB"], fault


def limit_row(name, options):
    reports, fault = in_subprocess(name, options)
    if fault:
        return [name, "", "", ""], fault
    seconds, megabytes, outcome, message = reports[0]
    if outcome != "REFUSED":
        fault = "not refused"
    elif seconds > SLOWEST_REFUSAL or len(message) > 400:
        fault = "slow" if seconds > SLOWEST_REFUSAL else "long message"
    return [name, duration(seconds), f"{megabytes:,.0f} MB", message[:110]], fault


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", help="parts of the names of workloads")
    parser.add_argument("--limits", action="store_true", help="try input past each limit")
    parser.add_argument("--seconds", type=float, default=60, help="for each workload (60)")
    parser.add_argument("--memory", type=float, default=2, help="GiB for each workload (2)")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return child(options.child, options)
    names, row = WORKLOADS, growth_row
    heads = ["workload", "usual size", "time", "at ten times", "growth", "memory", "flag"]
    if options.limits:
        names, row, heads = EXCESSES, limit_row, ["limit", "time", "memory", "message", "flag"]
    if unknown := [word for word in options.words if all(word not in name for name in names)]:
        parser.error(f"no workload's name holds {unknown[0]!r}")
    print(f"{hardware()}.\n\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    faults = 0
    for name in names:
        if any(word in name for word in options.words or [""]):
            cells, fault = row(name, options)
            print(f"| {' | '.join(cells)} | {f'**{fault}**' if fault else ''} |", flush=True)
            faults += bool(fault)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
