"""Where probabilities come from: a declared support, a table, or a structural causal model."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from math import lcm
from operator import eq

from . import Json, Value, collected, paired, reachable, require
from .language import Graph, Names, Node, Question, Term, World, Worlds, number
from .trees import Tree, Variable, is_zero, pointwise, restrict, scope, split, sum_product, tree_of

Values = dict[str, str]
#: Trees, and the variables over which their product is a distribution, or else a table's counts.
Factors = tuple[list[Tree], set[Variable]]


class Source:
    """The even distribution on all cells but the `impossible` ones. Tables and models refine it."""

    def __init__(self, graph: Graph, domains: Json, impossible: Sequence[Values] = ()) -> None:
        self.graph, self.domains = graph, domains
        self.values = {name: {v for v in domains[name] if isinstance(v, str)} for name in domains}
        self.variables = {n: Variable(r, 0, len(domains[n])) for n, r in graph.rank.items()}
        require(all(len(domains[n]) == len(self.values[n]) > 0 for n in domains), "a domain is odd")
        #: Trees that are all positive at exactly the possible cells. Their product weighs a cell.
        self.weights = self.without(impossible)

    def at(self, values: Values) -> dict[Variable, str]:
        require(all(v in self.values[n] for n, v in values.items()), "a value is not in its domain")
        return {self.variables[name]: value for name, value in values.items()}

    def variable(self, symbol: Term) -> Variable:
        return self.variables[symbol[0]]._replace(primes=symbol[1])

    def placed(self, tree: Tree, terms: Sequence[Term]) -> Tree:
        """A function of some nodes, with a stated value or a symbol in place of each."""
        stated = self.at({name: value for name, value in terms if type(value) is not int})
        return restrict(tree, {self.variables[t[0]]: self.variable(t) for t in terms} | stated)

    def weight(self, name: str, value: Value) -> Tree:
        """A definition's table, or else 1 where the node has this value, or that of this symbol."""
        if type(value) is Node:
            cells = {tuple(row): number(weight) for *row, weight in value.detail["rows"]}
            return tree_of([*map(self.variable, value.detail["symbols"])], cells)
        if type(value) is int:
            ends = self.variables[name], self.variable((name, value))
            return tree_of(ends, {(v, v): 1 for v in self.domains[name]})
        return tree_of([*self.at({name: value})], {(value,): 1})

    def event(self, terms: Iterable[Term]) -> Tree:
        return sum_product([self.weight(name, value) for name, value in terms])

    def summed(self, worlds: Worlds, trees: Iterable[Tree], symbols: Iterable[Term]) -> Tree:
        """The product of these trees and the rules' weights, summed over some symbols."""
        weights = [self.placed(self.weight("", rule), own) for rule, own in worlds.rules.items()]
        return sum_product([*trees, *weights], map(self.variable, symbols))

    def without(self, patterns: Iterable[Values]) -> list[Tree]:
        zeros: dict[Value, dict[Value, int]] = {}
        for pattern in patterns:
            zeros.setdefault(tuple(self.at(pattern)), {})[tuple(pattern.values())] = 0
        return [tree_of(variables, cells, 1) for variables, cells in zeros.items()]

    def factors(self, names: Names) -> Factors:
        variables = {self.variables[name] for name in names}.union(*map(scope, self.weights))
        return [*self.weights, Fraction(1, sum_product(self.weights, variables))], variables

    def chance(self, terms: Collection[Term], times: Tree = 1) -> Tree:
        """The chance of these terms, or in a table their count. `times` weighs each cell."""
        fixed = self.at({n: v for n, v in terms if isinstance(v, str) and (n, 0) not in terms})
        ties = [self.weight(n, v) for n, v in terms if v not in (0, fixed.get(self.variables[n]))]
        read = scope(times).union(self.variables[name] for name, _ in terms)
        trees, summed = self.factors(Names(n for n, v in self.variables.items() if v in read))
        summed = summed.difference(fixed, [self.variables[n] for n, v in terms if v == 0])
        return sum_product([restrict(tree, fixed) for tree in (*trees, times, *ties)], summed)

    def margin(self, names: Sequence[str]) -> Counter[Value]:
        settings = product(*map(self.domains.get, names))
        return +Counter({row: self.chance(paired(names, row).items()) for row in settings})

    def lies_within(self, support: Iterable[Tree]) -> bool:
        return all(zeros == 0 or self.chance((), zeros) == 0 for zeros in map(is_zero, support))

    def expansion(self, worlds: Worlds, parts: Iterable[Names], chance: Value) -> Iterator[Tree]:
        """Districts are independent (Lemma 5.1). `chance` gets one's nodes, with their values."""
        for own in ([ts for ts in worlds.mechanisms if ts[0][0] in names] for names in parts):
            symbols, cells = sorted(worlds.symbols & {term for terms in own for term in terms}), {}
            for row in product(*[self.domains[name] for name, _ in symbols]):
                at = paired(symbols, row)
                cells[row] = chance([(ts[0][0], {t[0]: at.get(t, t[1]) for t in ts}) for ts in own])
            yield tree_of([*map(self.variable, symbols)], cells)


