"""The evidence that the kernel needs for an effect, from the route that gave it."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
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
from posverify.language.walk import fold, substitute, terms_of
from posverify.models.definitions import WAYS

if TYPE_CHECKING:
    from posverify.derive.counterfactual import Weighted

Evidence = list[dict[str, Any]]
#: For an effect's value or bounds, and for the chance of its conditioning event.
Both = tuple[Evidence, Evidence]
#: An entry and its evidence both state the formula.
text_of = lru_cache(maxsize=1)(str)


def _terms(formula: t.Formula | None, held: Iterable[str] = ()) -> dict[str, Any]:
    return {"rule": "defined terms", "formula": formula and str(formula), "held": list(held)}


CONSISTENCY = _terms(None)


def defined_terms(query: Query, formula: t.Formula, cell: Query) -> dict[str, Any]:
    """The rule for bounds. The formula is for `query`, whose outcomes stay free."""
    fixed = {name: v for name, v in cell.values.items() if name not in query.outcomes}
    return _terms(at_cell(formula, fixed), [name for name in cell.covariates if name in fixed])


def _by_formula(formula: t.Formula) -> dict[str, Any]:
    return {"rule": "formula", "formula": text_of(formula)}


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
    """The ways to try, the cheapest first. `is_complete` may promise that one of them works."""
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
        if identified and route:  # Mostly the rest adds nothing, and the condition was seen.
            yield [*found], [CONSISTENCY] * bool(cell.given)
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
    if effect.route in ("bounds", "term by term"):
        return False
    if type(effect.cell) is not Query:
        from posverify.language.split import is_narrowed

        # The kernel does not cancel a district that has no formula, and reads each rule whole.
        weighted = getattr(effect.source, "weighted", None)
        return weighted is not None and not weighted.scaled and not is_narrowed(effect.cell)
    if effect.verdict == "undefined":
        return bool(effect.given_source or effect.evidence)
    known = isinstance(effect.source, Adjustment | Termwise | Consistency | Derived)
    return known or bool(effect.evidence)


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

    cell, route = effect.cell, effect.source
    moved = graph.descendants(cell.treatments).difference(cell.treatments)
    unmoved = _terms(None, [name for name in cell.covariates if name not in moved])

    def chances_of_given() -> Iterator[Evidence]:
        yield [CONSISTENCY] * bool(cell.given)
        if not cell.given:
            return
        for way in weighted_formulas(graph, arm_of(query_of(cell.given, cell.do)))[0]:
            yield [CONSISTENCY, _weighted(way, cell)]
        # The conditions may leave every treatment as it was.
        if all(type(term) is t.Fixed for term in cell.given):
            yield [_by_formula(t.Prob(cell.given)) | {"way": WAYS[0]}]

    for given in chances_of_given():
        if effect.verdict == "undefined":
            yield [], given
            continue
        if isinstance(route, WeightedRoute) and route.name != "consistency":
            own = _weighted(route.weighted, cell, route.extra.values())
            yield [own] + [CONSISTENCY] * (route.name != "adjustment"), given
            if unmoved["held"]:  # A sample's estimate may have been cut back to these bounds.
                yield [own, unmoved], given
        yield [CONSISTENCY], given
        if unmoved["held"]:
            yield [unmoved], given
        if effect.formula and effect.verdict == "identified":
            yield from (([_by_formula(effect.formula) | {"way": way}], given) for way in WAYS)
        for way in weighted_formulas(graph, arm_of(cell))[0]:
            yield [_weighted(way, cell)], given


def _weighted(weighted: "Weighted", cell: Query, extra: Iterable[t.Fixed] = ()) -> dict[str, Any]:
    """The formula without the rules' weights, which the kernel multiplies in by itself.

    It calls a natural value `X`, and the value that a rule gives `X'`.
    """
    compiled = weighted.compiled
    origin, kept = compiled.origin, {*compiled.joint.variables}
    summed = [t.Symbol(node) for node in weighted.summed if node not in kept]
    formula = t.sum_over(summed, t.product(weighted.factors))
    # The search takes a random assignment with one possible value for that value. The kernel sums.
    drawn = {term.name for term in cell.do if type(term) is not t.Fixed}
    fixed = {*weighted.held, *(node for node in compiled.assigned if origin[node] not in drawn)}
    stated = {node: value for node, value in compiled.values.items() if node in fixed}
    spare = {name: value for name, value in extra if name not in kept}
    stated |= {symbol.name: spare[symbol.name] for symbol in formula.free if symbol.name in spare}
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

    def renamed(node: t.Node, parts: list[Any]) -> Any:
        if isinstance(node, t.Prob):
            return t.Prob([new[term] for term in node.event], [new[term] for term in node.given])
        if isinstance(node, t.Sum):
            return t.Sum([new[symbol] for symbol in node.symbols], *parts)
        return node.with_children(parts)

    return _terms(fold(formula, renamed), [origin[node] for node in weighted.held])
