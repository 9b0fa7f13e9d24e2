"""Values that an effect never reads, and how a table with gaps becomes a complete one.

A variable that is set to a constant in some rows is another variable, which also depends on what
marks those rows. With that arrow in the graph, the filled table has a model with the same effect,
and all that holds for complete tables applies to it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np

from posverify import limits
from posverify.errors import InputError, listing
from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph
from posverify.models.sample import Sample
from posverify.models.table import Array


@dataclass(frozen=True)
class Fill:
    """Some variables, set aside in the rows where `marker` has a value, or where it has another."""

    marker: str
    value: str
    absorbing: bool
    #: These become constants.
    unread: frozenset[str]
    #: These follow the intervention: its value, or else each value for an equal part of the row.
    treatments: Mapping[str, str | None] = field(default_factory=dict)
    #: Values that a constant should not be, since they are part of an impossible cell.
    shunned: Collection[tuple[str, str]] = ()
    #: These are the same in all the rows, so the event is taken to fix them.
    settled: frozenset[str] = frozenset()

    def rows(self, sample: Sample) -> Array:
        marked = sample.having(self.marker, self.value)
        return marked if self.absorbing else ~marked & ~sample.missing(self.marker)

    def __call__(self, sample: Sample) -> Sample:
        rows = self.rows(sample)
        for name in self.unread & {*sample.codes, *sample.numbers}:
            sample = _constant(sample, name, rows, self.shunned)
        free = [n for n, value in self.treatments.items() if value is None and n in sample.codes]
        for name in self.treatments.keys() & sample.codes.keys() - set(free):
            code = sample.domains[name].index(self.treatments[name] or "")
            sample = _set(sample, name, rows, np.full(rows.sum(), code))
        exempt = {name: rows | sample.exempt.get(name, False) for name in self.treatments}
        sample = replace(sample, exempt={**sample.exempt, **exempt})
        return _split(sample, rows, free) if free else sample

    @property
    def _changed(self) -> set[str]:
        return {*self.unread, *self.treatments}

    def _hidden_causes(self, graph: Graph) -> dict[str, frozenset[str]]:
        """For each variable that goes on varying in these rows, the unread ones that act on it."""
        readers = {child for name in self.unread for child in graph.children[name]}
        return {
            name: self.unread.intersection(graph.ancestors([name], self.unread | {name}))
            for name in readers - self._changed - self.settled
        }

    def applied_to(self, graph: Graph) -> Graph:
        """The graph of the filled table. A constant passes nothing on, so edges go round it."""
        changed, hidden, arcs = self._changed, self._hidden_causes(graph), set[Edge]()
        arrows = {(self.marker, end) for name in changed for end in (name, *graph.children[name])}
        for name, own in hidden.items():
            arrows |= {(cause, name) for cause in graph.with_parents(own) if cause not in changed}
            near = own.union(*(graph.siblings[cause] for cause in own))
            shared = {other for other in hidden if near & hidden[other]}
            # A latent that acts only on constants here confounds nothing.
            if exposed := {n for n in own if {*graph.siblings[n]} - changed - {name}}:
                drawn = (a for a, b in graph.drawn_directed if b in exposed and a in graph.latent)
                arrows |= {(latent, name) for latent in drawn}
                shared.update(*(arc for arc in graph.drawn_bidirected if exposed & {*arc}))
            arcs |= {(min(name, other), max(name, other)) for other in shared - {name}}
        arcs = {arc for arc in arcs if {arc, arc[::-1]}.isdisjoint(graph.drawn_bidirected)}
        return with_arrows(_redrawn(graph, (), arcs) if arcs else graph, arrows)

    def breaks(self, edge: Edge, graph: Graph) -> bool:
        """Whether the filled table's model may fall along an edge that is truly monotone."""
        parent, child = edge
        if child in self._changed:
            return parent == self.marker
        hidden = self._hidden_causes(graph).get(child, ())
        return bool(hidden) and parent in {self.marker, *graph.with_parents(hidden)} - self._changed


def censoring(
    sample: Sample, graph: Graph, treatment: str, value: str, partly: bool
) -> Fill | None:
    """What is missing among those who depart from an intervention, and all that follows from it.

    Under the intervention nobody departs, so these values do not change the effect. With `partly`,
    a later variable also counts if only some of those people lack it, and nobody else does.
    """
    fill = Fill(treatment, value, False, frozenset())
    if not (rows := fill.rows(sample)).any():
        return None
    lost, later = [], graph.descendants([treatment])
    for name in {*sample.codes, *sample.numbers} - graph.ancestors([treatment]):
        absent = sample.missing(name)
        only_there = partly and name in later and absent.any() and not absent[~rows].any()
        if (absent[rows].all() and not absent.all()) or only_there:
            lost.append(name)
    return replace(fill, unread=frozenset(graph.descendants(lost))) if lost else None


