"""How often `check` finds a planted group that is never treated, and how often it cries wolf.

python benchmarks/groups.py
python benchmarks/groups.py --tables 300 --sides 3 --large 0
"""

import argparse
import statistics
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from machine import duration, hardware

from posverify import check
from tests.estimate.simulations import PROPENSITIES, members, planted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=150, help="with a group, and as many without")
    parser.add_argument("--people", type=int, default=2000)
    parser.add_argument("--covariates", type=int, default=10)
    parser.add_argument("--sides", type=int, default=2, help="how many covariates the box is on")
    parser.add_argument("--large", type=int, default=10**6, help="rows of one more table, or 0")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    print(hardware())
    for sides, label in ((options.sides, "found"), (0, "false alarms")):
        hits, seconds = {shape: [] for shape in PROPENSITIES}, []
        for shape in islice(cycle(PROPENSITIES), options.tables):
            graph, data, box = planted(rng, options.people, options.covariates, shape, sides)
            start = time.process_time()
            result = check(graph, "P(Y=1 | do(X))", data, learner=False)
            seconds.append(time.process_time() - start)
            groups = result.contrasts[0].positivity.groups
            masks = (members(group.where, data) for group in groups)
            # As for PoRT, a group is found if the rows in both are 70% of the rows in either.
            hits[shape].append(
                any(not sides or (m & box).sum() >= 0.7 * (m | box).sum() for m in masks)
            )
        counts = ", ".join(f"{shape} {sum(h)} of {len(h)}" for shape, h in hits.items() if h)
        share = sum(map(sum, hits.values())) / options.tables
        times = f"median {duration(statistics.median(seconds))}, most {duration(max(seconds))}"
        print(f"{label}: {share:.1%} ({counts}); CPU time {times}")
    if options.large:
        graph, data, _ = planted(rng, options.large, 30, "scaled", options.sides)
        for label, learner in (("no model", False), ("the default models", None)):
            start = time.process_time()
            result = check(graph, "P(Y=1 | do(X))", data, learner=learner)
            seconds, finding = time.process_time() - start, result.contrasts[0].positivity.finding
            print(f"{options.large:,} rows, 30 covariates, {label}: {finding}, {duration(seconds)}")


if __name__ == "__main__":
    main()
