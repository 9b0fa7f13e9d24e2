"""A table as one query reads it: a value is needed only where the effect depends on it."""

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from posverify.data.cells import find_value, match_value, rows_text
from posverify.data.source import Source
from posverify.decide import missing
from posverify.decide.impossible import Pattern, parse_impossible
from posverify.decide.missing import Fill
from posverify.decide.violations import spelled
from posverify.derive.methods import Solution, solve
from posverify.errors import InputError, listing
from posverify.graphs.drawing import Edge
from posverify.graphs.graph import Graph
from posverify.language.query import Query
from posverify.language.regimes import Rule, Under
from posverify.language.terms import Fixed, Symbol
from posverify.models.sample import Sample
from posverify.models.table import Array
from posverify.tasks.check_arms import Arms
from posverify.tasks.check_inputs import node_named

#: A value whose rows all lack something is taken for the cause, if chance explains it so rarely.
_CHANCE = 0.001


def absorbing_events(given: object, graph: Graph, query: Query) -> list[tuple[str, str]]:
    """From text such as "D1=1, D2=1", a dict, or a list of either. Earlier events come first."""
    try:
        patterns = parse_impossible(given)
    except InputError:
        raise InputError('absorbing must name events, as in "D1=1" or "D1=1, D2=1"') from None
    events = {(node_named(n, graph), value) for cell in patterns for n, value in cell.items()}
    graph.require((name for name, _ in events), "absorbing")
    if treated := [name for name, _ in events if name in query.treatments]:
        raise InputError(f"{treated[0]} is set by the query, so it cannot be an absorbing event")
    return sorted(events, key=lambda event: (graph.position[event[0]], event))


def _differs(term: object, value: str) -> bool:
    return isinstance(term, Fixed) and find_value(term.value, (value,)) is None


def _require_readable(fill: Fill, arms: Arms, varying: Set[str], graph: Graph) -> None:
    """A rule that still applies after an event cannot read what those people lack."""
    rules: list[Any] = [x for query in arms.queries for x in query.do if isinstance(x, Rule)]
    for rule in rules:
        matters = rule.name not in fill.treatments and varying & graph.descendants([rule.name])
        if matters and (lacking := fill.unread.intersection(rule.expression.names)):
            raise InputError(
                f"the rule for {rule.name} reads {min(lacking)}, which those with "
                f"{spelled({fill.marker: fill.value})} lack, and {rule.name} is no later treatment"
            )


def _having(sample: Sample, cell: Pattern, or_lacking: bool = False) -> Array:
    """A mask of the rows with these values."""
    rows = np.ones(len(sample), bool)
    for name, text in cell.items():
        value = find_value(text, sample.domains.get(name, ()))
        absent = name not in sample.codes or sample.missing(name)
        rows &= (sample.having(name, value) if value else False) | (or_lacking and absent)
    return rows


def _where_recorded(cell: Pattern, fill: Fill, sample: Sample, filled: Sample) -> list[Pattern]:
    """A declared cell that only filled-in values have is left to hold of the other people."""
    if _having(sample, cell).any() or not _having(filled, cell).any():
        return [cell]
    others = [v for v in sample.domains[fill.marker] if (v == fill.value) != fill.absorbing]
    return [] if fill.marker in cell else [{**cell, fill.marker: value} for value in others]


