"""Imports point one way, and only one package talks to a solver."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "posverify"
LAYERS = [
    "cli",
    "strategies",
    "report",
    "tasks",
    "survey",
    "claims",
    "estimate",
    "bounds",
    "decide",
    "witness",
    "data",
    "derive",
    "smt",
    "models",
    "language",
    "graphs",
    "kernel",
]
SOLVERS = {"z3", "cvc5", "pysat"}


def imports_of(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")


def test_every_package_has_a_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} <= set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    used = {parts[1] for parts in imports_of(layer) if parts[0] == "posverify" and parts[1:]}
    assert not used.intersection(LAYERS[: LAYERS.index(layer)])


def test_only_smt_imports_a_solver():
    users = {layer for layer in LAYERS for parts in imports_of(layer) if parts[0] in SOLVERS}
    assert users == {"smt"}
