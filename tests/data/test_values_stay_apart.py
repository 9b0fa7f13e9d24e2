"""Reading never merges, drops or swaps. Where a file is ambiguous, it stops and asks."""

import datetime
import itertools
from fractions import Fraction

import numpy as np
import openpyxl
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pyreadstat
import pytest

from posverify import InputError, check, replay
from posverify.data import database
from posverify.data.loading import match_value, open_table

SPELLINGS = [("250.0", "250.00"), ("01", "001"), ("1.1", "1.10"), ("20", "2E1"), ("5", "+5")]


@pytest.fixture(params=["short", "long"])
def length(request, monkeypatch):
    if request.param == "long":
        monkeypatch.setattr(database, "FIRST_ROWS", 3)


def two_strata(first, second):
    """Nobody in the second stratum is treated."""
    return pandas.DataFrame(
        {"Z": [first] * 4 + [second] * 2, "X": [0, 0, 1, 1, 0, 0], "Y": [0, 1] * 3}
    )


def verdict(data, **options):
    return check("backdoor", "P(Y=1 | do(X=1))", data, learner=False, **options).effects[0].verdict


def counts(data, name="X", **options):
    table = open_table(data, [name], **options).count([name])
    return [(value, n) for (value,), n in table.marginal((name,)).items()]


@pytest.mark.parametrize("codes", SPELLINGS)
def test_two_spellings_in_a_file_are_a_question(tmp_path, length, codes):
    two_strata(*codes).to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(InputError) as error:
        counts(path, "Z")
    assert all(repr(code) in str(error.value) for code in codes)
    assert counts(path, "Z", domains={"Z": codes}) == list(zip(codes, (4, 2), strict=True))
    assert [n for _, n in counts(path, "Z", domains={"Z": codes[:1]})] == [6]


@pytest.mark.parametrize("codes", SPELLINGS)
def test_text_that_is_known_to_be_text_is_never_merged(tmp_path, length, codes):
    frame = two_strata(*codes)
    frame.to_parquet(tmp_path / "t.parquet")
    for data in (frame, polars.from_pandas(frame), frame.to_dict("list"), tmp_path / "t.parquet"):
        assert dict(counts(data, "Z")) == dict(zip(codes, (4, 2), strict=True))


def test_codes_that_stay_apart_leave_their_stratum_empty(tmp_path):
    (frame := two_strata("01", "001")).to_csv(tmp_path / "t.csv", index=False)
    assert verdict(frame) == "not identifiable"
    assert verdict(tmp_path / "t.csv", domains={"Z": ["01", "001"]}) == "not identifiable"


def test_a_number_and_a_code_in_a_workbook_are_a_question(tmp_path):
    two_strata(1, "01").to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(InputError, match=r"both '1' .* and '01'"):
        counts(tmp_path / "t.xlsx", "Z")


def test_spellings_of_measured_numbers_are_no_question(tmp_path, length):
    (path := tmp_path / "t.csv").write_text("X,Y\n2,0.0\n2.0,-0.0\n3.50,0.0\n3.5,1\n9,1\n")
    assert counts(path, bins={"X": [3]}) == [("<3", 2), ("3+", 3)]
    assert counts(path, "Y") == [("0", 3), ("1", 2)]


@pytest.mark.parametrize("separator", ";\t")
def test_a_point_that_may_part_thousands_is_a_question(tmp_path, length, separator):
    rows = ["X;Y", "0;950", "0;950", "1;800", "1;950", "0;1.200", "0;1.200", "1;2.500"]
    (path := tmp_path / "t.csv").write_text("\n".join(rows).replace(";", separator))
    for options in ({}, {"mean": True}, {"mean": True, "domains": {"Y": [1.2, 2.5, 800, 950]}}):
        with pytest.raises(InputError, match="--decimal"):
            check("X -> Y", "P(Y | do(X))", path, **options)
    means = check("X -> Y", "P(Y | do(X))", path, mean=True, decimal=",").means
    assert [mean.estimate for mean in means] == pytest.approx([1075, 4250 / 3])


