import json
import subprocess
import sys
from itertools import pairwise

import pytest
from click.testing import CliRunner

from posverify import Graph, InputError, approaches, compare, identify
from posverify.cli.main import posverify
from posverify.derive.methods import METHODS

EFFECT = "P(Y | do(X))"


@pytest.mark.parametrize("method", METHODS)
def test_the_papers_conditions_read_as_it_prints_them(method):
    assert str(identify("backdoor", EFFECT, method).condition) == "adj(X; Z)"
    napkin = str(identify("napkin", EFFECT, method).condition)
    assert napkin == "exists R: adj(R; W) and P(X, R) > 0"


@pytest.mark.parametrize(
    ("graph", "query", "formula"),
    [
        ("backdoor", "P(Y=1 | do(X=0))", "Sum[Z](P(Y=1 | X=0, Z) * P(Z))"),
        ("frontdoor", EFFECT, "Sum[Z](P(Z | X) * Sum[X'](P(Y | X', Z) * P(X')))"),
        ("napkin", EFFECT, "Sum[W](P(Y, X | R, W) * P(W)) / Sum[W](P(X | R, W) * P(W))"),
        ("Y -> X", EFFECT, "P(Y)"),
        ("backdoor", "P(Y | X)", "P(Y | X)"),
        (
            "X <- A -> B -> Y; X -> Y; W -> Y",
            "P(Y | do(X), W)",
            "Sum[B](P(Y | X, W, B) * P(B | W))",
        ),
    ],
)
def test_auto_gives_the_textbook_formula(graph, query, formula):
    assert identify(graph, query).to_dict()["formula"] == formula


@pytest.mark.parametrize("method", METHODS)
def test_a_conditional_effect_needs_its_event_to_be_possible(method):
    found = identify("X -> W -> Y; X <-> W", "P(Y | do(X), W)", method)
    assert compare(found.condition, "P(X, W) > 0").relation == "equivalent"


@pytest.mark.parametrize("method", METHODS)
def test_the_bow_has_a_hedge(method):
    data = identify("X -> Y; X <-> Y", EFFECT, method).to_dict()
    assert (data["identifiable"], data["formula"], data["condition"]) == (False, None, None)
    assert (data["hedge"]["forest"], data["hedge"]["subforest"]) == (["X", "Y"], ["Y"])


def test_the_marked_adjustment_is_used_if_valid_and_explained_if_not():
    graph = "X [exposure]; Y [outcome]; X <- A -> B -> Y; X -> M -> Y; {} [adjusted]"
    assert str(identify(graph.format("A")).condition) == "adj(X; A)"
    mediator = identify(graph.format("M"))
    assert str(mediator.condition) == "adj(X; B)"
    assert "M is a mediator" in str(mediator)


def test_the_order_can_change_the_condition():
    graph, query = "W -> X; Z -> Y; W <-> Z; X <-> Y", "P(X, Y | do(W, Z))"
    first, second = (identify(graph, query, "identify+", list(o)) for o in ("WZXY", "WXZY"))
    assert compare(first.condition, second.condition, graph).relation != "equivalent"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((EFFECT, "fast"), "there is no method 'fast'"),
        ((EFFECT, ["auto"]), "there is no method"),
        (("P(Y | do(Q))",), "names Q"),
        ((EFFECT, "auto", ["Z", "X", "Y"]), "an order applies only"),
        ((EFFECT, "identify+", ["X", "Z", "Y"]), "must put Z before its child X"),
        ((EFFECT, "identify+", ["Z", "X"]), "leaves out Y"),
        ((EFFECT, "identify+", "ZXY"), "must be a list"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        identify("backdoor", *arguments)


def test_output_that_must_be_huge_is_refused():
    line = [f"V{i}" for i in range(6000)]
    graph = Graph(pairwise(line), pairwise(line[1::2]))
    with pytest.raises(InputError, match="the limit"):
        identify(graph, "P(V5999 | do(V0))", "identify+")


@pytest.mark.parametrize("graph", ["backdoor", "frontdoor", "napkin"])
def test_the_four_approaches_agree_on_the_papers_graphs(graph):
    data = approaches(graph, EFFECT).to_dict()
    assert data["agree"] is True and len(data["approaches"]) == 4
    assert [pair["scope"] for pair in data["relations"]] == ["all domains"] * 6


def test_approaches_can_differ():
    result = approaches("W -> X -> Z -> Y; W -> Y", EFFECT)
    assert result.relations["do-calculus", "identify+"].name == "weaker"
    assert result.relations["post-hoc", "do-calculus"].name == "stronger"
    assert result.status == 1 and "different conditions" in str(result)


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["identify", "napkin", EFFECT], 0, "Any value of R"),
        (["identify", "napkin", EFFECT, "--method", "do-calculus"], 0, "Step 2: rule 2"),
        (["identify", "napkin", EFFECT, "--method", "q-decomposition"], 0, "(1, 1), (3, 4)"),
        (["identify", "backdoor", EFFECT, "--latex"], 0, r"\mathrm{adj}(X; Z)"),
        (["identify", "X -> Y; X <-> Y", EFFECT], 1, "not identifiable"),
        (["identify", "X -> Y"], 2, "give a query"),
        (["approaches", "X -> Y; X <-> Y", EFFECT], 1, "not identifiable"),
        (["decompose", "napkin", "--order", "W,R,X"], 0, "Q[W, X]"),
        (["derivation", "no-such-file.toml"], 2, "cannot read"),
        (["audit", "napkin", EFFECT, "P(Y | X)"], 1, "unsound"),
        (["audit", "X -> Y", EFFECT, "P(Y | X)", "--condition", "P(X) > 0"], 0, "sound"),
    ],
)
def test_commands(arguments, code, text):
    result = CliRunner().invoke(posverify, arguments)
    assert (result.exit_code, text in result.output) == (code, True), result.output
    if code < 2 and "--latex" not in arguments:
        assert json.loads(CliRunner().invoke(posverify, [*arguments, "--json"]).output)


def test_identify_loads_no_heavy_library():
    script = (
        "import sys; from posverify.cli.main import posverify;"
        f"posverify(['identify', 'frontdoor', {EFFECT!r}], standalone_mode=False);"
        "assert not {'z3', 'numpy', 'networkx', 'flint', 'duckdb'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
