from collections import namedtuple
from types import SimpleNamespace

import networkx
import pytest

from posverify import Graph, InputError
from posverify.graphs.convert import as_graph


def test_text_paths_and_graphs(tmp_path):
    graph = Graph.parse("A -> B")
    (tmp_path / "g").write_text("A -> B")
    assert as_graph(graph) == as_graph("A -> B") == as_graph(tmp_path / "g") == graph


def test_networkx_with_marks():
    source = networkx.MultiDiGraph([("U", 1), ("U", 2), (1, 2)])
    source.add_node("U", observed="no", colour=None)
    source.add_edge(2, "C", type="bidirected")
    source.add_edge("C", 2, type="bidirected")
    source.exposures = {1}
    assert as_graph(source) == Graph.parse("U [latent]; 1 [e]; U -> {1 -> 2}; 2 <-> C")


def test_the_shape_of_a_y0_graph():
    x, y, z = map(namedtuple("Variable", "name"), "XYZ")
    mixed = SimpleNamespace(
        directed=networkx.DiGraph([(x, z), (z, y)]), undirected=networkx.Graph([(x, y)])
    )
    assert as_graph(mixed) == Graph.parse("X -> Z -> Y; X <-> Y")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (networkx.Graph([(1, 2)]), "undirected"),
        (networkx.DiGraph([(1, "1")]), "2 different nodes are named 1"),
        (None, "not NoneType"),
        ("graph.dot", "pathlib.Path"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InputError, match=message):
        as_graph(source)
