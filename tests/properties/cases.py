"""Strategies that the properties share."""

from hypothesis import strategies as st

from posverify.strategies import graphs, models, queries

#: A lone word that is also a keyword, spaces, quotes, and names that sort in other orders.
ODD_NAMES = ["z", "Y 1", "é", "and", "P", "do", 'a"b', "x'", "U1", "U", "10", "a\\b", "A", "Sum"]


@st.composite
def cases(draw, max_nodes=5, max_given=1, max_values=3, **options):
    """A graph, a query on it, and a model of it."""
    latents = draw(st.sampled_from([0, 0, 0, 1, 2]))
    graph = draw(graphs(max_nodes=max_nodes, latents=latents, confounded=latents < 2))
    query = draw(queries(graph, max_given=draw(st.sampled_from([0, max_given]))))
    return graph, query, draw(models(graph, max_values=max_values, **options))
