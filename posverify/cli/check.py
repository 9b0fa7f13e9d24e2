"""`posverify check`."""

import os
from pathlib import Path
from typing import Any

import click

from posverify.cli import common
from posverify.cli.progress import progress_bar
from posverify.errors import InputError
from posverify.files import write_text
from posverify.tasks.check import check
from posverify.tasks.check_result import Check
from posverify.tasks.result import MIN_PEOPLE

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("check", short_help="Decide whether an effect is identified on your data.")
@click.argument("graph", type=common.GraphSource())
@common.argument("query")
@click.option("--data", type=_FILE, help="The table: CSV, TSV, Parquet, xlsx or Stata.")
@click.option("--weights", metavar="COLUMN", help="A column of counts or probabilities.")
@click.option(
    "--weighting", type=click.Choice(["counts", "survey", "exact"]), help="What the weights are."
)
@click.option("--cluster", metavar="COLUMN", help="A column of sampling units.")
@common.domains_option
@click.option(
    "--bins",
    "--bin",
    multiple=True,
    callback=common.named_lists,
    metavar="NAME=CUTS",
    help="Cut a numeric column, as in age=30,50. Repeat for each column.",
)
@click.option(
    "--impossible",
    multiple=True,
    metavar="CELL",
    help='Values that cannot occur together, as in "Class=Crew, Age=Child". Repeatable.',
)
@click.option(
    "--monotone",
    multiple=True,
    metavar="EDGE",
    help='Assume that raising Z never lowers X in anyone, as in "Z -> X". Repeatable.',
)
@click.option(
    "--missing",
    type=click.Choice(["stop", "drop", "level", "bound"]),
    default="stop",
    show_default=True,
    help="What to do with rows that lack a needed value. `bound` is for outcomes.",
)
@click.option(
    "--absorbing",
    multiple=True,
    metavar="EVENT",
    help="An event such as death, as in D1=1, after which treatments do not apply. Repeatable.",
)
@click.option(
    "--na", multiple=True, metavar="CODE", help="A code that means missing, as -99. Repeatable."
)
@click.option("--adjust", metavar="NAMES", help="Estimate with this adjustment set, as in age,sex.")
@click.option(
    "--formula", metavar="TEXT", help="Estimate with this formula, once it is proved right."
)
@click.option("--mean", is_flag=True, help="Give only the outcome's mean.")
@click.option("--versus", metavar="DO", help="Contrast only with this, such as 'do(A0=0, A1=0)'.")
@click.option("--bootstrap", default=0, metavar="N", help="Take intervals from N resamples.")
@click.option("--seed", default=0, metavar="N", help="The seed of the bootstrap and of the folds.")
@click.option("--learner/--no-learner", default=None, help="Fit a model where strata are sparse.")
@common.report_option
@click.option(
    "--min-people",
    type=click.IntRange(0),
    default=MIN_PEOPLE,
    show_default=True,
    metavar="N",
    help="The report describes no fewer people. With 1 it shows everything, certificates too.",
)
@click.option("--violations", type=_FILE, help="Write the strata that lack a needed value, as CSV.")
@click.option("--flags", type=_FILE, help="Write the rows as CSV, flagging those in such strata.")
@click.option(
    "--certificate", type=_FILE, help="Write the pairs of models, for `posverify replay`."
)
@common.proof_option
@common.which_option
@click.option("--sheet", metavar="NAME", help="The sheet to use, in a workbook with several.")
@click.option("--encoding", metavar="NAME", help="The table's text encoding, if it is misread.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt.")
@click.option(
    "--one-per-row", is_flag=True, help="Each row is one person, though it looks like a count."
)
@click.option("--keep-stray", is_flag=True, help="Count rows that look like totals or units.")
@common.timeout_option
@common.json_option
def command(
    graph: str | Path,
    query: str | None,
    report: Path | None,
    min_people: int,
    violations: Path | None,
    flags: Path | None,
    certificate: Path | None,
    proof: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Decide whether the data identify an effect, at each level of the treatment.

    Each level gets an estimate and its formula, or else bounds, the empty strata that are to blame,
    and two models that fit the data and disagree.

    GRAPH is a file (dagitty, DOT, GML, Tetrad or Causal Fusion) or graph text, with a table in
    --data; or a Bayesian network in BIF. With no data yet, give --domain and --impossible. With no
    QUERY, the graph's marked exposure and outcome are used.

    \b
    Examples:
      posverify check study.dagitty --data study.csv --report study.html
      posverify check "age -> drug -> death; age -> death" "P(death | do(drug))" --data study.csv
    """
    if query and os.path.isfile(query):
        raise InputError(f"{query} stands where the query does; give a table as --data {query}")
    common.require_distinct(
        [graph, options["data"]], [report, violations, flags, certificate, proof]
    )
    with progress_bar() as progress:
        result = check(graph, query, progress=progress, **options)
    if proof:
        result = result.proved
        result.write_proof(proof)
    if flags:
        result.write_flags(flags)
    if violations:
        result.write_violations(violations)
    if certificate:
        _write_pairs(result, certificate)
    if report:
        result.write_report(report, min_people)
    common.finish(result, as_json)


def _write_pairs(result: Check, path: Path) -> None:
    pairs = [effect.certificate.to_dict() for effect in result.leading if effect.certificate]
    if pairs:
        write_text(path, common.json_text(pairs[0] if len(pairs) == 1 else pairs) + "\n")
    else:
        common.not_written(path, "pair of models")
