"""Cases with a known effect: drawing them, running `check` on them, and judging its answer.

Everything but `run_case` works by plain enumeration, and shares no logic with the product.
"""

import itertools
import math
import random
import string
from fractions import Fraction

import numpy as np

import posverify

TOLERANCE = 1e-6
FAMILIES = ["single"] * 6 + ["hedge", "joint", "conditional", "larger"]


def cells_of(case):
    return list(itertools.product(*(map(str, range(size)) for size in case["sizes"].values())))


def graph_of(case):
    edges = (map(tuple, case[kind]) for kind in ("directed", "bidirected"))
    return posverify.Graph(*edges, case["sizes"])


def query_of(case):
    outcome, do, given = (
        ", ".join(f"{name}={value}" for name, value in case[part].items())
        for part in ("outcome", "do", "given")
    )
    return f"P({outcome} | do({do}){', ' * bool(given)}{given})"


def run_case(case, **options):
    data = dict(zip(case["sizes"], map(list, zip(*cells_of(case), strict=True)), strict=True))
    data["p"] = case["p"]
    result = posverify.check(graph_of(case), query_of(case), data, "p", case["sizes"], **options)
    return result.effects[0]


def fault_in(case, effect):
    """What is wrong with this answer, or None."""
    truth, (low, high) = case["truth"], effect.bounds
    if truth is not None and not low - TOLERANCE <= truth <= high + TOLERANCE:
        return f"the bounds {effect.bounds} miss {truth}"
    if effect.verdict == "identified" and (
        truth is None or abs(effect.estimate - truth) > TOLERANCE
    ):
        return f"the estimate {effect.estimate} is not {truth}"
    if effect.verdict == "undefined" and truth is not None:
        return f"the effect is {truth}, not undefined"
    if effect.verdict != "not identifiable":
        return None
    stored = effect.certificate.to_dict()
    if not posverify.replay(stored).valid:
        return "the pair does not replay"
    seen = {cell for cell, p in zip(cells_of(case), case["p"], strict=True) if p}
    if any(
        _support(model, stored["domains"], list(case["sizes"])) != seen
        for model in stored["models"]
    ):
        return "the pair has another support"
    return None


def _support(model, domains, names):
    worlds, waiting = [{}], dict(model["mechanisms"])
    while waiting:
        name = next(n for n, m in waiting.items() if waiting.keys().isdisjoint(m["inputs"]))
        mechanism = waiting.pop(name)
        for latent in [other for other in mechanism["inputs"] if other not in worlds[0]]:
            chances = enumerate(map(Fraction, model["latents"][latent]))
            worlds = [w | {latent: u} for u, p in chances if p for w in worlds]
        rows = {tuple(row["when"]): row["p"] for row in mechanism["rows"]}
        worlds = [
            world | {name: value}
            for world in worlds
            for row in [
                rows.get(tuple(world[i] for i in mechanism["inputs"]), mechanism["otherwise"])
            ]
            for value, p in zip(domains[name], row, strict=True)
            if p != "0"
        ]
        # Forgetting each latent once it is read keeps the worlds few.
        read = {other for later in waiting.values() for other in later["inputs"]}
        kept = [other for other in worlds[0] if other in domains or other in read]
        distinct = {tuple(world[other] for other in kept) for world in worlds}
        worlds = [dict(zip(kept, values, strict=True)) for values in distinct]
    return {tuple(world[name] for name in names) for world in worlds}


def fresh_cases(count, seed, harsh=False):
    """`harsh` cases have more confounding and nearly deterministic mechanisms."""
    rng = random.Random(seed)
    for number in range(count):
        family = FAMILIES[number % len(FAMILIES)]
        while not (case := _draw(family, rng, harsh)):
            pass
        yield {"id": number, "family": family, **case}


def _draw(family, rng, harsh):
    count = rng.randint(*{"larger": (7, 8), "hedge": (3, 5)}.get(family, (4, 6)))
    order = rng.sample(string.ascii_uppercase[:count], count)
    pairs = list(itertools.combinations(order, 2))
    directed = [pair for pair in pairs if rng.random() < (0.3 if family == "larger" else 0.5)]
    chance = {"larger": 0.1, "hedge": 0.4}.get(family, 0.3 if harsh else 0.15)
    bidirected = [pair for pair in pairs if rng.random() < chance]
    sizes = {name: rng.choice([2, 2, 3]) for name in sorted(order)}
    picked = sorted(
        rng.sample(order, 3 if family in ("joint", "conditional") else 2), key=order.index
    )
    given = [picked.pop(rng.randrange(3))] if family == "conditional" else []
    cut = rng.choice([1, 2, 2, 2]) if family == "joint" else 1
    case = {"directed": directed, "bidirected": bidirected, "sizes": sizes}
    for part, names in (("do", picked[:cut]), ("outcome", picked[cut:]), ("given", given)):
        case[part] = {name: str(rng.randrange(sizes[name])) for name in names}
    graph = graph_of(case)
    if graph.ancestors(case["outcome"]).isdisjoint(case["do"]):
        return None
    if posverify.identify(graph, query_of(case)).identifiable == (family == "hedge"):
        return None
    joint = _random_model(case, order, np.random.default_rng(rng.getrandbits(32)), harsh)
    world = joint(case["do"])

    def chance_of(event):
        return float(
            world[tuple(int(event[n]) if n in event else slice(None) for n in sizes)].sum()
        )

    bottom = chance_of(case["given"])
    truth = chance_of(case["given"] | case["outcome"]) / bottom if bottom else None
    return case | {"p": [float(f"{p:.13g}") for p in joint({}).ravel()], "truth": truth}


def _random_model(case, order, rng, harsh):
    """One latent for each bidirected edge, and mechanisms with many structural zeros."""
    sizes = case["sizes"] | {edge: int(rng.integers(2, 4)) for edge in case["bidirected"]}
    axis = {name: number for number, name in enumerate(sizes)}
    zeros = rng.choice([0.5, 0.7, 0.95] if harsh else [0.15, 0.3, 0.5])
    tables = {}
    for name in [*case["bidirected"], *order]:
        inputs = [a for a, b in case["directed"] if b == name]
        inputs += [edge for edge in case["bidirected"] if name in edge]
        shape = [sizes[other] for other in (*inputs, name)]
        table = rng.random(shape) + 0.05
        if name in order:
            table *= (rng.random(shape) > zeros) | (table == table.max(axis=-1, keepdims=True))
        tables[name] = table / table.sum(axis=-1, keepdims=True), [axis[n] for n in (*inputs, name)]

    def joint(do):
        fixed = {name: (np.eye(sizes[name])[int(v)], [axis[name]]) for name, v in do.items()}
        operands = [part for factor in (tables | fixed).values() for part in factor]
        plan = "greedy" if math.prod(sizes.values()) > 5000 else False
        return np.einsum(*operands, list(range(len(order))), optimize=plan)

    return joint
