"""`check` on a table: which columns are counted, and the verdicts on them."""

from __future__ import annotations

from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import chain

import numpy as np

from posverify import limits
from posverify.bounds.monotone import require_direct
from posverify.data.cells import match_value
from posverify.data.source import Source
from posverify.decide import impossible as declared
from posverify.decide.adjusting import Adjustment
from posverify.decide.choice import adjustment_sets
from posverify.decide.effect import Effect
from posverify.derive.reduce import acting_nodes
from posverify.errors import InputError, listing
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query
from posverify.models.table import Table
from posverify.tasks import check_model
from posverify.tasks.check_arms import Arms
from posverify.tasks.check_inputs import in_spelling_of
from posverify.tasks.check_job import Job
from posverify.tasks.check_missing import Completed
from posverify.tasks.check_result import Check

#: The value that is allowed beside the only one seen.
OTHER = "(other)"
_ROWS_IN_A_STRATUM = 20


def on_table(job: Job, source: Completed) -> Check:
    """Try first without the flawed columns, and take them in only while they might help."""
    numeric = job.query.outcomes if job.means_only else ()
    # The split of a continuous outcome keeps the graph only if nothing observed reads it.
    later = job.graph.descendants(source.continuous.intersection(numeric)) - job.needed
    left_out: frozenset[str] = frozenset()
    between = (job.graph.descendants([a]) & job.graph.ancestors([b]) for a, b in job.monotone)
    kept = job.needed.union(*(names - source.continuous for names in between))
    choices = _column_choices(job.graph, job.query, source, kept)
    if not job.arms.are_ordinary:
        choices = chain(choices, [source.flawed.keys() - job.graph.ancestors(job.needed)])
    for hidden in dict.fromkeys(map(frozenset, choices)):
        if continuous := source.continuous - hidden - later - check_model.needing_levels(job.arms):
            if modelled := _needing_model(job, source, _hiding(job, hidden | later), continuous):
                return modelled
            hidden |= continuous if continuous.isdisjoint(job.needed) else set()
        graph = _hiding(job, hidden | later)
        waiting = source.continuous & (hidden | continuous)
        arms = Arms((job.query,)) if job.arms.are_ordinary else job.arms
        if waiting and check_model.lost_by_hiding(job.graph, graph, arms):
            continue
        try:
            counted = source.count(graph.nodes, numeric)
        except InputError as error:
            raise InputError(f"{error}{_why_needed(left_out - hidden)}") from None
        result = _begun(job, source, graph, counted)
        assert result.table
        decider = job.decider(graph, result.query, result.table, result.impossible)
        decider.require_possible()
        effects = job.identified(decider, result.query)
        effects = check_model.left_open(effects, job.graph, continuous)
        # A confounder is plainly needed. A column that empty strata call for is not.
        left_out = hidden if any(e.violations.gaps for e in effects) else frozenset()
        if not any(_more_columns_might_help(job.graph, effect) for effect in effects):
            break
    notes = [*source.notes(result.graph.nodes, numeric), *result.notes]
    notes += _two_point_notes(result.graph, job.query, source, counted)
    result = replace(result, effects=effects, notes=notes)
    if any(effect.verdict == "needs a model" for effect in effects):
        return job.summed_up(result, decider)
    assert result.table
    result = job.settled(result, decider, result.table, source.kept_levels)
    return (
        replace(result, notes=[*result.notes, _hidden_note(result, hidden)]) if hidden else result
    )


def _hidden_note(result: Check, hidden: Set[str]) -> str:
    return (
        "These columns have missing or continuous values. The verdicts do not need them, "
        f"so they were treated as unobserved: {listing(sorted(hidden))}."
        + " Bounds that use them, binned or declared, may be narrower."
        * any(effect.verdict != "identified" for effect in result.leading)
    )


def _hiding(job: Job, nodes: Set[str]) -> Graph:
    return job.graph.hide(nodes) if nodes else job.graph


def _begun(job: Job, source: Source, graph: Graph, counted: Table) -> Check:
    """A result with no effects yet, whose query and declared cells are spelled as in the table."""
    table, notes = _with_room_to_vary(counted, graph, job.query)
    _require_numbers(job.arms, table.domains)
    require_direct(job.monotone, job.graph, {*graph.latent} - {*job.graph.latent})
    _require_order(job, source, table)
    query = _among_seen(job.query, table)
    patterns = declared.matched(job.patterns, table.domains)
    declared.require_absent(table, patterns)
    result = Check(graph, query, "table", table.domains, (), table=table, source=source)
    return replace(result, notes=notes, impossible=patterns)


def _needing_model(job: Job, source: Completed, graph: Graph, continuous: Set[str]) -> Check | None:
    """The result, if a formula for the query reads these continuous columns."""
    read, short = check_model.read_by_formulas(graph, job.arms, job.query, job.named, continuous)
    if continuous.isdisjoint(read):
        return None
    numeric, read = job.query.outcomes if job.means_only else (), read | job.needed
    result = _begun(job, source, graph, source.count(read - continuous, numeric))
    assert result.table
    decider = check_model.NeedsModel(graph, result.table, short, source.recorded.values())
    effects = job.identified(decider, result.query)
    notes = source.notes(read, {*numeric, *continuous})
    return job.summed_up(replace(result, effects=effects, notes=notes), decider)


def _among_seen(query: Query, table: Table) -> Query:
    for name, value in query.values.items():
        try:
            match_value(name, value, table.domains[name])
        except InputError as error:
            hint = " To ask about a value that was never seen, declare them all with --domain."
            raise InputError(f"{error}{'' if name in table.declared else hint}") from None
    return in_spelling_of(query, table.domains)


