"""Whether a formula and an effect are one rational function of a model, at given sizes.

The parameters are cells of c-factors, so they cover latents of every size. A model with zeros has
fewer of them. So a SAT solver finds patterns of zeros that meet the condition, each with as few as
can be, and the identity is checked on each. It then holds on all models with those zeros or more.
"""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

import flint

from posverify import limits
from posverify.deadline import Deadline
from posverify.derive.counterfactual import effect_formula, given_is_possible
from posverify.errors import TooLarge
from posverify.graphs.graph import Graph
from posverify.language import terms as t
from posverify.language.domains import suited
from posverify.language.expressions import Bracket
from posverify.language.query import Domains, Query
from posverify.language.walk import Steps, run
from posverify.smt.c_factors import FactorCell, FactorCells
from posverify.smt.fewest import Fewest
from posverify.smt.normal import has_difference, normal_form
from posverify.smt.support import Instances, Scope

_TOO_LARGE = "the polynomials outgrew their limits"


class _Ratio(NamedTuple):
    top: Any
    bottom: Any


def identical(
    graph: Graph,
    formula: t.Formula,
    query: Query,
    premise: t.Condition | None,
    domains: Domains,
    deadline: Deadline,
) -> bool:
    """Whether the effect is defined and equals the formula, wherever that is defined.

    The models are those that meet `premise`, or for `None` the positive ones. `False` shows
    nothing. It may raise `TooLarge` or `TooHard`.
    """
    if (effect := effect_formula(graph, query)) is None:
        return False
    parts = [t.Comparison(formula, ">="), suited(query)]
    cells = FactorCells(graph, t.And([premise or t.TRUE, *parts]), domains, deadline)
    positive = list(cells.literals.values())
    scopes = cells.free_values(cells.problem.condition.free)
    if premise is None:
        field = _Field(cells, set(positive))
        return all(field.agree(formula, effect, scope) for scope in scopes)
    patterns = Fewest(cells.circuit, [-literal for literal in positive], deadline)
    budget = iter(range(limits.POLYNOMIAL_PATTERNS))
    for scope in scopes:
        # With no difference in the formula, this goal says that it is defined.
        goal, active = cells.literal(cells.problem.goal, scope), cells.circuit.input()
        if type(query) is Query:
            given = cells.terms(query.given, query.do, scope)
            meaningful = cells.circuit.some(map(cells.literal_of, given))
        else:
            meaningful = cells.literal(normal_form(given_is_possible(graph, query)), scope)
        cells.circuit.require(-active, goal)
        while (true := patterns.minimal([active])) is not None:
            field = _Field(cells, true)
            if next(budget, None) is None or not field.agree(formula, effect, scope):
                return False
            if any(has_difference(factor) for factor, _ in field.risky):
                return False
            risky = [cells.literal(normal_form(t.Comparison(f, ">=")), at) for f, at in field.risky]
            fewer_zeros = [literal for literal in positive if literal not in true]
            cells.circuit.require(-active, -meaningful, *fewer_zeros, *(-each for each in risky))
    return True


def _times(one: Any, other: Any) -> Any:
    result = one * other if len(one) * len(other) <= limits.POLYNOMIAL_PRODUCTS else None
    if result is None or len(result) > limits.POLYNOMIAL_TERMS:
        raise TooLarge(_TOO_LARGE)
    return result


def _lowest(top: Any, bottom: Any) -> _Ratio:
    common = top.gcd(bottom)
    return _Ratio(top / common, bottom / common)


