"""Random models with zeros, and an oracle that replaces their mechanisms directly.

It lists every setting of the noise and runs the equations, so it shares nothing with the product.
"""

import random
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate, combinations, pairwise, product

import posverify
from posverify.models.distribution import Distribution

KINDS = ("treated", "rule", "periods", "natural value", "random", "mediation", "range")


class World:
    """A structural model whose every variable is a function of its parents and of noise."""

    def __init__(self, rng, names):
        self.names = names
        self.sizes = {name: rng.choice([2, 2, 2, 3]) for name in names}
        pairs = list(combinations(names, 2))
        self.edges = [pair for pair in pairs if rng.random() < 0.7]
        self.ties = [pair for pair in pairs if rng.random() < 0.12][:2]
        self.noise = {name: rng.choice([2, 3, 3]) for name in names} | dict.fromkeys(self.ties, 2)
        self.draw(rng)

    def draw(self, rng, constant=0.25):
        """New mechanisms on the same graph. `constant` is the chance that a row has one value."""
        self.weights = {u: [rng.randint(1, 5) for _ in range(n)] for u, n in self.noise.items()}
        self.inputs, self.tables = {}, {}
        for name in self.names:
            parents = [a for a, b in self.edges if b == name]
            hidden = [tie for tie in self.ties if name in tie]
            self.inputs[name], self.tables[name] = (parents, [*hidden, name]), {}
            ranges = [self.sizes[p] for p in parents] + [2] * len(hidden)
            for setting in product(*map(range, ranges)):
                row = [n % self.sizes[name] for n in range(self.noise[name])]
                rng.shuffle(row)
                if rng.random() < constant:
                    row = [rng.randrange(self.sizes[name])] * len(row)
                self.tables[name] |= {(*setting, n): value for n, value in enumerate(row)}

    def become(self, model):
        """Take over a model's mechanisms. A row's own chance is a rank that picks its value."""
        names, self.inputs, self.tables = self.names, {}, {}
        self.weights = dict(model.latents)
        for name in names:
            own = model.mechanisms[name]
            parents = [other for other in own.inputs if other in names]
            hidden = [other for other in own.inputs if other not in names]
            cuts = sorted({cut for row in own.distinct_rows for cut in accumulate(row)} - {0})
            self.weights[name] = [high - low for low, high in pairwise([0, *cuts])]
            self.inputs[name], self.tables[name] = (parents, [*hidden, name]), {}
            for setting in product(*(model.values[other] for other in parents + hidden)):
                at = dict(zip(parents + hidden, setting, strict=True))
                sums = list(accumulate(own.row(tuple(map(at.get, own.inputs)))))
                for rank, cut in enumerate(cuts):
                    value = model.domains[name][bisect_left(sums, cut)]
                    self.tables[name][*map(Fraction, setting), rank] = Fraction(value)
        self.noise = {u: len(row) for u, row in self.weights.items()}
        return self

    @property
    def graph(self):
        arrows = [f"{a} -> {b}" for a, b in self.edges] + [f"{a} <-> {b}" for a, b in self.ties]
        return "; ".join([*self.names, *arrows])

    def people(self):
        """Each setting of the noise, with its weight."""
        for setting in product(*map(range, self.noise.values())):
            noise, weight = dict(zip(self.noise, setting, strict=True)), 1
            for u, value in noise.items():
                weight *= self.weights[u][value]
            yield noise, weight

    def run(self, noise, do):
        """The natural values. `do` maps a variable to a function of the values so far."""
        natural, actual = {}, {}
        for name in self.names:
            parents, hidden = self.inputs[name]
            setting = (*(actual[p] for p in parents), *(noise[u] for u in hidden))
            natural[name] = actual[name] = self.tables[name][setting]
            if name in do:
                actual[name] = do[name](actual, noise)
        return natural

    def distribution(self):
        cells = Counter()
        for noise, weight in self.people():
            cells[tuple(map(str, self.run(noise, {}).values()))] += weight
        domains = {name: tuple(map(str, range(size))) for name, size in self.sizes.items()}
        total = sum(cells.values())
        return Distribution(domains, {c: Fraction(w, total) for c, w in cells.items()})


@dataclass
class Question:
    text: str
    outcome: object
    #: Each intervention with its chance. There are several for a random assignment.
    regimes: list
    given: object = field(default=lambda values: True)

    def truth(self, world):
        top = bottom = Fraction(0)
        for (noise, weight), (chance, do) in product(world.people(), self.regimes):
            if self.given(values := world.run(noise, do)):
                bottom += weight * chance
                top += weight * chance * self.outcome(values)
        return top / bottom if bottom else None


