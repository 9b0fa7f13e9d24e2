"""The view of `replay`."""

from collections import Counter

from posverify.errors import listing
from posverify.report.blocks import Blocks, Facts, Grid, Verdict
from posverify.tasks.replay import ReplayResult
from posverify.tasks.result import Status

_MOST_ROWS = 20


def replay(result: ReplayResult) -> Blocks:
    entries = result.certificates
    if not result.valid:
        yield Verdict(
            f"{'invalid' if result.status == Status.FAILS else 'unknown'}: {result.reason}"
        )
    elif len(entries) == 1:
        yield Verdict(f"valid: {entries[0].claim}")
    else:
        yield Verdict(f"valid: all {len(entries):,} certificates show their claims")
    if result.valid and result.reason:
        yield f"Note: {result.reason}."
    if len(entries) == 1:
        yield Facts(*_grouped(entries[0].checked))
        return
    many = len(entries) > _MOST_ROWS
    rows = [[e.name, e.claim, e.reason or "valid"] for e in entries if e.valid is False or not many]
    yield Grid(["certificate", "claim", "verdict"], rows)
    if many and not result.valid:
        # A missing solver or a time limit stops hundreds for one reason, which is said once.
        counts = Counter(entry.reason or "valid" for entry in entries if entry.valid is not False)
        yield Facts(*((f"{count:,}", reason) for reason, count in counts.items()))


def _grouped(lines: tuple[str, ...]) -> list[tuple[str, str]]:
    """The entries of which the same was shown, together."""
    places: dict[str, list[str]] = {}
    for line in lines:
        place, _, shown = line.partition("]: ")
        places.setdefault(shown or line, []).extend([f"{place}]"] if shown else [])
    return [(listing(own, 4) or "also", shown) for shown, own in places.items()]
