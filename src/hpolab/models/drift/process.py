"""A Gaussian process whose covariance is a sum of terms, each partly shared between recipes."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

Array = NDArray[Any]
NOISE_FLOOR = 1e-4


class Points(NamedTuple):
    """A row of ``inputs`` per run, and the number of its recipe."""

    inputs: Array
    recipes: Array

    def take(self, index: Any) -> "Points":
        return Points(self.inputs[index], self.recipes[index])


@dataclass(frozen=True)
class Term:
    """A kernel on some columns, each divided by its length.

    Between runs of recipes ``r`` and ``s`` it weighs ``shared[r] × shared[s]``, plus ``separate[r]²`` if r = s.
    """

    name: str
    shape: Literal["linear", "radial", "exponential", "same"]
    columns: list[int]
    lengths: Array
    shared: Array
    separate: Array

    def scaled(self, points: Points) -> Array:
        return np.asarray(points.inputs[:, self.columns] / self.lengths)

    def kernel(self, a: Array, b: Array, dtype: type[Any] = np.float64) -> tuple[Array, Array]:
        """Between scaled inputs; and for a radial or exponential kernel, minus its logarithm."""
        if self.shape == "same":
            return (a == b.T).astype(dtype), np.empty(0)
        if self.shape == "linear":
            return a.astype(dtype) @ b.astype(dtype).T, np.empty(0)
        if a.shape[1] == 1:
            distance = np.abs((a - b[0]).astype(dtype) - (b - b[0]).astype(dtype).T)
            exponent = distance if self.shape == "exponential" else distance**2 / 2
        else:
            a, b = a.astype(dtype), b.astype(dtype)
            exponent = np.maximum((a * a / 2).sum(axis=1)[:, None] + (b * b / 2).sum(axis=1) - a @ b.T, 0)
        np.minimum(exponent, 25, out=exponent)  # Smaller numbers would count for nothing, and slow the sums down.
        return np.exp(-exponent), exponent

    def weights(self, a: Points, b: Points, dtype: type[Any] = np.float64) -> Array:
        table = (np.outer(self.shared, self.shared) + np.diag(self.separate**2)).astype(dtype)
        return np.asarray(table[:, b.recipes][a.recipes])

    def covariance(self, a: Points, b: Points) -> Array:
        return np.asarray(self.kernel(self.scaled(a), self.scaled(b))[0] * self.weights(a, b))

    def variance(self, points: Points) -> Array:
        size = np.square(self.scaled(points)).sum(axis=1) if self.shape == "linear" else 1
        return np.asarray(size * (self.shared**2 + self.separate**2)[points.recipes])


@dataclass(frozen=True)
class Process:
    terms: list[Term]
    noise: Array
    """The standard deviation of a label, per recipe."""

    def noise_variance(self, points: Points) -> Array:
        return np.asarray(self.noise[points.recipes] ** 2 + NOISE_FLOOR)

    def covariance(self, a: Points, b: Points) -> Array:
        return np.asarray(sum(term.covariance(a, b) for term in self.terms))

    def factor(self, points: Points, extra_variance: Array) -> Array:
        """The lower Cholesky factor of the labels' covariance. ``extra_variance`` is that of single labels."""
        covariance = self.covariance(points, points) + np.diag(self.noise_variance(points) + extra_variance)
        return np.asarray(cholesky(covariance, lower=True, overwrite_a=True, check_finite=False))

    def predict(self, known: Points, labels: Array, extra_variance: Array, asked: Points) -> tuple[Array, Array]:
        """The mean and the variance of each asked label."""
        factor, means, variances = self.factor(known, extra_variance), [], []
        surprises = solve_triangular(factor, labels, lower=True)
        for start in range(0, len(asked.recipes), 2000):
            part = asked.take(slice(start, start + 2000))
            loadings = solve_triangular(factor, self.covariance(known, part), lower=True, check_finite=False)
            prior = sum(term.variance(part) for term in self.terms)
            means.append(surprises @ loadings)
            variances.append(np.maximum(prior - np.square(loadings).sum(axis=0), 0) + self.noise_variance(part))
        return np.concatenate(means), np.concatenate(variances)