def case(kind, seed):
    """A model, and a question of this kind about it."""
    rng = random.Random(f"{kind} {seed}")
    world = World(
        rng,
        ["L", "A", "M", "B", "Y"] if kind == "periods" else ["W", "Z", "X", "M", "Y"][seed % 2 :],
    )
    a, b = rng.sample([0, 1], 2)
    cut = rng.choice([1, 1, 2])

    def ask(text, do, given=lambda values: True):
        regimes = do if isinstance(do, list) else [(1, do)]
        return world, Question(f"P(Y=1 | {text})", lambda v: v["Y"] == 1, regimes, given)

    def fixed(value):
        return lambda values, noise: value

    if kind == "treated":
        return ask(f"do(X={a}), X={b}", {"X": fixed(a)}, lambda v: v["X"] == b)
    if kind == "rule":
        rule = {"X": lambda v, _: a if v["Z"] < cut else b}
        if rng.random() < 0.3:
            return ask(f"do(X := {a} if Z < {cut} else {b}), M=1", rule, lambda v: v["M"] == 1)
        return ask(f"do(X := {a} if Z < {cut} else {b})", rule)
    if kind == "periods":
        do = {
            "A": lambda v, _: int(v["L"] == a),
            "B": lambda v, _: b if v["M"] >= cut else min(v["A"], 1),
        }
        return ask(f"do(A := L == {a}, B := {b} if M >= {cut} else min(A, 1))", do)
    if kind == "natural value":
        if rng.random() < 0.5:
            return ask("do(X := max(X - 1, 0))", {"X": lambda v, _: max(v["X"] - 1, 0)})
        rule = {"X": lambda v, _: a if v["Z"] == b else v["X"]}
        return ask(f"do(X := {a} if Z == {b} else X)", rule)
    if kind == "random":
        regimes = [(Fraction(7, 10), {"X": fixed(a)}), (Fraction(3, 10), {"X": fixed(b)})]
        return ask(f"do(X ~ {{{a}: 0.7, {b}: 0.3}})", regimes)
    if kind == "mediation":
        do = {"X": fixed(a), "M": lambda _, noise: world.run(noise, {"X": fixed(b)})["M"]}
        return ask(f"do(X={a}, M := M[X={b}])", do)
    name = rng.choice("ZZM")
    return ask(f"do(X={a}), {name} >= 1", {"X": fixed(a)}, lambda v: v[name] >= 1)


def judged(kind, seed):
    """Hold `identify` and `check` to the oracle on one case. Returns the effect that was found."""
    world, question = case(kind, seed)
    truth, data = question.truth(world), world.distribution()
    found = posverify.identify(world.graph, question.text)
    if found.identifiable and posverify.holds(found.condition, data):
        settings = product(*(data.domains[symbol.name] for symbol in found.extra))
        extras = (dict(zip(found.extra, values, strict=True)) for values in settings)
        values = {posverify.evaluate(str(found.formula), data, extra) for extra in extras}
        assert values - {None} == {truth}, "the formula"
    (effect,) = posverify.check(world.graph, question.text, data, timeout=10).effects
    if effect.verdict == "identified":
        assert abs(effect.estimate - truth) < 1e-9, "the estimate"
        if effect.formula:
            assert posverify.evaluate(str(effect.formula), data) == truth, "the formula of check"
    if effect.verdict == "undefined":
        assert truth is None, "undefined"
    elif truth is not None:
        assert effect.bounds[0] - 1e-9 <= truth <= effect.bounds[1] + 1e-9, "the bounds"
    if effect.certificate:
        assert posverify.replay(effect.certificate.to_dict()).valid, "the pair"
        assert effect.certificate.graph == posverify.Graph.parse(world.graph)
    return effect


def visits(count):
    """A graph in which each visit's count L and dose A cause all that comes later."""
    names = [*(f"{letter}{n}" for n in range(count) for letter in "LA"), "Y"]
    return "; ".join(f"{a} -> {b}" for a, b in combinations(names, 2))


def when_low(count):
    """The rule "start once the count is low, and never stop"."""
    rules = (f"A{n} := 1 if L{n} < 350 else {f'A{n - 1}' if n else 0}" for n in range(count))
    return f"P(Y | do({', '.join(rules)}))"
