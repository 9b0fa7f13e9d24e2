"""Seeded conditions and graphs, and the supports of small graphs by brute force."""

from fractions import Fraction
from itertools import combinations, product

from posverify import Graph
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.models.distribution import Distribution


def random_term(rng, name):
    roll = rng.random()
    return t.Fixed(name, rng.choice("01")) if roll < 0.15 else t.Symbol(name, int(roll > 0.9))


def random_formula(rng, names, depth):
    if depth == 0 or rng.random() < 0.3:
        chosen = rng.sample(names, rng.randint(1, len(names)))
        chosen += rng.sample(names, 1) if rng.random() < 0.1 else []
        terms, cut = [random_term(rng, name) for name in chosen], rng.randint(1, len(chosen))
        return t.Prob(terms[:cut], terms[cut:])
    one, other = (random_formula(rng, names, depth - 1) for _ in range(2))
    summed = t.Sum([t.Symbol(rng.choice(names))], t.Product([one, other]))
    return rng.choice(
        [summed, summed, t.Product([one, other]), t.Quotient(one, other), t.Add([one, other])]
    )


def random_condition(rng, names, depth=2, numbers=(0,)):
    roll = rng.random()
    if roll < 0.15:
        one, *others = rng.sample(names, rng.randint(2, len(names)))
        return t.Adj([random_term(rng, one)], map(t.Symbol, others))
    if depth == 0 or roll < 0.35:
        number = rng.choice(numbers)
        formula = random_formula(rng, names, 0 if number else rng.randint(0, 2))
        return t.Comparison(
            formula, rng.choice([">", ">", ">=", ">=", "=", "!=", "<=", "<"]), number
        )
    one, other = (random_condition(rng, names, depth - 1, numbers) for _ in range(2))
    bound = [t.Symbol(rng.choice(names))]
    junctions = [t.And([one, other]), t.Or([one, other]), t.Implies(one, other), t.Not(one)]
    return rng.choice([*junctions, t.Forall(bound, one), t.Exists(bound, one)])


def random_graph(rng, names):
    pairs = list(combinations(names, 2))
    directed = [pair for pair in pairs if rng.random() < 0.45]
    return Graph(directed, [pair for pair in pairs if rng.random() < 0.25], names)


def all_supports(domains):
    cells = list(product(*domains.values()))
    for size in range(1, len(cells) + 1):
        for chosen in combinations(cells, size):
            yield Distribution(domains, dict.fromkeys(chosen, Fraction(1, size)))


def is_met(condition, source):
    evaluator = Evaluator(source)
    return any(evaluator.holds(condition, s) for s in settings(condition.free, source.domains))