class _Field:
    """Formulas as rational functions, on the models in which the cells not `true` are zero.

    On such a model, a defined formula has the value of its function, if the `risky` factors are
    defined too. Those are the ones with a denominator, which a further zero could hide.
    """

    def __init__(self, cells: FactorCells, true: set[int]) -> None:
        self.cells, self.true, self.deadline = cells, true, cells.deadline
        ring = flint.fmpq_mpoly_ctx.get(("q", limits.POLYNOMIAL_PARAMETERS))
        self._spare = map(ring.gen, range(limits.POLYNOMIAL_PARAMETERS))
        self.zero, self.one = ring.constant(0), ring.constant(1)
        self.risky: list[tuple[t.Formula, Scope]] = []
        self._known: dict[FactorCell, Any] = {}
        self._value = Instances(self._compute, cells.domains, cells.deadline)
        #: For some cells, a linear equation in which all the other cells come earlier.
        self._equations: dict[FactorCell, dict[FactorCell, Fraction | int]] = {}
        for cell, rest, others, exact in cells.steps:
            if exact or all(map(self._is_zero, others)):
                self._solve({each: -1 if each == rest else 1 for each in (cell, rest, *others)})

    def _is_zero(self, cell: FactorCell) -> bool:
        if literal := self.cells.literals.get(cell):
            return literal not in self.true
        return any(map(self._is_zero, self.cells.parts(cell)))

    def _solve(self, equation: dict[FactorCell, Fraction | int]) -> None:
        """One step of Gaussian elimination, in which larger sets of nodes go first."""
        self.deadline.check()
        row = {cell: weight for cell, weight in equation.items() if not self._is_zero(cell)}
        while row:
            last = max(row, key=lambda cell: (len(cell[0]), cell))
            if (other := self._equations.setdefault(last, row)) is row:
                return
            scale = Fraction(row[last]) / other[last]
            row = {c: w for c in row | other if (w := row.get(c, 0) - scale * other.get(c, 0))}

    def _cell(self, cell: FactorCell) -> Steps[Any]:
        if cell not in self._known:
            self.deadline.check()
            value: Any
            if cell not in self.cells.literals:
                value = self.one
                for part in self.cells.parts(cell):
                    value = _times(value, (yield self._cell(part)))
            elif row := self._equations.get(cell, {cell: 1} if self._is_zero(cell) else None):
                value = self.zero
                for other in sorted(row.keys() - {cell}):
                    share = flint.fmpq(*(Fraction(row[other]) / row[cell]).as_integer_ratio())
                    value -= share * (yield self._cell(other))
            elif (value := next(self._spare, None)) is None:
                raise TooLarge(_TOO_LARGE)
            self._known[cell] = value
        return self._known[cell]

    def agree(self, first: t.Formula, second: t.Formula, scope: Scope) -> bool:
        one, other = self._value(first, scope), self._value(second, scope)
        if not (one and other):
            return False
        return bool(_times(one.top, other.bottom) == _times(other.top, one.bottom))

    def _compute(self, node: t.Formula, parts: list[Any], scope: Scope) -> _Ratio | None:
        self.deadline.check()
        if isinstance(node, t.Constant):
            return _Ratio(self.one if node.value else self.zero, self.one)
        if isinstance(node, Bracket):
            number = node.at(scope)
            return _Ratio(self.one * flint.fmpq(number.numerator, number.denominator), self.one)
        if isinstance(node, t.Prob):
            events = node.event + node.given, node.given
            terms = (self.cells.terms(event, node.do, scope) for event in events)
            top, bottom = (sum(map(run, map(self._cell, cells)), self.zero) for cells in terms)
            return _lowest(top, bottom) if bottom else None
        if isinstance(node, t.Product):
            if any(part and not part.top for part in parts):
                return _Ratio(self.zero, self.one)
            pairs = zip(node.factors, parts, strict=True)
            self.risky += [
                (f, scope) for f, part in pairs if part and not part.bottom.is_constant()
            ]
        if not all(parts) or (isinstance(node, t.Quotient) and not parts[1].top):
            return None
        top, bottom = parts[0]
        for above, below in parts[1:]:
            self.deadline.check()
            if isinstance(node, t.Quotient):
                above, below = below, above
            if isinstance(node, t.Product | t.Quotient):
                top = _times(top, above)
            else:
                sign = -1 if isinstance(node, t.Difference) else 1
                top = _times(top, below) + sign * _times(above, bottom)
            top, bottom = _lowest(top, _times(bottom, below))
        return _Ratio(top, bottom)
