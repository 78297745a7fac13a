"""Gaussian processes that first weigh each feature by its relevance, since most features say nothing about a label."""

from abc import abstractmethod
from typing import Any

import numpy as np
from ConfigSpace import Categorical, Float
from scipy.optimize import minimize

from hpolab.optimizers.space import Config
from hpolab.tuning.families import gaussian_process
from hpolab.tuning.families.family import Family, Lesson, usable, width
from hpolab.tuning.families.kernels import MAX_RUNS, sample
from hpolab.tuning.features import curves, inner_products, summaries
from hpolab.tuning.predictors import Radial, matern, squared_distances
from hpolab.tuning.shape import Array, Fold, Shape

CORRELATION_RANKS = {"quant": 2, "readings": 5, "slopes": 7, "summaries": 9, "curvatures": 11}
LIKELIHOOD_RANKS = {"summaries": 3, "readings": 4, "slopes": 6}
MAX_FEATURES = 1500
"""Only the most relevant are kept, which bounds the time of a fit and the size of the saved model."""
SAMPLED_RUNS, EVALUATIONS = 250, 20


class _Weighing(Family):
    tries_logarithm = True

    @abstractmethod
    def scales(self, settings: Config, lesson: Lesson, table: Array) -> Array:
        """A factor for each feature. ``table`` has the lesson's features."""

    def fit(self, settings: Config, lesson: Lesson) -> Radial:
        lesson = lesson.at_most(MAX_RUNS)
        table = lesson.features.of(settings["features"], lesson.rows)
        scales = self.scales(settings, lesson, table)
        scales[np.argsort(-scales, kind="stable")[MAX_FEATURES:]] = 0
        products = inner_products(table[:, scales > 0] * scales[scales > 0])
        return gaussian_process.radial(settings, lesson, scales, products)

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        n_runs, n_features = min(n_runs, MAX_RUNS), width(settings, shape)
        return gaussian_process.cost(n_runs, min(n_features, MAX_FEATURES), 0, False) + 4e-9 * n_runs * n_features

    def prediction_cost(self, settings: Config, shape: Shape, fold: Fold) -> float:
        return gaussian_process.prediction_cost(fold, min(width(settings, shape), MAX_FEATURES))


class ByCorrelation(_Weighing):
    """A feature's weight is its correlation with the labels, to the ``power``."""

    title = "Gaussian process with weights by correlation"

    def parameters(self, shape: Shape) -> list[Any]:
        kinds = Categorical("features", list(usable(CORRELATION_RANKS, shape)))
        return [kinds, Float("penalty", (0.03, 300), log=True), Float("power", (0.5, 8), log=True)]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        ranks = usable(CORRELATION_RANKS, shape)
        return [(rank, {"features": kind, "penalty": 1.0, "power": 2.0}) for kind, rank in ranks.items()]

    def scales(self, settings: Config, lesson: Lesson, table: Array) -> Array:
        centred = lesson.answers - np.average(lesson.answers, axis=0, weights=lesson.weights)
        sizes = np.linalg.norm(table.T @ (centred * lesson.weights[:, None]).astype(table.dtype), axis=1).astype(float)
        return np.asarray((sizes / (sizes.max() + 1e-30)) ** settings["power"])


class ByLikelihood(_Weighing):
    """A feature's weight is one for its channel times one for its statistic, or for its stretch of the run.

    They are those that make the labels likeliest. Before the labels are seen, their logarithms have the deviation
    ``spread``.
    """

    title = "Gaussian process with weights by likelihood"

    def parameters(self, shape: Shape) -> list[Any]:
        kinds = Categorical("features", list(usable(LIKELIHOOD_RANKS, shape)))
        return [kinds, Float("penalty", (0.03, 300), log=True), Float("spread", (0.2, 3), log=True)]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        ranks = usable(LIKELIHOOD_RANKS, shape)
        return [(rank, {"features": kind, "penalty": 1.0, "spread": 1.0}) for kind, rank in ranks.items()]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        few, n_features = min(n_runs, SAMPLED_RUNS), width(settings, shape)
        evaluation = 2e-4 + few**2 * (5e-8 + 5e-11 * n_features) + 3e-9 * few * n_features
        return EVALUATIONS * evaluation + super().cost(settings, shape, n_runs, seconds)

    def scales(self, settings: Config, lesson: Lesson, table: Array) -> Array:
        transform, few = lesson.features.extractors[settings["features"]].transform, sample(lesson, SAMPLED_RUNS)
        assert isinstance(transform, summaries.Summaries | curves.Curves)
        groups = transform.groups(lesson.features.runs.channels, table.shape[1])
        return likeliest_scales(table[few], lesson.answers[few], groups, settings["spread"])


def likeliest_scales(table: Array, answers: Array, groups: tuple[Array, Array], spread: float) -> Array:
    """A factor for each feature. ``groups`` has two numberings of the features, and each number has a factor."""
    table, answers = table - table.mean(axis=0, dtype=float), answers - answers.mean(axis=0)
    # The unknowns are logarithms: of a factor common to all squared scales, of the noise, and of each group's factor.
    places = np.array([np.zeros_like(groups[0]), 2 + groups[0], 3 + groups[0].max() + groups[1]])
    deviations = np.r_[3.0, 5.0, np.full(places.max() - 1, 2 * spread)]
    usual = 1 / max(18 * table.var(axis=0).sum(), 1e-12)  # The kernel's length is then three usual distances.

    def surprise(unknowns: Array) -> tuple[float, Array]:
        scaled = table * np.sqrt(usual * np.exp(unknowns[places].sum(axis=0)))
        value, by_feature, by_noise = _surprise(scaled, answers, 0.02 * np.exp(unknowns[1]))
        slopes = np.bincount(places.ravel(), np.tile(by_feature, 3))
        slopes[1] = by_noise
        return value + np.square(unknowns / deviations).sum() / 2, slopes + unknowns / deviations**2

    start, options = np.zeros(len(deviations)), {"maxfun": EVALUATIONS, "maxiter": EVALUATIONS}
    found = minimize(surprise, start, jac=True, method="L-BFGS-B", bounds=[(-9, 9)] * len(start), options=options)
    return np.asarray(np.sqrt(usual * np.exp(found.x[places].sum(axis=0))))


def _surprise(table: Array, answers: Array, noise: float) -> tuple[float, Array, float]:
    """Minus the log-likelihood, and its slopes in the logarithms of each feature's squared scale and of the noise."""
    squared = squared_distances(table @ table.T)
    kernel = matern(squared) + 1 + (noise + 1e-12 * squared.max()) * np.eye(len(table))  # The last is for rounding.
    inverse = np.linalg.inv(kernel)
    solved, n_outputs = inverse @ answers, answers.shape[1]
    misfit = (answers * solved).sum() + 1e-12
    value = (answers.size * np.log(misfit) + n_outputs * np.linalg.slogdet(kernel)[1]) / 2
    by_kernel = (n_outputs * inverse - answers.size / misfit * solved @ solved.T) / 2
    distances = np.sqrt(5 * squared)
    by_square = -5 / 6 * (1 + distances) * np.exp(-distances) * by_kernel
    by_feature = 2 * (table * (by_square.sum(axis=1)[:, None] * table - by_square @ table)).sum(axis=0)
    return float(value), by_feature, float(noise * by_kernel.trace())
