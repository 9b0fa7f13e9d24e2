"""Pairs of models on a page, each with its certificate to download."""

import json
from base64 import b64encode
from collections.abc import Sequence

from markupsafe import Markup

from posverify.models.pair import Pair
from posverify.report.elements import joined, tag
from posverify.report.html import draw
from posverify.report.models import exact_text, pair_parts
from posverify.report.page import folded

MOST_PAIRS = 4
#: A larger certificate stays out of the page.
MOST_BYTES = 500_000


def pairs_shown(pairs: Sequence[tuple[Pair, str]]) -> Markup:
    """Each pair comes with a phrase that says what its two models share."""
    shown = (_pair(*pair, f"pair-{n}.json") for n, pair in enumerate(pairs[:MOST_PAIRS], 1))
    more = tag("p", f"… and {len(pairs) - MOST_PAIRS:,} more, which --certificate saves.")
    return joined(*shown, more if len(pairs) > MOST_PAIRS else None)


def _pair(pair: Pair, shared: str, name: str) -> Markup:
    common, apart, observed = pair_parts(pair)
    first, second = map(exact_text, pair.effects)
    saved = (json.dumps(pair.to_dict(), separators=(",", ":")) + "\n").encode()
    link = joined("The certificate is too large for this page; --certificate saves it.")
    if len(saved) <= MOST_BYTES:
        address = f"data:application/json;base64,{b64encode(saved).decode()}"
        link = tag("a", f"Download {name}", href=address, download=name)
        link += " and check it in exact arithmetic: " + tag("code", f"posverify replay {name}")
    return joined(
        tag("h3", f"{pair.query} is {first} in one model and {second} in another"),
        tag("p", f"Both are models of the graph, and they {shared}. They differ only here:"),
        tag("div", *(tag("div", draw(blocks)) for blocks in apart), class_="models"),
        folded("The equations that they share", draw(common)),
        folded("The distribution that both give", draw(observed)),
        tag("p", link, class_="download"),
    )
