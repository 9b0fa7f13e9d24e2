import random
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product

import pytest

from posverify import Graph, InputError
from posverify.deadline import Deadline
from posverify.language import terms as t
from posverify.language.parser import parse_condition
from posverify.language.query import as_domains
from posverify.smt.answers import Impossible, Unknown, Witness
from posverify.smt.chase import Chase, can_chase
from posverify.smt.problem import Problem, without
from posverify.smt.sat import TooHard
from posverify.smt.search import Search
from tests.smt.random_conditions import all_supports, is_met, random_condition, random_graph

BINARY = ("0", "1")
ALL_EQUAL = parse_condition(
    "P(A=0, B=0, C=0) > 0 and P(A=1, B=1, C=1) > 0"
    " and P(A=0, B=1) = 0 and P(A=1, B=0) = 0 and P(B=0, C=1) = 0 and P(B=1, C=0) = 0"
)
PAIRWISE = "U [latent]; V [latent]; W [latent]; A <- U -> B <- V -> C <- W -> A"


def search(condition, graph=None, domains=None, encoding=None):
    goal = parse_condition(condition)
    diagram = Graph.parse(graph) if isinstance(graph, str) else graph
    answer = Search(goal, diagram, as_domains(domains), Deadline(60), encoding).answer()
    if isinstance(answer, Witness):
        assert answer.flaw(goal, diagram, Deadline()) is None
        for name, values in as_domains(domains).items():
            assert answer.distribution.domains[name] == values
    return answer


def random_goal(rng, names, **options):
    return without(random_condition(rng, names, **options), random_condition(rng, names, **options))


@pytest.mark.parametrize("seed", range(40))
def test_each_encoding_agrees_with_brute_force(seed):
    goal, domains = (
        random_goal(random.Random(seed), ["A", "B"]),
        {"A": BINARY, "B": ("0", "1", "2")},
    )
    fewest = next((len(s.cells) for s in all_supports(domains) if is_met(goal, s)), None)
    for encoding in (None, "first-order", "support", "probability"):
        answer = search(goal, None, domains, encoding)
        if fewest is None:
            assert answer.complete
            assert answer.scope == {"A": 2, "B": 3}
        else:
            assert len(answer.distribution.cells) == fewest


def is_a_chains_support(cells):
    return all((a, b, c) in cells for (a, b, _), (_, same, c) in product(cells, cells) if b == same)


def test_a_graph_allows_exactly_its_supports():
    domains = dict.fromkeys("ABC", BINARY)
    goal = parse_condition("exists A, B, C: P(A, B, C) > 0")
    found = [
        set(w.distribution.cells)
        for w in Search(goal, Graph.parse("A -> B -> C"), domains).witnesses()
    ]
    expected = [set(s.cells) for s in all_supports(domains) if is_a_chains_support(s.cells)]
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected))
    assert list(map(len, found)) == sorted(map(len, found))


@pytest.mark.parametrize("seed", range(30))
def test_no_first_order_proof_has_a_witness(seed):
    rng = random.Random(seed)
    names = list("ABCD")
    for _ in range(8):
        goal, graph = random_goal(rng, rng.sample(names, 3)), random_graph(rng, names)
        if isinstance(search(goal, graph), Witness):
            if can_chase(problem := Problem(goal, graph)):
                with suppress(TooHard):
                    assert not Chase(problem, True, 5_000, Deadline()).refutes()
        else:
            assert isinstance(search(goal, graph, dict.fromkeys(names, 2), "support"), Impossible)
    witnessed = isinstance(search(goal, graph), Witness)
    assert not (witnessed and Search(goal, graph).short_proof())


@pytest.mark.parametrize("seed", range(12))
def test_thresholds_get_a_checked_witness_or_survive_every_even_support(seed):
    goal = random_goal(
        random.Random(seed), ["A", "B"], numbers=(0, Fraction(1, 2), Fraction(1, 20))
    )
    domains = dict.fromkeys("AB", BINARY)
    if not isinstance(answer := search(goal, None, domains), Witness):
        assert answer.complete
        assert not any(is_met(goal, support) for support in all_supports(domains))


def test_the_chase_proves_what_needs_an_unmentioned_value():
    goal = "(forall W, Z: P(Z | X) = 0 or P(W) = 0 or P(X, W, Z) > 0) and not adj(X; W)"
    assert Chase(Problem(parse_condition(goal)), False, 10_000, Deadline()).refutes()
    assert search(goal).scope == "all domains"


def test_a_clique_has_one_latent_but_drawn_latents_stay_apart():
    domains = dict.fromkeys("ABC", 2)
    assert len(search(ALL_EQUAL, "A <-> B <-> C <-> A", domains).distribution.cells) == 2
    assert search(ALL_EQUAL, PAIRWISE, domains).complete
    assert isinstance(search(ALL_EQUAL, PAIRWISE), Witness)


