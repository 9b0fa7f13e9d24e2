"""The verdict on a formula from anywhere: a proof that it is the effect, or a model against it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Literal, NamedTuple

from posverify.deadline import Deadline, OutOfTime
from posverify.decide.on_condition import Pairs, PairSearch
from posverify.derive.auto import possible
from posverify.derive.counterfactual import effect_formula, given_is_possible
from posverify.derive.determinism import Determinism
from posverify.derive.expansion import are_equal, divisors_of
from posverify.derive.methods import Solution, solve
from posverify.derive.normal_form import Normaliser
from posverify.derive.post_hoc import Safety
from posverify.derive.simplify import finished
from posverify.errors import TooLarge, listing
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import (
    closure,
    naming,
    suitable_domains,
    suited,
    tested_in,
    tests_in,
)
from posverify.language.numbers import ratio_text
from posverify.language.query import Domains, Query, padded
from posverify.language.signs import both, expand
from posverify.language.walk import named_values
from posverify.models.model import Model
from posverify.smt.answers import ALL_DOMAINS, Impossible, Scope, Witness, scope_of
from posverify.smt.implication import why_vacuous
from posverify.smt.normal import has_difference
from posverify.smt.problem import without
from posverify.smt.sat import TooHard
from posverify.smt.search import Search
from posverify.witness.wrong_formula import Failure, Trial


class _Round(NamedTuple):
    """Random models of one kind. The last three fields are for `Trial.drawn`."""

    models: int
    size: int = 2
    zeros: float = 0.0
    varying: int | None = None


_POSITIVE = (_Round(6), _Round(3, size=3), _Round(1, size=4))
_WITH_ZEROS = (_Round(40, zeros=0.25), _Round(40, zeros=0.5), _Round(10, size=3, zeros=0.4))
#: At this size, two values pass a test of order and two fail it.
_AROUND_TESTS = (_Round(20, size=4, zeros=0.7),)
#: With more variables than `_FEW`, a formula can take long to evaluate unless most are constant.
_FEW = 12
_SPARSE = (_Round(20, varying=3), _Round(20, varying=6))
_SPARSE_WITH_ZEROS = (_Round(30, zeros=0.4, varying=2), _Round(20, zeros=0.4, varying=4))
#: How many of the solver's supports to try in each search, and how many models on each.
_SUPPORTS, _PAIR_SUPPORTS, _REDRAWS = 6, 20, 2
_STAYS_RIGHT = "so it stays right wherever it is defined."


@dataclass(frozen=True, kw_only=True)
class FormulaVerdict:
    verdict: Literal["sound", "unsound", "unknown"] = "unknown"
    evidence: str = ""
    #: What a verdict of `sound` covers. Latent variables may have any size.
    scope: Scope | None = None
    #: If it is sound only because no model counts, the reason.
    vacuous: str | None = None
    #: If the formula is right on positive models, a condition under which it is defined and right.
    condition: t.Condition | None = None
    #: The sizes for which `condition` is proved to suffice.
    condition_scope: Scope | None = None
    #: Probabilities that products with an unbounded factor never much exceed.
    dominating: tuple[t.Prob, ...] = ()
    failure: Failure | None = None
    #: The domains that the proof was for.
    stated: Domains = field(default_factory=dict)


class Auditor:
    """First whether the formula is right on positive models, then what zeros do to it."""

    def __init__(self, trial: Trial, stated: Domains, deadline: Deadline, pairs: Pairs) -> None:
        self.trial, self.stated, self.deadline, self.pairs = trial, stated, deadline, pairs
        self.graph, self.query = trial.graph, trial.query
        self.formula, self.assumed = trial.formula, trial.condition
        self._extra = sorted(self.formula.free.difference(self.query.terms))
        self._defined: t.Condition = t.Comparison(self.formula, ">=")
        #: What holds wherever the formula must be right. A difference may be defined and negative.
        signed = t.TRUE if has_difference(self.formula) else self._defined
        self._premise = both([self.assumed or t.TRUE, signed])
        #: The closure of the rules, which a proof may need, since it says that some value exists.
        self._closure = closure(self.query)
        #: Whether sizes say all that there is to say about the domains that are not stated.
        self._sizes_tell = tested_in(*trial.parts) <= stated.keys()
        self._somewhere = t.exists(self._extra, self._defined)
        self._undefined = without(self.assumed, self._somewhere) if self.assumed else t.FALSE
        self._facts = Determinism(self.graph, self.query, self._premise, stated, deadline)
        #: What is known so far, with the proof for positive models as its evidence.
        self._known = FormulaVerdict()
        self._obstacle = "no proof was found that it is right on positive models"

    def judge(self) -> FormulaVerdict:
        try:
            found = self._decide() or self._unknown(self._obstacle)
        except (OutOfTime, TooLarge) as error:
            found = self._unknown(str(error))
        return replace(found if found.failure else self._vacuous or found, stated=self.stated)

    def _decide(self) -> FormulaVerdict | None:
        few = len(self.trial.relevant) <= _FEW
        normaliser, safe, gap = Normaliser(self.graph, self.deadline), None, self._premise
        scope: Scope | None = ALL_DOMAINS
        proof = "The formula and the effect reduce to the same c-factors"
        if not self._is_effect(normaliser):
            # In a large graph even one model takes longer than the solver does.
            early = None if few or not self.assumed else self._by_determinism()
            if found := early or self._try(self._drawn(_POSITIVE if few else _SPARSE + _POSITIVE)):
                return found
            # A variable with one value is left to `_by_determinism`, whose scope is wider.
            scope, domains = None, self._relevant(self._domains(2))
            if min(map(len, domains.values())) > 1 and self._identical(None, domains):
                self.stated, scope = domains, scope_of(domains)
                proof = "At the stated sizes, the formula and the effect are one rational function"
        if scope:
            evidence = f"{proof}, so they are equal on every positive model. "
            self._known = FormulaVerdict(evidence=evidence)
            safe, gap, claim = self._gap(safety := Safety(self.formula, normaliser), self.graph)
            self._known = FormulaVerdict(
                evidence=evidence,
                condition=safe,
                condition_scope=scope if safe else None,
                dominating=tuple(safety.dominating),
            )
            if safe and (sizes := self._prove(gap)):
                return self._sound(evidence + claim, sizes if scope == ALL_DOMAINS else scope)
        return (
            self._vacuous
            or self._try(self._drawn(_WITH_ZEROS if few else _SPARSE_WITH_ZEROS))
            or self._by_determinism()
            or (None if self._is_defined else self._try(self._on_supports(self._undefined)))
            or self._try(chain(self._on_supports(gap), self._of_a_pair()))
            or (self._at_some_sizes(gap, evidence + claim) if safe else None)
            or (None if self._sizes_tell else self._try(self._drawn(_AROUND_TESTS)))
            or self._by_zeros()
        )

    def _is_effect(self, normaliser: Normaliser) -> bool:
        """Whether it is proved to be right on the positive models of the normaliser's graph."""
        effect = effect_formula(normaliser.graph, self.query)
        if effect is None:
            # What needs two worlds at once may cancel, as it does in the formula of `identify`.
            found = solve(normaliser.graph, self.query, deadline=self.deadline)
            effect = found.formula if isinstance(found, Solution) else None
        return effect is not None and are_equal(normaliser, self.formula, effect, self.stated)

    def _gap(self, safety: Safety, graph: Graph) -> tuple[t.Condition | None, t.Condition, str]:
        """A safe condition, what the models that count but break it meet, and words for no gap."""
        defined, continuous = safety.defined(), safety.continuous()
        if continuous is None:
            self._obstacle = f"a zero may hide {safety.unbounded[0]}, which may be unbounded"
            return None, self._premise, ""
        meaningful: t.Condition = t.TRUE
        query, ordinary = self.query, type(self.query) is Query
        if not (ordinary and safety.shows_positive(t.Prob(query.given, do=query.do))):
            meaningful = given_is_possible(graph, query, self.deadline)
        divisors = [expand(divisor, ">") for divisor in divisors_of(self.formula) or ()]
        everywhere = (t.for_all(sorted(d.free.intersection(self._extra)), d) for d in divisors)
        meaningful = both([meaningful, *everywhere])
        needed, somewhere = continuous, t.exists(self._extra, defined)
        if self._extra:
            # The formula must be right at each value of the extra variables that defines it.
            right = t.Forall(self._extra, t.Implies(defined, continuous))
            needed = both([somewhere, right]) if safety.unbounded else somewhere
        safe = finished(both([needed, meaningful]), self.query, self.deadline)
        self._obstacle = "some models are not covered by the proof, and none was seen to fail"
        if self.assumed:
            claim = f"The given condition implies a safe one, {_STAYS_RIGHT}"
            return safe, t.FALSE if self.assumed is safe else without(self.assumed, safe), claim
        if safety.unbounded or meaningful is not t.TRUE:
            claim = f"Being defined implies a safe condition, {_STAYS_RIGHT}"
            return safe, without(somewhere, safe), claim
        return safe, t.FALSE, f"No zero hides an unbounded factor, {_STAYS_RIGHT}"

    def _prove(self, gap: t.Condition) -> Scope | None:
        """The scope of a short proof that no model lies in the gap, if one is found."""
        if gap is t.FALSE:
            return ALL_DOMAINS
        goal = both([self._closure, gap])
        found = Search(goal, self.graph, self.stated, self.deadline).short_proof()
        return None if found is None else found.scope if found.proof.domains else ALL_DOMAINS

    @cached_property
    def _is_defined(self) -> bool:
        return bool(self._prove(self._undefined))

    def _at_some_sizes(self, gap: t.Condition, claim: str) -> FormulaVerdict | None:
        answer = Search(self._naming(gap), self.graph, self.stated, self.deadline).answer()
        if isinstance(answer, Impossible):
            self.stated = {**answer.proof.domains, **self.stated}
            return self._sound(claim, answer.scope)
        return self._try(self._like(answer.model)) if isinstance(answer, Witness) else None

    def _by_determinism(self) -> FormulaVerdict | None:
        if not self._is_defined:
            return None
        facts = self._facts
        rewritten = facts.with_interventions(self.formula)
        normaliser = Normaliser(self.graph, self.deadline)
        if rewritten is not self.formula and normaliser.equal(rewritten, self.query.formula):
            meaningful = possible(self.graph, self.query.given, self.query.do, self.deadline)
            if not Safety(rewritten, normaliser).unbounded and facts.follows(meaningful):
                why = (
                    "Everyone in the strata that it reads has the treatment, so by consistency the "
                    f"formula is {rewritten}. That reduces to the same c-factors as the effect."
                )
                return self._sound(why, scope_of(self.stated))
        for graph in facts.graphs():
            normaliser = Normaliser(graph, self.deadline)
            if self._is_effect(normaliser):
                safe, gap, claim = self._gap(Safety(self.formula, normaliser), graph)
                if safe and self._prove(gap):
                    why = (
                        f"Since {listing(facts.dependencies)}, the graph may be rewired. There the "
                        f"formula and the effect reduce to the same c-factors. {claim}"
                    )
                    return self._sound(why, scope_of(self.stated))
        return None

    def _by_zeros(self) -> FormulaVerdict | None:
        """A proof at given sizes, which must be ones at which some model meets the premise."""
        domains = self._relevant(self._domains(2))
        for sizes in (domains, self.stated):
            example = Search(self._naming(self._premise), self.graph, sizes, self.deadline).answer()
            if isinstance(example, Witness):
                domains = self._relevant(example.distribution.domains)
                break
        else:
            return None
        undefined = both([self._closure, self._undefined])
        answer = Search(undefined, self.graph, domains, self.deadline).answer()
        if not (isinstance(answer, Impossible) and self._identical(self._premise, domains)):
            return None
        why = (
            "At the stated sizes, the formula and the effect are one rational function under each "
            "pattern of zeros that counts."
        )
        others = " Other sizes were only tested." * bool(domains.keys() - self.stated.keys())
        return self._sound(why + others, scope_of(domains))

    def _naming(self, goal: t.Condition) -> t.Condition:
        """The same goal, whose witnesses have every value that the question names."""
        named = named_values(*self.trial.parts)
        values = [t.Fixed(name, value) for name, own in named.items() for value in own]
        tests = [t.for_all(sorted(b.free), t.Comparison(b, ">=")) for b in tests_in(self.formula)]
        return both([goal, suited(self.query), naming(values), *tests])

    def _identical(self, premise: t.Condition | None, domains: Domains) -> bool:
        from posverify.derive.identity import identical

        with suppress(TooLarge, TooHard):
            asked = self.graph, self.formula, self.query, premise, domains, self.deadline
            return self._sizes_tell and identical(*asked)
        return False

    @cached_property
    def _vacuous(self) -> FormulaVerdict | None:
        if self.trial.tried if self.assumed else self._known.evidence:
            return None
        subject = "meets the condition" if self.assumed else "defines the formula"
        counted = both([self._closure, self.assumed or self._premise])
        if why := why_vacuous(counted, self.graph, self.stated, self.deadline, subject):
            found = self._sound(f"There is nothing to prove, since {why}.", scope_of(self.stated))
            return replace(found, vacuous=why)
        return None

    def _domains(self, size: int) -> dict[str, tuple[str, ...]]:
        """The stated domains. Others hold the values named, and grow with `size` if they matter."""
        domains = dict.fromkeys(self.graph.nodes, padded((), 2))
        own = suitable_domains(self.trial.relevant, self.query, self.trial.parts, self.stated, size)
        return {**domains, **own, **self.stated}

    def _relevant(self, domains: Domains) -> Domains:
        return {node: domains[node] for node in sorted(self.trial.relevant)}

    def _drawn(self, rounds: Iterable[_Round]) -> Iterator[Model]:
        for number, size, zeros, varying in rounds:
            domains = self._domains(size)
            for _ in range(number):
                self.deadline.check()
                yield self.trial.drawn(domains, zeros, varying)

    def _on_supports(self, goal: t.Condition) -> Iterator[Model]:
        """Models on the supports that the solver finds, with few zeros and with many."""
        search = partial(Search, self._naming(goal), self.graph, self.stated, self.deadline)
        sparse = islice(search().smallest_witnesses(), _SUPPORTS)
        for witness in chain(sparse, search(dense=True).small_witnesses()):
            yield from self._like(witness.model)

    def _of_a_pair(self) -> Iterator[Model]:
        """Of two models that only the effect tells apart, the formula fails on one."""
        given = self._naming(self.assumed or self._somewhere)
        search = PairSearch(self.graph, self.query, given, self.stated, self.deadline, self.pairs)
        pair = search.decide(_PAIR_SUPPORTS).certificate
        for model in pair.models if pair else ():
            yield from self._like(model)

    def _like(self, model: Model | None) -> Iterator[Model]:
        assert model
        return chain([model], map(self.trial.redrawn, [model] * _REDRAWS))

    def _sound(self, evidence: str, scope: Scope) -> FormulaVerdict:
        return replace(self._known, verdict="sound", evidence=evidence, scope=scope)

    def _try(self, models: Iterable[Model]) -> FormulaVerdict | None:
        """The verdict `unsound`, if the formula fails on one of these models."""
        if not (failure := next(filter(None, map(self.trial.failure, models)), None)):
            return None
        failure = self.trial.shrunk(failure)
        assert failure.model.misfit(self.graph) is None
        fault = "the formula is undefined"
        if failure.formula is not None:
            effect = "undefined" if failure.effect is None else ratio_text(failure.effect)
            fault = f"the formula gives {ratio_text(failure.formula)}, but the effect is {effect}"
        model = "a model with every cell positive" if failure.positive else "a model"
        meets = " that meets the condition" if self.assumed else ""
        evidence = f"{self._known.evidence}On {model}{meets}, {fault}."
        return replace(self._known, verdict="unsound", evidence=evidence, failure=failure)

    def _unknown(self, reason: str) -> FormulaVerdict:
        tests = f"The formula survived tests on {self.trial.tried} exact models, which is no proof"
        return replace(self._known, evidence=f"{self._known.evidence}{tests}: {reason}.")
