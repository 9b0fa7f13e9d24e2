"""The report of `counterexample`."""

from posverify.models.pair import Pair
from posverify.report import page as shell
from posverify.report.counterexample import summary
from posverify.report.diagram import diagram
from posverify.report.html import draw
from posverify.report.pairs import pairs_shown
from posverify.tasks.counterexample import Counterexample


def page(result: Counterexample, pair: Pair) -> str:
    return shell.document(
        f"A counterexample for {result.query}",
        draw(summary(result)),
        shell.section("Graph", diagram(pair.graph, pair.query)),
        shell.section("Pair of models", pairs_shown([(pair, "agree on the observations")])),
    )
