"""Seeded counterfactual questions for `audit` and `counterexample`, held to the tests' oracle."""

import random
from itertools import product

from posverify import Graph, Query, check, evaluate, holds, identify, replay
from posverify.derive.methods import at_values
from posverify.language import terms as t
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.walk import substitute
from tests.queries.worlds import KINDS, case
from tests.reasoning import answer, mutated, nearby, statement

#: Changes to a formula's text. Some are harmless, or are so if few values pass a test.
SLIPS = [
    (" < ", " <= "),
    (" >= 1", " > 0"),
    (" >= 1", " == 1"),
    (" != 0", " == 1"),
    ("[Z >= ", "[not Z < "),
    ("X=0", "X=1"),
    ("0.7", "[7/10]"),
]


def _case(seed):
    return case(KINDS[seed % len(KINDS)], seed)


def question(seed):
    """A graph, a query, a formula, a condition and the kind of the query."""
    rng, (world, asked) = random.Random(seed), _case(seed)
    graph, query = Graph.parse(world.graph), Query.parse(asked.text)
    drawn = nearby(rng, graph) if rng.random() < 0.25 else graph
    while not _fits(drawn, world.names) or not (found := identify(drawn, query)).identifiable:
        drawn = Graph(graph.directed, (), graph.nodes) if rng.random() < 0.2 else drawn
        drawn = nearby(rng, drawn) if _fits(drawn, world.names) else graph
    formula = mutated(rng, found.formula, graph) if rng.random() < 0.3 else found.formula
    if rng.random() < 0.2:
        formula = str(formula).replace(*rng.choice(SLIPS), 1)
    kind = rng.choice(["positivity", "positivity", "zeros", "determinism"])
    # A rule's treatment has no value of its own for the statement to take.
    level = {t.Symbol(name): t.Fixed(name, "1") for name in query.treatments}
    said = at_values(parse_condition(statement(rng, graph, query, kind)), query)
    parts = [f"({substitute(said, level)})"] * (rng.random() < 0.7)
    parts += [f"({found.condition})"] * (rng.random() < 0.5)
    return (
        world.graph,
        asked.text,
        str(formula),
        " and ".join(parts) or None,
        KINDS[seed % len(KINDS)],
    )


def _fits(graph, names):
    return all(names.index(a) < names.index(b) for a, b in graph.directed)


def ask(call, seed, timeout=None):
    return answer(call, question(seed), timeout)


def fault_in(call, seed, result, models=12):
    """What the oracle finds wrong with an answer. A proof is held against random models."""
    (world, asked), (graph, text, formula, condition, _) = _case(seed), question(seed)
    query = Query.parse(text)
    formula, assumed = parse_formula(formula), parse_condition(condition or "true")
    formula, assumed = at_values(formula, query), at_values(assumed, query)
    assumed = t.for_all(sorted(assumed.free), assumed)

    def fails(world, data):
        extra = sorted(formula.free)
        settings = product(*(data.domains[symbol.name] for symbol in extra))
        values = {evaluate(formula, data, dict(zip(extra, at, strict=True))) for at in settings}
        return bool(values - {None, asked.truth(world)} or (condition and values == {None}))

    if result.verdict == "unsound":
        data = result.model.distribution()
        real = holds(assumed, data) and fails(world.become(result.model), data)
        return None if real and not result.model.misfit(Graph.parse(graph)) else "no failure"
    if result.verdict == "found":
        pair = result.certificate
        effects = tuple(asked.truth(world.become(model)) for model in pair.models)
        real = effects == pair.effects and holds(assumed, pair.models[0].distribution())
        real = real and pair.graph == Graph.parse(graph) and replay(pair.to_dict()).valid
        return None if real else "its pair shows nothing"
    rng = random.Random(seed)
    for number in range(models if result.verdict != "unknown" else 0):
        if result.scope != "all domains":
            world.sizes |= result.scope
        world.draw(rng, (0.25, 0.5, 0.8)[number % 3])
        if not holds(assumed, data := world.distribution()):
            continue
        if result.vacuous:
            return "a model meets the condition"
        if fails(world, data) if call == "audit" else _has_pair(graph, text, data):
            return "a random model refutes it"
    return None


def _has_pair(graph, query, data):
    return check(graph, query, data, timeout=2).effects[0].verdict == "not identifiable"
