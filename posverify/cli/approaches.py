"""`posverify approaches`."""

from pathlib import Path

import click

from posverify.cli.common import (
    GraphSource,
    argument,
    domains_option,
    finish,
    json_option,
    timeout_option,
    which_option,
)
from posverify.graphs.convert import as_graph


@click.command("approaches", short_help="Compare the conditions of the paper's four approaches.")
@click.argument("graph", type=GraphSource())
@argument("query")
@which_option
@domains_option
@timeout_option
@json_option
def command(
    graph: str | Path,
    query: str | None,
    which: str | None,
    domains: dict[str, object] | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Derive the condition for QUERY in GRAPH in four ways, and prove how they relate.

    The approaches are post-hoc analysis, do-calculus, Q-decomposition and IDENTIFY+.

    \b
    Example:
      posverify approaches napkin "P(Y | do(X))"
    """
    from posverify.tasks.approaches import approaches

    finish(approaches(as_graph(graph, which), query, domains, timeout=timeout), as_json)
