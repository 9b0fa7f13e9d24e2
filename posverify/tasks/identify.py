"""`identify`: a formula for a causal effect, and the positivity condition that it needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.derive.methods import Solution, solve
from posverify.derive.plan import Hedge
from posverify.errors import InputError
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language.printing import to_latex
from posverify.language.query import Query, as_query
from posverify.language.regimes import Range, Rule
from posverify.language.terms import Condition, Formula, Symbol
from posverify.tasks.proofs import OneClaim
from posverify.tasks.result import Status

if TYPE_CHECKING:
    from posverify.derive.derivation import Derivation


@dataclass(frozen=True)
class Identification(OneClaim):
    """A formula and its condition, or else the hedge that rules out every formula."""

    view = "identify"

    graph: Graph
    query: Query
    method: str
    solution: Solution | None
    hedge: Hedge | None
    #: Why a counterfactual query has no formula, or that the time ran out.
    reason: str | None = None
    finished: bool = True

    @property
    def identifiable(self) -> bool | None:
        """Whether the effect is identifiable under strict positivity. `None` if that is unknown."""
        return self.solution is not None if self.finished else None

    @property
    def formula(self) -> Formula | None:
        return self.solution.formula if self.solution else None

    @property
    def condition(self) -> Condition | None:
        return self.solution.condition if self.solution else None

    @property
    def route(self) -> str | None:
        return self.solution.route if self.solution else None

    @property
    def adjustment(self) -> tuple[str, ...] | None:
        """The adjusted variables, if the formula is an adjustment."""
        return self.solution.through if self.solution and self.route == "adjustment" else None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.solution.notes) if self.solution else ()

    @property
    def derivation(self) -> Derivation | None:
        """The steps, for the method `do-calculus`. They hold for every value of the variables."""
        return self.solution.derivation if self.solution else None

    @property
    def extra(self) -> tuple[Symbol, ...]:
        """The formula's free variables besides the query's. Any values that define it will do."""
        free = self.solution.formula.free if self.solution else frozenset()
        return tuple(sorted(free.difference(self.query.terms)))

    @property
    def status(self) -> Status:
        return Status.HOLDS if self.solution else Status.FAILS if self.finished else Status.UNKNOWN

    def to_latex(self) -> str:
        """Two lines of mathematics: the effect with its formula, and the condition."""
        if not self.solution:
            raise InputError(
                f"{self.query} has no formula: {self.reason or 'it is not identifiable'}"
            )
        effect, formula = to_latex(self.query.formula), to_latex(self.solution.formula)
        return f"{effect} = {formula}\n{to_latex(self.solution.condition)}"

    def _entry(self) -> dict[str, Any]:
        verdict = "identified" if self.solution else "not identifiable"
        return {
            "verdict": verdict if self.finished else "unknown",
            "formula": self.formula and str(self.formula),
            "condition": self.condition and str(self.condition),
            "hedge": self.hedge and self.hedge.to_dict(),
        }

    def to_dict(self) -> dict[str, Any]:
        found = self.solution
        data: dict[str, Any] = {
            "query": str(self.query),
            "method": self.method,
            "identifiable": self.identifiable,
            "checked": self.checked,
            "formula": found and str(found.formula),
            "condition": found and str(found.condition),
            "hedge": self.hedge and self.hedge.to_dict(),
            "reason": self.reason,
            "route": self.route,
            "adjustment": None if self.adjustment is None else list(self.adjustment),
            "notes": list(self.notes),
        }
        if found and found.derivation:
            data["derivation"] = found.derivation.to_dict()
            data["steps"] = [step.to_dict() for step in found.steps]
        if found and found.factors:
            data["factors"] = [factor.to_dict() for factor in found.factors]
        return data


def identify(
    graph: object,
    query: object = None,
    method: str = "auto",
    order: Sequence[str] | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Identification:
    """Find a formula for a causal effect, and the positivity condition that the formula needs.

    The textbook ID algorithm assumes that every cell of P(V) is positive. The condition says which
    zeros this formula tolerates: where it holds, the formula is defined at some values of its extra
    variables, and is right wherever it is defined. An effect with no formula gets a hedge, or for a
    counterfactual query a `reason`.

    Args:
        graph: A `Graph`, its text, a file or a built-in name.
        query: An effect such as `P(Y | do(X))`, or a counterfactual query: the effect on the
            treated, a rule, a random assignment, a natural effect or a range. By default, the
            graph's marked exposure and outcome.
        method: `auto`, for a short formula, or for an ordinary effect one of the paper's
            approaches: `identify+`, `post-hoc`, `do-calculus` or `q-decomposition`.
        order: A topological order for Theorem 5.1.
        timeout: Seconds after which the answer is unknown, or `None` for no limit.

    >>> print(identify("backdoor", "P(Y | do(X))").condition)
    adj(X; Z)
    >>> print(identify("backdoor", "P(Y | do(X := 1 if Z == 0 else X))").condition)
    P(Z=0) = 0 or P(X=1, Z=0) > 0
    """
    deadline, causal = Deadline(timeout), as_graph(graph)
    asked = as_query(query, causal, counterfactual=True)
    result = partial(Identification, causal, asked, method, timeout=timeout)
    try:
        found = solve(causal, asked, method, order, deadline)
    except OutOfTime as error:
        return result(None, None, str(error), finished=False)
    if isinstance(found, Solution):
        return result(found, None)
    if isinstance(found, Hedge):
        return result(None, found)
    if rule := _constrained_rule(asked):
        reason = (
            f"no formula was found, but the query's other terms may leave {rule} as it was. Write "
            "the rule as it acts on those who meet them, or use `check` with domains"
        )
        return result(None, None, reason, finished=False)
    return result(None, found.hedge, found.reason)


def _constrained_rule(query: Query) -> str | None:
    """A treatment that the query's own terms may leave as it was, so an obstacle proves nothing."""
    ranged = {term.name for term in query.given + query.outcome if isinstance(term, Range)}
    asked = {*query.covariates, *query.outcomes}
    term: Any
    for term in query.do:
        reads = set(term.expression.names) if isinstance(term, Rule) else set()
        idle = term.name in reads and reads & (asked | {*query.treatments} - {term.name})
        if term.name in ranged or (reads and (term.name in asked or reads & ranged or idle)):
            return str(term.name)
    return None
