"""Each kind of counterfactual query on fresh random models with zeros, against the tests' oracle.

python benchmarks/queries.py [CASES_OF_EACH_KIND] [FIRST_SEED]
"""

import statistics
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "queries"))

from worlds import KINDS, judged


def main(count: int = 100, first: int = 1000) -> None:
    print("| kind | identified | not identifiable | undefined | unknown | wrong | checked | ms |")
    print("|---" * 8 + "|")
    for kind in KINDS:
        tally, times = Counter[str](), []
        for seed in range(first, first + count):
            start = time.process_time()
            try:
                effect = judged(kind, seed)
            except AssertionError as fault:
                print(f"wrong: {kind}, seed {seed}: {fault}", file=sys.stderr)
                tally["wrong"] += 1
                continue
            times.append(time.process_time() - start)
            tally.update([effect.verdict, "checked" * effect.checked])
            if effect.verdict == "unknown":
                print(f"open: {kind}, seed {seed}: {effect.reason}", file=sys.stderr)
        columns = ("identified", "not identifiable", "undefined", "unknown", "wrong", "checked")
        counts = " | ".join(str(tally[column]) for column in columns)
        print(f"| {kind} | {counts} | {statistics.median(times) * 1000:.0f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
