"""Samples whose truth is known. Nothing here shares logic with the product."""

import itertools
from dataclasses import dataclass

import numpy as np

from posverify import Graph

ONE = "P(Y | do(X))"
FAMILIES = {
    "back door": ("Z -> X -> Y; Z -> Y", ONE),
    "three confounders": ("{A B C} -> {X Y}; X -> Y", ONE),
    "conditional": ("W -> Z; {W Z} -> {X Y}; X -> Y", "P(Y | do(X), W)"),
    "front door": ("X -> Z -> Y; X <-> Y", ONE),
    "napkin": ("W -> R -> X -> Y; W <-> X; W <-> Y", ONE),
    "two periods": ("A -> L -> B -> Y; A -> {B Y}; L -> Y; L <-> Y", "P(Y | do(A, B))"),
    "instrument": ("Z -> X -> Y; X <-> Y", ONE),
    "bow": ("X -> Y; X <-> Y", ONE),
    "random graph": (None, ONE),
}
#: The newer questions, on three of those graphs.
FAMILIES |= {
    "on the treated": (FAMILIES["front door"][0], "P(Y | do(X=0), X=1)"),
    "rule": (FAMILIES["back door"][0], "P(Y | do(X := 1 if Z == 0 else X))"),
    "random assignment": (FAMILIES["back door"][0], "P(Y | do(X ~ {0: 0.7, 1: 0.3}))"),
    "rule in period two": (FAMILIES["two periods"][0], "P(Y | do(A, B := 0 if L == 0 else 1))"),
}
#: For each of their interventions, the chance of being given a level.
POLICIES = {
    ":= 1 if Z == 0 else X": lambda v, level: np.where(v["Z"] == 0, 1, v["X"]) == level,
    "~ {0: 0.7, 1: 0.3}": lambda v, level: (0.7, 0.3, 0)[level],
    ":= 0 if L == 0 else 1": lambda v, level: (v["L"] > 0) == level,
}


@dataclass
class World:
    """A random model with one latent for each bidirected edge."""

    graph: Graph
    query: str
    sizes: dict
    tables: dict

    @classmethod
    def draw(cls, family, rng, zeros):
        text, query = FAMILIES[family]
        graph = Graph.parse(text) if text else _random_graph(rng)
        sizes = {name: int(rng.choice([2, 2, 3])) for name in graph.nodes}
        latents = {tuple(edge): int(rng.integers(2, 4)) for edge in sorted(graph.bidirected)}
        tables, flatness = {}, rng.choice([1, 2, 5])
        for name, size in (latents | sizes).items():
            inputs = [*graph.parents.get(name, ()), *(edge for edge in latents if name in edge)]
            table = rng.gamma(flatness, size=[*((sizes | latents)[n] for n in inputs), size])
            if zeros and name in sizes:
                table *= (rng.random(table.shape) > 0.3) | (table == table.max(-1, keepdims=True))
            tables[name] = table / table.sum(-1, keepdims=True), [*inputs, name]
        return cls(graph, query, sizes, tables)

    def joint(self, do=()):
        """Each treatment keeps its natural value, while its children read the one that is set."""
        do, axis, operands = dict(do), list(self.tables), []
        for table, (*inputs, name) in self.tables.values():
            operands.append(table[tuple(int(do[n]) if n in do else slice(None) for n in inputs)])
            operands.append([axis.index(n) for n in (*inputs, name) if n == name or n not in do])
        return np.einsum(*operands, [axis.index(name) for name in self.sizes])

    def sample(self, rng, people):
        chances = self.joint()
        cells = np.unravel_index(rng.choice(chances.size, people, p=chances.ravel()), chances.shape)
        return dict(zip(self.sizes, cells, strict=True))

    def value(self, do, outcome, given):
        """The chance of the outcome, or with none the mean of Y. NaN if `given` is impossible."""
        grid = dict(zip(self.sizes, np.indices(self.sizes.values()), strict=True))
        name = next((name for name in do if do[name] in POLICIES), None)
        levels = range(self.sizes.get(name, 0))
        parts = [self.joint(do | {name: n}) * POLICIES[do[name]](grid, n) for n in levels]
        joint = sum(parts) if name else self.joint(do)
        among = joint * np.prod([grid[n] == int(v) for n, v in given.items()], axis=0)
        score = grid["Y"] == int(outcome["Y"]) if outcome else grid["Y"]
        return (among * score).sum() / among.sum() if among.any() else np.nan

    def truths(self, result):
        """For every interval of a result: its kind, itself, and the value that it is to cover."""
        for answer in (*result.effects, *result.means):
            kind = "effects" if answer.outcome else "means"
            yield kind, answer.interval, self.value(answer.do, answer.outcome, answer.given)
        for one in (*result.contrasts, *result.mean_contrasts):
            a, b = (self.value(do, one.outcome, one.given) for do in (one.do, one.versus))
            yield "contrasts", one.interval, a - b
            if one.ratio and 1e-9 < b < 1 - 1e-9 and a < 1 - 1e-9:
                yield "ratios", one.ratio.interval, a / b
                yield "ratios", one.odds_ratio.interval, a * (1 - b) / (b * (1 - a))
            if one.treated:
                a, b = (
                    self.value(x, one.outcome, one.given | one.do) for x in (one.do, one.versus)
                )
                yield "treated", one.treated.interval, a - b


def _random_graph(rng):
    order = [*rng.permutation(list("ABX")).tolist(), "C", "Y"]
    pairs = list(itertools.combinations(order, 2))
    while True:
        edges = ([pair for pair in pairs if rng.random() < chance] for chance in (0.5, 0.15))
        if "X" in (graph := Graph(*edges, order)).ancestors(["Y"]):
            return graph


