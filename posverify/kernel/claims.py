"""Claims that need no data: a pair of models, and the results of `identify` and `audit`."""

from . import Json, paired, reachable, require
from .formulas import Algebra, Evaluator, is_defined
from .language import Graph, Node, number, parse, probability, sign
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
    stated = [item for p in ("outcome", "given", "do") for item in pair["query"][p].items()]
    cell = first.at({name: v for name, v in stated if v in first.domains[name]})
    met = restrict(Evaluator(first).value(parse(condition := pair.get("condition", "true"))), cell)
    require(met == 1, f"the observations do not meet the condition {condition}")
    return models


def check_formula(graph: Graph, effect: Node, entry: Json) -> list[Node]:
    """That the formula is right on positive models. Returns what must hold of every support for it
    to be right elsewhere: implications between conditions, which are left to cvc5.
    """

    def somewhere(formula: Node, comparison: str) -> Node:
        return Node("exists", sign(formula, comparison), detail=sorted(formula.free - effect.free))

    algebra, formula, evidence = Algebra(graph), parse(entry["formula"]), entry["evidence"]
    needs, (_, given, do) = (
        algebra.safe(formula, effect, evidence.get("dominating", ())),
        effect.detail,
    )
    if given:  # It is possible if it is seen with the treatments that reach it, or by a formula.
        near = graph.with_parents(graph.ancestors(dict(given), dict(do)))
        seen = probability([*given, *(term for term in do if term[0] in near)])
        chances = list(map(parse, evidence["given"]))
        needs += [need for c in chances for need in algebra.safe(c, probability(given, do=do))]
        needs.append(Node("or", *(somewhere(chance, ">") for chance in [seen, *chances])))
    premises = [parse(entry[part]) for part in ("condition", "assumed") if entry.get(part)]
    if needs and entry["verdict"] == "sound" and not entry["assumed"]:
        premises.append(somewhere(formula, ">="))
    return [Node("implies", p, Node("and", somewhere(formula, ">="), *needs)) for p in premises]


def check_hedge(graph: Graph, effect: Node, hedge: Json) -> None:
    """A hedge (Shpitser and Pearl) under a district that the effect reads, as in section 7.3."""
    districts = graph.tied_districts(*(frozenset(dict(terms)) for terms in effect.detail))
    forest, subforest, read = {*hedge["forest"]}, {*hedge["subforest"]}, set().union(*districts)
    for nodes in (forest, subforest):
        rooted = reachable(hedge["roots"], lambda name: graph.parents[name] & nodes)  # noqa: B023
        require(graph.districts(nodes) == [rooted], "a set of the hedge is no rooted c-forest")
    require(subforest <= forest & read and forest - read, "the hedge does not bear on the effect")


def check_failure(graph: Graph, effect: Node, entry: Json) -> None:
    """A model that meets the condition, on which the formula is wrong or is nowhere defined."""
    data = Evaluator(model := Model(graph, entry["domains"], entry["model"]))
    values = {(name := n.rstrip("'"), len(n) - len(name)): v for n, v in entry["values"].items()}
    at = {data.variable(s): model.at({s[0]: v}).popitem()[1] for s, v in values.items()}
    parts = ({name: values.get((name, v), v) for name, v in terms} for terms in effect.detail)
    truth = model.effect(paired(("outcome", "given", "do"), parts))
    cell = {variable: at[variable] for variable in map(data.variable, effect.free)}
    met = restrict(data.value(parse(entry["assumed"] or "true")), cell)
    require(met == 1, "the model does not meet the condition")
    found = restrict(data.value(parse(entry["formula"])), cell)
    nowhere = entry["assumed"] and pointwise(lambda value, _: is_defined(value), found) == 0
    wrong = restrict(pointwise(lambda value, _: is_defined(value) and value != truth, found), at)
    require(nowhere or wrong == 1, "the formula does not fail on the model")
