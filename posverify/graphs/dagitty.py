"""dagitty's language, and Graphviz's DOT, of which it is a dialect."""

import re
from itertools import islice
from typing import Any, NoReturn

from posverify import limits
from posverify.errors import InputError, TooLarge
from posverify.graphs.drawing import Drawing
from posverify.graphs.marks import NO, ROLES, Attributes, Link, assemble

KINDS = ("dag", "digraph", "graph", "pdag", "mag", "pag")

# Whatever is opened and never closed runs to the end, so that no text is scanned twice.
STRING = r'"(?:[^"\\]++|\\.)*+"?'
COMMENT = r"(?:\#|//)[^\n]*+|/\*.*?(?:\*/|\Z)"
_WORD = r"[\w.][\w.\u0300-\u036f]*+(?:-[\w.]++)*+"
_HTML = r"<(?:[^<>]++|<[^<>]*+>)*+>"
_VALUE = rf"{STRING}(?:\s*+\+\s*+{STRING})*+|{_HTML}|[^\s,;\[\]{{}}]++"
TOKEN = re.compile(
    rf"""{_WORD}|<?[-@]++>?|[;\n]|{STRING}|=\s*+(?:{_VALUE})
    |\[(?:[^\]\["=]++|=\s*+{_HTML}|=|{STRING})*+\]?|:(?:{_WORD}|{STRING})|{COMMENT}|\S""",
    re.S | re.X,
)
_ATTRIBUTE = rf"{COMMENT}|({STRING}|[^\s,;=]++)(?:\s*+=\s*+({_VALUE}))?"
_ARROWS = {
    **dict.fromkeys(("->", "-->", "→", "⟶"), "->"),
    **dict.fromkeys(("<-", "<--", "←", "⟵"), "<-"),
    **dict.fromkeys(("<->", "<-->", "↔", "⟷"), "<->"),
    **{arrow: arrow for arrow in ("--", "---", "@->", "<-@", "@-@", "@--", "--@")},
}


def parse_statements(
    text: str, start: int = 0, end: int = limits.GRAPH_BYTES, dot: bool = False
) -> Drawing:
    """Read the statements in `text[start:end]`. `dot` turns on DOT's keywords, lists and ports."""
    return _Parser(text, start, end, dot).run()


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def unquote(token: str) -> str:
    if not token.startswith('"'):
        return token
    return re.sub(r'\\(["\\])|\\\r?\n', lambda escape: escape[1] or "", token[1:-1])


