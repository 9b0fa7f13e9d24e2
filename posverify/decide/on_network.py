"""Verdicts on a Bayesian network, which is judged by its own distribution.

With no latents, the observations fix every row of every mechanism that they reach. The effect is a
polynomial in the other rows, and is identified exactly when that polynomial is constant.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np

from posverify import limits
from posverify.deadline import Deadline, OutOfTime
from posverify.decide.effect import Effect, undefined
from posverify.decide.evidence import Evidence, defined_terms
from posverify.decide.routes import at_cell
from posverify.decide.violations import Violations, tidy
from posverify.derive.reduce import without_values
from posverify.errors import TooLarge
from posverify.language import terms as t
from posverify.language.query import Domains, Query
from posverify.models.mechanism import Mechanism
from posverify.models.model import Model
from posverify.models.network import Network
from posverify.models.pair import Pair
from posverify.models.strata import Gap
from posverify.models.table import Array, Table
from posverify.witness.assemble import certify
from posverify.witness.free_rows import differ_in_a_free_row, generic

_UNREACHED = "the intervention reaches rows that no observation does"
_REGARDLESS = f"{_UNREACHED}, but they cancel out"


@dataclass(frozen=True)
class _Masses:
    """For each outcome, the mass that reaches it through known rows, and the most that could."""

    known: Array
    most: Array
    #: The mass that meets a free row.
    slack: int
    scale: int
    violations: Violations


class NetworkDecider:
    def __init__(self, model: Model, query: Query, deadline: Deadline) -> None:
        self.model, self.query, self.deadline = model, query, deadline
        self.graph = graph = model.graph
        names = graph.sort(graph.ancestors(query.variables))
        self._network = Network.of(model, {n: model.mechanisms[n].inputs for n in names}, deadline)
        self._acting = self._network.acting(query)
        self._unreached: dict[str, Array] | None = None
        self._known: dict[object, _Masses] = {}
        self._formula = self._g_formula(query.outcomes + query.covariates)
        if query.given:
            bottom = t.Sum(map(t.Symbol, query.outcomes), self._formula)
            self._formula = t.Quotient(self._formula, bottom)

    def _g_formula(self, names: tuple[str, ...]) -> t.Formula:
        acting = self._network.ancestors(names, self.query.treatments)
        factors = [t.Prob([t.Symbol(n)], map(t.Symbol, self.graph.parents[n])) for n in acting]
        return t.sum_over([t.Symbol(n) for n in acting if n not in names], t.product(factors))

    def _evidence(self, cell: Query, expanded: bool = False) -> tuple[Evidence, Evidence]:
        """For the cell and its conditioning event: bounds, or the polynomial in the free rows."""
        if expanded:
            item = {"rule": "cell by cell", "steps": list(self._steps()), "collect": []}
            found, given = [item | {"as": "share"}], [item | {"as": "sum"}]
            return found, given if cell.given and not self._masses(
                cell
            ).known.any() else self._evidence(cell)[1]
        general = without_values(cell)
        joints = [general.outcome + general.given] + [general.given] * bool(cell.given)
        items = [
            defined_terms(Query(event, general.do), self._g_formula(Query(event).outcomes), cell)
            for event in joints
        ]
        return items[:1], items[1:]

    def _steps(self) -> Iterator[dict[str, Any]]:
        """Each row that is reached has its values. In each other, the last is what is left of 1."""
        for name in self._acting:
            parents, values = self.graph.parents[name], self.domains[name]
            reached = self.model.support(parents)
            for setting in product(*(self.domains[parent] for parent in parents)):
                for value in values if setting in reached else values[-1:]:
                    yield {
                        "rule": "Theorem 5.1" if setting in reached else "sum",
                        "members": [name],
                        "v": name,
                        "at": dict(zip((*parents, name), (*setting, value), strict=True)),
                        "cell": [name],
                        "shows": "value",
                    }

    @property
    def domains(self) -> Domains:
        return self.model.domains

    @property
    def _free(self) -> dict[str, Array]:
        if self._unreached is None:
            self._unreached = self._network.unreached(self.query)
        return self._unreached

    def identify(self, cell: Query) -> Effect:
        formula, evidence = at_cell(self._formula, cell.values), partial(self._evidence, cell)
        effect = Effect(cell, "unknown", formula=formula, route="g-formula", evidence=evidence)
        try:
            masses = self._masses(cell)
        except (OutOfTime, TooLarge) as error:
            return replace(effect, reason=str(error))
        if not masses.most.any():
            return replace(undefined(cell), evidence=evidence)
        at = tuple(self._network.codes(cell.outcome).values())
        own, total = int(masses.known[at]), int(masses.known.sum())
        towards = min(masses.slack, int(masses.most[at]) - own)
        away = min(masses.slack, int(masses.most.sum() - masses.most[at]) - (total - own))
        if cell.given:
            low = Fraction(own, total + away) if total + away else Fraction(1)
            high = Fraction(own + towards, total + towards) if total + towards else Fraction(0)
        else:
            low = Fraction(own + masses.slack - away, masses.scale)
            high = Fraction(own + towards, masses.scale)
        if low == high and (total or not cell.given):
            return _identified(effect, low, _REGARDLESS if masses.slack else None)
        bounds = tidy(float(low)), tidy(float(high))
        return replace(effect, bounds=bounds, violations=masses.violations)

    def _masses(self, cell: Query) -> _Masses:
        if (key := (cell.do, cell.given)) not in self._known:
            network, do = self._network, self._network.codes(cell.do)
            scale = prod(network.scale(name) for name in self._acting)
            lower = self._filled(lambda name: 0)
            known = most = lower.outcome_weights(cell).astype(object)
            reached = lower.weigh(self._acting, (), do) if cell.given else known.sum()
            gaps: tuple[Gap, ...] = ()
            if slack := scale - int(reached):
                most = self._filled(network.scale).outcome_weights(cell).astype(object)
                gaps = tuple(gap for name in self._free if len(gap := self._gap(lower, name, cell)))
            violations = Violations(gaps, slack / scale)
            self._known[key] = _Masses(known, most, slack, scale, violations)
        return self._known[key]

    def _filled(self, entry: Callable[[str], int]) -> Network:
        """The network with one number in every entry of its free rows."""
        tables = self._network.tables
        return self._network.changed(
            {n: np.where(mask[..., None], entry(n), tables[n]) for n, mask in self._free.items()}
        )

    def _gap(self, lower: Network, name: str, cell: Query) -> Gap:
        """The free rows of one mechanism that the intervention reaches, and with what chance."""
        do, inputs = lower.codes(cell.do), lower.inputs[name]
        others = tuple(other for other in inputs if other not in do)
        before = lower.ancestors(others, do)
        free = self._free[name][(*(do.get(other, slice(None)) for other in inputs), ...)]
        hit = free & lower.possible(before, others, do)
        shares = np.zeros(0)
        if hit.any():
            scale = prod(self._network.scale(other) for other in before)
            shares = (lower.weigh(before, others, do).astype(object)[hit] / scale).astype(float)
        strata = Table(
            {n: self.domains[n] for n in others}, np.argwhere(hit), shares, counted=False
        )
        return Gap(tuple(t.Fixed(n, cell.values[n]) for n in inputs if n in do), strata)

    def refute(self, effect: Effect) -> Effect:
        if effect.reason:
            return effect
        rng = np.random.default_rng(0)
        found = differ_in_a_free_row(self._network, self._free, effect.cell, rng)
        if found and (pair := self._checked(effect.cell, found)):
            return effect.refuted(pair, "same distribution", _UNREACHED)
        if (value := self._constant(effect.cell)) is not None:
            expanded = replace(effect, evidence=partial(self._evidence, effect.cell, True))
            return _identified(expanded, value, _REGARDLESS)
        reason = "the rows that no observation reaches seem to cancel out, but that was not proved"
        return replace(effect, reason=reason)

    def other_pairs(self, effect: Effect) -> Iterator[Pair]:
        """Two unrelated fillings, which move whatever the free rows can move."""
        rng = np.random.default_rng(1)
        one, other = (generic(self._network, self._free, rng) for _ in range(2))
        if pair := self._checked(effect.cell, (one, other)):
            yield pair

    def _checked(self, cell: Query, found: tuple[Network, Network]) -> Pair | None:
        first, second = (
            Model.completed(self.domains, {}, self._refilled(one), self.deadline) for one in found
        )
        pair = certify(self.graph, cell, (first, second))
        return pair if pair and pair.fits(self.model, "same distribution") else None

    def _refilled(self, network: Network) -> dict[str, Mechanism]:
        own = network.parts()[1]
        return {**self.model.mechanisms, **{name: own[name] for name in self._free}}

    def _constant(self, cell: Query) -> Fraction | None:
        """The effect, if expanding it as a polynomial in the free rows leaves a number."""
        from flint import fmpz_mpoly_ctx

        network = self._network
        counts = [int(m.sum()) * (len(self.domains[name]) - 1) for name, m in self._free.items()]
        if (
            prod(count + 1 for count in counts) > limits.FREE_MONOMIALS
            or sum(counts) > limits.FREE_ENTRIES
        ):
            return None
        ring = fmpz_mpoly_ctx.get(("row", max(1, sum(counts))))
        unknowns = iter(ring.gens())
        tables = {}
        for name, mask in self._free.items():
            tables[name] = table = network.tables[name].astype(object)
            for setting in np.argwhere(mask).tolist():
                row = [next(unknowns) for _ in self.domains[name][1:]]
                for value, entry in enumerate([network.scale(name) - sum(row), *row]):
                    table[(*setting, value)] = entry
        weights = network.changed(tables).outcome_weights(cell)
        zero = ring.constant(0)
        top, bottom = (
            zero + weights[tuple(network.codes(cell.outcome).values())],
            zero + weights.sum(),
        )
        if not (bottom.is_constant() or self._masses(cell).known.any()):
            return None
        above, below = int(top.leading_coefficient()), int(bottom.leading_coefficient())
        return Fraction(above, below) if below and top * below == bottom * above else None


def _identified(effect: Effect, value: Fraction, reason: str | None) -> Effect:
    return replace(effect, violations=Violations()).identified(tidy(float(value)), reason)
