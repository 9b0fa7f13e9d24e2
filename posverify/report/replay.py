"""The view of `replay`."""

from posverify.report.blocks import Block, Grid, Verdict
from posverify.tasks.replay import ReplayResult
from posverify.tasks.result import Status

_MOST_VALID_ROWS = 20


def view(result: ReplayResult) -> list[Block]:
    entries = result.certificates
    if not result.valid:
        word = "invalid" if result.status == Status.FAILS else "unknown"
        verdict = f"{word}: {result.reason}"
    elif len(entries) == 1:
        verdict = f"valid: {entries[0].claim}"
    else:
        verdict = f"valid: all {len(entries):,} certificates show their claims"
    blocks: list[Block] = [Verdict(verdict, result.status)]
    shown = [entry for entry in entries if len(entries) <= _MOST_VALID_ROWS or not entry.valid]
    if len(entries) > 1 and shown:
        rows = [[entry.name, entry.claim, entry.reason or "valid"] for entry in shown]
        blocks.append(Grid(["certificate", "claim", "verdict"], rows))
    return blocks
