"""Strategies for formulas and conditions over a graph's variables."""

from collections.abc import Mapping
from fractions import Fraction

from hypothesis import strategies as st

from posverify import limits
from posverify.errors import InputError, whole_number
from posverify.graphs.convert import as_graph
from posverify.language import terms as t
from posverify.language.query import as_domains
from posverify.strategies.choices import Choices, strategy_of

_ON_SUPPORT: tuple[t.Operator, ...] = (">", "=", ">=", "!=")
_ON_NUMBERS: tuple[t.Operator, ...] = (">=", ">", "<", "<=", "=", "!=")
_THRESHOLDS = (Fraction(1, 2), Fraction(1), Fraction(1, 3), Fraction(1, 4), Fraction(1, 20))


def formulas(
    graph: object, *, max_depth: int = 3, domains: Mapping[str, object] | None = None
) -> st.SearchStrategy[t.Formula]:
    """Sums, products and quotients of observed probabilities, which shrink to `P(A)`.

    Args:
        graph: The graph whose variables they name.
        max_depth: How deeply they may nest.
        domains: The values that a term may state. By default 0 and 1.

    >>> from hypothesis import given
    >>> @given(formulas("A -> B"))
    ... def test_text_parses_back(formula):
    ...     assert parse_formula(str(formula)) is formula
    >>> test_text_parses_back()
    """
    grammar = _Grammar(graph, max_depth, domains)
    return strategy_of(lambda choose: grammar.formula(choose, max_depth))


def conditions(
    graph: object,
    *,
    max_depth: int = 2,
    thresholds: bool = False,
    domains: Mapping[str, object] | None = None,
) -> st.SearchStrategy[t.Condition]:
    """Positivity conditions, with connectives and quantifiers, which shrink to `P(A) > 0`.

    Args:
        graph: The graph whose variables they name.
        max_depth: How deeply the connectives and quantifiers may nest.
        thresholds: Allow such as `P(A | B) >= 1/2`. Otherwise they depend on the support alone.
        domains: The values that a term may state. By default 0 and 1.

    >>> from hypothesis import given
    >>> @given(conditions("A -> B", thresholds=True))
    ... def test_text_parses_back(condition):
    ...     assert parse_condition(str(condition)) is condition
    >>> test_text_parses_back()
    """
    grammar = _Grammar(graph, max_depth, domains)
    return strategy_of(lambda choose: grammar.condition(choose, max_depth, thresholds))


class _Grammar:
    def __init__(self, graph: object, max_depth: int, domains: Mapping[str, object] | None) -> None:
        whole_number(max_depth, "max_depth", 0, limits.STRATEGY_NESTING)
        diagram, self.stated = as_graph(graph), as_domains(domains)
        diagram.require(self.stated, "domains")
        self.names = diagram.nodes
        if not self.names:
            raise InputError("a formula needs a graph with an observed node")

    def formula(self, choose: Choices, depth: int) -> t.Formula:
        match choose.below(6) if depth else 0:
            case 0 | 1:
                return self._probability(choose)
            case 2:
                body = self.formula(choose, depth - 1)
                return t.Sum(self._bound(choose, body), body)
            case 3 | 4:
                count = 2 + choose.chance(1, 4)
                return t.Product([self.formula(choose, depth - 1) for _ in range(count)])
        top = t.ONE if choose.chance(1, 6) else self.formula(choose, depth - 1)
        return t.Quotient(top, self.formula(choose, depth - 1))

    def condition(self, choose: Choices, depth: int, thresholds: bool) -> t.Condition:
        if not (depth and choose.chance(3, 4)):
            return self._atom(choose, thresholds)
        first = self.condition(choose, depth - 1, thresholds)
        kind = choose.below(6)
        if kind == 0:
            return t.Not(first)
        if kind < 3:
            return (t.Forall if kind == 1 else t.Exists)(self._bound(choose, first), first)
        parts = first, self.condition(choose, depth - 1, thresholds)
        return t.And(parts) if kind == 3 else t.Or(parts) if kind == 4 else t.Implies(*parts)

    def _atom(self, choose: Choices, thresholds: bool) -> t.Condition:
        if thresholds and choose.chance(1, 2):
            formula = self._probability(choose)
            return t.Comparison(formula, choose.one_of(_ON_NUMBERS), choose.one_of(_THRESHOLDS))
        if len(self.names) > 1 and choose.chance(1, 5):
            treated, *strata = choose.take(self.names, 2 + choose.chance(1, 3))
            return t.Adj([self._term(choose, treated)], map(t.Symbol, strata))
        return t.Comparison(self.formula(choose, choose.below(3)), choose.one_of(_ON_SUPPORT))

    def _probability(self, choose: Choices) -> t.Prob:
        names = choose.take(self.names, 1 + choose.below(3))
        # Now and then one variable stands twice, perhaps with two values.
        names += names[: choose.chance(1, 12)]
        terms = [self._term(choose, name) for name in names]
        split = len(terms) - choose.below(len(terms))
        return t.Prob(terms[:split], terms[split:])

    def _term(self, choose: Choices, name: str) -> t.Term:
        kind = choose.below(8)
        if kind < 6:
            return t.Symbol(name, int(kind == 5))
        return t.Fixed(name, choose.one_of(self.stated.get(name, ("0", "1"))))

    def _bound(self, choose: Choices, body: t.Node) -> list[t.Symbol]:
        if not body.free or choose.chance(1, 10):
            return [t.Symbol(choose.one_of(self.names))]
        return choose.take(sorted(body.free), 1 + choose.chance(1, 3))
