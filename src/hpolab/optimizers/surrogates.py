"""The two models of ``frugal``, of a trial's score and of its cost. Both are Gaussian processes.

They are written on SciPy's linear algebra, because at these sizes scikit-learn's checks take most of its time.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from scipy import linalg, optimize, special
from scipy.spatial.distance import cdist

from hpolab.optimizers.space import Space, Vector, key

NUMBER_LENGTH, CATEGORY_LENGTH, COUNT_LENGTH = 1.0, 3.0, 2.0
"""The length scales before any fit. That of a category is long, so that a trial tells about all that share a choice."""


class Inputs:
    """A space as the models see it. Each column belongs to a group, and a group has one length scale.

    A number spans 1 around 0, where an inactive one lies. Any two categories are 1 apart. Dimensions with the same
    categories, such as the activations of several layers, are also counted together: what helps in one often helps
    in the others.
    """

    def __init__(self, space: Space) -> None:
        self._dimensions = space.dimensions
        alike = defaultdict(list)
        for place, dimension in enumerate(space.dimensions):
            if dimension.categorical and dimension.size > 2:
                alike[key(dimension.choices)].append(place)
        self._alike = [places for places in alike.values() if len(places) > 1]
        blocks = self._blocks(np.zeros((1, len(space.dimensions))))
        self.groups = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        self.lengths = np.array([CATEGORY_LENGTH if block.shape[1] > 1 else NUMBER_LENGTH for block in blocks])
        self.lengths[len(space.dimensions) :] = COUNT_LENGTH

    def __call__(self, vectors: Vector) -> Vector:
        return np.hstack(self._blocks(vectors))

    def _blocks(self, vectors: Vector) -> list[Vector]:
        spans = [max(d.size - 1, 1) if d.choices else 1 for d in self._dimensions]
        numbers = np.nan_to_num(vectors / spans - 0.5)
        blocks = [
            np.sqrt(0.5) * (vectors[:, [place]] == np.arange(d.size))
            if d.categorical and d.size > 2
            else numbers[:, place : place + 1]
            for place, d in enumerate(self._dimensions)
        ]
        return blocks + [np.sum([blocks[place] for place in places], axis=0) for places in self._alike]


class Kernel:
    """Matérn's 5/2 kernel with noise. Its settings are the logs of the variance, the noise and the length scales."""

    def __init__(self, inputs: Inputs, prior_mean: float, noise: float, length_factor: float) -> None:
        self._groups, self.prior_mean = inputs.groups, prior_mean
        self._prior = self._settings = np.log([1 + prior_mean**2, noise, *(length_factor * inputs.lengths)])

    @property
    def noise(self) -> float:
        return float(np.exp(self._settings[1]))

    @property
    def variance(self) -> float:
        """Of one trial's score, with the noise: a lucky trial counts too."""
        return float(np.exp(self._settings[:2]).sum())

    def __call__(self, first: Vector, second: Vector) -> Vector:
        return self._of_distance(cdist(self._scaled(first), self._scaled(second)))

    def _scaled(self, points: Vector) -> Vector:
        return np.asarray(points * np.sqrt(5) * np.exp(-self._settings[2:])[self._groups])

    def _of_distance(self, distance: Vector) -> Vector:
        return np.asarray(np.exp(self._settings[0] - distance) * (1 + distance + distance**2 / 3))

    def fit(self, seen: Vector, scores: Vector, errors: Vector) -> None:
        """A few steps toward the most probable settings, under log-normal priors."""
        targets = scores - self.prior_mean

        def loss(settings: Vector) -> tuple[float, Vector]:
            self._settings = settings
            scaled = self._scaled(seen)
            distance = cdist(scaled, scaled)
            signal = self._of_distance(distance)
            whiten = _whitener(signal + np.diag(self.noise + errors**2))
            inverse = whiten.T @ whiten
            weights = inverse @ targets
            slope = (inverse - np.outer(weights, weights)) / 2
            pull = slope * np.exp(settings[0] - distance) * (1 + distance) / 3
            by_column = 2 * (pull.sum(axis=1) @ scaled**2 - (scaled * (pull @ scaled)).sum(axis=0))
            gradient = [(slope * signal).sum(), self.noise * slope.trace(), *np.bincount(self._groups, by_column)]
            away = settings - self._prior
            return (targets @ weights + away @ away) / 2 - np.log(whiten.diagonal()).sum(), away + gradient

        bounds, options = optimize.Bounds(self._prior - 7, self._prior + 7), {"maxfun": 15, "ftol": 1e-4}
        self._settings = optimize.minimize(loss, self._settings, jac=True, bounds=bounds, options=options).x


def _whitener(covariance: Vector) -> Vector:
    """The inverse of the Cholesky factor."""
    return np.asarray(linalg.lapack.dtrtri(np.linalg.cholesky(covariance), lower=True)[0])


class ScoreModel:
    """``errors`` are the standard errors of scores that are only forecast."""

    def __init__(self, kernel: Kernel, seen: Vector, scores: Vector, errors: Vector) -> None:
        self._kernel, self._seen = kernel, seen
        self._whiten = _whitener(kernel(seen, seen) + np.diag(kernel.noise + errors**2))
        self._weights = self._whiten @ (scores - kernel.prior_mean)

    def predict(self, points: Vector) -> tuple[Vector, Vector]:
        """The mean and the deviation."""
        white = self._kernel(points, self._seen) @ self._whiten.T
        variance = np.maximum(self._kernel.variance - (white**2).sum(axis=1), 1e-12)
        return self._kernel.prior_mean + white @ self._weights, np.sqrt(variance)

    def log_novelty(self, deviation: Vector) -> Vector:
        """The log of the share of a predicted deviation that is not noise. It is least where trials have been."""
        return np.asarray(np.log(np.maximum(1 - self._kernel.noise / deviation**2, 1e-9)) / 2)


def log_improvement(mean: Vector, deviation: Vector, best: float) -> Vector:
    """The log of how far a score is expected to fall below ``best``."""
    z = (best - mean) / deviation
    improvement = deviation * (z * special.ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
    return np.asarray(np.log(np.maximum(improvement, 1e-300)))


def cost_model(seen: Vector, log_seconds: Vector) -> Callable[[Vector], Vector]:
    """Gives the log of the expected seconds. Costs mostly multiply, so their log is nearly linear.

    The expectation grows with the model's uncertainty, which keeps the first trials near those known to be cheap.
    """

    def kernel(points: Vector) -> Vector:
        return np.asarray(6 * (1 + points @ seen.T) + 0.3 * np.exp(-cdist(points, seen, "sqeuclidean")))

    whiten = _whitener(kernel(seen) + 0.1 * np.eye(len(seen)))
    weights = whiten @ (log_seconds - log_seconds.mean())

    def log_expectation(points: Vector) -> Vector:
        white = kernel(points) @ whiten.T
        variance = 6 * (1 + (points**2).sum(axis=1)) + 0.4 - (white**2).sum(axis=1)
        return np.asarray(log_seconds.mean() + white @ weights + variance / 2)

    return log_expectation
