"""Reading a graph from text or a file, in whichever format it was saved."""

import gzip
import io
import os
import re
import unicodedata
import zlib
from pathlib import Path

from posverify import limits
from posverify.errors import InputError, TooLarge, listing, nearest
from posverify.files import decode, protect, read_bytes
from posverify.graphs.blocks import choose, find_blocks, has_content, parse_block
from posverify.graphs.dagitty import parse_statements
from posverify.graphs.drawing import Drawing

_LOOK_ALIKES = {0xA0: " ", 0x202F: " ", 0x200B: "", 0xFEFF: ""}

#: The paper's graphs (Figs. 1, 2 and 4), and the smallest graph with a hedge.
BUILT_IN = {
    "backdoor": "Z -> X; Z -> Y; X -> Y",
    "frontdoor": "X -> Z -> Y; X <-> Y",
    "napkin": "W -> R -> X -> Y; W <-> X; W <-> Y",
    "bow": "X -> Y; X <-> Y",
    "fig2a": "Z1 -> X -> Y; Z1 -> Z2 -> Y",
    "fig2b": "W -> X -> Z -> Y; W -> Y",
}


def parse_drawing(text: str, which: int | str | None = None) -> Drawing:
    """Read graph text or a built-in name. `which` picks one of several graphs, counting from 1."""
    if not isinstance(text, str):
        raise InputError(f"graph text must be a str, not {type(text).__name__}")
    if len(text) > limits.GRAPH_BYTES:
        raise InputError(
            f"the graph's text is longer than the limit of {limits.GRAPH_BYTES // 2**20} MiB"
        )
    if len(text) < 1000 and not any(sign in text for sign in '>{["'):
        text = _expand_name(text.strip())
    return _parse(text.lstrip("\ufeff"), which)


def read_drawing(path: Path, which: int | str | None = None) -> Drawing:
    """Read a graph file. Its content decides the format, whatever its extension."""
    text = read_graph_text(path)
    try:
        return _parse(text, which, saved=True)
    except InputError as error:
        table = path.suffix.lower() in (".csv", ".tsv")
        hint = ". This stands where the graph does; a table goes in --data." if table else ""
        raise InputError(f"{path}: {error}{hint}") from None


def read_graph_text(path: Path) -> str:
    """The text of a graph or network file, which may be gzipped."""
    content = read_bytes(path, limits.GRAPH_BYTES)
    protect(path)
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.GRAPH_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path} is damaged: {error}") from None
        if len(content) > limits.GRAPH_BYTES:
            raise InputError(
                f"{path} unpacks to more than the limit of {limits.GRAPH_BYTES // 2**20} MiB"
            )
    # Names that look alike are one name, however an editor or a web page stored them.
    return unicodedata.normalize("NFC", decode(content, path).translate(_LOOK_ALIKES))


def is_bif(text: str) -> bool:
    return "variable" in text and bool(re.search(r"\{[^{}]*?\btype\s+discrete\s*\[", text))


def _expand_name(text: str) -> str:
    """A built-in graph's text. A mistyped name or a file's name must not pass for a lone node."""
    name = re.sub(r"[-_. ]", "", text.lower())
    if name in BUILT_IN:
        return f"X [exposure]; Y [outcome]; {BUILT_IN[name]}"
    if re.search(r"[;\n<→←↔⟶⟵⟷]|--", text) or len(text) < 3:
        return text
    if re.search(r"[/\\]|\.[A-Za-z]\w*$", text):
        problem = "" if os.path.isfile(text) else ", and there is no such file"
        raise InputError(
            f"{text} looks like a file's name{problem}. From Python, a file is a pathlib.Path."
        )
    if " " in text:
        return text
    close = nearest(name, BUILT_IN)
    hint = f"Did you mean {close}?" if close else f"Those are {listing(BUILT_IN)}."
    raise InputError(f'{text} is not a built-in graph. {hint} For a lone node, write "{text}".')


def _parse(text: str, which: int | str | None, saved: bool = False) -> Drawing:
    if not text.strip():
        raise InputError("the graph is empty")
    if text.startswith(("dag {", "dag{", "digraph {")):
        drawing = None
    elif not re.search(r'[>{["#;:`→←↔⟶⟵⟷]|<-|--', text) and re.search(r"\n[ \r]*+\n", text.strip()):
        from posverify.graphs.listings import parse_old_dagitty

        drawing = parse_old_dagitty(text)
    else:
        drawing = _parse_unbraced(text, saved)
    if drawing is None:
        return parse_block(text, find_blocks(text), which)
    choose([""], which)
    return drawing


def _parse_unbraced(text: str, saved: bool) -> Drawing | None:
    """Read any format but `dag { }` and DOT, for which the result is `None`."""
    try:
        drawing = parse_statements(text)
    except TooLarge:  # Well formed, so no other format need be tried.
        raise
    except InputError:
        from posverify.graphs import bif, listings, objects

        # Emptied, not removed, so that lines keep their numbers.
        unfenced = re.sub(r"(?m)^[ \t]*+(```|~~~).*", "", text)
        if re.search(r"(?im)^[ \t]*+Graph Nodes:", text):
            return listings.parse_tetrad(unfenced)
        if re.search(r"(?im)^[ \t]*+<NODES>", text):
            return listings.parse_fusion(unfenced)
        if is_bif(text):
            return bif.Declarations(unfenced).drawing()
        if find_blocks(text):
            return None
        if re.search(r"\bgraph\s*+\[", text):
            return objects.parse_gml(unfenced)
        if unfenced == text:
            raise
        drawing = parse_statements(unfenced)
    # Lines of several words with no arrow may be a list of edges, and must not pass for lone nodes.
    doubtful = saved or ("\n" in text.strip() and re.search(r"(?m)^\w++[ \t,]++\w", text))
    if not drawing.nodes or (doubtful and not has_content(drawing) and not re.search('[;"]', text)):
        raise InputError("no graph was found: there is no edge, and no dag { }")
    return drawing
