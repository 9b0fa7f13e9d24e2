"""What a formula asks of a sample: which variable must vary, given which others, among whom."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from posverify.estimate.groups import Need
from posverify.graphs.graph import Graph
from posverify.graphs.separation import Cut, separated
from posverify.language import terms as t
from posverify.models.sample import Sample
from posverify.models.table import Array

#: A level, or a rule: for each row, a position in the domain, or -1 to leave that person alone.
Level = str | Callable[[Sample], Array]
#: A value of a variable, or a label and the mask of the rows that meet it.
Condition = tuple[str, str] | tuple[str, Callable[[Sample], Array]]


@dataclass(frozen=True)
class Step:
    """One treatment of a sequence, and the covariates given which it is as good as random."""

    variable: str
    level: Level
    given: tuple[str, ...]

    def assigned(self, sample: Sample, rows: Array) -> Array:
        if isinstance(self.level, str):
            levels = np.full(len(rows), sample.domains[self.variable].index(self.level))
        else:
            levels = self.level(sample)[rows]
        exempt = sample.exempt.get(self.variable)
        return levels if exempt is None else np.where(exempt[rows], -1, levels)


@dataclass(frozen=True)
class Regime:
    """Treatments in their order, for the people who meet some conditions."""

    steps: tuple[Step, ...]
    conditions: tuple[Condition, ...] = ()


def meeting(conditions: Sequence[Condition], sample: Sample) -> Array:
    mask = np.ones(len(sample), dtype=bool)
    for name, value in conditions:
        if isinstance(value, str):
            mask &= sample.codes[name] == sample.domains[name].index(value)
        else:
            mask &= value(sample)
    return mask


def histories(
    graph: Graph,
    treatments: Collection[str],
    outcomes: Collection[str],
    given: Collection[str] = (),
    reads: Mapping[str, Collection[str]] | None = None,
) -> dict[str, tuple[str, ...]] | None:
    """For each treatment in order, covariates that meet the sequential back-door criterion.

    Each set holds the earlier ones. `reads` names what each treatment's rule reads.
    """
    order, reads = graph.sort(treatments), reads or {}
    if not graph.descendants(order).isdisjoint(given):
        return None
    read = {name for names in reads.values() for name in names}.difference(order)
    # What moves only the treatments is no confounder, and would ask for positivity in vain.
    acting = graph.ancestors({*outcomes, *given, *read}, set(graph.nodes).difference(order))
    for useful in (acting, graph.ancestors({*outcomes, *given, *order, *read})):
        found = {}
        for place, name in enumerate(order):
            later = order[place + 1 :]
            past = useful.difference(graph.descendants(order[place:]), order, outcomes)
            ahead = {*outcomes, *(n for x in later for n in reads.get(x, ()) if n in read)} - past
            cut = Cut(into=set(later), out_of={name})
            if not separated(graph, ahead, [name], past.union(order[:place]), cut):
                break
            found[name] = tuple(sorted(past.difference(given)))
        else:
            return found
    return None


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
            rows = np.flatnonzero(meeting(list(among.items()), sample))
            yield Need(name, chosen[name], given, rows, dict(among))
            among[name] = chosen[name]
        for name in copies:
            given = tuple(other for other in others if other != name)
            reached = meeting(list(among.items()), sample)
            treated = meeting([(name, do[name])], sample)
            for other in graph.descendants([name]).intersection(given, sample.codes):
                reached &= np.isin(sample.codes[other], sample.codes[other][treated])
            for level in sample.domains[name]:
                if (reached & meeting([(name, level)], sample)).any() or len(given) > 0:
                    yield Need(name, level, given, np.flatnonzero(reached), among)
