"""The adjustment set or the formula that the user tells `check` to estimate with."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from posverify.deadline import Deadline
from posverify.decide.adjusting import Adjustment
from posverify.decide.routes import ClosedForm, Route, with_extras_set
from posverify.derive.adjustment import why_not_adjustment
from posverify.derive.reduce import without_values
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.parser import parse_formula
from posverify.language.query import Query
from posverify.language.walk import variables_of
from posverify.models.table import Table
from posverify.tasks.check_inputs import node_named


@dataclass(frozen=True)
class Named:
    """The adjustment set or the formula that the user named, shown to be right for the graph."""

    adjust: tuple[str, ...] | None = None
    formula: t.Formula | None = None
    condition: t.Condition = t.TRUE

    @classmethod
    def of(
        cls, graph: Graph, query: Query, adjust: object, formula: object, timeout: float | None
    ) -> Named:
        if adjust is not None and formula is not None:
            raise InputError("name an adjustment set or a formula, not both")
        if adjust is not None:
            return cls(adjust=_valid_set(graph, query, adjust))
        if formula is None:
            return cls()
        from posverify.tasks.audit import audit

        parsed = parse_formula(formula)
        found = audit(graph, query, parsed, timeout=timeout)
        if found.condition is None and found.verdict == "unsound":
            raise InputError(f"the formula was not proved but refuted. {found.evidence}")
        if found.condition is None or found.condition_scope != "all domains":
            raise InputError(
                f"the formula was not proved to be {query} in this graph, for all domains; "
                "`posverify audit` says more"
            )
        return cls(formula=parsed, condition=found.condition)

    @property
    def is_given(self) -> bool:
        return self.adjust is not None or self.formula is not None

    @property
    def variables(self) -> tuple[str, ...]:
        return variables_of(self.formula, self.condition) if self.formula else self.adjust or ()

    def routes(
        self, graph: Graph, query: Query, table: Table, deadline: Deadline
    ) -> Sequence[Route]:
        if self.adjust is not None:
            return [Adjustment(table, deadline, graph, without_values(query), self.adjust)]
        formulas = with_extras_set(self.formula, query, table) if self.formula else []
        return [
            ClosedForm(table, deadline, "named", formula, self.condition) for formula in formulas
        ]


def _valid_set(graph: Graph, query: Query, adjust: object) -> tuple[str, ...]:
    if isinstance(adjust, str):
        adjust = (
            [adjust]
            if adjust in graph.position
            else filter(None, map(str.strip, adjust.split(",")))
        )
    if not isinstance(adjust, Iterable):
        raise InputError(f"adjust must be a list of variables, not {type(adjust).__name__}")
    names = tuple(sorted({node_named(str(name), graph) for name in adjust}))
    graph.require(names, "the adjustment set")
    if fault := why_not_adjustment(graph, query, names):
        raise InputError(f"{{{listing(names)}}} is not a valid adjustment set, since {fault}")
    return names
