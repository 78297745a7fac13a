"""The two models of ``frugal``, of a trial's gain and of its cost: scikit-learn's Gaussian processes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Matern, WhiteKernel

from hpolab.optimizers.space import Space, Vector

Predictor = Callable[[Vector], Vector]

PESSIMISM = 1.0
"""An unseen region is taken to be so many deviations worse than the mean trial. That acts as a trust region."""
FIRST_FIT, REFIT_GROWTH = 6, 1.15


def inputs(space: Space, vectors: Vector) -> Vector:
    """Each dimension has a span of 1 around 0, where an inactive one lies. Any two categories are 1 apart."""
    columns = []
    for dimension, x in zip(space.dimensions, vectors.T, strict=True):
        if dimension.categorical and dimension.size > 2:
            columns.append(np.sqrt(0.5) * (x[:, None] == np.arange(dimension.size)))
        else:
            columns.append(np.nan_to_num(x / (max(dimension.size - 1, 1) if dimension.choices else 1) - 0.5))
    return np.column_stack(columns)


class ValueModel:
    """A length scale per input, under log-normal priors. They are refitted as the trials grow by 15%."""

    def __init__(self) -> None:
        self._kernel: Any = None
        self._fitted_at = 0

    def fit(self, seen: Vector, values: Vector, pending: Vector, trials: int) -> Predictor:
        """Gives the log of the expected improvement. A trial in training is taken to be mediocre."""
        standard = (values - values.mean()) / (values.std() or 1)
        x, y = np.vstack([seen, pending]), np.append(standard, np.zeros(len(pending))) - PESSIMISM
        prior = ConstantKernel(1 + PESSIMISM**2) * Matern(np.ones(x.shape[1]), nu=2.5) + WhiteKernel(0.05)
        refit = trials >= max(FIRST_FIT, REFIT_GROWTH * self._fitted_at)
        process = GaussianProcessRegressor(self._kernel or prior, optimizer=_under(prior.theta) if refit else None)
        self._kernel = process.fit(x, y).kernel_
        self._fitted_at = trials if refit else self._fitted_at

        def log_improvement(points: Vector) -> Vector:
            mean, deviation = process.predict(points, return_std=True)  # With the noise: a lucky trial counts too.
            z = (y.min() - mean) / deviation
            improvement = deviation * (z * special.ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
            return np.asarray(np.log(np.maximum(improvement, 1e-300)))

        return log_improvement


def _under(prior: Vector) -> Callable[..., tuple[Vector, float]]:
    """A few steps toward the most probable kernel, where scikit-learn would seek the most likely."""

    def maximise(objective: Any, theta: Vector, bounds: Vector) -> tuple[Vector, float]:
        def penalised(theta: Vector) -> tuple[float, Vector]:
            (value, gradient), away = objective(theta), theta - prior
            return value + away @ away / 2, gradient + away

        found = optimize.minimize(penalised, theta, jac=True, bounds=bounds, options={"maxfun": 15, "ftol": 1e-4})
        return found.x, found.fun

    return maximise


def cost_model(seen: Vector, log_seconds: Vector) -> Predictor:
    """Gives the log of the expected seconds. Costs mostly multiply, so their log is nearly linear.

    The expectation grows with the model's doubt, which keeps the first trials near those known to be cheap.
    """
    kernel = 6 * DotProduct() + 0.3 * RBF(0.7) + WhiteKernel(0.1)
    process = GaussianProcessRegressor(kernel, optimizer=None).fit(seen, log_seconds - log_seconds.mean())

    def log_expectation(points: Vector) -> Vector:
        mean, deviation = process.predict(points, return_std=True)
        return np.asarray(log_seconds.mean() + mean + deviation**2 / 2)

    return log_expectation
