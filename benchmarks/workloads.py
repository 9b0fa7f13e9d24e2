"""Inputs of any size for each call and subcommand. Each workload returns the call to be timed."""

import random
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from inputs import STUDY, random_graph, study_columns, write_study

import posverify as pv
from posverify.derive.methods import METHODS
from posverify.language.parser import parse_formula

EFFECT, CELL = "P(Y | do(X))", "P(Y=1 | do(X=1))"
OVERLAP = "forall X': P(X') > 0"


class Workload(NamedTuple):
    prepare: Callable
    unit: str
    size: int
    #: The job needs time in proportion to the size raised to this power.
    power: int = 1


def names(count):
    return ", ".join(f"Z{n}" for n in range(count))


def chain(count):
    return " -> ".join(["X", *(f"Z{n}" for n in range(count - 2)), "Y"])


def confounded(count):
    return "X -> Y; " + "; ".join(f"Z{n} -> X; Z{n} -> Y" for n in range(count))


def napkins(depth):
    """Each napkin's W is confounded with the next one's W and R, so IDENTIFY recurses."""
    path = " -> ".join(f"W{n} -> R{n}" for n in reversed(range(depth)))
    ties = [f"W{n + 1} <-> {kind}{n}" for n in range(depth - 1) for kind in "WR"]
    return "; ".join([f"{path} -> X -> Y; W0 <-> X; W0 <-> Y", *ties])


def around(core, count):
    """A small graph below and above a random one."""
    nodes, directed, bidirected = random_graph(count, random.Random(count))
    edges = [f"{a} -> {b}" for a, b in directed] + [f"{a} <-> {b}" for a, b in bidirected]
    return "; ".join([core, *edges, f"{nodes[-1]} -> X; {nodes[count // 2]} -> Y; Y -> After"])


BOW, NAPKIN = "X -> Y; X <-> Y", "W -> R -> X -> Y; W <-> X; W <-> Y"


def adjusting(count):
    return f"Sum[{names(count)}](P(Y | X, {names(count)}) * P({names(count)}))"


def nested(depth):
    """The back-door formula, under sums that each come to 1."""
    return "Sum[Z](P(Z) * " * depth + "P(Y | X, Z)" + ")" * depth


def coins(graph, rows, values=2):
    rng = np.random.default_rng(rows)
    return {node: rng.integers(0, values, rows) for node in pv.Graph.parse(graph).nodes}


def network(count):
    nodes = chain(count).split(" -> ")
    lines = [f"variable {node} {{ type discrete [ 2 ] {{ 0, 1 }}; }}" for node in nodes]
    lines.append("probability ( X ) { table 0.5, 0.5; }")
    for a, b in pairwise(nodes):
        lines.append(f"probability ( {b} | {a} ) {{ (0) 0.75, 0.25; (1) 0.25, 0.75; }}")
    return saved("network.bif", "\n".join(["network chain { }", *lines]))


def claims(count):
    claim = '[[claims]]\nname = "c{0}"\nfirst = "P(X{0}, Z) > 0"\nsecond = "P(Z) > 0"\n'
    return "format = 1\n" + 'expect = "stronger"\n'.join([*map(claim.format, range(count)), ""])


def saved(name, text):
    (path := Path(name)).write_text(text)
    return path


def study(rows):
    write_study(path := Path("study.csv"), rows, 8, 0)
    return path


def call(function, *arguments, **options):
    """The call with the JSON of its result, which gives the result's status."""

    def run():
        result = function(*arguments, **options)
        if not hasattr(result, "status"):
            return ""
        result.to_dict()
        return result.status.name

    return run


def command(*words):
    from posverify.cli.main import posverify

    def run():
        with redirect_stdout(StringIO()):
            try:
                posverify(list(map(str, words)))
            except SystemExit as end:
                return ["HOLDS", "FAILS", "REFUSED", "UNKNOWN"][end.code or 0]

    return run


def _check(graph, rows, values=2, query=CELL, **options):
    return call(pv.check, graph, query, coins(graph, rows, values), **options)


def _weighted(rows):
    columns = study_columns(rows, 0) | {"w": np.random.default_rng(0).lognormal(size=rows)}
    return call(pv.check, pv.Graph(STUDY), CELL, columns, "w")


def _binned(rows):
    columns = coins("backdoor", rows) | {"Z": np.random.default_rng(0).normal(size=rows)}
    return call(pv.check, "backdoor", CELL, columns, bins={"Z": [-1, 0, 1]})


