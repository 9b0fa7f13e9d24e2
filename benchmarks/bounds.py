"""How often the bounds are the tightest, whether they are ever wrong, and how long they take.

python benchmarks/bounds.py ../shared/cases/bounds.jsonl.gz
python benchmarks/bounds.py --fresh 240 --seed 1
python benchmarks/bounds.py --large
"""

import argparse
import gzip
import json
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import posverify
from tests.bounds import cases

#: The calls that are timed: the case's own effect and contrast, and all that its table allows.
CALLS = {"one contrast": cases.run_alone, "every level, with intervals": cases.run}


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def on_cases(listed):
    seconds, sharp, faults = {name: [] for name in CALLS}, {"effect": 0, "contrast": 0}, 0
    cases.run(listed[0])
    for case in listed:
        results = {}
        for name, call in CALLS.items():
            results[call], took = timed(call, case)
            seconds[name].append(took)
        for kind, answer in cases.answers(case, result := results[cases.run_alone]).items():
            sharp[kind] += answer.sharp
            if not answer.sharp:
                print(f"open: the {kind} of {case['id']}: {answer.attained} in {answer.bounds}")
        if fault := cases.fault_in(case, result):
            faults += 1
            print(f"WRONG on case {case['id']}: {fault}")
    for kind, count in sharp.items():
        print(f"sharp {kind}s: {count} of {len(listed)}")
    print(f"wrong or not replayed: {faults}")
    for name, own in seconds.items():
        print(f"{name}: median {statistics.median(own) * 1000:.0f} ms, slowest {max(own):.2f} s")
    return faults


def on_large(replay):
    instrument, strata = cases.instrument(1, 10, 4, 4), cases.instrument(1000, 2, 2, 2)
    covariate, domains = f"{cases.INSTRUMENT}; W -> {{Z X Y}}", {"W": 1000}
    jobs = [
        ("vitamin A", cases.INSTRUMENT, "P(Y=1 | do(X))", cases.VITAMIN_A, "n"),
        ("cholestyramine", cases.INSTRUMENT, "P(Y=1 | do(X))", cases.CHOLESTYRAMINE, "n"),
        ("sizes 10, 4, 4", cases.INSTRUMENT, "P(Y=1 | do(X=1))", instrument, "n"),
        ("sizes 10, 4, 4", cases.INSTRUMENT, "P(Y=1 | do(X))", instrument, "n"),
        ("sizes 10, 4, 4", cases.INSTRUMENT, "P(Y | do(X))", instrument, "n"),
        ("1,000 strata", covariate, "P(Y=1 | do(X=1))", strata, "n", domains),
        ("1,000 strata", covariate, "P(Y=1 | do(X))", strata, "n", domains),
    ]
    posverify.check(*jobs[0][1:])
    print(f"| table | query | last bounds | sharp | CPU s |{' replays |' * replay}")
    print("|---" * (5 + replay) + "|")
    faults = 0
    for name, *job in jobs:
        result, took = timed(posverify.check, *job, timeout=None)
        answers = [*result.effects, *result.contrasts]
        sharp, valid = sum(a.sharp for a in answers), not (replay and cases.unproved(result))
        faults += sharp < len(answers) or not valid
        bounds, query = "[{:.6f}, {:.6f}]".format(*answers[-1].bounds), job[1].replace("|", "\\|")
        row = f"| {name} | `{query}` | {bounds} | {sharp} of {len(answers)} | {took:.2f} |"
        print(row + f" {valid} |" * replay, flush=True)
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="cases as gzipped JSON lines")
    parser.add_argument("--fresh", type=int, default=240, help="with no file, how many to draw")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--large", action="store_true", help="the trials and the large programs")
    parser.add_argument("--replay", action="store_true", help="with --large, check their proofs")
    options = parser.parse_args()
    if options.large:
        return bool(on_large(options.replay))
    if not options.file:
        return bool(on_cases(list(cases.fresh(options.fresh, options.seed))))
    with gzip.open(options.file, "rt") as lines:
        return bool(on_cases([json.loads(line) for line in lines]))


if __name__ == "__main__":
    sys.exit(main())
