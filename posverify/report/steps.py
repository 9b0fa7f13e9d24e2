"""A derivation, step by step."""

from collections.abc import Sequence

from posverify.derive.derivation import CheckedStep
from posverify.derive.rules import Instance, Terms
from posverify.errors import listing
from posverify.language import terms as t
from posverify.language.signs import both
from posverify.report.blocks import Block, Facts, Heading, Paragraph

MOST_STEPS = 200


def step_blocks(steps: Sequence[CheckedStep]) -> list[Block]:
    blocks: list[Block] = []
    for number, (step, use, needs) in enumerate(steps[:MOST_STEPS], 1):
        lines: list[tuple[str, str | t.Node]] = [("replace", step.replace), ("by", step.by)]
        if use:
            lines.append(("since", _separation(use)))
        if needs:
            lines.append(("needs", both([t.Comparison(need, ">") for need in needs])))
        title = f"Step {number}: " + (f"rule {use.rule}" if use else "probability")
        blocks += [Heading(title), Facts(lines)]
    if len(steps) > MOST_STEPS:
        blocks.append(Paragraph(f"The JSON holds {len(steps) - MOST_STEPS:,} more steps."))
    return blocks


def _separation(use: Instance) -> str:
    claim = f"{_names(use.y)} ⊥ {_names(use.z)}" + (f" | {_names(use.w)}" if use.w else "")
    cuts = [_names(use.x)] if use.x else []
    if use.rule == "2":
        cuts.append(f"the edges out of {_names(use.z)}")
    if use.rule == "3":
        spared = f" (but for ancestors of {_names(use.w)})" if use.w else ""
        cuts.append(f"the edges into {_names(use.z)}{spared}")
    return f"{claim} in the graph" + (f" without {' and '.join(cuts)}" if cuts else "")


def _names(terms: Terms) -> str:
    return listing(term.name for term in terms)
