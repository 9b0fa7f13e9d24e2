"""Brute force. It reads the product's objects as plain data, and calls none of their logic."""

import operator
from collections import defaultdict
from fractions import Fraction
from itertools import combinations, permutations, product

OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Table:
    """Positive cells, each a dict of values with its probability."""

    def __init__(self, domains, cells):
        self.domains = {name: tuple(values) for name, values in domains.items()}
        self.cells = cells
        self._chances = {}

    @classmethod
    def of_witness(cls, data):
        return cls(data["domains"], [(cell["at"], Fraction(cell["p"])) for cell in data["cells"]])

    @property
    def weights(self):
        return {frozenset(at.items()): p for at, p in self.cells}

    def chance(self, event):
        """`event` holds (variable, value) pairs."""
        key = frozenset(event)
        if key not in self._chances:
            matching = (p for at, p in self.cells if all(at[name] == v for name, v in key))
            self._chances[key] = sum(matching, Fraction(0))
        return self._chances[key]

    def settings(self, symbols):
        symbols = sorted(symbols)
        for values in product(*(self.domains[name] for name, _ in symbols)):
            yield dict(zip(symbols, values, strict=True))

    def value(self, node, scope):
        """A formula's value, or `None` if undefined. `scope` maps (name, primes) to values."""
        kind = type(node).__name__
        if kind == "Constant":
            return Fraction(node.value)
        if kind == "Prob":
            assert not node.do
            given = _event(node.given, scope)
            bottom = self.chance(given)
            return self.chance(given + _event(node.event, scope)) / bottom if bottom else None
        if kind == "Quotient":
            top, bottom = self.value(node.numerator, scope), self.value(node.denominator, scope)
            return None if top is None or not bottom else top / bottom
        if kind == "Difference":
            left, right = self.value(node.left, scope), self.value(node.right, scope)
            return None if None in (left, right) else left - right
        if kind == "Product":
            result = Fraction(1)
            for factor in node.factors:
                if (value := self.value(factor, scope)) == 0:
                    return value
                result = None if None in (result, value) else result * value
            return result
        if kind == "Sum":
            terms = [self.value(node.body, scope | more) for more in self.settings(node.symbols)]
        else:
            assert kind == "Add"
            terms = [self.value(term, scope) for term in node.terms]
        return None if None in terms else sum(terms)

    def holds(self, node, scope):
        kind = type(node).__name__
        if kind == "Truth":
            return node.value
        if kind == "Comparison":
            value = self.value(node.formula, scope)
            return value is not None and OPERATORS[node.operator](value, node.number)
        if kind == "Not":
            return not self.holds(node.body, scope)
        if kind == "Implies":
            return not self.holds(node.premise, scope) or self.holds(node.conclusion, scope)
        if kind in ("And", "Or"):
            return (all if kind == "And" else any)(self.holds(part, scope) for part in node.parts)
        scopes = (scope | more for more in self.settings(node.symbols))
        if kind == "Adj":
            return all(
                self.chance(_event(node.terms + node.symbols, inner))
                for inner in scopes
                if self.chance(_event(node.symbols, inner))
            )
        assert kind in ("Forall", "Exists")
        return (all if kind == "Forall" else any)(self.holds(node.body, s) for s in scopes)

    def always(self, condition):
        return all(self.holds(condition, scope) for scope in self.settings(free(condition)))


