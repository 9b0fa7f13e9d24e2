"""Hypothesis strategies for causal code, and two ready-made checks that use them."""

from posverify.strategies.checks import (
    CheckFailed,
    assert_estimate,
    assert_formula,
    check_estimates,
    check_formulas,
)
from posverify.strategies.diagrams import graphs, queries
from posverify.strategies.expressions import conditions, formulas
from posverify.strategies.judging import counts
from posverify.strategies.worlds import models

__all__ = [
    "CheckFailed",
    "assert_estimate",
    "assert_formula",
    "check_estimates",
    "check_formulas",
    "conditions",
    "counts",
    "formulas",
    "graphs",
    "models",
    "queries",
]
