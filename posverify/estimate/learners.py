"""The regressions of the doubly robust estimate: the user's own, or penalised smooth ones."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from threading import Thread
from typing import Any

import numpy as np

from posverify.deadline import Deadline
from posverify.errors import InputError, kind_of
from posverify.models.table import Array

#: The linear terms' coefficients are never taken to be smaller than this, on a target of spread 1.
_LEAST_LINEAR = 0.07
#: The linear fit that only starts the search sees about so many with the rarer level.
_FOR_A_FIRST_FIT = 5_000
#: A learner that takes no weights gets at most so many repeated rows.
_MOST_REPEATED = 50_000

Predictor = Callable[[Array], Array]


@dataclass(frozen=True)
class Learner:
    """A classifier for treatments and a regressor for outcomes. None is the default."""

    classifier: Any = None
    regressor: Any = None
    seed: int = 0
    deadline: Deadline = field(default_factory=Deadline)

    @classmethod
    def of(cls, learner: object, seed: int) -> Learner | None:
        if learner is None or isinstance(learner, bool | np.bool_):
            return cls(seed=seed) if learner is None or learner else None
        parts = list(learner) if isinstance(learner, tuple | list) else []
        parts.sort(key=lambda part: not hasattr(part, "predict_proba"))
        models = all(hasattr(part, "fit") and not isinstance(part, type) for part in parts)
        if not models or [hasattr(part, "predict_proba") for part in parts] != [True, False]:
            raise InputError(
                "learner must be a scikit-learn classifier that has predict_proba and a regressor, "
                f"as a pair, or False for no model; it is {kind_of(learner)}"
            )
        return cls(parts[0], parts[1], seed)

    @property
    def is_default(self) -> bool:
        return self.classifier is None

    @property
    def method(self) -> str:
        models = "penalised logistic and ridge regression on smooth curves and pairwise products"
        if not self.is_default:
            models = f"{type(self.classifier).__name__} and {type(self.regressor).__name__}"
        return f"a cross-fitted doubly robust estimate, with {models}"

    def threads(self) -> AbstractContextManager[object]:
        """The default models' matrices are small, and threads would only wait for each other."""
        return _thread_pools().limit(limits=1) if self.is_default else nullcontext()

    def chances(self, terms: Array, blocks: Array, has: Array, weights: Array) -> Predictor:
        """The chance of a level, given the terms."""
        rate = (weights @ has + 0.5) / (weights.sum() + 1)
        if not terms.shape[1] or min(has.sum(), (~has).sum()) < 2:
            return lambda at: np.full(len(at), rate)
        if not self.is_default:
            model = self._fitted(self.classifier, terms, has.astype(int), weights)
            return lambda at: model.predict_proba(at)[:, 1] if len(at) else np.zeros(0)
        # The linear terms come first. About their fit, the likelihood is nearly one of squares.
        step = 1 + int(min(has.sum(), (~has).sum())) // _FOR_A_FIRST_FIT
        first = _logistic(terms[::step], (blocks == 0) * 0.5, has[::step], weights[::step] * step)
        odds = first(terms)[:, 0]
        spread = ((chances := _expit(odds)) * (1 - chances)).clip(1e-3)
        working = (odds + (has - chances) / spread)[:, None]
        fitted = _logistic(
            terms, _sizes(terms, blocks, working, weights * spread, 1)[0], has, weights
        )
        return lambda at: _expit(fitted(at)[:, 0])

    def means(self, terms: Array, blocks: Array, targets: Array, weights: Array) -> Predictor:
        """The mean of each column of `targets`, given the terms."""
        centre = weights @ targets / weights.sum()
        varying = np.flatnonzero(np.ptp(targets, axis=0) * (terms.shape[1] and len(terms) > 2))
        models: list[Predictor] = []
        if not self.is_default:
            fits = (self._fitted(self.regressor, terms, targets[:, n], weights) for n in varying)
            models = [fit.predict for fit in fits]
        elif len(varying):
            from sklearn.linear_model import Ridge

            # A step may regress what is nearly a function of the terms, which takes more digits.
            terms = terms.astype(float)
            sizes, noise = _sizes(terms, blocks, targets[:, varying], weights)
            used, ridge = np.flatnonzero(sizes), Ridge(noise, solver="cholesky")
            ridge.fit(terms[:, used] * sizes[used], targets[:, varying], weights)
            models = [_linear(ridge, sizes, used)]

        def predict(at: Array) -> Array:
            found = np.tile(centre, (len(at), 1))
            if models and len(at):
                found[:, varying] = np.column_stack([model(at) for model in models])
            return found

        return predict

    def _fitted(self, template: Any, terms: Array, target: Array, weights: Array) -> Any:
        """Another library's fit cannot be stopped, so it runs aside, and is left if time is up."""
        fit: Future[Any] = Future()

        def run() -> None:
            try:
                fit.set_result(self._fit(template, terms, target, weights))
            except BaseException as error:
                fit.set_exception(error)

        Thread(target=run, daemon=True).start()
        while not wait([fit], 0.1).done:
            self.deadline.check()
        return fit.result()

    def _fit(self, template: Any, terms: Array, target: Array, weights: Array) -> Any:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        try:
            model = clone(template)
            unset = (name for name, value in model.get_params().items() if value is None)
            model.set_params(**{n: self.seed % 2**32 for n in unset if n.endswith("random_state")})
            if np.allclose(weights, 1):
                return model.fit(terms, target)
            if has_fit_parameter(model, "sample_weight"):
                return model.fit(terms, target, sample_weight=weights)
            # A pipeline takes no weights, so it gets the rows as often as they weigh.
            edges = np.rint(weights.cumsum() * min(1, _MOST_REPEATED / weights.sum()))
            times = np.diff(edges, prepend=0).astype(int)
            return model.fit(terms.repeat(times, axis=0), target.repeat(times))
        except (TypeError, ValueError) as error:
            name = type(template).__name__
            raise InputError(f"the learner {name} could not be fitted: {error}") from None


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    # It sees only the libraries that are loaded.
    import_module("sklearn.linear_model")
    return ThreadpoolController()


