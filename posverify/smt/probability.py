"""The probability encoding: one real for each cell, so that thresholds can be decided."""

from collections.abc import Iterable
from itertools import count, product

from posverify.deadline import Deadline
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.query import Domains
from posverify.smt.circuit import TRUE
from posverify.smt.normal import has_difference
from posverify.smt.problem import Problem
from posverify.smt.smtlib import compared, joined, real
from posverify.smt.support import Cell, Instances, Names, Scope, Support

#: The literal "this formula is defined", and the term for its value where it is.
Number = tuple[int, str]
_OPERATORS: dict[type, str] = {t.Difference: "-", t.Product: "*", t.Quotient: "/"}


class Probability(Support):
    """A graph constrains only the support here, so with a threshold `sat` shows nothing yet."""

    def __init__(
        self, problem: Problem, domains: Domains, latent_size: int | None, deadline: Deadline
    ) -> None:
        #: The name of each cell's probability.
        self.reals = {cell: f"p{n}" for n, cell in enumerate(product(*domains.values()))}
        self.linear = True
        self._terms: dict[str, str] = {}
        self._groups: dict[Names, dict[Cell, list[str]]] = {}
        self._number = Instances(self._compute, domains, deadline)
        super().__init__(problem, domains, latent_size, deadline)
        self._unknowns = [f"(declare-const {p} Real)" for p in self.reals.values()]
        self._facts = [f"(>= {p} 0.0)" for p in self.reals.values()]
        self._facts.append(f"(= {joined('+', self.reals.values())} 1.0)")
        self._tie_cells()

    def _tie_cells(self) -> None:
        for cell, possible in self.cells.items():
            positive = self._test(">", self.reals[cell])
            self.circuit.require(possible, -positive)
            self.circuit.require(-possible, positive)

    @property
    def script(self) -> str:
        lines = [
            f"(set-logic {'QF_LRA' if self.linear else 'QF_NRA'})",
            *self._unknowns,
            *[f"(assert {fact})" for fact in self._facts],
            *[f"(define-fun {name} () Real {text})" for text, name in self._terms.items()],
            *self.circuit.lines(),
        ]
        return "\n".join([*lines, "(check-sat)", ""])

    def _named(self, text: str) -> str:
        return self._terms.setdefault(text, f"r{len(self._terms)}") if "(" in text else text

    def _mass(self, event: Iterable[t.Term], scope: Scope) -> str:
        if not (setting := self._setting(event, scope)):
            return "0.0"
        names, cell = setting
        if names not in self._groups:
            self._groups[names] = self._grouped(self.reals, tuple(self.domains), names)
        return self._named(joined("+", self._groups[names][cell]))

    def _test(self, operator: str, left: str, right: str = "0.0") -> int:
        return self.circuit.atom(compared(operator, left, right))

    def _threshold(self, node: t.Comparison, scope: Scope) -> int:
        formula, bound = node.formula, real(node.number)
        ratio = _as_quotient(formula)
        if isinstance(ratio, t.Quotient) and not has_difference(ratio.denominator):
            # Multiplying out keeps a conditional probability against a number linear.
            top_defined, top = self._number(ratio.numerator, scope)
            bottom_defined, bottom = self._number(ratio.denominator, scope)
            test = self._test(node.operator, top, f"(* {bound} {bottom})")
            return self.circuit.every([top_defined, bottom_defined, self._test(">", bottom), test])
        return self._computed(node, scope)

    def _computed(self, node: t.Comparison, scope: Scope) -> int:
        defined, value = self._number(node.formula, scope)
        return self.circuit.every([defined, self._test(node.operator, value, real(node.number))])

    def _compute(self, node: t.Node, parts: list[Number], scope: Scope) -> Number:
        """Plain arithmetic, with no use of the table of Prop. 6.1."""
        if isinstance(node, t.Constant):
            return TRUE, real(node.value)
        if isinstance(node, Bracket):
            return TRUE, real(node.at(scope))
        if isinstance(node, t.Prob) and node.given:
            return self._number(_as_quotient(node), scope)
        if isinstance(node, t.Prob):
            return TRUE, self._mass(node.event, scope)
        circuit, values = self.circuit, [value for _, value in parts]
        defined = circuit.every([literal for literal, _ in parts])
        if isinstance(node, t.Product):
            zeros = [circuit.every([literal, self._test("=", value)]) for literal, value in parts]
            defined = circuit.some([defined, *zeros])
        elif isinstance(node, t.Quotient):
            defined = circuit.every([defined, -self._test("=", values[1])])
        operator = _OPERATORS.get(type(node), "+")
        self.linear &= operator in "+-"
        return defined, self._named(joined(operator, values))


def _as_quotient(node: t.Node) -> t.Node:
    if isinstance(node, t.Prob) and node.given:
        return t.Quotient(t.Prob(node.event + node.given), t.Prob(node.given))
    return node


class Arithmetic(Probability):
    """Each marginal is its own unknown, 0 or more, so `unsat` rests on arithmetic alone."""

    def __init__(
        self, problem: Problem, domains: Domains, latent_size: int | None, deadline: Deadline
    ) -> None:
        self._masses: dict[tuple[Names, Cell] | None, str] = {}
        super().__init__(problem, domains, latent_size, deadline)
        self._unknowns = [f"(declare-const {mass} Real)" for mass in self._masses.values()]
        self._facts = [f"(>= {mass} 0.0)" for mass in self._masses.values()]

    def _mass(self, event: Iterable[t.Term], scope: Scope) -> str:
        return self._masses.setdefault(self._setting(event, scope), f"m{len(self._masses)}")

    def _tie_cells(self) -> None:
        """The cells play no part."""

    def _marginals(self) -> dict[Names, dict[Cell, int]]:
        return {}

    def _positive(self, event: Iterable[t.Term], scope: Scope) -> int:
        return self._test(">", self._mass(event, scope))

    def _threshold(self, node: t.Comparison, scope: Scope) -> int:
        return self._computed(node, scope)


class Parametric(Probability):
    """The graph's models themselves: each cell is a polynomial in the mechanisms' entries."""

    def __init__(
        self, problem: Problem, domains: Domains, latent_size: int, deadline: Deadline
    ) -> None:
        super().__init__(problem, domains, latent_size, deadline)
        assert self.relations
        self.linear = False
        projection, values = self.relations.projection, self.relations.values
        latents = projection.latents_of(projection.nodes)
        numbers = count()
        #: For each latent and variable, the names of the probabilities in each of its rows.
        self.rows = {
            name: {
                setting: [f"w{next(numbers)}" for _ in values[name]]
                for setting in product(*[values[i] for i in projection.inputs.get(name, ())])
            }
            for name in latents + projection.nodes
        }
        rows = [row for table in self.rows.values() for row in table.values()]
        self._unknowns, self._facts = [], [f"(>= {w} 0.0)" for row in rows for w in row]
        for *others, last in rows:
            self._unknowns += [f"(declare-const {w} Real)" for w in others]
            self._unknowns.append(f"(define-fun {last} () Real (- 1.0 {joined('+', others)}))")
        for cell, p in self.reals.items():
            deadline.check()
            ways = []
            for setting in product(*[values[name] for name in latents]):
                at = dict(zip((*domains, *latents), cell + setting, strict=True))
                factors = [
                    table[tuple(at[i] for i in projection.inputs.get(name, ()))][
                        values[name].index(at[name])
                    ]
                    for name, table in self.rows.items()
                ]
                ways.append(joined("*", factors))
            self._unknowns.append(f"(define-fun {p} () Real {joined('+', ways)})")