@pytest.mark.parametrize("encoding", [None, "support"])
def test_latents_grow_as_large_as_the_support_needs(encoding):
    matching = (
        "(forall A: P(A) > 0) and forall A, A', B: P(A, B) = 0 or P(A', B) = 0 or P(A, A') > 0"
    )
    witness = search(matching, "A <-> B", {"A": 7, "B": 7}, encoding)
    assert len(witness.distribution.cells) == 7
    assert [len(row) for row in witness.model.latents.values()] == [7]


def test_a_threshold_needs_a_model_and_not_only_a_support():
    goal = "P(X) >= 0.05 and P(X | Z) < 0.05"
    assert search(goal, "X; Z", {"X": 2, "Z": 2}).proof.encoding == "parameters"
    assert isinstance(search(goal, "Z -> X"), Witness)
    assert isinstance(search(goal, "Z <-> X"), Witness)


def test_a_bounded_search_is_marked_as_such():
    answer = search("forall X: P(X) < 0.001")
    assert (answer.complete, answer.scope) == (False, {"X": 4})
    assert len(search("forall X: P(X) < 0.2").distribution.cells) == 6


def test_an_irrational_solution_is_not_called_impossible():
    assert isinstance(search("P(X) * P(X) = 0.5", domains={"X": 2}), Unknown)


def test_all_domains_include_those_of_one_value():
    assert search("forall X, X': P(X, X') > 0").distribution.domains == {"X": ("0",)}
    assert search("P(X) = 0", domains={"X": 1}).complete


def test_named_values_differ_and_need_not_fill_the_domain():
    assert search("P(X=a, X=b) > 0").scope == "all domains"
    goal = "P(Z) > 0 and P(X=a, Z) = 0 and P(X=b, Z) = 0"
    assert len(search(goal).distribution.domains["X"]) == 3
    answer = search(goal, domains={"X": ["a", "b"]})
    assert (answer.complete, answer.scope) == (True, {"X": 2})


def test_a_small_witness_is_widened_to_large_domains():
    witness = search("(forall Z: P(Z) > 0) and not adj(X; Z)", "backdoor", {"X": 500, "Z": 50})
    assert len(witness.distribution.cells) == 50


def test_unmentioned_variables_carry_what_they_must():
    goal = "P(A=0, Y=0) = 0 and P(B=0, Y=1) = 0 and (forall A, B: P(A, B) > 0) and P(Y=0) > 0"
    goal += " and P(Y=1) > 0"
    assert isinstance(search(goal, "A -> M -> N -> Y; B -> M"), Witness)
    assert isinstance(search(goal, "A -> M -> N -> Y; B -> M", {"N": 3}), Witness)
    assert search(goal, "A -> M -> N -> Y; B -> M", {"N": 1}).complete


def test_a_few_nodes_of_a_large_graph():
    rng, names = random.Random(1), [f"V{n}" for n in range(200)]
    directed = [(names[j], names[i]) for i in range(2, 200) for j in rng.sample(range(i), 2)]
    graph = Graph([*directed, ("V20", "V199")], [rng.sample(names, 2) for _ in range(60)])
    witness = search("P(V199) > 0 and not adj(V199; V20, V150)", graph, dict.fromkeys(names, 2))
    assert len(witness.distribution.cells) == 2


def test_many_variables():
    covariates = ", ".join(f"Z{n}" for n in range(30))
    assert len(search(f"P(X) > 0 and not adj(X; {covariates})").distribution.cells) == 2
    chain = " and ".join(f"P(V{n}=0, V{n + 1}=1) > 0" for n in range(25))
    assert isinstance(search(chain), Witness)


def test_a_search_remembers_its_witness():
    started = Search(parse_condition("P(X) = 0"))
    first = list(islice(started.witnesses(), 2))
    assert started.answer() == first[0]


@pytest.mark.parametrize(
    ("condition", "encoding", "message"),
    [
        ("P(Y | do(X)) > 0", None, "cannot hold do"),
        ("P(X) >= 0.5", "support", "cannot express"),
        ("P(X) - P(X, Z) > 0", "support", "cannot express"),
        ("(" * 2100 + "P(X)" + " * P(Z))" * 2100 + " > 0.5", None, "limit of 2,000"),
    ],
    ids=["do", "threshold", "difference", "depth"],
)
def test_refusals(condition, encoding, message):
    with pytest.raises(InputError, match=message):
        search(condition, encoding=encoding)


def test_a_difference_is_decided_by_arithmetic():
    assert search("P(X) - P(X, Z) < 0", domains={"X": 2, "Z": 2}).complete
    assert isinstance(search("P(X, Z) - P(X) < 0"), Witness)
    assert search(t.FALSE).scope == "all domains"
