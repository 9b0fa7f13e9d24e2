"""Shrinking a counterexample, one model or a pair, until a person can check it by hand.

Models are simpler if they have fewer values, then fewer inputs, then fewer distinct random rows,
then fewer listed rows, then smaller denominators, and last more weight on the first values.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from math import lcm

from posverify.deadline import OutOfTime
from posverify.language.query import Domains
from posverify.models.mechanism import Mechanism, Row, Setting, certain, uniform
from posverify.models.model import Model

#: A larger mechanism can lose inputs, but its rows are not changed one by one.
_MOST_ROWS = 256
#: How many of a variable's values are tried as its constant, or as the heir of another.
_FIRST_VALUES = 3

#: New mechanisms for some of a model's variables and latents.
Edit = Callable[[Model], dict[str, Mechanism]]


def shrink(
    models: Sequence[Model],
    fails: Callable[..., bool],
    tries: int,
    *,
    positive: bool = False,
    needed: Domains | None = None,
) -> Sequence[Model]:
    """The simplest models found on which `fails(*models)` still holds.

    `tries` is a count, so that the result does not depend on the clock. With `positive`, no row
    gains a zero. Domains shrink only if `needed` says which values they must keep.
    """
    abridged = [
        model.with_mechanisms({n: _abridged(model, m) for n, m in model.mechanisms.items()})
        for model in models
    ]
    shrinker = _Shrinker(abridged, fails, tries, positive, needed)
    steps = shrinker.drop_values, shrinker.drop_inputs, shrinker.simplify_rows
    before = None
    with suppress(OutOfTime, _OutOfTries):
        while shrinker.models is not before:
            before = shrinker.models
            for step in steps:
                for name in reversed(before[0].order):
                    if all(name in model.values for model in shrinker.models):
                        step(name)
    return shrinker.models


class _OutOfTries(Exception):
    pass


@dataclass
class _Shrinker:
    models: Sequence[Model]
    fails: Callable[..., bool]
    tries: int
    positive: bool
    needed: Domains | None

    def drop_values(self, name: str) -> None:
        own = self.models[0].values[name]
        if name in self.models[0].latents:
            spare = len(own) > 1 and all(len(m.values[name]) == len(own) for m in self.models)
        else:
            needed = own if self.needed is None else self.needed.get(name, ())
            spare = len(own) > 2 and own[-1] not in needed
        heirs = (None, *range(min(len(own) - 1, _FIRST_VALUES)))
        for dropped in reversed(range(len(own) if spare else 0)):
            if self._first(partial(_without_value, name, dropped, heir) for heir in heirs):
                return

    def drop_inputs(self, name: str) -> None:
        first = self.models[0]
        if first.mechanism(name).inputs:
            self._make_constant(name)
        for other in first.mechanism(name).inputs:
            values = first.values[other][:_FIRST_VALUES]
            self._first(partial(_with_input_fixed, name, other, value) for value in values)

    def simplify_rows(self, name: str) -> None:
        first = self.models[0]
        inputs = first.mechanism(name).inputs
        if not inputs:
            return self._make_constant(name)
        if any(model.mechanism(name).inputs != inputs for model in self.models):
            return
        table = first.table(first.mechanism(name), _MOST_ROWS)
        plain = _plain_rows(len(first.values[name]), self.positive)
        used = sorted(set(table.values()), key=intricacy)
        for old in reversed(used):
            alike = [setting for setting, row in table.items() if row == old]
            rows = dict.fromkeys([*plain, *used[:_FIRST_VALUES]])
            if not self._first(partial(_with_rows, name, alike, row) for row in rows) and alike[1:]:
                for setting in alike:
                    self._first(partial(_with_rows, name, [setting], row) for row in rows)
        for setting in table:
            if len({model.mechanism(name).row(setting) for model in self.models}) > 1:
                for only in range(len(self.models)):
                    self._first((partial(_with_rows, name, [setting], r) for r in plain), only)

    def _make_constant(self, name: str) -> None:
        own = [model.mechanism(name) for model in self.models]
        size, *others = {len(mechanism.distinct_rows[0]) for mechanism in own}
        if not others and any(m.inputs or m.row(())[0] < 1 for m in own):
            self._first(partial(_constant, name, row) for row in _plain_rows(size, self.positive))

    def _first(self, edits: Iterable[Edit], only: int | None = None) -> bool:
        """Take the first edit, of every model or `only` one, that is simpler and still fails."""
        for edit in edits:
            self.models[0].deadline.check()
            changes = [
                (model, edit(model) if only in (None, number) else {})
                for number, model in enumerate(self.models)
            ]
            old = (model.mechanism(name) for model, changed in changes for name in changed)
            if _size(m for _, changed in changes for m in changed.values()) < _size(old):
                self.tries -= 1
                if self.tries < 0:
                    raise _OutOfTries
                edited = [model.with_mechanisms(changed) for model, changed in changes]
                if self.fails(*edited):
                    self.models = edited
                    return True
        return False


def _size(mechanisms: Iterable[Mechanism]) -> list[int | Fraction]:
    def measures() -> Iterator[tuple[int | Fraction, ...]]:
        for mechanism in mechanisms:
            rows = set(mechanism.distinct_rows)
            yield (
                len(mechanism.distinct_rows[0]),
                len(mechanism.inputs),
                sum(1 not in row for row in rows),
                len(mechanism.rows),
                sum(intricacy(row)[0] for row in rows),
                sum(row.index(max(row)) for row in rows),
            )

    return [sum(column) for column in zip(*measures(), strict=True)]


def intricacy(row: Row) -> tuple[int, Row]:
    """Small denominators are simpler, and then weight on the first values."""
    return lcm(*(p.denominator for p in row)), tuple(-p for p in row)


@cache
def _plain_rows(size: int, positive: bool) -> list[Row]:
    """The rows that are easiest to check by hand, plainest first."""
    first = range(min(size, _FIRST_VALUES))
    leaning = [tuple(Fraction(1 + (j == i), size + 1) for j in range(size)) for i in first]
    return [*(certain(index, size) for index in first if not positive), uniform(size), *leaning]


def _abridged(model: Model, mechanism: Mechanism) -> Mechanism:
    table = model.table(mechanism, _MOST_ROWS)
    return Mechanism(mechanism.inputs, table).abridged() if table else mechanism


def _constant(name: str, row: Row, model: Model) -> dict[str, Mechanism]:
    return {name: Mechanism(otherwise=row)}


def _with_rows(name: str, settings: list[Setting], row: Row, model: Model) -> dict[str, Mechanism]:
    old = model.mechanism(name)
    new = Mechanism(old.inputs, {**old.rows, **dict.fromkeys(settings, row)}, old.otherwise)
    return {name: _abridged(model, new)}


def _with_input_fixed(
    name: str, other: str, value: str | int, model: Model
) -> dict[str, Mechanism]:
    old = model.mechanism(name)
    if other not in old.inputs or value not in model.values[other]:
        return {}
    return {name: _abridged(model, old.given({other: value}))}


def _without_value(name: str, dropped: int, heir: int | None, model: Model) -> dict[str, Mechanism]:
    """Give one value's probability to another, or to all. Later values move down to fill in."""
    own = model.values[name]
    renamed = dict(zip((value for value in own if value != own[dropped]), own, strict=False))

    def merged(row: Row) -> Row:
        rest = [*row[:dropped], *row[dropped + 1 :]]
        if heir is None and any(rest):
            return tuple(p / (1 - row[dropped]) for p in rest)
        rest[heir or 0] += row[dropped]
        return tuple(rest)

    old = model.mechanism(name)
    rows = {setting: merged(row) for setting, row in old.rows.items()}
    changed = {name: Mechanism(old.inputs, rows, old.otherwise and merged(old.otherwise))}
    for reader, old in model.mechanisms.items():
        if name in old.inputs:
            at = old.inputs.index(name)
            kept = {s: row for s, row in old.rows.items() if s[at] in renamed}
            rows = {(*s[:at], renamed[s[at]], *s[at + 1 :]): row for s, row in kept.items()}
            changed[reader] = Mechanism(old.inputs, rows, old.otherwise)
    return changed
