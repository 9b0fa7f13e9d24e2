"""Printing, parsing, evaluating and simplifying."""

from contextlib import suppress

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from posverify import Graph, InputError, Model, replay
from posverify.data.bif import parse_bif
from posverify.derive.simplify import simplify
from posverify.language.evaluate import Evaluator
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.printing import to_latex
from posverify.language.query import Query
from posverify.language.signs import expand
from posverify.strategies import conditions, formulas, graphs, models, queries
from tests.properties import oracle
from tests.properties.cases import ODD_NAMES

pytestmark = pytest.mark.filterwarnings(
    "ignore::posverify.errors.InputWarning", "ignore::SyntaxWarning"
)
words = st.sampled_from(ODD_NAMES) | st.text(st.characters(exclude_categories=["C"]), min_size=1)
small = graphs(max_nodes=3)


@st.composite
def oddly_named(draw):
    graph = draw(graphs(latents=1))
    old = graph.nodes + graph.latent
    fresh = st.lists(words.filter(str.strip), min_size=len(old), max_size=len(old), unique=True)
    new = dict(zip(old, draw(fresh), strict=True))
    edges = (
        [(new[a], new[b]) for a, b in es] for es in (graph.drawn_directed, graph.drawn_bidirected)
    )
    return Graph(*edges, new.values(), latent=map(new.get, graph.latent))


@given(oddly_named(), st.lists(words, min_size=1, max_size=3, unique=True), st.data())
def test_what_is_printed_parses_back(graph, values, data):
    parsed = Graph.parse(str(graph))
    for part in ("nodes", "latent", "drawn_directed", "drawn_bidirected"):
        assert getattr(parsed, part) == getattr(graph, part)
    domains = dict.fromkeys(graph.nodes[1:], values)
    query = data.draw(queries(graph, max_given=2, domains=domains))
    assert Query.parse(str(query)) == query
    formula = data.draw(formulas(graph, domains=domains))
    assert parse_formula(str(formula)) is formula
    condition = data.draw(conditions(graph, max_depth=3, thresholds=True, domains=domains))
    assert parse_condition(str(condition)) is condition
    latex = to_latex(condition).replace(r"\{", "").replace(r"\}", "")
    assert latex.count("{") == latex.count("}")


@given(small, st.data())
def test_evaluation_and_the_table_of_prop_6_1(graph, data):
    formula, model = data.draw(formulas(graph)), data.draw(models(graph, max_values=2))
    world, evaluator = oracle.World.of(model), Evaluator(model)
    assert formula.free == oracle.free(formula)
    for scope in world.settings(formula.free):
        value = world.value(formula, scope)
        assert evaluator.value(formula, scope) == value
        for sign in (">=", "=", ">"):
            expected = value is not None and oracle.OPERATORS[sign](value, 0)
            assert world.holds(expand(formula, sign), scope) == expected


@given(small, st.data())
def test_conditions_keep_their_meaning_when_simplified(graph, data):
    condition = data.draw(conditions(graph, max_depth=3, thresholds=data.draw(st.booleans())))
    model = data.draw(models(graph, max_values=2))
    world, evaluator, short = oracle.World.of(model), Evaluator(model), simplify(condition)
    for scope in world.settings(condition.free):
        expected = world.holds(condition, scope)
        assert evaluator.holds(condition, scope) == expected
        assert world.holds(short, scope) == expected


SAMPLES = {
    parse_formula: ["Sum[Z](P(Y | X=1, Z) * P(Z)) / (1 - P(X'))", "let $1 = P(X) in $1 * $1"],
    parse_condition: ['exists R: adj(R; W) and not P(X, R="a b") >= 0.05 implies P(X) > 1/3'],
    Query.parse: ["P(Y=1, M | do(A, B=-2.5), W)", "P[X](Y | Z)"],
    Graph.parse: [
        'dag { X [exposure,pos="1,2"]; U [latent]; X -> { Z "a b" } -> Y <-> X; U -> Y }',
        'digraph g { rankdir=LR; subgraph s { a -> b [dir=both, style="dashed"] } b -> c; }',
        'graph [ directed 1 node [ id 0 label "a" ] node [ id 1 ] edge [ source 0 target 1 ] ]',
        "Graph Nodes:\nX;Y;(U)\n\nGraph Edges:\n1. X --> Y\n2. U --> Y\n3. X <-> Y\n",
        "<NODES>\nX\nY\n\n<EDGES>\nX -> Y\nX -- Y\n\n<TASK>\ntreatment: X\noutcome: Y\n",
    ],
    parse_bif: [
        "network n { } variable A { type discrete [ 2 ] { a, b }; } "
        "variable B { type discrete [ 2 ] { a, b }; } probability ( A ) { table 0.5, 0.5; } "
        "probability ( B | A ) { (a) 1, 0; (b) 0.25, 0.75; }"
    ],
    Model.from_equations: ["X = 1; Z = X and not X\nY = (Z + 2) % 3 if X == 1 else -Z"],
    replay: [
        '{"format": "posverify-pair/1", "graph": "X -> Y", "domains": {"X": 2, "Y": 2}, '
        '"query": {"do": {"X": "1"}, "outcome": {"Y": "1"}}, "effects": ["0", null], "models": ['
        + ", ".join(
            '{"mechanisms": {"X": {"otherwise": ["1", "0"]}, "Y": {"inputs": ["X"], '
            f'"rows": [{{"when": ["1"], "p": {row}}}], "otherwise": ["1", "0"]}}}}}}'
            for row in ('["1", "0"]', '["0", "1"]')
        )
        + "]}"
    ],
}
SCRAPS = [*"(){}[]<>|,;:='\"\\/*-+#$.\n\0 01", "->", "<->", "1e999", "nan", "null", "²", "9" * 5000]


@st.composite
def damaged(draw, samples):
    """Valid text with a few pieces cut, repeated or put in, which gets far deeper than noise."""
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.sampled_from(range(len(text) + 1)))
        end = start + draw(st.sampled_from([0, 1, 1, 2, 3, 8, 20]))
        middle = draw(st.sampled_from(["", text[start:end] * 2]) | st.sampled_from(SCRAPS) | words)
        text = text[:start] + middle + text[end:]
    return text


@pytest.mark.parametrize("parse", SAMPLES, ids=lambda parse: parse.__qualname__)
@given(st.data())
def test_any_text_parses_or_raises_input_error(parse, data):
    text = data.draw(damaged(SAMPLES[parse]) | st.text())
    # Any other text would be taken for the name of a file.
    assume(parse is not replay or text.startswith("{"))
    with suppress(InputError):
        assert str(parse(text))


@pytest.mark.parametrize("parse", SAMPLES, ids=lambda parse: parse.__qualname__)
def test_the_samples_are_valid_before_they_are_damaged(parse):
    assert all(parse(text) is not None for text in SAMPLES[parse])
