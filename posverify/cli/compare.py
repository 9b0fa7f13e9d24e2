"""`posverify compare`."""

from pathlib import Path

import click

from posverify.cli.common import (
    GraphSource,
    domains_option,
    finish,
    json_option,
    not_written,
    report_option,
    require_distinct,
    timeout_option,
    which_option,
)
from posverify.graphs.convert import as_graph


@click.command("compare", short_help="Prove or refute that one condition implies another.")
@click.argument("first")
@click.argument("second")
@click.option("--graph", type=GraphSource(), help="Count only this graph's distributions.")
@which_option
@domains_option
@click.option(
    "--encoding",
    type=click.Choice(["auto", "first-order", "support", "probability"]),
    default="auto",
    help="Use one encoding only. By default each is used where it is best.",
)
@click.option(
    "--certificate",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the witnesses to this JSON file, and the proofs beside it, for replay.",
)
@report_option
@timeout_option
@json_option
def command(
    first: str,
    second: str,
    graph: str | Path | None,
    which: str | None,
    domains: dict[str, object] | None,
    encoding: str,
    certificate: Path | None,
    report: Path | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Prove or refute that each of the conditions FIRST and SECOND implies the other.

    With no domains given, a proof covers every domain size. Each direction that fails comes with a
    small distribution that shows it. adj(X; Z) says that X occurs with every Z that occurs.

    \b
    Example:
      posverify compare "forall Z: P(X, Z) > 0" "adj(X; Z)"
    """
    from posverify.tasks.compare import compare

    require_distinct([graph], [certificate, report])
    diagram = None if graph is None else as_graph(graph, which)
    result = compare(first, second, diagram, domains, encoding=encoding, timeout=timeout)
    if certificate and result.relation == "unknown":
        not_written(certificate, "known relation")
    elif certificate:
        result.certificate(certificate.stem).write(certificate)
    if report:
        result.write_report(report)
    finish(result, as_json)
