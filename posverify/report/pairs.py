"""Pairs of models on a page, each with its certificate to download."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from itertools import product
from math import prod

from markupsafe import Markup

from posverify.errors import listing
from posverify.models.mechanism import Setting
from posverify.models.pair import Pair
from posverify.report.blocks import Block, Grid, Paragraph
from posverify.report.elements import joined, tag
from posverify.report.html import draw
from posverify.report.models import MOST_ROWS, exact_text, pair_parts, row_text, setting_text
from posverify.report.page import folded

MOST_PAIRS = 4
#: The certificates in one page hold at most this many bytes.
MOST_BYTES = 1_500_000
_MOST_SETTINGS = 10_000


def pairs_shown(pairs: Sequence[tuple[Pair, str]]) -> Markup:
    """Each pair comes with a phrase that says what its two models share."""
    parts, room = [], MOST_BYTES
    for number, (pair, shared) in enumerate(pairs[:MOST_PAIRS], 1):
        saved = (json.dumps(pair.to_dict(), separators=(",", ":")) + "\n").encode()
        link = tag("p", "The certificate is too large for this page; --certificate saves it.")
        if len(saved) <= room:
            room -= len(saved)
            link = _download(saved, f"pair-{number}.json")
        parts.append(_pair(pair, shared, link))
    if len(pairs) > MOST_PAIRS:
        parts.append(
            tag("p", f"… and {len(pairs) - MOST_PAIRS:,} more, which --certificate saves.")
        )
    return joined(*parts)


def _download(content: bytes, name: str) -> Markup:
    address = f"data:application/json;base64,{b64encode(content).decode()}"
    link = tag("a", f"Download {name}", href=address, download=name)
    command = tag("code", f"posverify replay {name}")
    return tag("p", link, " and check it in exact arithmetic: ", command, class_="download")


def _pair(pair: Pair, shared: str, link: Markup) -> Markup:
    common, apart, observed = pair_parts(pair)
    first, second = map(exact_text, pair.effects)
    own = tag("div", *(tag("div", draw(blocks)) for blocks in apart), class_="models")
    if differences := _differences(pair):
        shown, rest = draw(differences), folded("All their equations", joined(own, draw(common)))
    else:
        shown, rest = own, folded("The equations that they share", draw(common))
    return joined(
        tag("h3", f"{pair.query} is {first} in one model and {second} in another"),
        tag("p", f"Both are models of the graph, and they {shared}. They differ only here:"),
        shown,
        rest,
        folded("The distribution that both give", draw(observed)),
        link,
    )


def _differences(pair: Pair) -> list[Block]:
    """The rows that differ, side by side, if the models are alike enough to line them up."""
    first, second = pair.models
    if first.latents != second.latents:
        return []
    hidden = {name: range(len(row)) for name, row in first.latents.items()}
    rows, inputs = [], set[str]()
    for name, one in first.mechanisms.items():
        if (other := second.mechanisms[name]) == one:
            continue
        settings: Iterable[Setting] = dict.fromkeys([*one.rows, *other.rows])
        if one.inputs != other.inputs:
            return []
        if one.otherwise != other.otherwise:
            domains: list[Sequence[str | int]] = [
                hidden.get(n) or pair.domains[n] for n in one.inputs
            ]
            if prod(map(len, domains)) > _MOST_SETTINGS:
                return []
            settings = product(*domains)
        inputs.update(one.inputs)
        for setting in settings:
            if (ours := one.row(setting)) != (theirs := other.row(setting)):
                when = setting_text(dict(zip(one.inputs, setting, strict=True))) or "always"
                rows.append(
                    [name, when, *(row_text(r, pair.domains[name]) for r in (ours, theirs))]
                )
    notes = [f"… and {len(rows) - MOST_ROWS:,} more rows."] * (len(rows) > MOST_ROWS)
    if named := [name for name in hidden if name in inputs]:
        notes.append(f"Hidden causes in both models: {listing(named)}.")
    grid = Grid(["variable", "when", "model 1", "model 2"], rows[:MOST_ROWS])
    return [grid, *map(Paragraph, notes)]
