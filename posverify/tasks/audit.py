"""`audit`: is a formula from anywhere right, and under which condition?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.decide.on_formula import Auditor, FormulaVerdict
from posverify.derive.methods import at_values
from posverify.errors import InputError
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import require_suitable
from posverify.language.numbers import ratio_text
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.query import Domains, Query, as_domains, as_query
from posverify.language.walk import variables_of
from posverify.models.model import Model
from posverify.smt.answers import ALL_DOMAINS, spelled_values
from posverify.tasks.counterexample import pair_by_check
from posverify.tasks.proofs import ALLOWANCE, OneClaim
from posverify.tasks.result import Status
from posverify.witness.wrong_formula import Trial

N = TypeVar("N", bound=t.Node)
_SECONDS_FOR_IMPLICATIONS = 0.5
_STATUS = {"sound": Status.HOLDS, "unsound": Status.FAILS, "unknown": Status.UNKNOWN}


@dataclass(frozen=True)
class Audit(FormulaVerdict, OneClaim):
    view = "audit"

    graph: Graph
    query: Query
    formula: t.Formula
    #: The condition under which the formula was audited, if one was given.
    assumed: t.Condition | None

    @property
    def model(self) -> Model | None:
        return self.failure.model if self.failure else None

    @property
    def domains(self) -> Domains | None:
        return self.failure.model.domains if self.failure else None

    @property
    def values(self) -> dict[str, str] | None:
        """Where the formula fails: the query's cell, and any extra variables."""
        return spelled_values(self.failure.values) if self.failure else None

    @property
    def status(self) -> Status:
        return _STATUS[self.verdict]

    @cached_property
    def checked(self) -> bool:
        """Whether the kernel accepted the verdict, and what it leaves to a solver was proved."""
        proof, implications = self._put_to_kernel(ALLOWANCE)
        stored = self._stored(implications, _SECONDS_FOR_IMPLICATIONS)
        return proof["effects"][0]["checked"] and all(stored.values())

    def _entry(self) -> dict[str, Any]:
        # The proof of `unsound` is the model alone.
        proved = self.condition_scope == ALL_DOMAINS and not self.failure
        return {
            "verdict": self.verdict,
            "formula": str(self.formula),
            "assumed": self.assumed and str(self.assumed),
            "condition": str(self.condition) if proved else None,
            "model": self.model and self.model.to_dict(),
            "domains": self.domains and {name: list(v) for name, v in self.domains.items()},
            "values": self.values,
            "evidence": {"dominating": list(map(str, self.dominating))},
        }

    def to_dict(self) -> dict[str, Any]:
        failure = self.failure
        found, effect = (failure.formula, failure.effect) if failure else (None, None)
        return self._entry() | {
            "evidence": self.evidence,
            "scope": self.scope,
            "vacuous": bool(self.vacuous),
            "checked": self.checked,
            "condition": self.condition and str(self.condition),
            "condition_scope": self.condition_scope,
            "formula_value": None if found is None else ratio_text(found),
            "effect": None if effect is None else ratio_text(effect),
            "query": str(self.query),
        }


def audit(
    graph: object,
    query: object,
    formula: str | t.Formula,
    condition: str | t.Condition | None = None,
    domains: Mapping[str, object] | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Audit:
    """Prove or refute that a formula from anywhere gives a causal effect, zeros and all.

    A formula that is right when every cell is positive can be silently wrong when a stratum is
    empty, and a condition can make right a formula that is wrong in general.

    Args:
        graph: A `Graph`, its text, a built-in name or the `Path` of a file.
        query: The effect, such as "P(Y | do(X))", or a counterfactual query as for `identify`.
        formula: A function of the observations. It must be the effect wherever it is defined.
        condition: Only the models that meet it count. On those the formula must also be defined,
            at some values of its extra variables.
        domains: The values, or the number of values, of some variables. Others may have any.
        timeout: Seconds, after which the verdict is `unknown`.

    Returns:
        The `verdict`: `sound` within its `scope`, `unsound` with a `model`, or `unknown`. For a
        formula that is right on positive models, also a `condition` that makes it safe.

    >>> weighting = "Sum[Z](P(Y, X, Z) * (1 / P(X | Z)))"
    >>> result = audit("backdoor", "P(Y | do(X))", weighting)
    >>> print(result.verdict, "unless", result.condition)
    unsound unless adj(X; Z)
    >>> audit("backdoor", "P(Y | do(X))", weighting, "adj(X; Z)").verdict
    'sound'
    """
    deadline = Deadline(timeout)
    diagram, stated = as_graph(graph), as_domains(domains)
    asked = as_query(query, diagram, counterfactual=True)
    audited = _observational(parse_formula(formula), "the formula", diagram, asked)
    assumed = None
    if condition is not None:
        assumed = _observational(parse_condition(condition), "the condition", diagram, asked)
        assumed = t.for_all(sorted(assumed.free.difference(asked.terms)), assumed)
    diagram.require(stated, "domains")
    require_suitable(asked, [audited, assumed or t.TRUE], stated)
    trial = Trial(diagram, asked, audited, assumed, stated, deadline)
    auditor = Auditor(trial, stated, deadline, pair_by_check)
    return Audit(diagram, asked, audited, assumed, timeout=timeout, **vars(auditor.judge()))


def _observational(node: N, place: str, graph: Graph, query: Query) -> N:
    graph.require(variables_of(node), place)
    for part in t.postorder(node):
        if isinstance(part, t.Prob) and part.do:
            raise InputError(f"{place} holds {part}, which is not a function of the observations")
    return at_values(node, query)
