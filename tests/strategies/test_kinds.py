import pytest
from hypothesis import given
from hypothesis import strategies as st

import posverify
from posverify import InputError, Query
from posverify.strategies import CheckFailed, check_estimates, check_formulas, graphs, queries
from posverify.strategies.interventions import KINDS
from tests.strategies.test_checks import our_estimate, ours, run_pasted
from tests.strategies.test_strategies import drawn

MEDIATION = "Z -> X -> M -> Y; Z -> Y; X -> Y"
SIGNS = {"treated": "), X=", "rule": " if ", "random": " ~ ", "natural": "M[X=", "range": " != "}


@pytest.mark.parametrize("kind", SIGNS)
def test_each_kind_is_drawn(kind):
    assert any(SIGNS[kind] in str(query) for query in drawn(queries(MEDIATION, kinds=[kind]), 40))


@given(st.data())
def test_a_query_of_any_kind_parses_back(data):
    domains = {"a b": ["low", "it's {high}"], "Y": 3, "M": 1}
    graph = 'Z -> "a b" -> M -> Y; "a b" -> Y'
    query = data.draw(queries(graph, max_given=1, domains=domains, kinds=KINDS))
    assert Query.parse(str(query)) == query


def test_our_own_answers_pass_on_every_kind():
    def every(graph):
        return queries(graph, kinds=KINDS[1:])

    assert check_formulas(ours, queries=every, max_examples=60) is None
    options = {"graphs": graphs(max_nodes=4), "must_answer": "identified", "max_examples": 10}
    assert check_estimates(our_estimate, queries=every, **options) is None


def test_taking_the_treated_for_everyone_is_found():
    def everyone(graph, query):
        return posverify.identify(graph, Query(query.outcome, query.do)).formula

    with pytest.raises(CheckFailed, match="which gives") as caught:
        check_formulas(everyone, graphs="backdoor", queries="P(Y | do(X=0), X=1)")
    with pytest.raises(CheckFailed):
        run_pasted(caught.value, everyone=everyone)
    run_pasted(caught.value, everyone=ours)


@pytest.mark.parametrize("kinds", [[], ["rules"], 7])
def test_strange_kinds_are_refused(kinds):
    with pytest.raises(InputError, match="each of the kinds"):
        queries("backdoor", kinds=kinds)
