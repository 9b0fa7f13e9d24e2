"""The evidence that the kernel needs for an effect, from the route that gave it."""

from typing import Any

from posverify.decide.adjusting import Adjustment
from posverify.decide.cell_by_cell import Derived
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm, Consistency, Route, Termwise, at_cell
from posverify.derive.adjustment import adjustment_formula
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query

Evidence = list[dict[str, Any]]


def defined_terms(query: Query, formula: t.Formula | None, cell: Query) -> dict[str, Any]:
    """The rule for bounds. The formula is for `query`, whose outcomes stay free."""
    fixed = {name: v for name, v in cell.values.items() if name not in query.outcomes}
    text = formula and str(at_cell(formula, fixed))
    own = query.at(fixed).to_dict()
    return {"rule": "defined terms", "do": own["do"], "given": own["given"], "formula": text}


def consistency(graph: Graph, cell: Query) -> dict[str, Any]:
    lean = without_idle_treatments(graph, without_values(cell))
    return defined_terms(Query(lean.outcome + lean.given, lean.do), None, cell)


def _range_by(route: Route | None, cell: Query, graph: Graph) -> Evidence:
    match route:
        case Derived():
            return [{"rule": "cell by cell", **route.derivation()}]
        case Adjustment(query=query, adjust=adjust):
            return [defined_terms(query, adjustment_formula(query, adjust), cell)]
        case Termwise(query=query, joint=joint):
            return [defined_terms(Query(query.outcome + query.given, query.do), joint, cell)]
        case Consistency():
            return [consistency(graph, cell)]
    return []


def evidence_for(effect: Effect, graph: Graph, with_bounds: bool) -> tuple[Evidence, Evidence]:
    """For the effect's value or bounds, and for the chance of its conditioning event."""
    cell, route = effect.cell, effect.source
    found, given = effect.evidence() if effect.evidence else ([], [])
    if effect.formula and not isinstance(route, Derived | Consistency):
        found += [{"rule": "formula"}] if with_bounds or effect.verdict == "identified" else []
    if isinstance(route, ClosedForm | Consistency) or (with_bounds and effect.estimate is None):
        found += _range_by(route, cell, graph)
    if route and not isinstance(route, Adjustment | Consistency):
        found.append(consistency(graph, cell))
    if (source := effect.given_source) and effect.verdict in ("identified", "undefined"):
        event = Query(cell.given, cell.do)
        formula = str(source.formula(event))
        given = [{"formula": formula} | item for item in _range_by(source, event, graph)]
        given += [{"rule": "formula", "formula": formula}] * isinstance(source, Termwise)
    return found, given


def is_complete(effect: Effect) -> bool:
    """Whether the kernel has a rule for the route, so that a refusal would show a fault."""
    if effect.verdict == "undefined":
        return bool(effect.given_source or effect.evidence)
    known = isinstance(effect.source, Adjustment | Termwise | Consistency | Derived)
    return (known or bool(effect.evidence)) and effect.route != "bounds"
