import random
from itertools import combinations

import networkx

from posverify import Graph
from posverify.graphs.separation import Cut, connected, open_path, separated


def test_separation_agrees_with_networkx_on_cut_graphs():
    rng = random.Random(1)
    names = list("ABCDEFG")
    for _ in range(1500):
        pairs = list(combinations(names, 2))
        graph = Graph(rng.sample(pairs, 7), rng.sample(pairs, 3), names)
        cut = Cut(rng.sample(names, 1), rng.sample(names, 1))
        plain = networkx.DiGraph()
        plain.add_nodes_from(names)
        edges = [*graph.directed, *((e, end) for e in graph.bidirected for end in e)]
        plain.add_edges_from(e for e in edges if e[1] not in cut.into and e[0] not in cut.out_of)
        a, b, c, *given = rng.sample(names, rng.randint(3, 6))
        expected = networkx.is_d_separator(plain, {a, b}, {c}, set(given))
        assert separated(graph, [a, b], [c], given, cut) == expected
        assert (c not in connected(graph, [a, b], given, cut)) == expected
        assert (open_path(graph, [a, b], [c], given, cut) is None) == expected


def test_an_open_path_is_spelled_out():
    graph = Graph.parse("X <- A -> C <-> Y; C -> D")
    assert open_path(graph, ["X"], ["Y"]) is None
    assert open_path(graph, ["X"], ["Y"], ["D"]) == "X <- A -> C <-> Y"
