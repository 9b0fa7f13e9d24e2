"""How many cases `check` decides, whether it is ever wrong, and how long it takes.

python benchmarks/supports.py ../shared/cases/supports.jsonl.gz
python benchmarks/supports.py --fresh 2000 --seed 1
"""

import argparse
import gzip
import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.cases import fault_in, fresh_cases, graph_of, run_case

LOOSE_KEPT = 12


def size_of(case):
    return len(case["p"]), len(case["directed"]) + len(case["bidirected"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="cases as JSON lines, maybe gzipped")
    parser.add_argument("--fresh", type=int, default=2000, help="with no file, how many to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--harsh", action="store_true", help="more confounding, more zeros")
    parser.add_argument("--open", type=Path, help="write the undecided cases here")
    parser.add_argument("--loose", type=Path, help="write the smallest that are not sharp here")
    options = parser.parse_args()
    if options.file:
        with (gzip.open if options.file.suffix == ".gz" else open)(options.file, "rt") as lines:
            cases = [json.loads(line) for line in lines]
    else:
        cases = list(fresh_cases(options.fresh, options.seed, options.harsh))
    verdicts, routes, seconds, undecided, faults = Counter(), Counter(), [], [], 0
    refuted = []
    for case in cases:
        start = time.process_time()
        effect = run_case(case)
        seconds.append(time.process_time() - start)
        verdicts[case["family"], effect.verdict] += 1
        if effect.verdict == "not identifiable":
            refuted.append((case, effect.sharp))
        routes.update([effect.route] * (effect.verdict == "identified"))
        if fault := fault_in(case, effect):
            faults += 1
            print(f"WRONG on case {case['id']}: {fault}")
        if effect.verdict == "unknown":
            undecided.append(case)
            print(f"open: case {case['id']} ({case['family']}): {effect.reason}")
    kinds = ["identified", "not identifiable", "undefined", "unknown"]
    print(f"\n| family | {' | '.join(kinds)} | decided |\n|---|---|---|---|---|---|")
    for family in [*sorted({case["family"] for case in cases}), "all"]:
        row = [
            sum(n for (f, v), n in verdicts.items() if v == k and family in (f, "all"))
            for k in kinds
        ]
        print(f"| {family} | {' | '.join(map(str, row))} | {1 - row[-1] / sum(row):.2%} |")
    print(f"\nwrong: {faults}\nidentified by: {dict(routes.most_common())}")
    loose = sorted((case for case, sharp in refuted if not sharp), key=size_of)
    several = sum(not all(map(g.may_confound, g.districts())) for g in map(graph_of, loose))
    print(f"sharp: {len(refuted) - len(loose)} of the {len(refuted)} that are not identifiable")
    print(f"of the other {len(loose)}, with several latents in a district: {several}")
    median, slowest = statistics.median(seconds) * 1000, max(seconds)
    print(f"CPU time: median {median:.1f} ms, slowest {slowest:.2f} s, total {sum(seconds):.1f} s")
    for path, kept in ((options.open, undecided), (options.loose, loose[:LOOSE_KEPT])):
        if path:
            path.write_text("".join(json.dumps(case) + "\n" for case in kept))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
