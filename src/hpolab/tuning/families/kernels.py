"""What ridge regression and the Gaussian process share: a kernel's noise level, its solution, and feature weights.

Both treat the labels as a Gaussian process plus noise, and take the noise that makes the labels likeliest.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve

from hpolab.tuning.families.family import Lesson
from hpolab.tuning.features import inner_products
from hpolab.tuning.shape import Array

MAX_RUNS = 4000
"""A fit to more would take minutes, so it takes runs spread evenly over all."""
NOISES = np.geomspace(1e-7, 1e3, 61)
"""Variances, relative to the kernel's mean variance."""


class Evidence(NamedTuple):
    surprise: float
    """Minus the logarithm of the marginal likelihood."""
    noise: float


def sample(lesson: Lesson, n_runs: int) -> Array:
    """The places in a lesson from which a kernel's settings are learnt."""
    return np.searchsorted(lesson.rows, lesson.at_most(n_runs).rows)


def _centred(kernel: Array, answers: Array, weights: Array) -> tuple[Array, Array]:
    """Without the weighted mean, and with rows scaled so that all have the same noise."""
    shares, roots = weights / weights.sum(), np.sqrt(weights)
    means = kernel @ shares
    centred = kernel - means
    centred -= (means - means @ shares)[:, None]
    centred *= roots
    centred *= roots[:, None]
    return centred, (answers - shares @ answers) * roots[:, None]


def evidence(kernel: Array, answers: Array, weights: Array) -> Evidence:
    centred, answers = _centred(kernel, answers, weights)
    values, vectors = np.linalg.eigh(centred)
    noises = NOISES * max(values.mean(), 1e-12)
    noises = np.maximum(noises, -4 * values[0])  # Rounding has made that eigenvalue negative.
    variances = values + noises[:, None]
    misfit = (np.square(vectors.T @ answers).sum(axis=1) / variances).sum(axis=1)
    # Centring left one direction without signal or noise, which does not count.
    surprises = (len(values) - 1) * np.log(misfit + 1e-300) + np.log(variances).sum(axis=1) - np.log(noises)
    return Evidence(float(surprises.min() / 2), float(noises[surprises.argmin()]))


def solve(kernel: Array, lesson: Lesson, noise: float) -> tuple[Array, Array]:
    """A weight for each run's kernel, and an offset."""
    centred, answers = _centred(kernel, lesson.answers, lesson.weights)
    diagonal = centred.diagonal().copy()
    while True:
        try:
            np.fill_diagonal(centred, diagonal + noise)
            factor = np.linalg.cholesky(centred)  # SciPy's would keep the other threads waiting.
            break
        except np.linalg.LinAlgError:  # The noise is below the kernel's rounding errors.
            noise *= 10
    weights = cho_solve((factor.T, False), answers, check_finite=False) * np.sqrt(lesson.weights)[:, None]
    weights -= np.outer(lesson.weights / lesson.weights.sum(), weights.sum(axis=0))
    return weights, np.average(lesson.answers - kernel @ weights, axis=0, weights=lesson.weights)


def focused(kind: str, lesson: Lesson, rounds: int) -> tuple[Array, Array]:
    """A factor for each feature, and the inner products of the features times those factors.

    Each round scales a feature by the root of its weight in a ridge regression, which tends towards the lasso.
    """
    if not rounds:
        products = lesson.features.products(kind, lesson.rows)
        return np.ones(len(lesson.features.extractors[kind].means)), products
    few = lesson.at_most(400)
    table = lesson.features.of(kind, few.rows)
    scales = np.ones(table.shape[1], np.float32)
    for _ in range(rounds):
        kernel = inner_products(table * scales)
        weights, _ = solve(kernel, few, evidence(kernel, few.answers, few.weights).noise)
        sizes = np.linalg.norm(table.T @ weights, axis=1) * scales**2
        scales = np.sqrt((sizes + 1e-30) / (sizes.mean() + 1e-30)).astype(np.float32)
    return scales.astype(float), inner_products(lesson.features.of(kind, lesson.rows) * scales)


def cost(n_runs: int, width: int, rounds: int, shared: bool) -> float:
    """``shared`` says that the inner products of all runs are computed only once."""
    n_runs, few = min(n_runs, MAX_RUNS), min(n_runs, 400)
    products = 1.5e-11 * width * n_runs**2
    focusing = rounds * (1.5e-11 * width * few**2 + 2e-7 * few**2 + 1e-3)
    solving = 1e-11 * n_runs**3 + 3e-8 * n_runs**2 + 2e-9 * n_runs * width + 2e-3
    return solving + focusing + (products / 3 if shared and not rounds else products)
