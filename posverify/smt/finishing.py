"""From drafts to a witness: on the stated domains, over every variable, and checked."""

from collections.abc import Iterable, Iterator, Sequence

from posverify.deadline import Deadline
from posverify.language.evaluate import Evaluator
from posverify.language.query import Domains
from posverify.models.distribution import Distribution
from posverify.models.model import Model
from posverify.smt.answers import Witness
from posverify.smt.drafts import Draft, widened
from posverify.smt.extension import extended
from posverify.smt.problem import Problem
from posverify.smt.support import Scope


def first_witness(
    drafts: Iterable[Draft], scopes: Sequence[Scope], problem: Problem, deadline: Deadline
) -> Witness | None:
    """The first draft that meets the original condition, at one of these values of the symbols."""
    for draft in (wide for narrow in drafts for wide in _widenings(narrow, problem.stated)):
        deadline.check()
        model = None
        if isinstance(draft, Model):
            model = extended(draft, problem)
            assert problem.graph and model.misfit(problem.graph) is None
            model.deadline = deadline
            distribution = model.distribution()
            model.deadline = Deadline()
        else:
            distribution = _with_constants(draft, problem)
        idle = {s: distribution.domains[s.name][0] for s in sorted(problem.condition.free)}
        evaluator = Evaluator(distribution, deadline)
        for scope in scopes:
            if evaluator.holds(problem.condition, idle | scope):
                return Witness(distribution, idle | scope, model)
    return None


def _widenings(draft: Draft, stated: Domains) -> Iterator[Draft]:
    domains = {name: stated.get(name, values) for name, values in draft.domains.items()}
    if draft.domains == domains:
        yield draft
    else:
        yield from filter(None, (widened(draft, domains, share) for share in (False, True)))


def _with_constants(draft: Distribution, problem: Problem) -> Distribution:
    """Add the variables that the goal turned out not to need."""
    domains = {
        name: draft.domains.get(name) or problem.stated.get(name) or problem.domain(name, 2)
        for name in problem.shown
    }
    cells = {}
    for cell, p in draft.cells.items():
        at = dict(zip(draft.domains, cell, strict=True))
        cells[tuple([at.get(name, values[0]) for name, values in domains.items()])] = p
    return Distribution(domains, cells)
