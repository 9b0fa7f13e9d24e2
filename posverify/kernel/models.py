"""Models, tables and declared supports, and the pair of models that refutes identification."""

import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction
from itertools import product
from math import lcm, prod
from random import Random
from typing import Any

from . import METER, Json, reachable, require
from .language import Graph, Names, number
from .trees import Tree, Variable, is_zero, pointwise, restrict, scope, sum_product, tree_of

Values = dict[str, str]
#: Trees, and the variables over which their product is a distribution.
Factors = tuple[list[Tree], set[Variable]]


class Source:
    """The even distribution on all cells but the `impossible` ones. Tables and models refine it."""

    def __init__(self, graph: Graph, domains: Json, impossible: Sequence[Values] = ()) -> None:
        self.graph, self.domains, self.impossible = graph, domains, impossible
        self.values = {name: set(domains[name]) for name in graph.rank}
        self.variables = {n: Variable(r, 0, len(domains[n])) for n, r in graph.rank.items()}
        sizes = [(len(self.values[name]), len(domains[name])) for name in graph.rank]
        require(all(0 < one == other for one, other in sizes), "a domain is empty or repeats")

    def at(self, values: Values) -> dict[Variable, str]:
        require(all(v in self.values[n] for n, v in values.items()), "a value is not in its domain")
        return {self.variables[name]: value for name, value in values.items()}

    def event(self, values: Values) -> Tree:
        """1 where the variables have these values, and 0 elsewhere."""
        return tree_of(list(self.at(values)), {tuple(values.values()): 1})

    def without(self, patterns: Iterable[Values]) -> list[Tree]:
        zeros: dict[Any, dict[Any, int]] = {}
        for pattern in patterns:
            zeros.setdefault(tuple(self.at(pattern)), {})[tuple(pattern.values())] = 0
        return [tree_of(variables, cells, 1) for variables, cells in zeros.items()]

    def support(self) -> list[Tree]:
        """Trees that are all positive at exactly the possible cells."""
        return self.without(self.impossible)

    def factors(self, names: Names) -> Factors:
        trees = self.support()
        variables = {self.variables[name] for name in names.union(*self.impossible)}
        return [*trees, Fraction(1, sum_product(trees, variables))], variables

    def chance(self, values: Values, times: Tree = 1) -> Any:
        """The chance of these values, with each cell weighted by `times`."""
        read, fixed = scope(times), self.at(values)
        names = frozenset(n for n, v in self.variables.items() if v in read or v in fixed)
        trees, variables = self.factors(names)
        return sum_product([restrict(t, fixed) for t in (*trees, times)], variables - fixed.keys())

    def rows(self) -> list[Any]:
        METER.get()(prod(variable.size for variable in self.variables.values()))
        cells = product(*[self.domains[name] for name in self.graph.rank])
        allowed = sum_product(self.support())
        return [
            c
            for c in cells
            if restrict(allowed, dict(zip(self.variables.values(), c, strict=True)))
        ]

    def reweighted(self, seed: str) -> "Table":
        """The same support, with arbitrary weights."""
        rows, draw = self.rows(), Random(seed)
        counts = [draw.getrandbits(64) + 1 for _ in rows]
        return Table(
            self.graph, self.domains, {"columns": self.graph.rank, "rows": rows, "counts": counts}
        )

    def lies_within(self, support: Iterable[Tree]) -> bool:
        return all(self.chance({}, times=is_zero(tree)) == 0 for tree in support)


