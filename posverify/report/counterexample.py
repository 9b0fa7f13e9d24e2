"""The view of `counterexample`."""

from posverify.language.terms import TRUE, Node
from posverify.report.blocks import Block, Facts, Paragraph, Verdict
from posverify.report.models import exact_text, pair_blocks
from posverify.tasks.counterexample import Counterexample


def view(result: Counterexample) -> list[Block]:
    return summary(result) + (pair_blocks(result.certificate) if result.certificate else [])


def summary(result: Counterexample) -> list[Block]:
    facts: list[tuple[str, str | Node]] = [] if result.given is TRUE else [("given", result.given)]
    if pair := result.certificate:
        one, other = map(exact_text, pair.effects)
        text = f"Found: two models agree on the observations, but {pair.query} is {one} or {other}."
        return [Verdict(text, result.status), *([Facts(facts)] if facts else [])]
    if result.vacuous:
        return [Verdict(f"None, but only because {result.reason}.", result.status), Facts(facts)]
    if result.implied and result.scope:
        from posverify.smt.answers import scope_text

        facts += [("implies", result.implied), ("proved for", scope_text(result.scope))]
        text = f"None: {result.query} is identified wherever the given condition holds."
        return [Verdict(text, result.status), Facts(facts)]
    return [Verdict("Unknown.", result.status), Paragraph(f"Reason: {result.reason}.")]