def test_a_late_point_among_whole_numbers_is_a_question(tmp_path):
    rows = ["X;Y", *(f"{n % 2};{n % 999}" for n in range(12_000)), "0;1.200", "1;7"]
    (path := tmp_path / "t.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="--decimal"):
        open_table(path, "XY").sample("XY")
    assert open_table(path, "XY", decimal=",").sample("XY").numbers["Y"].max() == 1200


def test_the_decimal_mark_does_not_apply_to_stored_numbers(tmp_path, length):
    pandas.DataFrame({"X": [1.234, 5.678] * 3}).to_parquet(tmp_path / "t.parquet")
    assert counts(tmp_path / "t.parquet", decimal=",") == [("1.234", 3), ("5.678", 3)]


def test_parquet_columns_keep_their_names(tmp_path, length):
    columns = {"nest": [{"Z": 1, "z": [2]}] * 4, "z": [0] * 4, "Z": [1] * 4, "Z_1": [2] * 4}
    pyarrow.parquet.write_table(pyarrow.table(columns), path := tmp_path / "t.parquet")
    table = open_table(path, ["z", "Z", "Z_1"]).count(["z", "Z", "Z_1"])
    assert table.row(0) == {"z": "0", "Z": "1", "Z_1": "2"}


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (pandas.to_datetime(["2020-01-01", "2020-01-02"]), "2020-01-01"),
        ([datetime.date(2020, 1, 1), datetime.date(2020, 1, 2)], "2020-01-01"),
        (pandas.to_datetime(["2020-01-01 00:00", "2020-01-02 09:30"]), "2020-01-01"),
        (pandas.to_datetime(["2020-01-01 09:30:00.5"]), "2020-01-01 09:30:00.500000"),
        (pandas.to_datetime(["2020-01-01 09:30"], utc=True), "2020-01-01 09:30:00+00:00"),
        ([False, True], "False"),
        (np.array([0.1, 2], np.float32), "0.1"),
    ],
)
def test_every_format_spells_a_value_alike(tmp_path, length, cells, first):
    frame = pandas.concat([pandas.DataFrame({"X": cells})] * 4, ignore_index=True)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_feather(tmp_path / "t.feather")
    expected = counts(frame)
    assert expected[0][0] == first
    assert all(counts(path) == expected for path in tmp_path.iterdir())


@pytest.fixture(params=["sav", "dta"])
def labelled(request, tmp_path):
    def save(frame, labels):
        write = getattr(pyreadstat, f"write_{request.param}")
        write(frame, str(path := tmp_path / f"t.{request.param}"), variable_value_labels=labels)
        return path

    return save


def test_codes_with_one_label_stay_apart(labelled):
    path = labelled(two_strata(2, 3), {"Z": {1: "north", 2: "other", 3: "other"}})
    assert counts(path, "Z") == [("other (2)", 4), ("other (3)", 2)]
    assert verdict(path) == "not identifiable"


def test_a_label_that_is_another_code_is_not_swapped(labelled):
    path = labelled(pandas.DataFrame({"X": [1, 2, 2, 3]}), {"X": {1: "2", 2: "1"}})
    assert counts(path) == [("2 (1)", 1), ("1 (2)", 2), ("3", 1)]
    assert match_value("X", "1", [value for value, _ in counts(path)]) == "2 (1)"


def test_a_label_is_a_value_in_the_order_of_the_codes(labelled):
    frame = pandas.DataFrame({"X": [1, 2, 3, 10, 10, 99]})
    path = labelled(frame, {"X": {1: "None", 3: "NA", 10: "lots", 99: "refused"}})
    found = counts(path)
    assert found == [("None", 1), ("2", 1), ("NA", 1), ("lots", 2), ("refused", 1)]
    for code in (99, "refused"):
        assert counts(path, na=[code], missing="drop") == found[:-1]
    assert counts(path, bins={"X": [3]}) == [("<3", 2), ("3+", 4)]


