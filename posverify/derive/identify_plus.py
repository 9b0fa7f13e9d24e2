"""The condition of IDENTIFY+ (Section 6), built by EXPAND.

It starts as the constraint that the effect is defined. Each time a quantity is replaced by its
expression, the constraint on it becomes constraints on that expression's parts. The finished
formula is never read, and Prop. 6.1 is stated here afresh, so that agreement with post-hoc analysis
(Prop. 7.1) is a check on both.
"""

from collections.abc import Iterable

from posverify.derive.q_decomposition import Decomposed, Joined, Observed, Quantity, Ratio, Summed
from posverify.language import terms as t
from posverify.language.signs import Sign
from posverify.language.walk import Steps, run


def constraint_of(effect: Quantity) -> t.Condition:
    """The constraint `effect >= 0`, expanded until it speaks of P(V) alone."""
    return run(_Expander().expand(effect, ">="))


class _Expander:
    def __init__(self) -> None:
        self._done: dict[tuple[Quantity, Sign], t.Condition] = {}

    def expand(self, quantity: Quantity, sign: Sign) -> Steps[t.Condition]:
        if (done := self._done.get((quantity, sign))) is None:
            done = self._done[quantity, sign] = yield from self._replace(quantity, sign)
        return done

    def _replace(self, quantity: Quantity, sign: Sign) -> Steps[t.Condition]:
        match quantity:
            case Observed():
                return t.TRUE if sign == ">=" else t.Comparison(quantity.formula, sign)
            case Summed(source, over):
                if sign != ">":
                    return t.Forall(over, (yield self.expand(source, sign)))
                defined = yield self.expand(quantity, ">=")
                return t.And((defined, t.Exists(over, (yield self.expand(source, ">")))))
            case Ratio(top, bottom):
                above: t.Condition = yield self.expand(top, sign)
                return t.And((above, (yield self.expand(bottom, ">")))) if bottom else above
            case Decomposed(runs=runs):
                return (yield from self._product(quantity, runs[::-1], sign))
            case Joined(factors):
                return (yield from self._product(quantity, factors[::-1], sign))

    def _product(
        self, whole: Quantity, factors: Iterable[Quantity], sign: Sign
    ) -> Steps[t.Condition]:
        each = []
        for factor in factors:
            each.append((yield self.expand(factor, sign)))
        if sign == "=":
            return t.any_of(each)
        if sign == ">" or len(each) == 1:
            return t.all_of(each)
        return t.Or(((yield self.expand(whole, "=")), t.And(each)))
