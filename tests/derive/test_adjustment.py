import json
import random
from itertools import combinations, islice

import pytest

from posverify import Graph, Query
from posverify.derive.adjustment import (
    minimal_adjustment_sets,
    nearest_adjustment_set,
    why_not_adjustment,
)
from posverify.language.terms import Symbol

EFFECT = Query.parse("P(Y | do(X))")


def query(x, y, given=()):
    return Query(*(tuple(map(Symbol, names)) for names in (y, x, given)))


def test_enumeration_agrees_with_trying_every_set():
    rng = random.Random(2)
    names = list("ABCDEFGH")
    pairs = list(combinations(names, 2))
    several = 0
    for _ in range(600):
        graph = Graph(rng.sample(pairs, 11), rng.sample(pairs, rng.randint(0, 2)), names)
        picked = sorted(rng.sample(names[1:], 4))
        x, y = picked[1 : rng.choice([2, 2, 3])], picked[3:]
        given = [rng.choice([n for n in names if n not in x + y])][: rng.randint(0, 1)]
        allowed = sorted(set(names) - {*x, *y, *given})
        subsets = [z for size in range(7) for z in combinations(allowed, size)]
        valid = [z for z in subsets if not why_not_adjustment(graph, query(x, y, given), z)]
        minimal = [z for z in valid if not any(set(other) < set(z) for other in valid)]
        assert sorted(minimal_adjustment_sets(graph, query(x, y, given))) == sorted(minimal)
        assert nearest_adjustment_set(graph, query(x, y, given)) in (minimal or [None])
        several += len(minimal) > 1
    assert several > 20


def test_sets_agree_with_dagitty(shared):
    cases = [json.loads(line) for line in (shared / "cases/graphs.jsonl").read_text().splitlines()]
    plain = [case for case in cases if case["exposure"] and not case["selected"]]
    assert len(plain) >= 6
    for case in plain:
        graph = Graph(case["directed"], case["bidirected"], case["nodes"], latent=case["latent"])
        x, y, fixed = case["exposure"], case["outcome"], case["adjusted"]
        found = [sorted([*z, *fixed]) for z in minimal_adjustment_sets(graph, query(x, y, fixed))]
        found = [z for z in found if not why_not_adjustment(graph, query(x, y), z)]
        assert sorted(found) == sorted(map(sorted, case["minimal_adjustment_sets"])), case["file"]


def test_the_first_set_is_nearest_the_outcome():
    assert next(minimal_adjustment_sets(Graph.parse("X <- A -> B -> Y; X -> Y"), EFFECT)) == ("B",)
    assert not list(minimal_adjustment_sets(Graph.parse("frontdoor"), EFFECT))


def test_enumeration_is_lazy():
    paths = "; ".join(f"X <- A{i} -> B{i} -> Y" for i in range(60))
    sets = list(islice(minimal_adjustment_sets(Graph.parse(paths), EFFECT), 50))
    assert len(set(sets)) == 50


@pytest.mark.parametrize(
    ("adjust", "reason"),
    [
        ("ZM", "M is a mediator"),
        ("ZD", "D is a descendant of the mediator M"),
        ("ZE", "E is a descendant of the outcome Y"),
        ("", "the non-causal path X <- Z -> Y is open"),
        ("ZC", "the non-causal path X <-> C <-> Y is open"),
    ],
)
def test_an_invalid_set_is_explained(adjust, reason):
    graph = Graph.parse("X -> M -> Y -> E; M -> D; X <- Z -> Y; X <-> C <-> Y")
    assert why_not_adjustment(graph, EFFECT, adjust).startswith(reason)
