"""Formats that list nodes and edges line by line: Tetrad, Causal Fusion and dagitty 1."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from posverify.errors import InputError, nearest
from posverify.graphs.drawing import Drawing
from posverify.graphs.marks import Link, assemble

_TETRAD_HEADING = r"(Graph [\w ]++|(?=[^:]*triples)[^:]++):(.*)"
_TETRAD_ARROWS = {"-->": "->", "<--": "<-"}
_FUSION_ARROWS = {"--": "<->"}
_FUSION_ROLES = {"treatment": "exposure", "outcome": "outcome", "adjusted": "adjusted"}
_DAGITTY_ROLES = {"E": "exposure", "O": "outcome", "A": "adjusted", "U": "latent", "S": "selected"}

_Nodes = dict[str, dict[str, object]]


def parse_tetrad(text: str) -> Drawing:
    nodes: _Nodes = {}
    links: list[Link] = []
    for section, number, line in _sections(text, _TETRAD_HEADING):
        if section == "graph nodes":
            for name in re.split(r"[;,]" if re.search("[;,]", line) else r"\s+", line):
                if latent := re.fullmatch(r"\((.+)\)", name.strip()):
                    nodes[latent[1]] = {"latent": None}
                elif name.strip():
                    nodes[name.strip()] = {}
        elif section == "graph edges":
            edge = re.fullmatch(r"(?:\d+\.\s+)?(.+?)\s([<o-]-[>o-])\s++(.+)", line[:1000])
            if not edge:
                raise InputError(f"line {number}: expected an edge such as 1. A --> B")
            # Properties and bootstrap frequencies may follow the second node.
            right = edge[3] if edge[3] in nodes else edge[3].split()[0]
            left, right = (_declared(end.strip(), nodes, number) for end in (edge[1], right))
            links.append((left, _TETRAD_ARROWS.get(edge[2], edge[2]), right, {}))
    return assemble(nodes, links)


def parse_fusion(text: str) -> Drawing:
    nodes: _Nodes = {}
    links: list[Link] = []
    for section, number, line in _sections(text, r"<([A-Za-z _]+)>()"):
        if section == "nodes":
            name, *rest = line.split(maxsplit=1)
            # What follows a name is its label, its position and its type.
            words = re.sub(r'"[^"]*"|-?[\d.]++\s*+,\s*+-?[\d.]++', " ", "".join(rest)[:1000])
            nodes[name] = dict.fromkeys(word for word in words.split() if word != "basic")
        elif section == "edges":
            edge = re.fullmatch(r"(\S+?)\s*+(<->|->|<-|--)\s*+(\S++)[-+\d.,e\s]*", line[:1000])
            if not edge:
                raise InputError(f"line {number}: expected an edge such as A -> B or A -- B")
            left, right = (_declared(end, nodes, number) for end in (edge[1], edge[3]))
            links.append((left, _FUSION_ARROWS.get(edge[2], edge[2]), right, {}))
        elif section == "task":
            key, _, names = line.partition(":")
            role = _FUSION_ROLES.get(key.strip().lower())
            for name in names.replace(",", " ").split():
                if role is None:
                    raise InputError(f"line {number}: the task's {key} is not supported")
                nodes[_declared(name, nodes, number)][role] = None
        elif "selection" in section:
            raise InputError(
                f"line {number}: the graph has selection bias, which posverify does not model, "
                "and ignoring it would give wrong answers"
            )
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
        elif len(words) == 2 and re.fullmatch("[1EOAUS]+", words[1]):
            nodes[words[0]] = dict.fromkeys(_DAGITTY_ROLES[c] for c in words[1] if c != "1")
        else:
            raise InputError(f"line {number}: expected a node and its mark, such as X E")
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
