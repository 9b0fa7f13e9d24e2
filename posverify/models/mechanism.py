"""How one variable depends on its inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import count, repeat
from math import lcm
from operator import itemgetter
from typing import Any

from posverify.deadline import Deadline
from posverify.elimination import Lookup, picker
from posverify.remembering import remembered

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

    @remembered
    def column(self, size: int, domain: Setting) -> Setting:
        """For a variable that one latent determines: its value at each of the latent's."""
        value = {id(row): domain[row.index(_ONE)] for row in self.distinct_rows}
        rows = map(self.rows.get, zip(range(size)), repeat(self.otherwise))
        return tuple(map(value.__getitem__, map(id, rows)))

    @remembered
    def through(self, latent: str, read: tuple[str, ...], *columns: Setting) -> Mechanism:
        """The mechanism that reads a latent in place of these inputs, which have these columns."""
        others = tuple([name for name in self.inputs if name not in read])
        rows_at = Lookup.of((self.inputs, self.rows), read)
        settings = map(picker(read, rows_at.given), zip(*columns, strict=True))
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


def always(value: str, domain: Sequence[str]) -> Mechanism:
    return Mechanism(otherwise=certain(domain.index(value), len(domain)))


def noise(domain: Sequence[str]) -> Mechanism:
    """The mechanism that reads nothing, and gives each value the same chance."""
    return Mechanism(otherwise=uniform(len(domain)))


def picked_by(
    latent: str,
    cells: Collection[Sequence[str]],
    domains: Mapping[str, Sequence[str]],
    deadline: Deadline,
) -> dict[str, Mechanism]:
    """Mechanisms by which the latent's n-th value gives these variables the n-th of the cells."""
    picks, mechanisms = list(zip(range(len(cells)))), {}
    for (name, domain), column in zip(domains.items(), zip(*cells, strict=True), strict=True):
        deadline.check()
        sure = {value: certain(n, len(domain)) for n, value in enumerate(domain)}
        rows: Any = {u: sure[v] for u, v in zip(picks, column, strict=True) if v != column[0]}
        mechanisms[name] = Mechanism((latent,), rows, sure[column[0]])
    return mechanisms
