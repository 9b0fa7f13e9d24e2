"""Random structural causal models of a graph."""

import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from math import inf, prod

from posverify.graphs.graph import Graph
from posverify.language.query import Domains
from posverify.models.mechanism import Mechanism, Row, latent_names
from posverify.models.model import Model


class RandomModels:
    """Draws models with one latent for each confounded set. A subclass may draw other rows.

    Stored claims name their models by a seed, so the order of the draws must never change.
    """

    #: A mechanism reads only as many of its inputs as keep it within this many rows.
    most_rows: float = inf
    #: The weights in a row run from 1 to this.
    heaviest = 5
    #: The chance that an entry is zero. Each mechanism takes one of these.
    zeros: Sequence[float] = (0,)

    def __init__(self, seed: int = 0) -> None:
        # Of a generator's methods, only random() is promised to repeat in every Python.
        self._uniform = random.Random(seed).random

    def model(self, graph: Graph, domains: Domains) -> Model:
        """A model of the subgraph on the variables that have a domain."""
        groups = [fed for group in graph.confounders if len(fed := domains.keys() & group) > 1]
        offered = {name: [p for p in graph.parents[name] if p in domains] for name in domains}
        latents = {}
        for fed, latent in zip(groups, latent_names(graph.position), strict=False):
            latents[latent] = range(self.latent_size())
            for name in fed:
                offered[name].append(latent)
        values: Mapping[str, Sequence[str | int]] = {**domains, **latents}
        mechanisms = {}
        for name in domains:
            inputs = self.inputs(offered[name])
            while prod(len(values[other]) for other in inputs) > self.most_rows:
                inputs.pop(self.below(len(inputs)))
            settings = list(product(*(values[other] for other in inputs)))
            rows = dict(zip(settings, self.rows(len(domains[name])), strict=False))
            mechanisms[name] = Mechanism(tuple(inputs), rows)
        return Model(domains, {u: self.row(len(own)) for u, own in latents.items()}, mechanisms)

    def below(self, count: int) -> int:
        return int(self._uniform() * count)

    def latent_size(self) -> int:
        return 2

    def inputs(self, offered: list[str]) -> list[str]:
        """Which of its parents and latents a mechanism reads."""
        return offered

    def rows(self, size: int) -> Iterator[Row]:
        """The rows of one mechanism."""
        zeros = self.zeros[self.below(len(self.zeros)) if self.zeros[1:] else 0]
        while True:
            yield self.row(size, zeros)

    def row(self, size: int, zeros: float = 0) -> Row:
        weights = [
            0 if self._uniform() < zeros else 1 + self.below(self.heaviest) for _ in range(size)
        ]
        if not any(weights):
            weights[self.below(size)] = 1
        total = sum(weights)
        return tuple(Fraction(weight, total) for weight in weights)
