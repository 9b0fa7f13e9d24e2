"""From candidates to a witness: on the stated domains, over every variable, and checked."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product, repeat
from math import prod
from typing import Any

from posverify import limits
from posverify.deadline import Deadline
from posverify.language.evaluate import Evaluator
from posverify.language.query import Domains
from posverify.models.distribution import Distribution
from posverify.models.mechanism import Mechanism, Row, Setting
from posverify.models.model import Model
from posverify.smt.answers import Witness
from posverify.smt.decoding import Candidate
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
    """The candidate on the stated domains.

    At first the new values never occur. Then they split the mass of the rarest old value. A
    condition on the support cannot tell such twins apart, unless it compares two values.
    """
    old = candidate.domains
    domains = {name: stated.get(name, values) for name, values in old.items()}
    if old == domains:
        yield candidate
        return
    heirs = {name: {value: [value] for value in values} for name, values in old.items()}
    yield _widened(candidate, domains, heirs)
    cells = candidate.marginal(tuple(old))
    for place, name in enumerate(old):
        uses = Counter(cell[place] for cell in cells)
        if uses[rarest := min(reversed(old[name]), key=uses.__getitem__)]:
            heirs[name][rarest] += [value for value in domains[name] if value not in old[name]]
    sizes = (prod(len(heirs[n][v]) for n, v in zip(old, cell, strict=True)) for cell in cells)
    if sum(sizes) <= limits.WITNESS_CELLS:
        yield _widened(candidate, domains, heirs)


def _widened(
    candidate: Candidate, domains: Domains, heirs: dict[str, dict[str, list[str]]]
) -> Candidate:
    def twins(names: Iterable[str], setting: Setting) -> list[Any]:
        pairs = zip(names, setting, strict=True)
        return list(product(*[heirs[n][str(v)] if n in heirs else [v] for n, v in pairs]))

    def spread(groups: Iterable[Sequence[Any]], masses: Iterable[Fraction]) -> dict[Any, Fraction]:
        shares = ((group, p / len(group)) for group, p in zip(groups, masses, strict=True))
        return {heir: share for group, share in shares for heir in group}

    def wide(name: str, row: Row) -> Row:
        return tuple(map(spread(heirs[name].values(), row).get, domains[name], repeat(Fraction(0))))

    if isinstance(candidate, Distribution):
        cells = candidate.cells
        return Distribution(domains, spread((twins(domains, c) for c in cells), cells.values()))
    mechanisms = {}
    for name, old in candidate.mechanisms.items():
        rows: dict[Setting, Row] = {}
        for setting, row in old.rows.items():
            rows |= dict.fromkeys(twins(old.inputs, setting), wide(name, row))
        mechanisms[name] = Mechanism(old.inputs, rows, old.otherwise and wide(name, old.otherwise))
    return Model(domains, candidate.latents, mechanisms)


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
