"""Workloads on samples, bounds, proofs and the newer questions, each through both interfaces."""

import csv
from pathlib import Path

import numpy as np
from workloads import CELL, EFFECT, Workload, call, coins, command, confounded, names

import posverify as pv

INSTRUMENT = "Z -> X -> Y; X <-> Y"


def group(count):
    return "{" + names(count).replace(",", "") + "}"


def tied(count):
    """Covariates that share a hidden cause, as a study's usually do."""
    return f"U [latent]; U -> {group(count)} -> {{X Y}}; X -> Y"


def smooth(rows, covariates=8):
    """Continuous covariates and outcome. Nobody with Z0 above 1.3 is treated."""
    rng = np.random.default_rng(rows)
    columns = {f"Z{n}": rng.normal(size=rows).round(4) for n in range(covariates)}
    chance = (columns["Z0"] < 1.3) / (1 + np.exp(-columns["Z1"]))
    treated = (rng.random(rows) < chance).astype(int)
    return columns | {"X": treated, "Y": (treated + columns["Z1"] + rng.normal(size=rows)).round(6)}


def instrumented(rows, levels=2, strata=1):
    rng = np.random.default_rng(rows)
    z, c, u = rng.integers(0, levels, rows), rng.integers(0, strata, rows), rng.random(rows)
    x = (u + 0.4 * z / levels + 0.3 * rng.random(rows) > 0.8).astype(int)
    return {"Z": z, "C": c, "X": x, "Y": (0.3 * x + u + rng.random(rows) > 1.1).astype(int)}


def periods(count):
    """L0, A0, L1, A1 and so on, and then Y, each a cause of all the later ones."""
    nodes = [f"{kind}{n}" for n in range(count) for kind in "LA"] + ["Y"]
    return "; ".join(f"{a} -> {{{' '.join(nodes[n + 1 :])}}}" for n, a in enumerate(nodes[:-1]))


def rule(count):
    return f"P(Y=1 | do({', '.join(f'A{n} := L{n}' for n in range(count))}))"


def weighting(count):
    """The weighting formula for these periods, and sequential positivity."""
    nodes = [f"{kind}{n}" for n in range(count) for kind in "LA"]
    pasts = [", ".join(nodes[: 2 * n + 1]) for n in range(count)]
    weights = " * ".join(f"P(A{n} | {past})" for n, past in enumerate(pasts))
    formula = f"Sum[{', '.join(nodes[::2])}](P({', '.join(nodes)}, Y) * (1 / ({weights})))"
    needs = (
        f"(forall {', '.join(nodes[: 2 * n + 1 : 2])}: P({past}) = 0 or P({past}, A{n}) > 0)"
        for n, past in enumerate(pasts)
    )
    return periods(count), f"P(Y | do({', '.join(nodes[1::2])}))", formula, " and ".join(needs)


def as_csv(columns):
    with (path := Path("table.csv")).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*(np.asarray(c).tolist() for c in columns.values()), strict=True))
    return path


def _levels(count):
    """As many binary treatments as give this many treatment levels."""
    treatments = [f"A{n}" for n in range(round(np.log2(count)))]
    graph = f"U [latent]; U -> {{Z {' '.join(treatments)}}} -> Y"
    return graph, f"P(Y | do({', '.join(treatments)}))", {"data": coins(graph, 2000)}


def _doses(count):
    data = coins("backdoor", 5000) | {"X": np.arange(5000) % count}
    data["Z"] = np.random.default_rng(0).integers(0, 10, 5000)
    return "backdoor", EFFECT, {"data": data, "domains": {"X": count}}


def _mean(rows):
    data = coins("backdoor", rows) | {"Y": np.random.default_rng(0).normal(size=rows).round(9)}
    return "backdoor", EFFECT, {"data": data}


