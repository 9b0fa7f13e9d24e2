"""The verdicts, bounds and pairs of `check`, held to the oracle that replaces mechanisms."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import posverify
from posverify.models.mechanism import Mechanism
from tests.queries import worlds
from tests.queries.worlds import Question

KINDS = (*worlds.KINDS, "versus")
#: The oracle lists every setting of a model's noise, so it skips a pair with more.
MOST_PEOPLE = 20_000


def network_of(world):
    """The Bayesian network of a world with no confounding."""
    domains = {name: tuple(map(str, range(size))) for name, size in world.sizes.items()}
    mechanisms = {}
    for name, (parents, _) in world.inputs.items():
        rows, weights = {}, world.weights[name]
        for setting in product(*(range(world.sizes[parent]) for parent in parents)):
            row = Counter()
            for noise, weight in enumerate(weights):
                row[world.tables[name][*setting, noise]] += Fraction(weight, sum(weights))
            rows[tuple(map(str, setting))] = tuple(Fraction(row[int(v)]) for v in domains[name])
        mechanisms[name] = Mechanism(tuple(parents), rows)
    return posverify.Model(domains, {}, mechanisms)


def _against_nobody_treated(kind, question):
    """The same question where every treatment is 0."""
    names = list(question.regimes[0][1])
    settings = ", ".join(f"{name}=0" for name in names)
    do = {name: lambda values, noise: 0 for name in names}
    return f"do({settings})", Question(kind, question.outcome, [(1, do)], question.given)


def judged(kind, seed, network=False):
    """The answer on one case, once the oracle finds no fault in it: a contrast for `versus`."""
    own = worlds.KINDS[seed % len(worlds.KINDS)] if kind == "versus" else kind
    world, question = worlds.case(own, seed)
    if network:
        world.ties, world.noise = [], {name: world.noise[name] for name in world.names}
        world.draw(random.Random(seed))
    given = {"graph": network_of(world)} if network else {"graph": world.graph}
    given |= {} if network else {"data": world.distribution()}
    if kind != "versus":
        (effect,) = posverify.check(query=question.text, timeout=10, **given).effects
        hold(effect, world, question.truth, network)
        if effect.formula and effect.verdict == "identified":
            value = posverify.evaluate(str(effect.formula), world.distribution())
            assert value == question.truth(world), "the formula"
        return effect
    versus, other = _against_nobody_treated(own, question)
    if f"| {versus}" in question.text:
        return judged(kind, seed + 1, network)

    def difference(world):
        first, second = question.truth(world), other.truth(world)
        return None if first is None or second is None else first - second

    result = posverify.check(query=question.text, versus=versus, timeout=10, **given)
    (contrast,) = result.contrasts
    hold(result.effects[0], world, question.truth, network)
    hold(result.effects[1], world, other.truth, network)
    hold(contrast, world, difference, network)
    return contrast


def hold(answer, world, value_in, network=False):
    """Assert all that an answer claims, given the function from a world to its true value."""
    truth, (low, high) = value_in(world), answer.bounds
    if answer.verdict == "identified":
        assert truth is not None and abs(answer.estimate - truth) < 1e-9, "the estimate"
    if answer.verdict == "undefined":
        assert truth is None, "undefined"
    elif truth is not None:
        assert low - 1e-9 <= truth <= high + 1e-9, "the bounds"
    if not (pair := answer.certificate):
        assert answer.verdict != "not identifiable" or answer.attained, "no pair"
        return
    assert posverify.replay(pair.to_dict()).valid, "the pair does not replay"
    assert not any(model.misfit(posverify.Graph.parse(world.graph)) for model in pair.models)
    assert network or pair.graph == posverify.Graph.parse(world.graph), "the pair's graph"
    seen, own = world.distribution().cells, dict(vars(world))
    try:
        # A question is bound to its world, so that world must turn into each model.
        if max(math.prod(world.become(m).noise.values()) for m in pair.models) > MOST_PEOPLE:
            return
        found = [(world.become(m).distribution().cells, value_in(world)) for m in pair.models]
    finally:
        vars(world).update(own)
    (first, second), values = zip(*found, strict=True)
    assert first == second and first.keys() == seen.keys(), "the pair's observations"
    assert values[0] != values[1], "the pair agrees"
    if answer.sharp and answer.verdict == "not identifiable":
        assert first == seen, "the pair has another distribution"
        assert max(abs(x - end) for x, end in zip(sorted(values), (low, high), strict=True)) < 1e-9
