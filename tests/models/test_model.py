import json
import random
from dataclasses import replace
from fractions import Fraction as F

import pytest

from posverify import Graph, InputError, Model
from posverify.language.parser import parse_condition
from posverify.language.query import Query
from posverify.models import inference
from posverify.models.mechanism import Mechanism, certain, uniform
from posverify.models.pair import Pair
from posverify.models.positivity import meets

CELL = Query.parse("P(X=0, Y=1 | do(Z=1))")


def example_5_1(chance):
    equations = "X = U1; Z = X and U2; Y = Z and not U1 and U3"
    return Model.from_equations(equations, {"U1": 0.5, "U2": "1/2", "U3": chance})


@pytest.fixture
def pair():
    models = (example_5_1("1/5"), example_5_1("4/5"))
    return Pair(Graph.parse("frontdoor"), CELL, models, (F(1, 10), F(2, 5)))


def test_distribution_intervention_and_sample():
    model = example_5_1("1/5")
    assert model.distribution().cells == {
        ("0", "0", "0"): F(1, 2),
        ("1", "0", "0"): F(1, 4),
        ("1", "1", "0"): F(1, 4),
    }
    assert model.intervene({"Z": 1}).probability({"Y": 1}) == F(1, 10)
    assert model.effect("P(Y=1 | do(X=0), Z=1)") is None
    sample = model.sample(4000, seed=1)
    assert sample == model.sample(4000, seed=1)
    assert set(sample["Y"]) == {"0"}
    assert 900 < sample["Z"].count("1") < 1100


def test_equations_as_functions():
    model = Model.from_equations({"A": lambda U: "hi" if U else "lo"}, {"U": [0.25, 0.75]})
    assert model.marginal(("A",)) == {("lo",): F(1, 4), ("hi",): F(3, 4)}


def test_an_equation_keeps_every_digit_of_a_decimal():
    model = Model.from_equations("A = 1 if U < 1.00000000000000000001 else 0", {"U": 0.5})
    assert model.marginal(("A",)) == {("1",): 1}


@pytest.mark.parametrize(
    ("equations", "message"),
    [
        ("X = Y; Y = X", "cycle"),
        ("X = V", "reads V"),
        ("X = U.real", "not allowed"),
        ("X = 1 // U", "fails at"),
        ("X = (", "syntax error"),
    ],
)
def test_bad_equations(equations, message):
    with pytest.raises(InputError, match=message):
        Model.from_equations(equations, {"U": 0.5})


def test_a_pair_checks_and_survives_storage(pair):
    assert pair.flaw() is None
    assert Pair.from_dict(json.loads(json.dumps(pair.to_dict()))).flaw() is None


def test_the_papers_pair(shared):
    stored = json.loads((shared / "cases/example_5_1.json").read_text())
    assert Pair.from_dict(stored).flaw() is None


def test_each_flaw_is_found(pair):
    assert "no edge Z -> Y" in replace(pair, graph=Graph.parse("X -> Z; X <-> Y")).flaw()
    assert "share no hidden cause" in replace(pair, graph=Graph.parse("X -> Z -> Y")).flaw()
    assert "is not 1/2" in replace(pair, effects=(F(1, 2), F(2, 5))).flaw()
    assert "do not meet" in replace(pair, condition=parse_condition("adj(Z; X)")).flaw()
    same = replace(pair, models=(pair.models[0],) * 2, effects=(F(1, 10),) * 2)
    assert "agree on the effect" in same.flaw()
    seen = Model.from_equations("X = U1; Z = X and U2; Y = Z", {"U1": 0.5, "U2": 0.5})
    visible = replace(pair, models=(pair.models[0], seen), effects=(F(1, 10), F(1, 2)))
    assert "disagree on the observations" in visible.flaw()


def test_three_pairwise_latents_are_not_one_shared_by_three():
    model = Model.from_equations("A = U; B = U; C = U", {"U": 0.5})
    assert model.misfit(Graph.parse("A <-> B <-> C <-> A")) is None
    drawn = Graph.parse("L [latent]; M [latent]; N [latent]; L -> {A B}; M -> {B C}; N -> {A C}")
    assert "share no hidden cause" in model.misfit(drawn)


def test_both_ways_of_inference_agree(monkeypatch):
    rng = random.Random(0)
    for _ in range(60):
        names = list("ABCDE")
        rows = [certain(0, 2), certain(1, 2), uniform(2), (F(1, 3), F(2, 3))]
        mechanisms = {}
        for index, name in enumerate(names):
            inputs = tuple(rng.sample([*names[:index], "U"], rng.randint(0, index + 1)))
            listed = [
                tuple(rng.choice((0, 1) if i == "U" else "01") for i in inputs) for _ in range(4)
            ]
            mechanisms[name] = Mechanism(
                inputs, {s: rng.choice(rows) for s in listed}, rng.choice(rows)
            )
        keep = tuple(rng.sample(names, 2))
        answers = []
        for threshold in (10**9, -(10**9)):
            monkeypatch.setattr(inference, "_SPARSE", threshold)
            model = Model(dict.fromkeys(names, ("0", "1")), {"U": rows[3]}, mechanisms)
            answers.append((model.marginal(keep), model.probability({"E": 1, "B": 0})))
        assert answers[0] == answers[1]
        assert sum(answers[0][0].values()) == 1


def test_a_mechanism_of_many_inputs_costs_only_its_rows():
    names = [f"Z{n}" for n in range(60)]
    mechanisms = {name: Mechanism(otherwise=uniform(2)) for name in names}
    mechanisms["Y"] = Mechanism(tuple(names), {("1",) * 60: certain(1, 2)}, certain(0, 2))
    model = Model(dict.fromkeys(mechanisms, ("0", "1")), {}, mechanisms)
    assert model.probability({"Y": 1}) == F(1, 2**60)
    everything = ", ".join(names)
    assert meets(model, parse_condition(f"forall {everything}: P({everything}) > 0"), {})
