"""Edges that cannot matter, because a condition leaves some variables only one value.

Give such a variable a mechanism that reads nothing. The observations stay as they were. So does the
effect, if the variable is a treatment, whose mechanism is replaced anyway, or if no treatment can
move it. In the second case its children can have its value built in as well.
"""

from posverify.deadline import Deadline
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.query import Domains, Query
from posverify.language.walk import variables_of
from posverify.smt.search import prove_impossible

_MOST_PROOFS = 12


def cut_at_constants(
    graph: Graph, query: Query, condition: t.Condition, domains: Domains, deadline: Deadline
) -> tuple[Graph, tuple[str, ...]]:
    """A graph with fewer edges, and the variables at which they were cut.

    Each model that meets the condition has the observations and the effect of a model of it.
    """
    treated = set(query.treatments)
    moved = graph.descendants(treated) - treated

    def has_edges(name: str) -> bool:
        below = name not in treated and graph.children[name]
        return bool(graph.parents[name] or graph.siblings[name] or below)

    def is_constant(name: str) -> bool:
        varies = t.Exists(
            one := [t.Symbol(name)],
            t.And((t.Comparison(t.Prob(one), ">"), t.Comparison(t.Prob(one), "<", 1))),
        )
        return prove_impossible(t.And((condition, varies)), graph, domains, deadline) is not None

    single = {name for name, values in domains.items() if len(values) == 1}
    named = graph.sort({*variables_of(condition), *single} - moved)
    candidates = sorted(filter(has_edges, named), key=lambda name: name not in treated)
    cut = graph.sort(n for n in candidates[:_MOST_PROOFS] if n in single or is_constant(n))
    directed = [
        (a, b) for a, b in graph.directed if b not in cut and (a not in cut or a in treated)
    ]
    bidirected = [(a, b) for a, b in graph.bidirected if a not in cut and b not in cut]
    return Graph(directed, bidirected, graph.nodes), cut
