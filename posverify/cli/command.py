"""How a call becomes a subcommand: its files are checked, and its result is printed."""

import json
import os
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from posverify.cli.options import OUTPUT
from posverify.errors import InputError
from posverify.files import write_text
from posverify.tasks.result import Result

if TYPE_CHECKING:
    from posverify.models.pair import Pair

_LONGEST_INDENTED = 500_000


def command(summary: str) -> Callable[[Callable[..., Result]], click.Command]:
    """Make a subcommand, with `--json`, of a function that takes its options and gives a result."""

    def make(call: Callable[..., Result]) -> click.Command:
        @click.command(short_help=summary)
        @wraps(call)
        def run(as_json: bool, **given: Any) -> None:
            outputs = [param.name for param in run.params if param.type is OUTPUT]
            inputs = (value for name, value in given.items() if name not in outputs)
            _require_distinct(inputs, (given[name] for name in outputs))
            result = call(**given)
            finish(json_text(result.to_dict()) if as_json else str(result), result)

        as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
        return as_json(run)

    return make


def _require_distinct(read: Iterable[object], written: Iterable[Path | None]) -> None:
    def identity(path: Path) -> object:
        """Hard links to one file have one inode."""
        return (path.stat().st_dev, path.stat().st_ino) if path.is_file() else path.resolve()

    taken = {identity(path) for path in read if isinstance(path, Path)}
    for path in filter(None, written):
        if identity(path) in taken:
            raise InputError(f"{path} is already an input or an output here; choose another name")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        taken.add(identity(path))


def not_written(path: Path, missing: str) -> None:
    click.echo(f"note: there is no {missing}, so {path} was not written", err=True)


def write_pairs(path: Path, found: Iterable["Pair | None"]) -> None:
    if pairs := [pair.to_dict() for pair in found if pair]:
        write_text(path, json_text(pairs[0] if len(pairs) == 1 else pairs) + "\n")
    else:
        not_written(path, "pair of models")


def json_text(value: object) -> str:
    """Indented, unless it is too long to read: indenting takes ten times as long."""
    plain = json.dumps(value, separators=(",", ":"))
    return plain if len(plain) > _LONGEST_INDENTED else json.dumps(value, indent=2)


def finish(text: str, result: Result) -> NoReturn:
    """Print the answer and exit. A reader that stops early, as `head` does, changes no code."""
    try:
        click.echo(text)
    except OSError as error:
        # Python flushes again as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write the output: {error.strerror}") from None
    click.get_current_context().exit(result.status)
