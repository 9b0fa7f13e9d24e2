"""Writing a sum of probabilities and weights so that it is fit to read, and its condition."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from posverify.language import terms as t
from posverify.language.domains import assignment
from posverify.language.expressions import Bracket, Expression, number, stated
from posverify.language.query import Domains
from posverify.language.regimes import Draw, Rule
from posverify.language.signs import both, either, expand
from posverify.language.split import Split
from posverify.language.walk import fold, substitute, terms_of

#: A rule or a random assignment with more cases than this stays in one bracket.
_MOST_CASES = 4
_OPPOSITE = {ast.Eq: ast.NotEq, ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.In: ast.NotIn}
_OPPOSITE |= {other: one for one, other in _OPPOSITE.items()}

_Case = tuple[list[t.Formula], dict[t.Symbol, t.Term]]


def parts_of(formula: t.Formula) -> tuple[tuple[t.Symbol, ...], tuple[t.Formula, ...]]:
    """The symbols and the factors of a sum of products."""
    symbols, body = (formula.symbols, formula.body) if isinstance(formula, t.Sum) else ((), formula)
    return symbols, body.factors if isinstance(body, t.Product) else (body,)


def weighted_sum(
    symbols: Sequence[t.Symbol], factors: Sequence[t.Formula], weights: Sequence[t.Formula] = ()
) -> t.Formula:
    """One flat sum, with each factor to the left of those that give what it reads."""
    summed, flat = list(symbols), list[t.Formula]()
    waiting = list(factors)
    taken = set(symbols).union(*(part.free for part in (*factors, *weights)))
    while waiting:
        bound, parts = parts_of(factor := waiting.pop())
        if parts == (factor,) or not taken.isdisjoint(bound) or not all(map(_is_plain, parts)):
            flat += parts[::-1] if not bound else [factor]
        else:
            summed += bound
            taken.update(bound)
            waiting += parts
    ordered = _in_order(flat, weights)
    place = {s: n for n, part in reversed([*enumerate(ordered)]) for s in part.free}
    summed.sort(key=lambda symbol: (place.get(symbol, 0), symbol))
    return t.sum_over(summed, t.product(part for part in ordered[::-1] if part is not t.ONE))


def _is_plain(factor: t.Formula) -> bool:
    return isinstance(factor, t.Prob | Bracket | t.Constant)


def _in_order(factors: list[t.Formula], weights: Sequence[t.Formula]) -> list[t.Formula]:
    """Earliest first. A weight comes as soon as all that it reads has come."""
    heads = [set[Any](f.event if isinstance(f, t.Prob) else ()) for f in factors]
    pending = set[Any]().union(*heads)
    left = list(zip(factors, heads, strict=True))
    for place, weight in enumerate(weights):
        left.insert(place, (weight, set(weight.free - pending)))
        pending |= weight.free
    ordered = []
    while left:
        ready = (n for n, (part, own) in enumerate(left) if pending.isdisjoint(part.free - own))
        part, own = left.pop(next(ready, 0))
        pending -= own
        ordered.append(part)
    return ordered


def by_cases(formula: t.Formula, compiled: Split, domains: Domains | None = None) -> t.Formula:
    """One term for each case of a lone rule or random assignment, if it has few."""
    if isinstance(formula, t.Quotient) and compiled.given:
        sides = formula.numerator, formula.denominator
        return t.Quotient(*(by_cases(side, compiled, domains) for side in sides))
    symbols, factors = parts_of(formula)
    nodes = [node for node in compiled.assigned if node in compiled.weights]
    if len(nodes) != 1 or (weight := compiled.weights[nodes[0]]) not in factors:
        return _tidied(symbols, list(factors))
    term, reads = compiled.assigned[nodes[0]]
    given = t.Symbol(nodes[0])
    cases: list[_Case]
    if isinstance(term, Draw):
        cases = [([number(p)], {given: t.Fixed(given.name, v)}) for v, p in term.chances if p]
    else:
        assert isinstance(term, Rule)
        read = [t.Symbol(node) for node in reads]
        natural = {s for s in read if compiled.origin[s.name] == term.name}
        cases = list(_cases(term.expression.tree, [*read, given], natural, set(symbols)))
    named = [x for _, values in cases for x in values.values() if type(x) is t.Fixed]
    respelled = domains and any(v not in domains.get(compiled.origin[n], ()) for n, v in named)
    if len(cases) > _MOST_CASES or respelled:
        return _tidied(symbols, list(factors))
    terms = []
    for tests, values in cases:
        own = [p for f in factors for p in (tests if f is weight else [f])]
        # The natural value may itself be settled by the case.
        settled = {old: values.get(new, new) for old, new in values.items()}  # type: ignore[arg-type]
        parts = [substitute(part, settled) for part in own]
        if t.ZERO not in parts:
            terms.append(_tidied([s for s in symbols if s not in values], parts))
    return t.add(terms)


def _cases(
    tree: ast.expr, symbols: list[t.Symbol], natural: set[t.Symbol], summed: set[t.Symbol]
) -> Iterator[_Case]:
    """The tests that lead to each result of a rule, and the values that they settle."""

    def bracket(test: ast.expr) -> t.Formula:
        return Bracket.of(Expression.of(test, symbols))

    def symbol(node: ast.expr) -> t.Symbol | None:
        return symbols[int(node.id[1:])] if isinstance(node, ast.Name) else None

    given = symbols[-1]
    if not isinstance(tree, ast.IfExp):
        if (value := stated(tree)) is not None:
            yield [], {given: t.Fixed(given.name, value)}
        elif (same := symbol(tree)) and same in natural:
            yield [], {given: same}
        else:
            yield [bracket(ast.Compare(ast.Name(f"_{len(symbols) - 1}"), [ast.Eq()], [tree]))], {}
        return
    test = tree.test
    if not isinstance(test, ast.Compare | ast.BoolOp):
        test = ast.Compare(test, [ast.NotEq()], [ast.Constant(0)])
    for branch, guard in ((tree.body, test), (tree.orelse, _negated(test))):
        for tests, values in _cases(branch, symbols, natural, summed):
            match guard:
                case ast.Compare(left, [ast.Eq()], [right]) if (
                    read := symbol(left)
                ) in summed - values.keys() and (value := stated(right)) is not None:
                    assert read
                    yield tests, values | {read: t.Fixed(read.name, value)}
                case _:
                    yield [*tests, bracket(guard)], values


def _negated(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.Compare) and len(test.ops) == 1:
        return ast.Compare(test.left, [_OPPOSITE[type(test.ops[0])]()], test.comparators)
    return ast.UnaryOp(ast.Not(), test)


def _tidied(symbols: Sequence[t.Symbol], factors: list[t.Formula]) -> t.Formula:
    """Join `P(a | b) * P(b)` where that ends a sum, and sum out what only one event names."""
    factors, summed = [factor for factor in factors if factor is not t.ONE], list(symbols)
    for symbol in symbols:
        holders = [factor for factor in factors if symbol in factor.free]
        if not holders or not all(isinstance(factor, t.Prob) for factor in holders):
            continue
        first: Any = holders[0]
        last: Any = holders[-1]
        if len(holders) > 2 or symbol not in last.event or factors.count(first) > 1:
            continue
        if first is not last and set(first.given) != set(last.terms):
            continue
        event = [x for x in dict.fromkeys(first.event + last.event) if x != symbol]
        if symbol.name not in [x.name for x in (*event, *last.given)]:
            place = factors.index(first)
            factors = [factor for factor in factors if factor not in holders]
            factors[place:place] = [t.Prob(event, last.given)] if event else []
            summed.remove(symbol)
    numbers = [factor for factor in factors if isinstance(factor, Bracket) and not factor.free]
    rest = t.sum_over(summed, t.product(factor for factor in factors if factor not in numbers))
    return t.product([*numbers, *(rest.factors if isinstance(rest, t.Product) else [rest])])


def in_users_terms(roots: Sequence[Any], compiled: Split) -> list[Any]:
    """Write each copy as its variable, with primes where two are in use, and stated values in."""
    new: dict[t.Term, Any] = {t.Symbol(node): term for node, term in compiled.terms.items()}
    taken = set(new.values())
    used = dict.fromkeys(terms_of(*roots))
    for term in sorted(used, key=lambda x: (x[1] != 0, x.name not in compiled.assigned, repr(x))):
        name = compiled.origin.get(term.name, term.name)
        if isinstance(term, t.Fixed):
            new[term] = t.Fixed(name, term.value)
        elif term not in new or type(new[term]) is t.Fixed:
            # A stated value replaces only the free uses, so it waits for `substitute`.
            spare = next(s for n in range(len(taken) + 1) if (s := t.Symbol(name, n)) not in taken)
            taken.add(spare)
            new[term] = spare
    values = {
        new[t.Symbol(node)]: term
        for node, term in compiled.terms.items()
        if type(term) is t.Fixed and t.Symbol(node) in used
    }
    return [_fewest_primes(substitute(_renamed(root, new), values)) for root in roots]


def _fewest_primes(root: Any) -> Any:
    """Take the primes off the one symbol of a variable, if that symbol is bound."""
    symbols = {term for term in terms_of(root) if type(term) is t.Symbol}
    counts = Counter(symbol.name for symbol in symbols)
    lone = {s: t.Symbol(s.name) for s in symbols - root.free if s.primes and counts[s.name] == 1}
    return _renamed(root, lone) if lone else root


def _renamed(root: t.Node, new: Mapping[Any, Any]) -> Any:
    """With terms replaced everywhere, bound or not."""

    def swap(terms: Sequence[t.Term]) -> dict[Any, None]:
        return dict.fromkeys(map(new.get, terms, terms))

    def rename(node: t.Node, parts: list[Any]) -> Any:
        if isinstance(node, t.Prob):
            return t.Prob(swap(node.event), swap(node.given), swap(node.do))
        if isinstance(node, t.Adj):
            return t.Adj(swap(node.terms), swap(node.symbols))
        if isinstance(node, t.Binder):
            return type(node)(swap(node.symbols), *parts)
        return node.with_children(parts)

    return fold(root, rename)


def for_each_term(
    compiled: Split, condition: t.Condition, free: Collection[str] = ()
) -> t.Condition:
    """That it holds for each term of the query that has a weight, with these nodes left free."""
    weights = [weight for node, weight in compiled.weights.items() if node not in free]
    clause = either([*(expand(weight, "=") for weight in weights), condition])
    symbols = map(t.Symbol, dict.fromkeys([*compiled.summed, *free]))
    return t.for_all([symbol for symbol in symbols if symbol in clause.free], clause)


def where_reached(formula: t.Formula) -> t.Condition:
    """A condition under which the formula is defined, with one clause for each period.

    Each clause asks for the treatment that the rule gives, in the histories that it reaches.
    """
    if isinstance(formula, t.Add):
        return both([where_reached(term) for term in formula.terms])
    if isinstance(formula, t.Quotient):
        sides = [where_reached(formula.numerator), where_reached(formula.denominator)]
        return both([*sides, _somewhere_positive(formula.denominator)])
    symbols, factors = parts_of(formula)
    if not all(map(_is_plain, factors)):
        others = [f for f in factors if f.free or not isinstance(f, Bracket)]
        return where_reached(*others) if not symbols and len(others) == 1 else expand(formula, ">=")
    clauses: list[t.Condition] = []
    excuses: dict[t.Condition, frozenset[t.Term] | None] = {}
    for factor in reversed(factors):
        if not isinstance(factor, t.Prob):
            excuses[expand(factor, "=")] = None
            continue
        given, whole = frozenset(factor.given), frozenset(factor.terms)
        if given and not any(event and given <= event for event in excuses.values()):
            clause = _unless([*excuses], t.Comparison(t.Prob(factor.given), ">"), symbols)
            clauses.append(t.for_all([s for s in symbols if s in clause.free], clause))
        excuses = {zero: event for zero, event in excuses.items() if not (event and event <= whole)}
        excuses[t.Comparison(t.Prob(factor.terms), "=")] = whole
    return both(clauses)


def _unless(
    excuses: list[t.Condition], needed: t.Condition, summed: Sequence[t.Symbol]
) -> t.Condition:
    """Where a rule's value is first read, it must exist. So no rule leaves the domain unseen."""
    for excuse in reversed(excuses):
        match excuse:
            case t.Not(t.Comparison(test) as passes) if sides := assignment(test):
                given, rest = sides[0], [other for other in excuses if other is not excuse]
                if given in needed.free and given in summed and given not in t.any_of(rest).free:
                    return either([*rest, t.Exists([given], t.And((passes, needed)))])
    return either([*excuses, needed])


def _somewhere_positive(formula: t.Formula) -> t.Condition:
    """That a formula which is known to be defined is not zero."""
    if isinstance(formula, t.Add):
        return either([_somewhere_positive(term) for term in formula.terms])
    symbols, factors = parts_of(formula)
    if factors == (formula,):
        return expand(formula, ">")
    return t.exists(symbols, both([expand(factor, ">") for factor in factors]))
