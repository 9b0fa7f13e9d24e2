"""The arguments and options that several subcommands take."""

import csv
import os
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from posverify.deadline import DEFAULT_TIMEOUT

Decorator = Callable[[Any], Any]

INPUT = click.Path(dir_okay=False, path_type=Path)
#: A command refuses to start if a file of this type is also another of its files.
OUTPUT = click.Path(dir_okay=False, path_type=Path)


def graph_source(value: str) -> str | Path:
    """A file if there is one of that name, else graph text or a built-in name."""
    return Path(value) if os.path.exists(value) and not os.path.isdir(value) else value


def argument(name: str, required: bool = False) -> Decorator:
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


def graph_option(purpose: str) -> Decorator:
    return click.option("--graph", type=graph_source, metavar="GRAPH", help=purpose)


def output(flag: str, purpose: str) -> Decorator:
    return click.option(flag, type=OUTPUT, help=purpose)


def repeated(flag: str, metavar: str, purpose: str) -> Decorator:
    return click.option(flag, multiple=True, metavar=metavar, help=f"{purpose} Repeatable.")


def time_limit(purpose: str, default: float = DEFAULT_TIMEOUT) -> Decorator:
    return click.option(
        "--timeout", type=float, default=default, show_default=True, metavar="SECONDS", help=purpose
    )


graph = click.argument("graph", type=graph_source)
query = argument("query")
which = click.option(
    "--which", metavar="N|TITLE", help="The graph to use, in a file that holds several."
)
order = click.option(
    "--order",
    callback=_names,
    metavar="A,B,...",
    help="The order of the nodes, causes first. By default ties are broken by name.",
)
domains = click.option(
    "--domains",
    "--domain",
    multiple=True,
    callback=_domains,
    metavar="NAME=SIZE|VALUES",
    help="A variable's size (Z=3) or values (Z=low,high). Repeat for each variable.",
)
timeout = time_limit("Answer 'unknown' after this long.")
report = output("--report", "Write a self-contained HTML page.")
proof = output("--proof", "Write a proof of the result, for `posverify replay`.")
