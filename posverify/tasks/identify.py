"""`identify`: a formula for a causal effect, and the positivity condition that it needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from posverify.derive.methods import Solution, solve
from posverify.derive.plan import Hedge
from posverify.errors import InputError
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language.printing import to_latex
from posverify.language.query import Query, as_query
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

    @property
    def identifiable(self) -> bool:
        """Whether the effect is identifiable under strict positivity."""
        return self.solution is not None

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
        return Status.HOLDS if self.solution else Status.FAILS

    def to_latex(self) -> str:
        """Two lines of mathematics: the effect with its formula, and the condition."""
        if not self.solution:
            raise InputError(f"{self.query} is not identifiable, so it has no formula")
        effect, formula = to_latex(self.query.formula), to_latex(self.solution.formula)
        return f"{effect} = {formula}\n{to_latex(self.solution.condition)}"

    def _entry(self) -> dict[str, Any]:
        return {
            "verdict": "identified" if self.solution else "not identifiable",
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
            "route": self.route,
            "adjustment": None if self.adjustment is None else list(self.adjustment),
            "notes": list(self.notes),
        }
        if found and found.derivation:
            data["derivation"] = found.derivation.to_dict()
            data["steps"] = [step.to_dict() for step in found.steps]
        if found and found.factors:
            data["factors"] = [
                {"district": list(factor.nodes), "anchors": list(map(list, factor.anchors))}
                for factor in found.factors
            ]
        return data


def identify(
    graph: object, query: object = None, method: str = "auto", order: Sequence[str] | None = None
) -> Identification:
    """Find a formula for the query, and a condition on P(V) under which it is the effect.

    `method` is `auto`, for a short formula, or one of the paper's approaches: `identify+`,
    `post-hoc`, `do-calculus` or `q-decomposition`. `order` is a topological order for Theorem 5.1.
    With no query, the graph's marked exposure and outcome are used.

    Where the condition holds, the formula is defined at some values of its extra variables, and is
    right wherever it is defined.
    """
    causal = as_graph(graph)
    asked = as_query(query, causal)
    found = solve(causal, asked, method, order)
    if isinstance(found, Hedge):
        return Identification(causal, asked, method, None, found)
    return Identification(causal, asked, method, found, None)
