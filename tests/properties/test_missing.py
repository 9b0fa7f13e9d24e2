"""Whatever is missing, and why, an answer holds the effect that the complete model has."""

from fractions import Fraction

from hypothesis import event, given
from hypothesis import strategies as st

from posverify import Graph, InputError, check
from posverify.strategies import graphs, models
from tests.properties.oracle import World

PERIODS = Graph.parse(
    "L0 -> {A0 D L1 A1 Y}; A0 -> {C D L1 A1 Y}; D -> {L1 A1 Y}; L1 -> {A1 Y}; A1 -> Y; L1 <-> Y"
)


def answers(graph, query, world, rows, **options):
    """The effects on rows of values and chances, or none if they are refused."""
    data = {name: [at[name] for at, _ in rows] for name in world.domains}
    data["weight"] = [chance for _, chance in rows]
    options |= {"weighting": "exact", "keep_stray": True, "timeout": 1}
    try:
        return check(graph, query, data, "weight", world.domains, **options).effects
    except InputError as error:
        assert "missing in" in str(error)
        event("refused")
        return []


def assert_holds(effect, truth):
    event(effect.verdict)
    low, high = effect.bounds
    assert low - 1e-9 <= truth <= high + 1e-9
    assert effect.verdict != "identified" or abs(effect.estimate - truth) < 1e-9


def hidden(rows, names, shares):
    """Each row in two parts, of which the second lacks these variables."""
    parts = []
    for (at, chance), share in zip(rows, shares, strict=True):
        parts += [(at, chance * (1 - share)), (at | dict.fromkeys(names), chance * share)]
    return [(at, chance) for at, chance in parts if chance]


@st.composite
def studies(draw):
    """A graph, its world, a treatment and a later outcome, with random numbers to hide by."""
    graph = draw(graphs(min_nodes=3, max_nodes=4))
    world = World.of(draw(models(graph, max_values=2)))
    treatment, outcome = graph.sort(draw(st.permutations(graph.nodes))[:2])
    return graph, world, treatment, outcome, draw(st.randoms(use_true_random=False))


@given(studies(), st.booleans(), st.sampled_from(["stop", "drop"]))
def test_values_that_only_the_untreated_lack(study, everyone, missing):
    graph, world, treatment, outcome, rng = study
    level = world.domains[treatment][0]
    names = [name for name in graph.nodes if name != treatment and rng.random() < 0.5]
    shares = [
        0 if at[treatment] == level else 1 if everyone else Fraction(rng.randrange(3), 2)
        for at, _ in world.cells
    ]
    rows, query = hidden(world.cells, names, shares), f"P({outcome} | do({treatment}={level}))"
    # Dropping assumes that values are missing by chance, unless it would remove a whole arm.
    for effect in answers(graph, query, world, rows, missing=missing if everyone else "stop"):
        assert_holds(effect, world.effect(effect.do, effect.outcome))


@given(studies(), st.sampled_from(["bound", "level"]))
def test_an_outcome_that_is_missing_for_any_reason(study, missing):
    graph, world, treatment, outcome, rng = study
    rows = hidden(world.cells, [outcome], [Fraction(rng.randrange(3), 4) for _ in world.cells])
    effects = answers(graph, f"P({outcome} | do({treatment}))", world, rows, missing=missing)
    assert effects
    for effect in effects:
        assert_holds(effect, world.effect({treatment: effect.do[treatment]}, effect.outcome))


@given(models(PERIODS, max_values=2), st.sampled_from(["A0, A1", "A0=0, A1=1", "A0, A1=0"]))
def test_death_and_censoring(model, regime):
    world = World.of(model)
    if any(values != ("0", "1") for values in world.domains.values()):
        return
    dead, lost = {"L1": None, "A1": None, "Y": "1"}, dict.fromkeys(["D", "L1", "A1", "Y"])
    rows = [
        (at | (lost if at["C"] == "1" else dead if at["D"] == "1" else {}), chance)
        for at, chance in world.cells
    ]
    for effect in answers(PERIODS, f"P(Y=0 | do({regime}, C=0))", world, rows, absorbing="D=1"):
        assert_holds(effect, world.effect(effect.do, {"D": "0", "Y": "0"}))
