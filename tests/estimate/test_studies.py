"""Public tables give the results that their analysts would expect."""

import json

import pytest

from posverify import check
from tests.estimate.studies import STUDIES


# The slowest study is left to the benchmark.
@pytest.mark.parametrize("name", [name for name in STUDIES if name != "start at a threshold"])
def test_a_study_gives_its_reference_result(name, shared, tmp_path):
    arguments, judge = STUDIES[name](shared, tmp_path)
    assert judge(json.loads(json.dumps(check(**arguments).to_dict(), allow_nan=False)))
