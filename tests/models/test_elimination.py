import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction as F
from itertools import product
from math import prod

import numpy as np
import pytest

from posverify import Graph, Model, Query, elimination
from posverify.deadline import Deadline, OutOfTime
from posverify.elimination import Lookup, join
from posverify.errors import TooLarge
from posverify.models import tensors
from posverify.models.generate import RandomModels
from posverify.models.mechanism import Mechanism
from tests.properties import oracle

GRAPH = Graph.parse("A -> B -> C -> D; A -> E -> D; A <-> C; B <-> D; B <-> E")
DOMAINS = dict.fromkeys(GRAPH.nodes, ("0", "1", "2"))


@pytest.mark.parametrize("seed", range(5))
def test_a_latent_that_picks_a_row(seed):
    rng, bits = random.Random(seed), ("0", "1")
    sure, mixed = [(F(1), F(0)), (F(0), F(1))], [(F(1, 3), F(2, 3)), (F(1, 2), F(1, 2))]
    mechanisms = {
        name: Mechanism(("U",), {(u,): rng.choice(sure) for u in range(60)}, sure[0])
        for name in "ABC"
    }
    for name, inputs in (("X", "AB"), ("Y", "CXBA"), ("W", "CY")):
        settings = rng.sample(list(product(bits, repeat=len(inputs))), 3)
        rows = {setting: rng.choice(sure + mixed) for setting in settings}
        mechanisms[name] = Mechanism(tuple(inputs), rows, mixed[0])
    model = Model(dict.fromkeys("ABCXYW", bits), {"U": (F(1, 100),) * 100}, mechanisms)
    for own in (model, model.intervene({"B": "1"}), model.intervene({"X": "0"})):
        world = oracle.World.of(own)
        for keep, event in (("YW", {}), ("AY", {"C": "1"}), ("X", {"A": "1", "B": "0", "Y": "1"})):
            found = own.joint(tuple(keep), event)
            for cell in product(bits, repeat=len(keep)):
                expected = world.chance([*zip(keep, cell, strict=True), *event.items()])
                assert found.get(cell, 0) == expected


def drawn(seed):
    models = RandomModels(seed)
    models.zeros = (0, 0.6)
    return models.model(GRAPH, DOMAINS)


@pytest.fixture(params=[0, 10**9], ids=["planned", "in order"])
def either_order(request, monkeypatch):
    monkeypatch.setattr(elimination, "_UNPLANNED_CELLS", request.param)
    monkeypatch.setattr(tensors, "_SMALL", 0)


@pytest.mark.usefixtures("either_order")
def test_dense_factors_sum_as_enumeration_does():
    rng = random.Random(0)
    for _ in range(60):
        sizes = {name: rng.randint(1, 3) for name in "ABCDE"}
        top = rng.choice((3, 2**40))
        factors = []
        for _ in range(rng.randint(1, 6)):
            names = tuple(rng.sample("ABCDE", rng.randint(0, 3)))
            entries = [rng.randrange(top) for _ in range(prod(map(sizes.get, names)))]
            factors.append((names, np.array(entries).reshape([sizes[n] for n in names])))
        used = sorted({name for names, _ in factors for name in names})
        keep, expected = rng.sample(used, rng.randint(0, len(used))), Counter()
        for cell in product(*(range(sizes[name]) for name in used)):
            at = dict(zip(used, cell, strict=True))
            terms = (int(table[tuple(map(at.get, names))]) for names, table in factors)
            expected[tuple(map(at.get, keep))] += prod(terms)
        found = tensors.contract(factors, keep, Deadline())
        assert {cell: found[cell] for cell in expected} == expected


@pytest.mark.usefixtures("either_order")
@pytest.mark.parametrize("query", ["P(D, E | do(B))", "P(D | do(A, E), C)"])
def test_effects_are_the_same_one_by_one_and_all_at_once(query):
    model = drawn(1)
    world, cells = oracle.World.of(model), list(Query.parse(query).cells(DOMAINS))
    truths = [world.effect(**cell.to_dict()) for cell in cells]
    assert [model.effect(cell) for cell in cells] == truths
    assert [drawn(1).effect(cell) for cell in cells[-9:]] == truths[-9:]


def test_a_join_stops_at_its_limits():
    left, right = (((name,), {(n,): F(1) for n in range(100)}) for name in "AB")
    other = Lookup.of(right, left[0])
    assert other.matches(left) == 10_000
    assert join(left, other, (), Deadline()) == {(): 10_000}
    with pytest.raises(TooLarge):
        join(left, other, ("A", "B"), Deadline(), 1000)
    with pytest.raises(OutOfTime):
        join(left, other, (), Deadline(0))


def test_a_long_chain_with_side_branches_is_planned():
    steps = "; ".join(f"X{n + 1} = X{n} ^ A{n}" for n in range(40))
    sides = "; ".join(f"A{n} = U{n}" for n in range(40))
    model = Model.from_equations(f"X0 = 0; {sides}; {steps}", {f"U{n}": "1/4" for n in range(40)})
    assert model.probability({"X40": 1}) == (1 - F(1, 2) ** 40) / 2


def test_a_small_model_loads_no_numpy():
    code = (
        "import sys, posverify; "
        "model = posverify.Model.from_equations('X = U; Y = X ^ V', {'U': 0.5, 'V': 0.25}); "
        "print(posverify.evaluate('Sum[X](P(Y=1 | X) * P(X))', model), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1/2 False\n"
