"""Exact marginals of a model, in whole numbers, without building its joint table."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from operator import getitem
from typing import Any, NamedTuple

from posverify import limits
from posverify.deadline import Deadline
from posverify.elimination import (
    Cell,
    Lookup,
    Scope,
    Sparse,
    eliminate,
    join,
    picker,
    require_cells,
    summed_to,
)
from posverify.models.mechanism import Mechanism, Row, Setting
from posverify.remembering import remembered

#: A mechanism with far more settings than listed rows is never written out in full.
_SPARSE = 20_000
#: A latent with more values than this is likely to pick a row of a table.
_MANY_VALUES = 64

Values = Mapping[str, Sequence[str | int]]
Weights = dict[Cell, int]
_Entries = tuple[tuple[str | int, int], ...]


def weigh(
    mechanisms: Mapping[str, Mechanism],
    values: Values,
    keep: tuple[str, ...],
    evidence: Mapping[str, str],
    deadline: Deadline,
) -> tuple[Weights, int]:
    """P(keep, evidence) as positive numerators and their common denominator.

    `mechanisms` holds the variables concerned and all their ancestors, latents too, inputs first.
    """
    allowed = {name: (evidence[name],) if name in evidence else values[name] for name in mechanisms}
    for name, mechanism in mechanisms.items():
        if not mechanism.inputs and name not in evidence:
            allowed[name] = [v for v, p in zip(values[name], mechanism.row(()), strict=True) if p]
    for name in [name for name in mechanisms if len(values[name]) > _MANY_VALUES]:
        if isinstance(values[name], range):
            mechanisms, allowed[name] = _through(name, mechanisms, values, allowed, keep, deadline)
    scaled = {
        name: _Scaled(mechanism, values[name], allowed[name])
        for name, mechanism in mechanisms.items()
    }
    sparse = any(
        (prod(len(allowed[other]) for other in mechanism.inputs) - 20 * len(mechanism.rows))
        * len(allowed[name])
        > _SPARSE
        for name, mechanism in mechanisms.items()
    )
    weights = (
        _sweep(scaled, keep, deadline) if sparse else _eliminate(scaled, allowed, keep, deadline)
    )
    return weights, prod(own.scale for own in scaled.values())


def _through(
    latent: str,
    mechanisms: Mapping[str, Mechanism],
    values: Values,
    allowed: Values,
    keep: Scope,
    deadline: Deadline,
) -> tuple[dict[str, Mechanism], Sequence[str | int]]:
    """Let mechanisms read the latent itself, in place of the variables that it alone determines.

    Returns them, and the latent's values that give those variables an allowed one.
    """
    columns = {
        name: own.column(len(values[latent]), tuple(values[name]))
        for name, own in mechanisms.items()
        if own.inputs == (latent,) and own.scale == 1
    }
    left, rest = allowed[latent], {}
    for name, own in mechanisms.items():
        deadline.check()
        if name in columns and len(allowed[name]) == 1:
            left = [u for u in left if columns[name][int(u)] == allowed[name][0]]
        read = tuple([other for other in own.inputs if other in columns])
        is_worth_it = len(read) > 1 and latent not in own.inputs
        rest[name] = own.through(latent, read, *[columns[n] for n in read]) if is_worth_it else own
    needed = {*keep, *(other for own in rest.values() for other in own.inputs)}
    return {n: own for n, own in rest.items() if n in needed or n not in columns}, left


class _Scaled:
    """A mechanism scaled to whole numbers, with only its positive, allowed entries."""

    def __init__(
        self, mechanism: Mechanism, values: Sequence[str | int], allowed: Sequence[str | int]
    ) -> None:
        self.mechanism, self.inputs, self.scale = mechanism, mechanism.inputs, mechanism.scale
        kept = set(allowed)
        self._places = [(place, value) for place, value in enumerate(values) if value in kept]
        self._scaled: dict[int, _Entries] = {}

    def entries(self, row: Row | None) -> _Entries:
        if id(row) not in self._scaled:
            self._scaled[id(row)] = tuple(
                (value, row[place].numerator * (self.scale // row[place].denominator))
                for place, value in self._places
                if row and row[place]
            )
        return self._scaled[id(row)]


def _eliminate(
    scaled: Mapping[str, _Scaled], allowed: Values, keep: tuple[str, ...], deadline: Deadline
) -> Weights:
    """Write each mechanism out as a factor. A variable with one allowed value needs no place."""
    factors: list[Sparse] = []
    for name, own in scaled.items():
        deadline.check()
        axes = (*own.inputs, name)
        varying = tuple([axis for axis in axes if len(allowed[axis]) > 1 or axis in keep])
        cell_of = picker(axes, varying)
        table = {
            cell_of((*setting, value)): weight
            for setting in product(*(allowed[other] for other in own.inputs))
            for value, weight in own.entries(own.mechanism.row(setting))
        }
        factors.append((varying, table))

    def merge(parts: list[Sparse], scope: Scope) -> Any:
        if len(parts) == 1:
            return summed_to(parts[0], scope)
        first, other = parts[0], Lookup.of(parts[1], parts[0][0])
        if len(first[1]) * len(parts[1][1]) > limits.EXACT_FACTOR_CELLS:
            require_cells(other.matches(first), limits.EXACT_FACTOR_CELLS)
        return join(first, other, scope, deadline)

    sizes = {name: max(1, len(values)) for name, values in allowed.items()}
    return dict(eliminate(factors or [((), {(): 1})], keep, sizes, merge, deadline))


def _sweep(scaled: Mapping[str, _Scaled], keep: tuple[str, ...], deadline: Deadline) -> Weights:
    """Draw the variables in order, merging histories that no later mechanism can tell apart.

    Each mechanism follows its inputs down a tree of its listed rows, and falls to node 0 once
    `otherwise` must apply. So a mechanism of 30 inputs costs its rows, not its 2**30 settings.
    The place of X in its tree is a variable of the factor, named `(X,)`.
    """
    place, trees = {name: index for index, name in enumerate(scaled)}, {}
    readers: dict[str, list[str]] = {name: [] for name in scaled}
    for name, own in scaled.items():
        inputs = tuple(sorted(own.inputs, key=place.__getitem__))
        trees[name] = _tree(own.mechanism, inputs, deadline=deadline)
        for other in inputs:
            readers[other].append(name)

    def draw(name: str, scope: Scope) -> Lookup:
        """One variable's value, and where it takes each mechanism that reads it."""
        places = tuple(zip((name, *readers[name]), strict=True))
        given = tuple([place for place in places if place in scope])
        fresh = tuple([place for place in places if place not in given])
        roots = tuple([trees[other].root for (other,) in fresh])
        arrange, steps = picker(given + fresh, places), [trees[n].step for n in readers[name]]
        leaves = {node: scaled[name].entries(row) for node, row in trees[name].rows.items()}

        def entries(nodes: Cell) -> list[tuple[Cell, int]]:
            leaf, *others = arrange(nodes + roots)
            ways: list[Any] = list(map(getitem, steps, others))
            return [((value, *[way.get(value, 0) for way in ways]), p) for value, p in leaves[leaf]]

        return Lookup(given, (name, *places[1:]), entries)

    scope: Scope = ()
    table: Weights = {(): 1}
    for name in scaled:
        step = draw(name, scope)
        after = (*(part for part in scope if part not in step.given), *step.new[name not in keep :])
        most = limits.EXACT_FACTOR_CELLS // (1 + len(after) // 16)
        scope, table = after, join((scope, table), step, after, deadline, most)
    return summed_to((scope, table), keep)


