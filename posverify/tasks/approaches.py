"""`approaches`: the conditions of the paper's four approaches, and how they relate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.derive.methods import APPROACHES, Solution, solve
from posverify.derive.plan import Hedge
from posverify.graphs.convert import as_graph
from posverify.language.query import Query, as_domains, as_query, complete_domains
from posverify.smt.answers import Answer, Witness
from posverify.smt.implication import Relation, relate
from posverify.tasks.result import Result, Status


@dataclass(frozen=True)
class Approaches(Result):
    view = "approaches"

    query: Query
    #: Those that were derived in time.
    solutions: Mapping[str, Solution]
    #: For each two approaches, how the first's condition relates to the second's in the graph.
    relations: Mapping[tuple[str, str], Relation]
    hedge: Hedge | None = None

    @property
    def agree(self) -> bool | None:
        """Whether all four conditions are equivalent. `None` if unknown, or if there are none."""
        found = self.relations.values()
        if any(isinstance(answer, Witness) for each in found for answer in each.answers):
            return False
        return True if {each.name for each in found} == {"equivalent"} else None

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
            "identifiable": bool(self.solutions) if self.solutions or self.hedge else None,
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
    """Derive a query's condition in the paper's four ways, and compare the four.

    Post-hoc analysis, Q-decomposition and IDENTIFY+ follow one formula, so their conditions should
    be equivalent (Prop. 7.1). A do-calculus derivation may earn a weaker one. Only the graph's
    distributions count.

    Args:
        graph: A `Graph`, its text, a built-in name or the `Path` of a file.
        query: An effect. By default, that of the marked exposure on the marked outcome.
        domains: The values, or the number of values, of some variables. Others may have any.
        timeout: Seconds for the whole call. What was finished by then is returned.

    Returns:
        `solutions` by approach, `relations` by pair of approaches, and `agree`; or a `hedge`.

    >>> result = approaches("napkin", "P(Y | do(X))")
    >>> print(result.agree, result.solutions["identify+"].condition)
    True exists R: adj(R; W) and P(X, R) > 0
    """
    deadline = Deadline(timeout)
    diagram, stated = as_graph(graph), as_domains(domains)
    asked = as_query(query, diagram)
    diagram.require(stated, "domains")
    complete_domains(asked.variables, stated, [asked.formula])
    found: dict[str, Solution] = {}
    related: dict[tuple[str, str], Relation] = {}
    reason = ""
    try:
        # The do-calculus takes longest, so it comes last.
        for name in sorted(APPROACHES, key="do-calculus".__eq__):
            if isinstance(solution := solve(diagram, asked, name, None, deadline), Hedge):
                return Approaches(asked, {}, {}, solution)
            assert isinstance(solution, Solution)
            found[name] = solution
            # Equivalence is transitive, so an approach stands for those that are equivalent to it.
            for other in list(found)[:-1]:
                twin = next((a for (a, b), r in related.items() if b == other and _same(r)), None)
                conditions = found[other].condition, solution.condition
                known = related[twin, name] if twin else None
                related[other, name] = known or relate(*conditions, diagram, stated, deadline)
    except OutOfTime as error:
        reason = str(error)
    related |= {(b, a): replace(r, answers=r.answers[::-1]) for (a, b), r in related.items()}
    late = Relation.unknown(reason)
    relations = {pair: related.get(pair, late) for pair in combinations(APPROACHES, 2)}
    return Approaches(asked, {name: found[name] for name in APPROACHES if name in found}, relations)


def _same(relation: Relation) -> bool:
    return relation.name == "equivalent" and relation.complete
