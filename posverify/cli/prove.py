"""`posverify prove`."""

from pathlib import Path

import click

from posverify.cli.common import finish, json_option
from posverify.cli.replay import batch_timeout_option


@click.command("prove", short_help="Decide the claims in claim files, or the paper's.")
@click.argument("claim_files", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--output",
    "-o",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each claim's certificate below this folder, for replay.",
)
@batch_timeout_option
@json_option
def command(
    claim_files: tuple[Path, ...], output: Path | None, timeout: float, as_json: bool
) -> None:
    """Decide each claim in CLAIM_FILES, and compare it with its expected result.

    With no files, it checks the claims of Hwang, Choe, Kwon and Lee (ICML 2024).

    \b
    Example:
      posverify prove --output certificates && posverify replay certificates
    """
    from posverify.tasks.prove import prove

    finish(prove(*claim_files, output=output, timeout=timeout), as_json)
