"""Input past each limit of docs/limits.md. Each entry returns the call that must refuse it."""

import gzip
from pathlib import Path

import numpy as np
from workloads import CELL, EFFECT, call, chain, coins, confounded, napkins, nested, saved

import posverify as pv


def _hollow(name, size):
    """A file of this size that takes no room on the disk."""
    with (path := Path(name)).open("wb") as file:
        file.truncate(size)
    return path


def _packed():
    (path := Path("graph.gz")).write_bytes(gzip.compress(b" " * 2**20) * 5000)
    return call(pv.Graph.read, path)


def _group(letter, count):
    return "{" + " ".join(f"{letter}{n}" for n in range(count)) + "}"


def _weights():
    weights = [f"1/{n}" for n in range(1, 100_001)]
    return call(pv.check, "backdoor", CELL, coins("backdoor", 100_000) | {"w": weights}, "w")


def _names():
    lines = "".join(f'c{n} = "not $c{n + 1}"\n' for n in range(5000))
    claim = '[[claims]]\nname = "c"\nfirst = "$c0"\nsecond = "true"\nexpect = "equivalent"'
    return call(pv.prove, f'format = 1\n[conditions]\n{lines}c5000 = "true"\n{claim}')


def _column(cells):
    return call(pv.check, "backdoor", CELL, coins("backdoor", len(cells)) | {"Z": cells})


def _equation(text, count):
    return call(pv.Model.from_equations, text, {f"U{n}": "1/2" for n in range(count)})


EXCESSES = {
    "graph file": lambda: call(pv.Graph.read, _hollow("graph.txt", 2**33)),
    "graph file, gzipped": _packed,
    "nodes": lambda: call(pv.Graph.parse, chain(1_000_000)),
    "edges": lambda: call(pv.Graph.parse, f"{_group('A', 40_000)} -> {_group('B', 40_000)}"),
    "edges through a latent": lambda: call(
        pv.Graph.parse, f"U [latent]; U -> {_group('A', 50_000)}"
    ),
    "edges into a latent": lambda: call(
        pv.Graph.parse, f"U [latent]; {_group('A', 40_000)} -> U -> {_group('B', 40_000)}"
    ),
    "edges from a chain of latents": lambda: call(
        pv.Graph,
        [(f"U{n}", end) for n in range(40_000) for end in (f"U{n + 1}", f"A{n}")],
        latent=[f"U{n}" for n in range(40_001)],
    ),
    "braces": lambda: call(pv.Graph.parse, "dag {" + "{" * 10**6 + "A" + "}" * 10**6 + "}"),
    "formula length": lambda: call(pv.audit, "backdoor", EFFECT, "P(X) * " * 10**7 + "1"),
    "formula nesting": lambda: call(pv.audit, "backdoor", EFFECT, nested(200_000)),
    "solver nesting": lambda: call(pv.compare, f"{nested(10_000)} >= 0", "adj(X; Z)"),
    "digits": lambda: call(pv.compare, "P(X) > 0." + "1" * 10**6, "true"),
    "exponent": lambda: call(pv.compare, "P(X) > 1e-999999999", "true"),
    "domain size": lambda: call(pv.counterexample, "bow", CELL, domains={"X": 10**12}),
    "domain as a range": lambda: call(pv.counterexample, "bow", CELL, domains={"X": range(10**12)}),
    "domain of a column": lambda: call(
        pv.check, "bow", CELL, coins("bow", 99), domains={"X": range(10**12)}
    ),
    "mentions": lambda: call(pv.identify, napkins(10_000), EFFECT),
    "decompose": lambda: call(pv.decompose, chain(50_000)),
    "cells of a query": lambda: call(
        pv.check, "backdoor", EFFECT, coins("backdoor", 99), domains={"X": 5000, "Y": 5000}
    ),
    "cells with no data": lambda: call(
        pv.check,
        confounded(60),
        CELL,
        domains=dict.fromkeys(coins(confounded(60), 1), 2),
        impossible=", ".join(f"Z{n}=1" for n in range(60)),
    ),
    "cut points": lambda: call(
        pv.check, "backdoor", CELL, coins("backdoor", 99), bins={"Z": range(10**9)}
    ),
    "line of a CSV": lambda: call(
        pv.check, "backdoor", CELL, saved("t.csv", "X,Y,Z\n" + "1" * 10**8)
    ),
    "numbers in a column": lambda: _column(np.random.default_rng(0).random(10**6)),
    "words in a column": lambda: _column([f"w{n}" for n in range(10**6)]),
    "denominators": _weights,
    "claim file": lambda: call(pv.prove, _hollow("claims.toml", 2**33)),
    "names in a claim file": _names,
    "derivation file": lambda: call(pv.derivation, _hollow("steps.toml", 2**33)),
    "certificate": lambda: call(pv.replay, _hollow("pair.json", 2**33)),
    "inputs of an equation": lambda: _equation(
        "X = " + " or ".join(f"U{n}" for n in range(60)), 60
    ),
    "length of an equation": lambda: _equation("X = U0" + " or U0" * 10**6, 1),
    "census nodes": lambda: call(pv.census, 7),
    "census sample": lambda: call(pv.census, 6, sample=10**9),
    "census supports": lambda: call(pv.census, 5, sample=1, cells=30),
}
