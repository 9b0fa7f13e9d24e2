"""The report of `check`."""

from markupsafe import Markup

from posverify.errors import listing
from posverify.report import answers, check
from posverify.report.blocks import Paragraph, Verdict
from posverify.report.diagram import diagram
from posverify.report.elements import joined, tag
from posverify.report.formulas import formula_blocks
from posverify.report.html import draw
from posverify.report.methods import methods_paragraph
from posverify.report.page import PAPER, document, section
from posverify.report.pairs import pairs_shown
from posverify.report.plot import plot, verdict_table
from posverify.report.support import support_figures
from posverify.tasks.check_result import Check

_MEANINGS = {
    "identified": "every model of the graph that fits the observations gives the same answer",
    "not identifiable": "two models that no observation can tell apart give different answers",
    "undefined": "the given values cannot occur under the intervention",
    "unknown": "neither a formula nor a pair of models settled it",
}
_INVENTED = (
    "These models are a proof, not a fit. They follow which combinations of values occur in the "
    "data, but not how often, so their effects are not estimates and may lie outside the bounds."
)


def page(result: Check) -> str:
    query, leading = result.query, result.leading
    title = str(query)
    if query.do:
        title = f"The effect of {listing(query.treatments, 4)} on {listing(query.outcomes, 4)}"
    adjusted = {name for effect in leading for name in effect.adjustment or ()}
    pairs = [
        (effect.certificate, f"{check.SHOWN[effect.shown]} and give the same observations")
        for effect in leading
        if effect.certificate and effect.shown
    ]
    *answered, other_populations = _answers(result)
    invented = tag("p", _INVENTED) if pairs and result.basis == "table" else None
    return document(
        title,
        draw([Verdict(check.headline(result), result.status)]),
        *answered,
        section("Graph", diagram(result.graph, query, adjusted)),
        section("Formula and positivity condition", draw(formula_blocks(result), "h3")),
        section("Support", support_figures(result), draw(check.findings(result), "h3")),
        section("Models that the observations cannot tell apart", invented, pairs_shown(pairs)),
        other_populations,
        section("Domains assumed", draw([check.domains(result)])),
        section("Notes", draw(map(Paragraph, check.notes(result)))),
        section(
            "For a methods section",
            tag("blockquote", methods_paragraph(result)),
            tag("p", PAPER, class_="aside"),
        ),
    )


def _answers(result: Check) -> list[Markup]:
    def shown(table: answers.Answers | None, caption: str, with_zero: bool = True) -> Markup:
        if table is None:
            return joined()
        if result.basis == "declared support":
            return verdict_table(table)
        return plot(table, caption, with_zero)

    verdicts = {effect.verdict for effect in result.leading}
    meanings = (
        joined(tag("b", f"{verdict.capitalize()}:"), f" {meaning}. ")
        for verdict, meaning in _MEANINGS.items()
        if verdict in verdicts
    )
    caption = "The outcome if everyone were given each level of the treatment."
    if result.query.given or not result.query.do:
        caption = "The outcome at each setting of the query."
    effects = (shown(t, caption, t.title.startswith("P(")) for t in answers.effect_tables(result))
    contrasts = shown(answers.contrast_table(result), "The first level named, less the second.")
    parts = shown(answers.population_table(result), check.POPULATIONS)
    warning = "These concern other populations. They do not stand in for the contrasts in everyone."
    return [
        tag("p", *meanings, class_="aside"),
        section("Effects", *effects),
        section("Contrasts", contrasts),
        section("Different questions", parts and tag("p", warning), parts),
    ]