class World(Table):
    """A model in its JSON form, with its observations worked out by enumeration."""

    def __init__(self, data, domains):
        self.latents = {name: list(map(Fraction, row)) for name, row in data["latents"].items()}
        self.mechanisms = data["mechanisms"]
        self._rows = {
            name: {None: list(map(Fraction, mechanism["otherwise"]))}
            | {tuple(row["when"]): list(map(Fraction, row["p"])) for row in mechanism["rows"]}
            for name, mechanism in self.mechanisms.items()
        }
        self._under = {}
        super().__init__(domains, [])
        self.cells = self.under({}).cells

    @classmethod
    def of(cls, model):
        return cls(model.to_dict(), model.domains)

    def under(self, do):
        key = frozenset(do.items())
        if key not in self._under:
            paths = {frozenset(): Fraction(1)}
            left = list(self.mechanisms)
            while left:
                name = next(n for n in left if not set(self._inputs(n)) & set(left))
                left.remove(name)
                drawn = dict(next(iter(paths)))
                for step in [*(u for u in self._inputs(name) if u not in drawn), name]:
                    paths = {
                        path | {(step, value)}: p * q
                        for path, p in paths.items()
                        for value, q in ([(do[step], 1)] if step in do else self._row(step, path))
                        if q
                    }
                # A latent is summed out once nothing is left to read it.
                kept = set(self.domains).union(*map(self._inputs, left))
                totals = defaultdict(Fraction)
                for path, p in paths.items():
                    totals[frozenset(item for item in path if item[0] in kept)] += p
                paths = totals
            self._under[key] = Table(self.domains, [(dict(at), p) for at, p in paths.items()])
        return self._under[key]

    def effect(self, do, outcome, given=None):
        table, event = self.under(do), list((given or {}).items())
        bottom = table.chance(event)
        return table.chance(event + list(outcome.items())) / bottom if bottom else None

    def fits(self, graph):
        """Whether it is a model of the graph as drawn."""
        for name in self.domains:
            for other in set(self._inputs(name)) - set(self.latents):
                if name not in _fed(graph, other):
                    return False
        for latent in self.latents:
            fed = {name for name in self.domains if latent in self._inputs(name)}
            joined = all(pair in graph.drawn_bidirected for pair in combinations(sorted(fed), 2))
            if not (joined or any(fed <= _fed(graph, hidden) for hidden in graph.latent)):
                return False
        return set(self.domains) == set(graph.nodes)

    def _inputs(self, name):
        return self.mechanisms[name]["inputs"] if name in self.mechanisms else []

    def _row(self, name, path):
        if name in self.latents:
            return enumerate(self.latents[name])
        rows, setting = self._rows[name], tuple(map(dict(path).get, self._inputs(name)))
        return zip(self.domains[name], rows.get(setting) or rows[None], strict=True)


def checked_pair(certificate, graph):
    """Assert that a pair shows what it claims, and return its first model."""
    first, second = (World(model, certificate["domains"]) for model in certificate["models"])
    assert first.fits(graph) and second.fits(graph)
    assert first.weights == second.weights
    effects = [world.effect(**certificate["query"]) for world in (first, second)]
    assert effects[0] != effects[1]
    assert effects == [stated and Fraction(stated) for stated in certificate["effects"]]
    return first


def cells(query, domains):
    """Each cell of a query: its scope, and the arguments of `World.effect`."""
    parts = {"do": query.do, "outcome": query.outcome, "given": query.given}
    ranging = [term for part in parts.values() for term in part if not hasattr(term, "value")]
    for scope in Table(domains, []).settings(ranging):
        yield scope, {key: dict(_event(part, scope)) for key, part in parts.items()}


def free(node):
    """The symbols that nothing binds."""
    found = set()
    for name in node.__match_args__:
        field = getattr(node, name)
        for part in field if isinstance(field, tuple) else [field]:
            if hasattr(part, "primes"):
                found.add(part)
            elif hasattr(part, "children"):
                found |= free(part)
    return found - set(getattr(node, "symbols", ()))


def orders(graph):
    """Every topological order."""
    return [
        order
        for order in permutations(graph.nodes)
        if all(order.index(a) < order.index(b) for a, b in graph.directed)
    ]


def supports(domains):
    """A uniform table on each non-empty set of cells."""
    every = [dict(zip(domains, values, strict=True)) for values in product(*domains.values())]
    for size in range(1, len(every) + 1):
        for chosen in combinations(every, size):
            yield Table(domains, [(at, Fraction(1, size)) for at in chosen])


def _event(terms, scope):
    return [(term.name, term.value if hasattr(term, "value") else scope[term]) for term in terms]


def _fed(graph, name):
    """The observed nodes that this one feeds, directly or through latent nodes."""
    ends = {b for a, b in graph.drawn_directed if a == name}
    return {node for end in ends for node in (_fed(graph, end) if end in graph.latent else [end])}
