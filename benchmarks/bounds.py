"""How often the bounds are the tightest, whether they are ever wrong, and how long they take.

python benchmarks/bounds.py ../shared/cases/bounds.jsonl.gz
python benchmarks/bounds.py --fresh 500 --seed 1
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


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def on_cases(listed):
    seconds, sharp, faults = [], {"effect": 0, "contrast": 0}, 0
    cases.run(listed[0])
    for case in listed:
        result, took = timed(lambda case=case: cases.run(case))
        seconds.append(took)
        for kind, answer in cases.answers(case, result).items():
            sharp[kind] += answer.sharp
            if not answer.sharp:
                print(
                    f"open: the {kind} of case {case['id']}: {answer.attained} in {answer.bounds}"
                )
        if fault := cases.fault_in(case, result):
            faults += 1
            print(f"WRONG on case {case['id']}: {fault}")
    for kind, count in sharp.items():
        print(f"sharp {kind}s: {count} of {len(listed)}")
    median, slowest = statistics.median(seconds) * 1000, max(seconds)
    print(f"wrong or not replayed: {faults}")
    print(f"CPU time: median {median:.1f} ms, slowest {slowest:.2f} s")
    return faults


def on_large():
    instrument, strata = cases.instrument(1, 10, 4, 4), cases.instrument(1000, 2, 2, 2)
    covariate = f"{cases.INSTRUMENT}; W -> {{Z X Y}}"
    jobs = [
        ("vitamin A", cases.INSTRUMENT, "P(Y=1 | do(X))", cases.VITAMIN_A),
        ("cholestyramine", cases.INSTRUMENT, "P(Y=1 | do(X))", cases.CHOLESTYRAMINE),
        ("sizes 10, 4, 4", cases.INSTRUMENT, "P(Y=1 | do(X=1))", instrument),
        ("sizes 10, 4, 4", cases.INSTRUMENT, "P(Y=1 | do(X))", instrument),
        ("sizes 10, 4, 4", cases.INSTRUMENT, "P(Y | do(X))", instrument),
        ("1,000 strata", covariate, "P(Y=1 | do(X=1))", strata),
        ("1,000 strata", covariate, "P(Y | do(X))", strata),
    ]
    print(
        "| table | query | last bounds | all sharp | replays | CPU s |\n|---|---|---|---|---|---|"
    )
    faults = 0
    for name, graph, query, data in jobs:
        result, took = timed(
            lambda job=(graph, query, data): posverify.check(*job, "n", timeout=None)
        )
        answers = [*result.effects, *result.contrasts]
        sharp, valid = all(answer.sharp for answer in answers), not cases.unproved(result)
        faults += not (sharp and valid)
        low, high = answers[-1].bounds
        print(f"| {name} | {query} | [{low:.6f}, {high:.6f}] | {sharp} | {valid} | {took:.2f} |")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="cases as gzipped JSON lines")
    parser.add_argument("--fresh", type=int, default=300, help="with no file, how many to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--large", action="store_true", help="the trials and the large programs")
    options = parser.parse_args()
    if options.large:
        return bool(on_large())
    if not options.file:
        return bool(on_cases(list(cases.fresh(options.fresh, options.seed))))
    with gzip.open(options.file, "rt") as lines:
        return bool(on_cases([json.loads(line) for line in lines]))


if __name__ == "__main__":
    sys.exit(main())
