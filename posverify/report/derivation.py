"""The view of `derivation`."""

from posverify.report.blocks import Block, Facts, Verdict
from posverify.report.steps import step_blocks
from posverify.tasks.derivation import DerivationResult


def view(result: DerivationResult) -> list[Block]:
    if not (result.formula and result.condition):
        word = "unknown" if result.timed_out else "invalid"
        return [Verdict(f"{word}: {result.reason}", result.status), *step_blocks(result.steps)]
    return [
        Verdict(f"valid: each step of the derivation of {result.query} follows", result.status),
        Facts([("formula", result.formula), ("condition", result.condition)]),
        *step_blocks(result.steps),
    ]