class Table(Source):
    """Rows with whole, positive counts."""

    def __init__(self, graph: Graph, domains: Json, data: Json) -> None:
        super().__init__(graph, domains)
        self.counts = data["counts"]
        self._marginals: dict[Names, Factors] = {}
        self.columns = dict(zip(data["columns"], zip(*data["rows"], strict=True), strict=True))
        require(all(type(n) is int and n > 0 for n in self.counts), "a count is not positive")
        strange = [n for n in graph.rank if set(self.columns[n]) - self.values[n]]
        require(not strange, "the table has a value that is not in its domain")

    def factors(self, names: Names) -> Factors:
        if names not in self._marginals:
            METER.get()(len(self.counts) * (1 + len(names) // 8))
            order, whole, counts = sorted(names), sum(self.counts), Counter[Json]()
            for *row, count in zip(*[self.columns[n] for n in order], self.counts, strict=True):
                counts[tuple(row)] += count
            variables = [self.variables[name] for name in order]
            self._marginals[names] = (
                [tree_of(variables, counts), Fraction(1, whole)],
                set(variables),
            )
        return self._marginals[names]

    def support(self) -> list[Tree]:
        return self.factors(frozenset(self.graph.rank))[0][:1]

    def rows(self) -> list[Any]:
        return list(zip(*[self.columns[name] for name in self.graph.rank], strict=True))


class Model(Source):
    """A structural causal model of the graph: independent latents, and each node's mechanism."""

    def __init__(self, graph: Graph, domains: Json, data: Json) -> None:
        super().__init__(graph, domains)
        self.data, self.latents = data, data["latents"]
        require(self.latents.keys().isdisjoint(graph.rank), "a latent has the name of a node")
        for place, (name, row) in enumerate(self.latents.items()):
            self.values[name] = set(range(len(row)))
            self.variables[name] = Variable(-1 - place, 0, len(row))
        self.inputs = {name: data["mechanisms"][name]["inputs"] for name in graph.rank}
        self.feeds: dict[str, set[str]] = {name: set() for name in self.latents}
        for name, inputs in self.inputs.items():
            require(len(set(inputs)) == len(inputs), f"{name} lists an input twice")
            for other in set(inputs) - graph.parents[name]:
                require(other in self.latents, f"the graph has no edge {other} -> {name}")
                self.feeds[other].add(name)
        for name, fed in self.feeds.items():
            shared = len(fed) < 2 or graph.hidden_causes(fed) == [fed]
            require(shared, f"{name} feeds {', '.join(sorted(fed))}, which share no hidden cause")
        self.inputs |= dict.fromkeys(self.latents, ())
        #: Each mechanism in whole numbers, and the factor that makes its rows sum to 1.
        self.mechanisms = {name: self._mechanism(name) for name in self.inputs}

    def _mechanism(self, name: str) -> tuple[Tree, Fraction]:
        own = self.data["mechanisms"].get(name) if name not in self.latents else None
        own, inputs = own or {"rows": [], "otherwise": self.latents[name]}, self.inputs[name]
        listed = {tuple(row["when"]): tuple(row["p"]) for row in own["rows"]}
        columns = zip(inputs, zip(*listed, strict=True), strict=bool(listed))
        fits = len(listed) == len(own["rows"]) and all(set(c) <= self.values[i] for i, c in columns)
        require(fits, f"a row of the mechanism of {name} is repeated, or has a strange value")
        rows = {row: list(map(number, row)) for row in {*listed.values(), tuple(own["otherwise"])}}
        scale, trees = lcm(*[p.denominator for row in rows.values() for p in row]), {}
        values = range(len(own["otherwise"])) if name in self.latents else self.domains[name]
        for text, row in rows.items():
            whole = [p.numerator * (scale // p.denominator) for p in row]
            require(sum(whole) == scale, f"a row of the mechanism of {name} does not sum to 1")
            trees[text] = tree_of(
                [self.variables[name]], dict(zip(zip(values), whole, strict=True))
            )
        cells = {setting: trees[text] for setting, text in listed.items()}
        variables = [self.variables[other] for other in inputs]
        return tree_of(variables, cells, trees[tuple(own["otherwise"])]), Fraction(1, scale)

    def under(self, do: Values) -> "Model":
        """The model in which these variables are set to these values."""
        world, fixed = copy(self), self.at(do)
        world.inputs = self.inputs | dict.fromkeys(do, ())
        world.mechanisms = {n: (restrict(t, fixed), s) for n, (t, s) in self.mechanisms.items()}
        world.mechanisms |= {n: (self.event({n: v}), Fraction(1)) for n, v in do.items()}
        return world

    def factors(self, names: Names) -> Factors:
        needed = sorted(reachable(names, self.inputs.__getitem__))
        trees = [part for name in needed for part in self.mechanisms[name]]
        return trees, {self.variables[name] for name in needed}

    def confounded(self, name: str) -> set[str]:
        return {other for u in self.inputs[name] for other in self.feeds.get(u, ())}

    def c_factor(self, members: Names) -> Tree:
        """Q[members]: the chance of their values when every other node is set."""
        latents = {u for name in members for u in self.inputs[name] if u in self.latents}
        trees = [part for name in sorted(members | latents) for part in self.mechanisms[name]]
        return sum_product(trees, [self.variables[u] for u in latents])

    def support(self) -> list[Tree]:
        districts = {reachable([name], self.confounded) for name in self.graph.rank}
        return [self.c_factor(members) for members in sorted(districts, key=sorted)]

    def effect(self, entry: Json) -> Fraction | None:
        """An effect, a mean or a contrast, or `None` if its conditioning event is impossible."""
        payoff, given, values = self.event(entry["outcome"]), entry["given"], []
        if name := entry.get("mean"):
            payoff = tree_of([self.variables[name]], {(v,): Fraction(v) for v in self.values[name]})
        for world in [self.under(side["do"]) for side in sides(entry)]:
            if not (chance := world.chance(given)):
                return None
            values.append(Fraction(world.chance(given, payoff), chance))
        return values[0] - sum(values[1:])

    def agrees_with(self, other: "Model") -> bool:
        """Whether the observations are the same. P(V) is a product of c-factors (Lemma 5.1). If the
        other's are the same wherever this model gives a chance, it has nothing left for elsewhere.
        """
        districts = {
            reachable([name], lambda node: self.confounded(node) | other.confounded(node))
            for name in self.graph.rank
            if self.data["mechanisms"][name] != other.data["mechanisms"][name]
            or any(self.latents.get(u) != other.latents.get(u) for u in self.inputs[name])
        }
        factors = ((self.c_factor(members), other.c_factor(members)) for members in districts)
        return self.lies_within(pointwise(operator.eq, *both) for both in factors)

    def require_fits(self, data: Source, shown: str, empty: Iterable[Values]) -> None:
        """What a pair must have in common with the table, the network or the declared support."""
        require(self.lies_within(self.without(empty)), "the pair fills a cell that must stay empty")
        if isinstance(data, Model):
            return require(data.agrees_with(self), "the pair lacks the network's distribution")
        require(data.lies_within(self.support()), "the pair rules out a cell that the data have")
        if shown != "covers the rows":
            require(self.lies_within(data.support()), "the pair allows a cell that the data lack")
        if shown == "same distribution":
            shares = sum_product(data.factors(frozenset(self.graph.rank))[0])
            require(sum_product(self.support()) == shares, "the pair has another distribution")


def sides(entry: Json) -> list[Json]:
    """An effect or a mean, or the two whose difference a contrast is."""
    levels = [do for do in (entry["do"], entry.get("versus")) if do is not None]
    return [entry | {"do": do, "versus": None} for do in levels]
