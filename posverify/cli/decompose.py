"""`posverify decompose`."""

from pathlib import Path

import click

from posverify.cli.common import GraphSource, finish, json_option, order_option, which_option
from posverify.graphs.convert import as_graph


@click.command("decompose", short_help="Write out a graph's c-factors, and their conditions.")
@click.argument("graph", type=GraphSource())
@order_option
@which_option
@json_option
def command(graph: str | Path, order: list[str] | None, which: str | None, as_json: bool) -> None:
    """Give each district of GRAPH its anchors, its c-factor, and when that is known or is 0.

    This is Theorem 5.1 of Hwang, Choe, Kwon and Lee (ICML 2024). A district is a set of nodes
    joined by hidden causes, and its c-factor is its distribution with every other node set.

    \b
    Example:
      posverify decompose "W -> X; Z -> Y; W <-> Z; X <-> Y" --order W,X,Z,Y
    """
    from posverify.tasks.decompose import decompose

    finish(decompose(as_graph(graph, which), order), as_json)
