"""`posverify derivation`."""

from pathlib import Path

import click

from posverify.cli.common import GraphSource, finish, json_option, timeout_option, which_option
from posverify.graphs.convert import as_graph


@click.command("derivation", short_help="Check a do-calculus derivation, step by step.")
@click.argument("source", type=click.Path(path_type=Path))
@click.option("--graph", type=GraphSource(), help="The graph, in place of one that the file names.")
@which_option
@timeout_option
@json_option
def command(
    source: Path, graph: str | Path | None, which: str | None, timeout: float, as_json: bool
) -> None:
    """Check the derivation in the TOML file SOURCE, and print the condition that it needs.

    \b
    Example:
      posverify identify napkin "P(Y | do(X))" --method do-calculus --save-derivation steps.toml
      posverify derivation steps.toml
    """
    from posverify.tasks.derivation import derivation

    diagram = None if graph is None else as_graph(graph, which)
    finish(derivation(source, diagram, timeout=timeout), as_json)
