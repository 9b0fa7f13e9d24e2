"""The stage of `check` that takes a table for what it mostly is: a sample."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, get_args

import numpy as np

from posverify import limits
from posverify.data.source import Source
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect
from posverify.decide.routes import ClosedForm
from posverify.decide.verdicts import Progress
from posverify.decide.violations import Setting
from posverify.errors import InputError, require_choice, whole_number
from posverify.estimate.learners import Learner
from posverify.estimate.quantities import cell_sides, stratifier
from posverify.language.query import Domains
from posverify.language.walk import variables_of
from posverify.models.sample import Sample, Weighting
from posverify.tasks.check_missing import Completed
from posverify.tasks.check_result import Check

#: If the verdicts took all the time allowed, this stage still gets so many seconds.
_GRACE = 0.4
_FEWEST_RESAMPLES = 100
_ANSWERS = ("effects", "contrasts", "means", "mean_contrasts")
_NOT_RESAMPLED = (
    "The intervals are not the bootstrap's, which resamples a table of plain counts: it does not "
    "serve survey weights, clusters, a fitted model, or an outcome with many values."
)
_AMBIGUOUS = (
    "There are no intervals, since the weights may be counts of people, survey weights or exact "
    "probabilities. Say which with --weighting counts, survey or exact."
)


@dataclass(frozen=True)
class Options:
    weighting: Weighting | None
    learner: Learner | None
    bootstrap: int
    seed: int

    @classmethod
    def of(cls, weighting: object, learner: object, bootstrap: object, seed: object) -> Options:
        if weighting is not None:
            require_choice(weighting, "weighting", get_args(Weighting))
        numbers = whole_number(bootstrap, "bootstrap", 0), whole_number(seed, "seed", 0)
        if numbers[0] and not _FEWEST_RESAMPLES <= numbers[0] <= limits.RESAMPLES:
            raise InputError(
                f"bootstrap must be from {_FEWEST_RESAMPLES} to {limits.RESAMPLES:,} resamples"
            )
        return cls(weighting, Learner.of(learner, numbers[1]), *numbers)  # type: ignore[arg-type]


def on_sample(
    result: Check,
    options: Options,
    impossible: Sequence[Setting],
    deadline: Deadline,
    progress: Progress,
) -> Check:
    """Add the findings on positivity, the modelled answers and the intervals."""
    source, table = result.source, result.table
    assert isinstance(source, Completed) and table
    # On this path the table lacks the formula's continuous columns.
    modelling = any(
        e.verdict == "needs a model"
        and e.formula
        and not {*variables_of(e.formula)} <= {*table.domains}
        for e in result.leading
    )
    weighting = options.weighting or source.weighting
    if options.bootstrap and weighting == "exact":
        raise InputError("a bootstrap resamples people, so the weights must be counts")
    if weighting == "exact" and modelling:
        if options.weighting:
            raise InputError("an exact distribution has no continuous columns; cut them with --bin")
        weighting = None
    if weighting == "exact":
        return result
    if weighting is None:
        result = replace(result, notes=[*result.notes, _AMBIGUOUS])
    # An exact distribution does not wait for these imports.
    from posverify.estimate.bootstrap import resampled
    from posverify.estimate.cells import canonical
    from posverify.estimate.intervals import Sturdy
    from posverify.estimate.planning import arms_of
    from posverify.estimate.study import Study

    if deadline.remaining < _GRACE:
        limit, deadline = deadline.seconds, Deadline(min(_GRACE, deadline.seconds))
        deadline.seconds = limit  # A note names the user's own limit.
    sides = [*cell_sides(result.effects), *(mean.sides[0] for mean in result.means)]
    graph = source.graph if source.recorded else result.graph
    arms = arms_of(sides, graph, {*source.recorded.values()})
    names = set(result.domains).union(*(arm.variables for arm in arms.values()))
    sample = canonical(_sample(source, names, result, weighting))
    domains = _counted_variables(result, [effect for side in sides for effect in side.effects])
    sturdy = Sturdy(result.graph, table, deadline, result.monotone, impossible)
    given = result.graph, sample, arms, domains, modelling, sturdy, impossible
    study = Study(*given, options.learner, deadline)
    answers = study.finish([one for name in _ANSWERS for one in getattr(result, name)], progress)
    plain = weighting == "counts" and sample.clusters is None and not modelling
    try:
        if options.bootstrap and plain and table.counted and table.total < 2**62:
            answers = resampled(table, answers, options.bootstrap, options.seed, deadline, progress)
        elif options.bootstrap and weighting:
            study.notes.insert(0, _NOT_RESAMPLED)
    except OutOfTime as error:
        study.notes.append(f"The intervals are not the bootstrap's, since {error}.")
    done, sizes = iter(answers), {name: len(getattr(result, name)) for name in _ANSWERS}
    fields: dict[str, Any] = {name: [*islice(done, size)] for name, size in sizes.items() if size}
    notes = [*result.notes, *dict.fromkeys(study.notes)]
    return replace(result, **fields, sampling=study.sampling, notes=notes)


def _counted_variables(result: Check, effects: Sequence[Effect]) -> Domains:
    """The variables that the intervals read. The fewer they are, the fewer the cells."""
    contrasts = [*result.contrasts, *result.mean_contrasts]
    routes = {effect.source for effect in effects}
    routes |= {stratifier(contrast.sides) for contrast in contrasts[:1]} - {None}
    parts = [part for whole in contrasts for part in (whole.treated, whole.compliers) if part]
    programs = any(one.ends for group in (effects, result.means, contrasts, parts) for one in group)
    if programs or len(routes) > 1 or any(not r or isinstance(r, ClosedForm) for r in routes):
        return result.domains
    names = {*result.query.variables, *(name for r in routes if r for name in r.variables)}
    return {name: domain for name, domain in result.domains.items() if name in names}


def _sample(source: Source, names: Set[str], result: Check, weighting: Weighting | None) -> Sample:
    """The rows that were counted, with the table's own domains."""
    numeric = () if result.effects else result.query.outcomes
    sample = replace(source.sample(names, numeric), weighting=weighting)
    if weighting == "counts" and sample.weights is not None and (sample.weights % 1).any():
        raise InputError("the weights are not whole numbers, so they cannot be counts of people")
    sample = source.complete(sample, sorted(names))
    domains, codes = dict(sample.domains), dict(sample.codes)
    for name, domain in result.domains.items():
        if name not in domains and len(domain) > 2:
            domains[name] = domain
            codes[name] = np.searchsorted(list(map(float, domain)), sample.numbers[name])
        elif domains.get(name, domain) != domain:
            places = {value: place for place, value in enumerate(domain)}
            codes[name] = np.array([places.get(v, -1) for v in domains[name]])[codes[name]]
            domains[name] = domain
            if (codes[name] < 0).any():  # An outcome with many values is known by its two ends.
                del domains[name], codes[name]
    return replace(sample, domains=domains, codes=codes)
