import gzip
import json
import subprocess
import sys
import warnings
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from posverify import Graph, InputError
from posverify.errors import InputWarning
from posverify.graphs.reading import BUILT_IN, read_drawing

FRONTDOOR = Graph([("X", "Z"), ("Z", "Y")], [("X", "Y")])
GML = """graph [ directed 1 node [ id 0 label "X" ] node [ id 1 label "Z" ] node [ id 2 label "Y" ]
edge [ source 0 target 1 ] edge [ source 1 target 2 ] edge [ source 0 target 2 type "bidirected" ]]
"""
TETRAD = "Graph Nodes:\nA;B\n\nGraph Edges:\n"
FUSION = "<NODES>\nA\nB\n\n<EDGES>\n"
YED = 'graph [ directed 1 node [ id "A" ] node [ id "B" ] edge [ source "A" target "B" '
YED += "graphics [ {} ] ] ]"
SPELLINGS = [
    "X -> Z -> Y; X <-> Y",
    "X->Z->Y X<->Y",
    "Y <- Z <- X\nY <-> X\n",
    "X → Z → Y; X ↔ Y",
    "X --> Z, Z --> Y, X <-> Y",
    "X ->\n Z\n -> Y\nX <-> Y",
    "X Y Z X -> Z -> Y <-> X",
    "Y <-> X; {X -> Z} -> {}; Z -> Y",
    'dag{ bb="0,0,1,1" "X" [pos="1,2"] X -> Z [beta=-.5] Z -> Y X <-> Y }',
    'dag G\n{\ngraph [bb="0,0,1,1"]\nX -> { Z } -> Y # a } here\n/* Y -> X */ X <-> Y // it\n}',
    'My graph, where X -> Y is indirect:\n\ndag {\nX -> Z -> Y\nX <-> Y\n}\nIt\'s "done".',
    "g <- dagitty('dag { X -> Z -> Y ; X <-> Y }')\nplot(g)",
    'g <- dagitty("dag { X -> Z -> Y ; X <-> Y }")',
    "// dag { X -> Y }\ndag { X -> Z -> Y; X <-> Y }",
    "```\nX -> Z -> Y\nX <-> Y\n```",
    "\ufeffdag {\r\nX -> Z -> Y\r\nX <-> Y\r\n}\r\n",
    "X 1 @0,0\nZ 1 @1,0\nY 1 @2,0\n\nX Z Y @1,1\nZ Y\nY X\n",
    "digraph { rankdir=LR; node [shape=box]; X:e -> Z:w:n -> Y; X -> Y [dir=both, style=dashed] }",
    "strict digraph G { subgraph cluster_0 { X; Z } X -> Z; Y -> Z [dir=back]\n"
    "subgraph { edge [dir=both] X -> Y } }",
    'digraph { X, Z [label=<<b>a]</b>>]; X -> Z -> Y [label="a]" + "b"]; X -> Y [a=b][dir=both] }',
    "digraph { 0 [label=X]; 1 [label=Z]; 2 [label=Y]; edge [dir=both, arrowhead=normal]\n"
    "0 -> 1 -> 2 [arrowtail=none]; 0 -> 2 [arrowtail=normal] }",
    "graph { X -- Z -- Y [dir=forward]; X -- Y [dir=both] }",
    GML,
    GML.replace('type "bidirected"', 'graphics [ sourceArrow "standard" targetArrow "standard" ]'),
    "Graph Nodes:\nX;Y;Z\n\nGraph Edges:\n1. X --> Z dd nl\n2. Y <-- Z\n3. X <-> Y\n\n"
    "Graph Attributes:\nBIC: -3.2\n",
    '<NODES>\nX "a cause" 1,-2\nY\nZ\n\n<EDGES>\nX -> Z\nZ -> Y 0.3\nX -- Y -0.7\n',
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_spellings_of_one_graph(text):
    assert Graph.parse(text) == FRONTDOOR


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A -> long-name", '"A" -> "long-name"'),
        ("a.b->1.5", '"a.b" -> "1.5"'),
        ("{A B} -> {C, D}", "A -> C; A -> D; B -> C; B -> D"),
        ("A -> {B -> C}", "A -> B; A -> C; B -> C"),
        ('node -> edge; "node" [latent]', '"node" -> "edge"; "node" [latent]'),
        ("X [e] Y [o] Z [a] U [u]", "X [exposure]; Y [outcome]; Z [adjusted]; U [latent]"),
        ("{U V} [Latent]; W [latent=false]", "U [latent]; V [latent]; W"),
        ("digraph { A, B -> C, D }", "{A B} -> {C D}"),
        ('digraph { U [observed="no"]; A [label=Age]; U -> A }', "U [latent]; U -> A"),
        ("digraph { A; node [latent=true]; U -> A }", "U [latent]; U -> A"),
        ('digraph { U [style=dashed, observed="yes"]; U -> A [style=dashed] }', "U -> A"),
        ("X E\nY O\nmy%20u U\n\nX Y\n", 'X [exposure]; Y [outcome]; "my u" [latent]; X -> Y'),
        ("Graph Nodes:\nA,(L)\n\nGraph Edges:\n1. L --> A", "L [latent]; L -> A"),
        ("<NODES>\nX\nU latent\n<EDGES>\n<TASK>\ntreatment: X", "X [exposure]; U [latent]"),
        ("dag { U [u=1] L [l=1] X [e=1] Y [o=1] }", "{U L} [latent]; X [e]; Y [o]"),
        ("digraph { U [unmeasured=true]; V [class=latent]; W [measured=0] }", "{U V W} [latent]"),
        ("digraph { node [shape=square]; A -> B }", "A -> B"),
        ("digraph { A [shape=square, observed=yes, fixedsize=true]; A -> B }", "A -> B"),
        ("A <- B [dir=both]", "A <-> B"),
        ("A\nB 2 @1,2\nC U\n\nC A B\nA B", "C [latent]; C -> {A B}; A -> B"),
        ("A\r\nB\r\n \r\nA B\r\n", "A -> B"),
        (TETRAD + "1. A --> B [A --> B pd pl]:0.2;[edge]:1.0 dd nl", "A -> B"),
        ("Graph Nodes:\nA;(L)\n\nGraph Edges:\n1. (L) --> A", "L [latent]; L -> A"),
        ('<NODES>\nA "latent" [x] 1,2\nU "u" LATENT [y]\n<EDGES>\nU -> A [z] 1', "U [u]; U -> A"),
        (FUSION + "A -- B [U1, U2]\n<EXPERIMENTS>\n*: \n<OBSERVATIONS>\n*:", "A <-> B"),
        (YED.format('sourceArrow "standard" targetArrow "none"'), "B -> A"),
        (YED.format('arrow "first"'), "B -> A"),
        (YED.format('fill "#000000"'), "A -> B"),
        ('graph[directed 1 node[id "U" observed "no"]node[id "A"]]', "U [latent]; A"),
    ],
)
def test_names_groups_and_marks(text, expected):
    assert Graph.parse(text) == Graph.parse(expected)


