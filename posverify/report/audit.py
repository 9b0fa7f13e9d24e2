"""The view of `audit`."""

from posverify.language.printing import quote_value, terms_text
from posverify.language.terms import Node
from posverify.report.blocks import Block, Facts, Heading, Paragraph, Verdict
from posverify.report.models import MOST_ROWS, exact_text, model_facts
from posverify.smt.answers import scope_text
from posverify.tasks.audit import Audit


def view(result: Audit) -> list[Block]:
    lines: list[tuple[str, str | Node]] = [("formula", result.formula)]
    if result.assumed:
        lines.append(("assuming", result.assumed))
    if result.condition and result.condition_scope:
        lines.append(("safe if", result.condition))
        lines.append(("scope", scope_text(result.scope or result.condition_scope)))
    blocks: list[Block] = [
        Verdict(f"{result.verdict}: {_meaning(result)}", result.status),
        Facts(lines),
        Paragraph(result.evidence),
    ]
    if failure := result.failure:
        at = ", ".join(f"{terms_text([s])}={quote_value(v)}" for s, v in failure.values.items())
        model = failure.model
        # In a large model, the variables with inputs are the ones that tell.
        telling = {n for v, m in model.mechanisms.items() if m.inputs for n in (v, *m.inputs)}
        shown = [n for n in model.order if n in telling or len(model.order) <= MOST_ROWS]
        blocks += [
            Heading(f"At {at}"),
            Facts(
                [("formula", exact_text(failure.formula)), ("effect", exact_text(failure.effect))]
            ),
            Heading("In this model"),
            model_facts(model, shown[: 2 * MOST_ROWS]),
        ]
        if rest := len(model.order) - len(shown[: 2 * MOST_ROWS]):
            blocks.append(Paragraph(f"The JSON holds {rest:,} more."))
    return blocks


def _meaning(result: Audit) -> str:
    if result.verdict == "unknown":
        return "the formula was neither proved nor refuted"
    if result.verdict == "unsound":
        return f"the formula can fail to give {result.query}"
    if result.vacuous:
        return f"{result.vacuous}, so the claim is empty"
    where = "the condition holds" if result.assumed else "it is defined"
    return f"the formula gives {result.query} wherever {where}"