def test_a_code_or_its_label_names_a_value_and_means_use_the_codes(labelled):
    frame = pandas.DataFrame({"X": [0, 0, 1, 1], "Y": [0, 4, 10, 4]})
    path = labelled(frame, {"X": {0: "no", 1: "yes"}, "Y": {0: "no pain", 10: "worst"}})
    for query, domains in itertools.product(
        ["P(Y=10 | do(X=1))", "P(Y=worst | do(X=yes))"], [None, {"X": [0, 1]}, {"X": ["no", "yes"]}]
    ):
        assert check("X -> Y", query, path, domains=domains).effects[0].estimate == 0.5
    assert [m.estimate for m in check("X -> Y", "P(Y | do(X))", path, mean=True).means] == [2, 7]


@pytest.mark.parametrize("query", ["P(Y | do(X))", "P(Y | do(X=no), X=yes)", "P(Y | do(X := X))"])
def test_labelled_values_pass_the_kernel(labelled, tmp_path, query):
    frame = pandas.DataFrame({"X": [0, 0, 1, 1], "Y": [0, 4, 10, 4]})
    path = labelled(frame, {"X": {0: "no", 1: "yes"}, "Y": {0: "no pain", 10: "worst"}})
    result = check("X -> Y", query, path)
    assert {(effect.verdict, effect.checked) for effect in result.effects} == {("identified", True)}
    result.write_proof(tmp_path / "proof.json")
    assert replay(tmp_path / "proof.json", data=path).valid


def test_many_labels_are_levels_and_a_few_among_many_numbers_are_not(labelled):
    frame = pandas.DataFrame({"X": np.arange(600) % 150, "Y": np.arange(600) / 4})
    path = labelled(frame, {"X": {n: f"site {n}" for n in range(150)}, "Y": {99: "refused"}})
    source = open_table(path, "XY", na={"Y": ["refused"]})
    sample = source.sample("XY")
    assert source.continuous == {"Y"} and sample.domains["X"][:2] == ("site 0", "site 1")
    assert np.flatnonzero(sample.missing("Y")).tolist() == [396]


ORDER = ["None", "low", "mid", "high"]
CELLS = ["high", "None", None, "low"]


@pytest.mark.parametrize(
    "data",
    [
        pandas.DataFrame({"X": pandas.Categorical(CELLS, ORDER, ordered=True)}),
        pyarrow.table({"X": pandas.Categorical(CELLS, ORDER, ordered=True)}),
        polars.DataFrame({"X": polars.Series(CELLS, dtype=polars.Enum(ORDER))}),
    ],
)
def test_ordered_categories_keep_their_order(data):
    assert [value for value, _ in counts(data, missing="drop")] == ["None", "low", "high"]


def test_a_level_called_missing_is_not_merged_with_empty_cells():
    data = {"X": ["missing", None, None, "a"]}
    assert dict(counts(data, missing="level")) == {"a": 1, "missing": 1, "(missing)": 2}


def test_a_row_of_errors_is_a_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [["X", "Y"], [0, 1], ["#N/A", "#DIV/0!"], [], [1, 1], ["#REF!", "#N/A"]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="missing in 2 of 4 rows"):
        counts(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["passengers", "人数", "V4"])
@pytest.mark.parametrize("shape", [(2, 2, 1), (4, 2, 3), (5, 4, 4)])
@pytest.mark.parametrize("scale", [1, Fraction(1, 1000)])
def test_a_table_of_counts_is_a_question_whatever_its_names(name, shape, scale):
    rng = np.random.default_rng(0)
    cells = np.array(list(itertools.product(*map(range, shape))))
    cells = cells[rng.random(len(cells)) < (0.75 if len(cells) > 4 else 1)]
    data = dict(zip(["X", "Y", "other"], cells.T, strict=True))
    data[name] = [float(n * scale) for n in rng.integers(1, 60, len(cells))]
    with pytest.raises(InputError, match=f"--weights {name}"):
        open_table(data, "XY")
    assert open_table(data, "XY", one_per_row=True).count("XY").total == len(cells)


def test_a_wide_file_with_every_column_in_the_graph(tmp_path):
    cells = np.random.default_rng(0).integers(0, 2, (1500, 200))
    cells[-1, -1] = 2
    frame = pandas.DataFrame(cells).add_prefix("V")
    frame.to_csv(tmp_path / "t.csv", index=False)
    table = open_table(tmp_path / "t.csv", list(frame)).count(frame)
    assert table.codes.tolist() == sorted(frame[sorted(frame)].to_numpy().tolist())
