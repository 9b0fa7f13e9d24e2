"""Claims that need no data: a pair of models, and the results of `identify` and `audit`."""

from . import Json, reachable, require
from .algebra import Algebra
from .formulas import Evaluator, is_defined
from .language import Graph, Names, Node, number, parse, probability, sign
from .models import Model
from .trees import pointwise, restrict


def check_pair(graph: Graph, domains: Json, pair: Json) -> list[Model]:
    """Two models with the same observations and different effects: `posverify-pair/1`."""
    first, second = models = [Model(graph, domains, data) for data in pair["models"]]
    effects = [model.effect(pair["query"]) for model in models]
    for n, effect, text in zip((1, 2), effects, pair["effects"], strict=True):
        require(effect == (text and number(text)), f"the effect in model {n} is not {text}")
    require(effects[0] != effects[1], "the two models agree on the effect")
    require(first.agrees_with(second), "the two models disagree on the observations")
    cell = first.at({name: v for part in pair["query"].values() for name, v in part.items()})
    holds = restrict(Evaluator(first)(parse(condition := pair.get("condition", "true"))), cell)
    require(holds == 1, f"the observations do not meet the condition {condition}")
    return models


def check_formula(graph: Graph, effect: Node, entry: Json) -> list[Node]:
    """That the formula is right on positive models. Returns what must hold of every support for it
    to be right elsewhere: implications between conditions, which are left to cvc5.
    """
    algebra, formula, evidence = Algebra(graph), parse(entry["formula"]), entry.get("evidence", {})
    needs = algebra.safe(formula, effect, evidence.get("dominating", ()))

    def somewhere(formula: Node, comparison: str) -> Node:
        return Node("exists", sign(formula, comparison), detail=sorted(formula.free - effect.free))

    if given := effect.detail[1]:
        # The conditioning event is possible if it is seen with the treatments that can reach it.
        do = effect.detail[2]
        near = graph.with_parents(graph.ancestors(dict(given), dict(do)))
        ways = [probability([*given, *(term for term in do if term[0] in near)])]
        for chance in map(parse, evidence.get("given", ())):
            risky = algebra.safe(chance, probability(given, do=do))
            require(not risky, "the chance of the conditioning event has an unbounded factor")
            ways.append(chance)
        needs.append(Node("or", *(somewhere(way, ">") for way in ways)))
    defined = somewhere(formula, ">=")
    conditions = [parse(entry[part]) for part in ("condition", "assumed") if entry.get(part)]
    claims = [Node("implies", condition, Node("and", defined, *needs)) for condition in conditions]
    if needs and entry["verdict"] == "sound" and not entry.get("assumed"):
        claims.append(Node("implies", defined, Node("and", *needs)))
    return claims


def check_hedge(graph: Graph, effect: Node, hedge: Json) -> None:
    """A hedge (Shpitser and Pearl) under a district that the effect reads, as in section 7.3."""
    outcome, given, do = (frozenset(dict(terms)) for terms in effect.detail)
    read = frozenset().union(*graph.tied_districts(outcome, given, do))
    forest, subforest, roots = (frozenset(hedge[p]) for p in ("forest", "subforest", "roots"))

    def is_forest(nodes: Names) -> bool:
        rooted = reachable(roots, lambda name: graph.parents[name] & nodes) == nodes
        return rooted and graph.districts(nodes) == [nodes]

    require(is_forest(forest) and is_forest(subforest), "a set of the hedge is no c-forest")
    require(subforest <= forest & read and forest - read, "the hedge does not bear on the effect")


def check_failure(graph: Graph, effect: Node, entry: Json) -> None:
    """A model that meets the condition, on which the formula is wrong or is nowhere defined."""
    model, formula = Model(graph, entry["domains"], entry["model"]), parse(entry["formula"])
    evaluate = Evaluator(model)
    values: Json = {
        (n.rstrip("'"), len(n) - len(n.rstrip("'"))): v for n, v in entry["values"].items()
    }
    parts = ({n: v if isinstance(v, str) else values[n, v] for n, v in t} for t in effect.detail)
    truth = model.effect(dict(zip(("outcome", "given", "do"), parts, strict=True)))
    cell = {evaluate.variable(symbol): values[symbol] for symbol in effect.free}
    met = restrict(evaluate(parse(entry["assumed"] or "true")), cell) == 1
    require(met, "the model does not meet the condition")
    found = restrict(evaluate(formula), cell)
    if not (entry["assumed"] and pointwise(lambda value, _: is_defined(value), found) == 0):
        at = {symbol: values[symbol] for symbol in formula.free}
        require(all(v in model.values[n] for (n, _), v in at.items()), "a value is strange")
        found = restrict(found, {evaluate.variable(symbol): v for symbol, v in at.items()})
        require(is_defined(found) and found != truth, "the formula does not fail on the model")
