"""How often `audit` and `counterexample` decide random questions, and whether they are ever wrong.

python benchmarks/reasoning.py                       250 fresh questions for each
python benchmarks/reasoning.py --counterfactual      the same for rules, natural effects and so on
python benchmarks/reasoning.py audit --seed 7 -n 200
"""

import argparse
import random
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from posverify import identify
from tests import reasoning as ordinary
from tests.queries import reasoning as counterfactual
from tests.queries.worlds import visits, when_low

VERDICTS = {"audit": ("sound", "unsound"), "counterexample": ("none", "found")}


def measure(source, call, seeds, timeout, models):
    """Print the call's table, and return how many answers were wrong."""
    counts, seconds, faults = Counter(), [], 0
    for seed in seeds:
        *asked, kind = source.question(seed)
        start = time.process_time()
        result = source.ask(call, seed, timeout)
        seconds.append(time.process_time() - start)
        sized = result.verdict == VERDICTS[call][0] and result.scope != "all domains"
        counts[kind, "at some sizes" if sized else result.verdict] += 1
        if fault := source.fault_in(call, seed, result, models):
            faults += 1
            print(f"WRONG: {call} {seed}: {fault}: {asked}", flush=True)
        if result.verdict == "unknown":
            why = result.evidence if call == "audit" else result.reason
            print(f"open: {call} {seed}, {seconds[-1]:.1f} s: {asked}: {why}", flush=True)
    columns = [VERDICTS[call][0], "at some sizes", VERDICTS[call][1], "unknown"]
    print(f"\n| `{call}` | {' | '.join(columns)} | share unknown |")
    print("|---" + "|--:" * 5 + "|")
    for kind in [*sorted({kind for kind, _ in counts}), "all"]:
        row = [
            sum(n for (k, v), n in counts.items() if v == c and kind in (k, "all")) for c in columns
        ]
        print(f"| {kind} | {' | '.join(map(str, row))} | {row[-1] / sum(row):.2%} |")
    median, slowest = statistics.median(seconds) * 1000, max(seconds)
    print(f"\nwrong: {faults}. CPU time: median {median:.0f} ms, slowest {slowest:.1f} s, ", end="")
    print(f"total {sum(seconds):.0f} s\n")
    return faults


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("call", nargs="?", choices=VERDICTS, help="one call alone")
    parser.add_argument("-n", type=int, default=250, help="how many questions")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="the first seed")
    parser.add_argument("--timeout", type=float, default=30)
    parser.add_argument("--models", type=int, default=4, help="random models against each proof")
    parser.add_argument("--counterfactual", action="store_true", help="rules and the like")
    options = parser.parse_args()
    source = counterfactual if options.counterfactual else ordinary
    print(f"Seed {options.seed}.")
    if options.counterfactual:
        graph, query, start = visits(10), when_low(10), time.process_time()
        identify(graph, query)
        print(f"`identify`, a rule over 10 periods: {(time.process_time() - start) * 1000:.0f} ms")
    seeds = range(options.seed, options.seed + options.n)
    calls = [options.call] if options.call else VERDICTS
    return bool(sum(measure(source, c, seeds, options.timeout, options.models) for c in calls))


if __name__ == "__main__":
    sys.exit(main())
