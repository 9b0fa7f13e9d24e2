"""Results to draw, and a reader of the pages that they give."""

import xml.etree.ElementTree as ET
from pathlib import Path

import posverify
from posverify.report.check_page import page

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BACKDOOR = "Z -> X -> Y; Z -> Y"
HOSTILE = [
    "<script>document.title='run'</script>",
    '"><img src=x onerror=alert(1)>',
    "</style></title></svg></math><h1>",
    "a&amp;b $x$ }] <wbr> \\",
    "漢字\u202e\x1b[31m' onload='x",
]


def study(**options):
    return posverify.check(EXAMPLES / "study.dagitty", data=EXAMPLES / "study.csv", **options)


def on_counts(graph, query, names, counts, **options):
    data = dict(zip(names, map(list, zip(*counts, strict=True)), strict=True))
    return posverify.check(graph, query, data | {"n": list(counts.values())}, "n", **options)


def hostile():
    """Every name and every value tries to be markup."""
    z, x, y, u, _ = HOSTILE
    graph = posverify.Graph([(z, x), (z, y), (x, y), (u, x)], latent=[u], exposure=[x], outcome=[y])
    counts = {(a, b, c): 3 for a in HOSTILE for b in HOSTILE[:2] for c in HOSTILE[3:] if a != b}
    return on_counts(graph, None, [z, x, y], counts)


def parsed(html):
    """Our HTML is XML too, but for its void elements, so this checks that it is well formed."""
    html = html.removeprefix("<!DOCTYPE html>").replace("<wbr>", "")
    if "<meta" in html:
        html = html[: html.index("<meta")] + html[html.index("<title>") :]
    return ET.fromstring(html)


def page_of(result, min_people=5):
    return parsed(page(result, min_people))


def text_of(element):
    return "".join(element.itertext())


def having(root, style):
    return [element for element in root.iter() if style in element.get("class", "").split()]


def section(root, title):
    return next(part for part in root.iter("section") if text_of(part[0]) == title)
