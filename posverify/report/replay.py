"""The view of `replay`."""

from collections import Counter

from posverify.errors import listing
from posverify.report.blocks import Block, Facts, Grid, Paragraph, Verdict
from posverify.tasks.replay import ReplayResult
from posverify.tasks.result import Status

_MOST_ROWS = 20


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
    if result.valid and result.reason:
        blocks.append(Paragraph(f"Note: {result.reason}."))
    if len(entries) == 1 and (lines := entries[0].checked):
        blocks.append(Facts(_grouped(lines)))
    if len(entries) > _MOST_ROWS:
        # A missing solver or a time limit stops hundreds for one reason, which is said once.
        shown = [entry for entry in entries if entry.valid is False]
        counts = Counter(entry.reason or "valid" for entry in entries if entry.valid is not False)
    else:
        shown, counts = list(entries), Counter()
    if len(entries) > 1 and shown:
        rows = [[entry.name, entry.claim, entry.reason or "valid"] for entry in shown]
        blocks.append(Grid(["certificate", "claim", "verdict"], rows))
    if counts and not result.valid:
        blocks.append(Facts([(f"{count:,}", reason) for reason, count in counts.items()]))
    return blocks


def _grouped(lines: tuple[str, ...]) -> list[tuple[str, str]]:
    """The entries of which the same was shown, together."""
    places: dict[str, list[str]] = {}
    for line in lines:
        place, _, shown = line.partition("]: ")
        places.setdefault(shown or line, []).extend([f"{place}]"] if shown else [])
    return [(listing(own, 4) or "also", shown) for shown, own in places.items()]
