"""Covariates as numbers to regress on: their values, smooth curves in each, and their products."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from posverify import limits
from posverify.deadline import Deadline
from posverify.estimate.boxes import is_scale
from posverify.estimate.learners import Predictor
from posverify.models.sample import Sample
from posverify.models.table import Array

_MOST_WAVES, _MOST_CURVES, _MOST_PRODUCTS, _MOST_LEVELS = 12, 120, 120, 50
#: The terms of at most this many rows are held at once.
_BATCH = 20_000
_QUANTILES = np.linspace(0.002, 0.998, 9)


class _Column(NamedTuple):
    """A covariate's numbers, or whether it has one level."""

    name: str
    values: Array
    level: float | None = None

    def at(self, rows: Array) -> Array:
        return self.values[rows] if self.level is None else self.values[rows] == self.level


class Terms:
    """The terms depend on no outcome, so every fold shares them. `rows` set their scales.

    Only `flexible` ones have curves and products. A user's learner gets the covariates alone.
    """

    def __init__(
        self, sample: Sample, treatment: str, names: Sequence[str], rows: Array, flexible: bool
    ) -> None:
        self._flexible, self._plain, self._levels = flexible, list[_Column](), list[_Column]()
        for name in names:
            self._add(sample, treatment, name, rows)
        plain = _values(self._plain, rows)
        self._centres, self._scales = plain.mean(axis=1)[:, None], np.full((len(plain), 1), 0.5)
        #: For each numeric column: some quantiles, and how fast an angle rises to pi between them.
        self._angles = {}
        for place in (place for place, column in enumerate(self._plain) if column.level is None):
            self._scales[place] = plain[place].std() or 1
            marks, ranks = np.unique(np.quantile(plain[place], _QUANTILES), return_index=True)
            if len(marks) > 1:
                # Half by rank and half by value, so that neither a crowd nor a tail is lost.
                turns = ranks / ranks[-1] + (marks - marks[0]) / (marks[-1] - marks[0])
                self._angles[place] = marks, np.diff(turns * np.pi / 2) / np.diff(marks)
        self._waves = int(np.clip(_MOST_CURVES // max(1, len(self._angles)), 2, _MOST_WAVES))
        names = [column.name for column in self._plain]
        pairs = [(a, b) for a, b in combinations(range(len(names)), 2) if names[a] != names[b]]
        self._pairs = [(a, a) for a in self._angles]
        self._pairs += pairs if len(pairs) <= _MOST_PRODUCTS else []
        keys: list[object] = [()] * len(names)
        keys += [(names[place],) for place in self._angles for _ in range(self._waves)]
        keys += [(names[a], names[b]) for a, b in self._pairs]
        keys += [column.name for column in self._levels]
        numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        #: A number for each term. Those with the same number share a penalty.
        self.blocks = np.array([numbers[key] for key in keys], dtype=int)
        few = len(sample) <= 2 * _BATCH
        self._whole = np.ascontiguousarray(self._computed(np.arange(len(sample)))) if few else None

    def of(self, rows: Array) -> Array:
        return self._computed(rows) if self._whole is None else self._whole[rows]

    def _add(self, sample: Sample, treatment: str, name: str, rows: Array) -> None:
        if name in sample.numbers and (name not in sample.codes or is_scale(sample.domains[name])):
            if (absent := np.isnan(column := sample.numbers[name])).any():
                filled = np.where(absent, np.nanmedian(column[:_BATCH]), column)
                self._plain += [_Column(name, filled), _Column(name, absent, True)]
            else:
                self._plain.append(_Column(name, column))
            rows = rows[~absent[rows]]
            coded = not (column[rows] % 1).any() and _jumps(sample, treatment, column, rows)
        else:
            codes, counts = np.unique((column := sample.codes[name])[rows], return_counts=True)
            commonest = codes[np.argsort(-counts, kind="stable")][len(codes) <= 2 : _MOST_LEVELS]
            self._plain += [_Column(name, column, code) for code in commonest]
            coded = len(codes) > _MOST_LEVELS
        # No curve follows arbitrary codes, such as those of hospitals, so each gets one more term.
        if coded and len(self._levels) + len(seen := np.unique(column[rows])) <= limits.LEVEL_TERMS:
            self._levels += [_Column(name, column, value) for value in seen]

    def _computed(self, rows: Array) -> Array:
        if not self._flexible:
            return _values(self._plain + self._levels, rows).T
        raw, terms = _values(self._plain, rows), np.empty((len(self.blocks), len(rows)), np.float32)
        plain, rest = terms[: len(raw)], iter(terms[len(raw) :])
        plain[:] = ((raw - self._centres) / self._scales).clip(-6, 6)
        for place, (marks, slopes) in self._angles.items():
            # A sum of ramps is several times as fast as np.interp.
            ramps = raw[place].clip(marks[:-1, None], marks[1:, None])
            angle = (slopes @ ramps - slopes @ marks[:-1]).astype(np.float32)
            for wave in range(1, self._waves + 1):
                np.divide(np.cos(wave * angle), wave, out=next(rest))
        for first, second in self._pairs:
            np.multiply(plain[first], plain[second], out=next(rest))
        for level in self._levels:
            next(rest)[:] = level.at(rows)
        return terms.T

    def predict(self, rows: Array, models: Sequence[Predictor], deadline: Deadline) -> list[Array]:
        found = []
        for batch in np.array_split(rows, 1 + len(rows) // _BATCH):
            deadline.check()
            terms = self.of(batch)
            found.append([predict(terms) for predict in models])
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]


def _values(columns: Sequence[_Column], rows: Array) -> Array:
    return np.array([one.at(rows) for one in columns], dtype=float).reshape(len(columns), len(rows))


def _jumps(sample: Sample, treatment: str, column: Array, rows: Array) -> bool:
    """Whether the treatment differs between neighbouring values more than chance explains.

    If it does not, a curve gives its chances, and one right model is enough.
    """
    people, codes = sample.rows[rows], sample.codes[treatment][rows]
    sizes = np.bincount(places := np.unique(column[rows], return_inverse=True)[1], people)
    for level in np.unique(codes)[1 : _MOST_WAVES + 1] if len(sizes) > 2 else ():
        rates = np.bincount(places, people * (codes == level)) / sizes
        both, mean = 1 / sizes[1:] + 1 / sizes[:-1], sizes @ rates / sizes.sum()
        # A few steep steps, as at a threshold, must not decide it.
        squares = (np.diff(rates) ** 2 / (both * mean * (1 - mean))).clip(0, 9)
        if squares.mean() > 1 + 4 / np.sqrt(len(squares)):
            return True
    return False
