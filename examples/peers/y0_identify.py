"""Point `check_formulas` at the ID algorithm of y0. Needs `pip install y0==0.2.11`."""

from networkx import NetworkXError
from y0.algorithm.identify import identify_outcomes
from y0.dsl import Variable
from y0.graph import NxMixedGraph

from posverify.strategies import CheckFailed, check_formulas


def y0_formula(graph, query):
    """y0 returns None for an effect that it finds unidentifiable."""
    mixed = NxMixedGraph.from_str_edges(graph.nodes, graph.directed, graph.bidirected)
    treatments, outcomes = ({*map(Variable, names)} for names in (query.treatments, query.outcomes))
    return identify_outcomes(mixed, treatments, outcomes)


if __name__ == "__main__":
    # The first run stops at a crash. The second excuses that, to look for a wrong formula.
    for options in ({}, {"refusals": NetworkXError, "must_answer": "never"}):
        try:
            # y0 promises nothing about zeros, so it is held only to positive distributions.
            check_formulas(y0_formula, positive=True, **options)
        except CheckFailed as failure:
            print(failure)
