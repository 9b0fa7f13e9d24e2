"""`posverify audit`."""

from pathlib import Path

import click

from posverify.cli.common import (
    GraphSource,
    argument,
    domains_option,
    finish,
    json_option,
    proof_option,
    require_distinct,
    timeout_option,
    which_option,
)
from posverify.graphs.convert import as_graph


@click.command("audit", short_help="Prove or refute a formula from anywhere.")
@click.argument("graph", type=GraphSource())
@argument("query", required=True)
@argument("formula", required=True)
@argument("condition")
@proof_option
@which_option
@domains_option
@timeout_option
@json_option
def command(
    graph: str | Path,
    query: str,
    formula: str,
    condition: str | None,
    proof: Path | None,
    which: str | None,
    domains: dict[str, object] | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Prove or refute that FORMULA gives QUERY in GRAPH wherever it is defined.

    With a CONDITION, only models that meet it count, and on those the formula must be defined. A
    formula that is right on positive models also gets a condition that makes it safe.

    The arguments may also be named: --query, --formula and --condition.

    \b
    Example:
      posverify audit napkin "P(Y | do(X))" "P(Y | X)"
    """
    from posverify.tasks.audit import audit

    require_distinct([graph], [proof])
    result = audit(as_graph(graph, which), query, formula, condition, domains, timeout=timeout)
    if proof:
        result.write_proof(proof)
    finish(result, as_json)
