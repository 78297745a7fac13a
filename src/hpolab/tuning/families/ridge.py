"""Ridge regression, on any kind of features. On random convolutions it is MiniRocket or MultiRocket."""

from typing import Any

import numpy as np
from ConfigSpace import Categorical, Float, Integer

from hpolab.optimizers.space import Config
from hpolab.tuning.families import kernels
from hpolab.tuning.families.family import Family, Lesson, usable, width
from hpolab.tuning.features import MAX_SHARED_PRODUCTS
from hpolab.tuning.predictors import Linear
from hpolab.tuning.shape import Shape

RANKS = {"minirocket": 5, "readings": 6, "multirocket": 9, "quant": 10, "spectra": 10, "slopes": 11, "summaries": 11}
SAMPLED_RUNS = 600


class Ridge(Family):
    """``penalty`` multiplies the likeliest penalty, and ``focus`` is the number of rounds of ``kernels.focused``."""

    title = "ridge regression"
    tries_logarithm = True

    def parameters(self, shape: Shape) -> list[Any]:
        kinds = Categorical("features", list(usable(RANKS, shape)))
        return [kinds, Float("penalty", (0.03, 300), log=True), Integer("focus", (0, 4))]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        plain = [(rank, kind, 0) for kind, rank in usable(RANKS, shape).items()]
        return [
            (rank, {"features": kind, "penalty": 1.0, "focus": focus})
            for rank, kind, focus in [(4, "summaries", 3), (12, "readings", 3), *plain]
        ]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        shared = shape.n_runs <= MAX_SHARED_PRODUCTS
        evidence = 1.5e-7 * min(n_runs, SAMPLED_RUNS) ** 2
        return evidence + kernels.cost(n_runs, width(settings, shape), settings["focus"], shared)

    def fit(self, settings: Config, lesson: Lesson) -> Linear:
        kind, lesson = settings["features"], lesson.at_most(kernels.MAX_RUNS)
        scales, kernel = kernels.focused(kind, lesson, settings["focus"])
        few = kernels.sample(lesson, SAMPLED_RUNS)
        noise = kernels.evidence(kernel[np.ix_(few, few)], lesson.answers[few], lesson.weights[few]).noise
        of_runs, _ = kernels.solve(kernel, lesson, noise * settings["penalty"])
        table = lesson.features.of(kind, lesson.rows)
        exact = of_runs if table.shape[1] <= 2000 else of_runs.astype(np.float32)
        weights = (table.T @ exact) * scales[:, None].astype(exact.dtype) ** 2
        return Linear(kind, weights, np.average(lesson.answers - table @ weights, axis=0, weights=lesson.weights))
