"""Models fitted to a table's rows with no search. They list few rows, however wide it is."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import Any

from posverify.deadline import Deadline
from posverify.elimination import picker
from posverify.graphs.graph import Graph
from posverify.models.mechanism import (
    Mechanism,
    Row,
    Setting,
    certain,
    latent_names,
    picked_by,
    uniform,
)
from posverify.models.model import Model
from posverify.models.strata import Gap
from posverify.models.table import Table
from posverify.witness.assemble import Models
from posverify.witness.demands import is_closed

#: The most settings of a mechanism's inputs that are tested for being reached.
MOST_SETTINGS = 200_000


@dataclass(frozen=True, eq=False)
class RowModels:
    """Models in which a variable takes only the values seen beside its parents' values."""

    graph: Graph
    table: Table
    #: Their descendants keep their parents, so that an intervention can show in them.
    treatments: tuple[str, ...]
    deadline: Deadline

    @cached_property
    def affected(self) -> set[str]:
        return self.graph.descendants(self.treatments).difference(self.treatments)

    @cached_property
    def groups(self) -> list[tuple[str, ...]]:
        """Disjoint ancestral sets that share a latent. It can give them any joint support."""
        taken, groups = set(self.affected), []
        for fed in sorted(self.graph.confounders, key=len, reverse=True):
            group: dict[str, None] = {}
            for name in self.graph.sort(set(fed) - taken):
                if all(parent in group for parent in self.graph.parents[name]):
                    group[name] = None
            if len(group) > 1:
                taken.update(group)
                groups.append(tuple(group))
        return groups

    @cached_property
    def is_exact(self) -> bool:
        """Whether the `whole` model has just the table's support."""
        joined = [edge for group in self.groups for edge in combinations(group, 2)]
        unconfounded = Graph([*self.graph.directed, *joined], nodes=self.graph.nodes)
        return is_closed(unconfounded, self.table, self.deadline)

    @cached_property
    def whole(self) -> Model:
        return self.model(self.graph.nodes, ())

    def model(self, tight: Collection[str], gaps: Sequence[Gap]) -> Model:
        """Only the `tight` variables are fitted. At settings never seen, they avoid the gaps."""
        graph, table = self.graph, self.table
        needed = {term for gap in gaps for term in gap.missing}
        latents, mechanisms = {}, dict[str, Mechanism]()
        for group, u in zip(self.groups, latent_names(graph.position), strict=False):
            members = {name: table.domains[name] for name in group if name in tight}
            latents[u] = uniform(len(settings := table.marginal(tuple(members))))
            mechanisms |= picked_by(u, settings, members, self.deadline)
        for name in (name for name in tight if name not in mechanisms):
            self.deadline.check()
            domain = table.domains[name]
            safe = next((n for n, value in enumerate(domain) if (name, value) not in needed), 0)
            rows = _even_over(_seen_values(table, graph.parents[name], name), domain)
            mechanisms[name] = Mechanism(graph.parents[name], rows, certain(safe, len(domain)))
        return Model.completed(table.domains, latents, mechanisms, self.deadline)

    @cached_property
    def apart_in_unreached_rows(self) -> list[Models]:
        """Two copies of the `whole` model that differ in every row that no observation reaches.

        One has a certain value there and the other a uniform one, so that each value of an outcome
        tells them apart. At the treatments' first level they swap, so that contrasts with it move
        too. The list is empty if the rows are too many to test.
        """
        base, first, second = self.whole, dict[str, Mechanism](), dict[str, Mechanism]()
        for name in self.affected:
            old, even = base.mechanisms[name], uniform(len(base.domains[name]))
            reached, values = old.rows, [base.domains[other] for other in old.inputs]
            if not self.is_exact:
                if prod(map(len, values)) > MOST_SETTINGS:
                    return []
                reached = {setting: old.row(setting) for setting in base.marginal(old.inputs)}
            level = [
                v[:1] if n in self.treatments else v
                for n, v in zip(old.inputs, values, strict=True)
            ]
            swapped = list(product(*level)) if prod(map(len, level)) <= len(reached) else []
            rows = (old.otherwise or even, even)
            for own, (usual, other) in ((first, rows), (second, rows[::-1])):
                own[name] = Mechanism(
                    old.inputs, {**dict.fromkeys(swapped, other), **reached}, usual
                )
        return [(base.with_mechanisms(first), base.with_mechanisms(second))]


def forbidding(graph: Graph, table: Table, gaps: Sequence[Gap], deadline: Deadline) -> Model | None:
    """A model that is uniform, except that one variable of each empty stratum rules it out."""
    allowed_in: dict[str, dict[Setting, set[str]]] = {}
    inputs: dict[str, tuple[str, ...]] = {}
    for gap in gaps:
        left: list[Any] = gap.cells
        for name in reversed(graph.sort(gap.scope)):
            if not left:
                break
            read = inputs.get(name, tuple(p for p in graph.parents[name] if p in gap.scope))
            if not set(read) <= set(gap.scope):
                continue
            deadline.check()
            seen = table.marginal((*read, name))
            parts = list(map(picker(gap.scope, (*read, name)), left))
            left = [cell for cell, part in zip(left, parts, strict=True) if part in seen]
            for part in parts:
                if part not in seen:
                    inputs[name] = read
                    allowed = allowed_in.setdefault(name, {})
                    allowed.setdefault(part[:-1], set(table.domains[name])).discard(part[-1])
        if left:
            return None
    if not all(all(rows.values()) for rows in allowed_in.values()):
        return None
    mechanisms = {
        name: Mechanism(
            inputs[name], _even_over(rows, table.domains[name]), uniform(len(table.domains[name]))
        )
        for name, rows in allowed_in.items()
    }
    return Model.completed(table.domains, {}, mechanisms, deadline)


def _seen_values(table: Table, inputs: tuple[str, ...], name: str) -> dict[Setting, set[str]]:
    seen: dict[Setting, set[str]] = {}
    for cell in table.marginal((*inputs, name)):
        seen.setdefault(cell[:-1], set()).add(cell[-1])
    return seen


def _even_over(allowed: Mapping[Setting, set[str]], domain: Sequence[str]) -> dict[Setting, Row]:
    kinds = {frozenset(values) for values in allowed.values()}
    zero, shares = Fraction(0), {len(kind): Fraction(1, len(kind)) for kind in kinds}
    rows = {kind: tuple(shares[len(kind)] if v in kind else zero for v in domain) for kind in kinds}
    return {setting: rows[frozenset(values)] for setting, values in allowed.items()}
