"""From an effect to the regime that its formula follows: which treatment is random, given what."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from posverify.decide.adjusting import Adjustment
from posverify.decide.effect import Effect
from posverify.decide.missing import with_arrows
from posverify.decide.sampled import Group, Positivity
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.errors import InputError
from posverify.estimate.quantities import Side
from posverify.estimate.regimes import Period, Regime
from posverify.estimate.rules import meeting
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut, separated
from posverify.language.query import Query
from posverify.language.regimes import Rule, Under
from posverify.language.terms import Fixed
from posverify.language.walk import variables_of
from posverify.models.sample import Sample
from posverify.models.table import Array

_lean = lru_cache(maxsize=16)(without_idle_treatments)


@dataclass(eq=False)
class Arm:
    """One setting of the treatments and conditions, with each chance and mean that is asked."""

    sides: Sequence[Side]
    #: Their cells, with the least settled first.
    effects: Sequence[Effect]
    #: None if the formula is not that of a sequence of adjustments.
    regime: Regime | None
    #: Treatments that only say that an outcome is recorded. Where it is not, it is left open.
    recorded: Sequence[Any]
    #: None until the groups have been searched for.
    positivity: Positivity | None = None

    @property
    def groups(self) -> Sequence[Group]:
        return self.positivity.groups if self.positivity else ()

    @property
    def variables(self) -> set[str]:
        """What the formula and the search for groups read."""
        effect, steps = self.effects[0], self.regime.steps if self.regime else ()
        named = variables_of(effect.formula) if effect.formula else ()
        return {*named, *effect.cell.variables}.union(*(step.given for step in steps))

    def place(self, side: Side) -> int:
        return [own.key for own in self.sides].index(side.key)

    def outcomes(self, side: Side, sample: Sample) -> Array:
        """What each row adds to this chance or mean, or NaN if its outcome is missing."""
        if side.scores is None:
            scores = meeting(side.cell.outcome, sample)
        elif (name := side.cell.outcomes[0]) in sample.codes:
            scores = np.array(list(map(float, sample.domains[name])))[sample.codes[name]]
        else:
            scores = sample.numbers[name]
        return np.where(meeting(self.recorded, sample), scores, np.nan)


def arms_of(sides: Iterable[Side], graph: Graph, recording: Collection[str]) -> dict[object, Arm]:
    """The arm of each side's `setting`."""
    graph = graph.subgraph(set(graph.nodes).difference(recording)) if recording else graph
    alike: dict[object, list[Side]] = {}
    for side in sides:
        alike.setdefault(side.setting, []).append(side)
    arms = {}
    for setting, own in alike.items():
        effects = [effect for side in own for effect in side.effects]
        effects.sort(key=lambda effect: effect.verdict == "identified")
        recorded = [term for term in own[0].cell.do if term.name in recording]
        cell = replace(own[0].cell, do=tuple(x for x in own[0].cell.do if x not in recorded))
        plain = type(cell) is Query
        regime = _ordinary(effects[0], cell, graph) if plain else _counterfactual(cell, graph)
        arms[setting] = Arm(own, effects, regime, recorded)
    return arms


def _ordinary(effect: Effect, cell: Any, graph: Graph) -> Regime | None:
    query, adjust = _lean(graph, without_values(cell)), effect.adjustment
    if isinstance(effect.source, Adjustment):
        query, adjust = effect.source.query, effect.source.adjust
    elif effect.route == "named":
        return None
    if adjust is None:
        sets = _histories(graph, query.treatments, query.outcomes, query.covariates)
    else:
        sets = dict.fromkeys(graph.sort(query.treatments), adjust)
    if sets is None:
        return None
    terms = {term.name: term for term in cell.terms}
    steps = [Period(terms[name], past) for name, past in sets.items()]
    return _regime(steps, [terms[name] for name in query.covariates])


def _counterfactual(cell: Any, graph: Graph) -> Regime | None:
    do = {term.name: term for term in cell.do}
    natural = {term.name: term for term in cell.given if term.name in do}
    conditions = [term for term in cell.given if term.name not in do]
    given, rules = _less(cell.covariates, do), tuple(x for x in cell.do if isinstance(x, Rule))
    if len(natural) > 1 or not do.keys().isdisjoint(cell.outcomes):
        return None
    if any(isinstance(term, Under) for term in cell.do):
        steps = None if natural else _mediated(graph, do, cell.outcomes, given)
        return _regime(steps, conditions) if steps else None
    if (sets := _histories(graph, tuple(do), cell.outcomes, given, rules, tuple(natural))) is None:
        return None
    # Those who follow a rule differ in their earlier treatments, which so join the history.
    steps, varying = [], list[str]()
    for name, past in sets.items():
        steps.append(Period(do[name], (*past, *varying), natural.get(name)))
        varying += [] if isinstance(do[name], Fixed) else [name]
    return _regime(steps, conditions)


