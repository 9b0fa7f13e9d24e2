"""From candidates to a witness: on the stated domains, over every variable, and checked."""

from collections.abc import Iterable, Iterator, Sequence

from posverify.deadline import Deadline
from posverify.language.evaluate import Evaluator
from posverify.language.query import Domains
from posverify.models.distribution import Distribution
from posverify.models.model import Model
from posverify.smt.answers import Witness
from posverify.smt.decoding import Candidate, widened
from posverify.smt.extension import extended
from posverify.smt.problem import Problem
from posverify.smt.support import Scope


def first_witness(
    candidates: Iterable[Candidate], scopes: Sequence[Scope], problem: Problem, deadline: Deadline
) -> Witness | None:
    """The first candidate that meets the original condition, in one of these scopes."""
    for candidate in (wide for narrow in candidates for wide in _widenings(narrow, problem.stated)):
        deadline.check()
        model = None
        if isinstance(candidate, Model):
            model = extended(candidate, problem)
            assert problem.graph and model.misfit(problem.graph) is None
            model.deadline = deadline
            distribution = model.distribution()
            model.deadline = Deadline()
        else:
            distribution = _with_constants(candidate, problem)
        idle = {s: distribution.domains[s.name][0] for s in sorted(problem.condition.free)}
        evaluator = Evaluator(distribution, deadline)
        for scope in scopes:
            if evaluator.holds(problem.condition, idle | scope):
                return Witness(distribution, idle | scope, model)
    return None


def _widenings(candidate: Candidate, stated: Domains) -> Iterator[Candidate]:
    domains = {name: stated.get(name, values) for name, values in candidate.domains.items()}
    if candidate.domains == domains:
        yield candidate
    else:
        yield from filter(None, (widened(candidate, domains, share) for share in (False, True)))


def _with_constants(candidate: Distribution, problem: Problem) -> Distribution:
    """Add the variables that the goal turned out not to need."""
    domains = {
        name: candidate.domains.get(name) or problem.stated.get(name) or problem.domain(name, 2)
        for name in problem.shown
    }
    cells = {}
    for cell, p in candidate.cells.items():
        at = dict(zip(candidate.domains, cell, strict=True))
        cells[tuple([at.get(name, values[0]) for name, values in domains.items()])] = p
    return Distribution(domains, cells)
