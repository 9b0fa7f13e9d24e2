"""How one variable depends on its inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import count, repeat
from math import lcm
from operator import itemgetter
from typing import Any

from posverify.elimination import Lookup, picker

#: An observed variable's value is text. A latent's is 0, 1 and so on.
Setting = tuple[str | int, ...]
Row = tuple[Fraction, ...]
_ZERO, _ONE = Fraction(0), Fraction(1)


@dataclass(frozen=True)
class Mechanism:
    """A distribution over the variable's domain for each listed setting, and one for the rest."""

    inputs: tuple[str, ...] = ()
    rows: Mapping[Setting, Row] = field(default_factory=dict)
    otherwise: Row | None = None
    #: Inference keeps here what it has made of the rows.
    indexes: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def is_positive(self) -> bool:
        """Whether every value is possible at every setting."""
        return all(map(all, self.distinct_rows))

    @cached_property
    def distinct_rows(self) -> tuple[Row, ...]:
        """The rows in use, `otherwise` among them. Tables share a few row objects many times."""
        rows = (*self.rows.values(), *([] if self.otherwise is None else [self.otherwise]))
        return tuple({id(row): row for row in rows}.values())

    @cached_property
    def listed_values(self) -> list[set[str | int]]:
        """For each input, the values that the listed rows give it."""
        return [set(map(itemgetter(n), self.rows)) for n in range(len(self.inputs))]

    @cached_property
    def scale(self) -> int:
        """A common denominator of all the rows."""
        return lcm(*{p.denominator for row in self.distinct_rows for p in row})

    @cached_property
    def improper_row(self) -> Row | None:
        """A row that is no distribution, if there is one."""
        for row in self.distinct_rows:
            scale = lcm(*[p.denominator for p in row])
            parts = [p.numerator * (scale // p.denominator) for p in row]
            if sum(parts) != scale or min(parts) < 0:
                return row
        return None

    def row(self, setting: Setting) -> Row:
        found = self.rows.get(setting, self.otherwise)
        assert found is not None, "a model checks that its mechanisms cover every setting"
        return found

    def column(self, size: int, domain: Sequence[str | int]) -> list[str | int]:
        """For a variable that one latent determines: its value at each of the latent's."""
        if "column" not in self.indexes:
            value = {id(row): domain[row.index(_ONE)] for row in self.distinct_rows}
            rows = map(self.rows.get, zip(range(size)), repeat(self.otherwise))
            self.indexes["column"] = list(map(value.__getitem__, map(id, rows)))
        column: list[str | int] = self.indexes["column"]
        return column

    def through(self, latent: str, read: tuple[str, ...], picked: Iterable[Setting]) -> Mechanism:
        """The mechanism that reads a latent in place of these inputs, whose values it picks."""
        others = tuple([name for name in self.inputs if name not in read])
        rows_at = Lookup.of((self.inputs, self.rows), read)
        settings = map(picker(read, rows_at.given), picked)
        rows = {
            (number, *rest): row
            for number, found in enumerate(map(rows_at.entries, settings))
            for rest, row in found or ()
        }
        return Mechanism((latent, *others), rows, self.otherwise)

    def abridged(self) -> Mechanism:
        """From a row for each setting that matters: the commonest one stands for all the rest."""
        usual = Counter(self.rows.values()).most_common(1)[0][0]
        return Mechanism(self.inputs, {s: r for s, r in self.rows.items() if r != usual}, usual)

    def without_idle_inputs(self) -> Mechanism:
        """From a row for each setting that matters: less the inputs that change none of them."""
        inputs, rows = self.inputs, self.rows
        for place in reversed(range(len(inputs))):
            merged: dict[Setting, Row] = {}
            if all(merged.setdefault(s[:place] + s[place + 1 :], r) == r for s, r in rows.items()):
                inputs, rows = inputs[:place] + inputs[place + 1 :], merged
        return Mechanism(inputs, rows)

    def renamed(self, names: Mapping[str, str]) -> Mechanism:
        """The same rows, with some inputs under new names."""
        return Mechanism(tuple(names.get(i, i) for i in self.inputs), self.rows, self.otherwise)

    def given(self, values: Mapping[str, str | int]) -> Mechanism:
        """The mechanism of the other inputs, with these held at their values."""
        held = [(place, values[name]) for place, name in enumerate(self.inputs) if name in values]
        left = [place for place, name in enumerate(self.inputs) if name not in values]
        rows = {
            tuple([setting[place] for place in left]): row
            for setting, row in self.rows.items()
            if all(setting[place] == value for place, value in held)
        }
        return Mechanism(tuple([self.inputs[place] for place in left]), rows, self.otherwise)


def latent_names(taken: Container[str]) -> Iterator[str]:
    """U1, U2 and so on, less those that are taken."""
    return (name for number in count(1) if (name := f"U{number}") not in taken)


def certain(index: int, size: int) -> Row:
    """The row that always gives one value."""
    return (_ZERO,) * index + (_ONE,) + (_ZERO,) * (size - index - 1)


def uniform(size: int) -> Row:
    return (Fraction(1, size),) * size
