"""Extremely randomised trees. On quantiles of intervals they are Dempster, Schmidt and Webb's QUANT."""

import math
from typing import Any

import numpy as np
from ConfigSpace import Categorical, Float, Integer
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from hpolab.models.trees import Trees
from hpolab.optimizers.space import Config
from hpolab.tuning.families.family import Family, Lesson, usable, width
from hpolab.tuning.predictors import OnTrees
from hpolab.tuning.shape import Shape

RANKS = {"summaries": 1, "quant": 3, "spectra": 8, "minirocket": 13}
FEWEST_TREES, MOST_TREES, MOST_LEAVES = 24, 100, 5000
"""Averaging a hundred trees leaves a hundredth of their variance, so more would gain about half a per cent in RMSE."""
SECONDS_PER_TREE = 6e-4


class ExtraTrees(Family):
    """``share`` of the features are tried at each split, unless the lesson's time allows only fewer."""

    title = "extra trees"

    def parameters(self, shape: Shape) -> list[Any]:
        kinds = Categorical("features", list(usable(RANKS, shape)))
        return [kinds, Float("share", (0.02, 1.0), log=True), Integer("least_leaf", (1, 10), log=True)]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        return [
            (rank, {"features": kind, "share": 0.4 if kind == "summaries" else 0.1, "least_leaf": 1})
            for kind, rank in usable(RANKS, shape).items()
        ]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        n_features, per_feature = width(settings, shape), _seconds_per_feature(shape, n_runs)
        n_trees, n_tried = _sizes(settings["share"], n_features, per_feature, seconds)
        return n_trees * (SECONDS_PER_TREE + n_tried * per_feature) + 5e-9 * n_runs * n_features

    def fit(self, settings: Config, lesson: Lesson) -> OnTrees:
        table = np.asfortranarray(lesson.features.of(settings["features"], lesson.rows))
        per_feature = _seconds_per_feature(lesson.shape, len(table))
        n_trees, n_tried = _sizes(settings["share"], table.shape[1], per_feature, lesson.seconds)
        least_leaf = max(settings["least_leaf"], 1 if lesson.shape.classes else len(table) // MOST_LEAVES)
        forest = (ExtraTreesClassifier if lesson.shape.classes else ExtraTreesRegressor)(
            n_trees, max_features=n_tried, min_samples_leaf=least_leaf, random_state=lesson.seed
        )
        if lesson.shape.classes:
            forest.set_params(criterion="entropy").fit(table, lesson.answers.argmax(axis=1), lesson.weights)
        else:
            forest.fit(table, lesson.answers[:, 0])
        return OnTrees(settings["features"], Trees.of_forest(forest), logits=False)


def _seconds_per_feature(shape: Shape, n_runs: int) -> float:
    """For a tree that tries one feature at each split. Trees of few classes stop early, at pure leaves."""
    return (4e-9 * (1 + shape.n_outputs / 9) if shape.classes else 9e-9) * n_runs * math.log2(n_runs + 1)


def _sizes(share: float, n_features: int, per_feature: float, seconds: float) -> tuple[int, int]:
    """The number of trees, and of features to try at each split."""
    affordable = max(seconds / FEWEST_TREES / per_feature, math.sqrt(n_features))
    n_tried = math.ceil(min(share * n_features, affordable))
    return int(np.clip(seconds / (SECONDS_PER_TREE + n_tried * per_feature), FEWEST_TREES, MOST_TREES)), n_tried
