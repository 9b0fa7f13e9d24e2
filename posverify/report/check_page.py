"""The report of `check`."""

from markupsafe import Markup

from posverify.errors import listing
from posverify.report import check, positivity
from posverify.report.answers import Answers, Shown
from posverify.report.diagram import diagram
from posverify.report.elements import joined, section, tag
from posverify.report.formulas import formula_blocks
from posverify.report.html import document, draw
from posverify.report.methods import methods_paragraph
from posverify.report.pairs import pairs_shown
from posverify.report.plot import plot
from posverify.report.support import overlap_figure, support_figures
from posverify.tasks.check_result import Check
from posverify.tasks.result import MIN_PEOPLE

_PAPER = (
    "Hwang I, Choe Y, Kwon Y, Lee S. On Positivity Condition for Causal Inference. "
    "Proceedings of the 41st International Conference on Machine Learning, PMLR 235, 2024."
)
_MEANINGS = {
    "identified": "every model of the graph that fits the observations gives the same answer",
    "not identifiable": "two models that no observation can tell apart give different answers",
    "needs a model": "the formula reads a continuous column, so counting cannot give the answer",
    "undefined": "the given values cannot occur under the intervention",
    "unknown": "neither a formula nor a pair of models settled it",
}
_LIMIT = "The chance is an upper confidence limit, which allows for the number of groups tried."


def page(whole: Check, min_people: int = MIN_PEOPLE) -> str:
    shown = Shown(whole, min_people)
    result, query = shown.result, whole.query
    title = f"The effect of {listing(query.treatments, 4)} on {listing(query.outcomes, 4)}"
    verdicts = {effect.verdict for effect in whole.leading}
    meanings = (
        joined(tag("b", f"{verdict.capitalize()}:"), f" {meaning}. ")
        for verdict, meaning in _MEANINGS.items()
        if verdict in verdicts
    )
    adjusted = {name for effect in whole.leading for name in effect.adjustment or ()}
    pairs = [
        (effect.certificate, check.SHOWN[effect.shown])
        for effect in result.leading
        if effect.certificate and effect.shown and not shown.guarded
    ]

    def plots(tables: list[Answers], caption: str) -> Markup:
        if result.basis == "declared support":
            return draw(check.grids(tables, shown))
        return joined(*(plot(table, caption) for table in tables))

    groups = draw(positivity.group_blocks(shown))
    contrasts = plots(shown.contrast_tables, "The first level named, less the second.")
    parts = plots(shown.population_tables, "")
    warning = "These concern other populations. They do not stand in for the contrasts in everyone."
    return document(
        title if query.do else str(query),
        whole.status,
        draw([check.headline(shown)]),
        tag("p", *meanings, shown.caveat, class_="aside"),
        section(
            "Positivity", groups, groups and tag("p", _LIMIT, class_="aside"), overlap_figure(shown)
        ),
        section("Effects", plots(shown.effect_tables, "The outcome at each setting.")),
        section("Contrasts", contrasts, draw([shown.ratios])),
        section("Different questions", parts and tag("p", warning), parts),
        section("Reasons and remedies", draw(check.findings(shown), "h3")),
        section("Graph", diagram(whole.graph, query, adjusted)),
        section("Formula and positivity condition", draw(formula_blocks(shown), "h3")),
        section("Support", support_figures(shown)),
        section("Models that the observations cannot tell apart", pairs_shown(pairs)),
        section("Domains assumed", draw([check.domains(shown)])),
        section("Notes", draw(check.notes(shown))),
        section(
            "For a methods section",
            tag("blockquote", methods_paragraph(shown)),
            tag("p", _PAPER, class_="aside"),
        ),
    )
