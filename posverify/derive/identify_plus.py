"""The condition of IDENTIFY+ (Section 6), built by EXPAND.

It starts as the constraint that the effect is defined. Each time a quantity is replaced by its
expression, the constraint on it becomes constraints on that expression's parts. Prop. 6.1 is stated
here afresh, so that agreement with post-hoc analysis (Prop. 7.1) is a check on both.

Most expressions have no quotient. For those, `where_defined` expands and simplifies in one pass,
several times as fast. It rests on one fact: in `a or b`, the part `b` may assume that `a` is false,
so a factor's event is possible in all that comes after it.
"""

from collections.abc import Iterable, Sequence

from posverify.derive.q_decomposition import sides_of
from posverify.language import terms as t
from posverify.language.signs import Sign
from posverify.language.walk import Steps, run
from posverify.smt.clauses import FEW, Event

#: Part of a condition, with an event that it shows to be possible.
_Need = tuple[Event, t.Condition | Sequence[t.Term]]


def constraint_of(effect: t.Formula) -> t.Condition:
    """The constraint `effect >= 0`, expanded until it speaks of P(V) alone."""
    done: dict[tuple[t.Formula, Sign], t.Condition] = {}

    def expand(quantity: t.Formula, sign: Sign) -> Steps[t.Condition]:
        if (quantity, sign) not in done:
            done[quantity, sign] = yield from replace(quantity, sign)
        return done[quantity, sign]

    def replace(quantity: t.Formula, sign: Sign) -> Steps[t.Condition]:
        if isinstance(quantity, t.Sum):
            term = yield expand(quantity.body, sign)
            if sign != ">":
                return t.Forall(quantity.symbols, term)
            return t.And(((yield expand(quantity, ">=")), t.Exists(quantity.symbols, term)))
        if isinstance(quantity, t.Product):
            each = []
            for factor in quantity.factors:
                each.append((yield expand(factor, sign)))
            if sign == ">=":
                return t.Or(((yield expand(quantity, "=")), t.And(each)))
            return t.Or(each) if sign == "=" else t.And(each)
        top, bottom = sides_of(quantity)
        if bottom is t.ONE:
            return t.TRUE if sign == ">=" else t.Comparison(top, sign)
        return t.And(((yield expand(top, sign)), (yield expand(bottom, ">"))))

    return run(expand(effect, ">="))


class _Unsuited(Exception):
    """The formula is more than sums of products of probabilities."""


def where_defined(formula: t.Formula, first: Iterable[t.Term] = ()) -> t.Condition | None:
    """The condition `formula >= 0` on P(V), or `None` for a formula of another shape.

    It recurses, so the sums must not nest deeply. In each event, `first` is written first.
    """
    writer = _ConditionWriter(frozenset(first))
    try:
        return writer.all_of(writer.signs(formula, [], is_whole=True)[1])
    except _Unsuited:
        return None


