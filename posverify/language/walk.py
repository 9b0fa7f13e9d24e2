"""Walking shared terms of any depth."""

from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any, TypeVar, cast

from posverify.language.terms import Adj, Binder, Fixed, Node, Prob, Symbol, Term, postorder

T = TypeVar("T")
N = TypeVar("N", bound=Node)

#: A recursive function written as a generator: `result = yield f(x)` stands for a call.
Steps = Generator[Any, Any, T]


def run(steps: Steps[T]) -> T:
    """Run a recursion on the heap, out of reach of Python's recursion limit."""
    stack = [steps]
    result = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as done:
            stack.pop()
            result = done.value
    return cast(T, result)


def fold(
    root: Node, combine: Callable[[Any, list[T]], T], skip: Callable[[Node], bool] | None = None
) -> T:
    """`combine(node, the results of its children)`, once for each distinct node, from below.

    A node that `skip` accepts is not entered, and is its own result.
    """
    done: dict[Node, Any] = {}
    for node in postorder(root, skip=skip):
        done[node] = combine(node, [done.get(child, child) for child in node.children])
    return cast(T, done.get(root, root))


def with_probabilities(root: N, change: Callable[[Prob], Node]) -> N:
    """The term with each probability changed. Binders stay as they are, and may capture."""

    def rebuilt(node: Node, children: list[Node]) -> Node:
        return change(node) if isinstance(node, Prob) else node.with_children(children)

    return cast(N, fold(root, rebuilt))


def terms_of(*roots: Node) -> Iterator[Term]:
    """Every term and bound symbol, with repeats."""
    for node in postorder(*roots):
        if isinstance(node, Prob | Adj):
            yield from node.terms
        if isinstance(node, Binder | Adj):
            yield from node.symbols


def variables_of(*roots: Node) -> tuple[str, ...]:
    """The names of the variables mentioned, sorted."""
    return tuple(sorted({term.name for term in terms_of(*roots)}))


def named_values(*roots: Node) -> dict[str, tuple[str, ...]]:
    """The values that stand in terms such as `X=1`, sorted, by variable."""
    values: dict[str, list[str]] = {}
    for name, value in sorted({term for term in terms_of(*roots) if isinstance(term, Fixed)}):
        values.setdefault(name, []).append(value)
    return {name: tuple(found) for name, found in values.items()}


def substitute(root: N, replacements: Mapping[Symbol, Term]) -> N:
    """Replace free symbols. A binder that would capture a replacement gains primes."""
    done: dict[tuple[Node, frozenset[tuple[Symbol, Term]]], Node] = {}

    def visit(node: Node, wanted: Mapping[Symbol, Term]) -> Steps[Node]:
        active: dict[Any, Term] = {old: wanted[old] for old in node.free if old in wanted}
        if not active:
            return node
        key = (node, frozenset(active.items()))
        if key in done:
            return done[key]

        def swap(terms: tuple[Term, ...]) -> list[Any]:
            return [active.get(term, term) for term in terms]

        if isinstance(node, Binder | Adj):
            incoming = set(active.values())
            taken = {*incoming, *node.free, *node.symbols}
            for symbol in node.symbols:
                if symbol in incoming:
                    active[symbol] = fresh(symbol.name, taken)
                    taken.add(active[symbol])
        if isinstance(node, Prob):
            done[key] = Prob(swap(node.event), swap(node.given), swap(node.do))
        elif isinstance(node, Adj):
            done[key] = Adj(swap(node.terms), swap(node.symbols))
        elif isinstance(node, Binder):
            done[key] = type(node)(swap(node.symbols), (yield visit(node.body, active)))
        else:
            children = []
            for child in node.children:
                children.append((yield visit(child, active)))
            done[key] = node.with_children(children)
        return done[key]

    return cast(N, run(visit(root, replacements)))


def fresh(name: str, taken: set[Term] | frozenset[Term]) -> Symbol:
    """The first of `X'`, `X''` and so on that is not taken."""
    primes = 1
    while Symbol(name, primes) in taken:
        primes += 1
    return Symbol(name, primes)
