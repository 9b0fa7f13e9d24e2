"""A formula and its condition for a counterfactual query, in the user's own variables.

The ordinary methods identify the effect in the larger graph, and the weights are multiplied in. A
formula that holds two copies of one variable in a probability is of no use, since they are never
seen to differ. Then each district is identified by itself, or is the reason that none can be.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from posverify.deadline import Deadline
from posverify.derive.adjustment import nearest_adjustment_set
from posverify.derive.auto import Short, possible, short_formula
from posverify.derive.methods import Solution
from posverify.derive.plan import Hedge
from posverify.derive.simplify import with_primes
from posverify.derive.weighted import (
    by_cases,
    in_users_terms,
    parts_of,
    weighted_sum,
    where_reached,
)
from posverify.errors import listing
from posverify.graphs.graph import Graph
from posverify.graphs.groups import connected_groups
from posverify.graphs.separation import separated
from posverify.language import terms as t
from posverify.language.counterfactual import query_of
from posverify.language.query import Query
from posverify.language.signs import either, expand
from posverify.language.split import Split, split
from posverify.language.walk import substitute, with_probabilities
from posverify.smt.simplifier import simplify


@dataclass(frozen=True)
class Obstacle:
    """Why no formula exists: a district that needs two values of one variable, or a hedge."""

    reason: str
    hedge: Hedge | None = None


@dataclass(frozen=True)
class Weighted:
    """A formula in the nodes of the larger graph: a sum of `factors` times the weights."""

    compiled: Split
    factors: Sequence[t.Formula]
    summed: tuple[str, ...]
    route: str
    through: tuple[str, ...] = ()
    #: The conditions on which the factors are conditional already.
    held: tuple[str, ...] = ()
    #: Whether the factors are right only up to a constant, which the quotient cancels.
    scaled: bool = False

    def chance(self, free: Collection[str] = ()) -> t.Formula:
        """The chance of the outcomes and the conditions, with these nodes left free."""
        compiled = self.compiled
        ranged = set(free).difference(compiled.assigned)
        weights = [weight for node, weight in compiled.weights.items() if node not in ranged]
        return weighted_sum(_symbols(dict.fromkeys([*self.summed, *free])), self.factors, weights)

    @property
    def observed_condition(self) -> t.Formula | None:
        """The chance of the conditions, if no intervention can change it."""
        compiled = self.compiled
        affected = compiled.graph.descendants(compiled.assigned)
        if self.scaled or not affected.isdisjoint(compiled.given):
            return None
        ranged = [node for node in compiled.given if node in compiled.weights]
        if not (rest := [node for node in compiled.given if node not in self.held]):
            return t.ONE
        chance = t.Prob(_symbols(rest), _symbols(self.held))
        return weighted_sum(_symbols(ranged), [chance], [compiled.weights[n] for n in ranged])

    @property
    def adjustment(self) -> tuple[str, ...] | None:
        origin = self.compiled.origin
        return tuple(origin.get(n, n) for n in self.through) if self.route == "adjustment" else None

    @property
    def formula(self) -> t.Formula:
        bottom = self.observed_condition or self.chance(self.compiled.outcome)
        return self.chance() if bottom is t.ONE else t.Quotient(self.chance(), bottom)


def solve_counterfactual(
    graph: Graph, query: Query, deadline: Deadline | None = None
) -> Solution | Obstacle:
    compiled = split(graph, query)
    found = next(formulas(compiled, deadline), None) or by_districts(compiled, deadline)
    return found if isinstance(found, Obstacle) else solution_of(found, query, deadline)


def solution_of(found: Weighted, query: Query, deadline: Deadline | None = None) -> Solution:
    """The formula in the user's variables, with its condition."""
    compiled = found.compiled
    formula = by_cases(found.formula, compiled)
    held = t.Comparison(t.Prob(_symbols(found.held)), ">") if found.held else t.TRUE
    formula, held = in_users_terms([formula, held], compiled)
    own = [term for term in query.terms if type(term) in (t.Symbol, t.Fixed)]
    needed = t.And([held, where_reached(formula)])
    condition = simplify(t.exists(sorted(formula.free.difference(own)), needed), own, deadline)
    through = tuple(compiled.origin.get(node, node) for node in found.through)
    reserved = [term for term in own if type(term) is t.Symbol]
    return Solution(with_primes(formula, reserved), condition, found.route, through)


