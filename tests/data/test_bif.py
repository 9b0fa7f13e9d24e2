import gzip
from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posverify import Graph, InputError
from posverify.data.bif import parse_bif, read_bif

HEAD = """// Rain and grass
network "garden" { property "made by { hand"; }
variable R { type discrete [ 2 ] { no, yes }; property position = (1, 2); }
variable G { type discrete[3] { <5, 5-12, "very wet" }; }
probability ( R ) { table 0.7, 0.3; } /* a prior */
"""
ROWS = 'probability ( G | R ) { (no) 0.5, 0.5, 0.0; ("yes") 0.1, 2e-1, .7; }'


@pytest.mark.parametrize(
    "block",
    [
        ROWS,
        "probability ( G | R ) { table 0.5 0.1 0.5 0.2 0 0.7; }",
        'probability ( "G" "R" ) { default 1, 1, 0; (yes) 10, 20, 70; }',
    ],
)
def test_forms_of_one_network(block):
    model = parse_bif(HEAD + block)
    assert model.domains == {"R": ("no", "yes"), "G": ("<5", "5-12", "very wet")}
    assert model.probability({"G": "<5"}) == Fraction(38, 100)
    assert model.probability({"G": "very wet"}) == Fraction(21, 100)


def test_a_gzipped_file_gives_its_model_and_its_graph(tmp_path):
    path = tmp_path / "garden.bif.gz"
    path.write_bytes(gzip.compress((HEAD + ROWS).encode("utf-16")))
    assert read_bif(path) == parse_bif(HEAD + ROWS)
    assert Graph.read(path) == Graph.parse("R -> G")


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("", "no probabilities for G"),
        (ROWS + ROWS, "line 6: G has two blocks"),
        (ROWS.replace("| R", "| Q"), "Q, never declared"),
        (ROWS.replace("(no) 0.5, 0.5, 0.0;", ""), r"no row for \(no\)"),
        (ROWS.replace('"yes"', "no"), "two rows"),
        (ROWS.replace('"yes"', "maybe"), "no value of R"),
        (ROWS.replace("0.0;", "0.0"), r"expected ;, not \("),
        (ROWS.replace(", 0.0", ""), "row of 2 probabilities"),
        (ROWS.replace("0.5", "0"), "no positive number"),
        (ROWS.replace("0.1", "-0.1"), "-0.1 is not a probability"),
        (ROWS[:-9], "before the end"),
        ("probability ( G | R ) { table 0.5 0.5 0 0.1 0.2 0.7; }", "changes fastest"),
        ("probability ( G | R ) { table 1 0 0; }", "3 numbers, not 6"),
        ("variable V { type discrete [ 3 ] { a, b }; }", "3 different values"),
    ],
)
def test_faults_are_named(block, message):
    with pytest.raises(InputError, match=message):
        parse_bif(HEAD + block)


def test_real_networks(shared):
    assert len(read_bif(shared / "data/networks/pigs.bif").domains) == 441
    asia = read_bif(shared / "data/networks/asia.bif")
    assert asia.probability({"lung": "yes"}) == Fraction(55, 1000)


@given(
    st.integers(0, len(HEAD + ROWS)), st.integers(0, 12), st.text('{}()[];|,"/* R1-', max_size=3)
)
def test_damaged_text_is_a_model_or_an_input_error(start, length, insert):
    text = HEAD + ROWS
    with suppress(InputError):
        assert parse_bif(text[:start] + insert + text[start + length :]).probability({}) == 1
