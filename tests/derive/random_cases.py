"""Seeded random graphs, queries and exact models, and the contract of a formula and condition."""

from fractions import Fraction
from itertools import combinations, product

from posverify import Graph, Model
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import Query
from posverify.language.terms import Symbol
from posverify.models.mechanism import Mechanism


def random_graph(rng, size):
    names = rng.sample("ABCDEFGH"[:size], size)
    pairs = list(combinations(names, 2))
    directed = {(a, rng.choice(names[i + 1 : i + 3])) for i, a in enumerate(names[:-1])}
    directed.update(rng.sample(pairs, rng.randint(0, size // 2)))
    apart = [pair for pair in pairs if pair not in directed or rng.random() < 0.15]
    return Graph(directed, rng.sample(apart, min(len(apart), rng.randint(0, size - 1))), names)


def random_query(rng, graph):
    *early, last = graph.order
    rng.shuffle(early)
    roles = [[last], [early.pop()], []]
    for role in roles:
        if early and rng.random() < 0.3:
            role.append(early.pop())
    if roles[2] and rng.random() < 0.4:
        roles[0], roles[2] = roles[2], roles[0]
    return Query(*(tuple(map(Symbol, role)) for role in roles))


def random_model(rng, graph, zeros, sizes=(2,)):
    """`zeros` is the chance that a row of a mechanism rules a value out."""

    def row(size, zeros):
        weights = [rng.randint(1, 5) for _ in range(size)]
        if rng.random() < zeros:
            weights[rng.randrange(size)] = 0
        return tuple(Fraction(weight, sum(weights)) for weight in weights)

    domains = {node: tuple("012"[: rng.choice(sizes)]) for node in graph.nodes}
    groups = {f"U{i}": group for i, group in enumerate(graph.confounders)}
    mechanisms = {}
    for node in graph.nodes:
        inputs = (*graph.parents[node], *(u for u, group in groups.items() if node in group))
        rows = product(*(domains.get(other, (0, 1)) for other in inputs))
        chance = zeros * rng.choice([0, 1, 1, 2])
        mechanisms[node] = Mechanism(inputs, {s: row(len(domains[node]), chance) for s in rows})
    return Model(domains, {u: row(2, 0) for u in groups}, mechanisms)


def breach(formula, condition, evaluator, values, truth, tolerance=0):
    """How the contract fails where the condition holds, or `None`."""
    extra = formula.free.difference(map(Symbol, values))
    found = {
        evaluator.value(formula, values | more)
        for more in settings(extra, evaluator.source.domains)
    } - {None}
    if not found:
        return f"{formula} is nowhere defined, though {condition}"
    if truth is None or any(abs(value - truth) > tolerance for value in found):
        return f"{formula} gives {found}, not {truth}, though {condition}"
    return None


def breaches(solutions, query, model):
    """For each cell and each solution whose condition holds there, its `breach`."""
    evaluator = Evaluator(model.distribution())
    for cell in query.cells(model.domains):
        truth = model.effect(cell)
        for found in solutions:
            if evaluator.holds(found.condition, cell.values):
                yield breach(found.formula, found.condition, evaluator, cell.values, truth)