def _declared(count):
    graph = confounded(count)
    sizes = dict.fromkeys(pv.Graph.parse(graph).nodes, 2)
    return call(pv.check, graph, CELL, domains=sizes, impossible="X=1, Z0=1")


def _sizes(size, variables="XYZ"):
    return dict.fromkeys(variables, size)


def _steps(count):
    return pv.identify(around(NAPKIN, count), EFFECT, "do-calculus").derivation


def _pair(count):
    return pv.counterexample(around(BOW, count), CELL, OVERLAP).certificate.to_dict()


def _derivation_command(count):
    command(
        "identify",
        around(NAPKIN, count),
        EFFECT,
        "--method",
        "do-calculus",
        "--save-derivation",
        "steps.toml",
    )()
    return command("derivation", "steps.toml")


def _replay_command(count):
    pv.prove(claims(count), output=f"proofs{count}")
    return command("replay", f"proofs{count}")


def _census_command(count):
    # It would resume from the last run's file.
    Path("census.jsonl").unlink(missing_ok=True)
    return command("census", 4, "--sample", count, "--workers", 1, "--out", "census.jsonl")


def _identify(shape, method):
    return lambda n: call(pv.identify, shape(n), EFFECT, method)


def _napkin_in(count):
    return around(NAPKIN, count)


