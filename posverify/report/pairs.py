"""Pairs of models on a page, each with its certificate to download."""

import json
from base64 import b64encode
from collections.abc import Sequence

from markupsafe import Markup

from posverify.models.pair import Pair
from posverify.report import models
from posverify.report.blocks import Blocks, more
from posverify.report.conditions import counterexample_summary
from posverify.report.diagram import diagram
from posverify.report.elements import joined, section, tag
from posverify.report.html import document, draw
from posverify.tasks.counterexample import Counterexample

MOST_PAIRS = 4
#: A larger certificate stays out of the page.
MOST_BYTES = 500_000


def page(result: Counterexample, pair: Pair) -> str:
    return document(
        f"A counterexample for {result.query}",
        result.status,
        draw(counterexample_summary(result)),
        section("Graph", diagram(pair.graph, pair.query)),
        section("Pair of models", pairs_shown([(pair, "agree on the observations")])),
    )


def pairs_shown(pairs: Sequence[tuple[Pair, str]]) -> Markup:
    """Each pair comes with a phrase that says what its two models share."""
    shown = (_pair(*pair, f"pair-{n}.json") for n, pair in enumerate(pairs[:MOST_PAIRS], 1))
    rest = more(pairs, MOST_PAIRS, "… and {:,} more, which --certificate saves.")
    return joined(*shown, draw([rest]))


def _pair(pair: Pair, shared: str, name: str) -> Markup:
    apart = (tag("div", draw(models.own_blocks(pair, side))) for side in (0, 1))
    first, second = map(models.exact_text, pair.effects)
    saved = (json.dumps(pair.to_dict(), separators=(",", ":")) + "\n").encode()
    link = joined("The certificate is too large for this page; --certificate saves it.")
    if len(saved) <= MOST_BYTES:
        address = f"data:application/json;base64,{b64encode(saved).decode()}"
        link = tag("a", f"Download {name}", href=address, download=name)
        link += " and check it in exact arithmetic: " + tag("code", f"posverify replay {name}")
    return joined(
        tag("h3", f"{pair.query} is {first} in one model and {second} in another"),
        tag("p", f"Both are models of the graph, and they {shared}. They differ only here:"),
        tag("div", *apart, class_="models"),
        _folded("The equations that they share", models.shared_blocks(pair)),
        _folded("The distribution that both give", models.observed_blocks(pair)),
        tag("p", link, class_="download"),
    )


def _folded(summary: str, blocks: Blocks) -> Markup:
    content = draw(blocks)
    return content and tag("details", tag("summary", summary), content)
