"""Formats that list nodes and edges line by line: Tetrad, Causal Fusion and dagitty 1."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from posverify.errors import InputError, nearest
from posverify.graphs.drawing import Drawing
from posverify.graphs.marks import Link, assemble, caution

_TETRAD_HEADING = r"(Graph [\w ]++|(?=[^:]*triples)[^:]++):(.*)"
_TETRAD_EDGE = re.compile(r"(?:\d+\.\s+)?(.+?)\s([<o-]-[>o-])\s++(.+)")
_TETRAD_MARKS = {"()": "latent", "[]": "selected"}
# A name, and then perhaps its label, its type, its options and its position.
_FUSION_NODE = re.compile(r'(\S++)(?:\s++".*")?(?:\s++([A-Za-z]\w*+))?(?:\s++\[.*\])?[-+\d.,\s]*')
_FUSION_EDGE = re.compile(r"(\S+?)\s*+(<->|->|<-|--)\s*+(\S++)(?:\s++\[.*\])?[-+\d.,e\s]*")
_ARROWS = {"-->": "->", "<--": "<-", "--": "<->"}
_Nodes = dict[str, dict[str, object]]


def parse_tetrad(text: str) -> Drawing:
    nodes: _Nodes = {}
    links: list[Link] = []
    for section, number, line in _sections(text, _TETRAD_HEADING):
        edge = _TETRAD_EDGE.fullmatch(line[:1000])
        if bool(edge) != (section == "graph edges"):
            raise InputError(f"line {number}: edges, such as 1. A --> B, go under Graph Edges:")
        if edge:
            right, *rest = [edge[3]] if edge[3] in nodes else edge[3].split(maxsplit=1)
            # Properties may follow, and the bootstrap frequencies of other edges in brackets.
            properties = set(re.findall(r"[^\s\d.:;]+", re.sub(r"\[[^]]*+\]?", " ", "".join(rest))))
            if properties - {"dd", "nl"}:
                raise InputError(
                    f"line {number}: {' '.join(sorted(properties))} does not rule out other causal "
                    "diagrams: in a PAG, pl is possibly confounded and pd possibly indirect. "
                    "Give one diagram, with <-> for a hidden common cause."
                )
            left, right = (_declared(_marked(end)[0], nodes, number) for end in (edge[1], right))
            links.append((left, _ARROWS.get(edge[2], edge[2]), right, {}))
        elif section == "graph nodes":
            names = re.split(r"[;,]" if re.search("[;,]", line) else r"\s+", line)
            nodes.update(_marked(name) for name in names if name.strip())
    return assemble(nodes, links)


def _marked(name: str) -> tuple[str, dict[str, object]]:
    name = name.strip()
    mark = _TETRAD_MARKS.get(name[:1] + name[-1:])
    return (name[1:-1].strip(), {mark: None}) if mark else (name, {})


def parse_fusion(text: str) -> Drawing:
    nodes: _Nodes = {}
    links: list[Link] = []
    for section, number, line in _sections(text, r"<([A-Za-z _]+)>()"):
        key, _, names = line.partition(":")
        if section == "nodes":
            if not (node := _FUSION_NODE.fullmatch(line[:1000])) or node[1] in nodes:
                raise InputError(f"line {number}: expected a new node, such as A or U latent")
            kind = (node[2] or "basic").lower()
            if kind not in ("basic", "latent"):
                raise InputError(f"line {number}: posverify does not model a node of type {kind}")
            nodes[node[1]] = {"latent": kind == "latent"}
        elif section == "edges":
            if not (edge := _FUSION_EDGE.fullmatch(line[:1000])):
                raise InputError(f"line {number}: expected an edge such as A -> B or A -- B")
            left, right = (_declared(end, nodes, number) for end in (edge[1], edge[3]))
            links.append((left, _ARROWS.get(edge[2], edge[2]), right, {}))
        elif section == "task":
            for name in names.replace(",", " ").split():
                if (role := key.strip().lower()) not in ("treatment", "outcome", "adjusted"):
                    raise InputError(f"line {number}: the task's {key} is not supported")
                nodes[_declared(name, nodes, number)][role] = None
        elif section in ("experiments", "populations"):
            if names.strip() and (section, key) != ("populations", "*"):
                caution(f"the {section} on line {number} are not used, only observational data")
        elif section not in ("", "constraints") and not line.endswith(":"):
            raise InputError(f"line {number}: posverify does not model <{section}>, nor ignore it")
    return assemble(nodes, links)


def parse_old_dagitty(text: str) -> Drawing:
    """Nodes with their marks, an empty line, and then each node followed by its children."""
    nodes: _Nodes = {}
    edges: dict[tuple[str, str], None] = {}
    in_edges = False
    for number, line in enumerate(text.split("\n"), 1):
        words = [unquote(word) for word in line.split() if not word.startswith("@")]
        if not words:
            in_edges = bool(nodes)
        elif in_edges:
            parent, *children = (_declared(word, nodes, number) for word in words)
            edges.update(dict.fromkeys((parent, child) for child in children))
        elif words[0] not in nodes and re.fullmatch(r"[\dEOAUS]*", marks := " ".join(words[1:])):
            nodes[words[0]] = dict.fromkeys(filter(str.isalpha, marks))
        else:
            raise InputError(f"line {number}: no graph was found, nor a node such as X or X E")
    return assemble(nodes, [(a, "<->" if (b, a) in edges else "->", b, {}) for a, b in edges])


def _sections(text: str, heading: str) -> Iterator[tuple[str, int, str]]:
    """Each line that has content, with its section's name and its number."""
    section, seen = "", set()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if found := re.fullmatch(heading, line, re.I):
            section, line = found[1].lower(), found[2].strip()
            if section in seen and section.endswith("nodes"):
                raise InputError(f"line {number}: a second graph begins. Keep one graph in a file.")
            seen.add(section)
        if line and not line.startswith(("#", "//")):
            yield section, number, line


def _declared(name: str, nodes: _Nodes, number: int) -> str:
    if name not in nodes:
        close = nearest(name, nodes)
        hint = f" Did you mean {close}?" if close else ""
        raise InputError(f"line {number}: {name} is not among the graph's nodes.{hint}")
    return name
