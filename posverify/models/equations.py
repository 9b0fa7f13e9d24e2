"""Structural equations, turned into mechanisms."""

import ast
import inspect
from collections.abc import Callable, Mapping
from itertools import product
from math import prod
from typing import Any

from posverify import limits
from posverify.errors import InputError
from posverify.graphs.graph import topological_order
from posverify.language.expressions import TOKEN, compute, spelled, unrounded
from posverify.language.query import Domains, padded, require_value
from posverify.models.mechanism import Mechanism, Row, certain

_Equation = tuple[tuple[str, ...], Callable[..., object]]


def tabulate(
    equations: object, latents: Mapping[str, Row], stated: Domains
) -> tuple[Domains, dict[str, Mechanism]]:
    """The domains and mechanisms that these equations define."""
    if isinstance(equations, str):
        equations = _split(equations)
    if not isinstance(equations, Mapping):
        raise InputError("the equations must be text, or map each variable to its equation")
    compiled = {name: _compile(name, source) for name, source in equations.items()}
    readers: dict[str, list[str]] = {name: [] for name in (*latents, *compiled)}
    for name, (inputs, _) in compiled.items():
        for other in inputs:
            if other not in readers:
                raise InputError(f"the equation of {name} reads {other}, which is not defined")
            readers[other].append(name)
    values: dict[str, Any] = {name: range(len(row)) for name, row in latents.items()}
    mechanisms = {}
    for name in filter(compiled.__contains__, topological_order(readers)):
        inputs, function = compiled[name]
        if prod(len(values[other]) for other in inputs) > limits.SETTINGS_READ:
            raise InputError(
                f"the equation of {name} has over {limits.SETTINGS_READ:,} settings of inputs"
            )
        results = {}
        for setting in product(*(values[other] for other in inputs)):
            try:
                result = function(*map(_number_or_text, setting))
            except (ArithmeticError, TypeError, RecursionError) as error:
                raise InputError(f"the equation of {name} fails at {setting}: {error}") from None
            results[setting] = spelled(result)
        values[name] = domain = stated.get(name) or padded(results.values(), 2)
        for result in results.values():
            require_value(name, result, values)
        rows = {value: certain(index, len(domain)) for index, value in enumerate(domain)}
        mechanisms[name] = Mechanism(inputs, {s: rows[result] for s, result in results.items()})
    return {name: values[name] for name in compiled}, {name: mechanisms[name] for name in compiled}


def _number_or_text(value: str | int) -> str | int:
    return int(value) if str(value).removeprefix("-").isdecimal() else value


def _parse(text: str, place: str) -> list[ast.stmt]:
    if (
        len(text) > limits.EXPRESSION_LENGTH * 100
        or max(map(len, text.splitlines()), default=0) > limits.EXPRESSION_LENGTH
    ):
        raise InputError(
            f"{place}: a line is longer than the limit of {limits.EXPRESSION_LENGTH:,} characters"
        )
    try:
        lines = [TOKEN.sub(unrounded, line.strip()) for line in text.splitlines()]
        return ast.parse("\n".join(lines)).body
    except SyntaxError as error:
        raise InputError(f"syntax error in {place} at line {error.lineno}: {error.msg}") from None
    except (RecursionError, MemoryError, ValueError):
        raise InputError(f"{place} cannot be read: too deeply nested, or not text") from None


def _split(text: str) -> dict[str, ast.expr]:
    equations = {}
    for statement in _parse(text, "the equations"):
        match statement:
            case ast.Assign([ast.Name(name)], value) if name not in equations:
                equations[name] = value
            case _:
                raise InputError(
                    f"line {statement.lineno} of the equations must be NAME = ..., with a new name"
                )
    return equations


def _compile(name: str, source: object) -> _Equation:
    if callable(source):
        return tuple(inspect.signature(source).parameters), source
    if not isinstance(source, ast.expr):
        match _parse(str(source), f"the equation of {name}"):
            case [ast.Expr(value)]:
                source = value
            case _:
                raise InputError(f"the equation of {name} must be one expression")
    tree = source
    inputs = tuple(sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}))
    return inputs, lambda *setting: compute(tree, dict(zip(inputs, setting, strict=True)))
