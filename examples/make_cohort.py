"""Write cohort.csv: 3,000 made-up patients, drawn from the graph in cohort.dagitty.

The drug lowers the risk of stroke. Older patients and those with high blood pressure get more of
it, but nobody whose kidneys filter less than 45 ml a minute (eGFR) gets the high dose.
"""

import csv
import random
import sys
from collections.abc import Iterator
from math import exp
from pathlib import Path

PATIENTS = 3000
SEED = 4
#: What each daily dose, in mg, adds to the log odds of a stroke.
BENEFIT = {0: 0.0, 10: -0.5, 40: -1.1}


def patients(rng: random.Random) -> Iterator[list[object]]:
    for number in range(1, PATIENTS + 1):
        age, frailty = rng.randint(40, 85), rng.gauss(0, 1)
        egfr = round(max(12, rng.gauss(74 - 0.8 * (age - 62) - 8 * frailty, 15)), 1)
        pressure = round(rng.gauss(145 + 0.4 * (age - 62), 14))
        need = 0.02 * (age - 62) + 0.025 * (pressure - 145)
        (dose,) = rng.choices(list(BENEFIT), [exp(-need), 1, exp(need / 2) * (egfr >= 45)])
        odds = exp(-1.2 + 1.5 * need + 0.3 * frailty + BENEFIT[dose])
        stroke = "yes" if rng.random() < odds / (1 + odds) else "no"
        yield [f"P{number:04}", age, egfr, pressure, dose, stroke]


if __name__ == "__main__":
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("cohort.csv")
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["patient", "age", "egfr", "pressure", "dose", "stroke"])
        writer.writerows(patients(random.Random(SEED)))
