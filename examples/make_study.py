"""Write study.csv: 2,000 made-up patients, drawn from the graph in study.dagitty.

The drug lowers blood pressure, and so the risk of stroke. Nobody whose kidneys are impaired gets
the high dose, and few of the oldest patients go untreated.
"""

import csv
import random
import sys
from collections.abc import Iterator
from pathlib import Path

PATIENTS = 2000
SEED = 30
AGES = ("40-59", "60-74", "75+")
#: The chance of high blood pressure at each daily dose, in mg.
HIGH_PRESSURE = {0: 0.75, 10: 0.45, 40: 0.15}


def patients(rng: random.Random) -> Iterator[list[object]]:
    for number in range(1, PATIENTS + 1):
        (older,) = rng.choices(range(3), [45, 37, 18])
        frail = rng.random() < 0.25
        impaired = rng.random() < 0.02 + 0.04 * older + 0.15 * frail
        untreated = (50, 30, 4)[older]
        (dose,) = rng.choices(list(HIGH_PRESSURE), [untreated, 40, 0 if impaired else 30])
        high = rng.random() < HIGH_PRESSURE[dose]
        stroke = rng.random() < 0.02 + 0.04 * older + 0.08 * frail + 0.3 * high
        yield [
            f"P{number:04}",
            AGES[older],
            "impaired" if impaired else "normal",
            dose,
            "high" if high else "normal",
            "yes" if stroke else "no",
        ]


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("study.csv")
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["patient", "age", "kidney", "dose", "pressure", "stroke"])
        writer.writerows(patients(random.Random(SEED)))
