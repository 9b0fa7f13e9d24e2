"""Variable elimination: the order in which factors are multiplied, and the join of sparse ones.

Models, networks, the evaluator of formulas and the searches all sum products by these functions.
Only the kernel has inference of its own.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count
from math import inf, prod
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from posverify.deadline import Deadline
from posverify.errors import TooLarge

#: Up to this many cells in all, taking the factors as they come costs less than planning.
_UNPLANNED_CELLS = 4000

T = TypeVar("T")
Scope = tuple[Any, ...]
Cell = tuple[Any, ...]
#: The names of some variables, and a weight for each of their settings that is not zero.
Sparse = tuple[Scope, Mapping[Cell, Any]]


def eliminate(
    factors: Sequence[tuple[Scope, T]],
    keep: Scope,
    sizes: Mapping[Any, int],
    merge: Callable[[list[tuple[Scope, T]], Scope], T],
    deadline: Deadline,
) -> T:
    """The product of the factors, summed over all variables but `keep`.

    `merge` does the same for one or two factors, in whatever way they are stored.
    """
    pool = list(reversed(factors))
    holders = Counter(chain(keep, *(names for names, _ in pool)))
    for step in _path([names for names, _ in pool], keep, sizes, deadline)[:-1]:
        deadline.check()
        parts = [pool.pop(place) for place in sorted(step, reverse=True)]
        for name in (met := [name for names, _ in parts for name in names]):
            holders[name] -= 1
        scope = tuple([name for name in dict.fromkeys(met) if holders[name]])
        for name in scope:
            holders[name] += 1
        pool.append((scope, merge(parts, scope)))
    return merge(pool[::-1], keep)


def _path(
    scopes: list[Scope], keep: Scope, sizes: Mapping[Any, int], deadline: Deadline
) -> Sequence[tuple[int, ...]]:
    """Which places of the list to merge, step by step. Each result goes to the end of the list."""
    last_use = dict.fromkeys(keep, -1)
    for place, scope in enumerate(scopes):
        for name in scope:
            last_use.setdefault(name, place)
    cells, live = 0, set[Hashable]()
    for place in reversed(range(len(scopes))):
        live.update(scopes[place])
        if (cells := cells + prod(map(sizes.__getitem__, live))) > _UNPLANNED_CELLS:
            break
        live.difference_update([name for name in scopes[place] if last_use[name] == place])
    else:
        return [(place - 1, place) for place in reversed(range(1, len(scopes)))]
    # This loads numpy, which small models do without.
    from opt_einsum.paths import greedy

    def growth(merged: int, first: int, second: int, *_: object) -> int:
        deadline.check()
        return 64 * merged // (first + second)

    # Numbers hash alike in every run, and so break ties alike.
    label: dict[Any, Any] = dict(zip(last_use, count(), strict=False))
    *inputs, output = (frozenset(map(label.__getitem__, scope)) for scope in (*scopes, keep))
    path: Sequence[tuple[int, ...]] = greedy(
        inputs, output, {label[name]: sizes[name] for name in label}, cost_fn=growth
    )
    return path


class Lookup(NamedTuple):
    """A factor that lists, for a setting of `given`, the settings of `new` with their weights."""

    given: Scope
    new: Scope
    entries: Callable[[Cell], Sequence[tuple[Cell, Any]] | None]

    @classmethod
    def of(cls, factor: Sparse, known: Scope) -> "Lookup":
        """The factor, arranged for a join with one on the `known` variables."""
        names, table = factor
        new = tuple([name for name in names if name not in known])
        if not new:
            return cls(names, (), lambda cell: [((), table[cell])] if cell in table else None)
        given = tuple([name for name in names if name in known])
        key_of, rest_of = picker(names, given), picker(names, new)
        index: dict[Cell, list[tuple[Cell, Any]]] = {}
        for cell, weight in table.items():
            index.setdefault(key_of(cell), []).append((rest_of(cell), weight))
        return cls(given, new, index.get)

    def matches(self, factor: Sparse) -> int:
        """How many cells the join with this factor has, before any variable is summed out."""
        found = map(self.entries, map(picker(factor[0], self.given), factor[1]))
        return sum(map(len, filter(None, found)))


def join(
    factor: Sparse, other: Lookup, keep: Scope, deadline: Deadline, most: float = inf
) -> dict[Cell, Any]:
    """The product of two factors, summed over all variables but `keep`.

    A variable that is `new` to the second replaces one of that name in the first.
    """
    (names, table), entries = factor, other.entries
    link, kept = picker(names, other.given), picker(names + other.new, keep)
    summed: dict[Cell, Any] = {}
    for number, (cell, weight) in enumerate(table.items()):
        for rest, more in entries(link(cell)) or ():
            key = kept(cell + rest)
            summed[key] = summed[key] + weight * more if key in summed else weight * more
        if not number % 16:
            deadline.check()
            require_cells(len(summed), most)
    return summed


def summed_to(factor: Sparse, keep: Scope) -> dict[Cell, Any]:
    """One factor, summed over all variables but `keep`."""
    summed: dict[Cell, Any] = {}
    for key, weight in zip(
        map(picker(factor[0], keep), factor[1]), factor[1].values(), strict=True
    ):
        summed[key] = summed[key] + weight if key in summed else weight
    return summed


def require_cells(cells: float, most: float) -> None:
    if cells > most:
        raise TooLarge(f"exact inference needs a table past the limit of {most:,} cells")


@lru_cache(maxsize=4096)
def picker(scope: Scope, names: Scope) -> Callable[[Cell], Cell]:
    """The function from a setting of `scope` to that of these of its variables."""
    place = {name: number for number, name in enumerate(scope)}
    places = [place[name] for name in names]
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
