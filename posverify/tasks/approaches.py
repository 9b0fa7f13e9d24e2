"""`approaches`: the conditions of the paper's four approaches, and how they relate."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.derive.methods import APPROACHES, Solution, solve
from posverify.derive.plan import Hedge
from posverify.graphs.convert import as_graph
from posverify.language.query import Query, as_domains, as_query, complete_domains
from posverify.language.terms import Condition
from posverify.language.walk import run
from posverify.smt.answers import Answer, RelationName, Witness
from posverify.smt.implication import Relation, relate
from posverify.smt.simplifier import Simplifier
from posverify.tasks.result import Result, Status

_OPPOSITES: dict[RelationName, RelationName] = {"stronger": "weaker", "weaker": "stronger"}


@dataclass(frozen=True)
class Approaches(Result):
    view = "approaches"

    query: Query
    solutions: Mapping[str, Solution]
    #: For each two approaches, how the first's condition relates to the second's in the graph.
    relations: Mapping[tuple[str, str], Relation]
    hedge: Hedge | None = None

    @property
    def agree(self) -> bool | None:
        """Whether all four conditions are equivalent. `None` if unknown, or if there are none."""
        names = {relation.name for relation in self.relations.values()}
        answers = (a for r in self.relations.values() for a in (r.first_only, r.second_only))
        if any(isinstance(answer, Witness) for answer in answers):
            return False
        return True if names == {"equivalent"} else None

    @property
    def status(self) -> Status:
        if self.hedge or self.agree is False:
            return Status.FAILS
        return Status.HOLDS if self.agree else Status.UNKNOWN

    def to_dict(self) -> dict[str, Any]:
        def shown(answer: Answer) -> dict[str, Any] | None:
            return answer.to_dict() if isinstance(answer, Witness) else None

        return {
            "query": str(self.query),
            "identifiable": self.hedge is None,
            "hedge": self.hedge and self.hedge.to_dict(),
            "agree": self.agree,
            "approaches": {
                name: {"formula": str(found.formula), "condition": str(found.condition)}
                for name, found in self.solutions.items()
            },
            "relations": [
                {
                    "first": first,
                    "second": second,
                    "relation": found.name,
                    "scope": found.scope,
                    "reason": found.reason,
                    "first_only": shown(found.first_only),
                    "second_only": shown(found.second_only),
                }
                for (first, second), found in self.relations.items()
            ],
        }


def approaches(
    graph: object,
    query: object = None,
    domains: Mapping[str, object] | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Approaches:
    """Derive the query's condition in four ways, and compare them on the graph's distributions."""
    deadline = Deadline(timeout)
    diagram, stated = as_graph(graph), as_domains(domains)
    asked = as_query(query, diagram)
    diagram.require(stated, "domains")
    complete_domains(asked.variables, stated, [asked.formula])
    solutions = {}
    for name in APPROACHES:
        found = solve(diagram, asked, name)
        if isinstance(found, Hedge):
            return Approaches(asked, {}, {}, found)
        solutions[name] = found
    # Conditions that simplify to the same parts in some order need no solver.
    simplifier, firsts = Simplifier((), deadline), dict[object, Condition]()
    conditions = (found.condition for found in solutions.values())
    alike = [firsts.setdefault(run(simplifier.read(each, False)), each) for each in conditions]
    pairs = dict(zip(combinations(APPROACHES, 2), combinations(alike, 2), strict=True))
    related: dict[tuple[Condition, Condition], Relation] = {}
    for first, second in sorted(pairs.values(), key=lambda pair: pair[0] is not pair[1]):
        if (second, first) in related:
            related[first, second] = _reversed(related[second, first])
        elif (first, second) not in related:
            related[first, second] = relate(first, second, diagram, stated, deadline)
    return Approaches(asked, solutions, {names: related[pair] for names, pair in pairs.items()})


def _reversed(found: Relation) -> Relation:
    name = _OPPOSITES.get(found.name, found.name)
    return Relation(name, found.scope, found.second_only, found.first_only)
