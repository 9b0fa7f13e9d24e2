"""How often the 95% intervals of `check` cover the truth, and how wide they are.

python benchmarks/intervals.py
python benchmarks/intervals.py exact --models 1300
"""

import argparse
import sys
from collections import defaultdict
from itertools import cycle, islice
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from posverify import check
from tests.estimate import questions, simulations
from tests.estimate.simulations import FAMILIES, World, covers


def exact(rng, models):
    """Each model counts once, however many intervals it has."""
    shares = defaultdict(list)
    for people in (60, 300, 5000):
        for number, family in enumerate(islice(cycle(FAMILIES), models)):
            zeros = number // len(FAMILIES) % 2
            world = World.draw(family, rng, zeros)
            data = world.sample(rng, people)
            result = check(world.graph, world.query, data, domains=world.sizes, learner=False)
            hits = defaultdict(list)
            for kind, interval, truth in world.truths(result):
                for row in ("all", kind, family, "with zeros" if zeros else "without zeros"):
                    hits[row] += [] if np.isnan(truth) else [covers(interval, truth)]
            for row, found in hits.items():
                shares[row, people] += [np.mean(found)] if found else []
    print(f"{'people':20}{60:>8}{300:>8}{5000:>8}")
    for row in dict.fromkeys(row for row, _ in shares):
        print(f"{row:20}" + "".join(f"{np.mean(shares[row, n]):8.1%}" for n in (60, 300, 5000)))


def width(rng, models):
    ratios = defaultdict(list)
    families = [name for name in FAMILIES if name not in ("instrument", "bow")]
    for family in islice(cycle(families), models):
        world = World.draw(family, rng, zeros=False)
        given = world.graph, world.query.replace("Y", "Y=1"), world.sample(rng, 5000)
        ours, theirs = (check(*given, learner=False, bootstrap=n) for n in (0, 400))
        for a, b in zip(
            ours.effects + ours.contrasts, theirs.effects + theirs.contrasts, strict=True
        ):
            if b.interval.resamples and not b.interval.lost:
                ratio = (a.interval.high - a.interval.low) / (b.interval.high - b.interval.low)
                ratios[family].append(ratio)
                ratios["all"].append(ratio)
    for row, found in sorted(ratios.items()):
        middle, high, most = np.quantile(found, [0.5, 0.95, 1])
        print(f"{row:20} median {middle:.2f}, 95% under {high:.2f}, most {most:.2f}")


def modelled(rng, models):
    for people in (300, 2000):
        hits = defaultdict(list)
        for number in range(models):
            graph, data, truths = simulations.smooth(rng, people, binary := number % 2)
            result = check(graph, "P(Y=1 | do(X))" if binary else "P(Y | do(X))", data)
            contrast = (result.contrasts or result.mean_contrasts)[-1]
            hits["one treatment"].append(covers(contrast.modelled.interval, truths[0]))
            hits["the treated"].append(covers(contrast.treated.modelled.interval, truths[1]))
            if number % 2:
                data, truth = simulations.two_periods(rng, people)
                result = check(simulations.TWO_PERIODS, "P(Y | do(A, B))", data)
                hits["two periods"].append(
                    covers(result.mean_contrasts[-3].modelled.interval, truth)
                )
            name = list(questions.QUESTIONS)[number % len(questions.QUESTIONS)]
            *given, truth = questions.study(name, rng, people)
            hits["rules and the like"].append(
                covers(check(*given).means[0].modelled.interval, truth)
            )
        print(people, "people:", ", ".join(f"{row} {np.mean(h):.1%}" for row, h in hits.items()))


def designs(rng, models):
    hits = defaultdict(list)
    for _ in range(models):
        for name, (data, options, truth) in simulations.designs(rng).items():
            contrast = check(
                "backdoor", "P(Y=1 | do(X))", data, learner=False, **options
            ).contrasts[1]
            hits[name].append(covers(contrast.interval, truth))
    print(", ".join(f"{row} {np.mean(found):.1%}" for row, found in hits.items()))


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (exact, width, modelled, designs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs, nargs="?", help="by default, a short run of each")
    parser.add_argument("--models", type=int, help="how many to draw for each size")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    short = {"exact": 78, "width": 22, "modelled": 24, "designs": 100}
    for name in [options.job] if options.job else jobs:
        print(f"{name}, on {(models := options.models or short[name])} models")
        jobs[name](np.random.default_rng(options.seed), models)
