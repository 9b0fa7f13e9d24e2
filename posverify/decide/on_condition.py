"""The verdict on a condition: a proof that it identifies an effect, or two models that meet it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Literal

from posverify import limits
from posverify.deadline import Deadline
from posverify.derive.determinism import Determinism
from posverify.derive.methods import at_values
from posverify.derive.sufficient import sufficient_conditions
from posverify.derive.zeros import CellRules
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import closure, suitable_domains, suited
from posverify.language.evaluate import Evaluator
from posverify.language.query import Domains, Query
from posverify.language.signs import both
from posverify.language.walk import substitute, variables_of
from posverify.models.generate import RandomModels
from posverify.models.model import Model
from posverify.models.pair import Pair
from posverify.models.positivity import meets
from posverify.smt.answers import Scope, Witness, scope_of, scope_text
from posverify.smt.problem import without
from posverify.smt.search import Search
from posverify.witness.assemble import certify, shrunk
from posverify.witness.under_condition import from_model
from posverify.witness.wrong_formula import redrawn

#: With more variables, going cell by cell on a support takes too long.
_FEW = 12
#: The supports on which an ordinary effect also gets the linear programs of `check`.
_THOROUGH_TRIES = 3
_DRAWN_MODELS = 12
#: Finds a pair for a cell, on a model's distribution or its support.
Pairs = Callable[[Graph, Query, Model, Deadline], Pair | None]


@dataclass(frozen=True, kw_only=True)
class PairVerdict:
    verdict: Literal["found", "none", "unknown"]
    certificate: Pair | None = None
    #: For `none`: the sound condition that the given one was proved to imply, and at which sizes.
    implied: t.Condition | None = None
    scope: Scope | None = None
    reason: str | None = None
    #: Whether there is no pair only because no model meets the condition. `reason` then says so.
    vacuous: bool = False


def premise_of(given: t.Condition, query: Query) -> t.Condition:
    """The condition at the query's values, for all values of its other free variables."""
    premise = at_values(given, query)
    premise = t.for_all(sorted(premise.free.difference(query.terms)), premise)
    return both([closure(query), premise])


