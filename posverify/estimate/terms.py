"""Covariates as numbers to regress on: their values, smooth curves in each, and their products."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.estimate.boxes import is_scale
from posverify.models.sample import Sample
from posverify.models.table import Array

_MOST_WAVES, _MOST_CURVES, _MOST_PRODUCTS, _MOST_LEVELS = 12, 120, 120, 50
#: The terms of at most this many rows are held at once.
_BATCH = 20_000
_QUANTILES = np.linspace(0.002, 0.998, 9)

Predictor = Callable[[Array], Array]


class _Basis(NamedTuple):
    centres: Array
    scales: Array
    #: For each numeric column: some of its quantiles, and the angles from 0 to pi that they get.
    angles: dict[int, tuple[Array, Array]]
    waves: int
    pairs: list[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Terms:
    """The terms depend on no outcome, so every fold shares them."""

    sample: Sample
    treatment: str
    names: tuple[str, ...]
    #: The rows that set the scales.
    rows: Array
    #: Whether to add curves and products. A user's learner gets the covariates alone.
    flexible: bool

    @cached_property
    def _columns(self) -> list[tuple[str, int | None]]:
        """Each number, with None, and each level that has a column of its own. Missing is -1."""
        sample = self.sample
        columns: list[tuple[str, int | None]] = []
        for name in self.names:
            if name not in sample.domains or (
                name in sample.numbers and is_scale(sample.domains[name])
            ):
                columns.append((name, None))
                columns += [(name, -1)] * bool(sample.missing(name).any())
                continue
            codes, counts = np.unique(sample.codes[name][self.rows], return_counts=True)
            commonest = codes[np.argsort(-counts, kind="stable")][:_MOST_LEVELS].tolist()
            columns += [(name, code) for code in (commonest[1:] if len(codes) <= 2 else commonest)]
        return columns

    @cached_property
    def _codes(self) -> dict[str, tuple[Array, Array]]:
        """Columns whose values each get one more term: the column, and those values.

        No curve follows arbitrary codes, such as those of hospitals.
        """
        sample, found, room = self.sample, {}, limits.LEVEL_TERMS
        for name in self.names:
            scale = (name, None) in self._columns
            column = sample.numbers[name] if scale else sample.codes[name]
            rows = self.rows[~np.isnan(column[self.rows])]
            if (column[rows] % 1).any():
                continue
            values, places = np.unique(column[rows], return_inverse=True)
            wanted = self._jumps(rows, places) if scale else len(values) > _MOST_LEVELS
            if wanted and len(values) <= room:
                found[name], room = (column, values), room - len(values)
        return found

    def _jumps(self, rows: Array, places: Array) -> bool:
        """Whether the treatment differs between neighbouring values more than chance explains.

        If it does not, a curve gives its chances, and one right model is enough.
        """
        people, codes = self.sample.rows[rows], self.sample.codes[self.treatment][rows]
        sizes = np.bincount(places, people)
        for level in np.unique(codes)[1 : _MOST_WAVES + 1] if len(sizes) > 2 else ():
            rates = np.bincount(places, people * (codes == level)) / sizes
            both, mean = 1 / sizes[1:] + 1 / sizes[:-1], sizes @ rates / sizes.sum()
            # A few steep steps, as at a threshold, must not decide it.
            squares = (np.diff(rates) ** 2 / (both * mean * (1 - mean))).clip(0, 9)
            if squares.mean() > 1 + 4 / np.sqrt(len(squares)):
                return True
        return False

    def _plain(self, rows: Array) -> Array:
        sample, plain = self.sample, np.empty((len(self._columns), len(rows)))
        for row, (name, code) in zip(plain, self._columns, strict=True):
            if code is None:
                row[:] = sample.numbers[name][rows]
                if (name, -1) in self._columns:
                    row[np.isnan(row)] = np.nanmedian(sample.numbers[name][:_BATCH])
            elif name in sample.codes:
                row[:] = sample.codes[name][rows] == code
            else:
                row[:] = np.isnan(sample.numbers[name][rows])
        return plain

    @cached_property
    def _basis(self) -> _Basis:
        plain = self._plain(self.rows)
        scales, angles = np.full(len(plain), 0.5), {}
        for place in (place for place, (_, code) in enumerate(self._columns) if code is None):
            scales[place] = plain[place].std() or 1
            marks, ranks = np.unique(np.quantile(plain[place], _QUANTILES), return_index=True)
            if len(marks) > 1:
                # Half by rank and half by value, so that neither a crowd nor a tail is lost.
                turns = ranks / ranks[-1] + (marks - marks[0]) / (marks[-1] - marks[0])
                angles[place] = marks, turns * np.pi / 2
        waves = int(np.clip(_MOST_CURVES // max(1, len(angles)), 2, _MOST_WAVES))
        names = [name for name, _ in self._columns]
        pairs = [(a, b) for a, b in combinations(range(len(names)), 2) if names[a] != names[b]]
        pairs = [(a, a) for a in angles] + (pairs if len(pairs) <= _MOST_PRODUCTS else [])
        return _Basis(plain.mean(axis=1)[:, None], scales[:, None], angles, waves, pairs)

    @cached_property
    def blocks(self) -> Array:
        """A number for each term. Those with the same number share a penalty."""
        basis, names = self._basis, [name for name, _ in self._columns]
        curves = [(names[place],) for place in basis.angles for _ in range(basis.waves)]
        keys: list[object] = [*[()] * len(names), *curves]
        keys += [(names[a], names[b]) for a, b in basis.pairs]
        keys += [name for name, (_, values) in self._codes.items() for _ in values]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        return np.array([numbers[key] for key in keys], dtype=int)

    def _of(self, rows: Array) -> Array:
        raw, basis = self._plain(rows), self._basis
        levels = [column[rows] == values[:, None] for column, values in self._codes.values()]
        if not self.flexible:
            return np.vstack([raw, *levels]).T
        terms = np.empty((len(self.blocks), len(rows)), dtype=np.float32)
        plain, rest = terms[: len(raw)], iter(terms[len(raw) :])
        plain[:] = ((raw - basis.centres) / basis.scales).clip(-6, 6)
        for place, (marks, turns) in basis.angles.items():
            angle = np.interp(raw[place], marks, turns).astype(np.float32)
            for wave in range(1, basis.waves + 1):
                np.divide(np.cos(wave * angle), wave, out=next(rest))
        for first, second in basis.pairs:
            np.multiply(plain[first], plain[second], out=next(rest))
        for level in chain.from_iterable(levels):
            next(rest)[:] = level
        return terms.T

    @cached_property
    def _whole(self) -> Array:
        return np.ascontiguousarray(self._of(np.arange(len(self.sample))))

    def of(self, rows: Array) -> Array:
        return self._whole[rows] if len(self.sample) <= 2 * _BATCH else self._of(rows)

    def predict(
        self, rows: Array, predictors: Sequence[Predictor], deadline: Deadline
    ) -> list[Array]:
        found = []
        for batch in np.array_split(rows, 1 + len(rows) // _BATCH):
            deadline.check()
            terms = self.of(batch)
            found.append([predict(terms) for predict in predictors])
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]
