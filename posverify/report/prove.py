"""The view of `prove`."""

from itertools import groupby

from posverify.claims.claim import UNKNOWN
from posverify.report.blocks import Block, Facts, Grid, Heading, Paragraph, Verdict
from posverify.smt.answers import scope_text
from posverify.tasks.prove import Decided, ProveResult


def view(result: ProveResult) -> list[Block]:
    blocks: list[Block] = []
    for file, claims in groupby(result.claims, key=lambda claim: claim.file):
        rows = [[c.name, c.expected, _found(c), scope_text(c.scope or "")] for c in claims]
        blocks += [Heading(file), Grid(["claim", "expected", "found", "scope"], rows)]
    odd = [claim for claim in result.claims if claim.found != claim.expected]
    if reasons := [(claim.name, claim.reason) for claim in odd if claim.reason]:
        blocks.append(Facts(reasons))
    if any(claim.certificate.claim.kind == "instances" for claim in result.claims):
        blocks.append(Paragraph("A claim that holds on instances was checked there, not proved."))
    if result.output:
        blocks.append(Paragraph(f"The certificates are in {result.output}."))
    elif any(claim.certificate.finding.evidence for claim in odd):
        blocks.append(Paragraph("The witnesses are in the JSON, and in the certificates."))
    verdict = f"{len(result.claims) - len(odd):,} of {len(result.claims):,} claims as expected"
    unknown = sum(claim.found == UNKNOWN for claim in odd)
    return [
        *blocks,
        Verdict(verdict + (f", {unknown:,} unknown" if unknown else ""), result.status),
    ]


def _found(claim: Decided) -> str:
    why = claim.certificate.finding.vacuous
    return (
        claim.found
        + (f", but {why}" if why else "")
        + ("" if claim.found == claim.expected else "  (!)")
    )
