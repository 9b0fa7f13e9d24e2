"""`compare`: does each of two conditions imply the other?"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.derive.methods import identified
from posverify.errors import InputError, listing, require_choice
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import closure, require_suitable, tests_in
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, Query, as_domains, as_query
from posverify.language.signs import both
from posverify.language.walk import variables_of
from posverify.smt.answers import Encoding, Impossible, RelationName, Scope, Witness, scope_text
from posverify.smt.implication import Relation, relate, remarks, unmet_premise
from posverify.smt.problem import without
from posverify.smt.search import Search
from posverify.tasks.result import Result, Status

if TYPE_CHECKING:
    from posverify.claims.certificate import Certificate

_QUERY = re.compile(r"\s*P\s*\(.*\bdo\s*\(.*\)\s*", re.S)
_UNDERIVED = "the conditions were not derived in time, so none is shown"
ENCODINGS: tuple[Encoding, ...] = get_args(Encoding)


@dataclass(frozen=True)
class CompareResult(Result):
    view = "compare"

    first: t.Condition
    second: t.Condition
    graph: Graph | None
    domains: Domains
    found: Relation
    #: Remarks on a condition that is always true or never true.
    notes: tuple[str, ...]
    #: Words for a condition that no model meets, and that therefore implies anything.
    vacuous: str | None = None
    #: The query whose condition each is, if it was given as a query.
    queries: tuple[Query | None, Query | None] = (None, None)

    @property
    def relation(self) -> RelationName:
        return self.found.name

    @property
    def scope(self) -> Scope | None:
        return self.found.scope

    @property
    def reason(self) -> str | None:
        """Why the relation is unknown, if it is."""
        return self.found.reason

    @property
    def first_only(self) -> Witness | None:
        return answer if isinstance(answer := self.found.first_only, Witness) else None

    @property
    def second_only(self) -> Witness | None:
        return answer if isinstance(answer := self.found.second_only, Witness) else None

    @property
    def status(self) -> Status:
        if self.relation == "unknown":
            return Status.UNKNOWN
        return Status.HOLDS if self.relation == "equivalent" else Status.FAILS

    def to_dict(self) -> dict[str, Any]:
        return {
            "relation": self.relation,
            "scope": self.scope,
            "first_only": self.first_only and self.first_only.to_dict(),
            "second_only": self.second_only and self.second_only.to_dict(),
            "first": str(self.first),
            "second": str(self.second),
            "queries": [query and str(query) for query in self.queries],
            "notes": list(self.notes),
            "vacuous": bool(self.vacuous),
            "reason": self.reason,
        }

    def certificate(self, name: str = "comparison", about: str = "") -> Certificate:
        """The witnesses and proofs, for `replay`. Its `write(path)` stores them."""
        from posverify.claims.certificate import Certificate
        from posverify.claims.comparison import ComparisonClaim

        if self.relation == "unknown":
            raise InputError(f"the relation is unknown, so it has no certificate: {self.reason}")
        sides = _claimed(self.first, self.second, self.queries)
        claim = ComparisonClaim(*sides, self.graph, self.domains)
        return Certificate(name, about, claim, claim.finding(self.found.answers, self.scope))


def compare(
    first: str | t.Condition | Query,
    second: str | t.Condition | Query,
    graph: Graph | str | Path | None = None,
    domains: Mapping[str, object] | None = None,
    *,
    encoding: str | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> CompareResult:
    """Prove or refute that each condition implies the other, at every value of the free variables.

    A positivity condition is a statement about which probabilities are zero, and may also set
    thresholds. Each direction gets a solver's proof, or a small distribution that refutes it. With
    a graph and stated sizes, inequalities that the graph implies are proved too.

    Args:
        first, second: Conditions on the observed distribution, as text or parsed. With a graph,
            either may be a query, which stands for the condition that `identify` gives it.
        graph: Count only the distributions that a model of this graph gives.
        domains: Values or a size for some variables. The others may have any number of values.
        encoding: "first-order", "support" or "probability". By default each is used where it is
            best.
        timeout: Seconds, after which the relation is "unknown".

    Returns:
        The `relation`, its `scope`, and the witnesses `first_only` and `second_only`.

    >>> compare("forall Z: P(X, Z) > 0", "adj(X; Z)").relation
    'stronger'
    >>> compare("P(Y | do(X := 1 if Z == 0 else X))", "P(Y | do(X=1))", "backdoor").relation
    'weaker'
    >>> pearl = "P(X=0, Y=0 | Z=0) + P(X=0, Y=1 | Z=1) <= 1"
    >>> instrument, binary = "Z -> X -> Y; X <-> Y", {"Z": 2, "X": 2, "Y": 2}
    >>> compare("forall Z: P(Z) > 0", pearl, instrument, binary).relation
    'equivalent'
    """
    deadline = Deadline(timeout)
    diagram, stated = None if graph is None else as_graph(graph), as_domains(domains)
    try:
        one, first_query = _side(first, "first", diagram, stated, deadline)
        other, second_query = _side(second, "second", diagram, stated, deadline)
    except OutOfTime as error:
        late = Relation.unknown(str(error))
        return CompareResult(t.TRUE, t.TRUE, diagram, stated, late, (_UNDERIVED,))
    shown, queries = (one, other), (first_query, second_query)
    one, other = _claimed(one, other, queries)
    if encoding is not None:
        require_choice(encoding, "the encoding", (*ENCODINGS, "auto"))
    chosen = next((name for name in ENCODINGS if name == encoding), None)
    proved: list[Impossible | None] = [None, None]
    if diagram and stated and not chosen:
        from posverify.bounds.inequalities import ruled_out

        goals = without(one, other), without(other, one)
        proved = [ruled_out(goal, diagram, stated, deadline) for goal in goals]
    found = relate(one, other, diagram, stated, deadline, chosen, proved)
    notes = tuple(_notes(one, other, found, diagram, stated, remarks(deadline)))
    if found.name == "unknown" and diagram and diagram.bidirected:
        unsized = [name for name in variables_of(one, other) if name not in stated]
        hint = f"inequalities are proved at stated sizes: give domains for {listing(unsized)}"
        notes += (hint,) * bool(unsized)
    vacuous = unmet_premise(one, other, found.answers, diagram, stated, deadline) if notes else None
    return CompareResult(*shown, diagram, stated, found, notes, vacuous, queries)


def _side(
    source: object, which: str, graph: Graph | None, domains: Domains, deadline: Deadline
) -> tuple[t.Condition, Query | None]:
    """A condition, and the query from which it was derived, if any."""
    if not (isinstance(source, Query) or (isinstance(source, str) and _QUERY.fullmatch(source))):
        condition = parse_condition(source, f"{which} condition")
        if graph is not None:
            graph.require(variables_of(condition), f"the {which} condition")
        return condition, None
    if graph is None:
        raise InputError(f"{source} is a query, and its condition depends on the graph: give one")
    query = as_query(source, graph, counterfactual=True)
    require_suitable(query, (), domains)
    return identified(graph, query, deadline=deadline).condition, query


def _claimed(
    first: t.Condition, second: t.Condition, queries: Iterable[Query | None]
) -> tuple[t.Condition, t.Condition]:
    """Where a condition tests values, only the domains that suit the queries count."""
    closed = [closure(query) for query in queries if query and tests_in(first, second)]
    return both([*closed, first]), both([*closed, second])


def _notes(
    first: t.Condition,
    second: t.Condition,
    found: Relation,
    graph: Graph | None,
    domains: Domains,
    deadline: Deadline,
) -> Iterator[str]:
    # A witness has already shown one condition true and the other false.
    cases = [
        ("the first condition is", first, found.first_only, found.second_only),
        ("the second condition is", second, found.second_only, found.first_only),
    ]
    if found.name == "equivalent" and found.complete:
        simpler = min(first, second, key=lambda condition: len(list(t.postorder(condition))))
        cases = [("both conditions are", simpler, found.first_only, found.second_only)]
    for subject, condition, true_on, false_on in cases:
        for word, goal, shown in (
            ("never", condition, true_on),
            ("always", t.Not(condition), false_on),
        ):
            answer = (
                shown
                if isinstance(shown, Witness)
                else Search(goal, graph, domains, deadline).answer()
            )
            if isinstance(answer, Impossible):
                where = " in this graph" if graph else ""
                sizes = f" ({scope_text(answer.scope)})" if isinstance(answer.scope, dict) else ""
                yield f"{subject} {word} true{where}{sizes}"
                break
