"""Exact three-valued evaluation: a formula is undefined (`None`), zero or positive."""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import inf, prod
from typing import Any, NamedTuple, Protocol

from posverify import limits
from posverify.deadline import Deadline
from posverify.elimination import Lookup, join, picker, require_cells
from posverify.errors import InputError, kind_of, require_mapping
from posverify.language import terms as t
from posverify.language.expressions import Bracket
from posverify.language.parser import parse_condition, parse_formula
from posverify.language.printing import terms_text
from posverify.language.query import Domains, require_value
from posverify.language.walk import Steps, run, terms_of

Value = Fraction | None
Cell = tuple[str, ...]
#: Values of free symbols. A plain name stands for the symbol with no primes.
Values = Mapping[str, str] | Mapping[t.Symbol, str] | Mapping[str | t.Symbol, str]
#: The value of each symbol, and of each term with a stated value.
_Scope = dict[Any, str]

COMPARE = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ZERO, _ONE = Fraction(0), Fraction(1)
#: Steps for each factor, in the search for one undefined term of a sum.
_PROBES = 20


class _Undefined:
    """Spoils each sum and product that it enters. Zeros are dropped before they can meet it."""

    def __add__(self, other: object) -> "_Undefined":
        return self

    __radd__ = __mul__ = __rmul__ = __add__


_UNDEFINED = _Undefined()


class _Stage(NamedTuple):
    """One factor of a sum: the open symbols that it reads, those it opens, and those left open."""

    factor: t.Formula
    given: tuple[t.Symbol, ...]
    new: tuple[t.Symbol, ...]
    kept: tuple[t.Symbol, ...]
    #: The factor again, if it is a probability that can list its own positive cells.
    listed: t.Prob | None


class Marginals(Protocol):
    """A distribution, table, network or model. One with `intervene` can also answer `do`."""

    @property
    def domains(self) -> Domains: ...

    def marginal(self, variables: tuple[str, ...]) -> Mapping[Cell, int | Fraction]:
        """A positive weight for each setting that occurs. The weights need not sum to 1."""


def evaluate(formula: t.Formula | str, source: Marginals, values: Values | None = None) -> Value:
    """A formula's exact value, or `None` where it is undefined.

    A conditional on an impossible event is undefined, and so is a sum with such a term. A factor
    that is zero makes its product zero, whatever the other factors are (Prop. 6.1).

    Args:
        formula: Text, or a parsed formula.
        source: A `Model`, or its `distribution()`. Only a model can answer `do(...)`.
        values: A value for each free variable of the formula.

    Here X=1 never occurs with Z=0, so the back-door formula is defined for X=0 alone:

    >>> model = Model.from_equations("Z = U; X = Z and V; Y = X or Z", {"U": 0.5, "V": 0.5})
    >>> adjustment = "Sum[Z](P(Y=1 | X, Z) * P(Z))"
    >>> evaluate(adjustment, model, {"X": 0})
    Fraction(1, 2)
    >>> evaluate(adjustment, model, {"X": 1}) is None
    True
    """
    return _checked(source, values).value(parse_formula(formula), values)


def holds(condition: t.Condition | str, source: Marginals, values: Values | None = None) -> bool:
    """Whether a distribution meets a positivity condition.

    A comparison with an undefined formula is false, so `f >= 0` asks whether `f` is defined.

    Args:
        condition: Text, or a parsed condition.
        source: A `Model`, or its `distribution()`.
        values: A value for each free variable of the condition.

    >>> model = Model.from_equations("Z = U; X = Z and V", {"U": 0.5, "V": 0.5})
    >>> holds("adj(X; Z)", model, {"X": 0}), holds("adj(X; Z)", model, {"X": 1})
    (True, False)
    >>> holds("exists Z: P(X=1 | Z) >= 1/2", model)
    True
    """
    return _checked(source, values).holds(parse_condition(condition), values)


def _checked(source: Marginals, values: Values | None) -> "Evaluator":
    if not hasattr(source, "marginal"):
        raise InputError(f"the source must be a Model or its distribution, not {kind_of(source)}")
    require_mapping({} if values is None else values, "values")
    return Evaluator(source)


def settings(symbols: Iterable[t.Symbol], domains: Domains) -> Iterator[_Scope]:
    """Every way to give these symbols values, in a fixed order."""
    ordered = sorted(symbols)
    for values in product(*(domains[symbol.name] for symbol in ordered)):
        yield dict(zip(ordered, values, strict=True))


