"""The view of `compare`."""

from posverify.errors import listing
from posverify.language.printing import quote_value, terms_text
from posverify.language.terms import Fixed, Node
from posverify.language.walk import variables_of
from posverify.report.blocks import Block, Facts, Heading, Paragraph, Verdict
from posverify.report.models import MOST_ROWS, distribution_grid, model_facts
from posverify.smt.answers import Impossible, Witness, scope_text
from posverify.tasks.compare import CompareResult

_MEANINGS = {
    "equivalent": "each condition implies the other",
    "stronger": "the first condition implies the second, and not the reverse",
    "weaker": "the second condition implies the first, and not the reverse",
    "incomparable": "neither condition implies the other",
}
_MOST_COLUMNS = 12


def view(result: CompareResult) -> list[Block]:
    verdict = f"{result.relation}: {result.reason or result.vacuous or _MEANINGS[result.relation]}"
    lines: list[tuple[str, str | Node]] = []
    sides = zip(("first", "second"), (result.first, result.second), result.queries, strict=True)
    for which, condition, query in sides:
        lines += [(which, str(query)), ("needs", condition)] if query else [(which, condition)]
    scope = [("scope", _scope(result))] if result.scope else []
    blocks: list[Block] = [Verdict(verdict, result.status), Facts([*lines, *scope])]
    blocks += [Paragraph(f"Note: {note}.") for note in result.notes]
    for answer, one, other in (
        (result.found.first_only, "first", "second"),
        (result.found.second_only, "second", "first"),
    ):
        if isinstance(answer, Witness):
            blocks += _witness(answer, f"The {one} holds and the {other} fails", result)
        elif isinstance(answer, Impossible) and result.relation == "unknown":
            blocks.append(Paragraph(f"The {one} implies the {other} ({scope_text(answer.scope)})."))
    return blocks


def _scope(result: CompareResult) -> str:
    assert result.scope
    text = scope_text(result.scope)
    if not result.found.complete:
        text += " only; no proof was found for other sizes"
    elif isinstance(result.scope, dict) and _mentioned(result) - result.scope.keys():
        text += ", and any size for the others"
    return text + (", among the graph's distributions" if result.graph else "")


def _mentioned(result: CompareResult) -> set[str]:
    return set(variables_of(result.first, result.second))


def _witness(witness: Witness, title: str, result: CompareResult) -> list[Block]:
    at = ", ".join(f"{terms_text([s])}={quote_value(v)}" for s, v in sorted(witness.values.items()))
    distribution, model = witness.distribution, witness.model
    if model and len(distribution.domains) > _MOST_COLUMNS:
        distribution = model.distribution(sorted(_mentioned(result)))
    blocks: list[Block] = [Heading(title + (f" at {at}" if at else ""))]
    blocks.append(distribution_grid(distribution))
    # A table of the possible cells hides the values that never occur, which may be the point.
    unseen = [
        Fixed(name, value)
        for name, values in distribution.domains.items()
        for seen in [distribution.marginal((name,))]
        for value in values
        if (value,) not in seen and name in _mentioned(result)
    ]
    if unseen:
        blocks.append(Facts([("never occurs", listing(terms_text([term]) for term in unseen))]))
    if model:
        blocks += [Heading("A model of the graph that produces it")]
        blocks += [model_facts(model, model.order[: 2 * MOST_ROWS])]
        if len(model.order) > 2 * MOST_ROWS:
            blocks.append(Paragraph(f"The JSON holds {len(model.order) - 2 * MOST_ROWS:,} more."))
    return blocks
