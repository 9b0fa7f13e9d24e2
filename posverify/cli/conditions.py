"""The subcommands that ask how strong a positivity condition is."""

from pathlib import Path
from typing import Any

import click

import posverify
from posverify.cli import options
from posverify.cli.command import command, not_written, write_pairs
from posverify.graphs.convert import as_graph
from posverify.tasks.result import Result


@command("Prove or refute that one condition implies another.")
@click.argument("first")
@click.argument("second")
@options.graph_option("Count only this graph's distributions.")
@options.which
@options.domains
@click.option(
    "--encoding",
    type=click.Choice(["auto", "first-order", "support", "probability"]),
    default="auto",
    help="Use one encoding only. By default each is used where it is best.",
)
@options.output(
    "--certificate", "Write the witnesses to this JSON file, and the proofs beside it, for replay."
)
@options.report
@options.timeout
def compare(
    graph: str | Path | None,
    which: str | None,
    certificate: Path | None,
    report: Path | None,
    **given: Any,
) -> Result:
    """Prove or refute that each of the conditions FIRST and SECOND implies the other.

    With no domains given, a proof covers every domain size. Each direction that fails comes with a
    small distribution that shows it. adj(X; Z) says that X occurs with every Z that occurs.

    \b
    Example:
      posverify compare "forall Z: P(X, Z) > 0" "adj(X; Z)"
    """
    result = posverify.compare(graph=None if graph is None else as_graph(graph, which), **given)
    if certificate and result.relation == "unknown":
        not_written(certificate, "known relation")
    elif certificate:
        result.certificate(certificate.stem).write(certificate)
    if report:
        result.write_report(report)
    return result


@command("Find two models that only an intervention tells apart.")
@options.graph
@options.query
@click.option("--given", metavar="CONDITION", help="What the observations must meet.")
@options.domains
@options.output("--certificate", "Save the pair in this JSON file, for `posverify replay`.")
@options.report
@options.which
@options.timeout
def counterexample(
    graph: str | Path,
    which: str | None,
    certificate: Path | None,
    report: Path | None,
    **given: Any,
) -> Result:
    """Find two models of GRAPH that agree on the observations and disagree on QUERY.

    The answer is 'none' only if the solver proves that the given condition identifies the effect.

    \b
    Example:
      posverify counterexample frontdoor "P(Y=1 | do(X=0))" --given "P(X) > 0"
    """
    result = posverify.counterexample(as_graph(graph, which), **given)
    if certificate:
        write_pairs(certificate, [result.certificate])
    if report:
        result.write_report(report)
    return result
