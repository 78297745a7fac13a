"""What a family of models must offer, and what it is given to learn from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hpolab.optimizers.space import Config
from hpolab.tuning.features import KINDS, LearningFeatures, evenly
from hpolab.tuning.predictors import Predictor
from hpolab.tuning.shape import Array, Fold, Shape
from hpolab.tuning.targets.target import Target


@dataclass(frozen=True)
class Lesson:
    """One fit. ``answers`` has a row for each of ``rows``: a standardised number, or a 1 in the column of its class."""

    features: LearningFeatures
    rows: Array
    answers: Array
    weights: Array
    target: Target
    seed: int
    seconds: float
    """What the fit may cost. A family that can trade time for accuracy, as by its number of trees, keeps to it."""

    @property
    def shape(self) -> Shape:
        return self.features.shape

    def at_most(self, n_runs: int) -> Self:
        """With runs spread evenly over these, and some of every class."""
        if len(self.rows) <= n_runs:
            return self
        classes = self.answers.argmax(axis=1)
        members = [np.flatnonzero(classes == number) for number in np.unique(classes)]
        kept = np.sort(np.concatenate([evenly(one, max(n_runs * len(one) // len(classes), 10)) for one in members]))
        shares = np.bincount(classes) / np.maximum(np.bincount(classes[kept]), 1)
        weights = self.weights[kept] * shares[classes[kept]]
        return replace(self, rows=self.rows[kept], answers=self.answers[kept], weights=weights / weights.mean())


class Family(ABC):
    """``settings`` are a value for each of its ``parameters``. One called ``features`` names a kind of features."""

    title: str
    by_default = True
    """Whether it is tried for a target that names no families."""
    uses_time = False
    """Whether it learns from the labels of the runs that are near in time."""
    tries_logarithm = False
    """Whether its defaults are also tried on the logarithm of skewed labels."""

    @abstractmethod
    def parameters(self, shape: Shape) -> list[Any]:
        """Hyper-parameters of ConfigSpace's."""

    @abstractmethod
    def defaults(self, shape: Shape) -> list[tuple[int, Config]]:
        """Settings that are tried before any tuning, each with a rank: when time is short, the lowest ranks are tried.

        A family without any does not suit the job, and is left out.
        """

    @abstractmethod
    def cost(self, settings: Config, shape: Shape, n_runs: int, seconds: float) -> float:
        """The foreseen seconds of a lesson of ``n_runs`` and ``seconds``, without computing the features."""

    def prediction_cost(self, settings: Config, shape: Shape, fold: Fold) -> float:
        """The foreseen seconds to predict the scored runs, where that is not trifling."""
        return 0.0

    @abstractmethod
    def fit(self, settings: Config, lesson: Lesson) -> Predictor: ...


def width(settings: Config, shape: Shape) -> int:
    return KINDS[settings["features"]].width(shape)


def usable(ranks: dict[str, int], shape: Shape) -> dict[str, int]:
    """Of kinds of features with their ranks, those for which the runs are long enough."""
    return {kind: rank for kind, rank in ranks.items() if shape.median_length >= KINDS[kind].least_length}
