"""The report of `check`."""

from markupsafe import Markup

from posverify.errors import listing
from posverify.report import answers, check, positivity
from posverify.report.blocks import Paragraph
from posverify.report.diagram import diagram
from posverify.report.elements import joined, tag
from posverify.report.formulas import formula_blocks
from posverify.report.html import draw
from posverify.report.methods import methods_paragraph
from posverify.report.page import PAPER, document, section
from posverify.report.pairs import pairs_shown
from posverify.report.plot import plot
from posverify.report.support import overlap_figure, support_figures
from posverify.tasks.check_result import Check
from posverify.tasks.disclosure import Disclosure
from posverify.tasks.result import MIN_PEOPLE

_MEANINGS = {
    "identified": "every model of the graph that fits the observations gives the same answer",
    "not identifiable": "two models that no observation can tell apart give different answers",
    "needs a model": "the formula reads a continuous column, so counting cannot give the answer",
    "undefined": "the given values cannot occur under the intervention",
    "unknown": "neither a formula nor a pair of models settled it",
}
_LIMIT = "The chance is an upper confidence limit, which allows for the number of groups tried."


def page(whole: Check, min_people: int = MIN_PEOPLE) -> str:
    shown = Disclosure(whole, min_people)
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

    def plots(tables: list[answers.Answers], caption: str) -> Markup:
        if result.basis == "declared support":
            return draw(block for table in tables for block in check.grid(table, result))
        return joined(*(plot(table, caption) for table in tables))

    groups = draw(positivity.group_blocks(shown))
    contrasts = plots(answers.contrast_tables(result), "The first level named, less the second.")
    parts = plots(answers.population_tables(result), "")
    warning = "These concern other populations. They do not stand in for the contrasts in everyone."
    return document(
        title if query.do else str(query),
        draw([check.headline(shown)]),
        tag("p", *meanings, _withheld(shown), class_="aside"),
        section(
            "Positivity", groups, groups and tag("p", _LIMIT, class_="aside"), overlap_figure(shown)
        ),
        section("Effects", plots(answers.effect_tables(result), "The outcome at each setting.")),
        section("Contrasts", contrasts, draw(answers.ratio_blocks(result))),
        section("Different questions", parts and tag("p", warning), parts),
        section("Reasons and remedies", draw(check.findings(shown), "h3")),
        section("Graph", diagram(whole.graph, query, adjusted)),
        section("Formula and positivity condition", draw(formula_blocks(shown), "h3")),
        section("Support", support_figures(shown)),
        section("Models that the observations cannot tell apart", pairs_shown(pairs)),
        section("Domains assumed", draw([check.domains(shown)])),
        section("Notes", draw(map(Paragraph, check.notes(shown)))),
        section(
            "For a methods section",
            tag("blockquote", methods_paragraph(shown)),
            tag("p", PAPER, class_="aside"),
        ),
    )


def _withheld(shown: Disclosure) -> str:
    """The page says what it leaves out, and how its author can see that."""
    if not shown.guarded:
        return ""
    kinds = ("effects", "contrasts", "means", "mean_contrasts")
    fewer = any(len(getattr(shown.result, k)) < len(getattr(shown.whole, k)) for k in kinds)
    left_out = ["some of the answers"] * fewer
    left_out += ["notes that quote the data"] * (len(shown.result.notes) < len(shown.whole.notes))
    left_out += ["the pairs of models"] * any(e.certificate for e in shown.whole.leading)
    text = f"This page describes no fewer than {shown.least} people (see --min-people)."
    text += f" It leaves out {' and '.join(left_out)}." * bool(left_out)
    return text + " Bounds are rounded outwards." * (not _ends(shown.result) <= _ends(shown.whole))


def _ends(result: Check) -> set[float]:
    found: list[answers.Answer] = [*result.effects, *result.means]
    return {end for answer in found for end in (answer.modelled or answer).bounds}
