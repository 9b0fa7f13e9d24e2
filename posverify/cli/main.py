"""The entry point: it finds the subcommand, and turns errors into short messages."""

import sys
import warnings
from importlib import import_module

import click

from posverify.errors import InputError
from posverify.tasks.result import Status

#: Each is a module of this package with a `command`, loaded only when it is used.
COMMANDS = [
    "identify",
    "compare",
    "counterexample",
    "check",
    "audit",
    "approaches",
    "derivation",
    "decompose",
    "prove",
    "replay",
    "census",
]
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"posverify.cli.{cmd_name}").command
        return command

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

    Exit codes: 0 if the thing asked about holds, 1 if it does not, 2 for bad input, 3 for unknown.
    """


def main() -> None:
    # Mathematical signs must not crash a console or a pipe that has a narrow encoding.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    warnings.showwarning = lambda message, *_, **__: click.echo(f"note: {message}", err=True)
    posverify()