def _survey(rows):
    rng = np.random.default_rng(0)
    data = coins("backdoor", rows) | {"w": rng.lognormal(size=rows), "psu": np.arange(rows) // 20}
    return "backdoor", CELL, {"data": data, "weights": "w", "weighting": "survey", "cluster": "psu"}


def _censored(rows):
    graph = "Z -> {X C Y}; X -> {C Y}; C -> Y"
    data = coins(graph, rows)
    data["Y"] = np.where(data["C"], np.nan, data["Y"])
    return graph, "P(Y=1 | do(X, C=0))", {"data": data}


def _front_door(rows):
    graph = f"X -> M -> Y; X <-> Y; {group(12)} -> {{X M Y}}"
    return graph, EFFECT, {"data": coins(graph, rows)}


def _planned(size):
    options = {"domains": {"C": size}, "impossible": "Z=0, X=1"}
    return f"{INSTRUMENT}; C -> {{X Y}}", "P(Y=1 | do(X))", options


def _asking(query):
    return lambda rows: ("backdoor", query, {"data": coins("backdoor", rows, 3)})


def _mediated(rows):
    graph = "Z -> {X M Y}; X -> M -> Y; X -> Y"
    return graph, "P(Y=1 | do(X=1, M := M[X=0]))", {"data": coins(graph, rows)}


#: For each name: the arguments of `check` at a size, the unit, the usual size and the power.
_CHECKS = {
    "binary treatments": (_levels, "levels", 400, 1),
    "treatment levels": (_doses, "levels", 30, 1),
    "a continuous outcome": (_mean, "rows", 100_000, 1),
    "rows on 30 binary covariates": (
        lambda n: (tied(30), EFFECT, {"data": coins(tied(30), n)}),
        *("rows", 5000, 1),
    ),
    "groups, 30 continuous covariates": (
        lambda n: (tied(30), EFFECT, {"data": smooth(n, 30), "learner": False}),
        *("rows", 50_000, 1),
    ),
    "a fitted model, rows": (lambda n: (tied(8), EFFECT, {"data": smooth(n)}), "rows", 5000, 1),
    "a fitted model, covariates": (
        lambda n: (tied(n), EFFECT, {"data": smooth(2000, n)}),
        *("covariates", 4, 2),
    ),
    "survey weights and clusters": (_survey, "rows", 50_000, 1),
    "censoring": (_censored, "rows", 100_000, 1),
    "bounds, levels of an instrument": (
        lambda n: (INSTRUMENT, EFFECT, {"data": instrumented(20_000, n), "domains": {"Z": n}}),
        *("levels", 2, 2),
    ),
    "bounds, strata": (
        lambda n: (
            f"{INSTRUMENT}; C -> {{Z X Y}}",
            CELL,
            {"data": instrumented(200 * n, 2, n), "domains": {"C": n}},
        ),
        *("strata", 100, 1),
    ),
    "bounds, a monotone instrument": (
        lambda n: (INSTRUMENT, EFFECT, {"data": instrumented(n), "monotone": "Z -> X"}),
        *("rows", 50_000, 1),
    ),
    "a front door, rows on 12 binary covariates": (_front_door, "rows", 3000, 1),
    "a rule over six periods": (
        lambda n: (periods(6), rule(6), {"data": coins(periods(6), n)}),
        *("rows", 2000, 1),
    ),
    "no data, values of a covariate": (_planned, "values", 513, 1),
    "the treated": (_asking("P(Y=1 | do(X=0), X=1)"), "rows", 50_000, 1),
    "a rule": (_asking("P(Y=1 | do(X := 1 if Z == 0 else X))"), "rows", 50_000, 1),
    "a random assignment": (_asking("P(Y=1 | do(X ~ {0: 0.7, 1: 0.3}))"), "rows", 50_000, 1),
    "a natural effect": (_mediated, "rows", 50_000, 1),
}


def _through_python(arguments):
    def prepare(size):
        graph, query, options = arguments(size)
        return call(pv.check, graph, query, **options)

    return prepare


def _through_the_command(arguments, *more):
    def prepare(size):
        graph, query, options = arguments(size)
        words = []
        for name, value in options.items():
            if name == "domains":
                value = "".join(f"{variable}={count}" for variable, count in value.items())
            if name == "data":
                value = as_csv(value)
            words += [f"--no-{name}"] if value is False else [f"--{name}", value]
        return command("check", graph, query, *words, *more)

    return prepare


def _proof(rows):
    result = pv.check(tied(6), EFFECT, coins(tied(6), rows), learner=False)
    return call(result.write_proof, Path("proof.json"))


def _replayed(rows, run):
    _proof(rows)()
    return run(Path("proof.json"))


def _nested_zeros(count):
    return f"{INSTRUMENT}; {group(count)} -> {{X Y}}"


def _functional(count):
    condition = f"(forall Z0: P(Z0) = 0 or exists B: P(B | Z0) = 1) and adj(X; {names(count)})"
    formula = f"Sum[{names(count)}](P(Y | X, {names(count)}) * P({names(count)}))"
    return confounded(count) + "; Z0 -> B -> {X Y}", EFFECT, formula, condition


_COPIED = "exists Z: P(X | Z) = 1"
WORKLOADS = {
    **{f"check, {k}": Workload(_through_python(a), *size) for k, (a, *size) in _CHECKS.items()},
    **{
        f"command check, {k}": Workload(_through_the_command(a, "--report", "r.html"), *size)
        for k, (a, *size) in _CHECKS.items()
    },
    "command check --json, rows on 30 binary covariates": Workload(
        _through_the_command(_CHECKS["rows on 30 binary covariates"][0], "--json"), "rows", 5000
    ),
    "command check --proof, bounds": Workload(
        _through_the_command(_CHECKS["bounds, strata"][0], "--proof", "p.json"), "strata", 20
    ),
    "proof of check": Workload(_proof, "rows", 300),
    "replay of check": Workload(lambda n: _replayed(n, lambda p: call(pv.replay, p)), "rows", 300),
    "command replay of check": Workload(
        lambda n: _replayed(n, lambda p: command("replay", p)), "rows", 300
    ),
    # Each period's factor conditions on all the earlier ones.
    "identify, a rule": Workload(lambda n: call(pv.identify, periods(n), rule(n)), "periods", 2, 2),
    "command identify, a rule": Workload(
        lambda n: command("identify", periods(n), rule(n)), "periods", 2, 2
    ),
    "audit, weighting": Workload(lambda n: call(pv.audit, *weighting(n)), "periods", 2, 3),
    "command audit, weighting": Workload(
        lambda n: command("audit", *weighting(n)[:3], "--condition", weighting(n)[3]),
        "periods",
        2,
        3,
    ),
    "audit, a functional dependency": Workload(
        lambda n: call(pv.audit, *_functional(n)), "covariates", 2
    ),
    "counterexample, zeros that defeat a hedge": Workload(
        lambda n: call(pv.counterexample, _nested_zeros(n), EFFECT, _COPIED), "covariates", 2
    ),
}