def absorbed(
    sample: Sample,
    graph: Graph,
    event: tuple[str, str],
    treatments: Mapping[str, str | None],
    asked: Collection[str],
    earlier: Sequence[Fill],
) -> Fill:
    """After the event, later treatments are whatever the intervention says, and change nothing.

    The variables that are `asked` about stay as recorded.
    """
    rows, names = sample.having(*event), {*sample.codes, *sample.numbers}
    after = names - graph.ancestors(event[:1])
    # An event may be carried forward from an earlier one, whose rows are filled in by now.
    new = rows & ~np.any([fill.rows(sample) for fill in earlier], axis=0)
    gone = {name for name in after if new.any() and sample.missing(name)[new].all()}
    later = graph.descendants({event[0], *gone}) & after
    # A value that only some have may have acted on their outcome, unless all fare alike.
    if any(varies(sample, name, rows) for name in later.intersection(asked)):
        later &= graph.descendants(event[:1]) | gone
    else:
        gone |= {name for name in later if sample.missing(name)[rows].any()}
    following = {name: value for name, value in treatments.items() if name in later}
    if numeric := sorted(following.keys() - sample.codes.keys()):
        raise InputError(f"{listing(numeric)} has too many values for a treatment. Use --bin.")
    whole = (name for name in names if not sample.missing(name)[rows].any())
    settled = frozenset(name for name in whole if not varies(sample, name, rows))
    unread = frozenset(gone.difference(treatments, asked))
    return Fill(*event, True, unread, following, settled=settled)


def varies(sample: Sample, name: str, rows: Array) -> bool:
    """Whether these rows record more than one value of a variable."""
    column = sample.numbers[name] if name in sample.numbers else sample.codes[name]
    recorded = column[rows & ~sample.missing(name)]
    return bool((recorded != recorded[:1]).any())


def with_arrows(graph: Graph, arrows: Iterable[Edge]) -> Graph:
    added = set(arrows).difference(graph.directed)
    return _redrawn(graph, added) if added else graph


def with_recording(graph: Graph, outcome: str, recorded: str) -> Graph:
    """The graph in which it is a variable whether an outcome is recorded, for any reason at all.

    It may depend on all that comes before, and on the outcome's own true value.
    """
    later = graph.descendants([outcome])
    causes = {*graph.nodes, *(a for a, b in graph.drawn_directed if b == outcome)} - later
    shared = {a if b == outcome else b for a, b in graph.drawn_bidirected if outcome in (a, b)}
    arrows = [(recorded, outcome), *((name, recorded) for name in causes)]
    redrawn = _redrawn(graph, arrows, [(recorded, name) for name in (outcome, *shared)])
    return redrawn.hide(later - {outcome})


def recording(sample: Sample, outcome: str, recorded: str) -> Sample:
    """The sample that says whether the outcome is recorded, and has a constant where it is not."""
    absent = sample.missing(outcome)
    sample = sample.with_codes(recorded, ("0", "1"), (~absent).astype(np.int8))
    return _constant(replace(sample, declared=sample.declared | {recorded}), outcome, absent, ())


def _redrawn(
    graph: Graph, arrows: Iterable[tuple[str, str]], arcs: Iterable[tuple[str, str]] = ()
) -> Graph:
    return Graph(
        [*graph.drawn_directed, *arrows],
        [*graph.drawn_bidirected, *arcs],
        graph.nodes,
        latent=graph.latent,
        exposure=graph.exposure,
        outcome=graph.outcome,
        adjusted=graph.adjusted,
    )


def _constant(
    sample: Sample, name: str, rows: Array, shunned: Collection[tuple[str, str]]
) -> Sample:
    """Give these rows one value: the one that they have, if there is just one."""
    recorded = ~sample.missing(name)
    if not recorded.any():
        return sample
    if varies(sample, name, rows):
        lost = sample.numbers[name][recorded & rows] if name in sample.numbers else ()
        lost = np.concatenate([sample.set_aside.get(name, ()), lost])
        sample = replace(sample, set_aside={**sample.set_aside, name: lost})
    elif (recorded & rows).any():
        recorded &= rows
    if name not in sample.codes:
        numbers = np.where(rows, sample.numbers[name][recorded].min(), sample.numbers[name])
        return replace(sample, numbers={**sample.numbers, name: numbers})
    seen = np.flatnonzero(np.bincount(sample.codes[name][recorded])).tolist()
    code = min(seen, key=lambda code: (name, sample.domains[name][code]) in shunned)
    return _set(sample, name, rows, np.full(rows.sum(), code))


def _set(sample: Sample, name: str, rows: Array, values: Array) -> Sample:
    codes, numbers = sample.codes[name].copy(), dict(sample.numbers)
    if name in numbers:
        # A bin has many numbers, and a declared value may have none. Any one will do for these.
        table = np.full(len(sample.domains[name]), np.nan_to_num(np.fmin.reduce(numbers[name])))
        table[codes[codes >= 0]] = numbers[name][codes >= 0]
        numbers[name] = numbers[name].copy()
        numbers[name][rows] = table[values]
    codes[rows] = values
    return replace(sample, codes={**sample.codes, name: codes}, numbers=numbers)


def _split(sample: Sample, rows: Array, names: Collection[str]) -> Sample:
    """Each of these rows in equal parts, one for each setting of the variables."""
    sizes = [len(sample.domains[name]) for name in names]
    if (parts := prod(sizes)) * int(rows.sum()) > limits.SPLIT_ROWS:
        raise InputError(
            f"after the absorbing event, {listing(names)} have {parts:,} settings, which is too "
            "many for this table. Give some of them a value in the query."
        )
    origin = np.concatenate([np.flatnonzero(~rows), np.flatnonzero(rows).repeat(parts)])
    whole, split = sample.where(origin), rows[origin]
    settings = np.unravel_index(np.arange(split.sum()) % parts, sizes)
    for name, values in zip(names, settings, strict=True):
        whole = _set(whole, name, split, values)
    if (exact := whole.exact) is not None:
        exact = exact if int(exact.sum()) * parts < 2**62 else exact.astype(object)
        exact = np.where(split, exact, exact * parts)
    rows, person = whole.rows / np.where(split, parts, 1), whole.person and whole.person * parts
    return replace(whole, rows=rows, exact=exact, person=person)
