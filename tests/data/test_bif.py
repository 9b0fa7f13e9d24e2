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
        'probability ( "G" "R" ) { default .5, .5, 0; (yes) .1 .2 .7; }',
        "probability ( G | R ) {\n property at = a//b /* ;\n (no) .5 .5 0;\n default .1 .2 .7; }",
        "The variable G has a probability (below).\n" + ROWS + "\nMade for the network class.",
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
        (ROWS.replace("0.5", "0"), r"G, in the row \(no\): 0, 0, 0.0 do not sum to 1"),
        (ROWS.replace("0.1", "-0.1"), "-0.1 is not a probability"),
        (ROWS[:-9], "not the end"),
        (ROWS.replace(".7", ".6"), r"row \(yes\): .* do not sum to 1"),
        ("probability ( G | R ) { default 10, 20, 70; }", "default row: .* do not sum to 1"),
        ("probability ( G | R ) { property a\n (no) 1 0 0; default 0 1 0; }", "lacks its ;"),
        ("probability ( G | R ) { default 0 1 0; } (no) 1 0 0; }", "line 6: this } belongs to no"),
        ("probability ( G | R ) { table 0.5 0.5 0 0.1 0.2 0.7; }", "changes fastest"),
        ("probability ( G | R ) { table 1 0 0; }", "3 numbers, not 6"),
        ("variable V { type discrete [ 3 ] { a, b }; }", "3 different values"),
    ],
)
def test_faults_are_named(block, message):
    with pytest.raises(InputError, match=message):
        parse_bif(HEAD + block)


def test_names_with_spaces_and_rounded_rows():
    model = parse_bif(
        "variable blood sugar { type discrete [ 3 ] { very low, property, high }; }\n"
        "variable Y { type discrete [ 2 ] { no yes }; }\n"
        "probability ( blood sugar ) { table 0.33, 0.33, 0.33; }\n"
        "probability ( Y | blood sugar ) { ( very low ) 0.333, 0.666; default 1, 0; }"
    )
    assert model.probability({"blood sugar": "very low", "Y": "yes"}) == Fraction(2, 9)


def test_a_latent_that_pgmpy_wrote_is_not_lost():
    text = HEAD.replace("position = (1, 2)", "roles = {'latents'} ") + ROWS
    assert Graph.parse(text).latent == ("R",)
    with pytest.raises(InputError, match="R is marked as latent"):
        parse_bif(text)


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
