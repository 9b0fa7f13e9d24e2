import random
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from posverify import Graph, Query, check, counterexample
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.on_table import TableDecider
from posverify.errors import TooLarge
from posverify.models.generate import RandomModels
from posverify.models.mechanism import Mechanism, certain, uniform
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.models.table import Table, tally
from posverify.witness import on_table, slices, steps
from posverify.witness.on_table import TablePairs
from tests.properties import oracle

BINARY = ("0", "1")
TREATMENTS = [f"A{n}" for n in range(6)]


def sample(names, rows, lacks=lambda column: False):
    codes = np.random.default_rng(0).integers(0, 2, (rows, len(names)))
    codes = codes[~(np.zeros(rows, bool) | lacks(dict(zip(names, codes.T, strict=True))))]
    counted = tally(codes, [2] * len(names), np.ones(len(codes), np.int64))
    return Table(dict.fromkeys(names, BINARY), *counted)


def refuted(graph, query, table):
    graph, query = Graph.parse(graph), Query.parse(query)
    decider = TableDecider(graph, query, table, Deadline())
    effects = [decider.identify(cell) for cell in query.cells(table.domains)]
    return [decider.refute(effect) for effect in effects if effect.verdict == "unknown"]


@pytest.mark.parametrize("extra", ["", "; W -> Y"])
@pytest.mark.parametrize(
    "ties",
    [
        "; ".join(f"{a} -> {b}" for a, b in combinations(TREATMENTS, 2)),
        f"L [latent]; L -> {{Z {' '.join(TREATMENTS)}}}",
    ],
    ids=["edges", "latent"],
)
def test_one_pair_refutes_every_level_and_every_contrast_with_the_first(ties, extra):
    names = [*TREATMENTS, "Z", "Y", *["W"] * bool(extra)]
    table, group = sample(names, 60), " ".join(TREATMENTS)
    graph = f"Z -> {{{group} Y}}; {{{group}}} -> Y; {ties}{extra}"
    effects = refuted(graph, f"P(Y=1 | do({', '.join(TREATMENTS)}))", table)
    assert len(effects) > 32 and {effect.verdict for effect in effects} == {"not identifiable"}
    (models,) = {id(e.certificate.models): e.certificate.models for e in effects}.values()
    first, second = (model.distribution(names).cells for model in models)
    assert first == second and first.keys() >= set(table.rows())
    assert (first.keys() == set(table.rows())) == (not extra)
    start = Query.cell({"Y": "1"}, dict.fromkeys(TREATMENTS, "0"))
    for effect in effects:
        one, other = effect.certificate.effects
        assert one != other
        if effect.cell != start:
            assert one - models[0].effect(start) != other - models[1].effect(start)
        for gap in effect.violations.gaps:
            assert models[0].marginal(gap.scope).keys().isdisjoint(gap.cells)
    if "latent" not in ties:
        cell, worlds = effects[-1].cell.to_dict(), map(oracle.World.of, models)
        assert tuple(world.effect(**cell) for world in worlds) == effects[-1].certificate.effects


def test_a_mechanism_is_not_written_out_over_parents_that_are_noise():
    others = [f"W{n}" for n in range(40)]
    table = sample([*others, "X", "Y", "Z"], 300, lambda c: (c["X"] == 1) & (c["Z"] == 0))
    graph = f"Z -> {{X Y}}; X -> Y; {{{' '.join(others)}}} -> Y"
    (effect,) = refuted(graph, "P(Y=1 | do(X=1))", table)
    assert effect.verdict == "not identifiable"
    assert all(set(m.mechanisms["Y"].inputs) <= {"X", "Z"} for m in effect.certificate.models)


def test_a_latent_never_takes_the_name_of_a_node_outside_the_search():
    graph, cell = "Z -> X -> Y -> U1; X <-> Y", "P(Y=1 | do(X=1))"
    sizes = dict.fromkeys(Graph.parse(graph).nodes, 2)
    declared = check(graph, cell, domains=sizes, impossible="Z=0, X=1").effects[0]
    conditional = counterexample("X -> W; Y -> W -> U1; X <-> W", "P(Y | do(X), W)", "P(X) > 0")
    for pair in (declared.certificate, conditional.certificate):
        assert pair.models[0].latents and "U1" in pair.domains and not pair.flaw()


def test_a_mechanism_that_would_need_too_many_rows_is_refused_at_once():
    names = [f"W{n}" for n in range(60)]
    model = Model(
        dict.fromkeys(names, BINARY), {}, dict.fromkeys(names, Mechanism(otherwise=uniform(2)))
    )
    old = Mechanism(("W0",), {("1",): certain(0, 2)}, uniform(2))
    assert len(slices._rows_over(tuple(names[:4]), old, model)) == 8
    with pytest.raises(TooLarge):
        slices._rows_over(tuple(names), old, model)


@pytest.mark.parametrize(("equations", "found"), [(60, True), (200, False)])
def test_a_large_system_gives_a_direction_if_it_has_one(equations, found):
    rng = np.random.default_rng(0)
    matrix, slope = rng.integers(0, 2**39, (equations, 100)), rng.integers(0, 99, (10, 10))
    each = steps.directions([matrix], [np.ones((10, 10), int)], [slope.astype(object)])
    assert len(each) == found
    for step in each:
        assert not (matrix.astype(object) @ step.ravel()).any() and not step.sum(axis=1).any()
        assert (step * slope).sum()


@pytest.mark.parametrize("exact", [True, False])
def test_no_builder_outlasts_its_deadline(exact):
    table = sample(["X", "Y", "Z"], 100, lambda c: (c["X"] == 1) & (c["Z"] == 0))
    pairs = TablePairs(Graph.parse("backdoor"), table, Deadline(0))
    cell = Query.parse("P(Y=1 | do(X=1))")
    with pytest.raises(OutOfTime):
        next(pairs.exact(cell, (), ()) if exact else pairs.covering(cell, ()))


def test_the_builders_that_large_tables_trust_always_pass_the_kernel(monkeypatch):
    monkeypatch.setattr(on_table, "_MANY_ENTRIES", 0)
    rng, models, checked = random.Random(0), RandomModels(), Counter()
    models.zeros = (0, 0.5)
    for _ in range(150):
        names = rng.sample("ABCDE", 5)
        edges = ([e for e in combinations(names, 2) if rng.random() < p] for p in (0.6, 0.2))
        graph = Graph(*edges, names)
        table = Table.of(models.model(graph, dict.fromkeys(graph.nodes, BINARY)).distribution())
        if rng.random() < 0.5:
            table = table.where(rng.sample(range(len(table.codes)), 1 + len(table.codes) // 2))
            table = table.select(graph.nodes)
        cell = Query.cell({names[4]: "1"}, dict.fromkeys(rng.sample(names[:4], 2), "1"))
        gaps = TableDecider(graph, cell, table, Deadline()).identify(cell).violations.gaps
        pairs = TablePairs(graph, table, Deadline())
        for builder, exact in product(on_table._SURE, (True, False)):
            for found in builder(pairs, on_table.Request(cell, gaps, exact)):
                pair = Pair(graph, cell, found, tuple(model.effect(cell) for model in found))
                if pair.effects[0] != pair.effects[1]:
                    assert pair.fits(table, "same support" if exact else "covers the rows", gaps)
                    checked[builder, exact] += 1
    assert len(checked) == 3 and min(checked.values()) >= 10
