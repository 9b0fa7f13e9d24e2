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
@batch_timeout_option
@json_option
def command(certificates: tuple[Path, ...], timeout: float, as_json: bool) -> None:
    """Check CERTIFICATES: pairs of models, claims, SMT-LIB proofs, or folders of them.

    Models and witnesses are checked in exact arithmetic. A proof must encode the claim that it
    names, and then a second solver, cvc5, decides it. The JSON that counterexample and check print
    can be given as it is.

    \b
    Example:
      posverify replay proofs/
    """
    finish(replay(*certificates, timeout=timeout), as_json)
