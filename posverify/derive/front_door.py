"""The front-door criterion."""

from posverify.derive.adjustment import why_not_adjustment
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut, connected, separated
from posverify.language import terms as t
from posverify.language.query import Query

#: Each round takes linear time. A search that needs more is left to the general method.
_ROUNDS = 6


def front_door_set(graph: Graph, treatments: set[str], outcomes: set[str]) -> tuple[str, ...]:
    """Mediators that meet the criterion, or none if none were found."""
    # A back-door path from a treatment climbs to an ancestor, may cross one `<->`, and descends.
    above = graph.ancestors(treatments)
    tops = above.union(*[graph.siblings[node] for node in above]) - treatments
    behind = graph.descendants(tops, graph.position.keys() - treatments)
    barred = behind.union(outcomes, *[graph.siblings[node] for node in outcomes])
    if not outcomes.isdisjoint(graph.descendants(treatments, barred)):
        return ()
    between = graph.descendants(treatments) & graph.ancestors(outcomes)
    candidates = between - treatments - barred
    for _ in range(_ROUNDS):
        reached = graph.descendants(treatments, between - candidates)
        if reached & outcomes:
            return ()
        mediators = candidates & {child for node in reached for child in graph.children[node]}
        confounded = mediators & connected(graph, outcomes, treatments, Cut(out_of=mediators))
        if not confounded:
            cut = Cut(into=treatments, out_of=mediators)
            exchangeable = separated(graph, outcomes, mediators, treatments, cut)
            onward = Query(tuple(map(t.Symbol, outcomes)), tuple(map(t.Symbol, mediators)))
            valid = exchangeable and not why_not_adjustment(graph, onward, treatments)
            return tuple(sorted(mediators)) if valid else ()
        candidates -= confounded
    return ()


def front_door_formula(query: Query, mediators: tuple[str, ...]) -> t.Formula:
    through = tuple(map(t.Symbol, mediators))
    others = tuple(t.Symbol(name, 1) for name in query.treatments)
    response = t.Product((t.Prob(query.outcome, others + through), t.Prob(others)))
    return t.Sum(through, t.Product((t.Prob(through, query.do), t.Sum(others, response))))