def effect_formula(graph: Graph, query: Query) -> t.Formula | None:
    """Any query's value on every model, in ordinary effects: a weighted sum of c-factors.

    `None` if one of them is needed at two values of a variable at once.
    """
    if type(query) is Query:
        return query.formula
    compiled = split(graph, query)
    origin, factors = compiled.origin, []
    for district in compiled.graph.districts(compiled.parents):
        if _copied(compiled, scope := compiled.graph.with_parents(district)):
            return None
        outside = [node for node in scope if node not in district]
        factors.append(t.Prob(_symbols(district), do=_symbols(outside)))
    summed = tuple(node for node in origin if node not in compiled.terms)
    whole = Weighted(compiled, factors[::-1], summed, "c-factors").formula
    found: t.Formula = in_users_terms([whole], compiled)[0]
    return found


def given_is_possible(graph: Graph, query: Query, deadline: Deadline | None = None) -> t.Condition:
    """A condition on P(V) under which any query's conditioning event has a positive chance."""
    if type(query) is Query or not query.given:
        return possible(graph, query.given, query.do, deadline)
    compiled = split(graph, event := query_of(query.given, query.do))
    # Whoever follows the regime anyway shows what it leads to.
    seen = t.Prob(compiled.joint.outcome + compiled.joint.do)
    ways = [Weighted(compiled, [seen], compiled.summed, "consistency")]
    ways += islice(formulas(compiled, deadline), bool(compiled.assigned))
    chances = in_users_terms([way.formula for way in ways], compiled)
    signs = [t.exists(sorted(c.free.difference(event.terms)), expand(c, ">")) for c in chances]
    return either(signs)


def formulas(compiled: Split, deadline: Deadline | None = None) -> Iterator[Weighted]:
    """What the ordinary methods give in the larger graph, an adjustment first."""
    if compiled.twins:
        return
    if found := _stratum_by_stratum(compiled, deadline):
        yield found
    if joint := _ordinary(compiled, compiled.joint, deadline):
        route = "the g-formula" if joint.route == "c-factors" else joint.route
        formula = with_probabilities(joint.formula, partial(_in_time_order, compiled))
        yield Weighted(compiled, [formula], compiled.summed, route, joint.through)


def _in_time_order(compiled: Split, joint: t.Prob) -> t.Formula:
    """Split off what rules and conditions read, and drop what comes later and tells nothing of it.

    A sample meets such an independence only roughly. Left in, it would keep the outcome's chances
    from adding up to 1, and would make a cell that is empty by chance look impossible.
    """
    graph, factors, later = compiled.graph, [], list(joint.event)
    read = {*compiled.joint.outcomes}.difference(compiled.outcome)
    affected = graph.descendants(compiled.assigned)
    for term in sorted(joint.event, key=lambda term: graph.position[term.name]):
        given = whole = [*joint.given, *(x for x in joint.event if x not in later)]
        for spare in (x for x in joint.given if x.name in affected and term.name in read):
            rest = [x for x in given if x != spare]
            if separated(graph, [term.name], [spare.name], [x.name for x in rest]):
                given = rest
        if given != whole:
            factors.append(t.Prob([term], given))
            later.remove(term)
    earlier = [x for x in joint.event if x not in later]
    return t.product([t.Prob(later, [*earlier, *joint.given])] * bool(later) + factors[::-1])


def _symbols(nodes: Iterable[str]) -> tuple[t.Symbol, ...]:
    return tuple(map(t.Symbol, nodes))


def _stratum_by_stratum(compiled: Split, deadline: Deadline | None) -> Weighted | None:
    """If no intervention reaches what the rules read, the effect given that, averaged."""
    joint, summed = compiled.joint, compiled.summed
    treatments = {compiled.origin[node] for node in compiled.assigned}
    before = [node for node in joint.outcomes if node not in compiled.outcome]
    if not compiled.graph.descendants(compiled.assigned).isdisjoint(before):
        return None
    through = _confounders(compiled, before)
    asked = Query(_symbols(compiled.outcome), joint.do, _symbols([*before, *through]))
    if not (found := _ordinary(compiled, asked, deadline)):
        return None
    effect = found.formula
    if found.adjusted and found.through and set(found.adjusted.given) == set(asked.given):
        # One probability of all the strata reads better than a sum within a sum.
        through, effect = through + found.through, parts_of(effect)[1][0]
    held = tuple(node for node in before if node in compiled.terms)
    strata = [*through, *(node for node in before if node not in held)]
    factors = [effect, t.Prob(_symbols(strata), _symbols(held))] if strata else [effect]
    if found.adjusted:
        through_all = (node for node in strata if compiled.origin.get(node) not in treatments)
        return Weighted(compiled, factors, through + summed, found.route, (*through_all,), held)
    return Weighted(compiled, factors, through + summed, found.route, found.through, held)


