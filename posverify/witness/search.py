"""The search for two models with a wanted support: patterns, then weights, then a difference."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from math import lcm

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.derive.reduce import acting_nodes
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.models.mechanism import Mechanism
from posverify.models.network import Network
from posverify.models.table import Array, Table
from posverify.witness.assemble import Models, models_of
from posverify.witness.demands import demands_of
from posverify.witness.free_rows import differ_in_a_free_row, generic, random_rows
from posverify.witness.patterns import Cells, Demand, decide_pattern, find_pattern
from posverify.witness.steps import step_together, step_unseen

ROUNDS = 36
#: An array can have 64 axes.
_MOST_AXES = 60
_CONFLICTS, _LEVELS, _GROWING_LITERALS = 3000, 10, 1_000_000
#: After a first model is found, larger ones are tried only while they stay this cheap.
_EXPLORING_LITERALS, _EXPLORING_ENTRIES = 150_000, 5_000

Pattern = Mapping[str, Array]


class NoModel(Exception):
    """No model with the wanted support was found. `proved` if there is none."""

    def __init__(self, proved: bool) -> None:
        self.proved = proved


class ModelSearch:
    """Models of a graph that have a table's support, or with no table are strictly positive.

    Only the `tight` variables, if they are given, must keep their zeros. `domains` may have more
    variables than the graph.
    """

    def __init__(
        self,
        graph: Graph,
        domains: Domains,
        table: Table | None,
        deadline: Deadline,
        tight: Collection[str] | None = None,
    ) -> None:
        self.graph, self.domains, self.deadline = graph, domains, deadline
        self.demands = demands_of(graph, domains, table, tight)
        size = sum(own.literals(dict.fromkeys(own.latents, 2)) for own in self.demands)
        if tight is not None and size > limits.COVERING_LITERALS:
            raise TooLarge("the mechanisms are too large to search")
        self._smallest = [self._first_pattern(demand) for demand in self.demands]

    def pairs(
        self,
        cell: Query,
        rounds: int = ROUNDS,
        doubtful: Sequence[Cells] = (),
        rest: Mapping[str, Mechanism] | None = None,
    ) -> Iterator[Models]:
        """Pairs that disagree on this cell, those with small latents first.

        `doubtful` are cells of c-factors on which the effect rests and that may or may not be zero.
        Small models seldom make one possible by chance, so later rounds ask for each in turn.
        A variable outside the graph takes its mechanism from the `rest`, or else is uniform.
        """
        rng = np.random.default_rng(0)
        acting = acting_nodes(self.graph, cell)
        varying = [bool(d.latents and acting & d.parents.keys()) for d in self.demands]
        doubts = cycle([doubtful[number] for number in rng.permutation(len(doubtful))])
        stuck = []
        for turn in range(rounds if any(varying) else min(rounds, 3)):
            doubt = next(doubts, None) if turn % 2 else None
            patterns = [
                self._varied(demand, smallest, turn, doubt, rng) if turn and varies else smallest
                for demand, smallest, varies in zip(
                    self.demands, self._smallest, varying, strict=True
                )
            ]
            for plain in (True, False) if turn < 2 else (False,):
                network = self._weighted(patterns, plain, rng)
                free = network.unreached(cell)
                found = differ_in_a_free_row(network, free, cell, rng)
                if found := found or step_unseen(network := generic(network, free, rng), cell):
                    yield models_of(found, self.domains, rest or {})
                else:
                    stuck.append(network)
        for found in filter(None, (step_together(network, cell) for network in stuck)):
            yield models_of(found, self.domains, rest or {})

    def _first_pattern(self, demand: Demand) -> Pattern:
        """Grow the latents from one value up. If that fails, the largest that can matter serve."""
        rng = np.random.default_rng(0)
        axes = max(len(demand.inputs(name)) for name in demand.parents)
        axes = max([axes, *(len(demand.latents_of(cells.members)) for cells in demand.impossible)])
        if (
            axes > _MOST_AXES
            or demand.literals(dict.fromkeys(demand.latents, 1)) > limits.PATTERN_LITERALS
        ):
            raise TooLarge("the mechanisms are too large to write out")
        largest: dict[str, Array] | bool = True
        for level in range(1, _LEVELS):
            sizes = _latent_sizes(demand, level)
            if level > 1 and demand.literals(sizes) > _GROWING_LITERALS:
                break
            found = find_pattern(demand, sizes, 1, rng, _CONFLICTS * min(level, 4), self.deadline)
            if isinstance(found, dict):
                return found
            if level == 2 and not (largest := decide_pattern(demand, self.deadline)):
                break
        if isinstance(largest, bool):
            raise NoModel(proved=not largest)
        return largest

    def _varied(
        self,
        demand: Demand,
        smallest: Pattern,
        turn: int,
        doubt: Cells | None,
        rng: np.random.Generator,
    ) -> Pattern:
        """Another pattern, with larger latents as the turns go on."""
        least = _sizes_in(demand, smallest)
        sizes = dict(least)
        for u in rng.permutation(list(least) * (1 + turn // 4)).tolist():
            grown = sizes | {u: sizes[u] + 1 + sizes[u] // 4}
            if demand.literals(grown) <= _EXPLORING_LITERALS and (turn < 4 or rng.random() < 0.7):
                sizes = grown
        density = (0.5, 1, 0)[turn % 3] if len(demand.possible.codes) else 1
        if doubt and doubt.members[0] in demand.parents:
            demand = replace(demand, doubtful=[doubt])
        found = find_pattern(demand, sizes, density, rng, _CONFLICTS, self.deadline)
        pattern = found if isinstance(found, dict) else smallest
        return _split(demand, pattern, turn // 6 + 2) if turn > 3 and turn % 3 == 1 else pattern

    def _weighted(
        self, patterns: Sequence[Pattern], plain: bool, rng: np.random.Generator
    ) -> Network:
        """Put weights on the possible entries: equal ones if `plain`, else random ones."""
        inputs: dict[str, tuple[str, ...]] = {}
        masks: dict[str, Array] = {}
        for demand, pattern in zip(self.demands, patterns, strict=True):
            shared = {u: size for u, size in _sizes_in(demand, pattern).items() if size > 1}
            for u, size in shared.items():
                inputs[u], masks[u] = (), np.ones(size, dtype=bool)
            for name, mask in pattern.items():
                axes = dict(zip(demand.inputs(name), mask.shape, strict=False))
                inputs[name] = tuple(a for a in axes if a in shared or a not in demand.latents)
                masks[name] = mask.reshape([*(axes[a] for a in inputs[name]), mask.shape[-1]])
        tables = {}
        for name, mask in masks.items():
            counts = mask.sum(axis=-1, keepdims=True)
            scale = lcm(*np.unique(counts).tolist())
            if plain and scale < 2**30:
                tables[name] = mask * (scale // counts)
            else:
                tables[name] = random_rows(mask, 5 * mask.shape[-1], rng)
        order = [*(name for name in inputs if name not in self.domains), *self.graph.order]
        domains = {name: self.domains[name] for name in self.graph.nodes}
        return Network(domains, {name: inputs[name] for name in order}, tables, self.deadline)


def _latent_sizes(demand: Demand, level: int) -> dict[str, int]:
    """1, 2, 3, 4, 6, 9 and so on. A latent that feeds more variables grows faster."""
    size = level if level < 5 else int(4 * 1.5 ** (level - 4))
    return {u: 1 + (size - 1) * (len(fed) - 1) for u, fed in demand.latents.items()}


def _sizes_in(demand: Demand, pattern: Pattern) -> dict[str, int]:
    return {
        u: pattern[fed[0]].shape[demand.inputs(fed[0]).index(u)]
        for u, fed in demand.latents.items()
    }


def _split(demand: Demand, pattern: Pattern, copies: int) -> Pattern:
    """Repeat the latents' values. The support stays, and the weights gain room to move unseen."""
    for u, fed in demand.latents.items():
        larger = {n: pattern[n].repeat(copies, axis=demand.inputs(n).index(u)) for n in fed}
        if max(table.size for table in larger.values()) <= _EXPLORING_ENTRIES:
            pattern = {**pattern, **larger}
    return pattern