@pytest.mark.parametrize("mark", ["style=dashed", 'label="Unobserved Confounders"'])
def test_a_latent_by_convention_is_announced(mark):
    with pytest.warns(InputWarning, match="U is .* read as latent"):
        graph = Graph.parse(f"digraph {{ U [{mark}]; U -> {{X Y}} }}")
    assert graph.bidirected == (("X", "Y"),)


@pytest.mark.parametrize(
    ("text", "message", "latent"),
    [
        ("digraph { 0 [label=A]; 1 [label=H, shape=square]; 1 -> 0 }", "causal-learn", ("H",)),
        ('graph [ directed 1 node [ id "H" graphics [ outlineStyle "dashed" ] ] ]', "dash", ("H",)),
        ("digraph { A [shape=box]; H [shape=circle]; H -> A }", "read as observed", ()),
        (FUSION + "<EXPERIMENTS>\n*: A", "experiments on line 7 are not used", ()),
    ],
)
def test_what_may_surprise_is_announced(text, message, latent):
    with pytest.warns(InputWarning, match=message):
        assert Graph.parse(text).latent == latent


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("# nothing", "no graph"),
        ("A -- B", "undirected"),
        ("pdag { A--B }", "undirected"),
        ("digraph { A -> B [dir=none] }", "undirected"),
        ("digraph { A -> B [style=invis] }", "invisible"),
        ("digraph { A -> B [dir=both, arrowtail=odot] }", "unknown direction"),
        ("A @-> B", "unknown direction"),
        ("pag { A -> B }", "many causal diagrams"),
        ("Graph Nodes:\nA;B\nGraph Edges:\n1. A o-> B", "unknown direction"),
        ("Graph Nodes:\nA;B\nGraph Edges:\n1. A --- B", "undirected"),
        ("Graph Nodes:\nA;B\nGraph Edges:\n1. A --> C", "line 4: C is not among"),
        ("Graph Nodes:\nA\nGraph Nodes:\nB", "second graph"),
        ("<NODES>\nA\n<SELECTION BIAS>\nS: A", "selection"),
        ("graph [ node [ id 0 ] ]", "undirected"),
        ("graph [ directed 1 edge [ source 0 target 1 ] ]", "malformed"),
        (GML.replace('"Z"', '"X"'), "2 different nodes"),
        ("S [selected]; X -> S", "S is marked as selected"),
        ("dag { S [s=1] X -> S }", "S is marked as selected"),
        ("digraph { S [type=selection] }", "S is marked as selected"),
        ("Graph Nodes:\nA;[S]\n\nGraph Edges:\n1. A --> S", "S is marked as selected"),
        ("dag { U [latent=0] }", "whatever its value"),
        ("digraph { U [is_latent=true] }", "Did you mean latent"),
        ("digraph { U -> X [latent=true] }", "only nodes take marks"),
        ("digraph { U [shape=square]; U -> X }", "U is square"),
        ("node [latent=true]; U -> X", "DOT needs digraph"),
        ("dag { unobserved=U; U -> X }", "unexpected ="),
        ("g <- dagitty('dag { U -> X }')\nlatents(g) <- 'U'", "line 2: latents.* is outside"),
        ("dag { X -> S }\nS [selected]", "outside"),
        ("diagraph { A -> B }", "not diagraph"),
        ("strict digrph G\n{\nA -> B\n}\n", "only dag or digraph"),
        ("dag { subgraph one { A -> B } }", "only dag or digraph"),
        ("X Y\nZ X\nZ Y", "no graph was found"),
        ("X,Y\nZ,X", "no graph was found"),
        ("X E\nY O\n\nX Z", "line 4: Z is not among"),
        (TETRAD + "1. A --> B dd pl", "possibly confounded"),
        (TETRAD + "1. A --> B [A --> B]:0.9;[edge]:0.9 pd nl", "possibly indirect"),
        (TETRAD.replace("Edges", "Edge") + "1. A --> B", "line 5: .* under Graph Edges"),
        (FUSION.replace("EDGES", "EDGE") + "A -> B", "<edge>"),
        (FUSION + "<OBSERVATIONS>\n*: A", "<observations>"),
        ("<NODES>\nS selectionBias", "type selectionbias"),
        (YED.format('arrow "none"'), "undirected"),
        (YED.format("] directed 0 x ["), "undirected"),
        ("U [latnet]", "Did you mean latent"),
        ("U [observed=perhaps]", "yes or no"),
        ("X -> Y [outcome]", "only nodes take marks"),
        ("A, B [latent]", "braces"),
        ("X -> Heart Disease", "Disease stands beside an edge"),
        ("dag {\nBlood Pressure -> Y\n}", "line 2, .* Blood stands beside"),
        ("My own study\nX -> Y", "'My own study' reads as several lone nodes"),
        ("X -> A, B", "B stands beside an edge"),
        ("X -> Y\nY ->", "line 2, column 3: Y -> has no node after"),
        ("-> Y", "no node before"),
        ("X - > Y", "The edges are"),
        ("X => Y", "unexpected ="),
        ("Y ~ X", "unexpected '~'"),
        ("X -> “a b”", "straight double quotes"),
        ('X -> "a', "never closed"),
        ("dag { X -> Y", "never closed"),
        ("X [latent", "never closed"),
        ("dag { X -> Y }\nZ -> X", "line 2: Z -> X is outside"),
        ("dag { X -> Y } Z -> X", "outside"),
        ("dag { X -> Y } Z -> X }", "outside"),
        ("dag { X -> Y }\nX [latent]", "outside"),
        ("X -> Y -> X", "cycle"),
        ("frontdor", "Did you mean frontdoor"),
        ("study.dagitty", "pathlib.Path"),
        ("my graphs/study", "pathlib.Path"),
        ("{" * 500, "deeper than the limit"),
        (None, "must be a str"),
    ],
)
def test_refusals_name_their_cause(text, message):
    with pytest.raises(InputError, match=message):
        Graph.parse(text)


