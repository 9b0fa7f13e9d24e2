"""A table as arrays over its rows, for what needs more than counts: groups, models, intervals."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from posverify.models.table import Array

Weighting = Literal["counts", "survey", "exact"]


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows of positive weight. Rows that agree in everything here, weight too, may be merged."""

    #: The values of each discrete or binned variable.
    domains: Mapping[str, tuple[str, ...]]
    #: For those variables, positions in `domains`, in a signed type. A missing value is -1.
    codes: Mapping[str, Array]
    #: Floats for each numeric variable, be it discrete, binned or continuous. Missing is NaN.
    numbers: Mapping[str, Array]
    #: How many rows of the user's table each row here stands for.
    rows: Array
    #: The weight of each one of those rows, as given. None if no weights were named.
    weights: Array | None = None
    #: Sampling units, numbered from 0.
    clusters: Array | None = None
    #: What the weights look like; None if that is ambiguous. Rows with no weights are counts.
    weighting: Weighting | None = "counts"

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def mass(self) -> Array:
        """The total weight of each row here."""
        return self.rows if self.weights is None else self.rows * self.weights

    def missing(self, name: str) -> Array:
        """A mask of the rows that lack this variable."""
        absent: Array = self.codes[name] < 0 if name in self.codes else np.isnan(self.numbers[name])
        return absent

    def where(self, kept: Array) -> Sample:
        """The sample of the rows that a mask or a list of positions picks."""
        return replace(
            self,
            codes={name: column[kept] for name, column in self.codes.items()},
            numbers={name: column[kept] for name, column in self.numbers.items()},
            rows=self.rows[kept],
            weights=None if self.weights is None else self.weights[kept],
            clusters=None if self.clusters is None else self.clusters[kept],
        )
