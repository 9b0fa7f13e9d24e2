"""Long columns take shortcuts, which must give what the plain way gives."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pandas
import pyarrow
import pytest

from posverify import InputError
from posverify.data.loading import open_table

ROWS = 70_000


@pytest.mark.parametrize("places", [-1, 2, 30])
def test_many_float_weights_are_exact(places):
    weights = np.random.default_rng(1).lognormal(8, 3, 5000).round(places)
    data = {"X": np.arange(5000) % 2, "w": weights}
    table = open_table(data, ["X"], weights="w", weighting="counts").count(["X"])
    even, odd = (sum(Fraction(repr(w)) for w in weights[n::2].tolist()) for n in (0, 1))
    assert Fraction(*table.weights.tolist()) == even / odd
    assert table.counted == (places < 0)
    assert not table.counted or table.total == even + odd


@pytest.mark.parametrize("bad", [-1.0, np.nan, np.inf])
def test_one_bad_weight_among_many_is_refused(bad):
    weights = np.append(np.random.default_rng(2).random(5000), bad)
    with pytest.raises(InputError, match="weight"):
        open_table({"X": np.arange(5001) % 2, "w": weights}, ["X"], weights="w")


FRAMES = {
    "objects": lambda cells: pandas.DataFrame({"X": cells}, dtype=object),
    "python": lambda cells: pandas.DataFrame({"X": cells}, dtype="string[python]"),
    "pyarrow": lambda cells: pandas.DataFrame({"X": cells}, dtype="string[pyarrow]"),
    "sliced": lambda cells: pyarrow.table({"X": ["other", *cells]}).slice(1),
    "chunked": lambda cells: pyarrow.table({"X": pyarrow.chunked_array([cells[:9], cells[9:]])}),
}


@pytest.mark.parametrize("kind", FRAMES)
@pytest.mark.parametrize(
    "late",
    [
        ["yes"],
        ["nö", "noo", "seven77"],
        ["eight888", "eight889"],
        [None],
        list("abcdefghijklmnopq"),
    ],
)
def test_long_columns_of_strings(kind, late):
    cells = ["no", "yes", "no"] * (ROWS // 3) + late + ["no"] * 9
    source = open_table(FRAMES[kind](cells), ["X"], missing="level")
    expected = Counter((cell or "missing",) for cell in cells)
    assert source.count(["X"]).marginal(("X",)) == expected
