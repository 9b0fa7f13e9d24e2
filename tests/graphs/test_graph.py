import pytest

from posverify import Graph, InputError


def test_latent_projection():
    graph = Graph([("X", "U"), ("U", "V"), ("V", "A"), ("U", "B")], [("V", "C")], latent=["U", "V"])
    assert graph.nodes == ("A", "B", "C", "X")
    assert graph.directed == (("X", "A"), ("X", "B"))
    assert graph.bidirected == graph.confounders == (("A", "B"), ("A", "C"))


def test_a_clique_of_bidirected_edges_may_share_one_cause():
    graph = Graph(bidirected=[("A", "B"), ("B", "C"), ("C", "A"), ("C", "D")])
    assert graph.confounders == (("A", "B", "C"), ("C", "D"))
    assert not graph.may_confound(["B", "C", "D"])


def test_hiding_a_node_projects_it():
    assert Graph.parse("backdoor").hide(["Z"]).bidirected == (("X", "Y"),)


def test_the_order_of_edges_does_not_matter():
    assert Graph.parse("B -> C; A -> C; A <-> B") == Graph.parse("B <-> A; A -> C; B -> C")


def test_a_cycle_is_spelled_out():
    with pytest.raises(InputError, match="cycle: A -> B -> C -> A"):
        Graph([("A", "B"), ("B", "C"), ("C", "A"), ("C", "D")])


def latent_chain(length):
    edges = [(f"U{n}", end) for n in range(length) for end in (f"U{n + 1}", f"A{n}")]
    return Graph(edges, latent=[f"U{n}" for n in range(length + 1)])


def test_a_chain_of_latents_counts_each_edge_once():
    assert len(latent_chain(300).bidirected) == 300 * 299 // 2


def test_a_large_projection_is_refused_before_it_is_built():
    with pytest.raises(InputError, match="projected away"):
        latent_chain(20_000)
    causes, effects = ([f"{letter}{n}" for n in range(1000)] for letter in "AB")
    with pytest.raises(InputError, match="projected away"):
        Graph([(a, "U") for a in causes] + [("U", b) for b in effects], latent=["U"])


@pytest.mark.parametrize("edges", [[(1, 2)], [("A", 2)], [("A", "B", "C")], [None], 7])
def test_malformed_edges(edges):
    with pytest.raises(InputError, match="each edge a pair"):
        Graph(edges)
