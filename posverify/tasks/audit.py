"""`audit`: is a formula from anywhere right, and under which condition?"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeVar

from posverify.deadline import DEFAULT_TIMEOUT, Deadline, OutOfTime
from posverify.derive.auto import possible
from posverify.derive.methods import METHODS, Solution, at_values, finished, solve
from posverify.derive.normal_form import Normaliser
from posverify.derive.post_hoc import Safety
from posverify.derive.simplify import simplify
from posverify.errors import InputError, TooLarge, listing
from posverify.graphs.convert import as_graph
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.numbers import ratio_text
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.query import Domains, Query, as_domains, as_query, complete_domains, padded
from posverify.language.signs import both
from posverify.language.walk import variables_of
from posverify.models.model import Model
from posverify.smt.answers import ALL_DOMAINS, Impossible, Scope, Unknown, Witness
from posverify.tasks.result import Result, Status
from posverify.witness.wrong_formula import Failure, Trial

N = TypeVar("N", bound=t.Node)
Verdict = Literal["sound", "unsound", "unknown"]
_STATUS = {"sound": Status.HOLDS, "unsound": Status.FAILS, "unknown": Status.UNKNOWN}


class _Round(NamedTuple):
    """Random models of one kind. The last three fields are for `Trial.drawn`."""

    models: int
    size: int = 2
    zeros: float = 0.0
    varying: int | None = None


_POSITIVE = (_Round(6), _Round(3, size=3), _Round(1, size=4))
_WITH_ZEROS = (_Round(40, zeros=0.25), _Round(40, zeros=0.5), _Round(10, size=3, zeros=0.4))
#: With more variables than `_FEW`, a formula can take long to evaluate unless most are constant.
_FEW = 12
_SPARSE = (_Round(20, varying=3), _Round(20, varying=6))
_SPARSE_WITH_ZEROS = (_Round(30, zeros=0.4, varying=2), _Round(20, zeros=0.4, varying=4))
#: How many of the solver's supports to try, and how many models on each.
_SUPPORTS, _REDRAWS = 12, 3


@dataclass(frozen=True)
class Audit(Result):
    view = "audit"

    query: Query
    formula: t.Formula
    #: The condition under which the formula was audited, if one was given.
    assumed: t.Condition | None
    verdict: Verdict
    evidence: str
    #: What a verdict of `sound` covers. Latent variables may have any size.
    scope: Scope | None = None
    #: If the formula is right on positive models, a condition under which it is defined and right.
    condition: t.Condition | None = None
    #: The sizes for which `condition` is proved to suffice.
    condition_scope: Scope | None = None
    failure: Failure | None = None

    @property
    def model(self) -> Model | None:
        return self.failure.model if self.failure else None

    @property
    def domains(self) -> Domains | None:
        return self.failure.model.domains if self.failure else None

    @property
    def values(self) -> dict[str, str] | None:
        """Where the formula fails: the query's cell, and any extra variables."""
        if not self.failure:
            return None
        return {name + "'" * primes: v for (name, primes), v in self.failure.values.items()}

    @property
    def status(self) -> Status:
        return _STATUS[self.verdict]

    def to_dict(self) -> dict[str, Any]:
        failure = self.failure
        found, effect = (failure.formula, failure.effect) if failure else (None, None)
        return {
            "verdict": self.verdict,
            "evidence": self.evidence,
            "scope": self.scope,
            "condition": self.condition and str(self.condition),
            "condition_scope": self.condition_scope,
            "model": self.model and self.model.to_dict(),
            "domains": self.domains and {name: list(v) for name, v in self.domains.items()},
            "values": self.values,
            "formula_value": None if found is None else ratio_text(found),
            "effect": None if effect is None else ratio_text(effect),
            "query": str(self.query),
            "formula": str(self.formula),
        }


