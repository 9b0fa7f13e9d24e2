"""Where probabilities come from: a declared support, a table, or a structural causal model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction
from functools import cache
from math import lcm
from operator import eq
from random import Random

from . import METER, Json, Value, paired, reachable, require
from .interventions import is_counterfactual, replaced
from .language import Graph, Names, number
from .trees import Tree, Variable, is_zero, pointwise, restrict, scope, split, sum_product, tree_of

Values = dict[str, str]
#: Trees, and the variables over which their product is a distribution.
Factors = tuple[list[Tree], set[Variable]]


class Source:
    """The even distribution on all cells but the `impossible` ones. Tables and models refine it."""

    def __init__(self, graph: Graph, domains: Json, impossible: Sequence[Values] = ()) -> None:
        self.graph, self.domains, self.values = graph, domains, {n: {*domains[n]} for n in domains}
        self.variables = {n: Variable(r, 0, len(domains[n])) for n, r in graph.rank.items()}
        require(
            all(len(domains[n]) == len(self.values[n]) > 0 for n in domains), "a domain repeats"
        )
        #: Trees that are all positive at exactly the possible cells. Their product weighs a cell.
        self.weights = self.without(impossible)

    def at(self, values: Values) -> dict[Variable, str]:
        require(all(v in self.values[n] for n, v in values.items()), "a value is not in its domain")
        return {self.variables[name]: value for name, value in values.items()}

    def event(self, values: Values) -> Tree:
        """1 where the variables have these values, and 0 elsewhere."""
        return tree_of(list(self.at(values)), {tuple(values.values()): 1})

    def without(self, patterns: Iterable[Values]) -> list[Tree]:
        zeros: dict[Value, dict[Value, int]] = {}
        for pattern in patterns:
            zeros.setdefault(tuple(self.at(pattern)), {})[tuple(pattern.values())] = 0
        return [tree_of(variables, cells, 1) for variables, cells in zeros.items()]

    def support(self) -> list[Tree]:
        return self.weights

    def factors(self, names: Names) -> Factors:
        variables = {self.variables[name] for name in names}.union(*map(scope, self.weights))
        return [*self.weights, Fraction(1, sum_product(self.weights, variables))], variables

    def chance(self, values: Values, times: Tree = 1) -> Value:
        """The chance of these values, with each cell weighted by `times`."""
        read = scope(times).union(fixed := self.at(values))
        trees, variables = self.factors(
            frozenset(n for n, v in self.variables.items() if v in read)
        )
        return sum_product([restrict(t, fixed) for t in (*trees, times)], variables - fixed.keys())

    def lies_within(self, support: Iterable[Tree]) -> bool:
        return all(zeros == 0 or self.chance({}, zeros) == 0 for zeros in map(is_zero, support))

    def reweighted(self, draw: Random) -> "Source":
        """The same support, with an arbitrary weight for each cell."""

        def weighted(tree: Tree, names: list[str]) -> Tree:
            if tree == 0 or not names:
                return tree and draw.getrandbits(64) + 1
            own, values = self.variables[names[0]], self.domains[names[0]]
            return split(own, {v: weighted(restrict(tree, {own: v}), names[1:]) for v in values})

        other = Source(self.graph, self.domains)
        other.weights = [weighted(sum_product(self.support()), list(self.graph.rank))]
        return other


class Table(Source):
    def __init__(self, graph: Graph, domains: Json, data: Json) -> None:
        super().__init__(graph, domains)
        self.counts, self._marginal = data["counts"], cache(self._count)
        self.columns = paired(data["columns"], zip(*data["rows"], strict=True))
        require(all(type(n) is int and n > 0 for n in self.counts), "a count is not positive")
        require(all({*self.columns[n]} <= self.values[n] for n in domains), "a row is strange")

    def _count(self, *names: str) -> Factors:
        METER.get()(len(self.counts) * (1 + len(names) // 4))
        variables, counts = [self.variables[name] for name in names], Counter[Value]()
        for row in zip(self.counts, *[self.columns[name] for name in names], strict=True):
            counts[row[1:]] += row[0]
        return [tree_of(variables, counts), Fraction(1, counts.total())], set(variables)

    def factors(self, names: Names) -> Factors:
        return self._marginal(*sorted(names))

    def support(self) -> list[Tree]:
        return self.factors(frozenset(self.graph.rank))[0]


class Model(Source):
    """A model of the graph: independent latents, and a mechanism for each node."""

    def __init__(self, graph: Graph, domains: Json, data: Json) -> None:
        super().__init__(graph, domains)
        self.latents, self.stated = data["latents"], {n: data["mechanisms"][n] for n in graph.rank}
        require(self.latents.keys().isdisjoint(graph.rank), "a latent has the name of a node")
        for place, (name, row) in enumerate(self.latents.items(), 1):
            self.values[name], self.variables[name] = (
                {*range(len(row))},
                Variable(-place, 0, len(row)),
            )
            self.stated[name] = {"inputs": [], "rows": [], "otherwise": row}
        self.inputs = {name: stated["inputs"] for name, stated in self.stated.items()}
        self.feeds = {u: {n for n in graph.rank if u in self.inputs[n]} for u in self.latents}
        for name in graph.rank:
            for other in set(self.inputs[name]) - graph.parents[name]:
                require(other in self.latents, f"the graph has no edge {other} -> {name}")
        for name, fed in self.feeds.items():
            shared = len(fed) < 2 or graph.hidden_causes(fed) == [fed]
            require(shared, f"{name} feeds {', '.join(sorted(fed))}, which share no hidden cause")
        self.mechanisms = {name: self._mechanism(name, self.stated[name]) for name in self.stated}

    def _mechanism(self, name: str, stated: Json) -> list[Tree]:
        """Its rows in whole numbers, and the factor that makes each sum to 1."""
        listed = {tuple(row["when"]): tuple(row["p"]) for row in stated["rows"]}
        inputs, rest, own = stated["inputs"], tuple(stated["otherwise"]), self.variables[name]
        fits = all(v in self.values[i] for when in listed for i, v in paired(inputs, when).items())
        once = len(listed) == len(stated["rows"]) and len(set(inputs)) == len(inputs)
        require(fits and once, f"the mechanism of {name} has a strange or repeated row or input")
        rows = {text: list(map(number, text)) for text in {*listed.values(), rest}}
        scale, trees = lcm(*[p.denominator for row in rows.values() for p in row]), {}
        for text, row in rows.items():
            whole = [p.numerator * (scale // p.denominator) for p in row]
            require(sum(whole) == scale, f"a row of the mechanism of {name} does not sum to 1")
            values = range(own.size) if name in self.latents else self.domains[name]
            trees[text] = split(own, paired(values, whole))
        cells = {when: trees[text] for when, text in listed.items()}
        return [
            tree_of([self.variables[i] for i in inputs], cells, trees[rest]),
            Fraction(1, scale),
        ]

    def factors(self, names: Names) -> Factors:
        needed = sorted(reachable(names, self.inputs.__getitem__))
        return [t for n in needed for t in self.mechanisms[n]], {self.variables[n] for n in needed}

    def confounded(self, name: str) -> set[str]:
        return {other for u in self.inputs[name] for other in self.feeds.get(u, ())}

    def c_factor(self, members: Names) -> Tree:
        """Q[members]: the chance of their values when every other node is set."""
        latents = {u for name in members for u in self.inputs[name] if u in self.latents}
        trees = [part for name in sorted(members | latents) for part in self.mechanisms[name]]
        return sum_product(trees, [self.variables[u] for u in latents])

    def support(self) -> list[Tree]:
        districts = dict.fromkeys(reachable([name], self.confounded) for name in self.graph.rank)
        return list(map(self.c_factor, districts))

    def effect(self, entry: Json) -> Fraction | None:
        """An effect, a mean or a contrast, or `None` if its conditioning event is impossible."""
        if any(is_counterfactual(side, self.domains) for side in sides(entry)):
            ends: Value = [replaced(self, side) for side in sides(entry)]
            return None if None in ends else ends[0] - sum(ends[1:])
        payoff, given, values, world = self.event(entry["outcome"]), entry["given"], [], copy(self)
        if name := entry.get("mean"):
            payoff = split(self.variables[name], {v: Fraction(v) for v in self.domains[name]})
        for do in [side["do"] for side in sides(entry)]:
            world.inputs = self.inputs | dict.fromkeys(do, ())
            world.mechanisms = self.mechanisms | {n: [self.event({n: do[n]})] for n in do}
            if not (chance := world.chance(do | given) if given else 1):
                return None
            values.append(Fraction(world.chance(do | given, payoff), chance))
        return values[0] - sum(values[1:])

    def agrees_with(self, other: "Model") -> bool:
        """Whether the observations are the same. P(V) is a product of c-factors (Lemma 5.1). If the
        other's are the same wherever this model gives a chance, it has nothing left for elsewhere.
        """
        differing = [name for name, own in self.stated.items() if own != other.stated.get(name)]
        changed = [node for name in differing for node in self.feeds.get(name, [name])]
        parts = {
            reachable([c], lambda n: self.confounded(n) | other.confounded(n)) for c in changed
        }
        return self.lies_within(pointwise(eq, self.c_factor(p), other.c_factor(p)) for p in parts)

    def require_fits(self, data: Source, shown: str, empty: Iterable[Values]) -> None:
        """What a pair must have in common with the table, the network or the declared support."""
        require(self.lies_within(self.without(empty)), "the pair fills a cell that must stay empty")
        if isinstance(data, Model):
            return require(data.agrees_with(self), "the pair lacks the network's distribution")
        require(data.lies_within(own := self.support()), "the pair rules out a cell of the data")
        if shown != "covers the rows":
            require(self.lies_within(data.support()), "the pair allows a cell that the data lack")
        if shown == "same distribution":
            same = pointwise(eq, sum_product(own), sum_product(data.support()))
            require(same == 1, "the pair has another distribution than the table")


def sides(entry: Json) -> list[Json]:
    """An effect or a mean, or the two whose difference a contrast is."""
    levels = [do for do in (entry["do"], entry.get("versus")) if do is not None]
    return [entry | {"do": do, "versus": None} for do in levels]