def _confounders(compiled: Split, before: Sequence[str]) -> tuple[str, ...]:
    """Given its natural value, a treatment looks unconfounded. These are what make it so."""
    treatments = {compiled.origin[node] for node in compiled.assigned}
    others = [node for node in before if node not in treatments]
    if len(others) == len(before) or not treatments.isdisjoint(compiled.outcome):
        return ()
    asked = Query(_symbols(compiled.outcome), _symbols(treatments), _symbols(others))
    found = nearest_adjustment_set(compiled.base, asked) or ()
    return found if compiled.base.descendants(treatments).isdisjoint(found) else ()


def _ordinary(compiled: Split, query: Query, deadline: Deadline | None) -> Short | None:
    """The usual formula, if no probability in it needs two copies of one variable."""
    if isinstance(found := short_formula(compiled.graph, query, deadline), Hedge):
        return None
    done: dict[t.Node, Any] = {}
    for node in t.postorder(found.formula):
        if not isinstance(node, t.Prob):
            done[node] = node.with_children([done[child] for child in node.children])
            continue
        event, given = [term.name for term in node.event], [term.name for term in node.given]
        for spare in sorted(_copied(compiled, event + given), key=compiled.assigned.__contains__):
            rest = [other for other in given if other != spare]
            if spare in _copied(compiled, event + given) and spare in given:
                given = rest if separated(compiled.graph, event, [spare], rest) else given
        if _copied(compiled, event + given):
            return None
        done[node] = t.Prob(node.event, [term for term in node.given if term.name in given])
    return found._replace(formula=done[found.formula])


def _copied(compiled: Split, nodes: Sequence[str]) -> list[str]:
    """Those of the nodes that are copies of the same variable as another."""
    copies: dict[str, list[str]] = {}
    for node in nodes:
        copies.setdefault(compiled.origin.get(node, node), []).append(node)
    return [node for group in copies.values() if group[1:] for node in group]


def by_districts(compiled: Split, deadline: Deadline | None = None) -> Weighted | Obstacle:
    """The product of the c-factors that the query needs, each identified in the user's graph."""
    districts = compiled.graph.districts(compiled.parents)
    scopes = [compiled.graph.with_parents(district) for district in districts]
    held = set(compiled.terms).difference(compiled.outcome)
    read = [[symbol.name for symbol in weight.free] for weight in compiled.weights.values()]
    tied = connected_groups([compiled.outcome, *(set(nodes) - held for nodes in scopes + read)])[0]
    factors, scaled = [], False
    for number, (district, scope) in enumerate(zip(districts, scopes, strict=True), 1):
        (deadline or Deadline()).check()
        found = _c_factor(compiled, district, scope, deadline)
        if isinstance(found, Obstacle):
            if number in tied:
                return found
            # It cancels, and it is positive where its event is seen.
            found, scaled = t.Prob(_symbols(scope)), True
        factors.append(found)
    summed = tuple(node for node in compiled.origin if node not in compiled.terms)
    return Weighted(compiled, factors[::-1], summed, "c-factors", scaled=scaled)


def _c_factor(
    compiled: Split, district: tuple[str, ...], scope: tuple[str, ...], deadline: Deadline | None
) -> t.Formula | Obstacle:
    origin = compiled.origin
    members = tuple(dict.fromkeys(origin[node] for node in district))
    if copied := _copied(compiled, scope):
        return Obstacle(_two_values(compiled, district, copied))
    outside = [origin[node] for node in scope if node not in district]
    if not compiled.base.siblings[members[0]]:
        return t.Prob(_symbols(district), _symbols(node for node in scope if node not in district))
    found = short_formula(compiled.base, Query(_symbols(members), _symbols(outside)), deadline)
    if isinstance(found, Hedge):
        reason = f"it needs the distribution of {listing(members)} under intervention"
        return Obstacle(f"{reason}, which a hedge rules out", found)
    return substitute(found.formula, {t.Symbol(origin[node]): t.Symbol(node) for node in scope})


def _two_values(compiled: Split, district: tuple[str, ...], copied: list[str]) -> str:
    origin = compiled.origin
    if twins := [origin[node] for node in district if node in compiled.twins]:
        return (
            f"it needs {twins[0]} in two worlds at once, and no one is ever seen in both "
            f"({twins[0]} is a recanting witness)"
        )
    name = origin[copied[0]]
    copies = {node for node in copied if origin[node] == name}
    readers = [origin[n] for n in district if not copies.isdisjoint(compiled.parents[n])]
    if name in district:
        return (
            f"hidden causes link the natural value of {name} to {listing(readers)}, which "
            f"responds to the assigned value, and the two values are never seen to differ"
        )
    return (
        f"hidden causes link {listing(readers)}, which respond to different values of {name}, "
        "and no one is ever seen with both (a recanting district)"
    )
