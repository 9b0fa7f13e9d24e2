"""The supports that a graph can produce: one Boolean for each entry of each mechanism."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod

from posverify.deadline import Deadline
from posverify.language.query import Domains
from posverify.models.mechanism import Setting
from posverify.smt.circuit import Circuit
from posverify.smt.problem import Sizes
from posverify.smt.projection import Projection


def relations_cost(projection: Projection, sizes: Sizes, latent_size: int | None) -> int:
    steps = 0
    for district in projection.districts():
        cells = prod(sizes[name] for name in projection.with_parents(district))
        latents = len(projection.latents_of(district))
        steps += len(district) * cells * (latent_size or cells) ** latents
    return steps


class Relations:
    """A cell is possible when, in each district, some setting of the latents allows it.

    With `latent_size=None` no support is missed. Any model keeps its support when its latents are
    cut down to one setting for each cell of the district and its parents. Renaming their values
    then lets the setting (i, ..., i) be the one for cell number i.
    """

    def __init__(
        self,
        projection: Projection,
        domains: Domains,
        latent_size: int | None,
        circuit: Circuit,
        deadline: Deadline,
    ) -> None:
        self.projection, self.circuit, self.deadline = projection, circuit, deadline
        self.values: dict[str, Sequence[str | int]] = dict(domains)
        self.entries: dict[str, dict[Setting, dict[str | int, int]]] = {}
        self._districts: list[tuple[list[int], dict[Setting, int]]] = []
        for district in projection.districts():
            scope = projection.with_parents(district)
            cells = list(product(*[self.values[name] for name in scope]))
            latents = projection.latents_of(district)
            self.values |= dict.fromkeys(latents, range(latent_size or len(cells)))
            for name in district:
                self._declare(name)
            possible = {}
            for number, cell in enumerate(cells):
                ways = self._ways(district, latents, dict(zip(scope, cell, strict=True)))
                if latent_size:
                    possible[cell] = circuit.some([circuit.every(way) for way in ways.values()])
                    continue
                possible[cell] = circuit.every(ways[(number,) * len(latents)])
                for way in ways.values():
                    circuit.require(possible[cell], *[-entry for entry in way])
            self._districts.append(([list(domains).index(name) for name in scope], possible))

    def _declare(self, name: str) -> None:
        self.entries[name] = rows = {}
        for setting in product(*[self.values[other] for other in self.projection.inputs[name]]):
            rows[setting] = {value: self.circuit.input() for value in self.values[name]}
            self.circuit.require(*rows[setting].values())

    def _ways(
        self, district: Sequence[str], latents: Sequence[str], cell: Mapping[str, str | int]
    ) -> dict[Setting, list[int]]:
        """For each setting of the latents, the entries that must all be possible."""
        self.deadline.check()
        inputs, at, ways = self.projection.inputs, dict(cell), {}
        for setting in product(*[self.values[name] for name in latents]):
            at.update(zip(latents, setting, strict=True))
            ways[setting] = [
                self.entries[name][tuple([at[other] for other in inputs[name]])][at[name]]
                for name in district
            ]
        return ways

    def possible(self, cell: tuple[str, ...]) -> int:
        return self.circuit.every(
            [found[tuple([cell[place] for place in places])] for places, found in self._districts]
        )
