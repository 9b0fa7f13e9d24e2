"""Long columns take shortcuts, which must give what the plain way gives."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas
import pyarrow
import pytest

from posverify import InputError
from posverify.data.decimals import shortest_decimals
from posverify.data.loading import open_table

ROWS = 70_000


def test_shortest_decimals_are_those_of_repr():
    rng = np.random.default_rng(0)
    edges = np.concatenate([2.0 ** np.arange(-1074, 1024), 10.0 ** np.arange(-300, 300)])
    floats = np.concatenate(
        [
            [0.0, 0.1 + 0.2],
            *(np.nextafter(edges, side) for side in (0, edges, np.inf)),
            rng.lognormal(0, 15, 20_000),
            *(rng.lognormal(0, 3, 1000).round(places) for places in range(18)),
            rng.integers(0, 2**54, 5000) / 2.0 ** rng.integers(0, 12, 5000),
            rng.integers(0, 0x7FF << 52, 5000).view(np.float64),
        ]
    )
    digits, places = shortest_decimals(floats)
    found = [Decimal(f"{d}e{-p}") for d, p in zip(digits.tolist(), places.tolist(), strict=True)]
    assert found == [Decimal(repr(value)) for value in floats.tolist()]


@pytest.mark.parametrize("places", [-1, 2, 30])
def test_many_float_weights_are_exact(places):
    weights = np.random.default_rng(1).lognormal(8, 3, 5000).round(places)
    table = open_table({"X": np.arange(5000) % 2, "w": weights}, ["X"], weights="w").count(["X"])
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
