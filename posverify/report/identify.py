"""The view of `identify`."""

from posverify.derive.methods import Solution
from posverify.derive.plan import Hedge
from posverify.errors import listing
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.printing import terms_text
from posverify.language.query import Query
from posverify.report.blocks import Block, Facts, Grid, Heading, Paragraph, Verdict
from posverify.tasks.identify import Identification
from posverify.tasks.result import Status

MOST_FACTORS = 40


def view(result: Identification) -> list[Block]:
    if not result.finished:
        return [
            Verdict(
                f"It is unknown whether {result.query} is identifiable: {result.reason}.",
                result.status,
            )
        ]
    if result.reason:
        return [
            Verdict(
                f"{result.query} is not identifiable from the graph: {result.reason}.",
                result.status,
            ),
            Paragraph(
                "That holds for domains of any size with every cell positive. Particular zeros, or "
                "a treatment with only two values, can still identify it: `check` decides that "
                "on data."
            ),
        ]
    if result.hedge:
        return hedge_blocks(result.query, result.hedge)
    found = result.solution
    assert found
    blocks: list[Block] = [
        Verdict(f"{result.query} is identifiable{_route(found)}.", result.status),
        Facts([("formula", found.formula), ("condition", found.condition)]),
    ]
    if words := _in_words(found.condition):
        blocks.append(Paragraph(words))
    if any(isinstance(node, Bracket) and node.free for node in t.postorder(found.formula)):
        blocks.append(
            Paragraph("A test in square brackets counts as 1 if it holds, and else as 0.")
        )
    if found.route == "front door" and type(result.query) is Query and not result.query.given:
        mediators = listing(found.through)
        enough = (
            f"It is enough that the chosen treatment occurs, and that each value of {mediators} "
            "seen with it is also seen with every other treatment level that occurs."
        )
        blocks.append(Paragraph(enough))
    if result.extra:
        extra = terms_text(result.extra)
        blocks.append(Paragraph(f"Any value of {extra} at which the formula is defined will do."))
    blocks += map(Paragraph, found.notes)
    if found.steps:
        from posverify.report.steps import step_blocks

        blocks += step_blocks(found.steps)
    if found.factors:
        rows = [
            [f"Q[{listing(f.district)}]", listing(f.order), listing(f.anchors)]
            for f in found.factors[:MOST_FACTORS]
        ]
        if len(found.factors) > MOST_FACTORS:
            rows.append([f"and {len(found.factors) - MOST_FACTORS:,} more", "", ""])
        blocks += [Heading("By Theorem 5.1"), Grid(["c-factor", "in the order", "anchors"], rows)]
    return blocks


def hedge_blocks(query: Query, hedge: Hedge) -> list[Block]:
    treated = [node for node in hedge.forest if node in hedge.treatments]
    lines = [("hedge", listing(hedge.forest, 30)), ("inner part", listing(hedge.subforest, 30))]
    if query.given:
        joint = f"P({listing(hedge.outcomes)} | do({listing(hedge.treatments)}))"
        lines.append(("for", f"{joint}, which the conditional effect needs"))
    return [
        Verdict(f"{query} is not identifiable from the graph.", Status.FAILS),
        Facts(lines),
        Paragraph(
            f"Hidden causes link {listing(treated)} to {listing(hedge.subforest)} within the "
            "hedge, and no formula tells their influence from the treatment's, even when every "
            "cell is positive. Particular zeros can still identify the effect: `check` decides "
            "that on data."
        ),
    ]


def _route(found: Solution) -> str:
    if found.route == "adjustment":
        by = f" by adjusting for {listing(found.through)}"
        return by if found.through else " with no adjustment"
    if found.route == "front door":
        return f" by the front door, through {listing(found.through)}"
    return f" by {found.route}"


def _in_words(condition: t.Condition) -> str | None:
    match condition:
        case t.Truth(True):
            return "The formula needs no positivity."
        case t.Comparison(t.Prob(event, (), ()), ">", 0):
            return f"In words: {_level(event)} must occur."
        case t.Adj(terms, symbols):
            kind = "value" if len(symbols) == 1 else "combination"
            strata = listing(symbol.name for symbol in symbols)
            return (
                f"In words: {_level(terms)} must occur with every {kind} of {strata} that occurs."
            )
    if any(isinstance(node, t.Adj) for node in t.postorder(condition)):
        return "adj(A; B) says that A occurs with every value of B that occurs."
    return None


def _level(terms: tuple[t.Term, ...]) -> str:
    if all(isinstance(term, t.Fixed) for term in terms):
        return terms_text(terms)
    return f"the chosen {'value' if len(terms) == 1 else 'values'} of {terms_text(terms)}"
