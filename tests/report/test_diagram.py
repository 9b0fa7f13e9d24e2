import itertools
import random

import posverify
from posverify.language.query import Query
from posverify.report.diagram import MOST_EDGES, MOST_NODES, diagram
from posverify.report.layout import Layers
from tests.report.pages import having, parsed, text_of

QUERY = Query.parse("P(Y | do(X))")


def test_roles_and_kinds_of_edge_are_told_apart():
    graph = posverify.Graph.parse("U [latent]; U -> Z -> X -> M -> Y; Z -> Y; X <-> W; M -> W")
    root = parsed(diagram(graph, QUERY, ["Z"]))
    roles = {node[2].text: node.get("class").split()[1] for node in having(root, "node")}
    expected = {"U": "latent", "Z": "adjusted", "X": "treatment", "Y": "outcome"}
    assert roles == expected | {"M": "other", "W": "other"}
    kinds = sorted(edge.get("class").strip() for edge in having(root, "edge"))
    assert kinds == ["edge"] * 4 + ["edge causal"] * 2 + ["edge confounded"]


def test_many_nodes_with_the_same_edges_share_a_box():
    causes = " ".join(f"c{n}" for n in range(12))
    graph = posverify.Graph.parse(f"{{{causes}}} -> {{X Y}}; X -> Y; c0 <-> Y; c1 -> c2")
    root = parsed(diagram(graph, QUERY))
    titles = sorted(node[0].text for node in having(root, "node"))
    assert titles[2:] == ["c0", "c1", "c10, c11, c3, c4, c5, c6, c7, c8, c9", "c2"]


def test_a_shuffled_tree_has_no_crossings():
    rng = random.Random(0)
    edges = [(f"n{rng.randrange(n)}", f"n{n}") for n in range(1, 30)]
    rng.shuffle(edges)
    assert Layers([f"n{n}" for n in range(30)], edges).crossings == 0


def test_nodes_never_overlap_and_edges_never_run_through_them():
    rng = random.Random(1)
    for _ in range(15):
        nodes = [f"n{n}" for n in range(rng.randint(1, 16))]
        edges = [edge for edge in itertools.combinations(nodes, 2) if rng.random() < 0.3]
        sizes = {node: (rng.uniform(30, 120), rng.uniform(30, 60)) for node in nodes}
        layout = Layers(nodes, edges).place(sizes, 40)

        def inside(point, size, node, layout=layout, sizes=sizes):
            axes = zip(point, size, layout.centres[node], sizes[node], strict=True)
            return all(abs(p - centre) < (s + extent) / 2 - 0.01 for p, s, centre, extent in axes)

        for a, b in itertools.combinations(nodes, 2):
            assert not inside(layout.centres[a], sizes[a], b)
        for route in layout.routes:
            assert route[0][0] < route[-1][0]
            middles = [((a[0] + b[0]) / 2, (a[1] + b[1]) / 2) for a, b in itertools.pairwise(route)]
            assert not any(inside(point, (0, 0), node) for point in middles for node in nodes)


def test_large_graphs_are_cut_down():
    chain = ["X", *(f"m{n}" for n in range(3000)), "Y"]
    dense = itertools.combinations(["X", *chain[1:60], "Y"], 2)
    for graph in (posverify.Graph(itertools.pairwise(chain)), posverify.Graph(dense)):
        root = parsed(diagram(graph, QUERY))
        assert len(having(root, "node")) <= MOST_NODES
        assert len(having(root, "edge")) <= MOST_EDGES
        assert {"X (treatment)", "Y (outcome)"} <= {title.text for title in root.iter("title")}
        assert "The verdicts use the whole graph" in text_of(root)
