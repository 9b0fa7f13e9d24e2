"""Where a formula that is right on all positive models is also right on a model with zeros.

Every model is a limit of positive ones, and an effect is continuous wherever it is defined. So the
formula is right wherever its value is the limit of its values. Defined sums, products and quotients
keep that true. The one danger is a zero that hides an undefined factor: that factor may grow as
fast as the zero shrinks. It is harmless if it is bounded.
"""

from collections import Counter

from posverify.derive.normal_form import Normaliser, times
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.signs import Operand, Signs, both, either, row
from posverify.language.walk import fold

#: Only the largest events are followed, which keeps the time linear.
_MOST_EVENTS = 16
_Events = list[tuple[t.Term, ...]]


class Safety:
    def __init__(self, formula: t.Formula, normaliser: Normaliser) -> None:
        self.formula, self._normaliser = formula, normaliser
        self._nodes = [node for node in t.postorder(formula) if isinstance(node, t.Formula)]
        self._bounded: dict[t.Node, bool] = {}
        for node in self._nodes:
            self._bounded[node] = self._is_bounded(node)
        #: The factors that a zero must not hide.
        factors = (f for node in self._nodes if isinstance(node, t.Product) for f in node.factors)
        self.unbounded = [factor for factor in factors if not self._bounded[factor]]
        self._signed = not any(isinstance(node, t.Difference) for node in self._nodes)
        self._plain = Signs()
        self._switched_off: dict[t.Node, t.Condition] = {}
        #: What `continuous` found that some product never much exceeds.
        self.dominating: dict[t.Prob, None] = {}

    def _is_bounded(self, node: t.Formula) -> bool:
        if not isinstance(node, t.Quotient) and all(self._bounded[c] for c in node.children):
            return True
        form = self._normaliser.form(node)
        return form is not None and self._normaliser.is_bounded(form)

    def shows_positive(self, probability: t.Prob) -> bool:
        """Whether this probability is positive wherever the formula is continuous.

        It is if each of its factors bounds something that the denominator needs to be positive.
        """
        if not isinstance(self.formula, t.Quotient):
            return False
        bottom, normaliser = self.formula.denominator, self._normaliser
        positive = [bottom, *map(t.Prob, fold(bottom, _events_needed))]
        forms = [form for form in map(normaliser.form, positive) if form is not None]
        whole = normaliser.form(probability)
        return whole is not None and all(
            any(normaliser.is_bounded(times([form], {atom: 1})) for form in forms) for atom in whole
        )

    def defined(self) -> t.Condition:
        """Where the formula has a value."""
        if self._signed:
            return self._plain.of(self.formula)[">="]
        # Where it is continuous, a formula that is right on positive models cannot be negative.
        return t.Comparison(self.formula, ">=")

    def continuous(self) -> t.Condition | None:
        """Where it has a value that is surely its limit, or `None` if the support cannot tell."""
        if not self.unbounded:
            return self.defined()
        if not self._signed:
            return None
        return fold(self.formula, self._signs)[">="]

    def _is_switched_off(self, node: t.Formula) -> t.Condition:
        """Where a failed test makes it zero on every positive model, so that its limit is 0."""
        if isinstance(node, Bracket):
            return row(node, ())["="]
        parts = [self._switched_off[child] for child in node.children]
        if isinstance(node, t.Sum):
            return t.for_all([s for s in node.symbols if s in parts[0].free], parts[0])
        if isinstance(node, t.Product):
            return either(parts)
        return parts[0] if isinstance(node, t.Quotient) else both(parts) if parts else t.FALSE

    def _signs(self, node: t.Formula, parts: list[Operand]) -> Operand:
        """Prop. 6.1, except that in a product a zero absorbs only what is bounded."""
        self._normaliser.deadline.check()
        self._switched_off[node] = self._is_switched_off(node)
        signs = row(node, parts)
        factors = zip(node.children, parts, strict=True) if isinstance(node, t.Product) else ()
        risky = [own[">="] for factor, own in factors if not self._bounded[factor]]
        if not risky:
            return signs
        small = [row(part, ())["="] for part in self._dominating(node)]
        vanishes = both([self._plain.of(node)["="], either([self._switched_off[node], *small])])
        zero = either([both([signs["="], *risky]), vanishes])
        defined = both([own[">="] for own in parts])
        return {">=": either([zero, defined]), "=": zero, ">": signs[">"]}

    def _dominating(self, node: t.Formula) -> list[t.Prob]:
        """Probabilities that the product never much exceeds, so that it vanishes with them.

        The candidates are its own, and the chain rule's factors of its events. In a weighted joint
        probability, those are the factors of the g-formula.
        """
        inner = list(t.postorder(node, skip=lambda part: isinstance(part, Bracket)))
        normaliser = self._normaliser
        bound = {symbol for part in inner if isinstance(part, t.Sum) for symbol in part.symbols}
        probs = [part for part in inner if isinstance(part, t.Prob) and not part.do]
        events = [[x for x in e if x not in bound] for p in probs for e in (p.terms, p.given)]
        uses, position = Counter(x for event in events for x in event), normaliser.graph.position
        parts = [prob for prob in probs if bound.isdisjoint(prob.terms)]
        parts += [t.Prob(event) for event in events if event]
        for event in sorted(events, key=len)[-2:]:
            by_graph = sorted(event, key=lambda term: position[term.name])
            # The more histories hold a variable, the earlier it comes.
            for order in (by_graph, sorted(by_graph, key=lambda term: -uses[term])):
                parts += [t.Prob([term], order[:place]) for place, term in enumerate(order)]
        whole = normaliser.form(node)
        found = [
            part
            for part in dict.fromkeys(parts)
            if whole is not None and (form := normaliser.form(part)) is not None
            if normaliser.is_bounded(times([whole], form))
        ]
        self.dominating |= dict.fromkeys(found)
        return found


def _events_needed(node: t.Formula, parts: list[_Events]) -> _Events:
    """Events that are possible wherever the formula is defined and not zero."""
    if isinstance(node, t.Prob):
        return [node.event + node.given]
    if not isinstance(node, t.Sum | t.Product | t.Quotient):
        return []
    bound = set(node.symbols if isinstance(node, t.Sum) else ())
    found = [tuple(x for x in event if x not in bound) for events in parts for event in events]
    return sorted(dict.fromkeys(filter(None, found)), key=len)[-_MOST_EVENTS:]
