"""Trees on the signals of wear, for remaining life. See docs/remaining-life.md."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
from ConfigSpace import Float, Integer
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from hpolab.models.life.model import Examples, LifeModel
from hpolab.optimizers.space import Config
from hpolab.tuning.families.family import Family, Lesson
from hpolab.tuning.predictors import OfLife
from hpolab.tuning.shape import Shape
from hpolab.tuning.targets.remaining_life import RemainingLife

FEWEST_TREES, MOST_TREES, TREES_PER_SECOND = 20, 150, 25
ROUNDS = 100
MAX_COSTLY_LENGTH = 6000
"""Of a snapshot. Longer records are sampled."""


class LifeFamily(Family):
    """Its features are fitted to the failures of the lesson's own units, so that no scored unit informs them."""

    by_default = False
    learner_title: str

    def __init__(self, learns_share: bool) -> None:
        self.learns_share = learns_share
        self.title = f"{self.learner_title} for the {'share of life' if learns_share else 'time'} left"

    @abstractmethod
    def learner(self, settings: Config, lesson: Lesson) -> Any: ...

    def fit(self, settings: Config, lesson: Lesson) -> OfLife:
        target, features = lesson.target, lesson.features
        assert isinstance(target, RemainingLife)
        examples = features.shared("life", lesson.rows, lambda runs: Examples.of(runs, target.horizon))
        return OfLife(LifeModel.fit(examples, self.learner(settings, lesson), self.learns_share), target.deviation)


class LifeForest(LifeFamily):
    """``share`` of the features are tried at each split. Neighbouring snapshots are alike, so a tree sees half."""

    learner_title = "extra trees"

    def parameters(self, shape: Shape) -> list[Any]:
        return [Float("share", (0.1, 0.8), log=True), Integer("least_leaf", (2, 20), log=True)]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        return [(0 if self.learns_share else 1, {"share": 0.33, "least_leaf": 3})]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        per_tree = 8e-4 + 2.5e-7 * settings["share"] * n_runs * math.log2(n_runs)
        return float(_features_cost(shape, n_runs) + _n_trees(seconds) * per_tree)

    def learner(self, settings: Config, lesson: Lesson) -> Any:
        return ExtraTreesRegressor(
            _n_trees(lesson.seconds),
            max_features=settings["share"],
            min_samples_leaf=settings["least_leaf"],
            bootstrap=True,
            max_samples=max(len(lesson.rows) // 2, min(len(lesson.rows), 200)),
            random_state=lesson.seed,
        )


class LifeBoosting(LifeFamily):
    """``progress`` is the number of rounds times the learning rate."""

    learner_title = "gradient boosting"

    def parameters(self, shape: Shape) -> list[Any]:
        return [
            Float("progress", (3, 16), log=True),
            Integer("leaves", (4, 32), log=True),
            Integer("least_leaf", (5, 80), log=True),
        ]

    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        least_leaf = int(np.clip(shape.n_runs // 200, 5, 30))
        return [(2 if self.learns_share else 3, {"progress": 7.0, "leaves": 15, "least_leaf": least_leaf})]

    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        return float(_features_cost(shape, n_runs) + 0.05 + ROUNDS * (1e-4 * settings["leaves"] + 2e-7 * n_runs))

    def learner(self, settings: Config, lesson: Lesson) -> Any:
        return HistGradientBoostingRegressor(
            learning_rate=settings["progress"] / ROUNDS,
            max_iter=ROUNDS,
            max_leaf_nodes=settings["leaves"],
            min_samples_leaf=settings["least_leaf"],
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=lesson.seed,
        )


def _n_trees(seconds: float) -> int:
    return int(np.clip(TREES_PER_SECOND * seconds, FEWEST_TREES, MOST_TREES))


def _features_cost(shape: Shape, n_runs: int) -> float:
    return n_runs * (2e-5 + 2e-9 * shape.n_channels * min(shape.mean_length, MAX_COSTLY_LENGTH))
