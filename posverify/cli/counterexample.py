"""`posverify counterexample`."""

import json
from pathlib import Path

import click

from posverify.cli import common
from posverify.files import write_text
from posverify.graphs.convert import as_graph
from posverify.tasks.counterexample import counterexample


@click.command(
    "counterexample", short_help="Find two models that only an intervention tells apart."
)
@click.argument("graph", type=common.GraphSource())
@common.argument("query")
@click.option("--given", metavar="CONDITION", help="What the observations must meet.")
@common.domains_option
@click.option(
    "--certificate",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save the pair in this JSON file, for `posverify replay`.",
)
@common.report_option
@common.which_option
@common.timeout_option
@common.json_option
def command(
    graph: str | Path,
    query: str | None,
    given: str | None,
    domains: dict[str, object] | None,
    certificate: Path | None,
    report: Path | None,
    which: str | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Find two models of GRAPH that agree on the observations and disagree on QUERY.

    The answer is 'none' only if the solver proves that the given condition identifies the effect.

    \b
    Example:
      posverify counterexample frontdoor "P(Y=1 | do(X=0))" --given "P(X) > 0"
    """
    common.require_distinct([graph], [certificate, report])
    result = counterexample(as_graph(graph, which), query, given, domains, timeout)
    if certificate and result.certificate:
        write_text(certificate, json.dumps(result.certificate.to_dict(), indent=1) + "\n")
    elif certificate:
        common.not_written(certificate, "pair of models")
    if report:
        result.write_report(report)
    common.finish(result, as_json)
