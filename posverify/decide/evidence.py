"""The evidence that the kernel needs for an effect, from the route that gave it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any

from posverify.decide.adjusting import Adjustment
from posverify.decide.cell_by_cell import Derived
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm, Consistency, Route, Termwise, at_cell
from posverify.derive.adjustment import adjustment_formula
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.language.walk import substitute, terms_of

if TYPE_CHECKING:
    from posverify.derive.counterfactual import Weighted

Evidence = list[dict[str, Any]]
#: For an effect's value or bounds, and for the chance of its conditioning event.
Both = tuple[Evidence, Evidence]


def _terms(formula: t.Formula | None, held: Iterable[str] = ()) -> dict[str, Any]:
    return {"rule": "defined terms", "formula": formula and str(formula), "held": list(held)}


CONSISTENCY = _terms(None)


def defined_terms(query: Query, formula: t.Formula, cell: Query) -> dict[str, Any]:
    """The rule for bounds. The formula is for `query`, whose outcomes stay free."""
    fixed = {name: v for name, v in cell.values.items() if name not in query.outcomes}
    return _terms(at_cell(formula, fixed), [name for name in cell.covariates if name in fixed])


def _by_formula(formula: t.Formula) -> dict[str, Any]:
    return {"rule": "formula", "formula": str(formula)}


def _range_by(route: Route | None, cell: Query) -> Evidence:
    match route:
        case Derived():
            return [{"rule": "cell by cell", **route.derivation()}]
        case Adjustment(query=query, adjust=adjust):
            return [defined_terms(query, adjustment_formula(query, adjust), cell)]
        case Termwise(query=query, joint=joint) if route.name != "consistency":
            return [defined_terms(Query(query.outcome + query.given, query.do), joint, cell)]
    return []


def evidence_for(effect: Effect, graph: Graph, with_bounds: bool) -> Iterator[Both]:
    """The ways to try. An ordinary effect has one, which `is_complete` may promise to work."""
    cell, route, identified = effect.cell, effect.source, effect.verdict == "identified"
    if effect.route == "bounds" or not (with_bounds or identified or effect.verdict == "undefined"):
        yield [], []
        return
    if effect.verdict == "needs a model":
        yield [CONSISTENCY], []
        return
    if type(cell) is not Query:
        yield from _counterfactual(effect, graph)
        return
    found, given = effect.evidence() if effect.evidence else ([], [])
    point = identified or effect.bounds[0] == effect.bounds[1]
    if effect.formula and point and not isinstance(route, Derived | Consistency):
        found.append(_by_formula(effect.formula))
    if isinstance(route, ClosedForm) or not identified:
        found += _range_by(route, cell)
    if route and not isinstance(route, Adjustment):
        found.append(CONSISTENCY)
    if source := effect.given_source:
        given = _range_by(source, event := Query(cell.given, cell.do)) or [CONSISTENCY]
        given += [_by_formula(source.formula(event))] * (type(source) is Termwise)
    yield found, given


def is_complete(effect: Effect) -> bool:
    """Whether the kernel has a rule for the route, so that a refusal would show a fault."""
    if type(effect.cell) is not Query:
        from posverify.decide.weighted import WeightedRoute

        # Conditions and zero chances narrow a query, and the kernel reads it as it was written.
        cell: Any = effect.cell
        narrowed = bool(cell.given or {*cell.outcomes} & {*cell.treatments})
        narrowed |= any(not p for term in cell.do for _, p in getattr(term, "chances", ()))
        plain = isinstance(route := effect.source, WeightedRoute) and not route.weighted.scaled
        identified = effect.verdict == "identified" and effect.route != "bounds"
        return plain and identified and not narrowed
    if effect.verdict == "undefined":
        return bool(effect.given_source or effect.evidence)
    known = isinstance(effect.source, Adjustment | Termwise | Consistency | Derived)
    return (known or bool(effect.evidence)) and effect.route != "bounds"


def among_treated(route: Adjustment, cell: Query, treated: Mapping[str, str]) -> dict[str, Any]:
    """The adjustment formula, with the strata weighted as among those who have these levels."""
    strata = tuple(map(t.Symbol, route.adjust))
    levels = tuple(t.Fixed(*item) for item in treated.items())
    within = t.Prob(map(t.Symbol, cell.outcomes), (*cell.do, *cell.given, *strata))
    formula = t.Sum(strata, t.product([within, t.Prob(strata, (*levels, *cell.given))]))
    return _terms(formula, [*treated, *cell.covariates])


def _counterfactual(effect: Effect, graph: Graph) -> Iterator[Both]:
    """The route's formula, and then any other. On a sample, only its own gives the estimate."""
    from posverify.decide.weighted import WeightedRoute, arm_of, weighted_formulas
    from posverify.language.counterfactual import query_of

    cell, route, givens = effect.cell, effect.source, [[CONSISTENCY] * bool(effect.cell.given)]
    if cell.given:
        event = query_of(cell.given, cell.do)
        ways = weighted_formulas(graph, arm_of(event))[0] if type(event) is not Query else []
        givens += [[CONSISTENCY, _weighted(way, {})] for way in ways]
    for given in givens:
        if isinstance(route, WeightedRoute) and route.name != "consistency":
            own = _weighted(route.weighted, {x.name: x.value for x in route.extra.values()})
            yield [own] + [CONSISTENCY] * (route.name != "adjustment"), given
        yield [CONSISTENCY], given
        if effect.formula and effect.verdict == "identified":
            yield [_by_formula(effect.formula)], given
        for way in weighted_formulas(graph, arm_of(cell))[0]:
            yield [_weighted(way, {})], given


def _weighted(weighted: "Weighted", extra: Mapping[str, str]) -> dict[str, Any]:
    """The formula without the rules' weights, which the kernel multiplies in by itself.

    It calls a natural value `X`, and the value that a rule gives `X'`.
    """
    compiled = weighted.compiled
    origin, kept = compiled.origin, {*compiled.joint.variables}
    summed = [t.Symbol(node) for node in weighted.summed if node not in kept]
    formula = t.sum_over(summed, t.product(weighted.factors))
    stated = {n: v for n, v in compiled.values.items() if n in (*compiled.assigned, *weighted.held)}
    stated |= {s.name: extra[s.name] for s in formula.free if s.name in extra.keys() - kept}
    formula = substitute(formula, {t.Symbol(n): t.Fixed(n, v) for n, v in stated.items()})
    new: dict[t.Term, Any] = {
        t.Symbol(n): t.Symbol(origin[n], int(n in compiled.assigned)) for n in kept - stated.keys()
    }
    for term in terms_of(formula):
        name = origin.get(term.name, term.name)
        if isinstance(term, t.Fixed):
            new[term] = t.Fixed(name, term.value)
        elif term not in new:
            new[term] = next(s for n in count() if (s := t.Symbol(name, n)) not in new.values())
    done: dict[t.Node, Any] = {}
    for node in t.postorder(formula):
        if isinstance(node, t.Prob):
            done[node] = t.Prob(
                *([new[term] for term in part] for part in (node.event, node.given))
            )
        elif isinstance(node, t.Sum):
            done[node] = t.Sum([new[symbol] for symbol in node.symbols], done[node.body])
        else:
            done[node] = node.with_children([done[child] for child in node.children])
    return _terms(done[formula], [origin[node] for node in weighted.held])
