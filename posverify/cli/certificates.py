"""The subcommands that write certificates for claims, and check certificates again."""

from pathlib import Path
from typing import Any

import click

import posverify
from posverify.cli import options
from posverify.cli.command import command
from posverify.tasks.replay import DEFAULT_TIMEOUT
from posverify.tasks.result import Result

_timeout = options.time_limit("Answer 'unknown' for what remains after this long.", DEFAULT_TIMEOUT)


@command("Decide the claims in claim files, or the paper's.")
@click.argument("claim_files", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each claim's certificate below this folder, for replay.",
)
@_timeout
def prove(claim_files: tuple[Path, ...], **given: Any) -> Result:
    """Decide each claim in CLAIM_FILES, and compare it with its expected result.

    With no files, it checks the claims of Hwang, Choe, Kwon and Lee (ICML 2024).

    \b
    Example:
      posverify prove --output certificates && posverify replay certificates
    """
    return posverify.prove(*claim_files, **given)


@command("Check certificates again, trusting no search.")
@click.argument("certificates", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--data",
    type=options.INPUT,
    help="Count this table again, and compare it with the one in a proof from check.",
)
@click.option("--weights", metavar="COLUMN", help="Its column of weights, if no proof names it.")
@_timeout
def replay(certificates: tuple[Path, ...], weights: str | None, **given: Any) -> Result:
    """Check CERTIFICATES: files from --proof, pairs of models, claims, SMT-LIB, or folders of them.

    The kernel checks derivations and models in exact arithmetic. SMT-LIB must encode the claim that
    it names, and then a second solver, cvc5, decides it. Of the JSON that check prints, only the
    pairs of models can be checked.

    \b
    Example:
      posverify replay proof.json --data study.csv
    """
    given |= {"weights": weights} if weights else {}
    return posverify.replay(*certificates, **given)