class _ConditionWriter:
    def __init__(self, first: Event) -> None:
        self._first = first

    def signs(
        self, node: t.Formula, possible: list[Event], is_whole: bool = False
    ) -> tuple[t.Condition, list[_Need]]:
        """When it is zero, and what it needs to be defined, given some possible events."""
        symbols: tuple[t.Symbol, ...] = ()
        if type(node) is t.Sum:
            symbols, node = node.symbols, node.body
            possible = [event.difference(symbols) for event in possible]
        elif type(node) not in (t.Prob, t.Product):
            raise _Unsuited
        factors = list(map(_summed_out, node.factors)) if type(node) is t.Product else [node]
        zeros, impossible, needs = self._factors(factors, possible)
        # Nothing asks when the whole formula is zero.
        zero = t.FALSE if is_whole else t.for_all(symbols, t.any_of(zeros))
        if not needs:
            return zero, []
        kept = _strongest([need for own in needs.values() for need in own])
        # A factor that is zero is defined, so it is no excuse if all that is needed is its own.
        idle = [z for z, own in needs.items() if all(map(own.__contains__, kept))]
        excuses = [z for z in zeros if z not in idle] if idle else zeros
        if idle and symbols:
            used: list[Event] = [part.free for part in excuses]
            used += [n.free if isinstance(n, t.Condition) else event for event, n in kept]
            symbols = tuple(filter(frozenset().union(*used).__contains__, symbols))
        if not excuses and not symbols:
            return zero, kept
        if len(excuses) == len(kept) == 1 and impossible.get(excuses[0]) == frozenset(symbols):
            event, terms = kept[0]
            if not isinstance(terms, t.Condition) and event > frozenset(symbols):
                rest = [term for term in terms if term not in symbols]
                return zero, [(frozenset(rest), t.Adj(rest, symbols))]
        return zero, [(frozenset(), t.for_all(symbols, t.any_of([*excuses, self.all_of(kept)])))]

    def _factors(
        self, factors: Sequence[t.Formula], possible: list[Event]
    ) -> tuple[list[t.Condition], dict[t.Condition, Event], dict[t.Condition, list[_Need]]]:
        """The ways to be zero, the events of those that say `P(event) = 0`, and others' needs."""
        zeros: dict[t.Formula, t.Condition] = {}
        sure: dict[Event, t.Prob] = {}
        known = possible
        for factor in reversed(factors):
            if type(factor) is t.Prob:
                if factor.do:
                    raise _Unsuited
                given = frozenset(factor.given)
                if not given or any(map(given.issubset, known)):
                    event = given.union(factor.event)
                    sure[event] = factor
                    known = [event, *known[:FEW]]
        impossible: dict[t.Condition, Event] = {}
        zero: t.Condition
        for event, factor in sure.items():
            if not (1 < len(sure) <= FEW and any(map(event.__lt__, sure))):
                joint = t.Prob(self._ordered(factor.terms)) if factor.given else factor
                zeros[factor] = zero = t.Comparison(joint, "=")
                impossible[zero] = event
        needs: dict[t.Condition, list[_Need]] = {}
        settled = set(sure.values())
        for factor in factors:
            if factor in settled:
                continue
            own: list[_Need]
            if type(factor) is t.Prob:
                zero, given = t.Comparison(factor, "="), frozenset(factor.given)
                met = not given or any(map(given.issubset, known))
                own = [] if met else [(given, factor.given)]
            else:
                zero, own = self.signs(factor, known)
            zeros[factor] = zero
            if own:
                needs[zero] = own
        return [zeros[factor] for factor in factors if factor in zeros], impossible, needs

    def all_of(self, needs: list[_Need]) -> t.Condition:
        return t.all_of(
            [
                n if isinstance(n, t.Condition) else t.Comparison(t.Prob(self._ordered(n)), ">")
                for _, n in needs
            ]
        )

    def _ordered(self, terms: Sequence[t.Term]) -> Sequence[t.Term]:
        if self._first.isdisjoint(terms):
            return terms
        return sorted(terms, key=self._first.__contains__, reverse=True)


def _summed_out(factor: t.Formula) -> t.Formula:
    """`Sum[A](P(A, B | C))` as `P(B | C)`, which has the same signs."""
    if type(factor) is t.Sum and type(body := factor.body) is t.Prob:
        bound = set(factor.symbols)
        if bound < set(body.event) and bound.isdisjoint(body.given):
            return t.Prob([term for term in body.event if term not in bound], body.given, body.do)
    return factor


def _strongest(needs: list[_Need]) -> list[_Need]:
    """Leave out each `P(event) > 0` that another need implies."""
    if not 1 < len(needs) <= FEW:
        return needs
    kept = []
    shown = [event for event, _ in needs]
    for index in reversed(range(len(needs))):
        event, need = needs[index]
        shown[index] = frozenset()
        if isinstance(need, t.Condition) or not any(map(event.issubset, shown)):
            shown[index] = event
            kept.append(needs[index])
    return kept[::-1]
