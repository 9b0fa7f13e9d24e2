"""Functions of discrete variables, as decision trees. All exact inference is done on these.

A tree is a number, or it splits on a variable: a branch for each listed value, and one more for
all the others. So a table of 30 columns costs its rows, and not its 2**30 cells.
"""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

from . import METER

Tree = Any


class Variable(NamedTuple):
    """Every tree splits in the order of these tuples: latents first, then causes before effects."""

    rank: int
    primes: int
    size: int


class Split(NamedTuple):
    variable: Variable
    branches: dict[Any, Tree]
    otherwise: Tree


def split(variable: Variable, branches: dict[Any, Tree], otherwise: Tree = 0) -> Tree:
    """A split, less the branches that say nothing."""
    METER.get()(1 + len(branches))
    if len(branches) == variable.size:
        first, *others = branches.values()
        otherwise = first if all(other == first for other in others) else 0
    kept = {value: tree for value, tree in branches.items() if tree != otherwise}
    return Split(variable, kept, otherwise) if kept else otherwise


def tree_of(variables: Sequence[Variable], cells: Mapping[Any, Tree], otherwise: Tree = 0) -> Tree:
    """The function that has these values at these settings of the variables."""
    order = sorted(range(len(variables)), key=variables.__getitem__)
    level = {tuple([cell[i] for i in order]): tree for cell, tree in cells.items()}
    for i in reversed(order):
        above: dict[Any, dict[Any, Tree]] = defaultdict(dict)
        for cell, tree in level.items():
            above[cell[:-1]][cell[-1]] = tree
        level = {cell: split(variables[i], ways, otherwise) for cell, ways in above.items()}
    return level.get((), otherwise)


def restrict(tree: Tree, values: Mapping[Variable, Any]) -> Tree:
    """The function with some variables held at these values."""
    if type(tree) is not Split or not values:
        return tree
    if tree.variable in values:
        return restrict(tree.branches.get(values[tree.variable], tree.otherwise), values)
    branches = {value: restrict(branch, values) for value, branch in tree.branches.items()}
    return split(tree.variable, branches, restrict(tree.otherwise, values))


def pointwise(function: Callable[[Any, Any], Any], first: Tree, second: Tree = 0) -> Tree:
    if not (tops := [tree.variable for tree in (first, second) if type(tree) is Split]):
        return function(first, second)
    top = min(tops)
    (_, ones, one), (_, others, other) = (
        tree if type(tree) is Split and tree.variable == top else Split(top, {}, tree)
        for tree in (first, second)
    )
    ways = {v: pointwise(function, ones.get(v, one), others.get(v, other)) for v in ones | others}
    return split(top, ways, pointwise(function, one, other) if len(ways) < top.size else 0)


def is_zero(tree: Tree) -> Tree:
    return pointwise(lambda value, _: int(value == 0), tree)


def total(trees: Sequence[Tree]) -> Tree:
    if len(trees) < 2:
        return trees[0] if trees else 0
    return pointwise(operator.add, total(trees[::2]), total(trees[1::2]))


def scope(tree: Tree) -> set[Variable]:
    if type(tree) is not Split:
        return set()
    return {tree.variable}.union(*map(scope, tree.branches.values()), scope(tree.otherwise))


def sum_product(trees: Iterable[Tree], summed: Iterable[Variable] = ()) -> Tree:
    """The product of the trees, summed over some variables, by variable elimination."""
    factors = dict(enumerate(trees))
    scopes = {number: scope(tree) for number, tree in factors.items()}
    readers: dict[Variable, set[int]] = defaultdict(set)
    for number, variables in scopes.items():
        for variable in variables:
            readers[variable].add(number)

    def around(variable: Variable) -> set[Variable]:
        return set().union(*[scopes[number] for number in readers[variable]])

    costs = {variable: prod(v.size for v in around(variable)) for variable in sorted(summed)}
    while choices := [variable for variable in costs if readers[variable]]:
        near = around(min(choices, key=costs.__getitem__))
        bucket = {number for v in near for number in readers[v] if scopes[number] <= near}
        gone = {v for v in near if v in costs and readers[v] <= bucket}
        factors[min(bucket)] = _descend([factors.pop(n) for n in bucket], sorted(gone), {})
        scopes[min(bucket)] = near - gone
        for variable in near:
            readers[variable] = readers[variable] - bucket | {min(bucket)}
        costs |= {v: prod(w.size for w in around(v)) for v in near - gone if v in costs}
        for variable in gone:
            del costs[variable]
    return _descend(list(factors.values()), list(costs), {})


def _descend(trees: list[Tree], summed: list[Variable], known: dict[Any, Tree]) -> Tree:
    """Walk down all the trees at once. A zero absorbs every other factor, even an undefined one."""
    numbers = [tree for tree in trees if type(tree) is not Split]
    splits = [tree for tree in trees if type(tree) is Split]
    if 0 in numbers or not (summed or splits):
        return 0 if 0 in numbers else prod(numbers)
    if (key := (len(summed), *map(id, splits))) not in known:
        METER.get()(1 + len(splits) // 4)
        top = min([tree.variable for tree in splits] + summed[:1])
        here = [tree for tree in splits if tree.variable == top]
        rest = [tree for tree in splits if tree.variable != top]
        later = summed[1:] if summed[:1] == [top] else summed
        sparse = [tree.branches for tree in here if tree.otherwise == 0]
        values = min(sparse, key=len) if sparse else {v: 0 for tree in here for v in tree.branches}
        ways = {
            value: _descend([t.branches.get(value, t.otherwise) for t in here] + rest, later, known)
            for value in values
        }
        copies = top.size - len(ways) if later is not summed else int(len(ways) < top.size)
        other = _descend([tree.otherwise for tree in here] + rest + [copies], later, known)
        known[key] = split(top, ways, other) if later is summed else total([*ways.values(), other])
    scale = prod(numbers)
    return known[key] if scale == 1 else pointwise(lambda x, _: x and x * scale, known[key])
