"""`check`: is each cell of a query identified on this table, network or declared support?"""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, cast, get_args

import numpy as np

from posverify.bounds import Bounds
from posverify.bounds.monotone import monotone_edges
from posverify.data.loading import Missing, Source, open_table
from posverify.deadline import DEFAULT_TIMEOUT, Deadline
from posverify.decide import impossible as declared
from posverify.decide.effect import Decider, Effect
from posverify.decide.on_declared import DeclaredDecider
from posverify.decide.on_network import NetworkDecider
from posverify.decide.on_table import TableDecider
from posverify.decide.verdicts import Progress, identify_all, refute_all
from posverify.derive.methods import marked_set
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.errors import InputError, kind_of, listing, require_choice
from posverify.estimate import quantities
from posverify.estimate.tightest import tightest, unless_bounded
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query, as_domains, complete_domains
from posverify.language.terms import Fixed, Prob
from posverify.language.walk import variables_of
from posverify.models.distribution import Distribution
from posverify.models.model import Model
from posverify.models.sample import Weighting
from posverify.models.table import Table
from posverify.tasks import check_inputs as inputs
from posverify.tasks import check_model, check_sample
from posverify.tasks.check_arms import Arms
from posverify.tasks.check_missing import Completed, absorbing_events
from posverify.tasks.check_proof import passed
from posverify.tasks.check_result import Check


