"""The domain sizes that a search tries."""

import random
from collections.abc import Iterator
from itertools import islice, product
from math import prod

from posverify.language import terms as t
from posverify.smt.problem import Problem, Sizes

#: Up to this many cells, every variable gets two values from the start.
_FEW_CELLS = 256
_SUBSETS, _FIRST_SUBSETS, _MOST_VARYING = 24, 6, 5
_MOST_CELLS_FOR_THRESHOLDS = 500


def small_sizes(problem: Problem) -> list[Sizes]:
    """Two values for each variable. Of a larger stated domain, three stand for all."""
    sizes = {
        name: min(size, max(3, len(problem.named.get(name, ())) + 1))
        for name, size in problem.sizes(2).items()
    }
    return [sizes] if prod(sizes.values()) <= _FEW_CELLS else [_thinned(problem, sizes), sizes]


def first_sizes(problem: Problem) -> list[Sizes]:
    """What to try before any long proof. Among many variables, that is a few subsets."""
    small = small_sizes(problem)
    few = [sizes for sizes in small if prod(sizes.values()) <= _FEW_CELLS]
    return few + list(islice(uneven_sizes(problem), _FIRST_SUBSETS if small[1:] else 0))


def uneven_sizes(problem: Problem) -> Iterator[Sizes]:
    """One variable has a value more or fewer. Among many, only a few close ones vary."""
    sizes, rng, graph = small_sizes(problem)[-1], random.Random(0), problem.graph
    if prod(sizes.values()) <= _FEW_CELLS:
        for step, name in product((1, -1), sorted(sizes.keys() - problem.stated.keys())):
            yield {**sizes, name: max(sizes[name] + step, len(problem.named.get(name, ())))}
    elif graph:
        sides = (graph.parents, graph.children, graph.siblings)
        for _ in range(_SUBSETS):
            varying = {rng.choice(problem.variables)}
            for _ in range(_MOST_VARYING - 1):
                near = {n for side in sides for v in varying for n in side[v] if n in sizes}
                varying.add(rng.choice(sorted(near - varying) or problem.variables))
            yield {n: k if n in varying or n in problem.named else 1 for n, k in sizes.items()}


def _thinned(problem: Problem, sizes: Sizes) -> Sizes:
    """Of variables that always stand together, such as a set of covariates, only one varies."""
    places: dict[str, list[object]] = {name: [] for name in sizes}
    for node in t.postorder(problem.goal):
        for name, which in node.terms if isinstance(node, t.Prob) else ():
            places[name].append((node, which))
    leaders: dict[tuple[object, ...], str] = {}
    return {
        name: size
        if leaders.setdefault(tuple(places[name]), name) == name or name in problem.named
        else 1
        for name, size in sizes.items()
    }


def hinted_sizes(problem: Problem, hint: Sizes | None) -> list[Sizes]:
    """The sizes of a first-order model, at first with no domain of a single value."""
    if hint is None:
        return []
    exact = {
        name: min(
            max(size, len(problem.named.get(name, ()))), len(problem.stated.get(name, ())) or 10**9
        )
        for name, size in hint.items()
    }
    return [{n: size if n in problem.stated else max(2, size) for n, size in exact.items()}, exact]


def even_sizes(problem: Problem) -> list[Sizes]:
    return [problem.sizes(size) for size in (2, 3, 4)]


def is_optional(problem: Problem, sizes: Sizes) -> bool:
    """Whether these are other than the stated sizes, with the fewest values for the rest."""
    return sizes != problem.sizes(2)


def threshold_sizes(problem: Problem) -> list[Sizes]:
    """Every value can have a probability below 1/k only in a domain of more than k values."""
    found: list[Sizes] = []
    for node in problem.thresholds:
        if 0 < node.number < 1:
            for name in sorted(
                {symbol.name for symbol in node.formula.free} - problem.stated.keys()
            ):
                sizes = problem.sizes(2)
                sizes[name] = max(sizes[name], int(1 / node.number) + 1)
                if sizes[name] > 4 and prod(sizes.values()) <= _MOST_CELLS_FOR_THRESHOLDS:
                    found.append(sizes)
    return found