class Evaluator:
    """Evaluates on one source, remembering subterms from call to call.

    With `skip_undefined`, a sum leaves out its undefined terms and notes the values behind
    them in `gaps`. For a formula made of probabilities this gives a lower bound. A sum that must
    hold more than `most_terms` at once raises `TooLarge`.
    """

    def __init__(
        self,
        source: Marginals,
        deadline: Deadline | None = None,
        skip_undefined: bool = False,
        most_terms: float = inf,
    ) -> None:
        self.source, self._most_terms = source, most_terms
        self.deadline = deadline or Deadline()
        self._gaps: dict[tuple[t.Term, ...], set[Cell]] = {}
        self._exact = Evaluator(source, deadline, False, most_terms) if skip_undefined else self
        self._undefined = _ZERO if skip_undefined else None
        self._known: dict[tuple[t.Node, Cell], Any] = {}
        self._stated: dict[t.Node, _Scope] = {}
        self._plans: dict[t.Sum, list[_Stage]] = {}
        self._indexes: dict[object, tuple[Callable[[Any], Cell], dict[Cell, dict[Cell, Any]]]]
        self._indexes = self._exact._indexes if skip_undefined else {}

    @property
    def gaps(self) -> list[tuple[t.Fixed, ...]]:
        """The values at which a denominator was zero and its term skipped, in a fixed order."""
        events = (
            _event(terms, dict(zip(terms, cell, strict=True)))
            for terms, cells in self._gaps.items()
            for cell in cells
        )
        return sorted({tuple(map(t.Fixed._make, sorted(e.items()))) for e in events if e})

    def value(self, formula: t.Formula, values: Values | None = None) -> Value:
        result: Value = run(self._visit(formula, self._scope(formula, values or {})))
        return result

    def holds(self, condition: t.Condition, values: Values | None = None) -> bool:
        return bool(run(self._visit(condition, self._scope(condition, values or {}))))

    def _scope(self, root: t.Node, values: Values) -> _Scope:
        domains = self.source.domains
        if root not in self._stated:
            stated = {}
            for term in terms_of(root):
                if term.name not in domains:
                    raise InputError(f"the distribution has no variable {term.name}")
                if isinstance(term, t.Fixed):
                    require_value(term.name, term.value, domains)
                    stated[term] = term.value
            self._stated[root] = stated
        scope = {
            t.Symbol(key) if isinstance(key, str) else key: str(v) for key, v in values.items()
        }
        if unset := sorted(root.free.difference(scope)):
            raise InputError(f"no value is given for {terms_text(unset)}")
        for symbol in root.free:
            require_value(symbol.name, scope[symbol], domains)
        return scope | self._stated[root]

    def _visit(self, node: t.Node, scope: _Scope) -> Steps[Any]:
        key = (node, tuple([scope[symbol] for symbol in node.free]))
        if key not in self._known:
            self.deadline.check()
            if isinstance(node, t.Prob):
                self._known[key] = dict(self._cells(node, (), (), scope)).get((), _ZERO)
            elif isinstance(node, t.Formula):
                self._known[key] = yield self._formula(node, scope)
            else:
                self._known[key] = yield self._condition(node, scope)
        return self._known[key]

    def _formula(self, node: t.Formula, scope: _Scope) -> Steps[Value]:
        if isinstance(node, t.Constant):
            return Fraction(node.value)
        if isinstance(node, Bracket):
            return node.at(scope)
        if isinstance(node, t.Sum):
            return (yield from self._sum(node, scope))
        if isinstance(node, t.Quotient):
            bottom = yield self._exact._visit(node.denominator, scope)
            top = yield self._visit(node.numerator, scope)
            if bottom == 0 and self._undefined is not None:
                stated = (term for term in terms_of(node.denominator) if type(term) is t.Fixed)
                self._note_gap((*sorted(node.denominator.free), *sorted(set(stated))), scope)
            return top / bottom if bottom and top is not None else self._undefined
        parts = []
        # What is subtracted must be whole, or the result would be no lower bound.
        evaluator = self._exact if isinstance(node, t.Difference) else self
        for child in node.children:
            parts.append((yield evaluator._visit(child, scope)))
            if parts[-1] == 0 and isinstance(node, t.Product):
                return _ZERO
        self.deadline.check()
        if None in parts:
            return self._undefined
        if isinstance(node, t.Product):
            return Fraction(prod(parts))
        return Fraction(sum(parts) if isinstance(node, t.Add) else parts[0] - parts[1])

    def _sum(self, node: t.Sum, scope: _Scope) -> Steps[Value]:
        """Take in one factor at a time, dropping zeros and summing out symbols when done."""
        domains = self.source.domains
        states: Mapping[Cell, Any] = {(): _ONE}
        live: tuple[t.Symbol, ...] = ()
        inner = dict(scope)
        plan = self._plan(node)
        for place, stage in enumerate(plan):
            _, given, new, kept, _ = stage
            entries: dict[Cell, list[tuple[Cell, Any]]] = {}
            probed = False
            for setting, state in zip(map(picker(live, given), states), states, strict=True):
                if setting in entries:
                    continue
                inner.update(zip(given, setting, strict=True))
                cells = entries[setting] = yield from self._entries(stage, inner)
                undefined = [cell for cell, value in cells if value is _UNDEFINED]
                if undefined and not probed:
                    # One undefined term settles the sum, and all of them may be far too many.
                    probed = True
                    term = inner | dict(zip(live + new, state + undefined[0], strict=True))
                    if (yield from self._has_no_zero(plan[place + 1 :], term)):
                        return None
            lookup = Lookup(given, new, entries.get)
            states = join((live, states), lookup, kept, self.deadline, self._most_terms)
            live = kept
        total = states.get((), _ZERO)
        unused = prod(len(domains[s.name]) for s in node.symbols if s not in node.body.free)
        return None if total is _UNDEFINED else total * unused

    def _entries(self, stage: _Stage, scope: _Scope) -> Steps[list[tuple[Cell, Any]]]:
        """The settings of the stage's new symbols at which its factor is not zero."""
        self.deadline.check()
        factor, _, new, kept, listed = stage
        cells = self._cells(listed, new, kept, scope) if listed else []
        for cell in () if listed else product(*(self.source.domains[s.name] for s in new)):
            scope.update(zip(new, cell, strict=True))
            cells.append((cell, (yield self._visit(factor, scope))))
        return [(cell, value or _UNDEFINED) for cell, value in cells if value or value is None]

    def _has_no_zero(self, stages: list[_Stage], term: _Scope) -> Steps[bool]:
        """Whether a short search finds a way through these factors on which none is zero."""
        ways: list[list[tuple[Cell, Any]]] = []
        for _ in range(_PROBES * len(stages)):
            ways.append((yield from self._entries(stages[len(ways)], term)))
            while ways and not ways[-1]:
                ways.pop()
            if len(ways) in (0, len(stages)):
                return bool(ways)
            term.update(zip(stages[len(ways) - 1].new, ways[-1].pop()[0], strict=True))
        return not stages

    def _plan(self, node: t.Sum) -> list[_Stage]:
        """Order a sum's factors. Those that list their own cells go first."""
        if node not in self._plans:
            left = list(node.body.factors) if isinstance(node.body, t.Product) else [node.body]
            # Terms of opposite sign could cancel and hide an undefined factor.
            if any(isinstance(part, t.Difference) for part in t.postorder(node.body)):
                left = [node.body]
            unopened, live = set(node.symbols), set[t.Symbol]()
            self._plans[node] = plan = []
            while left:
                self.deadline.check()
                factor = min(left, key=lambda f: _cost(f, unopened & f.free, live))
                left.remove(factor)
                given, new = (tuple(sorted(part & factor.free)) for part in (live, unopened))
                unopened -= factor.free
                live = {s for s in live.union(new) if any(s in other.free for other in left)}
                listed = (
                    factor if isinstance(factor, t.Prob) and _lists_its_cells(factor, new) else None
                )
                plan.append(_Stage(factor, given, new, tuple(sorted(live)), listed))
        return self._plans[node]

    def _cells(
        self, node: t.Prob, new: tuple[t.Symbol, ...], kept: tuple[t.Symbol, ...], scope: _Scope
    ) -> list[tuple[Cell, Value]]:
        """The settings of `new` at which a probability is not zero, with its values there.

        If it is undefined, one value stands for all those of a symbol that is not `kept` open.
        """
        do = (_event(node.do, scope) or {}) if node.do else {}
        bottom = self._weights(node.given, (), do, scope).get(())
        if not bottom:
            if self._undefined is None:
                values = [self.source.domains[s.name][: None if s in kept else 1] for s in new]
                require_cells(prod(map(len, values)), min(self._most_terms, limits.UNDEFINED_TERMS))
                return [(cell, None) for cell in product(*values)]
            self._note_gap(node.given, scope)
            return []
        tops = self._weights(_stated(node, new), new, do, scope)
        return [(cell, Fraction(top, bottom)) for cell, top in tops.items()]

    def _note_gap(self, event: tuple[t.Term, ...], scope: _Scope) -> None:
        self._gaps.setdefault(event, set()).add(_getter(event)(scope))

    def _weights(
        self,
        event: tuple[t.Term, ...],
        ranging: tuple[t.Symbol, ...],
        do: Mapping[str, str],
        scope: _Scope,
    ) -> Mapping[Cell, Any]:
        """The weight of `event` together with each possible setting of `ranging`."""
        if (found := self._indexes.get(key := (event, ranging, *do.items()))) is None:
            source: Any = self.source
            if do and not hasattr(source, "intervene"):
                raise InputError("a probability with do(...) needs a model, not a distribution")
            names = tuple([term.name for term in event + ranging])
            index = _index(source.intervene(do) if do else source, names, len(event))
            self._indexes[key] = found = _getter(event), index
        return found[1].get(found[0](scope), {})

    def _condition(self, node: t.Node, scope: _Scope) -> Steps[bool]:
        match node:
            case t.Truth(truth):
                return truth
            case t.Comparison(formula, sign, number):
                value = yield self._exact._visit(formula, scope)
                return value is not None and COMPARE[sign](value, number)
            case t.Not(body):
                return not (yield self._visit(body, scope))
            case t.Implies(premise, conclusion):
                if (yield self._visit(premise, scope)):
                    return bool((yield self._visit(conclusion, scope)))
                return True
            case t.Adj():
                return (yield from self._adj(node, scope))
        decisive = isinstance(node, t.Or | t.Exists)
        cases: Iterable[tuple[t.Node, _Scope]] = ((part, scope) for part in node.children)
        if isinstance(node, t.Binder):
            used = node.body.free.intersection(node.symbols)
            cases = ((node.body, scope | more) for more in settings(used, self.source.domains))
        for part, inner in cases:
            self.deadline.check()
            if (yield self._visit(part, inner)) == decisive:
                return decisive
        return not decisive

    def _adj(self, node: t.Adj, scope: _Scope) -> Steps[bool]:
        """Count strata, where spelling the condition out would visit the impossible ones too."""
        names = tuple(symbol.name for symbol in node.symbols)
        if len(set(names)) < len(names) or any(term.name in names for term in node.terms):
            return bool((yield self._visit(node.spelled_out(), scope)))
        treated = self._weights(node.terms, node.symbols, {}, scope)
        return len(treated) == len(self._weights((), node.symbols, {}, scope))


