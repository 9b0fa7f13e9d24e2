"""Tables in files, as programs and people save them."""

import csv
import gzip
import io
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pandas
import pyreadstat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from posverify import InputError
from posverify.data import database
from posverify.data.loading import open_table
from posverify.tasks.export import write_flags

NODES = ["age", "dose", "site name"]
HEADER = ["id", "site name", "dose", "age"]
ROWS = [
    [str(n), *row]
    for n, row in enumerate(
        [["Zürich", "0.5", "29.9"], ["Genève, lac", "1", "30"], ["Zürich", "0.5", "12"]] * 4
        + [["Bâle", "2", "61"], ["Zürich", "1", "30"]]
    )
]
EXPECTED = {
    ("<30", "0.5", "Zürich"): 8,
    ("30+", "1", "Genève, lac"): 4,
    ("30+", "2", "Bâle"): 1,
    ("30+", "1", "Zürich"): 1,
}
FRAME = pandas.DataFrame(ROWS, columns=HEADER).astype({"id": int, "dose": float, "age": float})


def text(rows=(HEADER, *ROWS), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return file.getvalue()


def counts(path, **options):
    source = open_table(path, NODES, bins={"age": [30]}, **options)
    return source.count(NODES).marginal(tuple(NODES))


@pytest.fixture(params=["whole", "duckdb"])
def save(request, tmp_path, monkeypatch):
    """Write a file, and have it read whole, or as a large file is."""
    if request.param == "duckdb":
        monkeypatch.setattr(database, "FIRST_ROWS", 6)

    def save(content, name="it's [1].csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


SAVED = {
    "plain": text(),
    "tabs": text(delimiter="\t"),
    "bars": text(delimiter="|"),
    "spaces": text(delimiter=" "),
    "European": text(delimiter=";").replace(".", ","),
    "quoted": text(quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "old Mac": text(lineterminator="\r"),
    "mixed line ends": text().replace("\n", "\r\n", 9),
    "padded": text(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "titles": 'Dose study\n# by "us", today\n\n,,,\n' + text(),
    "stated separator": "sep=:\n" + text(delimiter=":"),
    "empty rows": text([HEADER, *ROWS[:9], [], [""] * 4, *ROWS[9:], [""] * 4, [" "]]),
    "bare separators": text([HEADER, *ROWS, [""] * 4]),
    "footnotes": text() + "\nSource: our own survey,,,\n* rounded\n",
    "fenced": f"```csv\n{text()}```\n",
    "trailing separator": text([HEADER, *([*row, ""] for row in ROWS)]),
    "R row names": text([HEADER[1:], *ROWS], delimiter=" ", quoting=csv.QUOTE_ALL),
    "header case": text([[f" {name.upper()} " for name in HEADER], *ROWS]),
    "line break in a cell": text().replace(", lac", ",\r\nlac"),
    "BOM": text().encode("utf-8-sig"),
    "UTF-16": text(delimiter="\t").encode("utf-16"),
    "Windows": text().encode("cp1252"),
    "aligned": text(delimiter="|")
    .replace("site name", '"site name"')
    .replace("Genève, lac", '"Genève, lac"')
    .replace("|", "   "),
    "comments": text().replace("\n5,", "\n# checked\n \n5,"),
    "title of two lines": '"Dose\nstudy"\r\n\r\n' + text(lineterminator="\r\n"),
    "gzip": gzip.compress(text().encode()),
}


@pytest.mark.parametrize("style", SAVED)
def test_text_files_as_saved(save, style):
    assert counts(save(SAVED[style])) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (text([HEADER]), "no rows"),
        (text(ROWS), "no column for age"),
        (text() + "Total,,12,400\n", "totals"),
        (text([HEADER, ["", "", "mg", "years"], *ROWS]), "units"),
        (text() + "20,Bâle,1\n21,Bâle,1,5\n", "line 16 has 3 fields"),
        (text() + "20,Genève, lac,1,5\n", "line 16 has 5 fields"),
        (text() + '20,Bâle,1,"5\n21,Bâle,1,5\n', "line 16 has a stray or unclosed quot"),
        (text() + "20,,,\n,,,\n", "missing in 1 of 15 rows"),
        (text() + text(), "'age' is not a number"),
        (gzip.compress(text().encode())[:-20], "damaged"),
        (b"PK\x03\x04" + bytes(50), "damaged workbook"),
        (b"PAR1\x15\x04" + bytes(50), "cannot be read"),
        (b"<stata_dta>" + bytes(50), "damaged"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_faults_name_their_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        counts(save(content))


def test_what_was_skipped_is_noted(save):
    source = open_table(save("A title\n" + SAVED["footnotes"]), ["dose"])
    assert source.notes(["dose"]) == [
        "Skipped 1 row above the header.",
        "Skipped 2 rows of comments or footnotes.",
    ]


@pytest.mark.parametrize("last", ["#3", "stage: 2", "very high"])
def test_a_last_row_with_one_value_is_no_footnote(save, last):
    path = save(f"Z,X\nstage: 2,0\nvery high,1\n#1,0\n\n{last},\n")
    assert open_table(path, "ZX", missing="level").count("ZX").total == 4


@pytest.mark.parametrize("rest", ["", "a,1\n" * 3, "a,1\n" * 600_000], ids=["end", "near", "far"])
def test_no_row_is_lost_behind_a_quote_that_never_closes(save, rest):
    with pytest.raises(InputError, match="line 9 has a stray or unclosed quotation mark"):
        open_table(save("Z,X\n" + "b,0\n" * 7 + 'a,"0\n' + rest), "ZX")


def test_points_may_separate_thousands_beside_semicolons(save):
    path = save("X;n\na;1.250\nb;900\n")
    with pytest.raises(InputError, match="--decimal"):
        open_table(path, "X", weights="n")
    assert open_table(path, "X", weights="n", decimal=",").count("X").total == 2150


def test_lines_within_a_cell_are_no_rows_however_long_the_file(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "X,Y,note\n" + '0,1,"a\n1,1,b\n1,1,c"\n1,0,d\n' * 700_000
    )
    found = open_table(path, "XY").count("XY").marginal(("X", "Y"))
    assert found == {("0", "1"): 700_000, ("1", "0"): 700_000}


def test_a_large_file_with_late_surprises(tmp_path):
    rows = [[n % 2, "a", n / 8] for n in range(30_000)] + [[2, "é", 0], [" 1", "", 9], [0, "a", 1]]
    path = tmp_path / "large.csv"
    path.write_text(text([["X", "Y", "Z"], *rows]), "utf-8")
    source = open_table(path, "XYZ", missing="level")
    assert source.continuous == {"Z"}
    assert source.count("XY").marginal(("X", "Y")) == {
        ("0", "a"): 15_001,
        ("1", "a"): 15_000,
        ("1", "missing"): 1,
        ("2", "é"): 1,
    }
    assert source.count("Z", numeric="Z").domains["Z"] == ("0", "3749.875")
    write_flags(tmp_path / "flags.csv", source, {"rare": ("X", {("2",)})})
    assert (tmp_path / "flags.csv").read_text("utf-8").endswith("2,é,0,1\n 1,,9,0\n0,a,1,0\n")
    with pytest.raises(InputError, match="read as an input"):
        write_flags(path, source, {})
    with path.open("a") as file:
        file.write("15001,Total,\n")
    with pytest.raises(InputError, match="totals"):
        open_table(path, "XY")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.parquet", FRAME.to_parquet),
        ("large.parquet", pandas.concat([FRAME] * 1000).to_parquet),
        ("t.feather", FRAME.to_feather),
        ("t.xlsx", lambda path: FRAME.to_excel(path, startrow=2, startcol=1)),
    ],
)
def test_binary_formats(tmp_path, name, write):
    write(tmp_path / name)
    copies = 1000 if name.startswith("large") else 1
    assert counts(tmp_path / name) == {row: n * copies for row, n in EXPECTED.items()}


@pytest.mark.parametrize("suffix", ["xls", "ods", "sas7bdat", "dta", "sav", "zsav", "xpt"])
def test_files_of_other_programs(tmp_path, suffix):
    """The first three were saved by xlwt, odfpy and ReadStat."""
    path = Path(__file__).parent / "saved" / f"study.{suffix}"
    if not path.exists():
        path, frame = tmp_path / path.name, FRAME.rename(columns={"site name": "site"})
        write = getattr(pyreadstat, "write_" + {"zsav": "sav", "xpt": "xport"}.get(suffix, suffix))
        write(frame, str(path), **({"compress": True} if suffix == "zsav" else {}))
    nodes = ("age", "dose", "site")
    assert open_table(path, nodes, bins={"age": [30]}).count(nodes).marginal(nodes) == EXPECTED


def test_the_database_reaches_nothing_but_the_file(save):
    frame = open_table(save(text()), ["dose"]).frame
    other = save(text(), "other.csv")
    for sql in (f"FROM read_csv('{other}')", "SET enable_external_access = true"):
        with pytest.raises(InputError, match="cannot be read"), frame.connect() as connection:
            connection.execute(sql)
    with frame.connect() as connection:
        settings = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%known_extensions'"
        assert connection.execute(settings).fetchall() == [("false",), ("false",)]


@pytest.mark.parametrize("style", ["points", "commas", "parquet"])
def test_many_numbers_are_read_as_a_frame_holds_them(tmp_path, style):
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame({"X": rng.integers(0, 2, 11_000), "Y": rng.normal(size=11_000)})
    frame.loc[[5, 10_500, 10_600], "Y"] = np.nan, np.nan, -99
    frame["unit"] = [f"u{n // 7}" for n in frame.index]
    if style == "parquet":
        frame.to_parquet(path := tmp_path / "t")
    else:
        marks = {"sep": ";", "decimal": ",", "na_rep": "NA"} if style == "commas" else {}
        frame.to_csv(path := tmp_path / "t", index=False, **marks)
    sample = open_table(path, "XY", na=[-99], cluster="unit", bins={"Y": [0]}).sample("XY")
    expected = frame.Y.replace(-99, np.nan)
    np.testing.assert_array_equal(sample.numbers["Y"], expected)
    np.testing.assert_array_equal(sample.codes["Y"], np.where(expected.isna(), -1, expected >= 0))
    assert (
        len({*zip(sample.clusters, frame.unit, strict=True)}) == sample.clusters.max() + 1 == 1572
    )


@pytest.mark.parametrize("version", [114, 118])
def test_stata_gives_labels_and_short_floats(tmp_path, version):
    frame = pandas.DataFrame({"X": pandas.Categorical(["no", "yes", None], ["no", "yes", "never"])})
    frame["Y"] = pandas.array([0.1, None, 2], "float32")
    frame.to_stata(tmp_path / "t.dta", version=version)
    table = open_table(tmp_path / "t.dta", "XY", missing="level").count("XY")
    assert table.domains == {"X": ("no", "yes", "missing"), "Y": ("0.1", "2", "missing")}


def test_the_sheet_with_the_columns_is_read(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Read me first"])
    for title, rows in [("2020", ROWS), ("2021", ROWS[:1])]:
        book.save(path)
        sheet = book.create_sheet(title)
        for row in [HEADER, *rows]:
            sheet.append(row)
    assert counts(path) == EXPECTED
    book.save(path)
    with pytest.raises(InputError, match="2020, 2021 all have the columns"):
        counts(path)
    assert counts(path, sheet="2020") == counts(path, sheet=2) == EXPECTED


def test_merged_cells_hold_their_value_in_every_row(tmp_path):
    FRAME.groupby(["site name", "dose", "age"]).size().rename("n").to_excel(tmp_path / "t.xlsx")
    assert counts(tmp_path / "t.xlsx", weights="n") == EXPECTED


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    FRAME.to_excel(tmp_path / "t.xlsx")
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match="extra 'excel': pip install python-calamine"):
        counts(tmp_path / "t.xlsx")


def test_paths_that_are_no_table(tmp_path):
    for path, message in [(tmp_path, "not an ordinary file"), (tmp_path / "no.csv", "cannot read")]:
        with pytest.raises(InputError, match=message):
            counts(path)


def test_real_tables(shared):
    folder, nodes = shared / "data/tables", ["Age", "Class", "Sex", "Survived"]
    with pytest.raises(InputError, match="--weights Freq"):
        open_table(folder / "titanic_counts.csv", nodes)
    by_count = open_table(folder / "titanic_counts.csv", nodes, weights="Freq").count(nodes)
    by_row = open_table(folder / "titanic_rows.csv", nodes).count(nodes)
    assert sorted(by_count.weights) == sorted(by_row.weights) and by_row.total == 2201
    nhefs = open_table(folder / "nhefs.csv", ["qsmk", "age", "income", "education"])
    assert (nhefs.continuous, set(nhefs.flawed)) == ({"age"}, {"age", "income"})
    assert open_table(folder / "sachs_discrete.tsv", ["erk"]).count(["erk"]).total == 5400
    brfss = open_table(folder / "brfss2015_diabetes_subset.csv", ["Smoker", "BMI"])
    assert brfss.count(["Smoker"]).domains == {"Smoker": ("0", "1")}


WORDS = st.sampled_from(["a", "b,c", 'd"e', "f g", "h;i", "j\nk", "'", "é", "1", "\\", "#l"])


@settings(suppress_health_check=list(HealthCheck), max_examples=20)
@given(
    st.lists(st.tuples(WORDS, WORDS, WORDS), min_size=1, max_size=14),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([[], [["A title"], []]]),
)
def test_what_the_csv_module_writes_is_read_back(save, rows, separator, end, titles):
    path = save(text([*titles, "XUY", *rows], delimiter=separator, lineterminator=end))
    domains = dict.fromkeys("XY", sorted({cell for row in rows for cell in row}))
    table = open_table(path, "XY", domains=domains, keep_stray=True, one_per_row=True).count("XY")
    expected = Counter((x.replace("\n", " "), y.replace("\n", " ")) for x, _, y in rows)
    assert table.marginal(("X", "Y")) == expected


@settings(suppress_health_check=list(HealthCheck), max_examples=30)
@given(st.text('XYn01a.,;\t "\n\r#-', max_size=40) | st.text(max_size=20), st.booleans())
def test_any_text_is_a_table_or_an_input_error(save, body, headed):
    with suppress(InputError):
        path = save(("X,Y\n" + "0,1\n" * 7) * headed + body)
        assert open_table(path, "XY", missing="level").count("XY").total >= 1 + 6 * headed
