"""Gradient boosting on summaries."""

from dataclasses import replace
from typing import Any

import numpy as np
from ConfigSpace import Categorical, Float, Integer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from hpolab.models.trees import Trees
from hpolab.optimizers.space import Config
from hpolab.tuning.families.family import Family, Lesson, width
from hpolab.tuning.predictors import OnTrees
from hpolab.tuning.shape import Shape

FEWEST_ROUNDS, MOST_ROUNDS = 40, 300


class Boosting(Family):
    """``progress`` is the number of rounds times the learning rate. With more time, the steps are more and smaller."""

    title = "gradient boosting"

    def parameters(self, shape: Shape) -> list[Any]:
        return [
            Categorical("features", ["summaries"]),
            Float("progress", (2, 16), log=True),
            Integer("leaves", (3, 32), log=True),
            Integer("least_leaf", (2, 40), log=True),
        ]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        least_leaf, leaves = (3, 6) if shape.n_runs < 200 else (8, 12)
        rank = 6 if shape.n_runs > 1000 else 12
        return [(rank, {"features": "summaries", "progress": 8.0, "leaves": leaves, "least_leaf": least_leaf})]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        binning = width(settings, shape) * (2e-4 + 1e-7 * n_runs)
        return binning + _n_rounds(settings, shape, n_runs, seconds) * _seconds_per_round(settings, shape, n_runs)

    def fit(self, settings: Config, lesson: Lesson) -> OnTrees:
        classes, n_rounds = lesson.shape.classes, _n_rounds(settings, lesson.shape, len(lesson.rows), lesson.seconds)
        boosting = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
            learning_rate=settings["progress"] / n_rounds,
            max_iter=n_rounds,
            max_leaf_nodes=settings["leaves"],
            min_samples_leaf=settings["least_leaf"],
            l2_regularization=1.0,
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=lesson.seed,
        )
        labels = lesson.answers.argmax(axis=1) if classes else lesson.answers[:, 0]
        boosting.fit(lesson.features.of("summaries", lesson.rows), labels)
        trees = Trees.of_boosting(boosting)
        if classes:  # The offset holds how common the classes are. Weights would undo that too, but take far longer.
            trees = replace(trees, offset=np.zeros_like(trees.offset))
        return OnTrees("summaries", trees, logits=classes)


def _seconds_per_round(settings: Config, shape: Shape, n_runs: int) -> float:
    n_trees, n_features = shape.n_outputs if shape.n_outputs > 2 else 1, width(settings, shape)
    return float(n_trees * (3e-4 + settings["leaves"] * (8e-5 + 4e-7 * n_features) + 2e-9 * n_runs * n_features))


def _n_rounds(settings: Config, shape: Shape, n_runs: int, seconds: float) -> int:
    return int(np.clip(seconds / _seconds_per_round(settings, shape, n_runs), FEWEST_ROUNDS, MOST_ROUNDS))
