"""The syntax of formulas and conditions.

Nodes are immutable and interned: equal nodes are one object, so subterms are shared and equality
is identity. Constructors never rearrange, since `(a * b) / c` and `a * (b / c)` are defined in
different places.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self, TypeVar
from weakref import ref


class Symbol(NamedTuple):
    """A variable's current value. `X'` is `Symbol("X", 1)`, a second value of X."""

    name: str
    primes: int = 0


class Fixed(NamedTuple):
    """A variable at a stated value: `X=1`."""

    name: str
    value: str


Term = Symbol | Fixed
Operator = Literal["=", "!=", ">", ">=", "<", "<="]
N = TypeVar("N", bound="Node")


class _Entry(ref[Any]):
    """A node in `_interned`. A `WeakValueDictionary` would double the cost of making a node."""

    __slots__ = ("key",)
    key: tuple[Any, ...]


_interned: dict[tuple[Any, ...], _Entry] = {}


def _forget(entry: _Entry, entries: dict[tuple[Any, ...], _Entry] = _interned) -> None:
    # An equal node may have been made since this one died.
    if (current := entries.pop(entry.key, entry)) is not entry:
        entries[entry.key] = current


_set = object.__setattr__
#: Stands for a node's free symbols until they are first asked for.
_UNKNOWN = frozenset([Symbol("", -1)])


class Node:
    """A formula or a condition. `__match_args__` names its fields."""

    __slots__ = ("__weakref__", "_free", "children")
    __match_args__: ClassVar[tuple[str, ...]] = ()
    children: tuple[Node, ...]
    _free: frozenset[Symbol]

    @classmethod
    def _make(cls, children: tuple[Node, ...], *fields: object) -> Self:
        key = (cls, fields)
        entry = _interned.get(key)
        node: Self | None = None if entry is None else entry()
        if node is None:
            node = object.__new__(cls)
            _set(node, "children", children)
            _set(node, "_free", _UNKNOWN)
            for index, name in enumerate(cls.__match_args__):
                _set(node, name, fields[index])
            entry = _interned[key] = _Entry(node, _forget)
            entry.key = key
        return node

    def with_children(self, children: Iterable[Any]) -> Self:
        """The same kind of node over other children."""
        (kind, fields), new = self.__reduce__(), iter(children)
        node: Self = kind(*[next(new) if isinstance(old, Node) else old for old in fields])
        return node

    @property
    def free(self) -> frozenset[Symbol]:
        """The symbols that no `Sum`, `forall` or `exists` inside this node binds."""
        if self._free is _UNKNOWN:
            stack: list[Node] = [self]
            while stack:
                if (node := stack.pop())._free is not _UNKNOWN:
                    continue
                if unknown := [child for child in node.children if child._free is _UNKNOWN]:
                    stack += [node, *reversed(unknown)]
                else:
                    _set(node, "_free", node._find_free())
        return self._free

    def _find_free(self) -> frozenset[Symbol]:
        return frozenset().union(*[child._free for child in self.children])

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("formulas and conditions are immutable")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, name) for name in self.__match_args__)

    def __str__(self) -> str:
        from posverify.language.printing import to_text

        return to_text(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


class Formula(Node):
    """A number computed from a distribution, or undefined."""

    __slots__ = ()


class Condition(Node):
    """A statement about a distribution."""

    __slots__ = ()


class _Many(Node, Generic[N]):
    """A node whose only field is a tuple of two or more children."""

    __slots__ = ()

    def __new__(cls, children: Iterable[N]) -> Self:
        parts = tuple(children)
        return cls._make(parts, parts)

    def with_children(self, children: Iterable[Any]) -> Self:
        return type(self)(children)


class Binder(Node):
    """`Sum`, `Forall` or `Exists`. An inner binder hides an outer one of the same symbol."""

    __slots__ = __match_args__ = ("symbols", "body")
    symbols: tuple[Symbol, ...]
    body: Node

    def __new__(cls, symbols: Iterable[Symbol], body: Node) -> Self:
        return cls._make((body,), tuple(symbols), body)

    def _find_free(self) -> frozenset[Symbol]:
        return self.body._free.difference(self.symbols)


class Prob(Formula):
    """`P(event | given)`, or with `do` a probability under intervention."""

    __slots__ = __match_args__ = ("event", "given", "do")
    event: tuple[Term, ...]
    given: tuple[Term, ...]
    do: tuple[Term, ...]

    def __new__(
        cls, event: Iterable[Term], given: Iterable[Term] = (), do: Iterable[Term] = ()
    ) -> Self:
        return cls._make((), tuple(event), tuple(given), tuple(do))

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.event + self.given + self.do

    def _find_free(self) -> frozenset[Symbol]:
        return frozenset([term for term in self.terms if type(term) is Symbol])


class Constant(Formula):
    """`ZERO` or `ONE`."""

    __slots__ = __match_args__ = ("value",)
    value: int

    def __new__(cls, value: Literal[0, 1]) -> Self:
        return cls._make((), value)


class Sum(Binder, Formula):
    __slots__ = ()
    body: Formula


class Product(_Many[Formula], Formula):
    """Two or more factors. A zero factor absorbs an undefined one."""

    __slots__ = __match_args__ = ("factors",)
    factors: tuple[Formula, ...]


class Quotient(Formula):
    __slots__ = __match_args__ = ("numerator", "denominator")
    numerator: Formula
    denominator: Formula

    def __new__(cls, numerator: Formula, denominator: Formula) -> Self:
        return cls._make((numerator, denominator), numerator, denominator)


class Add(_Many[Formula], Formula):
    """`a + b + ...`, with two or more terms."""

    __slots__ = __match_args__ = ("terms",)
    terms: tuple[Formula, ...]


class Difference(Formula):
    """`a - b`: the one formula whose sign does not follow from the support."""

    __slots__ = __match_args__ = ("left", "right")
    left: Formula
    right: Formula

    def __new__(cls, left: Formula, right: Formula) -> Self:
        return cls._make((left, right), left, right)


class Truth(Condition):
    """`TRUE` or `FALSE`."""

    __slots__ = __match_args__ = ("value",)
    value: bool

    def __new__(cls, value: bool) -> Self:
        return cls._make((), value)


class Comparison(Condition):
    """A formula against a number. False where the formula is undefined."""

    __slots__ = __match_args__ = ("formula", "operator", "number")
    formula: Formula
    operator: Operator
    #: Whole numbers are held as `int`, which hashes faster.
    number: Fraction | int

    def __new__(cls, formula: Formula, operator: Operator, number: Fraction | int = 0) -> Self:
        number = number.numerator if number.denominator == 1 else number
        return cls._make((formula,), formula, operator, number)


class Adj(Condition):
    """`adj(X; Z)`, short for `forall Z: P(Z) = 0 or P(X, Z) > 0`. It binds its `symbols`."""

    __slots__ = __match_args__ = ("terms", "symbols")
    terms: tuple[Term, ...]
    symbols: tuple[Symbol, ...]

    def __new__(cls, terms: Iterable[Term], symbols: Iterable[Symbol]) -> Self:
        return cls._make((), tuple(terms), tuple(symbols))

    def spelled_out(self) -> Forall:
        empty = Comparison(Prob(self.symbols), "=")
        treated = Comparison(Prob(self.terms + self.symbols), ">")
        return Forall(self.symbols, Or((empty, treated)))

    def _find_free(self) -> frozenset[Symbol]:
        return frozenset([t for t in self.terms if type(t) is Symbol]).difference(self.symbols)


class Not(Condition):
    __slots__ = __match_args__ = ("body",)
    body: Condition

    def __new__(cls, body: Condition) -> Self:
        return cls._make((body,), body)


class Junction(_Many[Condition], Condition):
    """`And` or `Or`, with two or more parts."""

    __slots__ = __match_args__ = ("parts",)
    parts: tuple[Condition, ...]


class And(Junction):
    __slots__ = ()


class Or(Junction):
    __slots__ = ()


class Implies(Condition):
    __slots__ = __match_args__ = ("premise", "conclusion")
    premise: Condition
    conclusion: Condition

    def __new__(cls, premise: Condition, conclusion: Condition) -> Self:
        return cls._make((premise, conclusion), premise, conclusion)


class Forall(Binder, Condition):
    __slots__ = ()
    body: Condition


class Exists(Binder, Condition):
    __slots__ = ()
    body: Condition


ZERO, ONE = Constant(0), Constant(1)
FALSE, TRUE = Truth(False), Truth(True)


# These builders differ from the constructors only in taking fewer than two parts, or no symbols.


def product(factors: Iterable[Formula]) -> Formula:
    parts = tuple(factors)
    return Product(parts) if len(parts) > 1 else parts[0] if parts else ONE


def add(terms: Iterable[Formula]) -> Formula:
    parts = tuple(terms)
    return Add(parts) if len(parts) > 1 else parts[0] if parts else ZERO


def all_of(conditions: Iterable[Condition]) -> Condition:
    parts = tuple(conditions)
    return And(parts) if len(parts) > 1 else parts[0] if parts else TRUE


def any_of(conditions: Iterable[Condition]) -> Condition:
    parts = tuple(conditions)
    return Or(parts) if len(parts) > 1 else parts[0] if parts else FALSE


def sum_over(symbols: Iterable[Symbol], body: Formula) -> Formula:
    return Sum(bound, body) if (bound := tuple(symbols)) else body


def for_all(symbols: Iterable[Symbol], body: Condition) -> Condition:
    return Forall(bound, body) if (bound := tuple(symbols)) else body


def exists(symbols: Iterable[Symbol], body: Condition) -> Condition:
    return Exists(bound, body) if (bound := tuple(symbols)) else body


def postorder(*roots: Node, skip: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Each distinct node once, children first, without entering those that `skip` accepts."""
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, entered = stack.pop()
        if entered:
            yield node
        elif node not in seen and not (skip and skip(node)):
            seen.add(node)
            stack.append((node, True))
            stack += [(child, False) for child in reversed(node.children)]
