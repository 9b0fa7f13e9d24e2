"""What the census records about one question."""

from functools import cache
from itertools import combinations
from typing import Any

from posverify.deadline import Deadline, OutOfTime
from posverify.derive.methods import APPROACHES, Solution, finished, solve
from posverify.derive.q_decomposition import c_factors
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.smt.answers import Witness
from posverify.smt.implication import relate
from posverify.survey.gaps import smallest_gap
from posverify.survey.listing import topological_orders

Order = tuple[str, ...]


def study(
    graph: str, query: str, subject: str, cells: int, timeout: float | None
) -> dict[str, Any]:
    """The record of one question. The parts that ran out of time are listed under `unknown`."""
    deadline, diagram, asked = Deadline(timeout), Graph.parse(graph), Query.parse(query)
    by_order = conditions_by_order(diagram, asked, subject)
    record: dict[str, Any] = {"identifiable": bool(by_order)}
    unknown = []
    try:
        record["gap"] = smallest_gap(diagram, asked, t.any_of(by_order), cells, deadline)
    except (OutOfTime, TooLarge) as error:
        unknown.append(f"gap: {error}")
    if by_order and subject == "effects":
        record |= _approaches(diagram, asked, deadline)
        if any(entry["relation"] == "unknown" for entry in record["relations"]):
            unknown.append("approaches: a relation was not decided")
    if by_order:
        record["order"] = _order(diagram, by_order, deadline)
        if record["order"]["matters"] is None:
            unknown.append("order: a relation was not decided")
    return record | {"unknown": unknown}


def conditions_by_order(graph: Graph, query: Query, subject: str) -> dict[t.Condition, Order]:
    """The paper's condition in each topological order, less repeats. Empty if there is a hedge.

    For an effect it is IDENTIFY+'s. For a c-factor it is that one of Theorem 5.1's cases holds, at
    some values of the variables that the c-factor does not depend on.
    """
    found: dict[t.Condition, Order] = {}
    for order in topological_orders(graph.order, graph.directed):
        if subject == "c-factors":
            own = next(f for f in c_factors(graph, order) if query.outcomes[0] in f.district)
            found.setdefault(finished(own.cases()["either"], query), order)
        elif isinstance(solution := solve(graph, query, "identify+", order), Solution):
            found.setdefault(solution.condition, order)
    return found


def _approaches(graph: Graph, query: Query, deadline: Deadline) -> dict[str, Any]:
    solutions = {name: solve(graph, query, name) for name in APPROACHES}
    conditions = {name: s.condition for name, s in solutions.items() if isinstance(s, Solution)}

    @cache
    def related(first: t.Condition, second: t.Condition) -> dict[str, Any]:
        found = relate(first, second, graph, {}, _share(deadline, 3))
        return {"relation": found.name, "scope": found.scope}

    return {
        "conditions": {name: str(condition) for name, condition in conditions.items()},
        "relations": [
            {"first": a, "second": b, **related(conditions[a], conditions[b])}
            for a, b in combinations(APPROACHES, 2)
        ],
    }


def _order(graph: Graph, by_order: dict[t.Condition, Order], deadline: Deadline) -> dict[str, Any]:
    """Whether two orders give conditions that differ on some distribution of the graph."""
    first, *others = by_order
    result: dict[str, Any] = {"matters": False, "scope": "all domains"}
    for place, other in enumerate(others):
        found = relate(first, other, graph, {}, _share(deadline, len(others) - place))
        if any(isinstance(answer, Witness) for answer in found.answers):
            return {"matters": True, "orders": [list(by_order[first]), list(by_order[other])]}
        if found.name == "unknown":
            result = {"matters": None}
        elif not found.complete and result["matters"] is False:
            result["scope"] = "some sizes"
    return result


def _share(deadline: Deadline, parts: int) -> Deadline:
    """One hard comparison must not use up the time of the rest."""
    return Deadline(deadline.remaining / min(parts, 3))
