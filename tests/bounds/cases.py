"""Exact distributions with known effects, and a judge of their bounds that only enumerates."""

import itertools
import json
import math
import random
import tempfile
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np

import posverify
from tests.cases import TOLERANCE, cells_of, graph_of

INSTRUMENT = "Z -> X -> Y; X <-> Y"
#: Each graph as its directed and its bidirected edges, and its treatments.
SHAPES = [
    ("ZX XY", "XY", "X"),
    ("ZX WX XY", "XY", "X"),
    ("WZ ZX XY WY", "XY", "X"),
    ("WZ WX WY ZX XY", "XY", "X"),
    ("ZX XM MY", "XM", "X"),
    ("XM MY", "XY", "X"),
    ("XM MY XY", "MY", "XM"),
    ("WX XM MY WY", "", "X"),
    ("WX XL LM MY WY LY XM", "", "XM"),
    ("AY CY", "AC AY CY", "AC"),
    None,
    None,
]


def counts(names, rows):
    """A table from rows such as `{"001": 74}`."""
    columns = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    return columns | {"n": list(rows.values())}


#: Sommer and Zeger 1991, and Efron and Feldman 1991.
VITAMIN_A = counts("ZXY", {"000": 74, "001": 11514, "100": 34, "101": 2385, "110": 12, "111": 9663})
CHOLESTYRAMINE = counts("ZXY", {"000": 158, "001": 14, "100": 52, "101": 12, "110": 23, "111": 78})


def instrument(w, z, x, y, seed=0):
    """Whole weights from a random model of an instrument and a covariate of these sizes."""
    rng, u = np.random.default_rng(seed), 6

    def rows(*shape):
        return rng.multinomial(10, np.ones(shape[-1]) / shape[-1], shape[:-1]) + 1

    parts = rng.integers(1, 9, w), rows(w, z), rng.integers(1, 9, u), rows(w, z, u, x)
    joint = np.einsum("w,wz,u,wzux,wxuy->wzxy", *parts, rows(w, x, u, y))
    return dict(zip("WZXY", np.indices(joint.shape).reshape(4, -1), strict=True), n=joint.ravel())


def fresh(count, seed):
    """Cases in the form of the shared ones, with one latent for each district."""
    rng = random.Random(seed)
    for number in range(count):
        shape = SHAPES[number % len(SHAPES)]
        while not (case := _draw(shape or _random_shape(rng), rng)):
            pass
        yield {"id": number, **case}


def _random_shape(rng):
    pairs = ["".join(pair) for pair in itertools.combinations("ABXMY", 2)]
    names = rng.sample("ABXMY", 5)
    confounded = [names[:2], names[2:4]][: rng.choice([0, 1, 1, 2])]
    directed = [pair for pair in pairs if rng.random() < 0.5]
    return (
        " ".join({*directed, rng.choice(["XY", "XM MY"])}),
        " ".join(map("".join, confounded)),
        "X",
    )


def _draw(shape, rng):
    directed, bidirected = (sorted(set(map(tuple, edges.split()))) for edges in shape[:2])
    sizes = {name: rng.choice([2, 2, 3]) for name in sorted(set(shape[0] + shape[1]) - {" "})}
    do = {name: str(rng.randrange(sizes[name])) for name in shape[2]}
    versus = do | {shape[2][0]: str((int(do[shape[2][0]]) + 1) % sizes[shape[2][0]])}
    case = {"directed": directed, "bidirected": bidirected, "sizes": sizes, "do": do}
    case |= {"versus": versus, "outcome": {"Y": str(rng.randrange(sizes["Y"]))}}
    world = random_model(graph_of(case), sizes, rng)
    seen = world({})
    first, second = (chance(world(level), sizes, case["outcome"]) for level in (do, versus))
    case["p"] = [seen[cell] for cell in cells_of(case)]
    case |= {"effect": {"truth": float(first)}, "contrast": {"truth": float(first - second)}}
    verdict = run_alone(case).contrasts[0].verdict if len(seen) > 1 else "identified"
    return verdict != "identified" and case


