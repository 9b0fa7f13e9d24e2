"""The views of formulas that come from a graph alone: `identify`, `derivation` and `decompose`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from posverify.errors import listing
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.printing import terms_text
from posverify.language.query import Query
from posverify.language.signs import both
from posverify.report.blocks import Blocks, Facts, Grid, Heading, Verdict, more

if TYPE_CHECKING:
    from posverify.derive.derivation import CheckedStep
    from posverify.derive.methods import Solution
    from posverify.derive.plan import Hedge
    from posverify.derive.rules import Instance
    from posverify.tasks.decompose import Decomposition
    from posverify.tasks.derivation import DerivationResult
    from posverify.tasks.identify import Identification

MOST_FACTORS = 40
MOST_STEPS = 200


def identify(result: Identification) -> Blocks:
    if not result.finished:
        yield Verdict(f"It is unknown whether {result.query} is identifiable: {result.reason}.")
    elif result.reason:
        yield Verdict(f"{result.query} is not identifiable from the graph: {result.reason}.")
        yield (
            "That holds for domains of any size with every cell positive. Particular zeros, or a "
            "treatment with only two values, can still identify it: `check` decides that on data."
        )
    elif result.hedge:
        yield from hedge_blocks(result.query, result.hedge)
    elif result.solution:
        yield from _solution(result, result.solution)


def _solution(result: Identification, found: Solution) -> Blocks:
    yield Verdict(f"{result.query} is identifiable{_route(found)}.")
    yield Facts(("formula", found.formula), ("condition", found.condition))
    yield _in_words(found.condition)
    if any(isinstance(node, Bracket) and node.free for node in t.postorder(found.formula)):
        yield "A test in square brackets counts as 1 if it holds, and else as 0."
    if found.route == "front door" and type(result.query) is Query and not result.query.given:
        mediators = listing(found.through)
        yield (
            f"It is enough that the chosen treatment occurs, and that each value of {mediators} "
            "seen with it is also seen with every other treatment level that occurs."
        )
    if result.extra:
        yield f"Any value of {terms_text(result.extra)} at which the formula is defined will do."
    yield from found.notes
    yield from _steps(found.steps or ())
    if found.factors:
        rows = [
            [f"Q[{listing(f.district)}]", listing(f.order), listing(f.anchors)]
            for f in found.factors
        ]
        if rest := more(rows, MOST_FACTORS, "and {:,} more"):
            rows[MOST_FACTORS:] = [[rest, "", ""]]
        yield Heading("By Theorem 5.1")
        yield Grid(["c-factor", "in the order", "anchors"], rows)


def hedge_blocks(query: Query, hedge: Hedge) -> Blocks:
    treated = [node for node in hedge.forest if node in hedge.treatments]
    joint = f"P({listing(hedge.outcomes)} | do({listing(hedge.treatments)}))"
    yield Verdict(f"{query} is not identifiable from the graph.")
    yield Facts(
        ("hedge", listing(hedge.forest, 30)),
        ("inner part", listing(hedge.subforest, 30)),
        ("for", f"{joint}, which the conditional effect needs" if query.given else None),
    )
    yield (
        f"Hidden causes link {listing(treated)} to {listing(hedge.subforest)} within the hedge, "
        "and no formula tells their influence from the treatment's, even when every cell is "
        "positive. Particular zeros can still identify the effect: `check` decides that on data."
    )


def _route(found: Solution) -> str:
    if found.route == "adjustment":
        by = f" by adjusting for {listing(found.through)}"
        return by if found.through else " with no adjustment"
    if found.route == "front door":
        return f" by the front door, through {listing(found.through)}"
    return f" by {found.route}"


def _in_words(condition: t.Condition) -> str:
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
    return ""


def _level(terms: tuple[t.Term, ...]) -> str:
    if all(isinstance(term, t.Fixed) for term in terms):
        return terms_text(terms)
    return f"the chosen {'value' if len(terms) == 1 else 'values'} of {terms_text(terms)}"


def derivation(result: DerivationResult) -> Blocks:
    if result.formula and result.condition:
        yield Verdict(f"valid: each step of the derivation of {result.query} follows")
        yield Facts(("formula", result.formula), ("condition", result.condition))
    else:
        yield Verdict(f"{'unknown' if result.timed_out else 'invalid'}: {result.reason}")
    yield from _steps(result.steps)


def _steps(steps: Sequence[CheckedStep]) -> Blocks:
    for number, (step, use, needs) in enumerate(steps[:MOST_STEPS], 1):
        since = _separation(use) if use else None
        needed = both([t.Comparison(need, ">") for need in needs]) if needs else None
        yield Heading(f"Step {number}: " + (f"rule {use.rule}" if use else "probability"))
        yield Facts(("replace", step.replace), ("by", step.by), ("since", since), ("needs", needed))
    yield more(steps, MOST_STEPS, "The JSON holds {:,} more steps.")


def _separation(use: Instance) -> str:
    x, y, z, w = (listing(term.name for term in terms) for terms in (use.x, use.y, use.z, use.w))
    cuts = [x] if x else []
    if use.rule == "2":
        cuts.append(f"the edges out of {z}")
    if use.rule == "3":
        cuts.append(f"the edges into {z}" + (f" (but for ancestors of {w})" if w else ""))
    claim = f"{y} ⊥ {z} | {w}" if w else f"{y} ⊥ {z}"
    return f"{claim} in the graph" + (f" without {' and '.join(cuts)}" if cuts else "")


def decompose(result: Decomposition) -> Blocks:
    yield Verdict(f"The c-factors in the order {listing(result.order, 30)}")
    for factor in result.factors[:MOST_FACTORS]:
        yield Heading(f"Q[{listing(factor.district)}]")
        yield Facts(
            ("anchors", listing(factor.anchors)),
            ("equals", factor.formula),
            ("if", factor.computable),
            ("is 0 if", factor.zero),
        )
    yield more(result.factors, MOST_FACTORS)