def check(
    graph: object,
    query: object = None,
    data: object = None,
    weights: str | None = None,
    domains: object = None,
    bins: Mapping[str, Sequence[object]] | None = None,
    impossible: object = None,
    *,
    versus: str | None = None,
    monotone: object = None,
    adjust: object = None,
    formula: object = None,
    missing: Missing = "stop",
    na: object = None,
    absorbing: object = None,
    mean: bool = False,
    weighting: Weighting | None = None,
    cluster: str | None = None,
    learner: object = None,
    bootstrap: int = 0,
    seed: int = 0,
    which: int | str | None = None,
    sheet: int | str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    one_per_row: bool = False,
    keep_stray: bool = False,
    timeout: float | None = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> Check:
    """Give each cell of the query a formula that works, or two models that show that none can.

    `data` is a file, a data frame, a dict of columns or a `Distribution`. With no data, `graph` is
    a Bayesian network, or `domains` and `impossible` describe the support.

    `adjust` or `formula` names the formula to estimate with. `missing` is "stop", "drop" or
    "level". `mean` asks only for the mean of a numeric outcome, which may then be continuous.
    `weighting` says whether `weights` are "counts", "survey" or "exact", and `cluster` names the
    sampling units. `learner` is a scikit-learn classifier and regressor, or False for no model.
    `bootstrap` is a number of resamples, drawn from `seed`. The options from `which` to
    `keep_stray` settle what a file leaves open. `timeout` starts once the data are read.
    """
    Deadline(timeout)
    options = check_sample.Options.of(weighting, learner, bootstrap, seed)
    require_choice(missing, "missing", get_args(Missing))
    for name, flag in (("mean", mean), ("one_per_row", one_per_row), ("keep_stray", keep_stray)):
        if not isinstance(flag, bool | np.bool_):
            raise InputError(f"{name} must be True or False, not {kind_of(flag)}")
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function, not {kind_of(progress)}")
    reading: dict[str, Any] = {
        "weights": weights,
        "weighting": weighting,
        "bins": bins,
        "sheet": sheet,
    }
    reading |= {"encoding": encoding, "decimal": decimal, "na": na, "cluster": cluster}
    reading |= {"one_per_row": one_per_row, "keep_stray": keep_stray}
    if data is None:
        sampling = {"bootstrap": bootstrap, "learner": learner}
        _refuse(
            reading | sampling | {"absorbing": absorbing},
            "needs a table: give one as data (--data)",
        )
    network = inputs.as_network(graph) if data is None or isinstance(graph, Model) else None
    causal = network.graph if network else as_graph(graph, which)
    arms = Arms.of(inputs.query_on(query, causal), versus, causal)
    asked = arms.roles
    if not arms.are_ordinary:
        _refuse({"adjust": adjust, "formula": formula}, "is for ordinary effects only")
    patterns = [inputs.by_node(cell, causal) for cell in declared.parse_impossible(impossible)]
    causal.require((name for pattern in patterns for name in pattern), "impossible")
    named = inputs.Named.of(causal, asked, adjust, formula, timeout)
    job = _Job(causal, asked, arms, patterns, named, mean, timeout, progress or (lambda *_: None))
    job = replace(job, monotone=monotone_edges(monotone, causal))
    if data is None and network:
        given = {"domains": domains, "impossible": impossible, "adjust": adjust, "formula": formula}
        _refuse(given, "does not apply to a network, which states its own distribution")
        return passed(job.on_network(network), job.deadline)
    if data is None:
        _refuse({"monotone": monotone}, "needs a table or a network")
        if domains is None and not patterns:
            raise InputError(
                "there is nothing to check: give a table (--data), a network in BIF, or the "
                "domains and the impossible cells (--domain, --impossible)"
            )
        return passed(job.on_declared(inputs.by_node(as_domains(domains), causal)), job.deadline)
    if isinstance(data, Distribution):
        data, reading["weights"], domains = inputs.as_columns(data, domains)
        reading["weighting"] = "exact"
    job.progress("reading the table", 0, 0)
    source = open_table(data, causal.nodes, domains=as_domains(domains), missing=missing, **reading)
    source = Completed(source, causal, asked, absorbing_events(absorbing, causal, asked), patterns)
    if source.graph is not causal:
        named = inputs.Named.of(source.graph, source.query, adjust, formula, timeout)
        job = replace(job, graph=source.graph, query=source.query, named=named)
    result = job.on_source(source)
    result = check_sample.on_sample(result, options, patterns, job.deadline, job.progress)
    counting = {
        "graph": causal,
        "query": arms.queries[0],
        "domains": as_domains(domains),
        "mean": mean,
    }
    counting |= {"versus": versus} if versus else {}
    counting |= {"absorbing": source.absorbing, "impossible": patterns} if absorbing else {}
    return passed(replace(result, asked=counting | reading | {"missing": missing}), job.deadline)


def _refuse(options: Mapping[str, object], why: str) -> None:
    for name, value in options.items():
        if value:
            raise InputError(f"{name} {why}")


@dataclass(frozen=True)
class _Job:
    graph: Graph
    #: An ordinary query, which stands for the arms wherever only its variables' roles matter.
    query: Query
    arms: Arms
    patterns: Sequence[declared.Pattern]
    named: inputs.Named
    means_only: bool
    timeout: float | None
    progress: Progress
    monotone: Sequence[tuple[str, str]] = ()

    def on_network(self, model: Model) -> Check:
        query = inputs.in_spelling_of(self.query, model.domains)
        decider = self.arms.decider(self.graph, query, model, self.deadline)
        decider = decider or NetworkDecider(model, query, self.deadline)
        bounds = Bounds(self.graph, query, model, self.deadline, self.monotone)
        effects = self._bounded(bounds, decider, self._identified(decider, query))
        result = Check(self.graph, query, "network", model.domains, effects, network=model)
        return self._summed_up(result, decider, bounds)

    def on_declared(self, stated: Domains) -> Check:
        graph = self.graph
        graph.require(stated, "domains")
        events = [Prob(Fixed(*item) for item in pattern.items()) for pattern in self.patterns]
        domains = complete_domains(graph.nodes, {}, [*self.arms.mentioned, *events])
        inputs.require_one_spelling({n: v for n, v in domains.items() if n not in stated})
        domains |= stated
        query = inputs.in_spelling_of(self.query, domains)
        patterns = declared.matched(self.patterns, domains)
        decider = DeclaredDecider(graph, query, domains, patterns, self._needed, self._decider)
        effects = self._refuted(decider, self._identified(decider, query))
        notes = ["There are no data, so there are verdicts but no estimates."]
        if assumed := [name for name in decider.relevant if name not in stated]:
            notes.append(
                f"No domain was given for {listing(assumed)}; the result lists those assumed."
            )
        if decider.merged:
            notes.append(
                f"The strata are not split by {listing(decider.merged)}, which may take any value."
            )
        result = Check(graph, query, "declared support", domains, effects, notes=notes)
        return self._summed_up(replace(result, impossible=patterns), decider)

    def on_source(self, source: Source) -> Check:
        if not self.means_only and inputs.has_continuous_outcome(self.query, source):
            return replace(self, means_only=True).on_source(source)
        numeric = self.query.outcomes if self.means_only else ()
        later = self.graph.descendants(source.continuous.intersection(numeric)).difference(numeric)
        choices = inputs.column_choices(self.graph, self.query, source, self._needed)
        left_out: frozenset[str] = frozenset()
        for hidden in dict.fromkeys(map(frozenset, choices)):
            unused = hidden | (later - self._needed)
            if continuous := source.continuous.difference(unused, self.query.variables):
                if result := self._needing_model(source, unused, continuous):
                    return result
                if continuous.isdisjoint(self._needed):
                    hidden, unused = hidden | continuous, unused | continuous
            graph = self.graph.hide(unused) if unused else self.graph
            if hidden & source.continuous and check_model.lost_by_hiding(
                self.graph, graph, self.query
            ):
                continue
            try:
                counted = source.count(graph.nodes, numeric)
            except InputError as error:
                raise InputError(f"{error}{inputs.why_needed(left_out - hidden)}") from None
            table, notes = inputs.with_room_to_vary(counted, graph, self.query)
            notes += inputs.two_point_notes(graph, self.query, source, counted)
            query = inputs.among_seen(self.query, table)
            patterns = declared.matched(self.patterns, table.domains)
            declared.require_absent(table, patterns)
            decider = self._decider(graph, query, table, patterns)
            decider.require_possible()
            effects = self._identified(decider, query)
            effects = check_model.left_open(effects, self.graph, continuous)
            # A confounder is plainly needed. A column that empty strata call for is not.
            left_out = hidden if any(e.violations.gaps for e in effects) else frozenset()
            if not any(inputs.more_columns_might_help(self.graph, effect) for effect in effects):
                break
        bounds = Bounds(
            graph, query, table, self.deadline, self.monotone, patterns, not decider.named
        )
        exact = all(effect.verdict != "needs a model" for effect in effects)
        effects = self._bounded(bounds, decider, effects) if exact else effects
        if patterns:
            marked = {e.violations: replace(e.violations, impossible=patterns) for e in effects}
            effects = [replace(effect, violations=marked[effect.violations]) for effect in effects]
        notes = source.notes(graph.nodes, numeric) + notes
        if hidden and exact:
            notes.append(
                "These columns have missing or continuous values. The answer does not need them, "
                f"so they were treated as unobserved: {listing(sorted(hidden))}."
            )
        result = Check(graph, query, "table", table.domains, effects, table=table, source=source)
        result = replace(result, notes=notes, impossible=patterns)
        return self._summed_up(result, decider, bounds if exact else None)

    def _needing_model(
        self, source: Source, unused: Set[str], continuous: Set[str]
    ) -> Check | None:
        graph = self.graph.hide(unused) if unused else self.graph
        short = check_model.formula_for_a_model(graph, self.query, self.named, continuous)
        if not short:
            return None
        numeric = self.query.outcomes if self.means_only else ()
        read = self._needed.union(variables_of(short.formula))
        table = inputs.with_room_to_vary(
            source.count(read - continuous, numeric), graph, self.query
        )[0]
        declared.require_absent(table, declared.matched(self.patterns, table.domains))
        query = inputs.among_seen(self.query, table)
        decider = check_model.NeedsModel(graph, query, table, short)
        effects, notes = (
            self._identified(decider, query),
            source.notes(read, {*numeric, *continuous}),
        )
        result = Check(graph, query, "table", table.domains, effects, table=table, source=source)
        return self._summed_up(replace(result, notes=notes), decider)

    @property
    def _needed(self) -> set[str]:
        return {*self.query.variables, *self.named.variables}.union(*self.patterns, *self.monotone)

    @cached_property
    def deadline(self) -> Deadline:
        """One for the whole call. It starts when first asked for, once the data are read."""
        return Deadline(self.timeout)

    def _decider(
        self, graph: Graph, query: Query, table: Table, impossible: Sequence[declared.Pattern] = ()
    ) -> TableDecider:
        if decider := self.arms.decider(graph, query, table, self.deadline, impossible):
            return cast(TableDecider, decider)
        named = self.named.routes(graph, query, table, self.deadline)
        return TableDecider(graph, query, table, self.deadline, named, impossible)

    def _identified(self, decider: Decider, query: Query) -> list[Effect]:
        if self.means_only and not quantities.has_mean(query, decider.domains):
            raise InputError(
                "a mean needs one outcome, with no value stated and only numbers in its domain; "
                f"{query.outcomes[0]} has {listing(decider.domains[query.outcomes[0]])}"
            )
        arms = self.arms.spelled(query, decider.domains)
        found = (identify_all(decider, arm, self.means_only, self.progress) for arm in arms)
        return list({effect.cell: effect for effects in found for effect in effects}.values())

    def _refuted(self, decider: Decider, effects: list[Effect]) -> list[Effect]:
        return refute_all(decider, effects, self.means_only, self.progress)

    def _bounded(self, bounds: Bounds, decider: Decider, effects: list[Effect]) -> list[Effect]:
        return bounds.settled(effects, partial(self._refuted, decider), not self.means_only)

    def _summed_up(self, result: Check, decider: Decider, bounds: Bounds | None = None) -> Check:
        """Add the contrasts, the means, and a word on the graph's marked adjustment set."""
        against = self.arms.reference(result.query, result.domains)
        result = replace(result, query=self.arms.shown(result.query, result.domains))
        effects = () if self.means_only else result.effects
        numeric = result.basis != "declared support" and quantities.has_mean(
            result.query, result.domains
        )
        sides = quantities.mean_sides(result.effects) if numeric else []
        active = without_idle_treatments(result.graph, result.query.ordinary).treatments
        idle = set(result.query.treatments).difference(active) if self.arms.are_ordinary else ()
        more = unless_bounded(decider.other_pairs, bounds)
        whole = replace(
            result,
            effects=effects,
            contrasts=tightest(
                quantities.contrasts(quantities.cell_sides(effects), more, idle, against), bounds
            ),
            means=tightest([quantities.quantity((side,), more) for side in sides], bounds),
            mean_contrasts=tightest(quantities.contrasts(sides, more, idle, against), bounds),
            notes=[*marked_set(self.graph, without_values(self.query))[1], *result.notes],
        )
        if bounds:
            notes = [*bounds.notes, *whole.notes]
            whole = replace(whole, notes=notes, fit=bounds.fit, monotone=self.monotone)
        answers = (result.effects, whole.contrasts, whole.means, whole.mean_contrasts)
        for pair in (answer.certificate for group in answers for answer in group):
            if pair:
                pair.lift_deadline()
        return whole