WORKLOADS = {
    "graph text": Workload(lambda n: call(pv.Graph.parse, _napkin_in(n)), "nodes", 3000),
    "graph file": Workload(
        lambda n: call(pv.Graph.read, saved("g.dot", f"digraph {{ {chain(n)} }}")), "nodes", 3000
    ),
    "formula text": Workload(
        lambda n: call(lambda f: str(parse_formula(f)), nested(n)), "sums deep", 1000
    ),
    # The paper's methods condition each factor on all its predecessors.
    **{
        f"identify {m}, random graph": Workload(
            _identify(_napkin_in, m), "nodes", 100, 1 + (m != "auto")
        )
        for m in METHODS
    },
    **{
        f"identify {m}, chain": Workload(
            _identify(lambda n: chain(n) + "; X <-> Y", m), "nodes", 1000
        )
        for m in METHODS
    },
    # Each napkin has a ratio for each of its nodes, and each ratio sums over the others.
    **{
        f"identify {m}, nested napkins": Workload(_identify(napkins, m), "napkins", 3, 3)
        for m in METHODS
    },
    "identify, covariates": Workload(_identify(confounded, "auto"), "covariates", 1000),
    "identify, conditions": Workload(
        lambda n: call(pv.identify, confounded(n), f"P(Y | do(X), {names(n)})"), "conditions", 100
    ),
    "identify, treatments": Workload(
        lambda n: call(pv.identify, confounded(n) + "; X <-> Z0", f"P(Y | do({names(n)}))"),
        "treatments",
        100,
    ),
    "decompose": Workload(lambda n: call(pv.decompose, _napkin_in(n)), "nodes", 30, 2),
    "derivation": Workload(lambda n: call(pv.derivation, _steps(n), _napkin_in(n)), "nodes", 20, 2),
    "approaches, nodes": Workload(
        lambda n: call(pv.approaches, _napkin_in(n), EFFECT), "nodes", 5, 2
    ),
    "approaches, covariates": Workload(
        lambda n: call(pv.approaches, confounded(n), EFFECT), "covariates", 3, 2
    ),
    "compare, covariates": Workload(
        lambda n: call(
            pv.compare, f"forall {names(n)}: P(X, {names(n)}) > 0", f"adj(X; {names(n)})"
        ),
        "covariates",
        3,
    ),
    "compare, values": Workload(
        lambda n: call(pv.compare, "adj(X; Z)", "P(X) > 0", domains=_sizes(n, "XZ")),
        "values",
        20,
        2,
    ),
    "compare, depth": Workload(
        lambda n: call(pv.compare, f"{nested(n)} >= 0", "adj(X; Z)"), "sums deep", 10
    ),
    "compare, nodes": Workload(
        lambda n: call(pv.compare, "adj(R; W)", "P(R) > 0", _napkin_in(n)), "nodes", 20
    ),
    "audit, covariates": Workload(
        lambda n: call(pv.audit, confounded(n), EFFECT, adjusting(n)), "covariates", 3
    ),
    "audit, a covariate left out": Workload(
        lambda n: call(pv.audit, confounded(n), EFFECT, adjusting(n - 1)), "covariates", 3
    ),
    "audit, nodes": Workload(
        lambda n: call(pv.audit, _napkin_in(n), EFFECT, "P(Y | X)"), "nodes", 20
    ),
    "audit, values": Workload(
        lambda n: call(pv.audit, "backdoor", EFFECT, "P(Y | X)", domains=_sizes(n)), "values", 5, 3
    ),
    "audit, depth": Workload(
        lambda n: call(pv.audit, "backdoor", EFFECT, nested(n)), "sums deep", 20
    ),
    "counterexample, small hedge": Workload(
        lambda n: call(pv.counterexample, around(BOW, n), CELL, OVERLAP), "nodes", 20
    ),
    "counterexample, covariates": Workload(
        lambda n: call(pv.counterexample, confounded(n), CELL, OVERLAP), "covariates", 3
    ),
    "counterexample, chain": Workload(
        lambda n: call(pv.counterexample, chain(n) + "; X <-> Z0", CELL, OVERLAP), "nodes", 50
    ),
    "counterexample, values": Workload(
        lambda n: call(pv.counterexample, "frontdoor", CELL, OVERLAP, _sizes(n)), "values", 3, 3
    ),
    "check, rows": Workload(
        lambda n: call(pv.check, pv.Graph(STUDY), CELL, study_columns(n, 0)), "rows", 10**6
    ),
    "check, CSV": Workload(
        lambda n: call(pv.check, pv.Graph(STUDY), CELL, study(n)), "rows", 200_000
    ),
    "check, float weights": Workload(_weighted, "rows", 100_000),
    "check, bins": Workload(_binned, "rows", 300_000),
    # The rows grow fifty times too, so that strata stay empty.
    "check, covariates with a pair": Workload(
        lambda n: _check(confounded(n), 40 if n < 5 else 2000), "covariates", 3, 3
    ),
    "check, rows on 30 covariates": Workload(lambda n: _check(confounded(30), n), "rows", 1000),
    "check, values": Workload(lambda n: _check("backdoor", 20_000, n, EFFECT), "values", 3, 3),
    "check, front-door values": Workload(lambda n: _check("frontdoor", 20_000, n), "values", 3, 3),
    "check, napkin values": Workload(lambda n: _check("napkin", 20_000, n), "values", 2, 4),
    "check, nodes": Workload(lambda n: _check(_napkin_in(n), 2000), "nodes", 10),
    "check, bootstrap": Workload(
        lambda n: _check("frontdoor", 2000, bootstrap=n), "resamples", 200
    ),
    "check, network": Workload(lambda n: call(pv.check, network(n), CELL), "nodes", 100),
    "check, no data": Workload(_declared, "covariates", 3),
    "prove": Workload(lambda n: call(pv.prove, claims(n)), "claims", 10),
    "replay": Workload(lambda n: call(pv.replay, _pair(n)), "nodes", 20),
    "census": Workload(lambda n: call(pv.census, 4, sample=n, workers=1), "graphs", 2),
    "command identify": Workload(
        lambda n: command("identify", _napkin_in(n), EFFECT), "nodes", 300
    ),
    "command identify, LaTeX": Workload(
        lambda n: command("identify", napkins(n), EFFECT, "--latex"), "napkins", 3, 3
    ),
    "command decompose": Workload(lambda n: command("decompose", _napkin_in(n)), "nodes", 30, 2),
    "command derivation": Workload(_derivation_command, "nodes", 20, 2),
    "command approaches": Workload(
        lambda n: command("approaches", confounded(n), EFFECT), "covariates", 2, 2
    ),
    "command compare": Workload(
        lambda n: command(
            "compare", "adj(R; W)", "P(R) > 0", "--graph", _napkin_in(n), "--report", "r.html"
        ),
        "nodes",
        20,
    ),
    "command audit": Workload(
        lambda n: command("audit", _napkin_in(n), EFFECT, "P(Y | X)"), "nodes", 20
    ),
    "command counterexample": Workload(
        lambda n: command(
            "counterexample", around(BOW, n), CELL, "--given", OVERLAP, "--report", "r.html"
        ),
        "nodes",
        20,
    ),
    "command check": Workload(
        lambda n: command(
            "check",
            pv.Graph(STUDY),
            EFFECT,
            "--data",
            study(n),
            "--report",
            "r.html",
            "--flags",
            "f.csv",
        ),
        "rows",
        20_000,
    ),
    "command prove": Workload(
        lambda n: command("prove", saved("c.toml", claims(n)), "-o", "out"), "claims", 10
    ),
    "command replay": Workload(_replay_command, "claims", 10),
    "command census": Workload(_census_command, "graphs", 2),
}
