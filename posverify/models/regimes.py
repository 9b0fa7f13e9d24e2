"""Models and tables on both sides of the compilation to a larger graph."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate, pairwise, product
from typing import Any

import numpy as np

from posverify.errors import InputError
from posverify.language.counterfactual import tabulated, value_among
from posverify.language.query import Query
from posverify.language.regimes import Draw, Range, Rule
from posverify.language.split import Split, split
from posverify.models.mechanism import Mechanism, certain, latent_names
from posverify.models.model import Model
from posverify.models.table import Table


def counterfactual_effect(model: Model, cell: Query) -> Fraction | None:
    """The cell's value in the model, or `None` if its conditioning event is impossible."""
    if cell.ranging:
        raise InputError(f"the query gives no value for {cell.ranging[0].name}")
    cell.require_fit(model.graph)
    cell = cell.respelled(lambda name, v: value_among(name, v, model.domains, "the query names"))
    compiled = split(model.graph, cell)
    for name in (compiled.origin[twin] for twin in compiled.twins):
        if any(1 not in row for row in model.mechanisms[name].distinct_rows):
            raise InputError(
                f"{cell} needs {name} in two worlds at once, so its mechanism must have no chance "
                "of its own: give it a latent"
            )
    domains = {node: model.domains[name] for node, name in compiled.origin.items()}
    mechanisms = _copied(model, compiled)
    for node, (term, reads) in compiled.assigned.items():
        rows = {v: certain(place, len(domains[node])) for place, v in enumerate(domains[node])}
        if isinstance(term, Rule):
            rule = tabulated(term, model.domains, model.deadline)
            mechanisms[node] = Mechanism(reads, {at: rows[v] for at, v in rule.items()})
        elif isinstance(term, Draw):
            row = tuple(dict(term.chances).get(value, Fraction(0)) for value in rows)
            mechanisms[node] = Mechanism(otherwise=row)
        else:
            mechanisms[node] = Mechanism(otherwise=rows[term.value])
    event, given = dict[str, str](), dict[str, str]()
    for own, part in ((event, compiled.outcome), (given, compiled.given)):
        for node, term in part.items():
            if isinstance(term, Range):
                # A further variable tells whether the value lies in the range.
                test = f"{max([*domains, *model.latents], key=len)}?"
                met: Any = {(v,): certain(bool(term.expression.at([v])), 2) for v in domains[node]}
                domains[test], mechanisms[test] = ("0", "1"), Mechanism((node,), met)
                own[test] = "1"
            else:
                own[node] = term.value
    world = Model(domains, model.latents, mechanisms, model.deadline)
    bottom = world.probability(given)
    return world.probability(event | given) / bottom if bottom else None


def with_explicit_noise(model: Model, query: Query) -> Model:
    """The model, with a latent for the chance of each variable that the query runs in two worlds.

    The latent is a rank, which picks a value from each row. That is one of many ways to join them.
    """
    compiled = split(model.graph, query) if type(query) is not Query else None
    names = dict.fromkeys(compiled.origin[twin] for twin in compiled.twins) if compiled else {}
    latents, mechanisms = dict(model.latents), dict(model.mechanisms)
    spare = latent_names({*model.domains, *latents})
    for name in names:
        own, size = mechanisms[name], len(model.domains[name])
        cuts = sorted({total for row in own.distinct_rows for total in accumulate(row)} - {0})
        if cuts[1:]:
            latents[latent := next(spare)] = tuple(b - a for a, b in pairwise([Fraction(0), *cuts]))
            rows = {
                (*setting, rank): certain(bisect_left([*accumulate(own.row(setting))], cut), size)
                for setting in product(*(model.values[other] for other in own.inputs))
                for rank, cut in enumerate(cuts)
            }
            mechanisms[name] = Mechanism((*own.inputs, latent), rows)
    return Model(model.domains, latents, mechanisms) if latents != model.latents else model


def _copied(model: Model, compiled: Split) -> dict[str, Mechanism]:
    """The mechanisms that the query keeps, each reading its own copies of its parents."""
    return {
        node: model.mechanisms[compiled.origin[node]].renamed({compiled.origin[p]: p for p in own})
        for node, own in compiled.parents.items()
    }


def split_network(model: Model, compiled: Split) -> Model:
    """A network on the larger graph, in which each assigned copy follows its variable."""
    mechanisms = dict(model.mechanisms) | _copied(model, compiled)
    for node, name in compiled.origin.items():
        if node != name:
            values = model.domains[name]
            rows = {(v,): certain(place, len(values)) for place, v in enumerate(values)}
            mechanisms[node] = Mechanism((name,), dict(rows.items()))
    return Model(compiled.domains(model.domains), model.latents, mechanisms)


def split_table(table: Table, compiled: Split) -> Table:
    """The table with a column for each copy."""
    copies = {node: name for node, name in compiled.origin.items() if node != name}
    if not copies:
        return table
    codes = np.hstack([table.codes, table.columns(list(copies.values()))])
    declared = table.declared.union(node for node in copies if copies[node] in table.declared)
    return replace(table, domains=compiled.domains(table.domains), codes=codes, declared=declared)


def merged(model: Model, origin: Mapping[str, str]) -> Model:
    """A model of the larger graph as one of the user's: whatever read a copy reads the variable."""
    kept = {name: own for name, own in model.domains.items() if origin.get(name, name) == name}
    mechanisms = {name: model.mechanisms[name].renamed(origin) for name in kept}
    return Model.completed(kept, model.latents, mechanisms, model.deadline)