@dataclass
class PairSearch:
    """Asks the solver for supports that meet the condition and break every sound one so far.

    Each support yields a pair, or a further sound condition that covers it, or neither.
    """

    graph: Graph
    query: Query
    given: t.Condition
    stated: Domains
    deadline: Deadline
    pairs: Pairs

    def __post_init__(self) -> None:
        self.premise, self._draws = premise_of(self.given, self.query), RandomModels()
        self._draws.heaviest = 9

    def decide(self, most_supports: int = limits.SUPPORTS_TRIED) -> PairVerdict:
        sound = list(dict.fromkeys(sufficient_conditions(self.graph, self.query, self.deadline)))
        for condition in sound:
            matching = Search(without(self.premise, condition), self.graph, None, self.deadline)
            matching.match_parts()
            if matching.settled:
                return self._none(condition)
        if len(self.graph.nodes) > _FEW:
            if type(self.query) is not Query and (found := self._on_drawn_models()):
                return found
            # Conditions from c-factors would be too long for a search at given sizes.
            sound = [each for each in sound if each is sound[0] or isinstance(each, t.Adj)]
        search = self._search(sound)
        first = next(search.smallest_witnesses(), None)
        # One condition at a time is easier to prove, and to read, than all of them together.
        found = (self._pair(first) or self._by_determinism()) if first else self._implied(sound)
        if found := found or self._without_the_unnamed():
            return found
        learnt: list[t.Condition] = []
        supports, tried = self._supports(search, sound), 0
        while tried < most_supports and (witness := next(supports, None)):
            tried += 1
            if self._rules and self._rules.covers(
                witness.distribution, self.query.at(witness.values)
            ):
                if found := self._implied(learnt := [self._rules.condition]):
                    return found
                search = self._search(sound + learnt)
                supports = self._supports(search, sound + learnt)
            elif found := self._pair(witness, thorough=tried <= _THOROUGH_TRIES):
                return found
        if search.settled:
            return self._none(t.any_of(sound + learnt))
        reason = f"no pair was found on {tried} supports, and no proof that there is none"
        if search.bounded:
            sizes = scope_text(search.bounded[-1].scope)
            reason = (
                f"there is no pair at {sizes}, but no proof covers all sizes; state the domains"
            )
        return PairVerdict(verdict="unknown", reason=reason)

    def _without_the_unnamed(self) -> PairVerdict | None:
        """What is identified with some variables unobserved is identified. A pair shows nothing."""
        named = {*variables_of(self.premise), *self.query.variables}
        if not 2 * len(named) <= _FEW < len(self.graph.nodes):
            return None
        graph = self.graph.hide(set(self.graph.nodes) - named)
        stated = {name: values for name, values in self.stated.items() if name in named}
        found = replace(self, graph=graph, stated=stated).decide(_FEW)
        return found if found.verdict == "none" else None

    def _search(self, sound: list[t.Condition], dense: bool = False) -> Search:
        goal = t.And([self.premise, t.Not(t.any_of(sound)), suited(self.query)])
        return Search(goal, self.graph, self.stated, self.deadline, dense=dense)

    def _supports(self, search: Search, sound: list[t.Condition]) -> Iterator[Witness]:
        """Supports with few zeros come early, since what covers them covers the most."""
        dense = self._search(sound, dense=True).small_witnesses()
        return chain(dense, search.witnesses())

    def _implied(self, conditions: list[t.Condition]) -> PairVerdict | None:
        for condition in conditions:
            gap = without(self.premise, condition)
            if Search(gap, self.graph, self.stated, self.deadline).short_proof():
                return self._none(condition)
        return None

    def _by_determinism(self) -> PairVerdict | None:
        facts = Determinism(self.graph, self.query, self.premise, self.stated, self.deadline)
        for graph in islice(facts.graphs(), 8):
            for condition in islice(sufficient_conditions(graph, self.query, self.deadline), 1):
                if facts.follows(condition):
                    return self._none(t.all_of(filter(facts.follows, facts.claims)))
        return None

    def _none(self, implied: t.Condition) -> PairVerdict:
        return PairVerdict(verdict="none", implied=implied, scope=scope_of(self.stated))

    def _pair(self, witness: Witness, thorough: bool = False) -> PairVerdict | None:
        assert witness.model
        cell, pair = self.query.at(witness.values), None
        if type(cell) is Query:
            pair = from_model(self.graph, cell, self.given, witness.model, self.deadline)
        if not pair and (thorough or type(cell) is not Query):
            pair = self._by_check(witness.values, witness.model)
        return PairVerdict(verdict="found", certificate=pair) if pair else None

    def _on_drawn_models(self) -> PairVerdict | None:
        """Models with few possible cells, for a graph with too many cells to give a solver."""
        query, draws = self.query, RandomModels()
        domains = suitable_domains(self.graph.nodes, query, [self.given], self.stated)
        values = {symbol: domains[symbol.name][-1] for symbol in query.ranging}
        draws.most_rows, draws.zeros = 4, (1, 1, 1, 1, 0)
        for _ in range(_DRAWN_MODELS):
            model = draws.model(self.graph, domains)
            model.deadline = self.deadline
            with suppress(TooLarge):
                met = Evaluator(model, self.deadline).holds(self.premise, values)
                if met and (pair := self._by_check(values, model)):
                    return PairVerdict(verdict="found", certificate=pair)
        return None

    def _by_check(self, values: Mapping[t.Symbol, str], model: Model) -> Pair | None:
        cell, given = self.query.at(values), self.given
        if type(cell) is not Query:
            # A pair's condition is read without primes, so the cell's values are written in.
            own = self.query.scope | {symbol: values[symbol] for symbol in self.query.ranging}
            given = substitute(given, {s: t.Fixed(s.name, value) for s, value in own.items()})
        # The solver's even weights can hide a difference that almost all others show.
        uneven = redrawn(model, self.graph, self.graph.order, self._draws)
        model = uneven if meets(uneven, given, cell.values) else model
        found = self.pairs(self.graph, cell, model, self.deadline)
        for each in found.models if found else ():
            each.deadline = self.deadline
        pair = found and certify(self.graph, cell, found.models, given)
        return pair and shrunk(pair)

    @cached_property
    def _rules(self) -> CellRules | None:
        relevant = self.graph.ancestors([*variables_of(self.premise), *self.query.variables])
        with suppress(TooLarge):
            if len(relevant) <= _FEW:
                return CellRules(self.graph.subgraph(relevant), self.query, self.deadline)
        return None