def _why_needed(columns: Set[str]) -> str:
    """What to add to the error about flawed columns, if the effect was first tried without them."""
    if not columns:
        return ""
    names = listing(sorted(columns))
    return (
        f"\nNo formula that leaves out {names} identifies the whole effect on these data. To see "
        f"the verdicts and bounds without {names}, write [latent] after the name in the graph."
    )


def _column_choices(
    graph: Graph, query: Query, source: Source, needed: set[str]
) -> Iterator[set[str]]:
    """The columns to leave out, for each try. A flawed one is used only if the answer needs it."""
    spare = set(source.flawed) - needed
    if not spare:
        yield spare
        return
    sets = [adjust for _, adjust in adjustment_sets(graph, query)]
    if sets and set(sets[0]) == set(graph.adjusted):
        spare -= set(sets[0])
    yield spare
    if sets:
        yield spare.difference(min(sets, key=lambda adjust: len(spare.intersection(adjust))))
    acting = acting_nodes(graph, query)
    yield spare.difference(acting, *sets)
    # An instrument, or any column that shares a latent with these, can pin that latent down.
    yield spare.difference(graph.with_parents(graph.district(acting)), *sets)


def _more_columns_might_help(graph: Graph, effect: Effect) -> bool:
    """No column helps if an empty stratum is a setting of the outcome's own parents."""
    if effect.verdict != "unknown":
        return False
    outcome, *others = effect.cell.outcomes
    if others or not isinstance(effect.source, Adjustment) or effect.source.adjusts_for_descendants:
        return True
    return not any(set(gap.scope) <= set(graph.parents[outcome]) for gap in effect.violations.gaps)


def coded_strata(job: Job, source: Source, weighting: str | None) -> Domains:
    """Columns of many whole numbers that no model could use, and that can serve as strata.

    An exact distribution needs no model, and where there is no formula there is none to fit.
    """
    names = source.continuous & job.graph.ancestors(job.needed) - {*job.query.variables}
    exact = names and (weighting or source.weighting) == "exact"
    if not names or (not exact and check_model.has_formula(job.graph, job.arms)):
        return {}
    found = {}
    for name, levels in source.columns(sorted(names)).items():
        values = np.unique(levels.numbers[~np.isnan(levels.numbers)])
        filled = source.weights or levels.times.sum() >= _ROWS_IN_A_STRATUM * len(values)
        if filled and len(values) <= limits.CODED_STRATA and not (values % 1).any():
            found[name] = tuple(str(int(value)) for value in values)
    return found


def has_continuous_outcome(query: Query, source: Source) -> bool:
    """Whether only the mean can be meant: each single value of the outcome is one person's."""
    term, *others = query.outcome
    return term.name in source.continuous and not others and term in query.ranging


def _two_point_notes(graph: Graph, query: Query, source: Source, table: Table) -> list[str]:
    """What it means for the verdicts that the outcome was split between its two ends, if it was."""
    name = query.outcomes[0]
    if name not in source.continuous or len(table.domains[name]) != 2:
        return []
    if later := graph.children[name]:
        raise InputError(
            f"{name} is continuous and causes {later[0]}, which the question needs. "
            f"Cut it into bins with --bin {name}=CUTS."
        )
    low, high = table.domains[name]
    return [
        f"{name} is continuous, so its mean is given. Bounds assume that it stays within the range "
        f"seen, {low} to {high}, and in a pair of models it takes only those two values."
    ]


def _with_room_to_vary(table: Table, graph: Graph, query: Query) -> tuple[Table, list[str]]:
    """Allow a second value to each outcome or mediator that was seen with only one."""
    acting = graph.ancestors(query.outcomes + query.covariates)
    affected = graph.descendants(query.treatments, acting).difference(query.treatments)
    lone = sorted(n for n in affected - table.declared if len(table.domains.get(n, ())) == 1)
    widened = {name: (*table.domains[name], OTHER) for name in lone}
    notes = [
        f"{name} was seen with only one value, so another is allowed, called {OTHER}. "
        "Declare its domain to say otherwise."
        for name in lone
    ]
    return replace(table, domains={**table.domains, **widened}) if lone else table, notes


def _require_numbers(arms: Arms, domains: Domains) -> None:
    """A rule or a range may test whether a variable is `OTHER`, but cannot compute with that."""
    for expression in arms.expressions:
        last = {name: domains.get(name, "0")[-1] for name in expression.names}
        if lone := [name for name, value in last.items() if value == OTHER]:
            try:
                expression.at(list(last.values()))
            except InputError:
                raise InputError(
                    f"{lone[0]} was seen with only one value, and the query computes with it. "
                    "Declare all that it could have with --domain."
                ) from None


def _require_order(job: Job, source: Source, table: Table) -> None:
    """Monotonicity needs every value of its variables to have a rank."""
    for parent, child in job.monotone:
        start = f"monotone cannot be used on {parent} -> {child}, since"
        for name in sorted({parent, child} - table.declared):
            if table.domains.get(name, "0")[-1] == OTHER:
                raise InputError(
                    f"{start} {name} was seen with only one value. State all that it could have, "
                    "from lowest to highest, with --domain."
                )
        for name in (parent, child) if source.missing == "level" else ():
            if {"missing", "(missing)"}.intersection(table.domains.get(name, ())):
                raise InputError(
                    f"{start} a missing {name} is neither higher nor lower than its other values. "
                    "Leave that edge out."
                )
