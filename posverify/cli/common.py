"""Arguments and output that the subcommands share."""

import csv
import json
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from posverify.deadline import DEFAULT_TIMEOUT
from posverify.errors import InputError
from posverify.tasks.result import Result


class GraphSource(click.ParamType):  # type: ignore[type-arg]
    """A file if there is one of that name, else graph text or a built-in name."""

    name = "graph"

    def convert(
        self, value: str | Path, param: click.Parameter | None, ctx: click.Context | None
    ) -> str | Path:
        return Path(value) if os.path.exists(value) and not os.path.isdir(value) else value


def _split(text: str) -> list[str]:
    """Items between commas. One that holds a comma goes in double quotes."""
    items = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    return [item.strip() for item in items]


def named_lists(
    ctx: click.Context, param: click.Parameter, entries: tuple[str, ...]
) -> dict[str, list[str]] | None:
    """Read repeated `NAME=a,b,c` options."""
    found: dict[str, list[str]] = {}
    for entry in entries:
        name, equals, rest = entry.partition("=")
        if not (equals and name.strip() and rest.strip()) or name.strip() in found:
            raise click.BadParameter(f"expected NAME=VALUES once for each name, found {entry!r}")
        found[name.strip().strip('"')] = _split(rest)
    return found or None


def _domains(
    ctx: click.Context, param: click.Parameter, entries: tuple[str, ...]
) -> dict[str, object] | None:
    lists = named_lists(ctx, param, entries) or {}
    sizes = {n: int(v[0][:12]) for n, v in lists.items() if len(v) == 1 and v[0].isdecimal()}
    return {**lists, **sizes} or None


def _names(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else _split(text)


order_option = click.option(
    "--order",
    callback=_names,
    metavar="A,B,...",
    help="The order of the nodes, causes first. By default ties are broken by name.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
timeout_option = click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    show_default=True,
    metavar="SECONDS",
    help="Answer 'unknown' after this long.",
)
domains_option = click.option(
    "--domains",
    "--domain",
    multiple=True,
    callback=_domains,
    metavar="NAME=SIZE|VALUES",
    help="A variable's size (Z=3) or values (Z=low,high). Repeat for each variable.",
)
report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a self-contained HTML page.",
)
which_option = click.option(
    "--which", metavar="N|TITLE", help="The graph to use, in a file that holds several."
)


def require_distinct(read: list[str | Path | None], written: list[Path | None]) -> None:
    taken = {path.resolve() for path in read if isinstance(path, Path)}
    for path in filter(None, written):
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output here; choose another name")
        if not path.parent.is_dir():
            raise InputError(f"cannot write {path}: there is no folder {path.parent}")
        taken.add(path.resolve())


def not_written(path: Path, missing: str) -> None:
    click.echo(f"note: there is no {missing}, so {path} was not written", err=True)


def show(text: str) -> None:
    """Print the answer. A reader that stops early, as `head` does, changes no exit code."""
    try:
        click.echo(text)
    except OSError as error:
        # Python flushes again as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write the output: {error.strerror}") from None


def finish(result: Result, as_json: bool) -> NoReturn:
    """Print the result and exit with its status."""
    show(json.dumps(result.to_dict(), indent=2) if as_json else str(result))
    click.get_current_context().exit(result.status)