def covers(interval, truth):
    return interval.low - 1e-9 <= truth <= interval.high + 1e-9


def confounded(names, treatment="X", outcome="Y"):
    """Covariates that share a hidden cause, and move both the treatment and the outcome."""
    listed = "{" + " ".join(names) + "}"
    return f"U [latent]; U -> {listed} -> {{{treatment} {outcome}}}; {treatment} -> {outcome}"


def expit(odds):
    return 1 / (1 + np.exp(-odds))


#: Ways to keep every propensity between 0.1 and 0.9.
PROPENSITIES = {
    "scaled": lambda linear, z: 0.1 + 0.8 * expit(1.5 * linear),
    "clipped": lambda linear, z: expit(linear).clip(0.1, 0.9),
    "curved": lambda linear, z: 0.1 + 0.8 * expit(linear + z[0] * z[1] + z[2] ** 2 / 2 - 0.5),
}


def planted(rng, people, covariates, shape, sides):
    """Normal covariates, and a box on some that holds 6% to 10% and is never treated."""
    z = rng.standard_normal((covariates, people))
    slopes = rng.standard_normal(covariates)
    treated = rng.random(people) < PROPENSITIES[shape](slopes @ z / np.linalg.norm(slopes), z)
    box = np.full(people, bool(sides))
    widths = rng.uniform(0.06, 0.1) ** rng.dirichlet([8] * sides) if sides else ()
    for place, width in zip(rng.permutation(covariates), widths, strict=False):
        start = rng.choice([0, 1 - width, rng.uniform(0, 1 - width)], p=[0.2, 0.2, 0.6])
        low, high = np.quantile(z[place][box], [start, min(1, start + width)])
        box &= (z[place] >= low if start else True) & (z[place] <= high)
    columns = {f"z{place}": column for place, column in enumerate(z)}
    outcome = rng.random(people) < expit(z[0] + treated)
    return confounded(columns), columns | {"X": (treated & ~box) * 1, "Y": outcome * 1}, box


def members(where, columns):
    return np.logical_and.reduce(
        [
            (columns[name] >= side.get("from", -np.inf))
            & (columns[name] < side.get("below", np.inf))
            for name, side in where.items()
        ]
    )


def smooth(rng, people, binary):
    """One treatment with curved, interacting confounders. Returns the true contrasts too."""
    slopes = rng.normal(0, 0.35, (2, 8))

    def draw(count):
        a, b, c = rng.standard_normal(count), rng.uniform(-2, 2, count), rng.gamma(4, 0.5, count)
        d = rng.integers(0, 2, count)
        terms = np.array([a, b, c - 2, d - 0.5, np.sin(b), np.tanh(a) * b, np.cos(a), d * a])
        treatment, outcome = slopes @ terms
        means = [2 * outcome + x * (1 + b / 2) for x in (0, 1)]
        means = [expit(mean - 0.5) for mean in means] if binary else means
        return {"a": a, "b": b, "c": c, "d": d}, 0.05 + 0.9 * expit(treatment), means

    _, chances, (without, with_) = draw(200_000)
    truths = (with_ - without).mean(), np.average(with_ - without, weights=chances)
    columns, chances, means = draw(people)
    x = (rng.random(people) < chances) * 1
    mean = np.where(x, means[1], means[0])
    y = (rng.random(people) < mean) * 1 if binary else mean + rng.standard_normal(people)
    return confounded(columns), columns | {"X": x, "Y": y}, truths


TWO_PERIODS = "K -> {A L B Y}; A -> {L B Y}; L -> {B Y}; B -> Y; L <-> Y"


def two_periods(rng, people):
    """A covariate that the first treatment moves and the second reads. Returns always - never."""
    s = rng.normal(0, 0.5, 6)

    def draw(count, regime=None):
        k, hidden = rng.standard_normal((2, count))
        a = (rng.random(count) < expit(s[0] * k)) * 1 if regime is None else regime
        later = s[1] * k + 0.7 * a + hidden
        chance = 0.1 + 0.8 * expit(s[2] * later + s[3] * k + a - 0.5)
        b = (rng.random(count) < chance) * 1 if regime is None else regime
        y = a + b + s[4] * k + later + s[5] * np.sin(later) + hidden + rng.standard_normal(count)
        return {"K": k, "A": a, "L": later, "B": b, "Y": y}

    return draw(people), draw(400_000, 1)["Y"].mean() - draw(400_000, 0)["Y"].mean()


def designs(rng):
    """Back-door samples that are not simple random ones: the data, the options and the truth."""
    risks, found = rng.uniform(0.25, 0.75, (2, 2)), {}
    truth = (risks[1] - risks[0]).mean()
    z = rng.integers(0, 2, 4000)
    x = (rng.random(4000) < 0.3 + 0.4 * z) * 1
    y = (rng.random(4000) < risks[x, z]) * 1
    chances = 0.05 + 0.2 * y + 0.1 * z
    drawn = rng.random(4000) < chances
    data = {"Z": z[drawn], "X": x[drawn], "Y": y[drawn], "w": 1 / chances[drawn]}
    found["survey weights"] = data, {"weights": "w", "weighting": "survey"}, truth
    for count in (12, 60):
        unit = np.arange(count).repeat(rng.integers(10, 60, count))
        z = rng.integers(0, 2, len(unit))
        x = (rng.random(len(unit)) < rng.beta(1, 1, count)[unit]) * 1
        y = rng.random(len(unit)) < risks[x, z] + rng.uniform(-0.25, 0.25, (2, count))[x, unit]
        data = {"Z": z, "X": x, "Y": y * 1, "unit": unit}
        found[f"{count} clusters"] = data, {"cluster": "unit"}, truth
    return found