class Table(Source):
    def __init__(self, graph: Graph, domains: Json, data: Json) -> None:
        super().__init__(graph, domains)
        self.counts, vars(self)["factors"] = data["counts"], cache(self.factors)
        self.columns = paired(dict.fromkeys(data["columns"]), zip(*data["rows"], strict=True))
        require(all(type(n) is int and n > 0 for n in self.counts), "a count is not positive")
        require(all({*self.columns[n]} <= self.values[n] for n in domains), "a row is strange")

    def margin(self, names: Sequence[str]) -> Counter[Value]:
        rows = zip(self.counts, *[self.columns[name] for name in names], strict=True)
        return Counter(collected([(row[1:], row[0]) for row in rows]))

    def factors(self, names: Names) -> Factors:
        variables = [self.variables[name] for name in names]
        return [tree_of(variables, self.margin([*names]))], set(variables)


class Model(Source):
    """A model of the graph: independent latents, and a mechanism for each node."""

    def __init__(self, graph: Graph, domains: Json, data: Json) -> None:
        super().__init__(graph, domains)
        self.latents, self.stated = data["latents"], {n: data["mechanisms"][n] for n in graph.rank}
        require(self.latents.keys().isdisjoint(domains), "a latent has the name of a node")
        for place, (name, row) in enumerate(self.latents.items(), 1):
            self.values[name] = {*range(len(row))}
            self.variables[name] = Variable(-place, 0, len(row))
            self.stated[name] = {"inputs": [], "rows": [], "otherwise": row}
        self.inputs = {name: stated["inputs"] for name, stated in self.stated.items()}
        self.feeds = {u: {n for n in graph.rank if u in self.inputs[n]} for u in self.latents}
        for name, other in [(n, x) for n in domains for x in {*self.inputs[n]} - graph.parents[n]]:
            require(other in self.latents, f"the graph has no edge {other} -> {name}")
        for name, fed in self.feeds.items():
            shared = len(fed) < 2 or graph.hidden_causes(fed) == [fed]
            require(shared, f"{name} feeds {', '.join(sorted(fed))}, which share no hidden cause")
        self.tied = {n: {v for u in self.inputs[n] for v in self.feeds.get(u, ())} for n in domains}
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
            trees[text] = split(own, paired(self.domains.get(name, range(own.size)), whole))
        cells, inputs = {w: trees[listed[w]] for w in listed}, [self.variables[x] for x in inputs]
        return [tree_of(inputs, cells, trees[rest]), Fraction(1, scale)]

    def factors(self, names: Names) -> Factors:
        needed = sorted(reachable(names, self.inputs.__getitem__))
        return [t for n in needed for t in self.mechanisms[n]], {self.variables[n] for n in needed}

    def c_factor(self, members: Names) -> Tree:
        """Q[members]: the chance of their values when every other node is set."""
        latents = {u for name in members for u in self.inputs[name] if u in self.latents}
        trees = [part for name in sorted(members | latents) for part in self.mechanisms[name]]
        return sum_product(trees, [self.variables[u] for u in latents])

    def chance_in(self, *worlds: World) -> Value:
        needed = Worlds(self.graph, *worlds, inputs=self.inputs)
        for name, count in Counter(terms[0][0] for terms in needed.mechanisms).items():
            certain = self.mechanisms[name][1] == 1  # Whole numbers that sum to 1 leave no chance.
            require(count == 1 or certain, f"{name} is random, and runs in two worlds")
        trees = [self.placed(t, ts) for ts in needed.mechanisms for t in self.mechanisms[ts[0][0]]]
        return self.summed(needed, trees, needed.symbols)

    def effect(self, question: Question) -> Value:
        """`None` if the conditioning event is impossible."""
        ratios = question.ratios(self.domains, self.chance_in)
        values: Value = [Fraction(top, bottom) if bottom else None for top, bottom in ratios]
        return None if None in values else values[0] - sum(values[1:])

    def agrees_with(self, other: "Model") -> bool:
        """P(V) is a product of c-factors. If they agree on this support, nothing is left over."""
        differing = [name for name, own in self.stated.items() if own != other.stated.get(name)]
        changed = [node for name in differing for node in self.feeds.get(name, [name])]
        parts = {reachable([name], lambda n: self.tied[n] | other.tied[n]) for name in changed}
        return self.lies_within(pointwise(eq, self.c_factor(p), other.c_factor(p)) for p in parts)

    def require_fits(self, data: Source, shown: str, empty: Iterable[Values]) -> None:
        """What a pair must have in common with the table, the network or the declared support."""
        require(self.lies_within(self.without(empty)), "the pair fills a cell that must stay empty")
        if isinstance(data, Model):
            return require(data.agrees_with(self), "the pair lacks the network's distribution")
        districts = dict.fromkeys(reachable([n], self.tied.__getitem__) for n in self.graph.rank)
        own = list(map(self.c_factor, districts))
        require(data.lies_within(own), "the pair rules out a cell of the data")
        cells = [] if shown == "covers the rows" else data.factors(Names(self.graph.rank))[0]
        require(self.lies_within(cells), "the pair allows a cell that the data lack")
        if shown not in ("covers the rows", "same support"):
            same = pointwise(eq, sum_product([*own, data.chance(())]), sum_product(cells))
            require(same == 1, "the pair has another distribution than the table")
