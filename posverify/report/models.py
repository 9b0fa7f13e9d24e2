"""Distributions, models and pairs, laid out so that a person can check them by hand."""

from collections.abc import Mapping, Sequence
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
from posverify.report.blocks import Block, Facts, Grid, Heading, Paragraph

MOST_ROWS = 16


def setting_text(values: Mapping[str, object]) -> str:
    """`X=1, Z=0`."""
    return terms_text(Fixed(name, str(value)) for name, value in values.items())


def exact_text(number: Fraction | None) -> str:
    if number is None:
        return "undefined"
    return ratio_text(number) if number.denominator < 10**9 else f"about {float(number):.9g}"


def distribution_grid(distribution: Distribution) -> Grid:
    rows = [[*cell, exact_text(p)] for cell, p in sorted(distribution.cells.items())]
    if len(rows) > 4 * MOST_ROWS:
        more = f"{len(rows) - 4 * MOST_ROWS:,} more cells"
        rows[4 * MOST_ROWS :] = [[*("…" for _ in distribution.domains), more]]
    return Grid([*distribution.domains, "P"], rows)


def model_facts(model: Model, names: Sequence[str] | None = None) -> Facts:
    """One equation for each latent and variable, or for those named."""
    shown = model.order if names is None else names
    return Facts([(quote_name(name), _equation(model, name)) for name in shown])


def pair_blocks(pair: Pair) -> list[Block]:
    common, (first, second), observed = pair_parts(pair)
    return [*common, *first, *second, *observed]


def pair_parts(pair: Pair) -> tuple[list[Block], list[list[Block]], list[Block]]:
    """What both models have, what each has of its own, and the observations if they are few."""
    first, second = pair.models
    alike = [
        name
        for name in first.order
        if first.mechanisms.get(name) == second.mechanisms.get(name)
        and first.latents.get(name) == second.latents.get(name)
    ]
    blocks: list[Block] = []
    common = set(alike)
    if alike:
        blocks += [Heading("In both models"), model_facts(first, alike[: 2 * MOST_ROWS])]
    if len(alike) > 2 * MOST_ROWS:
        blocks.append(Paragraph(f"The certificate holds {len(alike) - 2 * MOST_ROWS:,} more."))
    apart: list[list[Block]] = []
    for number, (model, effect) in enumerate(zip(pair.models, pair.effects, strict=True), 1):
        other = pair.models[2 - number]
        own = [name for name in model.order if name not in common]
        apart.append(
            [
                Heading(f"In model {number}, where {pair.query} = {exact_text(effect)}"),
                Facts([(quote_name(name), _equation(model, name, other)) for name in own]),
            ]
        )
    observed: list[Block] = []
    if prod(map(len, pair.domains.values())) <= 4 * MOST_ROWS:
        observed = [
            Heading("Both give these observations"),
            distribution_grid(first.distribution()),
        ]
    return blocks, apart, observed


def _equation(model: Model, name: str, other: Model | None = None) -> str:
    """One line for each listed row. If they are many, those that differ in `other` come first."""
    if name in model.latents:
        row = model.latents[name]
        return f"{row_text(row, [str(value) for value in range(len(row))])} (hidden)"
    mechanism, domain = model.mechanisms[name], model.domains[name]
    rows = list(mechanism.rows.items())
    twin = other.mechanisms[name] if other else Mechanism()
    if len(rows) > MOST_ROWS and other and twin.inputs == mechanism.inputs:
        rows.sort(key=lambda item: twin.rows.get(item[0], twin.otherwise) == item[1])
    lines = [
        row_text(row, domain)
        + (f"  if {setting_text(dict(zip(mechanism.inputs, s, strict=True)))}" if s else "")
        for s, row in rows[:MOST_ROWS]
    ]
    if len(rows) > MOST_ROWS:
        lines.append(f"… and {len(rows) - MOST_ROWS:,} more rows")
    if mechanism.otherwise and () not in mechanism.rows:
        lines.append(row_text(mechanism.otherwise, domain) + ("  otherwise" if rows else ""))
    return "\n".join(lines)


def row_text(row: Row, domain: Sequence[str]) -> str:
    possible = [(quote_value(value), p) for value, p in zip(domain, row, strict=True) if p]
    if len(possible) == 1:
        return f"= {possible[0][0]}"
    return "~ {" + listing((f"{value}: {exact_text(p)}" for value, p in possible), 32) + "}"
