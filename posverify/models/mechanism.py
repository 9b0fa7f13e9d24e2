"""How one variable depends on its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Any

#: An observed variable's value is text. A latent's is 0, 1 and so on.
Setting = tuple[str | int, ...]
Row = tuple[Fraction, ...]


@dataclass(frozen=True)
class Mechanism:
    """A distribution over the variable's domain for each listed setting, and one for the rest."""

    inputs: tuple[str, ...] = ()
    rows: Mapping[Setting, Row] = field(default_factory=dict)
    otherwise: Row | None = None
    #: Inference keeps its indexes of the rows here, by the order in which it reads the inputs.
    trees: dict[tuple[str, ...], Any] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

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
        return [set(column) for column in zip(*self.rows, strict=False)]

    @cached_property
    def scale(self) -> int:
        """A common denominator of all the rows."""
        return lcm(*{p.denominator for row in self.distinct_rows for p in row})

    def row(self, setting: Setting) -> Row:
        found = self.rows.get(setting, self.otherwise)
        assert found is not None, "a model checks that its mechanisms cover every setting"
        return found


def certain(index: int, size: int) -> Row:
    """The row that always gives one value."""
    return tuple(Fraction(place == index) for place in range(size))


def uniform(size: int) -> Row:
    return (Fraction(1, size),) * size
