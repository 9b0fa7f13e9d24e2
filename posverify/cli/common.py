"""Arguments and output that the subcommands share."""

import csv
import json
import os
import re
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

import click

from posverify.deadline import DEFAULT_TIMEOUT
from posverify.errors import InputError
from posverify.tasks.result import Result

_LONGEST_INDENTED = 500_000


class GraphSource(click.ParamType):  # type: ignore[type-arg]
    """A file if there is one of that name, else graph text or a built-in name."""

    name = "graph"

    def convert(
        self, value: str | Path, param: click.Parameter | None, ctx: click.Context | None
    ) -> str | Path:
        return Path(value) if os.path.exists(value) and not os.path.isdir(value) else value


def argument(name: str, required: bool = False) -> Callable[[Any], Any]:
    """An argument that may also be given as `--name`, as Python's may be by keyword."""

    def remember(ctx: click.Context, param: click.Parameter, value: str | None) -> None:
        ctx.meta[f"posverify.{name}"] = value

    def merge(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
        named: str | None = ctx.meta.get(f"posverify.{name}")
        if value is not None and named is not None:
            raise click.UsageError(f"give the {name} once: {value!r} already stands in its place")
        if required and value is None and named is None:
            raise click.MissingParameter(ctx=ctx, param=param)
        return named if value is None else value

    shown = name.upper() if required else f"[{name.upper()}]"
    by_place = click.argument(name, required=False, metavar=shown, callback=merge)
    by_name = click.option(
        f"--{name}",
        f"{name}_by_name",
        callback=remember,
        is_eager=True,
        expose_value=False,
        hidden=True,
    )
    return lambda command: by_place(by_name(command))


def _split(text: str) -> list[str]:
    """Items between commas. One that holds a comma goes in double quotes."""
    items = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
    return [item.strip() for item in items]


def _entries(text: str) -> list[str]:
    """The text, cut before each further `NAME=` that is outside quotation marks."""
    cuts = [
        m.start()
        for m in re.finditer(r'[,;](?=\s*(?:\w[\w. ]*|"[^"]*")=)|"[^"]*"', text)
        if m[0] in ",;"
    ]
    return [text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)])]


def named_lists(
    ctx: click.Context, param: click.Parameter, entries: tuple[str, ...]
) -> dict[str, list[str]] | None:
    """Read `NAME=a,b,c` options, repeated or run together as in `X=3,Z=low,high`."""
    found: dict[str, list[str]] = {}
    for entry in [part for whole in entries for part in _entries(whole)]:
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
proof_option = click.option(
    "--proof",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a proof of the result, for `posverify replay`.",
)
which_option = click.option(
    "--which", metavar="N|TITLE", help="The graph to use, in a file that holds several."
)


def require_distinct(read: list[str | Path | None], written: list[Path | None]) -> None:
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


def show(text: str) -> None:
    """Print the answer. A reader that stops early, as `head` does, changes no exit code."""
    try:
        click.echo(text)
    except OSError as error:
        # Python flushes again as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"cannot write the output: {error.strerror}") from None


def json_text(value: object) -> str:
    """Indented, unless it is too long to read: indenting takes ten times as long."""
    plain = json.dumps(value, separators=(",", ":"))
    return plain if len(plain) > _LONGEST_INDENTED else json.dumps(value, indent=2)


def finish(result: Result, as_json: bool) -> NoReturn:
    """Print the result and exit with its status."""
    show(json_text(result.to_dict()) if as_json else str(result))
    click.get_current_context().exit(result.status)
