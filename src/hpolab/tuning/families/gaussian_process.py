"""A Gaussian process with Matérn's kernel: a smooth curve through the labels, which suits few runs."""

from typing import Any

import numpy as np
from ConfigSpace import Categorical, Float, Integer

from hpolab.optimizers.space import Config
from hpolab.tuning.families import kernels
from hpolab.tuning.families.family import Family, Lesson, usable, width
from hpolab.tuning.features import MAX_SHARED_PRODUCTS
from hpolab.tuning.predictors import Radial, matern, squared_distances
from hpolab.tuning.shape import Array, Fold, Shape

RANKS = {"summaries": 2, "spectra": 4, "readings": 8, "slopes": 8, "shapes": 8, "curvatures": 8}
LENGTHS = (0.5, 1.2, 3.0, 8.0, 25.0)
"""Those among which the likelihood chooses, in usual distances between two runs."""
SAMPLED_RUNS = 300


class GaussianProcess(Family):
    """``penalty`` multiplies the likeliest noise, and ``focus`` is the number of rounds of ``kernels.focused``."""

    title = "Gaussian process"
    tries_logarithm = True

    def parameters(self, shape: Shape) -> list[Any]:
        kinds = Categorical("features", list(usable(RANKS, shape)))
        return [kinds, Float("penalty", (0.03, 300), log=True), Integer("focus", (0, 4))]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        return [
            (rank if focus else rank + 6, {"features": kind, "penalty": 1.0, "focus": focus})
            for kind, rank in usable(RANKS, shape).items()
            for focus in (0, 2)
        ]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        return cost(n_runs, width(settings, shape), settings["focus"], shape.n_runs <= MAX_SHARED_PRODUCTS)

    def prediction_cost(self, settings: Config, shape: Shape, fold: Fold) -> float:
        return prediction_cost(fold, width(settings, shape))

    def fit(self, settings: Config, lesson: Lesson) -> Radial:
        lesson = lesson.at_most(kernels.MAX_RUNS)
        return radial(settings, lesson, *kernels.focused(settings["features"], lesson, settings["focus"]))


def radial(settings: Config, lesson: Lesson, scales: Array, products: Array) -> Radial:
    """``products`` are the inner products of the lesson's features times ``scales``."""
    squared, few = squared_distances(products), kernels.sample(lesson, SAMPLED_RUNS)
    among_few = squared[np.ix_(few, few)]
    squared_lengths = np.square(LENGTHS) * max(among_few.mean(), 1e-12)
    found = [
        kernels.evidence(matern(among_few / length), lesson.answers[few], lesson.weights[few])
        for length in squared_lengths
    ]
    length = squared_lengths[found.index(min(found))]
    weights, offset = kernels.solve(matern(squared / length), lesson, min(found).noise * settings["penalty"])
    centres = lesson.features.of(settings["features"], lesson.rows)[:, scales > 0]
    return Radial(settings["features"], scales / np.sqrt(length), centres, weights, offset)


def cost(n_runs: int, n_features: int, rounds: int, shared: bool) -> float:
    n_runs = min(n_runs, kernels.MAX_RUNS)
    evidence = len(LENGTHS) * 1.5e-7 * min(n_runs, SAMPLED_RUNS) ** 2
    return evidence + n_runs**2 * (2e-8 + 1e-11 * n_features) + kernels.cost(n_runs, n_features, rounds, shared)


def prediction_cost(fold: Fold, n_features: int) -> float:
    return len(fold.scored) * min(len(fold.fitted), kernels.MAX_RUNS) * (3e-8 + 3e-11 * n_features)
