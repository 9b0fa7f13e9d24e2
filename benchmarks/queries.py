"""Each kind of counterfactual query on fresh random models with zeros, against the tests' oracle.

python benchmarks/queries.py
python benchmarks/queries.py --networks --count 300 --seed 5000
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.queries.checking import KINDS, judged

COLUMNS = ("identified", "not identifiable", "sharp", "undefined", "unknown", "wrong")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="cases of each kind")
    parser.add_argument("--seed", type=int, default=1000, help="the first case")
    parser.add_argument("--networks", action="store_true", help="in place of distributions")
    options, total = parser.parse_args(), Counter()
    print(f"| kind | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for kind in KINDS:
        tally = Counter()
        for seed in range(options.seed, options.seed + options.count):
            try:
                answer = judged(kind, seed, options.networks)
            except AssertionError as fault:
                print(f"wrong: {kind}, seed {seed}: {fault}", file=sys.stderr)
                tally["wrong"] += 1
                continue
            tally[answer.verdict] += 1
            tally["sharp"] += answer.sharp and answer.verdict == "not identifiable"
            if answer.verdict == "unknown":
                print(f"open: {kind}, seed {seed}: {answer.reason}", file=sys.stderr)
        print(f"| {kind} | {' | '.join(str(tally[column]) for column in COLUMNS)} |", flush=True)
        total += tally
    print(f"decided: {1 - total['unknown'] / (options.count * len(KINDS)):.2%}")
    return bool(total["wrong"])


if __name__ == "__main__":
    sys.exit(main())