class _Parser:
    """One pass over the tokens, with a stack of its own for braces."""

    def __init__(self, text: str, start: int, end: int, dot: bool) -> None:
        self.text, self.start, self.end, self.dot = text, start, end, dot
        self.tokens: list[str] = TOKEN.findall(text, start, end)
        self.nodes: dict[str, Attributes] = {}
        self.links: list[Link] = []
        self.mentions: list[str] = []
        #: For each open brace, where it is and the statement that it interrupted.
        self.stack: list[tuple[Any, ...]] = []
        self.defaults: dict[str, Attributes] = {"node": {}, "edge": {}, "graph": {}}
        #: The nodes just read, and the arrow after them that still waits for its other end.
        self.left: list[str] = []
        self.arrow = ""
        #: The attributes that the edges of this statement share; `None` until it has an edge.
        self.style: dict[str, object] | None = None
        #: Where a name began a statement with only a space or a comma before it.
        self.run_ons: list[int] = []

    def run(self) -> Drawing:
        tokens, resume = [*self.tokens, "", ""], 0
        for index, token in enumerate(self.tokens):
            if index < resume:
                continue
            if token in _ARROWS:
                if self.arrow or not self.left:
                    self.fail(index, f"{token} has no node before it")
                self.arrow = _ARROWS[token]
            elif token == ";":
                self.finish(index)
            elif token[0].isalnum() or token[0] in '"_.':
                if self.dot or tokens[index + 1][:1] in ("=", "["):
                    resume = self.special(index, tokens)
                    if resume:
                        continue
                if self.left and not self.arrow and tokens[index - 1] != "\n":
                    self.run_ons.append(index)
                self.operand([self.node(index)], index)
            elif token != "\n":
                self.punctuation(index, token)
        self.finish(len(self.tokens) - 1)
        if self.stack:
            self.fail(self.stack[-1][0], "this { is never closed")
        if self.run_ons:
            self.check_run_ons()
        return self.relabelled() if self.dot else assemble(self.nodes, self.links)

    def node(self, index: int) -> str:
        name = self.tokens[index]
        if name[0] == '"':
            if not re.fullmatch(STRING[:-1], name, re.S):
                self.fail(index, "a quotation mark is never closed")
            name = unquote(name)
        elif name[0] == "." and not name.strip("."):
            self.fail(index, f"unexpected {name}")
        if name not in self.nodes:
            if len(self.nodes) == limits.GRAPH_NODES:
                self.fail(
                    index,
                    f"there are more than the limit of {limits.GRAPH_NODES:,} nodes",
                    TooLarge,
                )
            self.nodes[name] = self.defaults["node"]
        if self.stack:
            self.mentions.append(name)
        return name

    def operand(self, names: list[str], index: int) -> None:
        if self.arrow:
            if self.style is None:
                self.style = {**self.defaults["edge"]}
            if len(self.links) + len(self.left) * len(names) > limits.GRAPH_EDGES:
                self.fail(
                    index,
                    f"there are more than the limit of {limits.GRAPH_EDGES:,} edges",
                    TooLarge,
                )
            self.links += [(a, self.arrow, b, self.style) for a in self.left for b in names]
            self.arrow = ""
        else:
            self.style = None
        self.left = names

    def finish(self, index: int) -> None:
        if self.arrow:
            self.fail(index, f"{self.left[-1]} {self.arrow} has no node after it")
        self.left = []

    def special(self, index: int, tokens: list[str]) -> int:
        """Read an option, a keyword or a list of nodes, and say where it ends; else 0."""
        word, after = tokens[index].lower(), index + 1
        while tokens[after] == "\n":
            after += 1
        if tokens[after].startswith("=") and len(tokens[after]) > 1:
            if (word in ROLES and len(word) > 1) or ">" in tokens[after][:2]:
                self.fail(index, "unexpected =. Write A -> B for an edge, A [latent] for a mark")
            self.finish(index)
            return after + 1
        if word in self.defaults and tokens[after][:1] == "[":
            self.finish(index)
            settings = self.attributes(after)
            if None in settings.values() if word == "graph" else not self.dot:
                self.fail(index, f"a node named {word} needs quotes; DOT needs digraph {{ }}")
            self.defaults = {**self.defaults, word: {**self.defaults[word], **settings}}
            return after + 1
        if not self.dot:
            return 0
        if word == "subgraph":
            return after if tokens[after] == "{" else after + 1
        if tokens[index + 1] != ",":
            return 0
        names, last = [self.node(index)], index
        while tokens[last + 1] == ",":
            last += 2
            while tokens[last] == "\n":
                last += 1
            if not (tokens[last][:1].isalnum() or tokens[last].startswith(('"', "_"))):
                self.fail(index, "a comma must be followed by a node")
            names.append(self.node(last))
        if tokens[last + 1] in _ARROWS and self.arrow:
            self.fail(last, "a comma between two edges is ambiguous; use ; or { }")
        self.operand(names, index)
        return last + 1

    def punctuation(self, index: int, token: str) -> None:
        if token == "{":
            self.open(index)
        elif token == "}" and self.stack:
            self.close(index)
        elif token[0] == "[" and self.left and not self.arrow:
            self.annotate(index)
        elif token.startswith("/*") and not token.endswith("*/"):
            self.fail(index, "this comment is never closed")
        elif token == "," and not self.arrow:
            pass
        elif not token.startswith(("#", "//", "/*")) and not (self.dot and token[0] == ":"):
            if token in "“”„‘’'":
                self.fail(index, f'unexpected {token}. Names go in straight double quotes: "a b"')
            if token[0] in "-<>–—−":
                self.fail(index, f"unexpected {token}. The edges are ->, <- and <->")
            self.fail(index, f"unexpected {token[:20]!r}. A name with signs in it needs quotes")

    def open(self, index: int) -> None:
        before = [token for token in self.tokens[max(0, index - 3) : index] if token != "\n"]
        if not self.arrow and any(word.lower() in KINDS for word in before[-2:]):
            self.fail(index, "one graph cannot hold another")
        if len(self.stack) == limits.GRAPH_NESTING:
            self.fail(index, f"braces are nested deeper than the limit of {limits.GRAPH_NESTING}")
        outside = self.left, self.arrow, self.style, self.defaults
        self.stack.append((index, len(self.mentions), *outside))
        self.left, self.arrow = [], ""

    def close(self, index: int) -> None:
        self.finish(index)
        brace, mentioned, self.left, self.arrow, self.style, self.defaults = self.stack.pop()
        after = "".join(self.tokens[index + 1 : index + 2])
        titled = self.left and self.style is None and self.tokens[brace - 1][0] not in "[}"
        if titled and not (self.dot or self.arrow or after in _ARROWS or after[:1] == "["):
            self.fail(brace, f"only dag or digraph comes before {{, not {self.left[0]}")
        self.mentions[mentioned:] = members = list(dict.fromkeys(self.mentions[mentioned:]))
        self.operand(members, index)

    def annotate(self, index: int) -> None:
        attributes = self.attributes(index)
        if self.style is not None:
            self.style.update(attributes)
            return
        before = self.tokens[max(0, index - 3) : index - 1]
        if not self.dot and before[-1:] == [","] and before[0][0] != "[":
            self.fail(index, "to mark several nodes at once, put them in braces: {A B} [latent]")
        for key, value in attributes.items() if self.start and not self.dot else ():
            if ROLES.get(key) in ("latent", "selected") and str(value).lower() in NO:
                self.fail(index, f"dagitty sets the mark {key} whatever its value. Remove it")
        for name in self.left:
            self.nodes[name] = {**self.nodes[name], **attributes}

    def attributes(self, index: int) -> dict[str, object]:
        token = self.tokens[index]
        if not token.endswith("]"):
            self.fail(index, "this [ is never closed")
        pairs = re.findall(_ATTRIBUTE, token[1:-1], re.S)
        return {unquote(key): unquote(value) if value else None for key, value in pairs if key}

    def check_run_ons(self) -> None:
        """Refuse `X -> Heart Disease`, which would draw an edge to Heart and a lone Disease."""
        tokens, checked = [*self.tokens, ";"], 0
        linked = {end for left, _, right, _ in self.links for end in (left, right)}
        for index in self.run_ons:
            if index < checked:
                continue
            first = last = index
            while tokens[first - 1] not in (";", "\n", "{", "}"):
                first -= 1
            while tokens[last] not in (";", "\n", "{", "}"):
                last += 1
            checked = last
            joined, lone = set(), []
            for place in range(first, last):
                if tokens[place - 1] in _ARROWS or tokens[place + 1] in _ARROWS:
                    joined.add(tokens[place])
                elif tokens[place][0].isalnum() and tokens[place + 1][0] not in "[=":
                    lone.append(tokens[place])
            if joined and lone and joined.isdisjoint(lone):
                self.fail(
                    index,
                    f"{lone[0]} stands beside an edge but is no part of it. Put a name with spaces "
                    "in double quotes, a group of nodes in { }, and ; between statements",
                )
            at_top = self.start == 0 and "{" not in (tokens[first - 1], tokens[last])
            if at_top and len(lone) == last - first and self.links and linked.isdisjoint(lone):
                self.fail(
                    first,
                    f"{' '.join(lone)[:40]!r} reads as several lone nodes. Put # before a title, "
                    "or dag { } around the graph, or ; between nodes",
                )

    def relabelled(self) -> Drawing:
        """Programs that write DOT often number the nodes and keep the names in the labels."""
        labels = {name: str(marks.get("label", "\\N")) for name, marks in self.nodes.items()}
        numbered = all(re.fullmatch(r"(n|node|)_?\d+", name, re.I) for name in labels)
        if not numbered or len(set(labels.values()) - {"\\N"}) < len(labels):
            return assemble(self.nodes, self.links)
        nodes = {labels[name]: marks for name, marks in self.nodes.items()}
        links = [(labels[a], arrow, labels[b], style) for a, arrow, b, style in self.links]
        return assemble(nodes, links, numbered=True)

    def fail(self, index: int, problem: str, error: type[InputError] = InputError) -> NoReturn:
        token = next(islice(TOKEN.finditer(self.text, self.start, self.end), index, None))
        column = token.start() - self.text.rfind("\n", 0, token.start())
        raise error(f"line {line_of(self.text, token.start())}, column {column}: {problem}")
