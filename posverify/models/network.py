"""A model held as dense arrays of whole numbers: a Bayesian network, or a search's candidate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import lcm, prod
from typing import Any

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.errors import TooLarge
from posverify.graphs.graph import reachable
from posverify.language.query import Domains, Query, values_of
from posverify.language.terms import Term
from posverify.models.mechanism import Mechanism, Row, Setting
from posverify.models.model import Model
from posverify.models.table import Array
from posverify.models.tensors import Factor, contract, fix


@dataclass(frozen=True, eq=False)
class Network:
    """Each table has an axis for each input and a last one for its own variable.

    All rows of one table have the same sum. A name that has a table and no domain is a latent.
    """

    domains: Domains
    inputs: Mapping[str, tuple[str, ...]]
    tables: Mapping[str, Array]
    deadline: Deadline

    @classmethod
    def of(
        cls,
        model: Model,
        parents: Mapping[str, tuple[str, ...]],
        deadline: Deadline,
        context: Mapping[str, str] | None = None,
    ) -> Network:
        """Some of a model's variables, each reading these parents and its own latents.

        `context` gives the value of any other variable that their mechanisms read.
        """
        inputs: dict[str, tuple[str, ...]] = {}
        tables = {}
        for name, observed in parents.items():
            deadline.check()
            mechanism = model.mechanisms[name]
            hidden = tuple(u for u in mechanism.inputs if u in model.latents)
            for u in hidden:
                inputs[u], tables[u] = (), _whole([model.latents[u]], [-1])
            inputs[name] = axes = observed + hidden
            values = [model.domains.get(axis) or range(len(tables[axis])) for axis in axes]
            shape = [*map(len, values), len(model.domains[name])]
            if prod(shape) > limits.NETWORK_ENTRIES:
                raise TooLarge(
                    f"the table of {name} is past the limit of {limits.NETWORK_ENTRIES:,} entries"
                )
            settings: Iterable[Setting] = product(*values)
            if axes != mechanism.inputs:
                scopes = ({**(context or {}), **dict(zip(axes, s, strict=True))} for s in settings)
                settings = [tuple(scope[other] for other in mechanism.inputs) for scope in scopes]
            tables[name] = _whole([mechanism.row(setting) for setting in settings], shape)
        return cls({name: model.domains[name] for name in parents}, inputs, tables, deadline)

    def changed(self, tables: Mapping[str, Array]) -> Network:
        return replace(self, tables={**self.tables, **tables})

    def scale(self, name: str) -> int:
        table = self.tables[name]
        return int(table[(0,) * (table.ndim - 1)].sum())

    def codes(self, terms: Iterable[Term]) -> dict[str, int]:
        return {name: self.domains[name].index(value) for name, value in values_of(terms).items()}

    def ancestors(self, names: Iterable[str], cut: Collection[str] = ()) -> list[str]:
        """These names and their ancestors, stopping short of those that are `cut`."""
        found = reachable(names, lambda name: () if name in cut else self.inputs[name])
        return sorted(found.difference(cut), key=self._position.__getitem__)

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.inputs)}

    @cached_property
    def readers(self) -> dict[str, list[str]]:
        readers: dict[str, list[str]] = {name: [] for name in self.inputs}
        for name, inputs in self.inputs.items():
            for other in inputs:
                readers[other].append(name)
        return readers

    def acting(self, query: Query) -> list[str]:
        """The mechanisms and latents on which the query's effect depends."""
        return self.ancestors(query.outcomes + query.covariates, query.treatments)

    def weigh(self, names: Iterable[str], keep: Sequence[str], fixed: dict[str, int]) -> Array:
        """The product of these tables at `fixed` values, summed over all but `keep`."""
        return self._contract(self._factors(names, fixed), keep, np.int64)

    def possible(self, names: Iterable[str], keep: Sequence[str], fixed: dict[str, int]) -> Array:
        """Where `weigh` is positive. Tables with no zero drop out, so this costs far less."""
        masks = [(axes, table != 0) for axes, table in self._factors(names, fixed)]
        return self._contract([mask for mask in masks if not mask[1].all()], keep, np.bool_)

    def _factors(self, names: Iterable[str], fixed: dict[str, int]) -> list[Factor]:
        return [fix(((*self.inputs[name], name), self.tables[name]), fixed) for name in names]

    def _contract(self, factors: list[Factor], keep: Sequence[str], dtype: Any) -> Array:
        covered = {name for names, _ in factors for name in names}
        ones = [((n,), np.ones(self.tables[n].shape[-1], dtype)) for n in keep if n not in covered]
        return contract([*factors, *ones] or [((), np.ones((), dtype))], keep, self.deadline)

    def outcome_weights(self, query: Query) -> Array:
        """P(outcomes, given | do), up to the tables' scales, with an axis for each outcome."""
        return self.weigh(self.acting(query), query.outcomes, self.codes(query.do + query.given))

    def effect(self, cell: Query) -> Fraction | None:
        weights = self.outcome_weights(cell)
        total = int(weights.sum())
        part = int(weights[tuple(self.codes(cell.outcome).values())])
        return Fraction(part, total) if total else None

    def unreached(self, query: Query) -> dict[str, Array]:
        """The rows that no observation reaches, in the mechanisms that the treatments affect."""
        affected = reachable(query.treatments, self.readers.__getitem__)
        positive = {name for name, table in self.tables.items() if table.all()}
        masks = {}
        for name in self.acting(query):
            if name in affected:
                inputs = self.inputs[name]
                # What lies behind a table with no zero cannot rule anything out.
                mask = ~self.possible(self.ancestors(inputs, cut=positive), inputs, {})
                if mask.any():
                    masks[name] = mask
        return masks

    def parts(self) -> tuple[dict[str, Row], dict[str, Mechanism]]:
        """The latents and mechanisms, each listing only the rows that are not its commonest."""
        latents, mechanisms = {}, {}
        for name, table in self.tables.items():
            self.deadline.check()
            scale = self.scale(name)
            flat = list(map(tuple, table.reshape(-1, table.shape[-1]).tolist()))
            counts = Counter(flat)
            rows = {row: tuple(Fraction(weight, scale) for weight in row) for row in counts}
            usual = counts.most_common(1)[0][0]
            if name not in self.domains:
                latents[name] = rows[usual]
                continue
            values = [self.domains.get(n) or range(len(self.tables[n])) for n in self.inputs[name]]
            settings = zip(product(*values), flat, strict=True)
            listed: Any = {setting: rows[row] for setting, row in settings if row != usual}
            mechanisms[name] = Mechanism(self.inputs[name], listed, rows[usual])
        return latents, mechanisms


#: A candidate for a pair.
Networks = tuple[Network, Network]


def _whole(rows: Sequence[Row], shape: Sequence[int]) -> Array:
    """Rows scaled to whole numbers by one common factor."""
    distinct = {id(row): row for row in rows}
    scale = lcm(*{p.denominator for row in distinct.values() for p in row})
    entries = [[p.numerator * (scale // p.denominator) for p in row] for row in distinct.values()]
    place = {key: number for number, key in enumerate(distinct)}
    table = np.array(entries, dtype=np.int64 if scale < 2**40 else object)
    return table[[place[id(row)] for row in rows]].reshape(shape)
