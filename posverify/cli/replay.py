"""`posverify replay`."""

from pathlib import Path

import click

from posverify.cli.common import finish, json_option
from posverify.tasks.replay import DEFAULT_TIMEOUT, replay

batch_timeout_option = click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Answer 'unknown' for what remains after this long.",
)


@click.command("replay", short_help="Check certificates again, trusting no search.")
@click.argument("certificates", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--data",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Count this table again, and compare it with the one in a proof from check.",
)
@click.option("--weights", metavar="COLUMN", help="Its column of weights, if no proof names it.")
@batch_timeout_option
@json_option
def command(
    certificates: tuple[Path, ...],
    data: Path | None,
    weights: str | None,
    timeout: float,
    as_json: bool,
) -> None:
    """Check CERTIFICATES: files from --proof, pairs of models, claims, SMT-LIB, or folders of them.

    The kernel checks derivations and models in exact arithmetic. SMT-LIB must encode the claim that
    it names, and then a second solver, cvc5, decides it. Of the JSON that check prints, only the
    pairs of models can be checked.

    \b
    Example:
      posverify replay proof.json --data study.csv
    """
    reading = {"weights": weights} if weights else {}
    finish(replay(*certificates, data=data, timeout=timeout, **reading), as_json)