def audit(
    graph: object,
    query: object,
    formula: str | t.Formula,
    condition: str | t.Condition | None = None,
    domains: Mapping[str, object] | None = None,
    *,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Audit:
    """Prove or refute that the formula equals the effect wherever it is defined.

    With a `condition`, only the models that meet it count, and on those the formula must also be
    defined at some values of its extra variables. `domains` fixes the values of some variables.
    """
    deadline = Deadline(timeout)
    diagram, stated = as_graph(graph), as_domains(domains)
    asked = as_query(query, diagram)
    audited = _observational(parse_formula(formula), "the formula", diagram, asked)
    assumed = None
    if condition is not None:
        assumed = _observational(parse_condition(condition), "the condition", diagram, asked)
        assumed = t.for_all(sorted(assumed.free.difference(asked.terms)), assumed)
    diagram.require(stated, "domains")
    complete_domains(stated, stated, [asked.formula, audited, assumed or t.TRUE])
    auditor = _Auditor(diagram, Audit(asked, audited, assumed, "unknown", ""), stated, deadline)
    try:
        return auditor.run()
    except (OutOfTime, TooLarge) as error:
        return auditor.undecided(str(error))


def _observational(node: N, place: str, graph: Graph, query: Query) -> N:
    graph.require(variables_of(node), place)
    for part in t.postorder(node):
        if isinstance(part, t.Prob) and part.do:
            raise InputError(f"{place} holds {part}, which is not a function of the observations")
    return at_values(node, query)


class _Auditor:
    """First whether the formula is right on positive models, then whether zeros can spoil it."""

    def __init__(self, graph: Graph, blank: Audit, stated: Domains, deadline: Deadline) -> None:
        self.graph, self.stated, self.deadline = graph, stated, deadline
        #: What is known so far.
        self.result = blank
        self.query, self.formula, self.assumed = blank.query, blank.formula, blank.assumed
        self.trial = Trial(graph, self.query, self.formula, self.assumed, deadline)
        few = len(self.trial.relevant) <= _FEW
        self.first_rounds = _POSITIVE if few else _SPARSE + _POSITIVE
        self.with_zeros = _WITH_ZEROS if few else _SPARSE_WITH_ZEROS
        #: The proof for positive models, in words.
        self.proof = ""

    def run(self) -> Audit:
        normaliser = Normaliser(self.graph, self.deadline)
        scope: Scope = ALL_DOMAINS
        if normaliser.form(self.formula) == normaliser.form(self.query.formula):
            self.proof = "The formula and the effect reduce to the same c-factors"
        elif refuted := self._try_random(self.first_rounds):
            return refuted
        elif domains := self._identity():
            self.stated, scope = domains, {name: len(v) for name, v in domains.items()}
            self.proof = "At the stated sizes, the formula and the effect are one rational function"
        else:
            return self._without_proof()
        self.proof += ", so they are equal on every positive model. "
        return self._with_zeros(Safety(self.formula, normaliser), scope)

    def _domains(self, size: int) -> dict[str, tuple[str, ...]]:
        """The stated domains. Others hold the values named, and grow with `size` if they matter."""
        domains = dict.fromkeys(self.graph.nodes, padded((), 2))
        for node in self.trial.relevant:
            named = self.trial.named.get(node, ())
            domains[node] = padded(named, max(size, len(named) + size - 2))
        return {**domains, **self.stated}

    def _try_random(self, rounds: Iterable[_Round]) -> Audit | None:
        for number, size, zeros, varying in rounds:
            domains = self._domains(size)
            for _ in range(number):
                self.deadline.check()
                if failure := self.trial.failure(self.trial.drawn(domains, zeros, varying)):
                    return self._refuted(failure)
        return None

    def _identity(self) -> Domains | None:
        """The domains at which the formula is proved right on positive models, if any."""
        from posverify.derive.identity import TooManyTerms, identical

        wide = self._domains(2)
        domains = {node: wide[node] for node in sorted(self.trial.relevant)}
        with suppress(TooManyTerms):
            if identical(self.graph, self.formula, self.query.formula, domains, self.deadline):
                return domains
        return None

    def _without_proof(self) -> Audit:
        if refuted := self._try_random(self.with_zeros):
            return refuted
        if proved := self._by_constants():
            return proved
        outcome = self._search(self.assumed) if self.assumed else None
        if isinstance(outcome, Impossible) and outcome.complete:
            return self._sound("No model of the graph meets the condition.", outcome.scope)
        if isinstance(outcome, Audit):
            return outcome
        return self.undecided("no proof was found that it is right on positive models")

    def _by_constants(self) -> Audit | None:
        """A proof in the graph that remains when some variables can have only one value."""
        from posverify.derive.constants import cut_at_constants
        from posverify.smt.search import prove_impossible

        assumed = self.assumed or t.TRUE
        graph, cut = cut_at_constants(self.graph, self.query, assumed, self.stated, self.deadline)
        # A condition that no model meets makes everything constant, and has a plainer proof.
        if not cut or prove_impossible(assumed, self.graph, self.stated, self.deadline):
            return None
        inner = _Auditor(graph, self.result, self.stated, self.deadline).run()
        if inner.verdict != "sound":
            return None
        sizes = {name: len(values) for name, values in sorted(self.stated.items())}
        sizes |= inner.scope if isinstance(inner.scope, dict) else {}
        why = f"Only one value of {listing(cut)} can occur, so the graph may be cut there. "
        return self._sound(why + inner.evidence, sizes or ALL_DOMAINS)

    def _with_zeros(self, safety: Safety, scope: Scope) -> Audit:
        defined, continuous = safety.defined(), safety.continuous()
        if continuous is None:
            reason = f"a zero may hide {safety.unbounded[0]}, which is not known to be bounded"
            return self._try_random(self.with_zeros) or self.undecided(reason)
        meaningful: t.Condition = t.TRUE
        if not safety.shows_positive(t.Prob(self.query.given, do=self.query.do)):
            meaningful = possible(self.graph, self.query.given, self.query.do)
        extra = sorted(self.formula.free.difference(self.query.terms))
        somewhere = t.exists(extra, defined)
        # The formula must be right at each value of the extra variables that defines it.
        everywhere: t.Condition = t.TRUE
        if safety.unbounded:
            everywhere = t.for_all(extra, t.Implies(defined, continuous))
        needed = both([somewhere, everywhere] if extra else [continuous])
        safe = finished(both([needed, meaningful]), self.query)
        self.result = replace(self.result, condition=safe, condition_scope=scope)
        if self.assumed:
            gap = t.And((self.assumed, t.Not(safe)))
            claim = "The given condition implies one under which it is defined and stays right."
        elif safety.unbounded or meaningful is not t.TRUE:
            gap = t.And((somewhere, t.Not(safe)))
            claim = "Wherever it is defined, it meets a condition under which it stays right."
        else:
            claim = "No zero hides an unbounded factor, so it stays right wherever it is defined."
            return self._sound(self.proof + claim, scope)
        outcome = self._close(gap, safe)
        if isinstance(outcome, Audit):
            return outcome
        if isinstance(outcome, Unknown):
            return self.undecided(outcome.reason)
        return self._sound(self.proof + claim, scope if outcome == ALL_DOMAINS else outcome)

    def _close(self, gap: t.Condition, safe: t.Condition) -> Audit | Unknown | Scope:
        """Show that no model lies in the gap, or find one in it on which the formula fails."""
        if self.assumed is safe or simplify(gap) is t.FALSE or self._is_derived():
            return ALL_DOMAINS
        from posverify.smt.search import prove_impossible

        if prove_impossible(gap, None, None, self.deadline):
            return ALL_DOMAINS
        if refuted := self._try_random(self.with_zeros):
            return refuted
        outcome = self._search(gap)
        return outcome.scope if isinstance(outcome, Impossible) else outcome

    def _is_derived(self) -> bool:
        """Whether one of the methods derives this very formula and condition."""
        for method in METHODS if self.assumed else ():
            self.deadline.check()
            with suppress(InputError):
                found = solve(self.graph, self.query, method)
                pair = (found.formula, found.condition) if isinstance(found, Solution) else None
                if pair == (self.formula, self.assumed):
                    return True
        return False

    def _search(self, goal: t.Condition) -> Audit | Impossible | Unknown:
        """Try the formula on models whose supports the solver finds for a goal."""
        from posverify.smt.search import Search

        search, found = Search(goal, self.graph, self.stated, self.deadline), False
        for witness in islice(search.witnesses(), _SUPPORTS):
            found = True
            assert witness.model
            for model in self._variants(witness.model):
                if failure := self.trial.failure(model):
                    return self._refuted(failure)
        if found or isinstance(answer := search.answer(), Witness):
            return Unknown("some models are not covered by the proof, and none was seen to fail")
        return answer

    def _variants(self, model: Model) -> Iterator[Model]:
        if all(
            set(values) <= set(model.domains[name]) for name, values in self.trial.named.items()
        ):
            yield model
            for _ in range(_REDRAWS):
                yield self.trial.redrawn(model)

    def _sound(self, evidence: str, scope: Scope) -> Audit:
        return replace(self.result, verdict="sound", evidence=evidence, scope=scope)

    def _refuted(self, failure: Failure) -> Audit:
        failure = self.trial.shrunk(failure)
        assert failure.model.misfit(self.graph) is None
        if failure.formula is None:
            fault = "the formula is undefined"
        elif failure.effect is None:
            fault = f"the formula gives {ratio_text(failure.formula)}, but the effect is undefined"
        else:
            given, effect = ratio_text(failure.formula), ratio_text(failure.effect)
            fault = f"the formula gives {given}, but the effect is {effect}"
        model = "a model with every cell positive" if failure.positive else "a model"
        meets = " that meets the condition" if self.assumed else ""
        evidence = f"{self.proof}On {model}{meets}, {fault}."
        return replace(self.result, verdict="unsound", evidence=evidence, failure=failure)

    def undecided(self, reason: str) -> Audit:
        tests = f"The formula survived tests on {self.trial.tried} exact models, which is no proof"
        return replace(self.result, evidence=f"{self.proof}{tests}: {reason}.")
