"""The drift model: a Gaussian process on time, wear and summaries. See docs/drift.md."""

from typing import Any

import numpy as np
from ConfigSpace import Categorical

from hpolab.models.drift import DriftRegressor
from hpolab.models.drift.fitted import WINDOW
from hpolab.models.drift.regressor import BLOCK, MAX_BLOCKS
from hpolab.models.drift.summaries import FAMILIES
from hpolab.optimizers.space import Config
from hpolab.tuning.families.family import Family, Lesson
from hpolab.tuning.predictors import OfDrift
from hpolab.tuning.shape import Fold, Shape

SWITCHES = [*FAMILIES, "radial", "relevance", "heavy_tails"]
"""The kernels on time, wear and tags stay on. The likelihood weighs them; a score on later runs barely sees them."""


class DriftModel(Family):
    title = "drift model"
    uses_time = True

    def parameters(self, shape: Shape) -> list[Any]:
        switches = [Categorical(name, [True, False]) for name in SWITCHES]
        return [*switches, Categorical("scaling", ["clipped", "ranks", "whole"])]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        defaults = DriftRegressor().get_params()
        settings = {name: defaults[name] for name in [*SWITCHES, "scaling"]}
        return [] if shape.classes else [(0 if shape.chronological else 15, settings)]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        learning = 3e-6 * min(n_runs, BLOCK * MAX_BLOCKS) * min(n_runs, BLOCK)
        describing = shape.n_channels * (2e-3 + 4e-8 * n_runs * shape.mean_length)
        return 0.05 + learning + describing + 1.5e-7 * min(n_runs, WINDOW) ** 2

    def prediction_cost(self, settings: Config, shape: Shape, fold: Fold) -> float:
        """Each window of training runs that holds a scored run needs a factorisation of its own."""
        known, places = min(len(fold.fitted), WINDOW), np.searchsorted(fold.fitted, fold.scored)
        n_windows = len(np.unique(2 * places // WINDOW)) if known == WINDOW else 1
        per_run = known * (1.5e-7 + 2e-11 * known) + 4e-8 * shape.n_channels * shape.mean_length
        return (n_windows - 1) * 1.5e-7 * known**2 + len(fold.scored) * per_run

    def fit(self, settings: Config, lesson: Lesson) -> OfDrift:
        return OfDrift(DriftRegressor(**settings).fit(lesson.features.runs[lesson.rows], lesson.answers[:, 0]).drift_)
