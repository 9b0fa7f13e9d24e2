"""The stages of `check`: verdicts, bounds, and then contrasts and means."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import cast

from posverify.bounds import Bounds
from posverify.deadline import Deadline
from posverify.decide import impossible as declared
from posverify.decide.counterfactual import CounterfactualDecider
from posverify.decide.effect import Decider, Effect
from posverify.decide.on_declared import DeclaredDecider
from posverify.decide.on_network import NetworkDecider
from posverify.decide.on_table import TableDecider
from posverify.decide.verdicts import Progress, identify_all, refute_all
from posverify.decide.violations import Setting
from posverify.derive.methods import marked_set
from posverify.derive.reduce import without_idle_treatments, without_values
from posverify.errors import InputError, listing
from posverify.estimate import quantities
from posverify.estimate.tightest import tightest, unless_bounded
from posverify.graphs.graph import Graph
from posverify.language.query import Domains, Query, complete_domains
from posverify.language.terms import Fixed, Prob
from posverify.models.model import Model
from posverify.models.table import Table
from posverify.tasks import check_inputs as inputs
from posverify.tasks.check_arms import Arms
from posverify.tasks.check_named import Named
from posverify.tasks.check_result import Check

#: The searches leave a sample this share of the time, up to so many seconds.
_SAMPLE_SHARE, _SAMPLE_SECONDS = 0.4, 6
#: So many contrasts are given even once the time is up.
_FEW_CONTRASTS = 200

#: Treatments that no nearby question may change. With None, no such question is offered.
Kept = Collection[str] | None


@dataclass(frozen=True)
class Job:
    """One call of `check`, and the stages that every kind of input goes through."""

    graph: Graph
    #: An ordinary query, which stands for the arms wherever only its variables' roles matter.
    query: Query
    arms: Arms
    patterns: Sequence[declared.Pattern]
    named: Named
    means_only: bool
    timeout: float | None
    progress: Progress
    monotone: Sequence[tuple[str, str]] = ()
    on_sample: bool = False
    #: False where some people have no treatment of their own, as after an absorbing event.
    has_treated: bool = True

    def on_network(self, model: Model) -> Check:
        query = inputs.in_spelling_of(self.query, model.domains)
        decider: Decider = (
            NetworkDecider(model, query, self.deadline)
            if self.arms.are_ordinary
            else CounterfactualDecider(self.graph, query, model, self.deadline)
        )
        effects = self.identified(decider, query)
        result = Check(self.graph, query, "network", model.domains, effects, network=model)
        return self.settled(result, decider, model)

    def on_declared(self, stated: Domains) -> Check:
        graph = self.graph
        graph.require(stated, "domains")
        events = [Prob(Fixed(*item) for item in pattern.items()) for pattern in self.patterns]
        domains = complete_domains(graph.nodes, {}, [*self.arms.mentioned, *events])
        inputs.require_one_spelling({n: v for n, v in domains.items() if n not in stated})
        domains |= stated
        query = inputs.in_spelling_of(self.query, domains)
        patterns = declared.matched(self.patterns, domains)
        decider = DeclaredDecider(graph, query, domains, patterns, self.needed, self.decider)
        effects = self.refuted(decider, self.identified(decider, query))
        effects = self.remedied(effects, *decider.judged)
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
        return self.summed_up(replace(result, impossible=patterns), decider)

    @property
    def needed(self) -> set[str]:
        return {*self.query.variables, *self.named.variables}.union(*self.patterns, *self.monotone)

    @cached_property
    def limit(self) -> Deadline:
        """One for the whole call. It starts when first asked for, once the data are read."""
        return Deadline(self.timeout)

    @cached_property
    def deadline(self) -> Deadline:
        """For the searches. On a sample they leave time for its intervals, groups and models."""
        kept = min(_SAMPLE_SECONDS, _SAMPLE_SHARE * self.limit.seconds)
        return self.limit.less(kept * self.on_sample)

    def decider(
        self, graph: Graph, query: Query, table: Table, impossible: Sequence[Setting] = ()
    ) -> TableDecider:
        if not self.arms.are_ordinary:
            found = CounterfactualDecider(graph, query, table, self.deadline, impossible)
            return cast(TableDecider, found)
        named = self.named.routes(graph, query, table, self.deadline)
        return TableDecider(graph, query, table, self.deadline, named, impossible)

    @property
    def _stage(self) -> tuple[bool, Deadline, Progress]:
        return self.means_only, self.deadline, self.progress

    def identified(self, decider: Decider, query: Query) -> list[Effect]:
        arms = self.arms.spelled(query, decider.domains)
        if self.means_only and not quantities.has_mean(arms[0], decider.domains):
            raise InputError(
                "a mean needs one outcome, with no value or range stated and only numbers in its "
                f"domain; {query.outcomes[0]} has {listing(decider.domains[query.outcomes[0]])}"
            )
        found = (identify_all(decider, arm, *self._stage) for arm in arms)
        return list({effect.cell: effect for effects in found for effect in effects}.values())

    def settled(
        self, result: Check, decider: Decider, data: Table | Model, kept: Kept = ()
    ) -> Check:
        """Take the open effects through the bounds, the searches for pairs and the remedies."""
        graph, assumed = result.graph, (self.monotone, result.impossible)
        bounds = Bounds(graph, result.query, data, self.deadline, *assumed, not self.named.is_given)
        refute = partial(self.refuted, decider)
        effects = bounds.settled(list(result.effects), refute, not self.means_only)
        effects = self.remedied(effects, graph, data, kept)
        return self.summed_up(replace(result, effects=effects), decider, bounds)

    def refuted(self, decider: Decider, effects: list[Effect]) -> list[Effect]:
        return refute_all(decider, effects, *self._stage)

    def remedied(
        self,
        effects: list[Effect],
        graph: Graph,
        data: Table | Model,
        kept: Kept = (),
    ) -> list[Effect]:
        if all(effect.verdict != "not identifiable" for effect in effects):
            return effects
        from posverify.decide.remedies import Remedies

        return Remedies(graph, data, self.limit, kept).added(effects, self.means_only)

    def summed_up(self, result: Check, decider: Decider, bounds: Bounds | None = None) -> Check:
        """Add the contrasts, the means, and a word on the graph's marked adjustment set."""
        if patterns := result.impossible:
            marked = {
                e.violations: replace(e.violations, impossible=patterns) for e in result.effects
            }
            cells = [replace(e, violations=marked[e.violations]) for e in result.effects]
            result = replace(result, effects=cells)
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
        notes = [*marked_set(self.graph, without_values(self.query))[1], *result.notes]

        def contrasts(sides: Sequence[quantities.Side]) -> Iterator[quantities.Quantity]:
            found = quantities.contrasts(sides, more, idle, against, self.has_treated)
            for number, contrast in enumerate(found):
                if number >= _FEW_CONTRASTS and self.deadline.is_overdue:
                    notes.append(f"Some contrasts are left out, since {self.deadline.reached}.")
                    return
                yield contrast

        whole = replace(
            result,
            effects=effects,
            contrasts=tightest(contrasts(quantities.cell_sides(effects)), bounds),
            means=tightest([quantities.quantity((side,), more) for side in sides], bounds),
            mean_contrasts=tightest(contrasts(sides), bounds),
            notes=list(dict.fromkeys(notes)),
        )
        if bounds:
            notes = [*bounds.notes, *whole.notes]
            whole = replace(whole, notes=notes, fit=bounds.fit, monotone=self.monotone)
        answers = (result.effects, whole.contrasts, whole.means, whole.mean_contrasts)
        for pair in (answer.certificate for group in answers for answer in group):
            if pair:
                pair.lift_deadline()
        return whole
