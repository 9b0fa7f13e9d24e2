"""The claim that a row of Prop. 6.1 says the same as arithmetic on real numbers."""

from fractions import Fraction
from itertools import chain, combinations, islice, product
from typing import Any, Self

from posverify.claims.claim import condition_of, domains_dict
from posverify.claims.comparison import ComparisonClaim
from posverify.claims.proof import Obligation
from posverify.errors import InputError
from posverify.language import terms as t
from posverify.language.evaluate import Evaluator, settings
from posverify.language.query import as_domains, complete_domains
from posverify.language.signs import SIGNS, expand
from posverify.language.walk import variables_of
from posverify.models.distribution import Distribution
from posverify.smt.answers import Answer, Impossible, Proof, Unknown, Witness, scope_of
from posverify.smt.scripts import script_of
from posverify.smt.solvers import Z3

_MOST_SUPPORTS = 2_000


class SignsClaim(ComparisonClaim):
    """`first` compares a formula with 0, and `second` is what the table makes of that."""

    kind = "signs"
    keys = ("condition", "domains")

    @classmethod
    def from_dict(cls, data: dict[str, Any], place: str) -> Self:
        first = condition_of(data, "condition", place)
        if not (isinstance(first, t.Comparison) and first.operator in SIGNS and first.number == 0):
            raise InputError(f"the condition of {place} must be a formula >= 0, = 0 or > 0")
        sign = next(sign for sign in SIGNS if sign == first.operator)
        second = condition_of(data, "by the table", place, str(expand(first.formula, sign)))
        domains = complete_domains(variables_of(first), as_domains(data.get("domains")), [first])
        return cls(first, second, None, domains)

    def to_dict(self) -> dict[str, Any]:
        conditions = {"condition": str(self.first), "by the table": str(self.second)}
        return {**conditions, "domains": domains_dict(self.domains)}

    def _answer(self, goal: t.Condition, z3: Z3) -> Answer:
        proof, deadline = Proof("arithmetic", self.domains), z3.deadline
        if z3.run(script_of(goal, None, proof, deadline)).status == "unsat":
            return Impossible(scope_of(self.domains), True, proof)
        # The usual search reads the table, so it cannot look for the table's faults.
        cells = list(product(*self.domains.values()))
        supports = chain.from_iterable(combinations(cells, size) for size in (1, 2, 3))
        for support in islice(supports, _MOST_SUPPORTS):
            even = Distribution(self.domains, dict.fromkeys(support, Fraction(1, len(support))))
            evaluator = Evaluator(even, deadline)
            for values in settings(goal.free, self.domains):
                if evaluator.holds(goal, values):
                    return Witness(even, values)
        return Unknown("arithmetic alone gave no proof, and no small support is a witness")

    def _proof_flaw(
        self, stated: Obligation | None, sides: tuple[t.Condition, ...], sizes: dict[str, int]
    ) -> str | None:
        if stated and stated.proof.encoding != "arithmetic":
            return "rests on the table that it is meant to check"
        return super()._proof_flaw(stated, sides, sizes)
