"""What an effect asks of a sample: which variable must vary, given which others, among whom."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from posverify.decide.adjusting import Adjustment
from posverify.decide.effect import Effect
from posverify.decide.missing import with_arrows
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.errors import InputError
from posverify.estimate.groups import Need
from posverify.estimate.regimes import Period, Regime
from posverify.estimate.rules import meeting
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut, separated
from posverify.language import terms as t
from posverify.language.query import Query
from posverify.language.regimes import Rule, Under
from posverify.language.walk import variables_of
from posverify.models.sample import Sample
from posverify.models.strata import Gap
from posverify.models.table import group

#: For each treatment in order, the covariates given which it is as good as random.
Histories = dict[str, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Planner:
    """From an effect to the regime that its formula follows."""

    graph: Graph
    #: Treatments that only say that an outcome is recorded. The estimator leaves the rest open.
    recording: Collection[str] = ()
    _histories: dict[object, Histories | None] = field(default_factory=dict)

    def regime(self, effect: Effect) -> Regime | None:
        """None if the effect is not that of a sequence of adjustments."""
        cell: Any = effect.cell
        do = {term.name: term for term in cell.do if term.name not in self.recording}
        if type(cell) is not Query:
            return self._counterfactual(cell, do)
        if isinstance(effect.source, Adjustment):
            query, adjust = effect.source.query, effect.source.adjust
            sets: Histories | None = dict.fromkeys(self.graph.sort(query.treatments), adjust)
        else:
            query = self._lean(without_values(replace(cell, do=tuple(do.values()))))
            sets = self._sequence(query.treatments, query.outcomes, query.covariates)
            if effect.adjustment is not None:
                sets = dict.fromkeys(self.graph.sort(query.treatments), effect.adjustment)
        if sets is None or (effect.route == "named" and not isinstance(effect.source, Adjustment)):
            return None
        terms: dict[str, Any] = {term.name: term for term in cell.terms}
        steps = tuple(Period(terms[name], _less(sets[name], query.covariates)) for name in sets)
        return Regime(steps, tuple(terms[name] for name in query.covariates))

    def variables(self, effect: Effect) -> set[str]:
        """What the formula and the search for groups read."""
        steps = regime.steps if (regime := self.regime(effect)) else ()
        named = variables_of(effect.formula) if effect.formula else ()
        return {*named, *effect.cell.variables, *(name for step in steps for name in step.given)}

    @property
    def _drawn(self) -> Graph:
        nodes = set(self.graph.nodes).difference(self.recording)
        return self.graph.subgraph(nodes) if self.recording else self.graph

    def _lean(self, query: Query) -> Query:
        return without_idle_treatments(self._drawn, query)

    def _sequence(self, *roles: tuple[Any, ...]) -> Histories | None:
        if roles not in self._histories:
            self._histories[roles] = _histories(self._drawn, *roles)
        return self._histories[roles]

    def _counterfactual(self, cell: Any, do: Mapping[str, Any]) -> Regime | None:
        natural = {term.name: term for term in cell.given if term.name in do}
        conditions = tuple(term for term in cell.given if term.name not in do)
        given = tuple(term.name for term in conditions)
        if len(natural) > 1 or not do.keys().isdisjoint(cell.outcomes):
            return None
        if any(isinstance(term, Under) for term in do.values()):
            steps = None if natural else self._mediated(do, cell.outcomes, given)
        else:
            rules = tuple(term for term in do.values() if isinstance(term, Rule))
            sets = self._sequence(tuple(do), cell.outcomes, given, rules, tuple(natural))
            steps = None if sets is None else list(_steps(sets, do, natural))
        if steps is None:
            return None
        # A range leaves its variable free to confound.
        fixed = [term.name for term in conditions if isinstance(term, t.Fixed)]
        return Regime(tuple(replace(s, given=_less(s.given, fixed)) for s in steps), conditions)

    def _mediated(
        self, do: Mapping[str, Any], outcomes: tuple[str, ...], given: tuple[str, ...]
    ) -> list[Period] | None:
        """The mediation formula: one level for the mediators, then the other for those people."""
        mediators = tuple(name for name, term in do.items() if isinstance(term, Under))
        worlds = {do[name].world for name in mediators}
        direct = [term for name, term in do.items() if name not in mediators]
        if len(worlds) > 1 or len(world := worlds.pop()) > 1 or len(direct) > 1:
            return None
        (name, _), graph = world[0], self._drawn
        sets = self._sequence((name,), mediators + outcomes, given)
        if not sets or [(type(term), term.name) for term in direct] != [(t.Fixed, name)]:
            return None
        if not separated(graph, outcomes, mediators, {name, *sets[name]}, Cut(out_of={*mediators})):
            return None
        second = Period(direct[0], (*sets[name], *mediators), world[0], again=True)
        return [Period(world[0], sets[name]), second]


def _steps(sets: Histories, do: Mapping[str, Any], natural: Mapping[str, Any]) -> Iterator[Period]:
    """Those who follow a rule differ in their earlier treatments, which so join the history."""
    varying: list[str] = []
    for name, past in sets.items():
        yield Period(do[name], (*past, *varying), natural.get(name))
        varying += [] if isinstance(do[name], t.Fixed) else [name]


def _less(names: Sequence[str], others: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in others)


def _histories(
    graph: Graph,
    treatments: Collection[str],
    outcomes: Collection[str],
    given: Collection[str],
    rules: Collection[Rule] = (),
    first: Sequence[str] = (),
) -> Histories | None:
    """Covariates that meet the sequential back-door criterion. Each set holds the earlier ones.

    What a later rule reads counts as an outcome, be it that treatment's own natural value.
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