def test_several_graphs_need_a_choice():
    text = "Main model:\ndag { A -> B }\n\ndag reverse { B -> A }"
    with pytest.raises(InputError, match=r"(?s)2 graphs.*1\. Main model.*2\. reverse"):
        Graph.parse(text)
    assert Graph.parse(text, 1) == Graph.parse(text, "main") == Graph.parse("A -> B")
    assert Graph.parse(text, "2") == Graph.parse(text, "reverse") == Graph.parse("B -> A")
    for source, which in [(text, 0), (text, 3), ("A -> B", 2)]:
        with pytest.raises(InputError, match="does not pick one"):
            Graph.parse(source, which)


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_graphs_mark_their_query(name):
    graph = Graph.parse(name)
    assert (graph.exposure, graph.outcome) == (("X",), ("Y",))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_saved(tmp_path, encoding, newline):
    path = tmp_path / "graph.txt"
    path.write_text('# Modèle\nGröße -> "Durée\xa0totale"\n', encoding, newline=newline)
    assert Graph.read(path).directed == (("Größe", "Durée totale"),)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"X,Y\n0,1\n", "no graph was found"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "not a text file"),
        (gzip.compress(b"X -> Y")[:-9], "damaged"),
        (b"A -> B -> A", "graph.txt: the graph has a cycle"),
    ],
)
def test_files_that_hold_no_graph(tmp_path, content, message):
    (tmp_path / "graph.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Graph.read(tmp_path / "graph.txt")


def test_reads_what_dagitty_reads(shared):
    for line in (shared / "cases/graphs.jsonl").read_text().splitlines():
        case = json.loads(line)
        path = shared / "data/graphs" / case["file"]
        if case["selected"]:
            with pytest.raises(InputError, match="selected"):
                read_drawing(path)
            continue
        drawing = read_drawing(path)
        for key in ("nodes", "latent", "exposure", "outcome", "adjusted"):
            assert sorted(getattr(drawing, key)) == sorted(case[key])
        assert set(drawing.directed) == set(map(tuple, case["directed"]))
        assert sorted(map(sorted, drawing.bidirected)) == sorted(map(sorted, case["bidirected"]))


@pytest.mark.filterwarnings("ignore:U is drawn dashed")
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("alarm.tetrad.txt", (37, 46, 0)),
        ("sachs.tetrad.txt", (11, 20, 0)),
        ("dowhy_sachs.gml", (11, 19, 0)),
        ("dowhy_simple.gml", (3, 3, 0)),
        ("dowhy_simple.dot", (3, 3, 0)),
        ("gps_frontdoor.gml", (4, 4, 0)),
        ("gps_graphviz.dot", (3, 2, 1)),
        ("frontdoor_fig1a.fusion.txt", (3, 2, 1)),
        ("frontdoor_fig1b.fusion.txt", (6, 7, 2)),
        ("listci_fig1b.fusion.txt", (7, 6, 2)),
    ],
)
def test_reads_other_programs_files(shared, name, sizes):
    graph = Graph.read(shared / "data/graphs" / name)
    assert (len(graph.nodes), len(graph.directed), len(graph.bidirected)) == sizes


