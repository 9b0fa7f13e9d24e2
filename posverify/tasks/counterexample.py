"""`counterexample`: two models that agree on the observations and disagree on the effect."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal

from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.derive.reduce import without_idle_treatments
from posverify.derive.sufficient import sufficient_conditions
from posverify.errors import TooLarge
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, Query, as_domains, as_query, complete_domains
from posverify.language.walk import substitute, variables_of
from posverify.models.pair import Pair
from posverify.tasks.result import Result, Status
from posverify.witness.under_condition import by_construction, from_model

#: How many supports to try before answering `unknown`.
MOST_SUPPORTS = 300
_MOST_CELLS = 4


@dataclass(frozen=True)
class Counterexample(Result):
    view = "counterexample"

    query: Query
    given: t.Condition
    verdict: Literal["found", "none", "unknown"]
    certificate: Pair | None = None
    #: For `none`: the sound condition that `given` was proved to imply, and at which sizes.
    implied: t.Condition | None = None
    scope: str | dict[str, int] | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        if self.certificate:
            self.certificate.lift_deadline()

    @property
    def status(self) -> Status:
        return {"found": Status.FAILS, "none": Status.HOLDS}.get(self.verdict, Status.UNKNOWN)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "certificate": self.certificate and self.certificate.to_dict(),
            "implied": self.implied and str(self.implied),
            "scope": self.scope,
            "reason": self.reason,
        }


def counterexample(
    graph: object,
    query: object = None,
    given: object = None,
    domains: object = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Counterexample:
    """Look for two models of the graph whose common distribution meets the condition `given`.

    A variable of the query with no value may take any. Variables that `domains` leaves out may have
    any size, and the verdict `none` is a proof for all of them.
    """
    causal = as_graph(graph)
    asked = as_query(query, causal)
    condition = t.TRUE if given is None else parse_condition(given, "given condition")
    stated = as_domains(domains)
    causal.require(variables_of(condition), "the given condition")
    causal.require(stated, "domains")
    small = complete_domains(causal.nodes, stated, [asked.formula, condition])
    deadline = Deadline(timeout)
    if not without_idle_treatments(causal, asked).do:
        return Counterexample(asked, condition, "none", implied=t.TRUE, scope="all domains")
    if not asked.given and all(len(small[name]) == 1 for name in asked.outcomes):
        sizes = dict.fromkeys(asked.outcomes, 1)
        return Counterexample(asked, condition, "none", implied=t.TRUE, scope=sizes)
    try:
        with suppress(TooLarge):
            for cell in islice(asked.cells(_backwards(small)), _MOST_CELLS):
                if pair := by_construction(causal, cell, condition, small, deadline):
                    return Counterexample(asked, condition, "found", pair)
        return _with_solver(causal, asked, condition, stated, deadline)
    except (OutOfTime, TooLarge) as error:
        return Counterexample(asked, condition, "unknown", reason=str(error))


def _backwards(domains: Domains) -> Domains:
    """So that the first cell tried is the familiar one, with each variable at 1."""
    return {name: values[::-1] for name, values in domains.items()}


def _with_solver(
    graph: Graph, query: Query, given: t.Condition, stated: Domains, deadline: Deadline
) -> Counterexample:
    from posverify.smt.search import Search, prove_impossible

    fixed = {t.Symbol(name): t.Fixed(name, value) for name, value in query.values.items()}
    premise = substitute(given, fixed)
    premise = t.for_all(sorted(premise.free.difference(query.terms)), premise)
    sound = list(dict.fromkeys(sufficient_conditions(graph, query)))
    # The idle comparison makes each witness give the query's variables domains and values.
    named = t.Comparison(t.Prob(query.terms), ">=")
    search = Search(t.And([premise, t.Not(t.any_of(sound)), named]), graph, stated, deadline)
    smallest = search.smallest_witnesses()
    first = list(islice(smallest, 1))
    # One condition at a time is easier to prove, and to read, than all of them together.
    for condition in [] if first else sound:
        if proof := prove_impossible(t.And([premise, t.Not(condition)]), graph, stated, deadline):
            return Counterexample(query, given, "none", implied=condition, scope=proof.scope)
    tried = 0
    for witness in islice(chain(first, smallest, search.witnesses()), MOST_SUPPORTS):
        assert witness.model
        tried += 1
        cell = query.at({s.name: value for s, value in witness.values.items() if not s.primes})
        if pair := from_model(graph, cell, given, witness.model, deadline):
            return Counterexample(query, given, "found", pair)
    if search.settled:
        scope = search.settled.scope
        return Counterexample(query, given, "none", implied=t.any_of(sound), scope=scope)
    reason = (
        f"no pair was found on {tried} supports that meet the condition and break every sound one"
        if tried
        else "the solver found neither a proof that the condition is enough, nor a support to try"
    )
    return Counterexample(query, given, "unknown", reason=reason)
