"""The regressions of the doubly robust estimate: the user's own, or penalised splines."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from posverify.errors import InputError, kind_of
from posverify.models.sample import Sample
from posverify.models.table import Array

#: Linear terms are this much larger than bends and products, and so are penalised less.
_LINEAR = 4.0
_MOST_BENDS, _MOST_PRODUCTS, _MOST_LEVELS = 100, 100, 50
#: The terms of at most this many rows are held at once.
_BATCH = 50_000

Predictor = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Terms:
    """Covariates as numbers to regress on. The terms depend on no treatment and no outcome."""

    sample: Sample
    names: tuple[str, ...]
    #: The rows that set the scales and the knots.
    rows: Array
    #: Whether to add bends and products. A user's learner gets the covariates alone.
    flexible: bool

    @cached_property
    def _columns(self) -> list[tuple[str, float | None]]:
        """Each number, with None, and each level that has a column of its own."""
        sample = self.sample
        columns: list[tuple[str, float | None]] = []
        for name in self.names:
            domain = sample.domains.get(name)
            if domain is None or (len(domain) > 5 and _holds_values(sample, name)):
                columns.append((name, None))
                continue
            codes, counts = np.unique(sample.codes[name][self.rows], return_counts=True)
            commonest = codes[np.argsort(-counts, kind="stable")][:_MOST_LEVELS].tolist()
            columns += [(name, code) for code in (commonest[1:] if len(codes) <= 2 else commonest)]
        return columns

    def _plain(self, rows: Array) -> Array:
        sample, plain = self.sample, np.empty((len(self._columns), len(rows)))
        for place, (name, code) in enumerate(self._columns):
            numeric = code is None
            plain[place] = (
                sample.numbers[name][rows] if numeric else sample.codes[name][rows] == code
            )
        return plain

    @cached_property
    def _basis(self) -> tuple[Array, Array, list[tuple[int, float]], list[tuple[int, int]]]:
        """Each column's centre and scale, the knots, and the pairs that are multiplied."""
        plain = self._plain(self.rows)
        known = [column[np.isfinite(column)] for column in plain]
        known = [column if len(column) else np.zeros(1) for column in known]
        numeric = [place for place, (_, code) in enumerate(self._columns) if code is None]
        centres, scales = np.array([column.mean() for column in known]), np.full(len(known), 0.5)
        scales[numeric] = [known[place].std() or 1 for place in numeric]
        count = int(np.clip(_MOST_BENDS // max(1, len(numeric)), 1, 5))
        knots = [
            (place, (knot - centres[place]) / scales[place])
            for place in numeric
            for knot in np.unique(np.quantile(known[place], (np.arange(count) + 0.5) / count))
        ]
        names = [name for name, _ in self._columns]
        pairs = [(a, b) for a, b in combinations(range(len(names)), 2) if names[a] != names[b]]
        return (
            centres[:, None],
            scales[:, None],
            knots,
            pairs[: len(pairs) * (len(pairs) <= _MOST_PRODUCTS)],
        )

    def _of(self, rows: Array) -> Array:
        centres, scales, knots, pairs = self._basis
        plain = self._plain(rows)
        plain = np.where(np.isfinite(plain), plain, centres)
        if not self.flexible:
            return plain.T
        plain = ((plain - centres) / scales).clip(-6, 6)
        terms = np.empty((len(plain) + len(knots) + len(pairs), len(rows)))
        terms[: len(plain)] = plain * _LINEAR
        for row, (place, knot) in zip(terms[len(plain) :], knots, strict=False):
            np.abs(plain[place] - knot, out=row)
        for row, (first, second) in zip(terms[len(plain) + len(knots) :], pairs, strict=True):
            np.multiply(plain[first], plain[second], out=row)
        return terms.T

    @cached_property
    def _whole(self) -> Array:
        return np.ascontiguousarray(self._of(np.arange(len(self.sample))))

    def of(self, rows: Array) -> Array:
        return self._whole[rows] if len(self.sample) <= _BATCH // 2 else self._of(rows)

    def predict(self, rows: Array, predictors: Sequence[Predictor]) -> list[Array]:
        batches = (self.of(part) for part in np.array_split(rows, 1 + len(rows) // _BATCH))
        found = [[predict(terms) for predict in predictors] for terms in batches]
        return [np.concatenate(parts) for parts in zip(*found, strict=True)]


def _holds_values(sample: Sample, name: str) -> bool:
    """Whether the levels are the numbers themselves, and not bins of them."""
    return name in sample.numbers and not sample.domains[name][0].startswith("<")


@dataclass(frozen=True)
class Learner:
    """A classifier for treatments and a regressor for outcomes. None is the default."""

    classifier: Any = None
    regressor: Any = None

    @classmethod
    def of(cls, learner: object) -> Learner | None:
        if learner is None or isinstance(learner, bool | np.bool_):
            return cls() if learner is None or learner else None
        parts = list(learner) if isinstance(learner, tuple | list) else []
        parts.sort(key=lambda part: not hasattr(part, "predict_proba"))
        if [
            (hasattr(p, "fit") and not isinstance(p, type), hasattr(p, "predict_proba"))
            for p in parts
        ] != [(True, True), (True, False)]:
            raise InputError(
                "learner must be a scikit-learn classifier that has predict_proba and a regressor, "
                f"as a pair, or False for no model; it is {kind_of(learner)}"
            )
        return cls(*parts)

    @property
    def method(self) -> str:
        models = "penalised logistic and ridge regression on linear splines and pairwise products"
        if self.classifier is not None:
            models = f"{type(self.classifier).__name__} and {type(self.regressor).__name__}"
        return f"a cross-fitted doubly robust estimate, with {models}"


class Fits:
    """One regression, fitted again for each fold. The first fit chooses the penalty."""

    def __init__(self, learner: Learner, seed: int) -> None:
        self._learner, self._seed = learner, seed
        self._logistic: Any = None
        self._penalties: Array | None = None

    def chances(self, terms: Array, has: Array, weights: Array) -> Predictor:
        if not terms.shape[1] or min(has.sum(), (~has).sum()) < 2:
            rate = (weights @ has + 0.5) / (weights.sum() + 1)
            return lambda at: np.full(len(at), rate)
        if self._learner.classifier is not None:
            model = self._users(self._learner.classifier, terms, has.astype(int), weights)
        else:
            model = self._penalised_logistic(terms, has, weights)
        return lambda at: model.predict_proba(at)[:, 1] if len(at) else np.zeros(0)

    def means(self, terms: Array, targets: Array, weights: Array) -> Predictor:
        """Each column of `targets`, given the terms."""
        centre = weights @ targets / (weights.sum() or 1)
        varying: Any = (
            np.flatnonzero(np.ptp(targets, axis=0)) if terms.shape[1] and len(terms) > 2 else []
        )
        models = []
        if len(varying) and self._learner.regressor is None:
            models = [self._ridge(terms, targets, weights, varying)]
        elif len(varying):
            models = [
                self._users(self._learner.regressor, terms, targets[:, n], weights) for n in varying
            ]

        def predict(at: Array) -> Array:
            found = np.tile(centre, (len(at), 1))
            if models and len(at):
                found[:, varying] = np.column_stack([model.predict(at) for model in models])
            return found

        return predict

    def _ridge(self, terms: Array, targets: Array, weights: Array, varying: Any) -> Any:
        from sklearn.linear_model import Ridge, RidgeCV

        if self._penalties is None:
            few = slice(None, None, 1 + len(terms) // 5000)
            search = RidgeCV(np.logspace(-1, 5, 13), alpha_per_target=True)
            search.fit(terms[few], targets[few], weights[few])
            self._penalties = np.broadcast_to(search.alpha_, targets.shape[1])
        model = Ridge(self._penalties[varying], solver="cholesky")
        return model.fit(terms, targets[:, varying], weights)

    def _penalised_logistic(self, terms: Array, has: Array, weights: Array) -> Any:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        with warnings.catch_warnings():
            # Each fit starts from the last, and a few steps from there are enough.
            warnings.simplefilter("ignore", ConvergenceWarning)
            if self._logistic is None:
                model = LogisticRegression(solver="newton-cholesky", tol=1e-3, warm_start=True)
                # Every third row of each class is held out, and the penalty eased while that pays.
                held = np.where(has, has.cumsum(), (~has).cumsum()) % 3 == 2
                best, kept = -np.inf, terms[~held]
                for strength in (0.002, 0.01, 0.05, 0.25, 1.25):
                    model.C = strength
                    odds = model.fit(kept, has[~held], weights[~held]).decision_function(
                        terms[held]
                    )
                    fit = -weights[held] @ np.logaddexp(0, np.where(has[held], -odds, odds))
                    if fit <= best:
                        model.C = strength / 5
                        break
                    best = fit
                self._logistic = model
            return self._logistic.fit(terms, has, weights)

    def _users(self, template: Any, terms: Array, target: Array, weights: Array) -> Any:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        try:
            model = clone(template)
            unseeded = [
                k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
            ]
            model.set_params(**dict.fromkeys(unseeded, self._seed % 2**32))
            if (weights == 1).all():
                return model.fit(terms, target)
            if has_fit_parameter(model, "sample_weight"):
                return model.fit(terms, target, sample_weight=weights)
            # A pipeline takes no weights, so it gets the rows as often as they weigh.
            edges = np.rint(weights.cumsum() * min(1, _BATCH / weights.sum()))
            times = np.diff(edges, prepend=0).astype(int)
            return model.fit(terms.repeat(times, axis=0), target.repeat(times))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the learner {type(template).__name__} could not be fitted: {error}"
            ) from None
