"""How many of `check`'s verdicts the kernel accepts, and what that costs.

python benchmarks/proofs.py ../shared/cases/supports.jsonl.gz
python benchmarks/proofs.py --fresh 2000 --seed 1 --harsh
python benchmarks/proofs.py --counterfactual --fresh 1000
"""

import argparse
import gzip
import json
import random
import statistics
import sys
import time
from collections import Counter
from contextlib import suppress
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import posverify
from posverify.kernel.results import GROUPS, findings
from posverify.tasks.check_proof import passed
from tests.cases import cells_of, fresh_cases, graph_of, query_of
from tests.queries import worlds

#: Parts of counterfactual queries, with many in which the conditions settle what a rule does.
OUTCOMES = ["Y=1"] * 5 + ["Y >= 1", "Y=1, X={b}", "Y", "Y=0, M=1"]
SETTINGS = [
    *["X := {a} if Z == {b} else X", "X := {a} if Z < 1 else {b}", "X := max(X - 1, 0)"],
    *["X ~ {{0: 0.7, 1: 0.3}}", "X ~ {{0: 0, 1: 1}}", "Z ~ {{0: 0.5, 1: 0.5}}, M := min(X, 1)"],
    *["X := X, Z={b}", "X={a}, M := M[X={b}]", "X := min(Z, 1), M={b}", "X={a}"],
]
CONDITIONS = ["", "", "", ", X={b}", ", Z={b}", ", M={a}", ", Z >= 1", ", M >= 1", ", X={b}, Z={a}"]


def timed(work):
    start = time.process_time()
    return work(), time.process_time() - start


def run(case):
    data = dict(zip(case["sizes"], map(list, zip(*cells_of(case), strict=True)), strict=True))
    data["p"] = case["p"]
    return posverify.check(graph_of(case), query_of(case), data, "p", case["sizes"])


def counterfactual(seeds):
    """How many results of `check` and `identify` have a verdict with no proof."""
    counts = Counter()
    for seed in seeds:
        rng, (world, _) = random.Random(seed), worlds.case("rule", seed)
        outcome, do, given = map(rng.choice, (OUTCOMES, SETTINGS, CONDITIONS))
        query = f"P({outcome} | do({do}){given})".format(a=rng.randrange(2), b=rng.randrange(2))
        for call, data in (("check", [world.distribution()]), ("identify", [])):
            with suppress(posverify.InputError):
                proof = getattr(posverify, call)(world.graph, query, *data).proof()
                entries = [entry for group in GROUPS for entry in proof.get(group, ())]
                counts[call, "results"] += 1
                if any("unproved" in e and e["verdict"] != "unknown" for e in entries):
                    counts[call, "unproved"] += 1
                    print(f"{call}, seed {seed}: {query}")
    for call in ("check", "identify"):
        print(f"{call}: {counts[call, 'unproved']} of {counts[call, 'results']:,} are not proved")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="cases as JSON lines, maybe gzipped")
    parser.add_argument("--fresh", type=int, default=2000, help="with no file, how many to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--harsh", action="store_true", help="more confounding, more zeros")
    parser.add_argument("--every", type=int, default=1, help="take only every n-th case")
    parser.add_argument("--counterfactual", action="store_true", help="rules, ranges and the like")
    options = parser.parse_args()
    if options.counterfactual:
        return counterfactual(range(options.seed, options.seed + options.fresh))
    if options.file:
        with (gzip.open if options.file.suffix == ".gz" else open)(options.file, "rt") as lines:
            cases = [json.loads(line) for line in lines]
    else:
        cases = list(fresh_cases(options.fresh, options.seed, options.harsh))
    counts, whole, kernel = Counter(), [], []

    def timed_pass(result, deadline):
        result, seconds = timed(lambda: passed(result, deadline))
        kernel.append(seconds)
        return result

    run(cases[0])
    import_module("posverify.tasks.check").passed = timed_pass
    for case in cases[:: options.every]:
        result, seconds = timed(lambda case=case: run(case))
        whole.append(seconds)
        # The kernel gets the proof as a file would give it back.
        proof = json.loads(json.dumps(result.proof()))
        (entry,), ((_, valid, text),) = proof["effects"], findings(proof, [])
        kind = entry["verdict"] + (f" by {entry['route']}" * (entry["verdict"] == "identified"))
        for row in (kind, "all decided")[: 1 + (kind != "unknown")]:
            counts[row, "cases"] += 1
            counts[row, "checked unasked"] += result.effects[0].checked
            counts[row, "proof accepted"] += valid is True
            counts[row, "nothing left out"] += valid is True and "left out" not in entry
        if not valid or "left out" in entry or "refused" in (entry["reason"] or ""):
            print(f"case {case['id']}: {kind}: {entry.get('left out') or entry['reason']}: {text}")
    columns = ["cases", "checked unasked", "proof accepted", "nothing left out"]
    print(f"\n| verdict | {' | '.join(columns)} |\n|---|--:|--:|--:|--:|")
    for row in sorted({row for row, _ in counts}):
        print(f"| {row} | {' | '.join(f'{counts[row, column]:,}' for column in columns)} |")
    without = [total - own for total, own in zip(whole, kernel, strict=True)]
    for name, times in (("without the kernel's pass", without), ("with it", whole)):
        print(f"{name}: median {statistics.median(times) * 1000:.1f} ms, all {sum(times):.1f} s")
    ratios = sorted(total / rest for total, rest in zip(whole, without, strict=True))
    doubled = sum(ratio > 2 for ratio in ratios)
    print(f"ratio: median {statistics.median(ratios):.2f}, over 2 in {doubled} of {len(ratios):,}")
    print(f"the longest pass: {max(kernel) * 1000:.0f} ms")
    return counts["all decided", "proof accepted"] < counts["all decided", "cases"]


if __name__ == "__main__":
    sys.exit(main())
