"""Tables in memory: values, weights, bins, missing cells and the guards."""

import csv
import itertools
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posverify import InputError
from posverify.data.columns import FIRST_ROWS
from posverify.data.loading import match_value, open_table
from posverify.tasks.export import write_flags

CONTAINERS = [
    dict,
    lambda data: {name: np.array(cells) for name, cells in data.items()},
    pandas.DataFrame,
    lambda data: pandas.DataFrame(data).astype("category"),
    lambda data: pandas.DataFrame(data).astype(object),
    lambda data: pandas.DataFrame(data).convert_dtypes(),
    lambda data: pandas.DataFrame(data).convert_dtypes(dtype_backend="pyarrow"),
    lambda data: pandas.DataFrame(data).set_index(next(iter(data))),
    polars.DataFrame,
    polars.LazyFrame,
    lambda data: polars.DataFrame(data).cast({polars.String: polars.Categorical}),
    pyarrow.table,
    lambda data: pyarrow.table({k: pyarrow.array(v).dictionary_encode() for k, v in data.items()}),
]


def counts(data, nodes="X", **options):
    table = open_table(data, list(nodes), **options).count(nodes)
    return {",".join(row): n for row, n in table.marginal(tuple(nodes)).items()}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("copies", [1, FIRST_ROWS])
def test_containers_agree(container, copies):
    data = {
        "A": [1, -3, 1, 1],
        "B": ["yes", "no", "yes", None],
        "C": [True, False, True, True],
        "D": [0.1, 2.0, 0.1, None],
        "E": [7, 70000, 7, None],
    }
    data = {name: [cell for cell in cells for _ in range(copies)] for name, cells in data.items()}
    assert counts(container(data), "ABCDE", missing="level") == {
        "-3,no,False,2,70000": copies,
        "1,yes,True,0.1,7": 2 * copies,
        "1,missing,True,missing,missing": copies,
    }


@given(
    st.lists(st.tuples(st.integers(-2, 3), st.sampled_from("abc"), st.integers(1, 9)), min_size=1)
)
def test_counts_match_a_plain_tally_in_any_order(rows):
    expected = Counter()
    for x, y, weight in rows:
        expected[f"{x},{y}"] += weight
    for ordered in (rows, sorted(rows)):
        data = dict(zip("XYw", zip(*ordered, strict=True), strict=True))
        assert counts(data, "XY", weights="w") == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([1, 1.0, " 1", "１", Decimal("1.00"), np.int8(1)], {"1": 6}),
        (["1.0", "+2", "3e0", "04"], {"1": 1, "2": 1, "3": 1, "4": 1}),
        (["-0", 0, "−2.50", 1e-7], {"-2.5": 1, "0": 2, "0.0000001": 1}),
        (["TRUE", "true", True, "False"], {"False": 1, "True": 3}),
        (["yes", "yes ", "None", "10²"], {"yes": 2, "None": 1, "10²": 1}),
        (["é", "e\u0301", "a\xa0b", "a b"], {"é": 2, "a b": 2}),
        (["0,5", "1,0", 2.5], {"0.5": 1, "1": 1, "2.5": 1}),
        ([2**70, 2**70 + 1], {str(2**70): 1, str(2**70 + 1): 1}),
        (np.array([0.1], np.float32), {"0.1": 1}),
        (polars.Series([0.1], dtype=polars.Float32), {"0.1": 1}),
        (pandas.to_datetime(["2020-01-02"]), {"2020-01-02": 1}),
        (["0", "1", "2", "2", "3+"], {"0": 1, "1": 1, "2": 2, "3+": 1}),
    ],
)
def test_spellings_of_values(cells, expected):
    assert counts({"X": cells}) == expected


def test_values_are_in_natural_or_declared_order():
    data = {"X": ["g10", "g9", "G1"], "Y": [10, 9, -1], "Z": ["HIGH", "low", "NA"]}
    table = open_table(data, "XYZ", domains={"Z": ("low", "mid", "high", "NA")}).count("ZYX")
    assert list(table.domains.items()) == [
        ("X", ("G1", "g9", "g10")),
        ("Y", ("-1", "9", "10")),
        ("Z", ("low", "mid", "high", "NA")),
    ]
    assert table.declared == {"Z"}


