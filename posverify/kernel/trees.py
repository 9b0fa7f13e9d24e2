"""Functions of discrete variables, as decision trees. All exact inference is done on these.

A tree is a number, or it splits on a variable: a branch for each listed value, and one more for
all the others. So a table of 30 columns costs its rows, and not its 2**30 cells.
"""

from collections import defaultdict, namedtuple
from collections.abc import Callable, Iterable, Sequence
from math import prod
from operator import add

from . import METER, Value, collected

Tree = Value
#: Every tree splits in the order of these tuples: latents first, then causes before effects.
Variable = namedtuple("Variable", "rank primes size")
Split = namedtuple("Split", "variable branches otherwise")


def split(variable: Variable, branches: dict[Value, Tree], otherwise: Tree = 0) -> Tree:
    """A split, less the branches that say nothing."""
    METER.get()(1 + len(branches))
    if len(branches) == variable.size:
        first, *others = branches.values()
        otherwise = first if others.count(first) == len(others) else 0
    kept = {value: tree for value, tree in branches.items() if tree != otherwise}
    return Split(variable, kept, otherwise) if kept else otherwise


def tree_of(variables: Sequence[Variable], cells: dict[Value, Tree], otherwise: Tree = 0) -> Tree:
    """The function that has these values at these settings of the variables."""
    order = sorted(range(len(variables)), key=variables.__getitem__)
    level = {tuple([cell[i] for i in order]): tree for cell, tree in cells.items()}
    for i in reversed(order):
        above: dict[Value, dict[Value, Tree]] = defaultdict(dict)
        for cell, tree in level.items():
            above[cell[:-1]][cell[-1]] = tree
        level = {cell: split(variables[i], ways, otherwise) for cell, ways in above.items()}
    return level.get((), otherwise)


def restrict(tree: Tree, values: dict[Variable, Value]) -> Tree:
    """The function with some variables held at values, or renamed to other copies of themselves."""
    if type(tree) is not Split or not values:
        return tree
    if type(new := values.get(tree.variable, tree.variable)) is not Variable:
        return restrict(tree.branches.get(new, tree.otherwise), values)
    branches = {value: restrict(branch, values) for value, branch in tree.branches.items()}
    return split(new, branches, restrict(tree.otherwise, values))


def pointwise(function: Callable[[Value, Value], Value], first: Tree, second: Tree = 0) -> Tree:
    if type(first) is not Split and type(second) is not Split:
        return function(first, second)
    top = min([tree.variable for tree in (first, second) if type(tree) is Split])
    _, ones, one = first if type(first) is Split and first[0] == top else (top, {}, first)
    _, twos, two = second if type(second) is Split and second[0] == top else (top, {}, second)
    ways = {v: pointwise(function, ones.get(v, one), twos.get(v, two)) for v in ones | twos}
    return split(top, ways, pointwise(function, one, two) if len(ways) < top.size else 0)


def is_zero(tree: Tree) -> Tree:
    return pointwise(lambda value, _: int(value == 0), tree)


def total(trees: Sequence[Tree]) -> Tree:
    return pointwise(add, total(trees[::2]), total(trees[1::2])) if trees[1:] else trees[0]


def scope(tree: Tree) -> set[Variable]:
    below = (*tree.branches.values(), tree.otherwise) if type(tree) is Split else ()
    return {tree.variable}.union(*map(scope, below)) if below else set()


def sum_product(trees: Iterable[Tree], summed: Iterable[Variable] = ()) -> Tree:
    """The product of the trees, summed over some variables, by variable elimination."""
    factors, left = [(scope(tree), tree) for tree in trees], set(summed)
    while True:
        METER.get()(len(factors))
        around: dict[Variable, set[Variable]] = defaultdict(set)
        for reads, _ in factors:
            for variable in reads & left:
                around[variable] |= reads
        if not around:
            return _descend([tree for _, tree in factors], sorted(left), {})
        near = min(around.values(), key=lambda variables: prod([v.size for v in variables]))
        bucket = [tree for reads, tree in factors if reads and reads <= near]
        factors = [(reads, tree) for reads, tree in factors if not (reads and reads <= near)]
        gone = (near & left).difference(*[reads for reads, _ in factors])
        factors.append((near - gone, _descend(bucket, sorted(gone), {})))
        left -= gone


def _descend(trees: list[Tree], summed: list[Variable], known: dict[Value, Tree]) -> Tree:
    """Walk down all the trees at once. A zero absorbs every other factor, even an undefined one."""
    numbers = [tree for tree in trees if type(tree) is not Split]
    splits, scale = [t for t in trees if type(t) is Split], 0 if 0 in numbers else prod(numbers)
    if scale == 0 or not (summed or splits):
        return scale
    if (key := (len(summed), *map(id, splits))) not in known:
        METER.get()(3 + len(splits))
        top = min([tree.variable for tree in splits] + summed[:1])
        here, rest = [t for t in splits if t[0] == top], [t for t in splits if t[0] != top]
        sparse = [tree.branches for tree in here if tree.otherwise == 0]
        values = min(sparse, key=len) if sparse else {v: 0 for tree in here for v in tree.branches}
        later, unlisted = summed[summed[:1] == [top] :], top.size - len(values)
        ways = {v: [t.branches.get(v, t.otherwise) for t in here] + rest for v in values}
        ways = {value: _descend(below, later, known) for value, below in ways.items()}
        copies = min(unlisted, 1) if later == summed else unlisted
        other = _descend([copies, *[tree.otherwise for tree in here], *rest], later, known)
        known[key] = split(top, ways, other) if later == summed else total([*ways.values(), other])
    return known[key] if scale == 1 else pointwise(lambda x, _: x and x * scale, known[key])


class Polynomial(dict[tuple[Value, ...], Value]):
    """A leaf with unknowns: the coefficient of each product of them. A constant is a number."""

    def __add__(self, other: Value) -> Value:
        return polynomial([*self.items(), *terms_of(other).items()])

    def __mul__(self, other: Value) -> Value:
        return polynomial((u + v, self[u] * b) for u in self for v, b in terms_of(other).items())

    __radd__, __rmul__ = __add__, __mul__


def terms_of(value: Value) -> dict[tuple[Value, ...], Value]:
    return dict(value) if isinstance(value, Polynomial) else {(): value} if value else {}


def polynomial(terms: Iterable[tuple[Iterable[Value], Value]]) -> Value:
    kept = Polynomial(collected((tuple(sorted(unknowns)), amount) for unknowns, amount in terms))
    return kept if any(kept) else kept.get((), 0)
