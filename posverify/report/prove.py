"""The view of `prove`."""

from itertools import groupby

from posverify.claims.claim import UNKNOWN
from posverify.report.blocks import Blocks, Facts, Grid, Heading, Verdict
from posverify.smt.answers import scope_text
from posverify.tasks.prove import Decided, ProveResult


def prove(result: ProveResult) -> Blocks:
    for file, claims in groupby(result.claims, key=lambda claim: claim.file):
        rows = [[c.name, c.expected, _found(c), scope_text(c.scope or "")] for c in claims]
        yield Heading(file)
        yield Grid(["claim", "expected", "found", "scope"], rows)
    odd = [claim for claim in result.claims if claim.found != claim.expected]
    yield Facts(*((claim.name, claim.reason) for claim in odd))
    if any(claim.certificate.claim.kind == "instances" for claim in result.claims):
        yield "A claim that holds on instances was checked there, not proved."
    if result.output:
        yield f"The certificates are in {result.output}."
    elif any(claim.certificate.finding.evidence for claim in odd):
        yield "The witnesses are in the JSON, and in the certificates."
    verdict = f"{len(result.claims) - len(odd):,} of {len(result.claims):,} claims as expected"
    unknown = sum(claim.found == UNKNOWN for claim in odd)
    yield Verdict(f"{verdict}, {unknown:,} unknown" if unknown else verdict)


def _found(claim: Decided) -> str:
    why = claim.certificate.finding.vacuous
    text = f"{claim.found}, but {why}" if why else claim.found
    return text if claim.found == claim.expected else f"{text}  (!)"
