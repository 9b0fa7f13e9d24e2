"""The stage of `check` that takes a table for what it mostly is: a sample."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, cast, get_args

import numpy as np

from posverify.data.cells import rows_text
from posverify.data.source import Source
from posverify.deadline import Deadline
from posverify.decide.choice import Choice, adjustment_sets
from posverify.decide.effect import Effect
from posverify.decide.routes import Consistency, Route, at_cell
from posverify.decide.verdicts import Progress
from posverify.decide.violations import Setting, tidy
from posverify.derive.adjustment import adjustment_formula
from posverify.derive.auto import Short, short_formula
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.errors import InputError, listing, require_choice, whole_number
from posverify.estimate.bootstrap import with_intervals
from posverify.estimate.learners import Learner
from posverify.estimate.positivity import Planner
from posverify.estimate.quantities import Quantity, stratifier
from posverify.estimate.study import Study, sides_of
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.language.walk import variables_of
from posverify.models.pair import Pair
from posverify.models.sample import Sample, Weighting
from posverify.models.table import Table
from posverify.tasks.check_inputs import Named
from posverify.tasks.check_result import Check

#: If the verdicts took all the time allowed, this stage still gets so many seconds.
_GRACE = 0.8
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
        return cls(weighting, Learner.of(learner), *numbers)  # type: ignore[arg-type]


def formula_for_a_model(
    graph: Graph, query: Query, named: Named, continuous: Set[str]
) -> Short | None:
    """A formula for the query that reads some of these columns, if there is one."""
    general = without_values(query)
    formulas = _formulas(graph, general, without_idle_treatments(graph, general), named)
    return next((f for f in formulas if not continuous.isdisjoint(variables_of(f.formula))), None)


def lost_by_hiding(whole: Graph, graph: Graph, query: Query) -> bool:
    """Whether `whole` has a formula for the query, and `graph`, which hides nodes, has none."""
    general = without_values(query)
    return [isinstance(short_formula(g, general), Short) for g in (whole, graph)] == [True, False]


@dataclass(frozen=True)
class NeedsModel:
    """Decides nothing: the formula reads continuous columns, whose strata hold one person each."""

    graph: Graph
    query: Query
    table: Table
    short: Short

    @cached_property
    def consistency(self) -> Route:
        lean = without_idle_treatments(self.graph, without_values(self.query))
        return Consistency(self.table, Deadline(), lean)

    @cached_property
    def continuous(self) -> list[str]:
        return sorted(set(variables_of(self.short.formula)).difference(self.table.domains))

    @property
    def domains(self) -> Domains:
        return self.table.domains

    def identify(self, cell: Query) -> Effect:
        low, high = self.consistency.read(cell).bounds
        return Effect(
            cell,
            "needs a model",
            (tidy(low), tidy(high)),
            formula=at_cell(self.short.formula, cell.values),
            route=self.short.route,
            adjustment=self.short.through if self.short.adjusted else None,
            reason=f"the formula reads continuous columns: {listing(self.continuous)}",
            source=self.consistency,
        )

    def refute(self, effect: Effect) -> Effect:
        return effect

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        return iter(())


def _formulas(graph: Graph, general: Query, lean: Query, named: Named) -> Iterator[Short]:
    if named.formula:
        yield Short(named.formula, "named")
        return
    sets = (
        [(general, named.adjust)] if named.adjust is not None else adjustment_sets(graph, general)
    )
    for own, adjust in sets:
        if own in (general, lean):
            yield Short(adjustment_formula(own, adjust), "adjustment", adjust, own)
    if not any(own in (general, lean) for own, _ in sets):
        short = short_formula(graph, general)
        if isinstance(short, Short):
            yield short._replace(adjusted=None)


def on_sample(
    result: Check,
    options: Options,
    impossible: Sequence[Setting],
    deadline: Deadline,
    progress: Progress,
) -> Check:
    """Add the findings on positivity, the modelled answers and the intervals."""
    source, table = result.source, result.table
    assert source and table
    answers: list[Effect | Quantity] = [*result.effects, *result.means]
    effects = [effect for answer in answers for effect in sides_of(answer)[0].effects]
    modelling = any(effect.verdict == "needs a model" for effect in effects)
    weighting = options.weighting or source.weighting
    if options.bootstrap and weighting != "counts":
        raise InputError(
            "a bootstrap resamples people, so the weights must be counts"
            + " (--weighting counts says that they are)" * (weighting is None)
        )
    if weighting == "exact" and modelling:
        if options.weighting:
            raise InputError("an exact distribution has no continuous columns; cut them with --bin")
        weighting = None
    if weighting == "exact":
        return result
    if weighting is None:
        result = replace(result, notes=[*result.notes, _AMBIGUOUS])
    planner = Planner(result.graph)
    names = set(result.domains).union(*(planner.variables(e) for e in effects[:modelling]))
    sample = _sample(source, names, result, weighting)
    if options.bootstrap and sample.clusters is not None:
        raise InputError("a bootstrap resamples people, not clusters; leave it out for intervals")

    @cache
    def sturdy() -> list[Route]:
        choice = Choice(result.graph, result.query, table, deadline)
        return [*choice.adjustments[:1], *choice.formulas[:1], choice.consistency]

    study = Study(
        result.graph,
        sample,
        _counted_variables(result, effects, modelling),
        answers,
        planner.regime,
        lambda _: sturdy(),
        impossible,
        options.learner,
        options.seed,
        deadline if deadline.remaining >= _GRACE else Deadline(min(_GRACE, deadline.seconds)),
    )
    finished: list[list[Any]] = []
    for group in (result.effects, result.contrasts, result.means, result.mean_contrasts):
        finished.append([])
        for answer in cast(Sequence[Any], group):
            progress("weighing the sample", len(finished[-1]), len(group))
            finished[-1].append(study.finished(answer))
    if options.bootstrap:
        finished = with_intervals(table, finished, options.bootstrap, options.seed, progress)
    fields: dict[str, Any] = dict(
        zip(("effects", "contrasts", "means", "mean_contrasts"), finished, strict=True)
    )
    return replace(result, **fields, sampling=study.sampling, notes=[*result.notes, *study.notes])


def _counted_variables(result: Check, effects: Sequence[Effect], modelling: bool) -> Domains:
    """The variables that the intervals read. The fewer they are, the fewer the cells."""
    contrasts = [*result.contrasts, *result.mean_contrasts]
    routes = {effect.source for effect in effects}
    routes |= {stratifier(contrast.sides) for contrast in contrasts[:1]} - {None}
    programs = any(e.ends for e in effects) or any(q.ends for q in (*result.means, *contrasts))
    if modelling:
        return {name: result.domains[name] for name in result.query.variables}
    if programs or len(routes) > 1 or any(not r or r.name == "cell-by-cell" for r in routes):
        return result.domains
    names = {*result.query.variables, *(name for r in routes if r for name in r.variables)}
    return {name: domain for name, domain in result.domains.items() if name in names}


def _sample(source: Source, names: Set[str], result: Check, weighting: Weighting | None) -> Sample:
    """The rows that were counted, with the table's own domains."""
    numeric = () if result.effects else result.query.outcomes
    sample = replace(source.sample(names, numeric), weighting=weighting)
    if weighting == "counts" and sample.weights is not None and (sample.weights % 1).any():
        raise InputError("the weights are not whole numbers, so they cannot be counts of people")
    if lacking := [name for name in sorted(names) if sample.missing(name).any()]:
        absent = np.logical_or.reduce([sample.missing(name) for name in lacking])
        if source.missing != "drop" or absent.all():
            raise InputError(
                f"{listing(lacking)} is missing in {rows_text(int(sample.rows[absent].sum()))}. "
                'Drop those rows with --missing drop (in Python, missing="drop").'
            )
        sample = sample.where(~absent)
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
