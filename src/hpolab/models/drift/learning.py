"""Fit a process's weights and lengths by its marginal likelihood.

The gradients are written out, since they then cost one matrix product per term, however many lengths it has.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_factor, lapack
from scipy.optimize import minimize

from hpolab.models.drift.process import Array, Points, Process

MAX_STEPS = 40
WEIGHT_SPREAD, RECIPE_SPREAD, LENGTH_SPREAD = 2.0, 0.7, 1.0
"""The priors, as deviations of logarithms: from the first guess, and of a weight between recipes."""


def inverse(covariance: Array) -> tuple[Array, float]:
    """With half the logarithm of the determinant."""
    factor, _ = cho_factor(covariance.astype(float), lower=True, overwrite_a=True)
    lower = np.tril(lapack.dpotri(factor, lower=True)[0])
    return lower + np.tril(lower, -1).T, float(np.log(np.diag(factor)).sum())


class Likelihood:
    """Minus the log posterior of a vector of log factors on ``guess``. Blocks count as independent.

    ``free`` says, per term, how many factors its lengths get: none, one for all, or one each.
    """

    def __init__(self, guess: Process, free: Sequence[int], blocks: Sequence[tuple[Points, Array]]) -> None:
        self._guess, self._blocks = guess, blocks
        recipes = len(guess.noise)
        self._ends = np.cumsum([2 * recipes * len(guess.terms), recipes, *free])
        self.size = int(self._ends[-1])

    def _parts(self, vector: Array) -> tuple[Array, Array, list[Array]]:
        weights, noise, *lengths = np.split(vector, self._ends[:-1])
        return weights.reshape(len(lengths), 2, -1), noise, lengths

    def process(self, vector: Array) -> Process:
        weights, noise, lengths = self._parts(np.exp(vector))
        terms = [
            replace(
                term,
                shared=term.shared * shared,
                separate=term.separate * separate,
                lengths=term.lengths * (factors if len(factors) else 1),
            )
            for term, (shared, separate), factors in zip(self._guess.terms, weights, lengths, strict=True)
        ]
        return Process(terms, self._guess.noise * noise)

    def __call__(self, vector: Array) -> tuple[float, Array]:
        gradient = np.zeros(self.size)
        try:
            with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
                value = sum(self._block(self.process(vector), *block, gradient) for block in self._blocks)
        except ValueError:  # A step too far: the covariance is not finite, or not positive definite.
            return 1e9, np.zeros(self.size)
        (weights, noise, lengths), (of_weights, of_noise, of_lengths) = self._parts(vector), self._parts(gradient)
        for deviations, spread, slope in [
            (weights, WEIGHT_SPREAD, of_weights),
            (weights - weights.mean(axis=2, keepdims=True), RECIPE_SPREAD, of_weights),
            (noise, WEIGHT_SPREAD, of_noise),
            (noise - noise.mean(), RECIPE_SPREAD, of_noise),
            *((logs, LENGTH_SPREAD, slope) for logs, slope in zip(lengths, of_lengths, strict=True)),
        ]:
            value += np.square(deviations / spread).sum() / 2
            slope += deviations / spread**2
        return float(value), gradient

    def _block(self, process: Process, points: Points, labels: Array, gradient: Array) -> float:
        """Adds to ``gradient``. Single precision halves the time, and is exact enough for a search direction."""
        of_weights, of_noise, of_lengths = self._parts(gradient)
        covariance, pieces = np.diag(process.noise_variance(points)).astype(np.float32), []
        for term in process.terms:
            x, weights = term.scaled(points), term.weights(points, points, np.float32)
            kernel, exponent = term.kernel(x, x, np.float32)
            covariance += kernel * weights
            pieces.append((x, weights, kernel, exponent))
        precision, half_log_determinant = inverse(covariance)
        alpha = precision @ labels
        slope = (precision - np.outer(alpha, alpha)).astype(np.float32)  # Twice the derivative by the covariance.
        member = np.eye(len(process.noise), dtype=np.float32)[points.recipes]
        of_noise += process.noise**2 * (np.diag(slope) @ member)
        for term, (x, weights, kernel, exponent), (of_shared, of_separate), of_length in zip(
            process.terms, pieces, of_weights, of_lengths, strict=True
        ):
            through = slope * kernel
            by_recipe = member.T @ through @ member
            of_shared += term.shared * (by_recipe @ term.shared)
            of_separate += term.separate**2 * np.diag(by_recipe)
            if len(of_length) and term.shape == "linear":
                each = -(x * ((slope * weights) @ x.astype(np.float32))).sum(axis=0)
                of_length += each if len(of_length) > 1 else each.sum()
            elif len(of_length):
                of_length += np.vdot(through * weights, exponent) * (1 if term.shape == "radial" else 0.5)
        return float(alpha @ labels / 2 + half_log_determinant)


def learn(guess: Process, free: Sequence[int], blocks: Sequence[tuple[Points, Array]]) -> Process:
    likelihood = Likelihood(guess, free, blocks)
    options = {"maxiter": MAX_STEPS, "maxfun": 2 * MAX_STEPS, "ftol": 1e-6}
    return likelihood.process(
        minimize(likelihood, np.zeros(likelihood.size), jac=True, method="L-BFGS-B", options=options).x
    )


def extra_variances(process: Process, points: Points, labels: Array) -> Array:
    """Heavy tails: a label more than two deviations from what the others predict is made to count as only two."""
    precision, _ = inverse(process.covariance(points, points) + np.diag(process.noise_variance(points)))
    variance = 1 / np.diag(precision)
    return np.asarray(np.maximum(np.square(precision @ labels * variance) / 4 - variance, 0))
