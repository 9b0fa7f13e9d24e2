"""The subcommands that derive a formula from a graph, or check one."""

from pathlib import Path
from typing import Any

import click

import posverify
from posverify.cli import options
from posverify.cli.command import command, finish, not_written
from posverify.derive.methods import METHODS
from posverify.files import write_text
from posverify.graphs.convert import as_graph
from posverify.tasks.result import Result


@command("Derive a formula for an effect, and its condition.")
@options.graph
@options.query
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    help="One of the four approaches of Hwang et al. (2024), or by default a short formula.",
)
@options.order
@options.output(
    "--save-derivation", "With --method do-calculus, write the steps to this TOML file."
)
@options.proof
@options.which
@click.option("--latex", is_flag=True, help="Print the formula and the condition as LaTeX.")
@options.timeout
def identify(
    graph: str | Path,
    which: str | None,
    save_derivation: Path | None,
    proof: Path | None,
    latex: bool,
    **given: Any,
) -> Result:
    """Derive a formula for QUERY in GRAPH, and the positivity condition that it needs.

    GRAPH is a file, text such as "Z -> X -> Y; Z -> Y", or a built-in name: backdoor, frontdoor,
    napkin, bow, fig2a or fig2b. With no QUERY, the graph's marked exposure and outcome are used. An
    effect that is not identifiable gets a hedge: the part of the graph that rules out a formula.

    \b
    Example:
      posverify identify frontdoor "P(Y | do(X))"
      posverify identify backdoor "P(Y | do(X := 1 if Z == 0 else X))"
    """
    if save_derivation and given["method"] != "do-calculus":
        raise click.UsageError("--save-derivation needs --method do-calculus")
    if latex and click.get_current_context().params["as_json"]:
        raise click.UsageError("choose one of --latex and --json")
    result = posverify.identify(as_graph(graph, which), **given)
    if proof:
        result.write_proof(proof)
    if save_derivation and result.derivation:
        write_text(save_derivation, result.derivation.to_toml(result.graph))
    elif save_derivation:
        not_written(save_derivation, "derivation")
    if latex and result.identifiable:
        finish(result.to_latex(), result)
    return result


@command("Prove or refute a formula from anywhere.")
@options.graph
@options.argument("query", required=True)
@options.argument("formula", required=True)
@options.argument("condition")
@options.proof
@options.which
@options.domains
@options.timeout
def audit(graph: str | Path, which: str | None, proof: Path | None, **given: Any) -> Result:
    """Prove or refute that FORMULA gives QUERY in GRAPH wherever it is defined.

    With a CONDITION, only models that meet it count, and on those the formula must be defined. A
    formula that is right on positive models also gets a condition that makes it safe.

    The arguments may also be named: --query, --formula and --condition.

    \b
    Example:
      posverify audit napkin "P(Y | do(X))" "P(Y | X)"
    """
    result = posverify.audit(as_graph(graph, which), **given)
    if proof:
        result.write_proof(proof)
    return result


@command("Compare the conditions of the paper's four approaches.")
@options.graph
@options.query
@options.which
@options.domains
@options.timeout
def approaches(graph: str | Path, which: str | None, **given: Any) -> Result:
    """Derive the condition for QUERY in GRAPH in four ways, and prove how they relate.

    The approaches are post-hoc analysis, do-calculus, Q-decomposition and IDENTIFY+.

    \b
    Example:
      posverify approaches napkin "P(Y | do(X))"
    """
    return posverify.approaches(as_graph(graph, which), **given)


@command("Check a do-calculus derivation, step by step.")
@click.argument("source", type=click.Path(path_type=Path))
@options.graph_option("The graph, in place of one that the file names.")
@options.which
@options.timeout
def derivation(graph: str | Path | None, which: str | None, **given: Any) -> Result:
    """Check the derivation in the TOML file SOURCE, and print the condition that it needs.

    \b
    Example:
      posverify identify napkin "P(Y | do(X))" --method do-calculus --save-derivation steps.toml
      posverify derivation steps.toml
    """
    return posverify.derivation(graph=None if graph is None else as_graph(graph, which), **given)


@command("Write out a graph's c-factors, and their conditions.")
@options.graph
@options.order
@options.which
def decompose(graph: str | Path, which: str | None, order: list[str] | None) -> Result:
    """Give each district of GRAPH its anchors, its c-factor, and when that is known or is 0.

    This is Theorem 5.1 of Hwang, Choe, Kwon and Lee (ICML 2024). A district is a set of nodes
    joined by hidden causes, and its c-factor is its distribution with every other node set.

    \b
    Example:
      posverify decompose "W -> X; Z -> Y; W <-> Z; X <-> Y" --order W,X,Z,Y
    """
    return posverify.decompose(as_graph(graph, which), order)
