"""The report of `counterexample`."""

from posverify.models.pair import Pair
from posverify.report.counterexample import summary
from posverify.report.diagram import diagram
from posverify.report.html import draw
from posverify.report.page import document, section
from posverify.report.pairs import pairs_shown
from posverify.tasks.counterexample import Counterexample


def page(result: Counterexample, pair: Pair) -> str:
    graph = section("Graph", diagram(pair.graph, pair.query))
    models = section("Pair of models", pairs_shown([(pair, "agree on the observations")]))
    return document(f"A counterexample for {result.query}", draw(summary(result)), graph, models)
