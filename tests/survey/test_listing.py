from collections import Counter
from itertools import permutations

import pytest

from posverify import Graph
from posverify.survey.listing import all_shapes, questions_of, sampled_shapes


def invariant(graph, marked=()):
    """The same for isomorphic graphs, by trying every naming that keeps the marked nodes first."""
    forms = []
    for rest in permutations(set(graph.nodes) - set(marked)):
        place = (*marked, *rest).index
        directed = sorted((place(a), place(b)) for a, b in graph.directed)
        forms.append((directed, sorted(sorted(map(place, edge)) for edge in graph.bidirected)))
    return str((len(graph.nodes), min(forms)))


@pytest.mark.parametrize(("nodes", "labelled"), [(2, 3 * 2), (3, 25 * 8), (4, 543 * 64)])
def test_each_graph_and_query_comes_once(nodes, labelled):
    """3, 25 and 543 are the numbers of labelled DAGs. Each marks two nodes as X and Y."""
    shapes = list(all_shapes(nodes))
    assert len({invariant(shape.graph()) for shape in shapes}) == len(shapes)
    marked, namings = set(), 0
    for shape in shapes:
        graph = shape.graph()
        for query, _ in questions_of(shape, "effects"):
            x, y = query[9], query[2]
            assert invariant(graph, (x, y)) not in marked
            marked.add(invariant(graph, (x, y)))
            rests = permutations(set(graph.nodes) - {x, y})
            namings += len({invariant(graph, (x, y, *rest)) for rest in rests})
    assert namings == labelled


def test_a_question_is_the_graph_on_the_ancestors():
    for shape in sampled_shapes(5, 20, 0):
        graph = shape.graph()
        for query, question in questions_of(shape, "effects"):
            ends = query[9], query[2]
            part = graph.subgraph(graph.ancestors(ends))
            assert invariant(part, ends) == invariant(Graph.parse(question.graph), "XY")


def test_a_sample_is_seeded_distinct_and_even():
    assert sampled_shapes(5, 30, 1)[:10] == sampled_shapes(5, 10, 1) != sampled_shapes(5, 10, 2)
    assert sorted(sampled_shapes(3, 1000, 0)) == sorted(all_shapes(3))
    first = Counter(sampled_shapes(3, 1, seed)[0] for seed in range(4000))
    assert len(first) == 40 and 60 < min(first.values()) < max(first.values()) < 140
