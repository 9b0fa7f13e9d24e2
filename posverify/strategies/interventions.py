"""From an ordinary effect to a query of another kind, such as the effect of a rule."""

from fractions import Fraction
from typing import Any

from posverify.graphs.graph import Graph
from posverify.language.counterfactual import query_of
from posverify.language.expressions import Expression
from posverify.language.query import Domains, Query
from posverify.language.regimes import Draw, Range, Rule, Under
from posverify.language.split import split
from posverify.language.terms import Fixed, Symbol
from posverify.strategies.choices import Choices

KINDS = ("effect", "treated", "rule", "random", "natural", "range")
_CHANCES = (Fraction(1, 2), Fraction(1, 3), Fraction(3, 4))


def of_kind(choose: Choices, graph: Graph, query: Query, kind: str, stated: Domains) -> Query:
    """The query with one treatment changed, or as it is if the graph has no room for that kind."""

    def values(name: str) -> list[str]:
        return (choose.take(stated.get(name, ("0", "1")), 2) * 2)[:2]

    name = choose.one_of(query.treatments)
    one, other = values(name)
    later = graph.descendants([name])
    unused = [node for node in graph.order if node not in query.variables]
    do: dict[str, Any] = {term.name: term for term in query.do}
    given: list[Any] = list(query.given)
    if kind == "treated":
        do[name] = Fixed(name, one)
        given.append(Fixed(name, other))
    elif kind == "rule":
        read = choose.one_of([name, *(node for node in graph.order if node not in later)])
        otherwise = Symbol(name) if choose.chance(1, 2) else Fixed(name, other)
        terms = Fixed(name, one), Symbol(read), Fixed(read, values(read)[0]), otherwise
        do[name] = Rule(name, Expression.of("_0 if _1 == _2 else _3", terms))
    elif kind == "random" and one != other:
        chance = choose.one_of(_CHANCES)
        do[name] = Draw(name, ((one, chance), (other, 1 - chance)))
    elif kind == "natural" and (mediators := [node for node in unused if node in later]):
        mediator = choose.one_of(mediators)
        do |= {name: Fixed(name, one), mediator: Under(mediator, (Fixed(name, other),))}
    elif kind == "range" and unused:
        read = choose.one_of(unused)
        test = Expression.of("_0 != _1", [Symbol(read), Fixed(read, values(read)[0])])
        given.append(Range(read, test))
    changed = query_of(query.outcome, list(do.values()), given)
    # A mechanism with chance of its own does not say what its variable does in two worlds at once.
    in_two_worlds = type(changed) is not Query and split(graph, changed).twins
    return query if in_two_worlds else changed
