"""Whole results of `check` on random worlds, with monotone edges and declared cells.

Effects, means, contrasts, the treated and the compliers are all held to the oracle of the queries.
"""

import random
from fractions import Fraction
from itertools import product

import posverify
from tests.bounds.cases import unproved
from tests.queries.checking import hold
from tests.queries.worlds import World

#: Directed edges, bidirected edges and monotone edges. `None` leaves the graph to chance.
SHAPES = [
    ("ZX XY", "XY", ""),
    ("ZX XY", "XY", "ZX"),
    ("ZX XY", "XY", "ZX XY"),
    ("WZ WX WY ZX XY", "XY", "ZX"),
    ("WX ZX XY", "XY", "WX ZX"),
    ("ZX XM MY", "XY", "MY"),
    ("WX WY XM MY", "", "XM"),
    ("ZX XY", "ZX XY", ""),
    ("WZ ZX XY WY", "WZ WX ZX XY", ""),
    ("ZX XY YM", "XY", ""),
    None,
    None,
]


def drawn(seed):
    """A world, and its monotone edges."""
    rng, shape = random.Random(seed), SHAPES[seed % len(SHAPES)]
    order = "WZXYM" if shape and "YM" in shape[0] else "WZXMY"
    world = World(rng, [n for n in order if n in (shape[0] if shape else "ZXMY")])
    if not shape:
        return world, []
    world.edges, world.ties, monotone = (list(map(tuple, part.split())) for part in shape)
    world.noise = dict.fromkeys(world.names, 3) | dict.fromkeys(world.ties, 2)
    world.draw(rng, 0.15)
    for parent, child in monotone:
        place, table = world.inputs[child][0].index(parent), world.tables[child]
        for key in sorted(table):
            table[key] = max(
                table[key], table.get((*key[:place], key[place] - 1, *key[place + 1 :]), 0)
            )
    return world, monotone


def value_of(answer, among=lambda world, noise: True):
    """The function from a world to the value of an effect, a mean or a contrast."""

    def mean(world, do):
        fixed = {name: lambda *_, v=int(value): v for name, value in do.items()}
        top = bottom = Fraction(0)
        for noise, weight in world.people():
            at = world.run(noise, fixed)
            if among(world, noise) and all(at[n] == int(v) for n, v in answer.given.items()):
                bottom += weight
                top += weight * (at["Y"] == int(answer.outcome["Y"]) if answer.outcome else at["Y"])
        return top / bottom if bottom else None

    def value(world):
        sides = [mean(world, do) for do in (answer.do, getattr(answer, "versus", None)) if do]
        return None if None in sides else sides[0] - sum(sides[1:])

    return value


def judged(seed):
    """The result on one case, once the oracle and the kernel find no fault in it."""
    (world, monotone), rng = drawn(seed), random.Random(seed)
    data, given = world.distribution(), rng.choice([n for n in world.names if n not in "XY"])
    query = f"P(Y | do(X){f', {given}=1' * (rng.random() < 0.3)})"
    settings = product(*(data.domains[name] for name in (given, "X")))
    seen = {(cell[world.names.index(given)], cell[world.names.index("X")]) for cell in data.cells}
    empty = [f"{given}={a}, X={b}" for a, b in settings if (a, b) not in seen]
    edges = [" -> ".join(edge) for edge in monotone]
    result = posverify.check(world.graph, query, data, impossible=empty[: seed % 2], monotone=edges)
    assert result.fit is None, "the world's own distribution does not fit"
    contrasts = [*result.contrasts, *result.mean_contrasts]
    for answer in rng.sample([*result.effects, *result.means, *contrasts], 4):
        hold(answer, world, value_of(answer))
    for contrast in contrasts:
        levels = sorted(int(level["X"]) for level in (contrast.do, contrast.versus))

        def is_treated(world, noise, level=int(contrast.do["X"])):
            return world.run(noise, {})["X"] == level

        def complies(world, noise, levels=levels):
            pushed = [z for z, child in monotone if child == "X"]
            lowest = dict.fromkeys(pushed, lambda *_: 0)
            highest = {z: lambda *_, z=z: world.sizes[z] - 1 for z in pushed}
            return [world.run(noise, do)["X"] for do in (lowest, highest)] == levels

        for part, among in ((contrast.treated, is_treated), (contrast.compliers, complies)):
            if part:
                hold(part, world, value_of(contrast, among))
    assert (fault := unproved(result)) is None, fault
    return result
