"""The strata on which a formula fails, in full and as a few rules."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from posverify.graphs.graph import Graph
from posverify.language.printing import stated_text
from posverify.language.query import values_of
from posverify.models.strata import Gap
from posverify.models.table import Array, Table

MOST_RULES = 5
_SEEDS = 12

Setting = Mapping[str, str]


def spelled(values: Setting) -> str:
    """`Class=Crew, Age=Child`, for a sentence."""
    return ", ".join(stated_text(name, value) for name, value in values.items())


def tidy(number: float) -> float:
    """Drop the last digits, which hold only the rounding of sums."""
    return float(f"{number:.13g}") + 0.0


@dataclass(frozen=True)
class Absence:
    """Some values never occur with some others, and that accounts for this many strata."""

    missing: Setting
    beside: Setting
    strata: int
    share: float | None
    people: int | None
    declared: bool

    def __str__(self) -> str:
        verb = "is declared impossible" if self.declared else "never occurs"
        claim = f"{spelled(self.missing or self.beside)} {verb}"
        if self.missing and self.beside:
            claim += f" with {spelled(self.beside)}"
        if self.share is None:
            return claim
        people = "" if self.people is None else f"{count_text(self.people, 'person', 'people')}, "
        return f"{claim}: {people}{percent(self.share)}"


def count_text(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.0005 or not share else "under 0.1%"


@dataclass(frozen=True, eq=False)
class Violations:
    gaps: tuple[Gap, ...] = ()
    #: The part of the population that lies in those strata.
    share: float = 0.0
    #: The weight of the whole population, in the units of the gaps' weights.
    total: int = 1
    #: What was seen, against which a shorter rule is tested.
    table: Table | None = None
    #: Strata that are not empty, but nearly.
    thin: Table | None = None
    impossible: Sequence[Setting] = ()
    #: False if there are no data, and so no shares.
    measured: bool = True
    #: With several periods: for each gap, the share that would reach each stratum under the
    #: intervention. They add up to `share`, and the people are still those who were seen there.
    reach: Mapping[Gap, Array] = field(default_factory=dict)
    seen: int | None = None

    @classmethod
    def of(cls, gaps: Sequence[Gap], table: Table) -> Violations:
        """Gaps in a table. Someone who is in two of them counts once."""
        inside = np.zeros(len(table.codes), dtype=bool)
        for gap in gaps:
            inside |= gap.holds(table)
        weight = int(table.weights[inside].sum())
        return cls(tuple(gaps), weight / table.total, table.total, table)

    def under(self, treatments: Collection[str], graph: Graph, share: float) -> Violations:
        """The same gaps, if an intervention that sends this share into them has several periods.

        Each stratum's part is its weight over the chances of its earlier treatments.
        """
        if len(treatments) < 2 or not (self.gaps and self.table):
            return self
        reach = {}
        for gap in self.gaps:
            reach[gap], rows = gap.strata.weights / self.total, list(gap.strata.rows())
            names = list(gap.strata.domains)
            for name in set(names).intersection(treatments):
                past = [n for n in names if graph.position[n] < graph.position[name]]
                for scope, power in ((past, 1), ([*past, name], -1)):
                    counts, places = self.table.marginal(tuple(scope)), [*map(names.index, scope)]
                    totals = (counts[tuple(row[n] for n in places)] / self.total for row in rows)
                    reach[gap] = reach[gap] * np.fromiter(totals, float) ** power
        scale = share / (sum(float(part.sum()) for part in reach.values()) or 1)
        reach = {gap: part.astype(float) * scale for gap, part in reach.items()}
        return replace(self, share=share, reach=reach, seen=round(self.share * self.total))

    @property
    def strata(self) -> int:
        return sum(map(len, self.gaps))

    @property
    def people(self) -> int | None:
        """How many people the strata hold, if the weights are counts."""
        return self.table.people(self.seen or self.share * self.total) if self.table else None

    def _amounts(self, weight: Any, reach: Any = None) -> tuple[float | None, int | None]:
        share = tidy(weight / self.total if reach is None else reach) if self.measured else None
        return share, self.table.people(weight) if self.table else None

    def _declared(self, cell: Setting) -> bool:
        return any(pattern.items() <= cell.items() for pattern in self.impossible)

    def listed(self) -> Iterator[dict[str, Any]]:
        """Each stratum, the values that it lacks, and its size."""
        for gap in self.gaps:
            missing = values_of(gap.missing)
            weights = gap.strata.weights.tolist()
            reaches = self.reach.get(gap, [None] * len(weights))
            for row, weight, reach in zip(gap.strata.rows(), weights, reaches, strict=True):
                at = dict(zip(gap.strata.domains, row, strict=True))
                share, people = self._amounts(weight, reach)
                kind = "impossible" if self._declared(at | missing) else "unseen"
                yield {"at": at, "missing": missing, "share": share, "people": people, "kind": kind}

    @cached_property
    def rules(self) -> list[Absence]:
        """A few rules that cover different strata, the declared ones first and then the largest."""
        heaviest = sorted(self.gaps, key=lambda gap: -gap.strata.weights.sum())[:MOST_RULES]
        found = [rule for gap in heaviest for rule in islice(self.rules_of(gap), MOST_RULES)]
        return sorted(found, key=lambda r: (not r.declared, -(r.share or 0)))[:MOST_RULES]

    def rules_of(self, gap: Gap) -> Iterator[Absence]:
        """Rules that together cover the gap's strata, and nobody who has the missing values."""
        missing, names = values_of(gap.missing), tuple(gap.strata.domains)
        declared = [
            {name: value for name, value in pattern.items() if name not in missing}
            for pattern in self.impossible
            if all(missing.get(n, v) == v and n in gap.scope for n, v in pattern.items())
        ]
        seen = None
        if self.table:
            seen = self.table.where(self.table.matching(missing)).select(names).codes
        left, reach = gap.strata, self.reach.get(gap)
        while len(left.codes):
            options = [beside for beside in declared if left.matching(beside).any()] or [
                _generalised(left, number, seen)
                for number in Gap(gap.missing, left).heaviest(
                    _SEEDS if len(left.codes) < 5000 else 2
                )
            ]
            beside = max(options, key=lambda o: (left.weights[left.matching(o)].sum(), -len(o)))
            covered = left.matching(beside)
            own, reach = (None, None) if reach is None else (reach[covered].sum(), reach[~covered])
            amounts = self._amounts(left.weights[covered].sum(), own)
            yield Absence(
                missing, beside, int(covered.sum()), *amounts, self._declared(beside | missing)
            )
            left = left.where(~covered)

    def to_dict(self) -> dict[str, Any]:
        thin = None
        if self.thin is not None:
            share, people = self._amounts(self.thin.total)
            thin = {"strata": len(self.thin.codes), "share": share, "people": people}
        return {
            "strata": self.strata,
            "share": tidy(self.share) if self.measured else None,
            "people": self.people,
            "rules": [str(rule) for rule in self.rules],
            "cells": list(self.listed()),
            "thin": thin,
        }


def _generalised(strata: Table, number: int, seen: Array | None) -> dict[str, str]:
    """One stratum, less each value that it can lose while still matching no row that was seen."""
    at, names = strata.row(number), list(strata.domains)
    if seen is None:
        return at
    unlike_seen, unlike = seen != strata.codes[number], strata.codes != strata.codes[number]
    apart_seen, apart = unlike_seen.sum(axis=1), unlike.sum(axis=1)
    shares = (strata.weights / strata.weights.sum()).astype(float)
    kept = np.ones(len(names), dtype=bool)
    while (spare := kept & ~unlike_seen[apart_seen == 1].any(axis=0)).any():
        # Lose the value whose loss covers the most, and among equals the one that guards least.
        gain = shares[apart == 1] @ unlike[apart == 1] - 1e-12 * unlike_seen[apart_seen == 2].sum(0)
        dropped = int(np.where(spare, gain, -np.inf).argmax())
        kept[dropped] = False
        apart_seen, apart = apart_seen - unlike_seen[:, dropped], apart - unlike[:, dropped]
    return {name: at[name] for name, stays in zip(names, kept, strict=True) if stays}
