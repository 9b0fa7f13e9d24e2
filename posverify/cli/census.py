"""`posverify census`."""

import sys
import time
from pathlib import Path
from typing import Any

import click

import posverify
from posverify.cli import options
from posverify.cli.command import command
from posverify.cli.progress import progress_bar
from posverify.tasks.census import DEFAULT_CELLS
from posverify.tasks.result import Result

_SECONDS_BETWEEN_LINES = 10


@command("Study the paper's conditions on every small graph.")
@click.argument("nodes", type=int)
@click.option(
    "--of",
    type=click.Choice(["effects", "c-factors"]),
    default="effects",
    show_default=True,
    help="Effects of one treatment on one outcome, or the c-factors of Theorem 5.1.",
)
@click.option("--sample", type=int, metavar="N", help="Draw N graphs, instead of listing all.")
@click.option("--seed", default=0, metavar="N", help="The seed of the sample.")
@click.option(
    "--cells",
    type=int,
    default=DEFAULT_CELLS,
    metavar="N",
    show_default=True,
    help="Search the binary supports with up to this many cells.",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Append results here, and resume from here.  [default: census-OF-NODES.jsonl]",
)
@click.option("--retry", is_flag=True, help="Run again the stored jobs that have an unknown part.")
@click.option("--workers", type=int, metavar="N", help="Processes to run.  [default: one a core]")
@click.option(
    "--executor",
    "--scheduler",
    metavar="ADDRESS",
    help="Run on the Dask cluster whose scheduler has this address.",
)
@options.time_limit("Record what a job has not decided after this long as unknown.")
def census(nodes: int, out: Path | None, **given: Any) -> Result:
    """Go through all graphs on NODES nodes, up to isomorphism, with every query on each.

    For each query it records how the four approaches' conditions relate, whether the topological
    order matters, and a smallest support that the paper's condition rejects although the effect is
    identified. After an interruption, the same command carries on where it stopped.

    \b
    Examples:
      posverify census 3
      posverify census 5 --sample 50 --scheduler tcp://127.0.0.1:8786
    """
    path = out or Path(f"census-{given['of']}-{nodes}.jsonl")
    last_line: float | None = None

    def show(done: int, total: int) -> None:
        nonlocal last_line
        update("jobs", done, total)
        # A log gets a line now and then, where a terminal has the bar.
        now = time.monotonic()
        if last_line is None or (
            now - last_line > _SECONDS_BETWEEN_LINES and not sys.stderr.isatty()
        ):
            click.echo(f"{done:,} of {total:,} jobs are in {path}", err=True)
            last_line = now

    with progress_bar() as update:
        return posverify.census(nodes, out=path, progress=show, **given)