class Completed(Source):
    """The same table, with the graph and the query that go with its filled rows."""

    def __init__(
        self,
        source: Source,
        graph: Graph,
        arms: Arms,
        absorbing: Sequence[tuple[str, str]] = (),
        impossible: Sequence[Pattern] = (),
        remarks: Sequence[str] = (),
        monotone: Sequence[Edge] = (),
    ) -> None:
        vars(self).update(vars(source))
        self._monotone, self._unfilled = monotone, source
        #: The declared cells, as they apply to the filled table.
        self.impossible = list(impossible)
        query = arms.roles
        self.graph, self.query = graph, query
        self.absorbing = [spelled({name: value}) for name, value in absorbing]
        self._fills: list[Fill] = []
        #: For each outcome that is bounded, the variable that says whether it is recorded.
        self.recorded: dict[str, str] = {}
        #: Treatments whose values, for some whom the query is about, are filled in and not had.
        self.made_up: set[str] = set()
        self._remarks = list(remarks)
        self._gained: list[str] = []
        fixed = {term.name: term.value for term in query.do if isinstance(term, Fixed)}
        markers = {*fixed, *(name for name, _ in absorbing)}
        usable = {*self.nodes} - self.unusable
        # A continuous column is slow to read, and matters only if it may come after a marker.
        before = [graph.ancestors([marker]) for marker in markers]
        acting = graph.ancestors(query.variables) - set(graph.nodes).intersection(*before)
        names = usable - (self.continuous - acting - {*query.variables})
        if not (absorbing or any(x.absent for x in self.columns(sorted(names)).values())):
            return
        sample = source.arrays(sorted({*names, *(n for n, _ in absorbing)}), (), counting=False)
        levels = {n: find_value(v, sample.domains.get(n, ())) for n, v in fixed.items()}
        shunned = {item for cell in impossible for item in cell.items()}
        # A natural effect also has a world in which the treatments take other values.
        natural: list[Any] = [x for arm in arms.queries for x in arm.do if isinstance(x, Under)]
        twofold = graph.ancestors(y.name for x in natural for y in (x, *x.world))
        worlds = {term.name for x in natural for term in x.world}
        for name, value in absorbing:
            event = name, match_value(name, value, sample.domains.get(name, ()))
            treatments = {name: levels.get(name) for name in query.treatments}
            asked = {*arms.queries[0].outcomes, *arms.queries[0].covariates}
            fill = missing.absorbed(sample, self.graph, event, treatments, asked, self._fills)
            sample = self._add(replace(fill, shunned=shunned), sample)
            if lacking := twofold & {*fill.treatments, *fill.unread} - worlds:
                raise InputError(
                    f"the natural effect needs the value that {min(lacking)} would have had, and "
                    f"after {spelled(dict([event]))} it has none"
                )
            _require_readable(fill, arms, asked - fill.settled, self.graph)
            own = arms.queries[0]
            if not any(x.name == name and _differs(x, event[1]) for x in own.given):
                self.made_up.update(fill.treatments)
            if natural_value := self.made_up.intersection(asked):
                raise InputError(
                    f"{min(natural_value)} has no value of its own after {spelled(dict([event]))}. "
                    f"To ask about the others, give another value of {name} as a condition."
                )
        for name in graph.sort(levels.keys() - twofold):
            level = levels[name]
            found = self._censoring(sample, name, level) if level else None
            if found and twofold.isdisjoint(found.unread):
                sample = self._add(found, sample)
        for name in query.outcomes if self.missing in ("bound", "level") else ():
            if name in names and sample.missing(name).any():
                sample = self._bound(name, sample)
        whole = {name for name in names - self.continuous if not sample.missing(name).any()}
        self.flawed = {n: why for n, why in self.flawed.items() if n not in whole}

    @property
    def as_recorded(self) -> Source:
        return self._unfilled

    @property
    def kept_levels(self) -> set[str] | None:
        """The treatments at whose other levels values are missing. None if more was filled in."""
        return None if self.absorbing or self.recorded else {fill.marker for fill in self._fills}

    def _censoring(self, sample: Sample, treatment: str, level: str) -> Fill | None:
        """Recorded values are set aside too only if a formula is sure to do without them."""
        for partly in (True, False):
            if not (fill := missing.censoring(sample, self.graph, treatment, level, partly)):
                return None
            if partly and self._broken_edges(fill):
                continue
            rows, known = fill.rows(sample), fill.unread & {*sample.codes, *sample.numbers}
            if known == fill.unread and not any(missing.varies(sample, n, rows) for n in known):
                return fill
            graph = fill.applied_to(self.graph)
            query = self.query
            parts = query.outcomes, query.treatments, {*query.covariates} - {*query.treatments}
            plain = Query(*(tuple(map(Symbol, sorted(part))) for part in parts))
            added = {b for _, b in set(graph.directed) - set(self.graph.directed)}
            same = not partly or added.isdisjoint(graph.ancestors(query.variables))
            if same and isinstance(solve(graph, plain), Solution):
                return fill
        return None

    def _broken_edges(self, fill: Fill) -> list[Edge]:
        return [edge for edge in self._monotone if fill.breaks(edge, self.graph)]

    def _add(self, fill: Fill, sample: Sample) -> Sample:
        event = spelled({fill.marker: fill.value})
        for parent, child in self._broken_edges(fill):
            lacking = self.graph.ancestors([child]) & {*fill.unread, *fill.treatments}
            raise InputError(
                f"monotone cannot be used on {parent} -> {child}, since those "
                f"{'with' if fill.absorbing else 'without'} {event} have no "
                f"{listing(self.graph.sort(lacking))} of their own. Leave that edge out."
            )
        self._fills.append(fill)
        before, self.graph = self.graph, fill.applied_to(self.graph)
        arrows = {*self.graph.drawn_directed} - {*before.drawn_directed}
        arcs = {*self.graph.drawn_bidirected} - {*before.drawn_bidirected}
        self._gained += [*map(" -> ".join, sorted(arrows)), *map(" <-> ".join, sorted(arcs))]
        rows, order = rows_text(round(sample.rows[fill.rows(sample)].sum())), self.graph.sort
        if fill.absorbing:
            later = listing(order(fill.treatments)) or "none"
            self._remarks.append(
                f"{event} is absorbing: in its {rows}, later treatments ({later}) are taken not "
                "to apply, and the outcome is the one recorded."
            )
        else:
            self._remarks.append(
                f"Under do({event}), the {rows} with another {fill.marker} count only for what "
                f"came before, and need no {listing(order(fill.unread))}."
            )
        filled = fill(sample)
        self.impossible = [
            own for cell in self.impossible for own in _where_recorded(cell, fill, sample, filled)
        ]
        return filled

    def _bound(self, outcome: str, sample: Sample) -> Sample:
        named = {*self.query.variables}.union(*self._monotone)
        if later := self.graph.descendants([outcome]) & named - {outcome}:
            where = "a query that" if later & {*self.query.variables} else "a run whose monotone"
            raise InputError(
                f"{outcome} has missing values, and cannot be bounded in {where} also names "
                f"what it causes ({listing(sorted(later))})"
            )
        for cell in (cell for cell in self.impossible if outcome in cell):
            others = {name: value for name, value in cell.items() if name != outcome}
            if (_having(sample, others, or_lacking=True) & sample.missing(outcome)).any():
                raise InputError(
                    f"{spelled(cell)} is declared impossible, and bounds for a missing {outcome} "
                    "cannot use that. Fill in the outcomes that it settles, or leave it out."
                )
        name = f"{outcome}_recorded"
        while name in (*self.graph.nodes, *self.graph.latent):
            name += "_"
        self.recorded[outcome] = name
        self.graph = missing.with_recording(self.graph, outcome, name)
        self.query = replace(self.query, do=(*self.query.do, Fixed(name, "1")))
        rows = rows_text(round(sample.rows[sample.missing(outcome)].sum()))
        self._remarks.append(
            f"{outcome} is missing in {rows}, where it may have had any of its values. The effect "
            f"is the one had it always been recorded: do({spelled({name: '1'})})."
        )
        return missing.recording(sample, outcome, name)

    def arrays(self, names: Sequence[str], numeric: Collection[str], counting: bool) -> Sample:
        outcomes = {y for y, name in self.recorded.items() if y in names or name in names}
        wanted = {*names, *outcomes, *(fill.marker for fill in self._fills)}
        own = sorted(wanted - {*self.recorded.values()})
        sample = super().arrays(own, {*numeric, *(outcomes - {*names})}, counting)
        for fill in self._fills:
            sample = fill(sample)
        for outcome in outcomes:
            sample = missing.recording(sample, outcome, self.recorded[outcome])
        return sample

    def notes(self, variables: Iterable[str], numeric: Collection[str] = ()) -> list[str]:
        note = f"To allow for what is not recorded, the graph gained {listing(self._gained)}."
        return [*super().notes(variables, numeric), *self._remarks, *[note] * bool(self._gained)]

    def complete(self, sample: Sample, names: Sequence[str]) -> Sample:
        if self.missing == "level":
            # A model takes a covariate's missing numbers for a level beside the others.
            names = [n for n in names if n in sample.codes or n in self.query.variables]
        lacking = [name for name in names if sample.missing(name).any()]
        if not lacking or (self.missing == "level" and {*lacking} <= sample.codes.keys()):
            return super().complete(sample, names)
        for fill, outcome in product(self._fills, {*lacking}.intersection(self.query.outcomes)):
            if fill.absorbing and (rows := fill.rows(sample) & sample.missing(outcome)).any():
                raise InputError(
                    f"after {spelled({fill.marker: fill.value})} the outcome is the one recorded, "
                    f"but {outcome} is empty in {rows_text(round(sample.rows[rows].sum()))} of "
                    "those. Fill it in, as by carrying a death forward."
                )
        harm = self._harm_of_dropping(sample, names, lacking)
        if self.missing == "drop" and not harm:
            return super().complete(sample, names)
        advice = [harm] if harm else []
        if {*lacking} <= {*self.query.outcomes}:
            advice.append('To bound the effect, use --missing bound (in Python, missing="bound").')
            if not harm:
                advice.append("If they are missing by pure chance, --missing drop leaves them out.")
        elif not harm:
            spelled_out = self.missing != "level"
            cut = 'Cut such a column with --bin, and let any rule test it for == "missing" first.'
            advice.append(self.advice(lacking) if spelled_out else cut)
        described = self.describe_missing(sample, names)
        raise InputError(f"values are missing in {described} {' '.join(advice)}")

    def _harm_of_dropping(
        self, sample: Sample, names: Sequence[str], lacking: Sequence[str]
    ) -> str | None:
        """Why the rows with missing values are needed all the same, and what to do instead."""
        settled = np.any([fill.rows(sample) for fill in self._fills], axis=0)
        causes = list(
            self._causes(sample.where(~settled) if self._fills else sample, names, lacking)
        )
        for (name, value), gone in causes[:1]:
            event = spelled({name: value})
            harm = (
                f"Everyone with {event} lacks {listing(gone)}, so dropping would remove them all."
            )
            others = [other for other in sample.domains[name] if other != value]
            if name in self.query.variables or event in self.absorbing:
                return f"{harm} Record their values, if they are known."
            if {*gone} & {*self.query.outcomes} and len(others) == 1:
                return (
                    f"{harm} If {event} marks loss to follow-up, add {spelled({name: others[0]})} "
                    f"inside do(). If it ends the study for them, as death does, record their "
                    f'outcome and say --absorbing "{event}".'
                )
            if {*gone} & {*self.query.treatments}:
                later = self.graph.descendants([name]).difference(self.query.variables)
                alike = (at for at, own in causes if {*own} & {*self.query.treatments})
                events = (spelled(dict([at])) for at in alike if at[0] in later)
                event = ", ".join([*self.absorbing, *events])
                return (
                    f"{harm} If later treatments do not apply after that, as after death, say "
                    f'so with --absorbing "{event}" (in Python, absorbing="{event}").'
                )
            return f"{harm} If the value does not exist for them, use --missing level."
        for fill in self._fills:
            if shared := sorted({*fill.unread, *fill.treatments}.intersection(lacking)):
                event = spelled({fill.marker: fill.value})
                having = "without" if fill.absorbing else "with"
                mark = "a variable, and intervene on it" if fill.absorbing else fill.marker
                return (
                    f"The effect needs {listing(shared)} for those {having} {event}, and dropping "
                    "some of them would change their share. If they were "
                    f"lost to follow-up, mark that in {mark}."
                )
        return None

    def _causes(
        self, sample: Sample, names: Sequence[str], lacking: Sequence[str]
    ) -> Iterator[tuple[tuple[str, str], Sequence[str]]]:
        """The values whose rows all lack some variable, more surely than chance would have it."""
        people = sample.mass if self.weighting == "counts" else sample.rows
        absent = {name: sample.missing(name) for name in lacking if len(sample)}
        exact = self.weighting == "exact"
        for name in self.graph.sort(sample.codes.keys() & names):
            found: dict[int, list[str]] = {}
            codes, size = sample.codes[name] + 1, len(sample.domains[name]) + 1
            totals = np.bincount(codes, people, size)[1:]
            for other in (other for other in absent if other != name):
                recorded = np.bincount(codes[~absent[other]], minlength=size)[1:]
                rate = people[absent[other]].sum() / people.sum()
                telling = (exact and rate < 1) | (rate ** (totals - 1).clip(0) < _CHANCE)
                for code in np.flatnonzero((recorded == 0) & (totals > 0) & telling).tolist():
                    found.setdefault(code, []).append(other)
            for code, gone in found.items():
                yield (name, sample.domains[name][code]), self.graph.sort(gone)