def test_typed_values_match_as_cells_do():
    assert match_value("X", "1.0", ("0", "1")) == "1"
    assert match_value("X", "YES", ("no", "yes")) == "yes"
    assert match_value("X", "1", ("False", "True")) == "True"
    assert match_value("X", "Aa", ("AA", "Aa", "aa")) == "Aa"
    with pytest.raises(InputError, match=r"X has no value aA. Its values are AA, Aa, aa"):
        match_value("X", "aA", ("AA", "Aa", "aa"))


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([0.1, 0.2], Fraction(1, 3)),
        (["1/3", Fraction(1, 7)], Fraction(7, 10)),
        (["25%", "0.75"], Fraction(1, 4)),
        (["0,5", "1.000,5"], Fraction(1, 2002)),
        ([1e-300, 1], Fraction(1, 10**300 + 1)),
        ([2**62, 2**62], Fraction(1, 2)),
        (np.array([0.1, 0.3], np.float32), Fraction(1, 4)),
    ],
)
def test_weights_are_exact(weights, expected):
    found = counts({"X": [0, 1], "w": weights}, weights="w")
    assert Fraction(found["0"], found["0"] + found["1"]) == expected


def test_a_row_of_weight_zero_only_declares():
    table = open_table({"X": [0, 1, None], "n": [4.0, 0, 0]}, "X", weights="n").count("X")
    assert (table.domains, table.rows(), table.total) == ({"X": ("0", "1")}, [("0",)], 4)
    assert table.declared == {"X"} and table.counted
    assert not open_table({"X": [0, 1], "p": [0.5, 0.5]}, "X", weights="p").count("X").counted


@pytest.mark.parametrize("copies", [1, FIRST_ROWS])
@pytest.mark.parametrize("container", [dict, pandas.DataFrame])
def test_bins_are_exact_and_closed_on_the_left(container, copies):
    data = container({"X": [0.1 + 0.2, 0.3, 0.29999999999999993, -5.0, 7.0, np.nan] * copies})
    found = counts(data, bins={"X": [0.3, "0.30000000000000001", 7]}, missing="drop")
    assert list(found.items()) == [
        ("<0.3", 2 * copies),
        ("0.3-<0.30000000000000001", copies),
        ("0.30000000000000001-<7", copies),
        ("7+", copies),
    ]