def _expit(odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-odds.clip(-30, 30))))


def _logistic(terms: Array, sizes: Array, has: Array, weights: Array) -> Predictor:
    """The log odds, with coefficients held to about these sizes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    used, model = np.flatnonzero(sizes), LogisticRegression(solver="newton-cholesky", max_iter=12)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _linear(model.fit(terms[:, used] * sizes[used], has, weights), sizes, used)


def _sizes(
    terms: Array, blocks: Array, targets: Array, weights: Array, known: float | None = None
) -> tuple[Array, float]:
    """The likely size of each term's coefficient, and the noise's variance unless it is `known`.

    Each block of terms gets the size under which the targets are likeliest (MacKay's updates), so
    a curve that matters is fitted closely, and one that does not adds no noise.
    """
    people, roots = weights.sum(), np.sqrt(weights)[:, None]
    shares, roots = (weights / people).astype(terms.dtype), roots.astype(terms.dtype)
    terms, targets = ((part - shares @ part) * roots for part in (terms, targets))
    targets = targets if known else targets / np.sqrt((targets * targets).sum(axis=0) / people)
    targets = targets.astype(terms.dtype)
    gram, cross, count = (terms.T @ terms).astype(float), terms.T @ targets, targets.shape[1]
    variances, noise = np.full(len(blocks), 0.02), known or 0.5
    for _ in range(8):
        used = np.flatnonzero(variances)
        own = gram[np.ix_(used, used)]
        inverse = np.linalg.inv(own + np.diag(noise / variances[used]))
        slopes = inverse @ cross[used]
        freedom = (1 - noise * inverse.diagonal() / variances[used]).clip(1e-12)
        left = people - ((2 * cross[used] - own @ slopes) * slopes).sum() / count
        noise = known or max(1e-4, float(left / max(1, people - freedom.sum())))
        squares = np.bincount(blocks[used], (slopes * slopes).mean(axis=1))
        shared = squares / np.bincount(blocks[used], freedom).clip(1e-12)
        shared[0] = max(shared[0], _LEAST_LINEAR**2)
        variances[used] = (shared * (shared * people > 0.02 * noise))[blocks[used]]
        variances[blocks == 0] = shared[0]
    return np.sqrt(variances), noise


def _linear(model: Any, sizes: Array, used: Array) -> Predictor:
    """A model of some scaled terms, as a function of them all as they are."""
    coefficients = np.atleast_2d(model.coef_)
    slopes = np.zeros((len(sizes), len(coefficients)), dtype=np.float32)
    slopes[used] = (coefficients * sizes[used]).T
    return lambda at: np.asarray(at @ slopes, dtype=float) + model.intercept_
