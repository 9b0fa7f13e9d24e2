import json
from pathlib import Path

import pytest

from posverify import replay

STORED = Path(__file__).parents[1] / "claims/stored/claims/instances-fail.json"


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("then", "P(A) > 0", "the claim holds on the model"),
        ("given", "P(A) = 0", "the claim holds on the model"),
        ("graph", "A <-> B; C", "not one of the claim's graph"),
        ("domains", {"A": 3}, "not one of the claim's graph"),
    ],
)
def test_a_refuting_model_is_judged_against_the_stored_claim(key, value, reason):
    certificate = json.loads(STORED.read_bytes())
    assert replay(certificate).valid
    certificate["claim"][key] = value
    assert reason in replay(certificate).reason
