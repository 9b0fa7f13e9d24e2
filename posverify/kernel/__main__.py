"""`python -m kernel FILE` exits with 0 (valid), 1 (refused), 2 (bad input) or 3 (unproved)."""

import json
import sys
from pathlib import Path

from . import Refused
from .results import DAMAGED, findings

try:
    found = list(findings(json.loads(Path(*sys.argv[1:2]).read_bytes()), []))
except Refused as fault:
    found = [("the file", False, str(fault))]
except (*DAMAGED, OSError, RecursionError) as error:
    print(f"usage: python -m kernel FILE, a file from --proof ({error!r})", file=sys.stderr)
    sys.exit(2)
for place, valid, text in found:
    print(f"{place}: { {True: 'valid', False: 'REFUSED', None: 'not proved'}[valid] }: {text}")
verdicts = {valid for _, valid, _ in found}
sys.exit(1 if False in verdicts else 0 if verdicts == {True} else 3)
