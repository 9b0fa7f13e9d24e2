"""The value of a formula or a condition, at every value of its free symbols at once."""

import operator
from fractions import Fraction
from typing import Any

from . import require
from .language import COMPARISONS, Node, Term
from .models import Source
from .trees import Tree, Variable, is_zero, pointwise, sum_product, total, tree_of

#: A NaN spreads through sums and products, as an undefined value does.
UNDEFINED = float("nan")
_TESTS = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge


def is_defined(value: Any) -> bool:
    return not isinstance(value, float)


def divide(top: Any, bottom: Any) -> Any:
    return Fraction(top, bottom) if is_defined(top) and bottom > 0 else UNDEFINED


class Evaluator:
    """Prop. 6.1: a zero factor absorbs an undefined one, and nothing else does. True is 1.

    With a `fill` of 0 or 1, the result is a lower or an upper bound on every limit of a formula's
    values on positive models: an undefined term is at least 0, and a probability at most 1.
    """

    def __init__(self, source: Source, fill: int | None = None) -> None:
        self.source, self.fill = source, fill
        self.exact = self if fill is None else Evaluator(source)
        self._known: dict[Any, Tree] = {}

    def __call__(self, node: Node) -> Tree:
        if (key := node.detail if node.kind == "P" else node) not in self._known:
            tree = (
                self.exact(node) if node.kind == "P" and self.exact != self else self._value(node)
            )
            if self.fill == 0 or (self.fill == 1 and node.kind == "P"):
                tree = pointwise(lambda x, fill: x if is_defined(x) else fill, tree, self.fill)
            self._known[key] = tree
        return self._known[key]

    def variable(self, symbol: Any) -> Variable:
        return self.source.variables[symbol[0]]._replace(primes=symbol[1])

    def _value(self, node: Node) -> Tree:
        parts = node.parts
        match node.kind:
            case "number":
                return node.detail
            case "P":
                event, given, do = node.detail
                require(not do, "a formula holds do(...), which the data do not show")
                return pointwise(divide, self._chance(event + given), self._chance(given))
            case "Sum" | "exists":
                factors = parts[0].parts if parts[0].kind in ("*", "and") else parts
                found = sum_product(map(self, factors), set(map(self.variable, node.detail)))
                return found if node.kind == "Sum" else is_zero(is_zero(found))
            case "forall":
                return is_zero(self(Node("exists", Node("not", *parts), detail=node.detail)))
            case "*" | "and":
                return sum_product(map(self, parts))
            case "/":
                return pointwise(divide, self(parts[0]), self.exact(parts[1]))
            case "+":
                return total(list(map(self, parts)))
            case "-":
                return pointwise(operator.sub, *map(self, parts))
            case "not":
                return is_zero(self(parts[0]))
            case "or":
                return is_zero(sum_product(is_zero(self(part)) for part in parts))
            case "implies":
                return self(Node("or", Node("not", parts[0]), parts[1]))
        test = _TESTS[COMPARISONS.index(node.kind)]
        return pointwise(lambda a, b: int(is_defined(a) and test(a, b)), *map(self, parts))

    def _chance(self, terms: tuple[Term, ...]) -> Tree:
        """The joint distribution, with each variable tied to its stated value or to its symbol."""
        trees, variables = self.source.factors(frozenset(name for name, _ in terms))
        ties = [self.source.event({name: v}) for name, v in terms if isinstance(v, str)]
        for name, primes in [term for term in terms if isinstance(term[1], int) and term[1]]:
            ends = [self.variable((name, 0)), self.variable((name, primes))]
            ties.append(tree_of(ends, {(v, v): 1 for v in self.source.domains[name]}))
        free = {self.variable(term) for term in terms if term[1] == 0}
        return sum_product([*trees, *ties], variables - free)
