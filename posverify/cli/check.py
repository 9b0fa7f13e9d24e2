"""`posverify check`."""

import os
from pathlib import Path
from typing import Any

import click

import posverify
from posverify.cli import options
from posverify.cli.command import command, write_pairs
from posverify.cli.progress import progress_bar
from posverify.errors import InputError
from posverify.tasks.result import MIN_PEOPLE, Result


@command("Decide whether an effect is identified on your data.")
@options.graph
@options.query
@click.option("--data", type=options.INPUT, help="The table: CSV, TSV, Parquet, xlsx or Stata.")
@click.option("--weights", metavar="COLUMN", help="A column of counts or probabilities.")
@click.option(
    "--weighting", type=click.Choice(["counts", "survey", "exact"]), help="What the weights are."
)
@click.option("--cluster", metavar="COLUMN", help="A column of sampling units.")
@options.domains
@click.option(
    "--bins",
    "--bin",
    multiple=True,
    callback=options.named_lists,
    metavar="NAME=CUTS",
    help="Cut a numeric column, as in age=30,50. Repeat for each column.",
)
@options.repeated(
    "--impossible", "CELL", 'Values that cannot occur together, as in "Class=Crew, Age=Child".'
)
@options.repeated(
    "--monotone", "EDGE", 'Assume that raising Z never lowers X in anyone, as in "Z -> X".'
)
@click.option(
    "--missing",
    type=click.Choice(["stop", "drop", "level", "bound"]),
    default="stop",
    show_default=True,
    help="What to do with rows that lack a needed value. `bound` is for outcomes.",
)
@options.repeated(
    "--absorbing",
    "EVENT",
    "An event such as death, as in D1=1, after which treatments do not apply.",
)
@options.repeated("--na", "CODE", "A code that means missing, as -99.")
@click.option("--adjust", metavar="NAMES", help="Estimate with this adjustment set, as in age,sex.")
@click.option(
    "--formula", metavar="TEXT", help="Estimate with this formula, once it is proved right."
)
@click.option("--mean", is_flag=True, help="Give only the outcome's mean.")
@click.option("--versus", metavar="DO", help="Contrast only with this, such as 'do(A0=0, A1=0)'.")
@click.option("--bootstrap", default=0, metavar="N", help="Take intervals from N resamples.")
@click.option("--seed", default=0, metavar="N", help="The seed of the bootstrap and of the folds.")
@click.option("--learner/--no-learner", default=None, help="Fit a model where strata are sparse.")
@options.report
@click.option(
    "--min-people",
    type=click.IntRange(0),
    default=MIN_PEOPLE,
    show_default=True,
    metavar="N",
    help="The report describes no fewer people. With 1 it shows everything, certificates too.",
)
@options.output("--violations", "Write the strata that lack a needed value, as CSV.")
@options.output("--flags", "Write the rows as CSV, flagging those in such strata.")
@options.output("--certificate", "Write the pairs of models, for `posverify replay`.")
@options.proof
@options.which
@click.option("--sheet", metavar="NAME", help="The sheet to use, in a workbook with several.")
@click.option("--encoding", metavar="NAME", help="The table's text encoding, if it is misread.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if in doubt.")
@click.option(
    "--one-per-row", is_flag=True, help="Each row is one person, though it looks like a count."
)
@click.option("--keep-stray", is_flag=True, help="Count rows that look like totals or units.")
@options.timeout
def check(
    report: Path | None,
    min_people: int,
    violations: Path | None,
    flags: Path | None,
    certificate: Path | None,
    proof: Path | None,
    **given: Any,
) -> Result:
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
    if (query := given["query"]) and os.path.isfile(query):
        raise InputError(f"{query} stands where the query does; give a table as --data {query}")
    with progress_bar() as progress:
        result = posverify.check(progress=progress, **given)
    if proof:
        result = result.proved
        result.write_proof(proof)
    if flags:
        result.write_flags(flags)
    if violations:
        result.write_violations(violations)
    if certificate:
        write_pairs(certificate, (effect.certificate for effect in result.leading))
    if report:
        result.write_report(report, min_people)
    return result
