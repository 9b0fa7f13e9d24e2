"""`posverify identify`."""

from pathlib import Path

import click

from posverify.cli import common
from posverify.derive.methods import METHODS
from posverify.files import write_text
from posverify.graphs.convert import as_graph
from posverify.tasks.identify import identify


@click.command("identify", short_help="Derive a formula for an effect, and its condition.")
@click.argument("graph", type=common.GraphSource())
@common.argument("query")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    help="One of the four approaches of Hwang et al. (2024), or by default a short formula.",
)
@common.order_option
@click.option(
    "--save-derivation",
    type=click.Path(dir_okay=False, path_type=Path),
    help="With --method do-calculus, write the steps to this TOML file.",
)
@common.proof_option
@common.which_option
@click.option("--latex", is_flag=True, help="Print the formula and the condition as LaTeX.")
@common.timeout_option
@common.json_option
def command(
    graph: str | Path,
    query: str | None,
    method: str,
    order: list[str] | None,
    save_derivation: Path | None,
    proof: Path | None,
    which: str | None,
    latex: bool,
    timeout: float,
    as_json: bool,
) -> None:
    """Derive a formula for QUERY in GRAPH, and the positivity condition that it needs.

    GRAPH is a file, text such as "Z -> X -> Y; Z -> Y", or a built-in name: backdoor, frontdoor,
    napkin, bow, fig2a or fig2b. With no QUERY, the graph's marked exposure and outcome are used. An
    effect that is not identifiable gets a hedge: the part of the graph that rules out a formula.

    \b
    Example:
      posverify identify frontdoor "P(Y | do(X))"
      posverify identify backdoor "P(Y | do(X := 1 if Z == 0 else X))"
    """
    if save_derivation and method != "do-calculus":
        raise click.UsageError("--save-derivation needs --method do-calculus")
    if latex and as_json:
        raise click.UsageError("choose one of --latex and --json")
    common.require_distinct([graph], [save_derivation, proof])
    result = identify(as_graph(graph, which), query, method, order, timeout=timeout)
    if proof:
        result.write_proof(proof)
    if save_derivation and result.derivation:
        write_text(save_derivation, result.derivation.to_toml(result.graph))
    elif save_derivation:
        common.not_written(save_derivation, "derivation")
    if latex and result.identifiable:
        common.show(result.to_latex())
        return
    common.finish(result, as_json)
