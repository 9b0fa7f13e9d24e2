"""Distributions, models and pairs, laid out so that a person can check them by hand."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

from posverify.errors import listing
from posverify.language.numbers import ratio_text
from posverify.language.printing import quote_name, quote_value, terms_text
from posverify.language.terms import Fixed
from posverify.models.distribution import Distribution
from posverify.models.mechanism import Mechanism, Row
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.report.blocks import Blocks, Facts, Grid, Heading, more

MOST_ROWS, MOST_EQUATIONS, _MOST_CELLS = 16, 32, 64


def exact_text(number: Fraction | None) -> str:
    if number is None:
        return "undefined"
    return ratio_text(number) if number.denominator < 10**9 else f"about {float(number):.9g}"


def distribution_grid(distribution: Distribution) -> Grid:
    rows = [[*cell, exact_text(p)] for cell, p in sorted(distribution.cells.items())]
    if rest := more(rows, _MOST_CELLS, "{:,} more cells"):
        rows[_MOST_CELLS:] = [[*("…" for _ in distribution.domains), rest]]
    return Grid([*distribution.domains, "P"], rows)


def equations(model: Model, names: Sequence[str], other: Model | None = None) -> Facts:
    return Facts(*((quote_name(name), _equation(model, name, other)) for name in names))


def shared_blocks(pair: Pair) -> Blocks:
    if alike := [name for name in pair.models[0].order if _is_shared(pair, name)]:
        yield Heading("In both models")
        yield equations(pair.models[0], alike[:MOST_EQUATIONS])
        yield more(alike, MOST_EQUATIONS, "The certificate holds {:,} more.")


def own_blocks(pair: Pair, side: int) -> Blocks:
    model, other = pair.models[side], pair.models[1 - side]
    yield Heading(f"In model {side + 1}, where {pair.query} = {exact_text(pair.effects[side])}")
    yield equations(model, [name for name in model.order if not _is_shared(pair, name)], other)


def observed_blocks(pair: Pair) -> Blocks:
    if prod(map(len, pair.domains.values())) <= _MOST_CELLS:
        yield Heading("Both give these observations")
        yield distribution_grid(pair.models[0].distribution())


def _is_shared(pair: Pair, name: str) -> bool:
    first, second = ((model.mechanisms.get(name), model.latents.get(name)) for model in pair.models)
    return first == second


def _equation(model: Model, name: str, other: Model | None) -> str:
    """One line for each listed row. If they are many, those that differ in `other` come first."""
    if name in model.latents:
        row = model.latents[name]
        return f"{_row_text(row, [str(value) for value in range(len(row))])} (hidden)"
    mechanism, domain = model.mechanisms[name], model.domains[name]
    rows = list(mechanism.rows.items())
    twin = other.mechanisms[name] if other else Mechanism()
    if len(rows) > MOST_ROWS and other and twin.inputs == mechanism.inputs:
        rows.sort(key=lambda item: twin.rows.get(item[0], twin.otherwise) == item[1])
    lines = []
    for setting, row in rows[:MOST_ROWS]:
        inputs = terms_text(map(Fixed, mechanism.inputs, map(str, setting)))
        lines.append(_row_text(row, domain) + (f"  if {inputs}" if inputs else ""))
    lines.append(more(rows, MOST_ROWS, "… and {:,} more rows"))
    if mechanism.otherwise and () not in mechanism.rows:
        lines.append(_row_text(mechanism.otherwise, domain) + ("  otherwise" if rows else ""))
    return "\n".join(filter(None, lines))


def _row_text(row: Row, domain: Sequence[str]) -> str:
    possible = [(quote_value(value), p) for value, p in zip(domain, row, strict=True) if p]
    if len(possible) == 1:
        return f"= {possible[0][0]}"
    return "~ {" + listing((f"{value}: {exact_text(p)}" for value, p in possible), 32) + "}"
