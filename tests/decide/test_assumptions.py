"""The question and the assumptions that `check` answers are the ones that were stated."""

import pytest

from posverify import InputError, Model, check
from tests.decide.test_check import CELL, table
from tests.properties import oracle

INSTRUMENT = "Z -> X -> Y; X <-> Y"


def chance_in_pairs(result, cell):
    answers = [*result.effects, *result.contrasts]
    pairs = [answer.certificate for answer in answers if answer.certificate]
    assert pairs
    return sum(oracle.World.of(m).chance(cell.items()) for pair in pairs for m in pair.models)


def test_no_pair_gives_a_declared_cell_a_chance():
    data = table("Z X Y", "000:50 100:20 101:2 110:10 111:20")
    result = check(INSTRUMENT, "P(Y=1 | do(X))", data, impossible="Z=0, X=1")
    assert [e.verdict for e in result.effects] == ["identified", "not identifiable"]
    assert chance_in_pairs(result, {"Z": "0", "X": "1"}) == 0


def test_a_declared_cell_stays_empty_where_the_formula_does_not_read_it():
    # C is independent of Z in the graph, but C=1 is not seen with Z=1.
    data = table("Z X Y C D", "00000 00101 01010 01100 10000 10101")
    graph = "Z -> X -> Y; Z -> Y; C -> D"
    result = check(graph, CELL, data, impossible="C=1, D=1")
    assert chance_in_pairs(result, {"C": "1", "D": "1"}) == 0


def test_a_declaration_that_the_graph_cannot_give_is_refused():
    graph = "X -> Y; X <-> Y; C -> Y; D -> Y"
    with pytest.raises(InputError, match=r"the graph cannot give this support.*C=1, D=1"):
        check(graph, CELL, impossible="C=1, D=1")
    with pytest.raises(InputError, match="C=1, D=1 is declared impossible, but in this graph"):
        check(graph, CELL, table("C D X Y", "0000 0101 1011"), impossible="C=1, D=1")
    assert check(f"{graph}; C -> D", CELL, impossible="C=1, D=1").status == 1


@pytest.mark.parametrize("tie", ["D <-> X", "D -> X"])
def test_a_column_that_could_pin_the_latent_down_is_not_set_aside(tie):
    data = table("D X Y", "000:300 001:200 110:100 111:400 000")
    data["D"][-1] = None
    graph = f"X -> Y; X <-> Y; {tie}"
    with pytest.raises(InputError, match="D"):
        check(graph, CELL, data)
    (effect,) = check(graph, CELL, data, missing="drop").effects
    assert (effect.verdict, effect.estimate) == ("identified", 0.8)


def test_two_people_do_not_outweigh_the_bounds_that_every_model_obeys():
    arm = "{0}00:200 {0}01:300 {0}10:200 {0}11:4300 "
    data = table("Z X Y", arm.format(0) + arm.format(1) + "210 211")
    (effect,) = check(INSTRUMENT, CELL, data).effects
    assert effect.verdict != "identified"
    assert 8601 / 10002 - 1e-9 <= effect.bounds[0] <= effect.bounds[1]


def test_a_formula_is_held_within_the_bounds_that_every_model_obeys():
    # The napkin's ratio at R=0 is 1/10, but 50 of these 100 people have X=1 and Y=1.
    data = table("W R X Y", "0000:18 0010:9 0011 1000:14 1010:9 1011 0111:24 1111:24")
    (effect,) = check("napkin", CELL, data).effects
    assert (effect.verdict, effect.estimate) == ("identified", 0.5)


@pytest.mark.parametrize("size", [2, 512, 513, 10_000])
@pytest.mark.parametrize("ties", ["C -> Y", "C -> {X Y Z}", "C -> Y; C <-> Y"])
def test_with_no_data_a_covariates_size_changes_no_verdict(size, ties):
    options = {"domains": {"C": size}, "impossible": "Z=0, X=1"}
    result = check(f"{INSTRUMENT}; {ties}", "P(Y=1 | do(X))", **options)
    assert [effect.verdict for effect in result.effects] == ["identified", "not identifiable"]


def test_a_formula_for_merged_covariates_is_right_at_any_size():
    graph = f"{INSTRUMENT}; C -> {{X Y Z}}"
    (effect,) = check(graph, "P(Y=1 | do(X=0))", domains={"C": 600}, impossible="Z=0, X=1").effects
    latents = {"K": 0.4, "U": 0.3, "A": 0.2, "B": 0.6, "N": 0.1}
    equations = "C = K; Z = C ^ A; X = Z & (U ^ B); Y = (X | C & U) ^ N"
    world = oracle.World.of(Model.from_equations(equations, latents))
    assert world.value(effect.formula, {}) == world.effect(effect.do, effect.outcome)


def test_a_covariate_that_confounds_the_instrument_is_not_conditioned_away():
    graph = f"{INSTRUMENT}; C -> Y; Z <-> C <-> Y"
    options = {"domains": {"C": 600}, "impossible": "Z=0, X=1", "timeout": 1}
    assert check(graph, "P(Y=1 | do(X=0))", **options).effects[0].verdict != "identified"


def test_the_headline_of_means_gives_their_verdict_and_not_that_of_their_cells():
    data = table("Z X Y", "000:400 001:300 010:60 011:90 100:100 101:120 110:250 111:380")
    result = check(INSTRUMENT, "P(Y | do(X))", data, mean=True, monotone=["Z -> X"])
    assert [mean.verdict for mean in result.means] == ["not identifiable"] * 2
    assert "P(Y | do(X)): not identifiable." in str(result)


@pytest.mark.parametrize("outcome", ["Y=1", "Y >= 1", "Y, Z"])
def test_only_one_whole_outcome_has_a_mean(outcome):
    with pytest.raises(InputError, match="a mean needs one outcome"):
        check(INSTRUMENT, f"P({outcome} | do(X))", table("Z X Y", "000 011 112 101"), mean=True)


def test_a_condition_is_no_period_of_treatment_in_the_share_of_violations():
    rows = " ".join(f"{n:04b}" for n in range(16) if f"{n:04b}"[:3] != "101")
    graph = "Z -> A -> M -> Y; A <-> Y; Z -> {M Y}"
    (effect,) = check(graph, "P(Y=1 | do(A=1), Z=1)", table("Z A M Y", rows)).effects
    assert effect.violations.share == pytest.approx(2 / 14)
