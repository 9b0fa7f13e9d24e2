"""`posverify identify`."""

from pathlib import Path

import click

from posverify.cli.common import GraphSource, finish, json_option, order_option, which_option
from posverify.derive.methods import METHODS
from posverify.files import write_text
from posverify.graphs.convert import as_graph
from posverify.tasks.identify import identify


@click.command("identify", short_help="Derive a formula for an effect, and its condition.")
@click.argument("graph", type=GraphSource())
@click.argument("query", required=False)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    help="One of the paper's four approaches, or by default a short formula.",
)
@order_option
@click.option(
    "--save-derivation",
    type=click.Path(dir_okay=False, path_type=Path),
    help="With --method do-calculus, write the steps to this TOML file.",
)
@which_option
@click.option("--latex", is_flag=True, help="Print the formula and the condition as LaTeX.")
@json_option
def command(
    graph: str | Path,
    query: str | None,
    method: str,
    order: list[str] | None,
    save_derivation: Path | None,
    which: str | None,
    latex: bool,
    as_json: bool,
) -> None:
    """Derive a formula for QUERY in GRAPH, and the positivity condition that it needs.

    GRAPH is a file, graph text or a built-in name. With no QUERY, the graph's marked exposure and
    outcome are used. An effect that is not identifiable gets the hedge that shows it.

    \b
    Example:
      posverify identify frontdoor "P(Y | do(X))"
    """
    if save_derivation and method != "do-calculus":
        raise click.UsageError("--save-derivation needs --method do-calculus")
    if latex and as_json:
        raise click.UsageError("choose one of --latex and --json")
    result = identify(as_graph(graph, which), query, method, order)
    if save_derivation and result.derivation:
        write_text(save_derivation, result.derivation.to_toml(result.graph))
    if latex and result.identifiable:
        click.echo(result.to_latex())
        return
    finish(result, as_json)
