"""The entry point: it finds the subcommand, and turns errors into short messages."""

import gc
import sys
import warnings
from importlib import import_module

import click

from posverify.errors import InputError
from posverify.tasks.result import Status

#: The module that holds each subcommand. It is loaded only when one of them is used.
COMMANDS = {
    "identify": "formulas",
    "compare": "conditions",
    "counterexample": "conditions",
    "check": "check",
    "audit": "formulas",
    "approaches": "formulas",
    "derivation": "formulas",
    "decompose": "formulas",
    "prove": "certificates",
    "replay": "certificates",
    "census": "census",
}
INTERNAL_ERROR = 70
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        home = COMMANDS.get(cmd_name)
        return getattr(import_module(f"posverify.cli.{home}"), cmd_name) if home else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except InputError as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(Status.BAD_INPUT)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="posverify")
def posverify() -> None:
    """Verify positivity conditions for causal identification.

    A causal formula needs certain combinations of values to occur. To learn whether your data have
    them, start with `posverify check --help`.

    Exit codes: 0 if the thing asked about holds, 1 if it does not, 2 for bad input, 3 for unknown.
    """


def main() -> None:
    # Mathematical signs must not crash a narrow console, nor be garbled in a file or a pipe.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Models and strata are millions of small objects with no cycles, which need no collecting.
    gc.set_threshold(200_000, 20, 100)
    warnings.showwarning = lambda message, *_, **__: click.echo(f"note: {message}", err=True)
    try:
        posverify()
    except Exception:
        # Python would exit with 1, which a script would read as a verdict.
        sys.excepthook(*sys.exc_info())
        click.echo("error: this is a fault in posverify, and no verdict was reached", err=True)
        sys.exit(INTERNAL_ERROR)
