"""`counterexample`: two models that agree on the observations and disagree on the effect."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.decide.on_condition import PairSearch, PairVerdict, premise_of
from posverify.derive.reduce import without_idle_treatments
from posverify.errors import TooLarge
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import require_suitable, suitable_domains
from posverify.language.parser import parse_condition
from posverify.language.query import Domains, Query, as_domains, as_query
from posverify.language.split import split
from posverify.language.walk import variables_of
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.smt.answers import ALL_DOMAINS, scope_of
from posverify.smt.implication import why_vacuous
from posverify.tasks.result import Result, Status
from posverify.witness.under_condition import by_construction

_MOST_CELLS = 4


@dataclass(frozen=True)
class Counterexample(PairVerdict, Result):
    view = "counterexample"

    query: Query
    given: t.Condition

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
            "vacuous": self.vacuous,
        }


def counterexample(
    graph: object,
    query: object = None,
    given: object = None,
    domains: object = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Counterexample:
    """Find two models that agree on the observations and disagree on an effect, or prove none do.

    Such a pair shows that the condition `given` is too weak for identification, by any formula.

    Args:
        graph: A `Graph`, its text, a built-in name or the `Path` of a file.
        query: The effect, or a counterfactual query as for `identify`. A variable
            with no value may take any.
        given: A condition that the models' common distribution must meet.
        domains: The values, or the number of values, of some variables. Others may have any, and
            the verdict `none` is a proof for all of them.
        timeout: Seconds, after which the verdict is `unknown`.

    Returns:
        The `verdict`: `found` with the pair as `certificate`, `none`, or `unknown`.

    >>> trial = "Z -> X -> Y; X <-> Y"
    >>> counterexample(trial, "P(Y | do(X))", "adj(X; Z)").verdict
    'found'
    >>> counterexample(trial, "P(Y | do(X))", "exists Z: P(X | Z) = 1").verdict
    'none'
    """
    deadline, causal = Deadline(timeout), as_graph(graph)
    asked = as_query(query, causal, counterfactual=True)
    condition = t.TRUE if given is None else parse_condition(given, "given condition")
    stated = as_domains(domains)
    causal.require(variables_of(condition), "the given condition")
    causal.require(stated, "domains")
    require_suitable(asked, [condition], stated)
    small = suitable_domains(causal.nodes, asked, [condition], stated)
    try:
        found = _decide(causal, asked, condition, stated, small, deadline)
    except (OutOfTime, TooLarge) as error:
        found = PairVerdict(verdict="unknown", reason=str(error))
    return Counterexample(asked, condition, **vars(found))


def pair_by_check(graph: Graph, cell: Query, model: Model, deadline: Deadline) -> Pair | None:
    """The pair that `check` finds on the model's exact distribution."""
    from posverify.tasks.check import check

    model.deadline = deadline
    with suppress(TooLarge):
        found = check(graph, cell, model.distribution(), timeout=deadline.remaining)
        deadline.check()
        return found.effects[0].certificate
    return None


def _decide(
    graph: Graph,
    query: Query,
    given: t.Condition,
    stated: Domains,
    small: Domains,
    deadline: Deadline,
) -> PairVerdict:
    ordinary = type(query) is Query
    acts = bool(
        without_idle_treatments(graph, query).do if ordinary else split(graph, query).assigned
    )
    varies = bool(query.given) or any(len(small[name]) > 1 for name in query.outcomes)
    # Backwards, so that the first cell tried is the familiar one, with each variable at 1.
    cells = query.cells({name: values[::-1] for name, values in small.items()})
    with suppress(TooLarge):
        for cell in islice(cells, _MOST_CELLS if acts and varies and ordinary else 0):
            if pair := by_construction(graph, cell, given, small, deadline):
                return PairVerdict(verdict="found", certificate=pair)
    if why := why_vacuous(premise_of(given, query), graph, stated, deadline):
        return PairVerdict(
            verdict="none", implied=t.FALSE, scope=scope_of(stated), reason=why, vacuous=True
        )
    if acts and varies:
        return PairSearch(graph, query, given, stated, deadline, pair_by_check).decide()
    scope = dict.fromkeys(query.outcomes, 1) if acts else ALL_DOMAINS
    return PairVerdict(verdict="none", implied=t.TRUE, scope=scope)