def _regime(steps: Iterable[Period], conditions: Sequence[Any]) -> Regime:
    """A condition with one value needs no adjusting for. A range leaves it free to confound."""
    fixed = [term.name for term in conditions if isinstance(term, Fixed)]
    return Regime(tuple(replace(s, given=_less(s.given, fixed)) for s in steps), tuple(conditions))


def _mediated(
    graph: Graph, do: Mapping[str, Any], outcomes: tuple[str, ...], given: tuple[str, ...]
) -> list[Period] | None:
    """The mediation formula: one level for the mediators, then the other for those people."""
    mediators = tuple(name for name, term in do.items() if isinstance(term, Under))
    direct = [term for name, term in do.items() if name not in mediators]
    match [*{term for name in mediators for term in do[name].world}], direct:
        case [Fixed(name) as world], [Fixed(treatment) as level] if name == treatment:
            sets = _histories(graph, (name,), mediators + outcomes, given)
            cut = Cut(out_of={*mediators})
            if sets and separated(graph, outcomes, mediators, {name, *sets[name]}, cut):
                second = Period(level, (*sets[name], *mediators), world, again=True)
                return [Period(world, sets[name]), second]
    return None


def _less(names: Sequence[str], others: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in others)


@lru_cache(maxsize=16)
def _histories(
    graph: Graph,
    treatments: tuple[str, ...],
    outcomes: tuple[str, ...],
    given: tuple[str, ...],
    rules: tuple[Rule, ...] = (),
    first: tuple[str, ...] = (),
) -> Mapping[str, tuple[str, ...]] | None:
    """For each treatment in order, covariates that meet the sequential back-door criterion.

    Each set holds the earlier ones. What a later rule reads counts as an outcome, be it that
    treatment's own natural value.
    """
    reads = {rule.name: set(rule.expression.names) for rule in rules}
    arrows = [(source, name) for name in reads for source in reads[name] - {name}]
    try:
        graph = with_arrows(graph, arrows)
    except InputError:  # Each of two rules reads what the other's treatment causes.
        return None
    if not graph.descendants(treatments).isdisjoint(given):
        return None
    if not graph.descendants(set(treatments).difference(first)).isdisjoint(first):
        return None
    order = [*first, *_less(graph.sort(treatments), first)]
    read = set().union(*reads.values()).difference(order)
    graph, twins = _with_natural_values(graph, [name for name in reads if name in reads[name]])
    # What moves only the treatments is no confounder, and would ask for positivity in vain.
    acting = graph.ancestors({*outcomes, *given, *read}, set(graph.nodes).difference(order))
    for useful in (acting, graph.ancestors({*outcomes, *given, *order})):
        found = {}
        for place, name in enumerate(order):
            later = order[place + 1 :]
            past = useful.difference(graph.descendants(order[place:]), order, outcomes)
            ahead = {*outcomes, *(n for x in later for n in reads.get(x, ()) if n in read)} - past
            ahead |= {twins[x] for x in later if x in twins}
            cut = Cut(into=set(later), out_of={name})
            if not reads.get(name, set()) & read <= past:
                break
            if not separated(graph, ahead, [name], past.union(order[:place]), cut):
                break
            found[name] = tuple(sorted(past))
        else:
            return found
    return None


def _with_natural_values(graph: Graph, names: Sequence[str]) -> tuple[Graph, dict[str, str]]:
    """The graph with a childless twin of each of these, which no intervention sets."""
    if not names:
        return graph, {}
    twins = {name: name + "*" * max(map(len, graph.nodes)) for name in names}
    arrows = [(a, twins[b]) for a, b in graph.directed if b in twins]
    arcs = [(other, twins[name]) for name in names for other in graph.siblings[name]]
    nodes = [*graph.nodes, *twins.values()]
    return Graph([*graph.directed, *arrows], [*graph.bidirected, *arcs], nodes), twins
