"""Real studies through the command, each against its reference result.

python benchmarks/studies.py ../shared
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from machine import duration, hardware

from tests.estimate.studies import STUDIES, command_of


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder that holds data/ and cases/")
    shared, wrong = parser.parse_args().shared, 0
    print(hardware())
    with tempfile.TemporaryDirectory() as folder:
        for name, study in STUDIES.items():
            arguments, judge = study(shared, Path(folder))
            start = children_seconds()
            command = [sys.executable, "-m", "posverify", *command_of(arguments)]
            written = subprocess.run(command, capture_output=True, text=True, check=False)
            seconds = children_seconds() - start
            try:
                verdict = judge(json.loads(written.stdout))
            except (AssertionError, ValueError) as error:
                verdict, wrong = f"WRONG {error} {written.stderr}", wrong + 1
            print(f"{name:24}{duration(seconds):>8}  {verdict}")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
