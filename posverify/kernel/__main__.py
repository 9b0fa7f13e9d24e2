"""`python -m kernel FILE` exits with 0 (valid), 1 (refused), 2 (bad input) or 3 (unproved)."""

import json
import sys
from pathlib import Path

from . import Refused, paired
from .results import DAMAGED, findings

try:  # A key that comes twice is an error, since a reader might see the value that is not checked.
    text = Path(*sys.argv[1:]).read_bytes()
    proof = json.loads(text, object_pairs_hook=lambda kv: paired(dict(kv), [v for _, v in kv]))
    found = list(findings(proof, []))
except Refused as fault:
    found = [("the file", False, str(fault))]
except (*DAMAGED, OSError, RecursionError) as error:
    print(f"usage: python -m kernel FILE, a file from --proof ({error!r})", file=sys.stderr)
    sys.exit(2)
for place, valid, shown in found:
    print(f"{place}: { {True: 'valid', False: 'REFUSED', None: 'not proved'}[valid] }: {shown}")
sys.exit(1 if any(x[1] is False for x in found) else 0 if {x[1] for x in found} == {True} else 3)