@pytest.mark.parametrize("size", [100, FIRST_ROWS * 2])
def test_a_continuous_column_matters_only_when_needed(size):
    source = open_table({"X": [0, 1] * (size // 2), "Y": np.arange(size) / 4}, "XY")
    assert source.continuous == source.flawed.keys() == {"Y"}
    assert source.count("X").total == size
    with pytest.raises(InputError, match=r"Y looks continuous.*--bin Y=[\d.]+,[\d.]+,[\d.]+ "):
        source.count("XY")
    table = source.count("XY", numeric=["Y"])
    total = sum(Fraction(y) * n for (y,), n in table.marginal(("Y",)).items())
    assert float(total / table.total) == pytest.approx((size - 1) / 8)
    assert len(table.domains["Y"]) == (100 if size == 100 else 2)


def test_a_sample_has_codes_numbers_and_weights():
    data = {"X": ["b", "a", None, "a"], "Y": [1.5, -9, 3, 7], "w": [2, 0.5, 1, 0], "u": [*"kkmn"]}
    sample = open_table(data, "XY", weights="w", cluster="u", na=-9, bins={"Y": [2]}).sample("XY")
    assert sample.domains == {"X": ("a", "b"), "Y": ("<2", "2+")}
    assert [sample.codes[name].tolist() for name in "XY"] == [[1, 0, -1], [0, -1, 1]]
    np.testing.assert_array_equal(sample.numbers["Y"], [1.5, np.nan, 3])
    assert (sample.mass.tolist(), sample.clusters.tolist()) == ([2, 0.5, 1], [0, 0, 1])
    with pytest.raises(InputError, match="cluster X is missing in 1 of 4 rows"):
        open_table(data, "Y", cluster="X").sample("Y")


@pytest.mark.parametrize(
    ("cells", "weights", "weighting"),
    [
        ([0, 1, 2], [3, 4, 5], "counts"),
        ([0, 1, 1], [3, 4, 0], "counts"),
        ([0, 1, 1], [3, 4, 5], None),
        ([0, 1, 1], [0.1, 0.2, 0.7], "exact"),
        ([0, 1, 2], ["1/3"] * 3, "exact"),
        ([0, 1, 2], [0.5, 1.5, 1], None),
    ],
)
def test_weights_are_counts_or_exact_only_if_they_can_be_nothing_else(cells, weights, weighting):
    assert open_table({"X": cells, "w": weights}, "X", weights="w").weighting == weighting


def test_a_binned_column_shows_its_range():
    source = open_table({"X": [-99, 30, 61.5]}, "X", bins={"X": [50]})
    assert source.notes("X") == ["X runs from -99 to 61.5, in the bins <50, 50+."]


def test_missing_values_stop_drop_or_stay():
    data = {"X": [0, 1, 1, 2], "Y": ["a", "b", "NA", None], "Z": [None, 1, 1, 1]}
    source = open_table(data, "XYZ")
    assert source.flawed.keys() == {"Y", "Z"} and source.count("X").total == 4
    with pytest.raises(InputError, match=r"missing in 2 of 4 rows.*\(empty, 'NA'\)"):
        source.count("XY")
    source = open_table(data, "XYZ", missing="drop")
    assert source.count("XY").domains == {"X": ("0", "1"), "Y": ("a", "b")}
    assert source.notes("XY")[0].startswith("Dropped 2 of 4 rows") and not source.notes("X")
    assert counts(data, "Y", missing="level") == {"a": 1, "b": 1, "missing": 2}
    assert counts({"X": [1, "None", "-"]}, missing="drop") == {"1": 1}


GRID = dict(
    zip("XYZ", map(list, zip(*itertools.product("ab", repeat=3), strict=True)), strict=True)
)
TALLIES = [5, 9, 2, 7, 30, 1, 12, 4]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([1, 2], {}, "not list"),
        ({"X": 1}, {}, "must be a list"),
        ({"X": [[1], [2]]}, {}, "X: a column holds lists"),
        ({"X": [1], "Y": [1, 2]}, {}, "Y has 2 values, but X has 1"),
        ({"X": []}, {}, "no rows"),
        ({"X_1": [1]}, {}, r"did you mean X_1\?.*X \[latent\]"),
        ({"x": [1], "x ": [1]}, {}, "could be any of"),
        ({"X": ["Male", "male"]}, {}, "both 'Male'"),
        ({"X": [0, 1, "years", 0, 1]}, {}, "holds numbers, but also 'years' in 1 row"),
        ({"X": [f"p{i}" for i in range(50)]}, {}, "different values"),
        ({"X": [None]}, {"missing": "drop"}, "No row is complete"),
        ({"X": [1]}, {"missing": "fill"}, "missing must be"),
        ({"X": [1, 2]}, {"domains": {"X": ("0", "1")}}, "value '2' in the data"),
        ({"X": [1]}, {"domains": {"X": ("1", " 1")}}, "must be different"),
        ({"X": [1]}, {"domains": {"Q": ("1",)}}, "not an observed node"),
        ({"X": [1]}, {"bins": {"X": [2, 1]}}, "larger than the last"),
        ({"X": [1]}, {"bins": {"X": 3}}, "list of cut points"),
        ({"X": ["old"]}, {"bins": {"X": [3]}}, "'old' is not a number"),
        ({"X": ["1,234"]}, {"bins": {"X": [3]}}, "thousands or decimals"),
        ({"X": [1]}, {"weights": "X"}, "both a node"),
        ({"X": [1]}, {"weights": [1]}, "name of a column"),
        ({"X": [1], "w": [-1]}, {"weights": "w"}, "negative"),
        ({"X": [1], "w": [float("inf")]}, {"weights": "w"}, "not a number"),
        ({"X": [1], "w": [None]}, {"weights": "w"}, "missing in 1 row"),
        ({"X": [1], "w": [0]}, {"weights": "w"}, "every weight"),
        ({"X": [1], "w": ["1,234"]}, {"weights": "w"}, "thousands or decimals"),
        ({"X": ["a", "Sum", "b"], "n": [1, 3, 2]}, {"weights": "n"}, "total"),
        ({"X": ["a", "b", "c", None], "n": [1, 3, 2, 6]}, {"weights": "n"}, "totals"),
        ({"X": [1, 0, 1, 1, 1, 4]}, {}, "totals"),
        ({"X": [1, 1, 2, *[0, 1] * 5], "id": [1, 2, "Subtotal", *range(3, 13)]}, {}, "a total"),
        (
            {"X": [0] * 9, "S": ["m", "All", *"abcdefg"], "n": [1, 8, *[1] * 7]},
            {"weights": "n"},
            "a total",
        ),
        ({"X": [1, 0, 1, 2], "id": [1, 2, 3, "Total"]}, {}, "totals"),
        ({**GRID, "Freq": TALLIES, "id": range(8)}, {}, "--weights Freq"),
        ({**GRID, "p": [0.125] * 8}, {}, "--weights p"),
        ({"X": [0, 0, 1], "Z": [0, 1, 0], "n": [3, 3, 5]}, {}, "--weights n"),
        ({**GRID, "Personen": TALLIES}, {}, "--weights Personen"),
    ],
)
def test_refusals_name_their_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        counts(data, **options)


def amid(row):
    """Twelve rows of X, Y and n, with one more far from both ends."""
    rows = [("abc"[n % 3], "uvwz"[n % 4], 3 + n % 4) for n in range(12)]
    return dict(zip("XYn", zip(*rows[:5], row, *rows[5:], strict=True), strict=True))


@pytest.mark.parametrize(
    ("data", "nodes", "message"),
    [
        (amid(("X", "Y", 1)), "XY", "header is repeated"),
        (amid(("Total", None, 1)), "XY", "'Total' in X .1 row. looks like a total"),
        (amid(("All", "u", 54)), "XY", "'All' in X .1 row. looks like a total"),
        (amid(("Sum", "u", 54)), "Y", "'Sum' in X .1 row. looks like a total"),
        (amid(("Subtotal", "9", 1)), "Y", "'Subtotal' in X .1 row. looks like a total"),
        (amid((None, None, 54)), "XY", "one row holds the totals"),
    ],
)
def test_stray_rows_are_found_amid_the_others(data, nodes, message):
    with pytest.raises(InputError, match=message):
        open_table(data, list(nodes), weights="n")
    assert counts(data, nodes, weights="n", keep_stray=True, missing="level")


def test_a_guard_can_be_overruled():
    assert counts({**GRID, "n": TALLIES}, one_per_row=True) == {"a": 4, "b": 4}
    assert counts({"X": [1, 0, 1, 1, 1, 4]}, keep_stray=True)["4"] == 1
    assert counts({"X": [0, 1], "n": ["1,234", "5"]}, weights="n", decimal=".")["0"] == 1234


@pytest.mark.parametrize(
    ("data", "weights"),
    [
        ({"X": ["Partial", "None", "Partial", "Total"], "Y": [0, 1, 0, 1]}, None),
        ({"X": ["Low", "Average", "High"], "Y": [0, 0, 1], "p": [0.25, 0.5, 0.25]}, "p"),
        ({"X": [0, 1] * 15 + [2], "Y": [1, 0] * 15 + [2]}, None),
        ({"X": [0, 0, 1, 1], "Y": [0, 1, 0, 1], "id": [4, 9, 17, 30]}, None),
        ({"X": [0, 0, 1], "Y": [0, 0, 1], "id": [1, 2, 3], "n": [3, 4, 5]}, None),
        ({"X": [0, 1], "Y": [0, 1], "tags": [["a"], {"b": 1}]}, None),
    ],
)
def test_real_rows_pass_the_guards(data, weights):
    assert len(counts(data, "XY", weights=weights)) == len(
        {*zip(data["X"], data["Y"], strict=True)}
    )


def test_people_with_other_measurements_are_not_taken_for_counts():
    rng = random.Random(0)
    data = {name: [rng.randint(0, 1) for _ in range(200)] for name in "XY"}
    data |= {
        name: [rng.randint(40, 140) for _ in range(200)] for name in ("weight", "height", "bp")
    }
    data["platelet_count"] = [rng.randint(150, 400) for _ in range(200)]
    assert sum(counts(data, "XY").values()) == 200


def test_names_match_across_case_with_a_note():
    source = open_table({"SEX": [0], "x": [1], "X": [2]}, ["Sex", "X"])
    assert source.count(["X", "Sex"]).rows() == [("0", "2")]
    assert source.notes(["Sex"]) == ["Sex was read from the column SEX."]


def test_flags_follow_the_rows_and_are_inert_in_spreadsheets(tmp_path):
    data = {
        "=who": ["=1+1", "@b", "c"],
        "X": [1.0, -2, None],
        "age": [25, 61, 30],
        "thin": [*"abc"],
    }
    source = open_table(data, ["X", "age"], bins={"age": [30]}, missing="drop")
    write_flags(tmp_path / "out.csv", source, {"thin": (["age", "X"], {("<30", "1")})})
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        ["'=who", "X", "age", "thin", "thin_"],
        ["'=1+1", "1.0", "25", "a", "1"],
        ["'@b", "-2", "61", "b", "0"],
        ["c", "", "30", "c", ""],
    ]
