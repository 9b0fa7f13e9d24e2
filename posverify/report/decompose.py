"""The view of `decompose`."""

from posverify.errors import listing
from posverify.report.blocks import Block, Facts, Heading, Paragraph, Verdict
from posverify.tasks.decompose import Decomposition

MOST_FACTORS = 40


def view(result: Decomposition) -> list[Block]:
    blocks: list[Block] = [
        Verdict(f"The c-factors in the order {listing(result.order, 30)}", result.status)
    ]
    for factor in result.factors[:MOST_FACTORS]:
        facts = Facts(
            [
                ("anchors", listing(factor.anchors)),
                ("equals", factor.formula),
                ("if", factor.computable),
                ("is 0 if", factor.zero),
            ]
        )
        blocks += [Heading(f"Q[{listing(factor.district)}]"), facts]
    if len(result.factors) > MOST_FACTORS:
        blocks.append(Paragraph(f"The JSON holds {len(result.factors) - MOST_FACTORS:,} more."))
    return blocks
