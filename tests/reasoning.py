"""Seeded random questions for `audit` and `counterexample`, and brute-force checks of answers."""

import random
from fractions import Fraction
from itertools import combinations

from posverify import Graph, audit, check, counterexample, identify
from posverify.derive.methods import METHODS
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.query import Query
from tests.derive.random_cases import random_graph, random_model, random_query
from tests.properties import oracle

#: The kinds of statement that a condition is made of. X is a treatment, and Z a list of others.
STATEMENTS = {
    "positivity": [
        "adj({X}; {Z})",
        "adj({A}; {Z})",
        "P({X}) > 0",
        "P({X}, {A}) > 0",
        "forall {Z}: P({X}, {Z}) > 0",
        "forall {A}, {B}: P({A}, {B}) > 0",
        "forall {V}: P({V}) > 0",
        "exists {A}: adj({A}; {B}) and P({X}, {A}) > 0",
        "forall {A}: P({X} | {A}) >= 0.1",
    ],
    "zeros": ["P({A}=0, {B}=1) = 0", "exists {A}: P({A}) > 0 and P({X}, {A}) = 0", "P({A}=1) = 0"],
    "determinism": [
        "exists {A}: P({X} | {A}) = 1",
        "P({X} | {A}=0) = 1",
        "P({X}) = 1",
        "exists {A}: P({A}) = 1",
        "forall {A}: P({A}) = 0 or exists {B}: P({B} | {A}) = 1",
        "forall {Z}: P({Z}) = 0 or exists {A}: P({A} | {Z}) = 1",
    ],
}


def statement(rng, graph, query, kind):
    treatment = rng.choice(query.treatments)
    others = [node for node in graph.nodes if node != treatment]
    one, other = rng.sample(others, 2)
    rest = [node for node in others if node != one]
    listed = ", ".join(sorted(rng.sample(rest, rng.randint(1, min(2, len(rest))))))
    names = {"X": treatment, "A": one, "B": other, "Z": listed, "V": ", ".join(graph.nodes)}
    return "(" + rng.choice(STATEMENTS[kind]).format(**names) + ")"


def nearby(rng, graph):
    """The graph with one edge fewer or more, as someone might have drawn it by mistake."""
    edges = [set(graph.directed), set(graph.bidirected)]
    side = rng.choice(edges)
    pair = rng.choice([*sorted(side) * 2, *combinations(graph.order, 2)])
    side ^= {pair}
    return Graph(*map(sorted, edges), graph.nodes)


def mutated(rng, formula, graph):
    """The formula with one probability changed, harmlessly on positive models or not."""
    nodes = list(t.postorder(formula, skip=lambda node: isinstance(node, Bracket)))
    old = rng.choice([node for node in nodes if isinstance(node, t.Prob)] or [t.Prob(())])
    other = t.Symbol(rng.choice(graph.nodes))
    joint, bottom = t.Prob(old.event + old.given), t.Prob(old.given) if old.given else t.ONE
    new = rng.choice(
        [
            t.Prob(old.event, old.given[1:]),
            t.Prob(old.event, dict.fromkeys((*old.given, other))),
            t.Product((joint, t.Quotient(t.ONE, bottom))),
            t.Quotient(joint, bottom),
            t.Product((old, t.Prob([other]), t.Quotient(t.ONE, t.Prob([other])))),
        ]
    )
    made = {old: new}
    for node in nodes:
        made.setdefault(node, node.with_children([made.get(part, part) for part in node.children]))
    return made.get(formula, formula)


def question(seed):
    """A graph of 3 to 5 nodes, a query, a formula, and a condition with the kind of its parts."""
    rng = random.Random(seed)
    graph = random_graph(rng, rng.randint(3, 5))
    query = random_query(rng, graph)
    drawn = nearby(rng, graph) if rng.random() < 0.3 else graph
    while not (found := identify(drawn, query, rng.choice(METHODS))).identifiable:
        drawn = nearby(rng, drawn)
    formula = mutated(rng, found.formula, graph) if rng.random() < 0.4 else found.formula
    kind = rng.choice(["positivity", "positivity", "zeros", "determinism"])
    parts = [statement(rng, graph, query, kind)]
    parts += [statement(rng, graph, query, "positivity")] * (rng.random() < 0.4)
    parts += [f"({found.condition})"] * (rng.random() < 0.4)
    if rng.random() < 0.15:
        kind, parts = "none", []
    return str(graph), str(query), str(formula), " and ".join(parts) or None, kind


def answer(call, asked, timeout):
    graph, query, formula, condition, _ = asked
    if call == "audit":
        return audit(graph, query, formula, condition, timeout=timeout)
    return counterexample(graph, query, condition, timeout=timeout)


def ask(call, seed, timeout=None):
    return answer(call, question(seed), timeout)


def fault_in(call, seed, result, models=12):
    """What brute force finds wrong with an answer. A proof is held against random models."""
    graph, query, formula, condition, _ = question(seed)
    graph, query, formula = Graph.parse(graph), Query.parse(query), parse_formula(formula)
    assumed = condition and parse_condition(condition)

    def met(world):
        for scope, cell in oracle.cells(query, world.domains):
            others = oracle.free(assumed or t.TRUE) - scope.keys()
            if all(world.holds(assumed or t.TRUE, scope | more) for more in world.settings(others)):
                yield scope, cell

    def fails(world):
        for scope, cell in met(world):
            extra = world.settings(oracle.free(formula) - scope.keys())
            values = {world.value(formula, scope | more) for more in extra} - {None}
            if values - {world.effect(**cell)} or (assumed and not values):
                return True
        return False

    def has_pair(world):
        data = {name: [at[name] for at, _ in world.cells] for name in world.domains}
        data["p"] = [str(Fraction(p)) for _, p in world.cells]
        cells = (Query.cell(**cell) for _, cell in met(world))
        cell = next(cells, None)
        found = cell and check(graph, cell, data, "p", world.domains, timeout=1).effects[0]
        return found and found.verdict == "not identifiable"

    if result.verdict == "unsound":
        world = oracle.World.of(result.model)
        return None if world.fits(graph) and fails(world) else "its model is no failure"
    if result.verdict == "found":
        world = oracle.checked_pair(result.certificate.to_dict(), graph)
        wanted = result.certificate.query.to_dict()
        return None if any(cell == wanted for _, cell in met(world)) else "the condition fails"
    rng, sizes = random.Random(seed), (2, 2, 3) if result.scope == "all domains" else (2,)
    for number in range(models if result.verdict != "unknown" else 0):
        world = oracle.World.of(random_model(rng, graph, (0.3, 0.6, 0.9)[number % 3], sizes))
        if result.vacuous and any(met(world)):
            return "a model meets the condition"
        if fails(world) if call == "audit" else has_pair(world):
            return "a random model refutes it"
    return None