class _Tree(NamedTuple):
    """A mechanism's listed rows, read one input at a time. Equal subtrees are one node."""

    root: int
    #: For each node, the node to which each listed value leads.
    step: list[dict[str | int, int]]
    #: The row at each leaf.
    rows: dict[int, Row | None]


@remembered
def _tree(mechanism: Mechanism, inputs: tuple[str, ...], *, deadline: Deadline) -> _Tree:
    numbers: dict[Any, int] = {mechanism.otherwise: 0}
    step: list[dict[str | int, int]] = [{}]

    def number(key: Any, branches: dict[str | int, int]) -> int:
        if key not in numbers:
            numbers[key] = len(step)
            step.append(branches)
        return numbers[key]

    arrange = picker(mechanism.inputs, inputs)
    leaves = {id(row): number(row, {}) for row in mechanism.distinct_rows}
    level = {arrange(setting): leaves[id(row)] for setting, row in mechanism.rows.items()}
    rows = {node: row for row, node in numbers.items()}
    for _ in inputs:
        deadline.check()
        above: dict[Setting, dict[str | int, int]] = {}
        for setting, node in level.items():
            if node:
                above.setdefault(setting[:-1], {})[setting[-1]] = node
        level = {s: number(frozenset(ways.items()), ways) for s, ways in above.items()}
    return _Tree(level.get((), 0), step, rows)
