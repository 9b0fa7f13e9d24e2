"""Which entries of a district's mechanisms are possible, so that it yields a wanted support."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from posverify.deadline import Deadline
from posverify.models.table import Array
from posverify.smt.sat import satisfy

_PROOF_LITERALS, _PROOF_CONFLICTS = 400_000, 10_000
_BATCH = 20_000


@dataclass(frozen=True)
class Cells:
    """Settings of some variables, one in each row of `codes`, for the c-factor of `members`."""

    members: tuple[str, ...]
    variables: tuple[str, ...]
    codes: Array


@dataclass(frozen=True)
class Demand:
    """What a support asks of one district: cells that must be possible, and cells that must not."""

    parents: Mapping[str, tuple[str, ...]]
    #: The members that each latent feeds.
    latents: Mapping[str, tuple[str, ...]]
    sizes: Mapping[str, int]
    possible: Cells
    impossible: Sequence[Cells]
    #: Cells that the support leaves open, and that this search wants possible too.
    doubtful: Sequence[Cells] = ()
    #: Whether the n-th possible cell must come from the n-th value of every latent.
    pinned: bool = False

    def latents_of(self, members: Sequence[str]) -> tuple[str, ...]:
        return tuple(u for u, fed in self.latents.items() if not set(fed).isdisjoint(members))

    def inputs(self, name: str) -> tuple[str, ...]:
        return self.parents[name] + self.latents_of([name])

    def literals(self, latent_sizes: Mapping[str, int]) -> int:
        """The size of the SAT problem."""

        def settings(members: Sequence[str]) -> int:
            return prod(latent_sizes[u] for u in self.latents_of(members))

        rows = sum(
            settings([name]) * prod(self.sizes[other] for other in (*parents, name))
            for name, parents in self.parents.items()
        )
        zeros = sum(len(c.codes) * len(c.members) * settings(c.members) for c in self.impossible)
        if not zeros:
            return rows
        return (
            rows + zeros + 3 * len(self.possible.codes) * sum(settings([n]) for n in self.parents)
        )


def find_pattern(
    demand: Demand,
    latent_sizes: Mapping[str, int],
    density: float,
    rng: np.random.Generator,
    conflicts: int,
    deadline: Deadline,
) -> dict[str, Array] | bool:
    """A Boolean table for each member; else whether one may still exist at these latent sizes.

    The search leans to making each entry possible with the chance `density`.
    """
    sizes = {**demand.sizes, **latent_sizes}
    count = 0
    entries = {}
    for name in demand.parents:
        shape = [sizes[other] for other in (*demand.inputs(name), name)]
        entries[name] = np.arange(count + 1, count + 1 + prod(shape)).reshape(shape)
        count += prod(shape)
    if not demand.latents or (not demand.impossible and density == 1):
        return {name: _all_but_zeros(demand, name, table.shape) for name, table in entries.items()}
    lean = np.arange(1, count + 1) * np.where(rng.random(count) < density, 1, -1)
    clauses = (
        block[start : start + _BATCH].tolist()
        for block in _clauses(demand, sizes, entries, count)
        for start in range(0, len(block), _BATCH)
    )
    answer = satisfy(clauses, lean.tolist(), conflicts, deadline)
    if isinstance(answer, bool):
        return answer
    truth = np.array(answer[:count]) > 0
    return {name: truth[table - 1] for name, table in entries.items()}


def decide_pattern(demand: Demand, deadline: Deadline) -> dict[str, Array] | bool:
    """Like `find_pattern`, but `False` is a proof for latents of every size.

    A model that meets the demand still does if each latent keeps only the values behind the
    possible cells, one for each. So that size decides. A refutation from some cells is valid too.
    """
    codes, doubts = demand.possible.codes, sum(len(cells.codes) for cells in demand.doubtful)
    for stride in (1, 2, 3, 4, 8, 16, 64, 256):
        kept = replace(demand.possible, codes=codes[::stride])
        some = replace(demand, possible=kept, pinned=True)
        sizes = dict.fromkeys(demand.latents, len(kept.codes) + doubts)
        if some.literals(sizes) <= _PROOF_LITERALS:
            rng = np.random.default_rng(0)
            found = find_pattern(some, sizes, 1, rng, _PROOF_CONFLICTS, deadline)
            return found if stride == 1 else found is not False
    return True


def _all_but_zeros(demand: Demand, name: str, shape: tuple[int, ...]) -> Array:
    """With no latents, each impossible cell is one entry."""
    allowed = np.ones(shape, dtype=bool)
    for cells in demand.impossible:
        column = dict(zip(cells.variables, cells.codes.T, strict=True))
        allowed[tuple(column[axis] for axis in (*demand.parents[name], name))] = False
    return allowed


def _clauses(
    demand: Demand, sizes: Mapping[str, int], entries: Mapping[str, Array], count: int
) -> Iterator[Array]:
    def lookup(cells: Cells, name: str, latents: Sequence[str]) -> Array:
        """The entry of `name` for each cell, along one axis for each of these latents."""
        column = dict(zip(cells.variables, cells.codes.T, strict=True))
        by_value = np.moveaxis(entries[name], -1, 0)
        found: Array = by_value[(column[name], *(column[other] for other in demand.parents[name]))]
        shape = [sizes[u] if name in demand.latents[u] else 1 for u in latents]
        return found.reshape(len(cells.codes), *shape)

    def rows(parts: Sequence[Array]) -> Array:
        return np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, len(parts))

    for table in entries.values():
        yield table.reshape(-1, table.shape[-1])
    for cells in demand.impossible:
        latents = demand.latents_of(cells.members)
        yield rows([-lookup(cells, name, latents) for name in cells.members])
    # Each possible cell picks the value of each latent that produces it.
    earlier = 0
    for cells in (demand.possible, *demand.doubtful):
        picks, total = {}, len(cells.codes)
        for u in demand.latents_of(cells.members):
            picks[u] = np.arange(count + 1, count + 1 + total * sizes[u]).reshape(total, sizes[u])
            count += total * sizes[u]
            yield picks[u].diagonal(earlier)[:, None] if demand.pinned else picks[u]
        earlier += total
        for name in cells.members:
            latents = demand.latents_of([name])
            chosen = [
                -picks[u].reshape(total, *(sizes[u] if u == other else 1 for other in latents))
                for u in latents
            ]
            yield rows([*chosen, lookup(cells, name, latents)])
