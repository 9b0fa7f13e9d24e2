"""How one variable depends on its inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

#: An observed variable's value is text. A latent's is 0, 1 and so on.
Setting = tuple[str | int, ...]
Row = tuple[Fraction, ...]


@dataclass(frozen=True)
class Mechanism:
    """A distribution over the variable's domain for each listed setting, and one for the rest."""

    inputs: tuple[str, ...] = ()
    rows: Mapping[Setting, Row] = field(default_factory=dict)
    otherwise: Row | None = None

    @cached_property
    def is_positive(self) -> bool:
        """Whether every value is possible at every setting."""
        return all(map(all, (self.otherwise or (), *self.rows.values())))

    def row(self, setting: Setting) -> Row:
        found = self.rows.get(setting, self.otherwise)
        assert found is not None, "a model checks that its mechanisms cover every setting"
        return found


def certain(index: int, size: int) -> Row:
    """The row that always gives one value."""
    return tuple(Fraction(place == index) for place in range(size))


def uniform(size: int) -> Row:
    return (Fraction(1, size),) * size