def random_model(graph, sizes, rng, zeros=0.3):
    """A function from an intervention to the whole weight of each cell."""
    groups = graph.confounders
    latents = [[rng.randint(1, 5) for _ in range(rng.randint(2, 4))] for _ in groups]
    rows = {}

    def row(name, setting):
        if (name, setting) not in rows:
            allowed = [v for v in range(sizes[name]) if rng.random() > zeros] or [0]
            rows[name, setting] = Counter(map(str, rng.choices(allowed, k=10)))
        return rows[name, setting]

    def world(do):
        weights = Counter()
        for hidden in itertools.product(*(range(len(latent)) for latent in latents)):
            people = [({}, math.prod(latent[u] for latent, u in zip(latents, hidden, strict=True)))]
            for name in graph.order:
                own = tuple(u for u, group in zip(hidden, groups, strict=True) if name in group)
                people = [
                    (values | {name: value}, weight * share)
                    for values, weight in people
                    for setting in [(own, *(values[parent] for parent in graph.parents[name]))]
                    for value, share in (
                        {do[name]: 10} if name in do else row(name, setting)
                    ).items()
                ]
            for values, weight in people:
                weights[tuple(values[name] for name in sizes)] += weight
        return weights

    return world


def chance(weights, names, event):
    cells = ((dict(zip(names, cell, strict=True)), weight) for cell, weight in weights.items())
    return Fraction(sum(w for cell, w in cells if cell.items() >= event.items()), weights.total())


def table_of(case):
    columns = map(list, zip(*cells_of(case), strict=True))
    return dict(zip(case["sizes"], columns, strict=True), p=case["p"])


def run(case, **options):
    do = ", ".join(f"{n}={v}" if v == case["versus"][n] else n for n, v in case["do"].items())
    query = f"P(Y={case['outcome']['Y']} | do({do}))"
    return posverify.check(graph_of(case), query, table_of(case), "p", case["sizes"], **options)


def run_alone(case):
    """Only the case's own effect and contrast, on weights that are known to be exact."""
    do, versus = (", ".join(map("=".join, case[level].items())) for level in ("do", "versus"))
    query, options = f"P(Y={case['outcome']['Y']} | do({do}))", {"versus": f"do({versus})"}
    data = table_of(case), "p", case["sizes"]
    return posverify.check(graph_of(case), query, *data, weighting="exact", **options)


def answers(case, result):
    levels = case["do"], case["versus"]
    return {
        "effect": next(effect for effect in result.effects if effect.do == case["do"]),
        "contrast": next(one for one in result.contrasts if (one.do, one.versus) == levels),
    }


def fault_in(case, result):
    """What is wrong with this result, or None."""
    for kind, answer in answers(case, result).items():
        known, (low, high) = case[kind], answer.bounds
        ends = known.get("ends", [])
        if not all(low - TOLERANCE <= x <= high + TOLERANCE for x in (known["truth"], *ends)):
            return f"the bounds {answer.bounds} of the {kind} exclude one of {known}"
        if known.get("sharp") and not np.allclose(answer.bounds, ends, atol=TOLERANCE):
            return f"the bounds {answer.bounds} of the {kind} are not {ends}"
    effect = answers(case, result)["effect"]
    if effect.sharp and effect.verdict == "not identifiable":
        seen = Counter(dict(zip(cells_of(case), case["p"], strict=True)))
        shares = {cell: Fraction(weight, seen.total()) for cell, weight in (+seen).items()}
        for model, end in zip(effect.certificate.models, effect.bounds, strict=True):
            if model.marginal(tuple(case["sizes"])) != shares:
                return "the pair has another distribution"
            if abs(model.effect(effect.cell) - end) > 1e-9:
                return "the pair is not at the ends"
    return unproved(result)


def proof_of(result):
    with tempfile.TemporaryDirectory() as folder:
        result.write_proof(path := Path(folder) / "proof.json")
        return json.loads(path.read_text("utf-8"))


def unproved(result):
    """Why the kernel does not accept all the verdicts and the bounds, or None if it does."""
    proof = proof_of(result)
    for group in ("effects", "contrasts", "means", "mean_contrasts"):
        for entry in proof[group]:
            if entry["verdict"] != "unknown" and not entry["checked"]:
                return f"the kernel did not accept a verdict in {group}: {entry['reason']}"
            if entry.get("left out"):
                return f"the kernel did not accept {entry['left out']} in {group}"
    replayed = posverify.replay(proof)
    return None if replayed.valid else replayed.reason