def formula_needs(
    formula: t.Formula, do: Mapping[str, str], graph: Graph, sample: Sample
) -> Iterator[Need]:
    """For any formula: what is set behind a bar must vary given the rest that stands there.

    A second copy of a treatment, as in the front door, must take every level.
    """
    for prob in (node for node in t.postorder(formula) if isinstance(node, t.Prob)):
        terms = {term.name: term for term in prob.given if term.name in sample.codes}
        chosen = {
            name: term.value if isinstance(term, t.Fixed) else do[name]
            for name, term in terms.items()
            if isinstance(term, t.Fixed) or (term in formula.free and name in do)
        }
        copies = [name for name in terms if name in do and name not in chosen]
        others = sorted({term.name for term in prob.given}.difference(chosen))
        among: dict[str, str] = {}
        for name in graph.sort(chosen):
            given = tuple(other for other in others if other not in graph.descendants([name]))
            rows = np.flatnonzero(meeting(among.items(), sample))
            yield Need(name, chosen[name], given, rows, dict(among))
            among[name] = chosen[name]
        for name in copies:
            given = tuple(other for other in others if other != name)
            reached = meeting(among.items(), sample)
            treated = sample.having(name, do[name])
            for other in graph.descendants([name]).intersection(given, sample.codes):
                reached &= np.isin(sample.codes[other], sample.codes[other][treated])
            for level in sample.domains[name]:
                if (reached & sample.having(name, level)).any() or len(given) > 0:
                    yield Need(name, level, given, np.flatnonzero(reached), among)


def gap_needs(gaps: Sequence[Gap], sample: Sample) -> Iterator[Need]:
    """Where no formula says more: the value that some strata lack, against those that have it."""
    for gap in (gap for gap in gaps if gap.missing and sample.codes.keys() >= set(gap.scope)):
        (name, level), given = gap.missing[0], tuple(gap.strata.domains)
        columns = np.array([sample.codes[n] for n in given], int).reshape(len(given), len(sample))
        both = np.vstack([gap.strata.codes, columns.T])
        strata = group(both, [len(sample.domains[n]) for n in given])[1]
        lacking, strata = strata[: len(gap)], strata[len(gap) :]
        compared = np.isin(strata, np.append(lacking, strata[sample.having(name, level)]))
        yield Need(name, level, given, np.flatnonzero(compared))
