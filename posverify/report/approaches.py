"""The view of `approaches`."""

from posverify.report.blocks import Block, Facts, Grid, Heading, Verdict
from posverify.report.identify import hedge_blocks
from posverify.smt.answers import scope_text
from posverify.tasks.approaches import Approaches

_VERDICTS = {
    True: "The four approaches give equivalent conditions for {}.",
    False: "The approaches give different conditions for {}. Each is sufficient.",
    None: "It is unknown whether the four approaches agree on {}. Each condition is sufficient.",
}


def view(result: Approaches) -> list[Block]:
    if result.hedge:
        return hedge_blocks(result.query, result.hedge)
    rows = [
        [first, found.name, second, scope_text(found.scope or found.reason or "")]
        for (first, second), found in result.relations.items()
    ]
    return [
        Verdict(_VERDICTS[result.agree].format(result.query), result.status),
        Facts([(name, found.condition) for name, found in result.solutions.items()]),
        Heading("Among the graph's distributions"),
        Grid(["condition of", "is", "beside that of", "scope"], rows),
    ]