def _index(source: Marginals, names: tuple[str, ...], cut: int) -> dict[Cell, dict[Cell, Any]]:
    """A marginal, by its first values and then the rest. A table keeps it for other formulas."""
    known: dict[object, dict[Cell, dict[Cell, Any]]] = getattr(source, "indexes", {})
    if (names, cut) not in known:
        # A variable named twice is listed twice, so that two different values find nothing.
        distinct = tuple(sorted(set(names)))
        places = tuple(map(distinct.index, names))
        first, rest = _getter(places[:cut]), _getter(places[cut:])
        index: dict[Cell, dict[Cell, Any]] = {}
        for cell, weight in source.marginal(distinct).items():
            index.setdefault(first(cell), {})[rest(cell)] = weight
        known[names, cut] = index
    return known[names, cut]


@lru_cache(maxsize=4096)
def _getter(keys: tuple[Any, ...]) -> Callable[[Any], Cell]:
    """Like `itemgetter`, but it always gives a tuple."""
    return operator.itemgetter(*keys) if len(keys) > 1 else lambda of: tuple([of[k] for k in keys])


@lru_cache(maxsize=4096)
def _stated(node: t.Prob, new: tuple[t.Symbol, ...]) -> tuple[t.Term, ...]:
    return tuple(term for term in node.event + node.given if term not in new)


def _event(terms: Iterable[t.Term], scope: _Scope) -> dict[str, str] | None:
    """The values that these terms state, or `None` if they give one variable two."""
    event: dict[str, str] = {}
    for term in terms:
        value = term.value if isinstance(term, t.Fixed) else scope[term]
        if event.setdefault(term.name, value) != value:
            return None
    return event


def _lists_its_cells(factor: t.Formula, new: Iterable[t.Symbol]) -> bool:
    """Whether the source can list the settings of `new` at which this factor is positive."""
    if not isinstance(factor, t.Prob):
        return False
    names = [term.name for term in factor.terms]
    return all(symbol in factor.event and names.count(symbol.name) == 1 for symbol in new)


def _cost(factor: t.Formula, new: set[t.Symbol], live: set[t.Symbol]) -> tuple[int, bool, int]:
    """Prefer factors that list their own cells, then those that carry on from open symbols."""
    blind = 0 if _lists_its_cells(factor, new) else len(new)
    return blind, bool(new) and live.isdisjoint(factor.free), len(new)
