"""`derivation`: check a do-calculus derivation, and find the condition that it needs."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from posverify import limits
from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.derive.derivation import CheckedStep, Derivation, check_steps
from posverify.derive.methods import derived
from posverify.errors import InputError
from posverify.files import read_text
from posverify.graphs.convert import as_graph
from posverify.language.query import Query
from posverify.language.terms import Condition, Formula
from posverify.tasks.result import Result, Status


@dataclass(frozen=True)
class DerivationResult(Result):
    view = "derivation"

    query: Query
    #: The steps that follow, up to the first that does not.
    steps: tuple[CheckedStep, ...]
    #: Why the derivation is invalid, or `None`.
    reason: str | None
    formula: Formula | None = None
    condition: Condition | None = None
    #: Whether the time limit stopped the check. `reason` then says so, and `valid` is `None`.
    timed_out: bool = False

    @property
    def valid(self) -> bool | None:
        return None if self.timed_out else self.reason is None

    @property
    def status(self) -> Status:
        return {True: Status.HOLDS, False: Status.FAILS, None: Status.UNKNOWN}[self.valid]

    def to_dict(self) -> dict[str, Any]:
        return {
            "query": str(self.query),
            "valid": self.valid,
            "reason": self.reason,
            "formula": self.formula and str(self.formula),
            "condition": self.condition and str(self.condition),
            "steps": [step.to_dict() for step in self.steps],
        }


def derivation(
    source: object, graph: object = None, *, timeout: float | None = DEFAULT_TIMEOUT
) -> DerivationResult:
    """Check a do-calculus derivation, and find the positivity condition that its steps need.

    Each rule holds only where some event is possible (Lemma 4.1), and a derivation needs all its
    steps' conditions (Prop. 4.2). They are carried down to a condition on P(V).

    Args:
        source: A `Derivation`, its dict, TOML text or the `Path` of a TOML file.
        graph: Needed unless the source names a graph, whose place it takes.
        timeout: Seconds, after which the derivation is neither valid nor invalid.

    Returns:
        `valid`, and either the `formula` with its `condition`, or the `reason`.

    >>> steps = {"query": "P(Y | do(X))", "steps": [{"replace": "P(Y | do(X))", "by": "P(Y | X)"}]}
    >>> print(derivation(steps, "X -> Y").condition)
    P(X) > 0
    >>> derivation(steps, "backdoor").reason
    'step 1: rule 2 does not apply: Y <- Z -> X is open'
    """
    deadline, place = Deadline(timeout), "the derivation"
    if isinstance(source, os.PathLike):
        place, source = str(source), read_text(Path(source), limits.DERIVATION_BYTES)
    if isinstance(source, str):
        try:
            source = tomllib.loads(source)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place} is not valid TOML: {error}") from None
    steps = source if isinstance(source, Derivation) else Derivation.from_dict(source, place)
    if graph is None and isinstance(source, Mapping):
        graph = source.get("graph")
    if graph is None:
        raise InputError(f"{place} names no graph, so give one")
    diagram = as_graph(graph)
    try:
        checked, fault = check_steps(diagram, steps, deadline)
        if fault:
            return DerivationResult(steps.query, checked, fault)
        found = derived(diagram, steps, checked, deadline)
    except OutOfTime as error:
        return DerivationResult(steps.query, (), str(error), timed_out=True)
    return DerivationResult(steps.query, checked, None, found.formula, found.condition)