def test_a_real_file_with_four_graphs(shared):
    path = shared / "data/graphs/atelectasis_mediation_with_prose.txt"
    with pytest.raises(InputError, match="4 graphs"):
        Graph.read(path)
    assert Graph.read(path, 2).exposure == ("atelectasis_percent",)


def test_a_long_chain():
    assert len(Graph.parse(" -> ".join(f"V{i}" for i in range(10_000))).directed) == 9_999


def test_dagitty_text_loads_nothing_heavy():
    code = "import posverify, sys; posverify.Graph.parse('dag { A -> B }'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "posverify.graphs.dagitty" in loaded.split()
    assert not {"networkx", "numpy", "chardet"} & set(loaded.split())


AWKWARD = [*BUILT_IN, "dag", "graph", "latent", "a.csv", "dag {", "\n<NODES>\n", "\\", '"', "", "X"]
names = st.text(max_size=6) | st.sampled_from(AWKWARD)


@given(st.lists(names, unique=True, max_size=5), st.data())
def test_printing_and_parsing_round_trip(nodes, data):
    def some(items):
        return [item for item in items if data.draw(st.booleans())]

    pairs = [(a, b) for index, a in enumerate(nodes) for b in nodes[index + 1 :]]
    graph = Graph(some(pairs), some(pairs), nodes, latent=some(nodes), outcome=some(nodes))
    assert Graph.parse(str(graph)) == graph


PIECES = [*'{}[]";,=:<>-\n #\\', "->", "dag", "digraph", "graph", "subgraph", "node", "X", "/*"]


@st.composite
def damaged_texts(draw):
    text = draw(st.sampled_from(["", *SPELLINGS]))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(text)))
        end = start + draw(st.sampled_from([0, 1, 3, 9, 999]))
        text = text[:start] + draw(st.sampled_from(PIECES) | st.text(max_size=3)) + text[end:]
    return text


@given(st.lists(damaged_texts() | st.text(), min_size=5, max_size=10))
def test_any_text_is_a_graph_or_an_input_error(texts):
    for text in texts:
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            graph = Graph.parse(text)
            assert Graph.parse(str(graph)) == graph
